//! `gyre inspect`.

mod json;
mod report;
mod summary;
mod text;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use self::report::Report;
use self::summary::Summary;
use crate::formats::vortex;
use crate::paths;

const EXAMPLES: &str = "\
Examples:
  gyre inspect flights.vortex
  gyre inspect flights.vortex --json
  gyre inspect vortex_folder";

/// Describes a Vortex file: its columns, encodings, statistics, metadata and layout. Sums several
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// The files, folders or patterns to describe
    #[arg(value_parser = paths::local(), required = true)]
    input: Vec<PathBuf>,
    /// Print JSON, with nothing left out or cut short
    #[arg(long)]
    json: bool,
    /// Fit lines to this many characters [default: the terminal's width, and no limit in a pipe]
    #[arg(long, value_name = "CHARACTERS", conflicts_with = "json")]
    width: Option<usize>,
}

impl Inspect {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let of_terminal = || console::Term::stdout().size_checked().map(|(_, width)| width.into());
        let width = self.width.or_else(of_terminal).unwrap_or(usize::MAX);
        let files = paths::expand(&self.input)?;
        if let [file] = &files[..]
            && file.path == self.input[0]
        {
            let report = Report::new(vortex::open(&file.path, true)?)?;
            return if self.json {
                json::print(&report, out)
            } else {
                text::print(&report, width, out)
            };
        }
        let summary = Summary::new(&files)?;
        if self.json {
            json::print_summary(&summary, out)
        } else {
            text::print_summary(&summary, width, out)
        }
    }
}
