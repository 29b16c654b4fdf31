//! Takes, epochs and searches, held against a plain scan of random tables.

mod epochs;
mod searches;
mod takes;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gyre::dataset::{Cursor, Dataset, DatasetFile, OpenFile, Opener};
use gyre::write::{LayoutOptions, WriteOptions};
use gyre::{
    Bytes, Column, DType, File, Kind, OpenOptions, PType, ReadField, ReadSchema, RowSet, Scalar,
    ScanOptions, Selection,
};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::tables::{column, longs, table, texts, write};

const DIMENSIONS: usize = 37;

fn vector_type(ptype: PType) -> DType {
    DType::optional(Kind::List(DType::primitive(ptype, true).into()))
}

fn open(bytes: &Bytes, name: &str) -> gyre::Result<File> {
    File::open(Arc::new(bytes.clone()), name, &OpenOptions::default())
}

/// A dataset of files with different columns and deletes, and its rows as scans give them.
struct Sample {
    dataset: Dataset,
    open: Opener,
    opened: Arc<AtomicUsize>,
    /// Each is an id, a text and a vector.
    rows: Vec<Vec<Scalar>>,
}

impl Sample {
    fn random(rng: &mut SmallRng, open_files: usize) -> Self {
        let fields = vec![
            ReadField::stored("id", DType::primitive(PType::I64, false)),
            ReadField::stored("text", DType::optional(Kind::Utf8)),
            ReadField::stored("vector", vector_type(PType::F32)),
        ];
        let dtype = DType::structure(fields.iter().map(ReadField::field), false);
        let schema = Arc::new(ReadSchema { fields, ..ReadSchema::default() });
        let (mut contents, mut files, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..rng.random_range(1..7) {
            let count = [0, 1, 64, rng.random_range(2..700), rng.random_range(2..700)];
            let count = count[rng.random_range(0..count.len())];
            let bytes = random_file(rng, 1000 * number, count);
            let share = [0.0, 0.01, 0.5, 0.97, 1.0][rng.random_range(0..5)];
            let deleted: RowSet =
                (0..count as u64 + 70).filter(|_| rng.random_bool(share)).collect();
            let mut options = ScanOptions::default();
            options.schema = Some(schema.clone());
            options.selection = Selection::Exclude(deleted.clone());
            let mut scan = open(&bytes, "file").unwrap().scan(&options).unwrap();
            while let Some(batch) = scan.next_batch().unwrap() {
                rows.extend(rows_of(batch));
            }
            files.push(DatasetFile { rows: count as u64, bytes: bytes.len() as u64, deleted });
            contents.push(bytes);
        }
        let opened = Arc::new(AtomicUsize::new(0));
        let counter = opened.clone();
        let open = Arc::new(move |number: usize| {
            counter.fetch_add(1, Relaxed);
            Ok(OpenFile { file: open(&contents[number], "file")?, schema: schema.clone() })
        });
        Self { dataset: Dataset::new(dtype, files, open_files).unwrap(), open, opened, rows }
    }

    /// The indices of the next batch, whose rows are checked.
    fn next(&self, cursor: &mut Cursor) -> Option<Vec<u64>> {
        let rows = rows_of(cursor.next_batch(&self.open, drop).unwrap()?);
        assert!(rows.iter().eq(cursor.indices().iter().map(|&index| &self.rows[index as usize])));
        Some(cursor.indices().to_vec())
    }

    fn id(&self, index: u64) -> i128 {
        let Scalar::Int(id) = self.rows[index as usize][0] else { panic!("an id is an integer") };
        id
    }
}

fn random_file(rng: &mut SmallRng, first_id: i64, count: usize) -> Bytes {
    let ids = first_id..first_id + count as i64;
    let ptype = if rng.random() { PType::F16 } else { PType::F32 };
    let mut vector = |_| {
        // Small integers, so that sums are exact in any order and many rows tie.
        let kind = rng.random_range(0..40);
        let number = |at| match (kind, at, rng.random_range(-2..=2) as f32) {
            (1, 5, _) => Scalar::Null,
            (_, _, value) if ptype == PType::F16 => Scalar::F16(gyre::f16::from_f32(value)),
            (2, _, _) => Scalar::F32(0.0),
            (3, 7, _) => Scalar::F32(f32::NAN),
            (_, _, value) => Scalar::F32(value),
        };
        if kind == 0 { Scalar::Null } else { Scalar::List((0..DIMENSIONS).map(number).collect()) }
    };
    let mut columns = vec![
        ("vector", column(&vector_type(ptype), (0..count).map(&mut vector))),
        ("id", longs(ids.clone())),
    ];
    if rng.random_bool(0.7) {
        columns.push(("text", texts(ids.map(|id| format!("row {}", id % 300)))));
    }
    let mut options = WriteOptions::default();
    if rng.random() {
        options.layout = LayoutOptions::RANDOM_ACCESS;
    }
    write(&table(columns), &options)
}

fn rows_of(batch: &Column) -> Vec<Vec<Scalar>> {
    // NaN is not equal to itself, so it stands as a value that no row has.
    fn comparable(value: Scalar) -> Scalar {
        match value {
            Scalar::F32(number) if number.is_nan() => Scalar::Bool(false),
            Scalar::List(parts) => Scalar::List(parts.into_iter().map(comparable).collect()),
            other => other,
        }
    }
    let fields = &batch.structure().fields;
    let row = |row| fields.iter().map(|field| comparable(field.scalar(row).unwrap())).collect();
    (0..batch.len()).map(row).collect()
}

/// A dataset of whole files in memory.
fn of_tables(tables: &[Column], columns: Option<&[&str]>) -> gyre::Result<(Dataset, Opener)> {
    let files: Vec<_> = tables.iter().map(|rows| write(rows, &WriteOptions::default())).collect();
    Dataset::of_files(tables.len(), move |at| open(&files[at], &format!("file {at}")), columns, 4)
}
