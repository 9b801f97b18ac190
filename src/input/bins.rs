//! Equal bins of probability.

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::input::column::BLOCK;
use crate::runtime::lanes::{Lanes, ROUNDER, each_vector, ones_where};
use crate::runtime::simd;

/// Which of `count` equal parts of [0, 1] holds each value. An edge belongs to the bin below it.
#[inline(always)]
pub fn bin_of<S: Simd>(p: Lanes<S>, count: f64, width: f64) -> Lanes<S> {
    let nearest_edge = (p * count + ROUNDER) - ROUNDER;
    (nearest_edge - ones_where(p.simd_le(nearest_edge * width))).max(0.0)
}

/// Values that are no probabilities get some bin too, and are for the caller to refuse.
pub fn find_bins(values: &[f64], count: usize, out: &mut [u32; BLOCK]) {
    dispatch!(simd::level(), simd => {
        let (bins, last) = (count as f64, count as u32 - 1);
        let mut outs = out.as_chunks_mut::<8>().0.iter_mut();
        each_vector(simd, (values, values), 0..values.len(), |_, _| [], #[inline(always)] |p, _, [], _| {
            let found = (bin_of(p, bins, 1.0 / bins) + ROUNDER).to_bits().to_array();
            *outs.next().expect("there is a block at most") = found.map(|bin| (bin as u32).min(last));
        });
    })
}
