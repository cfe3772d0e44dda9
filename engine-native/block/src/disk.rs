//! An open disk and its health.
//!
//! A failed read or write is reported and the disk is tried again: it may be one bad sector. A failed
//! flush is final, since the disk may have dropped writes that a second flush would then vouch for. So is
//! giving up on a disk that hangs, since it may yet carry out the writes that it was given.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_rt::Coalescer;

use crate::activity::Meter;
use crate::aligned::Aligned;
use crate::watchdog::{TIMEOUT_TICKS, Watchdog};
use crate::{
    Activity, Counter, Device, Error, ErrorKind, MIB, Op, Pages, RawDisk, Result, SharedPages, Thin, ZeroMode,
    total_bytes, write_zeros,
};

/// A healthy disk may take any time to zero or trim more than this.
const LONGEST_TIMED_BYTES: u64 = 64 * MIB;

pub struct Disk {
    path: String,
    inner: Aligned,
    /// The latest request's error; with `broken`, the flush's.
    error: RefCell<Option<Error>>,
    error_count: Cell<u64>,
    /// Pages that it gave without an error, but wrong.
    pub checksum_errors: Counter,
    /// Whether it gains from trims.
    pub is_ssd: Cell<bool>,
    broken: Cell<bool>,
    unflushed: Cell<bool>,
    flushes: Coalescer<Result>,
    meter: Meter,
    watchdog: Rc<Watchdog>,
}

impl Disk {
    pub fn new(path: &str, raw: RawDisk) -> Self {
        Self {
            path: path.to_owned(),
            inner: Aligned::new(raw),
            error: RefCell::new(None),
            error_count: Cell::new(0),
            checksum_errors: Counter::default(),
            is_ssd: Cell::new(false),
            broken: Cell::new(false),
            // A killed process may have left writes in the disk's own cache.
            unflushed: Cell::new(true),
            flushes: Coalescer::default(),
            meter: Meter::default(),
            watchdog: Rc::default(),
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Why the disk counts as failed, if it does.
    pub fn error(&self) -> Option<Error> {
        self.error.borrow().clone()
    }

    pub fn error_count(&self) -> u64 {
        self.error_count.get()
    }

    pub fn activity(&self) -> Activity {
        self.meter.read()
    }

    /// Whether a flush has failed, or it was given up. It then fails every request, until it is opened again.
    pub fn is_broken(&self) -> bool {
        self.broken.get() || self.watchdog.has_given_up()
    }

    /// From now on, a disk that hangs is given up if `is_dispensable` says so. Until then its requests wait.
    pub fn give_up_hanging_if(&self, is_dispensable: impl Fn() -> bool + 'static) {
        self.watchdog.set_verdict(Some(Rc::new(is_dispensable)));
    }

    /// Runs `work`, during which the disk is given up if it hangs.
    pub async fn impatiently<T>(&self, work: impl Future<Output = T>) -> T {
        let before = self.watchdog.set_verdict(Some(Rc::new(|| true)));
        let outcome = work.await;
        self.watchdog.set_verdict(before);
        outcome
    }

    /// Fails the requests in flight, and all later ones.
    pub fn give_up(&self, why: Error) {
        self.error.replace(Some(why.about(&self.path)));
        self.broken.set(true);
        self.watchdog.give_up();
    }

    /// Whether it can be counted on to stand in for a disk that hangs.
    pub fn is_responsive(&self) -> bool {
        !self.is_broken() && !self.watchdog.is_suspect()
    }

    /// Whether it has kept a request waiting for too long, and still does.
    pub fn hangs(&self) -> bool {
        self.watchdog.hangs()
    }

    /// [`Device::read_pages`], as a future that needs no box.
    #[inline]
    pub fn read_in_place<'a>(&'a self, offset: u64, into: &'a mut Pages) -> impl Future<Output = Result> {
        self.watch(into.len(), self.inner.read_pages(offset, into), true)
    }

    #[inline]
    async fn watch(&self, bytes: usize, op: Op<'_>, timed: bool) -> Result {
        self.refuse_if_broken()?;
        let in_flight = self.meter.begin(bytes);
        let Some(result) = self.watchdog.run(op, timed).await else {
            if !self.broken.get() {
                self.error_count.update(|count| count + 1);
                self.give_up(ErrorKind::Io.because(format_args!("it has not answered for {TIMEOUT_TICKS} seconds")));
            }
            return self.refuse_if_broken();
        };
        in_flight.end();
        // What was read while the flush failed may lack the writes that it lost.
        self.refuse_if_broken()?;
        match result {
            Ok(()) => {
                self.error.take();
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::NotSupported => Err(error),
            Err(error) => {
                let error = error.about(&self.path);
                self.error_count.set(self.error_count.get() + 1);
                self.error.replace(Some(error.clone()));
                Err(error)
            }
        }
    }

    #[inline]
    fn refuse_if_broken(&self) -> Result {
        if self.broken.get() { self.error().map_or(Ok(()), Err) } else { Ok(()) }
    }

    async fn change(&self, bytes: usize, op: Op<'_>, timed: bool) -> Result {
        let result = self.watch(bytes, op, timed).await;
        // The caller of a failed write may go on to read what it left, and flush that.
        self.unflushed.set(true);
        result
    }
}

impl Device for Disk {
    fn size_bytes(&self) -> u64 {
        self.inner.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.watch(into.len(), self.inner.read(offset, into), true))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(from.len(), self.inner.write(offset, from), true))
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        Op::new(self.read_in_place(offset, into))
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        Op::new(self.change(total_bytes(from), self.inner.write_pages(offset, from), true))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.flushes.run(async || {
            self.refuse_if_broken()?;
            if !self.unflushed.replace(false) {
                return Ok(());
            }
            let result = self.watch(0, self.inner.flush(), true).await;
            self.broken.set(result.is_err());
            result
        }))
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let bytes = range.end - range.start;
            match self
                .change(bytes as usize, self.inner.zero(range.clone(), zero_mode), bytes <= LONGEST_TIMED_BYTES)
                .await
            {
                Err(error) if error.kind == ErrorKind::NotSupported && zero_mode == ZeroMode::Full => {
                    write_zeros(self, range).await
                }
                result => result,
            }
        })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let timed = range.end - range.start <= LONGEST_TIMED_BYTES;
            self.watchdog.run(self.inner.trim(range), timed).await.unwrap_or(Ok(()))
        })
    }

    fn thin(&self) -> Option<&dyn Thin> {
        self.inner.thin()
    }
}
