//! The input of a ranking, read and checked block by block.

use std::ops::Range;

use super::items::{Item, Scale};
use crate::input::column::{BLOCK, Block, Column};
use crate::input::labels::Classes;
use crate::input::rows::{RowBuffers, Rows};
use crate::runtime::fault::{Fault, Result, both, require};

#[derive(Clone, Copy)]
pub struct ScoredRows<'a> {
    /// Without labels every row is negative.
    labels: Option<(&'a Column<'a>, Classes)>,
    pub(super) scores: &'a Column<'a>,
    pub(super) rows: &'a Rows<'a>,
    pub scale: Scale,
    /// A number for each row, which `Tagged` items carry along.
    tags: Option<&'a [u64]>,
}

impl<'a> ScoredRows<'a> {
    pub fn new(
        labels: Option<(&'a Column<'a>, Classes)>,
        scores: &'a Column<'a>,
        rows: &'a Rows<'a>,
    ) -> Result<Self> {
        rows.require_len(scores.rows())?;
        require(scores.width() == 1)?;
        require(
            labels.is_none_or(|(labels, _)| (labels.rows(), labels.width()) == (scores.rows(), 1)),
        )?;
        if scores.rows() > i32::MAX as usize {
            return Err(Fault::TooLarge { bytes: scores.rows() * size_of::<i64>() });
        }
        Ok(ScoredRows { labels, scores, rows, scale: Scale::of(scores), tags: None })
    }

    pub(super) fn with_tags(self, tags: &'a [u64]) -> Self {
        ScoredRows { tags: Some(tags), ..self }
    }

    pub fn is_weighted(&self) -> bool {
        self.rows.weights.is_some()
    }

    /// One row's key. A bad score is left for the main pass, which meets rows in order.
    pub(super) fn probe(&self, row: usize, buffer: &mut Block<i64>) -> i64 {
        self.scale.read(self.scores, row..row + 1, buffer).map_or(0, |()| buffer[0])
    }

    pub(crate) fn len(&self) -> usize {
        self.scores.rows()
    }
}

pub(super) struct BlockReader {
    keys: Block<i64>,
    classes: Block<u32>,
    rows: Option<Box<RowBuffers>>,
}

impl Default for BlockReader {
    fn default() -> Self {
        BlockReader { keys: [0; BLOCK], classes: [0; BLOCK], rows: None }
    }
}

pub(super) struct ScoredBlock<'b> {
    first_row: usize,
    pub keys: &'b [i64],
    /// 1 for a positive row, else 0.
    pub classes: &'b [u32],
    pub weights: &'b [f64],
    pub slots: Option<&'b [u32]>,
    /// Those of all rows.
    tags: Option<&'b [u64]>,
}

impl BlockReader {
    #[inline]
    pub fn read<'b>(
        &'b mut self,
        input: &'b ScoredRows,
        rows: Range<usize>,
    ) -> Result<ScoredBlock<'b>> {
        let classes = match input.labels {
            Some((labels, classes)) => classes.read(labels, rows.clone(), 0, &mut self.classes),
            None => Ok(&mut self.classes[..rows.len()]),
        };
        let keys = input.scale.read(input.scores, rows.clone(), &mut self.keys);
        let plain = input.rows.weights.is_none() && input.rows.slots.is_none();
        let extras =
            (!plain).then(|| input.rows.read(rows.clone(), self.rows.get_or_insert_default()));
        let ((classes, ()), extras) = both(both(classes, keys), extras.transpose())?;
        Ok(ScoredBlock {
            first_row: rows.start,
            keys: &self.keys[..rows.len()],
            classes,
            weights: extras.and_then(|extras| extras.weights).unwrap_or(&[1.0; BLOCK]),
            slots: extras.and_then(|extras| extras.slots),
            tags: input.tags,
        })
    }
}

impl ScoredBlock<'_> {
    #[inline(always)]
    pub fn item<I: Item>(&self, i: usize) -> I {
        let item = I::new(self.keys[i], self.first_row + i, self.weights[i]);
        self.tags.filter(|_| I::TAGGED).map_or(item, |tags| item.with_tag(tags[self.first_row + i]))
    }

    #[inline]
    pub fn items<I: Item>(&self, out: &mut Block<I>) {
        vectorized!({
            let rows = out.iter_mut().zip(self.keys).zip(self.weights).enumerate();
            let first_row = self.first_row;
            rows.for_each(|(i, ((out, &key), &weight))| *out = I::new(key, first_row + i, weight));
        });
        if let Some(tags) = self.tags.filter(|_| I::TAGGED) {
            let tagged = out.iter_mut().zip(&tags[self.first_row..]);
            tagged.for_each(|(item, &tag)| *item = item.with_tag(tag));
        }
    }
}
