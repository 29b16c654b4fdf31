//! Finding requested fields in a stored struct, by name or by id.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::schema::{FieldId, LetterCase, ReadField};
use crate::dtype::Field;
use crate::error::{Result, ensure};

/// An index of one stored struct's fields, so that a wide schema binds in linear time.
pub(super) struct Lookup<'a> {
    pub(super) fields: &'a [Field],
    letter_case: LetterCase,
    /// The positions of all spellings of each name.
    positions: HashMap<Cow<'a, str>, Vec<usize>>,
    ids: HashMap<i32, &'a FieldId>,
    /// The names that have an id, and so are no misspelling of another id's name.
    claimed: HashSet<&'a str>,
}

fn fold(name: &str, letter_case: LetterCase) -> Cow<'_, str> {
    if letter_case == LetterCase::Exact { name.into() } else { name.to_lowercase().into() }
}

impl<'a> Lookup<'a> {
    pub(super) fn new(fields: &'a [Field], ids: &'a [FieldId], letter_case: LetterCase) -> Self {
        let mut positions = HashMap::<_, Vec<_>>::with_capacity(fields.len());
        for (position, field) in fields.iter().enumerate() {
            positions.entry(fold(&field.name, letter_case)).or_default().push(position);
        }
        let names = ids.iter().flat_map(|id| &id.names).map(String::as_str);
        Self {
            fields,
            letter_case,
            positions,
            ids: ids.iter().map(|id| (id.id, id)).collect(),
            claimed: names.filter(|_| letter_case != LetterCase::Exact).collect(),
        }
    }

    /// The position of `wanted` and the ids of what is inside it, unless the struct lacks it.
    pub(super) fn find(&self, wanted: &ReadField) -> Result<Option<(usize, &'a [FieldId])>> {
        let (names, nested): (Vec<&str>, &[FieldId]) = match wanted.id.map(|id| self.ids.get(&id)) {
            None => (vec![&wanted.name], &[]),
            Some(None) => return Ok(None),
            Some(Some(id)) => (id.names.iter().map(String::as_str).collect(), &id.nested),
        };
        let name_at = |position: &usize| &*self.fields[*position].name;
        let is_exact = |position: &usize| names.contains(&name_at(position));
        let spellings = |name: &&str| self.positions.get(&*fold(name, self.letter_case)).cloned();
        let mut found: Vec<_> = names.iter().filter_map(spellings).flatten().collect();
        found.sort_unstable();
        found.dedup();
        let only_exact = self.letter_case != LetterCase::Ignored && found.iter().any(is_exact);
        let is_claimed = |at: &usize| wanted.id.is_some() && self.claimed.contains(name_at(at));
        found.retain(|at| is_exact(at) || !only_exact && !is_claimed(at));
        ensure!(
            found.len() < 2,
            InvalidArgument,
            "several of the file's fields match{}: {:?}",
            if found.iter().all(is_exact) { "" } else { " when letter case is ignored" },
            found.iter().map(name_at).collect::<Vec<_>>()
        );
        Ok(found.first().map(|&position| (position, nested)))
    }
}

/// The ids inside a list's `element`, or a map's `key` or `value`.
pub(super) fn ids_inside<'a>(ids: &'a [FieldId], part: &str) -> &'a [FieldId] {
    ids.iter().find(|id| id.names.iter().any(|name| name == part)).map_or(&[], |id| &id.nested)
}
