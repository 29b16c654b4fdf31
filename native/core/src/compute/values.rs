//! The values of an expression for one batch, in the few forms that the kernels work on.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::Pod;

use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Strings};
use crate::dtype::PType;
use crate::error::Result;
use crate::kernel::with_lane;
use crate::scalar::f16;

/// Bounds that hold no more integers than this are as good as any tighter ones.
const TIGHT_SPAN: u64 = 1 << 16;

#[derive(Clone)]
pub(super) struct Values<'a> {
    pub(super) lanes: Lanes<'a>,
    /// The rows that are not null, unless all are.
    pub(super) valid: Option<Bitmap>,
    /// The rows that could not be computed. That is an error only if they reach a total.
    pub(super) failed: Option<Bitmap>,
}

#[derive(Clone)]
pub(super) enum Lanes<'a> {
    /// Booleans, until they are wanted as numbers.
    Bits(Bitmap),
    /// Integers, ticks and unscaled decimals, if all fit 64 bits.
    Narrow(Cow<'a, [i64]>, Bounds),
    /// The same, if some do not.
    Wide(Vec<i128>),
    Float(Cow<'a, [f64]>),
    Text(Text<'a>),
    /// Values of a type that can only be counted.
    Unread,
}

/// What all lanes lie within, those under a null too. Bounds spare most arithmetic its checks.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) min: i64,
    pub(super) max: i64,
}

#[derive(Clone)]
pub(super) enum Text<'a> {
    Plain(&'a Strings),
    /// A column of strings, and each row's position in it.
    Coded(Arc<Column>, Cow<'a, [u32]>),
}

impl Bounds {
    fn of<T: Copy + Ord + Default + Into<i64>>(values: &[T]) -> Self {
        let first = values.first().copied().unwrap_or_default();
        let (min, max) = values.iter().fold((first, first), |(l, h), &v| (l.min(v), h.max(v)));
        Self { min: min.into(), max: max.into() }
    }

    /// The number of integers within.
    pub(super) fn span(self) -> u64 {
        self.max.abs_diff(self.min).saturating_add(1)
    }
}

impl Text<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Plain(strings) => strings.len(),
            Self::Coded(_, codes) => codes.len(),
        }
    }

    pub(super) fn entries(&self) -> &Strings {
        match self {
            Self::Plain(strings) => strings,
            Self::Coded(entries, _) => entries.strings(),
        }
    }

    #[inline]
    pub(super) fn entry(&self, row: usize) -> usize {
        match self {
            Self::Plain(_) => row,
            Self::Coded(_, codes) => codes[row] as usize,
        }
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> &[u8] {
        self.entries().get(self.entry(row))
    }
}

impl<'a> Lanes<'a> {
    pub(super) fn narrow(values: impl Into<Cow<'a, [i64]>>) -> Self {
        let values = values.into();
        let bounds = Bounds::of(&values);
        Self::Narrow(values, bounds)
    }

    /// Narrow if all values fit.
    pub(super) fn exact(values: Vec<i128>) -> Self {
        if values.iter().all(|&value| i64::try_from(value).is_ok()) {
            Self::narrow(Vec::from_iter(values.iter().map(|&value| value as i64)))
        } else {
            Self::Wide(values)
        }
    }

    /// Booleans as 0 and 1.
    pub(super) fn numbers(bits: &Bitmap) -> Self {
        let mut lanes = vec![0; bits.len()];
        for (lanes, word) in lanes.chunks_mut(u64::BITS as usize).zip(bits.words()) {
            lanes.iter_mut().enumerate().for_each(|(bit, lane)| *lane = (word >> bit & 1) as i64);
        }
        Self::Narrow(lanes.into(), Bounds { min: 0, max: 1 })
    }

    fn widened<T: Pod + Ord + Default + Into<i64>>(values: &[T]) -> Self {
        Self::Narrow(values.iter().map(|&value| value.into()).collect(), Bounds::of(values))
    }

    fn of(column: &'a Column) -> Result<Self> {
        let fixed = match column.data() {
            Data::Fixed(fixed) if fixed.width <= size_of::<i128>() => fixed,
            Data::Bool(bits) => return Ok(Self::Bits(bits.clone())),
            Data::Strings(strings) => return Ok(Self::Text(Text::Plain(strings))),
            Data::Dictionary(kept) => {
                return Ok(Self::Text(Text::Coded(kept.values.clone(), kept.codes.typed().into())));
            }
            Data::Opaque(opaque) => return Err(opaque.error()),
            _ => return Ok(Self::Unread),
        };
        let values = &fixed.values;
        Ok(match column.dtype().ptype() {
            Some(PType::I8) => Self::widened::<i8>(values.typed()),
            Some(PType::I16) => Self::widened::<i16>(values.typed()),
            Some(PType::I32) => Self::widened::<i32>(values.typed()),
            Some(PType::U8) => Self::widened::<u8>(values.typed()),
            Some(PType::U16) => Self::widened::<u16>(values.typed()),
            Some(PType::U32) => Self::widened::<u32>(values.typed()),
            Some(PType::U64) => {
                Self::exact(values.typed::<u64>().iter().map(|&v| v.into()).collect())
            }
            Some(PType::F16) => {
                Self::Float(values.typed().iter().map(|&v| f16::from_bits(v).into()).collect())
            }
            Some(PType::F32) => {
                Self::Float(values.typed::<f32>().iter().map(|&v| v.into()).collect())
            }
            Some(PType::F64) => Self::Float(values.typed().into()),
            _ if fixed.width == size_of::<i64>() => Self::narrow(values.typed::<i64>()),
            _ => Self::exact(values.typed().iter().copied().map(i128::from_le_bytes).collect()),
        })
    }

    /// Exact values in 128 bits.
    pub(super) fn wide(&self) -> Cow<'_, [i128]> {
        match self {
            Self::Narrow(values, _) => values.iter().map(|&value| value.into()).collect(),
            Self::Wide(values) => values.into(),
            _ => unreachable!("the types were checked"),
        }
    }

    pub(super) fn bits(&self) -> &Bitmap {
        let Self::Bits(bits) = self else { unreachable!("the types were checked") };
        bits
    }

    pub(super) fn floats(&self) -> &[f64] {
        let Self::Float(values) = self else { unreachable!("the types were checked") };
        values
    }

    pub(super) fn text(&self) -> &Text<'a> {
        let Self::Text(text) = self else { unreachable!("the types were checked") };
        text
    }
}

impl<'a> Values<'a> {
    pub(super) fn new(lanes: Lanes<'a>, valid: Option<Bitmap>) -> Self {
        Self { lanes, valid, failed: None }
    }

    /// The field of `batch` at these positions.
    pub(super) fn load(batch: &'a Column, path: &[usize]) -> Result<Self> {
        let (mut column, mut valid) = (batch, batch.validity().map(Cow::into_owned));
        for &position in path {
            if let Data::Opaque(opaque) = column.data() {
                return Err(opaque.error());
            }
            column = &column.structure().fields[position];
            valid = Bitmap::both(valid.as_ref(), column.validity().as_deref());
        }
        let lanes = match (Lanes::of(column)?, &valid) {
            // What lies under a null is arbitrary, and may have loosened the bounds.
            (Lanes::Narrow(values, bounds), Some(valid)) if bounds.span() > TIGHT_SPAN => {
                Lanes::narrow(fill(values.into(), valid))
            }
            (Lanes::Wide(values), Some(valid)) => Lanes::exact(fill(values, valid)),
            (lanes, _) => lanes,
        };
        Ok(Self::new(lanes, valid))
    }

    #[inline]
    pub(super) fn is_valid(&self, row: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid.get(row))
    }

    /// The same nulls and failures over other lanes.
    pub(super) fn with(&self, lanes: Lanes<'a>) -> Self {
        Self { lanes, valid: self.valid.clone(), failed: self.failed.clone() }
    }

    /// Lanes that are null where either operand is, and have failed where either has.
    pub(super) fn joined(left: &Values, right: &Values, lanes: Lanes<'a>) -> Self {
        let valid = Bitmap::both(left.valid.as_ref(), right.valid.as_ref());
        Self { lanes, valid, failed: either(left.failed.as_ref(), right.failed.as_ref()) }
    }

    /// Marks `rows` as failed, apart from the nulls.
    pub(super) fn failing(mut self, rows: Bitmap) -> Self {
        let rows =
            Bitmap::both(Some(&rows), self.valid.as_ref()).filter(|rows| rows.count_ones() > 0);
        self.failed = either(self.failed.as_ref(), rows.as_ref());
        self
    }

    /// Appends `rows` to a column of the type that the values were computed as.
    pub(super) fn gather(&self, rows: &[u32], out: &mut Column) -> Result<()> {
        let (start, ptype) = (out.len(), out.dtype().ptype());
        let rows = || rows.iter().map(|&row| row as usize);
        out.ensure_room(rows().len())?;
        match &self.lanes {
            Lanes::Narrow(values, _) => append_bits(rows().map(|row| values[row].into()), out)?,
            Lanes::Wide(values) => append_bits(rows().map(|row| values[row]), out)?,
            Lanes::Float(values) => {
                let bits = |row: usize| match ptype {
                    Some(PType::F16) => f16::from_f64(values[row]).to_bits().into(),
                    Some(PType::F32) => (values[row] as f32).to_bits().into(),
                    _ => values[row].to_bits().into(),
                };
                append_bits(rows().map(bits), out)?
            }
            Lanes::Text(text) => {
                let strings = out.strings_mut()?;
                let value = |row| if self.is_valid(row) { text.get(row) } else { &[] };
                rows().try_for_each(|row| strings.push(value(row)))?
            }
            Lanes::Bits(_) | Lanes::Unread => unreachable!("the types were checked"),
        }
        let nulls = rows().enumerate().filter(|&(_, row)| !self.is_valid(row));
        nulls.for_each(|(index, _)| out.set_valid(start + index, false));
        Ok(())
    }
}

/// Appends as many of each value's low bits as the column holds.
fn append_bits(values: impl ExactSizeIterator<Item = i128>, out: &mut Column) -> Result<()> {
    match out.data_mut()? {
        Data::Bool(bits) => values.for_each(|value| bits.push(value != 0)),
        Data::Fixed(fixed) if fixed.width == size_of::<i128>() => {
            let slots = fixed.values.grow(values.len())?.iter_mut();
            slots.zip(values).for_each(|(slot, value)| *slot = value.to_le_bytes());
        }
        Data::Fixed(fixed) => with_lane!(fixed.width, |T| {
            let slots = fixed.values.grow::<T>(values.len())?.iter_mut();
            slots.zip(values).for_each(|(slot, value)| *slot = value as T);
        }),
        _ => unreachable!("the types were checked"),
    }
    Ok(())
}

/// Puts one of the other values under each null.
fn fill<T: Copy + Default>(mut values: Vec<T>, valid: &Bitmap) -> Vec<T> {
    let filler = valid.ones().next().map_or_else(T::default, |row| values[row]);
    inverse(valid).ones().for_each(|row| values[row] = filler);
    values
}

pub(super) fn inverse(bits: &Bitmap) -> Bitmap {
    let mut inverse = bits.clone();
    inverse.invert();
    inverse
}

pub(super) fn bits_where(len: usize, bit: impl FnMut(usize) -> bool) -> Bitmap {
    let mut bits = Bitmap::new();
    bits.extend_with(len, bit);
    bits
}

/// The bits that are set in either, where `None` has none set.
pub(super) fn either(one: Option<&Bitmap>, other: Option<&Bitmap>) -> Option<Bitmap> {
    let mut bits = one.or(other)?.clone();
    if let (Some(_), Some(other)) = (one, other) {
        bits.or(other);
    }
    Some(bits)
}
