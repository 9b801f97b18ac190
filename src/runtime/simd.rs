//! Run-time choice of vector instructions.
//!
//! Kernels keep a fixed number of lanes and never fuse a multiply with an add, so every level
//! gives the same bits.

use std::sync::LazyLock;

use fearless_simd::Level;

/// Compiles an expression once per instruction set and runs the best copy. What it calls must
/// be inlined to benefit. It captures by reference, so a loop that stores should first copy the
/// scalars that it reads, as a `move` closure does, or they are reloaded and nothing vectorises.
macro_rules! vectorized {
    ($body:expr) => {
        fearless_simd::dispatch!($crate::runtime::simd::level(), _ => $body)
    };
}

static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let best = Level::new();
    match std::env::var("BRISKMETRICS_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => best.as_avx2().map_or(best, Level::Avx2),
        _ => best,
    }
});

#[inline]
pub fn level() -> Level {
    *LEVEL
}

pub fn level_name() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",

        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "baseline",
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
