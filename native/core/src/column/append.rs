//! Appending runs of rows and scalars to a column, and reading scalars back.

use std::iter::repeat_n;
use std::ops::Range;

use super::{Column, Data, Fixed};
use crate::bitmap::Bitmap;
use crate::dtype::Kind;
use crate::error::{Error, Result, error};
use crate::kernel::compact;
use crate::scalar::{Scalar, sign_extend};

pub(super) fn mismatch(source: &Column) -> Error {
    match &source.data {
        Data::Opaque(opaque) => opaque.error(),
        _ => error!(InvalidArgument, "values of {} do not fit the column", source.dtype),
    }
}

impl Column {
    /// Appends `rows` of `source`, which has the same form and is whole or has the same projection.
    pub fn append(&mut self, source: &Self, rows: Range<usize>) -> Result<()> {
        let (start, count) = (self.len(), rows.len());
        self.ensure_room(count)?;
        if let Data::Dictionary(dictionary) = &source.data {
            self.gather(&dictionary.values, &dictionary.codes.typed::<u32>()[rows.clone()])?;
        } else {
            self.append_values(source, rows.clone())?;
        }
        if rows.start < source.validity.len() {
            let mut valid = Bitmap::new();
            valid.extend_from_bytes(
                source.validity.bytes(),
                rows.start..rows.end.min(source.validity.len()),
            );
            self.mask(start, &valid);
        }
        Ok(())
    }

    fn append_values(&mut self, source: &Self, rows: Range<usize>) -> Result<()> {
        let scaled = |by: usize| rows.start * by..rows.end * by;
        match (self.data_mut()?, &source.data) {
            (Data::Null(len), Data::Null(_)) => *len += rows.len(),
            (Data::Bool(bits), Data::Bool(from)) => bits.extend_from_bytes(from.bytes(), rows),
            (Data::Fixed(fixed), Data::Fixed(from)) if fixed.width == from.width => {
                fixed.values.extend(&from.values.bytes()[scaled(from.width)])?;
            }
            (Data::Strings(strings), Data::Strings(from)) => {
                strings.bytes.extend(&from.bytes.bytes()[from.offsets.span(rows.clone())])?;
                strings.offsets.extend_ends(&from.offsets.as_slice()[rows.start..=rows.end])?;
            }
            (Data::Struct(structure), Data::Struct(from)) => {
                structure
                    .paired(from)
                    .try_for_each(|(field, from)| field.append(from, rows.clone()))?;
                structure.len += rows.len();
            }
            (Data::List(list), Data::List(from)) => {
                list.elements.append(&from.elements, from.offsets.span(rows.clone()))?;
                list.offsets.extend_ends(&from.offsets.as_slice()[rows.start..=rows.end])?;
            }
            (Data::FixedList(list), Data::FixedList(from)) if list.size == from.size => {
                list.elements.append(&from.elements, scaled(from.size))?;
                list.len += rows.len();
            }
            (Data::Union(union), Data::Union(from)) => {
                union.type_ids.extend(&from.type_ids.bytes()[rows.clone()])?;
                let mut variants = union.variants.iter_mut().zip(&from.variants);
                variants.try_for_each(|(variant, from)| variant.append(from, rows.clone()))?;
            }
            _ => return Err(mismatch(source)),
        }
        Ok(())
    }

    /// Of the numbers from row `start` on, keeps those whose bits are set in `mask`.
    pub(crate) fn retain_numbers(&mut self, start: usize, mask: &Bitmap) -> Result<()> {
        let valid = self.validity_of(start..self.len());
        self.validity.truncate(start);
        if let Some(valid) = valid {
            self.validity.extend_constant(start - self.validity.len(), true);
            compact::extend_bits(&mut self.validity, &valid, mask);
        }
        let &mut Fixed { width, ref mut values } = self.fixed_mut()?;
        let kept = compact::values(&mut values.typed_mut()?[start * width..], width, mask.bytes());
        values.truncate((start + kept) * width);
        Ok(())
    }

    /// Appends `count` nulls.
    pub fn append_nulls(&mut self, count: usize) -> Result<()> {
        let start = self.len();
        self.append_blanks(count)?;
        self.validity.extend_constant(start.saturating_sub(self.validity.len()), true);
        self.validity.extend_constant(count, false);
        Ok(())
    }

    /// Appends rows that are never looked at: nulls, or the type's zero where it has no null.
    pub(crate) fn append_filler(&mut self, count: usize) -> Result<()> {
        if self.dtype.is_nullable() { self.append_nulls(count) } else { self.append_blanks(count) }
    }

    fn append_blanks(&mut self, count: usize) -> Result<()> {
        self.ensure_room(count)?;
        let first_type_id = self.type_ids().first().copied().unwrap_or_default();
        match self.data_mut()? {
            Data::Null(len) => *len += count,
            Data::Bool(bits) => bits.extend_constant(count, false),
            Data::Fixed(fixed) => fixed.values.grow::<u8>(count * fixed.width)?.fill(0),
            Data::Strings(strings) => drop(strings.offsets.extend_lengths(repeat_n(0, count))?),
            Data::List(list) => drop(list.offsets.extend_lengths(repeat_n(0, count))?),
            Data::Struct(structure) => {
                structure.fields.iter_mut().try_for_each(|field| field.append_filler(count))?;
                structure.len += count;
            }
            Data::FixedList(list) => {
                list.elements.append_filler(count * list.size)?;
                list.len += count;
            }
            Data::Union(union) => {
                union.type_ids.grow(count)?.fill(first_type_id);
                union.variants.iter_mut().try_for_each(|variant| variant.append_filler(count))?;
            }
            Data::Dictionary(_) | Data::Opaque(_) => unreachable!("data_mut gives neither"),
        }
        Ok(())
    }

    /// Appends `count` copies of a whole value of the column's stored type.
    pub fn append_scalar(&mut self, scalar: &Scalar, count: usize) -> Result<()> {
        if *scalar == Scalar::Null {
            return self.append_nulls(count);
        }
        self.ensure_room(count)?;
        let variant = match scalar {
            Scalar::Union(type_id, _) => self.type_ids().iter().position(|id| id == type_id),
            _ => None,
        };
        let mismatch = || error!(InvalidArgument, "{scalar:?} does not fit the column");
        match (self.data_mut()?, scalar) {
            (Data::Bool(bits), &Scalar::Bool(bit)) => bits.extend_constant(count, bit),
            (Data::Fixed(fixed), _) => {
                let bytes = scalar.to_le_bytes().ok_or_else(mismatch)?;
                repeat_into(fixed.values.grow(count * fixed.width)?, &bytes[..fixed.width]);
            }
            (Data::Strings(strings), _) => {
                let bytes = match scalar {
                    Scalar::Utf8(text) => text.as_bytes(),
                    Scalar::Binary(bytes) => bytes,
                    _ => return Err(mismatch()),
                };
                repeat_into(strings.bytes.grow(count.saturating_mul(bytes.len()))?, bytes);
                strings.offsets.extend_lengths(repeat_n(bytes.len(), count))?;
            }
            (Data::Struct(structure), Scalar::List(values)) => {
                for (source, field) in structure.projected_mut() {
                    field.append_scalar(values.get(source).ok_or_else(mismatch)?, count)?;
                }
                structure.len += count;
            }
            (Data::List(list), Scalar::List(values)) => {
                list.offsets.extend_lengths(repeat_n(values.len(), count))?;
                list.elements.append_cycle(values, count)?;
            }
            (Data::FixedList(list), Scalar::List(values)) if values.len() == list.size => {
                list.elements.append_cycle(values, count)?;
                list.len += count;
            }
            (Data::Union(union), Scalar::Union(type_id, value)) if variant.is_some() => {
                union.type_ids.grow(count)?.fill(*type_id);
                for (index, column) in union.variants.iter_mut().enumerate() {
                    if Some(index) == variant {
                        column.append_scalar(value, count)
                    } else {
                        column.append_filler(count)
                    }?;
                }
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }

    fn append_cycle(&mut self, values: &[Scalar], times: usize) -> Result<()> {
        /// A short cycle is repeated to about this many values before it is copied.
        const STRETCH: usize = 256;
        let total = values.len().saturating_mul(times);
        if total == 0 {
            return Ok(());
        }
        self.ensure_room(total)?;
        let (mut stretch, len) =
            (self.empty_like(), STRETCH.next_multiple_of(values.len()).min(total));
        stretch.limit_buffers(self.buffer_limit);
        values.iter().cycle().take(len).try_for_each(|value| stretch.append_scalar(value, 1))?;
        (0..total).step_by(len).try_for_each(|done| self.append(&stretch, 0..len.min(total - done)))
    }

    /// The value at `row`. It allocates, so it is no way to read many rows.
    pub fn scalar(&self, row: usize) -> Result<Scalar> {
        if !self.is_valid(row) {
            return Ok(Scalar::Null);
        }
        let list = |elements: &Self, rows: Range<usize>| {
            rows.map(|row| elements.scalar(row)).collect::<Result<_>>().map(Scalar::List)
        };
        // A dictionary has the stored type, which may be text where this column is bytes.
        let string = |bytes: &[u8]| match self.dtype.storage().kind() {
            Kind::Utf8 => Scalar::text_or_binary(bytes.to_vec()),
            _ => Scalar::Binary(bytes.to_vec()),
        };
        Ok(match &self.data {
            Data::Null(_) => Scalar::Null,
            Data::Bool(bits) => Scalar::Bool(bits.get(row)),
            Data::Fixed(fixed) => {
                let value = sign_extend(&fixed.values.bytes()[row * fixed.width..][..fixed.width]);
                let number = |ptype| Scalar::from_bits(ptype, value.as_i128() as u64);
                self.dtype.ptype().map_or(Scalar::Decimal(value), number)
            }
            Data::Strings(strings) => string(strings.get(row)),
            Data::Dictionary(dictionary) => string(
                dictionary.values.strings().get(dictionary.codes.typed::<u32>()[row] as usize),
            ),
            Data::Struct(structure) => Scalar::List(
                structure.fields.iter().map(|field| field.scalar(row)).collect::<Result<_>>()?,
            ),
            Data::List(from) => list(&from.elements, from.offsets.span(row..row + 1))?,
            Data::FixedList(from) => list(&from.elements, row * from.size..(row + 1) * from.size)?,
            Data::Union(union) => {
                let type_id = union.type_ids.bytes()[row];
                let variant = self.type_ids().iter().position(|&id| id == type_id);
                let variant =
                    variant.ok_or_else(|| error!(Corrupt, "unknown union type id {type_id}"))?;
                Scalar::Union(type_id, Box::new(union.variants[variant].scalar(row)?))
            }
            Data::Opaque(_) => return Err(mismatch(self)),
        })
    }

    /// The type ids of a union, and none for any other type.
    pub(super) fn type_ids(&self) -> &[u8] {
        match self.dtype.storage().kind() {
            Kind::Union { type_ids, .. } => type_ids,
            _ => &[],
        }
    }
}

/// Fills `out`, whose length is a multiple of the pattern's, by doubling what is already there.
fn repeat_into(out: &mut [u8], pattern: &[u8]) {
    let mut filled = pattern.len().min(out.len());
    out[..filled].copy_from_slice(&pattern[..filled]);
    while filled < out.len() {
        let more = filled.min(out.len() - filled);
        out.copy_within(..more, filled);
        filled += more;
    }
}
