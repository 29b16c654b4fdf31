//! The data of one column: gathered into chunks, which are encoded alone or over a dictionary.

use std::ops::Range;

use prost::Message;

use super::compressors::CompressorFactory;
use super::cut::{Cutter, weight};
use super::dictionary::{Dictionary, Room};
use super::options::{ColumnOptions, LARGEST_CHUNK};
use super::output::{SEGMENT_OVERHEAD, SegmentRole, chunked};
use super::stage::settle;
use super::tree::Context;
use crate::column::Column;
use crate::compress::Compressor;
use crate::dtype::{DType, Kind, PType};
use crate::error::Result;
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

/// Writes the rows of one column.
#[derive(Debug)]
pub(super) struct Chunks {
    pub(super) column: usize,
    compressors: CompressorFactory,
    compressor: Option<Box<Compressor>>,
    cutter: Cutter,
    follows_stripes: bool,
    buffer: Option<Column>,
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
            buffer: None,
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
                self.end_chunk(false, context)?;
            }
        }
        Ok(())
    }

    pub(super) fn end_stripe(&mut self, context: &mut Context) -> Result<()> {
        if self.follows_stripes { self.end_chunk(false, context) } else { Ok(()) }
    }

    /// Writes all that is held, and frees its memory.
    pub(super) fn flush(&mut self, context: &mut Context) -> Result<()> {
        self.end_chunk(true, context)?;
        (self.buffer, self.compressor) = (None, None);
        self.end_dictionary(context)
    }

    /// The layout of all rows, after a flush.
    pub(super) fn into_layout(self) -> LayoutTree {
        chunked(self.parts)
    }

    /// `is_last` says that no later chunk will share a dictionary with this one.
    fn end_chunk(&mut self, is_last: bool, context: &mut Context) -> Result<()> {
        let Some(mut chunk) = self.buffer.take_if(|chunk| !chunk.is_empty()) else { return Ok(()) };
        settle(&mut chunk)?;
        let array = self.encode(&chunk, is_last, context)?;
        let flat = context.output.add_array(&array, chunk.len(), SegmentRole::Data(self.column))?;
        self.shared.as_mut().map_or(&mut self.parts, |shared| &mut shared.codes).push(flat);

        let (bytes, bits) = if self.has_written { self.recent } else { (0, 0) };
        self.recent = (bytes / 2 + array.byte_size(), bits / 2 + self.cutter.bits());
        self.has_written = true;
        self.cutter.restart();
        chunk.clear();
        self.buffer = Some(chunk);
        Ok(())
    }

    /// The chunk's codes if a dictionary is shared afterwards, or else its values.
    fn encode(
        &mut self,
        chunk: &Column,
        is_last: bool,
        context: &mut Context,
    ) -> Result<ArrayNode> {
        // An entry takes up to 40 bytes of the hash table, and a buffer up to twice its length.
        let room = Room {
            entries: (context.column_share / 64).min(u16::MAX.into()),
            bytes: (context.column_share / 4).min(context.layout.dictionary_bytes),
        };
        if let Some(shared) = &mut self.shared {
            if let Some(codes) = shared.dictionary.encode(chunk, room, self.nullable_codes)? {
                return shared.compressor.compress(&codes);
            }
            self.end_dictionary(context)?;
        }
        let keeps_models =
            context.layout.chunk_bytes < MODEL_BYTES && context.column_share >= MODEL_BYTES;
        let compressor = self.compressor.get_or_insert_with(|| {
            Box::new(self.compressors.compressor().keeping_small_models(keeps_models))
        });
        let alone = compressor.compress(chunk)?;
        match self.next_trial {
            Some(0) => match self.try_dictionary(chunk, room, alone.byte_size(), is_last)? {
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
        let room = Room { entries: room.entries.min(chunk.len() / 2), ..room };
        let mut dictionary = Dictionary::new(chunk);
        let Some(codes) = dictionary.encode(chunk, room, self.nullable_codes)? else {
            return Ok(None);
        };
        let values = dictionary.values()?;
        let values_size =
            self.compressors.compressor().compress(&values)?.byte_size() + SEGMENT_OVERHEAD;
        // Later chunks pay only for new values, at about the rate that this one ended with.
        let early = &codes.fixed().values.typed::<u16>()[..chunk.len() * 3 / 4];
        let late_entries = values.len() - 1 - usize::from(early.iter().copied().fold(0, u16::max));
        let novelty = if is_last { 1.0 } else { (4 * late_entries) as f64 / values.len() as f64 };
        let mut compressor = self.compressors.compressor();
        let codes = compressor.compress(&codes)?;
        let cost = codes.byte_size() as f64 + values_size as f64 * novelty.clamp(0.25, 1.0);
        // Strings are filtered and handed over faster as codes. Numbers only get slower.
        if cost > alone as f64 * if is_number { 0.9 } else { 1.03 } {
            return Ok(None);
        }
        self.shared = Some(Box::new(Shared { dictionary, compressor, codes: Vec::new() }));
        Ok(Some(codes))
    }

    fn end_dictionary(&mut self, context: &mut Context) -> Result<()> {
        let Some(shared) = self.shared.take() else { return Ok(()) };
        let values = shared.dictionary.values()?;
        let array = self.compressors.compressor().compress(&values)?;
        let values =
            context.output.add_array(&array, values.len(), SegmentRole::Dictionary(self.column))?;
        let codes = chunked(shared.codes);
        let metadata = DictMetadata {
            codes_ptype: PType::U16 as u32,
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
        let Some(buffer) = self.buffer.as_ref().filter(|buffer| !buffer.is_empty()) else {
            return Ok(dictionary);
        };
        // Until a chunk is written, only encoding some rows can tell. Doubling keeps that cheap.
        let rows = 0..buffer.len().min(LARGEST_PROBE);
        let bits = weight(buffer, rows.clone());
        if !self.has_written && bits > 2 * self.recent.1 {
            let mut probe = buffer.empty_like();
            probe.append(buffer, rows)?;
            settle(&mut probe)?;
            self.recent = (self.compressors.compressor().compress(&probe)?.byte_size(), bits);
        }
        let (bytes, bits) = self.recent;
        let held = self.cutter.bits() as f64 * bytes as f64 / bits.max(1) as f64;
        Ok(dictionary + held as usize + SEGMENT_OVERHEAD)
    }
}
