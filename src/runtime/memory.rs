//! Allocations whose size comes from the input: they fail with a fault, never an abort.

use bytemuck::Zeroable;

use crate::runtime::fault::{Fault, Result};

/// The size limit of one summary table.
pub const MAX_TABLE_BYTES: usize = 4 << 30;

fn too_large<T>(len: usize) -> Fault {
    let bytes = len.saturating_mul(size_of::<T>());
    Fault::TooLarge { bytes }
}

pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let buffer = bytemuck::try_zeroed_vec(len).map_err(|()| too_large::<T>(len))?;
    advise_huge_pages(&buffer);
    Ok(buffer)
}

/// The number of cells in a table of this shape, if it is within the limit.
pub fn table_len<T>(shape: &[usize]) -> Result<usize> {
    let len = shape.iter().fold(1, |len, &n| n.saturating_mul(len));
    if len > MAX_TABLE_BYTES / size_of::<T>() {
        return Err(too_large::<T>(len));
    }
    Ok(len)
}

pub fn table<T: Zeroable>(shape: &[usize]) -> Result<Vec<T>> {
    zeroed(table_len::<T>(shape)?)
}

/// The first `len` items of a reusable buffer, with unspecified contents.
#[inline]
pub fn scratch<T: Zeroable>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = zeroed(len.saturating_add(len / 4))?;
    }
    Ok(&mut buffer[..len])
}

#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    if buffer.capacity() - buffer.len() < more {
        let len = buffer.len().saturating_add(more);
        buffer.try_reserve(more).map_err(|_| too_large::<T>(len))?;
        advise_huge_pages(buffer.spare_capacity_mut());
    }
    Ok(())
}

pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, items.len())?;
    buffer.extend(items);
    Ok(buffer)
}

/// Faulting a large buffer in by 4 KiB pages costs more than filling it.
fn advise_huge_pages<T>(buffer: &[T]) {
    #[cfg(target_os = "linux")]
    if size_of_val(buffer) >= 4 << 20 {
        let start = buffer.as_ptr().cast::<u8>();
        let skipped = start.align_offset(1 << 16);
        let (start, bytes) = (start.wrapping_add(skipped), size_of_val(buffer) - skipped);
        // SAFETY: the range lies inside `buffer`, and this advice never changes its contents.
        unsafe { libc::madvise(start.cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = buffer;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_a_table_past_the_limit() {
        let bytes = usize::MAX;
        assert_eq!(table::<u64>(&[bytes, 3]), Err(Fault::TooLarge { bytes }));
    }

    #[test]
    fn a_buffer_on_huge_pages_is_zero() {
        assert!(zeroed::<u64>(1 << 20).unwrap().iter().all(|&x| x == 0));
    }
}
