//! Which rows to read: the argument of every layout and decoder, and the sets that callers name.

mod mask;
mod set;

use std::ops::Range;

pub use mask::Mask;
pub use set::RowSet;

use crate::error::Result;

/// Rows are tested with all the rows between them while they are at least one in this many.
pub(crate) const TESTED_WHOLE: usize = 32;

/// The same for decoding.
pub(crate) const DECODED_WHOLE: usize = 6;

/// Some rows, in ascending order.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    /// From the first row up to, but not including, the second.
    Span(usize, usize),
    /// So many of the rows of a span that it costs least to decode them all and drop the others.
    Masked(Mask<'a>),
    /// These rows, strictly increasing.
    Picked(&'a [usize]),
}

impl From<Range<usize>> for Rows<'_> {
    fn from(range: Range<usize>) -> Self {
        Self::Span(range.start, range.end)
    }
}

impl PartialEq for Rows<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.runs().eq(other.runs())
    }
}

impl Eq for Rows<'_> {}

impl<'a> Rows<'a> {
    /// No rows.
    pub const NONE: Self = Self::Span(0, 0);

    /// How many rows there are.
    #[inline]
    pub fn count(self) -> usize {
        match self {
            Self::Span(start, end) => end.saturating_sub(start),
            Self::Masked(mask) => mask.count(),
            Self::Picked(rows) => rows.len(),
        }
    }

    /// The smallest range that holds them all.
    #[inline]
    pub fn extent(self) -> Range<usize> {
        match self {
            Self::Span(start, end) => start..end,
            Self::Masked(mask) => mask.extent(),
            Self::Picked(rows) => {
                rows.first().zip(rows.last()).map_or(0..0, |(&first, &last)| first..last + 1)
            }
        }
    }

    /// The row at `index` among these. A mask is searched from its start, so loops use [`Self::iter`].
    pub fn get(self, index: usize) -> usize {
        match self {
            Self::Span(start, _) => start + index,
            Self::Masked(mask) => mask.nth(index),
            Self::Picked(rows) => rows[index],
        }
    }

    /// Each row in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = usize> + Clone + 'a {
        let mut run = self.extent().start..self.extent().start;
        (0..self.count()).map(move |index| match self {
            Self::Span(start, _) => start + index,
            Self::Masked(mask) => {
                if run.is_empty() {
                    run = mask.run_from(run.end);
                }
                run.start += 1;
                run.start - 1
            }
            Self::Picked(rows) => rows[index],
        })
    }

    /// Each run of consecutive rows in turn.
    #[inline]
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
        let (mut done, mut next_row) = (0, self.extent().start);
        std::iter::from_fn(move || {
            let run = match self {
                _ if done == self.count() => return None,
                Self::Span(start, end) => start..end,
                Self::Masked(mask) => mask.run_from(next_row),
                Self::Picked(rows) => {
                    Self::Picked(rows[done..].chunk_by(|a, b| a + 1 == *b).next()?).extent()
                }
            };
            (done, next_row) = (done + run.len(), run.end);
            Some(run)
        })
    }

    /// The start and the end of each run in turn. For short runs it is quicker than [`Self::runs`].
    pub(crate) fn edges(self) -> Vec<usize> {
        match self {
            Self::Span(start, end) => vec![start, end],
            Self::Masked(mask) => mask.edges(),
            Self::Picked(rows) => {
                let runs = rows.chunk_by(|a, b| a + 1 == *b);
                runs.flat_map(|run| [run[0], run[run.len() - 1] + 1]).collect()
            }
        }
    }

    /// The first `count` rows, or all if there are fewer, and the rest if there are any.
    #[inline(always)]
    pub fn split_at(self, count: usize) -> (Self, Option<Self>) {
        let (first, rest) = match self {
            _ if count >= self.count() => return (self, None),
            Self::Span(start, end) => {
                (Self::Span(start, start + count), Self::Span(start + count, end))
            }
            Self::Masked(mask) => mask.split_at(count),
            Self::Picked(rows) => (Self::Picked(&rows[..count]), Self::Picked(&rows[count..])),
        };
        (first, Some(rest))
    }

    /// How many of the rows are below `end`.
    #[inline(always)]
    pub fn count_below(self, end: usize) -> usize {
        match self {
            Self::Span(start, _) => end.saturating_sub(start).min(self.count()),
            Self::Masked(mask) if end >= mask.extent().end => mask.count(),
            Self::Masked(mask) => mask.count_in(mask.extent().start..end),
            Self::Picked(rows) => rows.partition_point(|&row| row < end),
        }
    }

    /// The same rows counted from `origin`, which is at or before the first. `scratch` may hold them.
    pub fn relative_to<'b>(self, origin: usize, scratch: &'b mut Vec<usize>) -> Rows<'b>
    where
        'a: 'b,
    {
        match self {
            _ if origin == 0 => self,
            Self::Span(start, end) => Rows::Span(start - origin, end - origin),
            Self::Masked(mask) => Rows::Masked(mask.relative_to(origin)),
            Self::Picked(rows) => {
                scratch.clear();
                scratch.extend(rows.iter().map(|row| row - origin));
                Rows::Picked(scratch)
            }
        }
    }

    /// The rows between each multiple of `size` and the next, where there are any.
    pub(crate) fn blocks(self, size: usize) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let rows = rest?;
            let end = (rows.extent().start / size + 1).saturating_mul(size);
            let block;
            (block, rest) = rows.split_at(rows.count_below(end));
            Some(block)
        })
    }

    /// Visits each part of a column that holds any of the rows, with its number and those rows
    /// counted from its start. `starts` are the first row of each part and the end of the last.
    pub(crate) fn for_each_part(
        self,
        starts: &[usize],
        mut visit: impl FnMut(usize, Rows) -> Result<()>,
    ) -> Result<()> {
        let (mut rest, mut scratch) = (Some(self).filter(|rows| rows.count() > 0), Vec::new());
        while let Some(rows) = rest {
            let first = rows.extent().start;
            let part = starts.partition_point(|&start| start <= first) - 1;
            let inside;
            (inside, rest) = rows.split_at(rows.count_below(starts[part + 1]));
            visit(part, inside.relative_to(starts[part], &mut scratch))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::bitmap::Bitmap;

    fn assert_holds(rows: Rows, expected: &[usize]) {
        assert_eq!(rows.iter().collect::<Vec<_>>(), expected);
        assert_eq!(rows.runs().flatten().collect::<Vec<_>>(), expected);
        assert_eq!(rows.runs().count(), expected.chunk_by(|a, b| a + 1 == *b).count());
        if let (Some(&first), Some(&last)) = (expected.first(), expected.last()) {
            assert!(rows.edges().into_iter().eq(rows.runs().flat_map(|run| [run.start, run.end])));
            assert_eq!((rows.extent(), rows.get(expected.len() - 1)), (first..last + 1, last));
        }
    }

    #[test]
    fn masks_and_lists_agree_with_a_vector_of_rows() {
        let mut rng = SmallRng::seed_from_u64(3);
        for round in 0..1000 {
            let density = [0.01, 0.5, 0.99][round % 3];
            let bits: Bitmap =
                (0..rng.random_range(0..400)).map(|_| rng.random_bool(density)).collect();
            let list: Vec<_> = bits.ones().map(|bit| 70 + bit).collect();
            for rows in [Mask::rows(70, &bits), Rows::Picked(&list)] {
                assert_holds(rows, &list);
                let (cut, end) = (rng.random_range(0..=list.len()), rng.random_range(0..500));
                let (first, rest) = rows.split_at(cut);
                assert_holds(first, &list[..cut]);
                assert_holds(rest.unwrap_or(Rows::NONE), &list[cut..]);
                assert_eq!(rows.count_below(end), list.partition_point(|&row| row < end));
                if let Some(rest) = rest {
                    let moved: Vec<_> = list[cut..].iter().map(|row| row - list[cut]).collect();
                    assert_holds(rest.relative_to(list[cut], &mut Vec::new()), &moved);
                }
            }
        }
    }
}
