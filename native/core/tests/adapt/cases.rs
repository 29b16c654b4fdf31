//! What the random schemas do not reach: errors, and work that must not be done.

use std::sync::Arc;

use gyre::arrow::{BatchReader, StringLayout};
use gyre::column::Data;
use gyre::write::WriteOptions;
use gyre::{
    Column, Comparison, Constant, DType, Extension, Field, FieldId, File, Filter, Kind, LetterCase,
    Literal, PType, ReadField, ReadSchema, Scalar, ScanOptions, TimeUnit,
};

use super::read;
use crate::tables::{column, longs, numbers, open, strings, structure, table, texts, write};

fn file_of(table: &Column) -> File {
    open(&write(table, &WriteOptions::default()))
}

fn long() -> DType {
    DType::primitive(PType::I64, true)
}

fn timestamps(unit: TimeUnit) -> DType {
    Extension::timestamp(unit, None, true).into()
}

fn scan_of(schema: ReadSchema, filter: Option<Filter>) -> ScanOptions {
    let mut options = ScanOptions::default();
    (options.schema, options.filter) = (Some(schema.into()), filter);
    options
}

fn schema(fields: impl Into<Vec<ReadField>>) -> ReadSchema {
    ReadSchema { fields: fields.into(), ..ReadSchema::default() }
}

/// The first field of every row, or the error.
fn values(file: &File, schema: ReadSchema, filter: Option<Filter>) -> Result<Vec<Scalar>, String> {
    let rows = read(file, &scan_of(schema, filter)).map_err(|error| error.to_string())?;
    let first = |(_, row)| if let Scalar::List(mut row) = row { row.remove(0) } else { row };
    Ok(rows.into_iter().map(first).collect())
}

fn refusal(file: &File, field: ReadField) -> String {
    values(file, schema([field]), None).unwrap_err().replace("test.vortex: ", "")
}

#[test]
fn names_match_by_the_rule_for_letter_case() {
    let file = file_of(&table([("ID", longs([1])), ("id", longs([2])), ("Name", longs([3]))]));
    let find = |name: &str, letter_case| {
        let schema = ReadSchema { letter_case, ..schema([ReadField::stored(name, long())]) };
        values(&file, schema, None).map(|values| values[0].clone())
    };
    assert_eq!(find("name", LetterCase::Exact), Ok(Scalar::Null));
    assert_eq!(find("name", LetterCase::Preferred), Ok(Scalar::Int(3)));
    assert_eq!(find("id", LetterCase::Preferred), Ok(Scalar::Int(2)));
    for (name, letter_case) in [("Id", LetterCase::Preferred), ("id", LetterCase::Ignored)] {
        assert!(find(name, letter_case).unwrap_err().ends_with(r#"case is ignored: ["ID", "id"]"#));
    }

    // A name that has an id of its own is no other field's misspelling.
    let id = |id, name: &str| FieldId { id, names: vec![name.into()], nested: vec![] };
    let field = ReadField::stored("x", long()).with_id(1);
    let ids = vec![id(1, "name"), id(2, "Name")];
    let by_id = ReadSchema { letter_case: LetterCase::Ignored, ids, ..schema([field]) };
    assert_eq!(values(&file, by_id, None), Ok(vec![Scalar::Null]));
}

#[test]
fn what_does_not_fit_is_refused_by_name() {
    let holes = column(&long(), [Scalar::Int(1), Scalar::Null]);
    let file = file_of(&table([("s", structure([("n", longs([1, 2]))], true)), ("holes", holes)]));
    let narrow = DType::structure([Field::new("n", DType::primitive(PType::I32, true))], true);
    assert_eq!(
        refusal(&file, ReadField::stored("s", narrow)),
        r#"column "s.n": the file holds i64, which cannot be read as i32"#
    );
    assert_eq!(
        refusal(&file, ReadField::stored("x", long()).with_default(None)),
        r#"column "x": the file lacks this required field"#
    );
    assert_eq!(
        refusal(&file, ReadField::stored("holes", long().with_nullable(false))),
        r#"column "holes": the file has nulls, which i64 cannot hold"#
    );
    assert_eq!(
        refusal(&file, ReadField::constant("c", long(), Constant::Literal(1.5.into()))),
        r#"column "c": Literal(Float(1.5)) is not a value of i64?"#
    );
}

#[test]
fn a_value_out_of_range_fails_the_scan_for_good_unless_it_is_under_a_null() {
    let seconds = || numbers(&timestamps(TimeUnit::Seconds), [1, 1i64 << 50]);
    let mut hidden = structure([("at", seconds())], true);
    hidden.set_valid(1, false);
    let file = file_of(&table([("hidden", hidden), ("at", seconds())]));
    let micros = timestamps(TimeUnit::Microseconds);
    let inside =
        ReadField::stored("hidden", DType::structure([Field::new("at", micros.clone())], true));
    let expected = vec![Scalar::List(vec![Scalar::Int(1_000_000)]), Scalar::Null];
    assert_eq!(values(&file, schema([inside]), None), Ok(expected));

    let mut scan = file.scan(&scan_of(schema([ReadField::stored("at", micros)]), None)).unwrap();
    let error = scan.poll().unwrap_err().to_string();
    assert!(
        error.contains(r#"column "at": the timestamp(s) value 1125899906842624 is beyond"#),
        "{error}"
    );
    assert!(scan.poll().is_err());
}

#[test]
fn a_timestamp_read_as_a_number_counts_nanoseconds_in_every_file() {
    for (unit, ticks) in [(TimeUnit::Nanoseconds, 5_000_000i64), (TimeUnit::Milliseconds, 5)] {
        let file = file_of(&table([("at", numbers(&timestamps(unit), [0, ticks]))]));
        let filter = Filter::compare("at", Comparison::Greater, 4_999_999);
        let read = values(&file, schema([ReadField::stored("at", long())]), Some(filter));
        assert_eq!(read, Ok(vec![Scalar::Int(5_000_000)]));
    }
}

#[test]
fn bytes_read_as_text_are_matched_as_text_and_never_reach_arrow_unchecked() {
    let file =
        file_of(&table([("s", strings(Kind::Binary, ["é".as_bytes(), b"ab", b"\xff\xfe\xfd"]))]));
    let as_text = || schema([ReadField::stored("s", DType::required(Kind::Utf8))]);
    let one_character = Filter::Like("s".into(), "_".into(), None);
    assert_eq!(values(&file, as_text(), Some(one_character)), Ok(vec![Scalar::Utf8("é".into())]));

    let scan = || file.scan(&scan_of(as_text(), None)).unwrap();
    assert_eq!(
        scan().next_batch().unwrap().unwrap().structure().fields[0].strings().get(2),
        b"\xff\xfe\xfd"
    );
    let exported = BatchReader::new(scan(), StringLayout::Offsets).unwrap().next().unwrap();
    assert!(exported.unwrap_err().to_string().contains("not valid UTF-8"));
}

#[test]
fn the_fields_of_a_map_key_are_matched_too() {
    let pair =
        |names: [&str; 2]| DType::structure(names.map(|name| Field::new(name, long())), false);
    let map = |key: DType| {
        DType::optional(Kind::Map { key: key.into(), value: long().into(), keys_sorted: false })
    };
    let entry = |x, y| {
        let key = Scalar::List(vec![x, y]);
        Scalar::List(vec![Scalar::List(vec![key, Scalar::Int(9)])])
    };
    let stored = column(&map(pair(["x", "y"])), [entry(Scalar::Int(1), Scalar::Int(2))]);
    let read = values(
        &file_of(&table([("m", stored)])),
        schema([ReadField::stored("m", map(pair(["y", "z"])))]),
        None,
    );
    assert_eq!(read, Ok(vec![entry(Scalar::Int(2), Scalar::Null)]));
}

#[test]
fn filters_on_converted_and_supplied_fields_still_skip_rows() {
    const ROWS: i64 = 100_000;
    let uuid = |row: i64| {
        Scalar::List(i128::from(row).to_be_bytes().map(|b| Scalar::Int(b.into())).into())
    };
    let file = file_of(&table([
        ("narrow", numbers(&DType::primitive(PType::I32, false), 0..ROWS as i32)),
        (
            "nanos",
            numbers(&timestamps(TimeUnit::Nanoseconds), (0..ROWS).map(|row| row * 1000 + 999)),
        ),
        ("uuid", column(&Extension::uuid(false).into(), (0..ROWS).map(uuid))),
    ]));
    let tested = vec![
        ReadField::stored("narrow", long()),
        ReadField::stored("nanos", timestamps(TimeUnit::Microseconds)),
        ReadField::stored("uuid", DType::required(Kind::Utf8)),
        ReadField::stored("absent", long()),
        ReadField::inherited("row_id", 1000, true),
    ];
    let is = |name: &str, value: Literal| Filter::In(name.into(), vec![value]);
    for filter in [
        is("narrow", 70_000.into()),
        is("nanos", 70_000.into()),
        is("uuid", "00000000-0000-0000-0000-000000011170".into()),
        is("row_id", 71_000.into()),
        Filter::Or(vec![is("absent", 1.into()), is("narrow", 70_000.into())]),
    ] {
        let schema = ReadSchema { tested: tested.clone(), ..schema([ReadField::position("at")]) };
        let mut scan = file.scan(&scan_of(schema, Some(filter.clone()))).unwrap();
        let batch = scan.next_batch().unwrap().unwrap();
        assert_eq!(batch.structure().fields[0].fixed().values.typed::<i64>(), [70_000]);
        assert!(scan.next_batch().unwrap().is_none());
        assert!(
            scan.counters().rows_decoded < ROWS as u64 / 4,
            "{filter:?}: {:?}",
            scan.counters()
        );
    }
}

#[test]
fn dictionaries_survive_and_a_constant_string_is_one() {
    let file = file_of(&table([(
        "s",
        texts((0..40_000u64).map(|row| format!("text {}", row * row % 97))),
    )]));
    let text = DType::optional(Kind::Utf8);
    let constant = ReadField::constant("c", text.clone(), Constant::Literal("x".into()));
    let mut options = scan_of(schema([ReadField::stored("s", text), constant]), None);
    options.keep_dictionaries = true;
    let (mut scan, mut dictionaries) = (file.scan(&options).unwrap(), Vec::new());
    while let Some(batch) = scan.next_batch().unwrap() {
        dictionaries.extend(batch.data().children().iter().map(|column| match column.data() {
            Data::Dictionary(dictionary) => Arc::clone(&dictionary.values),
            other => panic!("the strings were expanded: {other:?}"),
        }));
    }
    assert!(dictionaries.len() > 2);
    assert!(dictionaries.iter().zip(&dictionaries[2..]).all(|(one, next)| Arc::ptr_eq(one, next)));
}

#[test]
fn a_filter_on_converted_values_keeps_to_the_bytes_of_a_batch() {
    let file =
        file_of(&table([("s", texts((0..3000).map(|row| ["a", "b"][row % 2].repeat(500))))]));
    let fields = [ReadField::stored("s", DType::optional(Kind::Utf8)), ReadField::position("at")];
    let mut options = scan_of(schema(fields), Some(Filter::compare("at", Comparison::NotEqual, 1)));
    (options.keep_dictionaries, options.batch_bytes) = (true, 100_000);
    let mut scan = file.scan(&options).unwrap();
    let strings = &scan.next_batch().unwrap().unwrap().structure().fields[0];
    assert!(strings.byte_size() <= options.batch_bytes, "{}", strings.byte_size());
}

#[test]
fn a_large_constant_keeps_to_the_bytes_of_a_batch() {
    let value = Constant::Literal(Literal::Bytes(vec![7; 1 << 20]));
    let options =
        scan_of(schema([ReadField::constant("c", DType::required(Kind::Binary), value)]), None);
    let mut scan = file_of(&table([("id", longs(0..100))])).scan(&options).unwrap();
    assert!(scan.next_batch().unwrap().unwrap().byte_size() <= options.batch_bytes);
}
