//! Expanding codes into short byte strings. Each is copied at its greatest length, and the next
//! overwrites the excess. Unlike the codec crates' loops, these accept any input.

#![allow(unsafe_code, reason = "one bounds check serves eight copies")]

use bytes::Bytes;

use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::memory::Memory;

/// The codes that are expanded for each check of the room that is left.
const GROUP: usize = 8;

/// The bytes of room that an output needs after its last string.
pub(crate) const SLACK: usize = GROUP * LONGEST_TOKEN;

pub(crate) const LONGEST_SYMBOL: usize = 8;
pub(crate) const LONGEST_TOKEN: usize = 16;

const ESCAPE: u8 = 255;

/// An FSST symbol table.
pub(crate) struct Symbols {
    symbols: [[u8; LONGEST_SYMBOL]; 256],
    /// At most [`LONGEST_SYMBOL`], and zero for a code with no symbol.
    lengths: [u8; 256],
}

impl Symbols {
    pub(crate) fn new(symbols: &[u8], lengths: &[u8]) -> Result<Self> {
        let count = lengths.len();
        let sound = count <= usize::from(ESCAPE)
            && symbols.len() == LONGEST_SYMBOL * count
            && lengths.iter().all(|&len| (1..=LONGEST_SYMBOL).contains(&len.into()));
        ensure!(sound, Corrupt, "the table of {count} symbols is malformed");
        let mut table = Self { symbols: [[0; LONGEST_SYMBOL]; 256], lengths: [0; 256] };
        table.symbols[..count].copy_from_slice(symbols.as_chunks().0);
        table.lengths[..count].copy_from_slice(lengths);
        Ok(table)
    }

    /// Expands `codes` at the start of `out`, and returns how many bytes that gave. `None` if they
    /// end in an escape or do not fit.
    pub(crate) fn expand(&self, codes: &[u8], out: &mut [u8]) -> Option<usize> {
        const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
        let (mut read, mut written) = (0, 0);
        while read < codes.len() {
            let room = out.get_mut(written..)?.first_chunk_mut::<{ GROUP * LONGEST_SYMBOL }>()?;
            let mut plain = |codes: &[u8]| {
                codes.iter().take(GROUP).fold(0, |at, &code| {
                    // SAFETY: at most seven symbols of at most eight bytes come before this one,
                    // so its eight bytes end inside `room`.
                    unsafe {
                        let target = room.as_mut_ptr().add(at).cast::<[u8; LONGEST_SYMBOL]>();
                        target.write(self.symbols[usize::from(code)]);
                    }
                    at + usize::from(self.lengths[usize::from(code)])
                })
            };
            let rest = &codes[read..];
            let before_escape = match rest.first_chunk::<GROUP>() {
                Some(group) => {
                    // The lowest set bit marks the first byte that is all ones.
                    let word = u64::from_le_bytes(*group);
                    let escapes = (!word).wrapping_sub(LOW_BITS) & word & LOW_BITS << 7;
                    if escapes == 0 {
                        written += plain(group);
                        read += GROUP;
                        continue;
                    }
                    escapes.trailing_zeros() as usize / 8
                }
                None => rest.iter().take_while(|&&code| code != ESCAPE).count(),
            };
            let len = plain(&rest[..before_escape]);
            if before_escape == rest.len() {
                return Some(written + len);
            }
            room[len] = *rest.get(before_escape + 1)?;
            written += len + 1;
            read += before_escape + 2;
        }
        Some(written)
    }
}

/// An OnPair dictionary.
pub(crate) struct Tokens {
    bytes: Bytes,
    /// For each token a `u32`: its offset above eight bits of length. The length is at most
    /// [`LONGEST_TOKEN`], and `bytes` has that many from the offset on.
    spans: Buffer,
}

impl Tokens {
    pub(crate) fn new(bytes: Bytes, offsets: &[usize], memory: &Memory) -> Result<Self> {
        let mut spans = Buffer::new(memory);
        let mut sound = (2..=(1 << 16) + 1).contains(&offsets.len()) && offsets[0] == 0;
        let ends = offsets.windows(2);
        for (span, ends) in spans.grow::<u32>(ends.len())?.iter_mut().zip(ends) {
            let len = ends[1].wrapping_sub(ends[0]);
            sound &= (1..=LONGEST_TOKEN).contains(&len);
            *span = (ends[0] << 8 | len) as u32;
        }
        sound = sound && offsets[offsets.len() - 2] + LONGEST_TOKEN <= bytes.len();
        ensure!(sound, Corrupt, "the dictionary of tokens is malformed");
        Ok(Self { bytes, spans })
    }

    /// Expands `codes` at the start of `out`, and returns how many bytes that gave. `None` if one
    /// is unknown or they do not fit.
    pub(crate) fn expand(&self, codes: &[u16], out: &mut [u8]) -> Option<usize> {
        let (bytes, spans) = (self.bytes.as_ptr(), self.spans.typed::<u32>());
        spans.get(usize::from(codes.iter().copied().fold(0, u16::max)))?;
        let mut expand_group = |written: usize, group: &[u16]| {
            let room = out.get_mut(written..)?.first_chunk_mut::<SLACK>()?;
            let len = group.iter().take(GROUP).fold(0, |at, &code| {
                // SAFETY: the largest code is inside `spans`, whose offsets all have sixteen bytes
                // after them. At most seven tokens of at most sixteen bytes come before this one,
                // so its sixteen end inside `room`.
                unsafe {
                    let span = *spans.get_unchecked(usize::from(code)) as usize;
                    let target = room.as_mut_ptr().add(at);
                    target.copy_from_nonoverlapping(bytes.add(span >> 8), LONGEST_TOKEN);
                    at + (span & 0xff)
                }
            });
            Some(written + len)
        };
        let (groups, rest) = codes.as_chunks::<GROUP>();
        let written = groups.iter().try_fold(0, |written, group| expand_group(written, group))?;
        expand_group(written, rest)
    }
}
