//! Changes to a pool's records of snapshots. Times are in milliseconds since 1970.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::{
    Catalog, ERA_TAGS, HistoryRecord, LAST_ERA, SnapshotId, SnapshotRecord, SnapshotState, VirtualDiskId,
};

use crate::disks::labels::Room;
use crate::history::History;
use crate::space::volume::Volume;
use crate::{Pool, WriteBack};

/// In bytes. `owed` is what the pool keeps free besides.
#[derive(Default)]
pub struct HistoryUsage {
    pub snapshots: u64,
    pub owed: u64,
}

fn lacks(snapshot: SnapshotId) -> Error {
    ErrorKind::NotFound.because(format_args!("the virtual disk has no snapshot {snapshot}"))
}

fn history_in<'a>(catalog: &'a mut Catalog, home: &Volume) -> Result<&'a mut HistoryRecord> {
    home.record_in(catalog)?
        .history
        .as_mut()
        .ok_or_else(|| ErrorKind::NotFound.because("the virtual disk has no snapshot"))
}

fn ready(history: &mut HistoryRecord, id: SnapshotId) -> Result<&mut SnapshotRecord> {
    history.snapshots.iter_mut().find(|it| it.id == id && it.state == SnapshotState::Ready).ok_or_else(|| lacks(id))
}

pub(crate) fn refuse_if_locked(snapshot: &SnapshotRecord, now: u64) -> Result {
    if snapshot.locked_until > now {
        return Err(ErrorKind::Locked.because(format_args!("the snapshot {} is locked", snapshot.name)));
    }
    Ok(())
}

impl Pool {
    /// Snapshots that are pending cannot be read without it.
    pub fn write_back_through(&self, write_back: WriteBack) {
        self.histories.write_back.get_or_init(|| write_back);
    }

    pub fn snapshot(&self, id: VirtualDiskId, snapshot: SnapshotId) -> Result<SnapshotRecord> {
        let found = self.peek(id).ok().and_then(|record| record.snapshots().find(|it| it.id == snapshot).cloned());
        found.ok_or_else(|| lacks(snapshot))
    }

    pub fn history_usage(&self, id: VirtualDiskId) -> HistoryUsage {
        let history = self.volume(id).ok().and_then(|volume| volume.history.get().cloned());
        history.map(|it| HistoryUsage { snapshots: it.snapshot_bytes(), owed: it.owed_bytes() }).unwrap_or_default()
    }

    /// What deleted virtual disks take for the sake of their clones.
    pub fn retired_bytes(&self) -> u64 {
        let retired = self.histories.all().into_iter().filter(|history| history.is_retired.get());
        retired.map(|history| history.home.used_bytes() + history.heap.volume.used_bytes()).sum()
    }

    /// Measures for up to that long. Returns what tells the bytes that only the snapshot of an era holds.
    pub async fn measure_snapshots(&self, id: VirtualDiskId, within: Duration) -> Result<impl Fn(u32) -> u64 + use<>> {
        let history = self.volume(id)?.history.get().cloned();
        if let Some(history) = history.as_ref().filter(|_| !within.is_zero()) {
            // Maps that cannot be read show in the pool's status.
            let _ = history.measure(within).await;
        }
        Ok(move |era| history.as_ref().map_or(0, |history| history.unique_bytes(era)))
    }

    /// Gives it one if it has none. The caller has the turn of changes.
    async fn history_of(&self, id: VirtualDiskId) -> Result<Rc<History>> {
        let volume = self.volume(id)?;
        if let Some(history) = volume.history.get() {
            return Ok(Rc::clone(history));
        }
        let mut next_map = self.catalog().next_map;
        let record = HistoryRecord::new(&mut next_map, None);
        let add = |catalog: &mut Catalog| {
            catalog.use_snapshots();
            catalog.next_map = next_map;
            volume.home.record_in(catalog).map(|own| own.history = Some(record.clone()))
        };
        self.labels.change(Some(Room::Wish), add).await?;
        let history = volume.history.get_or_init(|| self.histories.prepare(&volume.home, &record));
        self.histories.add(history);
        drop(volume.plain_requests.lock_exclusive().await);
        Ok(Rc::clone(history))
    }

    async fn change_history(
        &self,
        id: VirtualDiskId,
        room: Option<Room>,
        edit: impl FnOnce(&mut HistoryRecord) -> Result,
    ) -> Result {
        let home = self.home(id)?;
        self.histories.change(room, |catalog| history_in(catalog, &home).and_then(edit)).await
    }

    /// For the copy that a move makes, which has no dirty data of earlier eras.
    pub async fn skip_to_era(&self, id: VirtualDiskId, era: u32) -> Result {
        let _turn = self.changing.acquire().await;
        if self.record(id)?.era() >= era {
            return Ok(());
        }
        self.history_of(id).await?;
        let edit = |history: &mut HistoryRecord| {
            (history.era, history.settled_era) = (era, era);
            Ok(())
        };
        self.change_history(id, None, edit).await
    }

    /// Records a snapshot of the present era, and returns that. It holds what is written in that era, also from here on, and
    /// counts once it is completed. Only a write-back cache has `dirty_bytes`.
    pub async fn begin_snapshot(
        &self,
        id: VirtualDiskId,
        snapshot: SnapshotRecord,
        dirty_bytes: Option<u64>,
    ) -> Result<u32> {
        let _turn = self.changing.acquire().await;
        let history = self.history_of(id).await?;
        let (reserve, _reserving) = (&history.reserve, history.reserve.turn.acquire().await);
        let (before, is_thin) = (reserve.bytes.get(), history.home.promises.is_thin.get());
        let thick_bytes = (!is_thin).then_some(dirty_bytes.unwrap_or(0));
        let count_on = |is_wanted: bool| {
            reserve.has_new_layer.set(is_wanted);
            thick_bytes.inspect(|bytes| reserve.bytes.set(if is_wanted { *bytes } else { before }));
        };
        self.accounts.afford(|| count_on(true), || count_on(false)).map_err(|error| match thick_bytes {
            Some(_) => error.about("it is not thin, so a snapshot needs room to write all of it once more"),
            None => error,
        })?;
        // This spares hosts' next writes a wait for the hard disks. Without room, those pass the cache by.
        let _ = dirty_bytes.filter(|_| is_thin).map(|bytes| history.raise_reserve(bytes));
        let (mut era, reserved_bytes) = (0, reserve.bytes.get());
        let add = |catalog: &mut Catalog| {
            let map = catalog.next_map;
            catalog.next_map += 1;
            let own = history_in(catalog, &history.home)?;
            if let Some(twin) = own.ready().find(|other| other.id == snapshot.id || other.name == snapshot.name) {
                return Err(ErrorKind::AlreadyExists.because(format_args!("it has a snapshot {}", twin.name)));
            }
            if own.era == LAST_ERA || own.era + 1 - own.settled_era >= ERA_TAGS {
                return Err(ErrorKind::Busy.because("it has as many snapshots as can be told apart"));
            }
            (era, own.era, own.reserved_bytes) = (own.era, own.era + 1, reserved_bytes);
            own.snapshots.push(SnapshotRecord { era, map, state: SnapshotState::Taking, ..snapshot });
            Ok(())
        };
        let outcome = async {
            // The room may be another's until its release is committed.
            if reserved_bytes > before {
                self.store.log.commit().await?
            } else {
                self.store.log.commit_clearings().await?
            }
            self.histories.change(Some(Room::Wish), add).await
        };
        outcome.await.inspect_err(|_| count_on(false))?;
        reserve.has_new_layer.set(false);
        reserve.stored_bytes.set(reserved_bytes);
        Ok(era)
    }

    /// Once every write of its era is durable, in the pool or among that much dirty data.
    pub async fn complete_snapshot(&self, id: VirtualDiskId, era: u32, settled_era: u32, dirty_bytes: u64) -> Result {
        let _turn = self.changing.acquire().await;
        let history = self.history_of(id).await?;
        let (reserve, before) = (&history.reserve, history.reserve.bytes.get());
        let thick_bytes = (!history.home.promises.is_thin.get()).then_some(dirty_bytes);
        if let Some(bytes) = thick_bytes {
            reserve.bytes.set(bytes);
            // Writes that were in flight have taken room of the snapshot before.
            if self.accounts.spare() < 0 {
                reserve.bytes.set(before);
                return Err(self.accounts.refusal(0, 1));
            }
        }
        let edit = |own: &mut HistoryRecord| {
            own.snapshots.iter_mut().filter(|it| it.era == era).for_each(|it| it.state = SnapshotState::Ready);
            own.settled_era = own.settled_era.max(settled_era);
            own.reserved_bytes = thick_bytes.unwrap_or(own.reserved_bytes);
            Ok(())
        };
        self.change_history(id, None, edit).await
    }

    /// For one that could not be completed, or whose fellows could not.
    pub async fn abandon_snapshot(&self, id: VirtualDiskId, era: u32) -> Result {
        let _turn = self.changing.acquire().await;
        let edit = |own: &mut HistoryRecord| {
            own.snapshots.iter_mut().filter(|it| it.era == era).for_each(|it| it.state = SnapshotState::Deleted);
            Ok(())
        };
        self.change_history(id, None, edit).await
    }

    /// No crash can bring back dirty data from before this era.
    pub async fn settle(&self, id: VirtualDiskId, era: u32) -> Result {
        let edit = |own: &mut HistoryRecord| {
            own.settled_era = own.settled_era.max(era);
            Ok(())
        };
        self.change_history(id, None, edit).await
    }

    /// Before dirty data is given up.
    pub async fn note_loss(&self, id: VirtualDiskId) -> Result {
        if self.record(id)?.history.is_none_or(|own| own.settled_era == own.era) {
            return Ok(());
        }
        let edit = |own: &mut HistoryRecord| {
            own.snapshots.iter_mut().filter(|it| it.era >= own.settled_era).for_each(|it| it.has_loss = true);
            Ok(())
        };
        self.change_history(id, None, edit).await
    }

    pub async fn delete_snapshots(&self, id: VirtualDiskId, snapshots: &[SnapshotId], now: u64) -> Result {
        let _turn = self.changing.acquire().await;
        let edit = |own: &mut HistoryRecord| {
            if own.rolling_back_to.is_some_and(|target| snapshots.contains(&target)) {
                return Err(ErrorKind::Busy.because("the virtual disk is being rolled back to that snapshot"));
            }
            snapshots.iter().try_for_each(|&id| {
                let snapshot = ready(own, id)?;
                refuse_if_locked(snapshot, now).map(|()| snapshot.state = SnapshotState::Deleted)
            })
        };
        self.change_history(id, None, edit).await
    }

    pub async fn lock_snapshot(&self, id: VirtualDiskId, snapshot: SnapshotId, until: u64) -> Result {
        let _turn = self.changing.acquire().await;
        let edit = |own: &mut HistoryRecord| {
            let snapshot = ready(own, snapshot)?;
            if until < snapshot.locked_until {
                return Err(ErrorKind::Locked.because("a lock can be extended, but not shortened"));
            }
            snapshot.locked_until = until;
            Ok(())
        };
        self.change_history(id, Some(Room::Need), edit).await
    }

    pub async fn set_rollback(&self, id: VirtualDiskId, to: Option<SnapshotId>) -> Result {
        let home = self.home(id)?;
        let edit = |catalog: &mut Catalog| {
            let own = history_in(catalog, &home)?;
            to.map(|snapshot| ready(own, snapshot).map(drop)).transpose().map(|_| own.rolling_back_to = to)
        };
        self.labels.rearrange(None, edit).await
    }
}
