//! From a column into reused Java arrays.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::cast_slice;
use gyre::column::{Data, Strings};
use gyre::{Column, ErrorKind};
use jni::Env;
use jni::objects::{JIntArray, JObjectArray, JPrimitiveArray};

use super::{
    Element, HAS_DICTIONARY, HAS_NULLS, Lane, NEW_DICTIONARY, POSITIONS_NODE, ROOT_NODE, Slot,
};
use crate::guard::Result;

/// Fills the arrays of one Java batch, again and again.
#[derive(Default)]
pub struct Exporter {
    header: Vec<i32>,
    /// What Java holds, by node. Keeping the `Arc` keeps its address from being reused.
    dictionaries: HashMap<usize, Arc<Column>>,
}

struct Arrays<'a, 'local> {
    env: &'a mut Env<'local>,
    arrays: &'a JObjectArray<'local>,
}

impl Exporter {
    pub fn export<'local>(
        &mut self,
        env: &mut Env<'local>,
        root: &Column,
        positions: Option<&[u64]>,
        arrays: &JObjectArray<'local>,
        header: &JIntArray,
    ) -> Result<()> {
        self.header.resize(header.len(env)?, 0);
        let mut to = Arrays { env, arrays };
        if let Some(positions) = positions {
            to.put::<i64>(POSITIONS_NODE, Slot::Values, cast_slice(positions))?;
        }
        self.column(&mut to, root, ROOT_NODE)?;
        Ok(header.set_region(env, 0, &self.header)?)
    }

    /// Returns the node after the column's last.
    fn column(&mut self, to: &mut Arrays, column: &Column, node: usize) -> Result<usize> {
        let mut flags = 0;
        if let Some(validity) = column.validity() {
            flags |= HAS_NULLS;
            to.put::<i64>(node, Slot::Validity, cast_slice(validity.words()))?;
        }
        let mut next = node + 1;
        match column.data() {
            Data::Null(_) | Data::Struct(_) | Data::FixedList(_) => {}
            Data::Bool(bits) => to.put::<i64>(node, Slot::Values, cast_slice(bits.words()))?,
            Data::Fixed(fixed) => match Lane::of(column.dtype()) {
                Lane::Byte => to.put::<i8>(node, Slot::Values, fixed.values.typed())?,
                Lane::Short => to.put::<i16>(node, Slot::Values, fixed.values.typed())?,
                Lane::Int => to.put::<i32>(node, Slot::Values, fixed.values.typed())?,
                Lane::Long => to.put::<i64>(node, Slot::Values, fixed.values.typed())?,
                Lane::Float => to.put::<f32>(node, Slot::Values, fixed.values.typed())?,
                Lane::Double => to.put::<f64>(node, Slot::Values, fixed.values.typed())?,
            },
            Data::Strings(strings) => {
                to.strings(node, strings)?;
                next += 1;
            }
            Data::Dictionary(dictionary) => {
                flags |= HAS_DICTIONARY;
                to.put::<i32>(node, Slot::Values, dictionary.codes.typed())?;
                if !self
                    .dictionaries
                    .get(&node)
                    .is_some_and(|held| Arc::ptr_eq(held, &dictionary.values))
                {
                    flags |= NEW_DICTIONARY;
                    to.strings(next, dictionary.values.strings())?;
                    self.describe(next, dictionary.values.len(), 0);
                    self.dictionaries.insert(node, dictionary.values.clone());
                }
                next += 1;
            }
            Data::List(list) => {
                to.put::<i32>(node, Slot::Values, cast_slice(list.offsets.as_slice()))?
            }
            Data::Union(union) => to.put::<i8>(node, Slot::Values, union.type_ids.typed())?,
            Data::Opaque(opaque) => {
                let message =
                    format!("Java batches cannot hold the unknown encoding {:?}", opaque.node.id);
                return Err(gyre::Error::new(ErrorKind::Unsupported, message).into());
            }
        }
        self.describe(node, column.len(), flags);
        column.data().children().iter().try_fold(next, |node, child| self.column(to, child, node))
    }

    fn describe(&mut self, node: usize, len: usize, flags: i32) {
        self.header[2 * node..][..2].copy_from_slice(&[len as i32, flags]);
    }
}

impl Arrays<'_, '_> {
    fn strings(&mut self, node: usize, strings: &Strings) -> Result<()> {
        self.put::<i32>(node, Slot::Values, cast_slice(strings.offsets.as_slice()))?;
        self.put::<i8>(node, Slot::Data, strings.bytes.typed())
    }

    fn put<T: Element>(&mut self, node: usize, slot: Slot, values: &[T]) -> Result<()> {
        let held = self.arrays.get_element(self.env, slot.of(node))?;
        let mut array = T::cast(self.env, held)?;
        if array.is_null() || array.len(self.env)? < values.len() {
            // The first array fits exactly, since most never grow. Later ones get room to spare.
            let spare = if array.is_null() { 0 } else { values.len().min(1 << 24) / 2 };
            self.env.delete_local_ref(array);
            array =
                JPrimitiveArray::new(self.env, (values.len() + spare).min(i32::MAX as usize - 16))?;
            self.arrays.set_element(self.env, slot.of(node), &array)?;
        }
        array.set_region(self.env, 0, values)?;
        // A wide batch has more arrays than the frame has room for references.
        self.env.delete_local_ref(array);
        Ok(())
    }
}
