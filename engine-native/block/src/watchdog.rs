//! Gives up on a disk that does not answer, if its owner can do without it.
//!
//! A disk *hangs* once a request has waited [`TIMEOUT_TICKS`], and the disk has meanwhile answered nothing, or has
//! answered a request that began much later. A long queue that moves is only slow. Time is counted in the watchdog's own
//! ticks, so that a pause of the whole process is not held against the disk.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

use slab::Slab;

use crate::{Op, Result};

const TICK: Duration = Duration::from_secs(1);
/// A hard disk spins up, or retries a bad sector, in less. Hosts give up after 30 seconds.
pub const TIMEOUT_TICKS: u64 = 15;
/// A request is overtaken by one that began this much later and has ended.
const OVERTAKEN_TICKS: u64 = 10;
/// From here on, a disk is not counted on to stand in for another.
const SUSPECT_TICKS: u64 = 5;

type Verdict = Rc<dyn Fn() -> bool>;

#[derive(Default)]
pub(crate) struct Watchdog {
    /// The tick at which each request began.
    waiting: RefCell<Slab<(u64, Option<Waker>)>>,
    tick: Cell<u64>,
    answered_at: Cell<u64>,
    /// The latest beginning of a request that has ended.
    youngest_answered: Cell<u64>,
    is_ticking: Cell<bool>,
    has_given_up: Cell<bool>,
    is_dispensable: RefCell<Option<Verdict>>,
}

struct Waiting<'a> {
    watchdog: &'a Watchdog,
    key: usize,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.watchdog.waiting.borrow_mut().remove(self.key);
    }
}

/// Tells the watchdog that its task has ended, however it does.
struct Ticking(Rc<Watchdog>);

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.is_ticking.set(false);
    }
}

impl Watchdog {
    /// Returns the verdict that held before.
    pub fn set_verdict(&self, is_dispensable: Option<Verdict>) -> Option<Verdict> {
        self.is_dispensable.replace(is_dispensable)
    }

    /// Runs `op`, or drops it and returns nothing once the disk is given up. One that is not `timed` may take any time.
    #[inline]
    pub async fn run(self: &Rc<Self>, mut op: Op<'_>, timed: bool) -> Option<Result> {
        let (began, mut waiting) = (self.tick.get(), None);
        poll_fn(|context| {
            if self.has_given_up.get() {
                return Poll::Ready(None);
            }
            if let Poll::Ready(result) = Pin::new(&mut op).poll(context) {
                self.answered_at.set(self.tick.get());
                self.youngest_answered.update(|youngest| youngest.max(began));
                return Poll::Ready(Some(result));
            }
            let key = waiting.get_or_insert_with(|| self.enter(if timed { began } else { u64::MAX })).key;
            self.waiting.borrow_mut()[key].1 = Some(context.waker().clone());
            Poll::Pending
        })
        .await
    }

    pub fn give_up(&self) {
        self.has_given_up.set(true);
        self.waiting.borrow_mut().iter_mut().filter_map(|(_, (_, waker))| waker.take()).for_each(Waker::wake);
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up.get()
    }

    pub fn is_suspect(&self) -> bool {
        self.has_waited(SUSPECT_TICKS)
    }

    pub fn hangs(&self) -> bool {
        self.has_waited(TIMEOUT_TICKS)
    }

    fn has_waited(&self, ticks: u64) -> bool {
        let Some(oldest) = self.waiting.borrow().iter().map(|(_, (began, _))| *began).min() else { return false };
        let is_old = |tick: u64| self.tick.get().saturating_sub(tick) >= ticks;
        is_old(oldest) && (is_old(self.answered_at.get()) || self.youngest_answered.get() >= oldest + OVERTAKEN_TICKS)
    }

    fn enter(self: &Rc<Self>, began: u64) -> Waiting<'_> {
        if !self.is_ticking.replace(true) {
            hotblock_rt::spawn(Self::keep_watch(Ticking(Rc::clone(self))));
        }
        Waiting { watchdog: self, key: self.waiting.borrow_mut().insert((began, None)) }
    }

    /// The verdict must hold at two ticks in a row: disks that hung together, behind one controller, return together.
    async fn keep_watch(ticking: Ticking) {
        let (watchdog, mut was_due) = (&ticking.0, false);
        loop {
            hotblock_rt::sleep(TICK).await;
            if watchdog.waiting.borrow().is_empty() {
                return;
            }
            watchdog.tick.update(|tick| tick + 1);
            let verdict = watchdog.is_dispensable.borrow().clone();
            let is_due = watchdog.hangs() && verdict.is_some_and(|is_dispensable| is_dispensable());
            if std::mem::replace(&mut was_due, is_due) && is_due {
                watchdog.give_up();
            }
        }
    }
}
