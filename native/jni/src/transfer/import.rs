//! From Java arrays into a reused column, checking that their lengths agree.

use gyre::column::{Data, Offsets, Strings};
use gyre::{Bitmap, Buffer, Column};
use jni::Env;
use jni::objects::{JIntArray, JObjectArray};

use super::{Element, HAS_DICTIONARY, HAS_NULLS, Lane, ROOT_NODE, Slot};
use crate::guard::{Failure, Result};

/// Replaces the rows of `root` with those of a Java batch.
pub fn import<'local>(
    env: &mut Env<'local>,
    root: &mut Column,
    arrays: &JObjectArray<'local>,
    header: &JIntArray,
) -> Result<()> {
    let mut nodes = vec![0; header.len(env)?];
    header.get_region(env, 0, &mut nodes)?;
    root.clear();
    let scratch = Buffer::new(root.memory());
    let mut importer = Importer { env, arrays, header: &nodes, scratch };
    importer.column(root, ROOT_NODE, importer.len(ROOT_NODE)).map(drop)
}

struct Importer<'a, 'local> {
    env: &'a mut Env<'local>,
    arrays: &'a JObjectArray<'local>,
    header: &'a [i32],
    scratch: Buffer,
}

impl Importer<'_, '_> {
    fn len(&self, node: usize) -> usize {
        self.header[2 * node] as usize
    }

    fn has(&self, node: usize, flag: i32) -> bool {
        self.header[2 * node + 1] & flag != 0
    }

    /// Returns the node after the column's last.
    fn column(&mut self, column: &mut Column, node: usize, len: usize) -> Result<usize> {
        if self.len(node) != len {
            return Err(Failure::argument(format!(
                "{} values were appended where {len} are needed",
                self.len(node)
            )));
        }
        let dtype = column.dtype().clone();
        let mut next = node + 1;
        if self.has(node, HAS_DICTIONARY) {
            let mut values = column.empty_like();
            self.strings(values.strings_mut()?, next)?;
            self.read_scratch::<i32>(node, Slot::Values, len)?;
            column.gather(&values, self.scratch.typed::<u32>())?;
            next += 1;
        } else {
            match column.data_mut()? {
                Data::Null(rows) => {
                    *rows = len;
                    return Ok(next);
                }
                Data::Bool(bits) => *bits = self.bits(node, Slot::Values, len)?,
                Data::Fixed(fixed) => {
                    let (to, bytes) = (&mut fixed.values, len * fixed.width);
                    match Lane::of(&dtype) {
                        Lane::Byte => self.read::<i8>(node, Slot::Values, to.grow(bytes)?)?,
                        Lane::Short => self.read::<i16>(node, Slot::Values, to.grow(len)?)?,
                        Lane::Int => self.read::<i32>(node, Slot::Values, to.grow(len)?)?,
                        Lane::Long => self.read::<i64>(node, Slot::Values, to.grow(len)?)?,
                        Lane::Float => self.read::<f32>(node, Slot::Values, to.grow(len)?)?,
                        Lane::Double => self.read::<f64>(node, Slot::Values, to.grow(len)?)?,
                    }
                }
                Data::Strings(strings) => {
                    self.strings(strings, node)?;
                    next += 1;
                }
                Data::Struct(structure) => {
                    structure.len = len;
                    for (index, field) in structure.fields.iter_mut().enumerate() {
                        next = self.column(field, next, len).map_err(|failure| {
                            match (failure, dtype.fields()) {
                                (Failure::Core(error), Some(fields)) => error
                                    .within(format_args!("column {:?}", fields[index].name))
                                    .into(),
                                (failure, _) => failure,
                            }
                        })?;
                    }
                }
                Data::List(list) => {
                    let elements = self.offsets(&mut list.offsets, node)?;
                    next = self.column(&mut list.elements, next, elements)?;
                }
                Data::FixedList(list) => {
                    list.len = len;
                    next = self.column(&mut list.elements, next, len * list.size)?;
                }
                Data::Union(union) => {
                    self.read::<i8>(node, Slot::Values, union.type_ids.grow(len)?)?;
                    next = union
                        .variants
                        .iter_mut()
                        .try_fold(next, |node, each| self.column(each, node, len))?;
                }
                Data::Dictionary(_) | Data::Opaque(_) => unreachable!("`data_mut` gives neither"),
            }
        }
        if self.has(node, HAS_NULLS) {
            column.mask(0, &self.bits(node, Slot::Validity, len)?);
        }
        Ok(next)
    }

    fn strings(&mut self, strings: &mut Strings, node: usize) -> Result<()> {
        let bytes = self.offsets(&mut strings.offsets, node)?;
        self.read::<i8>(node, Slot::Data, strings.bytes.grow(bytes)?)
    }

    /// Returns the last offset.
    fn offsets(&mut self, offsets: &mut Offsets, node: usize) -> Result<usize> {
        let len = self.len(node);
        if len == 0 {
            return Ok(0);
        }
        self.read_scratch::<i32>(node, Slot::Values, len + 1)?;
        Ok(offsets.extend_ends(self.scratch.typed())?)
    }

    fn bits(&mut self, node: usize, slot: Slot, len: usize) -> Result<Bitmap> {
        self.read_scratch::<i64>(node, slot, len.div_ceil(64))?;
        let mut bits = Bitmap::new();
        bits.extend_from_bytes(self.scratch.bytes(), 0..len);
        Ok(bits)
    }

    fn read_scratch<T: Element>(&mut self, node: usize, slot: Slot, count: usize) -> Result<()> {
        self.scratch.clear();
        read(self.env, self.arrays, slot.of(node), self.scratch.grow::<T>(count)?)
    }

    fn read<T: Element>(&mut self, node: usize, slot: Slot, values: &mut [T]) -> Result<()> {
        read(self.env, self.arrays, slot.of(node), values)
    }
}

fn read<'local, T: Element>(
    env: &mut Env<'local>,
    arrays: &JObjectArray<'local>,
    index: usize,
    values: &mut [T],
) -> Result<()> {
    if !values.is_empty() {
        let held = arrays.get_element(env, index)?;
        let array = T::cast(env, held)?;
        array.get_region(env, 0, values)?;
        env.delete_local_ref(array);
    }
    Ok(())
}
