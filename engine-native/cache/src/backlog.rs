//! What the next commit is needed for, and how soon.

use hotblock_block::Result;
use hotblock_rt::{Doorbell, PendingWork};

#[derive(Default)]
pub(crate) struct CommitBacklog {
    /// New dirty entries, which are committed before they are written back.
    pub entered: PendingWork,
    /// Dirty entries that have turned clean or left. A crash brings them back, over whatever has passed the cache by.
    pub retired: PendingWork,
    /// Changes that a host's flush must cover, since the write log does not.
    pub unlogged: PendingWork,
    pub due: Doorbell,
    pub urgent: Doorbell,
}

impl CommitBacklog {
    #[inline]
    pub fn commit_later(&self, urgently: bool) {
        self.due.ring();
        if urgently {
            self.urgent.ring();
        }
    }

    /// If the commit succeeds, it settles what was asked before it began.
    pub async fn complete(&self, commit: impl Future<Output = Result>) -> Result {
        self.entered.complete(self.retired.complete(self.unlogged.complete(commit))).await
    }
}
