//! Reading a file as a requested schema. This is a layer around the scan: it rewrites the
//! projection and the filter onto what the file stores, and makes each batch that comes back into
//! one of the requested fields.

mod constant;
mod convert;
mod fill;
mod lookup;
mod plan;
mod rescale;
mod rewrite;
mod root;
mod schema;

pub use constant::Constant;
use fill::{Filler, Sources, give_back};
use lookup::Lookup;
use plan::{Action, Node};
use rewrite::Rewriter;
pub use schema::{FieldId, LetterCase, ReadField, ReadSchema};

use super::ScanOptions;
use super::path_filter::PathFilter;
use super::sink::{Accepted, Batches, Reader, Sink};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::dtype::{DType, FieldRef, Projection};
use crate::error::{Result, ensure};
use crate::expr::{FieldPath, Filter, Predicate, bind};
use crate::file::File;
use crate::layout::Rows;
use crate::memory::Memory;

/// Makes the batches of a requested schema from those of a scan.
pub(super) struct Adapter {
    /// The fields that are handed over, and then those that only `remainder` tests.
    nodes: Vec<Node>,
    is_table: bool,
    keeps_dictionaries: bool,
    /// A column for each node.
    converted: Column,
    state: State,
    remainder: Option<Remainder>,
    /// For the scan to prune by.
    pub(super) on_paths: Option<PathFilter>,
}

#[derive(PartialEq)]
enum State {
    /// The scan's batch has its own buffers.
    Idle,
    /// The converted batch has some of them.
    Borrowing,
    /// A batch could not be converted. Going on would skip its rows.
    Failed,
}

/// The part of a filter that has no exact form on stored values, such as an order on the text of
/// UUIDs. It is tested on converted batches, so the limit has to be applied here too.
struct Remainder {
    predicate: Predicate,
    rows_left: usize,
    passed: Column,
    positions: Vec<usize>,
}

impl Adapter {
    /// An adapter for `options`, which are on `schema`, and the options of the scan to put under it.
    pub(super) fn new(
        file: &File,
        schema: &ReadSchema,
        options: &ScanOptions,
        memory: &Memory,
    ) -> Result<(Self, ScanOptions)> {
        let projects = options.projection != Projection::All;
        ensure!(!projects, InvalidArgument, "a scan takes a schema or a projection, not both");
        let (columns, is_table) = (root::columns(file.dtype()), root::is_table(file.dtype()));
        let lookup = Lookup::new(&columns, &schema.ids, schema.letter_case);
        let mut nodes = root::match_fields(schema, &lookup, memory)?;
        let dtype = DType::structure(nodes.iter().map(Node::field), false);

        let mut inner = ScanOptions { schema: None, ..options.clone() };
        let on_paths = take_path_tests(&mut inner.optional_filter, &nodes).map(|filter| {
            let stored =
                nodes.iter().map(|node| node.stored_paths().filter(|_| is_table)).collect();
            PathFilter::new(&filter, dtype.clone(), stored, options.float_rules, memory)
        });
        let on_paths = on_paths.transpose().map_err(|e| e.within("filter"))?;
        let rewriter = Rewriter::new(schema, &lookup, is_table, options.float_rules, memory);
        let mut inexact = rewrite_filters(&rewriter, &mut inner).map_err(|e| e.within("filter"))?;
        if let Some(filter) = &mut inexact {
            rewriter.onto_converted(filter, &mut nodes)?;
        }
        let converted =
            Column::new(&DType::structure(nodes.iter().map(Node::field), false), memory);
        let remainder = match inexact {
            None => None,
            Some(filter) => Some(Remainder {
                predicate: bind(&filter, converted.dtype(), options.float_rules, memory)?,
                rows_left: inner.limit.take().map_or(usize::MAX, |limit| limit as usize),
                passed: Column::new(&dtype, memory),
                positions: Vec::new(),
            }),
        };

        inner.projection = if is_table {
            plan::projection(&mut nodes, columns.len())
        } else {
            bare_projection(&mut nodes, memory)?
        };
        // Selecting rows expands dictionaries, so the scan does that, within the bytes of a batch.
        inner.keep_dictionaries &= remainder.is_none();
        let keeps_dictionaries = inner.keep_dictionaries;
        // The scan bounds only the bytes that it decodes itself.
        let rows_that_fit = options.batch_bytes / constant_bytes(&nodes, keeps_dictionaries).max(1);
        inner.batch_rows = options.batch_rows.min(rows_that_fit.max(1));
        let state = State::Idle;
        Ok((
            Self { nodes, is_table, keeps_dictionaries, converted, state, remainder, on_paths },
            inner,
        ))
    }

    /// The sink that adapts each of `batches`.
    pub(super) fn over(self, batches: Batches) -> impl Sink {
        Adapted { adapter: self, batches }
    }

    fn convert(&mut self, stored: &mut Column, rows: Rows) -> Result<()> {
        if let Data::Opaque(opaque) = stored.data() {
            return Err(opaque.error());
        }
        let whole_rows = stored.validity_of(0..stored.len()).filter(|_| self.is_table);
        let filler = Filler {
            rows,
            keeps_dictionaries: self.keeps_dictionaries,
            whole_rows: whole_rows.as_ref(),
            visible: None,
        };
        self.converted.structure_mut()?.len = stored.len();
        let sources = &mut sources(stored, self.is_table);
        filler.fields(&mut self.nodes, sources, self.converted.children_mut())
    }
}

struct Adapted {
    adapter: Adapter,
    batches: Batches,
}

impl Adapted {
    /// Gives the stored batch the buffers that the converted one has borrowed.
    fn give_back(&mut self) -> Result<()> {
        let Adapter { nodes, is_table, converted, state, .. } = &mut self.adapter;
        ensure!(*state != State::Failed, InvalidArgument, "the scan has failed before");
        if std::mem::replace(state, State::Idle) == State::Borrowing {
            give_back(
                nodes,
                &mut sources(self.batches.batch_mut(), *is_table),
                converted.children_mut(),
            )?;
        }
        Ok(())
    }
}

impl Sink for Adapted {
    fn accept(&mut self, rows: Rows, reader: &mut Reader) -> Result<Accepted> {
        self.give_back()?;
        let Accepted { count, .. } = self.batches.accept(rows, reader)?;
        let (adapter, (rows, _)) = (&mut self.adapter, rows.split_at(count));
        adapter.state = State::Failed;
        adapter.convert(self.batches.batch_mut(), rows)?;
        if let Some(remainder) = &mut adapter.remainder {
            remainder.select(&adapter.converted, rows)?;
        }
        adapter.state = State::Borrowing;
        Ok(Accepted { count, has_batch: !self.batch().is_empty() })
    }

    fn wants_more(&self) -> bool {
        self.adapter.remainder.as_ref().is_none_or(|remainder| remainder.rows_left > 0)
    }

    fn finish(&mut self) -> Result<bool> {
        self.give_back()?;
        self.batches.finish()
    }

    fn batch(&self) -> &Column {
        let Adapter { remainder, converted, .. } = &self.adapter;
        remainder.as_ref().map_or(converted, |remainder| &remainder.passed)
    }

    fn take_batch(&mut self) -> Column {
        let Adapter { remainder, converted, .. } = &mut self.adapter;
        let batch = remainder.as_mut().map_or(converted, |remainder| &mut remainder.passed);
        std::mem::replace(batch, batch.empty_like())
    }

    fn passes_all(&self) -> bool {
        self.adapter.remainder.is_none() && !self.adapter.nodes.iter().any(|node| node.can_fail)
    }

    fn stored_column(&self, column: usize, _: &Column) -> Option<usize> {
        let node = self.adapter.nodes.get(column).filter(|_| self.adapter.is_table)?;
        let is_stored = matches!(node.action, Action::Move(_) | Action::Convert(_));
        node.stored.as_ref().filter(|_| is_stored).map(|stored| stored.position)
    }

    fn positions(&self) -> Option<Rows<'_>> {
        self.adapter.remainder.as_ref().map(|remainder| Rows::Picked(&remainder.positions))
    }
}

impl Remainder {
    /// Keeps the rows of `converted` that pass, up to the limit.
    fn select(&mut self, converted: &Column, rows: Rows) -> Result<()> {
        let mut passing = Bitmap::new();
        self.predicate.apply(converted, &mut passing)?;
        let kept: Vec<usize> = passing.ones().take(self.rows_left).collect();
        self.rows_left -= kept.len();
        self.positions.clear();
        let positions = rows.iter().enumerate().filter(|&(index, _)| passing.get(index));
        self.positions.extend(positions.map(|(_, row)| row).take(kept.len()));
        self.passed.clear();
        self.passed.gather(converted, &kept)
    }
}

fn sources(stored: &mut Column, is_table: bool) -> Sources<'_> {
    let len = stored.len();
    if is_table { Sources::children(stored, len) } else { Sources::bare(stored) }
}

/// Takes the conjuncts that test a part of a variant's path out of `optional`. Returns those that
/// test nothing else, and only columns whose paths `nodes` read.
fn take_path_tests(optional: &mut Option<Filter>, nodes: &[Node]) -> Option<Filter> {
    let holder = |column: &FieldPath| match &column.0[..] {
        [FieldRef::Name(name), FieldRef::Name(path), _] if path.starts_with('$') => {
            Some(nodes.iter().any(|node| *node.name == **name && node.stored_paths().is_some()))
        }
        _ => None,
    };
    let (mut pending, mut on_paths, mut others) = (vec![optional.take()?], Vec::new(), Vec::new());
    while let Some(mut filter) = pending.pop() {
        if let Filter::And(parts) = filter {
            pending.extend(parts.into_iter().rev());
            continue;
        }
        let are_read: Vec<_> = filter.columns_mut().iter().map(|column| holder(column)).collect();
        if are_read.iter().all(Option::is_none) {
            others.push(filter);
        } else if are_read.iter().all(|&is_read| is_read == Some(true)) {
            on_paths.push(filter);
        }
    }
    *optional = Some(Filter::And(others));
    (!on_paths.is_empty()).then_some(Filter::And(on_paths))
}

/// Rewrites the filters of `options` onto stored values, and returns what is left to test.
fn rewrite_filters(rewriter: &Rewriter, options: &mut ScanOptions) -> Result<Option<Filter>> {
    let (mut pending, mut stored, mut inexact) =
        (Vec::from_iter(options.filter.take()), vec![], vec![]);
    while let Some(filter) = pending.pop() {
        if let Filter::And(parts) = filter {
            pending.extend(parts.into_iter().rev());
            continue;
        }
        let rewritten = rewriter.rewrite(&filter)?;
        stored.push(rewritten.filter);
        if !rewritten.is_exact {
            let (rows, possible) = (&mut options.rows, rewriter.possible_rows(&filter)?);
            if rows.start <= rows.end {
                rows.start = rows.start.max(possible.start);
                rows.end = rows.end.min(possible.end).max(rows.start);
            }
            inexact.push(filter);
        }
    }
    if let Some(optional) = &mut options.optional_filter {
        // It may keep more rows than it says, so an inexact form serves.
        *optional = rewriter.rewrite(optional)?.filter;
    }
    options.filter = (!stored.is_empty()).then_some(Filter::And(stored));
    Ok((!inexact.is_empty() && !options.prune_only).then_some(Filter::And(inexact)))
}

/// What to scan of a file that is one bare column. Each of several readers needs its own copy.
fn bare_projection(nodes: &mut [Node], memory: &Memory) -> Result<Projection> {
    match &mut plan::stored_fields(nodes)[..] {
        [only] => Ok(only.projection.clone()),
        all => all.iter_mut().try_for_each(|f| f.project_later(memory)).map(|()| Projection::All),
    }
}

/// The bytes that the constants among `nodes` add to each row.
fn constant_bytes(nodes: &[Node], keeps_dictionaries: bool) -> usize {
    let bytes = |node: &Node| match &node.action {
        Action::Repeat(value) => value.row_bytes(keeps_dictionaries),
        _ => constant_bytes(node.parts(), keeps_dictionaries),
    };
    nodes.iter().map(bytes).sum()
}
