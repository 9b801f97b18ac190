//! The lines of TREC's qrels and run files, and of BEIR's qrels.

use std::ops::Range;

use super::table::{Entry, Piece, checked_value};
use crate::runtime::fault::{Argument, Fault, Result};
use crate::runtime::{memory, parallel};

const PIECE_BYTES: usize = 1 << 20;

/// How many fields a line has, and which are the document and its value. The query comes first.
#[derive(Clone, Copy)]
pub struct Format {
    pub fields: usize,
    pub document: usize,
    pub value: usize,
    pub is_grade: bool,
}

/// The pieces of `text` from the byte `start` on. Blank lines are skipped, and so are comments,
/// whose first field is a lone `#`.
///
/// A fault's row is the first byte of the bad line. Its column is the bad field, or the number of
/// fields if the line has another number.
pub fn parse(text: &[u8], start: usize, format: Format) -> Result<Vec<Piece>> {
    let line_start = |at: usize| match at == start {
        true => at,
        false => text[at - 1..].iter().position(|&b| b == b'\n').map_or(text.len(), |n| at + n),
    };
    let mut cuts = Vec::new();
    memory::reserve(&mut cuts, text.len() / PIECE_BYTES + 2)?;
    cuts.push(start.min(text.len()));
    while let Some(&last) = cuts.last().filter(|&&last| last < text.len()) {
        cuts.push(line_start((last + PIECE_BYTES).min(text.len())));
    }
    parallel::map(cuts.array_windows(), |&[start, end], ()| lines(&text[..end], start, format))
}

fn lines(text: &[u8], mut at: usize, format: Format) -> Result<Piece> {
    let (mut piece, mut last_query) = (Piece::default(), &text[..0]);
    piece.reserve((text.len() - at) / 32)?;
    while at < text.len() {
        let (row, mut count) = (at, 0);
        let fault = |column| Fault::Value { argument: Argument::Truth, row, column };
        let (mut query, mut document, mut value) = (0..0, 0..0, 0..0);
        while let Some(field) = next_field(text, &mut at) {
            match count {
                0 => query = field,
                _ if count == format.document => document = field,
                _ if count == format.value => value = field,
                _ => {}
            }
            count += 1;
        }
        if count == 0 || text[query.clone()] == *b"#" {
            continue;
        }
        if count != format.fields {
            return Err(fault(format.fields));
        }
        let number = str::from_utf8(&text[value]).ok().and_then(|value| value.parse().ok());
        let value = number.and_then(|number| checked_value(number, format.is_grade));
        if text[query.clone()] != *last_query {
            last_query = &text[query.clone()];
            piece.begin(query)?;
        }
        piece.push(Entry::new(document, value.ok_or(fault(format.value))?)?)?;
    }
    Ok(piece)
}

/// Moves past the line's next field and returns it, or moves past the end of the line.
#[inline(always)]
fn next_field(text: &[u8], at: &mut usize) -> Option<Range<usize>> {
    while text.get(*at)?.is_ascii_whitespace() {
        *at += 1;
        if text[*at - 1] == b'\n' {
            return None;
        }
    }
    let start = *at;
    *at += text[start..].iter().position(u8::is_ascii_whitespace).unwrap_or(text.len() - start);
    Some(start..*at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::trec::table::Table;

    const QRELS: Format = Format { fields: 4, document: 2, value: 3, is_grade: true };

    #[test]
    fn no_line_is_lost_between_pieces() {
        let text: String = (0..200_000).map(|i| format!("q{} 0\td{i} 1\r\n", i % 7)).collect();
        let text = text.trim_end().as_bytes();
        let table = Table::new(text, parse(text, 0, QRELS).unwrap()).unwrap();
        assert_eq!(table.queries.iter().map(|query| query.size()).sum::<usize>(), 200_000);
        assert!(table.queries.len() == 7 && table.first_repeat(text).unwrap().is_none());
    }

    #[test]
    fn a_fault_names_the_line_and_the_field() {
        let fault = |row, column| Some(Fault::Value { argument: Argument::Truth, row, column });
        assert_eq!(parse(b"q 0 a 1\n\nq 0 b 1.5", 0, QRELS).err(), fault(9, 3));
        assert_eq!(parse(b"# note\nq 0 b", 0, QRELS).err(), fault(7, 4));
    }
}
