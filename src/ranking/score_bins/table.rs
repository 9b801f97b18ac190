//! Where rows are counted before they become bins: in a window of cells over the bins that hold
//! most rows, and in a hash table for the others.

use std::ops::AddAssign;

use bytemuck::Zeroable;
use hashbrown::HashMap;

use super::bins::{Bin, Ends, MIXED, MOST_BINS, ScoreBins, bin_number, position};
use crate::input::column::{Ahead, BLOCK, Block};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{memory, simd};

/// With the one that takes the rows outside, the cells of counts fill 4 MiB.
const MOST_CELLS: usize = (1 << 18) - 1;
/// By how many rows a cell is asked for before it is needed.
const LEAD: usize = 24;
/// Cells hold keys with this bit flipped, so that zeroed memory is no score.
const SIGN: i64 = i64::MIN;

/// What a cell adds up: rows, or their weights.
pub trait Amount: Zeroable + Copy + AddAssign + Into<f64> + Send {
    fn of(weight: f64) -> Self;
}

impl Amount for u32 {
    #[inline(always)]
    fn of(_: f64) -> u32 {
        1
    }
}

impl Amount for f64 {
    #[inline(always)]
    fn of(weight: f64) -> f64 {
        weight
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Cell<A> {
    key: i64,
    amounts: [A; 2],
}

impl<A: Amount> Cell<A> {
    #[inline(always)]
    fn add(&mut self, key: i64, class: u32, weight: f64) {
        let is_alone = (self.key == 0) | (self.key == key ^ SIGN);
        self.key = std::hint::select_unpredictable(is_alone, key ^ SIGN, MIXED ^ SIGN);
        self.amounts[class as usize & 1] += A::of(weight);
    }

    fn bin(&self, number: i64, shift: u32) -> Bin {
        let key = self.key ^ SIGN;
        let position = if shift == 0 { position(key) } else { number << shift };
        Bin { key, position, weights: self.amounts.map(A::into) }
    }
}

/// Consecutive bins.
#[derive(Clone, Copy, Default)]
struct Window {
    first: i64,
    len: i64,
}

impl Window {
    /// Of at most `cells` bins, over as much as can be of these numbers and weights, in order.
    fn over(bins: &[(i64, f64)], cells: usize) -> Window {
        let (mut best, mut most, mut start, mut weight) = (Window::default(), -1.0, 0, 0.0);
        for &(number, own) in bins {
            weight += own;
            while number - bins[start].0 >= cells as i64 {
                weight -= bins[start].1;
                start += 1;
            }
            if weight > most {
                let first = bins[start].0;
                (best, most) = (Window { first, len: number - first + 1 }, weight);
            }
        }
        best
    }
}

/// How to cut scores into bins, and which bins have cells.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub shift: u32,
    /// For negative scores and for the others, which lie far apart.
    windows: [Window; 2],
}

impl Layout {
    /// For rows like a sample of positions and weights, in order.
    pub fn new(shift: u32, sample: impl Iterator<Item = (i64, f64)>) -> Layout {
        if shift == 0 {
            return Layout::default();
        }
        let bins: Vec<_> = sample.map(|(position, weight)| (position >> shift, weight)).collect();
        let (below, above) = bins.split_at(bins.partition_point(|&(number, _)| number < 0));
        let cells = MOST_CELLS / if below.is_empty() || above.is_empty() { 1 } else { 2 };
        Layout { shift, windows: [Window::over(below, cells), Window::over(above, cells)] }
    }

    pub fn like(known: &ScoreBins) -> Layout {
        let sample = known.bins.iter().step_by(16);
        Layout::new(known.shift, sample.map(|bin| (bin.position, bin.weights.iter().sum())))
    }

    fn cells(&self) -> usize {
        (self.windows[0].len + self.windows[1].len) as usize
    }

    /// The cell of each key. Outside the windows, it is the one after them.
    #[inline(always)]
    fn find_places(self, keys: &[i64], places: &mut [u32]) {
        let ([below, above], shift, after) = (self.windows, self.shift, self.cells() as i64);
        let starts = (below.first << shift, above.first << shift);
        for (place, &key) in places.iter_mut().zip(keys) {
            let (start, first_cell, end) =
                if key < 0 { (starts.0, 0, below.len) } else { (starts.1, below.len, after) };
            // A key before its window wraps round to a cell far beyond it.
            let offset = position(key).wrapping_sub(start) as u64 >> shift;
            let cell = first_cell.wrapping_add(offset as i64);
            *place = (if (cell as u64) < end as u64 { cell } else { after }) as u32;
        }
    }
}

fn count_block<A: Amount>(
    cells: &mut [Cell<A>],
    places: &[u32; BLOCK + LEAD],
    (keys, classes, weights): (&Block<i64>, &Block<u32>, &Block<f64>),
    mut ahead: Option<Ahead>,
) {
    for first in (0..BLOCK / 8).map(|eights| 8 * eights) {
        if let Some(ahead) = &mut ahead {
            ahead.step();
        }
        for row in (0..8).map(|row| first + row) {
            simd::prefetch(cells.as_ptr().wrapping_add(places[row + LEAD] as usize));
            cells[places[row] as usize].add(keys[row], classes[row], weights[row]);
        }
    }
}

pub struct Table<A> {
    layout: Layout,
    cells: Vec<Cell<A>>,
    outside: HashMap<i64, Cell<A>, foldhash::fast::RandomState>,
    ends: Ends,
}

impl<A: Amount> Table<A> {
    pub fn new(layout: Layout) -> Result<Self> {
        let cells = memory::zeroed(layout.cells() + 1)?;
        Ok(Table { layout, cells, outside: HashMap::default(), ends: Ends::NONE })
    }

    /// Whether its bins are sure to need a greater shift.
    pub fn is_full(&self) -> bool {
        self.outside.len() > MOST_BINS + MOST_BINS / 4
    }

    /// Counts a block of rows. `ahead` is the next one, which is fetched meanwhile.
    pub fn add(
        &mut self,
        (keys, classes, weights): (&[i64], &[u32], &[f64]),
        ahead: Option<Ahead>,
    ) -> Result<()> {
        let (layout, len) = (self.layout, keys.len().min(BLOCK));
        let (keys, classes, weights) = (&keys[..len], &classes[..len], &weights[..len]);
        let (mut places, after) = ([0; BLOCK + LEAD], layout.cells() as u32);
        let [lowest, highest] = self.ends.0.map(|end| end.key);
        let (has_outside, has_end) = vectorized!({
            layout.find_places(keys, &mut places[..len]);
            let is_end = move |&key: &i64| i64::from((key <= lowest) | (key >= highest));
            let last = places[..len].iter().fold(0, |last, &place| place.max(last));
            (last == after, keys.iter().map(is_end).fold(0, |any, own| any | own) != 0)
        });
        let cells = &mut self.cells[..];
        match (keys.first_chunk(), classes.first_chunk(), weights.first_chunk()) {
            (Some(keys), Some(classes), Some(weights)) => {
                count_block(cells, &places, (keys, classes, weights), ahead);
            }
            _ => (0..len)
                .for_each(|i| cells[places[i] as usize].add(keys[i], classes[i], weights[i])),
        }
        if has_end {
            (0..len).for_each(|row| self.ends.add(keys[row], classes[row], weights[row]));
        }
        if has_outside {
            let bytes = MOST_BINS * size_of::<Bin>();
            self.outside.try_reserve(len).map_err(|_| Fault::TooLarge { bytes })?;
            for row in (0..len).filter(|&row| places[row] == after) {
                let number = bin_number(keys[row], position(keys[row]), layout.shift);
                let cell = self.outside.entry(number).or_insert_with(Cell::zeroed);
                cell.add(keys[row], classes[row], weights[row]);
            }
        }
        Ok(())
    }

    pub fn bins(&self) -> Result<ScoreBins> {
        let Layout { shift, windows } = self.layout;
        let mut outside = memory::collect(self.outside.iter().map(|(&n, cell)| (n, *cell)))?;
        outside.sort_unstable_by_key(|&(number, _)| number);
        let (mut outside, mut cells) = (outside.into_iter().peekable(), &self.cells[..]);
        let mut bins = Vec::new();
        let filled = cells.iter().filter(|cell| cell.key != 0).count();
        memory::reserve(&mut bins, filled + outside.len())?;
        for Window { first, len } in windows.into_iter().filter(|window| window.len > 0) {
            while let Some((number, cell)) = outside.next_if(|&(number, _)| number < first) {
                bins.push(cell.bin(number, shift));
            }
            let own;
            (own, cells) = cells.split_at(len as usize);
            let used = (first..).zip(own).filter(|(_, cell)| cell.key != 0);
            bins.extend(used.map(|(number, cell)| cell.bin(number, shift)));
        }
        bins.extend(outside.map(|(number, cell)| cell.bin(number, shift)));
        Ok(ScoreBins::fitted(bins, shift, self.ends))
    }
}
