//! Decides what the hard disks read beside what a host has missed: a window around it, and what lies ahead of a run.
//!
//! All that goes to RAM. It reaches the SSDs only if the policy admits it, so a wrong guess costs them nothing.
//!
//! Runs are classed by their number of requests and the last one's size, and each class learns how often its runs go
//! on. So random traffic teaches it to read nothing ahead.

use std::ops::Range;

use hotblock_block::{PAGE_BYTES, align_down, align_out};

use crate::window_tuner::WindowTuner;
use crate::{Extents, Policy};

const MOST_BYTES_AHEAD: u64 = 512 << 10;
/// A class's record halves at this many runs, so that it follows a workload that changes.
const MEMORY: u32 = 1024;

#[derive(Clone, Copy, Default)]
struct RunStats {
    seen: u32,
    went_on: u32,
}

/// Who waits for a read of the hard disks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadPriority {
    /// It holds what the host has missed.
    Now,
    Ahead,
}

pub struct ReadAhead<T> {
    pub held: Extents<T>,
    run_stats: [RunStats; 64],
    /// Made at the first miss.
    window_tuner: Option<WindowTuner>,
    /// The bytes that runs have read while they were being read ahead of.
    clock: u64,
}

impl<T> Default for ReadAhead<T> {
    fn default() -> Self {
        Self { held: Extents::default(), run_stats: [RunStats::default(); 64], window_tuner: None, clock: 0 }
    }
}

/// The RAM for what has been read ahead.
pub(crate) fn room_bytes(capacity: u64) -> u64 {
    (capacity * PAGE_BYTES / 50).clamp(256 << 10, 32 << 20)
}

impl<T> ReadAhead<T> {
    /// Learns from the host's read that the policy has just begun, and calls `fetch` for each range to be held. `wanted`
    /// is what that read needs of the hard disks, in order. It reads for itself what is not held afterwards.
    #[inline]
    pub fn follow(
        &mut self,
        policy: &mut Policy,
        request: &Range<u64>,
        wanted: &[Range<u64>],
        disk_bytes: u64,
        mut fetch: impl FnMut(Range<u64>, ReadPriority) -> T,
    ) {
        if !policy.is_adaptive() || policy.capacity() == 0 {
            return;
        }
        let (room, end) = (room_bytes(policy.capacity()), align_down(disk_bytes, PAGE_BYTES));
        let ahead = self.learn(policy, request, room);
        let head = if wanted.is_empty() { None } else { self.read_around(policy, wanted, ahead, end, &mut fetch) };
        // To top a run up takes a seek of its own, which only a long run repays.
        if ahead == 0 || (head.is_none() && !policy.run.is_stream()) {
            return;
        }
        let range = align_down(request.end, PAGE_BYTES)..(request.end + ahead).next_multiple_of(PAGE_BYTES).min(end);
        if range.is_empty() {
            return;
        }
        let absent = self.held.cut(range).filter(|(_, held)| held.is_none());
        let gaps: Vec<_> = absent.flat_map(|(part, _)| policy.uncached(part)).collect();
        // Topping up only when half is gone keeps the reads long.
        if head.is_none() && gaps.first().is_none_or(|gap| gap.start > request.end + ahead / 2) {
            return;
        }
        // Going back from where a miss leaves the disk's head would cost a turn.
        let mut gaps =
            gaps.into_iter().map(|gap| gap.start.max(head.unwrap_or(0))..gap.end).filter(|gap| !gap.is_empty());
        if let Some(first) = gaps.next() {
            // Reading through what is cached costs less than a seek past it.
            let start =
                head.filter(|head| first.start - head <= policy.disk_cost.bytes_a_seek()).unwrap_or(first.start);
            let range = start..gaps.next_back().map_or(first.end, |last| last.end);
            self.held.insert(range.clone(), fetch(range, ReadPriority::Ahead), room);
        }
    }

    /// Makes one read of all that is missing and its window. Returns where that ends, unless all is held already.
    fn read_around(
        &mut self,
        policy: &Policy,
        wanted: &[Range<u64>],
        ahead: u64,
        disk_end: u64,
        fetch: &mut impl FnMut(Range<u64>, ReadPriority) -> T,
    ) -> Option<u64> {
        let (room, cost) = (room_bytes(policy.capacity()), policy.disk_cost);
        let window_tuner = self.window_tuner.get_or_insert_with(WindowTuner::new);
        if ahead == 0 || !policy.run.is_stream() {
            window_tuner.learn(&(wanted.first()?.start..wanted.last()?.end), room, cost);
        }
        let absent =
            |range: &Range<u64>| self.held.cut(range.clone()).filter_map(|(part, held)| held.is_none().then_some(part));
        let mut missing = wanted.iter().flat_map(absent);
        let first = missing.next()?;
        let (span, missing_bytes, holes) =
            missing.fold((first.clone(), first.end - first.start, 0), |(span, bytes, holes), part| {
                (span.start..part.end, bytes + (part.end - part.start), holes + u64::from(part.start > span.end))
            });
        let window = window_tuner.window(&span);
        // What is cached or held at the window's ends need not be read again.
        let new = |side: Range<u64>| {
            let parts = (!side.is_empty()).then(|| absent(&side)).into_iter().flatten();
            parts.flat_map(|part| {
                policy
                    .uncached(align_out(&part, PAGE_BYTES))
                    .into_iter()
                    .map(move |gap| gap.start.max(part.start)..gap.end.min(part.end))
            })
        };
        let start = new(window.start..span.start).next().map_or(span.start, |gap| gap.start);
        let end = new(span.end..window.end.min(disk_end)).last().map_or(span.end, |gap| gap.end);
        let holes_pay = span.end - span.start - missing_bytes <= holes * cost.bytes_a_seek();
        if end - start == missing_bytes || !holes_pay || end - start > room {
            return Some(span.end);
        }
        self.held.insert(start..end, fetch(start..end, ReadPriority::Now), room);
        Some(end)
    }

    /// Returns how far the request's run will probably go on, but no more than it has come, nor than its share of the room.
    #[inline]
    fn learn(&mut self, policy: &mut Policy, request: &Range<u64>, room: u64) -> u64 {
        let (run, length) = (policy.run, request.end - request.start);
        self.run_stats[usize::from(run.class)].went_on += u32::from(run.requests > 1);
        let class = run.requests.ilog2().min(7) * 8 + (length / PAGE_BYTES).max(1).ilog2().min(7);
        policy.read_runs.classify(request.end, class as u8, self.clock);
        let run_stats = &mut self.run_stats[class as usize];
        run_stats.seen += 1;
        if run_stats.seen >= MEMORY {
            *run_stats = RunStats { seen: run_stats.seen / 2, went_on: run_stats.went_on / 2 };
        }
        if 2 * run_stats.went_on <= run_stats.seen {
            return 0;
        }
        let chance = (f64::from(run_stats.went_on) / f64::from(run_stats.seen + 1)).min(0.999);
        // By the time that this run has caught up, the others must not have pushed its data out.
        let others_bytes = if run.requests > 1 { self.clock - run.clock } else { 0 };
        self.clock += length;
        let share = room / 3 * length / others_bytes.max(length);
        let ahead = ((-1.0 / chance.log2()) as u64 * length).min(run.bytes).min(MOST_BYTES_AHEAD).min(share);
        // Less than the next request would only split that in two.
        if ahead < length { 0 } else { ahead }
    }
}
