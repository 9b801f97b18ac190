//! Threads. Results come back in task order, so they never depend on the thread count.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::runtime::fault::{Fault, Result};
use crate::runtime::memory;

static THREADS: AtomicUsize = AtomicUsize::new(0);

pub fn set_threads(count: usize) {
    THREADS.store(count, Ordering::Relaxed);
}

/// At least one, even while another thread restores the default.
pub fn threads() -> usize {
    let mut count = THREADS.load(Ordering::Relaxed);
    if count == 0 {
        count = default_threads();
        // A count that was set meanwhile stays.
        THREADS.compare_exchange(0, count, Ordering::Relaxed, Ordering::Relaxed).ok();
    }
    count.min(1024)
}

fn default_threads() -> usize {
    ["BRISKMETRICS_NUM_THREADS", "OMP_NUM_THREADS"]
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        // OpenMP takes one count per nesting level.
        .filter_map(|text| text.split(',').next()?.trim().parse().ok())
        .find(|&count| count > 0)
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

struct Pool {
    process: u32,
    workers: ThreadPool,
}

/// A forked child inherits the pool without its threads, and could inherit a lock while held.
/// So the pool sits behind a plain pointer, and one that no longer fits is leaked.
fn pool(helpers: usize) -> Option<&'static ThreadPool> {
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    // SAFETY: the pointer is null or comes from `Box::leak` below, and is never freed.
    let current = unsafe { POOL.load(Ordering::Acquire).as_ref() };
    if let Some(pool) = current
        && pool.process == process
        && pool.workers.current_num_threads() >= helpers
    {
        return Some(&pool.workers);
    }
    let builder = ThreadPoolBuilder::new().thread_name(|i| format!("briskmetrics-{i}"));
    let workers = builder.num_threads(helpers).build().ok()?;
    let pool: &Pool = Box::leak(Box::new(Pool { process, workers }));
    POOL.store(std::ptr::from_ref(pool).cast_mut(), Ordering::Release);
    Some(&pool.workers)
}

static INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();

/// Registers the check for an interrupt, which a calling thread runs ten times a second.
pub fn on_checkpoint(interrupted: fn() -> bool) {
    INTERRUPTED.get_or_init(|| interrupted);
}

pub fn checkpoint() -> Result<()> {
    thread_local!(static ASKED: Cell<Instant> = Cell::new(Instant::now()));
    let is_caller = rayon_core::current_thread_index().is_none();
    if is_caller && ASKED.get().elapsed() > Duration::from_millis(100) {
        ASKED.set(Instant::now());
        if INTERRUPTED.get().is_some_and(|interrupted| interrupted()) {
            return Err(Fault::Interrupted);
        }
    }
    Ok(())
}

/// Stops long tasks midway. Only the calling thread can check for signals, so it sets this flag
/// for the helper threads.
#[derive(Default)]
pub struct Interrupt(AtomicBool);

impl Interrupt {
    pub fn checkpoint(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Fault::Interrupted);
        }
        checkpoint().inspect_err(|_| self.0.store(true, Ordering::Relaxed))
    }
}

/// Runs `work` on each task, and returns the results or the fault of the earliest task.
/// Each thread has one `S` to reuse between its tasks.
#[inline]
pub fn map<T: Send, S: Default, R: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T, &mut S) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    memory::reserve(&mut results, tasks.len())?;
    // A thread that keeps to its own part finds it in its own cache when the call is repeated.
    in_parts(true, tasks, work, |result| {
        results.push(result);
        Ok(())
    })?;
    Ok(results)
}

/// Like `map`, but hands each result to `collect` as soon as all earlier ones have been.
pub fn in_order<T: Send, S: Default, R: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T, &mut S) -> Result<R> + Sync,
    collect: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    in_parts(false, tasks, work, collect)
}

/// If `apart`, each thread starts on its own run of tasks, and then helps with the others.
fn in_parts<T: Send, S: Default, R: Send>(
    apart: bool,
    mut tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T, &mut S) -> Result<R> + Sync,
    mut collect: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    let count = tasks.len();
    if count <= 1 {
        return tasks.try_for_each(|task| collect(work(task, &mut S::default())?));
    }
    let slots = memory::collect(tasks.map(|task| Mutex::new((Some(task), None::<Result<R>>))))?;
    let part_len = if apart { count.div_ceil(threads()) } else { count };
    let parts: Vec<_> = split(0..count, part_len).map(Mutex::new).collect();
    // Tasks after a fault are not needed.
    let needed = AtomicUsize::new(count);
    let next = |part: usize| {
        let index = parts[part % parts.len()].lock().ok()?.next()?;
        let is_needed = index < needed.load(Ordering::Relaxed);
        Some((index, slots[index].lock().ok()?.0.take().filter(|_| is_needed)?))
    };
    let turn = Mutex::new((0, collect, Ok(())));
    // A thread that finds another collecting goes back to work. The last call takes what is left.
    let collect_ready = || {
        let Ok(mut turn) = turn.try_lock() else { return true };
        let (index, collect, outcome) = &mut *turn;
        while outcome.is_ok()
            && let Some(result) = slots.get(*index).and_then(|slot| slot.lock().ok()?.1.take())
        {
            *outcome = result.and_then(&mut *collect);
            *index += 1;
        }
        outcome.is_ok()
    };
    on_threads(count, &|thread| {
        let mut state = S::default();
        for part in thread..thread + parts.len() {
            while let Some((index, task)) = next(part) {
                let result = checkpoint().and_then(|()| work(task, &mut state));
                let still_needed = match result {
                    Ok(_) => count,
                    Err(Fault::Interrupted) => 0,
                    Err(_) => index,
                };
                slots[index].lock().expect(UNPOISONED).1 = Some(result);
                let still_needed = if collect_ready() { still_needed } else { 0 };
                if still_needed < count {
                    needed.fetch_min(still_needed, Ordering::Relaxed);
                }
            }
        }
    });
    collect_ready();
    let (collected, _, outcome) = turn.into_inner().expect(UNPOISONED);
    // Only an interrupt leaves a gap before its fault.
    outcome.and(if collected == count { Ok(()) } else { Err(Fault::Interrupted) })
}

const UNPOISONED: &str = "a panic under a lock has been raised already";

/// The caller works too, so that it is not idle while the helpers wake.
fn on_threads(at_most: usize, job: &(dyn Fn(usize) + Sync)) {
    let threads = threads();
    let helpers = threads.min(at_most) - 1;
    match (helpers > 0).then(|| pool(threads - 1)).flatten() {
        None => job(0),
        Some(pool) => pool.in_place_scope(|scope| {
            (1..=helpers).for_each(|thread| scope.spawn(move |_| job(thread)));
            job(0);
        }),
    }
}

/// `rows` cut into consecutive ranges of at most `size`.
pub fn split(rows: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = rows.end;
    let size = size.max(1);
    rows.step_by(size).map(move |start| start..end.min(start.saturating_add(size)))
}

/// Tasks for a scan in which a row costs `row_cost` simple steps and each task fills its own
/// table of `cells`. They depend on the input alone, which keeps float sums reproducible.
pub fn tasks(
    rows: usize,
    row_cost: usize,
    cells: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> {
    let worth_a_thread = (1usize << 16).div_ceil(row_cost.max(1));
    let worth_a_table = cells.saturating_mul(16) / row_cost.max(1);
    // An interrupt waits for the tasks that are under way.
    let share = (rows / 512).min((1 << 24) / row_cost.max(1));
    let count = (rows / worth_a_thread.max(worth_a_table).max(share)).max(1);
    split(0..rows, rows.div_ceil(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_task_order() {
        let squares = map(0..1000usize, |i, (): &mut ()| Ok(i * i)).unwrap();
        assert!(squares.iter().enumerate().all(|(i, &s)| s == i * i));
    }

    #[test]
    fn a_pool_is_reused_until_it_is_too_small() {
        for helpers in [1, 1, 3, 2] {
            let workers = pool(helpers).unwrap();
            assert!(workers.install(rayon_core::current_num_threads) >= helpers);
        }
    }

    #[test]
    fn restoring_the_default_never_shows_zero_threads() {
        std::thread::scope(|scope| {
            let restoring = scope.spawn(|| (0..5_000_000).for_each(|_| set_threads(0)));
            while !restoring.is_finished() {
                assert!(threads() > 0);
            }
        });
    }

    #[test]
    fn more_tasks_than_memory_is_a_fault() {
        let outcome = map(0..usize::MAX / 2, |_, (): &mut ()| Ok(()));
        assert!(matches!(outcome, Err(Fault::TooLarge { .. })));
    }

    #[test]
    fn an_interrupt_in_any_task_is_reported() {
        for last in [0, 50, 98] {
            let stop =
                |task, (): &mut ()| if task == last { Err(Fault::Interrupted) } else { Ok(()) };
            assert_eq!(map(0..99, stop), Err(Fault::Interrupted));
        }
    }

    #[test]
    fn the_earliest_fault_wins() {
        let fail_from_7 = |bytes, (): &mut ()| match bytes {
            0..7 => Ok(()),
            _ => Err(Fault::TooLarge { bytes }),
        };
        assert_eq!(map(0..99, fail_from_7), Err(Fault::TooLarge { bytes: 7 }));
    }
}
