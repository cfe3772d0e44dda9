//! Commands on virtual disks.

use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::Cache;
use hotblock_format::{PoolId, VirtualDiskId};
use hotblock_rt::join_all;

use crate::home::Home;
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
        let home = match backing {
            Backing::Pool(pool) => Home::in_pool(self.pool(pool)?, id)?,
            Backing::Adopted { disk, name, state_file, .. } => {
                Home::adopt(&*self.platform, id, name, &disk, &state_file).await?
            }
        };
        self.last_handle.set(self.last_handle.get() + 1);
        let disk = Rc::new(VirtualDisk::new(self.last_handle.get(), home, Rc::clone(&self.platform))?);
        if let Some(record) = disk.home.record()?.cache {
            let members = ssds.iter().filter(|ssd| record.disks().any(|member| member == ssd.id));
            let found = join_all(members.map(async |ssd| (ssd.id, self.claim(ssd).await))).await;
            disk.replace_cache(Some(Cache::open(record, disk.setting.clone(), found)?)).await;
        }
        self.virtual_disks.borrow_mut().insert(disk.handle, Rc::clone(&disk));
        Ok(status::of_virtual_disk(&disk))
    }

    pub(crate) async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        disk.home.grow(size_bytes).await?;
        Ok(status::of_virtual_disk(&disk))
    }

    pub(crate) async fn close_virtual_disk(&self, id: VirtualDiskId) -> Result {
        let _turn = self.turn(id.0).await;
        self.let_go(id).await;
        Ok(())
    }

    pub(crate) async fn delete_virtual_disk(&self, id: VirtualDiskId, pool: Option<PoolId>) -> Result {
        let _pool_turn = match pool {
            Some(pool) => Some(self.turn(pool.0).await),
            None => None,
        };
        let _turn = self.turn(id.0).await;
        let pool = pool.map(|pool| self.pool(pool)).transpose()?;
        if let Ok(disk) = self.virtual_disk(id) {
            Cache::free(disk.take_cache_apart().await?).await;
        }
        self.let_go(id).await;
        match pool {
            Some(pool) => pool.delete_virtual_disk(id).await.or_else(|error| match error.kind {
                ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            }),
            None => Ok(()),
        }
    }

    async fn let_go(&self, id: VirtualDiskId) {
        if let Ok(disk) = self.virtual_disk(id) {
            self.virtual_disks.borrow_mut().remove(&disk.handle);
            disk.close().await;
        }
    }
}
