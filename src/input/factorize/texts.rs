//! Codes for texts of any length.

use std::ops::Range;

use super::codes::{Code, Factors, UNKNOWN, in_rounds};
use super::dictionary::Dictionary;
use crate::runtime::fault::{Fault, Result};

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
