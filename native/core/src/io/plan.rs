//! Turning the ranges that are needed into few requests.

use std::ops::Range;

/// Gaps that are not cheap may add one part in this many to the bytes that are needed.
const WASTE_SHARE: u64 = 8;
/// They may always add this much, which takes far less time than a round trip.
const LEAST_WASTE: u64 = 64 << 10;

/// How a source likes to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadPolicy {
    /// Ranges at most this many bytes apart are read as one.
    pub cheap_gap: u64,
    /// So are those at most this far apart, nearest first, until they have added an eighth to the
    /// bytes that are needed.
    pub max_gap: u64,
    /// Ranges are not joined into a request of more bytes than this.
    pub max_request: u64,
    /// Whether a round trip costs so much that it pays to ask early for bytes that may be needed.
    pub prefetch: bool,
}

impl ReadPolicy {
    /// For bytes in memory, where joining ranges gains nothing.
    pub const MEMORY: Self = Self { cheap_gap: 0, max_gap: 0, max_request: 0, prefetch: false };
    /// For a local disk.
    pub const DISK: Self = Self { cheap_gap: 4 << 10, max_request: 2 << 20, ..Self::MEMORY };
    /// For an object store. The cheap gap covers the padding between segments.
    pub const REMOTE: Self =
        Self { cheap_gap: 256, max_gap: 1 << 20, max_request: 8 << 20, prefetch: true };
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
    let (widest, mut widest_left) = widest_gap(&ranges, policy);
    let mut requests: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        if let Some(last) = requests.last_mut() {
            let gap = range.start.saturating_sub(last.end);
            let is_near =
                gap <= policy.cheap_gap || gap < widest || gap == widest && widest_left > 0;
            if range.end <= last.end || is_near && range.end - last.start <= policy.max_request {
                widest_left -= usize::from(gap == widest && widest_left > 0);
                last.end = last.end.max(range.end);
                continue;
            }
        }
        requests.push(range.start / 16 * 16..range.end);
    }
    requests
}

/// The widest gap between sorted `ranges` that the bound on waste allows to be read, and how many
/// of that width.
fn widest_gap(ranges: &[Range<u64>], policy: ReadPolicy) -> (u64, usize) {
    let (mut gaps, mut needed) = (Vec::new(), 0);
    let mut end = ranges.first().map_or(0, |first| first.start);
    for range in ranges {
        let gap = range.start.saturating_sub(end);
        if gap > policy.cheap_gap && gap <= policy.max_gap {
            gaps.push(gap);
        }
        needed += range.end.saturating_sub(range.start.max(end));
        end = end.max(range.end);
    }
    gaps.sort_unstable();
    let mut allowance = LEAST_WASTE.max(needed / WASTE_SHARE);
    let mut afford = |gap: u64| allowance.checked_sub(gap).map(|left| allowance = left).is_some();
    let afforded = &gaps[..gaps.iter().take_while(|&&gap| afford(gap)).count()];
    let widest = afforded.last().copied().unwrap_or(0);
    (widest, afforded.iter().filter(|&&gap| gap == widest).count())
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn ranges_join_within_the_gap_and_the_size() {
        let policy = ReadPolicy { cheap_gap: 10, max_request: 100, ..ReadPolicy::MEMORY };
        let ranges = vec![50..90, 8..40, 95..120, 60..70, 200..210];
        assert_eq!(coalesce(ranges, policy), [0..90, 80..120, 192..210]);
    }

    #[test]
    fn the_nearest_ranges_join_first() {
        let kib = |ranges: &[Range<u64>]| -> Vec<_> {
            ranges.iter().map(|range| range.start << 10..range.end << 10).collect()
        };
        // 800 KiB are needed, so 100 may be wasted: the gaps of 20 and 50, and not the second 50.
        let ranges = kib(&[0..200, 250..450, 500..700, 720..920]);
        assert_eq!(coalesce(ranges, ReadPolicy::REMOTE), kib(&[0..450, 500..920]));
    }

    #[test]
    fn requests_cover_the_ranges_and_waste_a_bounded_share() {
        let mut rng = SmallRng::seed_from_u64(1);
        let bytes = |ranges: &[Range<u64>]| ranges.iter().map(|r| r.end - r.start).sum::<u64>();
        for _ in 0..500 {
            let (longest, widest) = (1 << rng.random_range(4..22), 1 << rng.random_range(4..22));
            let mut end = 0;
            let ranges: Vec<_> = (0..rng.random_range(1..200))
                .map(|_| {
                    let start = end + rng.random_range(0..4) * widest / 3;
                    end = start + rng.random_range(1..longest);
                    start..end
                })
                .collect();
            let requests = coalesce(ranges.clone(), ReadPolicy::REMOTE);
            for range in &ranges {
                assert!(requests.iter().any(|r| r.start <= range.start && range.end <= r.end));
            }
            let padding = ranges.len() as u64 * ReadPolicy::REMOTE.cheap_gap;
            let most = bytes(&ranges) + LEAST_WASTE.max(bytes(&ranges) / 8) + padding;
            assert!(bytes(&requests) <= most, "{ranges:?}");
        }
    }
}
