//! Text and bytes to Arrow. Arrow's own validation goes value by value and would cost more than
//! decoding did, so the arrays are checked in bulk here and built unchecked.

use std::sync::Arc;

use arrow_data::ArrayData;
use arrow_schema::DataType;
use bytes::Bytes;

use super::export::{moved, nulls};
use crate::buffer::Buffer;
use crate::column::{Column, Data, Strings};
use crate::error::{Result, ensure, error};
use crate::memory::Memory;

/// The longest string that a view holds in itself.
const INLINE: usize = 12;

/// A dictionary in the form that its rows are gathered from.
#[derive(Debug)]
struct DictionaryViews {
    values: Arc<Column>,
    views: Buffer,
    bytes: arrow_buffer::Buffer,
}

/// The last dictionary of each string column, so that one that many batches share is checked and
/// turned into views once.
#[derive(Debug, Default)]
pub(super) struct Dictionaries {
    by_column: Vec<Option<DictionaryViews>>,
    next_column: usize,
}

impl Dictionaries {
    pub(super) fn start_batch(&mut self) {
        self.next_column = 0;
    }

    fn next_slot(&mut self) -> &mut Option<DictionaryViews> {
        self.next_column += 1;
        if self.by_column.len() < self.next_column {
            self.by_column.push(None);
        }
        &mut self.by_column[self.next_column - 1]
    }
}

impl DictionaryViews {
    fn new(values: &Arc<Column>, is_text: bool, memory: &Memory) -> Result<Self> {
        struct Owner(Arc<Column>);
        impl AsRef<[u8]> for Owner {
            fn as_ref(&self) -> &[u8] {
                self.0.strings().bytes.bytes()
            }
        }
        check(values.strings(), is_text)?;
        Ok(Self {
            values: values.clone(),
            views: views(values.strings(), memory)?,
            bytes: Bytes::from_owner(Owner(values.clone())).into(),
        })
    }

    fn gather(&self, codes: &[u32], memory: &Memory) -> Result<Buffer> {
        let (views, mut rows) = (self.views.typed::<u128>(), Buffer::new(memory));
        for (row, &code) in rows.grow::<u128>(codes.len())?.iter_mut().zip(codes) {
            *row = views[code as usize];
        }
        Ok(rows)
    }
}

/// The array of `data_type` for a column of strings, plain or coded.
#[allow(unsafe_code, reason = "see the module's comment")]
pub(super) fn export_strings(
    mut column: Column,
    data_type: &DataType,
    dictionaries: &mut Dictionaries,
) -> Result<ArrayData> {
    let (is_text, as_views) = match data_type {
        DataType::Utf8View => (true, true),
        DataType::BinaryView => (false, true),
        DataType::Utf8 => (true, false),
        DataType::Binary => (false, false),
        _ => return Err(error!(InvalidArgument, "strings are not values of {data_type}")),
    };
    if !as_views {
        // This replaces dictionary codes by their strings.
        column.data_mut()?;
    }
    let (len, memory, slot) = (column.len(), column.memory().clone(), dictionaries.next_slot());
    let (data, validity) = column.into_parts();
    let buffers = match data {
        Data::Dictionary(coded) => {
            let dictionary = match slot.take() {
                Some(last) if Arc::ptr_eq(&last.values, &coded.values) => last,
                _ => DictionaryViews::new(&coded.values, is_text, &memory)?,
            };
            let dictionary = slot.insert(dictionary);
            vec![moved(dictionary.gather(coded.codes.typed(), &memory)?), dictionary.bytes.clone()]
        }
        Data::Strings(strings) => {
            check(&strings, is_text)?;
            let rows =
                if as_views { views(&strings, &memory)? } else { strings.offsets.into_buffer()? };
            vec![moved(rows), moved(strings.bytes)]
        }
        _ => unreachable!("the caller matched strings"),
    };
    let validity = validity.map(nulls);
    let covers_rows = validity.as_ref().is_none_or(|validity| validity.len() == len);
    ensure!(covers_rows, InvalidArgument, "a column has nulls beyond its {len} rows");
    let array = ArrayData::builder(data_type.clone()).len(len).nulls(validity).buffers(buffers);
    // SAFETY: there is an aligned offset or view and a validity bit for each row. `check` found the
    // offsets in order and within the bytes, and text to be UTF-8; the views are made from them.
    Ok(unsafe { array.build_unchecked() })
}

/// Checks all that Arrow asks of offsets and bytes.
fn check(strings: &Strings, is_text: bool) -> Result<()> {
    let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
    let in_order = offsets.iter().zip(&offsets[1..]).fold(true, |all, (a, b)| all & (a <= b));
    ensure!(in_order && strings.offsets.end() == bytes.len(), Corrupt, "bad string offsets");
    let is_utf8 = || {
        simdutf8::basic::from_utf8(bytes)
            .is_ok_and(|text| offsets.iter().all(|&at| text.is_char_boundary(at as usize)))
    };
    ensure!(!is_text || bytes.is_ascii() || is_utf8(), Corrupt, "a value is not valid UTF-8");
    Ok(())
}

/// Arrow's view of each string, with the strings' bytes as data buffer 0.
fn views(strings: &Strings, memory: &Memory) -> Result<Buffer> {
    /// Which bytes of a view come from the start of the string, by its length.
    const KEPT: [u128; INLINE + 2] = {
        let mut masks = [(u32::MAX as u128) << 32; INLINE + 2];
        let mut len = 0;
        while len <= INLINE {
            masks[len] = ((1 << (8 * len)) - 1) << 32;
            len += 1;
        }
        masks
    };
    let (offsets, bytes) = (strings.offsets.as_slice(), strings.bytes.bytes());
    let mut views = Buffer::new(memory);
    let bounds = offsets.iter().zip(&offsets[1..]);
    // No branch on the length, which is what varies from row to row.
    for (view, (&start, &end)) in views.grow::<u128>(strings.len())?.iter_mut().zip(bounds) {
        let (rest, len) = (&bytes[start as usize..], (end - start) as usize);
        let head = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let position = start * u32::from(len > INLINE);
        *view = len as u128
            | (u128::from_le_bytes(head) << 32) & KEPT[len.min(INLINE + 1)]
            | u128::from(position) << 96;
    }
    Ok(views)
}

#[cold]
fn padded(last_bytes: &[u8]) -> [u8; 16] {
    let mut padded = [0; 16];
    padded[..last_bytes.len()].copy_from_slice(last_bytes);
    padded
}
