//! What every loop must know about a shared SSD's failures.
//!
//! A failed flush may have dropped any tenant's writes, and only one tenant is told. So it fails the SSD for all, and
//! no flush counts until those that ran beside it have succeeded too.
//!
//! A request that a tenant has given up fails the SSD for all as well: a write may yet land on space that has changed
//! hands. The SSD is opened again only once nothing has it open, which that write does until it ends. For
//! the same reason its table is read anew only once the writes of its earlier opening have ended.

use std::collections::BTreeSet;
use std::ops::{Deref, Range};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hotblock_block::{Access, Device, Error, ErrorKind, Op, Pages, Platform, RawDisk, Result, SharedPages, ZeroMode};
use hotblock_fair::Neighbours;
use hotblock_rt::lock;

/// A loop cannot be woken by another, so it looks.
const LOOK_AFTER: Duration = Duration::from_micros(50);
const LOOK_AT_LEAST_EVERY: Duration = Duration::from_millis(20);
const LONGEST_WAIT_FOR_CHANGES: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Health {
    broken: OnceLock<Error>,
    log: OwnLine<Mutex<HealthState>>,
    requests: Arc<Requests>,
    pub neighbours: Arc<Neighbours>,
}

/// Keeps what writers change out of the processor's cache lines that readers look at.
#[derive(Default)]
#[repr(align(128))]
struct OwnLine<T>(T);

impl<T> Deref for OwnLine<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The same for every opening of one SSD.
#[derive(Default)]
pub(crate) struct Requests {
    /// One that was given up may still be under way.
    pub has_hung: AtomicBool,
    changes_in_flight: OwnLine<AtomicUsize>,
}

impl Requests {
    /// For after its openings have been condemned.
    pub async fn await_changes(&self) -> Result {
        let gives_up_at = hotblock_rt::now() + LONGEST_WAIT_FOR_CHANGES;
        fence(Ordering::SeqCst);
        while self.changes_in_flight.load(Ordering::SeqCst) > 0 && hotblock_rt::now() < gives_up_at {
            hotblock_rt::sleep(LOOK_AT_LEAST_EVERY).await;
        }
        let is_quiet = self.changes_in_flight.load(Ordering::SeqCst) == 0 && !self.has_hung.load(Ordering::Acquire);
        if is_quiet { Ok(()) } else { Err(hung()) }
    }
}

struct Changing<'a>(&'a Requests);

impl Drop for Changing<'_> {
    fn drop(&mut self) {
        self.0.changes_in_flight.fetch_sub(1, Ordering::SeqCst);
    }
}

#[derive(Default)]
struct HealthState {
    /// Tenants judge a failed write for themselves; this is for the admin, and for the shared state.
    trouble: Option<Error>,
    error_count: u64,
    flushes_begun: u64,
    flushing: BTreeSet<u64>,
}

struct Flushing<'a>(&'a Health, u64);

impl Drop for Flushing<'_> {
    fn drop(&mut self) {
        lock(&self.0.log).flushing.remove(&self.1);
    }
}

/// Is dropped only with a request that has not ended.
struct Unanswered<'a>(&'a Health);

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        self.0.requests.has_hung.store(true, Ordering::Release);
        self.0.note(&hung());
        self.0.condemn(&hung());
    }
}

pub(crate) fn hung() -> Error {
    ErrorKind::Io.because("it has stopped answering")
}

impl Health {
    pub fn new(requests: Arc<Requests>) -> Arc<Self> {
        Arc::new(Self { requests, ..Self::default() })
    }

    pub async fn open(self: &Arc<Self>, platform: &dyn Platform, path: &str, access: Access) -> Result<RawDisk> {
        let raw = platform.open(path, access).await.inspect_err(|error| self.note(error))?;
        Ok(RawDisk { device: Rc::new(MonitoredSsd { inner: raw.device, health: Arc::clone(self) }), ..raw })
    }

    pub fn error(&self) -> Option<Error> {
        self.check().err().or_else(|| lock(&self.log).trouble.clone())
    }

    pub fn error_count(&self) -> u64 {
        lock(&self.log).error_count
    }

    pub fn is_broken(&self) -> bool {
        self.check().is_err()
    }

    pub fn note(&self, error: &Error) {
        let mut log = lock(&self.log);
        (log.trouble, log.error_count) = (Some(error.clone()), log.error_count + 1);
    }

    pub fn forgive(&self) {
        lock(&self.log).trouble = None;
    }

    /// Fails all further requests of those who have it open.
    pub fn condemn(&self, error: &Error) {
        self.broken.get_or_init(|| error.clone());
    }

    #[inline]
    pub fn check(&self) -> Result {
        self.broken.get().cloned().or_else(|| self.has_hung().then(hung)).map_or(Ok(()), Err)
    }

    #[inline]
    fn has_hung(&self) -> bool {
        self.requests.has_hung.load(Ordering::Acquire)
    }

    #[inline]
    async fn answer(&self, request: Op<'_>) -> Result {
        self.check()?;
        let unanswered = Unanswered(self);
        let result = request.await;
        std::mem::forget(unanswered);
        result
    }

    async fn change(&self, request: Op<'_>) -> Result {
        self.requests.changes_in_flight.fetch_add(1, Ordering::SeqCst);
        let _changing = Changing(&self.requests);
        fence(Ordering::SeqCst);
        self.answer(request).await
    }

    fn begin_flush(&self) -> Flushing<'_> {
        let mut log = lock(&self.log);
        let number = log.flushes_begun;
        log.flushes_begun += 1;
        log.flushing.insert(number);
        Flushing(self, number)
    }

    async fn await_flushes(&self) {
        let (begun, mut pause) = (lock(&self.log).flushes_begun, LOOK_AFTER);
        while lock(&self.log).flushing.first().is_some_and(|oldest| *oldest < begun) {
            hotblock_rt::sleep(pause).await;
            pause = (pause + pause / 4).min(LOOK_AT_LEAST_EVERY);
        }
    }
}

struct MonitoredSsd {
    inner: Rc<dyn Device>,
    health: Arc<Health>,
}

impl MonitoredSsd {
    async fn change(&self, write: Op<'_>) -> Result {
        self.health.check()?;
        self.health.change(write).await.inspect_err(|error| self.health.note(error))
    }
}

impl Device for MonitoredSsd {
    fn size_bytes(&self) -> u64 {
        self.inner.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.health.answer(self.inner.read(offset, into)))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(self.inner.write(offset, from)))
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        Op::new(self.health.answer(self.inner.read_pages(offset, into)))
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        Op::new(self.change(self.inner.write_pages(offset, from)))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async move {
            self.health.check()?;
            let flushing = self.health.begin_flush();
            if let Err(error) = self.health.answer(self.inner.flush()).await {
                self.health.note(&error);
                self.health.condemn(&error);
            }
            drop(flushing);
            self.health.await_flushes().await;
            self.health.check()
        })
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(self.health.change(self.inner.zero(range, zero_mode)))
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(self.health.change(self.inner.trim(range)))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use hotblock_block::ErrorKind;

    use super::*;

    #[test]
    fn a_flush_shares_the_fate_of_one_that_was_still_running() {
        struct Quick;
        impl Device for Quick {
            fn size_bytes(&self) -> u64 {
                0
            }
            fn read<'a>(&'a self, _: u64, _: &'a mut [u8]) -> Op<'a> {
                unreachable!()
            }
            fn write<'a>(&'a self, _: u64, _: &'a [u8]) -> Op<'a> {
                unreachable!()
            }
            fn zero(&self, _: Range<u64>, _: ZeroMode) -> Op<'_> {
                unreachable!()
            }
            fn flush(&self) -> Op<'_> {
                Op::new(async { Ok(()) })
            }
        }
        for other_fails in [false, true] {
            let (health, succeeded) = (Arc::<Health>::default(), Rc::new(Cell::new(None)));
            let (other, outcome) = (health.begin_flush(), Rc::clone(&succeeded));
            let ssd = MonitoredSsd { inner: Rc::new(Quick), health: Arc::clone(&health) };
            hotblock_rt::spawn(async move { outcome.set(Some(ssd.flush().await.is_ok())) });
            hotblock_rt::run_ready();
            assert_eq!(succeeded.get(), None);

            if other_fails {
                health.condemn(&ErrorKind::Io.because("the other flush failed"));
            }
            drop(other);
            hotblock_rt::advance_to(hotblock_rt::next_deadline().unwrap());
            hotblock_rt::run_ready();
            assert_eq!(succeeded.get(), Some(!other_fails));
        }
    }
}
