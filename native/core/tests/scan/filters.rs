//! Filters that other readers have got wrong, with the right rows spelled out.

use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, NullSafeEqual};
use gyre::write::WriteOptions;
use gyre::{
    Column, Comparison, DType, ErrorKind, Extension, Field, File, Filter, FloatRules, KeySet, Kind,
    Literal, PType, Scalar, ScanOptions, TimeUnit, i256,
};

use crate::tables::{column, longs, open, table, texts, write};

/// A file whose zones hold one row each, so that pruning decides, and one in which nothing but
/// the values can.
fn files(columns: impl IntoIterator<Item = (&'static str, Column)>) -> [File; 2] {
    let table = table(columns);
    [1, 0].map(|zone_rows| {
        let mut options = WriteOptions::default();
        options.layout.zone_rows = zone_rows;
        open(&write(&table, &options))
    })
}

#[track_caller]
fn check_with(files: &[File; 2], rules: FloatRules, filter: Filter, expected: &[usize]) {
    let mut options = ScanOptions::default();
    (options.filter, options.float_rules) = (Some(filter), rules);
    for file in files {
        let (mut scan, mut rows) = (file.scan(&options).unwrap(), Vec::new());
        while scan.next_batch().unwrap().is_some() {
            rows.extend(scan.positions().iter());
        }
        assert_eq!(rows, expected, "{:?}", options.filter);
    }
}

#[track_caller]
fn check(files: &[File; 2], filter: Filter, expected: &[usize]) {
    check_with(files, FloatRules::Sql, filter, expected);
}

fn x(comparison: Comparison, literal: impl Into<Literal>) -> Filter {
    Filter::compare("x", comparison, literal)
}

fn not(filter: Filter) -> Filter {
    Filter::Not(Box::new(filter))
}

fn doubles(values: &[f64]) -> Column {
    column(&DType::primitive(PType::F64, false), values.iter().map(|&value| Scalar::F64(value)))
}

#[test]
fn nan_survives_pruning() {
    let files = files([("x", doubles(&[1.0, 2.0, f64::NAN, -f64::NAN]))]);
    let between = Filter::And(vec![x(GreaterOrEqual, 0), x(LessOrEqual, 5)]);
    for filter in [
        x(GreaterOrEqual, f64::NAN),
        x(Greater, 100),
        x(Equal, f64::NAN),
        not(between),
        Filter::IsNan("x".into()),
    ] {
        check(&files, filter, &[2, 3]);
    }
}

#[test]
fn the_caller_chooses_how_floats_compare() {
    let files = files([(
        "x",
        doubles(&[-f64::NAN, f64::NEG_INFINITY, -0.0, 0.0, 1.0, f64::INFINITY, f64::NAN]),
    )]);
    for (filter, in_total_order, in_sql) in [
        (x(GreaterOrEqual, 0.0), &[3, 4, 5, 6][..], &[0, 2, 3, 4, 5, 6][..]),
        (x(Less, 0.0), &[0, 1, 2], &[1]),
        (x(Equal, 0), &[3], &[2, 3]),
        (x(Equal, f64::NAN), &[6], &[0, 6]),
    ] {
        check_with(&files, FloatRules::TotalOrder, filter.clone(), in_total_order);
        check(&files, filter, in_sql);
    }
}

#[test]
fn logic_has_three_values() {
    let files = files([(
        "x",
        column(&DType::primitive(PType::I32, true), [Scalar::Null, Scalar::Int(1), Scalar::Int(2)]),
    )]);
    let one_or_null = Filter::In("x".into(), vec![1.into(), Literal::Null]);
    check(&files, not(x(NullSafeEqual, 1)), &[0, 2]);
    check(&files, not(one_or_null.clone()), &[]);
    check(&files, one_or_null, &[1]);
    check(&files, not(Filter::In("x".into(), vec![1.into()])), &[2]);
    check(&files, Filter::Or(vec![x(Less, 2), x(GreaterOrEqual, 2)]), &[1, 2]);
}

#[test]
fn a_literal_is_never_rounded_to_fit() {
    for sign in [1, -1] {
        let seconds = column(
            &Extension::timestamp(TimeUnit::Seconds, None, false).into(),
            [1, 2].map(|value| Scalar::Int(sign * value)),
        );
        let (files, between) =
            (files([("x", seconds)]), Literal::Ticks(sign * 1_500_000_000, TimeUnit::Nanoseconds));
        check(&files, x(Less, between.clone()), &[usize::from(sign < 0)]);
        check(&files, x(NotEqual, between.clone()), &[0, 1]);
        check(&files, x(Equal, between), &[]);
    }
    let prices = column(
        &DType::required(Kind::Decimal { precision: 7, scale: 2 }),
        [10000, 10001].map(|cents: i64| Scalar::Decimal(cents.into())),
    );
    let prices = files([("x", prices)]);
    check(&prices, x(Equal, 100), &[0]);
    check(&prices, x(Greater, Literal::Decimal(100_005.into(), 3)), &[1]);
    check(&prices, x(Less, 1e20), &[0, 1]);
    // The double nearest to 100.01 is a little more.
    check(&prices, x(GreaterOrEqual, 100.01), &[]);

    let floats = files([(
        "x",
        column(&DType::primitive(PType::F32, false), [0.1, 16_777_216.0].map(Scalar::F32)),
    )]);
    check(&floats, x(Equal, 0.1), &[]);
    check(&floats, x(Equal, f64::from(0.1f32)), &[0]);
    check(&floats, x(Less, 16_777_217), &[0, 1]);
    check(&floats, x(Greater, Literal::Decimal(1.into(), 1)), &[0, 1]);

    let large = files([(
        "x",
        column(&DType::primitive(PType::U64, false), [200, u64::MAX.into()].map(Scalar::Int)),
    )]);
    check(&large, x(Greater, -1), &[0, 1]);
    check(&large, x(Greater, i64::MAX), &[1]);
    check(&large, x(Less, u64::MAX as f64), &[0, 1]);
    check(&large, x(Less, f64::NAN), &[0, 1]);
}

#[test]
fn columns_of_different_types_compare_by_value() {
    let big = (1 << 53) + 1;
    let files = files([("x", longs([big, 2, 3])), ("y", doubles(&[big as f64, 2.0, f64::NAN]))]);
    for (comparison, expected) in [(Greater, 0), (Equal, 1), (Less, 2)] {
        check(&files, Filter::CompareColumns("x".into(), comparison, "y".into()), &[expected]);
    }
}

#[test]
fn a_null_struct_hides_its_fields() {
    let dtype = DType::structure([Field::new("a", DType::primitive(PType::I64, false))], true);
    let files = files([("s", column(&dtype, [Scalar::List(vec![Scalar::Int(0)]), Scalar::Null]))]);
    check(&files, Filter::compare(["s", "a"], Equal, 0), &[0]);
    check(&files, Filter::IsNull(["s", "a"].into()), &[1]);
    check(&files, not(Filter::IsNull("s".into())), &[0]);
}

#[test]
fn like_counts_characters_and_honours_its_escape() {
    let files = files([("x", texts(["naïve", "nave", "50%", "50 %", ""]))]);
    let like = |pattern: &str| Filter::Like("x".into(), pattern.to_owned(), Some('!'));
    check(&files, like("na_ve"), &[0]);
    check(&files, like("%_ve"), &[0, 1]);
    check(&files, like("%0!%"), &[2]);
    check(&files, not(like("_%")), &[4]);
}

#[test]
fn a_filter_that_does_not_fit_the_file_is_refused_by_name() {
    let [file, _] = files([("x", longs([1]))]);
    let too_deep = (0..200).fold(x(Equal, 1), |filter, _| not(filter));
    for (filter, kind, words) in [
        (Filter::compare("y", Equal, 1), ErrorKind::InvalidArgument, "no field is named \"y\""),
        (
            x(Equal, "one"),
            ErrorKind::InvalidArgument,
            "column \"x\" of type i64 cannot be compared",
        ),
        (Filter::IsNan("x".into()), ErrorKind::InvalidArgument, "cannot be NaN"),
        (too_deep, ErrorKind::Unsupported, "filter nesting depth"),
    ] {
        let mut options = ScanOptions::default();
        options.filter = Some(filter);
        let error = file.scan(&options).err().unwrap();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn decimals_of_any_width_and_scale_compare_exactly() {
    let nines = |digits| i256::from(10).wrapping_pow(digits) - i256::ONE;
    let decimals = |precision: u8, scale: i8, middle: [i256; 3]| {
        let largest = nines(precision.into());
        let values = [-largest].into_iter().chain(middle).chain([largest]);
        column(&DType::required(Kind::Decimal { precision, scale }), values.map(Scalar::Decimal))
    };
    let one = |scale| nines(scale) + i256::ONE;
    // Beside 1 in the other column, these are just below it, equal and just above.
    let around_one = |scale| [one(scale) - i256::ONE, one(scale), one(scale) + i256::ONE];
    for (precision, scale, other_precision) in
        [(38, 0, 38), (38, 30, 38), (18, 2, 18), (38, 2, 76), (76, 60, 76)]
    {
        let files = files([
            ("x", decimals(precision, scale as i8, around_one(scale))),
            ("y", decimals(other_precision, 0, [i256::ONE; 3])),
        ]);
        let same_type = scale == 0 && precision == other_precision;
        let compare = |comparison| Filter::CompareColumns("x".into(), comparison, "y".into());
        check(&files, compare(Equal), if same_type { &[0, 2, 4] } else { &[2] });
        check(&files, compare(Less), if same_type { &[1] } else { &[1, 4] });
        check(&files, compare(Greater), if same_type { &[3] } else { &[0, 3] });
    }
}

#[test]
fn a_key_set_is_compared_by_exact_value_with_columns_of_other_types() {
    let among = |set: &KeySet| Filter::InSet("x".into(), set.clone());
    let tenths = DType::required(Kind::Decimal { precision: 18, scale: 1 });
    let set = KeySet::of_integers(&tenths, &[-10, 0, 15, 30, 50, 70, 90, 2570]).unwrap();
    let bytes = column(
        &DType::primitive(PType::I8, true),
        [-1, 0, 1, 2, 3].map(Scalar::Int).into_iter().chain([Scalar::Null]),
    );
    let integers = files([("x", bytes)]);
    check(&integers, among(&set), &[0, 1, 4]);
    check(&integers, not(among(&set)), &[2, 3]);
    let floats = files([("x", doubles(&[-0.0, 1.5, 1.0, f64::NAN, -f64::NAN, 257.0]))]);
    check(&floats, among(&set), &[0, 1, 5]);
    check_with(&floats, FloatRules::TotalOrder, among(&set), &[1, 5]);
    let with_nan =
        KeySet::of_literals(&[f64::NAN, 1.0, 3.0, 5.0, 7.0, 9.0].map(Literal::Float)).unwrap();
    check(&floats, among(&with_nan), &[2, 3, 4]);
    check(&floats, not(among(&with_nan)), &[0, 1, 5]);

    let unsigned = DType::primitive(PType::U64, false);
    let set = KeySet::of_integers(&unsigned, &[-1, -3, 1, 3, 5, i64::MIN]).unwrap();
    check(
        &files([("x", column(&unsigned, [1, 2, u64::MAX.into(), 1 << 63].map(Scalar::Int)))]),
        among(&set),
        &[0, 2, 3],
    );
    check(&files([("x", longs([-1, 1, i64::MIN]))]), among(&set), &[1]);

    let mut options = ScanOptions::default();
    options.filter = Some(among(&set));
    let refusal = files([("x", texts(["1"]))])[0].scan(&options).map(drop).unwrap_err();
    assert!(refusal.to_string().contains("cannot be compared"), "{refusal}");
}
