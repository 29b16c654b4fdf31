//! Whether a type can be written, and whether a batch has it.

use std::collections::HashSet;
use std::mem::discriminant;

use crate::column::{Column, Data};
use crate::dtype::{DType, Field, Kind};
use crate::edition::{Editions, IdKind};
use crate::encoding::structure;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::limits::{DTYPE_DEPTH, DTYPE_NODES};

/// The reference gives this name to a struct's validity.
const RESERVED_NAME: &str = "$__vortex_validity";

/// Refuses a type that is not valid, that the reference cannot read, or that `editions` lack.
pub(super) fn check_dtype(dtype: &DType, editions: &Editions) -> Result<()> {
    check_node(dtype, editions, 1, &mut 0)?;
    dtype.validate(true).map_err(|error| error.with_kind(ErrorKind::InvalidArgument))
}

fn check_node(dtype: &DType, editions: &Editions, depth: usize, nodes: &mut usize) -> Result<()> {
    *nodes += 1;
    DTYPE_DEPTH.check(depth)?;
    DTYPE_NODES.check(*nodes)?;
    let needed = match dtype.kind() {
        Kind::FixedSizeList(..) => Some((IdKind::Encoding, "vortex.fixed_size_list")),
        Kind::Map { .. } => Some((IdKind::Encoding, "vortex.map")),
        Kind::Union { .. } => Some((IdKind::Encoding, "vortex.union")),
        Kind::Variant => Some((IdKind::Encoding, "vortex.parquet.variant")),
        Kind::Extension(extension) => Some((IdKind::Extension, &*extension.id)),
        _ => None,
    };
    needed.map_or(Ok(()), |(kind, id)| editions.require(kind, id))?;
    if let (Kind::Struct(fields), true) = (dtype.kind(), dtype.is_nullable()) {
        structure::check_nulls_are_readable(fields, editions.oldest_reader())?;
    }
    let mut check = |child: &DType| check_node(child, editions, depth + 1, nodes);
    match dtype.kind() {
        Kind::Struct(fields) | Kind::Union { variants: fields, .. } => {
            let mut names = HashSet::new();
            fields.iter().try_for_each(|Field { name, dtype }| {
                check_name(name, &mut names)
                    .and_then(|()| check(dtype))
                    .map_err(|error| in_column(error, name))
            })
        }
        Kind::List(element) | Kind::FixedSizeList(element, _) => check(element),
        Kind::Map { key, value, .. } => check(key).and_then(|()| check(value)),
        Kind::Extension(extension) => check(&extension.storage),
        _ => Ok(()),
    }
}

pub(super) fn is_valid_name(name: &str) -> bool {
    check_name(name, &mut HashSet::new()).is_ok()
}

fn check_name<'a>(name: &'a str, earlier: &mut HashSet<&'a str>) -> Result<()> {
    ensure!(earlier.insert(name), InvalidArgument, "the name is used twice");
    ensure!(!name.contains('\0'), InvalidArgument, "a name cannot hold a NUL character");
    ensure!(name != RESERVED_NAME, InvalidArgument, "the name is reserved by the format");
    Ok(())
}

pub(super) fn in_column(error: Error, name: &str) -> Error {
    error.within(format_args!("column {name:?}"))
}

/// Names child `index` of a value of `dtype` in an error, if that child has a name.
pub(super) fn in_child(error: Error, dtype: &DType, index: usize) -> Error {
    match dtype.storage().kind() {
        Kind::Struct(fields) | Kind::Union { variants: fields, .. } => {
            in_column(error, &fields[index].name)
        }
        _ => error,
    }
}

/// Checks that `batch` holds values of the type of `form`, nullability apart, and that its parts
/// agree in length. Anyone can put a column together, so nothing else may be assumed of it.
pub(super) fn check_batch(batch: &Column, form: &Column) -> Result<()> {
    let (given, wanted) = (batch.dtype(), form.dtype());
    let children = batch.data().children();
    ensure!(
        same_kind(given, wanted),
        InvalidArgument,
        "the batch holds {given} where the schema has {wanted}"
    );
    ensure!(
        *wanted.storage().kind() != Kind::Variant || children.len() == form.data().children().len(),
        InvalidArgument,
        "a variant needs its metadata and value, and the same shredding in every batch"
    );
    let all_have = |len: usize| children.iter().all(|child| child.len() == len);
    let is_whole = match (batch.data(), form.data()) {
        (Data::Fixed(fixed), Data::Fixed(form)) => {
            fixed.width == form.width && fixed.values.len().is_multiple_of(form.width)
        }
        (Data::Strings(strings), Data::Strings(_)) => strings.offsets.end() <= strings.bytes.len(),
        (Data::Dictionary(dictionary), Data::Strings(_)) => {
            check_batch(&dictionary.values, form)?;
            let last = dictionary.codes.typed::<u32>().iter().copied().max();
            matches!(dictionary.values.data(), Data::Strings(_))
                && last.is_none_or(|last| (last as usize) < dictionary.values.len())
        }
        (Data::List(list), Data::List(_)) => list.offsets.end() <= list.elements.len(),
        (Data::FixedList(list), Data::FixedList(form)) => {
            list.size == form.size && all_have(list.len.saturating_mul(list.size))
        }
        (data, form) => discriminant(data) == discriminant(form) && all_have(batch.len()),
    };
    ensure!(
        is_whole && children.len() == form.data().children().len(),
        InvalidArgument,
        "the parts of the batch do not make {} values of {wanted}",
        batch.len()
    );
    children.iter().zip(form.data().children()).enumerate().try_for_each(
        |(index, (child, form))| {
            check_batch(child, form).map_err(|error| in_child(error, wanted, index))
        },
    )
}

/// Whether two types are the same but for their nullability and the types of their children.
fn same_kind(one: &DType, other: &DType) -> bool {
    let same_names = |one: &[Field], other: &[Field]| {
        one.iter().map(|field| &field.name).eq(other.iter().map(|field| &field.name))
    };
    match (one.kind(), other.kind()) {
        (Kind::Struct(one), Kind::Struct(other)) => same_names(one, other),
        (Kind::List(_), Kind::List(_)) | (Kind::Map { .. }, Kind::Map { .. }) => true,
        (Kind::FixedSizeList(_, one), Kind::FixedSizeList(_, other)) => one == other,
        (Kind::Union { variants, type_ids }, Kind::Union { variants: other, type_ids: ids }) => {
            same_names(variants, other) && type_ids == ids
        }
        (Kind::Extension(one), Kind::Extension(other)) => {
            (&one.id, &one.metadata) == (&other.id, &other.metadata)
                && same_kind(&one.storage, &other.storage)
        }
        (one, other) => one == other,
    }
}
