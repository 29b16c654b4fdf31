//! The end of a file: the postscript, which locates the other parts, and the eight bytes after it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::footer::SegmentSpec;
use super::table::{Builder, Built, Table, build_buffer, build_table, push_offset, required, slot};
use crate::error::{Result, ensure, error};

/// The first and last four bytes of a file.
pub(crate) const MAGIC: [u8; 4] = *b"VTXF";
/// This many bytes from the end of a file always hold its postscript.
pub(crate) const TAIL_LEN: u64 = 65_535;
pub(crate) const MOST_METADATA_ENTRIES: usize = 16;
pub(crate) const LONGEST_METADATA_KEY: usize = 64;
const VERSION: u16 = 1;

#[derive(Debug, Default)]
pub(crate) struct Postscript {
    pub(crate) dtype: Option<SegmentSpec>,
    pub(crate) layout: SegmentSpec,
    pub(crate) statistics: Option<SegmentSpec>,
    pub(crate) footer: SegmentSpec,
    pub(crate) metadata: BTreeMap<String, SegmentSpec>,
}

impl Postscript {
    /// Parses the last bytes of a file of `file_len` bytes.
    pub(crate) fn decode(tail: &[u8], file_len: u64) -> Result<Self> {
        let Some((body, &[version_low, version_high, len_low, len_high, ref magic @ ..])) =
            tail.split_last_chunk::<8>()
        else {
            return Err(error!(Corrupt, "not a Vortex file: it has only {file_len} bytes"));
        };
        ensure!(
            *magic == MAGIC,
            Corrupt,
            "not a Vortex file, or a truncated one: it does not end in VTXF"
        );
        let version = u16::from_le_bytes([version_low, version_high]);
        ensure!(version == VERSION, Unsupported, "unknown Vortex format version {version}");
        let start = body.len().checked_sub(u16::from_le_bytes([len_low, len_high]).into());
        let table = Table::root(&body[required(start, "postscript")?..])?;

        let locate = |table: Table| {
            let spec = SegmentSpec {
                offset: table.number(0)?,
                len: table.number(1)?,
                alignment_exponent: table.number(2)?,
                transformed: table.table(3)?.is_some() || table.table(4)?.is_some(),
            };
            spec.check_bounds(file_len)?;
            spec.check_plain().map(|()| spec)
        };
        let part = |slot| table.table(slot)?.map(locate).transpose();
        let mut metadata = BTreeMap::new();
        for entry in table.tables(4)? {
            let key = required(entry.string(0)?, "key of a metadata entry")?;
            let spec = locate(required(entry.table(1)?, "value of a metadata entry")?)?;
            let is_new = metadata.insert(key.to_owned(), spec).is_none();
            ensure!(is_new, Corrupt, "the metadata key {key:?} is repeated");
        }
        Ok(Self {
            dtype: part(0)?,
            layout: required(part(1)?, "layout")?,
            statistics: part(2)?,
            footer: required(part(3)?, "footer")?,
            metadata,
        })
    }

    /// Every part that the postscript locates.
    pub(crate) fn parts(&self) -> impl Iterator<Item = SegmentSpec> {
        let fixed = [self.dtype, Some(self.layout), self.statistics, Some(self.footer)];
        self.metadata.values().copied().chain(fixed.into_iter().flatten())
    }

    /// The ranges from `start` up to the last part that hold no part, and are too long for padding.
    pub(crate) fn gaps(&self, mut start: u64) -> Vec<Range<u64>> {
        const LONGEST_PADDING: u64 = 15;
        let mut parts: Vec<_> = self.parts().collect();
        parts.sort_by_key(|part| part.offset);
        let gap_before = |part: SegmentSpec| {
            let gap = start..part.offset;
            start = start.max(part.range().end);
            (gap.end.saturating_sub(gap.start) > LONGEST_PADDING).then_some(gap)
        };
        parts.into_iter().filter_map(gap_before).collect()
    }

    /// The last bytes of the file.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = build_buffer(|builder| {
            let parts = [self.dtype, Some(self.layout), self.statistics, Some(self.footer)];
            let parts = parts.map(|part| part.map(|spec| build_part(builder, spec)));
            let build_entry = |(key, &spec): (&String, _)| {
                let (key, part) = (builder.create_string(key), build_part(builder, spec));
                build_table(builder, |builder| {
                    push_offset(builder, 0, Some(key));
                    push_offset(builder, 1, Some(part));
                })
            };
            let entries: Vec<_> = self.metadata.iter().map(build_entry).collect();
            let entries = (!entries.is_empty()).then(|| builder.create_vector(&entries));
            build_table(builder, |builder| {
                (0..).zip(parts).for_each(|(index, part)| push_offset(builder, index, part));
                push_offset(builder, 4, entries);
            })
        });
        let len = bytes.len() as u16;
        bytes.extend(VERSION.to_le_bytes().into_iter().chain(len.to_le_bytes()).chain(MAGIC));
        bytes
    }
}

fn build_part(builder: &mut Builder, spec: SegmentSpec) -> Built {
    build_table(builder, |builder| {
        builder.push_slot(slot(0), spec.offset, 0);
        builder.push_slot(slot(1), spec.len, 0);
        builder.push_slot(slot(2), spec.alignment_exponent, 0);
    })
}
