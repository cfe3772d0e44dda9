//! Commands on pools.

use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{DiskId, PoolId, RaidLevel};
use hotblock_pool::{Findings, Pool, WitnessFile};
use hotblock_rt::join_all;

use crate::protocol::{Correction, DiskRef, MOST_LISTED, PoolStatus, ScrubReport};
use crate::{Engine, status};

impl Engine {
    pub(crate) async fn create_pool(
        &self,
        id: PoolId,
        name: String,
        raid: RaidLevel,
        disks: Vec<DiskRef>,
        wipe: bool,
        state_file: Option<String>,
    ) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        if self.pool(id).is_ok() {
            return Err(ErrorKind::AlreadyExists.because(format_args!("there is a pool {id}")));
        }
        let disks = join_all(disks.iter().map(|disk| self.claim(disk))).await.into_iter().collect::<Result<_>>()?;
        let witness = WitnessFile::open(&*self.platform, id, state_file.as_deref()).await?;
        Ok(self.keep(Pool::create(id, name, raid, disks, wipe, witness).await?))
    }

    pub(crate) async fn open_pool(
        &self,
        id: PoolId,
        disks: Vec<DiskRef>,
        state_file: Option<String>,
        accept_older: bool,
    ) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        if let Ok(pool) = self.pool(id) {
            return Ok(status::of_pool(&pool));
        }
        let disks = join_all(disks.iter().map(async |disk| (disk.id, self.claim(disk).await))).await;
        let witness = WitnessFile::open(&*self.platform, id, state_file.as_deref()).await?;
        Ok(self.keep(Pool::open(id, disks, witness, accept_older).await?))
    }

    pub(crate) async fn check_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        let pool = self.pool(id)?;
        pool.check().await;
        self.drop_corrected_from_caches(&pool).await;
        Ok(())
    }

    pub(crate) async fn replace_pool_disk(
        &self,
        id: PoolId,
        old: DiskId,
        new: DiskRef,
        wipe: bool,
    ) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        let pool = self.pool(id)?;
        if new.id == old && pool.call_off_copy(old).await? {
            return Ok(status::of_pool(&pool));
        }
        // Only then has the pool let go of a disk that it has just ejected.
        pool.require_array()?.members.await_ejections().await?;
        let (disk, found) = self.claim(&new).await?;
        pool.replace(old, disk, found, wipe).await.map(|()| status::of_pool(&pool))
    }

    pub(crate) async fn scrub_pool(&self, id: PoolId, from_progress: f64) -> Result<ScrubReport> {
        let pool = self.pool(id)?;
        let found = pool.require_array()?.scrub(from_progress).await;
        self.drop_corrected_from_caches(&pool).await;
        Ok(report(&pool, &found?))
    }

    pub(crate) async fn distrust_pool_disk(&self, id: PoolId, disk: DiskId) -> Result<ScrubReport> {
        let pool = self.pool(id)?;
        let seat = pool.catalog().members.iter().position(|member| member.disk == disk);
        let seat = seat.ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool has no disk {disk}")))?;
        let found = pool.require_array()?.distrust(seat).await;
        self.drop_corrected_from_caches(&pool).await;
        Ok(report(&pool, &found?))
    }

    async fn drop_corrected_from_caches(&self, pool: &Pool) {
        let changed = pool.array().map(|array| array.members.take_changed()).unwrap_or_default();
        for (id, range) in changed.iter().flat_map(|range| pool.owners(&range)) {
            let _turn = self.turn(id.0).await;
            if let Some(cache) = self.virtual_disk(id).ok().and_then(|disk| disk.cache()) {
                // A cache that cannot commit has lost its SSDs, and shows that.
                let _ = cache.drop_clean(range).await;
            }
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

    fn keep(&self, pool: Pool) -> PoolStatus {
        let status = status::of_pool(&pool);
        self.pools.borrow_mut().insert(status.id, Rc::new(pool));
        status
    }
}

fn report(pool: &Pool, found: &Findings) -> ScrubReport {
    let (status, mut corrected) = (status::of_pool(pool), Vec::new());
    for (seat, range) in &found.corrected {
        let (disk, owners) =
            (status.disks[*seat].id, range.as_ref().map(|range| pool.owners(range)).unwrap_or_default());
        corrected.extend(owners.is_empty().then_some(Correction {
            disk,
            virtual_disk: None,
            offset_bytes: 0,
            length_bytes: 0,
        }));
        corrected.extend(owners.into_iter().map(|(owner, range)| Correction {
            disk,
            virtual_disk: Some(owner),
            offset_bytes: range.start,
            length_bytes: range.end - range.start,
        }));
    }
    corrected.truncate(MOST_LISTED);
    ScrubReport {
        checked_bytes: found.checked_bytes,
        repaired_bytes: found.repaired_bytes,
        mismatched_bytes: found.mismatched_bytes,
        lost_bytes: status.lost_bytes,
        undecided_bytes: status.undecided_bytes,
        corrected,
    }
}
