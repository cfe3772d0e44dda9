//! A volume with redundancy, and the background work that keeps it so.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{Device, Disk, Effort, Error, ErrorKind, Op, Prior, Result, write_zeros};
use hotblock_format::DiskId;
use hotblock_rt::{RangeGuard, Tasks, next_turn, now};

use crate::Members;
use crate::level::{Level, Usage};
use crate::mirror::Mirror;
use crate::parity::Parity;
use crate::scrub::Scrubbing;

/// The disks count as idle this long after a host last used them.
const IDLE_AFTER: Duration = Duration::from_millis(200);
/// Beside hosts, background work rests this many times as long as it has worked.
const REST_FACTOR: u32 = 4;
const STRIPS_A_STEP: u64 = 64;
/// Bounds the time that a search for used rows keeps the loop.
const ROWS_A_SEARCH: u64 = 1 << 18;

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

    /// Takes up whatever was left to rebuild or resynchronise.
    pub fn start(self: &Rc<Self>, usage: Weak<dyn Usage>) {
        self.members.damage.set_usage(usage);
        self.mend();
    }

    /// Gives an empty seat a disk, which `is_unchanged` if it is the one that went away, with the label that it had.
    /// The caller records it, and then calls [`Array::mend`].
    pub async fn seat(&self, seat: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Result {
        self.members.await_ejections().await?;
        self.level.seat(seat, id, disk, is_unchanged).await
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
    ) -> Result<(Range<u64>, Option<RangeGuard<'_>>, Vec<u64>)> {
        let (usage, row_bytes) = (self.members.damage.usage()?, self.members.row_bytes());
        let step = self.next_step(rows, |range| usage.first_needed(range));
        let lock = if step.is_empty() { None } else { Some(self.level.lock_rows(step.clone()).await) };
        // A first write that comes after this waits for the lock, and then finds the seats holding their rows.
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
        self.write_over(offset, from, Prior::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], prior: Prior<'a>) -> Op<'a> {
        self.for_host(|| {
            Op::new(async move {
                let _change = self.members.begin_change().await?;
                self.level.write(offset, from, prior).await
            })
        })
    }

    fn has_parity(&self) -> bool {
        self.members.level.has_parity()
    }

    fn flush(&self) -> Op<'_> {
        self.level.flush()
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            match effort {
                Effort::Cheap => Err(ErrorKind::NotSupported.because("a pool's volume is zeroed only by writing")),
                Effort::Full => write_zeros(self, range).await,
            }
        })
    }
}
