//! Shredding whole variants in Parquet's way, into typed columns that the data suggests.

mod shape;

use self::shape::Shape;
use crate::bitmap::Bitmap;
use crate::column::{Column, Data, List, Offsets, Struct};
use crate::dtype::{DType, Field, Kind};
use crate::encoding::parquet_variant;
use crate::error::{ErrorKind, Result, ensure};
use crate::memory::Memory;
use crate::variant::{Builder, LeafType, Members, Stored, Value};
use crate::wire::array::ArrayNode;

/// Variants with a typed part, from which each value comes back with its own type and scale.
pub(super) struct Shredded {
    pub(super) variants: Column,
    numbers_are_shortest: bool,
}

impl Shredded {
    /// The node that `compress` makes of the variants, with what a reader needs to know of them.
    pub(super) fn encode(
        &self,
        compress: impl FnOnce(&Column) -> Result<ArrayNode>,
    ) -> Result<ArrayNode> {
        let mut node = compress(&self.variants)?;
        if self.numbers_are_shortest {
            parquet_variant::note_shortest_numbers(&mut node);
        }
        Ok(node)
    }
}

/// `None` if `chunk` holds no whole variants, if nothing in them is worth shredding, or if one is
/// malformed, whose bytes then stay as they are.
pub(super) fn shred(chunk: &Column) -> Result<Option<Shredded>> {
    if *chunk.dtype().kind() != Kind::Variant || chunk.structure().fields.len() > 2 {
        return Ok(None);
    }
    let shred = |(shape, numbers_are_shortest)| {
        Ok(Shredded {
            variants: shred_as(&shape, numbers_are_shortest, chunk)?,
            numbers_are_shortest,
        })
    };
    let shredded = Shape::of(chunk).and_then(|shape| shape.map(shred).transpose());
    match shredded {
        Err(error)
            if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported)
                || error.may_fit_in_parts() =>
        {
            Ok(None)
        }
        shredded => shredded,
    }
}

fn shred_as(shape: &Shape, numbers_are_shortest: bool, chunk: &Column) -> Result<Column> {
    let (memory, stored) = (chunk.memory(), &chunk.structure().fields);
    let (mut root, mut builder) =
        (Parts::new(shape, numbers_are_shortest, memory), Builder::new(memory));
    for row in (0..chunk.len()).filter(|&row| chunk.is_valid(row)) {
        match chunk.variant_at(row)? {
            Some(variant) => root.add(row, variant, &mut builder)?,
            None => root.add_untyped(row, stored[1].strings().get(row))?,
        }
    }
    let (mut metadata, [value, typed]) = (stored[0].empty_like(), root.finish(chunk.len())?);
    metadata.append(&stored[0], 0..chunk.len())?;
    let parts = Data::Struct(Struct::whole(vec![metadata, value, typed]));
    let mut shredded = Column::from_data(chunk.dtype().clone(), parts, memory);
    shredded.mask_like(0, chunk);
    Ok(shredded)
}

/// The `value` and `typed_value` at one path. Each is null in the rows that it has skipped.
struct Parts<'s> {
    value: Column,
    typed: Typed<'s>,
}

enum Typed<'s> {
    Leaf { leaf: LeafType, numbers_are_shortest: bool, column: Column },
    Object { valid: Bitmap, fields: Vec<(&'s str, Parts<'s>)> },
    Array { valid: Bitmap, offsets: Offsets, elements: Box<Parts<'s>> },
}

impl<'s> Parts<'s> {
    fn new(shape: &'s Shape, numbers_are_shortest: bool, memory: &Memory) -> Self {
        let typed = match shape {
            &Shape::Leaf(leaf) => Typed::Leaf {
                leaf,
                numbers_are_shortest,
                column: Column::new(&leaf.dtype(), memory),
            },
            Shape::Object(fields) => Typed::Object {
                valid: Bitmap::new(),
                fields: fields
                    .iter()
                    .map(|(name, shape)| (&**name, Self::new(shape, numbers_are_shortest, memory)))
                    .collect(),
            },
            Shape::Array(element) => Typed::Array {
                valid: Bitmap::new(),
                offsets: Offsets::new(memory),
                elements: Box::new(Self::new(element, numbers_are_shortest, memory)),
            },
        };
        Self { value: Column::new(&DType::optional(Kind::Binary), memory), typed }
    }

    fn add<'a>(&mut self, row: usize, stored: Stored<'a>, builder: &mut Builder<'a>) -> Result<()> {
        match (&mut self.typed, stored.members()?) {
            (Typed::Leaf { leaf, numbers_are_shortest, column }, None) => {
                if let Some(value) =
                    Value::of(stored).and_then(|value| value.shredded(*leaf, *numbers_are_shortest))
                {
                    column.pad_to(row)?;
                    return column.push_value(value);
                }
            }
            (Typed::Object { valid, fields }, Some(members)) if stored.is_object() => {
                mark(valid, row);
                if add_fields(fields, row, members, builder)? == members.len {
                    return Ok(());
                }
                builder.restart(stored.names);
                let object = builder.open();
                for index in 0..members.len {
                    let name = members.name(index)?;
                    if find(fields, name, 0).is_none() {
                        builder.field(name)?;
                        builder.copy(members.value(index)?)?;
                    }
                }
                builder.close_object_with(object, None)?;
                return self.add_untyped(row, builder.finish()?.1);
            }
            (Typed::Array { valid, offsets, elements }, Some(members)) if !stored.is_object() => {
                members.check_disjoint()?;
                let first = offsets.end();
                offsets.extend_lengths(std::iter::repeat_n(0, row - valid.len()))?;
                offsets.extend_lengths(std::iter::once(members.len))?;
                mark(valid, row);
                return (0..members.len).try_for_each(|index| {
                    elements.add(first + index, members.value(index)?, builder)
                });
            }
            _ => {}
        }
        self.add_untyped(row, stored.bytes)
    }

    fn add_untyped(&mut self, row: usize, bytes: &[u8]) -> Result<()> {
        self.value.pad_to(row)?;
        self.value.strings_mut()?.push(bytes)
    }

    /// The rows up to the last that has been added.
    fn rows(&self) -> usize {
        self.value.len().max(match &self.typed {
            Typed::Leaf { column, .. } => column.len(),
            Typed::Object { valid, .. } | Typed::Array { valid, .. } => valid.len(),
        })
    }

    /// The two columns, of `len` rows.
    fn finish(self, len: usize) -> Result<[Column; 2]> {
        let Self { mut value, typed } = self;
        value.pad_to(len)?;
        let memory = value.memory();
        let (kind, data, mut valid) = match typed {
            Typed::Leaf { mut column, .. } => return column.pad_to(len).map(|()| [value, column]),
            Typed::Object { valid, fields } => {
                let fields =
                    fields.into_iter().map(|(name, parts)| Ok((name, parts.into_member(len)?)));
                let (kind, data) = structure(fields.collect::<Result<_>>()?);
                (kind, data, valid)
            }
            Typed::Array { valid, mut offsets, elements } => {
                offsets.extend_lengths(std::iter::repeat_n(0, len - valid.len()))?;
                let elements = Box::new(elements.into_member(offsets.end())?);
                (
                    Kind::List(elements.dtype().clone().into()),
                    Data::List(List { offsets, elements }),
                    valid,
                )
            }
        };
        valid.extend_constant(len - valid.len(), false);
        let mut typed = Column::from_data(DType::optional(kind), data, memory);
        typed.mask(0, &valid);
        Ok([value, typed])
    }

    /// The struct of the two columns, which a field or an element is.
    fn into_member(self, len: usize) -> Result<Column> {
        let [value, typed] = self.finish(len)?;
        let memory = value.memory().clone();
        let (kind, data) = structure(vec![("value", value), ("typed_value", typed)]);
        Ok(Column::from_data(DType::required(kind), data, &memory))
    }
}

/// Adds those of an object's `members` that are among `fields`, and returns how many.
fn add_fields<'a>(
    fields: &mut [(&str, Parts)],
    row: usize,
    members: Members<'a>,
    builder: &mut Builder<'a>,
) -> Result<usize> {
    members.check_disjoint()?;
    let (mut count, mut next) = (0, 0);
    for index in 0..members.len {
        if let Some(position) = find(fields, members.name(index)?, next) {
            let parts = &mut fields[position].1;
            ensure!(parts.rows() <= row, Corrupt, "a variant object has two fields of one name");
            parts.add(row, members.value(index)?, builder)?;
            (count, next) = (count + 1, position + 1);
        }
    }
    Ok(count)
}

/// The position of the field `name`. Members come in order too, so that is often the `likely` one.
fn find(fields: &[(&str, Parts)], name: &[u8], likely: usize) -> Option<usize> {
    if fields.get(likely).is_some_and(|(field, _)| field.as_bytes() == name) {
        return Some(likely);
    }
    fields.binary_search_by_key(&name, |(field, _)| field.as_bytes()).ok()
}

/// Makes `row` valid, and those that were skipped null.
fn mark(valid: &mut Bitmap, row: usize) {
    valid.extend_constant(row - valid.len(), false);
    valid.push(true);
}

fn structure(columns: Vec<(&str, Column)>) -> (Kind, Data) {
    let fields =
        columns.iter().map(|(name, column)| Field::new(*name, column.dtype().clone())).collect();
    let columns = columns.into_iter().map(|(_, column)| column).collect();
    (Kind::Struct(fields), Data::Struct(Struct::whole(columns)))
}
