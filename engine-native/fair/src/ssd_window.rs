//! One tenant's way to a shared SSD.
//!
//! An SSD serves its tenants in proportion to what they have in flight. So beside another busy tenant, each keeps within
//! a *window*: the depth of the shallowest of them, or what it gets done in the target latency and one request more, if
//! that is larger. The second term lets tenants fill an SSD that has room, and its one request evens them out.
//!
//! Requests touch only this loop's memory. A timer, which runs only while there are any, talks to the [`Neighbours`].

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{Device, KIB, Op, Pages, Result, SharedPages, ZeroMode, total_bytes};
use hotblock_rt::{Semaphore, Signal, now, sleep, spawn, try_all};

use crate::Recent;
use crate::neighbours::{Company, Neighbours, Notice};

/// A request costs as much as transferring this many bytes more. Depths and windows are sums of costs.
const REQUEST_BYTES: u64 = 32 * KIB;
/// Longer reads are cut up beside a shallower tenant, which would otherwise wait for the whole.
const PIECE_BYTES: usize = 128 * KIB as usize;
/// SSDs reach about their full rate before their latency is this long.
const LEAST_TARGET: Duration = Duration::from_micros(300);
/// For slower ones, in their least latency.
const TARGET_FACTOR: f64 = 1.5;
const REPORT_EVERY: Duration = Duration::from_millis(50);
/// A tenant is busy if it has something in flight for this part of the time. It stays so for that many reports.
const BUSY_DIVISOR: u32 = 4;
const BUSY_REPORTS: u32 = 4;
/// The window is adjusted after this many target latencies.
const ADJUST_AFTER: u32 = 8;

#[derive(Default)]
struct State {
    /// What is in flight, and that with what waits.
    in_flight: Cell<u64>,
    depth: Cell<u64>,
    line: Semaphore,
    in_line: Cell<usize>,
    freed: Signal,
    company: Cell<Option<Company>>,
    window: Cell<u64>,
    /// When the window was last adjusted, and what has ended since.
    done: Cell<(Duration, u64)>,
    /// These three are since the last report.
    peak: Cell<u64>,
    waited: Cell<Duration>,
    least_latency: Cell<Option<Duration>>,
    is_reporting: Cell<bool>,
}

pub struct SsdWindow {
    ssd: Rc<dyn Device>,
    state: Rc<State>,
    neighbours: Arc<Neighbours>,
    recent: Rc<Recent>,
}

/// The requests of a disk that is given up are dropped, wherever they are.
struct Request<'a> {
    state: &'a State,
    cost: u64,
    is_in_line: bool,
}

impl Drop for Request<'_> {
    #[inline]
    fn drop(&mut self) {
        self.state.depth.update(|depth| depth - self.cost);
        if self.is_in_line {
            self.state.in_line.update(|count| count - 1);
        } else {
            self.state.in_flight.update(|in_flight| in_flight - self.cost);
            self.state.freed.notify();
        }
    }
}

impl SsdWindow {
    pub fn new(ssd: Rc<dyn Device>, neighbours: Arc<Neighbours>, recent: Rc<Recent>) -> Self {
        Self { ssd, state: Rc::default(), neighbours, recent }
    }

    #[inline]
    async fn pass<'a>(&'a self, bytes: usize, is_read: bool, transfer: impl FnOnce() -> Op<'a>) -> Result {
        let (state, cost, came) = (&*self.state, REQUEST_BYTES + bytes as u64, now());
        state.depth.update(|depth| depth + cost);
        state.peak.update(|peak| peak.max(state.depth.get()));
        state.in_line.update(|count| count + 1);
        let mut request = Request { state, cost, is_in_line: true };
        if !state.is_reporting.replace(true) {
            spawn(Rc::clone(&self.state).report(Notice::new(&self.neighbours)));
        }
        if state.in_line.get() > 1 || !state.has_room(cost) {
            let _first = state.line.acquire().await;
            state.freed.until(|| state.has_room(cost)).await;
        }
        request.is_in_line = false;
        state.in_line.update(|count| count - 1);
        state.in_flight.update(|in_flight| in_flight + cost);
        let began = now();
        let outcome = transfer().await;
        let took = now() - began;
        state.waited.update(|waited| waited + took);
        if is_read && outcome.is_ok() && !took.is_zero() {
            state.least_latency.update(|least| Some(least.map_or(took, |least| least.min(took))));
        }
        if let Some(company) = state.company.get() {
            self.recent.record(cost, began - came);
            state.adjust(company, cost);
        }
        outcome
    }

    #[inline]
    fn cuts(&self, bytes: usize) -> bool {
        bytes > PIECE_BYTES && self.state.company.get().is_some_and(|company| company.depth < bytes as u64)
    }
}

impl State {
    #[inline]
    fn has_room(&self, cost: u64) -> bool {
        let in_flight = self.in_flight.get();
        self.company.get().is_none_or(|it| in_flight == 0 || in_flight + cost <= self.window.get().max(it.depth))
    }

    fn adjust(&self, company: Company, cost: u64) {
        let target = company.least_latency.mul_f64(TARGET_FACTOR).max(LEAST_TARGET);
        let ((since, done), now) = (self.done.get(), now());
        if now < since + ADJUST_AFTER * target {
            return self.done.set((since, done + cost));
        }
        let in_time = ((done + cost) as f64 * target.div_duration_f64(now - since)) as u64;
        // Half a request more rounds it, since only whole ones go.
        self.window.update(|window| (window + in_time + cost / 2 + REQUEST_BYTES) / 2);
        self.done.set((now, 0));
    }

    async fn report(self: Rc<Self>, mut notice: Notice) {
        let mut busy_for = 0u32;
        while self.peak.get() > 0 {
            self.peak.set(self.depth.get());
            sleep(REPORT_EVERY).await;
            let is_busy = self.waited.take() >= REPORT_EVERY / BUSY_DIVISOR;
            busy_for = if is_busy { BUSY_REPORTS } else { busy_for.saturating_sub(1) };
            let depth = Some(self.peak.get()).filter(|peak| *peak > 0 && busy_for > 0);
            if self.company.replace(notice.renew(depth, self.least_latency.take())).is_none() {
                self.window.set(self.peak.get());
                self.done.set((now(), 0));
            }
            self.freed.notify();
        }
        self.company.take();
        self.is_reporting.set(false);
    }
}

impl Device for SsdWindow {
    fn size_bytes(&self) -> u64 {
        self.ssd.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        if self.cuts(into.len()) {
            let pieces = (offset..).step_by(PIECE_BYTES).zip(into.chunks_mut(PIECE_BYTES));
            return Op::new(try_all(pieces.map(|(offset, piece)| self.read(offset, piece))));
        }
        Op::new(self.pass(into.len(), true, move || self.ssd.read(offset, into)))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.pass(from.len(), false, move || self.ssd.write(offset, from)))
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        if !self.cuts(into.len()) {
            return Op::new(self.pass(into.len(), true, move || self.ssd.read_pages(offset, into)));
        }
        Op::new(async move {
            // If this is given up, they are lost.
            let (mut rest, mut pieces) = (std::mem::take(into), Vec::new());
            while !rest.is_empty() {
                pieces.push(rest.split_off(PIECE_BYTES.min(rest.len())));
            }
            let each = (offset..).step_by(PIECE_BYTES).zip(&mut pieces);
            let outcome = try_all(each.map(|(offset, piece)| self.read_pages(offset, piece))).await;
            *into = Pages::joined(pieces);
            outcome
        })
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        Op::new(self.pass(total_bytes(from), false, move || self.ssd.write_pages(offset, from)))
    }

    fn flush(&self) -> Op<'_> {
        self.ssd.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        self.ssd.zero(range, zero_mode)
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        self.ssd.trim(range)
    }
}
