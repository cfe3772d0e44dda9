//! Moves a virtual disk into another pool, beneath its cache and its hosts. `docs/pool-format.md` has the protocol.

use std::rc::Rc;

use hotblock_block::{Barrier, Device, ErrorKind, Result};
use hotblock_format::{PoolId, VirtualDiskId, VirtualDiskRecord};
use hotblock_pool::Pool;
use hotblock_rt::now;

use crate::backing_store::Home;
use crate::copying::Source;
use crate::mirroring::Mirroring;
use crate::pooled::Pooled;
use crate::{Engine, VirtualDisk};

/// Deletes what is part of a move, and nothing else. Its other end has the same snapshots, so no lock counts.
async fn drop_remains(pool: &Pool, id: VirtualDiskId) -> Result {
    match pool.record(id) {
        Ok(record) if record.is_arriving || record.moved_to.is_some() => pool.delete_virtual_disk(id, u64::MAX).await,
        _ => Ok(()),
    }
}

impl VirtualDisk {
    /// Fails a move that is under way, and waits until it has ended.
    pub(crate) async fn end_move(&self) {
        self.cancel_move();
        drop(self.moving.acquire().await);
    }

    pub(crate) fn cancel_move(&self) {
        self.is_move_cancelled.set(true);
        self.store.mirroring().inspect(|it| it.fail(ErrorKind::Cancelled.because("the move was called off")));
    }

    /// Has the copy go through each snapshot's state, and take that snapshot too. Returns the era of the last.
    async fn copy_snapshots(&self, home: &Home, mirroring: &Mirroring) -> Result<Option<u32>> {
        let (record, target, mut base) = (home.record(), &mirroring.target, None);
        for snapshot in record.snapshots().cloned() {
            let (source, mut next) = (Source { home, snapshot: Some(snapshot.era), base }, 0);
            while next < snapshot.size_bytes {
                let began = now();
                self.stopped().map_or(mirroring.check(), Err)?;
                next = source.copy_some(next..snapshot.size_bytes, &**target).await?;
                mirroring.pace.rest(&mirroring.tasks, began).await;
            }
            base = Some(snapshot.era);
            let take = async move |pool: &Pool, id| {
                pool.skip_to_era(id, snapshot.era).await?;
                let era = pool.begin_snapshot(id, snapshot, None).await?;
                pool.complete_snapshot(id, era, era + 1, 0).await
            };
            target.change(take).await?;
        }
        let era = record.era();
        target.change(async move |pool, id| pool.skip_to_era(id, era).await).await.map(|()| base)
    }

    async fn copy_all(&self, home: &Home, mirroring: &Mirroring) -> Result {
        let source = Source { home, snapshot: None, base: self.copy_snapshots(home, mirroring).await? };
        self.promise_dirty_data().await?;
        while mirroring.copied_bytes.get() < self.size_bytes() {
            let began = now();
            self.stopped().map_or(mirroring.check(), Err)?;
            mirroring.copy_step(&source).await?;
            mirroring.pace.rest(&mirroring.tasks, began).await;
        }
        // Hosts wait for the second flush.
        Barrier::Moved.wait(mirroring.target.flush()).await
    }

    async fn switch(&self, source: &Home, mirroring: &Mirroring) -> Result {
        let (store, target, _shape) = (&self.store, &mirroring.target, self.reshaping.acquire().await);
        let (shut, pool, copy) = (store.shut().await, target.pool, Home::Pool(Rc::clone(target)));
        self.stopped().map_or(mirroring.check(), Err)?;
        Barrier::Moved.wait(target.flush()).await?;
        if let Home::Pool(pooled) = source {
            // Its export is changed on the pool's loop.
            pooled.change(async |_, _| Ok(())).await?;
        }
        let VirtualDiskRecord { name, cache, reservations, export, schedule, replica, limits, .. } = source.record();
        let take_over = move |record: &mut VirtualDiskRecord| {
            (record.name, record.cache, record.reservations, record.export) = (name, cache, reservations, export);
            (record.schedule, record.replica, record.limits) = (schedule, replica, limits);
        };
        target.change(async |pool, id| pool.update(id, take_over).await).await?;
        if let Err(error) = source.note_move(move |record| record.moved_to = Some(pool)).await {
            source.note_move(|record| record.moved_to = None).await.inspect_err(|error| store.halt(error.clone()))?;
            return Err(error);
        }
        copy.note_move(|record| record.is_arriving = false).await.inspect_err(|error| store.halt(error.clone()))?;
        store.rehouse(&shut, copy, None);
        store.has_zeroed.set(true);
        Ok(())
    }
}

impl Engine {
    pub(crate) async fn move_virtual_disk(&self, id: VirtualDiskId, pool: PoolId, thin: Option<bool>) -> Result {
        let turn = self.turn(id.0).await;
        let (disk, link) = (self.virtual_disk(id)?, self.link(pool)?);
        let (store, source) = (&disk.store, disk.store.home());
        disk.stopped().or_else(|| store.error()).map_or(store.refuse_if_moving(), Err)?;
        match &source {
            Home::Image(_) => return Err(ErrorKind::NotSupported.because("an RBD image cannot be moved")),
            Home::Pool(pooled) if pooled.pool == pool => {
                return Err(ErrorKind::InvalidRequest.because("it is in that pool already"));
            }
            _ => {}
        }
        disk.is_move_cancelled.set(false);
        // From here on its snapshots stay as they are, and the pool has all that they hold.
        let no_snapshots = disk.eras.turn.acquire().await;
        disk.refuse_if_rolling_back()?;
        disk.settle_before(store.era.get(), || disk.is_move_cancelled.get()).await?;
        let (_moving, own) = (disk.moving.acquire().await, source.record());
        let record = VirtualDiskRecord {
            thin: thin.unwrap_or(own.thin),
            is_arriving: true,
            ..VirtualDiskRecord::new(id, own.name, own.size_bytes)
        };
        link.call(async move |pool| drop_remains(pool, id).await.and(pool.create_virtual_disk(record, None).await))
            .await?;
        let mirroring = Rc::new(Mirroring::new(Pooled::attach(link.clone(), id, |_| Ok(())).await?));
        store.rehouse(&store.shut().await, source.clone(), Some(Rc::clone(&mirroring)));
        if disk.is_move_cancelled.get() {
            disk.cancel_move();
        }
        drop((turn, no_snapshots));

        let outcome = async {
            disk.copy_all(&source, &mirroring).await?;
            disk.switch(&source, &mirroring).await
        };
        if let Err(error) = outcome.await {
            // If it has halted, it keeps both until it is closed, and their records then tell which counts.
            if !store.is_halted() {
                store.rehouse(&store.shut().await, source, None);
                mirroring.target.detach().await;
                // What stays is deleted by `dropMoveRemains`, or by the next move.
                let _ = link.call(async move |pool| drop_remains(pool, id).await).await;
            }
            return Err(error);
        }
        if let Home::Adopted(adopted) = &source {
            adopted.stop().await;
        }
        source.close().await;
        if let Some(cache) = disk.cache() {
            cache.relabel().await;
        }
        if let Home::Pool(old) = source {
            // The move is done all the same.
            let _ = old.change(async |pool, id| drop_remains(pool, id).await).await;
        }
        Ok(())
    }

    pub(crate) async fn complete_move(&self, id: VirtualDiskId, pool: PoolId) -> Result {
        self.link(pool)?
            .call(async move |pool| {
                // A move that is under way has it.
                pool.record(id).and_then(|record| {
                    if record.is_arriving { pool.attach(id).map(|_| pool.detach(id)) } else { Ok(()) }
                })?;
                pool.note_move(id, |record| record.is_arriving = false).await
            })
            .await
    }

    pub(crate) async fn drop_move_remains(&self, id: VirtualDiskId, pool: PoolId) -> Result {
        let state_in = async |pool| {
            self.link(pool)?.call(async move |pool| pool.record(id).map(|it| (it.is_arriving, it.moved_to))).await
        };
        let mut states = Vec::new();
        for other in self.loops.pools() {
            states.extend(state_in(other).await.ok().map(|state| (other, state)));
        }
        let is_awaited = |(_, (_, moved_to)): &_| {
            states.iter().any(|(other, (is_arriving, _))| *is_arriving && Some(*other) == *moved_to)
        };
        if states.iter().any(is_awaited) && states.iter().all(|(_, state)| *state != (false, None)) {
            return Err(ErrorKind::NotEmpty.because("the move has switched to its copy, and must be completed first"));
        }
        self.link(pool)?.call(async move |pool| drop_remains(pool, id).await).await
    }
}
