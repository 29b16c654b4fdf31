//! Exact nearest neighbours: a scan of the vectors alone, and then one of the rows that won.

use std::sync::Arc;

use foldhash::HashSet;
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use super::Consumer;
use super::best::{Best, Candidate};
use crate::column::{Column, Data};
use crate::dtype::{DType, Kind, PType, Projection};
use crate::error::{Result, ensure, error};
use crate::file::File;
use crate::kernel::distance::{inner_product, squared_distance};
use crate::memory::Memory;
use crate::rows::Rows;
use crate::scan::{ReadSchema, Scan, ScanOptions, Selection};

/// About the floats in a batch of vectors, which is decoded and ranked within the processor's cache.
const BATCH_FLOATS: usize = 64 << 10;

/// What makes two vectors near.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The least Euclidean distance.
    L2,
    /// The greatest cosine similarity.
    Cosine,
    /// The greatest inner product.
    InnerProduct,
}

/// A search for the rows whose vectors are nearest to one, in 32-bit arithmetic. Of rows that tie,
/// the first win. A row has no score, and never wins, if its vector is null or holds a null, or if
/// the score would be NaN, as the cosine with a vector of zeros is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Nearest {
    /// A top-level column of lists of floats. It need not be among those that are read.
    pub column: Arc<str>,
    /// The vector to compare them with. A row of another length is an error.
    pub query: Arc<[f32]>,
    /// How to compare them.
    pub metric: Metric,
    /// How many rows to find.
    pub k: usize,
    /// For an engine that ranks the rows again by its own rules: also gives each row that another
    /// order of additions could put among the best, and each without a score or of the wrong length.
    pub keeps_contenders: bool,
}

impl Nearest {
    /// A search for the `k` best rows and no others.
    pub fn new(column: impl Into<Arc<str>>, query: &[f32], metric: Metric, k: usize) -> Self {
        Self { column: column.into(), query: query.into(), metric, k, keeps_contenders: false }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { query, metric, .. } = self;
        ensure!(!query.is_empty(), InvalidArgument, "the query vector is empty");
        let is_finite = query.iter().all(|value| value.is_finite());
        ensure!(is_finite, InvalidArgument, "the query vector holds NaN or an infinity");
        let has_direction = *metric != Metric::Cosine || query.iter().any(|&value| value != 0.0);
        ensure!(has_direction, InvalidArgument, "a query vector of zeros has no cosine");
        Ok(())
    }

    /// The distance, similarity or product that a [`Candidate`]'s cost stands for.
    pub(crate) fn score(&self, cost: f32) -> f32 {
        if self.metric == Metric::L2 { cost.sqrt() } else { 0.0 - cost }
    }

    /// The options that read only the vectors of the rows that `options` would give.
    pub(crate) fn vectors_of(&self, options: &ScanOptions) -> Result<ScanOptions> {
        let mut vectors = ScanOptions { nearest: None, limit: None, ..options.clone() };
        // A power of two, as the rows of a chunk are, so that no batch is copied together from two.
        vectors.batch_rows = 1 << (BATCH_FLOATS / self.query.len()).max(1).ilog2();
        match &options.schema {
            None => {
                vectors.projection =
                    Projection::Fields(vec![((&*self.column).into(), Projection::All)])
            }
            Some(schema) => {
                let shadowed: HashSet<_> = schema.tested.iter().map(|f| f.field().name).collect();
                let others = schema.fields.iter().filter(|f| !shadowed.contains(&f.field().name));
                let tested: Vec<_> = schema.tested.iter().chain(others).cloned().collect();
                let field = tested.iter().find(|field| field.field().name == self.column);
                let field = field.cloned().ok_or_else(|| {
                    error!(InvalidArgument, "there is no column {:?} to search", self.column)
                })?;
                let fields = vec![field];
                vectors.schema = Some(ReadSchema { fields, tested, ..(**schema).clone() }.into());
            }
        }
        Ok(vectors)
    }
}

/// Keeps the best rows of the batches that [`Nearest::vectors_of`] gives.
pub(crate) struct Ranking {
    nearest: Nearest,
    query_norm: f32,
    widened: Vec<f32>,
    best: Best,
}

impl Ranking {
    pub(crate) fn new(nearest: &Nearest, batches: &DType) -> Result<Self> {
        let dtype = &batches.fields().expect("one field was asked for")[0].dtype;
        let holds_floats = match dtype.storage().kind() {
            Kind::List(element) | Kind::FixedSizeList(element, _) => {
                element.ptype().is_some_and(PType::is_float)
            }
            _ => false,
        };
        let column = &nearest.column;
        ensure!(holds_floats, InvalidArgument, "column {column:?} is {dtype}, not lists of floats");
        Ok(Self {
            nearest: nearest.clone(),
            query_norm: inner_product(&nearest.query, &nearest.query).sqrt(),
            widened: vec![0.0; nearest.query.len()],
            best: Best::new(nearest.k, nearest.keeps_contenders),
        })
    }

    pub(crate) fn offer(&mut self, batch: &Column, positions: Rows) -> Result<()> {
        let vectors = &batch.structure().fields[0];
        let elements = match vectors.data() {
            Data::Opaque(opaque) => return Err(opaque.error()),
            data => &data.children()[0],
        };
        if let Data::Opaque(opaque) = elements.data() {
            return Err(opaque.error());
        }
        let (has_holes, wanted) = (elements.null_count() > 0, self.nearest.query.len());
        for (row, position) in positions.iter().enumerate() {
            let span = match vectors.data() {
                Data::FixedList(list) => row * list.size..(row + 1) * list.size,
                _ => vectors.list().offsets.span(row..row + 1),
            };
            let is_there = batch.is_valid(row) && vectors.is_valid(row);
            ensure!(
                !is_there || span.len() == wanted || self.nearest.keeps_contenders,
                InvalidArgument,
                "row {position} of column {:?} has {} numbers, but the query vector has {wanted}",
                self.nearest.column,
                span.len()
            );
            let has_hole = has_holes && !span.clone().all(|element| elements.is_valid(element));
            let (cost, doubt) = if is_there && span.len() == wanted && !has_hole {
                let vector = as_f32(elements, span, &mut self.widened);
                cost_of(vector, &self.nearest, self.query_norm)
            } else {
                (f32::NAN, 0.0)
            };
            self.best.offer(position as u64, cost, doubt);
        }
        Ok(())
    }

    /// The best rows, the very best first.
    pub(crate) fn finish(self) -> Vec<Candidate> {
        self.best.finish()
    }
}

fn as_f32<'a>(
    elements: &'a Column,
    span: std::ops::Range<usize>,
    widened: &'a mut [f32],
) -> &'a [f32] {
    let numbers = elements.fixed();
    match numbers.width {
        2 => numbers.values.typed::<u16>()[span]
            .reinterpret_cast::<f16>()
            .convert_to_f32_slice(widened),
        4 => return &numbers.values.typed()[span],
        _ => {
            let values = &numbers.values.typed::<f64>()[span];
            widened.iter_mut().zip(values).for_each(|(to, &from)| *to = from as f32);
        }
    }
    widened
}

/// What is least for the best vector, and how far from it the same sums could come in another order.
#[inline]
fn cost_of(vector: &[f32], nearest: &Nearest, query_norm: f32) -> (f32, f32) {
    /// The squares of a shorter vector lose digits to underflow.
    const LEAST_SOUND_NORM: f32 = 1e-12;
    let query = &*nearest.query;
    // Each of two sums of n terms errs by at most n half-epsilons of the terms' magnitudes.
    let error = 2.0 * (query.len() + 4) as f32 * f32::EPSILON;
    let norm = || inner_product(vector, vector).sqrt();
    match nearest.metric {
        Metric::L2 => {
            let squares = squared_distance(vector, query);
            (squares, squares * error + f32::MIN_POSITIVE)
        }
        Metric::Cosine => {
            let (norm, product) = (norm(), inner_product(vector, query));
            let is_sound =
                norm.min(query_norm) >= LEAST_SOUND_NORM && (norm * query_norm).powi(2).is_normal();
            (-product / norm / query_norm, if is_sound { 2.0 * error } else { f32::INFINITY })
        }
        Metric::InnerProduct => {
            let bound = |norm: f32| norm.max(LEAST_SOUND_NORM);
            let magnitude =
                if nearest.keeps_contenders { bound(norm()) * bound(query_norm) } else { 0.0 };
            (-inner_product(vector, query), magnitude * error)
        }
    }
}

/// Ranks a file's rows, and then goes on to read the best.
struct Winners {
    ranking: Ranking,
    file: File,
    options: ScanOptions,
    memory: Memory,
}

impl Consumer for Winners {
    fn consume(&mut self, batch: &Column, positions: Rows) -> Result<()> {
        self.ranking.offer(batch, positions)
    }

    fn finish(self: Box<Self>) -> Result<Option<Scan>> {
        let Self { ranking, file, mut options, memory } = *self;
        options.selection = Selection::Include(ranking.finish().iter().map(|c| c.row).collect());
        file.scan_within(&options, memory).map(Some)
    }
}

/// Starts a scan with [`ScanOptions::nearest`].
pub(in crate::scan) fn search(
    file: &File,
    nearest: &Nearest,
    options: &ScanOptions,
    memory: Memory,
) -> Result<Scan> {
    ensure!(!options.prune_only, InvalidArgument, "a search cannot use its filter only to prune");
    nearest.check()?;
    let vectors = nearest.vectors_of(options).map_err(|error| file.locate(error))?;
    let mut scan = file.scan_within(&vectors, memory.clone())?;
    let ranking = Ranking::new(nearest, scan.dtype()).map_err(|error| file.locate(error))?;
    let options = ScanOptions {
        nearest: None,
        filter: None,
        optional_filter: None,
        selection: Selection::All,
        ..options.clone()
    };
    scan.dtype = file.scan_within(&options, memory.clone())?.dtype;
    Ok(scan.consumed_by(Winners { ranking, file: file.clone(), options, memory }))
}
