//! Turning the ranges that are needed into few requests.

use std::ops::Range;

/// How a source likes to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadPolicy {
    /// Ranges at most this many bytes apart are read as one.
    pub max_gap: u64,
    /// Ranges are not joined into a request of more bytes than this.
    pub max_request: u64,
    /// Whether a round trip costs so much that it pays to ask early for bytes that may be needed.
    pub prefetch: bool,
}

impl ReadPolicy {
    /// For bytes in memory, where joining ranges gains nothing.
    pub const MEMORY: Self = Self { max_gap: 0, max_request: 0, prefetch: false };
    /// For a local disk.
    pub const DISK: Self = Self { max_gap: 4 << 10, max_request: 2 << 20, prefetch: false };
    /// For an object store.
    pub const REMOTE: Self = Self { max_gap: 1 << 20, max_request: 8 << 20, prefetch: true };
}

/// Bytes that the caller is asked to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The bytes of the file.
    pub range: Range<u64>,
    /// Whether work stops until they come. If not, they may be fetched in the background, and the
    /// same range comes back as urgent when it is needed.
    pub urgent: bool,
}

/// Covers `ranges` with sorted requests. Each starts at a multiple of 16, so that buffers that are
/// aligned in the file are aligned in memory.
pub(crate) fn coalesce(mut ranges: Vec<Range<u64>>, policy: ReadPolicy) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut requests: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match requests.last_mut() {
            Some(last) if range.end <= last.end => {}
            Some(last)
                if range.start.saturating_sub(last.end) <= policy.max_gap
                    && range.end - last.start <= policy.max_request =>
            {
                last.end = range.end;
            }
            _ => requests.push(range.start / 16 * 16..range.end),
        }
    }
    requests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_join_within_the_gap_and_the_size() {
        let policy = ReadPolicy { max_gap: 10, max_request: 100, prefetch: false };
        let ranges = vec![50..90, 8..40, 95..120, 60..70, 200..210];
        assert_eq!(coalesce(ranges, policy), [0..90, 80..120, 192..210]);
    }
}
