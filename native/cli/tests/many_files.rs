//! Folders, patterns, pipes, packed files and conditions.

use std::process::Command;

use serde_json::{Value, json};

use crate::folder::Folder;

/// A table as Spark leaves it, in which each file alone would be read with other types.
fn sparks_folder() -> Folder {
    let folder = Folder::new();
    for (name, text) in [
        ("day=2024-01-01/zip=007/part-0.csv", "id,fare\n1,10\n2,\n"),
        ("day=2024-01-01/zip=007/part-1.csv", ""),
        ("day=2024-01-02/zip=a%2Fb/part-0.csv", "id,fare\n3,2.5\n"),
        ("day=__HIVE_DEFAULT_PARTITION__/zip=1/part-0.csv", "id,fare\n4,\n"),
        ("day=2024-01-01/zip=007/.part-0.csv.crc", "not data"),
        ("_temporary/0/part-9.csv", "id,fare\n9,9\n"),
        ("_SUCCESS", ""),
    ] {
        folder.write(&format!("csv/{name}"), text);
    }
    folder
}

const ALL: &str =
    "id,fare,day,zip\n1,10.0,2024-01-01,007\n2,,2024-01-01,007\n3,2.5,2024-01-02,a/b\n4,,,1\n";

/// What a shell script prints, in which `gyre` is the command.
fn shell(folder: &Folder, script: &str) -> String {
    let script = format!("set -e; gyre() {{ \"$GYRE\" \"$@\"; }}; {script}");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).env("GYRE", env!("CARGO_BIN_EXE_gyre"));
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_folder_keeps_its_partitions_through_every_format() {
    let folder = sparks_folder();
    assert_eq!(folder.ok("convert csv - --to csv"), ALL);
    let mut last = "csv".to_owned();
    for format in ["parquet", "jsonl.gz", "arrow", "tsv.zst", "vortex"] {
        folder.ok(&format!("convert {last} as-{format}/ --to {format}"));
        last = format!("as-{format}");
        assert_eq!(folder.ok(&format!("convert {last} - --to csv")), ALL, "{format}");
    }
    let one = "as-vortex/day=2024-01-02/zip=a%2Fb/part-0.vortex";
    assert_eq!(folder.ok(&format!("convert {one} - --to csv")), "id,fare\n3,2.5\n");
    assert_eq!(folder.ok("verify as-vortex").matches(": OK: ").count(), 4);
    assert_eq!(folder.ok("convert as-vortex - --to csv --columns zip,zip"), {
        "zip,zip\n007,007\n007,007\na/b,a/b\n1,1\n"
    });
}

#[test]
fn patterns_lists_and_urls_name_the_same_rows() {
    let folder = sparks_folder();
    let url = folder.path("csv").display().to_string();
    for input in ["csv/*/*/*.csv", "./csv/*", &format!("file:{url}"), &format!("file://{url}/")] {
        assert_eq!(folder.ok(&format!("convert {input} - --to csv")), ALL, "{input}");
    }
    assert_eq!(shell(&folder, "gyre convert csv/day*/*/*.csv - --to csv | sort"), {
        shell(&folder, "gyre convert csv - --to csv | sort")
    });
    shell(&folder, "cd csv/day=2024-01-02 && gyre convert . ../day=2024-01-01 ../../two/");
    assert_eq!(folder.ok("verify two/day=2024-01-0?").lines().count(), 3);
    folder.write("a b.csv", "n\n1\n");
    let escaped = format!("file://localhost{}", folder.path("a%20b.csv").display());
    assert_eq!(folder.ok(&format!("convert {escaped} - --to csv")), "n\n1\n");
}

#[test]
fn a_condition_means_the_same_in_every_format() {
    let folder = sparks_folder();
    folder.ok("convert csv vortex/");
    folder.ok("convert csv parquet/ --to parquet");
    folder.ok("convert csv one.vortex");
    for (condition, ids) in [
        ("FARE > 2.5 OR fare IS NULL", "1 2 4"),
        ("day = '2024-01-01' AND id <> 1", "2"),
        ("zip LIKE 'a%' OR id = 4", "3 4"),
        ("NOT day > '2024-01-01'", "1 2"),
        ("id > 9", ""),
    ] {
        for input in ["csv", "vortex", "parquet", "one.vortex"] {
            let line = format!("convert {input} --to csv - --columns id --where \"{condition}\"");
            let rows = folder.ok(&line).lines().skip(1).collect::<Vec<_>>().join(" ");
            assert_eq!(rows, ids, "{line}");
        }
    }
    assert_eq!(
        folder.ok("head vortex --where id>2 --columns zip -n 1").lines().last(),
        Some("a/b")
    );
    folder.fails("head vortex --where day>3", "--where: 3 is not a value of");
    folder.fails("head csv --where fare='x'", "'x' is not a value of f64");
    folder.fails("head csv --where far>1", "no column is named \"far\"");
}

#[test]
fn a_condition_spares_the_reads_that_it_rules_out() {
    let folder = Folder::new();
    let rows: String = (0..20_000u64).map(|id| format!("{id},{}\n", id * id % 9973)).collect();
    folder.write("in.csv", format!("id,n\n{rows}"));
    folder.ok("convert in.csv t.vortex --chunk-rows n=1000");
    let mut damaged = folder.read("t.vortex");
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    folder.write("t/p=1/t.vortex", damaged);
    folder.write("t/p=2/t.vortex", folder.read("t.vortex"));
    folder.fails("convert t out.csv", "checksum");
    assert_eq!(folder.ok("convert t - --to csv --where id=3"), "id,n,p\n3,9,1\n3,9,2\n");
    assert_eq!(folder.ok("convert t - --to csv --where p=2").lines().count(), 20_001);
}

#[test]
fn pipes_and_packed_files_hold_what_plain_files_do() {
    let folder = Folder::with_fixture("penguins");
    let plain = folder.ok("convert in.vortex - --to csv");
    let script = "gyre convert - - --from vortex --to parquet < in.vortex \
        | gyre convert - - --from parquet --to csv.gz | gzip -d";
    assert_eq!(shell(&folder, script), plain);
    let script =
        "gyre convert in.vortex - --to csv | gyre convert /dev/stdin - --from csv --to jsonl";
    assert_eq!(shell(&folder, script).lines().count(), 344);
    // Two members, as `cat` makes of two files.
    let script =
        "(echo n | gzip; echo 1 | gzip) > two.csv.gz; gyre convert two.csv.gz - --to jsonl";
    assert_eq!(shell(&folder, script), "{\"n\":1}\n");
    for name in ["cut.csv.gz", "cut.csv.zst"] {
        folder.ok(&format!("convert in.vortex {name}"));
        let whole = folder.read(name);
        folder.write(name, &whole[..whole.len() - 4]);
        folder.fails(&format!("convert {name} out.vortex"), name);
    }
    folder.fails("convert - out.vortex", "standard input needs --from");
    folder.fails("convert in.vortex -", "standard output needs --to");
    folder.fails("convert in.vortex out.parquet.gz", "only CSV and JSON");
}

#[test]
fn what_is_not_one_table_or_would_lose_a_file_is_refused() {
    let folder = sparks_folder();
    for (name, text) in [("a.csv", "n\n1\n"), ("b.csv", "n\nx\n"), ("c.csv", "m\n1\n")] {
        folder.write(name, text);
    }
    folder.ok("convert a.csv a.vortex");
    folder.ok("convert b.csv b.vortex");
    folder.fails(
        "head a.vortex b.vortex",
        "b.vortex has \"n\" of utf8 where a.vortex has \"n\" of i64",
    );
    folder.fails("head a.csv c.csv", "c.csv: its columns are not those of the files before it");
    folder.fails("head a.csv a.vortex", "are of different formats");
    folder.fails("head a.csv csv", "is partitioned by [], but");
    folder.fails("head *.parquet", "*.parquet: No such file");
    folder.fails("convert a.csv b.csv c.csv --force", "looks like one of the inputs");
    folder.fails("convert a.csv csv --force", "not an empty folder");
    folder.fails("convert csv out", "or in / for a folder");
    folder.fails("convert a.csv b.csv out/ --edition core1999", "unknown edition");
}

#[test]
fn inspect_sums_a_folder_and_fits_a_width() {
    let folder = sparks_folder();
    folder.ok("convert csv vortex/");
    let sum: Value = serde_json::from_str(&folder.ok("inspect vortex --json")).unwrap();
    let files = sum["files"].as_array().unwrap();
    let size = |file: &Value| folder.read(file["file"].as_str().unwrap()).len();
    assert_eq!((files.len(), &sum["rows"]), (4, &json!(4)));
    assert_eq!(sum["bytes"], files.iter().map(size).sum::<usize>());
    assert_eq!(sum["partitions"][1], json!({ "name": "zip", "type": "utf8", "values": 3 }));
    let fare = &sum["columns"][1]["statistics"];
    let figures = json!([fare["min"]["value"], fare["max"]["value"], fare["null_count"]]);
    assert_eq!(figures, json!(["2.5", "10.0", 2]));
    assert!(folder.ok("inspect vortex").starts_with("Files      4\n"));

    let folder = Folder::with_fixture("penguins");
    let widest = |text: &str| text.lines().map(|line| line.chars().count()).max().unwrap();
    let (whole, fitted) =
        (folder.ok("inspect in.vortex"), folder.ok("inspect in.vortex --width 80"));
    assert!(widest(&whole) > 100);
    assert_eq!((widest(&fitted), fitted.lines().count()), (80, whole.lines().count()));
    assert!(fitted.lines().any(|line| line.starts_with("column") && line.contains("encod")));
}
