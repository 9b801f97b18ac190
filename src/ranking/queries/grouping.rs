//! Brings together the rows of each query.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;

use super::scorer::{Measures, Scorer};
use crate::input::column::{BLOCK, Block, Column};
use crate::input::domain::Domain;
use crate::input::labels::Window;
use crate::ranking::pages::{self, Pages, Parts};
use crate::runtime::fault::{Fault, Result, both, require};
use crate::runtime::{memory, parallel, simd};

/// The first row of each run of equal integers, and then the number of rows. It is `Unsuited` if
/// the first rows show that runs are too short to be of use.
pub fn run_bounds(ids: &Column) -> Result<Vec<i64>> {
    require(ids.width() == 1)?;
    let starts_in = |rows: Range<usize>, buffer: &mut Vec<i64>| {
        let mut starts = Vec::new();
        for block in parallel::split(rows.start.max(1)..rows.end, 8 * BLOCK) {
            let ids = ids.read_rows(block.start - 1..block.end, buffer)?;
            memory::reserve(&mut starts, block.len())?;
            vectorized!(push_changes(ids, block.start, &mut starts));
        }
        Ok(starts)
    };
    const SAMPLE: usize = 1 << 12;
    if ids.rows() > SAMPLE && starts_in(0..SAMPLE, &mut Vec::new())?.len() > SAMPLE * 2 / 3 {
        return Err(Fault::Unsuited);
    }
    let parts = parallel::map(parallel::tasks(ids.rows(), 1, 1 << 14), starts_in)?;
    let mut bounds = vec![0];
    memory::reserve(&mut bounds, parts.iter().map(Vec::len).sum::<usize>() + 1)?;
    parts.iter().for_each(|starts| bounds.extend_from_slice(starts));
    bounds.push(ids.rows() as i64);
    Ok(bounds)
}

/// Appends the rows whose id differs from the one before. `ids[1]` is that of `first_row`.
#[inline(always)]
fn push_changes(ids: &[i64], first_row: usize, starts: &mut Vec<i64>) {
    let words = ids[..ids.len() - 1].chunks(64).zip(ids[1..].chunks(64));
    for (first, (before, now)) in (first_row..).step_by(64).zip(words) {
        let pairs = before.iter().zip(now).enumerate();
        let mut marks = pairs.fold(0u64, |marks, (i, (a, b))| marks | u64::from(a != b) << i);
        while marks != 0 {
            starts.push(first as i64 + i64::from(marks.trailing_zeros()));
            marks &= marks - 1;
        }
    }
}

/// The weight that all rows of each query have. The first row with another is a fault.
pub fn query_weights(weights: &Column, queries: &Column, count: usize) -> Result<Vec<f64>> {
    require(weights.rows() == queries.rows() && weights.width() == 1 && queries.width() == 1)?;
    let mut table = memory::table(&[count])?;
    table.fill(f64::NAN);
    let (mut values, mut codes) = ([0.0; BLOCK], [0; BLOCK]);
    for block in parallel::split(0..weights.rows(), BLOCK) {
        if block.start.is_multiple_of(1 << 18) {
            parallel::checkpoint()?;
        }
        let values = weights.read(block.clone(), 0, &mut values);
        Domain::WEIGHT.check(weights, block.start, 0, values)?;
        let codes = Window::from_zero(count).read(queries, block.clone(), &mut codes)?;
        for ((row, &weight), &code) in block.zip(values).zip(&*codes) {
            let known = std::mem::replace(&mut table[code as usize], weight);
            if known != weight && !known.is_nan() {
                return Err(queries.fault(row, 0));
            }
        }
    }
    Ok(table)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Row {
    score: f64,
    grade: f64,
    /// The query's place within its bucket.
    query: u16,
}

#[derive(Default)]
struct Buffers {
    scorer: Scorer,
    ends: Vec<usize>,
    grades: Vec<f64>,
    scores: Vec<f64>,
}

/// The table `[query, field]`, for rows in any order. `queries` holds numbers below `count`.
///
/// Rows are dealt into buckets of neighbouring queries, each of which is then sorted in cache.
pub fn scattered(
    measures: &Measures,
    (grades, scores): (&Column, &Column),
    (queries, count): (&Column, usize),
) -> Result<Vec<f64>> {
    let rows = scores.rows();
    require([grades, scores, queries].iter().all(|c| (c.rows(), c.width()) == (rows, 1)))?;
    require(rows > 0 && count > 0 && measures.fields() > 0)?;
    let mut table = memory::table(&[count, measures.fields()])?;
    let buckets = (rows >> 14).clamp(1, 1 << 10);
    let shift = count.div_ceil(buckets).next_power_of_two().ilog2().min(u16::BITS);
    let domain = measures.grade_domain();
    let deal = |block: Range<usize>,
                [a, b]: &mut [Vec<f64>; 2],
                streams: &mut Block<u32>,
                out: &mut Block<Row>| {
        let grades = domain.read_rows(grades, block.clone(), a);
        let (grades, scores) = both(grades, Domain::FINITE.read_rows(scores, block.clone(), b))?;
        let codes = Window::from_zero(count).read(queries, block, streams)?;
        for (((out, code), &grade), &score) in out.iter_mut().zip(codes).zip(grades).zip(scores) {
            *out = Row { score, grade, query: (*code & ((1 << shift) - 1)) as u16 };
            *code >>= shift;
        }
        Ok(())
    };
    let pages = Pages::deal(rows, count.div_ceil(1 << shift), deal)?;
    let streams = pages.streams()?;
    let tasks = table.chunks_mut(measures.fields() << shift).enumerate();
    parallel::map(tasks, |(bucket, out), buffers| {
        score_bucket(measures, streams.parts(bucket), out, buffers)
    })?;
    Ok(table)
}

fn score_bucket(
    measures: &Measures,
    parts: Parts<Row>,
    out: &mut [f64],
    buffers: &mut Buffers,
) -> Result<()> {
    let next = memory::scratch(&mut buffers.ends, out.len() / measures.fields())?;
    next.fill(0);
    for (index, part) in parts.iter().enumerate() {
        pages::prefetch(parts, index + 1);
        part.iter().for_each(|row| next[usize::from(row.query)] += 1);
    }
    let mut rows = 0;
    for start in &mut *next {
        rows += std::mem::replace(start, rows);
    }
    let grades = memory::scratch(&mut buffers.grades, rows)?;
    let scores = memory::scratch(&mut buffers.scores, rows)?;
    for part in parts {
        for row in *part {
            let at = &mut next[usize::from(row.query)];
            (grades[*at], scores[*at]) = (row.grade, row.score);
            *at += 1;
        }
    }
    dispatch!(simd::level(), simd => {
        let mut start = 0;
        for (&end, out) in next.iter().zip(out.chunks_exact_mut(measures.fields())) {
            let query = (&grades[start..end], &scores[start..end]);
            buffers.scorer.score(simd, measures, query, |field, value| out[field] = value)?;
            start = end;
        }
        Ok(())
    })
}
