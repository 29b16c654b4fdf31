//! Paths and files that are not what the command takes, refused with the true cause.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::formats::Format;

/// Parses an argument as a path, and refuses a URL.
pub fn local() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let text = path.to_string_lossy();
        let is_scheme = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
                && !Path::new(&format!("{name}:")).exists()
        };
        match text.split_once(":/").filter(|(scheme, _)| is_scheme(scheme)) {
            Some(("file", _)) => bail!("it is a URL; give the local path, without file:"),
            Some(_) => bail!("it is a URL, and gyre takes only local paths; use a local copy"),
            None => Ok(path),
        }
    })
}

/// Refuses a file whose first bytes show that it is not of the format that its name says.
pub fn check_content(path: &Path, named: Format) -> Result<()> {
    const PACKED: [(&[u8], &str); 5] = [
        (b"\x1f\x8b", "compressed with gzip"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"\xfd7zXZ", "compressed with xz"),
        (b"BZh91AY&SY", "compressed with bzip2"),
        (b"PK\x03\x04", "a zip archive, as an .xlsx workbook is"),
    ];
    const TABLES: [(&[u8], Format, &str); 3] = [
        (b"PAR1\x15", Format::Parquet, "parquet"),
        (b"ARROW1\0", Format::Arrow, "arrow"),
        (b"VTXF\0", Format::Vortex, "vortex"),
    ];
    // The start of a pipe can be read only once.
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)?.take(16).read_to_end(&mut start)?;
    if let Some((_, packing)) = PACKED.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("the file is {packing}; unpack or export the table first");
    }
    match TABLES.iter().find(|(magic, ..)| start.starts_with(magic)) {
        Some(&(_, format, name)) if format != named => {
            bail!("the file holds another format; rename it to end in .{name}")
        }
        _ => Ok(()),
    }
}
