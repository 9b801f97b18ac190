//! Numbers distinct values in the order in which they first appear.

mod records;

use std::hash::BuildHasher;
use std::ops::Range;

use bytemuck::Pod;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

pub use self::records::records;
use crate::input::column::{BLOCK, Column, Dtype, Number};
use crate::input::labels::Window;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{memory, parallel};

/// A type of codes. Narrow ones are quicker, but a kernel is `Unsuited` if they are too few.
pub trait Code: Pod + Send + Sync + PartialEq {
    /// The number of codes, without the one that `UNKNOWN` becomes.
    const COUNT: usize;
    fn of(code: u32) -> Self;
}

macro_rules! code {
    ($($type:ty),*) => {$(
        impl Code for $type {
            const COUNT: usize = <$type>::MAX as usize;
            #[inline(always)]
            fn of(code: u32) -> Self {
                code as $type
            }
        }
    )*};
}
code!(u8, i32);

#[derive(Default)]
pub struct Factors<C = i32> {
    pub codes: Vec<C>,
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
        note_first_row(&mut self.first_rows, code, self.codes.len())?;
        if self.codes.len().is_multiple_of(1 << 16) {
            parallel::checkpoint()?;
        }
        self.codes.push(code as i32);
        Ok(())
    }
}

#[inline(always)]
fn note_first_row(first_rows: &mut Vec<i64>, code: u32, row: usize) -> Result<()> {
    if code as usize == first_rows.len() {
        memory::table_len::<u64>(&[code as usize])?;
        memory::reserve(first_rows, 1)?;
        first_rows.push(row as i64);
    }
    Ok(())
}

/// A number or a short text itself, or the hash of a long text; and a length.
type Fingerprint = (u64, u64, u32);

/// A fingerprint, and the text if it is long.
type Key<'t> = (Fingerprint, &'t [u8]);
/// Stands for a value that has no code yet.
const UNKNOWN: u32 = u32::MAX;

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
    pub fn text(&mut self, text: &[u8]) -> Result<u32> {
        self.code(self.key_of_text(text))
    }

    #[inline(always)]
    fn key_of_text<'t>(&self, text: &'t [u8]) -> Key<'t> {
        let len = text.len() as u32;
        if text.len() > SHORT_TEXT {
            return ((self.hasher.hash_one(text), text.len() as u64, len), text);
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
        ((head, tail, len), &[])
    }

    #[inline(always)]
    fn find(&self, (key, long_text): Key) -> u32 {
        for &(other, code) in self.table.iter_hash(self.hasher.hash_one((key.0, key.1))) {
            if other == key
                && (long_text.is_empty()
                    || self.text[self.starts[code as usize]..].starts_with(long_text))
            {
                return code;
            }
        }
        UNKNOWN
    }

    #[inline(always)]
    fn code(&mut self, key: Key) -> Result<u32> {
        match self.find(key) {
            UNKNOWN => self.insert(key.0, key.1),
            code => Ok(code),
        }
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

/// Works in rounds. Threads `look_up` a round's blocks among the values known so far, and then
/// `learn` gives the code of each row that was unknown, in order.
fn in_rounds<C: Code, K: Sync, S: Default>(
    rows: usize,
    mut known: K,
    look_up: impl Fn(&K, &mut S, Range<usize>, &mut [u32]) -> Result<()> + Sync,
    learn: impl Fn(&mut K, usize) -> Result<u32>,
) -> Result<Factors<C>> {
    const TASK_ROWS: usize = 1 << 15;
    let (mut codes, mut first_rows) = (memory::zeroed::<C>(rows)?, Vec::new());
    let mut start = 0;
    while start < rows {
        let end = rows.min(start + (4 * start).clamp(32, 1 << 21));
        let round = &mut codes[start..end];
        let tasks = parallel::split(start..end, TASK_ROWS).zip(round.chunks_mut(TASK_ROWS));
        let unknown = parallel::map(tasks, |(task, codes), state| {
            let (mut found, mut largest) = ([0; BLOCK], 0);
            for (block, codes) in parallel::split(task, BLOCK).zip(codes.chunks_mut(BLOCK)) {
                look_up(&known, state, block, &mut found[..codes.len()])?;
                largest = vectorized!(codes.iter_mut().zip(&found).fold(
                    largest,
                    |largest, (code, &found)| {
                        *code = C::of(found);
                        found.max(largest)
                    }
                ));
            }
            Ok(largest == UNKNOWN)
        })?;
        let tasks = (start..).step_by(TASK_ROWS).zip(round.chunks_mut(TASK_ROWS));
        for ((first, codes), _) in tasks.zip(unknown).filter(|(_, unknown)| *unknown) {
            parallel::checkpoint()?;
            for (row, code) in (first..).zip(codes).filter(|(_, code)| **code == C::of(UNKNOWN)) {
                let learned = learn(&mut known, row)?;
                if learned as usize >= C::COUNT {
                    return Err(Fault::Unsuited);
                }
                note_first_row(&mut first_rows, learned, row)?;
                *code = C::of(learned);
            }
        }
        start = end;
    }
    Ok(Factors { codes, first_rows })
}

/// Factorizes a numeric column. NaN is a fault, and the two zeros are one value.
pub fn numbers(column: &Column) -> Result<Factors> {
    match Window::exact(&[column], column.rows().max(256) * 2) {
        Ok(window) => within(window, column),
        Err(_) if column.all(|dtype| matches!(dtype, Dtype::F16 | Dtype::F32 | Dtype::F64)) => {
            hashed(column, |value: f64| (!value.is_nan()).then(|| (value + 0.0).to_bits()))
        }
        Err(_) => hashed(column, |value: i64| Some(value as u64)),
    }
}

/// For whole numbers close together, which index a table of their codes plus one.
fn within(window: Window, column: &Column) -> Result<Factors> {
    let look_up = |(table, _): &(Vec<u32>, u32), (): &mut (), block, codes: &mut [u32]| {
        window.read_into(column, block, codes)?;
        codes.iter_mut().for_each(|code| *code = table[*code as usize].wrapping_sub(1));
        Ok(())
    };
    let learn = |(table, count): &mut (Vec<u32>, u32), row| {
        let mut place = [0];
        window.read_into(column, row..row + 1, &mut place)?;
        let entry = &mut table[place[0] as usize];
        if *entry == 0 {
            *count += 1;
            *entry = *count;
        }
        Ok(*entry - 1)
    };
    in_rounds(column.rows(), (memory::zeroed(window.len)?, 0), look_up, learn)
}

fn hashed<T: Number>(column: &Column, word: impl Fn(T) -> Option<u64> + Sync) -> Result<Factors> {
    let key = |value| word(value).map(|word| ((word, 0, 0), &[][..]));
    let look_up = |known: &Dictionary, (): &mut (), block, codes: &mut [u32]| {
        for (code, &value) in codes.iter_mut().zip(column.read(block, 0, &mut [T::zeroed(); BLOCK]))
        {
            *code = key(value).map_or(UNKNOWN, |key| known.find(key));
        }
        Ok(())
    };
    let learn = |known: &mut Dictionary, row| {
        known.code(
            key(column.read(row..row + 1, 0, &mut [T::zeroed()])[0]).ok_or(column.fault(row, 0))?,
        )
    };
    in_rounds(column.rows(), Dictionary::default(), look_up, learn)
}

/// Factorizes any texts. A row without one is a fault.
pub fn texts<'t, C: Code>(
    rows: usize,
    text: impl Fn(usize) -> Option<&'t [u8]> + Sync,
) -> Result<Factors<C>> {
    let look_up = |known: &Dictionary, (): &mut (), block: Range<usize>, codes: &mut [u32]| {
        for (code, row) in codes.iter_mut().zip(block) {
            *code = text(row).map_or(UNKNOWN, |text| known.find(known.key_of_text(text)));
        }
        Ok(())
    };
    let learn = |known: &mut Dictionary, row| known.text(text(row).ok_or(Fault::Inconsistent)?);
    in_rounds(rows, Dictionary::default(), look_up, learn)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fault::Argument::Slot;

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
    fn threads_and_rounds_change_no_code() {
        let mut random = crate::runtime::random::Random::new(0, 0);
        let values: Vec<i64> = (1..150_000).map(|row| random.below(row / 50 + 1) as i64).collect();
        let mut seen = std::collections::HashMap::new();
        let code = |value| {
            let next = seen.len() as i32;
            *seen.entry(value).or_insert(next)
        };
        let want: Vec<i32> = values.iter().map(code).collect();
        let far: Vec<i64> = values.iter().map(|value| value << 40).collect();
        for values in [&values, &far] {
            assert_eq!(numbers(&Column::from_slice(values, 1, Slot)).unwrap().codes, want);
        }
        for width in [4, 8, 20, 32, 36, 41, 70] {
            let text: String = values.iter().map(|value| format!("{value:^width$}")).collect();
            assert_eq!(records::<i32>(text.as_bytes(), width).unwrap().codes, want);
            assert_eq!(records::<u8>(text.as_bytes(), width).err(), Some(Fault::Unsuited));
        }
    }

    #[test]
    fn a_byte_holds_255_codes() {
        let text: Vec<u8> = (0..=255).collect();
        assert_eq!(records::<u8>(&text[..255], 1).unwrap().codes, text[..255]);
        assert_eq!(records::<u8>(&text, 1).err(), Some(Fault::Unsuited));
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
