//! Columns that hold what some paths lead to in each variant: see [`Projection::Paths`].
//!
//! [`Projection::Paths`]: crate::Projection::Paths

use super::{Column, Data};
use crate::dtype::{DType, Field, Kind};
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::scalar::sign_extend;
use crate::variant::{LeafType, Names, Step, Stored, Value, parse_path};

/// Refuses a field that is not a path and the struct of what it leads to.
fn check_path(Field { name, dtype }: &Field) -> Result<()> {
    parse_path(name)?;
    let is_rest = |rest: &Field| rest.dtype == DType::optional(Kind::Variant);
    let is_sound = match dtype.fields() {
        Some([rest]) => is_rest(rest),
        Some([rest, Field { dtype: typed, .. }]) => {
            let can_hold =
                LeafType::of(typed).is_some_and(|leaf| !matches!(leaf, LeafType::Decimal(..)));
            is_rest(rest) && typed.is_nullable() && can_hold
        }
        _ => false,
    };
    ensure!(is_sound, InvalidArgument, "the path {name:?} cannot be read as {dtype}");
    Ok(())
}

impl Column {
    /// An empty column for `paths` into values of `dtype`.
    pub(super) fn of_paths(dtype: &DType, paths: &[Field], memory: &Memory) -> Result<Self> {
        ensure!(*dtype.kind() == Kind::Variant, InvalidArgument, "{dtype} has no paths to project");
        paths.iter().try_for_each(check_path)?;
        Ok(Self::new(&DType::structure(paths.iter().cloned(), dtype.is_nullable()), memory))
    }

    /// Whether this column, which is to take values of `stored`, holds paths into them.
    #[inline]
    pub(crate) fn holds_paths_of(&self, stored: &DType) -> bool {
        matches!((stored.kind(), self.dtype.kind()), (Kind::Variant, Kind::Struct(_)))
    }

    /// Appends nulls until there are `len` rows.
    #[inline]
    pub(crate) fn pad_to(&mut self, len: usize) -> Result<()> {
        if self.len() < len { self.append_nulls(len - self.len()) } else { Ok(()) }
    }

    /// Appends a value of the column's own [`LeafType`].
    #[inline]
    pub(crate) fn push_value(&mut self, value: Value) -> Result<()> {
        match (self.data_mut()?, value) {
            (Data::Strings(strings), Value::Text(text)) => strings.push(text),
            (Data::Fixed(fixed), Value::Number(_, bits)) => match fixed.width {
                8 => fixed.values.extend(&[bits]),
                width => fixed.values.extend(&bits.to_le_bytes()[..width]),
            },
            (Data::Bool(bits), Value::Number(_, bit)) => {
                bits.push(bit != 0);
                Ok(())
            }
            _ => unreachable!("the value was converted to the column's type"),
        }
    }

    /// The value at `row` of a checked column of the type `leaf`.
    #[inline]
    pub(crate) fn value_at(&self, row: usize, leaf: LeafType) -> Value<'_> {
        let bits = match &self.data {
            Data::Bool(bits) => bits.get(row).into(),
            Data::Fixed(fixed) if fixed.width == 8 => fixed.values.typed::<i64>()[row],
            Data::Fixed(fixed) => {
                sign_extend(&fixed.values.bytes()[row * fixed.width..][..fixed.width]).as_i128()
                    as i64
            }
            _ => return Value::Text(self.strings().get(row)),
        };
        Value::Number(leaf, bits)
    }

    /// The whole variant at `row`, unless it is null or lies beneath a null.
    pub(crate) fn variant_at(&self, row: usize) -> Result<Option<Stored<'_>>> {
        let [metadata, value] = [0, 1].map(|part| self.structure().fields[part].strings().get(row));
        if self.is_valid(row) { Stored::parse(metadata, value) } else { Ok(None) }
    }

    /// Appends `count` rows to a column of paths. `fill` gives each path its values.
    pub(crate) fn append_paths(
        &mut self,
        count: usize,
        mut fill: impl FnMut(&[Step], &mut PathValues) -> Result<()>,
    ) -> Result<()> {
        let (dtype, paths) = (self.dtype.clone(), self.structure_mut()?);
        let start = paths.len;
        for (path, column) in dtype.fields().into_iter().flatten().zip(&mut paths.fields) {
            let parts = column.structure_mut()?;
            let (rest, typed) = parts.fields.split_first_mut().expect("the projection was checked");
            let typed =
                typed.first_mut().and_then(|typed| Some((LeafType::of(typed.dtype())?, typed)));
            fill(&parse_path(&path.name)?, &mut PathValues { start, rest, typed })?;
            parts.fields.iter_mut().try_for_each(|part| part.pad_to(start + count))?;
            parts.len += count;
        }
        paths.len += count;
        Ok(())
    }

    /// Appends to a column of paths what they lead to in the whole `variants`.
    pub(crate) fn append_paths_of(&mut self, variants: &Self) -> Result<()> {
        let start = self.len();
        self.append_paths(variants.len(), |steps, values| {
            (0..variants.len())
                .try_for_each(|row| values.follow(row, variants.variant_at(row)?, steps))
        })?;
        self.mask_like(start, variants);
        Ok(())
    }
}

/// Takes the values of one path, in the order of their rows. A row that is given none is null.
pub(crate) struct PathValues<'a> {
    start: usize,
    rest: &'a mut Column,
    typed: Option<(LeafType, &'a mut Column)>,
}

impl PathValues<'_> {
    /// Takes `value` if it can be read as the wanted type, and tells whether so.
    #[inline]
    pub(crate) fn offer(&mut self, row: usize, value: Value) -> Result<bool> {
        let Some((leaf, typed)) = &mut self.typed else { return Ok(false) };
        let Some(value) = value.read_as(*leaf) else { return Ok(false) };
        typed.pad_to(self.start + row)?;
        typed.push_value(value).map(|()| true)
    }

    /// Takes all rows at once if `values` have the wanted type, and tells whether so. A row is null
    /// where it is in any of `above`.
    pub(crate) fn offer_all<'c>(
        &mut self,
        values: &Column,
        above: impl Iterator<Item = &'c Column>,
    ) -> Result<bool> {
        let has_type = |(leaf, _): &&mut (LeafType, _)| LeafType::of(values.dtype()) == Some(*leaf);
        let Some((_, typed)) = self.typed.as_mut().filter(has_type) else { return Ok(false) };
        typed.append(values, 0..values.len())?;
        above.for_each(|above| typed.mask_like(self.start, above));
        Ok(true)
    }

    /// Takes what `steps` lead to from `stored`.
    pub(crate) fn follow(
        &mut self,
        row: usize,
        stored: Option<Stored>,
        steps: &[Step],
    ) -> Result<()> {
        let Some(found) = stored.map(|stored| stored.follow(steps)).transpose()?.flatten() else {
            return Ok(());
        };
        if let Some(value) = Value::of(found)
            && self.offer(row, value)?
        {
            return Ok(());
        }
        self.rest.pad_to(self.start + row)?;
        let parts = self.rest.structure_mut()?;
        // Only an object, which may be in an array, has a use for the names.
        let names = if found.members()?.is_some() { found.names } else { Names::none() };
        parts.fields[0].strings_mut()?.push(names.metadata)?;
        parts.fields[1].strings_mut()?.push(found.bytes)?;
        parts.len += 1;
        Ok(())
    }
}
