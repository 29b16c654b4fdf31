//! Values as text: plain at the top, and as JSON where they are nested.

use std::fmt::Write;
use std::ops::Range;

use anyhow::{Result, bail};
use chrono::{DateTime, NaiveDateTime, NaiveTime};
use gyre::column::Data;
use gyre::{Column, DType, Kind, Meaning, Memory, Scalar, TimeUnit, i256};
use parquet_variant::Variant;
use parquet_variant_json::VariantToJson;

/// Appends the text of a row that is not null.
pub fn value(column: &Column, row: usize, out: &mut String) -> Result<()> {
    let dtype = column.dtype();
    match (column.data(), dtype.storage().kind()) {
        (Data::Bool(_) | Data::Fixed(_), _) => number(&column.scalar(row)?, dtype, out)?,
        (Data::Strings(strings), Kind::Utf8) => out.push_str(str::from_utf8(strings.get(row))?),
        (Data::Strings(strings), _) => write!(out, "0x{}", hex::encode(strings.get(row)))?,
        (Data::FixedList(uuids), _) if meaning(dtype) == Meaning::Uuid => {
            let text = hex::encode(&uuids.elements.fixed().values.bytes()[row * 16..][..16]);
            out.push_str(&[0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &text[part]).join("-"));
        }
        (Data::FixedList(list), _) => {
            array(&list.elements, row * list.size..(row + 1) * list.size, out)?
        }
        (Data::List(list), _) => array(&list.elements, list.offsets.span(row..row + 1), out)?,
        (Data::Struct(parts), Kind::Variant) => {
            let [metadata, value] = [0, 1].map(|part| parts.fields[part].strings().get(row));
            out.push_str(&Variant::try_new(metadata, value)?.to_json_string()?);
        }
        (Data::Struct(columns), Kind::Struct(fields)) => {
            object(fields.iter().map(|field| &*field.name).zip(&columns.fields), row, out)?;
        }
        (Data::Union(union), Kind::Union { variants, type_ids }) => {
            let chosen =
                (0..variants.len()).filter(|&at| type_ids[at] == union.type_ids.bytes()[row]);
            object(chosen.map(|at| (&*variants[at].name, &union.variants[at])), row, out)?;
        }
        (Data::Opaque(opaque), _) => write!(out, "<{}>", opaque.unknown_encoding)?,
        _ => bail!("cannot show a value of {dtype}"),
    }
    Ok(())
}

/// The text of a value that is not null.
pub fn scalar(scalar: &Scalar, dtype: &DType) -> Result<String> {
    let (mut column, mut text) = (Column::new(dtype, &Memory::unlimited()), String::new());
    column.append_scalar(scalar, 1)?;
    value(&column, 0, &mut text).map(|()| text)
}

/// Whether values of `dtype` are plain numbers.
pub fn is_number(dtype: &DType) -> bool {
    dtype.width().is_some() && meaning(dtype) == Meaning::Unknown
}

pub fn meaning(dtype: &DType) -> Meaning<'_> {
    match dtype.kind() {
        Kind::Extension(extension) => extension.meaning().unwrap_or(Meaning::Unknown),
        _ => Meaning::Unknown,
    }
}

fn array(elements: &Column, rows: Range<usize>, out: &mut String) -> Result<()> {
    out.push('[');
    for row in rows.clone() {
        out.push_str(if row > rows.start { "," } else { "" });
        json(elements, row, out)?;
    }
    out.push(']');
    Ok(())
}

/// Appends a row of some columns as a JSON object.
pub fn object<'a>(
    fields: impl Iterator<Item = (&'a str, &'a Column)>,
    row: usize,
    out: &mut String,
) -> Result<()> {
    out.push('{');
    for (index, (name, column)) in fields.enumerate() {
        write!(out, "{}{}:", if index > 0 { "," } else { "" }, serde_json::to_string(name)?)?;
        json(column, row, out)?;
    }
    out.push('}');
    Ok(())
}

fn json(column: &Column, row: usize, out: &mut String) -> Result<()> {
    if !column.is_valid(row) {
        return Ok(out.write_str("null")?);
    }
    let start = out.len();
    value(column, row, out)?;
    let is_string = match column.data() {
        Data::Strings(_) | Data::Opaque(_) => true,
        // JSON has no number for an infinity or a NaN.
        _ if is_number(column.dtype()) => !out.ends_with(|last: char| last.is_ascii_digit()),
        _ => !matches!(meaning(column.dtype()), Meaning::Unknown | Meaning::Spatial),
    };
    if is_string {
        let text = out.split_off(start);
        out.push_str(&serde_json::to_string(&text)?);
    }
    Ok(())
}

fn number(value: &Scalar, dtype: &DType, out: &mut String) -> std::fmt::Result {
    match (value, dtype.storage().kind()) {
        (&Scalar::Int(ticks), _) => match temporal(ticks, meaning(dtype)) {
            Some(text) => write!(out, "{text}"),
            None => write!(out, "{ticks}"),
        },
        (Scalar::Bool(bit), _) => write!(out, "{bit}"),
        (Scalar::F16(half), _) => write!(out, "{:?}", half.to_f32()),
        (Scalar::F32(float), _) => write!(out, "{float:?}"),
        (Scalar::F64(float), _) => write!(out, "{float:?}"),
        (&Scalar::Decimal(unscaled), &Kind::Decimal { scale, .. }) => decimal(unscaled, scale, out),
        _ => Err(std::fmt::Error),
    }
}

fn decimal(unscaled: i256, scale: i8, out: &mut String) -> std::fmt::Result {
    let (text, places) = (unscaled.to_string(), usize::from(scale.unsigned_abs()));
    if scale <= 0 {
        return write!(out, "{text}{}", "0".repeat(if text == "0" { 0 } else { places }));
    }
    let (sign, digits) = text.split_at(unscaled.is_negative().into());
    let digits = format!("{digits:0>width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    write!(out, "{sign}{whole}.{fraction}")
}

/// The ISO 8601 form of a date or time, if it is one and lies within the calendar.
fn temporal(ticks: i128, meaning: Meaning) -> Option<String> {
    const SECOND: i128 = TimeUnit::Seconds.nanoseconds() as i128;
    let moment = |unit: TimeUnit| {
        let nanos = ticks * i128::from(unit.nanoseconds());
        let seconds = nanos.div_euclid(SECOND).try_into().ok()?;
        Some(DateTime::from_timestamp(seconds, nanos.rem_euclid(SECOND) as u32)?.naive_utc())
    };
    let in_full = |moment: NaiveDateTime| format!("{moment:?}");
    match meaning {
        Meaning::Date(unit) => moment(unit).map(|moment| match moment.time() {
            NaiveTime::MIN => moment.date().to_string(),
            _ => in_full(moment),
        }),
        Meaning::Time(unit) => moment(unit)
            .filter(|moment| moment.date() == DateTime::UNIX_EPOCH.date_naive())
            .map(|moment| moment.time().to_string()),
        Meaning::Timestamp(unit, zone) => {
            moment(unit).map(|moment| in_full(moment) + zone.map_or("", |_| "Z"))
        }
        _ => None,
    }
}
