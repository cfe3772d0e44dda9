//! A readers-writer lock that prefers the writer.

use std::cell::Cell;

use crate::Signal;

#[derive(Default)]
pub struct RwLock {
    sharers: Cell<usize>,
    is_exclusive: Cell<bool>,
    changed: Signal,
}

pub struct SharedGuard<'a>(&'a RwLock);

pub struct ExclusiveGuard<'a>(&'a RwLock);

impl RwLock {
    #[inline]
    pub async fn lock_shared(&self) -> SharedGuard<'_> {
        if self.is_exclusive.get() {
            self.changed.until(|| !self.is_exclusive.get()).await;
        }
        self.sharers.set(self.sharers.get() + 1);
        SharedGuard(self)
    }

    /// Holds newcomers back, and returns once every shared guard is gone.
    pub async fn lock_exclusive(&self) -> ExclusiveGuard<'_> {
        self.changed.until(|| !self.is_exclusive.get()).await;
        self.is_exclusive.set(true);
        let guard = ExclusiveGuard(self);
        self.changed.until(|| self.sharers.get() == 0).await;
        guard
    }
}

impl Drop for SharedGuard<'_> {
    fn drop(&mut self) {
        self.0.sharers.set(self.0.sharers.get() - 1);
        if self.0.is_exclusive.get() && self.0.sharers.get() == 0 {
            self.0.changed.notify();
        }
    }
}

impl Drop for ExclusiveGuard<'_> {
    fn drop(&mut self) {
        self.0.is_exclusive.set(false);
        self.0.changed.notify();
    }
}
