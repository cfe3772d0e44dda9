//! Commands on virtual disks.

use std::rc::{Rc, Weak};

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::{Cache, Progress, Start};
use hotblock_format::{PoolId, VirtualDiskId};

use crate::adopted::Adopted;
use crate::home::Home;
use crate::image_home::ImageHome;
use crate::protocol::{Backing, DiskRef, VirtualDiskStatus};
use crate::{Engine, VirtualDisk, status};

impl Engine {
    pub(crate) async fn create_virtual_disk(
        &self,
        id: VirtualDiskId,
        pool: PoolId,
        name: String,
        size_bytes: u64,
    ) -> Result {
        let _turn = self.turn(pool.0).await;
        self.pool(pool)?.create_virtual_disk(id, name, size_bytes).await
    }

    pub(crate) async fn open_virtual_disk(
        &self,
        id: VirtualDiskId,
        backing: Backing,
        ssds: Vec<DiskRef>,
    ) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        if let Ok(disk) = self.virtual_disk(id) {
            return Ok(status::of_virtual_disk(&disk));
        }
        let (offered, mut start) = (self.offer(id, &ssds).await?, Start::Warm);
        let home = match backing {
            Backing::Pool(pool) => Home::in_pool(self.pool(pool)?, id)?,
            Backing::Rbd(at) => {
                let image = Box::pin(ImageHome::open(&self.platform, id, at)).await?;
                start = if image.cache_is_void() { Start::DirtyOnly } else { start };
                Home::Image(Box::new(image))
            }
            Backing::Adopted(at) => {
                let adopted = Box::pin(Adopted::open(&self.platform, id, at, &offered.found)).await?;
                start = if adopted.cache_is_void() { Start::DirtyOnly } else { start };
                Home::Adopted(Rc::new(adopted))
            }
        };
        self.last_handle.set(self.last_handle.get() + 1);
        let disk = Rc::new(VirtualDisk::new(self.last_handle.get(), home, Rc::clone(&self.platform))?);
        if let Some(record) = disk.home.record()?.cache {
            let progress = Rc::new(Progress::default());
            self.loading.borrow_mut().insert(id, Rc::downgrade(&progress));
            let opened = match self.accept(&disk, &record, offered) {
                Ok(found) => Cache::open(record, disk.setting.clone(), found, start, &progress).await,
                Err(error) => Err(error),
            };
            self.loading.borrow_mut().remove(&id);
            if let (Err(_), Some(image)) = (&opened, disk.home.image()) {
                image.close().await;
            }
            if let (Err(_), Some(adopted)) = (&opened, disk.home.adopted()) {
                adopted.close().await;
            }
            disk.replace_cache(Some(opened?)).await;
            disk.tenancy().zip(disk.cache()).inspect(|(tenancy, cache)| _ = tenancy.report(cache));
        }
        if let Some(image) = disk.home.image().filter(|_| disk.stopped().is_none()) {
            image.trust_cache().await;
        }
        if let Some(adopted) = disk.home.adopted() {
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
        self.virtual_disks.borrow_mut().insert(disk.handle, Rc::clone(&disk));
        Ok(status::of_virtual_disk(&disk))
    }

    pub(crate) async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        disk.home.grow(size_bytes).await?;
        disk.copy_state().await;
        Ok(status::of_virtual_disk(&disk))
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

    pub(crate) async fn delete_virtual_disk(&self, id: VirtualDiskId, pool: Option<PoolId>) -> Result {
        self.stop_waiting_for_ceph(id, true);
        let _pool_turn = match pool {
            Some(pool) => Some(self.turn(pool.0).await),
            None => None,
        };
        let _turn = self.turn(id.0).await;
        let pool = pool.map(|pool| self.pool(pool)).transpose()?;
        let disk = self.virtual_disk(id).ok();
        let mut ssds = disk.as_ref().and_then(|disk| disk.cache()).map(|cache| cache.ssds()).unwrap_or_default();
        let tenancy = disk.as_ref().and_then(|disk| disk.tenancy());
        if let Some(disk) = disk.filter(|_| pool.is_none()) {
            if disk.cache().is_some_and(|cache| cache.usage().dirty_bytes > 0) {
                return Err(ErrorKind::CacheDirty
                    .because("its cache holds data that the disk lacks; write that back, or remove the cache, first"));
            }
            ssds = disk.take_cache_apart().await?;
        }
        self.let_go(id).await;
        if let Some(pool) = pool {
            pool.delete_virtual_disk(id)
                .await
                .or_else(|error| if error.kind == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
        Cache::free(ssds).await;
        if let Some(tenancy) = tenancy {
            tenancy.leave().await;
        }
        Ok(())
    }

    /// A request or a command that waits for the cluster would keep its turn for ever.
    fn stop_waiting_for_ceph(&self, id: VirtualDiskId, for_good: bool) {
        if let Some(image) = self.virtual_disk(id).ok().as_ref().and_then(|disk| disk.home.image()) {
            image.tenure.begin_closing(for_good);
        }
    }

    async fn let_go(&self, id: VirtualDiskId) {
        if let Ok(disk) = self.virtual_disk(id) {
            self.virtual_disks.borrow_mut().remove(&disk.handle);
            disk.cache().inspect(|cache| cache.begin_closing());
            disk.close().await;
        }
    }
}
