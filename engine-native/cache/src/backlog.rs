//! What the next commit is needed for, and how soon.

use hotblock_block::Result;
use hotblock_rt::{Alarm, Owed};

#[derive(Default)]
pub(crate) struct Backlog {
    /// New dirty entries, which are committed before they are written back.
    pub entered: Owed,
    /// Dirty entries that have turned clean or left. A crash brings them back, over whatever has passed the cache by.
    pub retired: Owed,
    /// Changes that a host's flush must cover, since the write log does not.
    pub unlogged: Owed,
    pub due: Alarm,
    pub urgent: Alarm,
}

impl Backlog {
    #[inline]
    pub fn commit_later(&self, urgently: bool) {
        self.due.ring();
        if urgently {
            self.urgent.ring();
        }
    }

    /// If the commit succeeds, it settles what was asked before it began.
    pub async fn pay(&self, commit: impl Future<Output = Result>) -> Result {
        self.entered.pay(self.retired.pay(self.unlogged.pay(commit))).await
    }
}
