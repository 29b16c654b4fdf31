//! The `gyre` command.

mod convert;
mod dataset;
mod formats;
mod head;
mod inspect;
mod measure;
mod paths;
mod render;
mod table;
mod terminal;
mod threads;
mod verify;

use std::io::ErrorKind::BrokenPipe;
use std::io::{BufWriter, Write};
use std::panic;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  gyre convert flights.parquet flights.vortex
  gyre inspect flights.vortex
  gyre head flights.vortex --columns carrier,dep_delay
  gyre verify flights.vortex";

/// Converts, inspects and verifies Vortex files.
#[derive(Parser)]
#[command(name = "gyre", version, after_help = EXAMPLES)]
enum Command {
    Convert(Box<convert::Convert>),
    Inspect(inspect::Inspect),
    Head(Box<head::Head>),
    Verify(verify::Verify),
}

impl Command {
    fn run(self) -> Result<()> {
        let out = &mut BufWriter::new(std::io::stdout());
        match self {
            Self::Convert(convert) => convert.run(),
            Self::Inspect(inspect) => inspect.run(out),
            Self::Head(head) => head.run(out),
            Self::Verify(verify) => verify.run(out),
        }?;
        Ok(out.flush()?)
    }
}

fn main() -> ExitCode {
    let outcome = match Command::try_parse() {
        Ok(command) => without_panics(command),
        Err(help) if !help.use_stderr() => help.print().map_err(Into::into),
        Err(error) => Err(usage_error(&error)),
    };
    match outcome {
        Err(error)
            if error.downcast_ref().is_none_or(|e: &std::io::Error| e.kind() != BrokenPipe) =>
        {
            terminal::report("error", &one_line(&error));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The readers of other formats panic on some damaged files. Unwinding removes a partial output.
fn without_panics(command: Command) -> Result<()> {
    panic::set_hook(Box::new(|_| {}));
    panic::catch_unwind(|| command.run()).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let cause = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("unknown cause");
        Err(anyhow!("the input is damaged, or this is a bug in Gyre: {cause}"))
    })
}

/// The first paragraph of the parser's message, which goes on to repeat the usage.
fn usage_error(error: &clap::Error) -> anyhow::Error {
    if error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        return anyhow!("name a command: convert, inspect, head or verify (see --help)");
    }
    let text = error.to_string();
    let lines: Vec<_> = text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    anyhow!("{} (see --help)", lines.join(" ").trim_start_matches("error: "))
}

/// The error and its causes, but not those that the error already quotes.
fn one_line(error: &anyhow::Error) -> String {
    let mut line = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}
