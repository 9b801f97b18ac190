//! Records of a fixed width. Labels are few, so each thread remembers those that it met lately.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*, u8x32};

use super::codes::{Code, Factors, in_rounds};
use super::dictionary::Dictionary;
use super::texts::texts;
use crate::runtime::fault::Result;
use crate::runtime::simd;

const RECENT: usize = 1024;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Entry {
    /// A record, and at the end its code.
    record: [[u8; 32]; 2],
}

impl Entry {
    const CODE: Range<usize> = 60..64;

    #[inline(never)]
    fn recalled(known: &Dictionary, record: &[u8]) -> Self {
        let mut entry = Entry { record: [[0; 32]; 2] };
        let bytes = entry.record.as_flattened_mut();
        bytes[..record.len()].copy_from_slice(record);
        bytes[Self::CODE].copy_from_slice(&known.find(known.key_of_text(record)).to_ne_bytes());
        entry
    }

    #[inline(always)]
    fn code(&self) -> u32 {
        bytemuck::pod_read_unaligned(&self.record.as_flattened()[Self::CODE])
    }
}

/// Factorizes fixed-width records, such as the items of a NumPy string array.
pub fn records<C: Code>(bytes: &[u8], width: usize) -> Result<Factors<C>> {
    match width {
        8..=16 => records_of::<C, 2>(bytes, width),
        17..=24 => records_of::<C, 3>(bytes, width),
        25..=32 => records_of::<C, 4>(bytes, width),
        33..=40 => records_of::<C, 5>(bytes, width),
        41..=48 => records_of::<C, 6>(bytes, width),
        _ => texts(bytes.len() / width, |row| Some(&bytes[row * width..][..width])),
    }
}

/// Records that `N` words cover, of which the last may overlap.
fn records_of<C: Code, const N: usize>(bytes: &[u8], width: usize) -> Result<Factors<C>> {
    if bytes.len() / width < 8 * RECENT {
        return texts(bytes.len() / width, |row| Some(&bytes[row * width..][..width]));
    }
    let look_up = |known: &Dictionary,
                   (recent, missed): &mut (Vec<Entry>, bool),
                   block: Range<usize>,
                   codes: &mut [u32]| {
        let (records, width) = (&bytes[block.start * width..], width.clamp(8 * (N - 1), 8 * N));
        if recent.is_empty() {
            // Any real record will do for an entry that is not in use.
            recent.resize(RECENT, Entry::recalled(known, &bytes[..width]));
        }
        let recent = &mut recent[..RECENT];
        if !*missed
            && dispatch!(simd::level(), simd => all_recent::<_, N>(simd, recent, records, width, codes))
        {
            return Ok(());
        }
        *missed = false;
        for (code, record) in codes.iter_mut().zip(records.chunks_exact(width)) {
            let words = words_of::<N>(record);
            let entry = &mut recent[place_of(words)];
            let remembered = words_of::<N>(&entry.record.as_flattened()[..width]);
            if (0..N).any(|at| remembered[at] != words[at]) {
                (*entry, *missed) = (Entry::recalled(known, record), true);
            }
            *code = entry.code();
        }
        Ok(())
    };
    let learn = |known: &mut Dictionary, row| known.text(&bytes[row * width..][..width]);
    in_rounds(bytes.len() / width, Dictionary::default(), look_up, learn)
}

/// Writes the codes of the first records, and says whether all were recent. It has no branch, so
/// more rows are under way at once.
#[inline(always)]
fn all_recent<S: Simd, const N: usize>(
    simd: S,
    recent: &[Entry],
    mut records: &[u8],
    width: usize,
    codes: &mut [u32],
) -> bool {
    let (recent, width) = (&recent[..RECENT], width.clamp(8 * (N - 1), 8 * N));
    let mut differences = [u8x32::splat(simd, 0); 2];
    for code in codes {
        // Whole vectors reach into the next records. What differs there is ignored below.
        let Some(bytes) = records.first_chunk::<64>() else { return false };
        simd::prefetch(bytes.as_ptr().wrapping_add(2048));
        let entry = &recent[place_of(words_of::<N>(&bytes[..width]))];
        for half in 0..N.div_ceil(4) {
            differences[half] |= u8x32::from_slice(simd, &bytes[32 * half..][..32])
                ^ u8x32::from_slice(simd, &entry.record[half]);
        }
        (*code, records) = (entry.code(), &records[width..]);
    }
    let [low, high] = differences;
    low.combine(high).simd_ne(0).to_bitmask() << (64 - width) == 0
}

#[inline(always)]
fn words_of<const N: usize>(record: &[u8]) -> [u64; N] {
    let start = |word: usize| if word < N - 1 { 8 * word } else { record.len() - 8 };
    std::array::from_fn(|word| bytemuck::pod_read_unaligned(&record[start(word)..][..8]))
}

#[inline(always)]
fn place_of<const N: usize>(words: [u64; N]) -> usize {
    let mixed = words.iter().fold(0u64, |mixed, word| mixed.rotate_left(7).wrapping_add(*word));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_record_may_differ_in_any_byte() {
        for (width, at) in
            [8, 13, 24, 32, 33, 48].into_iter().flat_map(|w| (0..w).map(move |at| (w, at)))
        {
            let (mut bytes, row) = (vec![b'a'; width * 9 * RECENT], 8 * RECENT + at);
            bytes[row * width + at] = b'b';
            let factors = records::<u8>(&bytes, width).unwrap();
            assert_eq!(factors.first_rows, [0, row as i64]);
            assert_eq!(factors.codes.iter().filter(|&&code| code != 0).count(), 1);
        }
    }
}
