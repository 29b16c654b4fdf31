//! Reading paths of shredded variants from only those columns that lie on them.

use std::cell::OnceCell;

use super::unshred::{Parts, Shredding};
use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::column::{Column, PathValues};
use crate::dtype::{DType, Kind, Projection};
use crate::error::Result;
use crate::memory::Memory;
use crate::rows::Rows;
use crate::variant::{LeafType, Step, Stored};

/// Some rows of an array, which are decoded if they turn out to be needed.
pub(crate) struct OnDemand<'a> {
    array: &'a Array,
    rows: Rows<'a>,
    memory: &'a Memory,
    column: OnceCell<Column>,
}

impl<'a> OnDemand<'a> {
    pub(crate) fn new(array: &'a Array, rows: Rows<'a>, memory: &'a Memory) -> Self {
        Self { array, rows, memory, column: OnceCell::new() }
    }

    fn get(&self) -> Result<&Column> {
        once(&self.column, || self.array.column(self.rows, self.memory))
    }
}

fn once(cell: &OnceCell<Column>, make: impl FnOnce() -> Result<Column>) -> Result<&Column> {
    match cell.get() {
        Some(column) => Ok(column),
        None => make().map(|column| cell.get_or_init(|| column)),
    }
}

/// Some rows of variants that are shredded in Parquet's way.
pub(crate) struct Shredded<'a> {
    pub(crate) shredding: Shredding,
    pub(crate) valid: Option<&'a Bitmap>,
    pub(crate) metadata: OnDemand<'a>,
    pub(crate) value: Option<OnDemand<'a>>,
    pub(crate) typed: &'a Array,
}

impl Shredded<'_> {
    /// Gives `out` what `steps` lead to in each row.
    pub(crate) fn read_path(&self, steps: &[Step], out: &mut PathValues) -> Result<()> {
        let OnDemand { rows, memory, .. } = self.metadata;
        let (projection, end) = project(self.typed.dtype(), steps);
        let mut root = Column::projected(self.typed.dtype(), &projection, memory)?;
        self.typed.read(rows, &mut root)?;
        root.check(0)?;
        // The typed column at each level of the path, and the untyped one at each below the root.
        let (mut typed, mut untyped) = (vec![&root], Vec::new());
        for level in 0..end.depth {
            let parts = &typed[level].structure().fields[0].structure().fields;
            untyped.push(&parts[0]);
            typed.push(&parts[1]);
        }
        let (last, steps_left) = (typed[end.depth], &steps[end.depth..]);
        let leaf = LeafType::of(last.dtype()).filter(|_| steps_left.is_empty());
        let all_fit = root.null_count() == 0
            && untyped.iter().all(|column| column.null_count() == column.len());
        if leaf.is_some() && all_fit && out.offer_all(last, typed.iter().copied())? {
            return Ok(());
        }

        let untyped_at = |level: usize| match level.checked_sub(1) {
            Some(below_root) => Ok(Some(untyped[below_root])),
            None => self.value.as_ref().map(OnDemand::get).transpose(),
        };
        let rebuilt = OnceCell::new();
        let rebuild = || {
            let mut whole = Column::new(&DType::optional(Kind::Variant), memory);
            let parts = Parts {
                metadata: self.metadata.get()?,
                value: untyped_at(end.depth)?,
                typed: Some(last),
            };
            let is_there =
                |row| self.is_valid(row) && typed.iter().all(|typed| typed.is_valid(row));
            parts.unshred(self.shredding, is_there, &mut whole).map(|()| whole)
        };
        for row in (0..root.len()).filter(|&row| self.is_valid(row)) {
            let untyped_from = typed.iter().position(|typed| !typed.is_valid(row));
            if let Some(level) = untyped_from.or(end.is_left_untyped.then_some(end.depth)) {
                if let Some(column) = untyped_at(level)?.filter(|column| column.is_valid(row)) {
                    let metadata = self.metadata.get()?.strings().get(row);
                    out.follow(
                        row,
                        Stored::parse(metadata, column.strings().get(row))?,
                        &steps[level..],
                    )?;
                }
            } else if !leaf.map_or(Ok(false), |leaf| out.offer(row, last.value_at(row, leaf)))? {
                out.follow(row, once(&rebuilt, rebuild)?.variant_at(row)?, steps_left)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn is_valid(&self, row: usize) -> bool {
        self.valid.is_none_or(|valid| valid.get(row))
    }
}

/// Where a path leaves the shredded fields.
struct End {
    /// The steps that it has taken by then.
    depth: usize,
    /// Whether the next is to a field that is not shredded, and so among the untyped rest of an object.
    is_left_untyped: bool,
}

/// What to decode of a typed column in order to follow `steps`.
fn project(typed: &DType, steps: &[Step]) -> (Projection, End) {
    let whole = (Projection::All, End { depth: 0, is_left_untyped: false });
    let (Some(fields), [Step::Field(name), rest @ ..]) = (typed.fields(), steps) else {
        return whole;
    };
    let Some(position) = fields.iter().position(|field| *field.name == **name) else {
        return (Projection::Fields(Vec::new()), End { depth: 0, is_left_untyped: true });
    };
    let member = &fields[position].dtype;
    match member.fields() {
        Some([value, typed])
            if (&*value.name, &*typed.name) == ("value", "typed_value")
                && *value.dtype.kind() == Kind::Binary
                && !member.is_nullable() =>
        {
            let (inner, end) = project(&typed.dtype, rest);
            let parts = Projection::Fields(vec![(0.into(), Projection::All), (1.into(), inner)]);
            (Projection::path(&[position], parts), End { depth: end.depth + 1, ..end })
        }
        _ => whole,
    }
}
