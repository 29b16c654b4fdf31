//! Rows that wait for the next stage of a scan.

use std::collections::VecDeque;
use std::ops::Range;

use crate::bitmap::Bitmap;
use crate::layout::Rows;

/// Shorter runs of rows are listed one by one, so that they share a batch with their neighbours.
const SHORTEST_RUN: usize = 1024;

/// Rows in ascending order, as long runs and as lists.
#[derive(Default)]
pub(super) struct RowQueue {
    pieces: VecDeque<Piece>,
    count: usize,
}

enum Piece {
    Run(Range<usize>),
    /// The rows, and how many of them have been taken.
    List(Vec<usize>, usize),
}

impl Piece {
    fn rows(&self) -> Rows<'_> {
        match self {
            Self::Run(run) => run.clone().into(),
            Self::List(rows, taken) => Rows::Picked(&rows[*taken..]),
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
        self.pieces.iter().filter_map(move |piece| {
            let rest = piece.rows().split_at(skip).1;
            skip = skip.saturating_sub(piece.rows().count());
            let rows = rest.filter(|_| count > 0)?.split_at(count).0;
            count -= rows.count();
            Some(rows)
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

    pub(super) fn push(&mut self, rows: Rows) {
        let stands_alone = match self.pieces.back() {
            Some(Piece::Run(last)) => last.end == rows.get(0),
            _ => false,
        };
        match rows {
            Rows::Span(start, end) if stands_alone || rows.count() >= SHORTEST_RUN => {
                self.push_run(start..end)
            }
            _ => self.list(rows.count()).extend(rows.iter()),
        }
    }

    /// Adds those of `rows` whose bits are set in `passing`.
    pub(super) fn push_passing(&mut self, rows: Rows, passing: &Bitmap) {
        match passing.count_ones() {
            0 => {}
            count if count == rows.count() => self.push(rows),
            count => {
                let list = self.list(count);
                match rows {
                    Rows::Span(start, _) => passing.list_ones(list, |index| start + index),
                    Rows::Picked(rows) => passing.list_ones(list, |index| rows[index]),
                }
            }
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
            match piece {
                _ if count >= len => drop(self.pieces.pop_front()),
                Piece::Run(Range { start: taken, .. }) | Piece::List(_, taken) => *taken += count,
            }
            count = count.saturating_sub(len);
        }
    }

    /// Moves the first `count` rows to a queue of their own, piece for piece.
    pub(super) fn take(&mut self, count: usize) -> Self {
        if count >= self.count {
            return std::mem::take(self);
        }
        let copy = |rows| match rows {
            Rows::Span(start, end) => Piece::Run(start..end),
            Rows::Picked(rows) => Piece::List(rows.to_vec(), 0),
        };
        let taken = Self { pieces: self.first(count).map(copy).collect(), count };
        self.pop(count);
        taken
    }
}
