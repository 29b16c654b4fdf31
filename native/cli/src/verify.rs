//! `gyre verify`.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gyre::layout::LayoutNode;
use gyre::{File, ScanOptions, Statistics};

use crate::formats::vortex;
use crate::measure::Measure;
use crate::terminal::escape;

const EXAMPLES: &str = "\
Examples:
  gyre verify flights.vortex";

/// The rows of a zone that are decoded at once.
const PIECE_ROWS: usize = 8192;

/// Decodes whole Vortex files, and checks their checksums and statistics against the data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// The files, folders or patterns to check
    #[arg(value_parser = crate::paths::local(), required = true)]
    input: Vec<PathBuf>,
    /// Check an extension type that Gyre does not know as its storage
    #[arg(long)]
    allow_unknown: bool,
}

impl Verify {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        crate::paths::expand(&self.input)?.iter().try_for_each(|file| self.check(&file.path, out))
    }

    fn check(&self, path: &Path, out: &mut impl Write) -> Result<()> {
        let file = vortex::open(path, self.allow_unknown)?;
        check_rows(&file)?;
        file.check_indexes()?;
        let zones = check_layout(&file, file.layout(), &mut Vec::new())?;
        let checksums = match file.gyre_version() {
            Some(_) => "checksums match",
            None => "no checksums, so altered values could go unseen",
        };
        let (name, rows) = (escape(file.name()), file.row_count());
        Ok(writeln!(out, "{name}: OK: {rows} rows, {zones} zones, statistics hold, {checksums}")?)
    }
}

/// Decodes every row, and holds the file's statistics against them.
fn check_rows(file: &File) -> Result<()> {
    let fields = file.dtype().fields();
    let mut measures: Vec<_> =
        (0..fields.map_or(1, <[_]>::len)).map(|_| Measure::default()).collect();
    let mut scan = file.scan(&ScanOptions::default())?;
    while let Some(batch) = scan.next_batch()? {
        vortex::refuse_opaque(batch).with_context(|| file.name().to_owned())?;
        let columns =
            if fields.is_some() { batch.data().children() } else { std::slice::from_ref(batch) };
        measures.iter_mut().zip(columns).try_for_each(|(measure, column)| measure.add(column))?;
    }
    for (position, measure) in measures.iter().enumerate() {
        let (name, dtype) = fields.map_or(("root", file.dtype()), |fields| {
            (&fields[position].name, &fields[position].dtype)
        });
        let mut statistics = file.statistics(position)?;
        // Older releases of the reference state wrong sums, and no reader relies on them.
        statistics.sum = statistics.sum.filter(|_| file.gyre_version().is_some());
        measure
            .check(&statistics, dtype)
            .with_context(|| format!("{}: column {name:?}", file.name()))?;
    }
    Ok(())
}

/// Reads every segment beneath `node`, also those that a scan has no use for, and checks every
/// zone map. Returns the number of zones.
fn check_layout(file: &File, node: &LayoutNode, path: &mut Vec<String>) -> Result<usize> {
    file.stored_array(node)?;
    let zones = file.zones(node)?;
    for (rows, statistics) in &zones {
        let place = || format!("{}: {path:?}: the zone of rows {rows:?}", file.name());
        check_zone(file, node, rows.clone(), statistics).with_context(place)?;
    }
    let mut count = zones.len();
    for (role, child) in node.children()? {
        path.push(role);
        count += check_layout(file, child, path)?;
        path.pop();
    }
    Ok(count)
}

fn check_zone(
    file: &File,
    node: &LayoutNode,
    rows: Range<usize>,
    statistics: &Statistics,
) -> Result<()> {
    let mut measure = Measure::default();
    for start in rows.clone().step_by(PIECE_ROWS) {
        measure.add(&file.read_node(node, start..rows.end.min(start + PIECE_ROWS))?)?;
    }
    measure.check(statistics, node.dtype())
}
