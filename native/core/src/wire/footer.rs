//! The footer: the tables of ids and of segments that arrays and layouts index.

use std::ops::Range;
use std::sync::Arc;

use super::table::{
    Builder, Table, build_buffer, build_structs, build_table, push_offset, required,
};
use crate::error::{Result, ensure};
use crate::limits::ID_BYTES;

/// Where a segment lies in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SegmentSpec {
    pub(crate) offset: u64,
    pub(crate) len: u32,
    pub(crate) alignment_exponent: u8,
    /// Whether it claims compression or encryption, which the format only reserves.
    pub(crate) transformed: bool,
}

impl SegmentSpec {
    pub(crate) fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.len.into())
    }

    /// Checks that the segment lies in a file of `file_len` bytes.
    pub(crate) fn check_bounds(&self, file_len: u64) -> Result<()> {
        let (range, exponent) = (self.range(), self.alignment_exponent);
        ensure!(range.end <= file_len, Corrupt, "bytes {range:?} lie outside a file of {file_len}");
        ensure!(exponent <= 16, Corrupt, "a segment declares an alignment of 2^{exponent}");
        Ok(())
    }

    /// Checks that the segment's bytes can be used as they are.
    pub(crate) fn check_plain(&self) -> Result<()> {
        ensure!(
            !self.transformed,
            Unsupported,
            "the reserved compression or encryption slot is in use"
        );
        Ok(())
    }
}

/// The ids that a file uses, numbered in order of first use.
#[derive(Debug, Default)]
pub(crate) struct IdTable(pub(crate) Vec<Arc<str>>);

impl IdTable {
    pub(crate) fn index(&mut self, id: &str) -> u16 {
        let index = self.0.iter().position(|known| **known == *id).unwrap_or_else(|| {
            self.0.push(id.into());
            self.0.len() - 1
        });
        index as u16
    }
}

#[derive(Debug, Default)]
pub(crate) struct Footer {
    pub(crate) array_ids: IdTable,
    pub(crate) layout_ids: IdTable,
    pub(crate) segments: Vec<SegmentSpec>,
}

impl Footer {
    pub(crate) fn decode(buffer: &[u8], file_len: u64) -> Result<Self> {
        let table = Table::root(buffer)?;
        let id = |spec: Table| {
            let id = required(spec.string(0)?, "id of an encoding or layout")?;
            ID_BYTES.check(id.len())?;
            Ok(id.into())
        };
        let ids =
            |slot| table.tables(slot)?.take(1 << 16).map(id).collect::<Result<_>>().map(IdTable);
        let segment = |[offset, packed]: [u64; 2]| {
            let (len, alignment_exponent) = (packed as u32, (packed >> 32) as u8);
            let spec =
                SegmentSpec { offset, len, alignment_exponent, transformed: packed >> 40 != 0 };
            spec.check_bounds(file_len).map(|()| spec)
        };
        let segments: Vec<_> = table.values(2)?.map(segment).collect::<Result<_>>()?;
        ensure!(
            segments.is_sorted_by_key(|spec| spec.offset),
            Corrupt,
            "segments are out of order"
        );
        Ok(Self { array_ids: ids(0)?, layout_ids: ids(1)?, segments })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let build_ids = |builder: &mut Builder, ids: &IdTable| {
            let build_id = |id: &Arc<str>| {
                let id = builder.create_string(id);
                build_table(builder, |builder| push_offset(builder, 0, Some(id)))
            };
            let specs: Vec<_> = ids.0.iter().map(build_id).collect();
            builder.create_vector(&specs)
        };
        let pack = |spec: &SegmentSpec| {
            [spec.offset, u64::from(spec.len) | u64::from(spec.alignment_exponent) << 32]
        };
        build_buffer(|builder| {
            let segments =
                build_structs(builder, &self.segments.iter().map(pack).collect::<Vec<_>>());
            let array_ids = build_ids(builder, &self.array_ids);
            let layout_ids = build_ids(builder, &self.layout_ids);
            build_table(builder, |builder| {
                push_offset(builder, 0, Some(array_ids));
                push_offset(builder, 1, Some(layout_ids));
                push_offset(builder, 2, Some(segments));
            })
        })
    }
}
