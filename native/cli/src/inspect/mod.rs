//! `gyre inspect`.

mod json;
mod report;
mod text;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::formats::vortex;

const EXAMPLES: &str = "\
Examples:
  gyre inspect flights.vortex
  gyre inspect flights.vortex --json";

/// Describes a Vortex file: its columns, encodings, statistics, metadata and layout
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// The file to describe
    #[arg(value_parser = crate::paths::local())]
    file: PathBuf,
    /// Print JSON, with nothing left out or cut short
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let report = report::Report::new(vortex::open(&self.file, true)?)?;
        if self.json { json::print(&report, out) } else { text::print(&report, out) }
    }
}
