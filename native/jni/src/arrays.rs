//! Whole Java arrays as arguments and results.

use gyre::{Buffer, Bytes, Memory};
use jni::Env;
use jni::objects::{JByteArray, JLongArray};

use crate::guard::Result;

/// A copy of bytes of a file, counted against `memory`.
pub fn file_bytes(env: &Env, content: &JByteArray, memory: &Memory) -> Result<Bytes> {
    let mut buffer = Buffer::new(memory);
    content.get_region(env, 0, buffer.grow(content.len(env)?)?)?;
    Ok(buffer.take())
}

pub fn longs<'local>(env: &mut Env<'local>, values: &[u64]) -> Result<JLongArray<'local>> {
    let array = JLongArray::new(env, values.len())?;
    array.set_region(env, 0, bytemuck::cast_slice(values))?;
    Ok(array)
}
