//! A pool's disks, and which of them count.
//!
//! - A disk that fails a write or a flush, or hangs while others can serve, is ejected at once.
//! - Whatever went on without a disk completes only after the labels say that it is out.
//! - Where the pool cannot do without the disk, it halts. Opening it again recovers as from a crash.
//! - A disk that leaves while all that was written is flushed is only *away*, and can come back as it is. The labels
//!   call it out before anything changes.
//! - A seat's *successor* is given every write and flush of the seat's disk, and is read only where that cannot be.

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, Counter, Device, Disk, Error, ErrorKind, Op, Result};
use hotblock_format::{Catalog, DiskId, Member, MemberState, PoolId, RaidLevel};
use hotblock_rt::{Pooled, SharedRun, try_all};

use crate::STRIP_BYTES;
use crate::damage::DamageList;
use crate::seat::{Progress, Seat, Successor};

/// The pool's labels.
pub trait Recorder {
    /// Durably stores what [`Members::describe`] says.
    fn record(&self) -> Op<'_>;

    /// Frees the label of a disk that has handed its seat over.
    fn release(&self, disk: DiskId) -> Pooled<'_, ()>;
}

pub struct Members {
    pub(crate) pool: PoolId,
    pub(crate) level: RaidLevel,
    /// The same for all.
    pub(crate) layout: Member,
    pub(crate) data_disks: usize,
    pub(crate) damage: DamageList,
    pub repaired_bytes: Counter,
    seats: RefCell<Vec<Seat>>,
    /// And every other change of the seats that the labels must know of before the data changes.
    ejections: Cell<u64>,
    recorded_ejections: Cell<u64>,
    /// Changes of content that have begun, that have ended, and that had ended before the last flush.
    changes: [Cell<u64>; 3],
    is_recovering: Cell<bool>,
    recording: SharedRun<Result>,
    recorder: OnceCell<Weak<dyn Recorder>>,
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
    pub fn new(catalog: &Catalog, find: impl Fn(DiskId) -> Result<Rc<Disk>>) -> Rc<Self> {
        let seats: Vec<_> = catalog.members.iter().map(|member| Seat::new(member, catalog.is_closed, &find)).collect();
        let differs = seats.iter().zip(&catalog.members).any(|(seat, member)| seat.describe(member, 0) != *member);
        let members = Rc::new_cyclic(|this| Self {
            pool: catalog.id,
            level: catalog.raid,
            layout: catalog.members[0],
            data_disks: catalog.raid.data_disks(seats.len()).expect("the catalog is valid"),
            damage: DamageList::new(catalog.damage.clone()),
            repaired_bytes: Counter::default(),
            seats: RefCell::new(seats),
            ejections: Cell::new(differs.into()),
            recorded_ejections: Cell::new(0),
            // After a crash, recovery is a change that has begun.
            changes: [Cell::new((!catalog.is_closed).into()), Cell::new(0), Cell::new(0)],
            is_recovering: Cell::new(!catalog.is_closed),
            recording: SharedRun::default(),
            recorder: OnceCell::new(),
            halted: RefCell::new(None),
            this: this.clone(),
        });
        for (place, seat) in members.seats().iter().enumerate() {
            seat.disks().for_each(|disk| members.watch(place, disk));
        }
        members
    }

    pub fn set_recorder(&self, recorder: Weak<dyn Recorder>) {
        self.recorder.get_or_init(|| recorder);
    }

    pub(crate) fn recorder(&self) -> Result<Rc<dyn Recorder>> {
        self.recorder.get().and_then(Weak::upgrade).ok_or_else(|| ErrorKind::Offline.because("the pool is closed"))
    }

    pub fn seats(&self) -> Ref<'_, Vec<Seat>> {
        self.seats.borrow()
    }

    pub(crate) fn seat_mut(&self, seat: usize) -> RefMut<'_, Seat> {
        RefMut::map(self.seats.borrow_mut(), |seats| &mut seats[seat])
    }

    /// Brings a catalog up to date.
    pub fn describe(&self, catalog: &mut Catalog) {
        for (member, seat) in catalog.members.iter_mut().zip(self.seats().iter()) {
            let before = std::mem::replace(member, seat.describe(member, catalog.least_revision));
            // One that is back has its old label until this one reaches it.
            if let (MemberState::Away(revision), MemberState::Current) = (before.state, member.state) {
                catalog.least_revision = catalog.least_revision.min(revision);
            }
        }
        catalog.damage = self.damage.get().clone();
    }

    /// How many more disks it is sure to survive. Below zero, it has lost too many.
    pub fn spare_failures(&self) -> isize {
        (0..self.count()).map(|seat| self.spare_around(seat, Seat::is_current)).min().unwrap_or(0)
    }

    pub fn can_do_without(&self, seat: usize) -> bool {
        !self.seats()[seat].is_current() || self.spare_around(seat, Seat::is_current) > 0
    }

    fn spare_around(&self, seat: usize, counts: impl Fn(&Seat) -> bool) -> isize {
        let needed = if self.level.has_parity() { self.data_disks } else { 1 };
        self.seats()[self.peers(seat)].iter().filter(|seat| counts(seat)).count() as isize - needed as isize
    }

    /// The seats that can stand in for each other.
    fn peers(&self, seat: usize) -> Range<usize> {
        if self.level.has_parity() { 0..self.count() } else { self.sides(seat / self.sides(0).len()) }
    }

    /// The seats of one of a mirror's groups.
    pub(crate) fn sides(&self, group: usize) -> Range<usize> {
        let copies = self.count() / self.data_disks;
        group * copies..(group + 1) * copies
    }

    /// An offset within a row's data that the seat has a part in.
    pub(crate) fn place_in_row(&self, seat: usize) -> u64 {
        if self.level.has_parity() { 0 } else { (seat / self.sides(0).len()) as u64 * STRIP_BYTES }
    }

    /// A disk that hangs is given up while the others that answer hold all its data.
    fn watch(&self, seat: usize, disk: &Rc<Disk>) {
        let (members, watched) = (self.this.clone(), Rc::downgrade(disk));
        disk.give_up_hanging_if(move || {
            let (Some(members), Some(disk)) = (members.upgrade(), watched.upgrade()) else { return true };
            let answers = |seat: &Seat| seat.is_current() && seat.disk.as_ref().is_ok_and(|disk| disk.is_responsive());
            let is_counted = members.seats()[seat].is_current() && members.seats()[seat].has(&disk);
            !is_counted || members.spare_around(seat, answers) >= 0
        });
    }

    pub(crate) fn count(&self) -> usize {
        self.seats().len()
    }

    pub(crate) fn rows(&self) -> u64 {
        self.layout.data_bytes / STRIP_BYTES
    }

    /// A row's share of the volume.
    pub(crate) fn row_bytes(&self) -> u64 {
        self.data_disks as u64 * STRIP_BYTES
    }

    pub(crate) fn disk(&self, seat: usize) -> Option<Rc<Disk>> {
        self.seats()[seat].disk.as_ref().ok().cloned()
    }

    pub(crate) fn successor(&self, seat: usize) -> Option<Rc<Disk>> {
        self.seats()[seat].successor.as_ref().map(|successor| Rc::clone(&successor.disk))
    }

    /// Every seat that is not out.
    pub(crate) fn present(&self) -> Vec<usize> {
        (0..self.count()).filter(|&seat| self.seats()[seat].disk.is_ok()).collect()
    }

    /// The seat's disk, if its strip of that row counts.
    pub(crate) fn holder(&self, seat: usize, row: u64) -> Option<Rc<Disk>> {
        self.disk(seat).filter(|_| self.seats()[seat].rebuilt.is_none_or(|rebuilt| row * STRIP_BYTES < rebuilt.bytes))
    }

    /// Where a column of a row lies on each disk.
    pub(crate) fn offset(&self, row: u64, column: u64) -> u64 {
        self.layout.data_offset_bytes + row * STRIP_BYTES + column
    }

    /// Changes the seat's disk, if it has one, and its successor. A failure ejects the disk, or else halts the pool.
    async fn change(&self, seat: usize, change: impl AsyncFn(&Disk) -> Result) -> Result {
        let on = async |disk: Rc<Disk>| change(&disk).await.or_else(|error| self.fail(seat, &disk, error));
        match (self.disk(seat), self.successor(seat)) {
            (Some(disk), None) => on(disk).await,
            (disk, successor) => try_all(disk.into_iter().chain(successor).map(|disk| Op::new(on(disk)))).await,
        }
    }

    pub(crate) fn write<'a>(&'a self, seat: usize, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(seat, async move |disk| disk.write(offset, from).await))
    }

    pub(crate) fn flush_seat(&self, seat: usize) -> Op<'_> {
        Op::new(self.change(seat, async |disk| disk.flush().await))
    }

    /// Rewrites what could not be read, which has the disk use a spare sector.
    pub(crate) async fn repair(&self, seat: usize, row: u64, column: u64, from: &[u8]) {
        let Some(disk) = self.holder(seat, row) else { return };
        match disk.write(self.offset(row, column), from).await {
            Ok(()) => self.repaired_bytes.add(from.len() as u64),
            Err(error) => {
                // The content is the same, so a disk that must stay is no worse off than before.
                let _ = self.eject(seat, &disk, error);
                let _ = self.await_ejections().await;
            }
        }
    }

    pub async fn flush(&self) -> Result {
        let ended = self.changes[ENDED].get();
        try_all(self.present().into_iter().map(|seat| self.flush_seat(seat))).await?;
        self.changes[FLUSHED].update(|flushed| flushed.max(ended));
        self.await_ejections().await
    }

    /// Comes before any change of what the volume holds.
    pub(crate) async fn begin_change(&self) -> Result<Change<'_>> {
        self.changes[BEGUN].update(|count| count + 1);
        let (change, away) = (Change(self), self.give_up_the_away());
        if let Err(error) = self.await_ejections().await {
            // Nothing was changed, and those disks may be what the pool needs now.
            away.iter().for_each(|&seat| self.seat_mut(seat).is_away = true);
            if !away.is_empty() {
                let _ = self.recorder()?.record().await;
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

    /// Counts the disks that are away as out from now on, and returns their seats.
    fn give_up_the_away(&self) -> Vec<usize> {
        let mut seats = self.seats.borrow_mut();
        let away: Vec<_> = (0..seats.len()).filter(|&seat| std::mem::take(&mut seats[seat].is_away)).collect();
        self.ejections.update(|ejections| ejections + away.len() as u64);
        away
    }

    /// Whether every change has ended and been flushed.
    pub fn is_at_rest(&self) -> bool {
        self.changes[FLUSHED].get() == self.changes[BEGUN].get()
    }

    /// Gives the error back if the pool cannot do without the disk. A successor takes the seat as far as it has got.
    pub fn eject(&self, seat: usize, disk: &Rc<Disk>, why: Error) -> Result {
        if self.successor(seat).is_some_and(|successor| Rc::ptr_eq(&successor, disk)) {
            self.seat_mut(seat).drop_successor(why);
        } else if !self.seats()[seat].has(disk) {
            return Ok(());
        } else if self.can_do_without(seat) {
            self.seat_mut(seat).lose_disk(why, self.is_at_rest());
        } else {
            return Err(why);
        }
        self.count_ejection();
        Ok(())
    }

    /// Ejects the disk, or else halts the pool.
    pub(crate) fn fail(&self, seat: usize, disk: &Rc<Disk>, why: Error) -> Result {
        self.eject(seat, disk, why).inspect_err(|error| self.halt(error.clone()))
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
            Pooled::new(self.record()).await?;
        }
        Ok(())
    }

    pub async fn record(&self) -> Result {
        let record = async || {
            self.check_running()?;
            let ejections = self.ejections.get();
            self.recorder()?.record().await?;
            self.recorded_ejections.set(ejections);
            Ok(())
        };
        self.recording.run(record).await.inspect_err(|error| self.halt(error.clone()))
    }

    /// Fills an empty seat. The disk that was away from it counts at once, if it `is_unchanged` and still is only away.
    pub(crate) fn put(&self, seat: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) {
        self.watch(seat, &disk);
        let seat = &mut *self.seat_mut(seat);
        let is_back = is_unchanged && seat.is_away && seat.id == id;
        *seat = Seat::with(id, Ok(disk), (!is_back).then(Progress::default));
        // A change must wait until the labels no longer say that it has missed none.
        self.ejections.update(|ejections| ejections + u64::from(is_back));
    }

    /// It is unknown to the labels until [`Members::confirm_successor`].
    pub(crate) fn name_successor(&self, seat: usize, id: DiskId, disk: Rc<Disk>) {
        self.watch(seat, &disk);
        let seat = &mut *self.seat_mut(seat);
        if seat.is_current() {
            (seat.successor, seat.lost_successor) = (Some(Successor { id, disk, copied: None }), None);
        }
    }

    /// Its log or its intent map now is the seat's.
    pub(crate) fn confirm_successor(&self, seat: usize) {
        self.seat_mut(seat).successor.iter_mut().for_each(|successor| successor.copied = Some(Progress::default()));
    }

    pub(crate) fn halt(&self, why: Error) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    pub fn check_running(&self) -> Result {
        self.halted.borrow().clone().map_or(Ok(()), Err)
    }
}
