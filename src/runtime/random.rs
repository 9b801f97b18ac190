//! SplitMix64: a small generator whose streams are the same in every release.

pub struct Random(u64);

const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

impl Random {
    /// Both numbers are scrambled, so that neighbouring seeds share no stream.
    pub fn new(seed: u64, stream: u64) -> Self {
        Random(mix(mix(seed.wrapping_add(STEP)).wrapping_add(mix(stream))))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(STEP);
        mix(self.0)
    }

    /// Two draws below `bound` from one word; the second uses the bits that the first left.
    #[inline(always)]
    pub fn two_below(&mut self, bound: usize) -> [usize; 2] {
        let first = u128::from(self.bits()) * bound as u128;
        let second = u128::from(first as u64) * bound as u128;
        [(first >> 64) as usize, (second >> 64) as usize]
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.two_below(bound)[0]
    }
}
