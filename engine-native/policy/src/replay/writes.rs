//! A replay's writes. In write-back the hard disks are never idle, so dirty data waits until it nears its limit.

use std::ops::Range;
use std::time::Duration;

use super::{Piece, Replay, Tally};
use crate::{Access, BlockId, Cause, Entry, State};

/// Of the dirty limit. The engine writes back ever harder between a half and 0.8.
const WRITTEN_BACK_FROM: f64 = 0.65;

#[derive(Clone, Copy)]
pub(super) struct WriteBack {
    /// In sub-blocks.
    pub dirty_limit: u64,
    pub copies: u64,
    /// The block at which writing back goes on.
    pub cursor: u64,
}

impl Replay {
    pub(super) fn write(&mut self, piece: &Piece, counts: bool) {
        let absorbed = self.write_back.filter(|_| counts).and_then(|mode| self.absorb(piece, mode));
        let passing = absorbed
            .map_or([piece.bytes.clone(), 0..0], |part| [piece.bytes.start..part.start, part.end..piece.bytes.end]);
        for part in passing.into_iter().filter(|part| !part.is_empty()) {
            self.tally.write_hard_disks(&part);
            self.ahead.held.forget(part.clone());
            self.pass_by(&Piece::new(self.policy.geometry, part.clone()), counts && part == piece.bytes);
        }
    }

    /// The tally, with what it would take to write the dirty data back.
    pub fn drained_tally(&self) -> Tally {
        let (mut tally, mut next) = (self.tally, 0);
        while let Some((block, _)) = self.policy.first_dirty(next..u64::MAX, Duration::ZERO) {
            self.dirty_runs(block).iter().for_each(|run| tally.write_hard_disks(run));
            next = u64::from(self.policy.number(block)) + 1;
        }
        tally
    }

    fn pass_by(&mut self, piece: &Piece, counts: bool) {
        let Some(visit) = self.policy.visit(piece.number, piece.touched.clone(), Access::Write, counts) else { return };
        for run in self.policy.supersede(visit, piece.touched.clone(), piece.whole.clone(), counts) {
            self.admit(visit.block, run, Cause::Write);
        }
        let completes = self.policy.completes_edges(visit);
        for index in piece.touched.clone().filter(|index| completes && !piece.whole.contains(index)) {
            if !self.admit(visit.block, index..index + 1, Cause::Write).is_empty() {
                self.tally.read_hard_disks(&self.policy.geometry.bytes_of(piece.number, &(index..index + 1)));
            }
        }
        self.untie();
    }

    /// Makes a piece dirty, but for the ends that cover only part of an uncached sub-block. Returns what it took.
    fn absorb(&mut self, piece: &Piece, mode: WriteBack) -> Option<Range<u64>> {
        let (Piece { touched, whole, .. }, geometry) = (piece, self.policy.geometry);
        let is_cached = |index: u16| {
            self.policy.find(piece.number).is_some_and(|block| !self.policy.entries(block, index..index + 1).is_empty())
        };
        let taken = if is_cached(touched.start) { touched.start } else { whole.start }..if is_cached(touched.end - 1) {
            touched.end
        } else {
            whole.end
        };
        if taken.is_empty() || taken.len() as u64 > mode.dirty_limit {
            return None;
        }
        let visit = self.policy.claim(piece.number, taken.clone())?;
        let dirty = |index| Entry::new(index, State::Dirty, 0).with_transient(!visit.populate);
        self.policy.put_dirty(visit.block, &mut taken.clone().map(dirty).collect::<Vec<_>>(), Duration::ZERO);
        self.policy.unclaim(visit.block);
        self.tally.ssd_write_bytes += taken.len() as u64 * geometry.sub_block_bytes * mode.copies;
        self.write_back_excess(mode);
        let bytes = geometry.bytes_of(piece.number, &taken);
        Some(bytes.start.max(piece.bytes.start)..bytes.end.min(piece.bytes.end))
    }

    fn write_back_excess(&mut self, mut mode: WriteBack) {
        let policy = &self.policy;
        let mut fullness = policy.dirty_share_of_blocks().max(policy.all_dirty() as f64 / mode.dirty_limit as f64);
        while fullness > WRITTEN_BACK_FROM
            && let Some((block, _)) =
                [mode.cursor, 0].into_iter().find_map(|from| self.policy.first_dirty(from..u64::MAX, Duration::ZERO))
        {
            for run in self.dirty_runs(block) {
                self.tally.write_hard_disks(&run);
                self.ahead.held.forget(run);
            }
            mode.cursor = u64::from(self.policy.number(block)) + 1;
            self.policy.update(block, 0..self.policy.sub_blocks_a_block(), |entry| match entry.is_dirty() {
                true => (!entry.is_transient()).then(|| entry.with_state(State::Clean)),
                false => Some(entry),
            });
            self.untie();
            self.policy.shrink(0);
            fullness =
                self.policy.dirty_share_of_blocks().max(self.policy.all_dirty() as f64 / mode.dirty_limit as f64);
        }
        self.write_back = Some(mode);
    }

    fn dirty_runs(&self, block: BlockId) -> Vec<Range<u64>> {
        let joins = |a: &Entry, b: &Entry| a.is_dirty() && b.is_dirty() && a.index() + 1 == b.index();
        let runs = self.policy.all_entries(block).chunk_by(joins).filter(|run| run[0].is_dirty());
        let (geometry, number) = (self.policy.geometry, self.policy.number(block));
        runs.map(|run| geometry.bytes_of(number, &(run[0].index()..run[0].index() + run.len() as u16))).collect()
    }

    fn untie(&mut self) {
        while let Some(block) = self.policy.tied.pop() {
            self.policy.untie(block);
        }
    }
}
