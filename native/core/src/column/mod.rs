//! Decoded values, in Arrow's memory layout.

mod append;
mod check;
mod data;
mod exchange;
mod gather;
mod variant_paths;

use std::borrow::Cow;
use std::sync::Arc;

pub use data::{Data, Dictionary, Fixed, FixedList, List, Offsets, Opaque, Strings, Struct, Union};
pub use gather::Index;
pub(crate) use variant_paths::PathValues;

use crate::bitmap::Bitmap;
use crate::buffer::Buffer;
use crate::dtype::{DType, Field, FieldRef, Kind, Projection};
use crate::error::{Error, Result, ensure, error};
use crate::limits::COLUMN_LEN;
use crate::memory::{Memory, Reservation};

/// The bitmaps of a column with no more rows than this are too small to count against a budget.
const UNCOUNTED_ROWS: usize = 1 << 17;

/// A run of decoded values of one type. Decoders append to it, and clearing it keeps its storage.
///
/// An empty column also says what to decode: a struct holds only its projected fields.
#[derive(Debug)]
pub struct Column {
    dtype: DType,
    data: Data,
    /// Covers the rows up to the last null at least. Later rows are valid, so a decoder with no
    /// nulls never touches it.
    validity: Bitmap,
    keeps_dictionaries: bool,
    accepts_opaque: bool,
    buffer_limit: usize,
    /// The rows that [`Self::ensure_room`] has allowed, and what their bitmaps take.
    room: (usize, Option<Reservation>),
    memory: Memory,
}

impl Column {
    /// An empty column for whole values of `dtype`.
    pub fn new(dtype: &DType, memory: &Memory) -> Self {
        let column = |dtype: &DType| Self::new(dtype, memory);
        let all = |fields: &[Field]| fields.iter().map(|field| column(&field.dtype)).collect();
        let elements = || Box::new(column(&dtype.element().expect("lists and maps have elements")));
        let data = match dtype.storage().kind() {
            Kind::Null => Data::Null(0),
            Kind::Bool => Data::Bool(Bitmap::new()),
            Kind::Primitive(_) | Kind::Decimal { .. } => {
                let width = dtype.width().expect("numbers have a width");
                Data::Fixed(Fixed { width, values: Buffer::new(memory) })
            }
            Kind::Utf8 | Kind::Binary => Data::Strings(Strings::new(memory)),
            Kind::Struct(fields) => Data::Struct(Struct::whole(all(fields))),
            Kind::Variant => Data::Struct(Struct::whole(
                [0, 1].map(|_| column(&DType::required(Kind::Binary))).into(),
            )),
            Kind::List(_) | Kind::Map { .. } => {
                Data::List(List { offsets: Offsets::new(memory), elements: elements() })
            }
            &Kind::FixedSizeList(_, size) => {
                Data::FixedList(FixedList { len: 0, size: size as usize, elements: elements() })
            }
            Kind::Union { variants, .. } => {
                Data::Union(Union { type_ids: Buffer::new(memory), variants: all(variants) })
            }
            Kind::Extension(_) => unreachable!("storage is never an extension"),
        };
        Self::from_data(dtype.clone(), data, memory)
    }

    /// A column with no nulls over `data`, which must have the form that [`Self::new`] gives `dtype`.
    pub fn from_data(dtype: DType, data: Data, memory: &Memory) -> Self {
        Self {
            dtype,
            data,
            validity: Bitmap::new(),
            keeps_dictionaries: false,
            accepts_opaque: false,
            buffer_limit: COLUMN_LEN,
            room: (UNCOUNTED_ROWS, None),
            memory: memory.clone(),
        }
    }

    /// An empty column for the projected parts of values of `dtype`.
    pub fn projected(dtype: &DType, projection: &Projection, memory: &Memory) -> Result<Self> {
        let chosen = match projection {
            Projection::All => return Ok(Self::new(dtype, memory)),
            Projection::Fields(chosen) => chosen,
            Projection::Paths(paths) => return Self::of_paths(dtype, paths, memory),
        };
        let project = |inner: &DType| Self::projected(inner, projection, memory).map(Box::new);
        let (kind, data) = match dtype.storage().kind() {
            Kind::Struct(stored) => {
                let sources = FieldRef::resolve(chosen.iter().map(|(field, _)| field), stored)?;
                let field = |(&source, (_, inner)): (&usize, &(_, _))| {
                    let Field { name, dtype } = &stored[source];
                    let column = Self::projected(dtype, inner, memory);
                    let column = column.map_err(|e| e.within(format_args!("column {name:?}")))?;
                    Ok((Field::new(name.clone(), column.dtype.clone()), column))
                };
                let (names, fields): (Vec<_>, _) =
                    sources.iter().zip(chosen).map(field).collect::<Result<_>>()?;
                (
                    Kind::Struct(names.into()),
                    Data::Struct(Struct { len: 0, fields, sources: Some(sources) }),
                )
            }
            Kind::List(element) => {
                let elements = project(element)?;
                let kind = Kind::List(Arc::new(elements.dtype.clone()));
                (kind, Data::List(List { offsets: Offsets::new(memory), elements }))
            }
            &Kind::FixedSizeList(ref element, size) => {
                let elements = project(element)?;
                let kind = Kind::FixedSizeList(Arc::new(elements.dtype.clone()), size);
                (kind, Data::FixedList(FixedList { len: 0, size: size as usize, elements }))
            }
            &Kind::Map { ref key, ref value, keys_sorted } => {
                let values = project(value)?;
                let kind = Kind::Map {
                    key: key.clone(),
                    value: Arc::new(values.dtype.clone()),
                    keys_sorted,
                };
                let entry = DType::required(kind.clone()).element().expect("a map has entries");
                let entries = Data::Struct(Struct::whole(vec![Self::new(key, memory), *values]));
                let elements = Box::new(Self::from_data(entry, entries, memory));
                (kind, Data::List(List { offsets: Offsets::new(memory), elements }))
            }
            _ => return Err(error!(InvalidArgument, "{dtype} has no fields to project")),
        };
        Ok(Self::from_data(DType::new(kind, dtype.is_nullable()), data, memory))
    }

    /// An empty column of the same type and projection, for scratch work.
    #[must_use]
    pub fn empty_like(&self) -> Self {
        let memory = &self.memory;
        let all = |columns: &[Self]| columns.iter().map(Self::empty_like).collect();
        let data = match &self.data {
            Data::Struct(Struct { fields, sources, .. }) => {
                Data::Struct(Struct { len: 0, fields: all(fields), sources: sources.clone() })
            }
            Data::List(List { elements, .. }) => Data::List(List {
                offsets: Offsets::new(memory),
                elements: Box::new(elements.empty_like()),
            }),
            &Data::FixedList(FixedList { size, ref elements, .. }) => Data::FixedList(FixedList {
                len: 0,
                size,
                elements: Box::new(elements.empty_like()),
            }),
            Data::Opaque(opaque) => return opaque.replaced.empty_like(),
            _ => return Self::new(&self.dtype, memory),
        };
        Self::from_data(self.dtype.clone(), data, memory)
    }

    /// The type of the values, after projection.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The budget that the column and its scratch space draw on.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The values. Those under a null are arbitrary.
    #[inline]
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The values, to append to or change. Dictionary codes are first replaced by their strings.
    #[inline]
    pub fn data_mut(&mut self) -> Result<&mut Data> {
        match self.data {
            Data::Dictionary(_) => self.expand_dictionary()?,
            Data::Opaque(_) => return Err(opaque_is_full()),
            _ => {}
        }
        Ok(&mut self.data)
    }

    /// Takes the column apart into its values and [`Self::validity`].
    pub fn into_parts(self) -> (Data, Option<Bitmap>) {
        let validity = self.validity().map(Cow::into_owned);
        (self.data, validity)
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.data.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `row` is not null.
    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        if row < self.validity.len() {
            self.validity.get(row)
        } else {
            !matches!(self.data, Data::Null(_))
        }
    }

    /// The number of null rows.
    pub fn null_count(&self) -> usize {
        match self.data {
            Data::Null(len) => len,
            _ => self.validity.len() - self.validity.count_ones(),
        }
    }

    /// A set bit for each row that is not null, or `None` if no row is null.
    pub fn validity(&self) -> Option<Cow<'_, Bitmap>> {
        if self.null_count() == 0 {
            None
        } else if let Data::Null(len) = self.data {
            Some(Cow::Owned(Bitmap::filled(len, false)))
        } else {
            let mut validity = Cow::Borrowed(&self.validity);
            if validity.len() < self.len() {
                validity.to_mut().extend_constant(self.len() - self.validity.len(), true);
            }
            Some(validity)
        }
    }

    /// As [`Self::validity`] for a range of rows, at a cost that depends on the range alone.
    pub(crate) fn validity_of(&self, rows: std::ops::Range<usize>) -> Option<Bitmap> {
        let (mut valid, marked) = (Bitmap::new(), self.validity.len());
        if rows.start >= marked {
            return matches!(self.data, Data::Null(_)).then(|| Bitmap::filled(rows.len(), false));
        }
        valid.extend_from_bytes(self.validity.bytes(), rows.start..rows.end.min(marked));
        valid.extend_constant(rows.len() - valid.len(), true);
        (valid.count_ones() < rows.len()).then_some(valid)
    }

    /// Makes row `start + i` null wherever bit `i` of `valid` is clear. Other nulls stay.
    pub fn mask(&mut self, start: usize, valid: &Bitmap) {
        if start >= self.validity.len() {
            self.validity.extend_constant(start - self.validity.len(), true);
            self.validity.extend(valid);
        } else {
            self.validity
                .extend_constant((start + valid.len()).saturating_sub(self.validity.len()), true);
            self.validity.and_at(start, valid);
        }
    }

    /// Makes one row null or not.
    pub fn set_valid(&mut self, row: usize, valid: bool) {
        if row < self.validity.len() {
            self.validity.set(row, valid);
        } else if !valid {
            self.validity.extend_constant(row - self.validity.len(), true);
            self.validity.push(false);
        }
    }

    /// Removes all rows and keeps the storage.
    pub fn clear(&mut self) {
        self.validity.clear();
        match &mut self.data {
            Data::Null(len)
            | Data::Struct(Struct { len, .. })
            | Data::FixedList(FixedList { len, .. }) => {
                *len = 0;
            }
            Data::Bool(bits) => bits.clear(),
            Data::Dictionary(_) | Data::Opaque(_) => self.replace_data(self.empty_like().data),
            _ => {}
        }
        self.data.buffers_mut().for_each(Buffer::clear);
        self.data.children_mut().iter_mut().for_each(Self::clear);
    }

    /// The bytes that the values take, with a kept dictionary counted as its codes alone.
    pub fn byte_size(&self) -> usize {
        let own = match &self.data {
            Data::Bool(bits) => bits.bytes().len(),
            Data::Fixed(Fixed { values: buffer, .. })
            | Data::Dictionary(Dictionary { codes: buffer, .. })
            | Data::Union(Union { type_ids: buffer, .. }) => buffer.len(),
            Data::Strings(strings) => strings.bytes.len() + 4 * strings.len(),
            Data::List(list) => 4 * list.offsets.rows(),
            Data::Null(_) | Data::Struct(_) | Data::FixedList(_) | Data::Opaque(_) => 0,
        };
        own + self.validity.bytes().len()
            + self.data.children().iter().map(Self::byte_size).sum::<usize>()
    }

    /// Lets strings at any depth stay as [`Data::Dictionary`] where the file has them so.
    pub(crate) fn keep_dictionaries(&mut self) {
        self.keeps_dictionaries = true;
        self.data.children_mut().iter_mut().for_each(Self::keep_dictionaries);
    }

    /// Lets rows in an unknown encoding arrive as [`Data::Opaque`], at any depth.
    pub(crate) fn accept_opaque(&mut self) {
        self.accepts_opaque = true;
        self.data.children_mut().iter_mut().for_each(Self::accept_opaque);
    }

    pub(crate) fn accepts_opaque(&self) -> bool {
        self.accepts_opaque
    }

    /// Makes it a too-large error for any one buffer to grow beyond `bytes`.
    pub(crate) fn limit_buffers(&mut self, bytes: usize) {
        self.buffer_limit = bytes;
        self.data.buffers_mut().for_each(|buffer| buffer.set_limit(bytes));
        self.data.children_mut().iter_mut().for_each(|child| child.limit_buffers(bytes));
    }

    /// As [`Self::empty_like`], with the limit that [`Self::limit_buffers`] set.
    pub(crate) fn empty_with_same_limit(&self) -> Self {
        let mut empty = self.empty_like();
        empty.limit_buffers(self.buffer_limit);
        empty
    }

    fn replace_data(&mut self, data: Data) {
        self.data = data;
        self.limit_buffers(self.buffer_limit);
    }

    /// Checks that `count` more rows fit. Call it before a count from a file sizes anything but a
    /// [`Buffer`], which checks for itself.
    #[inline]
    pub fn ensure_room(&mut self, count: usize) -> Result<()> {
        let len = self.len().saturating_add(count);
        if len <= self.room.0 { Ok(()) } else { self.make_room(len) }
    }

    #[cold]
    fn make_room(&mut self, len: usize) -> Result<()> {
        ensure!(
            len <= COLUMN_LEN,
            TooLarge,
            "{len} values are above the column limit of {COLUMN_LEN}"
        );
        let bits_per_row = match &self.data {
            Data::Opaque(_) => return Err(opaque_is_full()),
            _ if len <= UNCOUNTED_ROWS => {
                self.room = (UNCOUNTED_ROWS, None);
                return Ok(());
            }
            Data::Fixed(fixed) => 8 * fixed.width,
            Data::Strings(_) | Data::Dictionary(_) | Data::List(_) => 32,
            _ => 1,
        };
        Buffer::check_limit(len * bits_per_row / 8, self.buffer_limit)?;

        // Bitmaps grow as vectors do, which no budget sees and which aborts if the system refuses.
        let rows = len.next_power_of_two().min(COLUMN_LEN);
        let values = if let Data::Bool(bits) = &mut self.data { Some(bits) } else { None };
        let mut bitmaps = [values, self.dtype.is_nullable().then_some(&mut self.validity)];
        let counted = self.memory.reserve(bitmaps.iter().flatten().count() * rows / 8)?;
        bitmaps.iter_mut().flatten().try_for_each(|bitmap| bitmap.allocate_for(rows))?;
        self.room = (rows, Some(counted));
        Ok(())
    }

    /// Stands an undecoded array in for the values of an empty column.
    pub(crate) fn make_opaque(
        &mut self,
        node: crate::wire::array::ArrayNode,
        unknown_encoding: Arc<str>,
        len: usize,
        rows: Vec<usize>,
    ) {
        let replaced = self.empty_like();
        self.room = (0, None);
        self.validity.clear();
        self.data = Data::Opaque(Box::new(Opaque { node, unknown_encoding, len, rows, replaced }));
    }
}

/// The scan answers this by ending its batch where the opaque array does.
fn opaque_is_full() -> Error {
    error!(TooLarge, "an opaque array cannot be extended")
}

/// Defines the two accessors for one form of [`Data`]. A column's dtype fixes its form, so asking
/// for another is a bug in the caller.
macro_rules! accessors {
    ($($read:ident, $write:ident: $variant:ident($form:ty);)*) => {
        impl Column {$(
            #[doc = concat!("The contents of [`Data::", stringify!($variant), "`]. Panics on another form.")]
            #[inline]
            pub fn $read(&self) -> &$form {
                match &self.data {
                    Data::$variant(form) => form,
                    _ => panic!("a column of {} is not {}", self.dtype, stringify!($variant)),
                }
            }

            #[doc = concat!("As [`Self::", stringify!($read), "`], through [`Self::data_mut`].")]
            #[inline]
            pub fn $write(&mut self) -> Result<&mut $form> {
                match self.data_mut()? {
                    Data::$variant(form) => Ok(form),
                    _ => panic!("the column is not {}", stringify!($variant)),
                }
            }
        )*}
    };
}

accessors! {
    bools, bools_mut: Bool(Bitmap);
    fixed, fixed_mut: Fixed(Fixed);
    strings, strings_mut: Strings(Strings);
    structure, structure_mut: Struct(Struct);
    list, list_mut: List(List);
    fixed_list, fixed_list_mut: FixedList(FixedList);
    union, union_mut: Union(Union);
}
