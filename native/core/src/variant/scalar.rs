//! Variant scalars, which a file stores as a value together with its own dtype.

use super::{Builder, Names, Stored};
use crate::dtype::{DType, Kind};
use crate::error::{Result, error};
use crate::memory::Memory;
use crate::scalar::Scalar;

/// The variant that holds `value`, as its metadata and value. A null becomes the variant null.
pub(crate) fn from_scalar(value: &Scalar, dtype: &DType) -> Result<Scalar> {
    let mut builder = Builder::new(&Memory::unlimited());
    append(&mut builder, value, dtype)?;
    let (metadata, value) = builder.finish()?;
    Ok(Scalar::List(vec![Scalar::Binary(metadata.to_vec()), Scalar::Binary(value.to_vec())]))
}

fn append<'a>(builder: &mut Builder<'a>, value: &'a Scalar, dtype: &'a DType) -> Result<()> {
    let unsupported = || error!(Unsupported, "a variant cannot hold {dtype}");
    match (value, dtype.storage().kind()) {
        (Scalar::Null, _) => builder.null(),
        (Scalar::Utf8(text), _) => builder.bytes(text.as_bytes(), dtype),
        (Scalar::Binary(bytes), _) => builder.bytes(bytes, dtype),
        (Scalar::List(bytes), _) if dtype.is_uuid() => {
            let bytes = bytes.iter().map(|byte| byte.to_le_bytes().map(|wide| wide[0]));
            builder.bytes(&bytes.collect::<Option<Vec<_>>>().ok_or_else(unsupported)?, dtype)
        }
        (Scalar::List(parts), Kind::Variant) => match &parts[..] {
            [Scalar::Binary(metadata), Scalar::Binary(bytes)] => {
                builder.copy(Stored { names: Names::parse(metadata)?, bytes })
            }
            _ => Err(unsupported()),
        },
        (Scalar::List(values), Kind::Struct(fields)) => {
            let mark = builder.open();
            for (value, field) in values.iter().zip(fields.iter()) {
                builder.field(field.name.as_bytes())?;
                append(builder, value, &field.dtype)?;
            }
            builder.close_object(mark)
        }
        (Scalar::List(values), Kind::List(element) | Kind::FixedSizeList(element, _)) => {
            let mark = builder.open();
            for value in values {
                builder.element();
                append(builder, value, element)?;
            }
            builder.close_array(mark)
        }
        (Scalar::List(_) | Scalar::Union(..), _) => Err(unsupported()),
        _ => builder.number(value, dtype),
    }
}
