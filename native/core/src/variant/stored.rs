//! Reading one level of a stored variant, with every offset checked.

use super::{ARRAY, OBJECT, PRIMITIVE, SHORT_STRING};
use crate::error::{Error, Result, ensure, error};

fn truncated() -> Error {
    error!(Corrupt, "a variant ends early")
}

/// Unsigned little-endian numbers of 1 to 4 bytes each.
#[derive(Clone, Copy, Default)]
struct Numbers<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> Numbers<'a> {
    /// Takes `count` of them off the front of `rest`.
    fn take(rest: &mut &'a [u8], count: usize, width: usize) -> Result<Self> {
        Ok(Self { bytes: rest.split_off(..count * width).ok_or_else(truncated)?, width })
    }

    fn get(self, index: usize) -> usize {
        let bytes = &self.bytes[index * self.width..][..self.width];
        bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
    }
}

/// The field names in a variant's metadata. Objects refer to them by position.
#[derive(Clone, Copy, Default)]
pub(crate) struct Names<'a> {
    pub(crate) metadata: &'a [u8],
    pub(super) len: usize,
    is_sorted: bool,
    offsets: Numbers<'a>,
    text: &'a [u8],
}

impl<'a> Names<'a> {
    pub(crate) fn none() -> Self {
        Self { metadata: &[0x11, 0, 0], is_sorted: true, ..Self::default() }
    }

    pub(crate) fn parse(metadata: &'a [u8]) -> Result<Self> {
        let (&header, mut rest) = metadata.split_first().ok_or_else(truncated)?;
        let (version, width) = (header & 0x0f, usize::from(header >> 6) + 1);
        ensure!(version == 1, Unsupported, "variant metadata of version {version}");
        let len = Numbers::take(&mut rest, 1, width)?.get(0);
        // Some writers leave out the only offset of an empty dictionary.
        let offsets = Numbers::take(&mut rest, if len == 0 { 0 } else { len + 1 }, width)?;
        Ok(Self { metadata, len, is_sorted: header & 0x10 != 0, offsets, text: rest })
    }

    pub(super) fn get(&self, id: usize) -> Result<&'a [u8]> {
        ensure!(id < self.len, Corrupt, "a variant has no field name {id}");
        self.text.get(self.offsets.get(id)..self.offsets.get(id + 1)).ok_or_else(truncated)
    }

    pub(super) fn find(&self, name: &[u8]) -> Result<Option<usize>> {
        let mut ids = 0..self.len;
        while self.is_sorted && ids.len() > 1 {
            let middle = ids.start + ids.len() / 2;
            if self.get(middle)? <= name { ids.start = middle } else { ids.end = middle }
        }
        ids.find_map(|id| self.get(id).map(|found| (found == name).then_some(id)).transpose())
            .transpose()
    }
}

/// A stored value, with the names that its objects refer to.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub(crate) names: Names<'a>,
    pub(crate) bytes: &'a [u8],
}

/// The fields of an object, or the elements of an array.
#[derive(Clone, Copy)]
pub(crate) struct Members<'a> {
    names: Names<'a>,
    pub(crate) len: usize,
    ids: Numbers<'a>,
    offsets: Numbers<'a>,
    values: &'a [u8],
    /// The bytes of the whole object or array.
    size: usize,
}

impl<'a> Stored<'a> {
    /// `None` for the blank that lies beneath a null.
    pub(crate) fn parse(metadata: &'a [u8], bytes: &'a [u8]) -> Result<Option<Self>> {
        let is_blank = metadata.is_empty() || bytes.is_empty();
        (!is_blank).then(|| Ok(Self { names: Names::parse(metadata)?, bytes })).transpose()
    }

    pub(crate) fn is_object(self) -> bool {
        self.bytes.first().is_some_and(|header| header & 3 == OBJECT)
    }

    /// The members, if the value is an object or an array.
    pub(crate) fn members(self) -> Result<Option<Members<'a>>> {
        let (&header, mut rest) = self.bytes.split_first().ok_or_else(truncated)?;
        let width_at = |shift: u8| usize::from(header >> shift & 3) + 1;
        let (is_large, id_width) = match header & 3 {
            OBJECT => (header & 0x40 != 0, width_at(4)),
            ARRAY => (header & 0x10 != 0, 0),
            _ => return Ok(None),
        };
        let len = Numbers::take(&mut rest, 1, if is_large { 4 } else { 1 })?.get(0);
        let ids = Numbers::take(&mut rest, len, id_width)?;
        let offsets = Numbers::take(&mut rest, len + 1, width_at(2))?;
        let values = rest.split_off(..offsets.get(len)).ok_or_else(truncated)?;
        let size = self.bytes.len() - rest.len();
        Ok(Some(Members { names: self.names, len, ids, offsets, values, size }))
    }

    /// The value of an object's field. Writers disagree on how to order names, so it tries each.
    pub(crate) fn field(self, name: &[u8]) -> Result<Option<Self>> {
        let Some(members) = self.members()? else { return Ok(None) };
        for index in 0..members.len {
            if members.name(index)? == name {
                return members.value(index).map(Some);
            }
        }
        Ok(None)
    }

    /// The value without the bytes that follow it.
    fn trimmed(self) -> Result<Self> {
        let size = match self.members()? {
            Some(members) => members.size,
            None => 1 + payload_size(self.bytes[0], &self.bytes[1..])?,
        };
        Ok(Self { bytes: self.bytes.get(..size).ok_or_else(truncated)?, ..self })
    }
}

/// The bytes that follow the header of a value that has no members.
fn payload_size(header: u8, mut rest: &[u8]) -> Result<usize> {
    Ok(match (header & 3, header >> 2) {
        (SHORT_STRING, len) => len.into(),
        (PRIMITIVE, 0..=2) => 0,
        (PRIMITIVE, 3) => 1,
        (PRIMITIVE, 4) => 2,
        (PRIMITIVE, 5 | 11 | 14) => 4,
        (PRIMITIVE, 6 | 7 | 12 | 13 | 17..=19) => 8,
        (PRIMITIVE, 8) => 5,
        (PRIMITIVE, 9) => 9,
        (PRIMITIVE, 10) => 17,
        (PRIMITIVE, 15 | 16) => 4 + Numbers::take(&mut rest, 1, 4)?.get(0),
        (PRIMITIVE, 20) => 16,
        (_, id) => return Err(error!(Unsupported, "a variant holds the unknown type {id}")),
    })
}

impl<'a> Members<'a> {
    /// The name of an object's field.
    pub(crate) fn name(&self, index: usize) -> Result<&'a [u8]> {
        self.names.get(self.ids.get(index))
    }

    pub(crate) fn value(&self, index: usize) -> Result<Stored<'a>> {
        let bytes = self.values.get(self.offsets.get(index)..).ok_or_else(truncated)?;
        Stored { names: self.names, bytes }.trimmed()
    }

    /// Refuses members that share their bytes, whose copies could be of any size.
    pub(crate) fn check_disjoint(&self) -> Result<()> {
        let sizes = (0..self.len).map(|index| self.value(index).map(|value| value.bytes.len()));
        let fits = sizes.sum::<Result<usize>>()? <= self.values.len();
        ensure!(fits, Corrupt, "the members of a variant overlap");
        Ok(())
    }
}
