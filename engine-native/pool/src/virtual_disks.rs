//! Changes to a pool's virtual disks.

use std::cell::Ref;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Result, SECTOR_BYTES};
use hotblock_format::{
    CHUNK_BYTES, CacheRecord, Catalog, Extent, HistoryRecord, LARGEST_DISK_BYTES, Origin, SnapshotId, VirtualDiskId,
    VirtualDiskRecord, extents,
};

use crate::disks::labels::Room;
use crate::space::chunks::Preference;
use crate::space::volume::Volume;
use crate::{LayeredVolume, Pool};

/// What a virtual disk that is not thin needs beyond these gets its chunks as it is written.
const MOST_EXTENTS: usize = 64;
/// A read may have to ask each origin in turn.
const DEEPEST_CLONE: usize = 32;

fn check_name(catalog: &Catalog, id: VirtualDiskId, name: &str) -> Result {
    if catalog.virtual_disks.iter().any(|disk| disk.id != id && disk.name == name && disk.moved_to.is_none()) {
        return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {name}")));
    }
    Ok(())
}

impl Pool {
    pub fn record(&self, id: VirtualDiskId) -> Result<VirtualDiskRecord> {
        self.peek(id).map(|record| record.clone())
    }

    pub(crate) fn peek(&self, id: VirtualDiskId) -> Result<Ref<'_, VirtualDiskRecord>> {
        let (map, catalog) = (self.home(id)?.account.map, self.catalog());
        Ref::filter_map(catalog, |catalog| catalog.record(map).filter(|_| !catalog.is_retired(map)))
            .map_err(|_| self.lacks(id))
    }

    pub fn volume(&self, id: VirtualDiskId) -> Result<Rc<LayeredVolume>> {
        self.volumes.borrow().get(&id).cloned().ok_or_else(|| self.lacks(id))
    }

    pub(crate) fn home(&self, id: VirtualDiskId) -> Result<Rc<Volume>> {
        self.volume(id).map(|volume| Rc::clone(&volume.home))
    }

    fn lacks(&self, id: VirtualDiskId) -> hotblock_block::Error {
        ErrorKind::NotFound.because(format_args!("the pool {} has no virtual disk {id}", self.catalog().name))
    }

    /// Gives it to one user, on any loop, until [`Pool::detach`].
    pub fn attach(&self, id: VirtualDiskId) -> Result {
        let volume = self.home(id)?;
        if self.is_closing.get() {
            return Err(ErrorKind::Offline.because("the pool is closing"));
        }
        if volume.is_attached.replace(true) {
            Err(ErrorKind::DiskInUse.because("the virtual disk is open elsewhere"))
        } else {
            Ok(())
        }
    }

    pub fn detach(&self, id: VirtualDiskId) {
        if let Ok(volume) = self.home(id) {
            volume.is_attached.set(false);
            volume.promises.are_complete.set(false);
            volume.promises.credit.set(0);
        }
    }

    /// The record has no extents and no map yet. A clone begins as a snapshot of a virtual disk.
    pub async fn create_virtual_disk(
        &self,
        record: VirtualDiskRecord,
        clone_of: Option<(VirtualDiskId, SnapshotId)>,
    ) -> Result {
        let _turn = self.changing.acquire().await;
        if self.volume(record.id).is_ok() {
            return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {}", record.name)));
        }
        check_name(&self.catalog(), record.id, &record.name)?;
        let (size_bytes, map) = (record.size_bytes, self.catalog().next_map);
        let (origin, mut next_map) = (clone_of.map(|it| self.origin_for(it, size_bytes)).transpose()?, map + 1);
        let history = origin.map(|origin| HistoryRecord::new(&mut next_map, Some(origin)));
        let empty = VirtualDiskRecord { size_bytes: 0, map, history, ..record };
        let home = Volume::new(&self.areas, &empty);
        let history = empty.history.as_ref().map(|own| self.histories.prepare(&home, own));
        let add = |catalog: &mut Catalog| {
            catalog.next_map = next_map;
            catalog.put(empty.into(), false);
        };
        self.give_space(&home, size_bytes, add).await.inspect_err(|_| {
            self.accounts.all.borrow_mut().remove(&map);
            history.iter().for_each(|history| history.close());
        })?;
        history.iter().for_each(|history| self.histories.add(history));
        self.volumes.borrow_mut().insert(home.id, LayeredVolume::new(home, history));
        Ok(())
    }

    fn origin_for(&self, (id, snapshot): (VirtualDiskId, SnapshotId), size_bytes: u64) -> Result<Origin> {
        let (record, snapshot) = (self.record(id)?, self.snapshot(id, snapshot)?);
        if record.is_arriving || record.moved_to.is_some() {
            return Err(ErrorKind::Busy.because("its virtual disk is being moved"));
        }
        if size_bytes < snapshot.size_bytes {
            return Err(ErrorKind::InvalidRequest
                .because(format_args!("a clone needs at least the snapshot's {} bytes", snapshot.size_bytes)));
        }
        if self.histories.get(record.map).is_some_and(|history| history.depth() >= DEEPEST_CLONE) {
            return Err(ErrorKind::InvalidRequest.because(format_args!(
                "clones of clones can go {DEEPEST_CLONE} deep; a move to another pool makes one a full copy"
            )));
        }
        Ok(Origin { map: record.map, era: snapshot.era })
    }

    pub async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result {
        let _turn = self.changing.acquire().await;
        self.give_space(&*self.home(id)?, size_bytes, |_| ()).await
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
        let volume = self.home(id)?;
        self.labels
            .change(Some(Room::Need), |catalog| volume.record_in(catalog).map(|record| record.cache = cache))
            .await
    }

    /// How long a cache should put off a save that nobody waits for, so that busy caches share few writes of the labels.
    pub fn until_next_round(&self) -> Duration {
        self.labels.until_next_round()
    }

    /// For what is not about its space.
    pub async fn update(&self, id: VirtualDiskId, edit: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let volume = self.home(id)?;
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
        let volume = self.home(id)?;
        self.labels.change(None, |catalog| volume.record_in(catalog).map(edit)).await
    }

    /// Keeps all its space for it from now on.
    pub async fn make_thick(&self, id: VirtualDiskId) -> Result {
        let volume = self.home(id)?;
        let (_shape, _turn) = (volume.reshaping.acquire().await, volume.claiming.acquire().await);
        let (account, before) = (&volume.account, volume.account.allowance.get());
        let was_thin = volume.promises.is_thin.get();
        let count_on = |is_wanted: bool| {
            account.allowance.set(if is_wanted { account.chunks.get() } else { before });
            account.is_thickening.set(is_wanted && was_thin);
        };
        self.accounts.afford(|| count_on(true), || count_on(false))?;
        let edit = |record: &mut VirtualDiskRecord| (record.thin, record.reserved_bytes) = (false, 0);
        self.take_in_catalog(None, |catalog| volume.record_in(catalog).map(edit))
            .await
            .inspect_err(|_| count_on(false))?;
        account.is_thickening.set(false);
        volume.promises.is_thin.set(false);
        volume.promises.are_relied_on.set(false);
        account.promised.borrow_mut().retain(|chunk| volume.is_claimed(*chunk));
        Ok(())
    }

    /// It keeps all its space as its allowance, until a review. Before that, its cache must reserve what is dirty.
    pub async fn make_thin(&self, id: VirtualDiskId) -> Result {
        let volume = self.volume(id)?;
        let reserve = volume.history.get().filter(|_| !volume.home.promises.is_thin.get()).map(|history| {
            let capacity_bytes =
                self.record(id).ok().and_then(|record| record.cache).map_or(0, |it| it.capacity_bytes());
            (&history.reserve, history.most_needed_bytes().min(capacity_bytes))
        });
        let edit = |record: &mut VirtualDiskRecord| {
            record.history.iter_mut().zip(reserve).for_each(|(own, (_, bytes))| own.reserved_bytes = bytes)
        };
        volume.home.make_thin(volume.home.account.chunks.get(), edit).await?;
        if let Some((reserve, bytes)) = reserve {
            reserve.bytes.set(bytes);
            reserve.stored_bytes.set(bytes);
            self.accounts.note_debt();
        }
        Ok(())
    }
}
