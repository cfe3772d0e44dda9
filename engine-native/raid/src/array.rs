//! A volume with redundancy, and the background work that keeps it so.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{
    Device, Disk, Error, ErrorKind, OldData, Op, PAGE_BYTES, Result, ZeroMode, align_out, split_at_multiples,
    write_zeros,
};
use hotblock_format::{DiskId, Ranges};
use hotblock_rt::{RangeGuard, Tasks, next_turn, now, try_all};

use crate::Members;
use crate::level::{Level, Pins, Usage};
use crate::mirror::Mirror;
use crate::parity::Parity;
use crate::scrub::Scrubbing;

/// The disks count as idle this long after a host last used them.
const IDLE_AFTER: Duration = Duration::from_millis(200);
/// Beside hosts, background work rests this many times as long as it has worked.
const REST_FACTOR: u32 = 4;
const STRIPS_A_STEP: u64 = 64;
/// A longer trim could hang unnoticed.
const ROWS_A_TRIM: u64 = 256;
/// Bounds the time that a search for used rows keeps the loop.
const ROWS_A_SEARCH: u64 = 1 << 18;

pub(crate) type HeldRows<'a> = (RangeGuard<'a>, Option<Pins>);

pub struct Array {
    pub members: Rc<Members>,
    pub(crate) level: Rc<dyn Level>,
    pub(crate) tasks: Rc<Tasks>,
    pub(crate) is_mending: Cell<bool>,
    pub(crate) trouble: RefCell<Option<Error>>,
    pub(crate) scrubbing: Scrubbing,
    idle_from: Cell<Duration>,
}

impl Array {
    /// Recovers from a crash, unless it `is_new`.
    pub async fn open(members: Rc<Members>, is_new: bool) -> Result<Rc<Self>> {
        let tasks = Rc::<Tasks>::default();
        let level: Rc<dyn Level> = match members.level.has_parity() {
            true => Rc::new(Parity::open(Rc::clone(&members), is_new).await?),
            false => Rc::new(Mirror::open(Rc::clone(&members), Rc::clone(&tasks), is_new).await?),
        };
        Ok(Rc::new(Self {
            members,
            level,
            tasks,
            is_mending: Cell::new(false),
            trouble: RefCell::new(None),
            scrubbing: Scrubbing::default(),
            idle_from: Cell::default(),
        }))
    }

    /// [`Array::mend`] can then take up whatever was left to rebuild or resynchronise.
    pub fn set_usage(&self, usage: Weak<dyn Usage>) {
        self.members.damage.set_usage(usage);
    }

    /// Compares whole pages with their redundancy and their checksums, which the caller has pinned for their whole rows.
    /// Mends what it can, and lists what it cannot.
    pub async fn check(&self, range: Range<u64>) -> Result {
        self.level.check_pages(range).await
    }

    /// For one of the two copies of some metadata.
    pub async fn read_copy(&self, offset: u64, into: &mut [u8], copy: usize) -> Result {
        self.members.check_running()?;
        self.level.read_copy(offset, into, copy).await?;
        self.members.check_running()
    }

    /// Whatever a transfer of the range may come to read.
    pub fn reach_of(&self, range: &Range<u64>) -> Range<u64> {
        align_out(range, if self.has_parity() { self.members.row_bytes() } else { PAGE_BYTES })
    }

    /// Locks rows, with their checksums at hand.
    pub(crate) async fn hold_rows(&self, rows: Range<u64>) -> Result<HeldRows<'_>> {
        let row_bytes = self.members.row_bytes();
        let pins = self.members.damage.pin_checksums(rows.start * row_bytes..rows.end * row_bytes).await?;
        Ok((self.level.lock_rows(rows).await, pins))
    }

    /// Gives an empty slot a disk, which `is_unchanged` if it is the one that went away, with the label that it had.
    /// The caller records it, and then calls [`Array::mend`].
    pub async fn install(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Result {
        self.members.await_ejections().await?;
        self.level.install(slot, id, disk, is_unchanged).await
    }

    /// Why it must be closed and opened again, if so.
    pub fn halted(&self) -> Option<Error> {
        self.members.check_running().err().or_else(|| self.tasks.panic().map(|panic| ErrorKind::panicked(&panic)))
    }

    pub async fn stop(&self) {
        self.cancel_scrub();
        self.tasks.stop().await;
        self.scrubbing.await_end().await;
    }

    /// After [`Array::stop`] and the last request.
    pub async fn close(&self) -> Result {
        self.halted().map_or(Ok(()), Err)?;
        self.level.close().await
    }

    /// Locks the next of these rows to rebuild or copy. Returns them, and those of them that hold anything.
    pub(crate) async fn lock_next_step(
        &self,
        rows: Range<u64>,
    ) -> Result<(Range<u64>, Option<HeldRows<'_>>, Vec<u64>)> {
        let (usage, row_bytes) = (self.members.damage.usage()?, self.members.row_bytes());
        let step = self.next_step(rows, |range| usage.first_needed(range));
        let lock = if step.is_empty() { None } else { Some(self.hold_rows(step.clone()).await?) };
        // A first write that comes after this waits for the lock, and then finds the slots holding their rows.
        let needed = step.clone().filter(|row| usage.first_needed(row * row_bytes..(row + 1) * row_bytes).is_some());
        Ok((step, lock, needed.collect()))
    }

    /// The next rows to work on, from the first that `find` points to. If they are none, that many can be passed over.
    pub(crate) fn next_step(&self, rows: Range<u64>, find: impl Fn(Range<u64>) -> Option<u64>) -> Range<u64> {
        let (row_bytes, end) = (self.members.row_bytes(), rows.end.min(rows.start + ROWS_A_SEARCH));
        let first = find(rows.start * row_bytes..end * row_bytes).map_or(end, |offset| offset / row_bytes);
        let strips = if self.is_idle() { STRIPS_A_STEP } else { STRIPS_A_STEP / 4 };
        let count = if first == rows.start { (strips / self.members.count() as u64).max(1) } else { 0 };
        first..end.min(first + count)
    }

    /// Gives way to hosts after a step that `began` then.
    pub(crate) async fn rest(&self, began: Duration) {
        if self.is_idle() {
            next_turn().await;
        } else {
            self.tasks.pause((now() - began).min(Duration::from_secs(1)) * REST_FACTOR).await;
        }
    }

    fn is_idle(&self) -> bool {
        now() >= self.idle_from.get()
    }

    fn for_host<'a>(&'a self, request: impl FnOnce() -> Op<'a>) -> Op<'a> {
        self.idle_from.set(now() + IDLE_AFTER);
        self.members.check_running().map_or_else(|error| Op::new(async { Err(error) }), |()| request())
    }
}

impl Device for Array {
    fn size_bytes(&self) -> u64 {
        self.members.rows() * self.members.row_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let (range, damage) = (offset..offset + into.len() as u64, &self.members.damage);
            loop {
                let additions = damage.additions();
                damage.check_readable(&range)?;
                self.for_host(|| self.level.read(offset, into)).await?;
                // Otherwise it may have read the zeros in the place of something that was lost meanwhile.
                if damage.additions() == additions {
                    // The write that halted it may have left a row half changed.
                    return self.members.check_running();
                }
            }
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_over(offset, from, OldData::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        self.for_host(|| {
            Op::new(async move {
                let reach = self.has_parity().then(|| self.reach_of(&(offset..offset + from.len() as u64)));
                let _pins = match reach {
                    Some(reach) => self.members.damage.pin_checksums(reach).await?,
                    None => None,
                };
                let _change = self.members.begin_change().await?;
                self.level.write(offset, from, old_data).await
            })
        })
    }

    fn has_parity(&self) -> bool {
        self.members.level.has_parity()
    }

    fn flush(&self) -> Op<'_> {
        self.level.flush()
    }

    /// Only rows that hold nothing, since parity must agree with all of any other.
    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let (usage, members, row_bytes) = (self.members.damage.usage()?, &self.members, self.members.row_bytes());
            for step in split_at_multiples(range.start / row_bytes..range.end.div_ceil(row_bytes), ROWS_A_TRIM) {
                let _lock = self.level.lock_rows(step.clone()).await;
                let is_empty = |row: &u64| usage.first_needed(row * row_bytes..(row + 1) * row_bytes).is_none();
                let empty: Ranges = step.filter(is_empty).map(|row| row..row + 1).collect();
                let ssds: Vec<_> = members
                    .slots()
                    .iter()
                    .flat_map(|slot| slot.disks())
                    .filter(|disk| disk.is_ssd.get())
                    .cloned()
                    .collect();
                for rows in empty.iter() {
                    try_all(
                        ssds.iter().map(|ssd| ssd.trim(members.offset(rows.start, 0)..members.offset(rows.end, 0))),
                    )
                    .await?;
                }
            }
            Ok(())
        })
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            match zero_mode {
                ZeroMode::Cheap => Err(ErrorKind::NotSupported.because("a pool's volume is zeroed only by writing")),
                ZeroMode::Full => write_zeros(self, range).await,
            }
        })
    }
}
