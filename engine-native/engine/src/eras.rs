//! Ends a virtual disk's eras, and tells its pool once their dirty data has been written back.
//!
//! A change takes its era when it has its turn. So one that was acknowledged before an era ended is in that era's snapshot,
//! one that begins afterwards is not, and no host has to wait for those in between.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result, align_down};
use hotblock_format::{CHUNK_BYTES, PoolId};
use hotblock_pool::WriteBack;
use hotblock_rt::{BoxFuture, Doorbell, RwLock, Semaphore, Signal};

use crate::backing_store::BackingStore;
use crate::{Engine, VirtualDisk};

/// Each time costs the pool a label.
const SETTLE_EVERY: Duration = Duration::from_secs(1);
/// A stop waits for the dirty data of this much.
const WRITTEN_BACK_AT_ONCE_BYTES: u64 = 64 * CHUNK_BYTES;

pub(crate) struct Eras {
    /// Held by whatever takes, deletes or relies on snapshots.
    pub turn: Semaphore,
    /// No change begins, until the other virtual disks of a joint snapshot have ended their eras too.
    is_held: Cell<bool>,
    /// The changes in flight that began in an even era, and in an odd one, and the first era that any may have.
    in_flight: [Cell<usize>; 2],
    first_in_flight: Cell<u32>,
    changed: Signal,
    has_ended: Rc<Doorbell>,
    /// Writing back for a snapshot's reader is inside.
    errands: RwLock,
}

pub(crate) struct Change<'a>(&'a Eras, usize);

impl Drop for Change<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.in_flight[self.1].update(|count| count - 1);
        self.0.changed.notify();
    }
}

pub(crate) struct Hold<'a>(&'a Eras);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.is_held.set(false);
        self.0.changed.notify();
    }
}

impl Eras {
    pub fn new(era: u32) -> Self {
        let (turn, is_held, in_flight, changed, has_ended, errands) = Default::default();
        Self { turn, is_held, in_flight, first_in_flight: Cell::new(era), changed, has_ended, errands }
    }

    #[inline]
    pub async fn begin_change(&self, store: &BackingStore) -> Change<'_> {
        if self.is_held.get() {
            self.changed.until(|| !self.is_held.get()).await;
        }
        let parity = store.era.get() as usize % 2;
        self.in_flight[parity].update(|count| count + 1);
        Change(self, parity)
    }

    pub fn hold(&self) -> Hold<'_> {
        self.is_held.set(true);
        Hold(self)
    }

    pub fn first_in_flight(&self) -> u32 {
        self.first_in_flight.get()
    }

    /// Waits for the changes that began in an era which has just ended. The caller has the turn.
    pub async fn see_out(&self, era: u32) {
        self.changed.until(|| self.in_flight[era as usize % 2].get() == 0).await;
        self.first_in_flight.set(era + 1);
        self.has_ended.ring();
    }

    /// For a virtual disk that has stopped.
    pub async fn await_rest(&self) {
        drop((self.turn.acquire().await, self.errands.lock_exclusive().await));
    }
}

impl VirtualDisk {
    pub(crate) fn settled_era(&self) -> u32 {
        self.store.pooled().and_then(|pooled| Some(pooled.peek().history.as_ref()?.settled_era)).unwrap_or(0)
    }

    /// No crash can bring back dirty data from before the era that this returns.
    pub(crate) async fn clean_era(&self) -> Result<u32> {
        let _errand = self.eras.errands.lock_shared().await;
        // Dirty data that is out of reach is not counted.
        self.stopped().map_or(Ok(()), Err)?;
        let Some(cache) = self.cache() else { return Ok(self.eras.first_in_flight()) };
        let era = cache.earliest_era().min(self.eras.first_in_flight());
        if era > self.settled_era() { cache.commit().await.map(|()| era) } else { Ok(self.settled_era()) }
    }

    async fn settle(&self) -> Result {
        let era = self.clean_era().await?;
        if era <= self.settled_era() {
            return Ok(());
        }
        self.store.require_pooled()?.change(async move |pool, id| pool.settle(id, era).await).await
    }

    /// Writes back what is dirty from before this era, whatever else waits, and has the pool record that.
    pub(crate) async fn settle_before(&self, era: u32, is_cancelled: impl Fn() -> bool) -> Result {
        if self.settled_era() >= era {
            return Ok(());
        }
        if let Some(cache) = self.cache() {
            // Until then nothing turns clean.
            cache.await_loaded(&is_cancelled).await?;
        }
        self.write_back_before(era, 0..self.size_bytes(), is_cancelled).await?;
        self.settle().await
    }

    async fn write_back_before(&self, era: u32, mut range: Range<u64>, is_cancelled: impl Fn() -> bool) -> Result {
        loop {
            let _errand = self.eras.errands.lock_shared().await;
            self.stopped().map_or(Ok(()), Err)?;
            let Some(cache) = self.cache().filter(|cache| cache.earliest_era() < era && !range.is_empty()) else {
                return Ok(());
            };
            let Some(first) = cache.first_dirty(range.clone()) else { return Ok(()) };
            if is_cancelled() || cache.is_closing() {
                return Err(ErrorKind::Cancelled.because("writing back was called off"));
            }
            let step = first..range.end.min(align_down(first, CHUNK_BYTES) + WRITTEN_BACK_AT_ONCE_BYTES);
            range.start = step.end;
            cache.write_back_before(era, step).await?;
            if !range.is_empty() {
                hotblock_rt::next_turn().await;
            }
        }
    }

    pub(crate) fn start_settling(self: &Rc<Self>) {
        let (disk, tasks, has_ended) = (Rc::downgrade(self), Rc::clone(&self.tasks), Rc::clone(&self.eras.has_ended));
        has_ended.ring();
        self.tasks.spawn(async move {
            let unsettled = || disk.upgrade().filter(|disk| disk.settled_era() < disk.eras.first_in_flight());
            while tasks.answer(&has_ended).await {
                while unsettled().is_some() && tasks.pause(SETTLE_EVERY).await {
                    if let Some(disk) = unsettled() {
                        // A failure shows in the status of the cache or of the pool.
                        let _ = disk.settle().await;
                    }
                }
            }
        });
    }
}

impl Engine {
    /// How a pool of this loop reaches its virtual disks' caches, which may be on any.
    pub(crate) fn write_back_for(&self, pool: PoolId) -> WriteBack {
        let (loops, here) = (Arc::clone(&self.loops), Arc::clone(self.mailbox()));
        Box::new(move |id, era, range| {
            let (loops, here) = (Arc::clone(&loops), Arc::clone(&here));
            BoxFuture::new(async move {
                let visit = loops.virtual_disks.visit(id, &here.wake).await;
                let Some(there) = &visit.place else { return Ok(false) };
                let write_back = async move |engine: Rc<Engine>| {
                    let is_its = |disk: &Rc<VirtualDisk>| disk.store.pooled().is_some_and(|it| it.pool == pool);
                    let Some(disk) = engine.virtual_disk(id).ok().filter(is_its) else { return Ok(false) };
                    disk.write_back_before(era + 1, range, || false).await.map(|()| true)
                };
                there.ask(&here, write_back).await
            })
        })
    }
}
