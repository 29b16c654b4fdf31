//! The `parquet-variant` crate writes the inputs and reads the results.

use std::sync::Arc;

use parquet_variant::{Variant, VariantBuilder};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::from_scalar;
use crate::arrow::{Exporter, Importer, StringLayout};
use crate::column::{Data, Struct};
use crate::encoding::parts::unshred::{Parts, Shredding};
use crate::write::{StreamWriter, WriteOptions};
use crate::{
    Bytes, Column, DType, Extension, Field, File, Kind, Memory, OpenOptions, PType, Result, Scalar,
    ScanOptions, TimeUnit, f16, i256,
};

fn show(variant: &Variant) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match variant {
        Variant::Object(object) => {
            let fields = object.iter().map(|(name, value)| format!("{name}: {}", show(&value)));
            format!("{{{}}}", join(fields.collect()))
        }
        Variant::List(list) => format!("[{}]", join(list.iter().map(|item| show(&item)).collect())),
        Variant::ShortString(text) => format!("{:?}", text.as_str()),
        other => format!("{other:?}"),
    }
}

fn decoded(variant: &Scalar) -> String {
    match variant {
        Scalar::List(parts) => match &parts[..] {
            [Scalar::Binary(metadata), Scalar::Binary(value)] => {
                show(&Variant::try_new(metadata, value).unwrap())
            }
            _ => panic!("{parts:?} is no variant"),
        },
        _ => "null row".into(),
    }
}

fn rows(column: &Column) -> Vec<String> {
    (0..column.len()).map(|row| decoded(&column.scalar(row).unwrap())).collect()
}

fn column(dtype: &DType, values: &[Scalar]) -> Column {
    let mut column = Column::new(dtype, &Memory::unlimited());
    values.iter().for_each(|value| column.append_scalar(value, 1).unwrap());
    column
}

fn structure<const N: usize>(fields: [(&str, DType); N]) -> DType {
    DType::structure(fields.map(|(name, dtype)| Field::new(name, dtype)), true)
}

fn list<const N: usize>(values: [Scalar; N]) -> Scalar {
    Scalar::List(values.into())
}

fn int8() -> DType {
    DType::primitive(PType::I8, true)
}

/// The metadata and value of `{outer: {inner: 1, both: extra}}`, with `extra` as the first name.
fn nested_object(extra: &str, outer: &str, inner: &str) -> [Scalar; 2] {
    let mut builder = VariantBuilder::new().with_field_names([extra]);
    let mut object = builder.new_object();
    object.new_object(outer).with_field(inner, 1i8).with_field("both", extra).finish();
    object.finish();
    <[_; 2]>::from(builder.finish()).map(Scalar::Binary)
}

#[test]
fn each_type_becomes_the_variant_that_holds_it() {
    use Scalar::{Binary, Bool, F16, F32, F64, Int, Utf8};
    use TimeUnit::{Days, Milliseconds, Nanoseconds, Seconds};
    let number = |ptype| DType::primitive(ptype, true);
    let decimal = |precision, scale| DType::optional(Kind::Decimal { precision, scale });
    let unscaled = |value| Scalar::Decimal(i256::from_i128(value));
    let timestamp = |unit, zone| DType::from(Extension::timestamp(unit, zone, true));
    let long = "x".repeat(64);
    let cases = [
        (Scalar::Null, DType::optional(Kind::Null), "Null"),
        (Bool(false), DType::optional(Kind::Bool), "BooleanFalse"),
        (Int(-1), int8(), "Int8(-1)"),
        (Int(255), number(PType::U8), "Int16(255)"),
        (Int(-7), number(PType::I32), "Int32(-7)"),
        (Int(u32::MAX.into()), number(PType::U32), "Int64(4294967295)"),
        (
            Int(1 << 63),
            number(PType::U64),
            "Decimal16(VariantDecimal16 { integer: 9223372036854775808, scale: 0 })",
        ),
        (F16(f16::ONE), number(PType::F16), "Float(1.0)"),
        (F32(-0.0), number(PType::F32), "Float(-0.0)"),
        (F64(2.5), number(PType::F64), "Double(2.5)"),
        (unscaled(-5), decimal(9, 2), "Decimal4(VariantDecimal4 { integer: -5, scale: 2 })"),
        (unscaled(5), decimal(9, -2), "Decimal8(VariantDecimal8 { integer: 500, scale: 0 })"),
        (Int(-1), Extension::date(Days, true).into(), "Date(1969-12-31)"),
        (Int(86_400_000), Extension::date(Milliseconds, true).into(), "Date(1970-01-02)"),
        (Int(61), Extension::time(Seconds, true).into(), "Time(00:01:01)"),
        (Int(1), timestamp(Seconds, Some("UTC")), "TimestampMicros(1970-01-01T00:00:01Z)"),
        (Int(1), timestamp(Milliseconds, None), "TimestampNtzMicros(1970-01-01T00:00:00.001)"),
        (
            Int(1),
            timestamp(Nanoseconds, Some("UTC")),
            "TimestampNanos(1970-01-01T00:00:00.000000001Z)",
        ),
        (Int(0), timestamp(Nanoseconds, None), "TimestampNtzNanos(1970-01-01T00:00:00)"),
        (Utf8("é".into()), DType::optional(Kind::Utf8), "\"é\""),
        (Utf8(long.clone()), DType::optional(Kind::Utf8), &format!("String({long:?})")),
        (Binary(vec![0, 255]), DType::optional(Kind::Binary), "Binary(00 ff)"),
        (
            Scalar::List((0..16).map(Int).collect()),
            Extension::uuid(true).into(),
            "Uuid(00010203-0405-0607-0809-0a0b0c0d0e0f)",
        ),
    ];
    for (value, dtype, expected) in cases {
        let variant = from_scalar(&value, &dtype).unwrap();
        assert_eq!(decoded(&variant), expected);

        // Merging must step over each type by its size, and a column must give what a scalar does.
        let object = structure([("a", dtype.clone()), ("b", int8())]);
        let stored = column(
            &DType::optional(Kind::Variant),
            &[from_scalar(&list([value.clone(), Int(1)]), &object).unwrap()],
        );
        let typed = column(&structure([("c", dtype)]), &[list([value.clone()])]);
        let added = if value == Scalar::Null { String::new() } else { format!(", c: {expected}") };
        assert_eq!(
            rows(&overlay(&stored, &typed).unwrap()),
            [format!("{{a: {expected}, b: Int8(1){added}}}")]
        );
    }
    let inexact = from_scalar(&Int(1), &Extension::time(Nanoseconds, true).into());
    assert_eq!(inexact.unwrap_err().to_string(), "a variant cannot hold Int(1) of time(ns)?");
}

fn overlay(stored: &Column, typed: &Column) -> Result<Column> {
    let (mut out, parts) = (stored.empty_like(), &stored.structure().fields);
    let parts = Parts { metadata: &parts[0], value: Some(&parts[1]), typed: Some(typed) };
    parts.unshred(Shredding::Plain, |_| true, &mut out).map(|()| out)
}

#[test]
fn large_objects_and_arrays_take_wider_headers() {
    let fields = (0..300).map(|index| Field::new(format!("field {index:03}"), int8()));
    let element = DType::structure(fields, true);
    let object = Scalar::List((0..300).map(|index| Scalar::Int(index % 100)).collect());
    let variant = from_scalar(
        &Scalar::List(vec![object; 260]),
        &DType::optional(Kind::List(Arc::new(element))),
    );
    let fields: Vec<_> =
        (0..300).map(|index| format!("field {index:03}: Int8({})", index % 100)).collect();
    let expected = vec![format!("{{{}}}", fields.join(", ")); 260].join(", ");
    assert_eq!(decoded(&variant.unwrap()), format!("[{expected}]"));
}

#[test]
fn plain_shredded_fields_win_at_every_depth() {
    let variant = DType::optional(Kind::Variant);
    let stored = column(&variant, &vec![list(nested_object("core", "o", "kept")); 3]);
    let inner = structure([("both", int8()), ("kept", int8())]);
    let typed = column(
        &structure([("o", inner)]),
        &[Scalar::Null, list([Scalar::Null]), list([list([Scalar::Int(9), Scalar::Null])])],
    );
    let unchanged = "{o: {both: \"core\", kept: Int8(1)}}";
    assert_eq!(
        rows(&overlay(&stored, &typed).unwrap()),
        [unchanged, unchanged, "{o: {both: Int8(9), kept: Int8(1)}}"]
    );

    // These variants number their names differently.
    let others = ["o", "p", "o"].map(|outer| list(nested_object("typed", outer, "new")));
    let merged = rows(&overlay(&stored, &column(&variant, &others)).unwrap());
    assert_eq!(merged[0], "{o: {both: \"typed\", kept: Int8(1), new: Int8(1)}}");
    assert_eq!(
        merged[1],
        "{o: {both: \"core\", kept: Int8(1)}, p: {both: \"typed\", new: Int8(1)}}"
    );
}

/// Objects with a shredded list `tags`, in Parquet's layout.
fn shredded() -> (Column, [&'static str; 5]) {
    use Scalar::{Binary, Int, Null};
    let binary = DType::optional(Kind::Binary);
    let group = |typed| structure([("value", binary.clone()), ("typed_value", typed)]);
    let typed = structure([("tags", group(DType::optional(Kind::List(Arc::new(group(int8()))))))]);
    let [metadata, rest] = nested_object("tags", "o", "i");
    let word = Binary(VariantBuilder::new().with_value("w").finish().1);
    let tags = list([list([Null, Int(1)]), list([word.clone(), Null]), list([Null, Null])]);
    let typed_rows = [list([list([Null, tags])]), list([list([Null, Null])]), Null, Null, Null];
    let parts = vec![
        column(&DType::required(Kind::Binary), &vec![metadata; 5]),
        column(&binary, &[rest, Null, word, Null, Null]),
        column(&typed, &typed_rows),
    ];
    let mut variants = Column::from_data(
        DType::optional(Kind::Variant),
        Data::Struct(Struct::whole(parts)),
        &Memory::unlimited(),
    );
    variants.set_valid(4, false);
    let first = "{o: {both: \"tags\", i: Int8(1)}, tags: [Int8(1), \"w\", Null]}";
    (variants, [first, "{}", "\"w\"", "Null", "null row"])
}

#[test]
fn a_supplied_shredded_child_is_stored_and_reads_back_whole() {
    let (variants, expected) = shredded();
    let mut bytes = Vec::new();
    let mut writer =
        StreamWriter::new(&mut bytes, variants.dtype(), &WriteOptions::default()).unwrap();
    writer.write(&variants).and_then(|()| writer.finish()).unwrap();

    let file = File::open(Arc::new(Bytes::from(bytes)), "file", &OpenOptions::default()).unwrap();
    let core = &file.stored_array(file.layout()).unwrap().unwrap().children[0];
    assert_eq!((&*core.id, core.children.len()), ("vortex.parquet.variant", 4));
    assert_eq!(
        rows(file.scan(&ScanOptions::default()).unwrap().next_batch().unwrap().unwrap()),
        expected
    );
    let mut taken = file.take(&[4, 0, 2], &crate::Projection::All).unwrap();
    assert_eq!(rows(taken.next_batch().unwrap().unwrap()), [4, 0, 2].map(|row| expected[row]));
}

#[test]
fn a_shredded_column_exports_whole() {
    let (variants, expected) = shredded();
    let batch =
        Exporter::new(variants.dtype(), StringLayout::Views).unwrap().export(variants).unwrap();
    let importer = Importer::new(batch.schema_ref(), &Memory::unlimited()).unwrap();
    assert_eq!(rows(&importer.import(&batch).unwrap()), expected);
}

#[test]
fn a_blank_row_beneath_a_null_parent_is_no_error() {
    let blank = list([Scalar::Binary(Vec::new()), Scalar::Binary(Vec::new())]);
    let stored = column(&DType::required(Kind::Variant), std::slice::from_ref(&blank));
    let merged = overlay(&stored, &column(&int8(), &[Scalar::Int(0)])).unwrap();
    assert_eq!(merged.scalar(0).unwrap(), blank);

    let [metadata, _] = nested_object("a", "b", "c");
    let no_value = list([metadata, Scalar::Binary(Vec::new())]);
    let stored = column(&DType::required(Kind::Variant), &[no_value]);
    assert_eq!(rows(&overlay(&stored, &stored).unwrap()), ["Null"]);
}

#[test]
fn damaged_bytes_give_a_value_or_an_error() {
    let (mut rng, variant) = (SmallRng::seed_from_u64(7), DType::optional(Kind::Variant));
    let mut damaged = |name| {
        let mut parts = nested_object(name, "o", name.trim_end_matches('e'));
        let Scalar::Binary(bytes) = &mut parts[rng.random_range(0..2)] else { unreachable!() };
        let at = rng.random_range(0..bytes.len());
        match rng.random_range(0..4) {
            0 => bytes.truncate(at),
            1 => bytes[at] = rng.random(),
            _ => {}
        }
        column(&variant, &[list(parts)])
    };
    let errors = (0..3000).filter(|_| overlay(&damaged("core"), &damaged("side")).is_err()).count();
    assert!((500..2500).contains(&errors), "{errors}");
}
