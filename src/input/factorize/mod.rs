//! Numbers distinct values in the order in which they first appear.

mod codes;
mod dictionary;
mod numbers;
mod records;
mod texts;

pub use self::codes::Factors;
pub use self::dictionary::Dictionary;
pub use self::numbers::numbers;
pub use self::records::records;
pub use self::texts::texts;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::column::Column;
    use crate::runtime::fault::Argument::Slot;
    use crate::runtime::fault::Fault;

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
