//! Which stored types each type that is not nested can be read from, and how.

use std::iter::repeat_n;

use bytemuck::Pod;

use super::rescale::Rescale;
use crate::bitmap::Bitmap;
use crate::column::{Column, Fixed};
use crate::dtype::{DType, Kind, Meaning, PType};
use crate::error::{Result, error};
use crate::scalar::f16;

const UUID_BYTES: usize = 16;
const UUID_CHARACTERS: usize = 36;

/// Where a UUID's bytes are in its text, which has a hyphen between each two groups.
const UUID_GROUPS: [(std::ops::Range<usize>, usize); 5] =
    [(0..4, 0), (4..6, 9), (6..8, 14), (8..10, 19), (10..16, 24)];

/// How the values of a stored type become those of a wanted one.
#[derive(Clone, Debug)]
pub(super) enum Conversion {
    /// They are the same. Text and bytes count as such: text is checked only on its way to Arrow.
    None,
    Rescale(Rescale),
    /// From a narrower float, or from an integer that the float holds exactly.
    ToFloat,
    UuidToText,
    UuidToBytes,
}

impl Conversion {
    /// How to read `from` as `to`, if that can be done.
    pub(super) fn between(from: &DType, to: &DType) -> Option<Self> {
        let is_uuid =
            matches!(from.kind(), Kind::Extension(e) if matches!(e.meaning(), Ok(Meaning::Uuid)));
        match (from.storage().kind(), to.storage().kind()) {
            (&Kind::Primitive(stored), &Kind::Primitive(wanted)) if wanted.is_float() => {
                let fits = if stored.is_float() {
                    stored.width() < wanted.width()
                } else {
                    wanted == PType::F64 && stored.width() <= 4 && from.storage() == from
                };
                if stored == wanted { Some(Self::None) } else { fits.then_some(Self::ToFloat) }
            }
            (Kind::Primitive(_) | Kind::Decimal { .. }, _) => {
                Rescale::between(from, to).map(Self::Rescale)
            }
            (Kind::Utf8 | Kind::Binary, Kind::Utf8 | Kind::Binary) => Some(Self::None),
            (_, Kind::Utf8) if is_uuid => Some(Self::UuidToText),
            (_, Kind::Binary) if is_uuid => Some(Self::UuidToBytes),
            (stored, wanted) => (stored == wanted).then_some(Self::None),
        }
    }

    /// Whether a column of `from` can be handed over as one of `to`, with no copy.
    pub(super) fn is_free(&self, from: &DType, to: &DType) -> bool {
        match self {
            Self::None => true,
            Self::Rescale(rescale) => rescale.changes_nothing() && from.width() == to.width(),
            _ => false,
        }
    }

    /// Whether some stored values have no result.
    pub(super) fn can_fail(&self) -> bool {
        matches!(self, Self::Rescale(rescale) if rescale.fitting.is_some())
    }

    /// Replaces the values of `out`, and leaves its nulls. Only rows that are `visible`, or with
    /// `None` all rows, need to have a result.
    pub(super) fn apply(
        &self,
        stored: &Column,
        visible: Option<&Bitmap>,
        out: &mut Column,
    ) -> Result<()> {
        out.clear_values();
        let uuids = || stored.fixed_list().elements.fixed().values.bytes();
        match self {
            Self::None => out.append(stored, 0..stored.len()),
            Self::Rescale(rescale) => {
                let is_visible =
                    |(row, _): &(usize, i64)| visible.is_none_or(|rows| rows.get(*row));
                if let Some((_, count)) = rescale.misfits(stored).into_iter().find(is_visible) {
                    let [from, to] = [stored.dtype(), out.dtype()].map(|t| t.with_nullable(false));
                    return Err(error!(
                        InvalidArgument,
                        "the {from} value {count} is beyond the range of {to}; \
                         read it as a decimal of 38 digits"
                    ));
                }
                rescale.apply(stored, out.fixed_mut()?)
            }
            Self::ToFloat => to_floats(stored, out.fixed_mut()?),
            Self::UuidToBytes => {
                let strings = out.strings_mut()?;
                strings.offsets.extend_lengths(repeat_n(UUID_BYTES, stored.len()))?;
                strings.bytes.extend(uuids())
            }
            Self::UuidToText => {
                let strings = out.strings_mut()?;
                strings.offsets.extend_lengths(repeat_n(UUID_CHARACTERS, stored.len()))?;
                let texts = strings.bytes.grow::<u8>(UUID_CHARACTERS * stored.len())?;
                let pairs = texts.chunks_exact_mut(UUID_CHARACTERS).zip(uuids().chunks(UUID_BYTES));
                pairs.for_each(|(text, uuid)| write_uuid(uuid, text));
                Ok(())
            }
        }
    }
}

fn to_floats(stored: &Column, out: &mut Fixed) -> Result<()> {
    fn widen<T: Pod, F: Pod>(
        stored: &Column,
        out: &mut Fixed,
        exact: impl Fn(T) -> F,
    ) -> Result<()> {
        let values = stored.fixed().values.typed::<T>();
        let slots = out.values.grow::<F>(values.len())?.iter_mut().zip(values);
        slots.for_each(|(slot, &value)| *slot = exact(value));
        Ok(())
    }
    match stored.dtype().ptype() {
        Some(PType::F16) if out.width == 4 => {
            widen(stored, out, |bits| f16::from_bits(bits).to_f32())
        }
        Some(PType::F16) => widen(stored, out, |bits| f16::from_bits(bits).to_f64()),
        Some(PType::U8) => widen::<u8, _>(stored, out, f64::from),
        Some(PType::U16) => widen::<u16, _>(stored, out, f64::from),
        Some(PType::U32) => widen::<u32, _>(stored, out, f64::from),
        Some(PType::I8) => widen::<i8, _>(stored, out, f64::from),
        Some(PType::I16) => widen::<i16, _>(stored, out, f64::from),
        Some(PType::I32) => widen::<i32, _>(stored, out, f64::from),
        _ => widen::<f32, _>(stored, out, f64::from),
    }
}

fn write_uuid(uuid: &[u8], text: &mut [u8]) {
    text.fill(b'-');
    for (bytes, start) in UUID_GROUPS {
        let digits = &mut text[start..][..2 * bytes.len()];
        hex::encode_to_slice(&uuid[bytes], digits).expect("each byte has two digits");
    }
}

/// The UUID that is read as exactly this text, if there is one.
pub(super) fn uuid_written_as(text: &[u8]) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'-').collect();
    let uuid = hex::decode(digits).ok().filter(|uuid| uuid.len() == UUID_BYTES)?;
    let mut written = [0; UUID_CHARACTERS];
    write_uuid(&uuid, &mut written);
    (written == text).then_some(uuid)
}
