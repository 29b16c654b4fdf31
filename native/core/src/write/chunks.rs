//! The data of one column: gathered into chunks, which are encoded alone or over a dictionary.

use std::ops::Range;

use prost::Message;

use super::compressors::CompressorFactory;
use super::cut::{Cutter, weight};
use super::dictionary::{Dictionary, Room};
use super::options::{ColumnOptions, LARGEST_CHUNK};
use super::output::{SEGMENT_OVERHEAD, SegmentRole, chunked};
use super::path_zones::PathZoneMaps;
use super::shred::{Shredded, shred};
use super::stage::settle;
use super::tree::{Context, Target};
use crate::column::Column;
use crate::compress::Compressor;
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
use crate::kernel::{Lane, with_lane};
use crate::readable_since;
use crate::wire::array::ArrayNode;
use crate::wire::layout::LayoutTree;
use crate::wire::layout_metadata::DictMetadata;

/// After this many failed trials in a row, the wait for the next one stops doubling.
const MOST_BACK_OFFS: u32 = 6;
/// The most rows that are encoded on the side to learn a size.
const LARGEST_PROBE: usize = 16 << 10;
/// About what a column's tables of substrings take.
const MODEL_BYTES: usize = 1 << 20;

/// A dictionary and the chunks of codes that refer to it so far.
#[derive(Debug)]
struct Shared {
    dictionary: Dictionary,
    compressor: Compressor,
    codes: Vec<LayoutTree>,
}

#[derive(Debug)]
struct Waiting {
    chunk: Column,
    bits: usize,
    /// Whether no later chunk will share a dictionary with this one.
    is_last: bool,
}

/// Writes the rows of one column.
#[derive(Debug)]
pub(super) struct Chunks {
    pub(super) column: usize,
    compressors: CompressorFactory,
    compressor: Option<Box<Compressor>>,
    cutter: Cutter,
    follows_stripes: bool,
    shreds_variants: bool,
    /// For a top-level column of variants.
    pub(super) path_zones: Option<PathZoneMaps>,
    buffer: Option<Column>,
    /// Full chunks that are yet to be encoded. With threads they wait for the end of the stripe.
    waiting: Vec<Waiting>,
    parts: Vec<LayoutTree>,
    shared: Option<Box<Shared>>,
    nullable_codes: bool,
    /// The chunks to write before a dictionary is tried, or `None` for never.
    next_trial: Option<usize>,
    failed_trials: u32,
    /// The bytes that recent chunks took and their weight, or those of a probe before the first.
    recent: (usize, usize),
    has_written: bool,
}

impl Chunks {
    pub(super) fn new(
        dtype: &DType,
        options: &ColumnOptions,
        compressors: CompressorFactory,
        context: &mut Context,
    ) -> Self {
        let layout = context.layout;
        let cutter = match options.chunk_rows {
            Some(rows) => Cutter::new(rows, LARGEST_CHUNK.min(context.memory.limit() / 16)),
            None => Cutter::new(layout.stripe_rows, layout.chunk_bytes),
        };
        // These are the types that the reference keeps in dictionary layouts.
        let may_share = matches!(dtype.kind(), Kind::Primitive(_) | Kind::Utf8 | Kind::Binary)
            && options.encodings.is_empty()
            && layout.dictionary_bytes > 0;
        Self {
            column: context.output.add_column(),
            compressors,
            compressor: None,
            cutter,
            follows_stripes: options.chunk_rows.is_none(),
            shreds_variants: context.shred_variants,
            path_zones: None,
            buffer: None,
            waiting: Vec::new(),
            parts: Vec::new(),
            shared: None,
            // Older readers give the codes the nullability of the values, whatever the file says.
            nullable_codes: dtype.is_nullable()
                && context.editions.oldest_reader() < readable_since::REQUIRED_CODES,
            next_trial: may_share.then_some(0),
            failed_trials: 0,
            recent: (0, 0),
            has_written: false,
        }
    }

    /// Keeps to light encodings. No rows have been added yet.
    pub(super) fn lighten(&mut self) {
        self.compressors = self.compressors.lightened();
    }

    /// Takes in staged rows.
    pub(super) fn add(
        &mut self,
        stage: &Column,
        mut rows: Range<usize>,
        context: &mut Context,
    ) -> Result<()> {
        while !rows.is_empty() {
            let (count, is_full) = self.cutter.take(stage, rows.clone());
            let buffer = self.buffer.get_or_insert_with(|| stage.empty_like());
            buffer.append(stage, rows.start..rows.start + count)?;
            rows.start += count;
            if is_full {
                self.cut(false);
                if context.threads.is_none() {
                    self.encode_waiting(&context.target())?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn end_stripe(&mut self) {
        if self.follows_stripes {
            self.cut(false);
        }
    }

    /// Has the rows so far wait as a chunk.
    pub(super) fn cut(&mut self, is_last: bool) {
        if let Some(chunk) = self.buffer.take_if(|chunk| !chunk.is_empty()) {
            self.waiting.push(Waiting { chunk, bits: self.cutter.bits(), is_last });
            self.cutter.restart();
        }
    }

    pub(super) fn waiting_bytes(&self) -> usize {
        self.waiting.iter().map(|waiting| waiting.bits / 8).sum()
    }

    pub(super) fn encode_waiting(&mut self, target: &Target) -> Result<()> {
        for Waiting { mut chunk, bits, is_last } in std::mem::take(&mut self.waiting) {
            settle(&mut chunk)?;
            let shredded = self.shredded(&chunk)?;
            if let Some(maps) = &mut self.path_zones {
                maps.add(chunk.len(), shredded.as_ref().map(|shredded| &shredded.variants));
            }
            let array = match shredded {
                Some(shredded) => {
                    shredded.encode(|variants| self.encode(variants, is_last, target))
                }
                None => self.encode(&chunk, is_last, target),
            }?;
            let flat = target.output.lock().add_array(
                &array,
                chunk.len(),
                SegmentRole::Data(self.column),
            )?;
            self.shared.as_mut().map_or(&mut self.parts, |shared| &mut shared.codes).push(flat);

            let recent = if self.has_written { self.recent } else { (0, 0) };
            self.recent = (recent.0 / 2 + array.byte_size(), recent.1 / 2 + bits);
            self.has_written = true;
            if is_last {
                self.flush(target)?;
            } else {
                chunk.clear();
                self.buffer.get_or_insert(chunk);
            }
        }
        Ok(())
    }

    /// Writes the dictionary and frees all memory, once the last chunk is encoded.
    pub(super) fn flush(&mut self, target: &Target) -> Result<()> {
        (self.buffer, self.compressor) = (None, None);
        self.end_dictionary(target)
    }

    /// The layout of all rows, after a flush.
    pub(super) fn into_layout(self) -> LayoutTree {
        chunked(self.parts)
    }

    fn shredded(&self, chunk: &Column) -> Result<Option<Shredded>> {
        if self.shreds_variants { shred(chunk) } else { Ok(None) }
    }

    /// The chunk's codes if a dictionary is shared afterwards, or else its values.
    fn encode(&mut self, chunk: &Column, is_last: bool, target: &Target) -> Result<ArrayNode> {
        // An entry takes up to 40 bytes of the hash table, and a buffer up to twice its length.
        let room = Room {
            entries: target.column_share / 32,
            bytes: (target.column_share / 4).min(target.layout.dictionary_bytes),
        };
        if let Some(shared) = &mut self.shared {
            if let Some(codes) = shared.dictionary.encode(chunk, room, self.nullable_codes)? {
                return shared.compressor.compress(&codes);
            }
            self.end_dictionary(target)?;
        }
        let keeps_models =
            target.layout.chunk_bytes < MODEL_BYTES && target.column_share >= MODEL_BYTES;
        let compressor = self.compressor.get_or_insert_with(|| {
            Box::new(self.compressors.compressor().keeping_small_models(keeps_models))
        });
        let (alone, weight) = compressor.compress_and_weigh(chunk, is_last && !self.has_written)?;
        match self.next_trial {
            Some(0) => match self.try_dictionary(chunk, room, weight, is_last)? {
                Some(codes) => {
                    self.failed_trials = 0;
                    return Ok(codes);
                }
                None => {
                    self.next_trial = Some(1 << self.failed_trials);
                    self.failed_trials = MOST_BACK_OFFS.min(self.failed_trials + 1);
                }
            },
            wait => self.next_trial = wait.map(|chunks| chunks - 1),
        }
        Ok(alone)
    }

    /// Starts a dictionary with `chunk`, if that pays against the `alone` bytes that it takes.
    fn try_dictionary(
        &mut self,
        chunk: &Column,
        room: Room,
        alone: usize,
        is_last: bool,
    ) -> Result<Option<ArrayNode>> {
        let is_number = chunk.dtype().ptype().is_some();
        if is_last && is_number || alone < 2 * SEGMENT_OVERHEAD {
            return Ok(None);
        }
        // Only numbers that take many bytes can gain from so many entries that codes are wide.
        let (codes_ptype, most_entries) = if is_number && alone > 4 * chunk.len() {
            (PType::U32, chunk.len() / 4 * 3)
        } else {
            (PType::U16, chunk.len() / 2)
        };
        let room = Room { entries: room.entries.min(most_entries), ..room };
        let mut dictionary = Dictionary::new(chunk, codes_ptype);
        let Some(codes) = dictionary.encode(chunk, room, self.nullable_codes)? else {
            return Ok(None);
        };
        let values = dictionary.values()?;
        // Later chunks pay only for new values, at about the rate that this one ended with.
        let last_early = with_lane!(codes_ptype.width(), |T| {
            let early = &codes.fixed().values.typed::<T>()[..chunk.len() * 3 / 4];
            early.iter().copied().fold(0, T::max).zero_extend() as usize
        });
        let late_entries = values.len() - 1 - last_early;
        let novelty = if is_last { 1.0 } else { (4 * late_entries) as f64 / values.len() as f64 };
        // Numbers that never come back, such as sorted keys, have nothing to share.
        if is_number && novelty > 0.9 {
            return Ok(None);
        }
        let values_size =
            self.compressors.compressor().compress_and_weigh(&values, true)?.1 + SEGMENT_OVERHEAD;
        let mut compressor = self.compressors.compressor();
        let (codes, codes_size) =
            compressor.compress_and_weigh(&codes, is_last && !self.has_written)?;
        let cost = codes_size as f64 + values_size as f64 * novelty.clamp(0.25, 1.0);
        // Strings are filtered and handed over faster as codes. Numbers only get slower.
        if cost > alone as f64 * if is_number { 0.9 } else { 1.03 } {
            return Ok(None);
        }
        self.shared = Some(Box::new(Shared { dictionary, compressor, codes: Vec::new() }));
        Ok(Some(codes))
    }

    fn end_dictionary(&mut self, target: &Target) -> Result<()> {
        let Some(shared) = self.shared.take() else { return Ok(()) };
        let values = shared.dictionary.values()?;
        let (array, _) = self.compressors.compressor().compress_and_weigh(&values, true)?;
        let values = target.output.lock().add_array(
            &array,
            values.len(),
            SegmentRole::Dictionary(self.column),
        )?;
        let codes = chunked(shared.codes);
        let metadata = DictMetadata {
            codes_ptype: shared.dictionary.codes_ptype as u32,
            nullable_codes: Some(self.nullable_codes),
            all_values_referenced: Some(true),
        };
        self.parts.push(LayoutTree {
            metadata: metadata.encode_to_vec(),
            ..LayoutTree::new("vortex.dict", codes.rows, vec![values, codes])
        });
        Ok(())
    }

    /// About the bytes that a flush would add to the file.
    pub(super) fn estimate_held(&mut self) -> Result<usize> {
        let dictionary = self.shared.as_ref().map_or(0, |shared| shared.dictionary.byte_size() / 2);
        let first_waiting = self.waiting.first().map(|waiting| &waiting.chunk);
        let Some(buffer) =
            first_waiting.or(self.buffer.as_ref()).filter(|buffer| !buffer.is_empty())
        else {
            return Ok(dictionary);
        };
        // Until a chunk is written, only encoding some rows can tell. Doubling keeps that cheap.
        let rows = 0..buffer.len().min(LARGEST_PROBE);
        let bits = weight(buffer, rows.clone());
        if !self.has_written && bits > 2 * self.recent.1 {
            let mut probe = buffer.empty_like();
            probe.append(buffer, rows)?;
            settle(&mut probe)?;
            let probe = self.shredded(&probe)?.map_or(probe, |shredded| shredded.variants);
            self.recent = (self.compressors.compressor().compress(&probe)?.byte_size(), bits);
        }
        let (bytes, bits) = self.recent;
        let held = (self.cutter.bits() + 8 * self.waiting_bytes()) as f64 * bytes as f64
            / bits.max(1) as f64;
        Ok(dictionary + held as usize + SEGMENT_OVERHEAD)
    }
}
