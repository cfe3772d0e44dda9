//! Runs the policy over requests with no disks, as a cache whose copies land at once.

mod writes;

use std::ops::Range;

use hotblock_block::{Result, split_at_multiples};
use hotblock_format::{CacheSettings, Geometry, LARGEST_DISK_BYTES, Mode};

use crate::admission_tuner::AdmissionRule;
use crate::{Access, BlockId, Cause, DiskCost, Entry, Policy, ReadAhead, ReadPriority, State};
use writes::WriteBack;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub read_requests: u64,
    pub write_requests: u64,
    pub read_bytes: u64,
    pub read_hit_bytes: u64,
    pub prefetch_hit_bytes: u64,
    pub write_bytes: u64,
    pub backing_read_bytes: u64,
    pub backing_write_bytes: u64,
    pub ssd_write_bytes: u64,
    /// Requests to the hard disks that do not begin where the last one ended.
    pub seeks: u64,
    head: u64,
}

impl Tally {
    /// The time that one disk would have been busy.
    pub fn seconds(&self, cost: DiskCost) -> f64 {
        cost.seconds(self.seeks, self.backing_read_bytes + self.backing_write_bytes)
    }

    /// Counts a request that no cache stands in the way of.
    pub fn add_uncached(&mut self, access: Access, request: &Range<u64>) {
        if access == Access::Read { self.read_hard_disks(request) } else { self.write_hard_disks(request) }
    }

    fn read_hard_disks(&mut self, range: &Range<u64>) {
        self.move_head(range);
        self.backing_read_bytes += range.end - range.start;
    }

    fn write_hard_disks(&mut self, range: &Range<u64>) {
        self.move_head(range);
        self.backing_write_bytes += range.end - range.start;
    }

    fn move_head(&mut self, range: &Range<u64>) {
        self.seeks += u64::from(std::mem::replace(&mut self.head, range.end) != range.start);
    }
}

/// The part of a request that lies in one block.
struct Piece {
    number: u32,
    bytes: Range<u64>,
    touched: Range<u16>,
    /// The sub-blocks that it covers whole.
    whole: Range<u16>,
}

impl Piece {
    fn new(geometry: Geometry, bytes: Range<u64>) -> Self {
        let (touched, whole) = (geometry.indexes(&bytes), geometry.whole_indexes(&bytes));
        Self { number: geometry.block_number(bytes.start), bytes, touched, whole }
    }
}

pub struct Replay {
    policy: Policy,
    ahead: ReadAhead<()>,
    write_back: Option<WriteBack>,
    /// What the read at hand needs of the hard disks, and how much of that is not in RAM.
    wanted: Vec<Range<u64>>,
    missing: Vec<Range<u64>>,
    pub tally: Tally,
}

impl Replay {
    pub fn new(settings: &CacheSettings, capacity_bytes: u64) -> Result<Self> {
        let geometry = settings.geometry()?;
        let (mut policy, capacity) =
            (Policy::new(geometry, settings.is_adaptive()), capacity_bytes / geometry.sub_block_bytes);
        policy.set_capacity(0, capacity);
        policy.set_bypass_bytes(settings.sequential_bypass_bytes.unwrap_or(0));
        let write_back = (settings.mode == Mode::WriteBack).then(|| WriteBack {
            dirty_limit: settings.dirty_limit(capacity),
            copies: 1 + u64::from(settings.mirror),
            cursor: 0,
        });
        Ok(Self { write_back, ..Self::of(policy) })
    }

    pub(crate) fn model(rule: AdmissionRule, capacity: u64, known_blocks: u64) -> Self {
        Self::of(Policy::model(rule, capacity, known_blocks))
    }

    fn of(policy: Policy) -> Self {
        let (ahead, write_back, wanted, missing, tally) = Default::default();
        Self { policy, ahead, write_back, wanted, missing, tally }
    }

    pub fn set_disk_cost(&mut self, cost: DiskCost) {
        self.policy.set_disk_cost(cost);
    }

    pub fn cached_bytes(&self) -> u64 {
        self.policy.used(0) * self.policy.geometry.sub_block_bytes
    }

    /// The request is not empty, and ends within 4 PiB.
    pub fn request(&mut self, access: Access, request: Range<u64>) {
        let (counts, geometry) = (self.policy.begin(access, &request), self.policy.geometry);
        let pieces = split_at_multiples(request.clone(), geometry.block_bytes).map(|bytes| Piece::new(geometry, bytes));
        if access == Access::Write {
            pieces.for_each(|piece| self.write(&piece, counts));
            self.tally.write_requests += 1;
            self.tally.write_bytes += request.end - request.start;
        } else {
            self.wanted.clear();
            pieces.for_each(|piece| self.plan_read(&piece, counts));
            self.fetch(&request);
            self.tally.read_requests += 1;
            self.tally.read_bytes += request.end - request.start;
        }
        self.policy.released.clear();
    }

    fn plan_read(&mut self, piece: &Piece, counts: bool) {
        let (geometry, mut left) = (self.policy.geometry, piece.touched.clone());
        let asked = |indexes: &Range<u16>| {
            let bytes = geometry.bytes_of(piece.number, indexes);
            bytes.start.max(piece.bytes.start)..bytes.end.min(piece.bytes.end)
        };
        let visit = self.policy.visit(piece.number, left.clone(), Access::Read, counts);
        let prefetched = visit.map_or(0, |visit| u64::from(visit.prefetched) * geometry.sub_block_bytes);
        self.tally.prefetch_hit_bytes += prefetched.min(piece.bytes.end - piece.bytes.start);
        while !left.is_empty() {
            let entries = visit.map_or(&[][..], |visit| self.policy.entries(visit.block, left.clone()));
            let cached =
                entries.iter().zip(left.clone()).take_while(|(entry, index)| entry.index() == *index).count() as u16;
            if cached > 0 {
                let hit = asked(&(left.start..left.start + cached));
                self.tally.read_hit_bytes += hit.end - hit.start;
                left.start += cached;
                continue;
            }
            let gap = left.start..entries.first().map_or(left.end, |entry| entry.index());
            let (hot, cause) = (visit.filter(|visit| visit.populate), Cause::Read);
            let admitted = hot.map(|visit| self.admit(visit.block, gap.clone(), cause)).filter(|run| !run.is_empty());
            left.start = admitted.as_ref().map_or(gap.end, |run| run.end.min(gap.end));
            self.wanted.push(admitted.map_or(asked(&gap), |run| geometry.bytes_of(piece.number, &run)));
        }
    }

    fn fetch(&mut self, request: &Range<u64>) {
        let (tally, missing, mut ahead) = (&mut self.tally, &mut self.missing, None);
        missing.clear();
        for (part, held) in self.wanted.iter().flat_map(|range| self.ahead.held.cut(range.clone())) {
            let hit_bytes = held.map_or(0, |_| part.end.min(request.end).saturating_sub(part.start.max(request.start)));
            tally.read_hit_bytes += hit_bytes;
            tally.prefetch_hit_bytes += hit_bytes;
            missing.extend(held.is_none().then_some(part));
        }
        self.ahead.follow(
            &mut self.policy,
            request,
            &self.wanted,
            LARGEST_DISK_BYTES,
            |range, urgency| match urgency {
                ReadPriority::Now => drop(missing.splice(.., [range])),
                ReadPriority::Ahead => ahead = Some(range),
            },
        );
        missing.iter().chain(&ahead).for_each(|range| tally.read_hard_disks(range));
    }

    fn admit(&mut self, block: BlockId, run: Range<u16>, cause: Cause) -> Range<u16> {
        let admitted =
            self.policy.admit(block, run, self.policy.sub_blocks_a_block(), cause, Entry::new(0, State::Clean, 0));
        self.tally.ssd_write_bytes += admitted.len() as u64 * self.policy.geometry.sub_block_bytes;
        admitted
    }
}
