//! Codes for numbers.

use super::codes::{Factors, UNKNOWN, in_rounds};
use super::dictionary::Dictionary;
use crate::input::column::{BLOCK, Column, Dtype, Number};
use crate::input::labels::Window;
use crate::runtime::fault::Result;
use crate::runtime::memory;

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
