//! A run's documents in trec_eval's order, as places among the judgments of their query.

use std::ops::Range;

use super::best::highest_first;
use crate::input::trec::table::{Entry, Places, Table, reserve_places, reset_places};
use crate::ranking::items::Numbered;
use crate::ranking::sort::Sorter;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel};

const UNJUDGED: i32 = -1;

/// A table, and the text that it points into.
pub type Side<'a> = (&'a Table, &'a [u8]);

/// A query's judgments. A negative grade marks a document that nobody has judged.
pub fn judgments(qrels: &Table, query: usize) -> impl Iterator<Item = Entry> {
    qrels.entries(&qrels.queries[query]).filter(|entry| entry.value >= 0.0)
}

/// One list for each query of the judgments.
pub struct Ranked {
    pub items: Vec<i32>,
    pub bounds: Vec<i64>,
}

#[derive(Default)]
struct Buffers<'t> {
    judged: Places<'t>,
    entries: Vec<Entry>,
    order: Vec<Numbered>,
    sorter: Sorter<Numbered>,
}

/// Higher scores come first, and among equal ones the id that is greater byte by byte.
pub fn ranked<'t>((qrels, qrels_text): Side<'t>, (run, text): Side<'t>) -> Result<Ranked> {
    let mut places = Places::default();
    reserve_places(&mut places, run.queries.len())?;
    places.extend(run.queries.iter().zip(0..).map(|(query, at)| (&text[query.id.clone()], at)));
    let answer =
        |id: &Range<usize>| places.get(&qrels_text[id.clone()]).map(|&at| &run.queries[at]);
    let answers = memory::collect(qrels.queries.iter().map(|query| answer(&query.id)))?;
    let mut bounds = memory::zeroed::<i64>(answers.len() + 1)?;
    for (query, answer) in answers.iter().enumerate() {
        bounds[query + 1] = bounds[query] + answer.map_or(0, |answer| answer.size()) as i64;
    }
    let mut items = memory::zeroed::<i32>(bounds[answers.len()] as usize)?;
    let mut rest = &mut items[..];
    let tasks = parallel::tasks(answers.len(), 8 * rest.len() / answers.len().max(1), 0);
    let tasks = tasks.map(|task| {
        let out = rest.split_off_mut(..(bounds[task.end] - bounds[task.start]) as usize);
        (task, out.unwrap_or_default())
    });
    parallel::map(tasks, |(task, out), buffers: &mut Buffers<'t>| {
        let (Buffers { judged, entries, order, sorter }, mut out) = (buffers, out.iter_mut());
        for (query, answer) in task.filter_map(|query| Some((query, answers[query]?))) {
            require(qrels.queries[query].size().max(answer.size()) <= i32::MAX as usize)?;
            reset_places(judged, qrels.queries[query].size())?;
            judged.extend(judgments(qrels, query).map(|entry| entry.id(qrels_text)).zip(0..));
            entries.clear();
            memory::reserve(entries, answer.size())?;
            run.entries(answer).for_each(|entry| entries.push(entry));
            let order = memory::scratch(order, entries.len())?;
            for ((item, entry), row) in order.iter_mut().zip(&*entries).zip(0..) {
                *item = highest_first(entry.value.into(), row);
            }
            sorter.sort_in_place(order)?;
            let id = |item: &Numbered| entries[item.row as usize].id(text);
            for tie in order.chunk_by_mut(|a, b| a.key == b.key).filter(|tie| tie.len() > 1) {
                tie.sort_unstable_by(|a, b| id(b).cmp(id(a)));
            }
            for (item, out) in order.iter().zip(&mut out) {
                *out = judged.get(id(item)).map_or(UNJUDGED, |&place| place as i32);
            }
        }
        Ok(())
    })?;
    Ok(Ranked { items, bounds })
}
