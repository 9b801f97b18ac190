//! The pointwise terms that a metric asks for, and the kernels that pool them.

use std::ops::Range;

use super::pointwise::{Term, pool_together};
use super::pooled::{Pool, Run};
use crate::reduce::reduction::{Reduction, Total};

/// Terms that share a parameter.
pub struct TermList {
    pub(super) terms: Vec<Term>,
    pub(super) reductions: Vec<Reduction>,
    pub(super) parameter: f64,
    /// Kernels that cover the terms, each with its share of them. Empty if some term has none.
    pub(super) pools: Vec<(Pool, Range<usize>)>,
}

impl TermList {
    /// None if a name is unknown, or a cospread is not the "product" of two spreads before it.
    pub fn new(named: &[(&str, Reduction)], parameter: f64) -> Option<Self> {
        let terms = named.iter().map(|(name, _)| Term::named(name, parameter));
        let terms: Vec<Term> = terms.collect::<Option<_>>()?;
        let is_well_placed = |at: usize| match named[..=at] {
            [.., (_, Reduction::Spread), (_, Reduction::Spread), ("product", _)] => true,
            _ => named[at].1 != Reduction::Cospread,
        };
        (0..named.len()).all(is_well_placed).then_some(())?;
        let alone = |at: usize| match named[at].1 {
            Reduction::Sum => Some((terms[at].pool, at..at + 1)),
            _ => Some((pool_together(&named[at..=at])?, at..at + 1)),
        };
        let pools = match pool_together(named) {
            Some(pool) => vec![(pool, 0..named.len())],
            None => (0..named.len()).map(alone).collect::<Option<_>>().unwrap_or_default(),
        };
        let reductions = named.iter().map(|term| term.1).collect();
        Some(TermList { terms, reductions, parameter, pools })
    }

    pub(super) fn pool(&self, run: Run, centres: &[f64], totals: &mut [Total]) -> bool {
        self.pools.iter().all(|(pool, terms)| {
            let centres = centres.get(terms.clone()).unwrap_or_default();
            pool(run, self.parameter, centres, &mut totals[terms.clone()])
        })
    }
}
