//! Blocks and their entries.
//!
//! A block with entries is on its group's list; one without is on the history list, kept for its counters. One
//! that has nothing to give up, being only dirty, claimed or pinned, may wait on the held list. Entries are sorted by index.

use std::ops::Range;

use hotblock_block::will_need;

use crate::blocks::Blocks;
use crate::row_allocator::{RowAllocator, row_len};
use crate::{BlockId, Entry, GROUPS};

pub(crate) const HISTORY: usize = GROUPS;
pub(crate) const HELD: usize = GROUPS + 1;
pub(crate) const LISTS: usize = GROUPS + 2;

pub(crate) struct Index {
    pub blocks: Blocks<LISTS>,
    rows: RowAllocator,
    sub_blocks_a_block: usize,
    scratch: Vec<Entry>,
}

impl Index {
    pub fn new(sub_blocks_a_block: usize) -> Self {
        Self { blocks: Blocks::new(), rows: RowAllocator::new(), sub_blocks_a_block, scratch: Vec::new() }
    }

    #[inline]
    pub fn entries(&self, id: BlockId) -> &[Entry] {
        let block = &self.blocks[id];
        if block.len == 0 { &[] } else { self.rows.get(block.row, block.len.into()) }
    }

    pub fn entries_mut(&mut self, id: BlockId) -> &mut [Entry] {
        let block = &self.blocks[id];
        if block.len == 0 { &mut [] } else { self.rows.get_mut(block.row, block.len.into()) }
    }

    /// Guesses that the block's entries are spread evenly.
    #[inline]
    pub fn anticipate(&self, id: BlockId, index: u16) {
        let entries = self.entries(id);
        entries
            .get((usize::from(index) * entries.len()) >> self.sub_blocks_a_block.ilog2())
            .into_iter()
            .for_each(will_need);
    }

    /// Where the entries with these indexes stand in the block's row.
    #[inline]
    pub fn positions(&self, id: BlockId, indexes: &Range<u16>) -> Range<usize> {
        let entries = self.entries(id);
        // An entry stands no further before its index than the block has gaps: a full block needs no search.
        let gaps = self.sub_blocks_a_block - entries.len();
        let first = usize::from(indexes.start);
        let window = first.saturating_sub(gaps)..first.min(entries.len());
        let start = window.start + entries[window].partition_point(|entry| entry.index() < indexes.start);
        let candidates = &entries[start..entries.len().min(start + indexes.len())];
        start..start + candidates.partition_point(|entry| entry.index() < indexes.end)
    }

    #[inline]
    pub fn touch(&mut self, id: BlockId) {
        let block = &self.blocks[id];
        let list = match (block.len, block.claims) {
            (0, 0) => HISTORY,
            (0, _) => HELD,
            _ => block.group.into(),
        };
        self.blocks.make_newest(id, list);
    }

    /// Replaces the entries at `positions` with `new`, which keeps the row sorted.
    pub fn splice(&mut self, id: BlockId, positions: Range<usize>, new: &[Entry]) {
        let (row, old_len) = (self.blocks[id].row, usize::from(self.blocks[id].len));
        let new_len = old_len - positions.len() + new.len();
        if row_len(new_len) != row_len(old_len) {
            self.move_row(id, positions, new);
        } else if new_len > 0 {
            let entries = self.rows.get_mut(row, old_len.max(new_len));
            entries.copy_within(positions.end..old_len, positions.start + new.len());
            entries[positions.start..][..new.len()].copy_from_slice(new);
        }
        self.blocks[id].len = new_len as u16;
        if (old_len == 0) != (new_len == 0) {
            self.touch(id);
        }
    }

    fn move_row(&mut self, id: BlockId, positions: Range<usize>, new: &[Entry]) {
        let mut entries = std::mem::take(&mut self.scratch);
        let (old, old_row) = (self.entries(id), self.blocks[id].row);
        let old_len = old.len();
        entries.clear();
        [&old[..positions.start], new, &old[positions.end..]].iter().for_each(|part| entries.extend_from_slice(part));
        if !entries.is_empty() {
            self.blocks[id].row = self.rows.add(id, &entries);
        }
        if old_len > 0
            && let Some(moved) = self.rows.remove(old_row, old_len, &mut entries)
        {
            self.blocks[moved].row = old_row;
        }
        self.scratch = entries;
    }
}
