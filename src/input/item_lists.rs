//! One list of integer ids per row.

use std::ops::Range;

use crate::input::column::{Column, Number};
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

pub struct ItemLists<'a> {
    pub items: Column<'a>,
    /// Where each list starts in `items`, and where the last one ends. Without them, each row
    /// of `items` is a list.
    pub bounds: Option<Column<'a>>,
}

#[derive(Default)]
pub struct ListBuffers {
    pub items: Vec<i64>,
    pub bounds: Vec<i64>,
}

/// Some consecutive lists. The bounds are checked and are our own copy.
pub struct ListBlock<'b> {
    pub items: &'b [i64],
    pub bounds: &'b [i64],
}

impl<'b> ListBlock<'b> {
    #[inline(always)]
    pub fn list(&self, index: usize) -> &'b [i64] {
        &self.items[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

impl ItemLists<'_> {
    pub fn len(&self) -> usize {
        self.bounds.as_ref().map_or(self.items.rows(), |bounds| bounds.rows().saturating_sub(1))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn mean_len(&self) -> usize {
        self.items.rows() * self.items.width() / self.len().max(1)
    }

    /// Writes the bounds of `rows`, counted from their first item, and returns the rows of
    /// `items` that they cover.
    pub fn read_bounds(&self, rows: Range<usize>, out: &mut [i64]) -> Result<Range<usize>> {
        let Some(bounds) = &self.bounds else {
            (0..).zip(out).for_each(|(i, bound)| *bound = i * self.items.width() as i64);
            return Ok(rows);
        };
        require(bounds.width() == 1 && self.items.width() == 1)?;
        i64::fill(bounds, rows.start..rows.end + 1, 0, out);
        let (first, last) = (out[0], out[rows.len()]);
        require(first >= 0 && out.is_sorted() && last as usize <= self.items.rows())?;
        out.iter_mut().for_each(|bound| *bound -= first);
        Ok(first as usize..last as usize)
    }

    pub fn read<'b>(
        &'b self,
        rows: Range<usize>,
        buffers: &'b mut ListBuffers,
    ) -> Result<ListBlock<'b>> {
        let bounds = memory::scratch(&mut buffers.bounds, rows.len() + 1)?;
        let covered = self.read_bounds(rows, bounds)?;
        let items = self.items.read_rows(covered, &mut buffers.items)?;
        Ok(ListBlock { items, bounds })
    }

    /// Like `read`, for ids that will index a table of `limit` entries.
    pub fn read_below<'b>(
        &self,
        rows: Range<usize>,
        limit: usize,
        buffers: &'b mut ListBuffers,
    ) -> Result<ListBlock<'b>> {
        require(self.items.width() == 1)?;
        let bounds = memory::scratch(&mut buffers.bounds, rows.len() + 1)?;
        let covered = self.read_bounds(rows, bounds)?;
        let items = memory::scratch(&mut buffers.items, covered.len())?;
        i64::fill(&self.items, covered, 0, items);
        require(items.iter().fold(true, |all, &item| all & ((item as usize) < limit)))?;
        Ok(ListBlock { items, bounds })
    }
}
