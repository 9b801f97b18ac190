//! How the lines of a text begin, which tells a reader whether any needs a closer look.

use fearless_simd::{dispatch, prelude::*, u8x64};

use crate::runtime::simd;

/// Whether the text is ASCII without a carriage return, and so needs no conversion.
pub fn is_plain_ascii(text: &[u8]) -> bool {
    let odd_bit = |byte: u8| byte | if byte == b'\r' { 0x80 } else { 0 };
    vectorized!(text.iter().fold(0, |bits, &byte| bits | odd_bit(byte)) < 0x80)
}

/// The number of line feeds, and the distinct bytes that start a line.
pub fn line_starts(text: &[u8]) -> (usize, Vec<u8>) {
    let (mut feeds, mut starts) = (0, [false; 256]);
    let mut note = |at: usize| {
        if let Some(&byte) = text.get(at) {
            starts[usize::from(byte)] = true;
        }
    };
    note(0);
    dispatch!(simd::level(), simd => {
        for (first, part) in (0..).step_by(64).zip(text.chunks(64)) {
            let mut places = match part.first_chunk() {
                Some(bytes) => u8x64::load_array_ref(simd, bytes).simd_eq(b'\n').to_bitmask(),
                None => part.iter().rev().fold(0, |places, &byte| places << 1 | u64::from(byte == b'\n')),
            };
            feeds += places.count_ones() as usize;
            // Noting the first line again costs less than a mispredicted branch.
            for _ in 0..2 {
                let next = first + places.trailing_zeros() as usize + 1;
                note(std::hint::select_unpredictable(places != 0, next, 0));
                places &= places.wrapping_sub(1);
            }
            while places != 0 {
                note(first + places.trailing_zeros() as usize + 1);
                places &= places - 1;
            }
        }
    });
    (feeds, (0..=255).filter(|&byte| starts[usize::from(byte)]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_an_odd_byte_wherever_it_is() {
        for len in 0..200 {
            let text = "a\n".repeat(len);
            assert!(is_plain_ascii(text.as_bytes()));
            for odd in ["\r", "é"] {
                assert!(!is_plain_ascii(format!("{text}{odd}{text}").as_bytes()));
            }
        }
    }

    #[test]
    fn finds_a_line_wherever_it_starts() {
        assert_eq!(line_starts(b""), (0, vec![]));
        for len in 1..200 {
            let text = format!("{}\n#b\n\n", "a".repeat(len));
            assert_eq!(line_starts(text.as_bytes()), (3, b"\n#a".to_vec()));
        }
    }
}
