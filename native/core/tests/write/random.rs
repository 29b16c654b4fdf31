//! Random types and awkward values, with junk under every null.

use std::sync::Arc;

use gyre::column::Data;
use gyre::write::{LayoutOptions, WriteOptions};
use gyre::{
    Column, DType, Editions, Extension, Field, Kind, Memory, PType, Scalar, TimeUnit, f16, i256,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngCore};

use super::support::options;

pub fn pick<T: Clone>(rng: &mut SmallRng, choices: &[T]) -> T {
    choices.choose(rng).unwrap().clone()
}

/// Options that allow every type, and cut even a few rows into chunks, stripes and zones.
pub fn any_options(rng: &mut SmallRng) -> WriteOptions {
    options(|options| {
        options.editions = Editions::NONE;
        options.compact = rng.random_bool(0.3);
        options.layout = pick(rng, &[LayoutOptions::SCAN, LayoutOptions::RANDOM_ACCESS]);
        if rng.random_bool(0.7) {
            options.layout.stripe_rows = pick(rng, &[700, 1024, 100_000]);
            options.layout.stripe_bytes = pick(rng, &[60_000, 1 << 20]);
            options.layout.chunk_bytes = pick(rng, &[5000, 20_000]);
            options.layout.dictionary_bytes = pick(rng, &[0, 400, 1 << 20]);
            options.layout.zone_rows = pick(rng, &[0, 7, 100, 512]);
        }
    })
}

pub fn leaf_dtype(rng: &mut SmallRng) -> DType {
    use TimeUnit::*;
    let nullable = rng.random();
    let unit = pick(rng, &[Nanoseconds, Microseconds, Milliseconds, Seconds]);
    let kind = match rng.random_range(0..20) {
        0 => Kind::Null,
        1 => Kind::Bool,
        2..=4 => Kind::Utf8,
        5 => Kind::Binary,
        6 | 7 => Kind::Decimal { precision: pick(rng, &[2, 9, 18, 19, 38, 39, 76]), scale: 2 },
        8 => return Extension::date(pick(rng, &[Days, Milliseconds]), nullable).into(),
        9 => return Extension::timestamp(unit, pick(rng, &[None, Some("UTC")]), nullable).into(),
        10 => {
            let others = [
                Extension::time(unit, nullable),
                Extension::uuid(nullable),
                Extension::json(nullable),
            ];
            return pick(rng, &others).into();
        }
        _ => Kind::Primitive(pick(rng, &PType::ALL)),
    };
    DType::new(kind, nullable)
}

fn fields(rng: &mut SmallRng, count: usize, depth: usize) -> Arc<[Field]> {
    (0..count).map(|index| Field::new(format!("f{index}"), dtype(rng, depth))).collect()
}

fn dtype(rng: &mut SmallRng, depth: usize) -> DType {
    if depth == 0 || rng.random_bool(0.6) {
        return leaf_dtype(rng);
    }
    let (count, below) = (rng.random_range(0..4), depth - 1);
    let kind = match rng.random_range(0..10) {
        0..=3 => Kind::Struct(fields(rng, count, below)),
        4 | 5 => Kind::List(dtype(rng, below).into()),
        6 => Kind::FixedSizeList(dtype(rng, below).into(), count as u32),
        7 => {
            let key = DType::required(pick(rng, &[Kind::Utf8, Kind::Primitive(PType::I32)]));
            Kind::Map { key: key.into(), value: dtype(rng, below).into(), keys_sorted: false }
        }
        8 => Kind::Union { variants: fields(rng, 2, below), type_ids: [200, 3].into() },
        _ => Kind::Variant,
    };
    DType::new(kind, rng.random())
}

/// Mostly a table, at times a nullable one or a bare column.
pub fn root_dtype(rng: &mut SmallRng) -> DType {
    let count = rng.random_range(1..5);
    match rng.random_range(0..10) {
        0 => dtype(rng, 3),
        root => DType::new(Kind::Struct(fields(rng, count, 3)), root == 1),
    }
}

/// Numbers in one of the patterns that encodings look for, or in none.
fn pattern(rng: &mut SmallRng, len: usize) -> Vec<i64> {
    const EXTREMES: [i64; 9] = [0, -1, 1, 127, -128, 1 << 15, 1 << 31, i64::MAX, i64::MIN];
    let (base, step) =
        (pick(rng, &[0, -50, 1_700_000_000, i64::MAX - 40]), rng.random_range(-3..4));
    let (style, mut run) = (rng.random_range(0..9), 0);
    let mut offset = |row: i64| match style {
        0 => 0,
        1 => row * step,
        2 | 3 => rng.random_range(0..12) * 1_000_003,
        4 => {
            run += i64::from(rng.random_bool(0.03));
            run
        }
        5 if rng.random_bool(0.02) => rng.random(),
        5 => rng.random_range(0..1000),
        6 => i64::from(rng.random_bool(0.03)) * rng.random_range(0..1000),
        7 => pick(rng, &EXTREMES).wrapping_sub(base),
        _ => rng.random(),
    };
    (0..len as i64).map(|row| base.wrapping_add(offset(row))).collect()
}

fn float(number: i64, style: u32) -> f64 {
    const SPECIAL: [f64; 7] =
        [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::MIN, f64::NEG_INFINITY];
    match style {
        0 => SPECIAL[number.rem_euclid(7) as usize],
        1 if number % 41 == 0 => SPECIAL[number.rem_euclid(7) as usize],
        1 | 2 => (number % 100_000) as f64 / 100.0,
        3 => (number as f64).sin(),
        _ => f64::from_bits(number as u64),
    }
}

fn text(number: i64, style: u32) -> String {
    const PIECES: [&str; 8] =
        ["", "a", "\0", "the quick ", "é", "\u{d7ff}", "\u{10ffff}", "\u{7f}"];
    let piece = |shift: u32| PIECES[(number >> shift & 7) as usize];
    match style {
        0 => piece(0).repeat((number >> 3 & 31) as usize),
        1 => (0..number as u32 % 5).map(|at| piece(3 * at + 2)).collect(),
        2 => format!("{}{number}", "https://example.org/".repeat(4)),
        _ => format!("{} order {number}", piece(0)),
    }
}

fn leaf_value(dtype: &DType, number: i64, style: u32) -> Scalar {
    match *dtype.storage().kind() {
        Kind::Null => Scalar::Null,
        Kind::Bool => Scalar::Bool(number & 1 == 1),
        Kind::Primitive(PType::F16) => Scalar::F16(f16::from_f64(float(number, style))),
        Kind::Primitive(PType::F32) => Scalar::F32(float(number, style) as f32),
        Kind::Primitive(PType::F64) => Scalar::F64(float(number, style)),
        Kind::Primitive(ptype) => Scalar::from_bits(ptype, number as u64),
        Kind::Decimal { precision, .. } => {
            let wide = i256::from(number).wrapping_pow(style + 1);
            Scalar::Decimal(wide % i256::from(10i64).wrapping_pow(precision.into()))
        }
        Kind::Utf8 => Scalar::Utf8(text(number, style)),
        Kind::Binary if style == 0 => Scalar::Binary(vec![0xff; (number & 127) as usize]),
        Kind::Binary => Scalar::Binary(number.to_be_bytes().repeat(4 * style as usize - 3)),
        // An empty dictionary of keys, and an 8-bit integer.
        _ => Scalar::List([vec![1, 0, 0], vec![0x0c, number as u8]].map(Scalar::Binary).into()),
    }
}

pub fn column(rng: &mut SmallRng, dtype: &DType, len: usize) -> Column {
    let mut out = Column::new(dtype, &Memory::unlimited());
    let (numbers, style) = (pattern(rng, len), rng.next_u32() % 5);
    let mut refill = |child: &mut Column, len| *child = column(rng, child.dtype(), len);
    match (out.data_mut().unwrap(), dtype.kind()) {
        (Data::Struct(structure), Kind::Struct(_)) => {
            structure.len = len;
            structure.fields.iter_mut().for_each(|field| refill(field, len));
        }
        (Data::List(list), _) => {
            let lengths = numbers.iter().map(|number| (number & 3) as usize);
            refill(&mut list.elements, list.offsets.extend_lengths(lengths).unwrap());
        }
        (Data::FixedList(list), _) => {
            list.len = len;
            refill(&mut list.elements, len * list.size);
        }
        (Data::Union(union), Kind::Union { type_ids, .. }) => {
            let tags: Vec<u8> =
                numbers.iter().map(|number| type_ids[*number as usize % type_ids.len()]).collect();
            union.type_ids.extend(&tags).unwrap();
            union.variants.iter_mut().for_each(|variant| refill(variant, len));
        }
        _ => {
            let values = numbers.into_iter().map(|number| leaf_value(dtype, number, style));
            values.for_each(|value| out.append_scalar(&value, 1).unwrap());
        }
    }
    if dtype.is_nullable() && *dtype.kind() != Kind::Null {
        let share = pick(rng, &[0.0, 0.01, 0.3, 0.3, 0.97, 1.0]);
        let leading = pick(rng, &[0, 0, len / 2]);
        (0..len).for_each(|row| out.set_valid(row, row >= leading && !rng.random_bool(share)));
    }
    out
}
