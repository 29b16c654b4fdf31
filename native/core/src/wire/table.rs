//! Checked access to FlatBuffers tables, and the glue for building them.
//!
//! The `flatbuffers` crate reads only after verifying a whole buffer, and through `unsafe`. Checking
//! each access instead lets a narrow scan leave most of a wide file's layout tree untouched.

use bytemuck::Pod;
use flatbuffers::{FlatBufferBuilder, TableFinishedWIPOffset, VOffsetT, WIPOffset};

use crate::error::{Result, error};

/// A table inside a buffer.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    buffer: &'a [u8],
    position: usize,
}

fn slice(buffer: &[u8], start: usize, len: usize) -> Result<&[u8]> {
    let bytes = start.checked_add(len).and_then(|end| buffer.get(start..end));
    bytes.ok_or_else(|| error!(Corrupt, "an offset points outside its FlatBuffer"))
}

fn load<T: Pod>(buffer: &[u8], position: usize) -> Result<T> {
    slice(buffer, position, size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

fn follow(buffer: &[u8], position: usize) -> Result<usize> {
    Ok(position + load::<u32>(buffer, position)? as usize)
}

/// The contents of the vector of `T` whose length is at `position`.
fn contents<T>(buffer: &[u8], position: usize) -> Result<&[u8]> {
    slice(buffer, position + 4, load::<u32>(buffer, position)? as usize * size_of::<T>())
}

fn text(buffer: &[u8], position: usize) -> Result<&str> {
    str::from_utf8(contents::<u8>(buffer, position)?)
        .map_err(|_| error!(Corrupt, "a name is not UTF-8"))
}

/// Unwraps a field that the format requires.
pub(super) fn required<T>(field: Option<T>, name: &str) -> Result<T> {
    field.ok_or_else(|| error!(Corrupt, "the {name} is missing"))
}

impl<'a> Table<'a> {
    pub(super) fn root(buffer: &'a [u8]) -> Result<Self> {
        Ok(Self::at(buffer, follow(buffer, 0)?))
    }

    pub(super) fn at(buffer: &'a [u8], position: usize) -> Self {
        Self { buffer, position }
    }

    pub(super) fn position(self) -> usize {
        self.position
    }

    fn field(self, slot: usize) -> Result<Option<usize>> {
        let distance = load::<i32>(self.buffer, self.position)?;
        let vtable = self.position.wrapping_add_signed(-(distance as isize));
        let entry = 4 + 2 * slot;
        if entry + 2 > usize::from(load::<u16>(self.buffer, vtable)?) {
            return Ok(None);
        }
        let offset = usize::from(load::<u16>(self.buffer, vtable + entry)?);
        Ok((offset != 0).then_some(self.position + offset))
    }

    fn target(self, slot: usize) -> Result<Option<usize>> {
        self.field(slot)?.map(|position| follow(self.buffer, position)).transpose()
    }

    pub(super) fn optional<T: Pod>(self, slot: usize) -> Result<Option<T>> {
        self.field(slot)?.map(|position| load(self.buffer, position)).transpose()
    }

    pub(super) fn number<T: Pod>(self, slot: usize) -> Result<T> {
        Ok(self.optional(slot)?.unwrap_or(T::zeroed()))
    }

    pub(super) fn flag(self, slot: usize) -> Result<bool> {
        Ok(self.number::<u8>(slot)? != 0)
    }

    pub(super) fn table(self, slot: usize) -> Result<Option<Self>> {
        Ok(self.target(slot)?.map(|position| Self::at(self.buffer, position)))
    }

    pub(super) fn string(self, slot: usize) -> Result<Option<&'a str>> {
        self.target(slot)?.map(|position| text(self.buffer, position)).transpose()
    }

    pub(super) fn bytes(self, slot: usize) -> Result<&'a [u8]> {
        self.target(slot)?.map_or(Ok(&[]), |position| contents::<u8>(self.buffer, position))
    }

    /// A vector of numbers or structs.
    pub(super) fn values<T: Pod>(
        self,
        slot: usize,
    ) -> Result<impl ExactSizeIterator<Item = T> + use<'a, T>> {
        let bytes = self
            .target(slot)?
            .map_or(Ok(&[][..]), |position| contents::<T>(self.buffer, position))?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))
    }

    pub(super) fn tables(
        self,
        slot: usize,
    ) -> Result<impl ExactSizeIterator<Item = Self> + use<'a>> {
        Ok(self.targets(slot)?.map(move |position| Self::at(self.buffer, position)))
    }

    pub(super) fn strings(
        self,
        slot: usize,
    ) -> Result<impl ExactSizeIterator<Item = Result<&'a str>>> {
        Ok(self.targets(slot)?.map(move |position| text(self.buffer, position)))
    }

    /// Where the entries of a vector of offsets point.
    fn targets(self, slot: usize) -> Result<impl ExactSizeIterator<Item = usize> + use<'a>> {
        let first = self.target(slot)?.unwrap_or_default() + 4;
        let offsets = self.values::<u32>(slot)?.enumerate();
        Ok(offsets.map(move |(index, offset)| first + 4 * index + offset as usize))
    }
}

pub(super) type Builder = FlatBufferBuilder<'static>;
pub(super) type Built = WIPOffset<TableFinishedWIPOffset>;

/// The vtable entry of a slot, which is how the builder names it.
pub(super) const fn slot(index: VOffsetT) -> VOffsetT {
    4 + 2 * index
}

/// Builds a table whose fields `fill` pushes.
pub(super) fn build_table(builder: &mut Builder, fill: impl FnOnce(&mut Builder)) -> Built {
    let start = builder.start_table();
    fill(builder);
    builder.end_table(start)
}

/// Pushes an offset field unless it is absent.
pub(super) fn push_offset<T>(builder: &mut Builder, index: VOffsetT, offset: Option<WIPOffset<T>>) {
    if let Some(offset) = offset {
        builder.push_slot_always(slot(index), offset);
    }
}

/// Builds a vector of structs, each given as `N` words of the struct's alignment.
pub(super) fn build_structs<T: flatbuffers::Push + Copy + 'static, const N: usize>(
    builder: &mut Builder,
    structs: &[[T; N]],
) -> WIPOffset<()> {
    builder.start_vector::<T>(structs.len() * N);
    for &word in structs.as_flattened().iter().rev() {
        builder.push(word);
    }
    WIPOffset::new(builder.end_vector::<T>(structs.len()).value())
}

/// The bytes of a buffer whose root table `root` builds.
pub(super) fn build_buffer(root: impl FnOnce(&mut Builder) -> Built) -> Vec<u8> {
    let mut builder = Builder::new();
    let root = root(&mut builder);
    builder.finish_minimal(root);
    builder.finished_data().to_vec()
}
