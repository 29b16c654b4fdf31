//! Building the zone maps of one variant column's shredded paths. Each chunk is a zone.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use prost::Message;

use super::output::Output;
use crate::column::Column;
use crate::error::Result;
use crate::variant::{LeafType, Value};
use crate::wire::path_zones::{MappedPath, PathZone, PathZones};

/// A shorter chunk costs less to read than its zones would add to the file.
const LEAST_ROWS: usize = 1024;
const MOST_PATHS: usize = 256;
const LONGEST_BOUND: usize = 64;

#[derive(Debug, Default)]
pub(super) struct PathZoneMaps {
    /// The rows of all chunks so far.
    rows: u64,
    /// Each path's encoded [`PathZones`]. Two such messages in a row read as one.
    maps: BTreeMap<Vec<String>, Vec<u8>>,
}

impl PathZoneMaps {
    /// Takes in the next chunk: its length, and its metadata, value and typed value if it has them.
    pub(super) fn add(&mut self, rows: usize, shredded: Option<&Column>) {
        if let Some([_, value, typed]) = shredded.map(|column| column.data().children())
            && rows >= LEAST_ROWS
        {
            self.add_path(&mut Vec::new(), value, typed);
        }
        self.rows += rows as u64;
    }

    fn add_path(&mut self, names: &mut Vec<String>, value: &Column, typed: &Column) {
        // A field that has a column is in no other part of its object.
        for (field, member) in
            typed.dtype().fields().into_iter().flatten().zip(typed.data().children())
        {
            if let [value, typed] = member.data().children() {
                names.push(field.name.to_string());
                self.add_path(names, value, typed);
                names.pop();
            }
        }
        let has_room = self.maps.len() < MOST_PATHS || self.maps.contains_key(names);
        if has_room
            && value.null_count() == value.len()
            && let Some(bounds) = bounds(typed)
        {
            let zone =
                PathZone::new(self.rows, typed.len() as u32, typed.null_count() as u32, bounds);
            let map = self.maps.entry(names.clone()).or_default();
            map.extend(PathZones { zones: vec![zone] }.encode_to_vec());
        }
    }

    /// Stores the maps, as those of the top-level column at this position.
    pub(super) fn finish(self, column: usize, output: &mut Output) -> Result<()> {
        self.maps.into_iter().try_for_each(|(names, map)| {
            output.add_path_zones(MappedPath { column: column as u32, names, segment: 0 }, &map)
        })
    }
}

/// The least and the greatest value of a column without members, unless one is a NaN or too long.
fn bounds(typed: &Column) -> Option<[Value<'_>; 2]> {
    let leaf = LeafType::of(typed.dtype())?;
    let present = (0..typed.len()).filter(|&row| typed.is_valid(row));
    let mut values = present.map(|row| typed.value_at(row, leaf));
    let first = values.next()?;
    order(first, first)?;
    let bounds = values.try_fold([first; 2], |[low, high], value| {
        let low = if order(value, low)?.is_lt() { value } else { low };
        Some([low, if order(value, high)?.is_gt() { value } else { high }])
    })?;
    let is_long = |bound: &Value| matches!(bound, Value::Text(text) if text.len() > LONGEST_BOUND);
    (!bounds.iter().any(is_long)).then_some(bounds)
}

/// Compares two values of one type. −0.0 is below 0.0, and a NaN has no order.
fn order(one: Value, other: Value) -> Option<Ordering> {
    match (one, other) {
        (Value::Number(LeafType::Float, _), _) => {
            order(one.read_as(LeafType::Double)?, other.read_as(LeafType::Double)?)
        }
        (Value::Number(LeafType::Double, one), Value::Number(_, other)) => {
            let [one, other] = [one, other].map(|bits| f64::from_bits(bits as u64));
            (!one.is_nan()).then(|| one.total_cmp(&other))
        }
        (Value::Number(_, one), Value::Number(_, other)) => Some(one.cmp(&other)),
        (Value::Text(one), Value::Text(other)) => Some(one.cmp(other)),
        _ => None,
    }
}
