//! What a journal says, while it is being read. A later record may undo any earlier one, so nothing here is served.

use std::ops::Range;

use hotblock_block::Result;
use hotblock_format::Geometry;
use hotblock_format::journal::Kind;
use hotblock_format::records::{Body, Item, Record, StoredEntry};
use hotblock_policy::{Entry, Policy, State};

use super::scan::damaged;
use crate::group::Group;

pub(crate) struct Staging {
    policy: Policy,
    geometry: Geometry,
    disk_sub_blocks: u64,
    entries: Vec<Entry>,
    offsets: Vec<u64>,
    /// Blocks from this position on have been taken out.
    taken_from: Option<u64>,
}

impl Staging {
    pub fn new(geometry: Geometry, disk_bytes: u64) -> Self {
        let disk_sub_blocks = disk_bytes / geometry.sub_block_bytes;
        let (entries, offsets, taken_from) = Default::default();
        Self { policy: Policy::new(geometry, false), geometry, disk_sub_blocks, entries, offsets, taken_from }
    }

    /// Takes a block out, with its entries in `into`.
    pub fn pop(&mut self, into: &mut Vec<Entry>) -> Option<u32> {
        let policy = &mut self.policy;
        let mut positions = (0..self.taken_from.unwrap_or(policy.known_blocks())).rev();
        let (position, block) = positions.find_map(|position| Some((position, policy.block_at(position, 0)?)))?;
        self.taken_from = Some(position);
        into.clear();
        into.extend_from_slice(policy.all_entries(block));
        policy.restore(0, policy.number(block), 0..policy.sub_blocks_a_block(), &[]);
        Some(policy.number(block))
    }

    /// Has the processor fetch what a page's records will change, since waiting for memory is most of a load.
    pub(super) fn anticipate(&mut self, group: &Group, mut body: Body) {
        let checksums = group.checksums.borrow();
        self.offsets.clear();
        while let Some(Item::Record(record)) = body.item() {
            self.offsets.push(self.geometry.offset_of(record.block, record.indexes.start));
            record.entries().for_each(|(entry, _)| checksums.anticipate(entry.slot));
        }
        self.policy.anticipate(self.offsets.iter().copied());
    }

    /// Takes a record of a ring of this kind, and gives the group its checksums.
    pub(super) fn apply(&mut self, group: &Group, kind: Kind, record: &Record) -> Result {
        self.put(group, kind, record.block, record.indexes.clone(), record.entries())
    }

    pub(super) fn put(
        &mut self,
        group: &Group,
        kind: Kind,
        block: u32,
        indexes: Range<u16>,
        entries: impl Iterator<Item = (StoredEntry, impl Iterator<Item = u32>)>,
    ) -> Result {
        let a_block = self.policy.sub_blocks_a_block();
        if indexes.end > a_block {
            return Err(damaged("has an impossible record"));
        }
        let on_disk = self.disk_sub_blocks.saturating_sub(u64::from(block) * u64::from(a_block));
        let mut open = indexes.start..on_disk.min(indexes.end.into()) as u16;
        let (slots, checksums) =
            (group.layout.slots_for(group.layout.largest_capacity), &mut *group.checksums.borrow_mut());
        // An old clean record may name a slot that holds dirty data by now.
        let spares_used_slots = kind == Kind::Clean && group.space.has_any_used();
        self.entries.clear();
        for (stored, sums) in entries {
            let is_misplaced = kind != Kind::FirstFormat && stored.is_dirty == (kind == Kind::Clean);
            if !open.contains(&stored.index) || stored.slot >= slots || is_misplaced {
                return Err(damaged("has an impossible entry"));
            }
            open.start = stored.index + 1;
            if !(spares_used_slots && group.space.is_used(stored.slot)) {
                checksums.restore(stored.slot, sums);
            }
            if stored.is_dirty {
                group.eras.borrow_mut().set(stored.slot, stored.era_tag.into());
            }
            let entry =
                Entry::new(stored.index, if stored.is_dirty { State::Dirty } else { State::Clean }, stored.slot);
            self.entries.push(entry.with_sides(stored.sides).with_transient(stored.is_transient).logged());
        }
        self.policy.restore(0, block, indexes, &self.entries);
        Ok(())
    }
}
