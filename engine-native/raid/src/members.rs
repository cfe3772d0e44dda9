//! A group's disks, and which of them count.
//!
//! - A disk that fails a write or a flush, or hangs while others can serve, is ejected at once.
//! - Whatever went on without a disk completes only after the labels say that it is out.
//! - Where the pool cannot do without the disk, it halts. Opening it again recovers as from a crash.
//! - A disk that leaves while all that was written is flushed is only *away*, and can come back as it is. The labels
//!   call it out before anything changes.
//! - A slot's *successor* is given every write and flush of the slot's disk, and is read only where that cannot be.

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, Counter, Device, Disk, Error, ErrorKind, Op, Result};
use hotblock_format::{Catalog, DiskId, GroupId, Member, RaidGroup, RaidLevel, SyncState};
use hotblock_rt::{BoxFuture, Coalescer, try_all};

use crate::STRIP_BYTES;
use crate::damage::DamageList;
use crate::member_slot::{MemberSlot, Progress, Successor};

/// The pool's labels.
pub trait CatalogWriter {
    /// Durably stores what [`Members::describe`] says.
    fn record(&self) -> Op<'_>;

    /// Frees the label of a disk that has handed its slot over.
    fn release(&self, disk: DiskId) -> BoxFuture<'_, ()>;
}

pub struct Members {
    pub group: u32,
    pub(crate) stamp: GroupId,
    pub(crate) level: RaidLevel,
    /// The same for all.
    layout: Cell<Member>,
    pub(crate) added_rows: u64,
    pub(crate) region_rows: u64,
    pub(crate) data_disks: usize,
    pub(crate) damage: DamageList,
    pub repaired_bytes: Counter,
    slots: RefCell<Vec<MemberSlot>>,
    /// And every other change of the slots that the labels must know of before the data changes.
    ejections: Cell<u64>,
    recorded_ejections: Cell<u64>,
    /// Changes of content that have begun, that have ended, and that had ended before the last flush.
    changes: [Cell<u64>; 3],
    is_recovering: Cell<bool>,
    recording: Coalescer<Result>,
    catalog_writer: OnceCell<Weak<dyn CatalogWriter>>,
    halted: RefCell<Option<Error>>,
    this: Weak<Self>,
}

const BEGUN: usize = 0;
const ENDED: usize = 1;
const FLUSHED: usize = 2;

/// A change of the volume's content is under way.
pub(crate) struct Change<'a>(&'a Members);

impl Drop for Change<'_> {
    fn drop(&mut self) {
        self.0.changes[ENDED].update(|count| count + 1);
    }
}

impl Members {
    /// `find` gives each disk that the catalog counts on, or why it does not count. Those are ejected.
    pub fn new(group: &RaidGroup, was_closed: bool, find: impl Fn(DiskId) -> Result<Rc<Disk>>) -> Rc<Self> {
        let slots: Vec<_> = group.members.iter().map(|member| MemberSlot::new(member, was_closed, &find)).collect();
        let differs = slots.iter().zip(&group.members).any(|(slot, member)| slot.describe(member, 0) != *member);
        let members = Rc::new_cyclic(|this| Self {
            group: group.id,
            stamp: group.stamp,
            level: group.raid,
            layout: Cell::new(group.members[0]),
            added_rows: group.added_rows,
            region_rows: group.region_rows,
            data_disks: group.data_disks(),
            damage: DamageList::new(group.damage.clone()),
            repaired_bytes: Counter::default(),
            slots: RefCell::new(slots),
            ejections: Cell::new(differs.into()),
            recorded_ejections: Cell::new(0),
            // After a crash, recovery is a change that has begun.
            changes: [Cell::new((!was_closed).into()), Cell::new(0), Cell::new(0)],
            is_recovering: Cell::new(!was_closed),
            recording: Coalescer::default(),
            catalog_writer: OnceCell::new(),
            halted: RefCell::new(None),
            this: this.clone(),
        });
        for (place, slot) in members.slots().iter().enumerate() {
            slot.disks().for_each(|disk| members.watch(place, disk));
        }
        members
    }

    pub fn set_catalog_writer(&self, catalog_writer: Weak<dyn CatalogWriter>) {
        self.catalog_writer.get_or_init(|| catalog_writer);
    }

    pub(crate) fn catalog_writer(&self) -> Result<Rc<dyn CatalogWriter>> {
        self.catalog_writer
            .get()
            .and_then(Weak::upgrade)
            .ok_or_else(|| ErrorKind::Offline.because("the pool is closed"))
    }

    pub fn slots(&self) -> Ref<'_, Vec<MemberSlot>> {
        self.slots.borrow()
    }

    pub(crate) fn slot_mut(&self, slot: usize) -> RefMut<'_, MemberSlot> {
        RefMut::map(self.slots.borrow_mut(), |slots| &mut slots[slot])
    }

    /// Brings a catalog up to date.
    pub fn describe(&self, catalog: &mut Catalog) {
        self.damage.share_label_among(catalog.groups.len());
        let Some(group) = catalog.groups.iter_mut().find(|group| group.id == self.group) else { return };
        for (member, slot) in group.members.iter_mut().zip(self.slots().iter()) {
            let before = std::mem::replace(member, slot.describe(member, catalog.least_revision));
            // One that is back has its old label until this one reaches it.
            if let (SyncState::Away(revision), SyncState::Current) = (before.state, member.state) {
                catalog.least_revision = catalog.least_revision.min(revision);
            }
        }
        group.damage = self.damage.get().clone();
    }

    pub(crate) fn layout(&self) -> Member {
        self.layout.get()
    }

    /// Once the labels say that every member has that much. All must be current.
    pub fn grow(&self, data_bytes: u64) {
        self.layout.update(|layout| Member { data_bytes, ..layout });
    }

    /// How many more disks it is sure to survive. Below zero, it has lost too many.
    pub fn spare_failures(&self) -> isize {
        self.level.spare_failures(self.count(), |slot| self.slots()[slot].is_current())
    }

    pub fn can_do_without(&self, slot: usize) -> bool {
        !self.slots()[slot].is_current() || self.spare_around(slot, MemberSlot::is_current) > 0
    }

    fn spare_around(&self, slot: usize, counts: impl Fn(&MemberSlot) -> bool) -> isize {
        self.level.spare_around(self.count(), slot, |peer| counts(&self.slots()[peer]))
    }

    /// The slots of one of a mirror's groups.
    pub(crate) fn sides(&self, group: usize) -> Range<usize> {
        let copies = self.count() / self.data_disks;
        group * copies..(group + 1) * copies
    }

    /// An offset within a row's data that the slot has a part in.
    pub(crate) fn place_in_row(&self, slot: usize) -> u64 {
        if self.level.has_parity() { 0 } else { (slot / self.sides(0).len()) as u64 * STRIP_BYTES }
    }

    /// A disk that hangs is given up while the others that answer hold all its data.
    fn watch(&self, slot: usize, disk: &Rc<Disk>) {
        let (members, watched) = (self.this.clone(), Rc::downgrade(disk));
        disk.give_up_hanging_if(move || {
            let (Some(members), Some(disk)) = (members.upgrade(), watched.upgrade()) else { return true };
            let answers =
                |slot: &MemberSlot| slot.is_current() && slot.disk.as_ref().is_ok_and(|disk| disk.is_responsive());
            let is_counted = members.slots()[slot].is_current() && members.slots()[slot].has(&disk);
            !is_counted || members.spare_around(slot, answers) >= 0
        });
    }

    pub(crate) fn count(&self) -> usize {
        self.slots().len()
    }

    pub(crate) fn rows(&self) -> u64 {
        self.layout().data_bytes / STRIP_BYTES
    }

    /// A row's share of the volume.
    pub(crate) fn row_bytes(&self) -> u64 {
        self.data_disks as u64 * STRIP_BYTES
    }

    pub(crate) fn disk(&self, slot: usize) -> Option<Rc<Disk>> {
        self.slots()[slot].disk.as_ref().ok().cloned()
    }

    pub(crate) fn successor(&self, slot: usize) -> Option<Rc<Disk>> {
        self.slots()[slot].successor.as_ref().map(|successor| Rc::clone(&successor.disk))
    }

    /// Every slot that is not out.
    pub(crate) fn present(&self) -> Vec<usize> {
        (0..self.count()).filter(|&slot| self.slots()[slot].disk.is_ok()).collect()
    }

    /// The slot's disk, if its strip of that row counts.
    pub(crate) fn holder(&self, slot: usize, row: u64) -> Option<Rc<Disk>> {
        self.disk(slot).filter(|_| self.slots()[slot].rebuilt.is_none_or(|rebuilt| row * STRIP_BYTES < rebuilt.bytes))
    }

    /// Where a column of a row lies on each disk.
    pub(crate) fn offset(&self, row: u64, column: u64) -> u64 {
        self.layout().data_offset_bytes + row * STRIP_BYTES + column
    }

    /// Changes the slot's disk, if it has one, and its successor. A failure ejects the disk, or else halts the pool.
    async fn change(&self, slot: usize, change: impl AsyncFn(&Disk) -> Result) -> Result {
        let on = async |disk: Rc<Disk>| change(&disk).await.or_else(|error| self.fail(slot, &disk, error));
        match (self.disk(slot), self.successor(slot)) {
            (Some(disk), None) => on(disk).await,
            (disk, successor) => try_all(disk.into_iter().chain(successor).map(|disk| Op::new(on(disk)))).await,
        }
    }

    pub(crate) fn write<'a>(&'a self, slot: usize, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(slot, async move |disk| disk.write(offset, from).await))
    }

    pub(crate) fn flush_slot(&self, slot: usize) -> Op<'_> {
        Op::new(self.change(slot, async |disk| disk.flush().await))
    }

    pub(crate) fn count_checksum_error(&self, slot: usize) {
        self.disk(slot).inspect(|disk| disk.checksum_errors.add(1));
    }

    /// Rewrites what could not be read, which has the disk use a spare sector.
    pub(crate) async fn repair(&self, slot: usize, row: u64, column: u64, from: &[u8]) {
        let Some(disk) = self.holder(slot, row) else { return };
        match disk.write(self.offset(row, column), from).await {
            Ok(()) => self.repaired_bytes.add(from.len() as u64),
            Err(error) => {
                // The content is the same, so a disk that must stay is no worse off than before.
                let _ = self.eject(slot, &disk, error);
                let _ = self.await_ejections().await;
            }
        }
    }

    pub async fn flush(&self) -> Result {
        let ended = self.changes[ENDED].get();
        try_all(self.present().into_iter().map(|slot| self.flush_slot(slot))).await?;
        self.changes[FLUSHED].update(|flushed| flushed.max(ended));
        self.await_ejections().await
    }

    /// Comes before any change of what the volume holds.
    pub(crate) async fn begin_change(&self) -> Result<Change<'_>> {
        self.changes[BEGUN].update(|count| count + 1);
        let (change, away) = (Change(self), self.give_up_the_away());
        if let Err(error) = self.await_ejections().await {
            // Nothing was changed, and those disks may be what the pool needs now.
            away.iter().for_each(|&slot| self.slot_mut(slot).is_away = true);
            if !away.is_empty() {
                let _ = self.catalog_writer()?.record().await;
            }
            return Err(error);
        }
        Ok(change)
    }

    /// Ends the change that a crash cut short, if there is one.
    pub(crate) fn end_recovery(&self) {
        if self.is_recovering.take() {
            drop(Change(self));
        }
    }

    /// Counts the disks that are away as out from now on, and returns their slots.
    fn give_up_the_away(&self) -> Vec<usize> {
        let mut slots = self.slots.borrow_mut();
        let away: Vec<_> = (0..slots.len()).filter(|&slot| std::mem::take(&mut slots[slot].is_away)).collect();
        self.ejections.update(|ejections| ejections + away.len() as u64);
        away
    }

    /// Whether every change has ended and been flushed.
    pub fn is_at_rest(&self) -> bool {
        self.changes[FLUSHED].get() == self.changes[BEGUN].get()
    }

    /// Gives the error back if the pool cannot do without the disk. A successor takes the slot as far as it has got.
    pub fn eject(&self, slot: usize, disk: &Rc<Disk>, why: Error) -> Result {
        if self.successor(slot).is_some_and(|successor| Rc::ptr_eq(&successor, disk)) {
            self.slot_mut(slot).drop_successor(why);
        } else if !self.slots()[slot].has(disk) {
            return Ok(());
        } else if self.can_do_without(slot) {
            self.slot_mut(slot).lose_disk(why, self.is_at_rest());
        } else {
            return Err(why);
        }
        self.count_ejection();
        Ok(())
    }

    /// Ejects the disk, or else halts the pool.
    pub(crate) fn fail(&self, slot: usize, disk: &Rc<Disk>, why: Error) -> Result {
        self.eject(slot, disk, why).inspect_err(|error| self.halt(error.clone()))
    }

    pub(crate) fn count_ejection(&self) {
        self.ejections.update(|ejections| ejections + 1);
    }

    pub fn ejections(&self) -> u64 {
        self.ejections.get()
    }

    /// Also fails if the pool has halted.
    pub async fn await_ejections(&self) -> Result {
        self.check_running()?;
        while self.recorded_ejections.get() < self.ejections.get() && Barrier::Ejection.stands() {
            BoxFuture::new(self.record()).await?;
        }
        Ok(())
    }

    pub async fn record(&self) -> Result {
        let record = async || {
            self.check_running()?;
            let ejections = self.ejections.get();
            self.catalog_writer()?.record().await?;
            self.recorded_ejections.set(ejections);
            Ok(())
        };
        self.recording.run(record).await.inspect_err(|error| self.halt(error.clone()))
    }

    /// Fills an empty slot. The disk that was away from it counts at once, if it `is_unchanged` and still is only away.
    pub(crate) fn put(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) {
        self.watch(slot, &disk);
        let slot = &mut *self.slot_mut(slot);
        let is_back = is_unchanged && slot.is_away && slot.id == id;
        *slot = MemberSlot::with(id, Ok(disk), (!is_back).then(Progress::default));
        // A change must wait until the labels no longer say that it has missed none.
        self.ejections.update(|ejections| ejections + u64::from(is_back));
    }

    /// It is unknown to the labels until [`Members::confirm_successor`].
    pub(crate) fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) {
        self.watch(slot, &disk);
        let slot = &mut *self.slot_mut(slot);
        if slot.is_current() {
            (slot.successor, slot.lost_successor) = (Some(Successor { id, disk, copied: None }), None);
        }
    }

    /// Its log or its intent map now is the slot's.
    pub(crate) fn confirm_successor(&self, slot: usize) {
        self.slot_mut(slot).successor.iter_mut().for_each(|successor| successor.copied = Some(Progress::default()));
    }

    pub(crate) fn halt(&self, why: Error) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    pub fn check_running(&self) -> Result {
        self.halted.borrow().clone().map_or(Ok(()), Err)
    }
}
