//! Ruling blocks of rows out by a file's Bloom filters.

use std::collections::BTreeMap;
use std::ops::Range;

use super::File;
use crate::bloom::{self, Bucket};
use crate::error::{Result, ensure, error};
use crate::expr::{Probe, Verdict};
use crate::layout::{CacheKey, Segments};
use crate::range_set::RangeSet;
use crate::wire::bloom_filters::FilterGroup;

/// With more keys than this, nearly every block gives a false match for one of them.
const MOST_KEYS: usize = 2048;

/// The bits of a hash that no bucket's own bits come from.
const MOST_BUCKET_BITS: u8 = 24;

pub(super) struct BloomFilters {
    groups: Vec<FilterGroup>,
    /// For the hashes of a test's keys.
    key: CacheKey,
}

impl BloomFilters {
    pub(super) fn new(groups: Vec<FilterGroup>, rows: usize) -> Result<Self> {
        for FilterGroup { first_row, block_rows, bucket_bits, segments, .. } in &groups {
            let sound = *block_rows > 0
                && *first_row < rows as u64
                && segments.len().is_power_of_two()
                && bucket_bits.iter().all(|&bits| bits <= MOST_BUCKET_BITS);
            ensure!(sound, Corrupt, "the list of Bloom filters is malformed");
        }
        Ok(Self { groups, key: CacheKey::unique() })
    }
}

impl File {
    /// The bytes of the Bloom filters of each column that has any, by its name with dots.
    pub fn bloom_filters(&self) -> Result<BTreeMap<String, u64>> {
        let (storage, mut columns) = (&self.layout().context().storage, BTreeMap::new());
        for group in &self.0.bloom_filters.groups {
            let (mut dtype, mut names) = (self.dtype(), Vec::new());
            for &position in &group.path {
                let field = dtype.fields().and_then(|fields| fields.get(position as usize));
                let field = field
                    .ok_or_else(|| self.locate(error!(Corrupt, "a Bloom filter has no column")))?;
                dtype = &field.dtype;
                names.push(&*field.name);
            }
            let bytes = columns.entry(names.join(".")).or_default();
            for &segment in &group.segments {
                *bytes += u64::from(storage.spec(segment).map_err(|error| self.locate(error))?.len);
            }
        }
        Ok(columns)
    }

    /// Reads the Bloom filters and the zone maps of variants' paths, which checks their checksums.
    /// The file must have a source.
    pub fn check_indexes(&self) -> Result<()> {
        let filters = self.0.bloom_filters.groups.iter().flat_map(|group| &group.segments);
        let maps = self.0.mapped_paths.iter().map(|map| (&map.segment, "zone map"));
        for (&segment, what) in filters.map(|segment| (segment, "Bloom filter")).chain(maps) {
            let bytes = self.load(|segments| segments.need(segment))?.bytes(segment);
            bytes.map_err(|error| self.locate(error.within(what)))?;
        }
        Ok(())
    }

    /// What the Bloom filters show of `rows`, or `None` until the segments asked for are here.
    pub(crate) fn prune_by_bloom_filters(
        &self,
        rows: Range<usize>,
        probe: Probe,
        segments: &mut Segments,
    ) -> Result<Option<Verdict>> {
        let BloomFilters { groups, key } = &self.0.bloom_filters;
        let is_wanted = |group: &&FilterGroup| {
            group.path.iter().map(|&position| position as usize).eq(probe.path().iter().copied())
                && !blocks(group, &rows).is_empty()
        };
        let (mut verdict, mut ready) = (Verdict::uniform(rows.clone(), None), true);
        for group in groups.iter().filter(is_wanted) {
            let key = key.for_test(probe.test());
            let hashes = segments.recall::<Option<Vec<u64>>>(key).unwrap_or_else(|| {
                segments.keep(key, bloom::hash_passing(probe.test().condition(), MOST_KEYS))
            });
            let Some(hashes) = &*hashes else { break };
            let absent = absent_rows(group, hashes, &rows, segments);
            match absent.map_err(|error| error.within("Bloom filter"))? {
                Some(absent) => verdict.possible = verdict.possible.difference(&absent),
                None => ready = false,
            }
        }
        Ok(ready.then_some(verdict))
    }
}

/// The blocks of `group` that hold any of `rows`.
fn blocks(group: &FilterGroup, rows: &Range<usize>) -> Range<usize> {
    let (first, len) = (group.first_row as usize, group.block_rows as usize);
    let end = rows.end.saturating_sub(first).div_ceil(len);
    rows.start.saturating_sub(first) / len..end.min(group.bucket_bits.len())
}

/// The rows of those blocks among `rows` that hold none of the sorted `hashes`.
fn absent_rows(
    group: &FilterGroup,
    hashes: &[u64],
    rows: &Range<usize>,
    segments: &mut Segments,
) -> Result<Option<RangeSet<usize>>> {
    let segment_bits = group.segments.len().ilog2();
    let place = |hash: u64| bloom::first_bits(hash, segment_bits);
    let by_segment = hashes.chunk_by(|&one, &other| place(one) == place(other));
    let mut ready = true;
    for hashes in by_segment.clone() {
        ready &= segments.need(group.segments[place(hashes[0])])?;
    }
    if !ready {
        return Ok(None);
    }
    let mut absent: Vec<_> = blocks(group, rows).collect();
    for hashes in by_segment {
        let place = place(hashes[0]);
        let bytes = segments.bytes(group.segments[place])?;
        let stored = bytes.as_chunks::<{ size_of::<Bucket>() }>().0;
        let held = |block: usize| {
            bloom::buckets_in_segment(group.bucket_bits[block].into(), place, segment_bits)
        };
        let mut starts = vec![0];
        (0..group.bucket_bits.len())
            .for_each(|block| starts.push(starts[block] + held(block).len()));
        ensure!(starts.last() == Some(&stored.len()), Corrupt, "a segment has the wrong size");
        absent.retain(|&block| {
            let (bits, first) = (group.bucket_bits[block].into(), held(block).start);
            !hashes.iter().any(|&hash| {
                let bucket = stored[starts[block] + bloom::first_bits(hash, bits) - first];
                bloom::may_hold(bytemuck::cast(bucket), hash)
            })
        });
    }
    let start = |block: usize| group.first_row as usize + block * group.block_rows as usize;
    Ok(Some(absent.into_iter().map(|block| start(block)..start(block + 1)).collect()))
}
