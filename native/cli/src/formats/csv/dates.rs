//! Dates and times as people write them.

use chrono::format::{Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, Timelike};
use gyre::TimeUnit;

/// The forms that are tried. Those with a short year only serve to suggest `--date-format`.
const DATE_FORMATS: [&str; 18] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%y/%m/%d",
    "%d-%B-%y",
    "%d %B %y",
    "%d.%m.%y",
];

const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

fn items(format: &str) -> Option<Vec<Item<'static>>> {
    StrftimeItems::new(format).parse_to_owned().ok()
}

/// A form of date, which a time of day and an offset from UTC may follow.
#[derive(Clone)]
pub struct DateFormat {
    pub text: String,
    date: Vec<Item<'static>>,
    times: [Vec<Item<'static>>; 4],
    offset: Vec<Item<'static>>,
}

/// A date, or a date and time.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    /// Since 1970, in UTC if there is an offset.
    pub nanoseconds: i128,
    pub has_time: bool,
    pub has_offset: bool,
}

impl DateFormat {
    pub fn new(text: &str) -> Option<Self> {
        let times = TIME_FORMATS.map(|format| items(format).expect("the format is valid"));
        Some(Self { text: text.to_owned(), date: items(text)?, times, offset: items("%#z")? })
    }

    pub fn usual() -> Vec<Self> {
        DATE_FORMATS.into_iter().filter_map(Self::new).collect()
    }

    pub fn has_short_year(&self) -> bool {
        self.text.contains("%y")
    }

    pub fn parse(&self, cell: &str) -> Option<Moment> {
        let mut fields = Parsed::new();
        let rest = parse_and_remainder(&mut fields, cell, self.date.iter()).ok()?;
        let date = fields.to_naive_date().ok()?;
        // The parser takes 3 for a year, which would make a date of 1.2.3.
        let year = match fields.year() {
            Some(year) => (year < 1000).then(|| format!("{year:04}")),
            None => Some(format!("{:02}", date.year() % 100)),
        };
        if year.is_some_and(|digits| !cell.contains(&digits)) {
            return None;
        }
        if !rest.is_empty() {
            let clock = rest.strip_prefix([' ', 'T']).or_else(|| rest.strip_prefix(", "))?;
            fields = self.times.iter().find_map(|time| {
                let mut fields = fields.clone();
                let offset =
                    parse_and_remainder(&mut fields, clock, time.iter()).ok()?.trim_start();
                match offset {
                    "" => Ok(()),
                    "UTC" => fields.set_offset(0),
                    _ => parse(&mut fields, offset, self.offset.iter()),
                }
                .ok()
                .map(|()| fields)
            })?;
        }
        let has_time = fields.minute().is_some();
        let time =
            if has_time { exact_nanoseconds(fields.to_naive_time().ok()?, cell)? } else { 0 };
        let offset =
            i128::from(fields.offset().unwrap_or(0)) * i128::from(TimeUnit::Seconds.nanoseconds());
        let nanoseconds = midnight(date) + i128::from(time) - offset;
        Some(Moment { nanoseconds, has_time, has_offset: fields.offset().is_some() })
    }
}

fn midnight(date: NaiveDate) -> i128 {
    let days = (date - DateTime::UNIX_EPOCH.date_naive()).num_days();
    i128::from(days) * i128::from(TimeUnit::Days.nanoseconds())
}

/// The nanoseconds since midnight of a cell of the form `07:30:00.5`.
pub fn time_of_day(cell: &str) -> Option<i64> {
    let [_, _, b':', _, _, b':', ..] = cell.as_bytes() else { return None };
    exact_nanoseconds(cell.parse().ok()?, cell)
}

/// `None` for a leap second, or if the parser dropped digits of `cell` beyond the nanosecond.
fn exact_nanoseconds(time: NaiveTime, cell: &str) -> Option<i64> {
    let second = TimeUnit::Seconds.nanoseconds();
    let fraction = cell
        .rsplit_once('.')
        .map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    let nanoseconds = i64::from(time.nanosecond());
    (nanoseconds < second && fraction <= 9)
        .then(|| i64::from(time.num_seconds_from_midnight()) * second + nanoseconds)
}
