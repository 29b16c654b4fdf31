//! Small tables and files for the tests.

use std::sync::Arc;

use gyre::column::{Data, Struct};
use gyre::write::{StreamWriter, WriteOptions};
use gyre::{Bytes, Column, DType, Field, File, Kind, Memory, OpenOptions, PType, Scalar};

pub fn column(dtype: &DType, values: impl IntoIterator<Item = Scalar>) -> Column {
    let mut column = Column::new(dtype, &Memory::unlimited());
    values.into_iter().for_each(|value| column.append_scalar(&value, 1).unwrap());
    column
}

/// A column of `dtype`, whose values are numbers of the type `T`.
pub fn numbers<T: bytemuck::Pod>(dtype: &DType, values: impl IntoIterator<Item = T>) -> Column {
    let mut column = Column::new(dtype, &Memory::unlimited());
    column.fixed_mut().unwrap().values.extend(&Vec::from_iter(values)).unwrap();
    column
}

pub fn longs(values: impl IntoIterator<Item = i64>) -> Column {
    numbers(&DType::primitive(PType::I64, false), values)
}

pub fn strings(kind: Kind, values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Column {
    let mut column = Column::new(&DType::required(kind), &Memory::unlimited());
    let strings = column.strings_mut().unwrap();
    values.into_iter().for_each(|value| strings.push(value.as_ref()).unwrap());
    column
}

pub fn structure<Name: Into<Arc<str>>>(
    fields: impl IntoIterator<Item = (Name, Column)>,
    nullable: bool,
) -> Column {
    let field = |(name, column): (Name, Column)| (Field::new(name, column.dtype().clone()), column);
    let (fields, columns): (Vec<_>, _) = fields.into_iter().map(field).unzip();
    let data = Data::Struct(Struct::whole(columns));
    Column::from_data(DType::structure(fields, nullable), data, &Memory::unlimited())
}

pub fn table<Name: Into<Arc<str>>>(columns: impl IntoIterator<Item = (Name, Column)>) -> Column {
    structure(columns, false)
}

/// Numbers that do not compress.
pub fn noise(seed: u64, rows: usize) -> Column {
    use rand::{Rng, SeedableRng};
    longs(rand::rngs::SmallRng::seed_from_u64(seed).random_iter().take(rows))
}

pub fn texts(values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Column {
    strings(Kind::Utf8, values)
}

/// Equality in which floats are compared by their bits.
pub fn is_same(one: &Scalar, other: &Scalar) -> bool {
    match (one, other) {
        (Scalar::F16(one), Scalar::F16(other)) => one.to_bits() == other.to_bits(),
        (Scalar::F32(one), Scalar::F32(other)) => one.to_bits() == other.to_bits(),
        (Scalar::F64(one), Scalar::F64(other)) => one.to_bits() == other.to_bits(),
        (Scalar::List(one), Scalar::List(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Scalar::Union(tag, one), Scalar::Union(other_tag, other)) => {
            tag == other_tag && is_same(one, other)
        }
        _ => one == other,
    }
}

pub fn write(table: &Column, options: &WriteOptions) -> Bytes {
    let mut bytes = Vec::new();
    let mut writer = StreamWriter::new(&mut bytes, table.dtype(), options).unwrap();
    writer.write(table).unwrap();
    writer.finish().unwrap();
    bytes.into()
}

/// Opens a mapped copy of `bytes`.
pub fn map(bytes: &[u8]) -> File {
    let mut file = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut file, bytes).unwrap();
    let source = gyre::LocalFile::mapped(&file).unwrap();
    File::open(Arc::new(source), "test.vortex", &OpenOptions::default()).unwrap()
}

pub fn open(bytes: &Bytes) -> File {
    File::open(Arc::new(bytes.clone()), "test.vortex", &OpenOptions::default()).unwrap()
}
