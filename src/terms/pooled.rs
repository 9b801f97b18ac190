//! Totals of terms over rows without weights or slots, in one loop that reads both inputs.
//!
//! Reading, checking and summing in separate loops interrupts the processor's prefetching, so only
//! a single loop runs at the speed of memory.

use fearless_simd::{Simd, prelude::*};

use crate::input::column::BLOCK;
use crate::reduce::reduction::{Reduction, Total};
use crate::runtime::compensated::across;
use crate::runtime::lanes::{Flags, Input, Lanes, each_vector, only_rows};
use crate::runtime::parallel;

/// True and predicted values as they are stored.
#[derive(Clone, Copy)]
pub enum Run<'a> {
    Doubles(&'a [f64], &'a [f64]),
    Singles(&'a [f32], &'a [f32]),
    Integers(&'a [i64], &'a [i64]),
    BinaryDoubles(Flags<'a>, &'a [f64]),
    BinarySingles(Flags<'a>, &'a [f32]),
}

/// Takes a run, the terms' parameter and their centres, and adds to each term's total. One of
/// these ends up not finite if an input is outside its domain. False if the run's type is not
/// for this kernel.
pub type Pool = fn(Run, f64, &[f64], &mut [Total]) -> bool;

/// A `Pool` for some kinds of `Run`. The optional first step is that of `each_vector`.
macro_rules! pool {
    ([], $($rest:tt)*) => {
        |_, _, _, _| false
    };
    ($kinds:tt, |$t:pat_param, $p:pat_param, $parameter:pat_param| $terms:tt) => {
        pool!($kinds, |$t, $p, $parameter| _ = [] => $terms)
    };
    ([$($kind:ident),*], |$t:pat_param, $p:pat_param, $parameter:pat_param|
        $begun:pat_param = $begin:expr => $terms:tt) => {
        |run, parameter, centres, totals| {
            match run {
                $($crate::terms::pooled::Run::$kind(truth, prediction) => {
                    fearless_simd::dispatch!($crate::runtime::simd::level(), simd => {
                        let $parameter = parameter;
                        pool!(@ simd, (truth, prediction), centres, totals, |$t, $p| $begun = $begin => $terms)
                    })
                })*
                _ => return false,
            }
            true
        }
    };
    (@ $simd:ident, $inputs:expr, $centres:ident, $totals:ident, |$t:pat_param, $p:pat_param|
        $begun:pat_param = $begin:expr => [$($reduction:ident: $value:expr),*]) => {
        #[allow(unused_variables, reason = "each step uses the inputs that it needs")]
        $crate::terms::pooled::add_up(
            $simd, $inputs, $centres, $totals, [$(Reduction::$reduction),*],
            #[inline(always)] move |$t, $p| $begin,
            #[inline(always)] move |$t, $p, $begun| [$($value),*],
        )
    };
}

#[inline(always)]
pub fn add_up<S: Simd, const TERMS: usize, const BEGUN: usize>(
    simd: S,
    inputs: (impl Input, impl Input),
    centres: &[f64],
    out: &mut [Total],
    reductions: [Reduction; TERMS],
    begin: impl Fn(Lanes<S>, Lanes<S>) -> [Lanes<S>; BEGUN] + Copy,
    terms: impl Fn(Lanes<S>, Lanes<S>, [Lanes<S>; BEGUN]) -> [Lanes<S>; TERMS],
) {
    let centres: [f64; TERMS] = std::array::from_fn(|term| *centres.get(term).unwrap_or(&0.0));
    // Kept apart, since `out` may share a cache line with what other threads read.
    let mut totals: [Total; TERMS] = std::array::from_fn(|term| out[term]);
    for block in parallel::split(0..inputs.0.stored().len(), BLOCK) {
        let mut lanes = [[Lanes::splat(simd, 0.0); 2]; TERMS];
        each_vector(
            simd,
            inputs,
            block,
            begin,
            #[inline(always)]
            |t, p, begun, rows| {
                let mut values = terms(t, p, begun);
                for term in 0..TERMS {
                    match reductions[term] {
                        Reduction::Sum | Reduction::Max => {}
                        Reduction::Spread => values[term] -= centres[term],
                        Reduction::Cospread => values[term] = values[term - 2] * values[term - 1],
                    }
                    let [sum, second] = &mut lanes[term];
                    let value = only_rows(rows, values[term], 0.0);
                    *sum += value;
                    match reductions[term] {
                        Reduction::Sum | Reduction::Cospread => {}
                        Reduction::Max => *second = second.max(value),
                        Reduction::Spread => *second += value * value,
                    }
                }
            },
        );
        for term in 0..TERMS {
            let ([sum, second], total) = (lanes[term], &mut totals[term]);
            total[0] += across(sum);
            match reductions[term] {
                Reduction::Sum | Reduction::Cospread => {}
                Reduction::Max => total[1] = total[1].max(second.reduce_max()),
                Reduction::Spread => total[1] += across(second),
            }
        }
    }
    out[..TERMS].copy_from_slice(&totals);
}
