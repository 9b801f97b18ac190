//! A hash table from numbers or texts to their codes.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::codes::UNKNOWN;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::memory;

/// A number or a short text itself, or the hash of a long text; and a length.
type Fingerprint = (u64, u64, u32);

/// A fingerprint, and the text if it is long.
type Key<'t> = (Fingerprint, &'t [u8]);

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
    pub(super) fn key_of_text<'t>(&self, text: &'t [u8]) -> Key<'t> {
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
    pub(super) fn find(&self, (key, long_text): Key) -> u32 {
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
    pub(super) fn code(&mut self, key: Key) -> Result<u32> {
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
