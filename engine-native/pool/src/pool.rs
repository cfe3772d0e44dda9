//! An open pool, and changes to its virtual disks. Space is zeroed, durably, before a label gives it to one.

use std::cell::Ref;
use std::rc::Rc;

use hotblock_block::{Device, Effort, ErrorKind, Result, SECTOR_BYTES};
use hotblock_format::{CacheRecord, Catalog, LARGEST_DISK_BYTES, Role, VirtualDiskId, VirtualDiskRecord, label};
use hotblock_raid::Array;
use hotblock_rt::{Semaphore, join_all, try_all};

use crate::extents::{self, Extents};
use crate::labels::Labels;
use crate::provisioned::Provisioned;

/// How much of a label's MiB the virtual disks' records may fill at the wish of an admin or a host.
const ROOM_BYTES: usize = 640 * 1024;
/// Their caches may go further, since they record changes that nobody asked for. The rest is for
/// the members and the list of damage.
const ROOM_FOR_CACHES_BYTES: usize = 768 * 1024;

pub struct Pool {
    pub(crate) labels: Rc<Labels>,
    pub(crate) array: Option<Rc<Array>>,
    pub(crate) space: Rc<Provisioned>,
    pub(crate) changing: Semaphore,
}

impl Pool {
    pub fn catalog(&self) -> Ref<'_, Catalog> {
        self.labels.catalog.borrow()
    }

    pub fn record(&self, id: VirtualDiskId) -> Result<VirtualDiskRecord> {
        let catalog = self.catalog();
        Ok(catalog.virtual_disks[position(&catalog, id)?].clone())
    }

    pub fn extents(&self, record: &VirtualDiskRecord) -> Extents {
        Extents::new(Rc::clone(&self.space) as Rc<dyn Device>, record)
    }

    pub async fn create_virtual_disk(&self, id: VirtualDiskId, name: String, size_bytes: u64) -> Result {
        self.change(ROOM_BYTES, async |catalog| {
            if catalog.virtual_disks.iter().any(|disk| disk.id == id || disk.name == name) {
                return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {name}")));
            }
            catalog.virtual_disks.push(VirtualDiskRecord::new(id, name, 0));
            self.give_space(catalog, id, size_bytes).await
        })
        .await
    }

    pub async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result {
        self.change(ROOM_BYTES, async |catalog| self.give_space(catalog, id, size_bytes).await).await
    }

    pub async fn set_cache(&self, id: VirtualDiskId, cache: Option<CacheRecord>) -> Result {
        self.update(id, ROOM_FOR_CACHES_BYTES, |record| record.cache = cache).await
    }

    pub async fn set_reservations(&self, id: VirtualDiskId, reservations: String) -> Result {
        self.update(id, ROOM_BYTES, |record| record.reservations = reservations).await
    }

    async fn update(&self, id: VirtualDiskId, room_bytes: usize, edit: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        self.change(room_bytes, async |catalog| {
            position(catalog, id).map(|place| edit(&mut catalog.virtual_disks[place]))
        })
        .await
    }

    pub async fn delete_virtual_disk(&self, id: VirtualDiskId) -> Result {
        self.change(ROOM_BYTES, async |catalog| {
            position(catalog, id).map(|place| drop(catalog.virtual_disks.remove(place)))
        })
        .await
    }

    /// Ends background work and flushes. Failing to is no worse than a power cut, so it is not reported.
    pub async fn close(&self) {
        self.stop().await;
        let closed = async {
            self.space.flush().await?;
            if let Some(array) = &self.array {
                array.close().await?;
                array.members.flush().await?;
                self.labels.catalog.borrow_mut().is_closed = array.members.is_at_rest();
            }
            self.labels.renew().await
        };
        let _ = closed.await;
        self.labels.witness.catch_up().await;
    }

    /// Frees the disks. One that fails keeps its label, and will need wiping.
    pub async fn release(&self) {
        self.stop().await;
        join_all(self.labels.present().iter().map(|(_, member)| member.write(Role::Free))).await;
        self.labels.witness.catch_up().await;
    }

    async fn stop(&self) {
        self.space.tasks.stop().await;
        if let Some(array) = &self.array {
            array.stop().await;
        }
    }

    async fn give_space(&self, catalog: &mut Catalog, id: VirtualDiskId, size_bytes: u64) -> Result {
        let place = position(catalog, id)?;
        let disk = &catalog.virtual_disks[place];
        if !(1..=LARGEST_DISK_BYTES).contains(&size_bytes) || !size_bytes.is_multiple_of(SECTOR_BYTES) {
            return Err(ErrorKind::InvalidRequest.because("the size must be a multiple of 512 bytes, up to 4 PiB"));
        }
        if size_bytes < disk.size_bytes {
            return Err(ErrorKind::InvalidRequest.because("a virtual disk can grow, but not shrink"));
        }
        let more = size_bytes.next_multiple_of(Catalog::UNIT_BYTES).saturating_sub(disk.allotted_bytes());
        let new = extents::allocate(catalog, more)?;
        try_all(new.iter().map(|extent| self.space.zero(extent.offset_bytes..extent.end(), Effort::Full))).await?;
        self.space.flush().await?;
        let disk = &mut catalog.virtual_disks[place];
        disk.size_bytes = size_bytes;
        for extent in new {
            match disk.extents.last_mut() {
                Some(last) if last.end() == extent.offset_bytes => last.length_bytes += extent.length_bytes,
                _ => disk.extents.push(extent),
            }
        }
        Ok(())
    }

    /// A change that outgrows its room is refused before any member sees it, so none is ejected for failing to store it.
    async fn change(&self, room_bytes: usize, edit: impl AsyncFnOnce(&mut Catalog) -> Result) -> Result {
        let _turn = self.changing.acquire().await;
        if self.labels.in_doubt.get() {
            self.labels.publish().await?;
        }
        let mut catalog = self.catalog().clone();
        edit(&mut catalog).await?;
        let bytes = label::encoded_bytes(&catalog.virtual_disks);
        if bytes > room_bytes && bytes > label::encoded_bytes(&self.catalog().virtual_disks) {
            return Err(ErrorKind::NotEnoughSpace
                .because("the pool's label is full; delete a virtual disk, or clear its reservations"));
        }
        self.labels.change(|stored| stored.virtual_disks = catalog.virtual_disks).await
    }
}

fn position(catalog: &Catalog, id: VirtualDiskId) -> Result<usize> {
    let place = catalog.virtual_disks.iter().position(|disk| disk.id == id);
    place.ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool {} has no virtual disk {id}", catalog.name)))
}
