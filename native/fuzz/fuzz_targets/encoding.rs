//! Any tree of arrays, in every encoding. If it decodes, its kernels must agree with its values.

#![no_main]

use gyre::encoding::{Array, Encodings};
use gyre::{Bitmap, Column, Condition, Memory, RangeSet, Result, Scalar, Test, i256};
use gyre_fuzz::exercise::assert_typed;
use gyre_fuzz::limit_memory;
use gyre_fuzz::tree::{self, Tree};

const MOST_ROWS: usize = 2200;

/// Tests with a boundary at the value of a row.
fn tests(values: &Column, row: usize) -> Vec<Condition> {
    let from = |key: i256| Condition::Keys(RangeSet::at_least(key));
    let equal =
        |bytes: Vec<u8>| Condition::Bytes(RangeSet::of(bytes.clone()..[bytes, vec![0]].concat()));
    let test = match values.data().children().is_empty().then(|| values.scalar(row)) {
        Some(Ok(Scalar::Bool(_))) => from(i256::ONE),
        Some(Ok(Scalar::Int(value))) => from(value.into()),
        Some(Ok(Scalar::Decimal(value))) => from(value),
        Some(Ok(Scalar::F32(value))) => from(i64::from(value.abs().to_bits()).into()),
        Some(Ok(Scalar::F64(value))) => from((value.abs().to_bits() as i64).into()),
        Some(Ok(Scalar::Utf8(text))) => equal(text.into()),
        Some(Ok(Scalar::Binary(bytes))) => equal(bytes),
        _ => return vec![Condition::NotNull],
    };
    vec![Condition::NotNull, test]
}

/// `compares` says whether two ways to read a row must agree.
fn read(array: &Array, compares: bool) -> Result<()> {
    let (memory, len) = (Memory::with_limit(16 << 20), array.len());
    let [mut picked, mut values] = [(); 2].map(|()| Column::new(array.dtype(), &memory));
    // Small reads come first, as they take other paths until something is cached.
    let rows = len.saturating_sub(MOST_ROWS)..len;
    let picks: Vec<_> = rows.clone().step_by(rows.len() / 5 + 2).collect();
    let last = array.decode(len - 1..len, &mut picked.empty_like());
    let selected = array.select(&picks, &mut picked).and_then(|()| picked.check(0));
    let not_null = array.test(Test::not_null(), rows.clone(), &memory, &mut Bitmap::new());
    let decoded = array.decode(rows.clone(), &mut values).and_then(|()| values.check(0));
    let outcomes = [last, selected, not_null, decoded];
    outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).for_each(assert_typed);
    outcomes.into_iter().collect::<Result<()>>()?;

    if compares && values.data().children().is_empty() {
        for (at, row) in picks.iter().enumerate() {
            let [one, other] = [picked.scalar(at)?, values.scalar(row - rows.start)?];
            assert!(one == other || format!("{one:?}") == format!("{other:?}"), "row {row}");
        }
    }
    for test in tests(&values, rows.len() / 2).into_iter().map(Test::from) {
        let [mut encoded, mut plain] = [Bitmap::new(), Bitmap::new()];
        array.test(&test, rows.clone(), &memory, &mut encoded)?;
        test.apply(&values, &mut plain).unwrap();
        assert!(encoded.len() == plain.len() && (!compares || encoded == plain), "{test:?}");
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    let Some((tree, dtype)) = Tree::from_input(input) else { return };
    if (1..=1 << 62).contains(&tree.rows) {
        let compares = tree.checks_each_length();
        let array = Encodings::default().parse(&tree.to_array(), dtype, tree.rows as usize);
        drop(array.and_then(|array| read(&array, compares)).inspect_err(assert_typed));
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], len: usize, room: usize, seed: u32| {
    tree::mutate(input, len, room, seed)
});

libfuzzer_sys::fuzz_crossover!(|stock: &[u8], scion: &[u8], out: &mut [u8], seed: u32| {
    tree::graft(stock, scion, out, seed)
});
