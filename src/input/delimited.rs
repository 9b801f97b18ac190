//! Columns out of plain delimited text. Anything else is declined, and left to a general parser.
//!
//! Text is plain if each line has the same number of cells, and quotes occur only around a whole
//! cell with no quote, separator or line feed inside.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u8x64};
use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::decimals;
use crate::runtime::simd;

/// Lines are taken about this many bytes at a time, so that each column finds them in the cache.
const STRIP_BYTES: usize = 16 << 10;

/// Strings in Arrow's layout.
#[derive(Debug, PartialEq)]
pub struct Texts {
    pub offsets: Vec<i32>,
    pub bytes: Vec<u8>,
}

impl Texts {
    fn new() -> Self {
        Self { offsets: vec![0], bytes: Vec::new() }
    }

    /// Gives the new string's index.
    fn push(&mut self, text: &[u8]) -> i32 {
        self.bytes.extend_from_slice(text);
        self.offsets.push(self.bytes.len() as i32);
        self.offsets.len() as i32 - 2
    }
}

/// Each row's index among the distinct cells, which are in order of appearance.
pub struct Coded<'a> {
    pub codes: Vec<i32>,
    pub distinct: Texts,
    of_text: HashMap<&'a [u8], i32, RandomState>,
    /// Most labels are one character, and need no hashing. Negative until seen.
    of_byte: Box<[i32; 256]>,
}

impl<'a> Coded<'a> {
    #[inline(always)]
    fn code(&mut self, cell: &'a [u8]) -> i32 {
        match *cell {
            [byte] if self.of_byte[usize::from(byte)] >= 0 => self.of_byte[usize::from(byte)],
            _ => self.hashed_code(cell),
        }
    }

    #[inline(never)]
    fn hashed_code(&mut self, cell: &'a [u8]) -> i32 {
        let code = *self.of_text.entry(cell).or_insert_with(|| self.distinct.push(cell));
        if let [byte] = *cell {
            self.of_byte[usize::from(byte)] = code;
        }
        code
    }
}

pub enum Cells<'a> {
    Numbers(Vec<f64>),
    Coded(Coded<'a>),
    Texts(Texts),
}

impl<'a> Cells<'a> {
    /// An empty column of the named kind, with room for so many rows.
    pub fn named(kind: &str, rows: usize) -> Option<Self> {
        Some(match kind {
            "numbers" => Self::Numbers(Vec::with_capacity(rows)),
            "coded" => Self::Coded(Coded {
                codes: Vec::with_capacity(rows),
                distinct: Texts::new(),
                of_text: HashMap::default(),
                of_byte: Box::new([-1; 256]),
            }),
            "texts" => Self::Texts(Texts::new()),
            _ => return None,
        })
    }

    fn extend(
        &mut self,
        text: &'a [u8],
        cells: impl ExactSizeIterator<Item = Range<usize>>,
    ) -> Option<()> {
        match self {
            Self::Numbers(numbers) => decimals::parse_all(text, cells, numbers)?,
            Self::Coded(coded) => {
                let mut codes = std::mem::take(&mut coded.codes);
                codes.extend(cells.map(|cell| coded.code(&text[cell])));
                coded.codes = codes;
            }
            Self::Texts(texts) => cells.for_each(|cell| _ = texts.push(&text[cell])),
        }
        Some(())
    }
}

/// Where the cells of some whole lines are.
#[derive(Default)]
struct Strip {
    /// Where each cell starts, then the length of the text. The rest is spare room.
    starts: Vec<u32>,
    cells: usize,
    lines: usize,
    quotes: usize,
}

impl Strip {
    fn index(&mut self, text: &[u8], separator: u8) {
        self.starts.resize(self.starts.len().max(text.len() + 71), 0);
        let (starts, mut cells, mut lines, mut quotes) = (&mut self.starts[1..], 0, 0, 0);
        let (whole, rest) = text.as_chunks::<64>();
        let mut last = [!separator | 0x80; 64];
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(simd::level(), simd => {
            for (first, part) in (1u32..).step_by(64).zip(whole.iter().chain([&last])) {
                let bytes = u8x64::load_array_ref(simd, part);
                let feeds = bytes.simd_eq(b'\n').to_bitmask();
                let mut ends = feeds | bytes.simd_eq(separator).to_bitmask();
                let count = ends.count_ones() as usize;
                // Writing past the last one costs less than a mispredicted branch.
                for some in starts[cells..cells + 70].as_chunks_mut::<10>().0 {
                    for start in some {
                        *start = first + ends.trailing_zeros();
                        ends &= ends.wrapping_sub(1);
                    }
                    if ends == 0 {
                        break;
                    }
                }
                cells += count;
                lines += feeds.count_ones() as usize;
                quotes += bytes.simd_eq(b'"').to_bitmask().count_ones() as usize;
            }
        });
        (self.cells, self.lines, self.quotes) = (cells, lines, quotes);
    }

    /// Every `step`th cell from the `first`, with its quotes.
    #[inline(always)]
    fn cells(&self, first: usize, step: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let starts = &self.starts[first..];
        (0..self.cells / step)
            .map(move |i| starts[i * step] as usize..starts[i * step + 1] as usize - 1)
    }

    fn is_plain(&self, text: &[u8], width: usize) -> bool {
        let is_even = Some(self.cells) == self.lines.checked_mul(width)
            && self.cells(width - 1, width).all(|last| text[last.end] == b'\n');
        // With one column, an empty line would pass for a row.
        let has_blank = || width == 1 && self.cells(0, 1).any(|cell| cell.is_empty());
        let quoted = || self.cells(0, 1).filter(|cell| is_quoted(&text[cell.clone()])).count();
        is_even && !has_blank() && (self.quotes == 0 || self.quotes == 2 * quoted())
    }
}

fn is_quoted(cell: &[u8]) -> bool {
    matches!(cell, [b'"', .., b'"'])
}

/// Adds the cells at each position to its column. Each line must end in a line feed.
///
/// Gives `None` if the text is not plain, or a cell among numbers is not a finite number.
pub fn read_plain<'a>(
    mut text: &'a [u8],
    separator: u8,
    width: usize,
    columns: &mut [(usize, Cells<'a>)],
) -> Option<()> {
    let fits = width > 0 && columns.iter().all(|(position, _)| *position < width);
    if !fits || !separator.is_ascii() || i32::try_from(text.len()).is_err() {
        return None;
    }
    let mut strip = Strip::default();
    while !text.is_empty() {
        let least = STRIP_BYTES.min(text.len() - 1);
        let more = text[least..].iter().position(|&byte| byte == b'\n')?;
        let lines = text.split_off(..=least + more)?;
        strip.index(lines, separator);
        if !strip.is_plain(lines, width) {
            return None;
        }
        for (position, column) in &mut *columns {
            let cells = strip.cells(*position, width);
            let inside = |cell: Range<usize>| {
                let quotes = usize::from(is_quoted(&lines[cell.clone()]));
                cell.start + quotes..cell.end - quotes
            };
            match strip.quotes {
                0 => column.extend(lines, cells)?,
                _ => column.extend(lines, cells.map(inside))?,
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<'a>(text: &'a str, kinds: &[&str]) -> Option<Vec<(usize, Cells<'a>)>> {
        let mut columns: Vec<_> =
            kinds.iter().map(|kind| Cells::named(kind, 0).unwrap()).enumerate().collect();
        read_plain(text.as_bytes(), b',', kinds.len(), &mut columns).map(|()| columns)
    }

    #[test]
    fn reads_each_kind_across_strips() {
        let text = "0.5,a,x\n\"-1e3\",\"bb\",\n2,\"a\",\"yz\"\n".repeat(1500);
        let columns = read(&text, &["numbers", "coded", "texts"]).unwrap();
        let [(_, Cells::Numbers(numbers)), (_, Cells::Coded(coded)), (_, Cells::Texts(texts))] =
            &columns[..]
        else {
            panic!("the kinds changed")
        };
        assert_eq!(*numbers, [0.5, -1e3, 2.0].repeat(1500));
        assert_eq!(coded.codes, [0, 1, 0].repeat(1500));
        assert_eq!(coded.distinct, Texts { offsets: vec![0, 1, 3], bytes: b"abb".to_vec() });
        assert_eq!(texts.offsets[..5], [0, 1, 1, 3, 4]);
        assert_eq!(texts.bytes, b"xyz".repeat(1500));
    }

    #[test]
    fn declines_what_is_not_plain() {
        let odd = ["1\n", "1,a,b\n", "1\n2,a,b\n", "\n", "1,a", "1,a\"b\n", "1,\"a\"\"\"\n"];
        let not_numbers = [",a\n", "nan,a\n", "1e999,a\n", "1 ,a\n", "\"1,2\"\n"];
        for line in odd.iter().chain(&not_numbers) {
            for before in 0..40 {
                let text = "1,a\n".repeat(before) + line;
                assert!(read(&text, &["numbers", "coded"]).is_none(), "{text:?}");
            }
        }
        assert!(read("a\n\nb\n", &["coded"]).is_none());
    }
}
