//! One SSD, or a mirrored pair: its slots, their checksums, and I/O that notices when a side fails.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, Device, Disk, Error, ErrorKind, Op, PAGE_BYTES, Result};
use hotblock_format::journal::Ring;
use hotblock_format::{DirtyMap, GroupId, SsdLayout};
use hotblock_pool::Labelled;
use hotblock_rt::{Gate, Signal, try_all};

use crate::checksums::Checksums;
use crate::fill::Fill;
use crate::journal::Journal;
use crate::reclaim::Reclaim;
use crate::side::{self, Side};
use crate::slots::Slots;
use crate::{Cache, Counters, Ssd};

/// One bad read may be one bad page. This many in a row, or any failed write or flush, fail the SSD.
const BAD_READS_TO_FAIL: u32 = 8;
const PAGE: usize = PAGE_BYTES as usize;
pub(crate) const BOTH_SIDES: u8 = 0b11;

pub(crate) struct Group {
    /// Its place in the policy.
    pub number: usize,
    pub id: GroupId,
    pub ssd_bytes: u64,
    pub layout: SsdLayout,
    pub capacity: Cell<u32>,
    pub sides: RefCell<[Option<Side>; 2]>,
    turn: Cell<bool>,
    pub slots: RefCell<Slots>,
    pub checksums: RefCell<Checksums>,
    pub reclaim: RefCell<Reclaim>,
    pub journal: RefCell<Journal>,
    /// What the label should say. It covers every dirty entry.
    pub dirty_map: Cell<DirtyMap>,
    /// Where entries have turned dirty since the map was last tidied.
    pub lately_dirty: Cell<DirtyMap>,
    /// Sub-blocks that writes in flight will add to the dirty ones.
    pub reserved: Cell<u64>,
    /// Slots may have come free, or a side is out.
    pub changed: Signal,
    /// Fills whose data has arrived.
    pub queue: RefCell<VecDeque<Rc<Fill>>>,
    pub is_populating: Cell<bool>,
    pub trim_is_due: Cell<bool>,
    /// Every write and trim is inside.
    pub changing: Gate,
    /// Set once the group serves.
    pub cache: RefCell<Weak<Cache>>,
    counters: Counters,
}

/// Keeps the slots that were in the index at its making from being reused.
pub(crate) struct Reading {
    pub group: Rc<Group>,
    era: u64,
}

impl Drop for Reading {
    fn drop(&mut self) {
        if self.group.reclaim.borrow_mut().end_read(self.era) {
            self.group.changed.notify();
        }
    }
}

impl Group {
    pub fn new(
        number: usize,
        journal: Journal,
        ssd_bytes: u64,
        layout: SsdLayout,
        ssds: [Option<Ssd>; 2],
        counters: Counters,
    ) -> Self {
        let Ring { group: id, .. } = journal.ring;
        Self {
            number,
            id,
            ssd_bytes,
            layout,
            capacity: Cell::new(0),
            sides: RefCell::new(ssds.map(|ssd| Some(Side::new(ssd?, false)))),
            turn: Cell::new(false),
            slots: RefCell::new(Slots::new(layout.slots_for(layout.largest_capacity))),
            checksums: RefCell::default(),
            reclaim: RefCell::default(),
            journal: RefCell::new(journal),
            dirty_map: Cell::default(),
            lately_dirty: Cell::default(),
            reserved: Cell::new(0),
            changed: Signal::default(),
            queue: RefCell::default(),
            is_populating: Cell::new(false),
            trim_is_due: Cell::new(false),
            changing: Gate::default(),
            cache: RefCell::default(),
            counters,
        }
    }

    pub fn ssds(&self) -> [Option<Ssd>; 2] {
        self.sides.borrow().each_ref().map(|side| Some(side.as_ref()?.ssd.clone()))
    }

    #[inline]
    pub fn disk(&self, side: usize) -> Option<Rc<Labelled>> {
        self.sides.borrow()[side].as_ref()?.ssd.disk.as_ref().ok().cloned()
    }

    /// The sides that work and have missed nothing.
    #[inline]
    pub fn trusted(&self) -> u8 {
        let [first, second] = self.sides.borrow().each_ref().map(|side| side.as_ref().is_some_and(Side::is_trusted));
        u8::from(first) | u8::from(second) << 1
    }

    pub fn is_out(&self) -> bool {
        self.trusted() == 0
    }

    pub fn is_whole(&self) -> bool {
        self.sides.borrow().iter().flatten().all(Side::is_trusted)
    }

    /// Why a side is out. A lack of space comes first, since that can be cured.
    pub fn error(&self) -> Error {
        let errors = self.ssds().into_iter().flatten().filter_map(|ssd| ssd.disk.err());
        let found = errors.min_by_key(|error| error.kind != ErrorKind::NotEnoughSpace);
        found.unwrap_or_else(|| ErrorKind::Io.because("its SSD has left the cache"))
    }

    /// One of these sides that is trusted, by turns, or none.
    #[inline]
    pub fn choose(&self, sides: u8) -> u8 {
        match sides & self.trusted() {
            BOTH_SIDES => 1 << u8::from(self.turn.replace(!self.turn.get())),
            one => one,
        }
    }

    /// Lets go of an SSD. The first reason stays.
    pub fn put_out(&self, side: usize, reason: Error) {
        match &mut self.sides.borrow_mut()[side] {
            Some(side) if side.ssd.disk.is_ok() => side.ssd.disk = Err(reason),
            _ => return,
        }
        self.changed.notify();
        if let Some(cache) = self.cache.borrow().upgrade() {
            cache.side_went_out(self.number, side);
        }
    }

    pub fn begin_read(self: &Rc<Self>) -> Reading {
        Reading { group: Rc::clone(self), era: self.reclaim.borrow_mut().begin_read() }
    }

    /// Frees what can be freed, and returns how many slots are free then.
    pub fn collect(&self) -> u32 {
        let mut slots = self.slots.borrow_mut();
        self.reclaim.borrow_mut().collect(|slot| slots.give_back(slot));
        slots.free()
    }

    pub fn page(&self, slot: u32, within: u64) -> usize {
        ((u64::from(slot) * self.layout.sub_block_bytes + within) / PAGE_BYTES) as usize
    }

    /// Reads and checks whole pages, from `within` bytes into a slot and on through the following ones.
    #[inline]
    pub async fn read(&self, sides: u8, slot: u32, within: u64, into: &mut [u8]) -> Result {
        let side = side::each(self.choose(sides)).next().ok_or_else(|| self.error())?;
        match self.read_side(side, slot, within, into).await {
            Err(_) if sides & self.trusted() & !(1 << side) != 0 => {
                Box::pin(self.read_and_mend(1 - side, slot, within, into)).await
            }
            result => result,
        }
    }

    /// Takes each page from a side that has it whole, and gives it to the other.
    async fn read_and_mend(&self, good: usize, slot: u32, within: u64, into: &mut [u8]) -> Result {
        for (within, page) in (within..).step_by(PAGE).zip(into.chunks_mut(PAGE)) {
            let mut bad = 1 - good;
            if self.read_side(good, slot, within, page).await.is_err() {
                self.read_side(bad, slot, within, page).await?;
                bad = good;
            }
            self.write_at(1 << bad, self.layout.slot_offset(slot) + within, page).await;
        }
        Ok(())
    }

    #[inline]
    async fn read_side(&self, side: usize, slot: u32, within: u64, into: &mut [u8]) -> Result {
        let ssd = self.disk(side).ok_or_else(|| self.error())?;
        self.checksums.borrow().anticipate(self.page(slot, within));
        let mut result = ssd.disk.read(self.layout.slot_offset(slot) + within, into).await;
        if result.is_ok() && !self.checksums.borrow().matches(self.page(slot, within), into) {
            self.counters.checksum_errors.add(1);
            result = Err(ErrorKind::Io.because("it returned damaged data").about(ssd.disk.path()));
        }
        self.judge_read(side, &ssd, &result);
        result
    }

    #[inline]
    pub fn judge_read(&self, side: usize, ssd: &Rc<Labelled>, result: &Result) {
        let failed = self.with_side(side, ssd, |side| {
            side.error_count += u64::from(result.is_err());
            side.bad_reads_in_a_row = if result.is_ok() { 0 } else { side.bad_reads_in_a_row + 1 };
            side.bad_reads_in_a_row >= BAD_READS_TO_FAIL || (result.is_err() && ssd.disk.is_broken())
        });
        if let (Some(true), Err(error)) = (failed, result) {
            match self
                .cache
                .borrow()
                .upgrade()
                .filter(|cache| self.trusted() == 1 << side && cache.has_dirty(self.number))
            {
                // The last copy of dirty data is worth every attempt, so a write decides whether the SSD is dead.
                Some(cache) => {
                    self.journal.borrow_mut().want_batch(false);
                    cache.commit_later(true);
                }
                None => self.put_out(side, error.clone()),
            }
        }
    }

    /// Writes one whole slot for each of `slots`. A side that fails is put out.
    pub async fn write(&self, sides: u8, slots: &[u32], mut from: &[u8]) {
        let bytes = self.layout.sub_block_bytes as usize;
        let writes = slots.chunk_by(|a, b| a + 1 == *b).filter_map(|run| {
            let (slot, data) = (run[0], from.split_off(..run.len() * bytes)?);
            self.checksums.borrow_mut().record(self.page(slot, 0), data);
            Some(Op::new(async move {
                self.write_at(sides, self.layout.slot_offset(slot), data).await;
                Ok(())
            }))
        });
        let _ = try_all(writes).await;
    }

    pub async fn write_at(&self, sides: u8, offset: u64, from: &[u8]) {
        self.change(sides, async |disk| {
            self.counters.ssd_write_bytes.add(from.len() as u64);
            disk.write(offset, from).await
        })
        .await;
    }

    /// A side that fails is put out.
    pub async fn flush(&self, barrier: Barrier) {
        if barrier.stands() {
            self.change(BOTH_SIDES, async |disk| disk.flush().await).await;
        }
    }

    /// Does something on each of these sides that works, and puts out those on which it fails.
    pub async fn change(&self, sides: u8, work: impl AsyncFn(&Disk) -> Result) {
        let (_pass, work) = (self.changing.enter().await, &work);
        let each = side::each(sides).filter_map(|side| Some((side, self.disk(side)?))).map(|(side, ssd)| {
            Op::new(async move {
                let result = work(&ssd.disk).await;
                result.inspect_err(|error| self.fail(side, &ssd, error))
            })
        });
        let _ = try_all(each).await;
    }

    pub fn fail(&self, side: usize, ssd: &Rc<Labelled>, error: &Error) {
        if self.with_side(side, ssd, |side| side.error_count += 1).is_some() {
            self.put_out(side, error.clone());
        }
    }

    /// Does nothing if the SSD has gone out, or another has taken its place, since a request to it began.
    #[inline]
    fn with_side<T>(&self, side: usize, ssd: &Rc<Labelled>, work: impl FnOnce(&mut Side) -> T) -> Option<T> {
        let is_current = |side: &&mut Side| side.ssd.disk.as_ref().is_ok_and(|own| Rc::ptr_eq(own, ssd));
        self.sides.borrow_mut()[side].as_mut().filter(is_current).map(work)
    }
}
