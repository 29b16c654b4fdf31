//! Putting shredded variants back together, row by row.

use crate::column::{Column, Data};
use crate::dtype::Kind;
use crate::error::{Result, ensure, error};
use crate::variant::{Builder, LeafType, NULL, Names, Stored};

/// How the typed part of a variant is laid out.
#[derive(Clone, Copy)]
pub(crate) enum Shredding {
    /// Parquet's way: each field or element is a struct of its own `value` and `typed_value`.
    Parquet,
    /// The same, where the columns for numbers of any width stand for their
    /// [shortest](crate::variant::Value::shortest) forms.
    Shortest,
    /// As plain values, whose fields replace those of the untyped part.
    Plain,
}

/// The columns of a shredded variant. Either of `value` and `typed` may be missing.
pub(crate) struct Parts<'a> {
    pub(crate) metadata: &'a Column,
    pub(crate) value: Option<&'a Column>,
    pub(crate) typed: Option<&'a Column>,
}

impl Parts<'_> {
    /// Appends the whole variants to `out`. A row for which `is_valid` is false is not looked at,
    /// and is left for the caller to mask.
    pub(crate) fn unshred(
        &self,
        shredding: Shredding,
        is_valid: impl Fn(usize) -> bool,
        out: &mut Column,
    ) -> Result<()> {
        let mut builder = Builder::new(out.memory());
        let (rows, out) = (self.metadata.len(), out.structure_mut()?);
        let [metadata_out, value_out] = &mut out.fields[..] else {
            return Err(error!(InvalidArgument, "a variant decodes to its metadata and value"));
        };
        let (metadata_out, value_out) = (metadata_out.strings_mut()?, value_out.strings_mut()?);
        for row in 0..rows {
            let metadata = self.metadata.strings().get(row);
            let bytes = at(self.value, row).map(|value| value.strings().get(row));
            // Beneath a null parent, which is not known here, a row is blank but need not be null.
            let is_present = is_valid(row) && !metadata.is_empty();
            let (metadata, value) = match at(self.typed, row).filter(|_| is_present) {
                None => (metadata, bytes.unwrap_or(NULL)),
                Some(typed) => {
                    let names = Names::parse(metadata)?;
                    let untyped = bytes.map(|bytes| Stored { names, bytes });
                    builder.restart(names);
                    Merge { builder: &mut builder, names, shredding }.typed(typed, row, untyped)?;
                    builder.finish()?
                }
            };
            metadata_out.push(metadata)?;
            value_out.push(value)?;
        }
        out.len += rows;
        Ok(())
    }
}

/// The column, if there is one and it has a value at `row`.
fn at(column: Option<&Column>, row: usize) -> Option<&Column> {
    column.filter(|column| column.is_valid(row))
}

/// What one row has for a field or an element.
struct Member<'a> {
    typed: Option<&'a Column>,
    untyped: Option<Stored<'a>>,
}

/// The work on one row.
struct Merge<'a, 'b> {
    builder: &'b mut Builder<'a>,
    names: Names<'a>,
    shredding: Shredding,
}

impl<'a> Merge<'a, '_> {
    /// Appends a value that is not null, with the fields of `untyped` if both are objects.
    fn typed(&mut self, typed: &'a Column, row: usize, untyped: Option<Stored<'a>>) -> Result<()> {
        let dtype = typed.dtype();
        let rest = untyped.filter(|untyped| untyped.is_object());
        if let (Shredding::Parquet | Shredding::Shortest, Some(untyped)) = (self.shredding, untyped)
        {
            let merges = rest.is_some() && dtype.fields().is_some();
            let says_nothing = matches!(untyped.bytes, [] | NULL);
            ensure!(
                merges || says_nothing,
                Corrupt,
                "a variant has both a value and a typed value"
            );
        }
        match (typed.data(), dtype.storage().kind()) {
            (Data::Strings(strings), _) => self.builder.bytes(strings.get(row), dtype),
            (Data::Bool(_) | Data::Fixed(_), _) => self.number(typed, row),
            (Data::Struct(parts), Kind::Variant) => {
                let [metadata, bytes] = [0, 1].map(|part| parts.fields[part].strings().get(row));
                self.variant(Stored { names: Names::parse(metadata)?, bytes }, rest)
            }
            (Data::Struct(columns), Kind::Struct(fields)) => {
                let mark = self.builder.open();
                for (column, field) in columns.fields.iter().zip(fields.iter()) {
                    let (name, mut member) = (field.name.as_bytes(), self.member(column, row)?);
                    if member.typed.is_none() && member.untyped.is_none() {
                        continue;
                    }
                    let may_merge = matches!(column.data(), Data::Struct(_));
                    if let (Shredding::Plain, true, Some(rest)) = (self.shredding, may_merge, rest)
                    {
                        member.untyped = rest.field(name)?;
                    }
                    self.builder.field(name)?;
                    self.append(member, row)?;
                }
                self.builder.close_object_with(mark, rest)
            }
            (Data::FixedList(uuids), _) if dtype.is_uuid() => {
                self.builder.bytes(&uuids.elements.fixed().values.bytes()[row * 16..][..16], dtype)
            }
            (Data::FixedList(list), _) => {
                self.array(&list.elements, row * list.size..(row + 1) * list.size)
            }
            (Data::List(list), Kind::List(_)) => {
                self.array(&list.elements, list.offsets.span(row..row + 1))
            }
            _ => Err(error!(Unsupported, "a variant cannot be shredded as {dtype}")),
        }
    }

    fn number(&mut self, typed: &Column, row: usize) -> Result<()> {
        match (self.shredding, LeafType::of(typed.dtype())) {
            (Shredding::Shortest, Some(leaf)) if leaf.is_for_any_width() => {
                self.builder.exact_number(typed.value_at(row, leaf).shortest())
            }
            _ => self.builder.number(&typed.scalar(row)?, typed.dtype()),
        }
    }

    /// Appends a typed part that is itself a variant.
    fn variant(&mut self, typed: Stored<'a>, rest: Option<Stored<'a>>) -> Result<()> {
        match rest {
            Some(rest) if typed.is_object() => self.builder.merge_objects(typed, rest),
            _ => self.builder.copy(typed),
        }
    }

    fn array(&mut self, elements: &'a Column, rows: std::ops::Range<usize>) -> Result<()> {
        let mark = self.builder.open();
        for row in rows {
            self.builder.element();
            self.append(self.member(elements, row)?, row)?;
        }
        self.builder.close_array(mark)
    }

    fn member(&self, column: &'a Column, row: usize) -> Result<Member<'a>> {
        let mut member = Member { typed: None, untyped: None };
        if !column.is_valid(row) {
            return Ok(member);
        }
        if let Shredding::Plain = self.shredding {
            return Ok(Member { typed: Some(column), untyped: None });
        }
        let malformed = || error!(Corrupt, "{} is not a shredded variant", column.dtype());
        let fields = column.dtype().fields().ok_or_else(malformed)?;
        for (part, field) in column.structure().fields.iter().zip(fields) {
            let part = at(Some(part), row);
            match (&*field.name, field.dtype.kind()) {
                ("typed_value", _) => member.typed = part,
                ("value", Kind::Binary) => {
                    let stored = |part: &'a Column| Stored {
                        names: self.names,
                        bytes: part.strings().get(row),
                    };
                    member.untyped = part.map(stored);
                }
                _ => return Err(malformed()),
            }
        }
        Ok(member)
    }

    fn append(&mut self, member: Member<'a>, row: usize) -> Result<()> {
        match member {
            Member { typed: Some(typed), untyped } => self.typed(typed, row, untyped),
            Member { untyped: Some(untyped), .. } => self.builder.copy(untyped),
            Member { .. } => self.builder.null(),
        }
    }
}
