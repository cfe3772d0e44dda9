//! Group commit: callers that wait together share one run of the work.

use std::cell::{Cell, RefCell};

use crate::Semaphore;

pub struct Coalescer<T> {
    turn: Semaphore,
    started: Cell<u64>,
    latest: RefCell<Option<(u64, T)>>,
}

impl<T> Default for Coalescer<T> {
    fn default() -> Self {
        Self { turn: Semaphore::default(), started: Cell::new(0), latest: RefCell::new(None) }
    }
}

impl<T: Clone> Coalescer<T> {
    /// Returns the result of the first run that starts after this call. Runs never overlap.
    pub async fn run(&self, work: impl AsyncFnOnce() -> T) -> T {
        let needed = self.started.get() + 1;
        let _turn = self.turn.acquire().await;
        if let Some((run, result)) = &*self.latest.borrow()
            && *run >= needed
        {
            return result.clone();
        }
        self.started.set(self.started.get() + 1);
        let result = work().await;
        self.latest.replace(Some((self.started.get(), result.clone())));
        result
    }
}
