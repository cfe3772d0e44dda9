//! What other threads leave for a loop that may be asleep. While there is nothing, looking takes no lock.

use std::sync::atomic::Ordering;

use crate::sync::{AtomicBool, Mutex, lock};

pub struct Arrivals<T> {
    items: Mutex<Vec<T>>,
    /// The loop has been signalled, and has yet to begin taking.
    is_signalled: AtomicBool,
}

impl<T> Default for Arrivals<T> {
    fn default() -> Self {
        Self { items: Mutex::default(), is_signalled: AtomicBool::new(false) }
    }
}

impl<T> Arrivals<T> {
    /// After a `signal`, the loop must call [`Arrivals::take`].
    pub fn push(&self, item: T, signal: impl FnOnce()) {
        lock(&self.items).push(item);
        if !self.is_signalled.swap(true, Ordering::AcqRel) {
            signal();
        }
    }

    #[inline]
    pub fn take(&self) -> Vec<T> {
        let any = self.is_signalled.load(Ordering::Acquire) && self.is_signalled.swap(false, Ordering::AcqRel);
        if any { std::mem::take(&mut *lock(&self.items)) } else { Vec::new() }
    }
}
