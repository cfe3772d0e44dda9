//! An open pool.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_fair::Rates;
use hotblock_format::{CHUNK_BYTES, Catalog, VirtualDiskId, extents};
use hotblock_rt::Semaphore;

use crate::LayeredVolume;
use crate::coverage::Coverage;
use crate::damage::Owners;
use crate::data::checksums::GroupUsage as ArrayUsage;
use crate::data::store::Store;
use crate::disks::group::Group;
use crate::disks::labels::Labels;
use crate::history::histories::Histories;
use crate::removal::Removal;
use crate::scrub::Scrubbing;
use crate::space::accounts::Accounts;
use crate::space::areas::Areas;
use crate::space::sweeper::Sweeper;
use crate::space::volume::Volume;

pub struct Pool {
    pub(crate) labels: Rc<Labels>,
    pub(crate) store: Rc<Store>,
    pub(crate) accounts: Rc<Accounts>,
    pub(crate) areas: Rc<Areas>,
    pub(crate) sweeper: Rc<Sweeper>,
    pub(crate) coverage: Rc<Coverage>,
    /// The arrays hold them only weakly.
    pub(crate) usages: RefCell<Vec<Rc<ArrayUsage>>>,
    pub(crate) volumes: RefCell<BTreeMap<VirtualDiskId, Rc<LayeredVolume>>>,
    pub(crate) histories: Rc<Histories>,
    /// Held while virtual disks, snapshots or groups come, grow or go.
    pub(crate) changing: Semaphore,
    /// It gives no virtual disk to a user any more.
    pub is_closing: Cell<bool>,
    pub(crate) scrubbing: Scrubbing,
    pub(crate) removal: Removal,
    pub(crate) owners: Owners,
    pub(crate) memory_bytes: u64,
}

/// Both leave the pool's own metadata out.
pub struct GroupUsage {
    pub capacity_bytes: u64,
    pub used_bytes: u64,
}

impl Pool {
    pub fn catalog(&self) -> Ref<'_, Catalog> {
        self.labels.catalog.borrow()
    }

    pub(crate) fn group(&self, id: u32) -> Result<Rc<Group>> {
        let found = self.store.zones.groups().into_iter().find(|group| group.id == id);
        found.ok_or_else(|| {
            ErrorKind::NotFound.because(format_args!("the pool {} has no group {id}", self.catalog().name))
        })
    }

    /// Whatever has a map of chunks: each virtual disk, retired or not, and each heap.
    pub(crate) fn all_volumes(&self) -> Vec<Rc<Volume>> {
        let mut all: Vec<_> = self.volumes.borrow().values().map(|volume| Rc::clone(&volume.home)).collect();
        for history in self.histories.all() {
            all.extend(history.is_retired.get().then(|| Rc::clone(&history.home)));
            all.push(Rc::clone(&history.heap.volume));
        }
        all
    }

    pub fn usage_of(&self, group: u32) -> GroupUsage {
        let (zones, catalog) = (self.store.zones.of_group(group), self.catalog());
        let parts = catalog.metadata_extents().flat_map(|extent| self.store.zones.parts(extent.range()));
        let own: Vec<_> = parts.filter(|(zone, _)| zone.group.id == group).map(|(_, part)| part.into()).collect();
        let metadata_bytes = extents::total_bytes(&own);
        GroupUsage {
            capacity_bytes: zones.iter().map(|zone| zone.layout.capacity_bytes()).sum::<u64>() - metadata_bytes,
            used_bytes: (self.accounts.chunks.taken_in(group) * CHUNK_BYTES).saturating_sub(metadata_bytes),
        }
    }

    /// What is neither taken nor kept for a virtual disk.
    pub fn free_bytes(&self) -> u64 {
        self.accounts.spare().max(0) as u64 * CHUNK_BYTES
    }

    /// Changes with the catalog, and soon after any virtual disk has taken or freed space.
    pub fn progress(&self) -> (u64, u64) {
        // The revision itself rises before a change is made.
        (self.catalog().least_revision, self.store.log.end())
    }

    /// The virtual disks that have used it beside others lately.
    pub fn contention(&self) -> Vec<(VirtualDiskId, Rates)> {
        self.volumes
            .borrow()
            .iter()
            .filter_map(|(id, volume)| Some((*id, volume.home.client.recent.rates()?)))
            .collect()
    }

    pub fn repaired_metadata_pages(&self) -> u64 {
        self.store.checksums.upkeep.damaged_pages.get()
    }

    /// Ends background work and flushes. Failing to is no worse than a power cut, so it is not reported.
    pub async fn close(&self) {
        self.stop().await;
        let closed = async {
            self.store.log.commit().await?;
            // A second batch vouches for the first.
            self.store.marks.end_all();
            self.store.log.commit().await?;
            let mut is_at_rest = true;
            for array in self.store.zones.groups().iter().filter_map(|group| group.array()) {
                array.close().await?;
                array.members.flush().await?;
                is_at_rest &= array.members.is_at_rest();
            }
            self.labels.catalog.borrow_mut().is_closed = is_at_rest;
            self.labels.renew().await
        };
        let _ = closed.await;
        self.labels.halt(ErrorKind::Offline.because("the pool is closed"));
        self.labels.state_file.catch_up().await;
    }

    /// Frees the disks of a pool without virtual disks.
    pub async fn release(&self) -> Result {
        {
            let _turn = self.changing.acquire().await;
            if let Some(disk) = self.catalog().virtual_disks.first() {
                return Err(ErrorKind::NotEmpty
                    .because(format_args!("the pool holds the virtual disk {}; delete that first", disk.name)));
            }
            self.labels.halt(ErrorKind::Offline.because("the pool is deleted"));
        }
        self.stop().await;
        for roster in self.labels.rosters() {
            self.labels.dismiss(&roster).await;
        }
        self.labels.state_file.catch_up().await;
        Ok(())
    }

    pub(crate) async fn stop(&self) {
        self.labels.tasks.begin_stop();
        self.cancel_scrub();
        for group in self.store.zones.groups() {
            group.stop().await;
        }
        self.labels.tasks.stop().await;
        self.scrubbing.await_end().await;
        self.removal.await_end().await;
    }
}

impl Drop for Pool {
    /// Its tasks hold its disks.
    fn drop(&mut self) {
        self.labels.tasks.begin_stop();
    }
}
