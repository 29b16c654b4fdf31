//! Whole Java arrays as arguments and results.

use std::ops::Range;

use gyre::{Buffer, Bytes, Memory};
use jni::Env;
use jni::objects::{JByteArray, JLongArray};

use crate::guard::Result;

/// A copy of a `part` of the bytes, counted against `memory`.
pub fn file_bytes(
    env: &Env,
    content: &JByteArray,
    part: Range<usize>,
    memory: &Memory,
) -> Result<Bytes> {
    let mut buffer = Buffer::new(memory);
    content.get_region(env, part.start as i32, buffer.grow(part.len())?)?;
    Ok(buffer.take())
}

pub fn longs<'local>(env: &mut Env<'local>, values: &[u64]) -> Result<JLongArray<'local>> {
    let array = JLongArray::new(env, values.len())?;
    array.set_region(env, 0, bytemuck::cast_slice(values))?;
    Ok(array)
}
