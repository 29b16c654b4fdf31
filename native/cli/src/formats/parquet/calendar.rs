//! Spark's legacy calendar. Its files store old dates by the Julian calendar, and old instants by
//! offsets that only Java's tables hold, so other readers show them days or minutes off.

use anyhow::{Context, Result, ensure};
use gyre::{Column, Kind, Meaning, TimeUnit};
use parquet::basic::Type;
use parquet::file::metadata::FileMetaData;

/// The days since 1970 from which on the two calendars agree: 1582-10-15 and 1900-01-01.
const FIRST_SOUND_DATE: i64 = -141_427;
const FIRST_SOUND_INSTANT: i64 = -25_567;

/// Which of a file's values are in the legacy calendar.
#[derive(Clone, Copy)]
pub struct Legacy {
    dates: bool,
    instants: bool,
}

impl Legacy {
    /// Decides as Spark does, by the version that wrote the file and by its marks.
    pub fn of(footer: &FileMetaData) -> Self {
        let entry = |key| footer.key_value_metadata()?.iter().find(|entry| entry.key == key);
        let version = entry("org.apache.spark.version").and_then(|entry| entry.value.as_deref());
        let is_legacy =
            |until, mark| version.is_some_and(|version| version < until || entry(mark).is_some());
        let dates = is_legacy("3.0.0", "org.apache.spark.legacyDateTime");
        let leaves = footer.schema_descr().columns();
        let has_int96 = leaves.iter().any(|leaf| leaf.physical_type() == Type::INT96);
        let instants =
            if has_int96 { is_legacy("3.1.0", "org.apache.spark.legacyINT96") } else { dates };
        Self { dates, instants }
    }

    /// Refuses a value, at any depth, that Spark would read as another.
    pub fn check(self, column: &Column) -> Result<()> {
        let meaning = match column.dtype().kind() {
            Kind::Extension(extension) => extension.meaning().ok(),
            _ => None,
        };
        let is_before = |row: usize, first: i64| match column.fixed().width {
            4 => i64::from(column.fixed().values.typed::<i32>()[row]) < first,
            _ => column.fixed().values.typed::<i64>()[row] < first,
        };
        let first = match meaning {
            Some(Meaning::Date(unit)) if self.dates => Some((FIRST_SOUND_DATE, unit)),
            Some(Meaning::Timestamp(unit, Some(_))) if self.instants => {
                Some((FIRST_SOUND_INSTANT, unit))
            }
            _ => None,
        };
        if let Some((day, unit)) = first {
            let first = day.saturating_mul(TimeUnit::Days.nanoseconds() / unit.nanoseconds());
            ensure!(
                !(0..column.len()).any(|row| is_before(row, first) && column.is_valid(row)),
                "a date before 1582 or an instant before 1900 is in Spark's legacy calendar, \
                 which only Spark reads right; convert this file with Spark"
            );
        }
        let names = column.dtype().fields();
        column.data().children().iter().enumerate().try_for_each(|(index, child)| match names {
            Some(fields) => {
                self.check(child).with_context(|| format!("column {:?}", fields[index].name))
            }
            None => self.check(child),
        })
    }
}
