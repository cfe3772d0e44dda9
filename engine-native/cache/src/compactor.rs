//! Refills a group's reserve of empty segments, when long runs have used it up.
//!
//! In a group that is nearly full, the coldest segments are evicted whole. In one that has room, but in holes, the
//! sparsest are moved into the others' holes. Segments with dirty data are left to the cleaner, and what is pinned is
//! only ever moved. No map leads from a slot to its entry, since that would cost 5 bytes of RAM a slot. So a round looks at
//! every entry, and empties up to a 64th of the segments to make that worth while.

use std::rc::Rc;
use std::time::Duration;

use hotblock_policy::{BlockId, Entry, Policy, State};
use hotblock_rt::{join_all, next_turn};

use crate::committer::Committer;
use crate::context::Context;
use crate::fill::{Filler, Move};
use crate::group::{AllocationPurpose, Doorbells, Group, Reading};
use crate::index::{BLOCKS_VISITED_A_TURN, Index};
use crate::read::follows;

/// A group is nearly full if less than one slot in this many is free.
const NEARLY_FULL_ODDS: u32 = 8;
const SEGMENTS_A_TURN: u32 = 1 << 16;
const MOVES_AT_ONCE: usize = 32;
const SHORT_REST: Duration = Duration::from_millis(2);
const REST_IN_VAIN: Duration = Duration::from_millis(500);

pub(crate) struct Compactor {
    context: Rc<Context>,
    index: Rc<Index>,
    committer: Rc<Committer>,
    filler: Rc<Filler>,
    doorbells: Rc<Doorbells>,
}

impl Compactor {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        committer: &Rc<Committer>,
        filler: &Rc<Filler>,
        doorbells: &Rc<Doorbells>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            committer: Rc::clone(committer),
            filler: Rc::clone(filler),
            doorbells: Rc::clone(doorbells),
        }
    }

    pub async fn run(self: Rc<Self>) {
        let tasks = &self.context.tasks;
        while tasks.answer(&self.doorbells.compaction).await && self.context.is_running() {
            let mut has_gained = false;
            for group in self.index.all_groups().iter().filter(|group| !group.is_out()) {
                if let Some((purpose, lacking)) = group.space.take_shortage() {
                    has_gained |= lacking == 0 || self.compact(group, purpose, lacking).await;
                }
            }
            tasks.pause(if has_gained { SHORT_REST } else { REST_IN_VAIN }).await;
        }
    }

    /// Takes the clean entries out of the slots beyond a group's limit: into others if it `moves`, and else out of the cache.
    pub async fn evacuate(&self, group: &Rc<Group>, moves: bool) {
        let must_go = |entry: &Entry| entry.state() == State::Clean && group.space.is_beyond(entry.place());
        let (mut position, mut wanted) = (0, Vec::new());
        while position < self.index.policy().known_blocks() && self.context.goes_on() && !group.is_out() {
            self.index.edit(|policy| {
                let end = position + BLOCKS_VISITED_A_TURN;
                while position < end && wanted.len() < MOVES_AT_ONCE {
                    match policy.block_at(position, group.number) {
                        Some(block) if moves => wanted.extend(Self::moves_of(policy, group, block, must_go)),
                        Some(block) => policy.release(block, 0..policy.sub_blocks_a_block(), |entry| must_go(&entry)),
                        None => {}
                    }
                    position += 1;
                }
            });
            join_all(wanted.drain(..).map(|wanted| self.read_and_move(wanted))).await;
            let ends_at = hotblock_rt::now() + REST_IN_VAIN;
            while self.filler.is_busy() && hotblock_rt::now() < ends_at && self.context.tasks.pause(SHORT_REST).await {}
            next_turn().await;
        }
    }

    /// Returns whether it has emptied any segment.
    async fn compact(&self, group: &Rc<Group>, purpose: AllocationPurpose, wanted: u32) -> bool {
        let (capacity, used) = (u64::from(group.capacity.get()), self.index.policy().used(group.number));
        let evicts = capacity.saturating_sub(used) < capacity / u64::from(NEARLY_FULL_ODDS);
        let doomed = self.doom_cheapest(group, evicts, purpose, wanted).await;
        if doomed.is_empty() {
            return false;
        }
        let mut next = 0;
        while next < self.index.policy().known_blocks() && self.context.goes_on() && !group.is_out() {
            let mut moves = Vec::new();
            self.index.edit(|policy| {
                for position in next..next + BLOCKS_VISITED_A_TURN {
                    if let Some(block) = policy.block_at(position, group.number) {
                        Self::clear(policy, group, block, evicts, &mut moves);
                    }
                }
            });
            next += BLOCKS_VISITED_A_TURN;
            self.carry_out(moves).await;
            next_turn().await;
        }
        if group.space.waits_for_commit() {
            // After a failure the segments only stay as they are.
            let _ = self.committer.commit().await;
        }
        self.context.tasks.pause(SHORT_REST).await;
        group.space.collect();
        doomed.iter().filter(|segment| !group.space.spare(**segment)).count() > 0
    }

    async fn doom_cheapest(&self, group: &Group, evicts: bool, purpose: AllocationPurpose, wanted: u32) -> Vec<u32> {
        let mut cheapest = std::collections::BinaryHeap::new();
        for segment in 0..group.space.segments() {
            if let Some(cost) = group.space.cost_of_emptying(segment, evicts, purpose) {
                if cheapest.len() < wanted as usize {
                    cheapest.push((cost, segment));
                } else if let Some(mut dearest) = cheapest.peek_mut().filter(|dearest| cost < dearest.0) {
                    *dearest = (cost, segment);
                }
            }
            if (segment + 1).is_multiple_of(SEGMENTS_A_TURN) {
                next_turn().await;
            }
        }
        let still = |segment: &u32| group.space.cost_of_emptying(*segment, evicts, purpose).is_some();
        let doomed: Vec<u32> = cheapest.into_iter().map(|(_, segment)| segment).filter(still).collect();
        doomed.iter().for_each(|segment| group.space.doom(*segment));
        doomed
    }

    /// Evicts the block's clean entries in doomed segments, or adds them to `moves`.
    fn clear(policy: &mut Policy, group: &Rc<Group>, block: BlockId, evicts: bool, moves: &mut Vec<Move>) {
        let doomed = group.space.doomed();
        let must_go = |entry: &Entry| entry.state() == State::Clean && doomed(entry.place());
        let count = policy.all_entries(block).iter().filter(|it| must_go(it)).count();
        if count == 0 {
            return;
        }
        if evicts && !policy.is_pinned(policy.number(block)) {
            policy.release(block, 0..policy.sub_blocks_a_block(), |entry| must_go(&entry));
            return policy.note_cleared(group.number, count as u64);
        }
        moves.extend(Self::moves_of(policy, group, block, |it| must_go(it) && group.space.is_worth_moving(it.place())));
    }

    fn moves_of<'a>(
        policy: &'a Policy,
        group: &'a Rc<Group>,
        block: BlockId,
        must_go: impl Fn(&Entry) -> bool + Copy + 'a,
    ) -> impl Iterator<Item = Move> + 'a {
        let runs = policy.all_entries(block).chunk_by(move |a, b| follows(a, b) && must_go(a) == must_go(b));
        runs.filter(move |run| must_go(&run[0])).map(move |run| Move {
            reading: Reading::begin(Rc::clone(group)),
            block_number: policy.number(block),
            entries: run.to_vec(),
        })
    }

    async fn read_and_move(&self, wanted: Move) {
        let (first, bytes) = (wanted.entries[0], wanted.entries.len() as u64 * self.context.geometry.sub_block_bytes);
        if let Ok(data) = wanted.reading.group.read_new(first.sides(), first.place(), 0, bytes as usize).await {
            self.filler.carry_out(&wanted, || data.share());
        }
    }

    async fn carry_out(&self, mut moves: Vec<Move>) {
        // Whatever has to wait is left for another round: a reading must be short, since it holds slots back.
        while !moves.is_empty() && !self.filler.is_busy() {
            let some = moves.split_off(moves.len().saturating_sub(MOVES_AT_ONCE));
            join_all(some.into_iter().map(|wanted| self.read_and_move(wanted))).await;
        }
        drop(moves);
        while self.filler.is_busy() && self.context.tasks.pause(SHORT_REST).await {}
    }
}
