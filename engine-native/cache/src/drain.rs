//! Writes everything back, before a change that dirty data could not outlast or on request.

use std::time::Duration;

use hotblock_block::{ErrorKind, Result};

use crate::Cache;

/// Keeps the cache from taking dirty data.
pub(crate) struct Hold<'a>(&'a Cache);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.cleaning.holds.update(|holds| holds - 1);
    }
}

impl Cache {
    /// Returns once nothing is dirty. Writes pass the cache by meanwhile, so it ends under any load.
    pub async fn write_back_now(&self) -> Result {
        self.drain().await.map(drop)
    }

    /// Makes a drain that is under way fail.
    pub fn cancel_drain(&self) {
        self.cleaning.is_cancelled.set(true);
        self.cleaning.progressed.notify();
    }

    /// Ends drains for good, and lets writers that wait for room go, so that a stop need not wait for either.
    pub fn begin_closing(&self) {
        self.cleaning.holds.update(|holds| holds + 1);
        self.cleaning.is_closing.set(true);
        self.cancel_drain();
    }

    pub(crate) fn hold(&self) -> Hold<'_> {
        self.cleaning.holds.update(|holds| holds + 1);
        Hold(self)
    }

    /// After this the labels, too, say that nothing is dirty.
    pub(crate) async fn drain(&self) -> Result<Hold<'_>> {
        let (hold, cleaning) = (self.hold(), &self.cleaning);
        cleaning.drains.update(|drains| drains + 1);
        cleaning.is_cancelled.set(cleaning.is_closing.get());
        cleaning.trouble.take();
        cleaning.failed_batches.take();
        cleaning.damaged.borrow_mut().values_mut().for_each(|(_, retry_at)| *retry_at = Duration::ZERO);
        self.wake_cleaner();
        let is_drained = || cleaning.writers.get() == 0 && self.policy.borrow().all_dirty() == 0;
        let obstacle = || {
            let cancelled =
                cleaning.is_cancelled.get().then(|| ErrorKind::Cancelled.because("writing back was called off"));
            self.check_running().err().or_else(|| self.trouble()).or(cancelled)
        };
        while !cleaning.progressed.until_or_after(Duration::from_secs(1), || is_drained() || obstacle().is_some()).await
        {
        }
        self.check_running()?;
        if let Some(error) = obstacle().filter(|_| !is_drained()) {
            return Err(error);
        }
        self.tidy_dirty_maps(false);
        if self.commits.dirty_changes.is_owed() {
            self.commit().await?;
        }
        self.save_record().await.map(|()| hold)
    }
}
