//! Commands on pools.

use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{PoolId, RaidLevel};
use hotblock_pool::{Found, Labelled, Pool};
use hotblock_rt::join_all;

use crate::protocol::{DiskRef, PoolStatus};
use crate::{Engine, status};

impl Engine {
    pub(crate) async fn create_pool(
        &self,
        id: PoolId,
        name: String,
        raid: RaidLevel,
        disks: Vec<DiskRef>,
        wipe: bool,
    ) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        if self.pool(id).is_ok() {
            return Err(ErrorKind::AlreadyExists.because(format_args!("there is a pool {id}")));
        }
        Ok(self.keep(Pool::create(id, name, raid, self.claim_all(&disks).await?, wipe).await?))
    }

    pub(crate) async fn open_pool(&self, id: PoolId, disks: Vec<DiskRef>) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        match self.pool(id) {
            Ok(pool) => Ok(status::of_pool(&pool)),
            Err(_) => Ok(self.keep(Pool::open(id, self.claim_all(&disks).await?).await?)),
        }
    }

    /// The pool ends up closed even if its disks fail; `status` showed that before.
    pub(crate) async fn close_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        let Some(pool) = self.pools.borrow_mut().remove(&id) else { return Ok(()) };
        let members: Vec<_> = pool.catalog().virtual_disks.iter().map(|disk| disk.id).collect();
        join_all(members.into_iter().map(|disk| self.close_virtual_disk(disk))).await;
        pool.close().await;
        Ok(())
    }

    pub(crate) async fn delete_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        let pool = self.pool(id)?;
        if let Some(disk) = pool.catalog().virtual_disks.first() {
            return Err(ErrorKind::NotEmpty
                .because(format_args!("the pool holds the virtual disk {}; delete that first", disk.name)));
        }
        self.pools.borrow_mut().remove(&id);
        pool.release().await;
        Ok(())
    }

    async fn claim_all(&self, disks: &[DiskRef]) -> Result<Vec<(Labelled, Found)>> {
        join_all(disks.iter().map(|disk| self.claim(disk))).await.into_iter().collect()
    }

    fn keep(&self, pool: Pool) -> PoolStatus {
        let status = status::of_pool(&pool);
        self.pools.borrow_mut().insert(status.id, Rc::new(pool));
        status
    }
}
