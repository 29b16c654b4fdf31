//! Leaving out the zones whose statistics say all that a caller wants to know of them.
//!
//! No stored bound becomes a result. The zones with the best bounds are read like any other rows,
//! so that types are converted in one place, and the others are only counted.

use std::cmp::Ordering;

use crate::error::Result;
use crate::layout::{LayoutNode, Segments};
use crate::range_set::RangeSet;
use crate::scalar::{Scalar, i256};
use crate::stats::{Statistics, Zone};

/// Shorter runs, as between deleted rows, are not worth searching for a whole zone.
const SHORTEST_RUN: usize = 1024;

/// What a caller wants to know of a top-level column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Nulls,
    Least,
    Greatest,
}

/// The rows that passed and were left out.
#[derive(Debug, Default)]
pub(crate) struct Counted {
    pub(crate) rows: usize,
    /// For each question, those of them that have no value to add to its answer.
    pub(crate) without_value: Vec<usize>,
}

pub(super) struct Summary {
    /// Each with the position of its column in the file.
    questions: Vec<(usize, Question)>,
    counted: Counted,
}

impl Summary {
    pub(super) fn new(questions: Vec<(usize, Question)>) -> Self {
        let counted = Counted { rows: 0, without_value: vec![0; questions.len()] };
        Self { questions, counted }
    }

    pub(super) fn take_counted(&mut self) -> Counted {
        let none = Counted { rows: 0, without_value: vec![0; self.questions.len()] };
        std::mem::replace(&mut self.counted, none)
    }

    /// Counts and returns those of the `passing` rows that need not be read, or gives `None` until
    /// the zone maps that it has asked for are here.
    pub(super) fn leave_out(
        &mut self,
        root: &LayoutNode,
        passing: &RangeSet<usize>,
        segments: &mut Segments,
    ) -> Result<Option<RangeSet<usize>>> {
        let (mut answers, mut ready) = (Vec::new(), true);
        for &(column, question) in &self.questions {
            let mut zones = Vec::new();
            for run in passing.ranges(0..usize::MAX).filter(|run| run.len() >= SHORTEST_RUN) {
                ready &= root.zones(run, &[column], segments, &mut |rows, statistics| {
                    zones.push((rows, statistics));
                })?;
            }
            answers.push((question, spared_zones(zones, question)));
        }
        if !ready {
            return Ok(None);
        }
        let left_out = answers.iter().fold(passing.clone(), |rows, (_, zones)| {
            rows.intersection(&zones.iter().map(|(rows, _)| rows.clone()).collect())
        });
        let count = left_out.ranges(0..usize::MAX).map(|run| run.len()).sum();
        let without_value = answers.iter().map(|(question, zones)| match question {
            Question::Nulls => nulls_among(&left_out, zones),
            Question::Least | Question::Greatest => Some(count),
        });
        let Some(without_value) = without_value.collect::<Option<Vec<_>>>() else {
            return Ok(Some(RangeSet::empty()));
        };
        self.counted.rows += count;
        self.counted.without_value.iter_mut().zip(without_value).for_each(|(all, n)| *all += n);
        Ok(Some(left_out))
    }
}

/// Those of `zones` that need not be read for the sake of `question`.
fn spared_zones(mut zones: Vec<Zone>, question: Question) -> Vec<Zone> {
    let better = match question {
        Question::Nulls => {
            zones.retain(|(rows, stats)| stats.null_count.is_some_and(|n| n <= rows.len() as u64));
            return zones;
        }
        Question::Least => Ordering::Less,
        Question::Greatest => Ordering::Greater,
    };
    let bound = |(_, stats): &Zone| {
        let bound = if better == Ordering::Less { &stats.min } else { &stats.max };
        Extreme::of(&bound.as_ref()?.value, stats)
    };
    let is_all_null = |(rows, stats): &Zone| stats.null_count == Some(rows.len() as u64);
    zones.retain(|zone| is_all_null(zone) || bound(zone).is_some());
    let bounds = zones.iter().enumerate().filter_map(|(at, zone)| Some((at, bound(zone)?)));
    let best = bounds.reduce(|a, b| if b.1.partial_cmp(&a.1) == Some(better) { b } else { a });
    if let Some((at, _)) = best {
        zones.remove(at);
    }
    zones
}

/// A bound that some row of its zone holds. Those of strings may have been cut short.
#[derive(PartialEq, PartialOrd)]
enum Extreme {
    Exact(i256),
    Float(f64),
}

impl Extreme {
    fn of(bound: &Scalar, zone: &Statistics) -> Option<Self> {
        // Bounds leave NaNs out, and tell the zeros apart where SQL keeps the first that it meets.
        let float =
            |value: f64| (zone.nan_count == Some(0) && value != 0.0).then_some(Self::Float(value));
        match *bound {
            Scalar::Int(value) => Some(Self::Exact(i256::from_i128(value))),
            Scalar::Decimal(value) => Some(Self::Exact(value)),
            Scalar::F32(value) => float(value.into()),
            Scalar::F64(value) => float(value),
            _ => None,
        }
    }
}

/// The nulls in `rows`, unless those hold only a part of a zone that has some.
fn nulls_among(rows: &RangeSet<usize>, zones: &[Zone]) -> Option<usize> {
    let of_zone = |(zone, stats): &Zone| {
        let nulls = stats.null_count? as usize;
        match rows.ranges(zone.clone()).map(|run| run.len()).sum::<usize>() {
            0 => Some(0),
            held => (nulls == 0 || held == zone.len()).then_some(nulls),
        }
    };
    zones.iter().map(of_zone).sum()
}
