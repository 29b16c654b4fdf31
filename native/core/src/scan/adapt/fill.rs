//! Making a batch of the requested schema from one that the scan has decoded.
//!
//! Buffers that need no conversion are not copied: the two batches exchange them, and exchange them
//! again before the scan decodes its next batch.

use std::iter::repeat_n;

use super::plan::{Action, Node};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::error::{Error, Result, ensure};
use crate::layout::Rows;

/// The decoded columns of one struct, which its nodes take in order.
pub(super) struct Sources<'a> {
    columns: &'a mut [Column],
    next: usize,
    /// Zero for a file that is one bare column, which every node then reads.
    step: usize,
    len: usize,
}

impl<'a> Sources<'a> {
    pub(super) fn children(parent: &'a mut Column, len: usize) -> Self {
        Self { columns: parent.children_mut(), next: 0, step: 1, len }
    }

    pub(super) fn bare(column: &'a mut Column) -> Self {
        Self { len: column.len(), columns: std::slice::from_mut(column), next: 0, step: 0 }
    }

    fn take(&mut self) -> &mut Column {
        self.next += self.step;
        &mut self.columns[self.next - self.step]
    }
}

/// What is known of the values that a node fills.
#[derive(Clone, Copy)]
pub(super) struct Filler<'a> {
    /// The positions of the batch's rows in the file.
    pub(super) rows: Rows<'a>,
    pub(super) keeps_dictionaries: bool,
    /// The rows that are not null as a whole. A batch has no null rows, so their columns are null.
    pub(super) whole_rows: Option<&'a Bitmap>,
    /// The values that are under no null, if any are and the node can fail.
    pub(super) visible: Option<&'a Bitmap>,
}

impl Filler<'_> {
    /// Fills each of `out` as its node says. After a failure, the columns must not be used.
    pub(super) fn fields(
        self,
        nodes: &mut [Node],
        sources: &mut Sources,
        out: &mut [Column],
    ) -> Result<()> {
        nodes.iter_mut().zip(out).try_for_each(|(node, out)| {
            self.node(node, sources, out).map_err(|error| locate(error, &node.name))
        })
    }

    fn node(self, node: &mut Node, sources: &mut Sources, out: &mut Column) -> Result<()> {
        let len = sources.len;
        let refuses_nulls =
            node.refuses_nulls() || self.whole_rows.is_some() && !node.dtype.is_nullable();
        let Some(field) = &mut node.stored else {
            return match &mut node.action {
                Action::Repeat(value) => value.fill(out, len, self.keeps_dictionaries),
                &mut Action::Position(base) => self.positions(base, out),
                Action::Group(fields) => {
                    out.structure_mut()?.len = len;
                    self.fields(fields, sources, out.children_mut())
                }
                _ => unreachable!("the other actions read a stored field"),
            };
        };
        let mut stored = sources.take();
        if let Some(copy) = field.copy.as_deref_mut() {
            copy.clear();
            copy.append(stored, 0..len)?;
            stored = copy;
        }
        if let Data::Opaque(opaque) = stored.data() {
            return Err(opaque.error());
        }
        if let Action::Repeat(value) = &node.action {
            return value.fill(out, len, self.keeps_dictionaries);
        }
        exchange(&node.action, stored, out)?;
        if let Some(rows) = self.whole_rows {
            out.mask(0, rows);
        }
        let visible = node
            .can_fail
            .then(|| Bitmap::both(self.visible, out.validity_of(0..len).as_ref()))
            .flatten();
        let inner = Filler { whole_rows: None, visible: visible.as_ref(), ..self };
        match &mut node.action {
            Action::Convert(conversion) => conversion.apply(stored, inner.visible, out)?,
            Action::Inherit { conversion, base, adds_position } => {
                conversion.apply(stored, None, out)?;
                self.inherit(*base, *adds_position, out)?;
            }
            Action::Struct(fields) => {
                inner.fields(fields, &mut Sources::children(stored, len), out.children_mut())?;
            }
            Action::List(element) => inner.elements(element, stored, out)?,
            _ => {}
        }
        if refuses_nulls { self.refuse_nulls(out) } else { Ok(()) }
    }

    fn elements(self, element: &mut Node, stored: &mut Column, out: &mut Column) -> Result<()> {
        if let (Data::FixedList(fixed), Data::List(_)) = (stored.data(), out.data()) {
            out.clear_values();
            out.list_mut()?.offsets.extend_lengths(repeat_n(fixed.size, fixed.len))?;
        }
        let visible = self.visible.map(|lists| {
            let mut elements = Bitmap::new();
            for row in 0..lists.len() {
                let count = match out.data() {
                    Data::List(list) => list.offsets.span(row..row + 1).len(),
                    _ => out.fixed_list().size,
                };
                elements.extend_constant(count, lists.get(row));
            }
            elements
        });
        let count = stored.data().children()[0].len();
        let (sources, out) = (&mut Sources::children(stored, count), out.children_mut());
        let inner = Filler { visible: visible.as_ref(), ..self };
        inner.fields(std::slice::from_mut(element), sources, out)
    }

    fn positions(self, base: i64, out: &mut Column) -> Result<()> {
        out.clear();
        let slots = out.fixed_mut()?.values.grow::<i64>(self.rows.count())?.iter_mut();
        slots.zip(self.rows.iter()).for_each(|(slot, row)| *slot = base.wrapping_add(row as i64));
        Ok(())
    }

    /// Gives each null of `out` its inherited value.
    fn inherit(self, base: i64, adds_position: bool, out: &mut Column) -> Result<()> {
        let Some(valid) = out.validity_of(0..out.len()) else { return Ok(()) };
        let values = out.fixed_mut()?.values.typed_mut::<i64>()?.iter_mut();
        for (index, (value, row)) in values.zip(self.rows.iter()).enumerate() {
            if !valid.get(index) {
                *value = base.wrapping_add(if adds_position { row as i64 } else { 0 });
            }
        }
        out.clear_nulls();
        Ok(())
    }

    fn refuse_nulls(self, out: &mut Column) -> Result<()> {
        if let Some(mut nulls) = out.validity_of(0..out.len()) {
            nulls.invert();
            let is_seen =
                Bitmap::both(self.visible, Some(&nulls)).is_some_and(|n| n.count_ones() > 0);
            ensure!(
                !is_seen,
                InvalidArgument,
                "the file has nulls, which {} cannot hold",
                out.dtype()
            );
            out.clear_nulls();
        }
        Ok(())
    }
}

fn locate(error: Error, name: &str) -> Error {
    if name.is_empty() { error } else { error.within(format_args!("column {name:?}")) }
}

/// Exchanges what a node takes over from its stored column, apart from the node's parts.
fn exchange(action: &Action, stored: &mut Column, out: &mut Column) -> Result<()> {
    fn whole(stored: &mut Column, out: &mut Column) -> Result<()> {
        if let Data::Opaque(opaque) = stored.data() {
            return Err(opaque.error());
        }
        stored.exchange_own(out);
        stored.children_mut().iter_mut().zip(out.children_mut()).try_for_each(|(s, o)| whole(s, o))
    }
    match action {
        Action::Move(_) => whole(stored, out)?,
        Action::Struct(_) | Action::List(_) => stored.exchange_own(out),
        Action::Convert(_) | Action::Inherit { .. } => stored.exchange_nulls(out),
        Action::Group(_) | Action::Repeat(_) | Action::Position(_) => {}
    }
    Ok(())
}

/// Returns the buffers that [`Filler::fields`] took, so that the scan decodes into them again.
pub(super) fn give_back(
    nodes: &mut [Node],
    sources: &mut Sources,
    out: &mut [Column],
) -> Result<()> {
    for (Node { stored, action, .. }, out) in nodes.iter_mut().zip(out) {
        match (stored, action) {
            (_, Action::Group(fields)) => give_back(fields, sources, out.children_mut())?,
            (None, _) => {}
            (Some(field), action) => {
                let scanned = sources.take();
                let stored = field.copy.as_deref_mut().unwrap_or(scanned);
                exchange(action, stored, out)?;
                let parts = match action {
                    Action::Struct(fields) => fields,
                    Action::List(element) => std::slice::from_mut(&mut **element),
                    _ => continue,
                };
                give_back(parts, &mut Sources::children(stored, 0), out.children_mut())?;
            }
        }
    }
    Ok(())
}
