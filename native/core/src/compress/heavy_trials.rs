//! When a column tries heavy encodings, whose estimates take time even where they lose. Between
//! trials it tries only those that its last chunk used.

use std::sync::Arc;

use crate::wire::array::ArrayNode;

/// The most chunks between two trials.
const LONGEST_WAIT: usize = 16;

/// A change by this factor in the bytes of a row means other data, which gets a trial at once.
const OTHER_DATA: f64 = 1.25;

/// The heavy encodings that may enter a chunk's contests.
#[derive(Clone, Copy)]
pub(super) enum Heavy<'a> {
    /// None, but for long strings.
    Resting,
    Among(&'a [Arc<str>]),
    All,
}

#[derive(Default)]
pub(super) struct HeavyTrials {
    /// The chunks to go until the next trial, and how many there were after the last.
    left: usize,
    wait: usize,
    /// The bytes of a row at the last trial.
    row_bytes: f64,
    /// All encodings of the last chunk, if any of them is heavy.
    used: Vec<Arc<str>>,
}

impl HeavyTrials {
    pub(super) fn entrants(&self) -> Heavy<'_> {
        match (self.left, &self.used[..]) {
            (0, _) => Heavy::All,
            (_, []) => Heavy::Resting,
            (_, used) => Heavy::Among(used),
        }
    }

    /// Notes what a chunk of `rows` came to, and whether that has a heavy encoding.
    pub(super) fn end_chunk(&mut self, node: &ArrayNode, rows: usize, is_heavy: bool) {
        let row_bytes = node.byte_size() as f64 / rows as f64;
        if self.left == 0 {
            self.wait = (4 * self.wait).clamp(4, LONGEST_WAIT);
            (self.left, self.row_bytes) = (self.wait, row_bytes);
        } else if (1.0 / OTHER_DATA..=OTHER_DATA).contains(&(row_bytes / self.row_bytes)) {
            self.left -= 1;
        } else {
            self.left = 0;
        }
        self.used.clear();
        let mut pending = Vec::from_iter(is_heavy.then_some(node));
        while let Some(node) = pending.pop() {
            if !self.used.contains(&node.id) {
                self.used.push(node.id.clone());
            }
            pending.extend(&node.children);
        }
    }
}
