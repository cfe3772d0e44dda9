//! A group's entries, as the records that a journal is to hold.

use std::cell::Ref;
use std::ops::Range;

use hotblock_format::journal::{BODY_BYTES, Kind, LAP};
use hotblock_format::records::{self, Bodies, StoredEntry};
use hotblock_policy::{BlockId, Entry, Policy, State};

use crate::group::{Checksums, Eras};

/// Stepping over other groups' blocks, and over history, costs time too.
const BYTES_A_BUCKET: u64 = 4;
/// So that a nearly empty journal does not take a lap in every batch.
const BYTES_A_LAP: u64 = BODY_BYTES as u64;

pub(crate) struct EntrySource<'a> {
    group: usize,
    policy: &'a mut Policy,
    checksums: Ref<'a, Checksums>,
    eras: Ref<'a, Eras>,
    blocks: Vec<BlockId>,
}

impl<'a> EntrySource<'a> {
    pub fn new(group: usize, policy: &'a mut Policy, checksums: Ref<'a, Checksums>, eras: Ref<'a, Eras>) -> Self {
        Self { group, policy, checksums, eras, blocks: Vec::new() }
    }

    /// What the records of a group's dirty entries take.
    #[inline]
    pub fn dirty_bytes(policy: &Policy, group: usize, sub_block_bytes: u64) -> u64 {
        policy.dirty(group) * records::entry_bytes(sub_block_bytes) as u64
            + policy.dirty_blocks(group) * records::HEADER_BYTES as u64
    }

    pub(super) fn sub_block_bytes(&self) -> u64 {
        self.checksums.sub_block_bytes()
    }

    /// About what [`EntrySource::sweep`] returns in a lap.
    pub(super) fn lap_cost_bytes(&self, kind: Kind) -> u64 {
        let (policy, group) = (&*self.policy, self.group);
        let clean = policy.used(group) - policy.dirty(group);
        BYTES_A_LAP
            + match kind {
                Kind::Dirty => Self::dirty_bytes(policy, group, self.sub_block_bytes()),
                _ => {
                    clean * records::entry_bytes(self.sub_block_bytes()) as u64
                        + clean.min(policy.known_blocks()) * records::HEADER_BYTES as u64
                        + policy.known_blocks() * BYTES_A_BUCKET
                }
            }
    }

    /// Restates the blocks at a cursor. Returns the next cursor, and the cost in bytes.
    pub(super) fn sweep(&mut self, kind: Kind, cursor: u64, bodies: &mut Bodies) -> (u64, u64) {
        let (before, whole) = (bodies.len_bytes(), 0..self.policy.sub_blocks_a_block());
        let (next, cost_bytes) = if kind == Kind::Dirty {
            let number = self.policy.first_dirty_in(self.group, cursor % LAP..LAP);
            number.into_iter().for_each(|number| self.state(kind, number, whole.clone(), bodies));
            (cursor / LAP * LAP + number.map_or(LAP, |number| u64::from(number) + 1), 0)
        } else {
            let mut blocks = std::mem::take(&mut self.blocks);
            let next = self.policy.sweep(cursor, self.group, &mut blocks);
            blocks.retain(|&block| self.policy.all_entries(block).iter().any(|entry| entry.state() == State::Clean));
            blocks.iter().for_each(|&block| self.state_block(kind, block, whole.clone(), bodies));
            self.blocks = blocks;
            (next, BYTES_A_BUCKET)
        };
        (next, cost_bytes + (bodies.len_bytes() - before) as u64 + BYTES_A_LAP * (next / LAP - cursor / LAP))
    }

    pub(super) fn state(&mut self, kind: Kind, number: u32, indexes: Range<u16>, bodies: &mut Bodies) {
        match self.policy.find(number).filter(|&block| self.policy.group(block) == self.group) {
            Some(block) => self.state_block(kind, block, indexes, bodies),
            None => bodies.add(number, indexes, std::iter::empty()),
        }
    }

    fn state_block(&mut self, kind: Kind, block: BlockId, indexes: Range<u16>, bodies: &mut Bodies) {
        let belongs =
            |entry: &&mut Entry| if kind == Kind::Dirty { entry.is_dirty() } else { entry.state() == State::Clean };
        let (number, checksums, eras) = (self.policy.number(block), &*self.checksums, &*self.eras);
        let entries = self.policy.entries_mut(block, indexes.clone()).iter_mut().filter(belongs).map(|entry| {
            *entry = entry.logged();
            (stored(*entry, eras), checksums.of(entry.place()))
        });
        bodies.add(number, indexes, entries);
    }
}

#[inline]
pub(super) fn stored(entry: Entry, eras: &Eras) -> StoredEntry {
    StoredEntry {
        index: entry.index(),
        is_dirty: entry.is_dirty(),
        is_transient: entry.is_transient(),
        era_tag: if entry.is_dirty() { eras.tag(entry.place()) } else { 0 },
        sides: entry.sides(),
        slot: entry.place(),
    }
}
