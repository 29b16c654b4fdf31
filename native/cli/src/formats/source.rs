//! A file to read: how it is stored, and its bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

use super::Format;

const ENDINGS: &str = ".vortex, .parquet, .arrow, .csv or .jsonl";

/// The compression around a whole text file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
}

/// What the ending of a name, such as `csv.gz`, says of a file.
#[derive(Clone, PartialEq, Eq)]
pub struct Storage {
    pub format: Format,
    pub packing: Option<Packing>,
    pub ending: String,
}

impl Storage {
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ending = name.split_once('.').map_or("", |(_, ending)| ending);
        Self::named(ending).with_context(|| path.display().to_string())
    }

    pub fn named(ending: &str) -> Result<Self> {
        let ending = ending.to_lowercase();
        let (rest, packing) = match ending.rsplit_once('.') {
            Some((rest, "gz")) => (rest, Some(Packing::Gzip)),
            Some((rest, "zst" | "zstd")) => (rest, Some(Packing::Zstd)),
            _ => (&*ending, None),
        };
        let start = rest.rfind('.').map_or(0, |dot| dot + 1);
        let format = match &rest[start..] {
            "vortex" => Format::Vortex,
            "parquet" => Format::Parquet,
            "arrow" | "feather" => Format::Arrow,
            "csv" => Format::Csv(b','),
            "tsv" => Format::Csv(b'\t'),
            "jsonl" | "ndjson" | "json" => Format::JsonLines,
            _ => bail!("the name must end in {ENDINGS}"),
        };
        if packing.is_some() && !format.is_text() {
            bail!("only CSV and JSON go in gzip or zstd; other formats compress themselves");
        }
        Ok(Self { format, packing, ending: ending[start..].into() })
    }

    /// Lets `write` fill a file that is stored so.
    pub fn pack(
        &self,
        out: &mut (dyn Write + Send),
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        match self.packing {
            None => write(out),
            Some(Packing::Gzip) => {
                let mut packed =
                    io::BufWriter::new(flate2::write::GzEncoder::new(out, <_>::default()));
                write(&mut packed)?;
                Ok(packed.into_inner().map_err(|e| e.into_error())?.try_finish()?)
            }
            Some(Packing::Zstd) => {
                let mut packed = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                packed.include_checksum(true)?;
                write(&mut packed)?;
                Ok(packed.do_finish()?)
            }
        }
    }
}

#[derive(Clone)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub path: PathBuf,
    pub storage: Storage,
    /// Keeps the copy of a pipe.
    _copy: Option<Rc<TempPath>>,
}

impl Source {
    pub fn new(path: PathBuf, storage: Storage) -> Result<Self> {
        let name = path.display().to_string();
        if path.is_file() {
            return Ok(Self { name, path, storage, _copy: None });
        }
        let pipe = File::open(&path).with_context(|| name.clone())?;
        Self::of_pipe(name, pipe, storage)
    }

    /// Copies the pipe, since readers go over a file more than once.
    pub fn of_pipe(name: String, mut pipe: impl Read, storage: Storage) -> Result<Self> {
        let mut copy = || {
            let mut file = tempfile::Builder::new().prefix("gyre-").tempfile()?;
            io::copy(&mut pipe, file.as_file_mut()).map(|_| file.into_temp_path())
        };
        let copy = copy().with_context(|| format!("cannot keep {name} in a temporary file"))?;
        Ok(Self { name, path: copy.to_path_buf(), storage, _copy: Some(Rc::new(copy)) })
    }

    /// Its bytes, unpacked.
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(&self.path)?;
        Ok(match self.storage.packing {
            None => Box::new(file),
            Some(Packing::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some(Packing::Zstd) => Box::new(zstd::Decoder::new(file)?),
        })
    }

    /// Refuses a file whose first bytes show that it is not what its name says.
    pub fn check_content(&self) -> Result<()> {
        const PACKED: [(&[u8], &str); 5] = [
            (b"\x1f\x8b", "compressed with gzip; unpack it, or add .gz to the name of text"),
            (
                b"\x28\xb5\x2f\xfd",
                "compressed with zstd; unpack it, or add .zst to the name of text",
            ),
            (b"\xfd7zXZ", "compressed with xz; unpack it first"),
            (b"BZh91AY&SY", "compressed with bzip2; unpack it first"),
            (
                b"PK\x03\x04",
                "a zip archive, as an .xlsx workbook is; unpack or export the table first",
            ),
        ];
        const TABLES: [(&[u8], Format, &str); 3] = [
            (b"PAR1\x15", Format::Parquet, "parquet"),
            (b"ARROW1\0", Format::Arrow, "arrow"),
            (b"VTXF\0", Format::Vortex, "vortex"),
        ];
        let mut start = Vec::new();
        self.open()?.take(16).read_to_end(&mut start)?;
        if let Some((_, packing)) = PACKED.iter().find(|(magic, _)| start.starts_with(magic)) {
            bail!("the file is {packing}");
        }
        match TABLES.iter().find(|(magic, ..)| start.starts_with(magic)) {
            Some(&(_, format, name)) if format != self.storage.format => {
                bail!("the file holds another format; rename it to end in .{name}")
            }
            _ => Ok(()),
        }
    }
}
