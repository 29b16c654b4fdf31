//! Small tables and files for the tests to scan.

use std::sync::Arc;

use gyre::column::{Data, Struct};
use gyre::write::{Composer, StreamWriter, WriteOptions};
use gyre::{
    Bytes, Column, DType, Editions, Field, File, Kind, LayoutTree, Memory, OpenOptions, PType,
    Scalar,
};

pub fn column(dtype: DType, values: impl IntoIterator<Item = Scalar>) -> Column {
    let mut column = Column::new(&dtype, &Memory::unlimited());
    values.into_iter().for_each(|value| column.append_scalar(&value, 1).unwrap());
    column
}

pub fn longs(values: impl IntoIterator<Item = i64>) -> Column {
    let mut column = Column::new(&DType::primitive(PType::I64, false), &Memory::unlimited());
    column.fixed_mut().unwrap().values.extend(&values.into_iter().collect::<Vec<_>>()).unwrap();
    column
}

/// Numbers that do not compress.
pub fn noise(seed: u64, rows: usize) -> Column {
    use rand::{Rng, SeedableRng};
    longs(rand::rngs::SmallRng::seed_from_u64(seed).random_iter().take(rows))
}

pub fn texts(values: impl IntoIterator<Item = impl AsRef<str>>) -> Column {
    let mut column = Column::new(&DType::required(Kind::Utf8), &Memory::unlimited());
    values
        .into_iter()
        .for_each(|text| column.strings_mut().unwrap().push(text.as_ref().as_bytes()).unwrap());
    column
}

pub fn table<Name: Into<Arc<str>>>(columns: impl IntoIterator<Item = (Name, Column)>) -> Column {
    let (fields, columns): (Vec<_>, _) = columns
        .into_iter()
        .map(|(name, column)| (Field::new(name, column.dtype().clone()), column))
        .unzip();
    Column::from_data(
        DType::structure(fields, false),
        Data::Struct(Struct::whole(columns)),
        &Memory::unlimited(),
    )
}

pub fn write(table: &Column, options: &WriteOptions) -> Bytes {
    let mut bytes = Vec::new();
    let mut writer = StreamWriter::new(&mut bytes, table.dtype(), options).unwrap();
    writer.write(table).unwrap();
    writer.finish().unwrap();
    bytes.into()
}

/// A file with the layout tree that `build` makes, in any ids and with no checksums.
pub fn compose(
    dtype: &DType,
    build: impl FnOnce(&mut Composer<&mut Vec<u8>>) -> LayoutTree,
) -> Bytes {
    let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
    (options.editions, options.checksums) = (Editions::NONE, false);
    let mut composer = Composer::new(&mut bytes, dtype, &options).unwrap();
    let root = build(&mut composer);
    composer.finish(root).unwrap();
    bytes.into()
}

pub fn open(bytes: &Bytes) -> File {
    File::open(Arc::new(bytes.clone()), "test.vortex", &OpenOptions::default()).unwrap()
}
