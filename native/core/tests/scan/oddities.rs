//! Files that are unusual, or that use what Gyre does not know.

use std::sync::Arc;

use gyre::column::Data;
use gyre::write::WriteOptions;
use gyre::{
    ArrayNode, Bytes, Column, Comparison, DType, ErrorKind, Field, File, Filter, LayoutTree,
    OpenOptions, PType, Projection, Result, Scalar, ScanOptions,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{property, read_all};
use crate::common::crafted::compose;
use crate::tables::{column, longs, open, table, texts, write};

fn read(file: &File, projection: Projection) -> Result<Column> {
    let mut options = ScanOptions::default();
    options.projection = projection;
    read_all(file, &options)
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.err().expect("an error");
    assert!(
        error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)),
        "{error:?}"
    );
}

fn replace(bytes: &Bytes, old: &[u8], new: &[u8]) -> Bytes {
    let (mut bytes, len) = (bytes.to_vec(), old.len());
    let start = bytes.windows(len).rposition(|window| window == old).unwrap();
    bytes[start..start + len].copy_from_slice(new);
    bytes.into()
}

fn without_checksums(table: &Column) -> Bytes {
    let mut options = WriteOptions::default();
    options.checksums = false;
    write(table, &options)
}

fn open_with(bytes: &Bytes, change: impl FnOnce(&mut OpenOptions)) -> Result<File> {
    let mut options = OpenOptions::default();
    change(&mut options);
    File::open(Arc::new(bytes.clone()), "odd.vortex", &options)
}

fn file_with_unknown_ids() -> Bytes {
    let long = DType::primitive(PType::I64, false);
    let dtype = DType::structure(
        ["plain", "draft", "mixed", "shelved"].map(|name| Field::new(name, long.clone())),
        false,
    );
    compose(&dtype, |file| {
        let plain = file.write_column(&longs(0..10)).unwrap();
        let draft = file.write_array(&ArrayNode::new("vortex.widen"), 10).unwrap();
        let known = file.write_column(&longs(0..7)).unwrap();
        let private = file
            .write_array(&ArrayNode::new("acme.secret").with_buffer(vec![1, 2, 3], 1), 3)
            .unwrap();
        let mixed = LayoutTree::new("vortex.chunked", 10, vec![known, private]);
        LayoutTree::new(
            "vortex.struct",
            10,
            vec![plain, draft, mixed, LayoutTree::new("acme.shelf", 10, vec![])],
        )
    })
}

#[test]
fn an_unknown_id_fails_only_the_column_that_uses_it() {
    let file = open(&file_with_unknown_ids());
    assert_eq!(read(&file, Projection::columns(["plain"])).unwrap().len(), 10);
    for words in [
        ["draft", "vortex.widen", "preview2026.11.0"],
        ["mixed", "acme.secret", "no edition"],
        ["shelved", "acme.shelf", "no edition"],
    ] {
        assert_fails(read(&file, Projection::columns([words[0]])), ErrorKind::Unsupported, &words);
    }
}

#[test]
fn an_unknown_encoding_is_handed_over_on_request() {
    let file = open_with(&file_with_unknown_ids(), |options| options.allow_unknown = true).unwrap();
    let mut options = ScanOptions::default();
    options.projection = Projection::columns(["mixed"]);
    let (mut scan, mut decoded, mut opaque_rows) =
        (file.scan(&options).unwrap(), Vec::new(), Vec::new());
    while let Some(batch) = scan.next_batch().unwrap() {
        match batch.structure().fields[0].data() {
            Data::Opaque(opaque) => {
                assert_eq!(
                    (&*opaque.node.id, &*opaque.node.buffers[0].bytes, opaque.len),
                    ("acme.secret", &[1, 2, 3][..], 3)
                );
                opaque_rows.extend(opaque.rows.clone());
            }
            _ => decoded.extend(batch.structure().fields[0].fixed().values.typed::<i64>().to_vec()),
        }
    }
    assert_eq!((decoded, opaque_rows), ((0..7).collect(), vec![0, 1, 2]));

    options.filter = Some(Filter::compare("mixed", Comparison::Equal, 8));
    assert_fails(read_all(&file, &options), ErrorKind::Unsupported, &["acme.secret"]);
}

#[test]
fn extension_types_are_checked_at_open() {
    let dates =
        column(&gyre::Extension::date(gyre::TimeUnit::Days, false).into(), [Scalar::Int(5)]);
    let bytes = without_checksums(&table([("day", dates)]));
    let misdeclared = replace(&bytes, b"vortex.date", b"vortex.uuid");
    assert_fails(
        open_with(&misdeclared, |options| options.allow_unknown = true),
        ErrorKind::Corrupt,
        &["day", "vortex.uuid"],
    );

    let private = replace(&bytes, b"vortex.date", b"acme.epochs");
    assert_fails(open_with(&private, |_| {}), ErrorKind::Unsupported, &["day", "acme.epochs"]);
    let table = read(
        &open_with(&private, |options| options.allow_unknown = true).unwrap(),
        Projection::All,
    )
    .unwrap();
    let day = &table.structure().fields[0];
    assert!(
        matches!(day.dtype().kind(), gyre::Kind::Extension(kept) if &*kept.id == "acme.epochs" && kept.metadata == [4])
    );
    assert_eq!(day.scalar(0).unwrap(), Scalar::Int(5));
}

#[test]
fn a_repeated_name_is_read_by_position_only() {
    let bytes = without_checksums(&table([
        ("twin_a", longs([1])),
        ("twin_b", longs([2])),
        ("", longs([3])),
    ]));
    let file = open(&replace(&bytes, b"twin_b", b"twin_a"));
    assert_fails(
        read(&file, Projection::columns(["twin_a"])),
        ErrorKind::InvalidArgument,
        &["several", "twin_a"],
    );
    let row = |projection| read(&file, projection).unwrap().scalar(0).unwrap();
    assert_eq!(row(Projection::All), Scalar::List([1, 2, 3].map(Scalar::Int).into()));
    assert_eq!(row(Projection::columns([2, 1])), Scalar::List([3, 2].map(Scalar::Int).into()));
}

#[test]
fn a_file_without_a_dtype_opens_with_the_callers() {
    let mut bytes = without_checksums(&longs([4, 5])).to_vec();
    // Clears slot 0 in the vtable of the postscript's root table.
    let number = |at: usize| i32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as isize;
    let postscript = bytes.len() - 8 - (number(bytes.len() - 8) >> 16) as usize;
    let root = postscript + number(postscript) as usize;
    let vtable = root.wrapping_add_signed(-number(root));
    bytes[vtable + 4..vtable + 6].fill(0);

    let bytes = bytes.into();
    assert_fails(open_with(&bytes, |_| {}), ErrorKind::InvalidArgument, &["no dtype"]);
    let file =
        open_with(&bytes, |options| options.dtype = Some(DType::primitive(PType::I64, false)))
            .unwrap();
    assert_eq!(read(&file, Projection::All).unwrap().fixed().values.typed::<i64>(), [4, 5]);
}

#[test]
fn a_compressed_or_encrypted_segment_is_refused() {
    let bytes = without_checksums(&longs([4, 5]));
    let range = open(&bytes).layout().byte_ranges().unwrap().remove(0);
    let spec =
        [&range.start.to_le_bytes()[..], &((range.end - range.start) as u32).to_le_bytes(), &[3]]
            .concat();
    for reserved in [[1, 0], [0, 1]] {
        let file = open(&replace(
            &bytes,
            &[&spec[..], &[0, 0]].concat(),
            &[&spec[..], &reserved].concat(),
        ));
        assert_fails(
            read(&file, Projection::All),
            ErrorKind::Unsupported,
            &["segment 0", "reserved"],
        );
    }
}

/// Row groups, whose one column is a dictionary of chunked values and of codes that are themselves
/// a dictionary, and whose other is a list layout over a chunked struct layout.
#[test]
fn layouts_nest_in_any_order() {
    let point = table([("x", longs([])), ("tag", texts([""; 0]))]).dtype().clone();
    let fields = [
        Field::new("word", texts([""; 0]).dtype().clone()),
        Field::new("points", DType::required(gyre::Kind::List(point.into()))),
    ];
    let small = |values: Vec<u64>| {
        column(
            &DType::primitive(PType::U8, false),
            values.into_iter().map(|value| Scalar::Int(value.into())),
        )
    };
    let bytes = compose(&DType::structure(fields, false), |file| {
        let mut flat = |column: Column| file.write_column(&column).unwrap();
        let groups = [100, 0, 60].map(|rows| {
            let words = LayoutTree::new(
                "vortex.chunked",
                3,
                vec![flat(texts(["ant", "bee"])), flat(texts(["cat"]))],
            );
            let codes = LayoutTree::new(
                "vortex.dict",
                rows,
                vec![
                    flat(small(vec![2, 0])),
                    flat(small((0..rows).map(|row| row % 3 % 2).collect())),
                ],
            );
            let halves = [0, 1].map(|half| {
                let (xs, tags) = (
                    longs((0..rows).map(|row| (half * rows + row) as i64)),
                    texts((0..rows).map(|row| row.to_string())),
                );
                LayoutTree::new("vortex.struct", rows, vec![flat(xs), flat(tags)])
            });
            let elements = LayoutTree::new("vortex.chunked", 2 * rows, halves.into());
            let offsets = flat(small((0..=rows).map(|row| row / 2 * 4).collect()));
            let columns = vec![
                LayoutTree::new("vortex.dict", rows, vec![words, codes]),
                LayoutTree::new("vortex.list", rows, vec![elements, offsets]),
            ];
            LayoutTree::new("vortex.struct", rows, columns)
        });
        LayoutTree::new("vortex.chunked", 160, groups.into())
    });

    let point =
        |x: i128, tag: &str| Scalar::List(vec![Scalar::Int(x), Scalar::Utf8(tag.to_owned())]);
    let points = Scalar::List(vec![point(60, "0"), point(61, "1"), point(62, "2"), point(63, "3")]);
    assert_eq!(
        read(&open(&bytes), Projection::All).unwrap().scalar(131).unwrap(),
        Scalar::List(vec![Scalar::Utf8("ant".to_owned()), points])
    );
    property::check_file(&mut SmallRng::seed_from_u64(3), "nested", &bytes, 50);
}
