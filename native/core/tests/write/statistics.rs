//! Statistics of files, zones and leaves, held against the rows themselves.

use std::cmp::Ordering;

use gyre::layout::LayoutNode;
use gyre::{
    Bound, DType, Editions, Extension, File, Kind, PType, Scalar, Statistics, TimeUnit, i256,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::random::{self, pick};
use super::support::*;

fn order(one: &Scalar, other: &Scalar) -> Ordering {
    match (one, other) {
        (Scalar::Bool(a), Scalar::Bool(b)) => a.cmp(b),
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(b),
        (Scalar::Decimal(a), Scalar::Decimal(b)) => a.cmp(b),
        (Scalar::F16(a), Scalar::F16(b)) => a.total_cmp(b),
        (Scalar::F32(a), Scalar::F32(b)) => a.total_cmp(b),
        (Scalar::F64(a), Scalar::F64(b)) => a.total_cmp(b),
        (Scalar::Utf8(a), Scalar::Utf8(b)) => a.cmp(b),
        (Scalar::Binary(a), Scalar::Binary(b)) => a.cmp(b),
        (Scalar::List(a), Scalar::List(b)) => {
            a.iter().zip(b).map(|(a, b)| order(a, b)).fold(Ordering::Equal, Ordering::then)
        }
        _ => panic!("{one:?} and {other:?} have no order"),
    }
}

/// What the statistics of some values must be.
struct Truth {
    nulls: u64,
    nans: u64,
    min: Option<Scalar>,
    max: Option<Scalar>,
}

impl Truth {
    fn of(values: &[Scalar], dtype: &DType) -> Self {
        let is_nan = |value: &&Scalar| match value {
            Scalar::F16(value) => value.is_nan(),
            Scalar::F32(value) => value.is_nan(),
            Scalar::F64(value) => value.is_nan(),
            _ => false,
        };
        let has_order = !matches!(dtype.kind(), Kind::Variant | Kind::Union { .. });
        let ordered =
            values.iter().filter(|value| has_order && **value != Scalar::Null && !is_nan(value));
        Self {
            nulls: values.iter().filter(|value| **value == Scalar::Null).count() as u64,
            nans: values.iter().filter(is_nan).count() as u64,
            min: ordered.clone().min_by(|a, b| order(a, b)).cloned(),
            max: ordered.max_by(|a, b| order(a, b)).cloned(),
        }
    }

    /// Returns how many bounds there were to check.
    fn check(&self, stated: &Statistics, case: &str) -> usize {
        assert_eq!(stated.null_count, Some(self.nulls), "{case}");
        assert_eq!(stated.nan_count.unwrap_or(0), self.nans, "{case}");
        let sides =
            [(&stated.min, &self.min, Ordering::Less), (&stated.max, &self.max, Ordering::Greater)];
        for (bound, extreme, outwards) in sides {
            let Some(Bound { value, exact }) = bound else { continue };
            let side = order(value, extreme.as_ref().expect(case));
            let is_long = match extreme {
                Some(Scalar::Utf8(text)) => text.len() > 64,
                Some(Scalar::Binary(bytes)) => bytes.len() > 64,
                _ => false,
            };
            let holds = if is_long { side == outwards && !exact } else { side == Ordering::Equal };
            assert!(holds, "{case}: {value:?} is no bound for {extreme:?}");
        }
        usize::from(stated.min.is_some()) + usize::from(stated.max.is_some())
    }
}

/// The values of field `index`, with a null for each null struct.
fn field(rows: &[Scalar], index: usize) -> Vec<Scalar> {
    let field = |row: &Scalar| match row {
        Scalar::List(fields) => fields[index].clone(),
        _ => Scalar::Null,
    };
    rows.iter().map(field).collect()
}

fn leaves(
    dtype: &DType,
    rows: Vec<Scalar>,
    path: Vec<String>,
) -> Vec<(Vec<String>, DType, Vec<Scalar>)> {
    let below = |name: &str| [&path[..], &[name.to_owned()]].concat();
    let elements = |rows: Vec<Scalar>| {
        let members = |row| if let Scalar::List(members) = row { members } else { Vec::new() };
        rows.into_iter().flat_map(members).collect()
    };
    match dtype.kind() {
        Kind::Struct(fields) => {
            let fields = fields.iter().enumerate();
            fields.flat_map(|(at, f)| leaves(&f.dtype, field(&rows, at), below(&f.name))).collect()
        }
        Kind::List(element) | Kind::FixedSizeList(element, _) => {
            leaves(element, elements(rows), below("element"))
        }
        Kind::Map { .. } => leaves(&dtype.element().unwrap(), elements(rows), path),
        _ => vec![(path, dtype.clone(), rows)],
    }
}

fn check_zones(file: &File, node: &LayoutNode, rows: &[Scalar], case: &str) -> usize {
    if *node.id().unwrap() == *"vortex.struct" {
        let fields = children(node).into_iter().skip(node.dtype().is_nullable().into()).enumerate();
        return fields.map(|(at, node)| check_zones(file, node, &field(rows, at), case)).sum();
    }
    let zones = file.zones(node).unwrap().into_iter();
    zones.map(|(zone, stated)| Truth::of(&rows[zone], node.dtype()).check(&stated, case)).sum()
}

#[test]
fn random_statistics_are_true() {
    let (mut zone_bounds, mut file_bounds) = (0, 0);
    for seed in 0..120 {
        let (rng, case) = (&mut SmallRng::seed_from_u64(seed), &format!("seed {seed}"));
        let (dtype, mut options) = (random::root_dtype(rng), random::any_options(rng));
        options.layout.zone_rows = pick(rng, &[3, 50]);
        let old = Editions::named(["core2025.10.0", "json2026.08.0"]).unwrap();
        let editions = std::mem::replace(&mut options.editions, old);
        if rng.random() || gyre::write::Writer::new(&dtype, &options).is_err() {
            options.editions = editions;
        }
        let column = random::column(rng, &dtype, 320);
        let (written, rows) = (write(&column, &options), Vec::from_iter(scalars(&column)));
        let file = written.open();

        let expected = leaves(&dtype, rows.clone(), Vec::new());
        assert_eq!(written.summary.leaves.len(), expected.len(), "{case}");
        for (leaf, (path, dtype, values)) in written.summary.leaves.iter().zip(expected) {
            let truth = Truth::of(&values, &dtype);
            assert_eq!(
                (&leaf.path, &leaf.dtype, leaf.value_count, leaf.null_count, leaf.nan_count),
                (&path, &dtype, values.len() as u64, truth.nulls, truth.nans),
                "{case}"
            );
            assert_eq!(
                format!("{:?}", [&leaf.min, &leaf.max]),
                format!("{:?}", [truth.min, truth.max]),
                "{case}"
            );
        }
        assert!(
            written.summary.leaves.iter().map(|leaf| leaf.bytes).sum::<u64>()
                < written.summary.bytes
        );

        zone_bounds += check_zones(&file, file.layout(), &rows, case);
        if let (Kind::Struct(fields), false) = (dtype.kind(), dtype.is_nullable()) {
            for (at, top) in fields.iter().enumerate() {
                let is_nested = top.dtype.fields().is_some() || top.dtype.element().is_some();
                let is_nested = is_nested && !matches!(top.dtype.kind(), Kind::Extension(_));
                let unordered = DType::required(Kind::Variant);
                let truth =
                    Truth::of(&field(&rows, at), if is_nested { &unordered } else { &top.dtype });
                file_bounds += truth.check(&file.statistics(at).unwrap(), case);
            }
        }
    }
    assert!(zone_bounds > 5000 && file_bounds > 100, "{zone_bounds} and {file_bounds} bounds");
}

fn statistics(dtype: DType, values: impl IntoIterator<Item = Scalar>) -> Statistics {
    write(&table([("c", column(&dtype, values))]), &options(|_| {})).open().statistics(0).unwrap()
}

#[test]
fn sums_skip_nan_and_are_left_out_on_overflow() {
    let sum =
        |ptype, values: &[Scalar]| statistics(DType::primitive(ptype, true), values.to_vec()).sum;
    let (most, int) = (i128::from(i64::MAX), Scalar::Int);
    assert_eq!(sum(PType::I8, &[int(127), Scalar::Null, int(127)]), Some(int(254)));
    assert_eq!(sum(PType::I64, &[int(most), int(most), int(-most)]), Some(int(most)));
    assert_eq!(sum(PType::I64, &[int(most), int(1)]), None);
    assert_eq!(sum(PType::U64, &[int(most), int(most)]), Some(int(2 * most)));
    assert_eq!(sum(PType::U64, &[int(most), int(most), int(2)]), None);
    assert_eq!(sum(PType::I32, &[Scalar::Null]), Some(int(0)));
    let floats: Vec<_> = (0..19).map(|n| n as f32).chain([f32::NAN]).map(Scalar::F32).collect();
    assert_eq!(sum(PType::F32, &floats), Some(Scalar::F64(171.0)));
    assert_eq!(sum(PType::F64, &[f64::MAX; 2].map(Scalar::F64)), None);
    assert_eq!(
        statistics(DType::required(Kind::Bool), [true, false, true].map(Scalar::Bool)).sum,
        Some(int(2))
    );

    let largest = i256::from(10i64).wrapping_pow(76) - i256::ONE;
    let decimal = |precision, value, count| {
        statistics(
            DType::required(Kind::Decimal { precision, scale: 0 }),
            vec![Scalar::Decimal(value); count],
        )
        .sum
    };
    assert_eq!(decimal(2, 99i64.into(), 3), Some(Scalar::Decimal(297i64.into())));
    assert_eq!([2, 12].map(|count| decimal(76, largest, count)), [None, None]);
}

#[test]
fn timestamps_that_the_reference_cannot_hold_stay_out_of_file_bounds() {
    let dtype = || Extension::timestamp(TimeUnit::Seconds, None, false).into();
    let max =
        |seconds| statistics(dtype(), [0, seconds].map(Scalar::Int)).max.map(|bound| bound.value);
    assert_eq!(max(253_402_207_200), Some(Scalar::Int(253_402_207_200)));
    assert_eq!(max(253_402_207_201), None);
}

#[test]
fn a_zone_table_that_is_written_in_parts_is_whole() {
    let rows = table([("a", longs(0..3000))]);
    let options =
        options(|options| (options.layout.zone_rows, options.layout.stripe_bytes) = (2, 32 << 10));
    let file = write(&rows, &options).open();
    assert!(nodes(children(children(file.layout())[0])[1], "vortex.flat").len() > 1);
    assert_eq!(check_zones(&file, file.layout(), &Vec::from_iter(scalars(&rows)), "parts"), 3000);
}
