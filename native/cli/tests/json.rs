//! JSON lines.

use crate::folder::Folder;

/// The lines that come back through a Vortex file, its type, and the notes.
fn round_trip(text: impl AsRef<[u8]>) -> (String, String, String) {
    let folder = Folder::new();
    folder.write("in.jsonl", text);
    let (_, notes) = folder.noted("convert in.jsonl out.vortex");
    let report: serde_json::Value =
        serde_json::from_str(&folder.ok("inspect out.vortex --json")).unwrap();
    (folder.ok("convert out.vortex - --to jsonl"), report["schema"].as_str().unwrap().into(), notes)
}

#[test]
fn values_come_back_with_all_their_digits() {
    let text = r#"{"z":9007199254740993,"big":18446744073709551616,"f":1e300,"d":0.12345678901234567890,"s":"007 \"é\"\n","p":{"x":[1,null],"ok":true}}
{"z":-1,"big":1,"f":-0.5,"d":1.00000000000000000000,"s":"2024-01-01","p":null}
"#;
    let (back, _, notes) = round_trip(text);
    assert_eq!((&*back, &*notes), (text, ""));
}

#[test]
fn a_type_holds_every_line_however_late() {
    let text = "{\"n\":1}\n".repeat(9000) + "{\"late\":[],\"n\":0.5}";
    let (back, ..) = round_trip(text);
    assert!(back.starts_with("{\"n\":1.0,\"late\":null}\n"));
    assert!(back.ends_with("{\"n\":0.5,\"late\":[]}\n"));
}

#[test]
fn a_mixed_field_is_text_with_a_note() {
    let (back, _, notes) = round_trip("{\"v\":\"a\"}\n{\"v\":1.10}\n{\"v\":{\"k\":[]}}\n");
    assert_eq!(back, "{\"v\":\"a\"}\n{\"v\":\"1.10\"}\n{\"v\":\"{\\\"k\\\":[]}\"}\n");
    assert!(notes.contains("no one type holds all values of \"v\""));
}

#[test]
fn a_file_from_windows_reads_as_a_clean_one() {
    let clean = round_trip("{\"a\":\"é\"}\n{\"a\":null}\n");
    let saved = "\u{feff}{ \"\\u0061\" : \"\\u00e9\" }\r\n\r\n  {}\r\n";
    assert_eq!(round_trip(saved), clean);
    let wide: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(round_trip(wide), clean);
}

#[test]
fn a_bad_line_is_named() {
    let folder = Folder::new();
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let keys: String = (0..10_001).map(|key| format!("{{\"{key}\":1}}\n")).collect();
    for (text, cause) in [
        (&b"{}\n[{\"a\":1}]"[..], "in.json: line 2: each line must be one whole JSON object"),
        (b"{\n\"a\":1}", "line 1: each line must be one whole JSON object"),
        (b"{\"a\":1} {\"a\":2}", "trailing characters at column 9"),
        (b"\n", "in.json has no rows"),
        (b"{\"a\":1,\"a\":2}", "the key \"a\" twice"),
        (b"{\"a\":\"\xe9\"}", "line 1: it is not UTF-8"),
        (deep.as_bytes(), "nested over 32 deep"),
        (keys.as_bytes(), "line 10001: there are over 10000 different keys"),
        (&vec![b' '; 17 << 20], "over 16 MiB"),
    ] {
        folder.write("in.json", text);
        folder.fails("convert in.json out.vortex", cause);
    }
}
