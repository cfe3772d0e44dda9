//! One SSD of a cache: its slots, their checksums, and its health.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{GroupRecord, SsdLayout};
use hotblock_pool::Labelled;
use hotblock_rt::{Gate, Signal};

use crate::Counters;
use crate::checksums::Checksums;
use crate::fill::Fill;
use crate::reclaim::Reclaim;
use crate::slots::Slots;

/// One bad read may be one bad page. This many in a row, or any failed write, fail the SSD.
const BAD_READS_TO_FAIL: u32 = 8;

pub(crate) struct Group {
    /// Its place in the policy.
    pub number: usize,
    pub record: RefCell<GroupRecord>,
    pub layout: SsdLayout,
    /// The SSD, or why it is out. Once out, it stays out.
    ssd: RefCell<Result<Rc<Labelled>>>,
    pub error_count: Cell<u64>,
    bad_reads_in_a_row: Cell<u32>,
    pub slots: RefCell<Slots>,
    checksums: RefCell<Checksums>,
    reclaim: RefCell<Reclaim>,
    /// Slots may have come free, or the SSD is out.
    pub changed: Signal,
    /// Fills whose data has arrived.
    pub queue: RefCell<VecDeque<Rc<Fill>>>,
    pub is_populating: Cell<bool>,
    pub trim_is_due: Cell<bool>,
    /// Every write and trim is inside.
    pub changing: Gate,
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
        record: GroupRecord,
        layout: SsdLayout,
        ssd: Result<Rc<Labelled>>,
        counters: Counters,
    ) -> Self {
        Self {
            number,
            record: RefCell::new(record),
            layout,
            ssd: RefCell::new(ssd),
            error_count: Cell::new(0),
            bad_reads_in_a_row: Cell::new(0),
            slots: RefCell::new(Slots::new(layout.slots_for(layout.largest_capacity))),
            checksums: RefCell::default(),
            reclaim: RefCell::default(),
            changed: Signal::default(),
            queue: RefCell::default(),
            is_populating: Cell::new(false),
            trim_is_due: Cell::new(false),
            changing: Gate::default(),
            counters,
        }
    }

    pub fn ssd(&self) -> Result<Rc<Labelled>> {
        self.ssd.borrow().clone()
    }

    pub fn is_out(&self) -> bool {
        self.ssd.borrow().is_err()
    }

    /// Lets go of the SSD. The first reason stays.
    pub fn put_out(&self, reason: Error) {
        if !self.is_out() {
            drop(self.ssd.replace(Err(reason)));
            self.changed.notify();
        }
    }

    pub fn begin_read(self: &Rc<Self>) -> Reading {
        Reading { group: Rc::clone(self), era: self.reclaim.borrow_mut().begin_read() }
    }

    pub fn release(&self, slot: u32) {
        self.reclaim.borrow_mut().release(slot);
        self.changed.notify();
    }

    /// Frees what can be freed, and returns how many slots are free then.
    pub fn collect(&self) -> u32 {
        let mut slots = self.slots.borrow_mut();
        self.reclaim.borrow_mut().collect(|slot| slots.give_back(slot));
        slots.free()
    }

    fn page(&self, slot: u32, within: u64) -> usize {
        ((u64::from(slot) * self.layout.sub_block_bytes + within) / PAGE_BYTES) as usize
    }

    /// Reads and checks whole pages, from `within` bytes into a slot and on through the following ones.
    pub async fn read(&self, slot: u32, within: u64, into: &mut [u8]) -> Result {
        let ssd = self.ssd()?;
        let mut result = ssd.disk.read(self.layout.slot_offset(slot) + within, into).await;
        if result.is_ok() && !self.checksums.borrow().matches(self.page(slot, within), into) {
            self.counters.checksum_errors.add(1);
            result = Err(ErrorKind::Io.because("it returned damaged data").about(ssd.disk.path()));
        }
        self.bad_reads_in_a_row.set(if result.is_ok() { 0 } else { self.bad_reads_in_a_row.get() + 1 });
        result.inspect_err(|error| {
            self.error_count.set(self.error_count.get() + 1);
            if self.bad_reads_in_a_row.get() >= BAD_READS_TO_FAIL {
                self.put_out(error.clone());
            }
        })
    }

    /// Writes whole slots, from `slot` on.
    pub async fn write(&self, slot: u32, from: &[u8]) -> Result {
        let _pass = self.changing.enter().await;
        let ssd = self.ssd()?;
        self.checksums.borrow_mut().record(self.page(slot, 0), from);
        self.counters.ssd_write_bytes.add(from.len() as u64);
        ssd.disk.write(self.layout.slot_offset(slot), from).await.inspect_err(|error| {
            self.error_count.set(self.error_count.get() + 1);
            self.put_out(error.clone());
        })
    }
}
