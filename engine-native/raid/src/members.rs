//! A pool's disks, and which of them count.
//!
//! - A disk that fails a write or a flush is ejected at once, and nothing on it is read again.
//! - Whatever went on without a disk completes only after the labels say that it is out.
//! - Where the pool cannot do without the disk, it halts. Opening it again recovers as from a crash.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, Counter, Device, Disk, Error, ErrorKind, Op, Result};
use hotblock_format::{Catalog, DiskId, Member, MemberState, PoolId, RaidLevel};
use hotblock_rt::{Pooled, SharedRun, try_all};

use crate::STRIP_BYTES;

/// The pool's labels.
pub trait Recorder {
    /// Durably stores [`Members::states`].
    fn record(&self) -> Op<'_>;
}

pub struct Seat {
    pub id: DiskId,
    /// The disk, or why it is out.
    pub disk: Result<Rc<Disk>>,
    /// While it is rebuilt: how many bytes of its data it holds, and how many of those are durable.
    pub rebuilt: Option<(u64, u64)>,
}

impl Seat {
    pub fn is_current(&self) -> bool {
        self.disk.is_ok() && self.rebuilt.is_none()
    }
}

pub struct Members {
    pub(crate) pool: PoolId,
    pub(crate) level: RaidLevel,
    /// The same for all.
    pub(crate) layout: Member,
    pub(crate) data_disks: usize,
    pub repaired_bytes: Counter,
    seats: RefCell<Vec<Seat>>,
    ejections: Cell<u64>,
    recorded_ejections: Cell<u64>,
    recording: SharedRun<Result>,
    recorder: OnceCell<Weak<dyn Recorder>>,
    halted: RefCell<Option<Error>>,
}

impl Members {
    /// `disks` are in the catalog's order. Those that it counts on and that are not there are ejected.
    pub fn new(catalog: &Catalog, disks: Vec<Result<Rc<Disk>>>) -> Self {
        let seats = catalog.members.iter().zip(disks).map(|(member, disk)| Seat {
            id: member.disk,
            disk,
            rebuilt: if let MemberState::Rebuilding(bytes) = member.state { Some((bytes, bytes)) } else { None },
        });
        let seats: Vec<_> = seats.collect();
        let ejected = seats.iter().zip(&catalog.members);
        let ejected = ejected.filter(|(seat, member)| seat.disk.is_err() && member.state != MemberState::Out).count();
        Self {
            pool: catalog.id,
            level: catalog.raid,
            layout: catalog.members[0],
            data_disks: catalog.raid.data_disks(seats.len()).expect("the catalog is valid"),
            repaired_bytes: Counter::default(),
            seats: RefCell::new(seats),
            ejections: Cell::new(ejected as u64),
            recorded_ejections: Cell::new(0),
            recording: SharedRun::default(),
            recorder: OnceCell::new(),
            halted: RefCell::new(None),
        }
    }

    pub fn set_recorder(&self, recorder: Weak<dyn Recorder>) {
        self.recorder.get_or_init(|| recorder);
    }

    pub fn seats(&self) -> Ref<'_, Vec<Seat>> {
        self.seats.borrow()
    }

    pub fn states(&self) -> Vec<(DiskId, MemberState)> {
        let state = |seat: &Seat| match (&seat.disk, seat.rebuilt) {
            (Err(_), _) => MemberState::Out,
            (Ok(_), Some((_, durable))) => MemberState::Rebuilding(durable),
            (Ok(_), None) => MemberState::Current,
        };
        self.seats().iter().map(|seat| (seat.id, state(seat))).collect()
    }

    /// How many more disks it is sure to survive. Below zero, it has lost too many.
    pub fn spare_failures(&self) -> isize {
        (0..self.count()).map(|seat| self.spare_around(seat)).min().unwrap_or(0)
    }

    pub fn can_do_without(&self, seat: usize) -> bool {
        !self.seats()[seat].is_current() || self.spare_around(seat) > 0
    }

    fn spare_around(&self, seat: usize) -> isize {
        let (peers, needed) = match self.level {
            RaidLevel::Raid5 | RaidLevel::Raid6 => (0..self.count(), self.data_disks),
            _ => (self.sides(seat / self.sides(0).len()), 1),
        };
        self.seats()[peers].iter().filter(|seat| seat.is_current()).count() as isize - needed as isize
    }

    /// The seats of one of a mirror's groups.
    pub(crate) fn sides(&self, group: usize) -> Range<usize> {
        let copies = self.count() / self.data_disks;
        group * copies..(group + 1) * copies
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

    /// Every seat that is not out.
    pub(crate) fn present(&self) -> Vec<usize> {
        (0..self.count()).filter(|&seat| self.seats()[seat].disk.is_ok()).collect()
    }

    /// The seat's disk, if its strip of that row counts.
    pub(crate) fn holder(&self, seat: usize, row: u64) -> Option<Rc<Disk>> {
        self.disk(seat).filter(|_| self.seats()[seat].rebuilt.is_none_or(|(bytes, _)| row * STRIP_BYTES < bytes))
    }

    /// Where a column of a row lies on each disk.
    pub(crate) fn offset(&self, row: u64, column: u64) -> u64 {
        self.layout.data_offset_bytes + row * STRIP_BYTES + column
    }

    pub(crate) async fn read(&self, seat: usize, row: u64, column: u64, into: &mut [u8]) -> Result {
        let disk = self.holder(seat, row).ok_or_else(|| ErrorKind::Io.because("a disk of the pool is out"))?;
        disk.read(self.offset(row, column), into).await
    }

    /// Changes the seat's disk, if it has one. A failure ejects it, or else halts the pool.
    pub(crate) async fn change(&self, seat: usize, change: impl AsyncFnOnce(&Disk) -> Result) -> Result {
        let Some(disk) = self.disk(seat) else { return Ok(()) };
        change(&disk)
            .await
            .or_else(|error| self.eject(seat, &disk, error))
            .inspect_err(|error| self.halt(error.clone()))
    }

    pub(crate) fn write<'a>(&'a self, seat: usize, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(seat, async move |disk| disk.write(offset, from).await))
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

    pub(crate) async fn flush(&self) -> Result {
        let flush = |seat| Op::new(self.change(seat, async |disk| disk.flush().await));
        try_all(self.present().into_iter().map(flush)).await?;
        self.await_ejections().await
    }

    /// Gives the error back if the pool cannot do without the disk.
    pub fn eject(&self, seat: usize, disk: &Rc<Disk>, why: Error) -> Result {
        if self.disk(seat).is_none_or(|seated| !Rc::ptr_eq(&seated, disk)) {
            return Ok(());
        }
        if !self.can_do_without(seat) {
            return Err(why);
        }
        self.seats.borrow_mut()[seat].disk = Err(why);
        self.ejections.update(|ejections| ejections + 1);
        Ok(())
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
            let (ejections, recorder) = (self.ejections.get(), self.recorder.get().and_then(Weak::upgrade));
            recorder.ok_or_else(|| ErrorKind::Offline.because("the pool is closed"))?.record().await?;
            self.recorded_ejections.set(ejections);
            Ok(())
        };
        self.recording.run(record).await.inspect_err(|error| self.halt(error.clone()))
    }

    pub(crate) fn put(&self, seat: usize, id: DiskId, disk: Rc<Disk>) {
        self.seats.borrow_mut()[seat] = Seat { id, disk: Ok(disk), rebuilt: Some((0, 0)) };
    }

    /// Does nothing if the seat has lost that disk meanwhile.
    pub(crate) fn update_rebuilt(
        &self,
        seat: usize,
        disk: &Rc<Disk>,
        update: impl FnOnce((u64, u64)) -> Option<(u64, u64)>,
    ) {
        let seat = &mut self.seats.borrow_mut()[seat];
        if seat.disk.as_ref().is_ok_and(|seated| Rc::ptr_eq(seated, disk)) {
            seat.rebuilt = seat.rebuilt.and_then(update);
        }
    }

    pub(crate) fn halt(&self, why: Error) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    pub fn check_running(&self) -> Result {
        self.halted.borrow().clone().map_or(Ok(()), Err)
    }
}
