//! JSON lines: an object on each line.
//!
//! Reading takes two passes, as for CSV. The first finds the type that holds every value exactly.

mod infer;
mod lines;
mod value;

use std::io::Write;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use gyre::{Column, DType, Field, Memory, Scalar};

use self::infer::{Members, Survey};
use self::lines::Lines;
use super::{BATCH_BYTES, BATCH_ROWS, Flattening, Input, ReadArgs, Source, lazily};
use crate::render;

/// Reads the files as one type.
pub fn read(sources: &[Source], args: &ReadArgs) -> Result<Vec<Input>> {
    let mut survey = Survey::default();
    let mut count = |source: &Source| {
        let (mut lines, mut count) = (Lines::open(source)?, 0);
        while lines.next(|row| survey.add_row(row))?.is_some() {
            count += 1;
        }
        anyhow::Ok(count)
    };
    let counts = sources.iter().map(|source| count(source).with_context(|| source.name.clone()));
    let counts = counts.collect::<Result<Vec<_>>>()?;

    ensure!(counts.iter().any(|&count| count > 0), "{} has no rows", sources[0].name);
    let chosen = args.choose(&survey.names())?;
    let mut notes = Vec::new();
    let (fields, members) = survey.into_columns(&chosen, &mut notes);
    let (dtype, members) = (DType::structure(fields, false), Rc::new(members));
    let input = |(source, count): (&Source, u64)| {
        let (source, members, shape) = (source.clone(), members.clone(), dtype.clone());
        let batches = lazily(move || {
            let mut lines = Lines::open(&source)?;
            Ok(std::iter::from_fn(move || batch(&mut lines, &members, &shape).transpose()))
        });
        let notes = std::mem::take(&mut notes);
        Input { rows: Some(count), notes, ..Input::new(dtype.clone(), batches) }
    };
    Ok(sources.iter().zip(counts).map(input).collect())
}

fn batch(lines: &mut Lines, members: &Members, dtype: &DType) -> Result<Option<Column>> {
    let mut batch = Column::new(dtype, &Memory::unlimited());
    let is_full = |batch: &Column| batch.len() >= BATCH_ROWS || batch.byte_size() >= BATCH_BYTES;
    while !is_full(&batch)
        && let Some(row) = lines.next(|row| members.values(row))?
    {
        batch.append_scalar(&Scalar::List(row), 1)?;
    }
    Ok((!batch.is_empty()).then_some(batch))
}

pub fn write(input: Input, mut out: impl Write) -> Result<()> {
    let (table, mut line) = (Flattening::of(&input.dtype), String::new());
    for batch in input.batches {
        let batch = batch?;
        for row in 0..batch.len() {
            line.clear();
            let names = table.fields.iter().map(|Field { name, .. }| &**name);
            render::object(names.zip(table.columns(&batch)), row, &mut line)?;
            line.push('\n');
            out.write_all(line.as_bytes())?;
        }
    }
    Ok(())
}
