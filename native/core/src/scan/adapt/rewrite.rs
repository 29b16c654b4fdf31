//! Rewriting a filter on the requested schema into one on a file's stored values.

use std::ops::Range;

use super::convert::{Conversion, uuid_written_as};
use super::lookup::Lookup;
use super::plan::{Action, Extent, Matcher, Node};
use super::rescale::Rescale;
use super::schema::ReadSchema;
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::dtype::{DType, Field, FieldRef, Kind};
use crate::error::{Result, error};
use crate::expr::{Comparison, FieldPath, Filter, FloatRules, Literal, bind, keys_equal_to};
use crate::limits::FILTER_DEPTH;
use crate::memory::Memory;
use crate::scalar::i256;

/// A filter on stored values that keeps every row that the caller's keeps and, if exact, no other.
pub(super) struct Rewritten {
    pub(super) filter: Filter,
    pub(super) is_exact: bool,
}

impl Rewritten {
    fn exact(filter: Filter) -> Self {
        Self { filter, is_exact: true }
    }

    fn unknown() -> Self {
        Self { filter: constant(true), is_exact: false }
    }
}

/// A column that a filter names, matched to the file.
struct Operand {
    /// The top-level field, with only the way to the column inside it.
    top: Node,
    /// How many structs of one field lead from there to the node that has the column.
    depth: usize,
    /// The rest of the column's path, inside that node.
    rest: Vec<FieldRef>,
    /// The stored field that the node reads or, if it reads none, the stored struct around it.
    stored_path: Option<FieldPath>,
}

impl Operand {
    fn node(&self) -> &Node {
        (0..self.depth).fold(&self.top, |node, _| &node.parts()[0])
    }
}

pub(super) struct Rewriter<'a> {
    schema: &'a ReadSchema,
    lookup: &'a Lookup<'a>,
    is_table: bool,
    rules: FloatRules,
    memory: &'a Memory,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        schema: &'a ReadSchema,
        lookup: &'a Lookup<'a>,
        is_table: bool,
        rules: FloatRules,
        memory: &'a Memory,
    ) -> Self {
        Self { schema, lookup, is_table, rules, memory }
    }

    pub(super) fn rewrite(&self, filter: &Filter) -> Result<Rewritten> {
        self.rows_where(filter, true, 1)
    }

    /// The rows where `filter` has this truth value. NOT goes down to the tests, so that one that
    /// has no stored form can keep every row.
    fn rows_where(&self, filter: &Filter, truth: bool, depth: usize) -> Result<Rewritten> {
        FILTER_DEPTH.check(depth)?;
        let parts = match filter {
            Filter::Not(inner) => return self.rows_where(inner, !truth, depth + 1),
            Filter::And(parts) | Filter::Or(parts) => parts,
            test => return self.test(test.clone(), truth),
        };
        let (mut filters, mut is_exact) = (Vec::new(), true);
        for part in parts {
            let part = self.rows_where(part, truth, depth + 1)?;
            filters.push(part.filter);
            is_exact &= part.is_exact;
        }
        let all = matches!(filter, Filter::And(_)) == truth;
        Ok(Rewritten {
            filter: if all { Filter::And(filters) } else { Filter::Or(filters) },
            is_exact,
        })
    }

    /// Apart from the recursion, to keep its large frame off the stack.
    #[inline(never)]
    fn test(&self, mut test: Filter, truth: bool) -> Result<Rewritten> {
        let operands = test.columns_mut().into_iter().map(|path| self.operand(path));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        if let [only] = &operands[..] {
            match &only.node().action {
                Action::Repeat(value) => return self.on_constant(test, truth, only, &value.row),
                Action::Inherit { .. } => return Ok(Rewritten::unknown()),
                _ => {}
            }
        }
        let mut conversions = Vec::new();
        for (path, operand) in test.columns_mut().into_iter().zip(&operands) {
            let conversion = match &operand.node().action {
                Action::Move(conversion) | Action::Convert(conversion) => conversion,
                Action::Struct(_) => &Conversion::None,
                _ => return Ok(Rewritten::unknown()),
            };
            let stored = operand.stored_path.as_ref().expect("these actions read a stored field");
            *path = FieldPath([&stored.0[..], &operand.rest].concat());
            conversions.push(conversion);
        }
        let stored = match conversions[..] {
            [only] => self.on_stored(test, operands[0].node(), only)?,
            _ => conversions.into_iter().all(keeps_comparisons).then_some(test),
        };
        Ok(stored.map_or_else(Rewritten::unknown, |test| Rewritten::exact(with_truth(test, truth))))
    }

    /// A test of a constant has one answer, and another where the stored struct around it is null.
    fn on_constant(
        &self,
        mut test: Filter,
        truth: bool,
        operand: &Operand,
        value: &Column,
    ) -> Result<Rewritten> {
        *test.columns_mut()[0] = FieldPath([&[0.into()], &operand.rest[..]].concat());
        let field = Field::new(operand.node().name.clone(), value.dtype().clone());
        let mut rows = Column::new(&DType::structure([field], true), self.memory);
        rows.structure_mut()?.fields[0].append(value, 0..1)?;
        rows.structure_mut()?.len = 1;
        rows.append_nulls(1)?;
        let mut passing = Bitmap::new();
        bind(&with_truth(test, truth), rows.dtype(), self.rules, self.memory)?
            .apply(&rows, &mut passing)?;
        Ok(Rewritten::exact(match &operand.stored_path {
            Some(around) if passing.get(0) != passing.get(1) => {
                with_truth(Filter::IsNull(around.clone()), passing.get(1))
            }
            _ => constant(passing.get(0)),
        }))
    }

    /// The test of stored values that has the same three-valued answer, if there is one.
    fn on_stored(
        &self,
        test: Filter,
        node: &Node,
        conversion: &Conversion,
    ) -> Result<Option<Filter>> {
        let stored = &node.stored.as_ref().expect("a conversion reads a stored field").dtype;
        let is_text = |dtype: &DType| *dtype.storage().kind() == Kind::Utf8;
        Ok(match (conversion, test) {
            (_, test @ (Filter::IsNull(_) | Filter::Compare(_, _, Literal::Null))) => Some(test),
            // `_` is one character of text, but one byte of binary.
            (Conversion::None, Filter::Like(_, pattern, _))
                if pattern.contains('_') && is_text(stored) != is_text(&node.dtype) =>
            {
                None
            }
            (Conversion::ToFloat, Filter::IsNan(path))
                if !stored.ptype().is_some_and(|t| t.is_float()) =>
            {
                Some(Filter::In(path, Vec::new()))
            }
            (Conversion::None | Conversion::ToFloat, test) => Some(test),
            (Conversion::Rescale(rescale), test) if rescale.keeps_meaning => Some(test),
            (Conversion::Rescale(_) | Conversion::UuidToText, Filter::InSet(path, set)) => {
                self.on_stored(Filter::In(path, set.literals().collect()), node, conversion)?
            }
            (Conversion::Rescale(rescale), test) => self.on_ticks(test, node, rescale)?,
            (
                Conversion::UuidToBytes,
                test @ (Filter::Compare(..) | Filter::In(..) | Filter::InSet(..)),
            ) => Some(test),
            (Conversion::UuidToText, Filter::Compare(path, Comparison::Equal, text)) => {
                uuids_among(path, vec![text])
            }
            (Conversion::UuidToText, Filter::In(path, texts)) => uuids_among(path, texts),
            (Conversion::UuidToBytes | Conversion::UuidToText, _) => None,
        })
    }

    /// Turns each literal into the range of stored ticks that are read as it.
    fn on_ticks(&self, test: Filter, node: &Node, rescale: &Rescale) -> Result<Option<Filter>> {
        use Comparison::{
            Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, NullSafeEqual,
        };
        let ticks_of = |literal: &Literal| {
            let keys = keys_equal_to(&node.dtype, literal, self.rules).ok_or_else(|| {
                let Node { name, dtype, .. } = node;
                error!(
                    InvalidArgument,
                    "column {name:?} of type {dtype} cannot be compared with {literal:?}"
                )
            })?;
            // Ticks are 64-bit integers, so nothing is lost where these are cut short.
            let stored = |key| {
                rescale.least_reaching(key).clamp(i128::MIN.into(), i128::MAX.into()).as_i128()
            };
            Result::<_>::Ok(stored(keys.start)..stored(keys.end))
        };
        let compare =
            |path: &FieldPath, how, ticks| Filter::Compare(path.clone(), how, Literal::Int(ticks));
        let within = |path: &FieldPath, ticks: Range<i128>| {
            Filter::And(vec![
                compare(path, GreaterOrEqual, ticks.start),
                compare(path, Less, ticks.end),
            ])
        };
        Ok(match test {
            Filter::Compare(path, comparison, literal) => {
                let ticks = ticks_of(&literal)?;
                Some(match comparison {
                    Less => compare(&path, Less, ticks.start),
                    LessOrEqual => compare(&path, Less, ticks.end),
                    Greater => compare(&path, GreaterOrEqual, ticks.end),
                    GreaterOrEqual => compare(&path, GreaterOrEqual, ticks.start),
                    Equal => within(&path, ticks),
                    NotEqual => with_truth(within(&path, ticks), false),
                    NullSafeEqual => Filter::And(vec![
                        within(&path, ticks),
                        with_truth(Filter::IsNull(path), false),
                    ]),
                })
            }
            Filter::In(path, literals) => {
                let (mut single, mut ranges) = (Vec::new(), Vec::new());
                for literal in literals {
                    match (literal != Literal::Null).then(|| ticks_of(&literal)).transpose()? {
                        None => single.push(Literal::Null),
                        Some(ticks) if ticks.is_empty() => {}
                        Some(ticks) if ticks.start + 1 == ticks.end => {
                            single.push(Literal::Int(ticks.start))
                        }
                        Some(ticks) => ranges.push(within(&path, ticks)),
                    }
                }
                ranges.push(Filter::In(path, single));
                Some(Filter::Or(ranges))
            }
            _ => None,
        })
    }

    fn operand(&self, path: &FieldPath) -> Result<Operand> {
        let (first, below) = path.0.split_first().ok_or_else(|| {
            error!(InvalidArgument, "a filter on a read schema must name one of its fields")
        })?;
        let ReadSchema { tested, fields, letter_case, .. } = self.schema;
        let has_name = |field: &&super::ReadField| matches!(first, FieldRef::Name(name) if **name == *field.name);
        let named: Vec<_> = match first {
            &FieldRef::Position(position) => {
                fields.iter().chain(tested).nth(position).into_iter().collect()
            }
            _ if tested.iter().any(|field| has_name(&field)) => {
                tested.iter().filter(has_name).collect()
            }
            _ => fields.iter().filter(has_name).collect(),
        };
        let [field] = named[..] else {
            let field = match first {
                FieldRef::Name(name) => format!("{name:?}"),
                FieldRef::Position(position) => format!("at position {position}"),
            };
            let count = if named.is_empty() { "no" } else { "more than one" };
            return Err(error!(InvalidArgument, "the read schema has {count} field {field}"));
        };
        let top = Matcher::new(*letter_case, self.memory).field(
            field,
            self.lookup,
            Extent::Path(below),
        )?;

        let (mut node, mut depth, mut positions) = (&top, 0, Vec::new());
        loop {
            positions.extend(node.stored.iter().map(|field| FieldRef::Position(field.position)));
            let [inner] = node.parts() else { break };
            (node, depth) = (inner, depth + 1);
        }
        // A bare column is the root itself.
        let stored_path =
            positions.first().map(|_| FieldPath(positions[usize::from(!self.is_table)..].to_vec()));
        Ok(Operand { depth, rest: below[depth..].to_vec(), stored_path, top })
    }

    /// Points `filter` at converted columns, which it adds to the top-level `nodes`.
    pub(super) fn onto_converted(&self, filter: &mut Filter, nodes: &mut Vec<Node>) -> Result<()> {
        let mut added: Vec<(FieldPath, FieldPath)> = Vec::new();
        for path in filter.columns_mut() {
            if !added.iter().any(|(named, _)| named == path) {
                let Operand { top, depth, rest, .. } = self.operand(path)?;
                let converted = [vec![nodes.len().into()], vec![0.into(); depth], rest].concat();
                added.push((path.clone(), FieldPath(converted)));
                nodes.push(top);
            }
            let (_, converted) = added.iter().find(|(named, _)| named == path).expect("just added");
            *path = converted.clone();
        }
        Ok(())
    }

    /// The range of the file's rows outside which a test of a row's position cannot be true.
    pub(super) fn possible_rows(&self, test: &Filter) -> Result<Range<u64>> {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let all = 0..u64::MAX;
        let (path, comparison, literals) = match test {
            Filter::Compare(_, NotEqual, _) => return Ok(all),
            Filter::Compare(path, how, literal) => (path, Some(how), std::slice::from_ref(literal)),
            Filter::In(path, literals) => (path, None, &literals[..]),
            _ => return Ok(all),
        };
        let operand = self.operand(path)?;
        let Node { action: Action::Position(base), dtype, .. } = operand.node() else {
            return Ok(all);
        };
        let row = |key: i256| {
            let first = i256::from(*base);
            (key.clamp(first, first + i256::from_i128(u64::MAX.into())) - first).as_i128() as u64
        };
        let keys = literals.iter().filter_map(|literal| keys_equal_to(dtype, literal, self.rules));
        let hull = keys.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        Ok(hull.map_or(all, |keys| match comparison {
            Some(Less | LessOrEqual) => 0..row(keys.end),
            Some(Greater | GreaterOrEqual) => row(keys.start)..u64::MAX,
            _ => row(keys.start)..row(keys.end),
        }))
    }
}

/// Whether stored values compare with those of another column as the converted ones do.
fn keeps_comparisons(conversion: &Conversion) -> bool {
    match conversion {
        Conversion::None | Conversion::ToFloat | Conversion::UuidToBytes => true,
        Conversion::Rescale(rescale) => rescale.keeps_meaning,
        Conversion::UuidToText => false,
    }
}

fn uuids_among(path: FieldPath, texts: Vec<Literal>) -> Option<Filter> {
    let mut uuids = Vec::new();
    for text in texts {
        match text {
            Literal::Null => uuids.push(Literal::Null),
            Literal::Bytes(text) => uuids.extend(uuid_written_as(&text).map(Literal::Bytes)),
            _ => return None,
        }
    }
    Some(Filter::In(path, uuids))
}

fn constant(value: bool) -> Filter {
    if value { Filter::And(Vec::new()) } else { Filter::Or(Vec::new()) }
}

fn with_truth(filter: Filter, truth: bool) -> Filter {
    if truth { filter } else { Filter::Not(Box::new(filter)) }
}
