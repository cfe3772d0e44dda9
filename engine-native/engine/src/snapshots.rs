//! Takes snapshots, of one virtual disk or of several on any loops.
//!
//! The pool records a snapshot first, so that any write of the next era finds its undo map. Then the era ends, which takes
//! no I/O. The snapshot counts once that era's writes are durable, on the hard disks or as dirty data.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Barrier, Device, ErrorKind, Result};
use hotblock_format::{ERA_TAGS, SnapshotRecord, VirtualDiskId};
use hotblock_pool::Pool;
use hotblock_rt::{Party, join_all};

use crate::pooled::Pooled;
use crate::protocol::NewSnapshot;
use crate::{Engine, VirtualDisk};

const MOST_JOINT_DISKS: usize = 64;

async fn meet(party: Option<&Party>) -> Result {
    match party {
        Some(party) if !party.meet().await => Err(ErrorKind::Cancelled.because("another virtual disk has failed")),
        _ => Ok(()),
    }
}

impl VirtualDisk {
    /// Its place in its pool, if its snapshots can be changed. The caller has the turn of eras.
    pub(crate) fn snapshots_home(&self) -> Result<Rc<Pooled>> {
        if self.store.mirroring().is_some() {
            return Err(ErrorKind::Busy.because("the virtual disk is being moved"));
        }
        self.store.require_pooled()
    }

    pub(crate) async fn change_snapshots(
        &self,
        work: impl AsyncFnOnce(&Pool, VirtualDiskId) -> Result + Send + 'static,
    ) -> Result {
        let _turn = self.eras.turn.acquire().await;
        self.snapshots_home()?.change(work).await
    }

    async fn take_part(&self, snapshot: NewSnapshot, party: Party) -> Result {
        // Turns are taken in the order of the disks' ids, so two joint snapshots cannot wait for each other.
        for _ in 0..party.position {
            meet(Some(&party)).await?;
        }
        let _turn = self.eras.turn.acquire().await;
        for _ in party.position..party.size {
            meet(Some(&party)).await?;
        }
        self.refuse_if_rolling_back()?;
        self.take_snapshot(snapshot, Some(&party).filter(|party| party.size > 1)).await
    }

    fn dirty_bytes(&self) -> u64 {
        self.cache().map_or(0, |cache| cache.usage().dirty_bytes)
    }

    /// The caller has the turn of eras.
    pub(crate) async fn take_snapshot(&self, snapshot: NewSnapshot, party: Option<&Party>) -> Result {
        self.stopped().map_or(Ok(()), Err)?;
        let pooled = self.snapshots_home()?;
        if self.cache().is_some_and(|cache| cache.has_loss()) {
            return Err(ErrorKind::DirtyDataUnreachable
                .because("some dirty data is damaged on the SSDs; overwrite it, or accept its loss, first"));
        }
        self.settle_before((self.store.era.get() + 2).saturating_sub(ERA_TAGS), || false).await?;
        let (NewSnapshot { id, name, kind, created_at }, size_bytes) = (snapshot, self.size_bytes());
        let (era, map, state, locked_until, has_loss) = Default::default();
        let record = SnapshotRecord { id, name, kind, created_at, size_bytes, era, map, state, locked_until, has_loss };
        let may_be_dirty = self.cache().is_some_and(|cache| cache.takes_dirty() || self.dirty_bytes() > 0);
        let dirty_bytes = may_be_dirty.then(|| self.dirty_bytes());
        let era = pooled.change(async move |pool, id| pool.begin_snapshot(id, record, dirty_bytes).await).await?;

        self.store.has_promised.ring();
        let ended = self.end_era(era, party).await;
        self.eras.see_out(era).await;
        let outcome = async {
            ended?;
            Barrier::Snapshot.wait(self.flush()).await?;
            let (settled, dirty_bytes) = (self.clean_era().await?, self.dirty_bytes());
            pooled.change(async move |pool, id| pool.complete_snapshot(id, era, settled, dirty_bytes).await).await?;
            meet(party).await
        };
        let outcome = outcome.await;
        if outcome.is_err() {
            // If that fails too, the pool's next opening sees to it.
            let _ = pooled.change(async move |pool, id| pool.abandon_snapshot(id, era).await).await;
        }
        outcome
    }

    /// It ends even if the others have failed, since the pool has counted it.
    async fn end_era(&self, era: u32, party: Option<&Party>) -> Result {
        let prepared = meet(party).await;
        // A write that one disk leaves out must not lead to one that another takes in.
        let _hold = self.eras.hold();
        let held = meet(party).await;
        self.store.era.set(era + 1);
        self.cache().inspect(|cache| cache.note_new_era());
        prepared.and(held).and(meet(party).await)
    }

    /// Covers every change that has ended.
    pub(crate) async fn flush(&self) -> Result {
        let _shared = self.requests.lock_shared().await;
        self.flush_alone().await
    }

    /// For a caller that keeps its cache from being replaced.
    pub(crate) async fn flush_alone(&self) -> Result {
        self.stopped().map_or(Ok(()), Err)?;
        match self.cache() {
            Some(cache) => cache.flush().await,
            None => self.store.flush().await,
        }
    }
}

impl Engine {
    pub(crate) async fn take_snapshot(&self, ids: Vec<VirtualDiskId>, snapshot: NewSnapshot) -> Result {
        let ids = BTreeSet::from_iter(ids);
        if !(1..=MOST_JOINT_DISKS).contains(&ids.len()) {
            return Err(ErrorKind::InvalidRequest
                .because(format_args!("a snapshot takes from 1 to {MOST_JOINT_DISKS} virtual disks")));
        }
        let (here, visits) = (self.mailbox(), join_all(ids.iter().map(|id| self.visit(*id))).await);
        let found: Option<Vec<_>> =
            ids.iter().zip(&visits).map(|(id, visit)| Some((*id, visit.place.clone()?))).collect();
        let found = found.ok_or_else(|| ErrorKind::Offline.because("the virtual disk is not open"))?;
        let parties = Party::for_each_of(found.iter().map(|(_, mailbox)| Arc::clone(&mailbox.wake)).collect());
        let parts = found.iter().zip(parties).map(|(&(id, ref mailbox), party)| {
            let snapshot = snapshot.clone();
            mailbox.ask(here, async move |engine: Rc<Self>| {
                let (disk, is_joint) = (engine.virtual_disk(id)?, party.size > 1);
                let outcome = disk.take_part(snapshot, party).await;
                outcome.map_err(|error| if is_joint { error.about(disk.store.record().name) } else { error })
            })
        });
        let errors = join_all(parts).await.into_iter().filter_map(Result::err);
        errors.min_by_key(|error| error.kind == ErrorKind::Cancelled).map_or(Ok(()), Err)
    }
}
