//! Between Vortex, Arrow and Parquet.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::LogicalType;
use serde_json::Value;

use crate::common::{Table, compare, corpus};
use crate::folder::{Folder, table};

/// Parquet's own view of a file, as a reader that knows nothing of Arrow has it.
fn parquet_reader(folder: &Folder, name: &str) -> ParquetRecordBatchReaderBuilder<std::fs::File> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let file = std::fs::File::open(folder.path(name)).unwrap();
    ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).unwrap()
}

#[track_caller]
pub fn assert_same(actual: &Table, expected: &Table) {
    compare::tables(actual, expected).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn each_kind_of_table_converts_to_arrow_and_back() {
    let kinds = [
        "every_type",
        "names",
        "empty_struct",
        "zero_",
        "root_",
        "dtype_",
        "union",
        "uuid",
        "s/variant.v",
    ];
    let mut entries = corpus::fixtures();
    entries.retain(|entry| kinds.iter().any(|kind| entry.name.contains(kind)));
    corpus::check_each(&entries, |entry| {
        let (folder, expected) = (Folder::with_entry(entry), entry.expected_table());
        folder.ok("convert in.vortex out.arrow --allow-unknown");
        compare::tables(&folder.read_table("out.arrow"), &expected)?;
        folder.ok("convert in.arrow out.vortex --edition none");
        folder.ok("convert out.vortex out.arrow --allow-unknown");
        folder.ok("verify out.vortex --allow-unknown");
        compare::tables(&folder.read_table("out.arrow"), &expected)
    });
}

#[test]
fn tables_pass_through_parquet_unchanged() {
    for part in ["penguins", "nested.0.70", "uuid_json", "s/variant.0.97", "root_list"] {
        let folder = Folder::with_fixture(part);
        folder.ok("convert in.vortex out.parquet");
        folder.ok("convert out.parquet out.vortex");
        folder.ok("convert out.vortex out.arrow");
        assert_same(&folder.read_table("out.arrow"), &folder.read_table("in.arrow"));
    }
}

#[test]
fn times_that_parquet_lacks_become_its_own_or_are_refused() {
    let nested = |array: ArrayRef| Arc::new(StructArray::try_from(vec![("at", array)]).unwrap());
    let folder = Folder::new();
    let given = table([
        ("day", Arc::new(Date64Array::from(vec![-86_400_000]))),
        ("time", Arc::new(Time32SecondArray::from(vec![61]))),
        ("event", nested(Arc::new(TimestampSecondArray::from(vec![7]).with_timezone("UTC")))),
    ]);
    folder.write_table("in.arrow", &given);
    folder.ok("convert in.arrow out.parquet");
    let expected = table([
        ("day", Arc::new(Date32Array::from(vec![-1]))),
        ("time", Arc::new(Time32MillisecondArray::from(vec![61_000]))),
        (
            "event",
            nested(Arc::new(TimestampMillisecondArray::from(vec![7000]).with_timezone("UTC"))),
        ),
    ]);
    let read = parquet_reader(&folder, "out.parquet").build().unwrap();
    assert_same(&Table::collect(read).unwrap(), &expected);

    folder.write_table("in.arrow", &table([("day", Arc::new(Date64Array::from(vec![1])))]));
    folder.fails("convert in.arrow bad.parquet", "column \"day\": 1 milliseconds are not a date");
    Folder::with_fixture("union").fails("convert in.vortex out.parquet", "Parquet has no unions");
}

#[test]
fn a_variant_that_only_parquet_annotates_is_read_as_one() {
    let folder = Folder::with_fixture("s/variant.0.97");
    folder.ok("convert in.vortex out.parquet");
    let reader = parquet_reader(&folder, "out.parquet");
    let group = reader.parquet_schema().root_schema().get_fields()[0].get_basic_info();
    assert_eq!(group.logical_type_ref(), Some(&LogicalType::variant(Some(1))));

    folder.patch("out.parquet", b"ARROW:schema", b"other:schema");
    folder.ok("convert out.parquet out.arrow");
    assert_same(&folder.read_table("out.arrow"), &folder.read_table("in.arrow"));
}

#[test]
fn columns_are_chosen_by_name_in_every_format() {
    let column = |value| Arc::new(Int64Array::from(vec![value])) as ArrayRef;
    let folder = Folder::new();
    folder.write_table(
        "in.arrow",
        &table([("a", column(1)), ("b,c", column(2)), ("d.e", column(3))]),
    );
    for format in ["arrow", "vortex", "parquet", "csv"] {
        folder.ok(&format!("convert in.arrow all.{format}"));
        folder.ok(&format!("convert all.{format} out.arrow --columns d.e,a --columns b,c"));
        let expected = table([("d.e", column(3)), ("a", column(1)), ("b,c", column(2))]);
        assert_same(&folder.read_table("out.arrow"), &expected);
        folder.fails(
            &format!("convert all.{format} bad.arrow --columns A"),
            "no column is named \"A\"",
        );
    }
}

#[test]
fn the_writers_options_reach_the_file() {
    let folder = Folder::with_fixture("penguins");
    let describe = |options: &str| -> Value {
        folder.ok(&format!("convert in.arrow out.vortex {options}"));
        serde_json::from_str(&folder.ok("inspect out.vortex --json")).unwrap()
    };
    let usual = describe("");
    assert!(describe("--compact")["bytes"].as_u64() < usual["bytes"].as_u64());
    assert!(describe("--light")["bytes"].as_u64() > usual["bytes"].as_u64());
    assert!(describe("--threads 1") == usual && describe("--threads 5") == usual);
    assert!(describe("--bloom-filter Species")["bloom_filters"]["Species"].as_u64() > Some(0));
    folder.ok("verify out.vortex");
    assert_eq!(describe("--edition core2025.05.0")["editions"][0], "core2025.05.0");
    assert!(
        usual["gyre_version"].is_string() && describe("--no-checksums")["gyre_version"].is_null()
    );

    let chosen = describe(
        "--columns Species --encodings Species=vortex.zstd --chunk-rows Species=100 --metadata a=b=c",
    );
    assert!(chosen["columns"][0]["encodings"].as_array().unwrap().contains(&"vortex.zstd".into()));
    assert_eq!(chosen["layout"].to_string().matches("\"rows\":100").count(), 3);
    folder.ok("convert out.vortex out.arrow");
    let mut exported = folder.read_table("out.arrow");
    assert_eq!(exported.schema.metadata.get("gyre.metadata.a").unwrap(), "623d63");
    let released = [("corpus.metadata.a", "623d63")];
    exported.schema = Arc::new(Schema::clone(&exported.schema).with_metadata(released));
    folder.write_table("released.arrow", &exported);
    for name in ["out", "released"] {
        folder.ok(&format!("convert {name}.arrow again.vortex"));
        assert!(folder.ok("inspect again.vortex").contains("Metadata   a = b=c\n"));
    }
}

#[test]
fn a_null_row_of_the_root_is_kept() {
    let folder = Folder::new();
    let inner = vec![Field::new("a", DataType::Int8, true)];
    for (nulls, text) in
        [([true, true], "a\n1\n2\n"), ([true, false], "root\n\"{\"\"a\"\":1}\"\n\"\"\n")]
    {
        let values = vec![Arc::new(Int8Array::from(vec![1, 2])) as ArrayRef];
        let root = StructArray::new(inner.clone().into(), values, Some(nulls.to_vec().into()));
        let mut given = table([("root", Arc::new(root))]);
        given.schema =
            Arc::new(Schema::clone(&given.schema).with_metadata([("gyre.root", "column")]));
        folder.write_table("in.arrow", &given);
        folder.ok("convert in.arrow out.vortex");
        folder.ok("convert out.vortex out.csv");
        assert_eq!(folder.read("out.csv"), text.as_bytes());
    }
}

#[test]
fn a_failure_is_one_line_and_leaves_the_output_as_it_was() {
    let folder = Folder::with_fixture("dtype_unknown_extension");
    folder.write("kept.arrow", "precious");
    folder.fails("convert in.vortex kept.arrow --force", "unknown extension type \"example.");
    assert_eq!(folder.read("kept.arrow"), b"precious");
    folder.fails("convert in.vortex out.vortex --allow-unknown", "needs the edition \"none\"");
    folder.fails("convert in.arrow out.vortex --edition core1999", "unknown edition \"core1999\"");
    folder.fails("convert in.arrow out.parquet --compact", "do not apply to out.parquet");
    folder.fails("convert in.arrow out.xml", "out.xml: the name must end in");
    folder.fails("convert in.arrow missing/out.arrow", "cannot write missing/out.arrow");
    folder.fails("convert absent.parquet out.vortex", "absent.parquet: No such file");
    folder.fails("convert in.arrow", "<OUTPUT>");
    folder.fails("", "name a command");

    for format in ["vortex", "arrow", "parquet"] {
        folder.ok(&format!(
            "convert in.arrow cut.{format} {}",
            if format == "vortex" { "--edition none" } else { "" }
        ));
        let whole = folder.read(&format!("cut.{format}"));
        folder.write(&format!("cut.{format}"), &whole[..whole.len() / 2]);
        folder.fails(&format!("convert cut.{format} out.csv"), &format!("error: cut.{format}: "));
    }
}

#[test]
fn an_existing_file_is_replaced_only_with_force() {
    let folder = Folder::with_fixture("penguins");
    folder.write("second.parquet", "precious");
    folder.fails("convert in.arrow second.parquet", "second.parquet exists; pass --force");
    assert_eq!(folder.read("second.parquet"), b"precious");
    assert!(folder.run("convert in.arrow second.parquet --force").status.success());
    assert!(folder.run("convert second.parquet new.arrow").status.success());
    assert_same(&folder.read_table("new.arrow"), &folder.read_table("in.arrow"));
}

#[test]
fn a_url_or_a_misnamed_file_is_refused_with_its_cause() {
    let folder = Folder::with_fixture("penguins");
    for command in ["head", "verify", "inspect", "convert in.arrow"] {
        folder.fails(&format!("{command} s3://bucket/t.vortex"), "only local paths");
        folder.fails(&format!("{command} file://host/t.vortex"), "it names a host");
    }
    folder.write("packed.csv", b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0");
    folder.fails("convert packed.csv out.vortex", "packed.csv: the file is compressed with gzip");
    folder.fails("head packed.csv --charset windows-1252", "compressed with gzip");
    folder.write("table.csv", folder.read("in.arrow"));
    folder.fails("head table.csv", "rename it to end in .arrow");
    folder.write("text.arrow", "a,b\n1,2\n");
    folder.fails("head text.arrow", "not an Arrow IPC file or stream");
}

#[test]
fn the_deepest_type_passes_through_every_binary_format() {
    let nest = |inner: ArrayRef, _| -> ArrayRef {
        Arc::new(StructArray::try_from(vec![("f", inner)]).unwrap())
    };
    let deep = (0..70).fold(Arc::new(Int8Array::from(vec![7])) as ArrayRef, nest);
    let folder = Folder::new();
    folder.write_table("in.arrow", &table([("v", deep)]));
    folder.ok("convert in.arrow out.vortex");
    folder.ok("convert out.vortex out.parquet");
    folder.ok("convert out.parquet out.csv");
    let json = format!("v\n\"{}7{}\"\n", "{\"\"f\"\":".repeat(70), "}".repeat(70));
    assert_eq!(folder.read("out.csv"), json.as_bytes());
}
