//! Random scans, whose literals lie on and beside the values in the file.

use std::ops::Range;

use gyre::{
    Comparison, DType, FieldRef, Filter, KeySet, Kind, Literal, Projection, RowSet, Selection,
};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::oracle::{Family, Leaf, family, literal};

const COMPARISONS: [Comparison; 7] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, NullSafeEqual]
};

fn any_literal(rng: &mut SmallRng, leaf: &Leaf) -> Literal {
    let exact =
        leaf.values.choose(rng).map_or(Literal::Null, |value| literal(value, family(&leaf.dtype)));
    let nudge = *[-10, -5, -1, 1, 5, 10].choose(rng).unwrap();
    match exact {
        _ if rng.random_ratio(1, 30) => Literal::Null,
        _ if rng.random() => exact,
        Literal::Decimal(value, scale) => match value.checked_mul(10.into()) {
            Some(tenths) if rng.random_ratio(9, 10) => {
                Literal::Decimal(tenths.wrapping_add(nudge.into()), scale + 1)
            }
            _ => Literal::Decimal(nudge.into(), -80),
        },
        Literal::Ticks(ticks, unit) => Literal::Ticks(ticks + i128::from(nudge), unit),
        Literal::Float(value) => {
            let near = [
                value.next_up(),
                value.next_down(),
                -value,
                0.0,
                -0.0,
                f64::NAN,
                -f64::NAN,
                f64::INFINITY,
                f64::MIN,
            ];
            Literal::Float(*near.choose(rng).unwrap())
        }
        Literal::Bytes(bytes) if rng.random() => {
            Literal::Bytes(bytes[..rng.random_range(0..=bytes.len())].to_vec())
        }
        Literal::Bytes(bytes) => {
            Literal::Bytes([bytes, vec![*[0, b'a', 0xff].choose(rng).unwrap()]].concat())
        }
        other => other,
    }
}

fn pattern_test(rng: &mut SmallRng, leaf: &Leaf) -> Filter {
    let bytes = if let Literal::Bytes(bytes) = any_literal(rng, leaf) { bytes } else { Vec::new() };
    let (path, cut) = (leaf.path.clone(), rng.random_range(0..=bytes.len()));
    match rng.random_range(0..5) {
        0 => Filter::StartsWith(path, bytes[..cut].to_vec()),
        1 => Filter::EndsWith(path, bytes[cut..].to_vec()),
        3.. if family(&leaf.dtype) == Family::Text => {
            let mut pattern = String::new();
            for symbol in String::from_utf8_lossy(&bytes).chars().take(20) {
                match rng.random_range(0..8) {
                    0 => pattern.push('_'),
                    1 | 2 => pattern.push('%'),
                    _ if "%_\\".contains(symbol) => pattern.extend(['\\', symbol]),
                    _ => pattern.push(symbol),
                }
            }
            pattern.extend(rng.random::<bool>().then_some('%'));
            Filter::Like(path, pattern, Some('\\'))
        }
        _ => Filter::Contains(path, bytes[cut..bytes.len().min(cut + 3)].to_vec()),
    }
}

pub fn filter(rng: &mut SmallRng, leaves: &[Leaf], depth: usize) -> Filter {
    let (leaf, other) = (leaves.choose(rng).unwrap(), leaves.choose(rng).unwrap());
    let (path, kind, comparison) =
        (leaf.path.clone(), family(&leaf.dtype), *COMPARISONS.choose(rng).unwrap());
    let comparable = std::mem::discriminant(&kind) == std::mem::discriminant(&family(&other.dtype));
    match rng.random_range(if depth == 0 { 5 } else { 0 }..16) {
        0..=2 => Filter::And(
            (0..rng.random_range(2..4)).map(|_| filter(rng, leaves, depth - 1)).collect(),
        ),
        3 | 4 => Filter::Or(
            (0..rng.random_range(2..4)).map(|_| filter(rng, leaves, depth - 1)).collect(),
        ),
        5 | 6 => Filter::Not(Box::new(filter(rng, leaves, depth))),
        7 => Filter::IsNull(path),
        _ if kind == Family::Other => Filter::IsNull(path),
        8 if comparable => Filter::CompareColumns(path, comparison, other.path.clone()),
        9 => {
            let literals: Vec<_> = (0..*[0, 1, 3, 24, 60].choose(rng).unwrap())
                .map(|_| any_literal(rng, leaf))
                .collect();
            if rng.random() {
                Filter::In(path, literals)
            } else {
                Filter::InSet(path, KeySet::of_literals(&literals).unwrap())
            }
        }
        10 if kind == Family::Float => Filter::IsNan(path),
        10..=12 if matches!(kind, Family::Text | Family::Binary) => pattern_test(rng, leaf),
        _ => Filter::Compare(path, comparison, any_literal(rng, leaf)),
    }
}

/// A few fields in any order, themselves projected, through lists and maps too.
pub fn projection(rng: &mut SmallRng, dtype: &DType) -> Projection {
    match dtype.storage().kind() {
        Kind::Struct(fields) => {
            let mut positions: Vec<_> = (0..fields.len()).collect();
            positions.shuffle(rng);
            positions.truncate(rng.random_range(0..4));
            let field = |position: usize| {
                (FieldRef::Position(position), projection(rng, &fields[position].dtype))
            };
            Projection::Fields(positions.into_iter().map(field).collect())
        }
        Kind::List(inner) | Kind::FixedSizeList(inner, _) | Kind::Map { value: inner, .. }
            if rng.random() =>
        {
            projection(rng, inner)
        }
        _ => Projection::All,
    }
}

/// A range of at most `most` rows, often all that there are.
pub fn range(rng: &mut SmallRng, rows: usize, most: usize) -> Range<u64> {
    let len = if rng.random() { rows } else { rng.random_range(0..=rows) }.min(most);
    let start = rng.random_range(0..=rows - len);
    start as u64..(start + len) as u64
}

/// A selection, and whether it keeps each row.
pub fn selection(rng: &mut SmallRng, rows: usize) -> (Selection, Vec<bool>) {
    if rng.random() {
        return (Selection::All, vec![true; rows]);
    }
    let density = *[0.0005, 0.02, 0.1, 0.5, 0.99].choose(rng).unwrap();
    let listed: Vec<bool> = (0..rows).map(|_| rng.random_bool(density)).collect();
    let set: RowSet = (0..rows as u64).filter(|&row| listed[row as usize]).collect();
    if rng.random() {
        (Selection::Include(set), listed)
    } else {
        (Selection::Exclude(set), listed.iter().map(|bit| !bit).collect())
    }
}
