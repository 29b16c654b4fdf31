//! Matching requested fields to one file: what to scan, and how to make each field from it.

use std::sync::Arc;

use super::constant::{Constant, Repeated};
use super::convert::Conversion;
use super::lookup::{Lookup, ids_inside};
use super::schema::{FieldId, LetterCase, Origin, ReadField};
use crate::column::Column;
use crate::dtype::{DType, Field, FieldRef, Kind, PType, Projection};
use crate::error::{Error, Result, ensure, error};
use crate::memory::Memory;

/// One requested field, matched to a file.
pub(super) struct Node {
    pub(super) name: Arc<str>,
    pub(super) dtype: DType,
    pub(super) stored: Option<StoredField>,
    pub(super) action: Action,
    /// Whether a value in it can be refused, which must not happen to one under a null.
    pub(super) can_fail: bool,
}

/// The field of the file that a [`Node`] reads.
pub(super) struct StoredField {
    /// Its place in the stored struct or map entry.
    pub(super) position: usize,
    pub(super) dtype: DType,
    pub(super) projection: Projection,
    /// Where the scan cannot project the field, as in a map's key: a projected copy of each batch.
    pub(super) copy: Option<Box<Column>>,
}

/// How a [`Node`] gets its values.
pub(super) enum Action {
    /// They are the stored ones.
    Move(Conversion),
    Convert(Conversion),
    /// A stored struct.
    Struct(Vec<Node>),
    /// A stored list of either kind, or a map as a list of entries.
    List(Box<Node>),
    /// A struct of fields that are stored beside it, if at all.
    Group(Vec<Node>),
    Repeat(Repeated),
    /// The row's position plus this.
    Position(i64),
    /// The stored value, or for a null `base` and perhaps the row's position.
    Inherit {
        conversion: Conversion,
        base: i64,
        adds_position: bool,
    },
}

impl Node {
    fn new(field: &ReadField, stored: Option<StoredField>, action: Action) -> Self {
        let mut node = Self {
            name: field.name.clone(),
            dtype: field.dtype.clone(),
            stored,
            action,
            can_fail: false,
        };
        node.can_fail = node.refuses_nulls()
            || node.parts().iter().any(|part| part.can_fail)
            || matches!(&node.action, Action::Convert(conversion) if conversion.can_fail());
        node
    }

    pub(super) fn field(&self) -> Field {
        Field::new(self.name.clone(), self.dtype.clone())
    }

    pub(super) fn parts(&self) -> &[Self] {
        match &self.action {
            Action::Struct(fields) | Action::Group(fields) => fields,
            Action::List(element) => std::slice::from_ref(element),
            _ => &[],
        }
    }

    /// The position of the stored variant whose paths it reads.
    pub(super) fn stored_paths(&self) -> Option<usize> {
        let stored = self.stored.as_ref()?;
        matches!(stored.projection, Projection::Paths(_)).then_some(stored.position)
    }

    /// Whether the stored field may have nulls that the wanted type cannot hold.
    pub(super) fn refuses_nulls(&self) -> bool {
        let is_nullable = self.stored.as_ref().is_some_and(|stored| stored.dtype.is_nullable());
        is_nullable && !self.dtype.is_nullable() && !matches!(self.action, Action::Inherit { .. })
    }
}

impl StoredField {
    /// Has the scan read the field whole, and projects each batch afterwards.
    pub(super) fn project_later(&mut self, memory: &Memory) -> Result<()> {
        let projection = std::mem::take(&mut self.projection);
        self.copy = Some(Box::new(Column::projected(&self.dtype, &projection, memory)?));
        Ok(())
    }
}

/// The stored fields that the nodes of one struct read, in the order in which they take them.
pub(super) fn stored_fields(nodes: &mut [Node]) -> Vec<&mut StoredField> {
    fn of(node: &mut Node) -> Vec<&mut StoredField> {
        match &mut node.action {
            Action::Group(fields) => stored_fields(fields),
            _ => node.stored.iter_mut().collect(),
        }
    }
    nodes.iter_mut().flat_map(of).collect()
}

/// What to scan of a struct with `field_count` fields in order to fill `nodes`.
pub(super) fn projection(nodes: &mut [Node], field_count: usize) -> Projection {
    let chosen = stored_fields(nodes);
    let in_place = chosen.iter().enumerate().all(|(index, field)| field.position == index);
    let whole = chosen.iter().all(|field| field.projection == Projection::All);
    if in_place && whole && chosen.len() == field_count {
        return Projection::All;
    }
    Projection::Fields(chosen.iter().map(|f| (f.position.into(), f.projection.clone())).collect())
}

/// How much of a field is wanted.
#[derive(Clone, Copy)]
pub(super) enum Extent<'a> {
    Whole,
    /// Only what a filter needs to test the field at this path below it.
    Path(&'a [FieldRef]),
}

/// The way from the root to a value.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'a> {
    letter_case: LetterCase,
    memory: &'a Memory,
    parent: Option<(&'a Matcher<'a>, &'a str)>,
    /// Whether a list or a map is on the way, so that a value is not a row.
    is_repeated: bool,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(letter_case: LetterCase, memory: &'a Memory) -> Self {
        Self { letter_case, memory, parent: None, is_repeated: false }
    }

    fn path(&self) -> Vec<&str> {
        self.parent.map_or_else(Vec::new, |(above, name)| [above.path(), vec![name]].concat())
    }

    fn locate(&self, error: Error) -> Error {
        error.within(format_args!("column {:?}", self.path().join(".")))
    }

    /// Matches a field of a struct whose stored fields are in `lookup`.
    pub(super) fn field(&self, field: &ReadField, lookup: &Lookup, extent: Extent) -> Result<Node> {
        let here = Matcher { parent: Some((self, &field.name)), ..*self };
        let find = || lookup.find(field).map_err(|error| here.locate(error));
        match field.origin {
            Origin::Stored => match (find()?, &field.default) {
                (Some((position, ids)), _) => {
                    here.value(field, position, &lookup.fields[position].dtype, ids, extent)
                }
                (None, Some(default)) => here.constant(field, default, None),
                (None, None) => {
                    Err(here.locate(error!(InvalidArgument, "the file lacks this required field")))
                }
            },
            Origin::Constant(ref value) => here.constant(field, value, None),
            Origin::Group => {
                let fields = here.fields(field, lookup, extent)?;
                let dtype = DType::structure(fields.iter().map(Node::field), false);
                Ok(Node { dtype, ..Node::new(field, None, Action::Group(fields)) })
            }
            Origin::Position | Origin::Inherited { .. } if self.is_repeated => {
                Err(here
                    .locate(error!(InvalidArgument, "values in a list or map have no position")))
            }
            Origin::Position => Ok(Node::new(field, None, Action::Position(0))),
            Origin::Inherited { base, adds_position } => {
                let found = find()?.map(|(position, _)| (position, &lookup.fields[position].dtype));
                here.inherited(field, found, base, adds_position)
            }
        }
    }

    #[inline(never)]
    fn inherited(
        &self,
        field: &ReadField,
        found: Option<(usize, &DType)>,
        base: i64,
        adds_position: bool,
    ) -> Result<Node> {
        match found.filter(|(_, dtype)| *dtype.kind() != Kind::Null) {
            Some((position, dtype)) => {
                let conversion = Conversion::between(dtype, &DType::primitive(PType::I64, true));
                let conversion = conversion.filter(|_| dtype.storage() == dtype);
                let conversion = conversion.ok_or_else(|| self.mismatch(field, dtype))?;
                let stored = stored(position, dtype, Projection::All);
                Ok(Node::new(field, stored, Action::Inherit { conversion, base, adds_position }))
            }
            None if adds_position => Ok(Node::new(field, None, Action::Position(base))),
            None => self.constant(field, &Constant::Literal(base.into()), None),
        }
    }

    #[inline(never)]
    fn constant(
        &self,
        field: &ReadField,
        value: &Constant,
        stored: Option<StoredField>,
    ) -> Result<Node> {
        let value = Repeated::new(value, &field.dtype, self.memory).map_err(|e| self.locate(e))?;
        Ok(Node::new(field, stored, Action::Repeat(value)))
    }

    fn mismatch(&self, field: &ReadField, stored: &DType) -> Error {
        let [stored, wanted] = [stored, &field.dtype].map(|dtype| dtype.with_nullable(false));
        self.locate(error!(
            InvalidArgument,
            "the file holds {stored}, which cannot be read as {wanted}"
        ))
    }

    /// Matches the wanted fields of a struct or group.
    fn fields(&self, field: &ReadField, lookup: &Lookup, extent: Extent) -> Result<Vec<Node>> {
        match extent {
            Extent::Whole => {
                let mut nodes = Vec::with_capacity(field.parts.len());
                for part in &field.parts {
                    nodes.push(self.field(part, lookup, extent)?);
                }
                Ok(nodes)
            }
            Extent::Path([]) => Ok(Vec::new()),
            Extent::Path([first, rest @ ..]) => {
                let fields = field.dtype.fields().expect("the caller matched a struct");
                let position = FieldRef::resolve([first], fields).map_err(|e| self.locate(e))?[0];
                Ok(vec![self.field(&field.parts[position], lookup, Extent::Path(rest))?])
            }
        }
    }

    /// Matches a field to the stored one at `position`, of type `dtype`. Each kind has a function of
    /// its own, which keeps the frames of this recursion small.
    fn value(
        &self,
        field: &ReadField,
        position: usize,
        dtype: &DType,
        ids: &[FieldId],
        extent: Extent,
    ) -> Result<Node> {
        match (dtype.storage().kind(), field.dtype.storage().kind(), extent) {
            (Kind::Struct(_), Kind::Struct(_), _) => {
                self.structure(field, position, dtype, ids, extent)
            }
            (from, to, Extent::Whole) if holds_elements_of(from, to) => {
                self.elements(field, dtype, ids).map(|(projection, element)| {
                    let action = Action::List(Box::new(element));
                    Node::new(field, stored(position, dtype, projection), action)
                })
            }
            (Kind::Variant, Kind::Struct(paths), Extent::Whole) if names_paths(paths) => {
                Ok(Self::paths(field, position, dtype, paths))
            }
            _ => self.leaf(field, position, dtype),
        }
    }

    #[inline(never)]
    fn paths(field: &ReadField, position: usize, dtype: &DType, paths: &[Field]) -> Node {
        let stored = stored(position, dtype, Projection::Paths(paths.to_vec()));
        Node::new(field, stored, Action::Move(Conversion::None))
    }

    #[inline(never)]
    fn structure(
        &self,
        field: &ReadField,
        position: usize,
        dtype: &DType,
        ids: &[FieldId],
        extent: Extent,
    ) -> Result<Node> {
        let members = dtype.fields().expect("the caller matched a struct");
        let mut fields =
            self.fields(field, &Lookup::new(members, ids, self.letter_case), extent)?;
        let wanted = match extent {
            Extent::Whole => field.dtype.clone(),
            _ => DType::structure(fields.iter().map(Node::field), field.dtype.is_nullable()),
        };
        let stored = stored(position, dtype, projection(&mut fields, members.len()));
        Ok(Node { dtype: wanted, ..Node::new(field, stored, Action::Struct(fields)) })
    }

    /// Matches a field whose parts, if it has any, are not looked at.
    #[inline(never)]
    fn leaf(&self, field: &ReadField, position: usize, dtype: &DType) -> Result<Node> {
        let whole = stored(position, dtype, Projection::All);
        match (dtype.storage().kind(), field.dtype.storage().kind()) {
            (Kind::Null, _) => self.constant(field, &Constant::NULL, whole),
            // A filter does not look at the elements, unless they are the bytes of a UUID.
            (from, to) if holds_elements_of(from, to) => Ok(Node {
                dtype: dtype.with_nullable(field.dtype.is_nullable()),
                ..Node::new(field, whole, Action::Move(Conversion::None))
            }),
            _ => match Conversion::between(dtype, &field.dtype) {
                Some(conversion) if conversion.is_free(dtype, &field.dtype) => {
                    Ok(Node::new(field, whole, Action::Move(conversion)))
                }
                Some(conversion) => Ok(Node::new(field, whole, Action::Convert(conversion))),
                None => Err(self.mismatch(field, dtype)),
            },
        }
    }

    /// Matches the elements of a list or the entries of a map, and says what to scan of it.
    #[inline(never)]
    fn elements(
        &self,
        list: &ReadField,
        dtype: &DType,
        ids: &[FieldId],
    ) -> Result<(Projection, Node)> {
        let part = |field: &ReadField, name: &str, position: usize, dtype: &DType| {
            let here = Matcher { parent: Some((self, name)), is_repeated: true, ..*self };
            let is_stored = matches!(field.origin, Origin::Stored);
            ensure!(is_stored, InvalidArgument, "the {name} of {:?} must be stored", list.name);
            here.value(field, position, dtype, ids_inside(ids, name), Extent::Whole)
        };
        let projection_of =
            |node: &Node| node.stored.as_ref().map(|field| field.projection.clone());
        let element = dtype.element().expect("the caller matched a list or map");
        let Kind::Map { key, value, .. } = dtype.storage().kind() else {
            let element = part(&list.parts[0], "element", 0, &element)?;
            return Ok((projection_of(&element).unwrap_or_default(), element));
        };
        let mut key = part(&list.parts[0], "key", 0, key)?;
        let value = part(&list.parts[1], "value", 1, value)?;
        // A projection of a map applies to its values alone.
        if let Some(stored) = key.stored.as_mut().filter(|key| key.projection != Projection::All) {
            stored.project_later(self.memory)?;
        }
        let projection = projection_of(&value).unwrap_or_default();
        let entries = Node {
            name: "".into(),
            dtype: list.dtype.element().expect("the caller matched a map"),
            stored: stored(0, &element, Projection::All),
            can_fail: key.can_fail || value.can_fail,
            action: Action::Struct(vec![key, value]),
        };
        Ok((projection, entries))
    }
}

fn stored(position: usize, dtype: &DType, projection: Projection) -> Option<StoredField> {
    Some(StoredField { position, dtype: dtype.clone(), projection, copy: None })
}

/// Whether a struct that a variant is to be read as asks for [`Projection::Paths`].
fn names_paths(fields: &[Field]) -> bool {
    !fields.is_empty() && fields.iter().all(|field| field.name.starts_with('$'))
}

/// Whether a stored list or map can be read as the wanted one, as far as its own shape goes.
fn holds_elements_of(stored: &Kind, wanted: &Kind) -> bool {
    match (stored, wanted) {
        (Kind::List(_) | Kind::FixedSizeList(..), Kind::List(_)) => true,
        (Kind::FixedSizeList(_, size), Kind::FixedSizeList(_, wanted)) => size == wanted,
        (&Kind::Map { keys_sorted, .. }, &Kind::Map { keys_sorted: wanted, .. }) => {
            keys_sorted || !wanted
        }
        _ => false,
    }
}
