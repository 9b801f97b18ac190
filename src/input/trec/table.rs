//! For each query, documents with a grade or a score each.

use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::{memory, parallel};

/// A document's id, as a place in some text, and its grade or score. trec_eval holds scores in
/// single precision, which decides which of them tie.
#[derive(Clone, Copy)]
pub struct Entry {
    pub start: usize,
    len: u32,
    pub value: f32,
}

impl Entry {
    #[inline(always)]
    pub fn new(id: Range<usize>, value: f32) -> Result<Self> {
        require(id.len() <= u32::MAX as usize)?;
        Ok(Entry { start: id.start, len: id.len() as u32, value })
    }

    #[inline(always)]
    pub fn id(self, text: &[u8]) -> &[u8] {
        &text[self.start..][..self.len as usize]
    }
}

/// A grade or a score as an entry holds it. None for a score that is not finite, or a grade that
/// is no whole number that single precision holds.
#[inline(always)]
pub fn checked_value(value: f64, is_grade: bool) -> Option<f32> {
    let is_fit = match is_grade {
        true => f64::from(value as i32) == value && value.abs() <= f64::from(1 << 24),
        false => value.is_finite(),
    };
    is_fit.then_some(value as f32)
}

/// Entries as they were read, with each stretch of them that has one query.
#[derive(Default)]
pub struct Piece {
    entries: Vec<Entry>,
    /// The query's id as a place in the text, and its first entry.
    stretches: Vec<(Range<usize>, usize)>,
}

impl Piece {
    /// The entries that follow are this query's.
    pub fn begin(&mut self, query: Range<usize>) -> Result<()> {
        memory::reserve(&mut self.stretches, 1)?;
        self.stretches.push((query, self.entries.len()));
        Ok(())
    }

    pub fn reserve(&mut self, entries: usize) -> Result<()> {
        memory::reserve(&mut self.entries, entries)
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> Result<()> {
        self.reserve(1)?;
        self.entries.push(entry);
        Ok(())
    }
}

/// Entries by query. The text that they point into is held by the caller.
pub struct Table {
    pieces: Vec<Piece>,
    /// In order of first appearance.
    pub queries: Vec<Query>,
}

pub struct Query {
    pub id: Range<usize>,
    /// A piece, and some of its entries.
    stretches: Vec<(usize, Range<usize>)>,
}

impl Query {
    pub fn size(&self) -> usize {
        self.stretches.iter().map(|(_, entries)| entries.len()).sum()
    }
}

/// A hash table from ids to numbers.
pub type Places<'t> = HashMap<&'t [u8], usize, RandomState>;

pub fn reserve_places(places: &mut Places, more: usize) -> Result<()> {
    let bytes = (places.len() + more).saturating_mul(size_of::<(&[u8], usize)>());
    places.try_reserve(more).map_err(|_| Fault::TooLarge { bytes })
}

impl Table {
    /// A query without entries is left out.
    pub fn new(text: &[u8], pieces: Vec<Piece>) -> Result<Self> {
        let (mut queries, mut places) = (Vec::new(), Places::default());
        for (number, piece) in pieces.iter().enumerate() {
            parallel::checkpoint()?;
            let ends = piece.stretches.iter().skip(1).map(|next| next.1);
            for ((id, start), end) in piece.stretches.iter().zip(ends.chain([piece.entries.len()]))
            {
                if *start == end {
                    continue;
                }
                reserve_places(&mut places, 1)?;
                let place = *places.entry(&text[id.clone()]).or_insert(queries.len());
                if place == queries.len() {
                    memory::reserve(&mut queries, 1)?;
                    queries.push(Query { id: id.clone(), stretches: Vec::new() });
                }
                memory::reserve(&mut queries[place].stretches, 1)?;
                queries[place].stretches.push((number, *start..end));
            }
        }
        Ok(Table { pieces, queries })
    }

    pub fn entries<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = Entry> {
        let parts = query.stretches.iter();
        parts.flat_map(|(piece, own)| &self.pieces[*piece].entries[own.clone()]).copied()
    }

    /// Runs of queries with enough entries to be worth a thread.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let entries: usize = self.pieces.iter().map(|piece| piece.entries.len()).sum();
        parallel::tasks(self.queries.len(), 8 * entries / self.queries.len().max(1), 0)
    }

    /// The query and the entry of the first document that its query has had before.
    pub fn first_repeat(&self, text: &[u8]) -> Result<Option<(&Query, Entry)>> {
        let found = parallel::map(self.tasks(), |task, seen: &mut Places| {
            let mut repeats = Vec::new();
            for query in &self.queries[task] {
                reset_places(seen, query.size())?;
                let mut entries = self.entries(query);
                if let Some(entry) = entries.find(|entry| seen.insert(entry.id(text), 0).is_some())
                {
                    repeats.push((query, entry));
                }
            }
            Ok(repeats.into_iter().min_by_key(|(_, entry)| entry.start))
        })?;
        Ok(found.into_iter().flatten().min_by_key(|(_, entry)| entry.start))
    }
}

/// Empties a table for about `len` ids. One that a large query left would be slow to clear.
pub fn reset_places(places: &mut Places, len: usize) -> Result<()> {
    places.clear();
    places.shrink_to(16 * len);
    reserve_places(places, len)
}
