//! The writers of a file's columns, in the shape of its layout: structs split by field, and every
//! other type is one column of chunks under a zone map.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::chunks::Chunks;
use super::compressors::CompressorFactory;
use super::options::{ColumnOptions, LayoutOptions, WriteOptions};
use super::output::{Output, SegmentRole};
use super::schema::{in_child, in_column};
use super::statistics::column::ColumnStatistics;
use super::statistics::zones::Zones;
use super::threads::Threads;
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::dtype::{DType, Field, Kind};
use crate::edition::{Editions, IdKind};
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::readable_since;
use crate::stats::Statistics;
use crate::wire::layout::LayoutTree;

/// What all columns of a file use.
#[derive(Debug)]
pub(super) struct Context {
    pub(super) layout: LayoutOptions,
    pub(super) editions: Editions,
    pub(super) shred_variants: bool,
    pub(super) memory: Memory,
    /// For columns with no options of their own.
    pub(super) compressors: CompressorFactory,
    /// Every filter decodes its column's zone map first, so those stay light unless the file is compact.
    pub(super) zone_compressors: CompressorFactory,
    /// The bytes that one column may keep from stripe to stripe.
    pub(super) column_share: usize,
    pub(super) output: Output,
    pub(super) threads: Option<Arc<dyn Threads>>,
}

impl Context {
    pub(super) fn target(&mut self) -> Target<'_> {
        let (layout, column_share) = (self.layout, self.column_share);
        Target { layout, column_share, output: Mutex::new(&mut self.output) }
    }
}

/// What encoding a chunk needs of the [`Context`], which several threads can share. The order in
/// which columns add their segments has no effect on the file.
pub(super) struct Target<'a> {
    pub(super) layout: LayoutOptions,
    pub(super) column_share: usize,
    pub(super) output: Mutex<&'a mut Output>,
}

/// The writer of one field, or of the root.
#[derive(Debug)]
pub(super) enum Node {
    Struct { dtype: DType, nulls: u64, validity: Option<Box<Chunks>>, fields: Vec<Node> },
    Column { statistics: ColumnStatistics, zones: Option<Box<Zones>>, chunks: Box<Chunks> },
}

impl Node {
    pub(super) fn root(
        dtype: &DType,
        options: &WriteOptions,
        context: &mut Context,
    ) -> Result<Self> {
        let is_column = |name: &str| match dtype.kind() {
            Kind::Struct(fields) => fields.iter().any(|field| *field.name == *name),
            _ => name.is_empty(),
        };
        for (name, column) in &options.columns {
            ensure!(
                is_column(name),
                InvalidArgument,
                "there are options for {name:?}, but no such column"
            );
            ensure!(
                column.chunk_rows != Some(0),
                InvalidArgument,
                "column {name:?}: a chunk needs at least one row"
            );
        }
        let defaults = (&ColumnOptions::default(), &context.compressors.clone());
        let top_level =
            |name: &str, dtype: &DType, context: &mut Context| match options.columns.get(name) {
                Some(column) => {
                    let compressors = CompressorFactory::new(options, column)
                        .map_err(|error| in_column(error, name))?;
                    Ok(Self::new(dtype, true, (column, &compressors), context))
                }
                None => Ok(Self::new(dtype, true, defaults, context)),
            };
        match split_fields(dtype, &context.editions) {
            Some(fields) => {
                let validity = validity_writer(dtype, defaults, context);
                let fields =
                    fields.iter().map(|field| top_level(&field.name, &field.dtype, context));
                let mut fields: Vec<_> = fields.collect::<Result<_>>()?;
                for (node, field) in fields.iter_mut().zip(dtype.fields().into_iter().flatten()) {
                    if let (Self::Column { chunks, .. }, Kind::Variant) = (node, field.dtype.kind())
                    {
                        chunks.path_zones = validity.is_none().then(Default::default);
                    }
                }
                Ok(Self::Struct { dtype: dtype.clone(), nulls: 0, validity, fields })
            }
            None => {
                ensure!(
                    options.columns.is_empty() || !matches!(dtype.kind(), Kind::Struct(_)),
                    InvalidArgument,
                    "{} stores a nullable root whole, so its columns take no options",
                    context.editions
                );
                top_level("", dtype, context)
            }
        }
    }

    fn new(dtype: &DType, is_top_level: bool, choices: Choices, context: &mut Context) -> Self {
        if let Some(fields) = split_fields(dtype, &context.editions) {
            let validity = validity_writer(dtype, choices, context);
            let fields =
                fields.iter().map(|field| Self::new(&field.dtype, false, choices, context));
            return Self::Struct {
                dtype: dtype.clone(),
                nulls: 0,
                validity,
                fields: fields.collect(),
            };
        }
        let is_legacy = !context.editions.allows(IdKind::Layout, "vortex.zoned");
        Self::Column {
            statistics: ColumnStatistics::new(dtype, is_top_level),
            zones: Zones::new(dtype, context.layout.zone_rows, is_legacy).map(Box::new),
            chunks: Box::new(Chunks::new(dtype, choices.0, choices.1.clone(), context)),
        }
    }

    /// Has the statistics follow a type in which text fell back to binary.
    pub(super) fn retype(&mut self, stored: &DType) {
        match self {
            Self::Struct { fields, .. } => {
                let fields = fields.iter_mut().zip(stored.fields().into_iter().flatten());
                fields.for_each(|(node, field)| node.retype(&field.dtype));
            }
            Self::Column { statistics, .. } => statistics.retype(stored),
        }
    }

    /// Takes in the statistics of a stage, whose rows lie in one zone.
    pub(super) fn measure(&mut self, stage: &Column, context: &mut Context) -> Result<()> {
        match self {
            Self::Struct { nulls, fields, .. } => {
                *nulls += stage.null_count() as u64;
                let mut fields = fields.iter_mut().zip(stage.data().children());
                fields.try_for_each(|(field, stage)| field.measure(stage, context))
            }
            Self::Column { statistics, zones, chunks } => {
                let (figures, role) = (statistics.add(stage), SegmentRole::Zones(chunks.column));
                zones.as_mut().map_or(Ok(()), |zones| zones.add(&figures, role, context))
            }
        }
    }

    /// Takes in some of the rows of a stage.
    pub(super) fn add(
        &mut self,
        stage: &Column,
        rows: Range<usize>,
        context: &mut Context,
    ) -> Result<()> {
        match self {
            Self::Struct { dtype, validity, fields, .. } => {
                if let Some(validity) = validity {
                    let bits = stage.validity_of(rows.clone());
                    let bits = Data::Bool(bits.unwrap_or_else(|| Bitmap::filled(rows.len(), true)));
                    let bits =
                        Column::from_data(DType::required(Kind::Bool), bits, &context.memory);
                    validity.add(&bits, 0..rows.len(), context)?;
                }
                let mut fields = fields.iter_mut().zip(stage.data().children()).enumerate();
                fields.try_for_each(|(index, (field, stage))| {
                    field.add(stage, rows.clone(), context).map_err(|e| in_child(e, dtype, index))
                })
            }
            Self::Column { chunks, .. } => chunks.add(stage, rows, context),
        }
    }

    /// Calls `visit` for each column in order, with its zone map.
    pub(super) fn for_each_column<'a>(
        &'a mut self,
        visit: &mut dyn FnMut(&'a mut Chunks, Option<&Zones>) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Struct { dtype, validity, fields, .. } => {
                validity.as_mut().map_or(Ok(()), |validity| visit(validity, None))?;
                fields.iter_mut().enumerate().try_for_each(|(index, field)| {
                    field.for_each_column(visit).map_err(|error| in_child(error, dtype, index))
                })
            }
            Self::Column { zones, chunks, .. } => visit(chunks, zones.as_deref()),
        }
    }

    /// Stores the zone maps of the paths in the root's variant columns, once all are flushed.
    pub(super) fn finish_path_zones(&mut self, output: &mut Output) -> Result<()> {
        let Self::Struct { fields, .. } = self else { return Ok(()) };
        for (position, field) in fields.iter_mut().enumerate() {
            if let Self::Column { chunks, .. } = field
                && let Some(maps) = chunks.path_zones.take()
            {
                maps.finish(position, output)?;
            }
        }
        Ok(())
    }

    /// The entry of a top-level column in the file's statistics.
    pub(super) fn statistics(&self) -> Statistics {
        match self {
            &Self::Struct { nulls, .. } => {
                Statistics { null_count: Some(nulls), ..Statistics::default() }
            }
            Self::Column { statistics, .. } => statistics.statistics(),
        }
    }

    /// The layout of the flushed `rows` at `path`. Each column's path, number and statistics go to
    /// `all_statistics`.
    pub(super) fn finish(
        self,
        rows: u64,
        path: &mut Vec<String>,
        all_statistics: &mut Vec<(Vec<String>, usize, ColumnStatistics)>,
        context: &mut Context,
    ) -> Result<LayoutTree> {
        match self {
            Self::Struct { dtype, validity, fields, .. } => {
                let mut children = Vec::from_iter(validity.map(|validity| validity.into_layout()));
                for (field, Field { name, .. }) in
                    fields.into_iter().zip(dtype.fields().into_iter().flatten())
                {
                    path.push(name.to_string());
                    children.push(field.finish(rows, path, all_statistics, context)?);
                    path.pop();
                }
                Ok(LayoutTree::new("vortex.struct", rows, children))
            }
            Self::Column { statistics, zones, chunks } => {
                let (column, data) = (chunks.column, chunks.into_layout());
                let layout = match zones {
                    Some(zones) => zones.finish(data, SegmentRole::Zones(column), context)?,
                    None => data,
                };
                all_statistics.push((path.clone(), column, statistics));
                Ok(layout)
            }
        }
    }
}

/// The options of a top-level column and the compressors that follow them.
type Choices<'a> = (&'a ColumnOptions, &'a CompressorFactory);

/// The fields of a struct that is stored field by field. Older readers know no validity child.
fn split_fields<'a>(dtype: &'a DType, editions: &Editions) -> Option<&'a [Field]> {
    let has_validity = editions.oldest_reader() >= readable_since::STRUCT_LAYOUT_VALIDITY;
    match dtype.kind() {
        Kind::Struct(fields) if has_validity || !dtype.is_nullable() => Some(fields),
        _ => None,
    }
}

fn validity_writer(
    dtype: &DType,
    (options, _): Choices,
    context: &mut Context,
) -> Option<Box<Chunks>> {
    let (bits, compressors) = (DType::required(Kind::Bool), context.compressors.clone());
    dtype.is_nullable().then(|| Box::new(Chunks::new(&bits, options, compressors, context)))
}
