//! Takes a group out of a pool. Each step leaves a pool that is whole, so nothing needs to know of a removal after a crash.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{CHUNK_BYTES, Catalog, Extent};
use hotblock_rt::{Signal, now};

use crate::Pool;
use crate::disks::group::Group;
use crate::space::volume::Volume;

/// Checkpoints wait while this much metadata is copied.
const METADATA_A_STEP: u64 = 16 * CHUNK_BYTES;

#[derive(Default)]
pub(crate) struct Removal {
    is_running: Cell<bool>,
    is_cancelled: Cell<bool>,
    ended: Signal,
}

struct Running<'a>(&'a Pool, &'a Group);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.1.leaving.take();
        self.0.accounts.all.borrow().values().for_each(|account| account.needs_all_leaves.set(false));
        self.0.removal.is_running.set(false);
        self.0.removal.ended.notify();
    }
}

impl Removal {
    pub async fn await_end(&self) {
        self.ended.until(|| !self.is_running.get()).await;
    }
}

impl Pool {
    /// Whether [`Pool::remove_group`] could begin.
    pub fn plan_removal(&self, id: u32) -> Result {
        self.begin_removal(&*self.group(id)?).map(drop)
    }

    fn begin_removal<'a>(&'a self, group: &'a Group) -> Result<Running<'a>> {
        self.labels.check_running()?;
        if self.removal.is_running.get() {
            return Err(ErrorKind::AlreadyExists.because("a group of this pool is being removed already"));
        }
        if self.store.zones.groups().len() == 1 {
            return Err(
                ErrorKind::InvalidRequest.because("this is the pool's only group; add another, or delete the pool")
            );
        }
        let running = Running(self, group);
        self.removal.is_running.set(true);
        self.removal.is_cancelled.set(false);
        group.leaving.set(Some(self.accounts.chunks.taken_in(group.id)));
        for volume in self.all_volumes() {
            volume.account.needs_all_leaves.set(self.first_part_in(group, &*volume.extents.borrow()).is_some());
        }
        match self.accounts.spare() {
            0.. => Ok(running),
            spare => Err(ErrorKind::NotEnoughSpace.because(format_args!(
                "the pool's other groups lack {} bytes for its virtual disks",
                spare.unsigned_abs() * CHUNK_BYTES
            ))),
        }
    }

    pub fn cancel_removal(&self) {
        self.removal.is_cancelled.set(true);
    }

    /// From 0 to 1, while it is being removed.
    pub fn removal_progress(&self, id: u32) -> Option<f64> {
        let at_first = self.group(id).ok()?.leaving.get()?;
        Some(1.0 - (self.accounts.chunks.taken_in(id) as f64 / at_first.max(1) as f64).min(1.0))
    }

    /// `exclusive` keeps other changes of the pool's disks out while it lives.
    pub async fn remove_group<T>(&self, id: u32, exclusive: impl Future<Output = T>) -> Result {
        let group = self.group(id)?;
        let running = {
            let (_turn, _areas) = (self.changing.acquire().await, self.areas.hold().await);
            self.begin_removal(&group)?
        };
        for volume in self.all_volumes() {
            self.evacuate(&volume, &group)
                .await
                .or_else(|error| if volume.is_deleted.get() { Ok(()) } else { Err(error) })?;
        }
        self.evacuate_metadata(&group).await?;
        self.sweeper.sweep().await?;
        // Whoever closes the pool has the turn, and waits for this to end.
        let _exclusive = self
            .labels
            .tasks
            .unless_stopping(exclusive)
            .await
            .ok_or_else(|| ErrorKind::Cancelled.because("the pool was closed"))?;
        self.drop_group(&group).await.map(|()| drop(running))
    }

    async fn rest_in_removal(&self, began: std::time::Duration) -> Result {
        if !self.store.pace.rest(&self.labels.tasks, began).await || self.removal.is_cancelled.get() {
            return Err(ErrorKind::Cancelled.because("the removal was called off, or the pool was closed"));
        }
        Ok(())
    }

    fn first_part_in<'a>(&self, group: &Group, extents: impl IntoIterator<Item = &'a Extent>) -> Option<Range<u64>> {
        let mut parts = extents.into_iter().flat_map(|extent| self.store.zones.parts(extent.range()));
        parts.find(|(zone, _)| zone.group.id == group.id).map(|(_, part)| part)
    }

    async fn evacuate(&self, volume: &Volume, group: &Group) -> Result {
        // A write in flight may have been given a chunk here.
        drop(volume.lock_all().await);
        loop {
            let (began, shape) = (now(), volume.reshaping.acquire().await);
            if self.first_part_in(group, &*volume.extents.borrow()).is_none() {
                break;
            }
            volume.shorten_extents().await?;
            drop(shape);
            self.rest_in_removal(began).await?;
        }
        let mut next = Some(0);
        while let Some(from) = next {
            let began = now();
            next = volume.evacuate_some(from).await?;
            self.rest_in_removal(began).await?;
        }
        Ok(())
    }

    async fn evacuate_metadata(&self, group: &Group) -> Result {
        let ring = self.store.log.ring.borrow().clone();
        if self.first_part_in(group, ring.0.iter().flatten()).is_some() {
            self.areas.replace_log(ring.pages() * PAGE_BYTES).await?;
        }
        let next_part = || {
            let catalog = self.catalog();
            let staying = catalog.groups.iter().filter(|other| other.id != group.id).flat_map(|other| &other.zones);
            let tables = staying.flat_map(|zone| &zone.checksum_table).map(|table| &table.extents);
            self.first_part_in(group, tables.chain(&catalog.map_area).flatten())
        };
        while let Some(part) = next_part() {
            let began = now();
            self.areas.relocate(part.start..part.end.min(part.start + METADATA_A_STEP)).await?;
            self.rest_in_removal(began).await?;
        }
        Ok(())
    }

    async fn drop_group(&self, group: &Rc<Group>) -> Result {
        let (store, zones) = (&self.store, self.store.zones.of_group(group.id));
        let (_turn, areas) = (self.changing.acquire().await, self.areas.hold().await);
        let mut locks = Vec::new();
        for zone in &zones {
            locks.push(store.locks.lock(zone.layout.addresses()).await);
        }
        let no_checkpoints = self.areas.checkpointer.hold().await;
        store.log.commit().await?;
        let tables: Vec<_> = zones.iter().flat_map(|zone| zone.table.borrow().clone()).collect();
        let parts = tables.iter().flat_map(|extent| store.zones.parts(extent.range()));
        let (own, elsewhere): (Vec<_>, Vec<_>) = parts.partition(|(zone, _)| zone.group.id == group.id);
        let own_chunks: u64 = own.iter().map(|(_, part)| (part.end - part.start) / CHUNK_BYTES).sum();
        if self.accounts.chunks.taken_in(group.id) > own_chunks {
            return Err(ErrorKind::DamagedMetadata
                .because("the group still holds data that no map accounts for; verify the pool's maps"));
        }
        let empty = |catalog: &mut Catalog| {
            elsewhere.iter().for_each(|(_, part)| catalog.released.insert(part.clone()));
            let _: () = catalog.group_mut(group.id).into_iter().for_each(|record| record.zones.clear());
            Ok(())
        };
        self.labels.rearrange(None, empty).await?;
        zones.iter().for_each(|zone| store.zones.metadata.borrow_mut().remove(&zone.layout.addresses()));
        store.zones.remove_group(group.id);
        self.accounts.chunks.remove_group(group.id);
        drop((locks, no_checkpoints, areas));

        group.stop().await;
        self.usages.borrow_mut().retain(|usage| usage.group.id != group.id);
        let forget = |catalog: &mut Catalog| {
            catalog.groups.retain(|other| other.id != group.id);
            Ok(())
        };
        self.labels.change(None, forget).await.inspect_err(|error| self.labels.halt(error.clone()))?;
        self.labels.dismiss(&group.roster).await;
        self.share_memory();
        self.sweeper.sweep_within(Default::default()).await;
        Ok(())
    }
}
