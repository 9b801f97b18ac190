//! Pairs of stored numbers as vectors of floats, eight at a time.

use fearless_simd::{Simd, f32x8, f64x8, i64x8, mask64x8, prelude::*, u64x8};

/// Adding this moves a whole number below 2^51 into the low bits of the mantissa.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;

pub type Lanes<S> = f64x8<S>;

#[inline(always)]
pub fn nan_unless<S: Simd>(valid: mask64x8<S>, values: Lanes<S>) -> Lanes<S> {
    // A float of all ones is NaN.
    Lanes::from_bits(values.to_bits() | (!valid).to_vector().cast_unsigned())
}

#[inline(always)]
pub fn ones_where<S: Simd>(mask: mask64x8<S>) -> Lanes<S> {
    Lanes::from_bits(mask.to_vector().cast_unsigned() & 1f64.to_bits())
}

/// The top bit is clear where a value is plainly a probability: floats from zero up are ordered
/// like their bits. Negative zero is doubted too.
#[inline(always)]
pub fn doubts_of_probability<S: Simd>(values: Lanes<S>) -> u64x8<S> {
    values.to_bits() | (Lanes::splat(values.simd, 1.0).to_bits() - values.to_bits())
}

/// A slice that loads as floats. What has no place in it loads as NaN.
pub trait Input: Copy {
    type Stored: Copy;
    fn stored(&self) -> &[Self::Stored];
    fn load<S: Simd>(self, simd: S, eight: &[Self::Stored; 8]) -> Lanes<S>;
}

macro_rules! input {
    ($($type:ty => |$simd:ident, $eight:ident| $load:expr),*) => {$(
        impl Input for &[$type] {
            type Stored = $type;
            #[inline(always)]
            fn stored(&self) -> &[$type] {
                self
            }
            #[inline(always)]
            fn load<S: Simd>(self, $simd: S, $eight: &[$type; 8]) -> Lanes<S> {
                $load
            }
        }
    )*};
}

input!(
    f64 => |simd, eight| Lanes::from_slice(simd, eight),
    f32 => |simd, eight| {
        let (low, high) = f32x8::from_slice(simd, eight).widen();
        low.combine(high)
    },
    // Before AVX-512 no vector instruction converts an i64. This does, below 2^51.
    i64 => |simd, eight| {
        let shifted = (i64x8::from_slice(simd, eight) + ROUNDER.to_bits() as i64).cast_unsigned();
        let is_small = (shifted >> 52).simd_eq(ROUNDER.to_bits() >> 52);
        nan_unless(is_small, Lanes::from_bits(shifted) - ROUNDER)
    }
);

/// Labels that load as 1 for the positive class and 0 for the negative one.
#[derive(Clone, Copy)]
pub struct Flags<'a> {
    pub labels: &'a [i64],
    pub negative: i64,
    pub positive: i64,
}

impl Input for Flags<'_> {
    type Stored = i64;
    #[inline(always)]
    fn stored(&self) -> &[i64] {
        self.labels
    }
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, eight: &[i64; 8]) -> Lanes<S> {
        let labels = i64x8::from_slice(simd, eight);
        let positive = labels.simd_eq(self.positive);
        nan_unless(positive | labels.simd_eq(self.negative), ones_where(positive))
    }
}

/// Calls `finish` on each vector of pairs, with what `begin` made of it and how many of its lanes
/// are rows. Any others repeat a row. A long formula is quicker in two such steps, because the
/// processor then overlaps more vectors.
#[inline(always)]
pub fn each_vector<S: Simd, A: Input, B: Input, const BEGUN: usize>(
    simd: S,
    (a, b): (A, B),
    rows: std::ops::Range<usize>,
    begin: impl Fn(Lanes<S>, Lanes<S>) -> [Lanes<S>; BEGUN],
    mut finish: impl FnMut(Lanes<S>, Lanes<S>, [Lanes<S>; BEGUN], usize),
) {
    let (firsts, last_firsts) = a.stored()[rows.clone()].as_chunks::<8>();
    let (seconds, last_seconds) = b.stored()[rows].as_chunks::<8>();
    let mut begun = [[Lanes::splat(simd, 0.0); BEGUN]; 8];
    if BEGUN == 0 {
        for (first, second) in firsts.iter().zip(seconds) {
            finish(a.load(simd, first), b.load(simd, second), begun[0], 8);
        }
    } else {
        for (firsts, seconds) in firsts.chunks(8).zip(seconds.chunks(8)) {
            for ((first, second), begun) in firsts.iter().zip(seconds).zip(&mut begun) {
                *begun = begin(a.load(simd, first), b.load(simd, second));
            }
            for ((first, second), begun) in firsts.iter().zip(seconds).zip(&begun) {
                finish(a.load(simd, first), b.load(simd, second), *begun, 8);
            }
        }
    }
    if !last_firsts.is_empty() {
        let first = a.load(simd, &padded(last_firsts));
        let second = b.load(simd, &padded(last_seconds));
        finish(first, second, begin(first, second), last_firsts.len());
    }
}

/// Repeats the last value.
#[inline(always)]
pub fn padded<T: Copy, const N: usize>(few: &[T]) -> [T; N] {
    std::array::from_fn(|lane| few[lane.min(few.len() - 1)])
}

/// `values` in the first `rows` lanes, and `neutral` in the others.
#[inline(always)]
pub fn only_rows<S: Simd>(rows: usize, values: Lanes<S>, neutral: f64) -> Lanes<S> {
    if rows == 8 {
        return values;
    }
    lane_numbers(values.simd)
        .simd_lt(rows as f64)
        .select(values, Lanes::splat(values.simd, neutral))
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> Lanes<S> {
    Lanes::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
}
