//! For a sweep that needs only the scores near one rank, such as a median. A sample brackets
//! them, and the other rows are only counted.

use super::leaves::Leaf;
use super::pages;
use super::rows::{BlockReader, ScoredRows};
use super::sweep::{Mass, Position, Sweep};
use super::ties::{Buffers, sweep_leaf};
use crate::input::column::BLOCK;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::random::Random;
use crate::runtime::{memory, parallel};

/// Keys between which the wanted one lies, in all but one call in 10,000.
fn bracket(input: &ScoredRows, share_above: f64) -> (i64, i64) {
    let size = (input.len() as f64).powf(2.0 / 3.0) / 3.0;
    let (mut random, mut buffer) = (Random::new(0, 0), [0; BLOCK]);
    let draw = |_| input.probe(random.below(input.len()), &mut buffer);
    let mut sample: Vec<i64> = (0..size as usize).map(draw).collect();
    sample.sort_unstable();
    let (place, margin) = ((1.0 - share_above) * size, 2.0 * size.sqrt());
    let low = if place < margin { i64::MIN } else { sample[(place - margin) as usize] };
    (low, sample.get((place + margin) as usize).copied().unwrap_or(i64::MAX))
}

/// For unweighted rows without labels.
pub(super) fn sweep<W: Sweep>(input: &ScoredRows, start: &W) -> Result<W> {
    let share_above =
        start.wanted_share().filter(|_| input.len() >= 4096).ok_or(Fault::Unsuited)?;
    let (low, high) = bracket(input, share_above);
    let sift = |task, reader: &mut BlockReader| {
        let (mut above, mut inside, mut kept) = (0, Vec::new(), [0; BLOCK]);
        for rows in parallel::split(task, BLOCK) {
            let keys = reader.read(input, rows)?.keys;
            above += vectorized!(keys.iter().filter(|&&key| key > high).count());
            let len = keys.iter().fold(0, |len, &key| {
                kept[len % BLOCK] = key;
                len + usize::from(key.wrapping_sub(low) as u64 <= high.abs_diff(low))
            });
            memory::reserve(&mut inside, len)?;
            inside.extend_from_slice(&kept[..len]);
        }
        Ok((above, inside))
    };
    let found = parallel::map(parallel::tasks(input.len(), 1, 0), sift)?;
    let parts: Vec<&[i64]> = found.iter().map(|(_, inside)| &inside[..]).collect();
    let above: usize = found.iter().map(|(above, _)| above).sum();
    let mass = |rows: usize| Mass { positive: 0.0, negative: rows as f64 };
    let (through, total) = (above + pages::count(&parts), input.len());
    let is_needed = |from, to| from < to && start.needs(mass(from), mass(to - from), mass(total));
    if is_needed(0, above) || is_needed(through, total) {
        return Err(Fault::Unsuited);
    }
    let position = Position { above: mass(above), total: mass(total) };
    sweep_leaf(&Leaf::whole_slot(0, [&parts, &[]]), position, start, &mut Buffers::<i64>::default())
}
