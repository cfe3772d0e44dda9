//! The way into a virtual disk. A request waits here for the disk's limits, and for its share of the loop's time.
//!
//! Requests leave in the order that they came, on which the order of overlapping writes rests. They hold no lock here, so
//! nothing but their own host waits for them.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Counter, KIB};
use hotblock_format::Limits;
use hotblock_rt::{Semaphore, Signal, next_turn, now};

use crate::Recent;
use crate::allowance::Allowance;

/// Hosts give up after 30 seconds. So a queue that is too long for its limit exceeds the limit instead.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// Beside others, a virtual disk begins 16 small requests in a round of the loop. Fewer cost more in system calls.
const ROUND_BYTES: u64 = 256 * KIB;
const SMALLEST_REQUEST_BYTES: u64 = ROUND_BYTES / 16;
/// A host that asks less often than this hardly notices one long round.
const COMPANY_FOR: Duration = Duration::from_millis(5);

/// Whether several virtual disks are busy on one loop.
#[derive(Default)]
pub struct Rounds {
    members: Cell<u64>,
    /// Which member had the last request, and when.
    last: Cell<(u64, Duration)>,
    shared_until: Cell<Duration>,
}

impl Rounds {
    #[inline]
    fn note(&self, member: u64, now: Duration) {
        let (last, at) = self.last.replace((member, now));
        if last != member && last != 0 {
            self.shared_until.set(at + COMPANY_FOR);
        }
    }
}

pub struct Admission {
    rounds: Rc<Rounds>,
    member: u64,
    /// When its last round was, and what it has begun in that.
    round: Cell<(Duration, u64)>,
    limits: Cell<Limits>,
    /// Of requests, and of bytes.
    allowances: Cell<[Allowance; 2]>,
    limits_changed: Signal,
    line: Semaphore,
    in_line: Cell<usize>,
    pub limit_wait_micros: Counter,
    pub of_limits: Recent,
    pub of_loop: Recent,
}

impl Admission {
    pub fn new(rounds: &Rc<Rounds>, limits: Limits) -> Self {
        rounds.members.update(|members| members + 1);
        let (round, allowances, limits_changed, line, in_line, limit_wait_micros, of_limits, of_loop) =
            Default::default();
        Self {
            rounds: Rc::clone(rounds),
            member: rounds.members.get(),
            round,
            limits: Cell::new(limits),
            allowances,
            limits_changed,
            line,
            in_line,
            limit_wait_micros,
            of_limits,
            of_loop,
        }
    }

    pub fn limits(&self) -> Limits {
        self.limits.get()
    }

    pub fn is_delaying(&self) -> bool {
        self.in_line.get() > 0 && self.limits.get() != Limits::default()
    }

    /// They hold for the requests that are waiting too.
    pub fn set_limits(&self, limits: Limits) {
        if self.limits.replace(limits) != limits {
            self.allowances.take();
            self.limits_changed.notify();
        }
    }

    /// For a virtual disk that is closing. Returns once the requests that were waiting have gone in.
    pub async fn lift(&self) {
        self.set_limits(Limits::default());
        drop(self.line.acquire().await);
    }

    /// The same, and then the limits hold again.
    pub async fn let_all_in(&self) {
        let limits = self.limits();
        self.lift().await;
        if self.limits() == Limits::default() {
            self.set_limits(limits);
        }
    }

    /// If not, the request must [wait](Admission::wait).
    #[inline]
    pub fn admits_at_once(&self, bytes: u64) -> bool {
        let now = now();
        self.rounds.note(self.member, now);
        self.in_line.get() == 0 && self.limits.get() == Limits::default() && self.takes_round(bytes, now, now)
    }

    pub async fn wait(&self, bytes: u64) {
        let came = now();
        self.in_line.update(|count| count + 1);
        let _first = self.line.acquire().await;
        let is_limited = self.limits.get() != Limits::default();
        self.await_limits(bytes, came + LONGEST_WAIT).await;
        if is_limited {
            self.of_limits.record(bytes, now() - came);
            self.limit_wait_micros.add((now() - came).as_micros() as u64);
        }
        while !self.takes_round(bytes, if is_limited { now() } else { came }, now()) {
            next_turn().await;
            self.round.take();
        }
        self.in_line.update(|count| count - 1);
    }

    async fn await_limits(&self, bytes: u64, latest: Duration) {
        loop {
            let (limits, [mut requests, mut volume]) = (self.limits.get(), self.allowances.get());
            let due = requests.charge(1, limits.iops, now()).max(volume.charge(bytes, limits.bytes_per_second, now()));
            [&mut requests, &mut volume].into_iter().for_each(|allowance| allowance.forgive(latest));
            self.allowances.set([requests, volume]);
            let wait = due.min(latest).saturating_sub(now());
            if wait.is_zero() || !self.limits_changed.until_or_after(wait, || self.limits.get() != limits).await {
                return;
            }
        }
    }

    /// The loop's clock stands still during a round.
    #[inline]
    fn takes_round(&self, bytes: u64, came: Duration, now: Duration) -> bool {
        if now >= self.rounds.shared_until.get() {
            return true;
        }
        let (round, begun_bytes) = self.round.get();
        let (begun_bytes, bytes) = (if round == now { begun_bytes } else { 0 }, bytes.max(SMALLEST_REQUEST_BYTES));
        if begun_bytes < ROUND_BYTES {
            self.round.set((now, begun_bytes + bytes));
            self.of_loop.record(bytes, now - came);
        }
        begun_bytes < ROUND_BYTES
    }
}
