//! The stage: a checked copy of some of a batch's rows, in which nothing lies hidden.
//!
//! On the stage, a value under a null is zero or empty, and all that a null row covers is marked
//! null itself, even where its type has no nulls. Statistics can then take each column as it is,
//! and what a caller left under a null cannot reach the file. [`settle`] removes the marks that
//! the types do not allow.

use std::ops::Range;

use super::schema::{check_batch, check_dtype, in_child};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Fixed, Offsets, Struct};
use crate::dtype::{DType, Kind};
use crate::edition::Editions;
use crate::encoding::parts::unshred::{Parts, Shredding};
use crate::error::{ErrorKind, Result, ensure};
use crate::kernel::with_lane;
use crate::memory::Memory;

/// An empty stage for values of `dtype`, whose variants are shredded like those of `batch`.
pub(super) fn shaped_for(
    dtype: &DType,
    batch: &Column,
    editions: &Editions,
    memory: &Memory,
) -> Result<Column> {
    let mut stage = Column::new(dtype, memory);
    adopt_shredding(&mut stage, batch, editions)?;
    check_batch(batch, &stage)?;
    Ok(stage)
}

fn adopt_shredding(stage: &mut Column, batch: &Column, editions: &Editions) -> Result<()> {
    let (dtype, memory) = (stage.dtype().clone(), stage.memory().clone());
    if let (Kind::Variant, [_, _, typed]) = (dtype.storage().kind(), batch.data().children()) {
        check_dtype(typed.dtype(), editions)?;
        let parts = [&DType::required(Kind::Binary), &DType::optional(Kind::Binary), typed.dtype()];
        *stage.structure_mut()? =
            Struct::whole(parts.map(|part| Column::new(part, &memory)).into());
    }
    let children = stage.data_mut()?.children_mut().iter_mut().zip(batch.data().children());
    children.enumerate().try_for_each(|(index, (stage, batch))| {
        adopt_shredding(stage, batch, editions).map_err(|error| in_child(error, &dtype, index))
    })
}

/// Puts the stage's shredded variants together as a reader will, since parts that do not fit would
/// make a file that cannot be read.
pub(super) fn check_shredding(stage: &Column) -> Result<()> {
    let (dtype, children) = (stage.dtype(), stage.data().children());
    if let (Kind::Variant, [metadata, value, typed]) = (dtype.storage().kind(), children) {
        let mut whole = Column::new(dtype, stage.memory());
        return Parts { metadata, value: Some(value), typed: Some(typed) }
            .unshred(Shredding::Parquet, |row| stage.is_valid(row), &mut whole)
            .map_err(|error| match error.kind() {
                ErrorKind::OverBudget | ErrorKind::TooLarge => error,
                _ => error.with_kind(ErrorKind::InvalidArgument),
            });
    }
    children.iter().enumerate().try_for_each(|(index, child)| {
        check_shredding(child).map_err(|error| in_child(error, dtype, index))
    })
}

/// Appends `rows` of a batch that passed [`check_batch`]. `visible` has a clear bit for each of
/// them that a null above hides. Text is left to [`super::text::check`].
pub(super) fn copy(
    stage: &mut Column,
    batch: &Column,
    rows: Range<usize>,
    visible: Option<&Bitmap>,
) -> Result<()> {
    let start = stage.len();
    if let Data::Dictionary(_) = batch.data() {
        let mut expanded = Column::new(batch.dtype(), stage.memory());
        expanded.append(batch, rows.clone())?;
        return copy(stage, &expanded, 0..rows.len(), visible);
    }
    let valid = Bitmap::both(batch.validity_of(rows.clone()).as_ref(), visible);
    let valid = valid.as_ref();
    let count = |bits: Option<&Bitmap>| bits.map_or(rows.len(), Bitmap::count_ones);
    let dtype = stage.dtype().clone();
    ensure!(
        dtype.is_nullable() || count(valid) == count(visible),
        InvalidArgument,
        "a value is null, but the type {dtype} is not nullable"
    );
    match (stage.data_mut()?, batch.data()) {
        (Data::Null(len), _) => {
            *len += rows.len();
            return Ok(());
        }
        (Data::Bool(bits), Data::Bool(from)) => {
            bits.extend_from_bytes(from.bytes(), rows);
            valid.inspect(|valid| bits.and_at(start, valid));
        }
        (Data::Fixed(fixed), Data::Fixed(from)) => {
            fixed
                .values
                .extend(&from.values.bytes()[rows.start * from.width..rows.end * from.width])?;
            valid.map_or(Ok(()), |valid| blank(fixed, start, valid))?;
        }
        (Data::Strings(strings), Data::Strings(from)) => {
            copy_runs(&mut strings.offsets, &from.offsets, rows, valid, |span| {
                strings.bytes.extend(&from.bytes.bytes()[span])
            })?;
        }
        (Data::List(list), Data::List(from)) => {
            copy_runs(&mut list.offsets, &from.offsets, rows, valid, |span| {
                copy(&mut list.elements, &from.elements, span, None)
            })?;
        }
        (Data::FixedList(list), Data::FixedList(from)) => {
            let spread = valid.map(|valid| {
                let mut spread = Bitmap::new();
                (0..valid.len()).for_each(|row| spread.extend_constant(from.size, valid.get(row)));
                spread
            });
            let span = rows.start * from.size..rows.end * from.size;
            copy(&mut list.elements, &from.elements, span, spread.as_ref())?;
            list.len += rows.len();
        }
        (Data::Struct(structure), Data::Struct(from)) => {
            for (index, (field, from)) in structure.fields.iter_mut().zip(&from.fields).enumerate()
            {
                copy(field, from, rows.clone(), valid).map_err(|e| in_child(e, &dtype, index))?;
            }
            structure.len += rows.len();
        }
        (Data::Union(union), Data::Union(from)) => {
            let Kind::Union { type_ids: known, .. } = dtype.storage().kind() else {
                unreachable!("only a union has this form")
            };
            let tags = union.type_ids.grow::<u8>(rows.len())?;
            tags.copy_from_slice(&from.type_ids.bytes()[rows.clone()]);
            valid.inspect(|valid| nulls(valid).ones().for_each(|row| tags[row] = known[0]));
            for (index, (variant, from)) in
                union.variants.iter_mut().zip(&from.variants).enumerate()
            {
                let chosen = Bitmap::both(
                    Some(&tags.iter().map(|&tag| tag == known[index]).collect()),
                    valid,
                );
                copy(variant, from, rows.clone(), chosen.as_ref())
                    .map_err(|error| in_child(error, &dtype, index))?;
            }
        }
        _ => unreachable!("the batch was checked against the stage"),
    }
    valid.inspect(|valid| stage.mask(start, valid));
    let checked = match stage.data() {
        Data::Fixed(_) => stage.check(start),
        Data::Union(_) => stage.check_type_ids(start..stage.len()),
        _ => Ok(()),
    };
    checked.map_err(|error| match error.kind() {
        ErrorKind::Corrupt => error.with_kind(ErrorKind::InvalidArgument),
        _ => error,
    })
}

pub(super) fn nulls(valid: &Bitmap) -> Bitmap {
    let mut nulls = valid.clone();
    nulls.invert();
    nulls
}

fn blank(fixed: &mut Fixed, start: usize, valid: &Bitmap) -> Result<()> {
    let (width, nulls) = (fixed.width, nulls(valid));
    if width <= 8 {
        with_lane!(width, |T| {
            let values = &mut fixed.values.typed_mut::<T>()?[start..];
            nulls.ones().for_each(|row| values[row] = 0);
        });
    } else {
        let values = &mut fixed.values.typed_mut::<u8>()?[start * width..];
        nulls.ones().for_each(|row| values[row * width..][..width].fill(0));
    }
    Ok(())
}

/// Appends the offsets of `rows` with the nulls made empty, and passes on what the others span.
fn copy_runs(
    offsets: &mut Offsets,
    from: &Offsets,
    rows: Range<usize>,
    valid: Option<&Bitmap>,
    mut copy_span: impl FnMut(Range<usize>) -> Result<()>,
) -> Result<()> {
    let ends = &from.as_slice()[rows.start..=rows.end];
    let length = |pair: &[u32]| (pair[1] - pair[0]) as usize;
    let mut start = ends[0] as usize;
    if let Some(valid) = valid {
        let lengths = ends.windows(2).map(length).enumerate();
        offsets.extend_lengths(lengths.map(|(row, len)| len * usize::from(valid.get(row))))?;
        for row in nulls(valid).ones().filter(|&row| ends[row] != ends[row + 1]) {
            copy_span(start..ends[row] as usize)?;
            start = ends[row + 1] as usize;
        }
    } else {
        offsets.extend_ends(ends)?;
    }
    copy_span(start..ends[rows.len()] as usize)
}

/// Clears the null marks of staged values whose type is not nullable. Hidden numbers repeat a
/// neighbour, since a zero could be far outside the range that the others pack into.
pub(super) fn settle(column: &mut Column) -> Result<()> {
    if let Some(valid) = column.validity().filter(|_| !column.dtype().is_nullable()) {
        let (hidden, first) = (nulls(&valid), valid.ones().next());
        if let (Data::Fixed(Fixed { width, values }), Some(first)) = (column.data_mut()?, first) {
            let (width, bytes) = (*width, values.typed_mut::<u8>()?);
            for row in hidden.ones() {
                let neighbour = row.saturating_sub(1).max(first);
                bytes.copy_within(neighbour * width..(neighbour + 1) * width, row * width);
            }
        }
        hidden.ones().for_each(|row| column.set_valid(row, true));
    }
    column.data_mut()?.children_mut().iter_mut().try_for_each(settle)
}
