//! Counts, extremes and sums of staged values.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::bitmap::Bitmap;
use crate::column::{Column, Data, Strings};
use crate::dtype::{DType, Kind, Meaning, PType};
use crate::expr::key::float_key;
use crate::scalar::{Scalar, f16, i256, largest_decimal};
use crate::stats::sum_dtype;
use crate::write::stage::nulls;

/// The least and the greatest value that is neither null nor NaN.
#[derive(Debug)]
enum Extremes<Bytes> {
    /// The keys of booleans, numbers and decimals.
    Keys(i256, i256),
    /// Strings and UUIDs.
    Bytes(Bytes, Bytes),
}

/// What is known of a run of values. Those of one slice borrow their strings from it.
#[derive(Debug, Default)]
pub(crate) struct ValueStatistics<Bytes = Vec<u8>> {
    pub(crate) values: u64,
    pub(crate) nulls: u64,
    pub(crate) nans: u64,
    extremes: Option<Extremes<Bytes>>,
}

/// A running sum.
#[derive(Debug, Default)]
pub(crate) struct Sum {
    integers: i256,
    overflowed: bool,
    /// Value `i` of the file goes to lane `i % 8`, so the result does not depend on the batches.
    floats: [f64; 8],
}

/// Whether [`measure`] finds extremes in values of `dtype`.
pub(crate) fn is_ordered(dtype: &DType) -> bool {
    use Kind::{Binary, Bool, Decimal, Primitive, Utf8};
    matches!(dtype.storage().kind(), Bool | Primitive(_) | Decimal { .. } | Utf8 | Binary)
        || meaning(dtype) == Some(Meaning::Uuid)
}

pub(crate) fn meaning(dtype: &DType) -> Option<Meaning<'_>> {
    match dtype.kind() {
        Kind::Extension(extension) => extension.meaning().ok(),
        _ => None,
    }
}

/// The figures of a staged column. Its values are added to `sum`, if there is one.
pub(crate) fn measure<'a>(column: &'a Column, sum: Option<&mut Sum>) -> ValueStatistics<&'a [u8]> {
    let (values, nulls) = (column.len() as u64, column.null_count() as u64);
    let mut figures = ValueStatistics { values, nulls, nans: 0, extremes: None };
    if nulls == values || !is_ordered(column.dtype()) {
        return figures;
    }
    let valid = column.validity();
    let valid = valid.as_deref();
    macro_rules! integers {
        ($type:ty) => {
            integers(&present::<$type>(column, valid), sum)
        };
    }
    let mut nans = 0;
    macro_rules! floats {
        ($bits:ty, $infinity:expr, $value:expr) => {{
            let key = |bits: $bits| bits ^ (bits >> (<$bits>::BITS - 1) & <$bits>::MAX);
            let is_nan = |bits: $bits| bits & <$bits>::MAX > $infinity.to_bits() as $bits;
            let bits = present::<$bits>(column, valid);
            let (mut low, mut high) = (<$bits>::MAX, <$bits>::MIN);
            for &bits in &*bits {
                low = low.min(if is_nan(bits) { <$bits>::MAX } else { key(bits) });
                high = high.max(if is_nan(bits) { <$bits>::MIN } else { key(bits) });
            }
            nans = bits.iter().filter(|&&bits| is_nan(bits)).count() as u64;
            if let Some(sum) = sum {
                sum.add_floats(&bits, |bits| if is_nan(bits) { 0.0 } else { $value(bits as _) });
            }
            (low <= high).then(|| Extremes::Keys(i64::from(low).into(), i64::from(high).into()))
        }};
    }
    figures.extremes = match (column.data(), column.dtype().ptype()) {
        (Data::Bool(bits), _) => {
            let trues = bits.count_ones() as u64;
            sum.into_iter().for_each(|sum| sum.add(i256::from_i128(trues.into())));
            let key = |bit: bool| i256::from_i128(bit.into());
            Some(Extremes::Keys(key(trues == values - nulls), key(trues > 0)))
        }
        (Data::Strings(strings), _) => string_extremes(strings, valid),
        (Data::FixedList(list), _) => {
            let uuids = list.elements.fixed().values.typed::<[u8; 16]>().iter().enumerate();
            let uuids = uuids.filter(|(row, _)| column.is_valid(*row)).map(|(_, uuid)| uuid);
            let order = |uuid: &&[u8; 16]| u128::from_be_bytes(**uuid);
            let (low, high) = (uuids.clone().min_by_key(order), uuids.max_by_key(order));
            low.zip(high).map(|(low, high)| Extremes::Bytes(&low[..], &high[..]))
        }
        (_, Some(PType::U8)) => integers!(u8),
        (_, Some(PType::U16)) => integers!(u16),
        (_, Some(PType::U32)) => integers!(u32),
        (_, Some(PType::U64)) => integers!(u64),
        (_, Some(PType::I8)) => integers!(i8),
        (_, Some(PType::I16)) => integers!(i16),
        (_, Some(PType::I32)) => integers!(i32),
        (_, Some(PType::F16)) => {
            floats!(i16, f16::INFINITY, |bits| f16::from_bits(bits).to_f64())
        }
        (_, Some(PType::F32)) => {
            floats!(i32, f32::INFINITY, |bits| f64::from(f32::from_bits(bits)))
        }
        (_, Some(PType::F64)) => floats!(i64, f64::INFINITY, f64::from_bits),
        _ => match column.fixed().width {
            8 => integers!(i64),
            16 => wide_decimals(present(column, valid).iter().copied().map(i256::from_i128), sum),
            _ => {
                wide_decimals(present(column, valid).iter().copied().map(i256::from_le_bytes), sum)
            }
        },
    };
    ValueStatistics { nans, ..figures }
}

/// The values that are not null.
fn present<'a, T: Pod>(column: &'a Column, valid: Option<&Bitmap>) -> Cow<'a, [T]> {
    let values = column.fixed().values.typed::<T>();
    valid.map_or(Cow::Borrowed(values), |valid| {
        let mut present = Vec::with_capacity(values.len());
        valid.ones().for_each(|row| present.push(values[row]));
        Cow::Owned(present)
    })
}

fn integers<T: Copy + Ord + Into<i128>, B>(
    values: &[T],
    sum: Option<&mut Sum>,
) -> Option<Extremes<B>> {
    let first = *values.first()?;
    let (low, high) =
        values.iter().fold((first, first), |(low, high), &value| (low.min(value), high.max(value)));
    let (low, high): (i128, i128) = (low.into(), high.into());
    if let Some(sum) = sum {
        let wide = values.iter().map(|&value| -> i128 { value.into() });
        // Sums of 64 bits vectorise, and the extremes tell whether they are enough.
        let fits = (low.abs().max(high.abs()) * values.len() as i128) <= i64::MAX.into();
        let total =
            if fits { wide.map(|value| value as i64).sum::<i64>().into() } else { wide.sum() };
        sum.add(i256::from_i128(total));
    }
    Some(Extremes::Keys(i256::from_i128(low), i256::from_i128(high)))
}

fn wide_decimals<B>(
    values: impl Iterator<Item = i256> + Clone,
    sum: Option<&mut Sum>,
) -> Option<Extremes<B>> {
    if let Some(sum) = sum {
        values.clone().for_each(|value| sum.add(value));
    }
    Some(Extremes::Keys(values.clone().min()?, values.max()?))
}

/// The first seven bytes of a string and its length up to eight, as a number in the strings' order.
/// `rest` starts with the string. Strings with the same head are equal if they are [`is_short`].
#[inline]
pub(crate) fn head(rest: &[u8], len: usize) -> u64 {
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    u64::from_be_bytes(word) & !(u64::MAX >> (8 * len.min(7))) | len.min(8) as u64
}

#[inline]
pub(crate) fn is_short(head: u64) -> bool {
    head & 8 == 0
}

fn string_extremes<'a>(strings: &'a Strings, valid: Option<&Bitmap>) -> Option<Extremes<&'a [u8]>> {
    let (bytes, offsets) = (strings.bytes.bytes(), strings.offsets.as_slice());
    let head_of = |ends: &[u32]| head(&bytes[ends[0] as usize..], (ends[1] - ends[0]) as usize);
    let mut heads: Vec<u64> = offsets.windows(2).map(head_of).collect();
    let extreme = |heads: &[u64], best: u64, better: fn(&'a [u8], &'a [u8]) -> &'a [u8]| {
        let rows = heads.iter().zip(offsets.windows(2)).filter(|(head, _)| **head == best);
        let mut tied = rows.map(|(_, ends)| &bytes[ends[0] as usize..ends[1] as usize]);
        if is_short(best) { tied.next() } else { tied.reduce(better) }
    };
    // Nulls are empty, so they cannot raise the maximum.
    let high = extreme(&heads, heads.iter().copied().fold(0, u64::max), Ord::max)?;
    valid.inspect(|valid| nulls(valid).ones().for_each(|row| heads[row] = u64::MAX));
    let low = extreme(&heads, heads.iter().copied().fold(u64::MAX, u64::min), Ord::min)?;
    Some(Extremes::Bytes(low, high))
}

impl ValueStatistics {
    /// Takes in the figures of more values of the same type.
    pub(crate) fn merge(&mut self, more: &ValueStatistics<&[u8]>) {
        self.values += more.values;
        self.nulls += more.nulls;
        self.nans += more.nans;
        match (&mut self.extremes, &more.extremes) {
            (_, None) => {}
            (Some(Extremes::Keys(low, high)), &Some(Extremes::Keys(least, greatest))) => {
                (*low, *high) = (least.min(*low), greatest.max(*high));
            }
            (Some(Extremes::Bytes(low, high)), &Some(Extremes::Bytes(least, greatest))) => {
                if least < &low[..] {
                    least.clone_into(low);
                }
                if greatest > &high[..] {
                    greatest.clone_into(high);
                }
            }
            (none, &Some(Extremes::Keys(low, high))) => *none = Some(Extremes::Keys(low, high)),
            (none, &Some(Extremes::Bytes(low, high))) => {
                *none = Some(Extremes::Bytes(low.to_vec(), high.to_vec()));
            }
        }
    }

    /// The least and the greatest value, if there is one.
    pub(crate) fn bounds(&self, dtype: &DType) -> Option<[Scalar; 2]> {
        let kind = dtype.storage().kind();
        Some(match self.extremes.as_ref()? {
            &Extremes::Keys(low, high) => [low, high].map(|key| match *kind {
                Kind::Bool => Scalar::Bool(key == i256::ONE),
                Kind::Primitive(ptype) if ptype.is_float() => {
                    Scalar::from_bits(ptype, float_key(key.as_i128() as i64, ptype) as u64)
                }
                Kind::Primitive(_) => Scalar::Int(key.as_i128()),
                _ => Scalar::Decimal(key),
            }),
            Extremes::Bytes(low, high) => [low, high].map(|bytes| match kind {
                Kind::Utf8 => Scalar::text_or_binary(bytes.clone()),
                Kind::Binary => Scalar::Binary(bytes.clone()),
                _ => Scalar::List(bytes.iter().map(|&byte| Scalar::Int(byte.into())).collect()),
            }),
        })
    }
}

impl Sum {
    fn add(&mut self, value: i256) {
        match self.integers.checked_add(value) {
            Some(total) => self.integers = total,
            None => self.overflowed = true,
        }
    }

    #[inline]
    fn add_floats<T: Copy>(&mut self, values: &[T], to_float: impl Fn(T) -> f64) {
        let mut lanes = self.floats;
        let mut add = |values: &[T]| {
            lanes.iter_mut().zip(values).for_each(|(lane, &value)| *lane += to_float(value));
        };
        let (groups, rest) = values.as_chunks::<8>();
        groups.iter().for_each(|group| add(group));
        add(rest);
        lanes.rotate_left(rest.len());
        self.floats = lanes;
    }

    /// The sum of values of `dtype`, unless they have none or it overflows its type.
    pub(crate) fn total(&self, dtype: &DType) -> Option<Scalar> {
        let integer = (!self.overflowed).then_some(self.integers)?;
        match *sum_dtype(dtype)?.kind() {
            Kind::Primitive(PType::F64) => {
                let total: f64 = self.floats.iter().sum();
                total.is_finite().then_some(Scalar::F64(total))
            }
            Kind::Primitive(ptype) => {
                let (min, max) = ptype.range();
                integer.to_i128().filter(|total| (min..=max).contains(total)).map(Scalar::Int)
            }
            Kind::Decimal { precision, .. } => {
                let largest = largest_decimal(precision);
                (-largest..=largest).contains(&integer).then_some(Scalar::Decimal(integer))
            }
            _ => None,
        }
    }
}
