//! The bins themselves, and how they merge.

use std::cmp::Ordering;

use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

/// Saved, each takes 24 bytes and a bit.
pub const MOST_BINS: usize = 80 << 10;
/// The key of a bin with several distinct scores. As a float it would be NaN.
pub(super) const MIXED: i64 = i64::MAX;

/// Where a score lies, from its key. Floats are dense near 0 but not near 1, where probabilities
/// crowd as well, so those above a half are placed by their distance from 1.
#[inline(always)]
pub(super) fn position(key: i64) -> i64 {
    const HALF: i64 = 0.5f64.to_bits() as i64;
    const ONE: i64 = 1f64.to_bits() as i64;
    // Keys are halved to make room for the 52 powers of two between a half and the float below 1.
    const STRETCH: i64 = 52 << 51;
    let from_one = (1.0 - f64::from_bits(key as u64)).to_bits() as i64;
    let above_half = if key < ONE { HALF - (from_one >> 1) } else { (key >> 1) + STRETCH };
    if key <= HALF { key >> 1 } else { above_half }
}

/// Rises with the score, and is equal for those of one bin. Without a shift, each has its own.
#[inline(always)]
pub(super) fn bin_number(key: i64, position: i64, shift: u32) -> i64 {
    if shift == 0 { key } else { position >> shift }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// That of its only score, or `MIXED`. Pairs of rows with one score are ties, and no error.
    pub(super) key: i64,
    pub(super) position: i64,
    pub weights: [f64; 2],
}

impl Bin {
    pub(super) fn of(key: i64, weights: [f64; 2]) -> Bin {
        Bin { key, position: position(key), weights }
    }

    /// The inverse of `saved`.
    pub fn restored(place: i64, is_mixed: bool, weights: [f64; 2]) -> Bin {
        if is_mixed {
            Bin { key: MIXED, position: place, weights }
        } else {
            Bin::of(place, weights)
        }
    }

    /// One number that places the bin, and whether it is mixed.
    pub fn saved(&self) -> (i64, bool) {
        (if self.is_mixed() { self.position } else { self.key }, self.is_mixed())
    }

    pub(super) fn is_mixed(&self) -> bool {
        self.key == MIXED
    }

    #[inline(always)]
    pub(super) fn number(&self, shift: u32) -> i64 {
        bin_number(self.key, self.position, shift)
    }

    #[inline(always)]
    pub(super) fn absorb(&mut self, other: &Bin) {
        self.key = if self.key == other.key { self.key } else { MIXED };
        self.weights = [self.weights[0] + other.weights[0], self.weights[1] + other.weights[1]];
    }
}

/// The lowest and the highest score, with the weight of each. Clipped scores pile up there, and
/// would widen the bounds if they were only known as part of a mixed bin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ends(pub(super) [Bin; 2]);

impl Ends {
    pub(super) const NONE: Ends = {
        let none = Bin { key: i64::MAX, position: 0, weights: [0.0; 2] };
        Ends([none, Bin { key: i64::MIN, ..none }])
    };

    #[inline(always)]
    pub(super) fn add(&mut self, key: i64, class: u32, weight: f64) {
        let [lowest, highest] = &mut self.0;
        for (is_beyond, end) in [(key < lowest.key, lowest), (key > highest.key, highest)] {
            if is_beyond {
                *end = Bin::of(key, [0.0; 2]);
            }
            end.weights[class as usize & 1] += weight * f64::from(key == end.key);
        }
    }

    pub(super) fn merged(mut self, other: Ends) -> Ends {
        for (side, beyond) in [Ordering::Less, Ordering::Greater].into_iter().enumerate() {
            match other.0[side].key.cmp(&self.0[side].key) {
                Ordering::Equal => self.0[side].absorb(&other.0[side]),
                order if order == beyond => self.0[side] = other.0[side],
                _ => {}
            }
        }
        self
    }
}

impl Default for Ends {
    fn default() -> Ends {
        Ends::NONE
    }
}

#[derive(Clone, Debug, Default)]
pub struct ScoreBins {
    pub(super) shift: u32,
    /// From the lowest score up.
    pub(super) bins: Vec<Bin>,
    pub(super) ends: Ends,
}

impl ScoreBins {
    /// From bins in order, of which several may have the same number.
    pub(super) fn fitted(mut bins: Vec<Bin>, mut shift: u32, ends: Ends) -> ScoreBins {
        let join = |bins: &mut Vec<Bin>, shift: u32| {
            bins.dedup_by(|next, kept| {
                let is_same = next.number(shift) == kept.number(shift);
                if is_same {
                    kept.absorb(next);
                }
                is_same
            });
        };
        join(&mut bins, shift);
        if bins.len() > MOST_BINS {
            shift = least_shift(bins.iter().map(|bin| bin.position)).max(shift + 1);
            join(&mut bins, shift);
        }
        ScoreBins { shift, bins, ends }
    }

    /// The bins, then the two ends.
    pub fn saved(&self) -> impl Iterator<Item = &Bin> {
        self.bins.iter().chain(&self.ends.0)
    }

    /// The inverse of `saved`. They come from a file, so nothing is taken for granted.
    pub fn restored(mut bins: Vec<Bin>, shift: u32) -> Result<ScoreBins> {
        let mut weights = bins.iter().flat_map(|bin| bin.weights);
        require(weights.all(|weight| (0.0..=f64::MAX).contains(&weight)))?;
        require(shift < 64 && (2..=MOST_BINS + 2).contains(&bins.len()))?;
        let ends = Ends([bins[bins.len() - 2], bins[bins.len() - 1]]);
        bins.truncate(bins.len() - 2);
        require(shift > 0 || !bins.iter().any(Bin::is_mixed))?;
        require(bins.is_sorted_by(|low, high| low.number(shift) < high.number(shift)))?;
        Ok(ScoreBins { shift, bins, ends })
    }

    pub fn shift(&self) -> u32 {
        self.shift
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    pub fn merged(&self, other: &ScoreBins) -> Result<ScoreBins> {
        let shift = self.shift.max(other.shift);
        let (mut first, mut second, mut bins) = (self.bins(), other.bins(), Vec::new());
        memory::reserve(&mut bins, first.len() + second.len())?;
        while let (Some(a), Some(b)) = (first.first(), second.first()) {
            let order = a.number(shift).cmp(&b.number(shift));
            let mut bin = if order.is_le() { *a } else { *b };
            if order.is_eq() {
                bin.absorb(b);
            }
            bins.push(bin);
            first = &first[usize::from(order.is_le())..];
            second = &second[usize::from(order.is_ge())..];
        }
        bins.extend_from_slice(first);
        bins.extend_from_slice(second);
        Ok(ScoreBins::fitted(bins, shift, self.ends.merged(other.ends)))
    }

    /// All of them merged, by halves.
    pub fn total(all: &[&ScoreBins]) -> Result<ScoreBins> {
        match all {
            [] => Ok(ScoreBins::default()),
            [only] => Ok((*only).clone()),
            _ => {
                crate::runtime::parallel::checkpoint()?;
                let (first, second) = all.split_at(all.len() / 2);
                ScoreBins::total(first)?.merged(&ScoreBins::total(second)?)
            }
        }
    }

    /// With the two classes exchanged.
    pub fn swapped(&self) -> Result<ScoreBins> {
        let swap = |bin: &Bin| Bin { weights: [bin.weights[1], bin.weights[0]], ..*bin };
        let bins = memory::collect(self.bins.iter().map(swap))?;
        Ok(ScoreBins { shift: self.shift, bins, ends: Ends(self.ends.0.each_ref().map(swap)) })
    }
}

/// The fewest bits to drop from these positions, which are in order, for their bins to fit.
pub(super) fn least_shift(positions: impl ExactSizeIterator<Item = i64> + Clone) -> u32 {
    // By how many bits must be dropped to join two neighbours.
    let (mut neighbours, mut left) = ([0; 65], positions.len());
    for (low, high) in positions.clone().zip(positions.skip(1)) {
        neighbours[64 - (low ^ high).leading_zeros() as usize] += 1;
    }
    let fits = |joined: &usize| {
        left -= joined;
        left <= MOST_BINS
    };
    neighbours.iter().position(fits).unwrap_or(63) as u32
}
