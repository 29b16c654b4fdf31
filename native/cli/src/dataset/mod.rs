//! The files that the arguments name, as one table with partition columns and a condition.

mod condition;
pub mod partitions;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use gyre::column::{Data, Struct};
use gyre::{Column, DType, Field, Filter, Memory, Scalar};

use self::condition::{Conditions, select};
use crate::formats::{Flattening, Form, Format, Input, ReadArgs, Source, Storage};
use crate::formats::{positions, vortex};
use crate::paths::{self, Found};

/// The files to read, before any is opened.
pub struct Dataset {
    pub files: Vec<Found>,
    pub sources: Vec<Source>,
}

impl Dataset {
    /// A lone file whose name says nothing is stored as `otherwise`, if that is given.
    pub fn find(inputs: &[PathBuf], args: &ReadArgs, otherwise: Option<&Storage>) -> Result<Self> {
        let files = paths::expand(inputs)?;
        let source = |Found { path, .. }: &Found| {
            if paths::is_standard(path) {
                ensure!(files.len() == 1, "standard input must be the only input");
                let storage = args.from.clone().context("standard input needs --from")?;
                return Source::of_pipe("standard input".into(), std::io::stdin(), storage);
            }
            let storage = args.from.clone().map_or_else(|| Storage::of(path), Ok);
            let otherwise = otherwise.filter(|_| files.len() == 1).cloned();
            Source::new(path.clone(), storage.or_else(|error| otherwise.ok_or(error))?)
        };
        let sources = files.iter().map(source).collect::<Result<Vec<_>>>()?;
        let first = &sources[0];
        if let Some(other) = sources.iter().find(|s| s.storage.format != first.storage.format) {
            bail!("{} and {} are of different formats", first.name, other.name);
        }
        Ok(Self { files, sources })
    }

    pub fn format(&self) -> Format {
        self.sources[0].storage.format
    }

    /// Whether the table is just what one file holds.
    pub fn is_plain(&self, args: &ReadArgs) -> bool {
        matches!(&self.files[..], [file] if file.relative.iter().count() == 1)
            && args.condition.is_none()
    }

    /// All rows, with the partition columns after the stored ones.
    pub fn read(&self, args: &ReadArgs, form: Form) -> Result<Input> {
        let mut inputs = self.read_each(args, form, true)?.into_iter().map(|(input, _)| input);
        let mut whole = inputs.next().expect("there is a file");
        let (mut parts, mut rows) = (vec![whole.batches], whole.rows);
        for input in inputs {
            rows = rows.zip(input.rows).map(|(sum, more)| sum + more);
            // An entry that differs from file to file says nothing of the whole.
            whole.metadata.retain(|key, value| input.metadata.get(key) == Some(value));
            parts.push(input.batches);
        }
        Ok(Input { rows, batches: Box::new(parts.into_iter().flatten()), ..whole })
    }

    /// The rows of each file, all of one type, and whether its partition passes the condition.
    pub fn read_each(
        &self,
        args: &ReadArgs,
        form: Form,
        with_partitions: bool,
    ) -> Result<Vec<(Input, bool)>> {
        if self.is_plain(args) {
            return Ok(vec![(Input::open_all(&self.sources, args, form)?.remove(0), true)]);
        }
        let mut partitions = partitions::of(&self.files)?;
        let partition_names = partitions.iter().map(|each| each.field.name.to_string()).collect();
        let stored_args = ReadArgs { partitions: Some(partition_names), ..args.clone() };
        let inputs = Input::open_all(&self.sources, &stored_args, form)?;
        let mut fields = self.common_fields(&inputs)?;
        let stored_count = fields.len();
        // Iceberg's files hold their partition columns too.
        partitions.retain(|each| fields.iter().all(|field| field.name != each.field.name));
        fields.extend(partitions.iter().map(|each| each.field.clone()));

        let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let dtype = DType::structure(fields.iter().cloned(), false);
        let conditions = args
            .condition
            .as_ref()
            .map(|text| Conditions::new(text, &dtype, &names[stored_count..]).context("--where"));
        let Conditions { of_files, mut of_stored, mut of_both } =
            conditions.transpose()?.unwrap_or_default();
        if self.format() != Format::Vortex {
            of_both.append(&mut of_stored);
        }
        let mut kept = match &args.columns[..] {
            [] => (0..names.len()).collect(),
            columns => positions(columns, &names)?,
        };
        kept.retain(|&at| with_partitions || at < stored_count);
        let output = DType::structure(kept.iter().map(|&at| fields[at].clone()), false);
        let assembly = Rc::new(Assembly { dtype, filters: of_both, kept, output });

        let part = |(at, mut input): (usize, Input)| {
            let values: Vec<_> = partitions.iter().map(|each| each.values[at].clone()).collect();
            let of_row = DType::structure(fields[stored_count..].iter().cloned(), false);
            let mut row = Column::new(&of_row, &Memory::unlimited());
            row.append_scalar(&Scalar::List(values.clone()), 1)?;
            let passes = !select(&of_files, row)?.is_empty();
            if !passes {
                input.batches = Box::new(std::iter::empty());
            } else if !of_stored.is_empty() {
                let filter = Filter::And(of_stored.clone());
                input.batches = vortex::filtered(&self.sources[at], &stored_args, filter);
            }
            let (dtype, assembly) = (assembly.output.clone(), assembly.clone());
            let batches = input.batches.map(move |batch| assembly.apply(batch?, &values));
            let rows = input.rows.filter(|_| args.condition.is_none());
            Ok((Input { dtype, rows, batches: Box::new(batches), ..input }, passes))
        };
        inputs.into_iter().enumerate().map(part).collect()
    }

    /// The columns of the files, which may differ only in whether they are nullable.
    fn common_fields(&self, inputs: &[Input]) -> Result<Vec<Field>> {
        let mut common = Flattening::of(&inputs[0].dtype).fields;
        for (input, Source { name, .. }) in inputs.iter().zip(&self.sources) {
            let Flattening { fields, is_by_fields } = Flattening::of(&input.dtype);
            ensure!(is_by_fields, "{name} is not a table of columns, so it can only be read whole");
            let describe = |field: Option<&Field>| {
                field.map_or("no column".into(), |Field { name, dtype }| {
                    format!("{name:?} of {}", dtype.with_nullable(false))
                })
            };
            for at in 0..fields.len().max(common.len()) {
                let key = |f: &Field| (f.name.clone(), f.dtype.with_nullable(true));
                ensure!(
                    fields.get(at).map(key) == common.get(at).map(key),
                    "{name} has {} where {} has {}; --columns can choose those that they share",
                    describe(fields.get(at)),
                    self.sources[0].name,
                    describe(common.get(at))
                );
                if fields[at].dtype.is_nullable() {
                    common[at] = fields[at].clone();
                }
            }
        }
        Ok(common)
    }
}

/// Makes the table's batches from those of a file.
struct Assembly {
    /// The columns that are read, and then the partition columns.
    dtype: DType,
    filters: Vec<Filter>,
    /// Which of those are the columns of `output`.
    kept: Vec<usize>,
    output: DType,
}

impl Assembly {
    fn apply(&self, stored: Column, partition: &[Scalar]) -> Result<Column> {
        let (fields, memory) = (self.dtype.fields().unwrap_or_default(), Memory::unlimited());
        let (len, stored) = (stored.len(), columns_of(stored)?);
        let retype = |(column, Field { dtype, .. }): (Column, &Field)| {
            if column.dtype() == dtype {
                return column;
            }
            Column::from_data(dtype.clone(), column.into_parts().0, &memory) // It had no nulls.
        };
        let mut columns: Vec<_> = stored.into_iter().zip(fields).map(retype).collect();
        for (field, value) in fields[columns.len()..].iter().zip(partition) {
            let mut column = Column::new(&field.dtype, &memory);
            column.append_scalar(value, len)?;
            columns.push(column);
        }
        let passed = select(&self.filters, table(&self.dtype, columns, len))?;

        let (len, mut columns) = (passed.len(), columns_of(passed)?);
        let keep = |(place, &at): (usize, &usize)| {
            let mut column = columns[at].empty_like();
            if self.kept[place + 1..].contains(&at) {
                column.append(&columns[at], 0..len)?;
            } else {
                std::mem::swap(&mut column, &mut columns[at]);
            }
            Ok(column)
        };
        Ok(table(&self.output, self.kept.iter().enumerate().map(keep).collect::<Result<_>>()?, len))
    }
}

fn columns_of(batch: Column) -> Result<Vec<Column>> {
    match batch.into_parts().0 {
        Data::Struct(columns) => Ok(columns.fields),
        _ => bail!("a batch is not a table of columns"),
    }
}

fn table(dtype: &DType, columns: Vec<Column>, len: usize) -> Column {
    let mut columns = Struct::whole(columns);
    columns.len = len;
    Column::from_data(dtype.clone(), Data::Struct(columns), &Memory::unlimited())
}
