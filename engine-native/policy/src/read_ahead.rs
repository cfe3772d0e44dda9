//! Reads ahead of sequential runs, into RAM, as far as is more likely to be used than not.
//!
//! Runs are classed by their number of requests and the last one's size, and each class learns how often its runs go
//! on. So random traffic teaches it to read nothing ahead. What is read ahead reaches the SSDs only as any miss does,
//! when a host asks for it, so a wrong guess costs them nothing.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use hotblock_block::PAGE_BYTES;

use crate::Policy;
use crate::runs::Runs;

const MOST_BYTES_AHEAD: u64 = 512 << 10;
/// A class's record halves at this many runs, so that it follows a workload that changes.
const MEMORY: u32 = 1024;

#[derive(Clone, Copy, Default)]
struct Odds {
    seen: u32,
    went_on: u32,
}

struct Extent<T> {
    end: u64,
    serial: u64,
    payload: T,
}

/// `T` stands for an extent's data.
pub struct ReadAhead<T> {
    runs: Runs,
    odds: [Odds; 64],
    /// By their starts; none overlap.
    extents: BTreeMap<u64, Extent<T>>,
    /// Starts and serial numbers, oldest first.
    order: VecDeque<(u64, u64)>,
    serial: u64,
    bytes: u64,
    /// The bytes that runs have read while they were being read ahead of.
    clock: u64,
}

impl<T> Default for ReadAhead<T> {
    fn default() -> Self {
        Self {
            runs: Runs::new(),
            odds: [Odds::default(); 64],
            extents: BTreeMap::new(),
            order: VecDeque::new(),
            serial: 0,
            bytes: 0,
            clock: 0,
        }
    }
}

/// The RAM for what has been read ahead.
pub(crate) fn room_bytes(capacity: u64) -> u64 {
    (capacity * PAGE_BYTES / 50).clamp(256 << 10, 32 << 20)
}

impl<T> ReadAhead<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extents.is_empty()
    }

    /// In order, and whole.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, &T)> {
        let before = self.extents.range(..=range.start).next_back().filter(|(_, extent)| extent.end > range.start);
        let first = before.map_or(range.start, |(start, _)| *start);
        self.extents.range(first..range.end).map(|(start, extent)| (*start..extent.end, &extent.payload))
    }

    /// Cuts a range into parts, in order, each with the extent that holds it, if one does.
    pub fn cut(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, Option<(u64, &T)>)> {
        let (mut extents, mut next) = (self.overlapping(range.clone()).peekable(), range.start);
        std::iter::from_fn(move || {
            let held = extents.next_if(|(extent, _)| extent.start <= next);
            let end = held.as_ref().map(|(extent, _)| extent.end).or(extents.peek().map(|(extent, _)| extent.start));
            let part = next..end.map_or(range.end, |end| end.min(range.end));
            next = part.end;
            (!part.is_empty()).then(|| (part, held.map(|(extent, payload)| (extent.start, payload))))
        })
    }

    /// Drops every extent that the range touches.
    #[inline]
    pub fn forget(&mut self, range: Range<u64>) {
        while !self.is_empty() {
            let Some(extent) = self.overlapping(range.clone()).next().map(|(extent, _)| extent) else { return };
            self.extents.remove(&extent.start);
            self.bytes -= extent.end - extent.start;
        }
    }

    /// Learns from a host's read, and calls `fetch` for each range to read ahead. `missed` is whether that read goes
    /// to the hard disks.
    #[inline]
    pub fn follow(
        &mut self,
        policy: &Policy,
        request: &Range<u64>,
        missed: bool,
        disk_bytes: u64,
        mut fetch: impl FnMut(Range<u64>) -> T,
    ) {
        let room = room_bytes(policy.capacity());
        let reach = if policy.is_adaptive() && policy.capacity() > 0 { self.learn(request, room) } else { 0 };
        let wanted = request.end / PAGE_BYTES * PAGE_BYTES
            ..(request.end + reach).next_multiple_of(PAGE_BYTES).min(disk_bytes / PAGE_BYTES * PAGE_BYTES);
        if reach == 0 || wanted.is_empty() {
            return;
        }
        let absent = self.cut(wanted).filter(|(_, held)| held.is_none());
        let gaps: Vec<_> = absent.flat_map(|(part, _)| policy.uncached(part)).collect();
        // Topping up only when half is gone keeps the reads long.
        if gaps.first().is_none_or(|gap| gap.start > request.end + reach / 2) {
            return;
        }
        // After a miss the disk's head is at the request's end, and going back would cost a turn.
        let gaps = gaps.into_iter().map(|gap| if missed { gap.start.max(request.end)..gap.end } else { gap });
        for gap in gaps.filter(|gap| !gap.is_empty()) {
            self.serial += 1;
            self.bytes += gap.end - gap.start;
            self.order.push_back((gap.start, self.serial));
            self.extents.insert(gap.start, Extent { end: gap.end, serial: self.serial, payload: fetch(gap) });
        }
        while (self.bytes > room || self.order.len() as u64 > room / PAGE_BYTES)
            && let Some((start, serial)) = self.order.pop_front()
        {
            if self.extents.get(&start).is_some_and(|extent| extent.serial == serial) {
                self.forget(start..start + 1);
            }
        }
    }

    /// Returns how far the request's run will probably go on, but no more than it has come, nor than its share of the room.
    #[inline]
    fn learn(&mut self, request: &Range<u64>, room: u64) -> u64 {
        let (run, length) = (self.runs.extend(request), request.end - request.start);
        self.odds[usize::from(run.class)].went_on += u32::from(run.requests > 1);
        let class = run.requests.ilog2().min(7) * 8 + (length / PAGE_BYTES).max(1).ilog2().min(7);
        self.runs.classify(request.end, class as u8, self.clock);
        let odds = &mut self.odds[class as usize];
        odds.seen += 1;
        if odds.seen >= MEMORY {
            *odds = Odds { seen: odds.seen / 2, went_on: odds.went_on / 2 };
        }
        if 2 * odds.went_on <= odds.seen {
            return 0;
        }
        let chance = (f64::from(odds.went_on) / f64::from(odds.seen + 1)).min(0.999);
        // By the time that this run has caught up, the others must not have pushed its data out.
        let others_bytes = if run.requests > 1 { self.clock - run.clock } else { 0 };
        self.clock += length;
        let share = room / 3 * length / others_bytes.max(length);
        let reach = ((-1.0 / chance.log2()) as u64 * length).min(run.bytes).min(MOST_BYTES_AHEAD).min(share);
        // Less than the next request would only split that in two.
        if reach < length { 0 } else { reach }
    }
}
