//! Deletes a virtual disk. One with clones *retires* instead: it keeps only what they need, and goes with the last.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{Catalog, SnapshotState, VirtualDiskId, VirtualDiskRecord};

use crate::Pool;
use crate::snapshots::refuse_if_locked;
use crate::space::volume::Volume;

/// The space of a larger virtual disk comes free in the background.
const SWEEP_WITHIN: Duration = Duration::from_secs(5);

/// The eras of its snapshots that have clones, besides the clones that are `gone`.
fn cloned_eras<'a>(catalog: &'a Catalog, map: u32, gone: &'a BTreeSet<u32>) -> impl Iterator<Item = u32> + 'a {
    let origins = catalog.records().filter(|record| !gone.contains(&record.map)).filter_map(VirtualDiskRecord::origin);
    origins.filter(move |origin| origin.map == map).map(|origin| origin.era)
}

impl Pool {
    /// Whether a lock forbids deleting it at this time. Returns whether a clone of it needs its dirty data written back.
    pub fn plan_deletion(&self, id: VirtualDiskId, now: u64) -> Result<bool> {
        let record = self.record(id)?;
        record.snapshots().try_for_each(|snapshot| refuse_if_locked(snapshot, now))?;
        let settled_era = record.history.as_ref().filter(|_| record.cache.is_some()).map(|own| own.settled_era);
        let newest_cloned = cloned_eras(&self.catalog(), record.map, &BTreeSet::new()).max();
        Ok(settled_era.is_some_and(|settled| newest_cloned >= Some(settled)))
    }

    /// It needs no free space.
    pub async fn delete_virtual_disk(&self, id: VirtualDiskId, now: u64) -> Result {
        {
            let (_turn, home) = (self.changing.acquire().await, self.home(id)?);
            if home.is_attached.get() {
                return Err(ErrorKind::DiskInUse.because("the virtual disk is open elsewhere"));
            }
            if self.plan_deletion(id, now)? {
                return Err(ErrorKind::CacheDirty.because(
                    "its cache may hold data that a clone of it needs; open it and let that be written back, or delete the clone",
                ));
            }
            let has_clones = cloned_eras(&self.catalog(), home.account.map, &BTreeSet::new()).next().is_some();
            if has_clones {
                self.retire(&home).await?
            } else {
                self.remove(home).await?
            }
            self.volumes.borrow_mut().remove(&id);
            self.histories.follow();
        }
        self.sweeper.sweep_within(SWEEP_WITHIN).await;
        Ok(())
    }

    async fn retire(&self, home: &Volume) -> Result {
        let edit = |catalog: &mut Catalog| {
            let VirtualDiskRecord { id, name, size_bytes, extents, map, thin, mut history, .. } =
                home.record_in(catalog)?.clone();
            if let Some(own) = &mut history {
                (own.settled_era, own.reserved_bytes, own.rolling_back_to) = (own.era, 0, None);
                own.snapshots.iter_mut().for_each(|snapshot| snapshot.state = SnapshotState::Deleted);
            }
            let rest =
                VirtualDiskRecord { extents, map, thin, history, ..VirtualDiskRecord::new(id, name, size_bytes) };
            catalog.remove(map);
            catalog.put(rest.into(), true);
            Ok(())
        };
        self.labels.rearrange(None, edit).await.map(|()| home.end_promises())
    }

    /// With the retired virtual disks that only it needed.
    async fn remove(&self, home: Rc<Volume>) -> Result {
        let (mut gone, mut homes) = (BTreeSet::from([home.account.map]), vec![Rc::clone(&home)]);
        let mut histories = Vec::from_iter(self.histories.get(home.account.map));
        while let Some((origin, _)) = histories.last().and_then(|history| history.origin.clone())
            && origin.is_retired.get()
            && cloned_eras(&self.catalog(), origin.home.account.map, &gone).next().is_none()
        {
            gone.insert(origin.home.account.map);
            homes.push(Rc::clone(&origin.home));
            histories.push(origin);
        }
        let (mut shapes, mut locks) = (Vec::new(), Vec::new());
        for home in &homes {
            shapes.push(home.reshaping.acquire().await);
        }
        for history in &histories {
            locks.extend([history.locks.lock(0..u64::MAX).await, history.heap.volume.lock_all().await]);
        }
        for home in &homes {
            locks.push(home.lock_all().await);
        }
        let edit = |catalog: &mut Catalog| {
            for map in &gone {
                let record = catalog.remove(*map);
                record.iter().flat_map(|it| &it.extents).for_each(|extent| catalog.released.insert(extent.range()));
            }
            Ok(())
        };
        // No entry that a crash brings back may name a chunk of its extents.
        self.store.log.commit().await?;
        self.labels.rearrange(None, edit).await?;
        for home in &homes {
            home.is_deleted.set(true);
            self.accounts.all.borrow_mut().remove(&home.account.map);
            self.histories.remove(home.account.map);
        }
        Ok(())
    }
}
