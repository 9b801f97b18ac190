//! The occupied cells of the table of two labelings, which need have no label in common.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::input::column::{BLOCK, Block, Column};
use crate::input::labels::Window;
use crate::input::rows::{Rows, combine};
use crate::reduce::counts::tally;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel};

/// A slot, a true label, a predicted label, and the number of rows that have all three.
pub type Cell = [i64; 4];
pub const SLOT: usize = 0;
pub const COUNT: usize = 3;

/// Rows that are sorted at once, where a full table would be too large.
const RUN_ROWS: usize = 1 << 18;
const DIGIT_BITS: u32 = 14;

pub struct Table {
    /// The true and the predicted labels that occur, ascending.
    pub labels: [Vec<i64>; 2],
    /// Ascending, with each label as its place in `labels`.
    pub cells: Vec<Cell>,
}

pub struct Labelings<'a> {
    /// The true and the predicted labels, each with a bound if they are known to be codes.
    pub sides: [(&'a Column<'a>, Option<usize>); 2],
    pub slots: Option<(&'a Column<'a>, usize)>,
    /// How many rows each row stands for, when the cells of several tables are merged.
    pub counts: Option<&'a Column<'a>>,
}

#[derive(Clone, Copy, Zeroable)]
struct Entry {
    /// Slot, true label and predicted label, each within its window.
    place: [u32; 3],
    count: i64,
}

impl Labelings<'_> {
    fn rows(&self) -> usize {
        self.sides[0].0.rows()
    }

    pub fn table(&self) -> Result<Table> {
        let others = self.slots.map(|(column, _)| column).into_iter().chain(self.counts);
        let mut columns = self.sides.iter().map(|&(column, _)| column).chain(others);
        require(columns.all(|column| column.rows() == self.rows() && column.width() == 1))?;
        let slots = self.slots.map_or(1, |(_, count)| count);
        require(self.rows() > 0 && (1..=1 << 30).contains(&slots))?;
        self.with_window(0, |truth| {
            self.with_window(1, |prediction| {
                let windows = [Window::from_zero(slots), truth, prediction];
                let size = slots.saturating_mul(truth.len).saturating_mul(prediction.len);
                let is_small = size <= (4 * self.rows()).clamp(1 << 10, 1 << 22);
                let entries = match self.counts {
                    None if is_small => self.counted(windows, size)?,
                    _ => self.sorted(windows)?,
                };
                compacted(&entries, [truth, prediction])
            })
        })
    }

    fn with_window(&self, side: usize, scan: impl Fn(Window) -> Result<Table>) -> Result<Table> {
        match self.sides[side] {
            (_, Some(size)) => {
                require(size <= 1 << 30).and_then(|()| scan(Window::from_zero(size)))
            }
            (column, None) => Window::fit(&[column], (2 * self.rows()).max(1 << 10), scan),
        }
    }

    /// The slots are left as they are if there are none.
    fn read(
        &self,
        windows: [Window; 3],
        block: Range<usize>,
        [slots, truth, prediction]: [&mut Block<u32>; 3],
    ) -> Result<()> {
        if let Some((column, _)) = self.slots {
            windows[0].read(column, block.clone(), slots)?;
        }
        let truth = windows[1].read(self.sides[0].0, block.clone(), truth);
        both(truth, windows[2].read(self.sides[1].0, block, prediction)).map(|_| ())
    }

    /// By a full table of `size` cells.
    fn counted(&self, windows: [Window; 3], size: usize) -> Result<Vec<Entry>> {
        let [_, height, width] = windows.map(|window| window.len);
        let locate = |block: Range<usize>, [cells]: &mut [Block<u32>; 1]| {
            let (len, mut truth, mut prediction) = (block.len(), [0; BLOCK], [0; BLOCK]);
            if self.slots.is_some() {
                self.read(windows, block, [cells, &mut truth, &mut prediction])?;
                combine(&mut cells[..len], height, &truth);
            } else {
                self.read(windows, block, [&mut truth, cells, &mut prediction])?;
            }
            combine(&mut cells[..len], width, &prediction);
            Ok(())
        };
        let columns = self.sides.map(|(column, _)| column);
        let table = tally::<i64, 1>(columns, &Rows::default(), size, locate)?;
        let mut entries = Vec::new();
        memory::reserve(&mut entries, table.iter().filter(|&&count| count > 0).count())?;
        for (line, counts) in table.chunks(width).enumerate() {
            let (slot, truth) = ((line / height) as u32, (line % height) as u32);
            let occupied = (0..).zip(counts).filter(|&(_, &count)| count > 0);
            entries.extend(occupied.map(|(at, &count)| Entry { place: [slot, truth, at], count }));
        }
        Ok(entries)
    }

    /// By sorting runs of rows and merging them, in memory that follows the occupied cells.
    fn sorted(&self, windows: [Window; 3]) -> Result<Vec<Entry>> {
        // Each run is over twice as long as the next, so that an entry is merged only a few times.
        let mut runs: Vec<Vec<Entry>> = Vec::new();
        let keep = |mut run: Vec<Entry>| {
            while let Some(earlier) = runs.pop_if(|earlier| earlier.len() <= 2 * run.len()) {
                run = merged(&earlier, &run)?;
            }
            runs.push(run);
            Ok(())
        };
        let run_rows = self.rows().div_ceil(self.rows().div_ceil(RUN_ROWS));
        let tasks = parallel::split(0..self.rows(), run_rows);
        parallel::in_order(tasks, |rows, spare| self.sorted_run(windows, rows, spare), keep)?;
        let last = runs.pop().unwrap_or_default();
        runs.iter().rev().try_fold(last, |later, earlier| merged(earlier, &later))
    }

    fn sorted_run(
        &self,
        windows: [Window; 3],
        rows: Range<usize>,
        [entries, spare]: &mut [Vec<Entry>; 2],
    ) -> Result<Vec<Entry>> {
        let mut entries = memory::scratch(entries, rows.len())?;
        let mut spare = memory::scratch(spare, rows.len())?;
        let (mut places, mut counts) = ([[0; BLOCK]; 3], [1; BLOCK]);
        for (block, entries) in parallel::split(rows, BLOCK).zip(entries.chunks_mut(BLOCK)) {
            self.read(windows, block.clone(), places.each_mut())?;
            let counts = match self.counts {
                Some(column) => column.read(block, 0, &mut counts),
                None => &counts,
            };
            for (row, (entry, &count)) in entries.iter_mut().zip(counts).enumerate() {
                *entry = Entry { place: [places[0][row], places[1][row], places[2][row]], count };
            }
        }
        for field in (0..3).rev() {
            let bits = windows[field].len.next_power_of_two().ilog2();
            let digit_bits = bits.div_ceil(bits.div_ceil(DIGIT_BITS).max(1));
            for shift in (0..bits).step_by(digit_bits.max(1) as usize) {
                let digit = |entry: &Entry| (entry.place[field] >> shift) as usize;
                sort_by_digit(entries, spare, 1 << digit_bits, digit);
                std::mem::swap(&mut entries, &mut spare);
            }
        }
        let cells = || entries.chunk_by(|a, b| a.place == b.place);
        let mut run = Vec::new();
        memory::reserve(&mut run, cells().count())?;
        let total = |alike: &[Entry]| alike.iter().fold(0i64, |n, e| n.saturating_add(e.count));
        run.extend(cells().map(|alike| Entry { count: total(alike), ..alike[0] }));
        Ok(run)
    }
}

/// One stable pass of a radix sort. `digits` is a power of two, and higher bits are ignored.
fn sort_by_digit(from: &[Entry], to: &mut [Entry], digits: usize, digit: impl Fn(&Entry) -> usize) {
    let mut starts = vec![0u32; digits];
    from.iter().for_each(|entry| starts[digit(entry) & (digits - 1)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for entry in from {
        let start = &mut starts[digit(entry) & (digits - 1)];
        to[*start as usize] = *entry;
        *start += 1;
    }
}

fn merged(mut left: &[Entry], mut right: &[Entry]) -> Result<Vec<Entry>> {
    let key = |entry: &Entry| entry.place.iter().fold(0, |key, &at| key << 32 | u128::from(at));
    let mut all = Vec::new();
    memory::reserve(&mut all, left.len() + right.len())?;
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        // Without branches, which would be mispredicted half of the time.
        let (from_left, from_right) = (key(a) <= key(b), key(b) <= key(a));
        let count =
            (a.count * i64::from(from_left)).saturating_add(b.count * i64::from(from_right));
        all.push(Entry { place: std::hint::select_unpredictable(from_left, a, b).place, count });
        (left, right) = (&left[usize::from(from_left)..], &right[usize::from(from_right)..]);
    }
    all.extend_from_slice(left);
    all.extend_from_slice(right);
    Ok(all)
}

/// Renumbers each side's labels, without those of its window that do not occur.
fn compacted(entries: &[Entry], windows: [Window; 2]) -> Result<Table> {
    let mut places = [memory::zeroed::<u32>(windows[0].len)?, memory::zeroed(windows[1].len)?];
    for &Entry { place: [_, truth, prediction], .. } in entries {
        (places[0][truth as usize], places[1][prediction as usize]) = (1, 1);
    }
    let mut labels = [Vec::new(), Vec::new()];
    for ((places, labels), window) in places.iter_mut().zip(&mut labels).zip(windows) {
        memory::reserve(labels, places.iter().filter(|&&occurs| occurs == 1).count())?;
        for (label, place) in (window.first..).zip(places).filter(|(_, occurs)| **occurs == 1) {
            *place = labels.len() as u32;
            labels.push(label);
        }
    }
    let cell = |&Entry { place: [slot, truth, prediction], count }: &Entry| {
        let (truth, prediction) = (places[0][truth as usize], places[1][prediction as usize]);
        [slot.into(), truth.into(), prediction.into(), count]
    };
    Ok(Table { cells: memory::collect(entries.iter().map(cell))?, labels })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::runtime::fault::Argument::Truth;
    use crate::runtime::random::Random;

    #[test]
    fn counting_and_sorting_agree_with_a_map() {
        let mut random = Random::new(0, 0);
        for (rows, labels) in [(1, 1), (3000, 5), (3000, 900), (RUN_ROWS + 99, 20_000)] {
            let mut draw = |n| (0..rows).map(|_| random.below(n) as i64).collect::<Vec<_>>();
            let (slots, truth, prediction) = (draw(3), draw(labels), draw(7));
            let mut want = BTreeMap::new();
            for row in 0..rows {
                *want.entry([slots[row], truth[row], prediction[row]]).or_insert(0) += 1;
            }
            let columns = [&slots, &truth, &prediction].map(|v| Column::from_slice(v, 1, Truth));
            let sides = [(&columns[1], None), (&columns[2], Some(1000))];
            let labelings = Labelings { sides, slots: Some((&columns[0], 3)), counts: None };
            let Table { labels, cells } = labelings.table().unwrap();
            let named = cells.iter().map(|&[slot, truth, prediction, count]| {
                ([slot, labels[0][truth as usize], labels[1][prediction as usize]], count)
            });
            assert!(named.eq(want));
        }
    }
}
