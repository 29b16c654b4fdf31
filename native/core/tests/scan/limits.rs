//! Input at a limit is read within its budget and a small stack. Beyond one it is refused by name.

use gyre::arrow::{Exporter, Importer, StringLayout};
use gyre::encoding::Encodings;
use gyre::write::{WriteOptions, Writer};
use gyre::{
    ArrayNode, Comparison, DType, ErrorKind, Field, FieldPath, Filter, Kind, LayoutTree, Memory,
    PType, Projection, Result, Scalar, ScanOptions,
};

use super::read_all;
use crate::common::crafted::{self, TRUE, compose, constant, field, flat, node, numbers, signed};
use crate::common::exercise;
use crate::tables::{column, map, noise, open, write};

#[track_caller]
fn assert_beyond<T>(result: Result<T>, limit: &str) {
    let error = result.err().expect("an error");
    let message = error.to_string();
    let names_it = message.contains(limit) && message.contains("above the limit");
    assert!(error.kind() == ErrorKind::Unsupported && names_it, "{error:?}");
}

/// Runs `work` on half of the stack that a JVM gives its threads.
fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}

fn long() -> DType {
    DType::primitive(PType::I64, false)
}

/// A filter that is true of [`crafted::deep_files`], and that binding cannot flatten.
fn deep_filter(depth: usize) -> Filter {
    let n = || FieldPath::from("n");
    let same = |comparison| Filter::CompareColumns(n(), comparison, n());
    let deepest = Filter::Not(Filter::IsNull("deep".into()).into());
    (2..depth).fold(deepest, |inner, level| match level % 2 {
        0 => Filter::And(vec![same(Comparison::Equal), inner]),
        _ => Filter::Or(vec![same(Comparison::Less), inner]),
    })
}

#[test]
fn the_deepest_filter_layouts_types_and_arrays_together_fit_a_small_stack() {
    // Each takes three levels of the 256.
    for (layouts, maps, encodings) in
        [(84, 0, 1), (1, 0, 84), (42, 0, 43), (1, 70, 14), (14, 70, 1)]
    {
        let files = crafted::deep_files(layouts, maps, encodings);
        let mut options = ScanOptions::default();
        options.filter = Some(deep_filter(128));
        let entry = |value, _| Scalar::List(vec![Scalar::List(vec![Scalar::Int(1), value])]);
        let expected = Scalar::List(vec![Scalar::Int(7), (0..maps).fold(Scalar::Int(7), entry)]);
        on_a_small_stack(move || {
            for (id, bytes) in files {
                let rows = read_all(&open(&bytes.unwrap()), &options).unwrap();
                assert_eq!((rows.len(), &rows.scalar(0).unwrap()), (1, &expected), "{id}");
            }
        });
    }
}

#[test]
fn the_deepest_types_are_written_read_exported_and_imported_on_a_small_stack() {
    type Nest = fn(DType, Scalar) -> (Kind, Scalar);
    let nests: [Nest; 4] = [
        |dtype, value| (Kind::Struct([Field::new("f", dtype)].into()), Scalar::List(vec![value])),
        |dtype, value| (Kind::List(dtype.into()), Scalar::List(vec![value])),
        |dtype, value| (Kind::FixedSizeList(dtype.into(), 1), Scalar::List(vec![value])),
        |dtype, value| {
            let map = Kind::Map { key: long().into(), value: dtype.into(), keys_sorted: false };
            (map, Scalar::List(vec![Scalar::List(vec![Scalar::Int(1), value])]))
        },
    ];
    for nest in nests {
        on_a_small_stack(move || {
            let nest = |(dtype, value), _| {
                let (kind, value) = nest(dtype, value);
                (DType::optional(kind), value)
            };
            let (dtype, value) = (1..72).fold((long(), Scalar::Int(7)), nest);
            let values = [value.clone(), Scalar::Null, value.clone()];
            let mut options = WriteOptions::default();
            (options.layout.stripe_rows, options.layout.zone_rows) = (2, 1);
            let bytes = write(&column(&dtype, values.clone()), &options);
            let rows = read_all(&open(&bytes), &ScanOptions::default()).unwrap();
            let mut exporter = Exporter::new(&dtype, StringLayout::Views).unwrap();
            let importer = Importer::new(exporter.schema(), &Memory::unlimited()).unwrap();
            let rows = importer.import(&exporter.export(rows).unwrap()).unwrap();
            assert_eq!([0, 1, 2].map(|row| rows.scalar(row).unwrap()), values);

            let (deeper, _) = nest((dtype, value), 0);
            assert_beyond(Writer::new(&deeper, &WriteOptions::default()), "dtype nesting depth");
        });
    }
}

#[test]
fn work_does_not_double_with_each_level_of_encodings() {
    for (name, bytes, values) in crafted::self_searching_files() {
        for file in [map(&bytes), open(&bytes)] {
            for (row, value) in [0, 3000].into_iter().zip(values) {
                let mut take = file.take(&[row], &Projection::All).unwrap();
                let taken = take.next_batch().unwrap().unwrap().scalar(0).unwrap();
                assert_eq!(taken, Scalar::Int(value), "{name}");
            }
            let all = read_all(&file, &ScanOptions::default()).unwrap();
            assert_eq!(all.scalar(3000).unwrap(), Scalar::Int(values[1]), "{name}");
        }
    }
}

#[test]
fn deeper_filters_layouts_and_arrays_are_refused() {
    for (layouts, maps, encodings) in [(85, 0, 1), (1, 0, 85), (1, 70, 15)] {
        for (_, bytes) in crafted::deep_files(layouts, maps, encodings) {
            assert_beyond(bytes, "depth of layouts and arrays");
        }
    }
    let mut options = ScanOptions::default();
    options.filter = Some(deep_filter(129));
    let file = open(&crafted::deep_files(1, 0, 1).remove(0).1.unwrap());
    assert_beyond(file.scan(&options), "filter nesting depth");
    // These levels are not in the tree, but each in the metadata of the one above.
    let wrap = |inner: Vec<u8>, _| [field(1, b"vortex.zstd_buffers"), field(2, &inner)].concat();
    let hidden = node("vortex.zstd_buffers", (0..90).fold(Vec::new(), wrap), []);
    let file = open(&flat(&long(), &hidden, 1));
    assert_beyond(read_all(&file, &ScanOptions::default()), "depth of layouts and arrays");
}

#[test]
fn a_trillion_constant_rows_open_and_count_in_no_memory() {
    let file = open(&flat(&long(), &constant(signed(21)), 1 << 40));
    assert_eq!(file.row_count(), 1 << 40);
    let mut scan = file.take(&[(1 << 40) - 1], &Projection::All).unwrap();
    assert_eq!(scan.next_batch().unwrap().unwrap().scalar(0).unwrap(), Scalar::Int(21));
    let mut scan = file.scan(&ScanOptions::default()).unwrap();
    assert!(scan.next_batch().unwrap().unwrap().len() == 8192 && scan.memory().peak() < 1 << 20);

    assert_beyond(exercise::open(flat(&long(), &constant(signed(21)), 1 << 63)), "number of rows");
}

#[test]
fn an_enormous_row_of_any_type_is_over_budget() {
    let mut options = ScanOptions::default();
    options.memory_budget = 64 << 20;
    for (name, bytes) in crafted::enormous_rows() {
        let error = open(&bytes).scan(&options).unwrap().poll().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OverBudget, "{name}: {error}");
    }
}

#[test]
fn a_scalar_may_be_long_only_as_one_string() {
    let parse = |array: ArrayNode, dtype: &DType| Encodings::default().parse(&array, dtype, 1);
    let (binary, blob) = (DType::required(Kind::Binary), field(8, &vec![0; 5 << 20]));
    assert!(parse(constant(blob.clone()), &binary).is_ok());

    let list = field(9, &field(1, &TRUE).repeat(5 << 18));
    let flags = DType::required(Kind::List(DType::required(Kind::Bool).into()));
    assert_beyond(parse(constant(list.clone()), &flags), "size of a scalar");
    assert_beyond(parse(constant([&blob[..], &list].concat()), &binary), "size of a scalar");
    let metadata = node("fastlanes.for", list, [constant(signed(0))]);
    assert_beyond(parse(metadata, &long()), "an array's metadata");

    let frame = zstd::bulk::compress(&blob, 1).unwrap();
    let metadata =
        [field(1, b"vortex.constant"), vec![3 << 3], numbers(&[blob.len() as u64])[1..].into()];
    let compressed = node("vortex.zstd_buffers", metadata.concat(), []).with_buffer(frame, 1);
    assert_beyond(parse(compressed, &binary), "compressed scalar");
}

#[test]
fn a_zone_map_that_would_take_gigabytes_to_list_is_not_used() {
    let zones = |dtype: &DType, rows: usize, aggregates: usize, table: ArrayNode| {
        let minimum = field(2, &field(1, b"vortex.min")).repeat(aggregates);
        let file = open(&compose(dtype, |file| {
            let parts = [constant(crafted::NULL), table];
            let parts = parts.map(|array| file.write_array(&array, rows).unwrap());
            let metadata = [vec![1], numbers(&[1]), minimum].concat();
            LayoutTree { metadata, ..LayoutTree::new("vortex.zoned", rows as u64, parts.into()) }
        }));
        file.zones(file.layout()).unwrap()
    };
    let table =
        |count, minimum| ArrayNode::new("vortex.struct").with_children(vec![minimum; count]);
    let long = long().with_nullable(true);
    assert!(zones(&long, 1, 1, table(1, constant(signed(3))))[0].1.min.is_some());
    assert!(zones(&long, 1 << 30, 0, table(0, constant(signed(3)))).is_empty());
    assert!(zones(&long, 1, 1000, table(1000, constant(signed(3)))).is_empty());

    let flags = crafted::fixed_list(DType::required(Kind::Bool), 1 << 24);
    let list = node("vortex.fixed_size_list", vec![], [constant(TRUE)]);
    assert!(zones(&flags, 1, 1, table(1, list))[0].1.min.is_none());
}

#[test]
fn the_tables_of_pco_count_against_the_budget() {
    let mut options = WriteOptions::default();
    options.columns.entry(String::new()).or_default().encodings = vec!["vortex.pco".into()];
    let file = open(&write(&noise(1, 10), &options));
    let mut scan = file.scan(&ScanOptions::default()).unwrap();
    assert_eq!(scan.next_batch().unwrap().unwrap().len(), 10);
    assert!(scan.memory().peak() > 4 << 10, "{}", scan.memory().peak());
    assert!(scan.next_batch().unwrap().is_none() && scan.memory().used() == 0);
}

#[test]
fn any_encoding_may_follow_an_opaque_chunk() {
    let file = exercise::open(compose(&long(), |file| {
        let delta =
            node("fastlanes.delta", numbers(&[1]), [constant(signed(3)), constant(signed(4))]);
        let chunks = [ArrayNode::new("acme.secret"), delta];
        LayoutTree::new(
            "vortex.chunked",
            2,
            chunks.map(|array| file.write_array(&array, 1).unwrap()).into(),
        )
    }));
    let mut scan = file.unwrap().scan(&ScanOptions::default()).unwrap();
    assert_eq!(scan.next_batch().unwrap().unwrap().len(), 1);
    assert_eq!(scan.next_batch().unwrap().unwrap().scalar(0).unwrap(), Scalar::Int(7));
}
