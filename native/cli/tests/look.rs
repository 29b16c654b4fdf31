//! `inspect`, `head` and `verify`.

use std::sync::Arc;

use arrow_array::{Int64Array, StringArray};
use serde_json::{Value, json};

use crate::common::corpus;
use crate::folder::{Folder, table};

fn inspect(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("inspect {name} --json"))).unwrap()
}

/// Every `id` at any depth of a report.
fn ids(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(object) => {
            object.values().flat_map(ids).chain(object.get("id").and_then(Value::as_str)).collect()
        }
        Value::Array(array) => array.iter().flat_map(ids).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn inspect_finds_what_the_manifest_lists_and_verify_passes() {
    corpus::check_each(&corpus::fixtures(), |entry| {
        let folder = Folder::with_entry(entry);
        let report = inspect(&folder, "in.vortex");
        assert_eq!(report["rows"], entry.rows);
        let found = ids(&report["layout"]);
        let listed: Vec<_> =
            entry.encodings.iter().chain(&entry.layouts).map(String::as_str).collect();
        assert!(found.iter().all(|id| listed.contains(id)), "{found:?}");
        // Gyre does not read the index of `vortex.indexed`.
        assert!(listed.iter().all(|id| found.contains(id)) || found.contains(&"vortex.indexed"));
        assert!(
            folder
                .ok("verify in.vortex --allow-unknown")
                .contains(&format!("OK: {} rows", entry.rows))
        );
        Ok(())
    });
}

#[test]
fn inspect_describes_each_column() {
    let folder = Folder::with_fixture("flights");
    let report = inspect(&folder, "in.vortex");
    let delay = &report["columns"][5];
    assert_eq!((&delay["name"], &delay["type"]), (&json!("dep_delay"), &json!("i64")));
    assert_eq!(delay["statistics"]["min"], json!({"value": "-30", "exact": true}));
    assert_eq!(delay["statistics"]["null_count"], 521);
    let bytes = report["columns"].as_array().unwrap().iter().map(|column| column["bytes"].as_u64());
    assert_eq!(bytes.sum::<Option<u64>>(), report["layout"]["bytes"].as_u64());

    let text = folder.ok("inspect in.vortex");
    assert!(text.contains("Rows       27,004\nEdition    core2026.08.1"), "{text}");
    let line = text.lines().find(|line| line.starts_with("tailnum")).unwrap();
    assert!(line.contains(&"█".repeat(16)) && line.contains("fsst"), "{line}");
}

#[test]
fn head_prints_a_table_of_any_format() {
    let folder = Folder::with_fixture("flights");
    let expected = "\
carrier  dep_delay  time_hour
utf8?         i64?  timestamp(s, UTC)?
───────  ─────────  ────────────────────
UA               2  2013-01-01T10:00:00Z
UA               4  2013-01-01T10:00:00Z
";
    for name in ["in.vortex", "in.arrow"] {
        assert_eq!(
            folder.ok(&format!("head {name} -n 2 --columns carrier,dep_delay,time_hour")),
            expected
        );
    }
}

#[test]
fn an_unknown_encoding_or_layout_hides_only_what_uses_it() {
    let folder = Folder::with_fixture("flights");
    folder.patch("in.vortex", b"vortex.zigzag", b"example.curly");
    let report = inspect(&folder, "in.vortex");
    assert_eq!(report["editions"], json!([]));
    assert!(
        report["columns"][8]["encodings"].as_array().unwrap().contains(&json!("example.curly"))
    );
    let head = folder.ok("head in.vortex -n 1 --columns arr_delay,carrier");
    assert!(head.ends_with("<example.curly>  UA\n"), "{head}");
    folder.ok("convert in.vortex out.arrow --columns carrier");
    for command in
        ["verify in.vortex", "convert in.vortex x.csv", "convert in.vortex x.csv --allow-unknown"]
    {
        folder.fails(command, "unknown encoding \"example.curly\", which is in no edition");
    }

    folder.patch("in.vortex", b"vortex.zoned", b"example.band");
    assert!(folder.ok("inspect in.vortex").contains("unknown layout \"example.band\""));
    let (head, note) = folder.noted("head in.vortex -n 1 --columns year,carrier");
    assert!(
        head.ends_with("2013  <unsupported>\n") && note.contains("example.band"),
        "{head}{note}"
    );
}

#[test]
fn verify_finds_an_altered_value_by_its_checksum_or_its_statistics() {
    let mut values: Vec<_> = (0..10_000).map(|row| 1 << 40 | row).collect();
    values[9000] = 1 << 50;
    let folder = Folder::new();
    folder.write_table("in.arrow", &table([("n", Arc::new(Int64Array::from(values)))]));
    let write_then_swap = |options: &str, rows: [i64; 2], values: [i64; 2]| {
        folder.ok(&format!("convert in.arrow out.vortex --encodings n=vortex.primitive {options}"));
        assert!(folder.ok("verify out.vortex").contains("OK: 10000 rows, 2 zones"));
        for (row, value) in rows.into_iter().zip(values) {
            folder.patch(
                "out.vortex",
                &(1 << 40 | row).to_le_bytes(),
                &(1 << 40 | value).to_le_bytes(),
            );
        }
    };
    write_then_swap("", [5, 6], [7, 8]);
    folder.fails("verify out.vortex", "checksum");
    write_then_swap("--no-checksums", [5, 6], [1 << 55, 7]);
    folder.fails(
        "verify out.vortex",
        "column \"n\": the maximum is stated as 1125899906842624, but is",
    );
    // This keeps the file's statistics true, and not those of the first zone.
    write_then_swap("--no-checksums", [5, 9500], [9499, 6]);
    folder.fails("verify out.vortex", "the zone of rows 0..8192: the maximum is stated as");
}

#[test]
fn control_codes_reach_files_but_not_the_terminal() {
    let text = "\u{1b}[31m\u{9b}\u{7f}\u{202e}\r\n";
    let folder = Folder::new();
    folder.write_table("in.arrow", &table([(text, Arc::new(StringArray::from(vec![text])))]));
    folder.ok(&format!("convert in.arrow out.vortex --metadata {text}={text}"));
    for line in
        ["head out.vortex", "inspect out.vortex", "inspect out.vortex --json", "head \u{1b}.vortex"]
    {
        let output = folder.run(line);
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            shown.contains("1b")
                && !shown.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}', '\r']),
            "{shown:?}"
        );
    }
    assert_eq!(inspect(&folder, "out.vortex")["columns"][0]["name"], text);
    folder.ok("convert out.vortex out.csv");
    folder.ok("convert out.csv out.arrow");
    assert_eq!(folder.read_table("out.arrow").batches, folder.read_table("in.arrow").batches);
}

#[test]
fn every_command_has_examples_that_parse() {
    let folder = Folder::new();
    for command in ["", "convert", "inspect", "head", "verify"] {
        let help = folder.ok(&format!("{command} --help"));
        let examples: Vec<_> =
            help.lines().filter_map(|line| line.strip_prefix("  gyre ")).collect();
        assert!(!examples.is_empty(), "{help}");
        examples.into_iter().for_each(|example| folder.fails(example, "No such file"));
    }
}

#[test]
fn the_manuals_commands_run() {
    let folder = Folder::with_fixture("flights");
    folder.ok("convert in.arrow flights.parquet");
    folder.write("parquet_folder/year=2013/part-0.snappy.parquet", folder.read("flights.parquet"));
    let manual = include_str!("../../../docs/cli.md");
    let outputs: Vec<_> = manual
        .lines()
        .filter_map(|line| line.strip_prefix("gyre "))
        .map(|line| folder.ok(line))
        .collect();
    assert!(outputs.last().unwrap().contains("OK: 27004 rows"), "{outputs:?}");
    assert!(folder.path("vortex_folder/year=2013/part-0.vortex").exists());
}
