//! When a column tries heavy encodings, whose estimates take time even where they lose.

/// The most chunks between two trials.
const LONGEST_WAIT: usize = 16;

/// A change by this factor in the bytes of a row means other data, which gets a trial at once.
const OTHER_DATA: f64 = 1.25;

#[derive(Default)]
pub(super) struct HeavyTrials {
    /// The chunks to go until the next trial, and how many there were after the last.
    left: usize,
    wait: usize,
    /// The bytes of a row at the last trial.
    row_bytes: f64,
}

impl HeavyTrials {
    pub(super) fn is_due(&self) -> bool {
        self.left == 0
    }

    /// Notes whether a chunk took a heavy encoding, and the bytes that each of its rows came to.
    pub(super) fn end_chunk(&mut self, is_heavy: bool, row_bytes: f64) {
        if self.is_due() {
            self.wait = if is_heavy { 0 } else { (4 * self.wait).clamp(2, LONGEST_WAIT) };
            (self.left, self.row_bytes) = (self.wait, row_bytes);
        } else if (1.0 / OTHER_DATA..=OTHER_DATA).contains(&(row_bytes / self.row_bytes)) {
            self.left -= 1;
        } else {
            self.left = 0;
        }
    }
}
