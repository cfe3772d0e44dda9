//! Counts work that is done in rounds, so that a caller can tell whether one is still pending.

use std::cell::Cell;

#[derive(Default)]
pub struct PendingWork {
    requested: Cell<u64>,
    done: Cell<u64>,
}

impl PendingWork {
    #[inline]
    pub fn request(&self) {
        self.requested.set(self.requested.get() + 1);
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.done.get() < self.requested.get()
    }

    /// If `round` succeeds, it settles what was requested before it began.
    pub async fn complete<E>(&self, round: impl Future<Output = Result<(), E>>) -> Result<(), E> {
        let requested = self.requested.get();
        round.await.inspect(|()| self.done.set(self.done.get().max(requested)))
    }
}
