//! Rank correlations of two columns. A weight counts as that many copies of its row.
//!
//! Each row is tagged with its rank in the first column. Then the second column is ordered, and its
//! rows carry their tags along.

mod cells;
mod first_ranks;
mod kendall;
mod rank_tree;
mod spearman;
mod tally;
mod tie_walker;

use super::items::Weighted;
use super::low_cardinality::looks_tied;
use super::rows::ScoredRows;
use crate::input::column::Column;
use crate::input::domain::Domain;
use crate::input::rows::Rows;
use crate::runtime::fault::{Fault, Result, both, require};
use crate::runtime::memory;

use self::cells::Cells;
use self::rank_tree::{Counts, Weights};
use self::tally::Tally;

#[derive(Clone, Copy)]
pub enum Coefficient {
    Spearman,
    Kendall,
}

/// The table `[field, slot]` of rows, their weight, and the coefficient. That is NaN where either
/// column is constant among the rows with weight.
pub fn correlate(coefficient: Coefficient, columns: [&Column; 2], rows: &Rows) -> Result<Vec<f64>> {
    let inputs = scored(columns, rows)?;
    let found = rows.check_non_negative().and_then(|()| match Cells::of(&inputs) {
        Err(Fault::Unsuited) => tally(coefficient, inputs),
        Ok(cells) => of_cells(coefficient, &cells, rows.slot_count()),
        Err(fault) => Err(fault),
    });
    let tallies = found.map_err(|fault| match fault {
        // The inputs were read one after another, so another may be wrong in an earlier row.
        Fault::Value { .. } => {
            let [first, second] = columns.map(|column| Domain::FINITE.check_all(column));
            both(both(first, second), Err::<(), _>(fault)).err().unwrap_or(fault)
        }
        _ => fault,
    })?;
    let mut table = memory::table(&[3, tallies.len()])?;
    for (slot, tally) in tallies.iter().enumerate() {
        for (field, value) in tally.fields().into_iter().enumerate() {
            table[field * tallies.len() + slot] = value;
        }
    }
    Ok(table)
}

fn scored<'a>([first, second]: [&'a Column; 2], rows: &'a Rows) -> Result<[ScoredRows<'a>; 2]> {
    require(first.rows() == second.rows())?;
    Ok([ScoredRows::new(None, first, rows)?, ScoredRows::new(None, second, rows)?])
}

fn tally(coefficient: Coefficient, [a, b]: [ScoredRows; 2]) -> Result<Vec<Tally>> {
    // Both coefficients are symmetric, and a column with few values is quicker to take first.
    let inputs = if looks_tied(&b)? && !looks_tied(&a)? { [b, a] } else { [a, b] };
    match (coefficient, inputs[0].is_weighted()) {
        (Coefficient::Spearman, false) => spearman::tallies::<i64>(inputs),
        (Coefficient::Spearman, true) => spearman::tallies::<Weighted>(inputs),
        (Coefficient::Kendall, false) => kendall::tallies::<i64, Counts>(inputs),
        (Coefficient::Kendall, true) => kendall::tallies::<Weighted, Weights>(inputs),
    }
}

/// Ranks each cell as one row with the weight of all its rows.
fn of_cells(coefficient: Coefficient, cells: &Cells, slots: usize) -> Result<Vec<Tally>> {
    let ([first, second], rows) = cells.as_rows(slots);
    let mut tallies = tally(coefficient, scored([&first, &second], &rows)?)?;
    tallies.iter_mut().for_each(|tally| tally.rows = 0);
    cells.counts().for_each(|(slot, rows)| tallies[slot].rows += rows);
    Ok(tallies)
}
