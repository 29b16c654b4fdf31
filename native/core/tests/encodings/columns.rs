//! Seeded columns in the shapes that encodings look for, with awkward values mixed in.

use gyre::{Column, DType, Extension, Field, Kind, Memory, PType, Scalar, TimeUnit, i256};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

const WORDS: [&str; 12] = [
    "",
    "a",
    "\0",
    "ÿÿÿ",
    "the ",
    "quick ",
    "furiously ",
    "日本語",
    "packages ",
    "0123456789abcdef",
    "https://",
    "🦀",
];

pub fn dtypes() -> Vec<DType> {
    let text = DType::optional(Kind::Utf8);
    let int = DType::primitive(PType::I32, false);
    let fields = [Field::new("a", int.clone()), Field::new("b", text.clone())];
    let mut kinds: Vec<_> = PType::ALL.map(Kind::Primitive).into();
    kinds.extend([4, 15, 30, 60].map(|precision| Kind::Decimal { precision, scale: 2 }));
    kinds.extend([Kind::Null, Kind::Bool, Kind::Utf8, Kind::Utf8, Kind::Binary]);
    kinds.extend([
        Kind::Struct(fields.clone().into()),
        Kind::List(text.clone().into()),
        Kind::FixedSizeList(DType::primitive(PType::F32, false).into(), 3),
        Kind::Map { key: int.into(), value: text.into(), keys_sorted: false },
        Kind::Union { variants: fields.into(), type_ids: [3, 7].into() },
    ]);
    let times = [TimeUnit::Nanoseconds, TimeUnit::Milliseconds]
        .map(|unit| Extension::timestamp(unit, None, false));
    kinds.into_iter().map(DType::required).chain(times.map(DType::from)).collect()
}

/// Numbers in one of several patterns, from which values of any type are made.
fn seeds(rng: &mut SmallRng, len: usize) -> Vec<i64> {
    let far = rng.random::<i64>() >> rng.random_range(0..64);
    let base = *[0, 0, -40, far].choose(rng).unwrap();
    let step = *[1, -3, 1000, 86_400_000].choose(rng).unwrap();
    let (pattern, bits) = (rng.random_range(0..9), rng.random_range(1..14));
    let outliers = *[0.0, 0.0, 0.01].choose(rng).unwrap();
    let few: Vec<i64> = (0..rng.random_range(2..40)).map(|_| rng.random()).collect();
    let mut last = 0i64;
    let mut seed = |row: usize| {
        let small = rng.random_range(0..1 << bits);
        last = match pattern {
            0 => 0,
            1 => row as i64 * step,
            2 => small,
            3 => last + small % 16,
            4 if rng.random_bool(0.9) => last,
            4 => small * step,
            5 => *few.choose(rng).unwrap(),
            6 => small * i64::from(rng.random_bool(0.05)),
            7 => small * step,
            _ => rng.random(),
        };
        if rng.random_bool(outliers) {
            *[i64::MIN, i64::MAX, -1, 0, 1 << 30, rng.random()].choose(rng).unwrap()
        } else {
            base.wrapping_add(last)
        }
    };
    (0..len).map(&mut seed).collect()
}

fn text(seed: i64) -> String {
    let digits =
        std::iter::successors(Some(seed as u64), |rest| Some(rest / 12).filter(|&rest| rest > 0));
    digits.take(6).map(|digit| WORDS[(digit % 12) as usize]).collect()
}

fn float(seed: i64) -> f64 {
    match seed {
        i64::MIN => f64::NAN,
        i64::MAX => f64::NEG_INFINITY,
        -1 => -0.0,
        _ if seed.abs() < 1 << 40 => seed as f64 / 100.0,
        _ => (seed as f64).sin(),
    }
}

fn value(dtype: &DType, seed: i64) -> Scalar {
    let member = |dtype: &DType, index: usize| match seed.wrapping_add(index as i64) {
        seed if dtype.is_nullable() && seed % 5 == 0 => Scalar::Null,
        seed => value(dtype, seed),
    };
    let elements = |count| {
        Scalar::List((0..count).map(|index| member(&dtype.element().unwrap(), index)).collect())
    };
    match dtype.storage().kind() {
        Kind::Bool => Scalar::Bool(seed & 1 == 1),
        Kind::Primitive(PType::F32) => Scalar::F32(float(seed) as f32),
        Kind::Primitive(PType::F64) => Scalar::F64(float(seed)),
        &Kind::Primitive(ptype) => Scalar::from_bits(ptype, seed as u64),
        &Kind::Decimal { precision, .. } => {
            let wide = if seed.unsigned_abs() < 1 << 50 {
                seed.into()
            } else {
                i256::from(seed).wrapping_pow(3)
            };
            Scalar::Decimal(wide % i256::from(10).wrapping_pow(precision.into()))
        }
        Kind::Utf8 => Scalar::Utf8(text(seed)),
        Kind::Binary => Scalar::Binary(seed.to_le_bytes().repeat((seed & 3) as usize)),
        Kind::Struct(fields) => {
            Scalar::List(fields.iter().map(|field| member(&field.dtype, 0)).collect())
        }
        Kind::List(_) | Kind::Map { .. } => elements((seed & 3) as usize),
        &Kind::FixedSizeList(_, size) => elements(size as usize),
        Kind::Union { variants, type_ids } => {
            let index = (seed & 1) as usize;
            Scalar::Union(type_ids[index], Box::new(member(&variants[index].dtype, 0)))
        }
        _ => Scalar::Null,
    }
}

/// A column of `dtype`, perhaps made nullable. Its nulls hide values.
pub fn column(rng: &mut SmallRng, dtype: &DType, len: usize) -> Column {
    let nulls = *[None, None, None, Some(0.0), Some(0.02), Some(0.5), Some(0.97), Some(1.0)]
        .choose(rng)
        .unwrap();
    let mut column = Column::new(&dtype.with_nullable(nulls.is_some()), &Memory::unlimited());
    for seed in seeds(rng, len) {
        column.append_scalar(&value(dtype, seed), 1).unwrap();
    }
    if let Some(share) = nulls {
        column.mask(0, &(0..len).map(|_| !rng.random_bool(share)).collect());
    }
    column
}
