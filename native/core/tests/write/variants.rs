//! Shredding from the data, and reading paths. The `parquet-variant` crate writes the values and
//! says what each path leads to.

use gyre::{Column, DType, Field, File, Kind, PType, Projection, Scalar, ScanOptions};
use parquet_variant::{Variant, VariantBuilder, VariantBuilderExt, VariantDecimal4};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::random::pick;
use super::support::*;

const NAMES: [&str; 4] = ["a", "b", "c.d", "$__vortex_validity"];

/// Appends a value that is mostly of the kind that `place` decides.
fn append_value(rng: &mut SmallRng, out: &mut impl VariantBuilderExt, place: u64, depth: usize) {
    let usual = SmallRng::seed_from_u64(place).random_range(if depth == 0 { 7..12 } else { 0..12 });
    let kind = if rng.random_bool(0.85) { usual } else { rng.random_range(0..12) };
    match if depth == 3 { kind % 8 } else { kind } {
        0 => out.append_value(Variant::Null),
        1 => out.append_value(rng.random::<bool>()),
        // These are as a parser of JSON writes them.
        2 if rng.random() => out.append_value(rng.random::<i8>()),
        2 => out.append_value(rng.random_range(200..300i16)),
        3 => out.append_value(rng.random::<i64>() >> pick(rng, &[0, 33])),
        4 => out.append_value(rng.random::<f64>()),
        5 => out.append_value(
            VariantDecimal4::try_new(rng.random_range(-999..999), pick(rng, &[1, 3])).unwrap(),
        ),
        6 => out.append_value(&b"\xff"[..]),
        7 => out.append_value(&*"é".repeat(pick(rng, &[0, 1, 40]))),
        8 => {
            let mut list = out.new_list();
            (0..rng.random_range(0..3))
                .for_each(|_| append_value(rng, &mut list, 5 * place, depth + 1));
            list.finish();
        }
        _ => {
            let mut object = out.new_object();
            for (name, index) in NAMES.into_iter().zip(1..) {
                if rng.random_bool(0.7) {
                    let field = &mut parquet_variant::ObjectFieldBuilder::new(name, &mut object);
                    append_value(rng, field, 5 * place + index, depth + 1);
                }
            }
            object.finish();
        }
    }
}

fn variants(seed: u64, rows: usize) -> Column {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let value = |_| {
        let mut builder = VariantBuilder::new();
        append_value(rng, &mut builder, seed, 0);
        let parts = <[_; 2]>::from(builder.finish()).map(Scalar::Binary);
        if rng.random_bool(0.05) { Scalar::Null } else { Scalar::List(parts.into()) }
    };
    table([("v", column(&DType::optional(Kind::Variant), (0..rows).map(value)))])
}

fn variant_at(variants: &Column, row: usize) -> Option<Variant<'_, '_>> {
    let [metadata, value] = [0, 1].map(|part| variants.structure().fields[part].strings().get(row));
    variants.is_valid(row).then(|| Variant::try_new(metadata, value).unwrap())
}

/// Text that is equal for equal values of the same types, however their bytes are laid out.
fn show(variant: Variant) -> String {
    match variant {
        Variant::Object(object) => {
            format!("{{{:?}}}", Vec::from_iter(object.iter().map(|(name, v)| (name, show(v)))))
        }
        Variant::List(list) => format!("[{}]", Vec::from_iter(list.iter().map(show)).join(", ")),
        other => other.as_string().map_or_else(|| format!("{other:?}"), |text| format!("{text:?}")),
    }
}

fn file_of(rows: &Column, shreds: bool) -> File {
    write(
        rows,
        &options(|options| (options.shred_variants, options.layout.stripe_rows) = (shreds, 200)),
    )
    .open()
}

#[test]
fn shredded_variants_keep_their_values() {
    for seed in 0..20 {
        let rows = variants(seed, 300);
        let file = file_of(&rows, true);
        let shown = |rows: &Column| {
            Vec::from_iter(
                (0..300).map(|row| variant_at(&rows.structure().fields[0], row).map(show)),
            )
        };
        assert_eq!(shown(&read(&file)), shown(&rows), "seed {seed}");
        assert_ne!(file.size(), file_of(&rows, false).size(), "seed {seed} was not shredded");
    }
}

#[test]
fn a_chunk_with_a_malformed_variant_keeps_its_bytes() {
    let metadata = b"\x01\x01\x00\x01a";
    let sound = b"\x02\x01\x00\x00\x02\x0c\x07";
    let two_of_one_name = b"\x02\x02\x00\x00\x00\x02\x04\x0c\x07\x0c\x08";
    for odd in [&sound[..5], two_of_one_name, b"\x02\x01\x09\x00\x01\x00"] {
        let values = [sound, odd].map(|value| {
            Scalar::List(vec![Scalar::Binary(metadata.into()), Scalar::Binary(value.into())])
        });
        let rows = table([("v", column(&DType::required(Kind::Variant), values))]);
        assert_same(&read(&file_of(&rows, true)), &rows, "malformed");
    }
}

fn paths(fields: Vec<Field>) -> ScanOptions {
    let mut options = ScanOptions::default();
    options.projection = Projection::Fields(vec![("v".into(), Projection::Paths(fields))]);
    options
}

fn path(text: &str, typed: Option<DType>) -> Field {
    let parts = [DType::optional(Kind::Variant)].into_iter().chain(typed);
    Field::new(
        text,
        DType::structure(
            ["value", "typed_value"].into_iter().zip(parts).map(|(n, t)| Field::new(n, t)),
            false,
        ),
    )
}

/// What the typed column of a path must hold for a value.
fn as_typed(variant: &Variant, typed: &DType) -> Option<Scalar> {
    match (variant, typed.kind()) {
        (Variant::BooleanTrue | Variant::BooleanFalse, Kind::Bool) => {
            variant.as_boolean().map(Scalar::Bool)
        }
        (Variant::String(_) | Variant::ShortString(_), Kind::Utf8) => {
            Some(Scalar::Utf8(variant.as_string()?.into()))
        }
        (Variant::Int8(_) | Variant::Int16(_) | Variant::Int64(_), Kind::Primitive(ptype)) => {
            let value = variant.as_int64()?;
            match ptype {
                PType::F64 => Some(Scalar::F64(value as f64)),
                PType::I32 => Some(Scalar::Int(i32::try_from(value).ok()?.into())),
                _ => Some(Scalar::Int(value.into())),
            }
        }
        (&Variant::Double(value), Kind::Primitive(PType::F64)) => Some(Scalar::F64(value)),
        (Variant::Decimal4(value), Kind::Primitive(PType::F64)) => {
            Some(Scalar::F64(value.to_string().parse().ok()?))
        }
        _ => None,
    }
}

#[test]
fn a_path_gives_what_it_leads_to_in_shredded_and_whole_variants() {
    let numbers = [PType::I32, PType::I64, PType::F64].map(Kind::Primitive);
    let kinds = [&numbers[..], &[Kind::Bool, Kind::Utf8]].concat();
    for seed in 100..120 {
        let (rows, rng) = (variants(seed, 300), &mut SmallRng::seed_from_u64(seed));
        let mut steps = || {
            Vec::from_iter(
                (0..pick(rng, &[0, 1, 1, 2, 2, 3]))
                    .map(|_| pick(rng, &["a", "b", "c.d", NAMES[3], "0", "1"])),
            )
        };
        let wanted: Vec<_> = (0..24).map(|_| steps()).collect();
        let field = |(index, steps): (usize, &Vec<&str>)| {
            let step = |step: &&str| match *step {
                "a" => ".a".to_owned(),
                "0" | "1" => format!("[{step}]"),
                name => format!("[{name:?}]"),
            };
            let typed = kinds.get(index % 6).cloned().map(DType::optional);
            path(&format!("${}", String::from_iter(steps.iter().map(step))), typed)
        };
        let mut options = paths(wanted.iter().enumerate().map(field).collect());
        let picked = (0..300).filter(|_| rng.random_bool([1.0, 0.5, 0.05][seed as usize % 3]));
        let picked: Vec<usize> = picked.collect();
        options.selection =
            gyre::Selection::Include(picked.iter().map(|&row| row as u64).collect());
        for shreds in [true, false] {
            let found = crate::scan::read_all(&file_of(&rows, shreds), &options).unwrap();
            let found = &found.structure().fields[0];
            for (place, &row) in picked.iter().enumerate() {
                let whole = variant_at(&rows.structure().fields[0], row);
                assert_eq!(found.is_valid(place), whole.is_some());
                let Some(whole) = whole else { continue };
                for (steps, parts) in wanted.iter().zip(&found.structure().fields) {
                    let expected =
                        steps.iter().try_fold(whole.clone(), |value, step| match step.parse() {
                            Ok(index) => value.get_list_element(index),
                            Err(_) => value.get_object_field(step),
                        });
                    let (rest, typed) =
                        (&parts.structure().fields[0], parts.structure().fields.get(1));
                    let expected_typed = expected
                        .as_ref()
                        .zip(typed)
                        .and_then(|(v, typed)| as_typed(v, typed.dtype()));
                    let expected_rest = expected.filter(|_| expected_typed.is_none()).map(show);
                    assert_eq!(
                        (
                            typed.map_or(Scalar::Null, |typed| typed.scalar(place).unwrap()),
                            variant_at(rest, place).map(show)
                        ),
                        (expected_typed.unwrap_or(Scalar::Null), expected_rest),
                        "seed {seed}, shredded: {shreds}, row {row}, {steps:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_malformed_path_or_a_type_that_no_path_has_is_refused() {
    let file = file_of(&variants(1, 10), true);
    for (field, words) in [
        (path("a", None), "is not a path"),
        (path("$.a[x]", None), "is not a path"),
        (path("$.a", Some(DType::primitive(PType::U8, true))), "cannot be read as"),
    ] {
        let error = file.scan(&paths(vec![field])).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
