//! Commands on pools.

use std::rc::Rc;

use hotblock_block::{Access, Disk, ErrorKind, Overlay, RawDisk, Result};
use hotblock_format::{Catalog, DiskId, PoolId, RaidLevel, Role, VirtualDiskId};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_pool::{Pool, PoolStateFile, Purpose, ScrubResult};
use hotblock_rt::join_all;
use uuid::Uuid;

use crate::Engine;
use crate::pool_status::of_pool;
use crate::protocol::{Correction, DiskRef, MOST_LISTED, MapReport, PoolStatus, ScrubReport, StoredExport};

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
        let disks = self.claim_all(&disks).await?;
        let state_file = PoolStateFile::open(&*self.platform, id, state_file.as_deref()).await?;
        Ok(self.keep(Pool::create(Catalog::new(id, name, 0), raid, disks, wipe, state_file, &*self.platform).await?))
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
            return Ok(of_pool(&pool));
        }
        let disks = join_all(disks.iter().map(async |disk| (disk.id, self.claim(disk).await))).await;
        let state_file = PoolStateFile::open(&*self.platform, id, state_file.as_deref()).await?;
        Ok(self.keep(Pool::open(id, disks, state_file, accept_older, Purpose::Serve, &*self.platform).await?))
    }

    async fn claim_all(&self, disks: &[DiskRef]) -> Result<Vec<(LabelledDisk, DiskContent)>> {
        join_all(disks.iter().map(|disk| self.claim(disk))).await.into_iter().collect()
    }

    pub(crate) async fn add_pool_group(
        &self,
        id: PoolId,
        raid: RaidLevel,
        disks: Vec<DiskRef>,
        wipe: bool,
    ) -> Result<PoolStatus> {
        let _turn = self.turn(id.0).await;
        let pool = self.pool(id)?;
        pool.add_group(raid, self.claim_all(&disks).await?, wipe, &*self.platform).await.map(|()| of_pool(&pool))
    }

    /// What a start would write goes to RAM.
    pub(crate) async fn inspect_pool(&self, paths: Vec<String>) -> Result<MapReport> {
        let (mut disks, mut pool) = (Vec::new(), None);
        for path in &paths {
            let raw = self.platform.open(path, Access::Look).await?;
            if raw.busy {
                return Err(ErrorKind::DiskInUse.because("it is in use; stop its pool first").about(path));
            }
            let disk = Rc::new(Disk::new(path, RawDisk { device: Rc::new(Overlay::new(raw.device)), ..raw }));
            let (mut disk, found) = LabelledDisk::examine(DiskId(Uuid::nil()), disk).await?;
            match &found {
                DiskContent::Label(label) if matches!(&label.role, Role::Pool(own) if *pool.get_or_insert(own.id) == own.id) => {
                    disk.id = label.disk
                }
                _ => return Err(ErrorKind::InvalidRequest.because("it is no disk of that pool").about(path)),
            }
            disks.push((disk.id, Ok((disk, found))));
        }
        let id = pool.ok_or_else(|| ErrorKind::InvalidRequest.because("name the disks of a pool"))?;
        let state_file = PoolStateFile::open(&*self.platform, id, None).await?;
        let pool = Pool::open(id, disks, state_file, false, Purpose::Inspect, &*self.platform).await?;
        let report = verify(&pool).await;
        pool.close().await;
        report
    }

    pub(crate) async fn set_export(&self, pool: PoolId, id: VirtualDiskId, text: String) -> Result {
        self.pool(pool)?.update(id, |record| record.export = text).await
    }

    pub(crate) fn exports(&self, pool: PoolId) -> Result<Vec<StoredExport>> {
        let pool = self.pool(pool)?;
        let catalog = pool.catalog();
        let exported = catalog.virtual_disks.iter().filter(|record| !record.export.is_empty());
        Ok(exported.map(|record| StoredExport { virtual_disk: record.id, text: record.export.clone() }).collect())
    }

    pub(crate) async fn check_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        let pool = self.pool(id)?;
        pool.check().await;
        self.announce(&pool);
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
            return Ok(of_pool(&pool));
        }
        pool.await_ejections(old).await?;
        let (disk, found) = self.claim(&new).await?;
        pool.replace(old, disk, found, wipe).await.map(|()| of_pool(&pool))
    }

    pub(crate) async fn scrub_pool(&self, id: PoolId, from_progress: f64) -> Result<ScrubReport> {
        let pool = self.pool(id)?;
        let found = pool.scrub(from_progress).await;
        self.drop_corrected_from_caches(&pool).await;
        report(&pool, found?).await
    }

    pub(crate) async fn distrust_pool_disk(&self, id: PoolId, disk: DiskId) -> Result<ScrubReport> {
        let pool = self.pool(id)?;
        let found = pool.distrust(disk).await;
        self.drop_corrected_from_caches(&pool).await;
        report(&pool, found?).await
    }

    async fn drop_corrected_from_caches(&self, pool: &Pool) {
        // Maps that cannot be read show in the pool's status.
        let (changed, id) = (pool.take_changed().await.unwrap_or_default(), pool.catalog().id);
        if !changed.is_empty() {
            self.forget_origins_in(id).await;
        }
        for (owner, range) in changed {
            let drop_clean = async move |engine: Rc<Self>| {
                let _turn = engine.turn(owner.0).await;
                let disk = engine.virtual_disk(owner)?;
                match disk.cache().filter(|_| disk.store.pooled().is_some_and(|pooled| pooled.pool == id)) {
                    Some(cache) => cache.drop_clean(range).await,
                    None => Ok(()),
                }
            };
            // A cache that cannot commit has lost its SSDs, and shows that.
            let _ = self.on_loop_of(owner, drop_clean).await;
        }
    }

    /// The pool ends up closed even if its disks fail; `status` showed that before.
    pub(crate) async fn close_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        let Some(pool) = self.pools.borrow_mut().remove(&id) else { return Ok(()) };
        self.loops.withdraw(id);
        pool.is_closing.set(true);
        self.closing_pools.borrow_mut().insert(id, Rc::clone(&pool));
        let listed: Vec<_> = pool.catalog().virtual_disks.iter().map(|disk| disk.id).collect();
        let leave = |disk| {
            self.on_loop_of(disk, async move |engine: Rc<Self>| {
                let _: () = engine.leave_pool(disk, id).await;
                Ok(())
            })
        };
        join_all(listed.into_iter().map(leave)).await;
        self.closing_pools.borrow_mut().remove(&id);
        pool.close().await;
        Ok(())
    }

    pub(crate) async fn delete_pool(&self, id: PoolId) -> Result {
        let _turn = self.turn(id.0).await;
        self.pool(id)?.release().await?;
        self.pools.borrow_mut().remove(&id);
        self.loops.withdraw(id);
        Ok(())
    }

    fn keep(&self, pool: Pool) -> PoolStatus {
        let status = of_pool(&pool);
        pool.write_back_through(self.write_back_for(status.id));
        let pool = Rc::new(pool);
        self.pools.borrow_mut().insert(status.id, Rc::clone(&pool));
        self.announce(&pool);
        status
    }
}

pub(crate) async fn verify(pool: &Pool) -> Result<MapReport> {
    let (found, status) = (pool.verify().await?, of_pool(pool));
    Ok(MapReport {
        name: status.name,
        virtual_disks: status.virtual_disks,
        checked_pages: found.checked_pages,
        weak_pages: found.weak_pages,
        mapped_bytes: found.mapped_bytes,
        leaked_bytes: found.leaked_bytes,
        faults: found.faults,
    })
}

async fn report(pool: &Pool, groups: Vec<(u32, ScrubResult)>) -> Result<ScrubReport> {
    let (status, mut corrected) = (of_pool(pool), Vec::new());
    for (id, found) in &groups {
        let Some(group) = status.groups.iter().find(|group| group.id == *id) else { continue };
        let ranges: Vec<_> = found.corrected.iter().map(|(_, range)| range.clone().unwrap_or_default()).collect();
        for ((slot, _), owners) in found.corrected.iter().zip(pool.owners(*id, &ranges).await?) {
            let disk = group.disks[*slot];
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
    }
    corrected.truncate(MOST_LISTED);
    let total = |part: fn(&ScrubResult) -> u64| groups.iter().map(|(_, found)| part(found)).sum();
    Ok(ScrubReport {
        checked_bytes: total(|found| found.checked_bytes),
        repaired_bytes: total(|found| found.repaired_bytes),
        mismatched_bytes: total(|found| found.mismatched_bytes),
        lost_bytes: status.lost_bytes,
        undecided_bytes: status.undecided_bytes,
        corrected,
    })
}
