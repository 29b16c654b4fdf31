//! The rows that a layout is asked for.

use std::ops::Range;

/// Rows of a layout, in order and never none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows<'a> {
    /// From the first row up to, but not including, the second.
    Span(usize, usize),
    /// These rows, strictly increasing.
    Picked(&'a [usize]),
}

impl From<Range<usize>> for Rows<'_> {
    fn from(range: Range<usize>) -> Self {
        Self::Span(range.start, range.end)
    }
}

impl<'a> Rows<'a> {
    /// How many rows there are.
    pub fn count(self) -> usize {
        match self {
            Self::Span(start, end) => end - start,
            Self::Picked(rows) => rows.len(),
        }
    }

    /// The smallest range that holds them all.
    pub fn extent(self) -> Range<usize> {
        match self {
            Self::Span(start, end) => start..end,
            Self::Picked(rows) => {
                rows.first().zip(rows.last()).map_or(0..0, |(&first, &last)| first..last + 1)
            }
        }
    }

    /// The row at `index` among these.
    #[inline]
    pub fn get(self, index: usize) -> usize {
        match self {
            Self::Span(start, _) => start + index,
            Self::Picked(rows) => rows[index],
        }
    }

    /// Each row in turn.
    pub fn iter(self) -> impl ExactSizeIterator<Item = usize> + 'a {
        (0..self.count()).map(move |index| self.get(index))
    }

    /// The first `count` rows, or all if there are fewer, and the rest if there are any.
    pub fn split_at(self, count: usize) -> (Self, Option<Self>) {
        match self {
            _ if count >= self.count() => (self, None),
            Self::Span(start, end) => {
                (Self::Span(start, start + count), Some(Self::Span(start + count, end)))
            }
            Self::Picked(rows) => {
                (Self::Picked(&rows[..count]), Some(Self::Picked(&rows[count..])))
            }
        }
    }

    /// How many of the rows are below `end`.
    pub fn count_below(self, end: usize) -> usize {
        match self {
            Self::Span(start, _) => end.saturating_sub(start).min(self.count()),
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
            Self::Picked(rows) => {
                scratch.clear();
                scratch.extend(rows.iter().map(|row| row - origin));
                Rows::Picked(scratch)
            }
        }
    }
}
