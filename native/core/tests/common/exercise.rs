//! Reading a file that may be damaged in each way that there is. The fuzzers use this too.

use std::sync::Arc;

use gyre::arrow::{Exporter, StringLayout};
use gyre::{
    Bytes, Column, Comparison, Error, ErrorKind, FieldPath, File, Filter, Kind, Literal,
    OpenOptions, Projection, Result, Scalar, ScanOptions,
};

const NAME: &str = "damaged";
const MOST_COLUMNS: usize = 40;
const MOST_NODES: usize = 100;

/// Opens bytes as leniently as a caller can.
pub fn open(bytes: Bytes) -> Result<File> {
    let mut options = OpenOptions::default();
    (options.allow_unknown, options.verify_checksums) = (true, false);
    File::open(Arc::new(bytes), NAME, &options)
}

/// Panics unless the error blames the file.
pub fn assert_typed(error: &Error) {
    use ErrorKind::{Corrupt, OverBudget, TooLarge, Unsupported};
    let blames_file = matches!(error.kind(), Corrupt | Unsupported | OverBudget | TooLarge);
    assert!(blames_file || error.to_string().contains("has no dtype"), "{error:?}");
}

/// Reads about `rows` rows of a file in each way, and returns the first error. It panics on an error
/// that does not name and blame the file, and on Arrow data that is not valid.
pub fn read_every_way(bytes: Bytes, rows: u64) -> Result<()> {
    let check = |error: &Error| {
        assert_typed(error);
        assert!(error.to_string().starts_with(NAME), "{error:?}");
    };
    let file = open(bytes).inspect_err(check)?;
    let mut options = ScanOptions::default();
    (options.rows, options.memory_budget, options.batch_rows) = (0..rows, 1 << 27, 1500);
    let outcomes = [export(&file, &options), take_and_filter(&file, &options), describe(&file)];
    outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).for_each(check);
    outcomes.into_iter().collect()
}

fn export(file: &File, options: &ScanOptions) -> Result<()> {
    let mut options = options.clone();
    options.keep_dictionaries = true;
    let mut scan = file.scan(&options)?;
    let mut exporter = Exporter::new(scan.dtype(), StringLayout::Views).map_err(named)?;
    while scan.next_batch()?.is_some() {
        for array in exporter.export(scan.take_batch()).map_err(named)?.columns() {
            array.to_data().validate_full().unwrap();
        }
    }
    Ok(())
}

/// Takes two rows, and then filters the columns by the values of one.
fn take_and_filter(file: &File, options: &ScanOptions) -> Result<()> {
    let Some(last) = file.row_count().checked_sub(1) else { return Ok(()) };
    let mut take = file.take(&[last, last / 2], &Projection::All)?;
    let batch = take.next_batch()?.expect("a take gives one batch");
    let columns: Vec<(FieldPath, &Column)> = match file.dtype().fields() {
        Some(_) => {
            (0usize..).map(|position| [position].into()).zip(batch.data().children()).collect()
        }
        None => vec![(FieldPath::default(), batch)],
    };
    let tests = |comparison| {
        let test = |(path, column): &(FieldPath, &Column)| match literal(column, 1) {
            Some(literal) => Filter::Compare(path.clone(), comparison, literal),
            None => Filter::IsNull(path.clone()),
        };
        columns.iter().take(MOST_COLUMNS).map(test).collect()
    };
    let mut options = options.clone();
    for filter in
        [Filter::Or(tests(Comparison::Equal)), Filter::And(tests(Comparison::LessOrEqual))]
    {
        options.filter = Some(filter);
        let mut scan = file.scan(&options)?;
        while scan.next_batch()?.is_some() {}
    }
    Ok(())
}

/// The literal that equals a row, if its type has literals.
pub fn literal(column: &Column, row: usize) -> Option<Literal> {
    let value = column.data().children().is_empty().then(|| column.scalar(row).ok())??;
    Some(match (value, column.dtype().storage().kind()) {
        (Scalar::Bool(value), _) => Literal::Bool(value),
        (Scalar::Int(value), _) => Literal::Int(value),
        (Scalar::F32(value), _) => Literal::Float(value.into()),
        (Scalar::F64(value), _) => Literal::Float(value),
        (Scalar::Decimal(value), &Kind::Decimal { scale, .. }) => {
            Literal::Decimal(value, scale.into())
        }
        (Scalar::Utf8(text), _) => Literal::Bytes(text.into()),
        (Scalar::Binary(bytes), _) => Literal::Bytes(bytes),
        _ => return None,
    })
}

/// Lists statistics, arrays and zones, as `gyre inspect` and `gyre verify` do.
fn describe(file: &File) -> Result<()> {
    for position in 0..file.dtype().fields().map_or(1, <[_]>::len).min(MOST_COLUMNS) {
        file.statistics(position)?;
    }
    let mut nodes = vec![file.layout()];
    for _ in 0..MOST_NODES {
        let Some(node) = nodes.pop() else { break };
        nodes.extend(node.children().map_err(named)?.into_iter().map(|(_, child)| child));
        file.stored_array(node)?;
        file.zones(node)?;
    }
    Ok(())
}

/// For the errors of things that do not know their file.
fn named(error: Error) -> Error {
    error.within(NAME)
}
