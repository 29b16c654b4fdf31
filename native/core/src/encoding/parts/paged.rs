//! What Pco and Zstandard share: the values that are not null, in pages that decompress from their start.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::array::{Array, DecodedOnce, Decoder, Node, read_by_spans};
use crate::bitmap::Bitmap;
use crate::column::{Column, Data};
use crate::compress::Input;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::with_lane;
use crate::limits::COLUMN_LEN;
use crate::memory::{Memory, Reservation};
use crate::rows::Rows;

pub(crate) trait Codec: Send + Sync + 'static {
    /// Fills the empty `out` with the `count` values of a page, or with at least the first `needed`.
    fn decompress(&self, page: usize, count: usize, needed: usize, out: &mut Column) -> Result<()>;
}

/// The array of pages with these numbers of values. `None` stands for one page of them all.
pub(crate) fn array(node: &Node, counts: Option<Vec<usize>>, codec: impl Codec) -> Result<Array> {
    let validity = node.validity_after(0)?;
    let paged = Paged {
        codec: Box::new(codec),
        dtype: node.dtype.clone(),
        len: node.len,
        counts,
        validity: validity.clone(),
        index: DecodedOnce::new(node),
        recent: Mutex::default(),
    };
    Ok(node.masked(validity, paged))
}

/// Runs `work` on the values of `input` that are not null.
pub(crate) fn with_values<T>(input: &Input, work: impl FnOnce(&Column) -> Result<T>) -> Result<T> {
    let Some(valid) = input.validity() else { return work(input.column()) };
    work(&input.gather(&valid.ones().map(|row| row as u32).collect::<Vec<_>>())?)
}

struct Paged {
    codec: Box<dyn Codec>,
    dtype: DType,
    len: usize,
    counts: Option<Vec<usize>>,
    validity: Option<Array>,
    index: DecodedOnce<Index>,
    /// Two pages, since a batch that straddles them is read once to test and again to select.
    recent: Mutex<[Option<Page>; 2]>,
}

/// A page's number and its values, or the first of them.
type Page = (usize, Arc<Column>);

struct Index {
    /// The first value of each page, and the number of values.
    starts: Vec<usize>,
    nulls: Option<Nulls>,
}

struct Nulls {
    valid: Bitmap,
    /// The values before each word of `valid`.
    before_word: Vec<u32>,
    _reservation: Reservation,
}

impl Nulls {
    fn new(validity: &Array, memory: &Memory) -> Result<Self> {
        let _reservation = memory.reserve(validity.len().min(COLUMN_LEN) / 4)?;
        let valid = validity.bits(Rows::Span(0, validity.len()), memory)?;
        let mut count = 0;
        let before = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        Ok(Self { before_word: valid.words().iter().map(before).collect(), valid, _reservation })
    }

    /// The values before `row`.
    fn rank(&self, row: usize) -> usize {
        let earlier = self.valid.words()[row / 64] & !(u64::MAX << (row % 64));
        (self.before_word[row / 64] + earlier.count_ones()) as usize
    }
}

impl Paged {
    fn index(&self, memory: &Memory) -> Result<Index> {
        let nulls = self.validity.as_ref().map(|valid| Nulls::new(valid, memory)).transpose()?;
        let values = nulls.as_ref().map_or(self.len, |nulls| nulls.valid.count_ones());
        let (mut starts, mut total) = (vec![0], 0usize);
        for &count in self.counts.as_deref().unwrap_or(&[values]) {
            total = total.saturating_add(count);
            starts.push(total);
        }
        ensure!(total == values, Corrupt, "pages hold {total} values for {values} rows");
        Ok(Index { starts, nulls })
    }

    /// At least the first `needed` of a page's `count` values.
    fn page(
        &self,
        page: usize,
        count: usize,
        mut needed: usize,
        memory: &Memory,
    ) -> Result<Arc<Column>> {
        let mut recent = self.recent.lock();
        let holds_page = |entry: &Option<_>| matches!(entry, Some((held, _)) if *held == page);
        if !holds_page(&recent[0]) {
            recent.swap(0, 1);
        }
        if let Some((_, values)) = recent[0].as_ref().filter(|_| holds_page(&recent[0])) {
            if values.len() >= needed {
                return Ok(values.clone());
            }
            // Reads that creep through a page would otherwise start it again and again.
            needed = count;
        }
        recent[0] = None;
        let mut values = Column::new(&self.dtype, memory);
        self.codec.decompress(page, count, needed, &mut values)?;
        let found = values.len();
        ensure!(
            (needed..=count).contains(&found),
            Corrupt,
            "a page of {count} values holds {found}"
        );
        Ok(recent[0].insert((page, Arc::new(values))).1.clone())
    }

    fn read_values(&self, index: &Index, values: Rows, out: &mut Column) -> Result<()> {
        let memory = out.memory().clone();
        values.for_each_part(&index.starts, |page, values| {
            let count = index.starts[page + 1] - index.starts[page];
            // A scan will want the rest of the page next.
            let needed = if let Rows::Picked(_) = values { values.extent().end } else { count };
            let page = self.page(page, count, needed, &memory)?;
            match values {
                Rows::Picked(picked) => out.gather(&page, picked),
                Rows::Masked(mask)
                    if !mask.has_long_runs() && !matches!(page.data(), Data::Fixed(_)) =>
                {
                    out.gather(&page, &Vec::from_iter(values.iter()))
                }
                _ => read_by_spans(values, out, |span, out| out.append(&page, span)),
            }
        })
    }
}

impl Decoder for Paged {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        let index = self.index.get(|| self.index(out.memory()))?;
        let Some(nulls) = &index.nulls else { return self.read_values(index, rows, out) };
        let (mut valid, mut values) = (Bitmap::new(), out.empty_like());
        match rows {
            Rows::Masked(_) => {
                return read_by_spans(rows, out, |span, out| self.read(span.into(), out));
            }
            Rows::Span(start, end) => {
                valid.extend_from_bytes(nulls.valid.bytes(), start..end);
                let first = nulls.rank(start);
                self.read_values(
                    index,
                    Rows::Span(first, first + valid.count_ones()),
                    &mut values,
                )?;
            }
            Rows::Picked(rows) => {
                valid.extend_with(rows.len(), |place| nulls.valid.get(rows[place]));
                let ranks: Vec<_> = valid.ones().map(|place| nulls.rank(rows[place])).collect();
                self.read_values(index, Rows::Picked(&ranks), &mut values)?;
            }
        }
        spread(&values, &valid, out)
    }
}

/// Appends one of `values` for each set bit of `valid`, and a blank for each other.
fn spread(values: &Column, valid: &Bitmap, out: &mut Column) -> Result<()> {
    if let Data::Strings(strings) = values.data() {
        let (out, mut lengths) = (out.strings_mut()?, strings.iter().map(<[u8]>::len));
        out.bytes.extend(strings.bytes.bytes())?;
        let length = |row| if valid.get(row) { lengths.next().unwrap_or(0) } else { 0 };
        return out.offsets.extend_lengths((0..valid.len()).map(length)).map(drop);
    }
    let values = values.fixed();
    with_lane!(values.width, |T| {
        let out = out.fixed_mut()?.values.grow::<T>(valid.len())?;
        let mut rest = values.values.typed::<T>();
        for (out, &word) in out.chunks_mut(u64::BITS as usize).zip(valid.words()) {
            let own =
                rest.split_off(..word.count_ones() as usize).expect("each set bit has a value");
            if own.len() == out.len() {
                out.copy_from_slice(own);
                continue;
            }
            out.fill(0);
            let mut left = word;
            for &value in own {
                out[left.trailing_zeros() as usize] = value;
                left &= left - 1;
            }
        }
    });
    Ok(())
}
