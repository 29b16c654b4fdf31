//! Rows that wait for the next stage of a scan.

use std::collections::VecDeque;
use std::ops::Range;

use crate::bitmap::Bitmap;
use crate::rows::{DECODED_WHOLE, Mask, Rows};

/// Shorter runs of rows are listed one by one, so that they share a batch with their neighbours.
const SHORTEST_RUN: usize = 1024;

/// Rows in ascending order, as long runs, masks and lists.
#[derive(Default)]
pub(super) struct RowQueue {
    pieces: VecDeque<Piece>,
    count: usize,
}

enum Piece {
    Run(Range<usize>),
    /// The rows, and how many of them have been taken.
    List(Vec<usize>, usize),
    Mask(MaskPiece),
}

struct MaskPiece {
    /// The row of the first bit.
    start: usize,
    bits: Bitmap,
    /// The bits before this one have been taken.
    first_bit: usize,
    /// The set bits from there on.
    count: usize,
}

impl Piece {
    fn rows(&self) -> Rows<'_> {
        match self {
            Self::Run(run) => run.clone().into(),
            Self::List(rows, taken) => Rows::Picked(&rows[*taken..]),
            Self::Mask(mask) => Mask::counted(mask.start, &mask.bits, mask.first_bit, mask.count),
        }
    }

    /// Removes the first `count` rows, which are not all.
    fn skip(&mut self, count: usize) {
        match self {
            Self::Run(Range { start: taken, .. }) | Self::List(_, taken) => *taken += count,
            Self::Mask(mask) => {
                mask.first_bit = mask.bits.nth_one(mask.first_bit, count);
                mask.count -= count;
            }
        }
    }
}

impl RowQueue {
    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The rows, piece by piece.
    pub(super) fn all(&self) -> impl Iterator<Item = Rows<'_>> {
        self.pieces.iter().map(Piece::rows)
    }

    /// The first `count` rows, piece by piece.
    pub(super) fn first(&self, count: usize) -> impl Iterator<Item = Rows<'_>> {
        self.between(0, count)
    }

    /// `count` rows after the first `skip`, piece by piece.
    pub(super) fn between(
        &self,
        mut skip: usize,
        mut count: usize,
    ) -> impl Iterator<Item = Rows<'_>> {
        let mut pieces = self.all();
        std::iter::from_fn(move || {
            while count > 0 {
                let piece = pieces.next()?;
                let rest = if skip == 0 { Some(piece) } else { piece.split_at(skip).1 };
                skip = skip.saturating_sub(piece.count());
                if let Some((rows, _)) = rest.map(|rest| rest.split_at(count)) {
                    count -= rows.count();
                    return Some(rows);
                }
            }
            None
        })
    }

    /// Adds a run that stays a run, however short.
    pub(super) fn push_run(&mut self, run: Range<usize>) {
        self.count += run.len();
        match self.pieces.back_mut() {
            Some(Piece::Run(last)) if last.end == run.start => last.end = run.end,
            _ => self.pieces.push_back(Piece::Run(run)),
        }
    }

    /// Adds a long run as it is, and other rows to a list.
    pub(super) fn push(&mut self, rows: Rows) {
        let stands_alone = match self.pieces.back() {
            Some(Piece::Run(last)) => last.end == rows.extent().start,
            _ => false,
        };
        match rows {
            Rows::Span(start, end) if stands_alone || rows.count() >= SHORTEST_RUN => {
                self.push_run(start..end)
            }
            _ => self.list(rows.count()).extend(rows.iter()),
        }
    }

    /// Adds the `count` of `rows` whose bits are set in `passing`, in the form that decodes fastest.
    pub(super) fn push_passing(&mut self, rows: Rows, passing: &Bitmap, count: usize) {
        let (Rows::Span(start, _), 1..) = (rows, count) else {
            return self.list_passing(rows, passing, count);
        };
        let left = Mask::counted(start, passing, 0, count);
        // A mask goes on through sparser blocks than it starts in, since batches end where forms change.
        let is_in_mask = matches!(self.pieces.back(), Some(Piece::Mask(_)));
        let sparsest = if is_in_mask { DECODED_WHOLE * 3 / 2 } else { DECODED_WHOLE };
        match left {
            Rows::Span(..) => self.push(left),
            _ if rows.count() >= SHORTEST_RUN && count * sparsest >= rows.count() => {
                self.push_mask(start, passing, count)
            }
            _ => self.list_passing(rows, passing, count),
        }
    }

    /// As [`Self::push_passing`], but to a list.
    pub(super) fn list_passing(&mut self, rows: Rows, passing: &Bitmap, count: usize) {
        match rows {
            _ if count == 0 => {}
            Rows::Span(start, _) => passing.list_ones(self.list(count), |index| start + index),
            Rows::Picked(rows) => passing.list_ones(self.list(count), |index| rows[index]),
            Rows::Masked(_) => {
                let rows = rows.iter().enumerate().filter(|&(index, _)| passing.get(index));
                self.list(count).extend(rows.map(|(_, row)| row));
            }
        }
    }

    fn push_mask(&mut self, start: usize, bits: &Bitmap, count: usize) {
        self.count += count;
        match self.pieces.back_mut() {
            Some(Piece::Mask(last)) if last.start + last.bits.len() == start => {
                last.bits.extend(bits);
                last.count += count;
            }
            _ => self.pieces.push_back(Piece::Mask(MaskPiece {
                start,
                bits: bits.clone(),
                first_bit: 0,
                count,
            })),
        }
    }

    /// The last list, to which the caller adds `count` rows.
    fn list(&mut self, count: usize) -> &mut Vec<usize> {
        self.count += count;
        if !matches!(self.pieces.back(), Some(Piece::List(..))) {
            self.pieces.push_back(Piece::List(Vec::new(), 0));
        }
        let Some(Piece::List(rows, _)) = self.pieces.back_mut() else {
            unreachable!("a list was just added")
        };
        rows.reserve(count);
        rows
    }

    /// Removes the first `count` rows.
    pub(super) fn pop(&mut self, mut count: usize) {
        self.count -= count;
        while let Some(piece) = self.pieces.front_mut().filter(|_| count > 0) {
            let len = piece.rows().count();
            if count >= len {
                drop(self.pieces.pop_front())
            } else {
                piece.skip(count)
            }
            count = count.saturating_sub(len);
        }
    }

    /// Moves the first `count` rows to a queue of their own, piece for piece.
    pub(super) fn take(&mut self, count: usize) -> Self {
        if count >= self.count {
            return std::mem::take(self);
        }
        let copy = |rows: Rows| match rows {
            Rows::Span(start, end) => Piece::Run(start..end),
            _ => Piece::List(rows.iter().collect(), 0),
        };
        let taken = Self { pieces: self.first(count).map(copy).collect(), count };
        self.pop(count);
        taken
    }
}
