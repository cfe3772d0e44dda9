//! Data that one task gets, and others may wait for.

use std::cell::{Cell, OnceCell};

use hotblock_block::SharedPages;
use hotblock_rt::Signal;

#[derive(Default)]
pub(crate) struct PendingData {
    begun: Cell<bool>,
    /// `None` inside if getting it failed.
    data: OnceCell<Option<SharedPages>>,
    ended: Signal,
}

/// The duty to get the data. Dropping it wakes the waiters, also after a failure or a panic.
pub(crate) struct Producer<'a>(&'a PendingData);

impl PendingData {
    /// Only the first caller becomes the producer.
    pub fn begin(&self) -> Option<Producer<'_>> {
        (!self.begun.replace(true)).then(|| Producer(self))
    }

    pub fn has_begun(&self) -> bool {
        self.begun.get()
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.data.get(), Some(None))
    }

    pub fn data(&self) -> Option<&SharedPages> {
        self.data.get()?.as_ref()
    }

    /// Returns once the producer has ended, well or not.
    pub async fn wait(&self) {
        self.ended.until(|| self.data.get().is_some()).await;
    }
}

impl Producer<'_> {
    pub fn deliver(self, data: SharedPages) {
        self.0.data.get_or_init(|| Some(data));
    }
}

impl Drop for Producer<'_> {
    fn drop(&mut self) {
        self.0.data.get_or_init(|| None);
        self.0.ended.notify();
    }
}
