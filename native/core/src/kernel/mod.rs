//! Tight loops over slices of numbers. Every number type is erased to one of four unsigned lanes.

pub(crate) mod compact;
pub(crate) mod compare;
pub(crate) mod convert;
pub(crate) mod distance;
pub(crate) mod float;
pub(crate) mod pack;
pub(crate) mod runs;
pub(crate) mod short_strings;
pub(crate) mod tokens;

/// The values in a FastLanes block, which is the unit of most decoding.
pub(crate) const BLOCK: usize = 1024;

/// Evaluates `$body` with `$lane` naming the unsigned integer that is `$width` bytes wide.
macro_rules! with_lane {
    ($width:expr, |$lane:ident| $body:expr) => {
        match $width {
            1 => {
                type $lane = u8;
                $body
            }
            2 => {
                type $lane = u16;
                $body
            }
            4 => {
                type $lane = u32;
                $body
            }
            8 => {
                type $lane = u64;
                $body
            }
            width => unreachable!("no lane is {width} bytes wide"),
        }
    };
}

pub(crate) use with_lane;

/// An unsigned integer that stands in for every number type of its width.
pub(crate) trait Lane: bytemuck::Pod + Ord + Into<u64> + fastlanes::FoR {
    fn from_low_bits(bits: u64) -> Self;
    fn zero_extend(self) -> u64;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
}

macro_rules! impl_lane {
    ($($lane:ty)*) => {$(
        impl Lane for $lane {
            #[inline(always)]
            fn from_low_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn zero_extend(self) -> u64 {
                self.into()
            }

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}

impl_lane!(u8 u16 u32 u64);

/// Adds the low bits of `addend` to each of `values`, wrapping.
pub(crate) fn add<T: Lane>(values: &mut [T], addend: u64) {
    let addend = T::from_low_bits(addend);
    values.iter_mut().for_each(|value| *value = value.wrapping_add(addend));
}
