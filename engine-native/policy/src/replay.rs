//! Runs the policy over requests with no disks, as a write-through cache whose copies land at once.

use std::ops::Range;

use hotblock_block::{SEEK, TRANSFER_BYTES_PER_SECOND};
use hotblock_format::{Geometry, LARGEST_DISK_BYTES};

use crate::{Access, BlockId, Entry, Policy, ReadAhead, State, Visit};

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub read_requests: u64,
    pub write_requests: u64,
    pub read_bytes: u64,
    pub read_hit_bytes: u64,
    pub prefetch_hit_bytes: u64,
    pub write_bytes: u64,
    pub backing_read_bytes: u64,
    pub ssd_write_bytes: u64,
    /// Requests to the hard disks that do not begin where the last one ended.
    pub seeks: u64,
    head: u64,
}

impl Tally {
    /// The time that one simulated hard disk would have been busy.
    pub fn hard_disk_seconds(&self) -> f64 {
        self.seeks as f64 * SEEK.as_secs_f64()
            + (self.backing_read_bytes + self.write_bytes) as f64 / TRANSFER_BYTES_PER_SECOND
    }

    fn use_hard_disks(&mut self, range: &Range<u64>) {
        self.seeks += u64::from(std::mem::replace(&mut self.head, range.end) != range.start);
    }

    fn read_hard_disks(&mut self, range: &Range<u64>) {
        self.use_hard_disks(range);
        self.backing_read_bytes += range.end - range.start;
    }
}

pub struct Replay {
    policy: Policy,
    ahead: ReadAhead<()>,
    pub tally: Tally,
}

impl Replay {
    pub fn new(geometry: Geometry, is_adaptive: bool, capacity_bytes: u64, bypass_bytes: u64) -> Self {
        let mut policy = Policy::new(geometry, is_adaptive);
        policy.set_capacity(0, capacity_bytes / geometry.sub_block_bytes);
        policy.set_bypass_bytes(bypass_bytes);
        Self { policy, ahead: ReadAhead::default(), tally: Tally::default() }
    }

    pub fn cached_bytes(&self) -> u64 {
        self.policy.used(0) * self.policy.geometry.sub_block_bytes
    }

    /// The request is not empty, and ends within 4 PiB.
    pub fn request(&mut self, access: Access, request: Range<u64>) {
        let (counts, hits) = (self.policy.begin(access, &request), self.tally.read_hit_bytes);
        let (block_shift, shift) =
            (self.policy.geometry.block_bytes.ilog2(), self.policy.geometry.sub_block_bytes.ilog2());
        if access == Access::Write {
            self.tally.use_hard_disks(&request);
            self.ahead.forget(request.clone());
        }
        for number in request.start >> block_shift..=(request.end - 1) >> block_shift {
            let base = number << block_shift;
            let piece = request.start.max(base)..request.end.min(base + (1 << block_shift));
            let touched = ((piece.start - base) >> shift) as u16..((piece.end - 1 - base) >> shift) as u16 + 1;
            match access {
                Access::Read => self.read(number as u32, base, piece, touched, counts),
                Access::Write => self.write(number as u32, base, piece, touched, counts),
            }
        }
        self.policy.released.clear();
        let (tally, bytes) = (&mut self.tally, request.end - request.start);
        if access == Access::Write {
            (tally.write_requests, tally.write_bytes) = (tally.write_requests + 1, tally.write_bytes + bytes);
            return;
        }
        (tally.read_requests, tally.read_bytes) = (tally.read_requests + 1, tally.read_bytes + bytes);
        let missed = tally.read_hit_bytes - hits < bytes;
        self.ahead.follow(&self.policy, &request, missed, LARGEST_DISK_BYTES, |range| tally.read_hard_disks(&range));
    }

    fn read(&mut self, number: u32, base: u64, piece: Range<u64>, mut left: Range<u16>, counts: bool) {
        let unit = self.policy.geometry.sub_block_bytes;
        let bytes_of =
            |indexes: Range<u16>| base + u64::from(indexes.start) * unit..base + u64::from(indexes.end) * unit;
        let asked = |range: &Range<u64>| range.start.max(piece.start)..range.end.min(piece.end);
        let visit = self.policy.visit(number, left.clone(), Access::Read, counts);
        let prefetched = visit.map_or(0, |visit| u64::from(visit.prefetched) * unit);
        self.tally.prefetch_hit_bytes += prefetched.min(piece.end - piece.start);
        while !left.is_empty() {
            let entries = visit.map_or(&[][..], |visit| self.policy.entries(visit.block, left.clone()));
            let cached =
                entries.iter().zip(left.clone()).take_while(|(entry, index)| entry.index() == *index).count() as u16;
            if cached > 0 {
                let hit = asked(&bytes_of(left.start..left.start + cached));
                self.tally.read_hit_bytes += hit.end - hit.start;
                left.start += cached;
                continue;
            }
            let gap = left.start..entries.first().map_or(left.end, |entry| entry.index());
            let hot = visit.filter(|visit| visit.populate);
            let admitted = hot.map(|visit| self.admit(visit.block, gap.clone(), true)).filter(|run| !run.is_empty());
            left.start = admitted.as_ref().map_or(gap.end, |run| run.end.min(gap.end));
            for (part, held) in self.ahead.cut(admitted.map_or(asked(&bytes_of(gap)), bytes_of)) {
                let hit_bytes = held.map_or(0, |_| asked(&part).end.saturating_sub(asked(&part).start));
                self.tally.read_hit_bytes += hit_bytes;
                self.tally.prefetch_hit_bytes += hit_bytes;
                if held.is_none() {
                    self.tally.read_hard_disks(&part);
                }
            }
        }
    }

    fn write(&mut self, number: u32, base: u64, piece: Range<u64>, touched: Range<u16>, counts: bool) {
        let Some(visit @ Visit { block, .. }) = self.policy.visit(number, touched.clone(), Access::Write, counts)
        else {
            return;
        };
        let unit = self.policy.geometry.sub_block_bytes;
        let whole = (piece.start - base).div_ceil(unit) as u16..((piece.end - base) / unit) as u16;
        for run in self.policy.supersede(visit, touched.clone(), whole.clone(), counts) {
            self.admit(block, run, false);
        }
        let completes = self.policy.completes_edges(visit);
        for index in touched.filter(|index| completes && !whole.contains(index)) {
            if !self.admit(block, index..index + 1, false).is_empty() {
                let start = base + u64::from(index) * unit;
                self.tally.read_hard_disks(&(start..start + unit));
            }
        }
    }

    fn admit(&mut self, block: BlockId, run: Range<u16>, for_read: bool) -> Range<u16> {
        let model = Entry::new(0, State::Clean, 0).with_transient(!for_read && self.policy.is_adaptive());
        let admitted = self.policy.admit(block, run, for_read.then(|| self.policy.sub_blocks_a_block()), model);
        self.tally.ssd_write_bytes += admitted.len() as u64 * self.policy.geometry.sub_block_bytes;
        admitted
    }
}
