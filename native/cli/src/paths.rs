//! Paths as arguments, and the files that they stand for.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use percent_encoding::percent_decode_str;

/// Parses an argument as a path or a `file:` URL, and refuses any other URL.
pub fn local() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let text = path.to_string_lossy();
        let is_scheme = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
                && !Path::new(&format!("{name}:")).exists()
        };
        match text.split_once(":/").filter(|(scheme, _)| is_scheme(scheme)) {
            Some(("file", rest)) => of_file_url(rest),
            Some(_) => bail!("it is a URL, and gyre takes only local paths; use a local copy"),
            None => Ok(path),
        }
    })
}

/// The path of `file:/` followed by `rest`.
fn of_file_url(rest: &str) -> Result<PathBuf> {
    let below_root = match rest.strip_prefix('/').map(|rest| rest.split_once('/')) {
        None => rest,
        Some(Some(("" | "localhost", path))) => path,
        Some(_) => bail!("it names a host; a local file is file:///path"),
    };
    // Hadoop and Iceberg print such URLs with nothing escaped.
    let literal = Path::new("/").join(below_root);
    let unescaped = || Ok(Path::new("/").join(&*percent_decode_str(below_root).decode_utf8()?));
    if literal.exists() { Ok(literal) } else { unescaped() }
}

/// Whether a path stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// One of the files that the arguments name.
pub struct Found {
    pub path: PathBuf,
    /// Its path from the folder that holds all that was named.
    pub relative: PathBuf,
}

/// The files of each file, folder or pattern in turn. A folder's are in the order of their names.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<Found>> {
    let (mut files, mut base) = (Vec::new(), None::<PathBuf>);
    for argument in arguments {
        let (named, folder) = matches(argument)?;
        let folder = spelled_plainly(folder)?;
        base = Some(base.map_or(folder.clone(), |base| common_folder(&base, &folder)));
        let before = files.len();
        for path in named {
            if path.is_dir() { list(&path, &mut files, 0)? } else { files.push(path) }
        }
        ensure!(files.len() > before, "{} holds no data files", argument.display());
    }
    let base = base.unwrap_or_default();
    let found = |path: PathBuf| {
        let relative = spelled_plainly(&path)?.strip_prefix(&base).map(Path::to_owned);
        let relative = relative.context("a pattern cannot have .. after a wildcard")?;
        Ok(Found { path, relative })
    };
    files.into_iter().map(found).collect()
}

/// What an argument names, and the folder that it is sure to be in.
fn matches(argument: &Path) -> Result<(Vec<PathBuf>, &Path)> {
    let has_wildcard = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
    let name = argument.display();
    if is_standard(argument) {
        return Ok((vec![argument.into()], Path::new("")));
    } else if argument.exists() || !has_wildcard(argument) {
        let is_folder = argument.metadata().with_context(|| name.to_string())?.is_dir();
        let folder = argument.parent().filter(|_| !is_folder).unwrap_or(argument);
        return Ok((vec![argument.into()], folder));
    }
    let folder = argument.ancestors().find(|path| !has_wildcard(path)).unwrap_or(Path::new(""));
    let pattern = argument.to_str().with_context(|| format!("{name} is not UTF-8"))?;
    let found = glob::glob(pattern).with_context(|| name.to_string())?;
    let mut found = found.collect::<Result<Vec<_>, _>>()?;
    let fixed = folder.components().filter(|part| *part != Component::CurDir).count();
    found.retain(|path| {
        let parts = path.components().filter(|part| *part != Component::CurDir);
        !parts.skip(fixed).any(|part| is_hidden(&part.as_os_str().to_string_lossy()))
    });
    ensure!(!found.is_empty(), "{name}: No such file or directory");
    Ok((found, folder))
}

fn list(folder: &Path, files: &mut Vec<PathBuf>, depth: usize) -> Result<()> {
    // Below the system's own limit on links, so that a loop of them gets this message.
    const DEEPEST: usize = 32;
    ensure!(depth < DEEPEST, "{} is over {DEEPEST} folders deep", folder.display());
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| folder.display().to_string())?;
    entries.retain(|entry| !is_hidden(&entry.file_name().to_string_lossy()));
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for path in entries.iter().map(std::fs::DirEntry::path) {
        if path.is_dir() { list(&path, files, depth + 1)? } else { files.push(path) }
    }
    Ok(())
}

/// As in Spark, which keeps its marks, checksums and unfinished work under such names.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

/// From the root, and with no `..`, which would lead a file out of an output folder.
fn spelled_plainly(path: &Path) -> Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path))?.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}

fn common_folder(one: &Path, other: &Path) -> PathBuf {
    one.components().zip(other.components()).map_while(|(a, b)| (a == b).then_some(a)).collect()
}
