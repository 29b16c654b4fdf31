//! A CSV file as columns.

use anyhow::{Context, Result, bail, ensure};
use gyre::{Column, DType, Field, Memory};

use super::CsvArgs;
use super::infer::{Candidates, Evidence, Reading};
use super::numbers::Number;
use super::records::Record;
use super::rows::Rows;
use crate::formats::{BATCH_BYTES, BATCH_ROWS, Input, ReadArgs, Source, lazily, positions};

/// What the first pass finds in files that have the same header.
struct Survey {
    header: Record,
    delimiter: u8,
    evidence: Vec<Evidence>,
    /// The rows of each file.
    counts: Vec<u64>,
    skipped: u64,
}

/// Reads the files as one type.
pub fn read(sources: &[Source], args: &ReadArgs) -> Result<Vec<Input>> {
    let survey = Survey::of(sources, &args.csv)?;
    let more = if sources.len() > 1 { " and the other files" } else { "" };
    conclude(sources, survey, args).with_context(|| format!("{}{more}", sources[0].name))
}

fn conclude(sources: &[Source], survey: Survey, args: &ReadArgs) -> Result<Vec<Input>> {
    let Survey { ref header, delimiter, evidence, counts, skipped } = survey;
    let (csv, has_header) = (&args.csv, args.csv.header_line != Some(0));

    // A delimiter at the end of every line makes no column.
    let is_real = |&at: &usize| !evidence[at].is_empty() || at < header.filled_len();
    let width = (0..header.len()).rfind(is_real).map_or(0, |last| last + 1);
    let name = |at| match (has_header, csv.trim) {
        (true, true) => header.cell(at).trim().to_owned(),
        (true, false) => header.cell(at).to_owned(),
        (false, _) => format!("column{}", at + 1),
    };
    let names: Vec<_> = (0..width).map(name).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let as_text = positions(&csv.text, &names).context("--text")?;

    let reading = |at: usize| {
        let reading = if as_text.contains(&at) {
            Ok(Reading::Text)
        } else {
            evidence[at].reading(csv, delimiter)
        };
        Ok((at, reading.with_context(|| format!("column {:?}", names[at]))?))
    };
    let readings = args.choose(&names)?.into_iter().map(reading).collect::<Result<Vec<_>>>()?;
    if csv.header_line.is_none() {
        refuse_missing_header(header, &readings)?;
    }

    let mut notes = Vec::new();
    for &(at, _) in readings.iter().filter(|(at, _)| !as_text.contains(at)) {
        notes.extend(evidence[at].doubt().map(|doubt| format!("column {:?}: {doubt}", names[at])));
    }
    let is_padded = |&&(at, ref reading): &&(usize, Reading)| {
        names[at].trim() != names[at] && !header.is_quoted(at)
            || evidence[at].is_padded && matches!(reading, Reading::Text)
    };
    if let Some(&(at, _)) = readings.iter().find(is_padded).filter(|_| !csv.trim) {
        notes.push(format!(
            "column {:?} has spaces around its name or text; --trim removes them",
            names[at]
        ));
    }
    if skipped > 0 {
        notes.push(format!("skipped {skipped} rows of empty cells; --keep-empty-rows keeps them"));
    }

    let dtype = DType::structure(
        readings.iter().map(|(at, reading)| Field::new(names[*at], reading.dtype())),
        false,
    );
    let input = |(source, count): (&Source, u64)| {
        let (source, csv, readings) = (source.clone(), csv.clone(), readings.clone());
        let shape = Column::new(&dtype, &Memory::unlimited());
        let batches = lazily(move || {
            let rows = (count > 0).then(|| Rows::open(&source, &csv)).transpose()?;
            let mut batches = rows.map(|rows| Batches {
                // A writer that quotes everything also quotes its nulls.
                quotes_mark_text: !(0..rows.header.len()).all(|at| rows.header.is_quoted(at)),
                rows,
                nulls: csv.null,
                trims: csv.trim,
                shape,
                readings,
            });
            Ok(std::iter::from_fn(move || batches.as_mut()?.read().transpose()))
        });
        let notes = std::mem::take(&mut notes);
        Input { rows: Some(count), notes, ..Input::new(dtype.clone(), batches) }
    };
    Ok(sources.iter().zip(counts).map(input).collect())
}

impl Survey {
    fn of(sources: &[Source], args: &CsvArgs) -> Result<Self> {
        let (mut survey, mut counts) = (None::<Self>, Vec::new());
        let mut add = |source: &Source| {
            // Spark writes an empty file for a task that has no rows.
            if sources.len() > 1 && source.open()?.read(&mut [0])? == 0 {
                return Ok(0);
            }
            let mut rows = Rows::open(source, args)?;
            let survey = survey.get_or_insert_with(|| Self {
                header: rows.header.clone(),
                delimiter: rows.delimiter,
                evidence: (0..rows.header.len()).map(|_| Evidence::default()).collect(),
                counts: Vec::new(),
                skipped: 0,
            });
            let (first, this) = (&survey.header, &rows.header);
            let is_same = |at| args.header_line == Some(0) || first.cell(at) == this.cell(at);
            ensure!(
                first.len() == this.len() && (0..this.len()).all(is_same),
                "its columns are not those of the files before it; pass --header-line 0 if the \
                 files have no header"
            );
            let count = weigh(&mut rows, &mut survey.evidence, args)?;
            survey.skipped += rows.skipped;
            Ok(count)
        };
        for source in sources {
            counts.push(add(source).with_context(|| source.name.clone())?);
        }
        Ok(Self { counts, ..survey.context("all of the files are empty")? })
    }
}

/// Adds what each column of one file holds, and returns its number of rows.
fn weigh(rows: &mut Rows, columns: &mut [Evidence], args: &CsvArgs) -> Result<u64> {
    let candidates = Candidates::new(args)?;
    let (mut row, mut scratch, mut count) = (Record::default(), Number::default(), 0);
    while rows.read(&mut row)? {
        for (at, evidence) in columns.iter_mut().enumerate() {
            let cell = row.cell(at).trim();
            evidence.is_padded |= cell.len() < row.cell(at).len() && !row.is_quoted(at);
            if !cell.is_empty() && !args.null.iter().any(|null| null == cell) {
                evidence.add(cell, row.line, &candidates, &mut scratch);
            }
        }
        count += 1;
    }
    Ok(count)
}

/// Stops if the names of the typed columns are values of their types, unless those could be years.
fn refuse_missing_header(header: &Record, readings: &[(usize, Reading)]) -> Result<()> {
    let typed = readings.iter().filter(|(_, reading)| !matches!(reading, Reading::Text));
    let names = typed
        .map(|(at, reading)| (header.cell(*at).trim(), reading))
        .filter(|(name, _)| !name.is_empty());
    let is_year = |name: &str| matches!(name.parse(), Ok(1800..=2200));
    if names.clone().all(|(name, reading)| reading.value(name, &mut Number::default()).is_some())
        && let Some((name, _)) = names.into_iter().find(|(name, _)| !is_year(name))
    {
        let line = header.line;
        bail!(
            "line {line} has values such as {name:?} where names should be; pass --header-line 0 if there is no header, or --header-line {line} if that is it"
        );
    }
    Ok(())
}

/// The second pass.
struct Batches {
    rows: Rows,
    readings: Vec<(usize, Reading)>,
    nulls: Vec<String>,
    trims: bool,
    /// Whether `""` is empty text rather than null.
    quotes_mark_text: bool,
    shape: Column,
}

impl Batches {
    fn read(&mut self) -> Result<Option<Column>> {
        let mut batch = self.shape.empty_like();
        let table = batch.structure_mut()?;
        let (mut row, mut scratch, mut bytes) = (Record::default(), Number::default(), 0);
        while table.len < BATCH_ROWS && bytes < BATCH_BYTES && self.rows.read(&mut row)? {
            for (&(at, ref reading), column) in self.readings.iter().zip(&mut table.fields) {
                let (cell, is_quoted) = (row.cell(at), row.is_quoted(at) && self.quotes_mark_text);
                let (trimmed, is_text) = (cell.trim(), matches!(reading, Reading::Text));
                let cell = if self.trims { trimmed } else { cell };
                let is_null = if is_text {
                    let is_marker = self.nulls.iter().any(|null| null == cell);
                    !is_quoted && (is_marker || cell.is_empty() && self.nulls.is_empty())
                        || at >= row.len()
                } else {
                    trimmed.is_empty() || self.nulls.iter().any(|null| null == trimmed)
                };
                if is_null {
                    column.append_nulls(1)?;
                } else if is_text {
                    column.strings_mut()?.push(cell.as_bytes())?;
                } else {
                    let value = reading.value(trimmed, &mut scratch);
                    column
                        .append_scalar(&value.context("the file changed while it was read")?, 1)?;
                }
                bytes += cell.len() + size_of::<u64>();
            }
            table.len += 1;
        }
        Ok((!batch.is_empty()).then_some(batch))
    }
}
