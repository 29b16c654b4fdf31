//! Extension types: their ids, metadata and permitted storage.

use std::fmt;
use std::sync::Arc;

use prost::Message;

use super::{DType, Kind, PType};
use crate::error::{Result, error};

/// A meaning given to a storage type, whose values and order it keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension {
    /// The id, such as `vortex.date`.
    pub id: Arc<str>,
    /// The type of the values.
    pub storage: DType,
    /// Parameters, in a form that the id defines.
    pub metadata: Vec<u8>,
}

/// The tick of a date, time or timestamp. The discriminants are those of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Days,
}

impl TimeUnit {
    /// Every unit, in the order of its number in the file format.
    pub const ALL: [Self; 5] =
        [Self::Nanoseconds, Self::Microseconds, Self::Milliseconds, Self::Seconds, Self::Days];

    /// The length of one tick.
    pub const fn nanoseconds(self) -> i64 {
        [1, 1_000, 1_000_000, 1_000_000_000, 86_400_000_000_000][self as usize]
    }

    fn abbreviation(self) -> &'static str {
        ["ns", "us", "ms", "s", "days"][self as usize]
    }
}

/// What an extension's id and metadata say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meaning<'a> {
    /// Days or milliseconds since 1970-01-01.
    Date(TimeUnit),
    /// Ticks since midnight.
    Time(TimeUnit),
    /// Ticks since the Unix epoch: an instant with a zone, a wall-clock reading without.
    Timestamp(TimeUnit, Option<&'a str>),
    /// Sixteen bytes.
    Uuid,
    /// JSON text.
    Json,
    /// One of the `vortex.st.*` geometries.
    Spatial,
    /// An id that Gyre does not know.
    Unknown,
}

#[derive(Message)]
struct SpatialMetadata {
    #[prost(string, optional, tag = "1")]
    reference_system: Option<String>,
}

impl Extension {
    /// Whether the reference can make a scalar of this stored integer. Some releases abort on a
    /// time out of range, though they read the same value from an array.
    pub(crate) fn fits_scalar(&self, ticks: i128) -> bool {
        const SECOND: i128 = 1_000_000_000;
        let (unit, range) = match self.meaning() {
            Ok(Meaning::Timestamp(unit, _)) => {
                (unit, -377_705_023_201 * SECOND..=253_402_207_200 * SECOND)
            }
            Ok(Meaning::Time(unit)) => (unit, 0..=86_400 * SECOND - 1),
            _ => return true,
        };
        range.contains(&(ticks * i128::from(unit.nanoseconds())))
    }

    /// Dates in days or milliseconds.
    pub fn date(unit: TimeUnit, nullable: bool) -> Self {
        let ptype = if unit == TimeUnit::Days { PType::I32 } else { PType::I64 };
        Self::of("vortex.date", DType::primitive(ptype, nullable), vec![unit as u8])
    }

    /// Times of day.
    pub fn time(unit: TimeUnit, nullable: bool) -> Self {
        let ptype = if unit.nanoseconds() >= 1_000_000 { PType::I32 } else { PType::I64 };
        Self::of("vortex.time", DType::primitive(ptype, nullable), vec![unit as u8])
    }

    /// Timestamps, which are instants if they have a `zone`.
    pub fn timestamp(unit: TimeUnit, zone: Option<&str>, nullable: bool) -> Self {
        let zone = zone.unwrap_or_default().as_bytes();
        let metadata = [&[unit as u8][..], &(zone.len() as u16).to_le_bytes(), zone].concat();
        Self::of("vortex.timestamp", DType::primitive(PType::I64, nullable), metadata)
    }

    /// UUIDs of any version.
    pub fn uuid(nullable: bool) -> Self {
        let bytes = Kind::FixedSizeList(Arc::new(DType::primitive(PType::U8, false)), 16);
        Self::of("vortex.uuid", DType::new(bytes, nullable), Vec::new())
    }

    /// JSON text.
    pub fn json(nullable: bool) -> Self {
        Self::of("vortex.json", DType::new(Kind::Utf8, nullable), Vec::new())
    }

    fn of(id: &str, storage: DType, metadata: Vec<u8>) -> Self {
        Self { id: id.into(), storage, metadata }
    }

    /// Reads the metadata. It is an error if that or the storage does not suit a known id.
    pub fn meaning(&self) -> Result<Meaning<'_>> {
        use TimeUnit::{Days, Milliseconds};
        let stored_as = |model: Self| model.storage.kind() == self.storage.kind();
        let unit =
            self.metadata.first().and_then(|&unit| TimeUnit::ALL.get(unit as usize).copied());
        let clock_unit = unit.filter(|&unit| unit != Days);
        let meaning = match &*self.id {
            "vortex.date" => unit
                .filter(|&unit| {
                    matches!(unit, Days | Milliseconds) && stored_as(Self::date(unit, false))
                })
                .map(Meaning::Date),
            "vortex.time" => {
                clock_unit.filter(|&unit| stored_as(Self::time(unit, false))).map(Meaning::Time)
            }
            "vortex.timestamp" => clock_unit
                .filter(|&unit| stored_as(Self::timestamp(unit, None, false)))
                .zip(self.zone())
                .map(|(unit, zone)| Meaning::Timestamp(unit, (!zone.is_empty()).then_some(zone))),
            "vortex.uuid" => {
                let version_is_valid = matches!(self.metadata[..], [] | [0..=8 | 0x0f | 0xff]);
                (version_is_valid && stored_as(Self::uuid(false))).then_some(Meaning::Uuid)
            }
            "vortex.json" => {
                (self.metadata.is_empty() && stored_as(Self::json(false))).then_some(Meaning::Json)
            }
            id => match id
                .strip_prefix("vortex.st.")
                .and_then(|name| holds_geometry(&self.storage, name))
            {
                Some(fits) => (fits && SpatialMetadata::decode(&*self.metadata).is_ok())
                    .then_some(Meaning::Spatial),
                None => Some(Meaning::Unknown),
            },
        };
        meaning.ok_or_else(|| {
            let Self { id, storage, metadata } = self;
            error!(Corrupt, "{id} cannot have storage {storage} with metadata {metadata:02x?}")
        })
    }

    fn zone(&self) -> Option<&str> {
        let (&[_, low, high], rest) = self.metadata.split_first_chunk()?;
        str::from_utf8(rest.get(..usize::from(u16::from_le_bytes([low, high])))?).ok()
    }
}

/// Whether `storage` suits the geometry `name`, or `None` if there is no such geometry.
fn holds_geometry(storage: &DType, name: &str) -> Option<bool> {
    const DIMENSIONS: [&[&str]; 4] =
        [&["x", "y"], &["x", "y", "z"], &["x", "y", "m"], &["x", "y", "z", "m"]];
    let (lists, suffixes): (usize, &[&str]) = match name {
        "wkb" => return Some(*storage.kind() == Kind::Binary),
        "box" => (0, &["min", "max"]),
        "point" => (0, &[""]),
        "linestring" | "multipoint" => (1, &[""]),
        "polygon" | "multilinestring" => (2, &[""]),
        "multipolygon" => (3, &[""]),
        _ => return None,
    };
    let coordinates = (0..lists).try_fold(storage, |dtype, _| match dtype.kind() {
        Kind::List(element) => Some(&**element),
        _ => None,
    });
    Some(coordinates.and_then(DType::fields).is_some_and(|fields| {
        let named_for = |axes: &&[&str]| {
            let names =
                suffixes.iter().flat_map(|end| axes.iter().map(move |axis| format!("{axis}{end}")));
            names.eq(fields.iter().map(|field| &*field.name))
        };
        fields.iter().all(|field| field.dtype == DType::primitive(PType::F64, false))
            && DIMENSIONS.iter().any(named_for)
    }))
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.meaning() {
            Ok(Meaning::Date(unit)) => write!(f, "date({})", unit.abbreviation()),
            Ok(Meaning::Time(unit)) => write!(f, "time({})", unit.abbreviation()),
            Ok(Meaning::Timestamp(unit, None)) => write!(f, "timestamp({})", unit.abbreviation()),
            Ok(Meaning::Timestamp(unit, Some(zone))) => {
                write!(f, "timestamp({}, {})", unit.abbreviation(), zone.escape_debug())
            }
            Ok(Meaning::Uuid) => f.write_str("uuid"),
            Ok(Meaning::Json) => f.write_str("json"),
            _ => write!(f, "{}<{}>", self.id.escape_debug(), self.storage.with_nullable(false)),
        }
    }
}
