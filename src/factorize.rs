//! Numbers distinct values in the order in which they first appear.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::column::{BLOCK, Column, Dtype};
use crate::fault::{Fault, Result};
use crate::labels::Window;
use crate::{memory, parallel};

#[derive(Default)]
pub struct Factors {
    pub codes: Vec<i32>,
    /// For each code, the first row that has it.
    pub first_rows: Vec<i64>,
}

impl Factors {
    pub fn with_capacity(rows: usize) -> Result<Self> {
        let mut factors = Factors::default();
        memory::reserve(&mut factors.codes, rows)?;
        Ok(factors)
    }

    /// Appends a row. A new value must come with the next unused code.
    #[inline(always)]
    pub fn push(&mut self, code: u32) -> Result<()> {
        if code as usize == self.first_rows.len() {
            memory::table_len::<u64>(&[code as usize])?;
            memory::reserve(&mut self.first_rows, 1)?;
            self.first_rows.push(self.codes.len() as i64);
        }
        if self.codes.len().is_multiple_of(1 << 16) {
            parallel::checkpoint()?;
        }
        self.codes.push(code as i32);
        Ok(())
    }
}

/// A number or a short text itself, or the hash of a long text; and a length.
type Fingerprint = (u64, u64, u32);

/// Texts up to this long are their own fingerprint.
const SHORT_TEXT: usize = 16;

/// Hands out codes for numbers, or for texts.
#[derive(Default)]
pub struct Dictionary {
    table: HashTable<(Fingerprint, u32)>,
    hasher: RandomState,
    /// The long texts end to end, and where each code's text starts.
    text: Vec<u8>,
    starts: Vec<usize>,
}

impl Dictionary {
    #[inline(always)]
    pub fn number(&mut self, word: u64) -> Result<u32> {
        self.code((word, 0, 0), &[])
    }

    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) -> Result<u32> {
        let len = text.len() as u32;
        if text.len() > SHORT_TEXT {
            return self.code((self.hasher.hash_one(text), text.len() as u64, len), text);
        }
        // The two ends overlap, and together hold every byte.
        let (head, tail) = if let Some((head, tail)) = text.first_chunk().zip(text.last_chunk()) {
            (u64::from_ne_bytes(*head), u64::from_ne_bytes(*tail))
        } else if let Some((head, tail)) = text.first_chunk().zip(text.last_chunk()) {
            (u32::from_ne_bytes(*head).into(), u32::from_ne_bytes(*tail).into())
        } else {
            let byte = |at: usize| text.get(at).map_or(0, |&byte| u64::from(byte));
            (byte(0) | byte(text.len() / 2) << 8, byte(text.len().wrapping_sub(1)))
        };
        self.code((head, tail, len), &[])
    }

    #[inline(always)]
    fn code(&mut self, key: Fingerprint, long_text: &[u8]) -> Result<u32> {
        for &(other, code) in self.table.iter_hash(self.hasher.hash_one((key.0, key.1))) {
            if other == key
                && (long_text.is_empty()
                    || self.text[self.starts[code as usize]..].starts_with(long_text))
            {
                return Ok(code);
            }
        }
        self.insert(key, long_text)
    }

    #[inline(never)]
    fn insert(&mut self, key: Fingerprint, long_text: &[u8]) -> Result<u32> {
        let code = self.table.len() as u32;
        if !long_text.is_empty() {
            memory::reserve(&mut self.text, long_text.len())?;
            let missing = code as usize + 1 - self.starts.len();
            memory::reserve(&mut self.starts, missing)?;
            self.starts.resize(code as usize + 1, self.text.len());
            self.text.extend_from_slice(long_text);
        }
        let hash = |(key, _): &(Fingerprint, u32)| self.hasher.hash_one((key.0, key.1));
        let bytes = self.table.len() * 2 * size_of::<(Fingerprint, u32)>();
        self.table.try_reserve(1, hash).map_err(|_| Fault::TooLarge { bytes })?;
        self.table.insert_unique(hash(&(key, code)), (key, code), hash);
        Ok(code)
    }
}

/// Factorizes a numeric column. NaN is a fault, and the two zeros are one value.
pub fn numbers(column: &Column) -> Result<Factors> {
    let rows = column.rows();
    let mut factors = Factors::with_capacity(rows)?;
    if let Ok(window) = Window::exact(&[column], rows.max(256) * 2) {
        let mut next_code = memory::zeroed::<u32>(window.len)?;
        let mut offsets = [0; BLOCK];
        for block in parallel::split(0..rows, BLOCK) {
            for &mut offset in window.read(column, block, &mut offsets)? {
                let after = &mut next_code[offset as usize];
                if *after == 0 {
                    *after = factors.first_rows.len() as u32 + 1;
                }
                factors.push(*after - 1)?;
            }
        }
        return Ok(factors);
    }
    let floats = column.all(|dtype| matches!(dtype, Dtype::F16 | Dtype::F32 | Dtype::F64));
    let mut dictionary = Dictionary::default();
    let (mut reals, mut integers) = ([0.0; BLOCK], [0i64; BLOCK]);
    for block in parallel::split(0..rows, BLOCK) {
        if floats {
            for (row, &value) in block.clone().zip(column.read::<f64>(block, 0, &mut reals)) {
                if value.is_nan() {
                    return Err(column.fault(row, 0));
                }
                factors.push(dictionary.number((value + 0.0).to_bits())?)?;
            }
        } else {
            for &value in column.read(block, 0, &mut integers) {
                factors.push(dictionary.number(value as u64)?)?;
            }
        }
    }
    Ok(factors)
}

/// Factorizes fixed-width records, such as the items of a NumPy string array.
pub fn records(bytes: &[u8], width: usize) -> Result<Factors> {
    let mut factors = Factors::with_capacity(bytes.len() / width)?;
    let mut dictionary = Dictionary::default();
    for record in bytes.chunks_exact(width) {
        factors.push(dictionary.text(record)?)?;
    }
    Ok(factors)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Argument::Slot;

    #[test]
    fn every_byte_of_a_text_counts() {
        let mut dictionary = Dictionary::default();
        let texts = || {
            (0..40).flat_map(|len| {
                (0..=len).map(move |at| (0..len).map(|i| u8::from(i == at)).collect::<Vec<_>>())
            })
        };
        for _ in 0..2 {
            assert!(texts().zip(0..).all(|(text, code)| dictionary.text(&text) == Ok(code)));
        }
    }

    #[test]
    fn codes_follow_first_appearance() {
        let near = numbers(&Column::from_slice(&[5i64, 3, 5, 4], 1, Slot));
        let far = numbers(&Column::from_slice(&[0.0, 1e300, -0.0, 0.5], 1, Slot));
        for factors in [near, far, records(b"abcdabxy", 2)] {
            let factors = factors.unwrap();
            assert_eq!((factors.codes, factors.first_rows), (vec![0, 1, 0, 2], vec![0, 1, 3]));
        }
    }
}
