//! Writing one variant: values in order, with each object's or array's header put in afterwards.

use super::{ARRAY, Names, OBJECT, Stored};
use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::limits::VARIANT_DEPTH;
use crate::memory::Memory;

/// Builds one variant after another in the same storage.
pub(crate) struct Builder<'a> {
    names: Names<'a>,
    /// The names that the value uses beyond those in `names`. They take the next ids.
    new_names: Vec<&'a [u8]>,
    pub(super) value: Buffer,
    /// The members of every object and array that is open, the innermost last.
    members: Vec<Member<'a>>,
    scratch: Vec<u8>,
}

struct Member<'a> {
    name: &'a [u8],
    id: usize,
    start: usize,
}

/// Where an open object or array began.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    first_member: usize,
    start: usize,
}

fn width_of(largest: usize) -> usize {
    largest.max(1).ilog2() as usize / 8 + 1
}

fn put(out: &mut Vec<u8>, number: usize, width: usize) {
    out.extend_from_slice(&number.to_le_bytes()[..width]);
}

impl<'a> Builder<'a> {
    pub(crate) fn new(memory: &Memory) -> Self {
        Self {
            names: Names::none(),
            new_names: Vec::new(),
            value: Buffer::new(memory),
            members: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Starts the next variant. Values that are stored with these `names` are copied as they are.
    pub(crate) fn restart(&mut self, names: Names<'a>) {
        self.names = names;
        self.new_names.clear();
        self.value.clear();
    }

    /// The metadata and the value.
    pub(crate) fn finish(&mut self) -> Result<(&[u8], &[u8])> {
        if self.new_names.is_empty() {
            return Ok((self.names.metadata, self.value.bytes()));
        }
        let old = (0..self.names.len).map(|id| self.names.get(id));
        let all = old.chain(self.new_names.iter().copied().map(Ok));
        let text_len = all.clone().map(|name| name.map(<[u8]>::len)).sum::<Result<usize>>()?;
        let len = self.names.len + self.new_names.len();
        let width = width_of(len.max(text_len));
        ensure!(width <= 4, TooLarge, "a variant's field names take more than 4 GiB");

        let (metadata, mut end) = (&mut self.scratch, 0);
        metadata.clear();
        metadata.push(1 | (width as u8 - 1) << 6);
        put(metadata, len, width);
        put(metadata, 0, width);
        for name in all.clone().flatten() {
            end += name.len();
            put(metadata, end, width);
        }
        all.flatten().for_each(|name| metadata.extend_from_slice(name));
        Ok((metadata, self.value.bytes()))
    }

    pub(crate) fn null(&mut self) -> Result<()> {
        self.value.extend(super::NULL)
    }

    /// Appends a stored value.
    pub(crate) fn copy(&mut self, stored: Stored<'a>) -> Result<()> {
        if stored.bytes.is_empty() {
            // Only what lies beneath a null is left blank.
            self.null()
        } else if stored.names.metadata == self.names.metadata {
            self.value.extend(stored.bytes)
        } else {
            self.renumber(stored, 1)
        }
    }

    /// Appends a value whose field ids belong to other names.
    fn renumber(&mut self, stored: Stored<'a>, depth: usize) -> Result<()> {
        let Some(members) = stored.members()? else { return self.value.extend(stored.bytes) };
        VARIANT_DEPTH.check(depth)?;
        members.check_disjoint()?;
        let mark = self.open();
        for index in 0..members.len {
            if stored.is_object() {
                self.field(members.name(index)?)?
            } else {
                self.element()
            }
            self.renumber(members.value(index)?, depth + 1)?;
        }
        if stored.is_object() { self.close_object(mark) } else { self.close_array(mark) }
    }

    /// Appends an object with the fields of two. Those of `first` win, unless both are objects.
    pub(crate) fn merge_objects(&mut self, first: Stored<'a>, second: Stored<'a>) -> Result<()> {
        self.merge(first, second, 1)
    }

    fn merge(&mut self, first: Stored<'a>, second: Stored<'a>, depth: usize) -> Result<()> {
        let both_objects = first.is_object() && second.is_object();
        let Some(members) = first.members()?.filter(|_| both_objects) else {
            return self.copy(first);
        };
        VARIANT_DEPTH.check(depth)?;
        members.check_disjoint()?;
        let mark = self.open();
        for index in 0..members.len {
            let (name, value) = (members.name(index)?, members.value(index)?);
            self.field(name)?;
            match second.field(name)? {
                Some(other) => self.merge(value, other, depth + 1)?,
                None => self.copy(value)?,
            }
        }
        self.close_object_with(mark, Some(second))
    }

    /// Begins an object or an array.
    pub(crate) fn open(&self) -> Mark {
        Mark { first_member: self.members.len(), start: self.value.len() }
    }

    /// Says that the next value is the open object's field `name`.
    pub(crate) fn field(&mut self, name: &'a [u8]) -> Result<()> {
        let id = self.names.find(name)?.unwrap_or_else(|| {
            let known = self.new_names.iter().position(|&other| other == name);
            self.names.len
                + known.unwrap_or_else(|| {
                    self.new_names.push(name);
                    self.new_names.len() - 1
                })
        });
        self.members.push(Member { name, id, start: self.value.len() });
        Ok(())
    }

    /// Says that the next value is an element of the open array.
    pub(crate) fn element(&mut self) {
        self.members.push(Member { name: &[], id: 0, start: self.value.len() });
    }

    /// Ends an object with the fields of `rest` that it does not have yet.
    pub(crate) fn close_object_with(&mut self, mark: Mark, rest: Option<Stored<'a>>) -> Result<()> {
        if let Some(members) = rest.map(Stored::members).transpose()?.flatten() {
            members.check_disjoint()?;
            let own = mark.first_member..self.members.len();
            for index in 0..members.len {
                let name = members.name(index)?;
                if self.members[own.clone()].iter().all(|member| member.name != name) {
                    self.field(name)?;
                    self.copy(members.value(index)?)?;
                }
            }
        }
        self.close_object(mark)
    }

    pub(super) fn close_object(&mut self, mark: Mark) -> Result<()> {
        let fields = &mut self.members[mark.first_member..];
        fields.sort_unstable_by_key(|field| field.name);
        let distinct = fields.is_sorted_by(|a, b| a.name != b.name);
        ensure!(distinct, Corrupt, "a variant object has two fields of one name");
        let id_width = width_of(fields.iter().map(|field| field.id).max().unwrap_or(0));
        self.close(mark, OBJECT | (id_width as u8 - 1) << 4, 0x40, id_width)
    }

    pub(crate) fn close_array(&mut self, mark: Mark) -> Result<()> {
        self.close(mark, ARRAY, 0x10, 0)
    }

    fn close(&mut self, mark: Mark, tag: u8, large_flag: u8, id_width: usize) -> Result<()> {
        let (members, size) = (&self.members[mark.first_member..], self.value.len() - mark.start);
        let (is_large, width) = (members.len() > 255, width_of(size));
        let header = &mut self.scratch;
        header.clear();
        header.push(tag | (width as u8 - 1) << 2 | if is_large { large_flag } else { 0 });
        put(header, members.len(), if is_large { 4 } else { 1 });
        members.iter().for_each(|member| put(header, member.id, id_width));
        members.iter().for_each(|member| put(header, member.start - mark.start, width));
        put(header, size, width);
        self.members.truncate(mark.first_member);

        self.value.grow::<u8>(header.len())?;
        let container = &mut self.value.typed_mut::<u8>()?[mark.start..];
        container.copy_within(..size, header.len());
        container[..header.len()].copy_from_slice(header);
        Ok(())
    }
}
