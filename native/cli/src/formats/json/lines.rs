//! The objects of a file, a line at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::value::{Entries, Value};
use crate::formats::Source;
use crate::formats::csv::{CsvArgs, decoded};

const LONGEST_LINE: usize = 16 << 20;
const FORM: &str = "each line must be one whole JSON object";

pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    pub fn open(source: &Source) -> Result<Self> {
        Ok(Self { input: decoded(source, &CsvArgs::default())?, line: Vec::new(), number: 0 })
    }

    /// What `take` makes of the next object, passing over empty lines. `None` at the end.
    pub fn next<T>(&mut self, take: impl FnOnce(Entries) -> Result<T>) -> Result<Option<T>> {
        loop {
            self.line.clear();
            self.number += 1;
            let mut limited = self.input.by_ref().take(LONGEST_LINE as u64 + 1);
            if limited.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            } else if self.line.len() > LONGEST_LINE || !self.line.trim_ascii().is_empty() {
                let taken = self.object().and_then(take);
                return taken.map(Some).with_context(|| format!("line {}", self.number));
            }
        }
    }

    fn object(&self) -> Result<Entries<'_>> {
        ensure!(self.line.len() <= LONGEST_LINE, "it is over {} MiB; {FORM}", LONGEST_LINE >> 20);
        let text = str::from_utf8(&self.line).map_err(|_| anyhow!("it is not UTF-8"))?;
        // The parser sees one line at a time.
        let fault = |error: serde_json::Error| anyhow!(error.to_string().replace("line 1 ", ""));
        match Value::parse(text.trim_ascii()).map_err(fault).context(FORM)? {
            Value::Object(entries) => Ok(entries),
            _ => bail!(FORM),
        }
    }
}
