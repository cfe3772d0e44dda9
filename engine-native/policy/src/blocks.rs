//! The blocks that the cache knows of, found by number and ordered by last use.
//!
//! The table grows by linear hashing, a bucket at a time, so no request pays for a rehash.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use hotblock_block::will_need;
use hotblock_format::journal::{LAP, block_hash};

use crate::row_allocator::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(NonZeroU32);

#[derive(Default)]
pub(crate) struct Block {
    pub number: u32,
    next_in_bucket: Option<BlockId>,
    older: Option<BlockId>,
    newer: Option<BlockId>,
    pub row: Row,
    /// How many entries its row holds.
    pub len: u16,
    /// How many of them are dirty.
    pub dirty: u16,
    /// Writes on their way to its group, and ties to it.
    pub claims: u16,
    /// The age in which the counters were last halved.
    pub age: u16,
    pub reads: u8,
    pub writes: u8,
    /// Where its sub-blocks go. It can change only while the block has no entries and no claims.
    pub group: u8,
    pub list: u8,
}

const _: () = assert!(size_of::<Block>() == 32);

#[derive(Clone, Copy, Default)]
struct List {
    oldest: Option<BlockId>,
    newest: Option<BlockId>,
    len: usize,
}

/// Every block is on exactly one of the `LISTS` lists.
pub(crate) struct Blocks<const LISTS: usize> {
    blocks: Vec<Block>,
    buckets: Vec<Option<BlockId>>,
    lists: [List; LISTS],
}

impl<const LISTS: usize> Index<BlockId> for Blocks<LISTS> {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0.get() as usize - 1]
    }
}

impl<const LISTS: usize> IndexMut<BlockId> for Blocks<LISTS> {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0.get() as usize - 1]
    }
}

impl<const LISTS: usize> Blocks<LISTS> {
    pub fn new() -> Self {
        Self { blocks: Vec::new(), buckets: vec![None], lists: [List::default(); LISTS] }
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    fn bucket(&self, number: u32) -> usize {
        self.bucket_of_hash(block_hash(number))
    }

    fn bucket_of_hash(&self, hash: u32) -> usize {
        let span = self.buckets.len().next_power_of_two();
        let bucket = hash as usize & (span - 1);
        if bucket < self.buckets.len() { bucket } else { bucket - span / 2 }
    }

    /// The blocks at a sweep's cursor, and the next cursor. With its bits reversed, a cursor names a bucket
    /// and the buckets that will split off it, so a lap meets every block however the table grows meanwhile.
    pub fn sweep(&self, cursor: u64) -> (impl Iterator<Item = BlockId>, u64) {
        let (bucket, span) =
            (self.bucket_of_hash((cursor as u32).reverse_bits()), self.buckets.len().next_power_of_two());
        let is_split = bucket >= span / 2 || bucket + span / 2 < self.buckets.len();
        let step = LAP / if is_split { span } else { span / 2 } as u64;
        (std::iter::successors(self.buckets[bucket], |&id| self[id].next_in_bucket), (cursor / step + 1) * step)
    }

    #[inline]
    pub fn anticipate_bucket(&self, number: u32) {
        will_need(&self.buckets[self.bucket(number)]);
    }

    #[inline]
    pub fn anticipate_block(&self, number: u32) {
        self.buckets[self.bucket(number)].into_iter().for_each(|id| will_need(&self[id]));
    }

    #[inline]
    pub fn find(&self, number: u32) -> Option<BlockId> {
        let mut id = self.buckets[self.bucket(number)]?;
        while self[id].number != number {
            id = self[id].next_in_bucket?;
        }
        Some(id)
    }

    /// Adds a block that is not there yet, as the newest of `list`.
    pub fn add(&mut self, number: u32, list: usize) -> BlockId {
        self.split_a_bucket();
        self.blocks.push(Block { number, ..Block::default() });
        let id = BlockId(NonZeroU32::new(self.blocks.len() as u32).expect("the table's size is limited"));
        self.hash_in(id);
        self.link(id, list);
        id
    }

    /// Gives an empty block's place to another block.
    pub fn reuse(&mut self, id: BlockId, number: u32, list: usize) {
        debug_assert_eq!(self[id].len, 0);
        self.hash_out(id);
        self.unlink(id);
        self[id] = Block { number, ..Block::default() };
        self.hash_in(id);
        self.link(id, list);
    }

    pub fn oldest(&self, list: usize) -> Option<BlockId> {
        self.lists[list].oldest
    }

    pub fn newest(&self, list: usize) -> Option<BlockId> {
        self.lists[list].newest
    }

    pub fn older(&self, id: BlockId) -> Option<BlockId> {
        self[id].older
    }

    /// A block keeps its position for good.
    pub fn at(&self, position: usize) -> Option<BlockId> {
        NonZeroU32::new(position as u32 + 1).filter(|_| position < self.len()).map(BlockId)
    }

    /// Makes a block the next older one after another.
    pub fn put_behind(&mut self, id: BlockId, newer: BlockId) {
        self.unlink(id);
        let (older, list) = (self[newer].older.replace(id), self[newer].list);
        match older {
            Some(older) => self[older].newer = Some(id),
            None => self.lists[usize::from(list)].oldest = Some(id),
        }
        self.lists[usize::from(list)].len += 1;
        let block = &mut self[id];
        (block.older, block.newer, block.list) = (older, Some(newer), list);
    }

    pub fn list_len(&self, list: usize) -> usize {
        self.lists[list].len
    }

    #[inline]
    pub fn make_newest(&mut self, id: BlockId, list: usize) {
        if self.lists[list].newest != Some(id) {
            self.unlink(id);
            self.link(id, list);
        }
    }

    pub fn make_oldest(&mut self, id: BlockId, list: usize) {
        self.unlink(id);
        let newer = self.lists[list].oldest.replace(id);
        match newer {
            Some(newer) => self[newer].older = Some(id),
            None => self.lists[list].newest = Some(id),
        }
        self.lists[list].len += 1;
        let block = &mut self[id];
        (block.older, block.newer, block.list) = (None, newer, list as u8);
    }

    fn split_a_bucket(&mut self) {
        let new = self.buckets.len();
        self.buckets.push(None);
        let mut chain = self.buckets[new - (1 << new.ilog2())].take();
        while let Some(id) = chain {
            chain = self[id].next_in_bucket;
            self.hash_in(id);
        }
    }

    fn hash_in(&mut self, id: BlockId) {
        let bucket = self.bucket(self[id].number);
        self[id].next_in_bucket = self.buckets[bucket].replace(id);
    }

    fn hash_out(&mut self, id: BlockId) {
        let (bucket, after) = (self.bucket(self[id].number), self[id].next_in_bucket);
        let mut chain = std::iter::successors(self.buckets[bucket], |&at| self[at].next_in_bucket);
        match chain.find(|&at| self[at].next_in_bucket == Some(id)) {
            Some(before) => self[before].next_in_bucket = after,
            None => self.buckets[bucket] = after,
        }
    }

    fn link(&mut self, id: BlockId, list: usize) {
        let older = self.lists[list].newest.replace(id);
        match older {
            Some(older) => self[older].newer = Some(id),
            None => self.lists[list].oldest = Some(id),
        }
        self.lists[list].len += 1;
        let block = &mut self[id];
        (block.older, block.newer, block.list) = (older, None, list as u8);
    }

    fn unlink(&mut self, id: BlockId) {
        let Block { older, newer, list, .. } = self[id];
        let list = usize::from(list);
        match older {
            Some(older) => self[older].newer = newer,
            None => self.lists[list].oldest = newer,
        }
        match newer {
            Some(newer) => self[newer].older = older,
            None => self.lists[list].newest = older,
        }
        self.lists[list].len -= 1;
    }
}
