//! Counts work that is done in rounds, so that a caller can tell whether one is still owed.

use std::cell::Cell;

#[derive(Default)]
pub struct Owed {
    asked: Cell<u64>,
    done: Cell<u64>,
}

impl Owed {
    #[inline]
    pub fn ask(&self) {
        self.asked.set(self.asked.get() + 1);
    }

    #[inline]
    pub fn is_owed(&self) -> bool {
        self.done.get() < self.asked.get()
    }

    /// If `round` succeeds, it settles what was asked before it began.
    pub async fn pay<E>(&self, round: impl Future<Output = Result<(), E>>) -> Result<(), E> {
        let asked = self.asked.get();
        round.await.inspect(|()| self.done.set(self.done.get().max(asked)))
    }
}
