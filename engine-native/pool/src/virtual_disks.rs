//! Changes to a pool's virtual disks.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Result, SECTOR_BYTES};
use hotblock_format::{
    CHUNK_BYTES, CacheRecord, Catalog, Extent, LARGEST_DISK_BYTES, VirtualDiskId, VirtualDiskRecord, extents,
};

use crate::disks::labels::Room;
use crate::space::chunks::Preference;
use crate::{Pool, Volume};

/// What a virtual disk that is not thin needs beyond these gets its chunks as it is written.
const MOST_EXTENTS: usize = 64;
/// The space of a larger virtual disk comes free in the background.
const SWEEP_WITHIN: Duration = Duration::from_secs(5);

fn check_name(catalog: &Catalog, id: VirtualDiskId, name: &str) -> Result {
    if catalog.virtual_disks.iter().any(|disk| disk.id != id && disk.name == name && disk.moved_to.is_none()) {
        return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {name}")));
    }
    Ok(())
}

impl Pool {
    pub fn record(&self, id: VirtualDiskId) -> Result<VirtualDiskRecord> {
        self.catalog().virtual_disks.iter().find(|disk| disk.id == id).cloned().ok_or_else(|| self.lacks(id))
    }

    pub fn volume(&self, id: VirtualDiskId) -> Result<Rc<Volume>> {
        self.volumes.borrow().get(&id).cloned().ok_or_else(|| self.lacks(id))
    }

    fn lacks(&self, id: VirtualDiskId) -> hotblock_block::Error {
        ErrorKind::NotFound.because(format_args!("the pool {} has no virtual disk {id}", self.catalog().name))
    }

    /// Gives it to one user, on any loop, until [`Pool::detach`].
    pub fn attach(&self, id: VirtualDiskId) -> Result<Rc<Volume>> {
        let volume = self.volume(id)?;
        if self.is_closing.get() {
            return Err(ErrorKind::Offline.because("the pool is closing"));
        }
        if volume.is_attached.replace(true) {
            Err(ErrorKind::DiskInUse.because("the virtual disk is open elsewhere"))
        } else {
            Ok(volume)
        }
    }

    pub fn detach(&self, id: VirtualDiskId) {
        self.volumes.borrow().get(&id).inspect(|volume| volume.is_attached.set(false));
    }

    /// The record has no extents and no map yet.
    pub async fn create_virtual_disk(&self, record: VirtualDiskRecord) -> Result {
        let _turn = self.changing.acquire().await;
        if self.volume(record.id).is_ok() {
            return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {}", record.name)));
        }
        check_name(&self.catalog(), record.id, &record.name)?;
        let (size_bytes, map) = (record.size_bytes, self.catalog().next_map);
        let empty = VirtualDiskRecord { size_bytes: 0, map, ..record };
        let volume = Volume::new(&self.areas, &empty);
        let add = |catalog: &mut Catalog| {
            catalog.next_map += 1;
            catalog.virtual_disks.push(empty);
        };
        self.give_space(&volume, size_bytes, add)
            .await
            .inspect_err(|_| drop(self.accounts.all.borrow_mut().remove(&map)))?;
        self.volumes.borrow_mut().insert(volume.id, volume);
        Ok(())
    }

    pub async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result {
        let _turn = self.changing.acquire().await;
        self.give_space(&*self.volume(id)?, size_bytes, |_| ()).await
    }

    async fn give_space(&self, volume: &Volume, size_bytes: u64, prepare: impl FnOnce(&mut Catalog)) -> Result {
        if !(1..=LARGEST_DISK_BYTES).contains(&size_bytes) || !size_bytes.is_multiple_of(SECTOR_BYTES) {
            return Err(ErrorKind::InvalidRequest.because("the size must be a multiple of 512 bytes, up to 4 PiB"));
        }
        if size_bytes < volume.size_bytes() {
            return Err(ErrorKind::InvalidRequest.because("a virtual disk can grow, but not shrink"));
        }
        let (_shape, account, free) = (volume.reshaping.acquire().await, &volume.account, &self.accounts.chunks);
        let (chunks, is_thin) = (size_bytes.div_ceil(CHUNK_BYTES), volume.promises.is_thin.get());
        let (old_chunks, in_extents) = (account.chunks.get(), account.in_extents.get());
        let (mut all, new) = (volume.extents.borrow().clone(), std::cell::RefCell::new(Vec::<Extent>::new()));
        let set = |chunks, in_extents| {
            account.chunks.set(chunks);
            account.in_extents.set(in_extents);
            account.allowance.update(|allowance| if is_thin { allowance } else { chunks });
        };
        let take = || {
            if !is_thin && in_extents == old_chunks && (chunks - old_chunks) as i64 <= self.accounts.spare() {
                new.replace(free.take_runs(
                    (chunks - old_chunks) * CHUNK_BYTES,
                    MOST_EXTENTS.saturating_sub(all.len()),
                    Preference::Emptiest,
                ));
            }
            set(chunks, in_extents + extents::total_bytes(&new.borrow()) / CHUNK_BYTES);
        };
        let undo = || {
            new.borrow().iter().for_each(|extent| free.release(extent.range()));
            set(old_chunks, in_extents);
        };
        self.accounts.afford(take, undo)?;
        extents::append(&mut all, new.borrow().clone());
        let edit = |catalog: &mut Catalog| {
            prepare(catalog);
            volume.record_in(catalog).map(|record| (record.size_bytes, record.extents) = (size_bytes, all.clone()))
        };
        self.take_in_catalog(Some(Room::Wish), edit).await.inspect_err(|_| undo())?;
        volume.follow(size_bytes, all);
        Ok(())
    }

    /// For space that has been taken in RAM.
    async fn take_in_catalog(&self, room: Option<Room>, edit: impl FnOnce(&mut Catalog) -> Result) -> Result {
        self.store.log.commit_clearings().await?;
        self.labels.rearrange(room, edit).await
    }

    pub async fn set_cache(&self, id: VirtualDiskId, cache: Option<CacheRecord>) -> Result {
        let volume = self.volume(id)?;
        self.labels
            .change(Some(Room::Need), |catalog| volume.record_in(catalog).map(|record| record.cache = cache))
            .await
    }

    /// For what is not about its space.
    pub async fn update(&self, id: VirtualDiskId, edit: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let volume = self.volume(id)?;
        let edit = |catalog: &mut Catalog| {
            let record = volume.record_in(catalog)?;
            let old_name = record.name.clone();
            edit(record);
            let name = record.name.clone();
            if name == old_name { Ok(()) } else { check_name(catalog, id, &name) }
        };
        self.labels.change(Some(Room::Wish), edit).await
    }

    /// The steps of a move take no room that a full label could refuse.
    pub async fn note_move(&self, id: VirtualDiskId, edit: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let volume = self.volume(id)?;
        self.labels.change(None, |catalog| volume.record_in(catalog).map(edit)).await
    }

    /// Keeps all its space for it from now on.
    pub async fn make_thick(&self, id: VirtualDiskId) -> Result {
        let volume = self.volume(id)?;
        let (_shape, _turn) = (volume.reshaping.acquire().await, volume.claiming.acquire().await);
        let (account, before) = (&volume.account, volume.account.allowance.get());
        self.accounts.afford(|| account.allowance.set(account.chunks.get()), || account.allowance.set(before))?;
        let edit = |record: &mut VirtualDiskRecord| (record.thin, record.reserved_bytes) = (false, 0);
        self.take_in_catalog(None, |catalog| volume.record_in(catalog).map(edit))
            .await
            .inspect_err(|_| account.allowance.set(before))?;
        volume.promises.is_thin.set(false);
        volume.promises.are_relied_on.set(false);
        account.promised.borrow_mut().retain(|chunk| volume.is_claimed(*chunk));
        Ok(())
    }

    /// It keeps all its space as its allowance, until a review. Before that, its cache must reserve what is dirty.
    pub async fn make_thin(&self, id: VirtualDiskId) -> Result {
        let volume = self.volume(id)?;
        let _shape = volume.reshaping.acquire().await;
        if volume.promises.is_thin.get() {
            return Ok(());
        }
        while volume.first_mapped_byte() > 0 {
            volume.shorten_extents().await?;
        }
        let chunks = volume.account.chunks.get();
        let edit = |record: &mut VirtualDiskRecord| (record.thin, record.reserved_bytes) = (true, chunks * CHUNK_BYTES);
        self.labels.change(Some(Room::Need), |catalog| volume.record_in(catalog).map(edit)).await?;
        volume.promises.stored.set(chunks);
        volume.promises.is_thin.set(true);
        Ok(())
    }

    /// It needs no free space.
    pub async fn delete_virtual_disk(&self, id: VirtualDiskId) -> Result {
        {
            let (_turn, volume) = (self.changing.acquire().await, self.volume(id)?);
            if volume.is_attached.get() {
                return Err(ErrorKind::DiskInUse.because("the virtual disk is open elsewhere"));
            }
            let (_shape, _lock) = (volume.reshaping.acquire().await, volume.lock_all().await);
            let edit = |catalog: &mut Catalog| {
                std::mem::take(&mut volume.record_in(catalog)?.extents)
                    .iter()
                    .for_each(|extent| catalog.released.insert(extent.range()));
                catalog.virtual_disks.retain(|record| record.id != id);
                Ok(())
            };
            // No entry that a crash brings back may name a chunk of its extents.
            self.store.log.commit().await?;
            self.labels.rearrange(None, edit).await?;
            volume.is_deleted.set(true);
            self.volumes.borrow_mut().remove(&id);
            self.accounts.all.borrow_mut().remove(&volume.account.map);
        }
        self.sweeper.sweep_within(SWEEP_WITHIN).await;
        Ok(())
    }
}
