//! Copies whole batches between columns and Java arrays. `dev.gyre.Transfer` describes the form.

mod export;
mod import;

pub use export::Exporter;
use gyre::{DType, PType};
pub use import::import;
use jni::Env;
use jni::objects::{JObject, JPrimitiveArray, TypeArray};

const POSITIONS_NODE: usize = 0;
const ROOT_NODE: usize = 1;

const HAS_NULLS: i32 = 1;
const HAS_DICTIONARY: i32 = 2;
const NEW_DICTIONARY: i32 = 4;

/// The arrays of a node.
#[derive(Clone, Copy)]
enum Slot {
    Validity,
    Values,
    Data,
}

impl Slot {
    fn of(self, node: usize) -> usize {
        3 * node + self as usize
    }
}

/// The Java array type of fixed-width values. Wide decimals travel as bytes.
enum Lane {
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Lane {
    fn of(dtype: &DType) -> Self {
        match (dtype.ptype(), dtype.width()) {
            (Some(PType::F32), _) => Self::Float,
            (Some(PType::F64), _) => Self::Double,
            (_, Some(2)) => Self::Short,
            (_, Some(4)) => Self::Int,
            (_, Some(8)) => Self::Long,
            _ => Self::Byte,
        }
    }
}

/// A Java primitive whose arrays can be reached through `Object`.
trait Element: TypeArray + bytemuck::Pod {
    fn cast<'local>(
        env: &mut Env<'local>,
        array: JObject<'local>,
    ) -> jni::errors::Result<JPrimitiveArray<'local, Self>>;
}

macro_rules! elements {
    ($($type:ty),*) => {$(
        impl Element for $type {
            fn cast<'local>(
                env: &mut Env<'local>,
                array: JObject<'local>,
            ) -> jni::errors::Result<JPrimitiveArray<'local, Self>> {
                JPrimitiveArray::<$type>::cast_local(env, array)
            }
        }
    )*};
}

elements!(i8, i16, i32, i64, f32, f64);
