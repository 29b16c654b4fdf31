//! The FlatBuffers form of a dtype.

use std::sync::Arc;

use super::table::{Builder, Built, Table, build_buffer, build_table, push_offset, required, slot};
use crate::dtype::{DType, Extension, Field, Kind, PType};
use crate::error::{Result, ensure, error};
use crate::limits::{DTYPE_DEPTH, DTYPE_NODES};

/// Parses a dtype buffer. The result still needs [`DType::validate`].
pub(crate) fn decode(buffer: &[u8]) -> Result<DType> {
    Parser { nodes: 0, allowance: SHARING * buffer.len() }.dtype(Some(Table::root(buffer)?), 1)
}

/// How many times its own size a buffer may stand for, by sharing tables and strings.
const SHARING: usize = 16;

/// The fewest bytes that a dtype takes when nothing is shared.
const NODE_BYTES: usize = 16;

/// Counts what it builds, because tables and strings can be shared any number of times.
struct Parser {
    nodes: usize,
    allowance: usize,
}

impl Parser {
    fn dtype(&mut self, table: Option<Table>, depth: usize) -> Result<DType> {
        self.nodes += 1;
        DTYPE_NODES.check(self.nodes)?;
        DTYPE_DEPTH.check(depth)?;
        self.spend(NODE_BYTES)?;
        let table = required(table, "type of a field or element")?;
        let member = required(table.table(1)?, "body of a dtype")?;
        let mut child = |slot| self.dtype(member.table(slot)?, depth + 1).map(Arc::new);
        let (kind, nullable_slot) = match table.number::<u8>(0)? {
            1 => return Ok(DType::optional(Kind::Null)),
            2 => (Kind::Bool, 0),
            3 => (Kind::Primitive(PType::try_from(u32::from(member.number::<u8>(0)?))?), 1),
            4 => (Kind::Decimal { precision: member.number(0)?, scale: member.number(1)? }, 2),
            5 => (Kind::Utf8, 0),
            6 => (Kind::Binary, 0),
            7 => (Kind::Struct(self.fields(member, depth)?), 2),
            8 => (Kind::List(child(0)?), 1),
            9 => {
                let storage = Arc::unwrap_or_clone(child(1)?);
                let id = self.copy(required(member.string(0)?, "id of an extension type")?)?.into();
                let metadata = self.copy(member.bytes(2)?)?.to_vec();
                return Ok(Extension { id, storage, metadata }.into());
            }
            10 => (Kind::FixedSizeList(child(0)?, member.number(1)?), 2),
            11 => (Kind::Variant, 0),
            12 => {
                let variants = self.fields(member, depth)?;
                (Kind::Union { variants, type_ids: self.copy(member.bytes(2)?)?.into() }, 3)
            }
            13 => (Kind::Map { key: child(0)?, value: child(1)?, keys_sorted: member.flag(2)? }, 3),
            14 => {
                return Err(error!(
                    Unsupported,
                    "fixed-size binary is a dtype of an unstable edition"
                ));
            }
            0 => return Err(error!(Corrupt, "a dtype has no kind")),
            tag => return Err(error!(Unsupported, "unknown dtype tag {tag}")),
        };
        Ok(DType::new(kind, member.flag(nullable_slot)?))
    }

    fn fields(&mut self, member: Table, depth: usize) -> Result<Arc<[Field]>> {
        let (names, dtypes) = (member.strings(0)?, member.tables(1)?);
        ensure!(names.len() == dtypes.len(), Corrupt, "field names and types differ in number");
        let field = |(name, dtype): (Result<&str>, _)| {
            Ok(Field::new(self.copy(name?)?, self.dtype(Some(dtype), depth + 1)?))
        };
        names.zip(dtypes).map(field).collect()
    }

    fn copy<'a, T: ?Sized>(&mut self, bytes: &'a T) -> Result<&'a T> {
        self.spend(size_of_val(bytes)).map(|()| bytes)
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        let left = self.allowance.checked_sub(bytes);
        self.allowance = left.ok_or_else(|| error!(Corrupt, "the type repeats its own nodes"))?;
        Ok(())
    }
}

/// Builds a dtype buffer.
pub(crate) fn encode(dtype: &DType) -> Vec<u8> {
    build_buffer(|builder| build(builder, dtype))
}

fn build(builder: &mut Builder, dtype: &DType) -> Built {
    // A member's offset fields take its first slots, and `nullable` its last.
    let mut offsets = Vec::new();
    let mut build_fields = |builder: &mut Builder, fields: &[Field]| {
        let names: Vec<_> = fields.iter().map(|field| builder.create_string(&field.name)).collect();
        let dtypes: Vec<_> = fields.iter().map(|field| build(builder, &field.dtype)).collect();
        offsets.push(builder.create_vector(&names).as_union_value());
        offsets.push(builder.create_vector(&dtypes).as_union_value());
    };
    let (tag, nullable_slot): (u8, _) = match dtype.kind() {
        Kind::Null => (1, None),
        Kind::Bool => (2, Some(0)),
        Kind::Primitive(_) => (3, Some(1)),
        Kind::Decimal { .. } => (4, Some(2)),
        Kind::Utf8 => (5, Some(0)),
        Kind::Binary => (6, Some(0)),
        Kind::Struct(fields) => {
            build_fields(builder, fields);
            (7, Some(2))
        }
        Kind::List(element) => {
            offsets.push(build(builder, element).as_union_value());
            (8, Some(1))
        }
        Kind::Extension(extension) => {
            offsets.push(builder.create_string(&extension.id).as_union_value());
            offsets.push(build(builder, &extension.storage).as_union_value());
            offsets.push(builder.create_vector(&extension.metadata).as_union_value());
            (9, None)
        }
        Kind::FixedSizeList(element, _) => {
            offsets.push(build(builder, element).as_union_value());
            (10, Some(2))
        }
        Kind::Variant => (11, Some(0)),
        Kind::Union { variants, type_ids } => {
            build_fields(builder, variants);
            offsets.push(builder.create_vector(type_ids).as_union_value());
            (12, Some(3))
        }
        Kind::Map { key, value, .. } => {
            offsets.extend([build(builder, key), build(builder, value)].map(Built::as_union_value));
            (13, Some(3))
        }
    };
    let member = build_table(builder, |builder| {
        (0..).zip(offsets).for_each(|(index, offset)| push_offset(builder, index, Some(offset)));
        match *dtype.kind() {
            Kind::Primitive(ptype) => builder.push_slot(slot(0), ptype as u8, 0),
            Kind::Decimal { precision, scale } => {
                builder.push_slot(slot(0), precision, 0);
                builder.push_slot(slot(1), scale, 0);
            }
            Kind::FixedSizeList(_, size) => builder.push_slot(slot(1), size, 0),
            Kind::Map { keys_sorted, .. } => builder.push_slot(slot(2), keys_sorted, false),
            _ => {}
        }
        if let Some(index) = nullable_slot {
            builder.push_slot(slot(index), dtype.is_nullable(), false);
        }
    });
    build_table(builder, |builder| {
        builder.push_slot_always(slot(1), member);
        builder.push_slot_always(slot(0), tag);
    })
}
