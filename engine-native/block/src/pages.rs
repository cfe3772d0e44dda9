//! Aligned memory that a disk can be given without a copy.
//!
//! The kernel cannot be made to let go of a buffer while a disk hangs. So a call holds the memory that it uses, and
//! that lives for as long as any part of it is held. [`Pages`] are the only view of their bytes, and [`SharedPages`]
//! are views that only read. Memory is recycled, never zeroed again, so new pages hold whatever was there before.

use std::cell::{Cell, RefCell};
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;
use std::rc::Rc;

use hotblock_rt::Signal;

use crate::{Buffer, PAGE_BYTES, Result, align_out};

const CLASSES: usize = 11;
/// Longer memory is not recycled.
pub const LONGEST_RECYCLED_BYTES: usize = (PAGE_BYTES as usize) << (CLASSES - 1);
const MOST_SPARE_BYTES: usize = 16 << 20;
const MOST_SPARE_LOANS: usize = 4096;

#[derive(Default)]
struct Memory {
    /// Absent if the memory is a lender's. Its bytes are reached only through `start`.
    own: Option<OwnedMemory>,
    /// Only one holder is left.
    returned: Signal,
}

struct OwnedMemory {
    _buffer: Buffer,
    start: NonNull<u8>,
    bytes: usize,
}

/// Stacks, since what was used last is the likeliest to be in the processor's cache.
#[derive(Default)]
struct FreeLists {
    /// By the logarithm of their pages.
    own: RefCell<[Vec<Rc<Memory>>; CLASSES]>,
    own_bytes: Cell<usize>,
    loans: RefCell<Vec<Rc<Memory>>>,
}

thread_local! {
    static FREE: FreeLists = FreeLists::default();
}

fn class(bytes: usize) -> usize {
    bytes.div_ceil(PAGE_BYTES as usize).next_power_of_two().ilog2() as usize
}

#[derive(Clone)]
struct MemoryRef(Rc<Memory>);

impl Drop for MemoryRef {
    #[inline]
    fn drop(&mut self) {
        match Rc::strong_count(&self.0) {
            // Nothing is recycled once the thread is ending.
            1 => _ = FREE.try_with(|free| free.keep(&self.0)),
            2 => self.0.returned.notify(),
            _ => {}
        }
    }
}

impl FreeLists {
    #[inline]
    fn keep(&self, memory: &Rc<Memory>) {
        match &memory.own {
            None if self.loans.borrow().len() < MOST_SPARE_LOANS => self.loans.borrow_mut().push(Rc::clone(memory)),
            Some(own)
                if own.bytes <= LONGEST_RECYCLED_BYTES && self.own_bytes.get() + own.bytes <= MOST_SPARE_BYTES =>
            {
                self.own_bytes.update(|total| total + own.bytes);
                self.own.borrow_mut()[class(own.bytes)].push(Rc::clone(memory));
            }
            _ => {}
        }
    }

    fn take(&self, bytes: usize) -> Option<Rc<Memory>> {
        let memory = self.own.borrow_mut().get_mut(class(bytes))?.pop()?;
        self.own_bytes.update(|total| total - ((PAGE_BYTES as usize) << class(bytes)));
        Some(memory)
    }
}

/// Bytes that nobody changes.
#[derive(Clone)]
pub struct SharedPages {
    /// Absent only if it is empty.
    memory_ref: Option<MemoryRef>,
    start: NonNull<u8>,
    len: usize,
}

/// Bytes that nobody else sees.
pub struct Pages(SharedPages);

impl Default for Pages {
    fn default() -> Self {
        Self(SharedPages { memory_ref: None, start: NonNull::dangling(), len: 0 })
    }
}

impl Pages {
    pub fn new(len: usize) -> Self {
        let memory = FREE.with(|free| free.take(len)).unwrap_or_else(|| {
            let bytes = if len > LONGEST_RECYCLED_BYTES { len } else { (PAGE_BYTES as usize) << class(len) };
            let mut buffer = Buffer::zeroed(bytes);
            let start = NonNull::from(&mut buffer[..]).cast();
            Rc::new(Memory { own: Some(OwnedMemory { _buffer: buffer, start, bytes }), returned: Signal::default() })
        });
        let start = memory.own.as_ref().expect("spare memory is our own").start;
        Self(SharedPages { memory_ref: Some(MemoryRef(memory)), start, len })
    }

    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut pages = Self::new(bytes.len());
        pages.copy_from_slice(bytes);
        pages
    }

    /// Widens a write to whole units, with what `read` finds in the first and the last.
    pub async fn completing(
        offset: u64,
        from: &[u8],
        unit_bytes: u64,
        read: impl AsyncFn(u64, &mut [u8]) -> Result,
    ) -> Result<Self> {
        let whole = align_out(&(offset..offset + from.len() as u64), unit_bytes);
        let (mut data, unit) = (Self::new((whole.end - whole.start) as usize), unit_bytes as usize);
        let (head, last) = ((offset - whole.start) as usize, data.len() - unit);
        if head > 0 {
            read(whole.start, &mut data[..unit]).await?;
        }
        if head + from.len() < data.len() && (head == 0 || last > 0) {
            read(whole.start + last as u64, &mut data[last..]).await?;
        }
        data[head..][..from.len()].copy_from_slice(from);
        Ok(data)
    }

    /// Whether a read has kept them: see [`crate::Device::read_pages`].
    #[inline]
    pub fn is_lost(&self) -> bool {
        self.0.memory_ref.is_none()
    }

    /// Takes the first `bytes` off.
    #[inline]
    pub fn split_off(&mut self, bytes: usize) -> Self {
        let front = Self(self.0.part(0..bytes));
        // SAFETY: `part` has checked that this stays within the memory.
        (self.0.start, self.0.len) = (unsafe { self.0.start.add(bytes) }, self.0.len - bytes);
        front
    }

    /// Puts all that was split off together again, in its order. The whole is lost if a part is.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let join = |mut whole: Self, next: Self| {
            let (Some(own), Some(other)) = (&whole.0.memory_ref, &next.0.memory_ref) else { return Self::default() };
            assert!(Rc::ptr_eq(&own.0, &other.0) && whole.as_ptr_range().end == next.as_ptr(), "parts of one whole");
            whole.0.len += next.0.len;
            whole
        };
        parts.into_iter().reduce(join).unwrap_or_default()
    }

    #[inline]
    pub fn share(self) -> SharedPages {
        self.0
    }
}

impl SharedPages {
    #[inline]
    #[must_use]
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range lies within the memory.
        Self { memory_ref: self.memory_ref.clone(), start: unsafe { self.start.add(range.start) }, len: range.len() }
    }
}

impl Deref for SharedPages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the reference keeps the bytes alive, they are initialised,
        // and no `Pages` but one that wraps this has them.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the reference keeps the bytes alive, and this is their only view.
        unsafe { std::slice::from_raw_parts_mut(self.0.start.as_ptr(), self.0.len) }
    }
}

/// A lender's claim to its memory.
pub struct Loan(MemoryRef);

impl Loan {
    /// # Safety
    /// The bytes are initialised. They stay valid, and the lender leaves them alone, while the loan [`Loan::is_out`].
    #[inline]
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> (Self, Pages) {
        let memory_ref = MemoryRef(FREE.with(|free| free.loans.borrow_mut().pop()).unwrap_or_default());
        (Self(memory_ref.clone()), Pages(SharedPages { memory_ref: Some(memory_ref), start, len }))
    }

    #[inline]
    pub fn is_out(&self) -> bool {
        Rc::strong_count(&self.0.0) > 1
    }

    pub async fn returned(self) {
        self.0.0.returned.until(|| !self.is_out()).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_reused_only_once_every_part_is_gone() {
        let mut whole = Pages::copy_of(&[1; 8192]);
        let (address, front) = (whole.as_ptr(), whole.split_off(4096).share());
        drop(whole);
        let mut other = Pages::new(8192);
        other.fill(2);
        assert!(other.as_ptr() != address && *front == [1; 4096]);
        drop(front);
        assert_eq!(Pages::new(5000).as_ptr(), address);
    }

    #[test]
    fn a_whole_is_lost_with_any_part_and_a_loan_is_out_until_that_is_dropped() {
        let mut memory = [7u8; 30];
        for kept in [None, Some(0), Some(1), Some(2)] {
            // SAFETY: `memory` outlives the loop, and is not touched in it.
            let (loan, mut pages) = unsafe { Loan::new(NonNull::from(&mut memory).cast(), 30) };
            let mut parts = [pages.split_off(10), pages.split_off(10), pages];
            let kept = kept.map(|part: usize| std::mem::take(&mut parts[part]));
            let whole = Pages::joined(parts);
            assert_eq!((whole.is_lost(), whole.len()), (kept.is_some(), if kept.is_some() { 0 } else { 30 }));
            drop(whole);
            assert_eq!(loan.is_out(), kept.is_some());
            drop(kept);
            assert!(!loan.is_out());
        }
    }
}
