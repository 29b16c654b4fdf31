//! Zone maps, in the current form and in that of the older editions.

use prost::Message;

use super::values::{ValueStatistics, is_ordered};
use crate::column::Column;
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::memory::Memory;
use crate::scalar::Scalar;
use crate::stats::Bound;
use crate::wire::layout::LayoutTree;
use crate::wire::layout_metadata::{
    Aggregate, SKIP_NANS, ZONED_VERSION, ZoneSchema, ZonedMetadata,
};
use crate::write::output::{SegmentRole, chunked};
use crate::write::tree::Context;

/// Bounds of strings are cut to this many bytes.
const LONGEST_BOUND: usize = 64;

/// Cuts a least and a greatest value down to bounds that are short. There may be no upper one.
pub(crate) fn shorten([min, max]: [Scalar; 2]) -> [Option<Bound>; 2] {
    let inexact = |value| Bound { value, exact: false };
    let lower = match min {
        Scalar::Utf8(text) if text.len() > LONGEST_BOUND => inexact(Scalar::Utf8(prefix(&text))),
        Scalar::Binary(bytes) if bytes.len() > LONGEST_BOUND => {
            inexact(Scalar::Binary(bytes[..LONGEST_BOUND].to_vec()))
        }
        value => Bound { value, exact: true },
    };
    let upper = match max {
        Scalar::Utf8(text) if text.len() > LONGEST_BOUND => {
            let text = prefix(&text);
            let above = text.char_indices().rev().find_map(|(at, character)| {
                let next = (character..=char::MAX).nth(1)?;
                (at + next.len_utf8() <= LONGEST_BOUND).then(|| format!("{}{next}", &text[..at]))
            });
            above.map(Scalar::Utf8).map(inexact)
        }
        Scalar::Binary(bytes) if bytes.len() > LONGEST_BOUND => {
            let at = bytes[..LONGEST_BOUND].iter().rposition(|&byte| byte < u8::MAX);
            at.map(|at| inexact(Scalar::Binary([&bytes[..at], &[bytes[at] + 1]].concat())))
        }
        value => Some(Bound { value, exact: true }),
    };
    [Some(lower), upper]
}

fn prefix(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_BOUND)].to_owned()
}

/// One field of a zone table.
#[derive(Clone, Copy, Debug)]
enum Entry {
    Max,
    Min,
    BoundedMax,
    BoundedMin,
    MaxIsTruncated,
    MinIsTruncated,
    NanCount,
    NullCount,
}

impl Entry {
    fn aggregate(self) -> Aggregate {
        const BYTE_LIMIT: &[u8] = &(LONGEST_BOUND as u64).to_le_bytes();
        let (id, options): (_, &[u8]) = match self {
            Self::Max => ("vortex.max", &SKIP_NANS),
            Self::Min => ("vortex.min", &SKIP_NANS),
            Self::BoundedMax => ("vortex.bounded_max", BYTE_LIMIT),
            Self::BoundedMin => ("vortex.bounded_min", BYTE_LIMIT),
            Self::NanCount => ("vortex.nan_count", &[]),
            Self::NullCount => ("vortex.null_count", &[]),
            Self::MaxIsTruncated | Self::MinIsTruncated => {
                unreachable!("only vortex.stats has these")
            }
        };
        Aggregate { id: id.to_owned(), options: options.to_vec() }
    }
}

/// The zone map of one column.
#[derive(Debug)]
pub(crate) struct Zones {
    dtype: DType,
    zone_rows: u32,
    is_legacy: bool,
    entries: Vec<Entry>,
    current: ValueStatistics,
    /// The ended zones that are in no segment yet.
    table: Option<Column>,
    segments: Vec<LayoutTree>,
    has_bounds: bool,
}

impl Zones {
    /// A zone map for values of `dtype`, if one could rule any out.
    pub(crate) fn new(dtype: &DType, zone_rows: u32, is_legacy: bool) -> Option<Self> {
        use Entry::*;
        let is_string = |dtype: &DType| matches!(dtype.kind(), Kind::Utf8 | Kind::Binary);
        // The reference takes bounds of an extension to be exact, and JSON or WKB ones are long.
        if zone_rows == 0 || !is_ordered(dtype) || is_string(dtype.storage()) && !is_string(dtype) {
            return None;
        }
        let nan_count = dtype.ptype().is_some_and(PType::is_float).then_some(NanCount);
        let entries = if is_legacy {
            [Max, MaxIsTruncated, Min, MinIsTruncated, NullCount]
                .into_iter()
                .chain(nan_count)
                .collect()
        } else if is_string(dtype) {
            vec![BoundedMax, BoundedMin, NullCount]
        } else {
            [Max, Min].into_iter().chain(nan_count).chain([NullCount]).collect()
        };
        Some(Self {
            dtype: dtype.clone(),
            zone_rows,
            is_legacy,
            entries,
            current: ValueStatistics::default(),
            table: None,
            segments: Vec::new(),
            has_bounds: false,
        })
    }

    /// Takes in the figures of rows that lie in one zone.
    pub(crate) fn add(
        &mut self,
        figures: &ValueStatistics<&[u8]>,
        role: SegmentRole,
        context: &mut Context,
    ) -> Result<()> {
        if self.current.values == u64::from(self.zone_rows) {
            self.end_zone(context)?;
            // The table is all that grows with the file, so a very long one goes out in parts.
            let most = (context.column_share / 8).max(4096);
            if self.table.as_ref().is_some_and(|table| table.byte_size() >= most) {
                self.write_table(role, context)?;
            }
        }
        self.current.merge(figures);
        Ok(())
    }

    /// About the bytes that the table would add to the file now.
    pub(crate) fn estimate_held(&self) -> usize {
        const EMPTY_TABLE: usize = 400;
        self.table.as_ref().map_or(0, |table| EMPTY_TABLE + table.byte_size() / 2)
    }

    /// The id and the metadata of the layout.
    fn layout(&self) -> (&'static str, Vec<u8>) {
        if self.is_legacy {
            let bit = |entry: &Entry| match entry {
                Entry::Max => 1 << 3,
                Entry::Min => 1 << 4,
                Entry::NullCount => 1 << 6,
                Entry::NanCount => 1 << 8,
                _ => 0,
            };
            let present: u16 = self.entries.iter().map(bit).sum();
            ("vortex.stats", [&self.zone_rows.to_le_bytes()[..], &present.to_le_bytes()].concat())
        } else {
            let aggregates = self.entries.iter().map(|entry| entry.aggregate()).collect();
            let message = ZonedMetadata { zone_len: self.zone_rows, aggregates };
            ("vortex.zoned", [vec![ZONED_VERSION], message.encode_to_vec()].concat())
        }
    }

    fn empty_table(&self, memory: &Memory) -> Result<Column> {
        let (_, metadata) = self.layout();
        let schema = if self.is_legacy {
            ZoneSchema::of_stats(&metadata, &self.dtype)?
        } else {
            ZoneSchema::of_zoned(&metadata, &self.dtype)?
                .expect("the reader knows these aggregates")
        };
        Ok(Column::new(&schema.dtype(), memory))
    }

    fn end_zone(&mut self, context: &Context) -> Result<()> {
        let zone = std::mem::take(&mut self.current);
        // Release 0.36 prunes by the bounds without looking at the count of NaNs.
        let bounds = zone.bounds(&self.dtype).filter(|_| !self.is_legacy || zone.nans == 0);
        let [min, max] = bounds.map_or([None, None], shorten);
        self.has_bounds |= min.is_some();
        let value = |bound: &Option<Bound>| bound.clone().map_or(Scalar::Null, |bound| bound.value);
        let is_cut = |bound: &Option<Bound>| Scalar::Bool(bound.as_ref().is_some_and(|b| !b.exact));
        let row = self.entries.iter().map(|entry| match entry {
            Entry::Max => value(&max),
            Entry::Min | Entry::BoundedMin => value(&min),
            Entry::BoundedMax if min.is_none() => Scalar::Null,
            Entry::BoundedMax => Scalar::List(vec![value(&max), Scalar::Bool(max.is_none())]),
            Entry::MaxIsTruncated => is_cut(&max),
            Entry::MinIsTruncated => is_cut(&min),
            Entry::NanCount => Scalar::Int(zone.nans.into()),
            Entry::NullCount => Scalar::Int(zone.nulls.into()),
        });
        let row = Scalar::List(row.collect());
        let table = self.table.take().map_or_else(|| self.empty_table(&context.memory), Ok)?;
        self.table.insert(table).append_scalar(&row, 1)
    }

    fn write_table(&mut self, role: SegmentRole, context: &mut Context) -> Result<()> {
        if let Some(table) = self.table.take() {
            let array = context.zone_compressors.compressor().compress(&table)?;
            self.segments.push(context.output.add_array(&array, table.len(), role)?);
        }
        Ok(())
    }

    /// Puts the zone map around the column's `data`. A column of one zone goes without, since
    /// reading the map would cost about as much as it could save.
    pub(crate) fn finish(
        mut self,
        data: LayoutTree,
        role: SegmentRole,
        context: &mut Context,
    ) -> Result<LayoutTree> {
        if data.rows <= self.zone_rows.into() {
            return Ok(data);
        }
        self.end_zone(context)?;
        if !self.has_bounds && self.segments.is_empty() {
            return Ok(data);
        }
        self.write_table(role, context)?;
        let (id, metadata) = self.layout();
        Ok(LayoutTree {
            metadata,
            ..LayoutTree::new(id, data.rows, vec![data, chunked(self.segments)])
        })
    }
}
