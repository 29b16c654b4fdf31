//! Opening a file: one read of its tail, and one more if the footer is larger than that.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::bloom_filters::BloomFilters;
use super::{Contents, File};
use crate::dtype::DType;
use crate::encoding::Encodings;
use crate::error::{Error, Result, ensure, error};
use crate::io::{LocalFile, ReadPolicy, SegmentBuffer, Source, Storage, coalesce};
use crate::layout::{Context, LayoutNode, Layouts};
use crate::limits::FOOTER_BYTES;
use crate::memory::Memory;
use crate::wire::checksums::{self, Checksums};
use crate::wire::dtype;
use crate::wire::footer::{Footer, SegmentSpec};
use crate::wire::postscript::{Postscript, TAIL_LEN};

/// How to open a file. Start from the default and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Reads an unknown extension type as its storage, and hands over rows in an unknown encoding
    /// as [`Data::Opaque`](crate::column::Data::Opaque), instead of failing.
    pub allow_unknown: bool,
    /// Checks the checksums of a file that has them.
    pub verify_checksums: bool,
    /// Maps a file opened by path, which saves copies. The process dies if the file shrinks.
    pub memory_map: bool,
    /// The type of a file that was written without one.
    pub dtype: Option<DType>,
    /// Overrides the source's policy, or [`ReadPolicy::REMOTE`] where the caller supplies ranges.
    pub read_policy: Option<ReadPolicy>,
    /// The encodings to read with.
    pub encodings: Encodings,
    /// The layouts to read with.
    pub layouts: Layouts,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            allow_unknown: false,
            verify_checksums: true,
            memory_map: false,
            dtype: None,
            read_policy: None,
            encodings: Encodings::default(),
            layouts: Layouts::default(),
        }
    }
}

impl File {
    /// Opens a local file.
    pub fn open_path(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = std::fs::File::open(path).map_err(Error::from);
        let source = file.and_then(|file| {
            if options.memory_map { LocalFile::mapped(&file) } else { LocalFile::new(file) }
        });
        Self::open(Arc::new(source.map_err(|error| error.within(&name))?), &name, options)
    }

    /// Opens a file from any source, such as [`Bytes`] in memory. Errors call it `name`.
    pub fn open(source: Arc<dyn Source>, name: &str, options: &OpenOptions) -> Result<Self> {
        let mut opener = Opener::new(source.size(), name, options);
        opener.source = Some(source.clone());
        loop {
            match opener.poll()? {
                Opening::Ready(file) => return Ok(file),
                Opening::Need(ranges) => {
                    for range in ranges {
                        let buffer = source
                            .read(range.clone(), opener.memory())
                            .map_err(|error| error.within(name))?;
                        ensure!(
                            buffer.len() as u64 == range.end - range.start,
                            Io,
                            "{name}: a read came back short"
                        );
                        opener.supply(range.start, buffer);
                    }
                }
            }
        }
    }
}

/// Opens a file whose bytes the caller reads. Its scans then ask the caller for ranges too.
pub struct Opener {
    size: u64,
    name: String,
    options: OpenOptions,
    source: Option<Arc<dyn Source>>,
    memory: Memory,
    supplied: Vec<(u64, SegmentBuffer)>,
}

/// How far an [`Opener`] has come.
pub enum Opening {
    /// Supply these ranges, then poll again.
    Need(Vec<Range<u64>>),
    /// The file is open.
    Ready(File),
}

impl Opener {
    /// Starts to open a file of `size` bytes. Errors call it `name`.
    pub fn new(size: u64, name: &str, options: &OpenOptions) -> Self {
        let (name, options) = (name.to_owned(), options.clone());
        Self {
            size,
            name,
            options,
            source: None,
            memory: Memory::unlimited(),
            supplied: Vec::new(),
        }
    }

    /// The budget of the file, for the buffers that are supplied.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Hands over the bytes of the file from `offset` on.
    pub fn supply(&mut self, offset: u64, buffer: impl Into<SegmentBuffer>) {
        self.supplied.push((offset, buffer.into()));
    }

    /// Opens the file, or says what that needs.
    pub fn poll(&mut self) -> Result<Opening> {
        self.advance().map_err(|error| error.within(&self.name))
    }

    fn find(&self, range: Range<u64>) -> Option<SegmentBuffer> {
        let empty = range.is_empty().then(|| Bytes::new().into());
        empty.or_else(|| {
            self.supplied.iter().find_map(|(offset, buffer)| buffer.extract(*offset, range.clone()))
        })
    }

    fn advance(&self) -> Result<Opening> {
        let tail_range = self.size.saturating_sub(TAIL_LEN) / 16 * 16..self.size;
        let Some(tail) = self.find(tail_range.clone()) else {
            return Ok(Opening::Need(vec![tail_range]));
        };
        let postscript = Postscript::decode(&tail.to_host(&self.memory)?, self.size)?;
        FOOTER_BYTES.check(postscript.parts().map(|part| part.len as usize).sum())?;
        match self.missing(postscript.parts().map(|part| part.range())) {
            Some(need) => Ok(need),
            None => self.assemble(postscript, (tail_range.start, tail)),
        }
    }

    /// What to ask for, unless all of `ranges` have been supplied.
    fn missing(&self, ranges: impl Iterator<Item = Range<u64>>) -> Option<Opening> {
        let missing: Vec<_> = ranges.filter(|range| self.find(range.clone()).is_none()).collect();
        let together = ReadPolicy { max_request: FOOTER_BYTES.max as u64, ..ReadPolicy::REMOTE };
        (!missing.is_empty()).then(|| Opening::Need(coalesce(missing, together)))
    }

    fn part(&self, spec: SegmentSpec) -> Result<Bytes> {
        self.bytes(spec.range())
    }

    fn bytes(&self, range: Range<u64>) -> Result<Bytes> {
        self.find(range).expect("the range has been supplied").to_host(&self.memory)
    }

    /// Takes Gyre's entry out of the postscript, and checks the other parts against it.
    fn checksums(&self, postscript: &mut Postscript) -> Result<Option<Checksums>> {
        let Some(entry) = postscript.metadata.remove(checksums::KEY) else { return Ok(None) };
        let stated = Checksums::from_entry(&self.part(entry)?);
        if !self.options.verify_checksums {
            let Ok(mut stated) = stated else { return Ok(None) };
            stated.segments.clear();
            // Filters that were copied from another file would rule out rows that are here.
            if stated.parts.last() != Some(&crc32fast::hash(&self.part(postscript.footer)?)) {
                (stated.bloom_filters, stated.mapped_paths) = (None, None);
            }
            return Ok(Some(stated));
        }
        let stated = stated?;
        ensure!(
            stated.parts.len() == postscript.parts().count(),
            Corrupt,
            "a part has no checksum"
        );
        postscript
            .parts()
            .zip(&stated.parts)
            .try_for_each(|(part, &crc)| checksums::verify(&self.part(part)?, crc))?;
        let keys = postscript.metadata.keys().map(|key| crc32fast::hash(key.as_bytes()));
        ensure!(
            stated.keys.is_empty() || keys.eq(stated.keys.iter().copied()),
            Corrupt,
            "a metadata key does not match its checksum"
        );
        Ok(Some(stated))
    }

    /// Makes sure that a file whose postscript lists no checksums has none. Nothing guards the
    /// postscript, and damage to it leaves the entry under another key, or in a gap between parts.
    fn rule_out_checksums(
        &self,
        postscript: &Postscript,
        footer: &Footer,
    ) -> Result<Option<Opening>> {
        let ends = footer.segments.iter().map(|segment| segment.range().end);
        let mut places = postscript.gaps(ends.max().unwrap_or(0));
        FOOTER_BYTES.check(places.iter().map(|gap| (gap.end - gap.start) as usize).sum())?;
        if let Some(need) = self.missing(places.iter().cloned()) {
            return Ok(Some(need));
        }
        places.extend(postscript.metadata.values().map(SegmentSpec::range));
        let mut has_checksums = postscript.metadata.keys().any(|key| checksums::resembles_key(key));
        for place in places {
            has_checksums |= checksums::is_among(&self.bytes(place)?);
        }
        ensure!(!has_checksums, Corrupt, "the entry that locates the checksums is damaged");
        Ok(None)
    }

    fn dtype(&self, postscript: &Postscript) -> Result<DType> {
        let dtype = match (postscript.dtype, &self.options.dtype) {
            (Some(part), _) => {
                dtype::decode(&self.part(part)?).map_err(|error| error.within("dtype"))?
            }
            (None, Some(given)) => given.clone(),
            (None, None) => {
                return Err(error!(
                    InvalidArgument,
                    "the file has no dtype, so one must be given to open it"
                ));
            }
        };
        dtype.validate(self.options.allow_unknown).map(|()| dtype)
    }

    fn assemble(&self, mut postscript: Postscript, tail: (u64, SegmentBuffer)) -> Result<Opening> {
        let in_footer = |error: Error| error.within("footer");
        let stated = self.checksums(&mut postscript).map_err(in_footer)?;
        let gyre_version = stated.as_ref().map(|stated| stated.writer_version.clone());
        let Checksums { segments: checksums, bloom_filters, paging, mapped_paths, .. } =
            stated.unwrap_or_default();
        let paging = paging.filter(|_| !checksums.is_empty());
        let footer =
            Footer::decode(&self.part(postscript.footer)?, self.size).map_err(in_footer)?;
        ensure!(
            checksums.is_empty() || checksums.len() == footer.segments.len(),
            Corrupt,
            "a segment has no checksum"
        );
        if gyre_version.is_none()
            && self.options.verify_checksums
            && let Some(need) = self.rule_out_checksums(&postscript, &footer).map_err(in_footer)?
        {
            return Ok(need);
        }
        let source = self.source.clone();
        let policy = self
            .options
            .read_policy
            .or(source.as_ref().map(|source| source.policy()))
            .unwrap_or(ReadPolicy::REMOTE);
        let context = Context {
            tree: self.part(postscript.layout)?,
            layout_ids: footer.layout_ids.0,
            array_ids: footer.array_ids.0,
            layouts: self.options.layouts.clone(),
            encodings: self.options.encodings.clone(),
            allow_unknown: self.options.allow_unknown,
            storage: Arc::new(Storage {
                specs: footer.segments,
                checksums,
                paging,
                tail,
                source,
                policy,
            }),
            memory: self.memory.clone(),
            parsed_bytes: 0.into(),
        };
        let root = LayoutNode::root(context, self.dtype(&postscript)?)
            .map_err(|error| error.within("layout"))?;
        let metadata =
            postscript.metadata.iter().map(|(key, &part)| Ok((key.clone(), self.part(part)?)));
        Ok(Opening::Ready(File(Arc::new(Contents {
            name: self.name.clone(),
            size: self.size,
            opening_bytes: self.supplied.iter().map(|(_, buffer)| buffer.len() as u64).sum(),
            bloom_filters: BloomFilters::new(bloom_filters.unwrap_or_default().groups, root.rows())
                .map_err(in_footer)?,
            root,
            statistics: postscript.statistics.map(|part| self.part(part)).transpose()?,
            metadata: metadata.collect::<Result<BTreeMap<_, _>>>()?,
            gyre_version,
            mapped_paths: mapped_paths.unwrap_or_default().paths,
            band_ends: Default::default(),
        }))))
    }
}
