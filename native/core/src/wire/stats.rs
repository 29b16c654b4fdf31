//! Statistics tables, of a file's columns and of array nodes.

use super::scalar;
use super::table::{Builder, Built, Table, build_buffer, build_table, push_offset, slot};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::scalar::Scalar;
use crate::stats::{Bound, Statistics, sum_dtype};

pub(super) fn decode(table: Table, dtype: &DType) -> Result<Statistics> {
    // Statistics are optional, so a value that does not fit its type is merely unknown.
    let value = |slot, dtype: &DType| -> Result<Option<Scalar>> {
        let bytes = table.bytes(slot)?;
        let value = (!bytes.is_empty()).then(|| scalar::decode(bytes, dtype).ok()).flatten();
        Ok(value.filter(|value| *value != Scalar::Null))
    };
    let bound = |slot| {
        let precision = table.number::<u8>(slot + 1)?;
        ensure!(precision <= 1, Corrupt, "a statistic has the unknown precision {precision}");
        Ok(value(slot, dtype)?.map(|value| Bound { value, exact: precision == 1 }))
    };
    Ok(Statistics {
        min: bound(0)?,
        max: bound(2)?,
        sum: sum_dtype(dtype).map_or(Ok(None), |dtype| value(4, &dtype))?,
        null_count: table.optional(8)?,
        nan_count: table.optional(10)?,
    })
}

/// Parses entry `index` of a file's statistics, unless it has other than `count` entries.
pub(crate) fn decode_column(
    buffer: &[u8],
    index: usize,
    count: usize,
    dtype: &DType,
) -> Result<Statistics> {
    let mut columns = Table::root(buffer)?.tables(0)?;
    match (columns.len() == count).then(|| columns.nth(index)).flatten() {
        Some(table) => decode(table, dtype),
        None => Ok(Statistics::default()),
    }
}

/// Builds the statistics buffer of a file from one entry for each top-level column.
pub(crate) fn encode_columns(columns: &[(&Statistics, &DType)]) -> Result<Vec<u8>> {
    let encode_values = |&(stats, dtype): &(&Statistics, &DType)| -> Result<[Option<Vec<u8>>; 3]> {
        let bound =
            |bound: &Option<Bound>| bound.as_ref().map(|bound| scalar::encode(&bound.value, dtype));
        let sum = stats
            .sum
            .as_ref()
            .zip(sum_dtype(dtype))
            .map(|(sum, dtype)| scalar::encode(sum, &dtype));
        Ok([bound(&stats.min).transpose()?, bound(&stats.max).transpose()?, sum.transpose()?])
    };
    let values = columns.iter().map(encode_values).collect::<Result<Vec<_>>>()?;
    Ok(build_buffer(|builder| {
        let tables =
            columns.iter().zip(values).map(|((stats, _), values)| build(builder, stats, values));
        let tables: Vec<_> = tables.collect();
        let tables = builder.create_vector(&tables);
        build_table(builder, |builder| builder.push_slot_always(slot(0), tables))
    }))
}

fn build(builder: &mut Builder, stats: &Statistics, values: [Option<Vec<u8>>; 3]) -> Built {
    let values = values.map(|value| value.map(|bytes| builder.create_vector(&bytes)));
    build_table(builder, |builder| {
        for (index, count) in [(8, stats.null_count), (10, stats.nan_count)] {
            if let Some(count) = count {
                builder.push_slot_always(slot(index), count);
            }
        }
        [0, 2, 4]
            .into_iter()
            .zip(values)
            .for_each(|(index, value)| push_offset(builder, index, value));
        for (index, bound) in [(1, &stats.min), (3, &stats.max)] {
            builder.push_slot(slot(index), bound.as_ref().is_some_and(|bound| bound.exact), false);
        }
    })
}
