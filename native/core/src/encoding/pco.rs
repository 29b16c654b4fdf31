//! `vortex.pco`: numbers in the chunks and pages of Pcodec's wrapped format.

use bytes::Bytes;
use half::slice::HalfBitsSliceExt;
use parking_lot::Mutex;
use pco::data_types::Number;
use pco::errors::PcoError;
use pco::metadata::{ChunkMeta, DeltaEncoding, DynBins, PerLatentVar};
use pco::wrapped::{ChunkDecompressor, FileCompressor, FileDecompressor};
use pco::{ChunkConfig, DEFAULT_COMPRESSION_LEVEL, FULL_BATCH_N, PagingSpec, match_latent_enum};
use prost::Message;

use super::Encoding;
use super::parts::paged;
use crate::array::{Array, Node};
use crate::column::Column;
use crate::compress::cost::NODE_BYTES;
use crate::compress::{Cascade, Input};
use crate::dtype::PType;
use crate::error::{Result, ensure, error};
use crate::kernel::BLOCK;
use crate::memory::{Memory, Reservation};
use crate::readable_since;
use crate::scalar::f16;
use crate::wire::array::ArrayNode;

pub(super) const ID: &str = "vortex.pco";

const LARGEST_CHUNK: usize = 1 << 18;

/// The values in a page, which a point read decodes as far as its row. Batches and zones have as
/// many rows, so the offset at which one starts is the first of a page.
const PAGE: usize = 8192;

/// A sample with no more bins than this is evenly spread, and a finer search would find no more.
const FEW_BINS: usize = 4;

/// The level that searches 64 bins. Pco's default searches 256, which is most of its time.
const COARSE_LEVEL: usize = 6;

/// The level that searches 32 bins, for files that are not compact.
const QUICK_LEVEL: usize = 5;

/// The compression level that an input's sample calls for.
struct Level(usize);

#[derive(Message)]
struct Metadata {
    #[prost(bytes, tag = "1")]
    header: Vec<u8>,
    #[prost(message, repeated, tag = "2")]
    chunks: Vec<Chunk>,
}

#[derive(Clone, PartialEq, Message)]
struct Chunk {
    #[prost(message, repeated, tag = "1")]
    pages: Vec<Page>,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Page {
    #[prost(uint32, tag = "1")]
    values: u32,
}

/// Evaluates `$body` with `$number` naming the type of `$ptype`, or `$other` if Pco has none for it.
macro_rules! with_number {
    ($ptype:expr, |$number:ident| $body:expr, $other:expr) => {
        with_number!($ptype, $number, $body, $other, U16 u16 U32 u32 U64 u64 I16 i16 I32 i32 I64 i64 F16 f16 F32 f32 F64 f64)
    };
    ($ptype:expr, $number:ident, $body:expr, $other:expr, $($name:ident $type:ident)*) => {
        match $ptype {
            $(Some(PType::$name) => {
                type $number = $type;
                $body
            })*
            _ => $other,
        }
    };
}

/// A number type of Pco's, as it lies in a column's bytes.
trait Stored: Number {
    fn cast(bytes: &[u8]) -> &[Self];
    fn cast_mut(bytes: &mut [u8]) -> &mut [Self];
}

macro_rules! impl_stored {
    ($($number:ty: $bits:ty $(, $cast:ident, $cast_mut:ident)?;)*) => {$(
        impl Stored for $number {
            fn cast(bytes: &[u8]) -> &[Self] {
                bytemuck::cast_slice::<u8, $bits>(bytes)$(.$cast())?
            }

            fn cast_mut(bytes: &mut [u8]) -> &mut [Self] {
                bytemuck::cast_slice_mut::<u8, $bits>(bytes)$(.$cast_mut())?
            }
        }
    )*};
}

impl_stored! {
    u16: u16; u32: u32; u64: u64; i16: i16; i32: i32; i64: i64; f32: f32; f64: f64;
    f16: u16, reinterpret_cast, reinterpret_cast_mut;
}

pub(super) struct Pco;

impl Encoding for Pco {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        let Metadata { header, chunks } = node.metadata()?;
        let (mut chunk_of_page, mut counts) = (Vec::new(), Vec::new());
        for (index, Chunk { pages }) in chunks.iter().enumerate() {
            let values = pages.iter().map(|page| page.values as usize);
            let sound = values.clone().all(|count| count > 0)
                && values.clone().sum::<usize>() <= LARGEST_CHUNK;
            ensure!(sound, Corrupt, "a page is empty or a chunk is too long");
            counts.extend(values);
            chunk_of_page.resize(counts.len(), index);
        }
        let buffers: Vec<_> =
            node.stored.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
        ensure!(
            buffers.len() == chunks.len() + counts.len(),
            Corrupt,
            "the buffers do not match {} pages",
            counts.len()
        );
        with_number!(
            node.dtype.ptype(),
            |T| paged::array(
                node,
                Some(counts),
                Pages::<T> { header, buffers, chunk_of_page, open: Mutex::new(None) }
            ),
            Err(node.wrong_dtype())
        )
    }

    fn estimate(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<usize>> {
        let least = self.price(input, 0, cascade);
        if !cascade.tries_heavy() || !applies(input, cascade) || least >= Some(input.to_beat.get())
        {
            return Ok(None);
        }
        let level = level(cascade);
        cascade.as_at_last_trial(ID, input, || estimate_by_sample(input, level))
    }

    fn slowness(&self) -> usize {
        3
    }

    fn price(&self, input: &Input, size: usize, cascade: &Cascade) -> Option<usize> {
        Some(cascade.prices.of_pco(input.len(), size))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if !applies(input, cascade) {
            return Ok(None);
        }
        let validity = cascade.validity(input)?;
        let level = input.known::<Level>().map_or(level(cascade), |level| level.0);
        let compressed = paged::with_values(input, |values| compress(values, level))?;
        Ok(compressed.map(|(node, _)| node.with_children(validity)))
    }
}

fn estimate_by_sample(input: &Input, level: usize) -> Result<Option<usize>> {
    let rows = input.stretches(4, BLOCK / 2).into_iter().flatten();
    let sample =
        input.gather(&rows.filter(|&row| input.column().is_valid(row)).collect::<Vec<_>>())?;
    let tried = compress(&sample, level)?;
    let Some((node, bins)) = tried.filter(|_| !sample.is_empty()) else { return Ok(None) };
    if bins <= FEW_BINS && sample.len() < input.len() / 2 {
        input.note(Level(COARSE_LEVEL.min(level)));
    }
    let (tables, pages) =
        (node.buffers[0].bytes.len(), node.buffers[1..].iter().map(|page| page.bytes.len()));
    let values = input.len() - input.null_count();
    let nodes = 3 + values.div_ceil(PAGE);
    let pages = pages.sum::<usize>() * values / sample.len();
    Ok(Some(tables + pages + nodes * NODE_BYTES + input.validity_size()))
}

fn level(cascade: &Cascade) -> usize {
    if cascade.is_compact() { DEFAULT_COMPRESSION_LEVEL } else { QUICK_LEVEL }
}

fn applies(input: &Input, cascade: &Cascade) -> bool {
    input.ptype().is_some_and(|ptype| ptype.width() > 1)
        && cascade.policy().oldest_reader >= readable_since::PCO_FORMAT
}

/// The node for `values`, which has no nulls, and the most bins in any of its chunks.
fn compress(values: &Column, level: usize) -> Result<Option<(ArrayNode, usize)>> {
    let bytes = values.fixed().values.bytes();
    // The crate keeps about this much for each value of a chunk.
    let _scratch = values.memory().reserve(32 * values.len().min(LARGEST_CHUNK))?;
    let node = with_number!(
        values.dtype().ptype(),
        |T| compress_numbers(T::cast(bytes), level),
        return Ok(None)
    );
    node.map(Some).map_err(|cause| error!(InvalidArgument, "Pco refused the values: {cause}"))
}

fn compress_numbers<T: Number>(values: &[T], level: usize) -> Result<(ArrayNode, usize), PcoError> {
    let (file, mut most_bins) = (FileCompressor::default(), 0);
    let (mut node, mut chunks, mut pages) = (ArrayNode::new(ID), Vec::new(), Vec::new());
    for values in values.chunks(LARGEST_CHUNK) {
        let config = ChunkConfig::default()
            .with_compression_level(level)
            .with_paging_spec(PagingSpec::Exact(values.chunks(PAGE).map(<[T]>::len).collect()));
        let mut chunk = file.chunk_compressor(values, &config)?;
        node = node.with_buffer(chunk.write_meta(Vec::new())?, 1);
        let PerLatentVar { delta, primary, secondary } = &chunk.meta().per_latent_var;
        for variable in [primary].into_iter().chain(delta).chain(secondary) {
            most_bins = most_bins.max(bin_count(&variable.bins));
        }
        let counts = chunk.n_per_page();
        for page in 0..counts.len() {
            pages.push(chunk.write_page(page, Vec::new())?);
        }
        chunks.push(Chunk {
            pages: counts.into_iter().map(|count| Page { values: count as u32 }).collect(),
        });
    }
    let node = node.with_metadata(&Metadata { header: file.write_header(Vec::new())?, chunks });
    Ok((pages.into_iter().fold(node, |node, page| node.with_buffer(page, 1)), most_bins))
}

fn bin_count(bins: &DynBins) -> usize {
    match_latent_enum!(bins, DynBins<L>(bins) => { bins.len() })
}

struct Pages<T: Number> {
    header: Vec<u8>,
    /// The metadata of each chunk, then each page.
    buffers: Vec<Bytes>,
    chunk_of_page: Vec<usize>,
    /// The tables of the last chunk read, which cost more to build than a page does to decode.
    open: Mutex<Option<(usize, ChunkDecompressor<T>, Reservation)>>,
}

/// About the bytes of a chunk's tables and scratch space, and those that a page needs on top.
fn working_bytes(chunk: &ChunkMeta) -> (usize, usize) {
    let PerLatentVar { delta, primary, secondary } = &chunk.per_latent_var;
    let variables = [primary].into_iter().chain(delta).chain(secondary);
    let window = match &chunk.delta_encoding {
        DeltaEncoding::Lookback { config, .. } => 32 << config.window_n_log,
        _ => 0,
    };
    (variables.map(|variable| (4 << 10) + (16 << variable.ans_size_log)).sum(), window)
}

impl<T: Number> Pages<T> {
    /// Decodes the first of a page's `count` values.
    fn read(&self, page: usize, count: usize, out: &mut [T], memory: &Memory) -> Result<()> {
        let damaged = |cause: PcoError| error!(Corrupt, "a Pco page is damaged: {cause}");
        let (chunk, mut open) = (self.chunk_of_page[page], self.open.lock());
        let (mut decompressor, counted) = match open.take() {
            Some((open, decompressor, counted)) if open == chunk => (decompressor, counted),
            _ => {
                let (file, _) = FileDecompressor::new(&self.header[..]).map_err(damaged)?;
                let stored = &self.buffers[chunk][..];
                let (decompressor, _) = file.chunk_decompressor(stored).map_err(damaged)?;
                let counted =
                    memory.reserve(stored.len() + working_bytes(decompressor.meta()).0)?;
                (decompressor, counted)
            }
        };
        let _window = memory.reserve(working_bytes(decompressor.meta()).1)?;
        let bytes = &self.buffers[self.buffers.len() - self.chunk_of_page.len() + page];
        decompressor
            .page_decompressor(&bytes[..], count)
            .map_err(damaged)?
            .read(out)
            .map_err(damaged)?;
        *open = Some((chunk, decompressor, counted));
        Ok(())
    }
}

impl<T: Stored> paged::Codec for Pages<T> {
    fn decompress(&self, page: usize, count: usize, needed: usize, out: &mut Column) -> Result<()> {
        let (memory, len) =
            (out.memory().clone(), needed.next_multiple_of(FULL_BATCH_N).min(count));
        let values = T::cast_mut(out.fixed_mut()?.values.grow(len * size_of::<T>())?);
        self.read(page, count, values, &memory)
    }
}
