//! Running out of host memory without aborting.
//!
//! Stable Rust cannot make every allocation fallible, so there are two defences. What grows with the application's
//! input is allocated with [`TryGrow`] or [`try_collect`], or after [`ensure_room`]. All else is small, and when it
//! fails the allocator gives up a reserve and tries again; the calls that make the driver grow then fail until the
//! reserve is back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::TryReserveError;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use softtensor_sys::vk;
use softtensor_tensor::os;

use super::error::{Error, Message, Result};

/// The reserve is never touched, so it takes address space but no pages.
const RESERVE: Layout = Layout::new::<[u8; 16 << 20]>();
/// A call may allocate this much on the strength of the reserve alone.
const SMALL: usize = 1 << 20;

static RESERVED: AtomicPtr<u8> = AtomicPtr::new(null_mut());

struct AllocatorWithReserve;

#[global_allocator]
static ALLOCATOR: AllocatorWithReserve = AllocatorWithReserve;

fn retry_without_reserve(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if !block.is_null() {
        return block;
    }
    let reserve = RESERVED.swap(null_mut(), Ordering::AcqRel);
    if !reserve.is_null() {
        // SAFETY: `refill` allocated it with this layout, and the swap made this thread its only owner.
        unsafe { System.dealloc(reserve, RESERVE) };
    }
    allocate()
}

// SAFETY: every call goes to the system's allocator with the caller's arguments. A failed one changes nothing, so it
// may be repeated.
unsafe impl GlobalAlloc for AllocatorWithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retry_without_reserve(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retry_without_reserve(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        retry_without_reserve(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[cold]
fn refill() -> bool {
    // SAFETY: the layout is not empty, and the block is freed here only if it was not stored.
    unsafe {
        let block = System.alloc(RESERVE);
        if block.is_null() {
            return false;
        }
        if RESERVED.compare_exchange(null_mut(), block, Ordering::AcqRel, Ordering::Relaxed).is_err() {
            System.dealloc(block, RESERVE);
        }
    }
    true
}

#[cold]
fn out_of_memory() -> Error {
    let message = Message::new("out-of-memory", &[], "the process has run out of memory".into());
    Error::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, message)
}

/// Fails unless the reserve is in place and about `bytes` more can be allocated.
pub fn ensure_room(bytes: usize) -> Result {
    let has_reserve = !RESERVED.load(Ordering::Relaxed).is_null() || refill();
    if has_reserve && (bytes <= SMALL || os::can_map(bytes)) { Ok(()) } else { Err(out_of_memory()) }
}

/// As [`ensure_room`], for a list of `count` items that may grow by doubling.
pub fn ensure_room_for<T>(count: usize) -> Result {
    ensure_room(count.saturating_mul(2 * size_of::<T>()))
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        out_of_memory()
    }
}

impl From<hashbrown::TryReserveError> for Error {
    fn from(_: hashbrown::TryReserveError) -> Self {
        out_of_memory()
    }
}

pub trait TryGrow<T> {
    /// Returns the item's index.
    fn try_push(&mut self, item: T) -> Result<usize>;

    /// Returns where the items lie.
    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<std::ops::Range<usize>>;
}

impl<T> TryGrow<T> for Vec<T> {
    fn try_push(&mut self, item: T) -> Result<usize> {
        self.try_reserve(1)?;
        self.push(item);
        Ok(self.len() - 1)
    }

    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<std::ops::Range<usize>> {
        let start = self.len();
        self.try_reserve(items.len())?;
        self.extend(items);
        Ok(start..self.len())
    }
}

pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(items.len())?;
    list.extend(items);
    Ok(list)
}
