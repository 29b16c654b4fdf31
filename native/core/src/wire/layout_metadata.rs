//! The metadata of the built-in layouts, and the zone table's type that follows from it.

use prost::Message;

use crate::dtype::{DType, Field, Kind, PType};
use crate::error::{Result, ensure, error};
use crate::limits::ZONE_METADATA_BYTES;
use crate::stats::sum_dtype;

#[derive(Message)]
pub(crate) struct FlatMetadata {
    #[prost(bytes = "bytes", optional, tag = "1")]
    pub(crate) inline_tree: Option<bytes::Bytes>,
}

#[derive(Message)]
pub(crate) struct DictMetadata {
    #[prost(uint32, tag = "1")]
    pub(crate) codes_ptype: u32,
    /// When absent, the codes are as nullable as the column.
    #[prost(bool, optional, tag = "2")]
    pub(crate) nullable_codes: Option<bool>,
    #[prost(bool, optional, tag = "3")]
    pub(crate) all_values_referenced: Option<bool>,
}

#[derive(Message)]
pub(crate) struct ListMetadata {
    #[prost(uint32, tag = "1")]
    pub(crate) offsets_ptype: u32,
}

/// The metadata of `vortex.zoned`, which follows the byte [`ZONED_VERSION`].
#[derive(Message)]
pub(crate) struct ZonedMetadata {
    #[prost(uint32, tag = "1")]
    pub(crate) zone_len: u32,
    #[prost(message, repeated, tag = "2")]
    pub(crate) aggregates: Vec<Aggregate>,
}

pub(crate) const ZONED_VERSION: u8 = 1;

/// The options of a minimum or maximum that leaves NaN out.
pub(crate) const SKIP_NANS: [u8; 2] = [0x08, 0x01];

#[derive(Message)]
pub(crate) struct Aggregate {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) options: Vec<u8>,
}

/// What a field of a zone table tells a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ZoneField {
    /// A lower bound.
    Min,
    /// An upper bound.
    Max,
    /// An upper bound and a flag that is set when there is none.
    BoundedMax,
    NullCount,
    NanCount,
    /// Nothing that pruning uses.
    Other,
}

/// The zones of a zone map and the fields of its table.
#[derive(Debug)]
pub(crate) struct ZoneSchema {
    pub(crate) zone_len: usize,
    pub(crate) fields: Vec<(ZoneField, DType)>,
}

fn is_ordered(dtype: &DType) -> bool {
    match dtype.kind() {
        Kind::List(element) | Kind::FixedSizeList(element, _) => is_ordered(element),
        Kind::Null | Kind::Struct(_) | Kind::Map { .. } | Kind::Union { .. } | Kind::Variant => {
            false
        }
        _ => true,
    }
}

fn holds_variant(dtype: &DType) -> bool {
    match dtype.storage().kind() {
        Kind::Variant => true,
        Kind::Struct(fields) | Kind::Union { variants: fields, .. } => {
            fields.iter().any(|field| holds_variant(&field.dtype))
        }
        _ => dtype.element().is_some_and(|element| holds_variant(&element)),
    }
}

fn count_if(applies: bool) -> Option<DType> {
    applies.then(|| DType::primitive(PType::U64, true))
}

fn nan_count(dtype: &DType) -> Option<DType> {
    count_if(dtype.ptype().is_some_and(PType::is_float))
}

fn record(fields: impl IntoIterator<Item = DType>, nullable: bool) -> DType {
    DType::structure(fields.into_iter().map(|dtype| Field::new("", dtype)), nullable)
}

impl ZoneSchema {
    /// The schema for `vortex.zoned` over `dtype`, or `None` if a version or aggregate is unknown.
    pub(crate) fn of_zoned(metadata: &[u8], dtype: &DType) -> Result<Option<Self>> {
        let (&version, message) =
            metadata.split_first().ok_or_else(|| error!(Corrupt, "no zone metadata"))?;
        if version != ZONED_VERSION || message.len() > ZONE_METADATA_BYTES {
            return Ok(None);
        }
        let ZonedMetadata { zone_len, aggregates } = ZonedMetadata::decode(message)?;
        let bound = is_ordered(dtype).then(|| dtype.with_nullable(true));
        let flag = || DType::required(Kind::Bool);
        let mut fields = Vec::new();
        for Aggregate { id, options } in &aggregates {
            // An extreme that may be NaN is no bound.
            let ignores_nan = *options == SKIP_NANS || nan_count(dtype).is_none();
            let (field, dtype) = match &**id {
                "vortex.min" | "vortex.max" if !ignores_nan => (ZoneField::Other, bound.clone()),
                "vortex.min" | "vortex.bounded_min" => (ZoneField::Min, bound.clone()),
                "vortex.max" => (ZoneField::Max, bound.clone()),
                "vortex.bounded_max" => (
                    ZoneField::BoundedMax,
                    bound.clone().map(|bound| record([bound, flag()], true)),
                ),
                "vortex.null_count" => (ZoneField::NullCount, count_if(true)),
                "vortex.nan_count" => (ZoneField::NanCount, nan_count(dtype)),
                "vortex.sum" => (ZoneField::Other, sum_dtype(dtype)),
                "vortex.sum_v2" => {
                    let state =
                        |sum: DType| record([sum.with_nullable(false), flag(), flag()], true);
                    (ZoneField::Other, sum_dtype(dtype).map(state))
                }
                "vortex.uncompressed_size_in_bytes" => {
                    (ZoneField::Other, count_if(!holds_variant(dtype)))
                }
                "vortex.bloom_filter.sbbf" => {
                    let kind = dtype.storage().kind();
                    let hashable =
                        matches!(kind, Kind::Bool | Kind::Primitive(_) | Kind::Utf8 | Kind::Binary);
                    (ZoneField::Other, hashable.then(|| DType::optional(Kind::Binary)))
                }
                _ => return Ok(None),
            };
            fields.extend(dtype.map(|dtype| (field, dtype)));
        }
        Ok(Some(Self { zone_len: zone_len as usize, fields }))
    }

    /// The schema for `vortex.stats` over `dtype`.
    pub(crate) fn of_stats(metadata: &[u8], dtype: &DType) -> Result<Self> {
        ensure!(metadata.len() >= 4, Corrupt, "the zone metadata is cut short");
        let (zone_len, bits) = metadata.split_at(4);
        let bound = (*dtype.kind() != Kind::Null).then(|| dtype.with_nullable(true));
        let mut fields = Vec::new();
        for bit in
            (0..9).filter(|bit| bits.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1))
        {
            let (field, dtype) = match bit {
                0..=2 => (ZoneField::Other, Some(DType::optional(Kind::Bool))),
                3 => (ZoneField::Max, bound.clone()),
                4 => (ZoneField::Min, bound.clone()),
                5 => (ZoneField::Other, sum_dtype(dtype)),
                6 => (ZoneField::NullCount, count_if(true)),
                7 => (ZoneField::Other, count_if(!holds_variant(dtype))),
                _ => (ZoneField::NanCount, nan_count(dtype)),
            };
            fields.extend(dtype.map(|dtype| (field, dtype)));
            if bound.is_some() && matches!(field, ZoneField::Max | ZoneField::Min) {
                // Whether the bound was truncated.
                fields.push((ZoneField::Other, DType::required(Kind::Bool)));
            }
        }
        Ok(Self { zone_len: bytemuck::pod_read_unaligned::<u32>(zone_len) as usize, fields })
    }

    pub(crate) fn ignore_bounds(&mut self) {
        for (field, _) in &mut self.fields {
            if matches!(field, ZoneField::Min | ZoneField::Max | ZoneField::BoundedMax) {
                *field = ZoneField::Other;
            }
        }
    }

    /// The type of the table. Field names are not stored.
    pub(crate) fn dtype(&self) -> DType {
        record(self.fields.iter().map(|(_, dtype)| dtype.clone()), false)
    }
}
