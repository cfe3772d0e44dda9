//! Holds what the policy reads ahead, between the cache and the hard disks.
//!
//! Like a fill, an extent exists from before its read begins, and any write to the hard disks that touches it drops
//! it when that write ends. So an extent equals the hard disks, but for writes still in flight.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Op, Result};
use hotblock_policy::Policy;
use hotblock_rt::try_all;

use crate::Cache;
use crate::arrival::Arrival;

pub(crate) const PREFETCHES_AT_ONCE: usize = 8;
/// Beyond this, read-ahead that cannot get its turn is not even queued.
const MOST_WAITING: usize = 1024;

pub(crate) struct Prefetch {
    range: Range<u64>,
    arrival: Arrival,
}

impl Cache {
    #[inline]
    pub(crate) fn read_ahead_of(&self, policy: &Policy, request: &Range<u64>, missed: bool) {
        self.ahead.borrow_mut().follow(policy, request, missed, self.setting.backing.size_bytes(), |range| {
            let prefetch = Rc::new(Prefetch { range, arrival: Arrival::default() });
            // One that has no task is read when a host reaches it.
            if self.waiting_prefetches.get() < MOST_WAITING {
                self.waiting_prefetches.update(|waiting| waiting + 1);
                let wanted = Rc::downgrade(&prefetch);
                self.spawn(async move |cache| {
                    let _turn = cache.prefetches.acquire().await;
                    let is_needless = || {
                        cache.tasks.stopping() || wanted.upgrade().is_none_or(|prefetch| prefetch.arrival.has_begun())
                    };
                    cache.give_way(is_needless).await;
                    cache.waiting_prefetches.update(|waiting| waiting - 1);
                    if let Some(prefetch) = wanted.upgrade().filter(|_| !is_needless()) {
                        cache.fetch_ahead(&prefetch).await;
                        drop(cache.use_hard_disks());
                    }
                });
            }
            prefetch
        });
    }

    /// How much of a range is here already, or on its way.
    #[inline]
    pub(crate) fn bytes_read_ahead(&self, range: &Range<u64>) -> u64 {
        let ahead = self.ahead.borrow();
        let is_coming = |prefetch: &Prefetch| prefetch.arrival.has_begun() && !prefetch.arrival.has_failed();
        let parts = ahead.cut(range.clone()).filter(|(_, held)| held.is_some_and(|(_, prefetch)| is_coming(prefetch)));
        parts.map(|(part, _)| part.end - part.start).sum()
    }

    /// Every read of the hard disks goes through here.
    pub(crate) async fn read_hard_disks(&self, offset: u64, mut into: &mut [u8]) -> Result {
        if self.ahead.borrow().is_empty() {
            let _busy = self.use_hard_disks();
            return self.setting.backing.read(offset, into).await;
        }
        let range = offset..offset + into.len() as u64;
        let parts: Vec<_> = self
            .ahead
            .borrow()
            .cut(range)
            .map(|(part, held)| (part, held.map(|(_, prefetch)| Rc::clone(prefetch))))
            .collect();
        try_all(parts.into_iter().filter_map(move |(part, prefetch)| {
            let into = into.split_off_mut(..(part.end - part.start) as usize)?;
            Some(Op::new(async move {
                if let Some(prefetch) = prefetch {
                    let _busy = (!prefetch.arrival.has_begun()).then(|| self.use_hard_disks());
                    // A failed prefetch may have met a bad sector that nobody asked for.
                    if let Some(data) = self.fetch_ahead(&prefetch).await {
                        into.copy_from_slice(&data[(part.start - prefetch.range.start) as usize..][..into.len()]);
                        return Ok(());
                    }
                }
                let _busy = self.use_hard_disks();
                self.setting.backing.read(part.start, into).await
            }))
        }))
        .await
    }

    /// Every change to the hard disks goes through here.
    pub(crate) async fn change_hard_disks(&self, range: Range<u64>, change: Op<'_>) -> Result {
        let result = change.await;
        self.ahead.borrow_mut().forget(range);
        result
    }

    pub(crate) async fn write_hard_disks(&self, offset: u64, from: &[u8]) -> Result {
        self.change_hard_disks(offset..offset + from.len() as u64, self.setting.backing.write(offset, from)).await
    }

    /// The first caller reads the hard disks.
    async fn fetch_ahead<'a>(&self, prefetch: &'a Prefetch) -> Option<&'a Buffer> {
        if let Some(errand) = prefetch.arrival.begin() {
            let mut data = Buffer::zeroed((prefetch.range.end - prefetch.range.start) as usize);
            if self.setting.backing.read(prefetch.range.start, &mut data).await.is_ok() {
                errand.deliver(data);
            }
        } else {
            prefetch.arrival.wait().await;
        }
        prefetch.arrival.data()
    }
}
