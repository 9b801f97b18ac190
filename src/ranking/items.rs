//! What is kept of a row: an integer key that is ordered like its score, and perhaps a tag.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::pages::{self, Parts};
use crate::input::column::{BLOCK, Block, Column, Dtype, Number};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;

/// How scores map to keys. Integers keep every digit.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// Keys that fit in 32 bits.
    Single,
    Double,
    Signed,
    Unsigned,
}

/// Turns a float's bits into a key and back: negative floats count down.
#[inline(always)]
pub(super) fn flip(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

#[inline(always)]
fn flip_single(bits: i32) -> i32 {
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

impl Scale {
    pub fn of(scores: &Column) -> Scale {
        use Dtype::*;
        if scores.all(|dtype| matches!(dtype, Bool | I8 | I16 | U8 | U16 | F16 | F32)) {
            Scale::Single
        } else if scores.all(|dtype| !matches!(dtype, U64 | F16 | F32 | F64)) {
            Scale::Signed
        } else if scores.all(|dtype| matches!(dtype, Bool | U8 | U16 | U32 | U64)) {
            Scale::Unsigned
        } else {
            Scale::Double
        }
    }

    #[inline]
    pub(super) fn read(
        self,
        scores: &Column,
        rows: Range<usize>,
        keys: &mut Block<i64>,
    ) -> Result<()> {
        macro_rules! float_keys {
            ($float:ty, $key:expr) => {{
                let mut buffer = None;
                let values: &[$float] = match scores.lend(&rows, 0..1) {
                    Some(values) => values,
                    None => scores.read(rows.clone(), 0, buffer.insert([0.0; BLOCK])),
                };
                let finite = vectorized!({
                    // Only the highest exponent, that of infinity and NaN, carries into the sign.
                    let mut carries = 0;
                    for (key, &value) in keys.iter_mut().zip(values) {
                        carries |= value.abs().to_bits() + <$float>::MIN_POSITIVE.to_bits();
                        // Adding zero makes the two zeros one score.
                        *key = $key((value + 0.0).to_bits());
                    }
                    carries.leading_zeros() > 0
                });
                if !finite {
                    let at = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
                    return Err(scores.fault(rows.start + at, 0));
                }
            }};
        }
        match self {
            Scale::Single => float_keys!(f32, |bits| i64::from(flip_single(bits as i32))),
            Scale::Double => float_keys!(f64, |bits| flip(bits as i64)),
            Scale::Signed => i64::fill(scores, rows, 0, keys),
            Scale::Unsigned => {
                i64::fill(scores, rows, 0, keys);
                keys.iter_mut().for_each(|key| *key ^= i64::MIN);
            }
        }
        Ok(())
    }

    /// The bits of a key's score as an f64, an i64 or a u64: see `type_name`.
    #[inline(always)]
    pub fn score_bits(self, key: i64) -> i64 {
        match self {
            Scale::Single => {
                f64::from(f32::from_bits(flip_single(key as i32) as u32)).to_bits() as i64
            }
            Scale::Double => flip(key),
            Scale::Signed => key,
            Scale::Unsigned => key ^ i64::MIN,
        }
    }

    #[inline(always)]
    pub fn score(self, key: i64) -> f64 {
        let bits = self.score_bits(key);
        match self {
            Scale::Single | Scale::Double => f64::from_bits(bits as u64),
            Scale::Signed => bits as f64,
            Scale::Unsigned => bits as u64 as f64,
        }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Scale::Single | Scale::Double => "float64",
            Scale::Signed => "int64",
            Scale::Unsigned => "uint64",
        }
    }
}

pub(super) trait Item: Pod + Default + Send + Sync {
    const WEIGHTED: bool = false;
    const TAGGED: bool = false;
    fn new(key: i64, row: usize, weight: f64) -> Self;
    fn key(self) -> i64;

    #[inline(always)]
    fn weight(self) -> f64 {
        1.0
    }

    #[inline(always)]
    fn with_tag(self, _tag: u64) -> Self {
        self
    }

    fn weight_of(parts: Parts<Self>) -> f64 {
        match Self::WEIGHTED {
            // One running sum, since where pages end depends on the thread count.
            true => Sum::of(pages::fetched(parts).flatten().map(|item| item.weight())).value(),
            false => pages::count(parts) as f64,
        }
    }
}

macro_rules! bare_key {
    ($($type:ty),*) => {$(
        impl Item for $type {
            #[inline(always)]
            fn new(key: i64, _: usize, _: f64) -> Self { key as $type }
            #[inline(always)]
            fn key(self) -> i64 { self as i64 }
        }
    )*};
}
bare_key!(i32, i64);

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Weighted {
    pub key: i64,
    pub weight: f64,
}

impl Item for Weighted {
    const WEIGHTED: bool = true;
    #[inline(always)]
    fn new(key: i64, _: usize, weight: f64) -> Self {
        Weighted { key, weight }
    }
    #[inline(always)]
    fn key(self) -> i64 {
        self.key
    }
    #[inline(always)]
    fn weight(self) -> f64 {
        self.weight
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Numbered {
    pub key: i64,
    pub row: u32,
}

impl Item for Numbered {
    #[inline(always)]
    fn new(key: i64, row: usize, _: f64) -> Self {
        Numbered { key, row: row as u32 }
    }
    #[inline(always)]
    fn key(self) -> i64 {
        self.key
    }
}

/// A key with the tag that the input gives its row, or else with the row's number.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Tagged<I> {
    item: I,
    tag: u64,
}

impl<I> Tagged<I> {
    #[inline(always)]
    pub fn tag(self) -> u64 {
        self.tag
    }
}

impl<I: Item> Item for Tagged<I> {
    const WEIGHTED: bool = I::WEIGHTED;
    const TAGGED: bool = true;
    #[inline(always)]
    fn new(key: i64, row: usize, weight: f64) -> Self {
        Tagged { item: I::new(key, row, weight), tag: row as u64 }
    }
    #[inline(always)]
    fn key(self) -> i64 {
        self.item.key()
    }
    #[inline(always)]
    fn weight(self) -> f64 {
        self.item.weight()
    }
    #[inline(always)]
    fn with_tag(self, tag: u64) -> Self {
        Tagged { tag, ..self }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Slotted<I> {
    pub item: I,
    pub slot: u32,
}

/// The lowest and the highest key.
pub(super) fn extremes<I: Item>(parts: Parts<I>) -> (i64, i64) {
    let widen = |(low, high): (i64, i64), item: &I| (low.min(item.key()), high.max(item.key()));
    vectorized!({
        let mut ends = (i64::MAX, i64::MIN);
        for part in pages::fetched(parts) {
            ends = part.iter().fold(ends, widen);
        }
        ends
    })
}
