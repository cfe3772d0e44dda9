//! What the policy has learnt, as pages that outlast a clean stop: the read counts, then the blocks from the most
//! recently used on. They are only hints, so any of them may be missing, and none can make an entry wrong.

use hotblock_format::take;

use crate::index::{HELD, HISTORY, LISTS};
use crate::{BlockId, GROUPS, Policy};

const COUNTS: u8 = 1;
const BLOCKS: u8 = 2;
const COUNTS_HEADER_BYTES: usize = 25;
const BLOCK_BYTES: usize = 8;

/// How far saving has come. The policy must not change meanwhile.
#[derive(Default)]
pub struct UsageWriter {
    word: usize,
    lists_begun: usize,
    block: Option<BlockId>,
}

/// For each list, the block that was put in its place last.
#[derive(Default)]
pub struct UsageReader([Option<BlockId>; LISTS]);

impl UsageWriter {
    /// Replaces `page` with the next, which may be empty. Returns false after the last.
    pub fn next(&mut self, policy: &Policy, page: &mut Vec<u8>, most_bytes: usize) -> bool {
        page.clear();
        if let Some(adaptive) = policy.adaptive.as_ref().filter(|adaptive| self.word < adaptive.frequency.words().len())
        {
            let all = adaptive.frequency.words();
            let words = &all[self.word..all.len().min(self.word + (most_bytes - COUNTS_HEADER_BYTES) / 4)];
            if words.iter().any(|word| *word != 0) {
                let header = [all.len() as u64, self.word as u64, adaptive.evicted_counts];
                page.push(COUNTS);
                page.extend(header.into_iter().flat_map(u64::to_le_bytes));
                page.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
            self.word += words.len();
            return true;
        }
        page.push(BLOCKS);
        while page.len() + BLOCK_BYTES + usize::from(policy.sub_blocks_a_block()) / 8 <= most_bytes
            && let Some(block) = self.next_block(policy)
        {
            let entries = if policy.is_adaptive() { policy.index.entries(block) } else { &[] };
            page.extend(policy.number(block).to_le_bytes());
            page.extend(policy.counters(block));
            page.extend((entries.len() as u16).to_le_bytes());
            for eight in entries.chunks(8) {
                page.push(eight.iter().rfold(0, |bits, entry| bits << 1 | u8::from(entry.is_referenced())));
            }
        }
        page.len() > 1
    }

    /// What is held is dirty or pinned, and so comes first.
    fn next_block(&mut self, policy: &Policy) -> Option<BlockId> {
        let blocks = &policy.index.blocks;
        self.block = self.block.and_then(|block| blocks.older(block));
        while self.block.is_none() {
            let history = (!policy.is_adaptive()).then_some(HISTORY);
            self.block = blocks.newest([HELD].into_iter().chain(0..GROUPS).chain(history).nth(self.lists_begun)?);
            self.lists_begun += 1;
        }
        self.block
    }
}

impl UsageReader {
    /// Gives nothing if the page is malformed.
    pub fn apply(&mut self, policy: &mut Policy, mut page: &[u8]) -> Option<()> {
        match take(&mut page)? {
            [COUNTS] => restore_counts(policy, page),
            [BLOCKS] => self.restore_blocks(policy, page),
            _ => None,
        }
    }

    fn restore_blocks(&mut self, policy: &mut Policy, mut page: &[u8]) -> Option<()> {
        while !page.is_empty() {
            let (number, counters) = (u32::from_le_bytes(take(&mut page)?), take(&mut page)?);
            let len = usize::from(u16::from_le_bytes(take(&mut page)?));
            let referenced = page.split_off(..len.div_ceil(8))?;
            let is_worth_knowing = counters != [0; 2] && policy.known_blocks() < policy.most_known_blocks();
            let Some(block) = policy.find(number).or_else(|| is_worth_knowing.then(|| policy.add_block(number))) else {
                continue;
            };
            policy.set_counters(block, counters);
            let entries = policy.index.entries_mut(block);
            if entries.len() == len {
                let read = entries.iter_mut().enumerate().filter(|(at, _)| referenced[at / 8] >> (at % 8) & 1 == 1);
                read.for_each(|(_, entry)| *entry = entry.after_read());
            }
            let blocks = &mut policy.index.blocks;
            let list = usize::from(blocks[block].list);
            // Hosts may have moved it meanwhile.
            match self.0[list].replace(block).filter(|&newer| newer != block && usize::from(blocks[newer].list) == list)
            {
                Some(newer) => blocks.put_behind(block, newer),
                None => blocks.make_newest(block, list),
            }
        }
        Some(())
    }
}

/// They are of no use to a table of another size.
fn restore_counts(policy: &mut Policy, mut page: &[u8]) -> Option<()> {
    let mut number = || take(&mut page).map(u64::from_le_bytes);
    let (len, first, evicted_counts) = (number()?, number()?, number()?);
    let words = page.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    let adaptive = policy.adaptive.as_mut()?;
    if adaptive.frequency.words().len() as u64 == len {
        adaptive.evicted_counts = evicted_counts.min(u64::MAX >> 20);
        let table = adaptive.frequency.words_mut().get_mut(usize::try_from(first).ok()?..)?;
        table.iter_mut().zip(words).for_each(|(word, saved)| *word = saved);
    }
    Some(())
}
