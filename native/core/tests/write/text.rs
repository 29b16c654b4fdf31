//! Text columns that fall back to binary.

use gyre::column::Data;
use gyre::write::{WriteOptions, Writer};
use gyre::{Column, DType, Editions, Extension, Field, Kind, Memory, Scalar};

use super::support::*;

const LATIN_1: &[u8] = b"caf\xe9";

fn falling_back(change: impl FnOnce(&mut WriteOptions)) -> WriteOptions {
    options(|options| {
        options.binary_fallback = true;
        (options.layout.stripe_rows, options.layout.zone_rows) = (512, 4);
        // So little that the zone map, too, is written in parts.
        options.layout.stripe_bytes = 32 << 10;
        change(options);
    })
}

/// Constant, repeating, sparse and distinct long values, as text and then with other bytes.
fn values() -> Vec<Vec<u8>> {
    let value = |row: usize| {
        let word = if row < 2048 { "café".as_bytes() } else { LATIN_1 };
        match row / 512 % 4 {
            0 => word.to_vec(),
            1 => [word, &[b'a' + (row * 7 % 5) as u8]].concat(),
            2 if !row.is_multiple_of(100) => word.to_vec(),
            _ => [row.to_string().as_bytes(), &word.repeat(20)].concat(),
        }
    };
    (0..4096).map(value).collect()
}

#[test]
fn a_column_falls_back_after_chunks_and_zones_of_text() {
    let values = values();
    let rows = |kind| {
        table([("odd", strings(kind, &values)), ("fine", strings(Kind::Utf8, vec!["é"; 4096]))])
    };
    for edition in ["core2025.05.0", "core2026.08.3"] {
        for compact in [false, true] {
            let options = falling_back(|options| {
                (options.editions, options.compact) =
                    (Editions::named([edition]).unwrap(), compact);
            });
            let (written, expected) = (write(&rows(Kind::Utf8), &options), rows(Kind::Binary));
            let file = written.open();
            assert_same(&read(&file), &expected, edition);
            assert_eq!(written.summary.dtype, *expected.dtype());
            assert_eq!(write_in_batches(&rows(Kind::Utf8), &options, 100), written.bytes);

            let plain = write(&expected, &options);
            assert_eq!(file.statistics(0).unwrap(), plain.open().statistics(0).unwrap());
            for (leaf, plain) in written.summary.leaves.iter().zip(&plain.summary.leaves) {
                assert_eq!(
                    (&leaf.dtype, &leaf.min, &leaf.max),
                    (&plain.dtype, &plain.min, &plain.max)
                );
            }
            let zones = file.zones(children(file.layout())[0]).unwrap();
            assert_eq!(zones.len(), 1024);
            for (rows, zone) in zones {
                let [Scalar::Binary(min), Scalar::Binary(max)] =
                    [zone.min, zone.max].map(|bound| bound.unwrap().value)
                else {
                    panic!("the bounds of {rows:?} are not binary")
                };
                assert!(values[rows].iter().all(|value| (&min..=&max).contains(&value)));
            }
        }
    }
}

#[test]
fn only_the_leaf_with_other_bytes_falls_back_at_any_depth() {
    const LEAVES: usize = 6;
    // Leaf number `odd` has the type `kind` and holds Latin-1.
    let rows = |odd: usize, kind: Kind| {
        let dtype = |leaf| DType::required(if leaf == odd { kind.clone() } else { Kind::Utf8 });
        let value = |leaf| Scalar::Binary(if leaf == odd { LATIN_1 } else { b"cafe" }.to_vec());
        let list = |leaf| Scalar::List(vec![value(leaf)]);
        let map = Kind::Map { key: dtype(3).into(), value: dtype(4).into(), keys_sorted: false };
        let union =
            Kind::Union { variants: [Field::new("", dtype(5))].into(), type_ids: [7].into() };
        let (kinds, values): (Vec<_>, _) = [
            (Kind::Struct([Field::new("", dtype(0))].into()), list(0)),
            (Kind::List(dtype(1).into()), list(1)),
            (Kind::FixedSizeList(dtype(2).into(), 1), list(2)),
            (map, Scalar::List(vec![Scalar::List(vec![value(3), value(4)])])),
            (union, Scalar::Union(7, value(5).into())),
        ]
        .into_iter()
        .unzip();
        let field = |(index, kind)| Field::new(format!("f{index}"), DType::optional(kind));
        let inner = DType::structure(kinds.into_iter().enumerate().map(field), true);
        let outer = DType::optional(Kind::List(inner.clone().into()));
        let row = Scalar::List(values);
        table([
            ("split", column(&inner, [Scalar::Null, row.clone()])),
            ("whole", column(&outer, [Scalar::Null, Scalar::List(vec![row])])),
        ])
    };
    let options = falling_back(|options| options.editions = Editions::NONE);
    for odd in 0..LEAVES {
        let (written, expected) =
            (write(&rows(odd, Kind::Utf8), &options), rows(odd, Kind::Binary));
        assert_same(&read(&written.open()), &expected, "nested");
        assert_eq!(written.summary, write(&expected, &options).summary);
    }
}

#[test]
fn valid_text_gives_the_same_file_with_or_without_the_fallback() {
    let mut text = strings(Kind::Utf8, values().iter().take(2049));
    text =
        Column::from_data(DType::optional(Kind::Utf8), text.into_parts().0, &Memory::unlimited());
    text.set_valid(2048, false);
    let strict = falling_back(|options| options.binary_fallback = false);
    assert_eq!(write(&text, &falling_back(|_| {})).bytes, write(&text, &strict).bytes);
}

#[test]
fn json_does_not_fall_back() {
    let data: Data = strings(Kind::Utf8, [LATIN_1]).into_parts().0;
    let json = Column::from_data(Extension::json(false).into(), data, &Memory::unlimited());
    let mut writer = Writer::new(json.dtype(), &falling_back(|_| {})).unwrap();
    assert_eq!(writer.write(&json).unwrap_err().to_string(), "a value is not valid UTF-8");
}
