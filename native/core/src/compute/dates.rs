//! The parts of dates.

use chrono::{Datelike, NaiveDate};

use super::expression::DatePart;
use super::values::{Lanes, Values, bits_where};

/// Stands for the part of a date that is outside the calendar.
const NO_PART: i64 = i64::MIN;

impl DatePart {
    fn of(self, days: i64) -> i64 {
        let date = i32::try_from(days).ok().and_then(NaiveDate::from_epoch_days);
        date.map_or(NO_PART, |date| match self {
            Self::Year => date.year().into(),
            Self::Quarter => date.quarter().into(),
            Self::Month => date.month().into(),
            Self::DayOfMonth => date.day().into(),
            Self::DayOfWeek => date.weekday().number_from_monday().into(),
        })
    }

    pub(super) fn apply<'a>(self, dates: &Values<'a>) -> Values<'a> {
        let Lanes::Narrow(days, bounds) = &dates.lanes else { unreachable!("days have 32 bits") };
        let parts: Vec<i64> = if bounds.span() <= days.len() as u64 {
            let table: Vec<i64> = (bounds.min..=bounds.max).map(|day| self.of(day)).collect();
            days.iter().map(|day| table[(day - bounds.min) as usize]).collect()
        } else {
            days.iter().map(|&day| self.of(day)).collect()
        };
        let outside = bits_where(parts.len(), |row| parts[row] == NO_PART);
        dates.with(Lanes::narrow(parts)).failing(outside)
    }
}
