//! Random files, read as random schemas under random filters, against a plain oracle.

use gyre::arrow::{BatchReader, StringLayout};
use gyre::{
    Column, DType, Field, FloatRules, Kind, LetterCase, ReadField, ReadSchema, Scalar, ScanOptions,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{read, wanted};
use crate::scan::oracle::{self, Leaf, family, literal};
use crate::scan::{random as scans, setting};
use crate::tables::{column, is_same, open, write};
use crate::write::random::{self as files, pick};

#[derive(Debug, Default)]
struct Seen {
    refused: usize,
    some_rows_dropped: usize,
    exact_bounds: usize,
}

#[test]
fn random_schemas_and_filters_agree_with_the_oracle() {
    let (first, mut seen) = (setting("GYRE_SEED", 0), Seen::default());
    for seed in first..first + setting("GYRE_ROUNDS", 400) {
        check(seed, &mut seen);
    }
    assert!(seen.refused > 0 && seen.some_rows_dropped > 0 && seen.exact_bounds > 0, "{seen:?}");
}

fn check(seed: u64, seen: &mut Seen) {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let (dtype, len) = (files::root_dtype(rng), pick(rng, &[1, 40, 300]));
    let stored = files::column(rng, &dtype, len);
    let file = open(&write(&stored, &files::any_options(rng)));
    let is_table = matches!(dtype.kind(), Kind::Struct(_));
    let columns =
        if is_table { dtype } else { DType::structure([Field::new("value", dtype)], false) };

    let (mut fields, expect) = wanted::split(wanted::fields(rng, columns.fields().unwrap(), false));
    let all = DType::structure(fields.iter().map(ReadField::field), false);
    let expected = (0..len).map(|row| {
        let value = stored.scalar(row).unwrap();
        expect(&if is_table { value } else { Scalar::List(vec![value]) }, row)
    });
    let mut options = ScanOptions::default();
    let ids = wanted::ids(&columns);
    let mut schema = ReadSchema {
        fields: fields.clone(),
        tested: vec![],
        letter_case: LetterCase::Ignored,
        ids,
    };
    options.schema = Some(schema.clone().into());
    let Some(expected) = expected.collect::<Option<Vec<_>>>() else {
        let error = read(&file, &options).expect_err(&format!("seed {seed}"));
        assert!(error.to_string().contains("is beyond the range of"), "seed {seed}: {error}");
        seen.refused += 1;
        return;
    };
    let table = column(&all, expected.iter().cloned());
    check_statistics(seed, &file, &schema, &table, seen);

    options.keep_dictionaries = rng.random();
    options.batch_rows = pick(rng, &[17, 8192]);
    let batches = BatchReader::new(file.scan(&options).unwrap(), StringLayout::Offsets).unwrap();
    let exported =
        batches.map(|batch| batch.unwrap_or_else(|e| panic!("seed {seed}: {e}")).num_rows());
    assert_eq!(exported.sum::<usize>(), len, "seed {seed}");

    let paths = oracle::paths(&all).into_iter().filter(|path| !path.is_empty());
    let leaves: Vec<_> = paths.map(|path| Leaf::new(&table, &path)).collect();
    let handed_over = rng.random_range(0..=fields.len());
    (schema.tested, schema.fields) = (fields.split_off(handed_over), fields);
    options.schema = Some(schema.into());
    for round in 0..6 {
        options.filter = (round > 0).then(|| scans::filter(rng, &leaves, 2));
        options.float_rules = pick(rng, &[FloatRules::Sql, FloatRules::TotalOrder]);
        options.rows = if rng.random() { scans::range(rng, len, len) } else { 0..u64::MAX };
        options.limit = rng.random_ratio(1, 3).then(|| rng.random_range(0..30));
        let selected;
        (options.selection, selected) = scans::selection(rng, len);
        let passes = |row: usize| {
            let answer = |filter| oracle::evaluate(filter, &leaves, row, options.float_rules);
            options.filter.as_ref().is_none_or(|filter| answer(filter) == Some(true))
        };
        let candidates =
            (0..len).filter(|&row| selected[row] && options.rows.contains(&(row as u64)));
        let kept = candidates.clone().filter(|&row| passes(row));
        let kept: Vec<_> = kept.take(options.limit.map_or(len, |limit| limit as usize)).collect();
        seen.some_rows_dropped += usize::from(!kept.is_empty() && candidates.count() > kept.len());

        let case = || format!("seed {seed}: {} as {all} where {:?}", file.dtype(), options.filter);
        let rows = read(&file, &options).unwrap_or_else(|error| panic!("{}: {error}", case()));
        assert_eq!(rows.iter().map(|(row, _)| *row).collect::<Vec<_>>(), kept, "{}", case());
        for (row, actual) in rows {
            let Scalar::List(values) = &expected[row] else { unreachable!() };
            let wanted = Scalar::List(values[..handed_over].to_vec());
            assert!(
                is_same(&actual, &wanted),
                "{}: row {row} is {actual:?}, not {wanted:?}",
                case()
            );
        }
    }
}

fn check_statistics(
    seed: u64,
    file: &gyre::File,
    schema: &ReadSchema,
    table: &Column,
    seen: &mut Seen,
) {
    use gyre::Comparison::{Equal, Greater, Less};
    for (at, statistics) in file.statistics_as(schema).unwrap().into_iter().enumerate() {
        let leaves = [Leaf::new(table, &[at])];
        let Leaf { path, dtype, values } = &leaves[0];
        let nulls = values.iter().filter(|value| **value == Scalar::Null).count() as u64;
        assert_eq!(statistics.null_count.unwrap_or(nulls), nulls, "seed {seed}");
        for (bound, beyond) in [(statistics.min, Less), (statistics.max, Greater)] {
            let Some(bound) = bound else { continue };
            let any_is = |comparison| {
                let test = gyre::Filter::Compare(
                    path.clone(),
                    comparison,
                    literal(&bound.value, family(dtype)),
                );
                let is_nan = gyre::Filter::IsNan(path.clone());
                let holds = |test, row| {
                    oracle::evaluate(test, &leaves, row, FloatRules::TotalOrder) == Some(true)
                };
                (0..table.len()).any(|row| holds(&test, row) && !holds(&is_nan, row))
            };
            assert!(!any_is(beyond) && (!bound.exact || any_is(Equal)), "seed {seed}: {bound:?}");
            seen.exact_bounds += usize::from(bound.exact);
        }
    }
}
