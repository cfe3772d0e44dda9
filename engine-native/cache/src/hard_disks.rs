//! Every request to the hard disks goes through here, and what the policy reads ahead is held here.
//!
//! Like a fill, an extent that is read ahead exists from before its read begins, and any write to the hard disks that
//! touches it drops it when that write ends. So an extent equals the hard disks, but for writes still in flight.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{OldData, Op, Pages, Result, SharedPages, ZeroMode};
use hotblock_format::WriteTag;
use hotblock_policy::{Policy, ReadAhead, ReadPriority};
use hotblock_rt::{PendingWork, RangeGuard, RangeLock, Semaphore, Signal, try_all};

use crate::context::{Backing, Context};
use crate::pending_data::PendingData;

const PREFETCHES_AT_ONCE: usize = 8;
/// Beyond this, read-ahead that cannot get its turn is not even queued.
const MOST_WAITING: usize = 1024;
/// The hard disks count as idle this long after a host last used them.
const IDLE_AFTER: Duration = Duration::from_millis(200);
const HOSTS_TO_GIVE_WAY_TO: usize = 4;

struct Prefetch {
    range: Range<u64>,
    pending: PendingData,
}

pub(crate) struct HardDisks {
    context: Rc<Context>,
    turns: RangeLock,
    /// Writes that a host's flush must cover.
    passed_by: PendingWork,
    ahead: RefCell<ReadAhead<Rc<Prefetch>>>,
    prefetches: Semaphore,
    waiting_prefetches: Cell<usize>,
    hosts: Cell<usize>,
    host_left: Signal,
    idle_from: Cell<Duration>,
}

/// A host's request to the hard disks.
pub(crate) struct HostRequest<'a>(&'a HardDisks);

impl Drop for HostRequest<'_> {
    fn drop(&mut self) {
        self.0.hosts.update(|hosts| hosts - 1);
        self.0.idle_from.set(hotblock_rt::now() + IDLE_AFTER);
        self.0.host_left.notify();
    }
}

impl HardDisks {
    pub fn new(context: &Rc<Context>) -> Self {
        let (turns, passed_by, ahead, waiting_prefetches, hosts, host_left, idle_from) = Default::default();
        let (context, prefetches) = (Rc::clone(context), Semaphore::new(PREFETCHES_AT_ONCE));
        let this =
            Self { context, turns, passed_by, ahead, prefetches, waiting_prefetches, hosts, host_left, idle_from };
        // Hosts may have written before there was a cache.
        this.note_passed_by();
        this
    }

    /// Writes take turns, so that writing back never lands on something newer.
    pub async fn turn(&self, range: Range<u64>) -> RangeGuard<'_> {
        self.turns.lock(range).await
    }

    /// Those that have a turn, or wait for one.
    pub fn ranges_in_turn(&self) -> Vec<Range<u64>> {
        self.turns.ranges()
    }

    pub fn note_passed_by(&self) {
        self.passed_by.request();
    }

    pub fn owes_flush(&self) -> bool {
        self.passed_by.is_pending()
    }

    pub async fn flush(&self) -> Result {
        self.passed_by.complete(self.device().flush()).await
    }

    pub fn use_for_host(&self) -> HostRequest<'_> {
        self.hosts.update(|hosts| hosts + 1);
        HostRequest(self)
    }

    pub fn are_idle(&self) -> bool {
        self.hosts.get() == 0 && hotblock_rt::now() >= self.idle_from.get()
    }

    /// Holds background reads back while hosts queue for the hard disks, unless it `has_waited_enough`.
    pub async fn give_way(&self, has_waited_enough: impl Fn() -> bool) {
        let may_go = || self.hosts.get() < HOSTS_TO_GIVE_WAY_TO || has_waited_enough();
        while !self.host_left.until_or_after(Duration::from_millis(100), may_go).await {}
    }

    /// `wanted` is what a host's read, which has just been planned, needs of the hard disks.
    #[inline]
    pub fn read_around(self: &Rc<Self>, policy: &mut Policy, request: &Range<u64>, wanted: &[Range<u64>]) {
        if !policy.is_adaptive() {
            return;
        }
        self.ahead.borrow_mut().follow(policy, request, wanted, self.context.disk_bytes(), |range, urgency| {
            let prefetch = Rc::new(Prefetch { range, pending: PendingData::default() });
            // One that has no task is read when a host reaches it.
            if urgency == ReadPriority::Ahead && self.waiting_prefetches.get() < MOST_WAITING {
                self.waiting_prefetches.update(|waiting| waiting + 1);
                let (this, wanted) = (Rc::clone(self), Rc::downgrade(&prefetch));
                self.context.tasks.spawn(async move {
                    let _turn = this.prefetches.acquire().await;
                    let is_needless = || {
                        this.context.tasks.stopping()
                            || wanted.upgrade().is_none_or(|prefetch| prefetch.pending.has_begun())
                    };
                    this.give_way(is_needless).await;
                    this.waiting_prefetches.update(|waiting| waiting - 1);
                    if let Some(prefetch) = wanted.upgrade().filter(|_| !is_needless()) {
                        this.fetch_ahead(&prefetch).await;
                        drop(this.use_for_host());
                    }
                });
            }
            prefetch
        });
    }

    /// How much of a range is here already, or on its way.
    #[inline]
    pub fn bytes_read_ahead(&self, range: &Range<u64>) -> u64 {
        let ahead = self.ahead.borrow();
        let is_coming = |prefetch: &Prefetch| prefetch.pending.has_begun() && !prefetch.pending.has_failed();
        let parts =
            ahead.held.cut(range.clone()).filter(|(_, held)| held.is_some_and(|(_, prefetch)| is_coming(prefetch)));
        parts.map(|(part, _)| part.end - part.start).sum()
    }

    pub async fn read(&self, offset: u64, mut into: &mut [u8]) -> Result {
        if self.ahead.borrow().held.is_empty() {
            let _busy = self.use_for_host();
            return self.read_timed(offset, into).await;
        }
        let range = offset..offset + into.len() as u64;
        let parts: Vec<_> = self
            .ahead
            .borrow()
            .held
            .cut(range)
            .map(|(part, held)| (part, held.map(|(_, prefetch)| Rc::clone(prefetch))))
            .collect();
        try_all(parts.into_iter().filter_map(move |(part, prefetch)| {
            let into = into.split_off_mut(..(part.end - part.start) as usize)?;
            Some(Op::new(async move {
                if let Some(prefetch) = prefetch {
                    let _busy = (!prefetch.pending.has_begun()).then(|| self.use_for_host());
                    // A failed prefetch may have met a bad sector that nobody asked for.
                    if let Some(data) = self.fetch_ahead(&prefetch).await {
                        into.copy_from_slice(&data[(part.start - prefetch.range.start) as usize..][..into.len()]);
                        return Ok(());
                    }
                }
                let _busy = self.use_for_host();
                self.read_timed(part.start, into).await
            }))
        }))
        .await
    }

    pub async fn write(&self, tag: WriteTag, offset: u64, from: &[u8], old_data: OldData<'_>) -> Result {
        self.change(offset..offset + from.len() as u64, self.device().write_tagged(tag, offset, from, old_data)).await
    }

    pub async fn zero(&self, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Result {
        self.change(range.clone(), self.device().zero_in(era, range, zero_mode)).await
    }

    async fn change(&self, range: Range<u64>, change: Op<'_>) -> Result {
        let result = change.await;
        self.forget(range);
        result
    }

    pub fn rest(&self) {
        self.ahead.take();
    }

    /// Drops what was read ahead in a range that has changed.
    pub fn forget(&self, range: Range<u64>) {
        self.ahead.borrow_mut().held.forget(range);
    }

    async fn read_timed(&self, offset: u64, into: &mut [u8]) -> Result {
        let (env, began) = (&self.context.env, hotblock_rt::now());
        self.device().read(offset, into).await?;
        env.disk_profile.note_read(into.len(), hotblock_rt::now() - began);
        Ok(())
    }

    fn device(&self) -> &dyn Backing {
        &*self.context.env.backing
    }

    /// The first caller reads the hard disks.
    async fn fetch_ahead<'a>(&self, prefetch: &'a Prefetch) -> Option<&'a SharedPages> {
        if let Some(producer) = prefetch.pending.begin() {
            let mut data = Pages::new((prefetch.range.end - prefetch.range.start) as usize);
            if self.read_timed(prefetch.range.start, &mut data).await.is_ok() {
                producer.deliver(data.share());
            }
        } else {
            prefetch.pending.wait().await;
        }
        prefetch.pending.data()
    }
}
