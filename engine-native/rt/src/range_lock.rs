//! Locks on ranges, granted in the order of asking.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::task::{Poll, Waker};

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

struct Claim {
    ticket: u64,
    range: Range<u64>,
    is_shared: bool,
    /// Earlier claims that are in its way. It is granted at zero.
    blockers: usize,
    waker: Option<Waker>,
}

impl Claim {
    #[inline]
    fn excludes(&self, range: &Range<u64>, is_shared: bool) -> bool {
        overlap(&self.range, range) && !(self.is_shared && is_shared)
    }
}

/// A plain list: it holds only the requests in flight, and scanning those beats a tree.
#[derive(Default)]
pub struct RangeLock {
    claims: RefCell<VecDeque<Claim>>,
    /// How many of them are not granted yet.
    blocked: Cell<usize>,
    tickets: Cell<u64>,
}

pub struct RangeGuard<'a> {
    lock: &'a RangeLock,
    ticket: u64,
}

impl RangeLock {
    pub fn lock(&self, range: Range<u64>) -> impl Future<Output = RangeGuard<'_>> {
        self.claim(range, false)
    }

    /// Keeps only exclusive locks out.
    pub fn lock_shared(&self, range: Range<u64>) -> impl Future<Output = RangeGuard<'_>> {
        self.claim(range, true)
    }

    async fn claim(&self, range: Range<u64>, is_shared: bool) -> RangeGuard<'_> {
        let guard = RangeGuard { lock: self, ticket: self.tickets.replace(self.tickets.get() + 1) };
        let blockers = self.claims.borrow().iter().filter(|claim| claim.excludes(&range, is_shared)).count();
        self.claims.borrow_mut().push_back(Claim { ticket: guard.ticket, range, is_shared, blockers, waker: None });
        if blockers > 0 {
            self.blocked.update(|blocked| blocked + 1);
            poll_fn(|context| {
                let place = guard.place();
                let claim = &mut self.claims.borrow_mut()[place];
                claim.waker = Some(context.waker().clone());
                if claim.blockers == 0 { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
        guard
    }

    /// The ranges that are held or asked for.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.claims.borrow().iter().map(|claim| claim.range.clone()).collect()
    }
}

impl RangeGuard<'_> {
    fn place(&self) -> usize {
        let claims = self.lock.claims.borrow();
        if claims[0].ticket == self.ticket { 0 } else { claims.partition_point(|claim| claim.ticket < self.ticket) }
    }
}

impl Drop for RangeGuard<'_> {
    fn drop(&mut self) {
        let place = self.place();
        let mut claims = self.lock.claims.borrow_mut();
        let (blocked, own) = (&self.lock.blocked, claims.remove(place).expect("a guard has its claim"));
        blocked.update(|blocked| blocked - usize::from(own.blockers > 0));
        if blocked.get() == 0 {
            return;
        }
        for later in claims.range_mut(place..).filter(|claim| claim.excludes(&own.range, own.is_shared)) {
            later.blockers -= 1;
            if later.blockers == 0 {
                blocked.update(|blocked| blocked - 1);
                later.waker.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}
