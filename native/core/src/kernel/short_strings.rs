//! Expanding the codes of a small dictionary of short strings.

#![allow(unsafe_code, reason = "one bounds check serves all the copies")]

/// Up to 256 strings, each padded to `N` bytes.
pub(crate) struct ShortStrings<const N: usize> {
    padded: [[u8; N]; 256],
    /// None is above `N`.
    lengths: [u8; 256],
}

impl<const N: usize> ShortStrings<N> {
    /// Panics if a string has more than `N` bytes.
    pub(crate) fn new<'a>(strings: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut table = Self { padded: [[0; N]; 256], lengths: [0; 256] };
        for ((padded, len), string) in table.padded.iter_mut().zip(&mut table.lengths).zip(strings)
        {
            padded[..string.len()].copy_from_slice(string);
            *len = string.len() as u8;
        }
        table
    }

    /// Writes the strings of `codes` at the start of `out`, which has `N` bytes for each of `ends`,
    /// and returns their length. `ends` gets where each ends, counted on from `start`.
    #[inline]
    pub(crate) fn expand(
        &self,
        codes: impl Iterator<Item = u8>,
        start: u32,
        ends: &mut [u32],
        out: &mut [u8],
    ) -> usize {
        assert!(ends.len() <= out.len() / N);
        let mut written = 0;
        for (end, code) in ends.iter_mut().zip(codes.map(usize::from)) {
            // SAFETY: each string before this one moved `written` on by at most `N`, and `out` has
            // `N` bytes for each of them and for this one.
            unsafe { out.as_mut_ptr().add(written).cast::<[u8; N]>().write(self.padded[code]) };
            written += usize::from(self.lengths[code]);
            *end = start + written as u32;
        }
        written
    }
}
