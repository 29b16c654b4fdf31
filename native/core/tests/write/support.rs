//! Writing, reading and comparing columns.

use std::sync::Arc;

use gyre::column::Data;
use gyre::layout::LayoutNode;
use gyre::write::{StreamWriter, WriteOptions, WriteSummary};
use gyre::{Bytes, Column, File, Memory, OpenOptions, Scalar, ScanOptions};

pub use crate::tables::{column, is_same, longs, numbers, strings, structure, table};

pub fn options(change: impl FnOnce(&mut WriteOptions)) -> WriteOptions {
    let mut options = WriteOptions::default();
    change(&mut options);
    options
}

pub fn slice(column: &Column, rows: std::ops::Range<usize>) -> Column {
    let mut slice = column.empty_like();
    slice.append(column, rows).unwrap();
    slice
}

/// A finished file.
pub struct Written {
    pub bytes: Bytes,
    pub summary: WriteSummary,
}

pub fn write(rows: &Column, options: &WriteOptions) -> Written {
    let mut bytes = Vec::new();
    let mut writer = StreamWriter::new(&mut bytes, rows.dtype(), options).unwrap();
    writer.write(rows).unwrap();
    let summary = writer.finish().unwrap();
    assert_eq!((summary.rows, summary.bytes), (rows.len() as u64, bytes.len() as u64));
    Written { bytes: bytes.into(), summary }
}

/// The file that batches of `batch_rows` rows give, with its size asked for after each.
pub fn write_in_batches(rows: &Column, options: &WriteOptions, batch_rows: usize) -> Bytes {
    let mut bytes = Vec::new();
    let mut writer = StreamWriter::new(&mut bytes, rows.dtype(), options).unwrap();
    for start in (0..rows.len()).step_by(batch_rows) {
        writer.write(&slice(rows, start..rows.len().min(start + batch_rows))).unwrap();
        writer.estimated_size().unwrap();
    }
    writer.finish().unwrap();
    bytes.into()
}

pub fn open(bytes: &Bytes) -> gyre::Result<File> {
    let mut options = OpenOptions::default();
    options.allow_unknown = true;
    File::open(Arc::new(bytes.clone()), "written", &options)
}

impl Written {
    pub fn open(&self) -> File {
        open(&self.bytes).unwrap()
    }
}

pub fn read(file: &File) -> Column {
    let mut scan = file.scan(&ScanOptions::default()).unwrap();
    let mut rows = Column::new(file.dtype(), &Memory::unlimited());
    while let Some(batch) = scan.next_batch().unwrap() {
        rows.append(batch, 0..batch.len()).unwrap();
    }
    rows
}

pub fn scalars(column: &Column) -> impl Iterator<Item = Scalar> {
    (0..column.len()).map(|row| column.scalar(row).unwrap())
}

#[track_caller]
pub fn assert_same(actual: &Column, expected: &Column, case: &str) {
    assert_eq!((actual.dtype(), actual.len()), (expected.dtype(), expected.len()), "{case}");
    if actual.null_count() + expected.null_count() == 0 {
        match (actual.data(), expected.data()) {
            (Data::Fixed(a), Data::Fixed(b)) if a.values.bytes() == b.values.bytes() => return,
            (Data::Struct(a), Data::Struct(b)) => {
                return a.fields.iter().zip(&b.fields).for_each(|(a, b)| assert_same(a, b, case));
            }
            _ => {}
        }
    }
    for (row, (got, wanted)) in scalars(actual).zip(scalars(expected)).enumerate() {
        let dtype = expected.dtype();
        assert!(is_same(&got, &wanted), "{case}: row {row} of {dtype} is {got:?}, not {wanted:?}");
    }
}

pub fn children(node: &LayoutNode) -> Vec<&LayoutNode> {
    node.children().unwrap().into_iter().map(|(_, child)| child).collect()
}

/// The nodes at and below `node` that have this id, in pre-order.
pub fn nodes<'a>(node: &'a LayoutNode, id: &str) -> Vec<&'a LayoutNode> {
    let own = (*node.id().unwrap() == *id).then_some(node);
    own.into_iter().chain(children(node).into_iter().flat_map(|child| nodes(child, id))).collect()
}

/// The layout of a top-level column, without its zone map.
pub fn data_of(file: &File, column: usize) -> &LayoutNode {
    let node = children(file.layout())[column];
    if ["vortex.zoned", "vortex.stats"].contains(&&*node.id().unwrap()) {
        children(node)[0]
    } else {
        node
    }
}

/// The encodings of all arrays at and below `node`.
pub fn encodings(file: &File, node: &LayoutNode) -> std::collections::BTreeSet<String> {
    let flats = nodes(node, "vortex.flat").into_iter();
    let mut arrays: Vec<_> = flats.map(|flat| file.stored_array(flat).unwrap().unwrap()).collect();
    let mut ids = std::collections::BTreeSet::new();
    while let Some(array) = arrays.pop() {
        ids.insert(array.id.to_string());
        arrays.extend(array.children);
    }
    ids
}
