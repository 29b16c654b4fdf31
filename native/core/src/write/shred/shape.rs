//! Choosing the typed columns for some variants from a sample of them.

use std::collections::BTreeMap;

use crate::column::Column;
use crate::error::Result;
use crate::variant::{LeafType, Stored, Value};
use crate::write::schema::is_valid_name;

const SAMPLE_ROWS: usize = 1024;

/// The first elements of an array stand for all.
const SAMPLE_ELEMENTS: usize = 16;

/// A field is shredded if one sampled row in this many has it. Keys that are really data, such as
/// ids, are rarer.
const RAREST: usize = 32;

/// Each field costs some hundred bytes in every chunk.
const MOST_FIELDS: usize = 256;

/// Each level is two structs, and the reference opens no type of more than 32.
const DEEPEST: usize = 6;

/// The type of the typed part of a value.
#[derive(Debug)]
pub(super) enum Shape {
    Leaf(LeafType),
    /// In the order of their names.
    Object(Vec<(String, Shape)>),
    Array(Box<Shape>),
}

/// Whether numbers are taken to have their shortest forms, and how that has held for integers.
#[derive(Default)]
struct Numbers {
    are_shortest: bool,
    integers: usize,
    /// Those of 64 bits that need fewer. No column can hold them beside shortest numbers.
    padded: usize,
}

impl Shape {
    /// The shape, and whether its numbers are [shortest](Value::shortest). `None` if nothing is worth
    /// shredding.
    pub(super) fn of(variants: &Column) -> Result<Option<(Self, bool)>> {
        let mut numbers = Numbers { are_shortest: true, ..Numbers::default() };
        let mut seen = Seen::sample(variants, &mut numbers)?;
        if numbers.padded > numbers.integers / 8 {
            numbers.are_shortest = false;
            seen = Seen::sample(variants, &mut numbers)?;
        }
        let (mut least, mut counts) = (seen.count().div_ceil(RAREST), Vec::new());
        seen.list_counts(&mut counts);
        if counts.len() > MOST_FIELDS {
            counts.sort_unstable();
            least = least.max(counts[counts.len() - MOST_FIELDS]);
        }
        let shape = seen.shape(least.max(1), &mut { MOST_FIELDS });
        Ok(shape.map(|shape| (shape, numbers.are_shortest)))
    }
}

/// How often each kind of value came at one path.
#[derive(Default)]
struct Seen<'a> {
    /// How many values each column could hold. That for any decimal is listed with the scale 0.
    leaves: BTreeMap<LeafType, usize>,
    finest_scale: u8,
    objects: usize,
    fields: BTreeMap<&'a [u8], Seen<'a>>,
    arrays: usize,
    elements: Option<Box<Seen<'a>>>,
}

impl<'a> Seen<'a> {
    fn sample(variants: &'a Column, numbers: &mut Numbers) -> Result<Self> {
        let mut seen = Self::default();
        // An odd stride does not fall in step with rows that take turns in twos or fours.
        for row in (0..variants.len()).step_by((variants.len() / SAMPLE_ROWS) | 1) {
            variants.variant_at(row)?.map_or(Ok(()), |stored| seen.add(stored, 0, numbers))?;
        }
        Ok(seen)
    }

    fn add_leaf(&mut self, value: Value, numbers: &mut Numbers) {
        let (own, is_shortest) = (value.leaf_type(), value == value.shortest());
        let mut count = |leaf| *self.leaves.entry(leaf).or_default() += 1;
        if !numbers.are_shortest || !own.is_for_any_width() {
            count(own);
        }
        match own {
            LeafType::Int(_) if numbers.are_shortest => {
                numbers.integers += 1;
                numbers.padded += usize::from(!is_shortest && own.is_for_any_width());
                is_shortest.then(|| count(LeafType::ANY_INT));
            }
            LeafType::Decimal(_, scale) if numbers.are_shortest && is_shortest => {
                count(LeafType::any_decimal(0));
                self.finest_scale = self.finest_scale.max(scale);
            }
            _ => {}
        }
    }

    fn add(&mut self, stored: Stored<'a>, depth: usize, numbers: &mut Numbers) -> Result<()> {
        let Some(members) = stored.members()? else {
            Value::of(stored).into_iter().for_each(|value| self.add_leaf(value, numbers));
            return Ok(());
        };
        if depth == DEEPEST {
            return Ok(());
        }
        members.check_disjoint()?;
        if stored.is_object() {
            self.objects += 1;
            (0..members.len).try_for_each(|index| {
                self.fields.entry(members.name(index)?).or_default().add(
                    members.value(index)?,
                    depth + 1,
                    numbers,
                )
            })
        } else {
            self.arrays += 1;
            let elements = self.elements.get_or_insert_default();
            (0..members.len.min(SAMPLE_ELEMENTS))
                .try_for_each(|index| elements.add(members.value(index)?, depth + 1, numbers))
        }
    }

    /// How many values are of the commonest kind.
    fn count(&self) -> usize {
        self.leaves.values().copied().fold(self.objects.max(self.arrays), usize::max)
    }

    fn list_counts(&self, counts: &mut Vec<usize>) {
        counts.extend(self.fields.values().map(Self::count));
        self.fields
            .values()
            .chain(self.elements.as_deref())
            .for_each(|seen| seen.list_counts(counts));
    }

    /// The shape of the commonest kind, with up to `room` of the fields that came `least` times.
    fn shape(&self, least: usize, room: &mut usize) -> Option<Shape> {
        let count = Some(self.count()).filter(|&count| count >= least)?;
        if count == self.objects {
            let field = |(name, seen): (&&[u8], &Self)| {
                let name =
                    str::from_utf8(name).ok().filter(|name| is_valid_name(name) && *room > 0)?;
                let shape = seen.shape(least, room)?;
                *room = room.saturating_sub(1);
                Some((name.to_owned(), shape))
            };
            let fields: Vec<_> = self.fields.iter().filter_map(field).collect();
            (!fields.is_empty()).then_some(Shape::Object(fields))
        } else if count == self.arrays {
            Some(Shape::Array(Box::new(self.elements.as_ref()?.shape(least, room)?)))
        } else {
            Some(Shape::Leaf(match *self.leaves.iter().rfind(|&(_, &seen)| seen == count)?.0 {
                leaf if leaf == LeafType::any_decimal(0) => {
                    LeafType::any_decimal(self.finest_scale)
                }
                leaf => leaf,
            }))
        }
    }
}
