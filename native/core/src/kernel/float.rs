//! Floats as scaled integers. Each step is rounded in the float's own type, as the format demands.

use alp::{ALPFloat, Exponents};
use bytemuck::Pod;

use super::Lane;

/// A float type, with the lane that holds either its bits or its scaled integer.
pub(crate) trait Float: Pod + ALPFloat {
    type Bits: Lane;

    /// The scaled integer nearest to a float. It may not stand for that float exactly.
    fn scale(float: Self::Bits, exponents: Exponents) -> Self::Bits;

    /// The float that a scaled integer stands for.
    fn unscale(integer: Self::Bits, exponents: Exponents) -> Self::Bits;

    /// Replaces each scaled integer by its float.
    fn unscale_all(values: &mut [Self::Bits], exponents: Exponents) {
        values.iter_mut().for_each(|value| *value = Self::unscale(*value, exponents));
    }
}

impl Float for f32 {
    type Bits = u32;

    #[inline(always)]
    fn scale(float: u32, exponents: Exponents) -> u32 {
        alp::encode_single_unchecked(Self::from_bits(float), exponents) as u32
    }

    #[inline(always)]
    fn unscale(integer: u32, Exponents { e, f }: Exponents) -> u32 {
        (integer as i32 as f32 * Self::F10[usize::from(f)] * Self::IF10[usize::from(e)]).to_bits()
    }
}

/// Between 2^52 and 2^53 the low bits of a double are an integer, so adding this converts either
/// way. Before AVX-512 no vector instruction does.
const MAGIC: f64 = (3u64 << 51) as f64;

impl Float for f64 {
    type Bits = u64;

    #[inline(always)]
    fn scale(float: u64, exponents: Exponents) -> u64 {
        alp::encode_single_unchecked(Self::from_bits(float), exponents) as u64
    }

    #[inline(always)]
    fn unscale(integer: u64, Exponents { e, f }: Exponents) -> u64 {
        (integer as i64 as f64 * Self::F10[usize::from(f)] * Self::IF10[usize::from(e)]).to_bits()
    }

    fn unscale_all(values: &mut [u64], exponents: Exponents) {
        let (up, down) =
            (Self::F10[usize::from(exponents.f)], Self::IF10[usize::from(exponents.e)]);
        for values in values.chunks_mut(super::BLOCK) {
            if values.iter().fold(0, |all, value| all | value.wrapping_add(1 << 51)) >> 52 == 0 {
                for value in values {
                    let float = Self::from_bits(value.wrapping_add(MAGIC.to_bits())) - MAGIC;
                    *value = (float * up * down).to_bits();
                }
            } else {
                values.iter_mut().for_each(|value| *value = Self::unscale(*value, exponents));
            }
        }
    }
}

/// Evaluates `$body` with `$float` naming the float type that is `$width` bytes wide.
macro_rules! with_float {
    ($width:expr, |$float:ident| $body:expr) => {
        if $width == 4 {
            type $float = f32;
            $body
        } else {
            type $float = f64;
            $body
        }
    };
}

pub(crate) use with_float;
