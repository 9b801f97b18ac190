//! Decimal text as the nearest float.
//!
//! Scores are printed with 16 to 18 digits, at random. A general parser mispredicts where they
//! end, so plain decimals are read here from their end, without a branch on their length.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*, u8x32, u16x16, u32x8, u64x4};

use crate::runtime::simd;

/// The most digits after the point that the quick way reads.
const PLACES: usize = 24;
/// The most bytes.
const WINDOW: usize = 32;

/// For each number of places, the leading 64 bits of ten to minus that power, and their exponent.
const TENTHS: [(u64, i32); PLACES + 1] = {
    let (mut table, mut places) = ([(1 << 63, -63); PLACES + 1], 1);
    while places <= PLACES {
        let fives = 5u128.pow(places as u32);
        let bits = 64 + fives.ilog2();
        table[places] = (((1 << bits) / fives) as u64, -(bits as i32) - places as i32);
        places += 1;
    }
    table
};

/// A window of this from `count` on keeps that many last bytes of another.
const KEEP: [u8; 2 * WINDOW] = {
    let mut bytes = [0; 2 * WINDOW];
    bytes.split_at_mut(WINDOW).1.copy_from_slice(&[0xff; WINDOW]);
    bytes
};

/// `digits / 10^places`, and a sign.
struct Decimal {
    digits: u64,
    places: usize,
    is_negative: bool,
}

/// Appends the number in each cell of `text`. Gives `None` if one is not a finite number.
///
/// The text before a cell is looked at, but makes no difference.
pub fn parse_all(
    text: &[u8],
    cells: impl ExactSizeIterator<Item = Range<usize>>,
    numbers: &mut Vec<f64>,
) -> Option<()> {
    let first = numbers.len();
    numbers.resize(first + cells.len(), 0.0);
    dispatch!(simd::level(), simd => {
        for (number, cell) in numbers[first..].iter_mut().zip(cells) {
            *number = match plain_decimal(simd, text, cell.clone()).and_then(nearest) {
                Some(value) => value,
                None => any_number(&text[cell])?,
            };
        }
        Some(())
    })
}

#[inline(never)]
fn any_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|number: &f64| number.is_finite())
}

/// Reads what is like `-12.345`, with up to 19 significant digits.
#[inline(always)]
fn plain_decimal<S: Simd>(simd: S, text: &[u8], cell: Range<usize>) -> Option<Decimal> {
    let window: &[u8; WINDOW + 1] = text.get(..cell.end)?.last_chunk()?;
    let is_negative = *text.get(cell.start)? == b'-';
    let len = (cell.end - cell.start).wrapping_sub(is_negative.into());
    if !(1..=WINDOW).contains(&len) {
        return None;
    }
    let keep = |count: usize| u8x32::from_slice(simd, &KEEP[count..][..WINDOW]);
    let mut digits = (u8x32::from_slice(simd, &window[1..]) ^ b'0') & keep(len);
    let others = digits.simd_gt(9).to_bitmask() as u32;
    let mut places = 0;
    if others != 0 {
        places = others.leading_zeros() as usize;
        if !others.is_power_of_two()
            || len == 1
            || places > PLACES
            || window[WINDOW - places] != b'.'
        {
            return None;
        }
        // The digits before the point move up to take its place.
        let moved = (u8x32::from_slice(simd, &window[..WINDOW]) ^ b'0') & keep(len - 1);
        digits = moved ^ ((moved ^ digits) & keep(places));
    }
    Some(Decimal { digits: joined(digits)?, places, is_negative })
}

/// The number that these digits spell, if it is below 1e19.
#[inline(always)]
fn joined<S: Simd>(digits: u8x32<S>) -> Option<u64> {
    // In each lane the low half holds the earlier digits.
    let twos = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let fours = (twos.bitcast::<u32x8<S>>() * (100 << 16 | 1)) >> 16;
    let scales = u32x8::from_slice(digits.simd, &[10_000, 1, 10_000, 1, 10_000, 1, 10_000, 1]);
    let scaled = (fours * scales).bitcast::<u64x4<S>>();
    let [excess, high, middle, low] = ((scaled & 0xffff_ffff) + (scaled >> 32)).to_array();
    (excess == 0 && high < 1000).then(|| high * 10u64.pow(16) + middle * 10u64.pow(8) + low)
}

/// The nearest float, unless the decimal is close to a tie.
#[inline(always)]
fn nearest(Decimal { digits, places, is_negative }: Decimal) -> Option<f64> {
    let sign = u64::from(is_negative) << 63;
    if digits == 0 {
        return Some(f64::from_bits(sign));
    }
    let ((tenths, exponent), shift) = (TENTHS[places], digits.leading_zeros());
    let product = ((u128::from(digits << shift) * u128::from(tenths)) >> 64) as u64;
    // Both truncations lose under one unit. So after this shift, by at most one bit, the true
    // value is less than four units higher.
    let spare = product.leading_zeros();
    let (significand, dropped) = (product << spare >> 11, product << spare & 0x7ff);
    if (0x400 - 4..=0x400).contains(&dropped) {
        return None;
    }
    // One less than the biased exponent, since the significand's leading bit adds to it.
    let exponent = exponent + 64 + 63 - (shift + spare) as i32 + 1022;
    Some(f64::from_bits(sign | (((exponent as u64) << 52) + significand + (dropped >> 10))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::Random;

    fn parse(text: &[u8], cell: Range<usize>) -> Option<f64> {
        let mut numbers = Vec::new();
        parse_all(text, std::iter::once(cell), &mut numbers).map(|()| numbers[0])
    }

    /// Checks the cell against the standard library, and says whether it was read the quick way.
    fn check(cell: &str) -> bool {
        let text = format!("99999999999999999999999.99999e-,\u{ff}999{cell}");
        let (text, place) = (text.as_bytes(), text.len() - cell.len()..text.len());
        let expected = cell.parse().ok().filter(|x: &f64| x.is_finite()).map(f64::to_bits);
        assert_eq!(parse(text, place.clone()).map(f64::to_bits), expected, "{cell}");
        assert_eq!(parse(cell.as_bytes(), 0..cell.len()).map(f64::to_bits), expected, "{cell}");
        dispatch!(simd::level(), simd => plain_decimal(simd, text, place).and_then(nearest).is_some())
    }

    #[test]
    fn printed_floats_come_back() {
        let mut random = Random::new(1, 0);
        let mut draw = || random.below(1 << 30) as f64 / (1 + random.below(1 << 30)) as f64;
        let quick = (0..20_000).filter(|_| check(&draw().to_string())).count();
        assert!(quick > 19_500);
    }

    #[test]
    fn any_digits_round_to_the_nearest() {
        let mut random = Random::new(2, 0);
        for _ in 0..50_000 {
            let (zeros, digits) = (random.below(9), 1 + random.below(21));
            let mut cell = "0".repeat(zeros);
            cell.extend((0..digits).map(|_| char::from(b'0' + random.below(10) as u8)));
            cell.insert(random.below(cell.len().min(20)) + 1, '.');
            check(&cell);
            check(&format!("-{cell}"));
        }
    }

    #[test]
    fn ties_round_to_even() {
        for whole in (1u64 << 52)..(1 << 52) + 200 {
            for cell in [format!("{whole}.5"), format!("{whole}.499"), format!("{whole}.501")] {
                check(&cell);
            }
            check(&(2 * whole + 1).to_string());
        }
    }

    #[test]
    fn other_spellings_are_read_or_refused() {
        let numbers = "0 -0 -0.0 1. .5 +1 1e3 1.5E-7 007 0.5 1.0 18446744073709551616 1e-999";
        let others = "- . -. --1 1.2.3 1.5x 1.: 1./ 0.1é 1e 0x1 1_0 nan inf 1e999";
        for cell in numbers.split(' ').chain(others.split(' ')).chain(["", " 1", "1.0 "]) {
            check(cell);
        }
    }
}
