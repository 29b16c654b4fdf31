//! The Arrow types that Parquet lacks. Left as they are, the `parquet` crate would store times in
//! seconds and dates in milliseconds as bare integers, which other readers would show as such.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Date64Type, Time32MillisecondType, Time32SecondType};
use arrow_array::types::{TimestampMillisecondType, TimestampSecondType};
use arrow_array::{Array, make_array};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};

/// `data_type` with each of its own fields replaced.
pub fn with_children(
    data_type: &DataType,
    mut replace: impl FnMut(&Field) -> Result<FieldRef>,
) -> Result<DataType> {
    Ok(match data_type {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| replace(field)).collect::<Result<_>>()?)
        }
        DataType::List(item) => DataType::List(replace(item)?),
        DataType::LargeList(item) => DataType::LargeList(replace(item)?),
        DataType::ListView(item) => DataType::ListView(replace(item)?),
        DataType::LargeListView(item) => DataType::LargeListView(replace(item)?),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(replace(item)?, *size),
        DataType::Map(entries, sorted) => DataType::Map(replace(entries)?, *sorted),
        leaf => leaf.clone(),
    })
}

/// `field` with the type of each leaf replaced, in order.
pub fn with_leaves(
    field: &Field,
    replace: &mut dyn FnMut(&DataType) -> Result<DataType>,
) -> Result<FieldRef> {
    let data_type = match field.data_type() {
        nested if nested.is_nested() => with_children(nested, |child| with_leaves(child, replace)),
        leaf => replace(leaf),
    }?;
    Ok(Arc::new(field.clone().with_data_type(data_type)))
}

/// The nearest field that Parquet has a type for.
pub fn storable(field: &Field) -> Result<FieldRef> {
    let name = field.name();
    let data_type = match field.data_type() {
        DataType::Timestamp(TimeUnit::Second, zone) => {
            DataType::Timestamp(TimeUnit::Millisecond, zone.clone())
        }
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Date64 => DataType::Date32,
        DataType::Union(..) => bail!("column {name:?}: Parquet has no unions"),
        DataType::Struct(fields) if fields.is_empty() => {
            bail!("column {name:?}: Parquet has no empty structs")
        }
        DataType::Decimal128(_, ..0) | DataType::Decimal256(_, ..0) => {
            bail!("column {name:?}: Parquet has no decimals of negative scale")
        }
        other => with_children(other, storable).with_context(|| format!("column {name:?}"))?,
    };
    Ok(Arc::new(field.clone().with_data_type(data_type)))
}

/// The same values in the type that [`storable`] gives.
pub fn convert(data: ArrayData, to: &DataType) -> Result<ArrayData> {
    const DAY: i64 = gyre::TimeUnit::Days.nanoseconds() / 1_000_000;
    if data.data_type() == to {
        return Ok(data);
    }
    let too_far = |seconds: i64| format!("{seconds} seconds overflow Parquet's milliseconds");
    let array = make_array(data.clone());
    let converted = match to {
        DataType::Timestamp(..) => array
            .as_primitive::<TimestampSecondType>()
            .try_unary::<_, TimestampMillisecondType, _>(|time| {
                time.checked_mul(1000).with_context(|| too_far(time))
            })?
            .into_data()
            .into_builder(),
        DataType::Time32(_) => array
            .as_primitive::<Time32SecondType>()
            .try_unary::<_, Time32MillisecondType, _>(|time| {
                time.checked_mul(1000).with_context(|| too_far(time.into()))
            })?
            .into_data()
            .into_builder(),
        DataType::Date32 => array
            .as_primitive::<Date64Type>()
            .try_unary::<_, Date32Type, _>(|millis| {
                let day = i32::try_from(millis / DAY).ok().filter(|_| millis % DAY == 0);
                day.with_context(|| {
                    format!("{millis} milliseconds are not a date in Parquet's days")
                })
            })?
            .into_data()
            .into_builder(),
        _ => {
            let (mut stored, mut children) = (data.child_data().iter(), Vec::new());
            with_children(to, |field| {
                children.push(convert(
                    stored.next().context("a missing child")?.clone(),
                    field.data_type(),
                )?);
                Ok(Arc::new(field.clone()))
            })?;
            data.into_builder().child_data(children)
        }
    };
    Ok(converted.data_type(to.clone()).build()?)
}
