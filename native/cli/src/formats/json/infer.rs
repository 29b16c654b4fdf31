//! Finding the type that holds every value of a field exactly, and reading values as it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gyre::{DType, Field, Kind, Scalar};

use super::value::{Entries, Value};
use crate::formats::csv::{DecimalMark, Number, Numbers, Reading};

/// Each level is parsed again by the next, and is a call.
const DEEPEST: usize = 32;
/// Each field takes room in every row, even where it is absent.
const MOST_FIELDS: usize = 10_000;
const CHANGED: &str = "the file changed while it was read";

/// What is known of the objects in one place.
#[derive(Default)]
struct Objects {
    positions: HashMap<String, usize>,
    fields: Vec<(String, Evidence)>,
    count: u64,
}

/// The kinds of value that one field has held.
#[derive(Default)]
struct Evidence {
    has_bools: bool,
    has_text: bool,
    numbers: Option<Numbers>,
    /// Whether there is a number that no type holds along with the others.
    has_odd_number: bool,
    elements: Option<Box<Evidence>>,
    objects: Option<Objects>,
    /// The last object, by count, that had this field.
    last_seen: u64,
}

/// The first pass.
#[derive(Default)]
pub struct Survey {
    rows: Objects,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    number: Number,
    fields: usize,
}

impl Survey {
    pub fn add_row(&mut self, row: Entries) -> Result<()> {
        self.rows.add(row, 1, &mut self.scratch)
    }

    pub fn names(&self) -> Vec<&str> {
        self.rows.fields.iter().map(|(name, _)| &**name).collect()
    }

    /// The fields at these positions, and how to read them.
    pub fn into_columns(self, chosen: &[usize], notes: &mut Vec<String>) -> (Vec<Field>, Members) {
        members(chosen.iter().map(|&at| &self.rows.fields[at]), "", notes)
    }
}

impl Objects {
    fn add(
        &mut self,
        Entries(entries): Entries,
        depth: usize,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.count += 1;
        for (key, json) in entries {
            let at = self.positions.get(&*key).copied().unwrap_or(self.fields.len());
            if at == self.fields.len() {
                scratch.fields += 1;
                ensure!(
                    scratch.fields <= MOST_FIELDS,
                    "there are over {MOST_FIELDS} different keys"
                );
                self.positions.insert(key.to_string(), at);
                self.fields.push((key.to_string(), Evidence::default()));
            }
            let evidence = &mut self.fields[at].1;
            ensure!(evidence.last_seen != self.count, "an object has the key {key:?} twice");
            evidence.last_seen = self.count;
            evidence.add(json, depth, scratch)?;
        }
        Ok(())
    }
}

impl Evidence {
    fn add(&mut self, json: &str, depth: usize, scratch: &mut Scratch) -> Result<()> {
        ensure!(depth <= DEEPEST, "values are nested over {DEEPEST} deep");
        match Value::parse(json)? {
            Value::Null => {}
            Value::Bool(_) => self.has_bools = true,
            Value::Text(_) => self.has_text = true,
            Value::Number(digits) => {
                let numbers = self.numbers.get_or_insert_with(|| Numbers::new(DecimalMark::Point));
                self.has_odd_number |= !numbers.accepts(digits, 0, &mut scratch.number);
            }
            Value::List(items) => {
                let elements = self.elements.get_or_insert_default();
                items.iter().try_for_each(|item| elements.add(item.get(), depth + 1, scratch))?;
            }
            Value::Object(entries) => {
                self.objects.get_or_insert_default().add(entries, depth + 1, scratch)?;
            }
        }
        Ok(())
    }

    fn conclude(&self, path: &str, notes: &mut Vec<String>) -> (DType, Shape) {
        let Self { has_bools, has_text, numbers, elements, objects, .. } = self;
        let kinds =
            [*has_bools, *has_text, numbers.is_some(), elements.is_some(), objects.is_some()];
        if self.has_odd_number || kinds.iter().filter(|&&is_there| is_there).count() > 1 {
            notes.push(format!("no one type holds all values of {path:?}, so they are text"));
        } else if *has_bools {
            return (DType::optional(Kind::Bool), Shape::Bool);
        } else if let Some(reading) = numbers.as_ref().map(Numbers::reading) {
            return (reading.dtype(), Shape::Number(reading));
        } else if let Some(elements) = elements {
            let (dtype, shape) = elements.conclude(path, notes);
            return (DType::optional(Kind::List(Arc::new(dtype))), Shape::List(Box::new(shape)));
        } else if let Some(objects) = objects {
            let (fields, members) = members(objects.fields.iter(), &format!("{path}."), notes);
            return (DType::structure(fields, true), Shape::Object(members));
        }
        (DType::optional(Kind::Utf8), Shape::Text)
    }
}

fn members<'a>(
    fields: impl Iterator<Item = &'a (String, Evidence)>,
    prefix: &str,
    notes: &mut Vec<String>,
) -> (Vec<Field>, Members) {
    let member = |(name, evidence): &(String, Evidence)| {
        let (dtype, shape) = evidence.conclude(&format!("{prefix}{name}"), notes);
        (Field::new(&**name, dtype), (name.clone(), shape))
    };
    let (fields, shapes) = fields.map(member).unzip();
    (fields, Members(shapes))
}

/// How the values of one field are read.
enum Shape {
    Bool,
    Number(Reading),
    /// A string is its text, and any other value its JSON.
    Text,
    List(Box<Shape>),
    Object(Members),
}

/// How the fields of an object are read.
pub struct Members(Vec<(String, Shape)>);

impl Members {
    pub fn values(&self, Entries(mut entries): Entries) -> Result<Vec<Scalar>> {
        entries.sort_unstable();
        let value = |(name, shape): &(String, Shape)| {
            let found = entries.binary_search_by(|(key, _)| (**key).cmp(name));
            found.map_or(Ok(Scalar::Null), |at| shape.value(entries[at].1))
        };
        self.0.iter().map(value).collect()
    }
}

impl Shape {
    fn value(&self, json: &str) -> Result<Scalar> {
        let scalar = match (self, Value::parse(json)?) {
            (_, Value::Null) => Some(Scalar::Null),
            (Self::Text, Value::Text(text)) => Some(Scalar::Utf8(text.into())),
            (Self::Text, _) => Some(Scalar::Utf8(json.into())),
            (Self::Bool, Value::Bool(bit)) => Some(Scalar::Bool(bit)),
            (Self::Number(reading), Value::Number(digits)) => {
                reading.value(digits, &mut Number::default())
            }
            (Self::List(shape), Value::List(items)) => {
                let items = items.iter().map(|item| shape.value(item.get()));
                Some(Scalar::List(items.collect::<Result<_>>()?))
            }
            (Self::Object(members), Value::Object(entries)) => {
                Some(Scalar::List(members.values(entries)?))
            }
            _ => None,
        };
        scalar.context(CHANGED)
    }
}
