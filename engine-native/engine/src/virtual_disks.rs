//! Commands on virtual disks.

use std::rc::{Rc, Weak};

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::{Cache, Progress, StartMode};
use hotblock_format::{PoolId, VirtualDiskId, VirtualDiskRecord};

use crate::adopted::Adopted;
use crate::backing_store::{BackingStore, Home};
use crate::handover::Belongings;
use crate::pooled::{PoolLink, Pooled};
use crate::protocol::{Backing, DiskRef, SnapshotRef, VirtualDiskStatus};
use crate::rbd_store::RbdStore;
use crate::{Engine, VirtualDisk, status};

pub(crate) fn refuse_if_part_of_move(record: &VirtualDiskRecord) -> Result {
    match record.moved_to {
        Some(pool) => Err(ErrorKind::Moved.because(format_args!("the virtual disk has moved to the pool {pool}"))),
        None if record.is_arriving => Err(ErrorKind::Offline.because("this is the copy of a move that has not ended")),
        None => Ok(()),
    }
}

impl Engine {
    pub(crate) async fn create_virtual_disk(
        &self,
        pool: PoolId,
        record: VirtualDiskRecord,
        clone_of: Option<SnapshotRef>,
    ) -> Result {
        let _turn = self.turn(pool.0).await;
        self.pool(pool)?
            .create_virtual_disk(record, clone_of.map(|origin| (origin.virtual_disk, origin.snapshot)))
            .await
    }

    pub(crate) async fn open_virtual_disk(
        &self,
        id: VirtualDiskId,
        backing: Backing,
        ssds: Vec<DiskRef>,
        sample_file: Option<String>,
    ) -> Result<VirtualDiskStatus> {
        let _visit = self.visit(id).await;
        self.open_here(id, backing, ssds, sample_file, None).await
    }

    pub(crate) async fn open_here(
        &self,
        id: VirtualDiskId,
        backing: Backing,
        ssds: Vec<DiskRef>,
        sample_file: Option<String>,
        belongings: Option<Belongings>,
    ) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        if let Ok(disk) = self.virtual_disk(id) {
            return Ok(status::of_virtual_disk(&disk));
        }
        if self.is_closing.get() {
            return Err(ErrorKind::Offline.because("the engine is stopping"));
        }
        let (directory, here) = (&self.loops.virtual_disks, self.mailbox());
        if !directory.enter(id, here) {
            return Err(ErrorKind::DiskInUse.because("the virtual disk is open elsewhere"));
        }
        self.bring_up(id, backing, ssds, sample_file, belongings).await.inspect_err(|_| directory.leave(id, here))
    }

    async fn bring_up(
        &self,
        id: VirtualDiskId,
        backing: Backing,
        ssds: Vec<DiskRef>,
        sample_file: Option<String>,
        belongings: Option<Belongings>,
    ) -> Result<VirtualDiskStatus> {
        let (offered, mut start) = (self.offer(id, &ssds).await?, StartMode::Warm);
        let home = match backing {
            Backing::Pool(pool) => Home::Pool(Pooled::attach(self.link(pool)?, id, refuse_if_part_of_move).await?),
            Backing::Rbd(at) => {
                let image = Box::pin(RbdStore::open(&self.platform, id, at)).await?;
                start = if image.cache_is_void() { StartMode::DirtyOnly } else { start };
                Home::Image(Rc::new(image))
            }
            Backing::Adopted(at) => {
                let adopted = Box::pin(Adopted::open(&self.platform, id, at, &offered.found)).await?;
                start = if adopted.cache_is_void() { StartMode::DirtyOnly } else { start };
                Home::Adopted(Rc::new(adopted))
            }
        };
        let handle = belongings.as_ref().map_or_else(|| self.loops.new_handle(), |belongings| belongings.handle);
        let disk = VirtualDisk::new(handle, BackingStore::new(home), Rc::clone(&self.platform), &self.rounds);
        let needs_all_ssds = belongings.as_ref().is_some_and(|belongings| belongings.needs_all_ssds);
        belongings.into_iter().for_each(|belongings| disk.inherit(belongings));
        if let Some(mut record) = disk.store.record().cache {
            let progress = Rc::new(Progress::default());
            self.loading.borrow_mut().insert(id, Rc::downgrade(&progress));
            let opened = match self.accept(&disk, &mut record, offered) {
                Ok(found) if needs_all_ssds && found.iter().any(|(_, ssd)| ssd.is_err()) => {
                    Err(ErrorKind::Busy.because("one of its SSDs did not open"))
                }
                Ok(found) => Cache::open(record, disk.env.clone(), found, start, &progress).await,
                Err(error) => Err(error),
            };
            self.loading.borrow_mut().remove(&id);
            if opened.is_err() {
                disk.store.home().close().await;
            }
            disk.replace_cache(Some(opened?)).await;
            disk.tenancy().zip(disk.cache()).inspect(|(tenancy, cache)| tenancy.serve(cache));
        }
        // Its allowance is enough, unless the label is an older copy. The pool is then no worse off for a try.
        if let Some(error) =
            disk.promise_dirty_data().await.err().filter(|error| error.kind != ErrorKind::NotEnoughSpace)
        {
            disk.store.halt(error);
        }
        disk.start_tasks();
        if let Some(image) = disk.store.image().filter(|_| disk.stopped().is_none()) {
            image.trust_cache().await;
        }
        if let Some(adopted) = disk.store.adopted() {
            if disk.stopped().is_none() {
                adopted.trust_cache().await;
            }
            disk.copy_state().await;
            let open = Rc::downgrade(&disk);
            adopted.start(async move || {
                if let Some(disk) = open.upgrade() {
                    disk.copy_state().await;
                }
            });
        }
        self.share_origin(&disk).await;
        sample_file.into_iter().for_each(|path| disk.sample.keep_in(Rc::clone(&self.platform), path));
        self.virtual_disks.borrow_mut().insert(disk.handle, Rc::clone(&disk));
        Ok(status::of_virtual_disk(&disk))
    }

    pub(crate) async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        // A snapshot has the size that it was begun with.
        let _no_snapshots = disk.eras.turn.acquire().await;
        disk.store.grow(size_bytes).await?;
        disk.copy_state().await;
        Ok(status::of_virtual_disk(&disk))
    }

    pub(crate) async fn rename_virtual_disk(&self, id: VirtualDiskId, name: String) -> Result {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        disk.store.rename(name).await?;
        if let Some(cache) = disk.cache() {
            cache.relabel().await;
        }
        Ok(())
    }

    /// For a pool that is closing, and lists this virtual disk. It may be only the copy that a move is making.
    pub(crate) async fn leave_pool(&self, id: VirtualDiskId, pool: PoolId) {
        let is_elsewhere = |disk: &Rc<VirtualDisk>| disk.store.pooled().is_none_or(|pooled| pooled.pool != pool);
        if let Ok(disk) = self.virtual_disk(id)
            && is_elsewhere(&disk)
        {
            if disk.store.mirroring().is_none_or(|mirroring| mirroring.target.pool == pool) {
                disk.end_move().await;
            }
            if is_elsewhere(&disk) {
                return;
            }
        }
        let _ = self.close_virtual_disk(id).await;
    }

    pub(crate) async fn close_virtual_disk(&self, id: VirtualDiskId) -> Result {
        // A drain or a load may have the turn, and hours to go.
        self.virtual_disk(id).ok().and_then(|disk| disk.cache()).inspect(|cache| cache.begin_closing());
        self.virtual_disk(id).ok().and_then(|disk| disk.tenancy()).inspect(|tenancy| tenancy.begin_closing());
        self.stop_waiting_for_ceph(id, false);
        self.loading.borrow().get(&id).and_then(Weak::upgrade).inspect(|progress| progress.cancel());
        let _turn = self.turn(id.0).await;
        self.let_go(id).await;
        Ok(())
    }

    pub(crate) async fn delete_virtual_disk(&self, id: VirtualDiskId, pool: Option<PoolId>, now: u64) -> Result {
        self.stop_waiting_for_ceph(id, true);
        let _pool_turn = match pool {
            Some(pool) => Some(self.turn(pool.0).await),
            None => None,
        };
        let turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id).ok();
        if let Some((disk, pooled)) = disk.as_ref().and_then(|disk| Some((disk, disk.store.pooled()?)))
            && pooled.link.call(async move |pool| pool.plan_deletion(id, now)).await?
        {
            disk.settle_before(disk.eras.first_in_flight(), || false).await?;
        }
        if let Some(disk) = &disk {
            disk.end_move().await;
            if disk.store.pooled().map(|pooled| pooled.pool) != pool {
                return Err(ErrorKind::Moved.because("the virtual disk is not where it was; ask again"));
            }
        }
        let pool = pool.map(|pool| self.link(pool)).transpose()?;
        let mut ssds = disk.as_ref().and_then(|disk| disk.cache()).map(|cache| cache.ssds()).unwrap_or_default();
        let tenancy = disk.as_ref().and_then(|disk| disk.tenancy());
        if let Some(disk) = &disk {
            disk.leave_origin(true).await;
        }
        if let Some(disk) = disk.filter(|_| pool.is_none()) {
            if disk.cache().is_some_and(|cache| cache.usage().dirty_bytes > 0) {
                return Err(ErrorKind::CacheDirty
                    .because("its cache holds data that the disk lacks; write that back, or remove the cache, first"));
            }
            ssds = disk.take_cache_apart().await?;
        }
        self.let_go(id).await;
        let (deleted, _turn) = match pool {
            None => (Ok(()), turn),
            Some(PoolLink::Near(pool)) => (pool.delete_virtual_disk(id, now).await, turn),
            Some(PoolLink::Far { pool, there, here, .. }) => {
                // A pool that is closing has its own turn, and may be waiting for this one.
                drop(turn);
                let delete = async move |engine: Rc<Self>| {
                    let _pool_turn = engine.turn(pool.0).await;
                    engine.pool(pool)?.delete_virtual_disk(id, now).await
                };
                (there.ask(&here, delete).await, self.turn(id.0).await)
            }
        };
        deleted.or_else(|error| if error.kind == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        Cache::free(ssds).await;
        if let Some(tenancy) = tenancy {
            tenancy.leave().await;
        }
        Ok(())
    }

    /// A request or a command that waits for the cluster would keep its turn for ever.
    fn stop_waiting_for_ceph(&self, id: VirtualDiskId, for_good: bool) {
        if let Some(image) = self.virtual_disk(id).ok().as_ref().and_then(|disk| disk.store.image()) {
            image.ownership.begin_closing(for_good);
        }
    }

    pub(crate) async fn let_go(&self, id: VirtualDiskId) {
        if let Ok(disk) = self.virtual_disk(id) {
            self.virtual_disks.borrow_mut().remove(&disk.handle);
            self.views.borrow_mut().retain(|_, view| !view.is_of(&disk));
            disk.cache().inspect(|cache| cache.begin_closing());
            disk.close().await;
        }
        self.loops.virtual_disks.leave(id, self.mailbox());
    }
}
