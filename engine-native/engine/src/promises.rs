//! Keeps a thin virtual disk's promises in step with its cache's dirty data.
//!
//! A write reserves its own space. This does that for dirty data which was there first, and gives back what no crash can
//! need any more.

use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{ErrorKind, Result, align_down};
use hotblock_cache::Backing;
use hotblock_format::{CHUNK_BYTES, VirtualDiskId};
use hotblock_rt::{Tasks, next_turn};

use crate::backing_store::BackingStore;
use crate::{Engine, VirtualDisk};

const REVIEW_EVERY: Duration = Duration::from_secs(2);
/// Bounds the time that the loop is kept.
const CHUNKS_A_TURN: usize = 1024;

impl VirtualDisk {
    /// For when its store has begun to take promises.
    pub(crate) async fn promise_dirty_data(&self) -> Result {
        let Some(cache) = self.cache().filter(|cache| self.store.takes_promises.get() && cache.check_running().is_ok())
        else {
            return Ok(());
        };
        // Credit would take the allowance from the chunks that are still to come.
        let homes = [self.store.pooled(), self.store.mirroring().map(|mirroring| Rc::clone(&mirroring.target))];
        let _suspensions: Vec<_> = homes.iter().flatten().filter_map(|home| home.suspend_grants()).collect();
        cache.await_writes().await;
        // Only the copy that a move makes has no room for it in a heap yet.
        let dirty_bytes = self.store.mirroring().map_or(0, |_| cache.most_dirty_bytes());
        let (size_bytes, mut from, mut count) = (self.size_bytes(), 0, 0usize);
        let mut refusal = Ok(());
        while let Some(dirty) = (from < size_bytes).then(|| cache.first_dirty(from..size_bytes)).flatten() {
            let start = align_down(dirty.max(from), CHUNK_BYTES);
            (from, count) = (start + CHUNK_BYTES, count + 1);
            if let Some(reserving) = self.store.reserve(start..from.min(size_bytes), dirty_bytes) {
                match reserving.await {
                    Err(error) if error.kind == ErrorKind::NotEnoughSpace => refusal = Err(error),
                    outcome => outcome?,
                }
            }
            if count.is_multiple_of(CHUNKS_A_TURN) {
                next_turn().await;
            }
        }
        refusal.and(cache.commit().await)
    }

    /// Returns whether there is more to review.
    async fn review_promises(&self) -> Result<bool> {
        let _turn = self.reshaping.acquire().await;
        let (Some(pooled), cache) = (self.store.pooled().filter(|pooled| pooled.is_thin()), self.cache()) else {
            return Ok(false);
        };
        // Dirty data that is out of reach still needs its room.
        if self.stopped().is_some()
            || self.store.needs_reopening()
            || cache.as_ref().is_some_and(|cache| cache.has_loss())
        {
            return Ok(true);
        }
        let is_clean = || cache.as_ref().is_none_or(|cache| cache.usage().dirty_bytes == 0);
        let looks = self.store.has_zeroed.take() || is_clean();
        let promised = pooled.begin_review(looks).await?;
        let (mut unneeded, mut is_all_clean) = (promised.clone(), true);
        if let Some(cache) = &cache {
            (unneeded, is_all_clean) = (Vec::new(), false);
            if looks {
                cache.await_writes().await;
                is_all_clean = is_clean();
                for some in promised.chunks(CHUNKS_A_TURN) {
                    unneeded
                        .extend(some.iter().filter(|&&start| cache.first_dirty(start..start + CHUNK_BYTES).is_none()));
                    next_turn().await;
                }
                cache.commit().await?;
            }
        }
        pooled.end_review(unneeded, is_all_clean).await
    }
}

pub(crate) async fn review(disk: Weak<VirtualDisk>, store: Rc<BackingStore>, tasks: Rc<Tasks>) {
    while tasks.answer(&store.has_promised).await {
        while tasks.pause(REVIEW_EVERY).await
            && let Some(disk) = disk.upgrade()
            && disk.review_promises().await.unwrap_or(true)
        {}
    }
}

impl Engine {
    pub(crate) async fn set_thin(&self, id: VirtualDiskId, thin: bool) -> Result {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        let (store, _no_snapshots, _shape) =
            (&disk.store, disk.eras.turn.acquire().await, disk.reshaping.acquire().await);
        disk.stopped().map_or(store.refuse_if_moving(), Err)?;
        let pooled = store
            .pooled()
            .ok_or_else(|| ErrorKind::NotSupported.because("only a virtual disk in a pool can be thin"))?;
        let outcome = pooled
            .change(async move |pool, id| if thin { pool.make_thin(id).await } else { pool.make_thick(id).await })
            .await;
        store.takes_promises.set(pooled.is_thin());
        store.has_zeroed.set(true);
        store.has_promised.ring();
        // Without its promises, a review would give away what the dirty data needs.
        disk.promise_dirty_data().await.inspect_err(|error| store.halt(error.clone())).and(outcome)
    }
}
