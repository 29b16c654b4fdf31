//! Zone maps for the shredded paths of variant columns. Their list is part of Gyre's checksums
//! entry, which ties it to the footer, and no layout refers to their segments.

use prost::Message;

use crate::variant::{LeafType, Value};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct MappedPaths {
    #[prost(message, repeated, tag = "1")]
    pub(crate) paths: Vec<MappedPath>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct MappedPath {
    /// The position of a top-level column.
    #[prost(uint32, tag = "1")]
    pub(crate) column: u32,
    /// The fields of objects that lead to the values.
    #[prost(string, repeated, tag = "2")]
    pub(crate) names: Vec<String>,
    /// It holds a [`PathZones`].
    #[prost(uint32, tag = "3")]
    pub(crate) segment: u32,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PathZones {
    /// In the order of their rows. Of the rows between them nothing is known.
    #[prost(message, repeated, tag = "1")]
    pub(crate) zones: Vec<PathZone>,
}

/// Rows in which the path leads to nothing, or to a value of one type that is not a NaN.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct PathZone {
    #[prost(uint64, tag = "1")]
    pub(crate) first_row: u64,
    #[prost(uint32, tag = "2")]
    pub(crate) rows: u32,
    /// Those in which it leads to nothing.
    #[prost(uint32, tag = "3")]
    pub(crate) missing: u32,
    /// A position in [`KINDS`], or their number plus the scale of a decimal.
    #[prost(uint32, tag = "4")]
    kind: u32,
    /// The least and the greatest value, as [`Value::Number`] has them.
    #[prost(sint64, repeated, tag = "5")]
    numbers: Vec<i64>,
    /// The same for text.
    #[prost(bytes, repeated, tag = "6")]
    texts: Vec<Vec<u8>>,
}

const KINDS: [LeafType; 8] = {
    use LeafType::*;
    [Bool, LeafType::ANY_INT, Float, Double, Text, Date, Instant, LocalTimestamp]
};
const DECIMAL_DIGITS: u8 = 18;

impl PathZone {
    pub(crate) fn new(first_row: u64, rows: u32, missing: u32, bounds: [Value; 2]) -> Self {
        let kind = match bounds[0].leaf_type() {
            LeafType::Decimal(_, scale) => KINDS.len() + usize::from(scale),
            LeafType::Int(_) => 1,
            leaf => KINDS.iter().position(|&kind| kind == leaf).expect("all others are listed"),
        };
        let mut zone = Self { first_row, rows, missing, kind: kind as u32, ..Self::default() };
        for bound in bounds {
            match bound {
                Value::Number(_, number) => zone.numbers.push(number),
                Value::Text(text) => zone.texts.push(text.to_vec()),
            }
        }
        zone
    }

    /// `None` if they are of a kind that a later version added.
    pub(crate) fn bounds(&self) -> Option<[Value<'_>; 2]> {
        let leaf = KINDS.get(self.kind as usize).copied().or_else(|| {
            let scale = u8::try_from(self.kind as usize - KINDS.len()).ok()?;
            (scale <= DECIMAL_DIGITS).then_some(LeafType::Decimal(DECIMAL_DIGITS, scale))
        })?;
        match (leaf, &self.numbers[..], &self.texts[..]) {
            (LeafType::Text, _, [low, high]) => Some([Value::Text(low), Value::Text(high)]),
            (LeafType::Text, ..) => None,
            (_, &[low, high], _) => Some([low, high].map(|number| Value::Number(leaf, number))),
            _ => None,
        }
    }
}
