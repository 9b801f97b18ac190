//! Deals items into many streams in one pass. Streams grow by pages, so nothing is counted first.

use std::ops::Range;

use bytemuck::Pod;

use crate::input::column::{BLOCK, Block};
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel, simd};

/// A sequence of items held in several slices.
pub(super) type Parts<'a, T> = &'a [&'a [T]];

pub(super) fn count<T>(parts: Parts<T>) -> usize {
    parts.iter().map(|part| part.len()).sum()
}

/// Asks for a part, if there is one. Pages are scattered, so the hardware cannot guess where.
#[inline(always)]
pub(super) fn prefetch<T>(parts: Parts<T>, index: usize) {
    if let Some(part) = parts.get(index) {
        part.chunks(64 / size_of::<T>()).for_each(|line| simd::prefetch(line.as_ptr()));
    }
}

/// Each part in turn, while the next is being fetched.
#[inline(always)]
pub(super) fn fetched<T>(parts: Parts<'_, T>) -> impl Iterator<Item = &[T]> {
    parts.iter().enumerate().map(|(index, &part)| {
        prefetch(parts, index + 1);
        part
    })
}

/// The free part of a stream's last page.
#[derive(Clone, Copy, Default)]
struct Cursor {
    next: u32,
    end: u32,
}

/// The pages that one thread filled from consecutive rows.
struct Span<T> {
    items: Vec<T>,
    page_len: usize,
    /// The stream of each page.
    owners: Vec<u32>,
    cursors: Vec<Cursor>,
}

impl<T: Pod> Span<T> {
    fn new(rows: usize, streams: usize) -> Result<Self> {
        // Not a power of two, or the streams would all compete for the same cache sets.
        let page_len = (rows / streams / 8).clamp(8, 4096 / size_of::<T>()) / 16 * 16 + 8;
        let mut owners = Vec::new();
        memory::reserve(&mut owners, rows / page_len + streams)?;
        let cursors = memory::collect((0..streams).map(|_| Cursor::default()))?;
        Ok(Span { items: memory::zeroed(rows + streams * page_len)?, page_len, owners, cursors })
    }

    fn push(&mut self, streams: &[u32], items: &[T]) {
        let (cursors, pages) = (&mut self.cursors[..], &mut self.items[..]);
        for (&stream, &item) in streams.iter().zip(items) {
            let cursor = &mut cursors[stream as usize];
            if cursor.next == cursor.end {
                *cursor = new_page(&mut self.owners, stream, self.page_len);
            }
            let at = cursor.next as usize;
            cursor.next += 1;
            pages[at] = item;
            simd::prefetch(pages.as_ptr().wrapping_add(at).wrapping_byte_add(64));
        }
    }

    fn pages(&self) -> impl Iterator<Item = (usize, &[T])> {
        self.owners.iter().enumerate().map(|(page, &stream)| {
            let start = page * self.page_len;
            let end = (start + self.page_len).min(self.cursors[stream as usize].next as usize);
            (stream as usize, &self.items[start..end])
        })
    }
}

#[cold]
fn new_page(owners: &mut Vec<u32>, stream: u32, page_len: usize) -> Cursor {
    let next = (owners.len() * page_len) as u32;
    owners.push(stream);
    Cursor { next, end: next + page_len as u32 }
}

pub(super) struct Pages<T> {
    spans: Vec<Span<T>>,
    streams: usize,
}

impl<T: Pod + Send + Sync> Pages<T> {
    /// `fill` writes the stream and the item of each row in a block.
    pub fn deal<S: Default>(
        rows: usize,
        streams: usize,
        fill: impl Fn(Range<usize>, &mut S, &mut Block<u32>, &mut Block<T>) -> Result<()> + Sync,
    ) -> Result<Self> {
        let threads = parallel::threads().min(rows / (1 << 14)).max(1);
        // Short enough for 32-bit cursors.
        let spans = rows.div_ceil(1 << 25).next_multiple_of(threads);
        let interrupt = parallel::Interrupt::default();
        let spans =
            parallel::map(parallel::split(0..rows, rows.div_ceil(spans)), |rows, state| {
                let mut span = Span::new(rows.len(), streams)?;
                let (mut streams, mut items) = ([0; BLOCK], [T::zeroed(); BLOCK]);
                for block in parallel::split(rows, BLOCK) {
                    if block.start % (1 << 18) < BLOCK {
                        interrupt.checkpoint()?;
                    }
                    fill(block.clone(), state, &mut streams, &mut items)?;
                    span.push(&streams[..block.len()], &items);
                }
                Ok(span)
            })?;
        Ok(Pages { spans, streams })
    }

    pub fn streams(&self) -> Result<Streams<'_, T>> {
        let mut bounds = vec![0; self.streams + 2];
        let pages = || self.spans.iter().flat_map(Span::pages);
        pages().for_each(|(stream, _)| bounds[stream + 2] += 1);
        (1..bounds.len()).for_each(|stream| bounds[stream] += bounds[stream - 1]);
        let mut parts = Vec::new();
        memory::reserve(&mut parts, bounds[self.streams + 1])?;
        parts.resize(bounds[self.streams + 1], &[][..]);
        for (stream, page) in pages() {
            parts[bounds[stream + 1]] = page;
            bounds[stream + 1] += 1;
        }
        Ok(Streams { parts, bounds })
    }
}

/// Each stream's items in input order, however many threads dealt them.
pub(super) struct Streams<'a, T> {
    parts: Vec<&'a [T]>,
    bounds: Vec<usize>,
}

impl<T> Streams<'_, T> {
    pub fn parts(&self, stream: usize) -> Parts<'_, T> {
        &self.parts[self.bounds[stream]..self.bounds[stream + 1]]
    }
}
