//! Where both columns have few distinct values, such as ratings, equal rows are counted in a
//! contingency table, and only its cells are ranked.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::input::column::{BLOCK, Column};
use crate::input::domain::Domain;
use crate::input::rows::Rows;
use crate::ranking::low_cardinality::looks_tied;
use crate::ranking::rows::{BlockReader, ScoredRows};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Argument, Fault, Result, both};
use crate::runtime::parallel;

/// A larger table would leave the cache, and be no quicker than sorting.
const MOST_CELLS: usize = 1 << 14;

/// From the two keys and the slot, to the number of rows and their weight.
type Table = HashMap<(i64, i64, u32), (u32, Sum), RandomState>;

#[derive(Default)]
pub(super) struct Cells {
    keys: [Vec<i64>; 2],
    slots: Vec<i64>,
    rows: Vec<u32>,
    weights: Vec<f64>,
}

impl Cells {
    /// `Unsuited` unless there are far fewer cells than rows.
    pub fn of([first, second]: &[ScoredRows; 2]) -> Result<Self> {
        let most = MOST_CELLS.min(first.len() / 4);
        let suits = |holds: bool| holds.then_some(()).ok_or(Fault::Unsuited);
        suits(first.rows.slot_count() <= most && looks_tied(first)? && looks_tied(second)?)?;
        let count = |task, [reader, other_reader]: &mut [BlockReader; 2]| {
            let mut table = Table::default();
            for rows in parallel::split(task, BLOCK) {
                let (a, b) =
                    both(reader.read(first, rows.clone()), other_reader.read(second, rows))?;
                let slots = a.slots.unwrap_or(&[0; BLOCK]);
                for (((&x, &y), &slot), &weight) in
                    a.keys.iter().zip(b.keys).zip(slots).zip(a.weights)
                {
                    let cell = table.entry((x, y, slot)).or_default();
                    cell.0 += 1;
                    cell.1.add(weight);
                }
                suits(table.len() <= most)?;
            }
            Ok(table)
        };
        let mut total = Table::default();
        parallel::in_order(parallel::tasks(first.len(), 1, MOST_CELLS), count, |table| {
            for (key, (rows, weight)) in table {
                let cell = total.entry(key).or_default();
                cell.0 += rows;
                cell.1.merge(weight);
            }
            suits(total.len() <= most)
        })?;
        // The table's own order is random, and would change the rounding of sums.
        let mut sorted: Vec<_> = total.into_iter().collect();
        sorted.sort_unstable_by_key(|(key, _)| *key);
        let mut cells = Cells::default();
        for ((x, y, slot), (rows, weight)) in sorted {
            suits(Domain::WEIGHT.holds(weight.value()))?;
            cells.keys[0].push(x);
            cells.keys[1].push(y);
            cells.slots.push(slot.into());
            cells.rows.push(rows);
            cells.weights.push(weight.value());
        }
        Ok(cells)
    }

    /// Each cell as a weighted row.
    pub fn as_rows(&self, slots: usize) -> ([Column<'_>; 2], Rows<'_>) {
        let rows = Rows {
            weights: Some(Column::from_slice(&self.weights, 1, Argument::Weight)),
            slots: Some((Column::from_slice(&self.slots, 1, Argument::Slot), slots)),
            bins: None,
        };
        (self.keys.each_ref().map(|keys| Column::from_slice(keys, 1, Argument::Truth)), rows)
    }

    /// Each cell's slot and number of rows.
    pub fn counts(&self) -> impl Iterator<Item = (usize, usize)> {
        self.slots.iter().zip(&self.rows).map(|(&slot, &rows)| (slot as usize, rows as usize))
    }
}
