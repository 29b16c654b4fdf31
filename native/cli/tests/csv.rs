//! CSV as people save it.

use std::sync::Arc;

use arrow_array::*;

use crate::common::{Table, compare};
use crate::folder::{Folder, table};

const CLEAN: &str = "\
id,zip,name,price,day,ok
1,007,Zoë,1234.5,2024-01-02,true
2000,12345,\"Smith, \"\"J\"\"\nJr\",-0.25,2024-03-14,false
3,00501,,,,
";

fn clean_table() -> Table {
    table([
        ("id", Arc::new(Int64Array::from(vec![1, 2000, 3]))),
        ("zip", Arc::new(StringArray::from(vec!["007", "12345", "00501"]))),
        ("name", Arc::new(StringArray::from(vec![Some("Zoë"), Some("Smith, \"J\"\nJr"), None]))),
        ("price", Arc::new(Float64Array::from(vec![Some(1234.5), Some(-0.25), None]))),
        ("day", Arc::new(Date32Array::from(vec![Some(19_724), Some(19_796), None]))),
        ("ok", Arc::new(BooleanArray::from(vec![Some(true), Some(false), None]))),
    ])
}

/// Checks that `bytes` read as the clean table, and returns the notes.
#[track_caller]
fn assert_reads_clean(bytes: impl AsRef<[u8]>, options: &str) -> String {
    let folder = Folder::new();
    folder.write("in.csv", bytes);
    let (_, notes) = folder.noted(&format!("convert in.csv out.arrow {options}"));
    assert_eq!(compare::tables(&folder.read_table("out.arrow"), &clean_table()), Ok(()));
    notes
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::new();
    folder.write("in.csv", bytes);
    folder.fails("convert in.csv out.arrow", cause);
}

/// Checks that `bytes` are refused with a message that names `option`, and read clean with it.
#[track_caller]
fn assert_needs(bytes: impl AsRef<[u8]>, option: &str) {
    assert_refused(&bytes, option);
    assert_reads_clean(&bytes, &option.replace('\'', ""));
}

fn with_delimiter(delimiter: &str) -> String {
    CLEAN.replace(',', delimiter).replace(&format!("Smith{delimiter}"), "Smith,")
}

fn with_line_end(end: &str) -> String {
    CLEAN.replace('\n', end).replace(&format!("{end}Jr"), "\nJr")
}

#[test]
fn harmless_differences_give_the_same_table() {
    let quoted = "\"id\",\"zip\",\"name\",\"price\",\"day\",\"ok\"\n";
    let same = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{}", with_line_end("\r\n")),
        with_line_end("\r"),
        with_line_end("\n\n"),
        with_line_end(",\n"),
        with_delimiter("\t"),
        with_delimiter("|"),
        format!("sep=;\n{}", with_delimiter(";")),
        with_delimiter(";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        CLEAN
            .replace("1234.5", "\"1,234.50\"")
            .replace("-0.25", "−2.5E-1")
            .replace("2000", " 2000 "),
        CLEAN.replace("2024-01-02", "1/2/2024").replace("2024-03-14", "3/14/2024"),
        CLEAN.replace("2024-01-02", "02.01.2024").replace("2024-03-14", "14.03.2024"),
        CLEAN.replace("2024-01-02", "2 Jan 2024").replace("2024-03-14", "14 March 2024"),
        CLEAN.replace("true", "TRUE"),
        CLEAN.replace("id,zip,name,price,day,ok\n", quoted).replace(",,,,", ",\"\",\"\",\"\",\"\""),
    ];
    for text in same {
        assert_eq!(assert_reads_clean(&text, ""), "", "{text}");
    }
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_reads_clean(utf16.collect::<Vec<_>>(), "");
    assert!(assert_reads_clean(format!("{CLEAN},,,,,\n"), "").contains("--keep-empty-rows"));
    assert_reads_clean(CLEAN.replace(",,,,", ",NA,NA,NA,NA"), "--null NA");
    assert_reads_clean(CLEAN.replace(",Zoë", ", Zoë").replace(",zip", ", zip"), "--trim");
}

#[test]
fn a_doubtful_file_names_the_option_that_settles_it() {
    assert_needs(format!("Sales \"2024\n\n{CLEAN}"), "--header-line 3");
    assert_needs(format!("Sales,,,,,\n{CLEAN}"), "--header-line 2");
    assert_needs(format!("Sales, by day\n{}", with_delimiter(";")), "--header-line 2");
    assert_needs(
        CLEAN.chars().map(|latin| latin as u8).collect::<Vec<_>>(),
        "--charset windows-1252",
    );
    assert_needs(CLEAN.replace(",,,,", ""), "--pad-rows");
    assert_needs(CLEAN.replace("2000", "\"2,000\""), "--decimal point");
    assert_needs(
        CLEAN.replace("1234.5", "\"1234,5\"").replace("-0.25", "\"-0,25\""),
        "--decimal comma",
    );
    assert_needs(
        CLEAN.replace("2024-01-02", "02/01/24").replace("2024-03-14", "14/03/24"),
        "--date-format '%d/%m/%y'",
    );

    assert_refused("day\n01/02/2024\n", "--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'");
    assert_refused("a;b\n1.234;x\n", "\"1.234\" on line 2 can be read in two ways");
    assert_refused("a,b;c\n1,2;3\n", "--delimiter");
    assert_refused("1,x\n2,y\n", "--header-line 0");
    assert_refused("a,b\n1,x\r\n2,y\r\n3,y,z\n", "line 4 has 3 cells");
    assert_refused("a,b\n1,\"open\n2,x\n", "line 2: a quoted cell is not closed");
    assert_refused("a,b\n1,\"open\n2,\"x\"\n", "line 2: a quoted cell is not closed");
    assert_refused("", "no header");
}

/// The type that a column of `cells` takes, and the cells after a trip through Vortex.
fn trip(cells: &[&str], options: &str) -> (String, Vec<String>) {
    let folder = Folder::new();
    folder.write("in.csv", format!("c\n{}\n", cells.join("\n")));
    folder.noted(&format!("convert in.csv out.vortex {options}"));
    folder.ok("convert out.vortex out.csv");
    let dtype = folder.ok("head out.vortex -n 0").lines().nth(1).unwrap().trim().to_owned();
    let text = String::from_utf8(folder.read("out.csv")).unwrap();
    (dtype, text.lines().skip(1).map(String::from).collect())
}

#[test]
fn no_value_changes() {
    let exact: [(&str, &[&str]); 15] = [
        ("utf8?", &["1", "007"]),
        ("utf8?", &["+4930123456"]),
        ("utf8?", &["1.5", "1e999"]),
        ("utf8?", &["nan", "inf"]),
        ("utf8?", &["1.2.3"]),
        ("utf8?", &["2024-02-30"]),
        ("utf8?", &["2024-01-02T03:04:05Z", "2024-01-02T03:04:05"]),
        ("utf8?", &["2016-12-31T23:59:60", "2024-01-02T03:04:05.1234567891"]),
        ("i64?", &["-9223372036854775808", "9223372036854775807"]),
        ("decimal(20,0)?", &["1", "10000000000000000000"]),
        ("decimal(18,1)?", &["0.5", "90071992547409931.0"]),
        ("f64?", &["0.30000000000000004", "-0.0", "1e-320", "NaN", "-inf"]),
        ("time(us)?", &["00:00:00", "23:59:59.999999"]),
        ("timestamp(us)?", &["0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"]),
        ("timestamp(ns, UTC)?", &["1969-12-31T23:59:59.999999999Z"]),
    ];
    for (dtype, cells) in exact {
        let (found, back) = trip(cells, "");
        assert_eq!((&*found, back), (dtype, cells.iter().map(ToString::to_string).collect()));
    }
    assert_eq!(trip(&["2024-01-02 03:04:05+02:00"], "").1, ["2024-01-02T01:04:05Z"]);
    assert_eq!(trip(&["1/13/2024 3:04 PM"], "").1, ["2024-01-13T15:04:00"]);
    assert_eq!(trip(&["1.10"], "--text c").1, ["1.10"]);
    assert_eq!(trip(&["1", "", "", "2"], "--keep-empty-rows").1, ["1", "\"\"", "\"\"", "2"]);
}

#[test]
fn a_type_that_changes_late_is_found_before_anything_is_written() {
    let rows: String = (0..9000).map(|row| format!("{row},{row}\n")).collect();
    let folder = Folder::new();
    folder.write("in.csv", format!("a,b\n{rows}0.5,n/a\n"));
    let (_, note) = folder.noted("convert in.csv out.arrow");
    assert!(note.contains("column \"b\": it is text, since \"n/a\" on line 9002"), "{note}");
    let expected = table([
        ("a", Arc::new(Float64Array::from_iter_values((0..9000).map(f64::from).chain([0.5])))),
        (
            "b",
            Arc::new(StringArray::from_iter_values(
                (0..9000).map(|row| row.to_string()).chain(["n/a".into()]).collect::<Vec<_>>(),
            )),
        ),
    ]);
    assert_eq!(compare::tables(&folder.read_table("out.arrow"), &expected), Ok(()));
}

#[test]
fn export_covers_nested_decimal_and_empty_values() {
    let decimals = |values: [i128; 2], scale| {
        Arc::new(Decimal128Array::from(values.to_vec()).with_precision_and_scale(9, scale).unwrap())
    };
    let lists = [Some([Some(1.5), None, Some(f64::NAN)]), None];
    let words = Arc::new(StringArray::from(vec![Some(""), None])) as ArrayRef;
    let day = Arc::new(Date32Array::from(vec![-1, 0])) as ArrayRef;
    let given = table([
        ("cents", decimals([-5, 12_345], 2)),
        ("hundreds", decimals([7, 0], -2)),
        ("list", Arc::new(ListArray::from_iter_primitive::<types::Float64Type, _, _>(lists))),
        (
            "struct",
            Arc::new(StructArray::try_from(vec![("w", words.clone()), ("d", day)]).unwrap()),
        ),
        ("bytes", Arc::new(BinaryArray::from_vec(vec![b"\0\xff", b""]))),
        ("word", words),
    ]);
    let folder = Folder::new();
    folder.write_table("in.arrow", &given);
    folder.ok("convert in.arrow out.csv");
    let expected = r#"cents,hundreds,list,struct,bytes,word
-0.05,700,"[1.5,null,""NaN""]","{""w"":"""",""d"":""1969-12-31""}",0x00ff,""
123.45,0,,"{""w"":null,""d"":""1970-01-01""}",0x,
"#;
    assert_eq!(String::from_utf8(folder.read("out.csv")).unwrap(), expected);
    folder.ok("convert out.csv out.arrow --columns word");
    assert_eq!(folder.read_table("out.arrow").batches[0].column(0), given.batches[0].column(5));
}

#[test]
fn a_row_beyond_a_limit_is_one_line_of_error_in_little_memory() {
    let folder = Folder::new();
    for (row, cause) in [
        ("x".repeat(20 << 20), "line 2 makes a row longer than the limit of 16 MiB"),
        (format!("\"{}", "x\n".repeat(9 << 20)), "check that its quotes are closed"),
        ("1;".repeat(200_000), "line 2 has more than the limit of 100000 cells"),
    ] {
        folder.write("in.csv", format!("a;b\n{row}\n"));
        let output =
            folder.run_capped("convert in.csv out.vortex --delimiter ; --header-line 1", 146);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), error.lines().count()), (Some(1), 1), "{error}");
        assert!(error.contains(cause), "{error}");
    }
    folder.write("in.csv", format!("a,b\n{},1\n", "x".repeat(15 << 20)));
    let output = folder.run_capped("convert in.csv long.arrow --delimiter , --header-line 1", 146);
    assert!(output.status.success(), "{output:?}");
    folder.write("in.csv", "a;".repeat(100_001));
    folder.fails("convert in.csv out.vortex", "line 1 has more than the limit of 100000 cells");
}
