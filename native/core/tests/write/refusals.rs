//! Bad input is an error that names its cause, and a failed write leaves no file.

use std::io;

use gyre::write::{Composer, FileWriter, StreamWriter, WriteOptions, Writer};
use gyre::{
    Column, DType, Editions, Error, ErrorKind, Extension, Field, Kind, LayoutTree, PType, Scalar,
};

use super::support::*;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &[&str]) {
    let error = result.err().expect("it was accepted");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

fn schema(name: &str, dtype: DType) -> DType {
    DType::structure([Field::new(name, dtype)], false)
}

fn try_write(dtype: &DType, batch: &Column) -> Result<(), Error> {
    Writer::new(dtype, &WriteOptions::default())?.write(batch)
}

#[test]
fn bad_values_name_their_column() {
    let refuse = |values: Column, words: &[&str]| {
        let batch = table([("outer", structure([("inner", values)], true))]);
        assert_refused(
            try_write(batch.dtype(), &batch),
            &[&["\"outer\"", "\"inner\""], words].concat(),
        );
    };
    refuse(strings(Kind::Utf8, [&b"fine"[..], b"\xc1"]), &["UTF-8"]);
    refuse(strings(Kind::Utf8, [b"\xc3", b"\xa9"]), &["UTF-8"]);
    refuse(
        numbers(&DType::required(Kind::Decimal { precision: 3, scale: 1 }), [999i64, -1000]),
        &["-1000", "decimal(3,1)"],
    );
    let long = DType::primitive(PType::I64, false);
    refuse(column(&long, [Scalar::Int(1), Scalar::Null]), &["null"]);
    refuse(
        column(&DType::required(Kind::List(long.into())), [Scalar::List(vec![Scalar::Null])]),
        &["null"],
    );
}

#[test]
fn bad_values_under_a_null_struct_do_no_harm() {
    let mut required = longs([1, 2]);
    required.set_valid(1, false);
    let mut outer =
        structure([("text", strings(Kind::Utf8, [&b"a"[..], b"\xc1"])), ("long", required)], true);
    outer.set_valid(1, false);
    let rows = table([("outer", outer)]);
    assert_same(&read(&write(&rows, &WriteOptions::default()).open()), &rows, "hidden");
}

#[test]
fn a_batch_must_fit_the_schema() {
    let dtype = schema("a", DType::primitive(PType::I64, false));
    let doubles = numbers(&DType::primitive(PType::F64, false), [1.0]);
    assert_refused(try_write(&dtype, &table([("a", doubles)])), &["\"a\"", "f64", "i64"]);
    assert_refused(try_write(&dtype, &table([("b", longs([1]))])), &["b: i64", "a: i64"]);
    try_write(&dtype, &table([("a", numbers(&DType::primitive(PType::I64, true), [1i64]))]))
        .unwrap();

    let ragged = table([("a", longs([1, 2])), ("b", longs([1]))]);
    assert_refused(try_write(ragged.dtype(), &ragged), &["2 values"]);
}

#[test]
fn bad_schemas_are_refused_at_the_start() {
    let start = |dtype: DType| Writer::new(&dtype, &WriteOptions::default());
    let flag = || DType::required(Kind::Bool);
    let twice = DType::structure([Field::new("x", flag()), Field::new("x", flag())], false);
    assert_refused(
        start(schema("a", DType::required(Kind::List(twice.into())))),
        &["\"a\"", "\"x\"", "twice"],
    );
    assert_refused(start(schema("a\0b", flag())), &["a\\0b", "NUL"]);
    assert_refused(start(schema("$__vortex_validity", flag())), &["reserved"]);
    assert_refused(
        start(schema("d", DType::required(Kind::Decimal { precision: 77, scale: 0 }))),
        &["\"d\"", "decimal"],
    );
    let date = Extension { id: "vortex.date".into(), storage: flag(), metadata: vec![4] };
    assert_refused(start(schema("day", date.into())), &["\"day\"", "vortex.date"]);

    let nest = |levels| (1..levels).fold(flag(), |inner, _| schema("a", inner));
    assert!(start(nest(73)).unwrap_err().to_string().contains("nesting depth"));
    let deepest =
        column(&nest(72), [(1..72).fold(Scalar::Bool(true), |inner, _| Scalar::List(vec![inner]))]);
    assert_same(&read(&write(&deepest, &WriteOptions::default()).open()), &deepest, "deepest");
}

#[test]
fn what_the_editions_lack_is_refused_by_name() {
    let start = |edition: &str, dtype: DType, encoding: Option<&str>| {
        let options = options(|options| {
            options.editions = Editions::named([edition]).unwrap();
            options
                .columns
                .entry("c".to_owned())
                .or_default()
                .encodings
                .extend(encoding.map(String::from));
        });
        Writer::new(&schema("c", dtype), &options)
    };
    let long = || DType::primitive(PType::I64, false);
    assert_refused(
        start("core2026.08.2", Extension::uuid(false).into(), None),
        &["\"c\"", "vortex.uuid", "core2026.08.3"],
    );
    assert_refused(start("core2026.08.3", Extension::json(false).into(), None), &["json2026.08.0"]);
    assert_refused(
        start("core2025.05.0", long(), Some("vortex.pco")),
        &["\"c\"", "vortex.pco", "core2025.06.0"],
    );
    assert_refused(
        start("core2026.08.3", long(), Some("vortex.patched")),
        &["vortex.patched", "none"],
    );
    assert_refused(start("none", long(), Some("vortex.nothing")), &["vortex.nothing"]);
    assert_refused(start("none", long(), Some("fastlanes.for.v2")), &["fastlanes.for.v2"]);
    start("preview2026.08.0", long(), Some("fastlanes.delta")).unwrap();

    let point = structure([("x", longs([]))], true).dtype().clone();
    assert_refused(start("core2025.05.0", point.clone(), None), &["\"c\"", "core2025.06.0"]);
    start("core2025.06.0", point, None).unwrap();

    let composer = Composer::new(Vec::new(), &long(), &WriteOptions::default()).unwrap();
    assert_refused(composer.finish(LayoutTree::new("my.layout", 0, Vec::new())), &["my.layout"]);
}

#[test]
fn bad_options_are_refused() {
    let start = |change: fn(&mut WriteOptions)| {
        Writer::new(&schema("a", DType::required(Kind::Bool)), &options(change))
    };
    assert_refused(start(|o| drop(o.columns.insert("b".into(), Default::default()))), &["\"b\""]);
    assert_refused(
        start(|o| o.columns.entry("a".into()).or_default().chunk_rows = Some(0)),
        &["\"a\""],
    );
    assert_refused(start(|o| o.layout.stripe_rows = 0), &["above zero"]);
    assert_refused(
        start(|o| o.metadata = (0..16).map(|key| (key.to_string(), vec![])).collect()),
        &["15"],
    );
    assert_refused(start(|o| drop(o.metadata.insert("k".repeat(65), vec![]))), &["64 bytes"]);
    assert_refused(
        start(|o| drop(o.metadata.insert("gyre.checksums".into(), vec![]))),
        &["reserved"],
    );
}

#[test]
fn a_failed_writer_never_ends_its_file() {
    let good = table([("a", strings(Kind::Utf8, ["x"; 100]))]);
    let mut bytes = Vec::new();
    let mut writer =
        Writer::new(good.dtype(), &options(|options| options.layout.stripe_rows = 10)).unwrap();
    writer.write(&good).unwrap();
    writer.flush().unwrap();
    writer.drain_to(&mut bytes).unwrap();
    writer.write(&table([("a", strings(Kind::Utf8, [b"\xff"]))])).unwrap_err();
    assert_refused(writer.write(&good), &["failed"]);
    assert_refused(writer.finish(), &["failed"]);
    assert_eq!(writer.drain(&mut [0; 8]), 0);
    assert!(!bytes.is_empty() && open(&bytes.into()).is_err());
}

#[test]
fn a_full_sink_is_reported_wherever_it_fills() {
    let rows = table([("a", longs((0..40).map(|row| row * row)))]);
    let options = options(|options| options.layout.stripe_rows = 16);
    for room in (0..write(&rows, &options).bytes.len()).step_by(7) {
        let mut disk = vec![0; room];
        let mut writer = StreamWriter::new(&mut disk[..], rows.dtype(), &options).unwrap();
        let error = writer.write(&rows).and_then(|()| writer.finish()).unwrap_err();
        let cause =
            std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::WriteZero));
        assert!(open(&disk.into()).is_err());
    }
}

#[test]
fn a_path_changes_only_when_the_file_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("table.vortex"), table([("a", longs(0..100))]));
    let options = options(|options| options.layout.stripe_rows = 10);
    std::fs::write(&path, "old").unwrap();
    let permissions = path.metadata().unwrap().permissions();
    for (finishes, expected) in [(false, "old".into()), (true, write(&rows, &options).bytes)] {
        let mut writer = FileWriter::create(&path, rows.dtype(), &options).unwrap();
        writer.write(&rows).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        finishes.then(move || writer.finish().unwrap());
        assert_eq!(std::fs::read(&path).unwrap(), expected);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
}
