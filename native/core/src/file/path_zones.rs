//! Reading the zone maps of paths into variant columns.

use prost::Message;

use super::File;
use crate::error::{Result, ensure};
use crate::layout::Segments;
use crate::scalar::Scalar;
use crate::stats::{Bound, Statistics, Zone};
use crate::variant::{LeafType, Step, Value, parse_path};
use crate::wire::path_zones::{PathZone, PathZones};

impl File {
    /// The zones of a top-level column in which all that `path` leads to can be read as `wanted`,
    /// with its statistics as such. `None` until the segment that it has asked for is here.
    pub(crate) fn path_zones(
        &self,
        (column, path): (usize, &str),
        wanted: LeafType,
        segments: &mut Segments,
    ) -> Result<Option<Vec<Zone>>> {
        let steps = parse_path(path)?;
        let is_path = |names: &[String]| {
            names.len() == steps.len()
                && steps
                    .iter()
                    .zip(names)
                    .all(|(step, name)| matches!(step, Step::Field(own) if own == name))
        };
        let mut listed = self.0.mapped_paths.iter();
        let Some(map) = listed.find(|map| map.column as usize == column && is_path(&map.names))
        else {
            return Ok(Some(Vec::new()));
        };
        if !segments.need(map.segment)? {
            return Ok(None);
        }
        let (mut known, mut end) = (Vec::new(), 0);
        for zone in PathZones::decode(segments.bytes(map.segment)?)?.zones {
            let rows = zone.first_row..zone.first_row.saturating_add(zone.rows.into());
            let is_sound = end <= rows.start && rows.end <= self.row_count();
            ensure!(is_sound, Corrupt, "the zones of {path} are out of order");
            end = rows.end;
            known.extend(
                statistics(&zone, wanted).map(|of| (rows.start as usize..end as usize, of)),
            );
        }
        Ok(Some(known))
    }
}

/// Conversions keep the order, and fail only beyond some size. So the bounds speak for all values.
fn statistics(zone: &PathZone, wanted: LeafType) -> Option<Statistics> {
    let [min, max] = zone.bounds()?.map(|bound| {
        let value = match bound.read_as(wanted)? {
            Value::Text(text) => Scalar::Binary(text.to_vec()),
            Value::Number(LeafType::Bool, bit) => Scalar::Bool(bit != 0),
            Value::Number(leaf, bits) => Scalar::from_bits(leaf.dtype().ptype()?, bits as u64),
        };
        Some(Bound { value, exact: true })
    });
    let null_count = Some(zone.missing.into());
    Some(Statistics { min: Some(min?), max: Some(max?), sum: None, null_count, nan_count: Some(0) })
}
