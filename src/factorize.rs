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

/// Hands out codes for keys that are equal when their `word` and their `text` are.
#[derive(Default)]
pub struct Dictionary {
    table: HashTable<(u64, u32)>,
    hasher: RandomState,
    /// Texts longer than a word, end to end, and where each code's text ends.
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Dictionary {
    #[inline(always)]
    pub fn number(&mut self, word: u64) -> Result<u32> {
        match self.table.find(self.hasher.hash_one(word), |entry| entry.0 == word) {
            Some(&(_, code)) => Ok(code),
            None => self.insert(word),
        }
    }

    /// A dictionary holds numbers or texts, never both.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) -> Result<u32> {
        let word = self.hasher.hash_one(text);
        let same = |&(other, code): &(u64, u32)| {
            let start = (code as usize).checked_sub(1).map_or(0, |i| self.ends[i]);
            other == word && self.text[start..self.ends[code as usize]] == *text
        };
        if let Some(&(_, code)) = self.table.find(self.hasher.hash_one(word), same) {
            return Ok(code);
        }
        memory::reserve(&mut self.text, text.len())?;
        memory::reserve(&mut self.ends, 1)?;
        self.text.extend_from_slice(text);
        self.ends.push(self.text.len());
        self.insert(word)
    }

    #[inline(never)]
    fn insert(&mut self, word: u64) -> Result<u32> {
        let code = self.table.len() as u32;
        let hash = |entry: &(u64, u32)| self.hasher.hash_one(entry.0);
        let bytes = self.table.len() * 2 * size_of::<(u64, u32)>();
        self.table.try_reserve(1, hash).map_err(|_| Fault::TooLarge { bytes })?;
        self.table.insert_unique(hash(&(word, code)), (word, code), hash);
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
    fn codes_follow_first_appearance() {
        let near = numbers(&Column::from_slice(&[5i64, 3, 5, 4], 1, Slot));
        let far = numbers(&Column::from_slice(&[0.0, 1e300, -0.0, 0.5], 1, Slot));
        for factors in [near, far, records(b"abcdabxy", 2)] {
            let factors = factors.unwrap();
            assert_eq!((factors.codes, factors.first_rows), (vec![0, 1, 0, 2], vec![0, 1, 3]));
        }
    }
}
