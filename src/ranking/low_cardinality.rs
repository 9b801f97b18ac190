//! Scores with few distinct values, such as rounded ones, are counted instead of being ordered.

use super::rows::{BlockReader, ScoredBlock, ScoredRows};
use crate::input::column::BLOCK;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{memory, parallel};

const MOST_SCORES: usize = 4096;
const PLACES: usize = 2 * MOST_SCORES;

/// A key, and how many negative and positive rows have it.
pub(super) type Count = (i64, [u32; 2]);

/// An open hash table, in which a place without rows is free.
struct Table {
    places: Vec<Count>,
    keys: usize,
}

impl Table {
    fn counts(&self) -> impl Iterator<Item = Count> {
        self.places.iter().copied().filter(|(_, rows)| *rows != [0; 2])
    }

    /// Gives up if there are too many keys, or too many that collide.
    #[inline(always)]
    fn add(&mut self, key: i64, rows: [u32; 2]) -> Result<()> {
        let mixed = ((key ^ key >> 29) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (first, places) = (mixed >> (64 - PLACES.ilog2()), &mut self.places[..PLACES]);
        for place in first as usize..first as usize + 64 {
            let (known, counts) = &mut places[place % PLACES];
            if *counts == [0; 2] {
                (*known, *counts) = (key, rows);
                self.keys += 1;
                return (self.keys <= MOST_SCORES).then_some(()).ok_or(Fault::Unsuited);
            }
            if *known == key {
                *counts = [counts[0] + rows[0], counts[1] + rows[1]];
                return Ok(());
            }
        }
        Err(Fault::Unsuited)
    }
}

/// Whether there are many rows and the first block suggests few distinct scores. If it has s scores
/// once and d scores twice, about s² / 2d are still unseen (Chao's estimate).
pub(super) fn looks_tied(input: &ScoredRows) -> Result<bool> {
    if input.len() < MOST_SCORES {
        return Ok(false);
    }
    let mut keys = BlockReader::default().read(input, 0..BLOCK)?.keys.to_vec();
    keys.sort_unstable();
    let seen = |times| keys.chunk_by(i64::eq).filter(|tied| tied.len() == times).count();
    Ok(seen(1).pow(2) <= 2 * seen(2) * MOST_SCORES.min(input.len() / 8) + BLOCK)
}

/// The counts of each score from the highest down.
pub(super) fn counts(input: &ScoredRows) -> Result<Vec<Count>> {
    if !looks_tied(input)? {
        return Err(Fault::Unsuited);
    }
    let count = |task, reader: &mut BlockReader| {
        let mut table = Table { places: memory::zeroed(PLACES)?, keys: 0 };
        for rows in parallel::split(task, BLOCK) {
            let ScoredBlock { keys, classes, .. } = reader.read(input, rows)?;
            if keys[0] == keys[keys.len() - 1]
                && vectorized!(keys.iter().fold(0, |bits, key| bits | (key ^ keys[0]))) == 0
            {
                let positives = vectorized!(classes.iter().sum());
                table.add(keys[0], [keys.len() as u32 - positives, positives])?;
            } else {
                keys.iter()
                    .zip(classes)
                    .try_for_each(|(&key, &class)| table.add(key, [1 - class, class]))?;
            }
        }
        Ok(table)
    };
    let mut total: Option<Table> = None;
    parallel::in_order(parallel::tasks(input.len(), 1, PLACES), count, |table| {
        let Some(total) = &mut total else {
            total = Some(table);
            return Ok(());
        };
        table.counts().try_for_each(|(key, rows)| total.add(key, rows))
    })?;
    let mut counts: Vec<Count> = total.iter().flat_map(Table::counts).collect();
    counts.sort_unstable_by_key(|&(key, _)| std::cmp::Reverse(key));
    Ok(counts)
}

/// The rows of each class, and twice the winning pairs plus the tied ones.
pub(super) fn doubled_wins(counts: &[Count]) -> ([u64; 2], u64) {
    counts.iter().fold(([0; 2], 0), |([negatives, positives], wins), (_, rows)| {
        let [negative, positive] = rows.map(u64::from);
        ([negatives + negative, positives + positive], wins + negative * (2 * positives + positive))
    })
}
