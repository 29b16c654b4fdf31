//! What the time of decoding is worth in bytes.
//!
//! Light encodings are read in place, at any row. Heavy ones, Pco and zstd, decompress a page at a
//! time and are several times slower. So a heavy one competes with a price added to its size.

/// How a [`Compressor`](super::Compressor) weighs size against speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tradeoff {
    /// Heavy encodings only for long strings.
    Light,
    /// Heavy encodings where they save much.
    #[default]
    Balanced,
    /// Heavy encodings wherever they save space.
    Compact,
}

/// The bytes that a heavy encoding must save, on top of the `size` that it comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prices {
    Free,
    /// For an array that is all of its column. Opening the file costs more than decoding it.
    Low,
    Full,
}

/// Building a decoder's tables takes as long as decoding a thousand values or more.
const SET_UP: usize = 512;

impl Prices {
    /// Pco takes some nanoseconds for each of `count` values, whatever their width. At this price it
    /// leaves evenly spread keys, dates and amounts bit-packed, which filters test in place.
    pub(crate) fn of_pco(self, count: usize, size: usize) -> usize {
        self.pick(size, SET_UP + size * 15 / 100 + count * 5 / 16)
    }

    /// Zstd's time follows the plain bytes, so it suits narrow codes. Wider numbers are a match each,
    /// which takes longer than Pco does, and a point read pays for a whole frame of them.
    pub(crate) fn of_zstd_numbers(self, count: usize, width: usize, size: usize) -> usize {
        let plain = count * width;
        self.pick(size, SET_UP + size / 4 + if width > 2 { plain / 16 } else { plain / 64 })
    }

    /// Light encodings of strings have to be decoded too, if faster. The share of the `plain` bytes
    /// leaves a few repeated values to a dictionary, whose codes filters and engines work on.
    pub(crate) fn of_zstd_strings(self, plain: usize, size: usize) -> usize {
        match self {
            Self::Free => 0,
            Self::Low => size / 16 + plain / 64,
            Self::Full => SET_UP + size / 16 + plain / 64,
        }
    }

    fn pick(self, size: usize, full: usize) -> usize {
        match self {
            Self::Free => 0,
            Self::Low => size / 16,
            Self::Full => full,
        }
    }
}
