//! A map of runs that do not overlap. A leaf covers the pages from its number to the next leaf's, and holds its runs in
//! any order.
//!
//! Leaves are split by whoever needs room, whatever pages that one has locked. So nothing that was learnt of a leaf's span
//! counts after an `await`.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::Result;
use hotblock_format::runs::{LONGEST_RUN_PAGES, Run};
use hotblock_format::table::{ENTRIES, LeafSums};

use crate::metadata::log::Transaction;
use crate::space::accounts::Claimant;
use crate::space::areas::Areas;
use crate::space::maps::{HeldLeaf, MapSize, Maps};

const MOST_RUNS: usize = ENTRIES as usize;
/// Each half of a leaf that is split has at least this many runs, so no leaf covers fewer pages.
pub(super) const NARROWEST_LEAF_PAGES: u64 = ENTRIES / 2 - 1;

pub(super) struct RunMap {
    maps: Rc<Maps>,
    pub number: u32,
}

/// In the order in which they are stored.
pub(super) fn runs_in(leaf: &HeldLeaf) -> Vec<Run> {
    leaf.words().chunks(4).take(leaf.count() as usize).map(Run::decode).collect()
}

pub(super) fn sums_of(runs: &[Run]) -> LeafSums {
    let sum = |counts: fn(&&Run) -> bool| runs.iter().filter(counts).map(Run::count).sum::<u64>() as u32;
    LeafSums { entries: runs.len() as u8, pages: sum(|_| true), empty_pages: sum(|run| !run.place.takes_space()) }
}

/// The runs of a leaf with these pages, which lie in one run or in none, given to another or to none. Nothing if they would
/// not fit.
pub(super) fn replacing(leaf: &HeldLeaf, pages: &Range<u64>, new: Option<Run>) -> Option<Vec<Run>> {
    let mut runs = runs_in(leaf);
    if let Some(at) = runs.iter().position(|run| run.pages.contains(&pages.start)) {
        match [0..pages.start, pages.end..u64::MAX].map(|side| runs[at].within(&side)) {
            [Some(before), Some(after)] => (runs[at] = before, runs.push(after)).0,
            [Some(rest), None] | [None, Some(rest)] => runs[at] = rest,
            [None, None] => _ = runs.swap_remove(at),
        }
    }
    if let Some(mut new) = new {
        let can_join =
            |first: &Run, next: &Run| first.leads_to(next) && first.count() + next.count() <= LONGEST_RUN_PAGES;
        if let Some(at) = runs.iter().position(|run| can_join(&new, run)) {
            new.pages.end = runs.swap_remove(at).pages.end;
        }
        match runs.iter_mut().find(|run| can_join(run, &new)) {
            Some(before) => before.pages.end = new.pages.end,
            None => runs.push(new),
        }
    }
    (runs.len() <= MOST_RUNS).then_some(runs)
}

/// Logs only the entries that differ, which must be few.
pub(super) fn store(leaf: &HeldLeaf, runs: &[Run], transaction: &mut Transaction) {
    for slot in 0..runs.len().max(leaf.count() as usize) {
        let entry = runs.get(slot).map_or([0; 4], Run::encode);
        if leaf.words()[4 * slot..][..4] != entry {
            leaf.write(4 * slot, entry.into(), transaction);
        }
    }
    leaf.set_sums(sums_of(runs), transaction);
}

/// A split has no room in its transaction to clear the entries that it gives up. Since a free leaf must be all zeros, they
/// are cleared before the next change.
fn has_leftovers(leaf: &HeldLeaf) -> bool {
    leaf.words()[4 * leaf.count() as usize..].iter().any(|word| *word != 0)
}

impl RunMap {
    pub fn new(maps: &Rc<Maps>, number: u32) -> Self {
        Self { maps: Rc::clone(maps), number }
    }

    #[inline]
    pub fn size(&self) -> MapSize {
        self.maps.size(self.number)
    }

    fn end_of_leaf(&self, page: u64) -> u64 {
        self.maps.next_leaf(self.number, page + 1).unwrap_or(u64::MAX)
    }

    /// Whether looking this page up needs no disk.
    pub fn is_at_hand(&self, page: u64) -> bool {
        self.maps.last_leaf(self.number, page).is_none_or(|leaf| self.maps.is_in_memory(self.number, leaf))
    }

    pub async fn hold(&self, page: u64) -> Result<Option<HeldLeaf>> {
        while let Some(number) = self.maps.last_leaf(self.number, page) {
            let leaf = self.maps.hold(self.number, number).await?;
            if self.maps.last_leaf(self.number, page) == Some(number) {
                return Ok(leaf);
            }
        }
        Ok(None)
    }

    /// What one leaf has of these pages, in order, and where that part of them ends.
    pub async fn some_runs(&self, pages: Range<u64>) -> Result<(Vec<Run>, u64)> {
        let mut runs = Vec::new();
        if let Some(leaf) = self.hold(pages.start).await? {
            let words = leaf.words();
            runs.extend(words.chunks(4).take(leaf.count() as usize).filter_map(|it| Run::decode(it).within(&pages)));
        }
        runs.sort_unstable_by_key(|run| run.pages.start);
        Ok((runs, self.end_of_leaf(pages.start).min(pages.end)))
    }

    /// In order.
    pub async fn runs(&self, mut pages: Range<u64>) -> Result<Vec<Run>> {
        let mut all = Vec::new();
        while !pages.is_empty() {
            let (runs, end) = self.some_runs(pages.clone()).await?;
            all.extend(runs);
            pages.start = end;
        }
        Ok(all)
    }

    /// Makes it if need be.
    pub async fn hold_for_change(&self, page: u64, areas: &Areas, claimant: Claimant) -> Result<HeldLeaf> {
        let leaf = loop {
            if let Some(leaf) = self.hold(page).await? {
                break leaf;
            }
            let free = areas.take_leaf(claimant).await?;
            if self.maps.last_leaf(self.number, page).is_none() {
                break free.assign(self.number, 0);
            }
        };
        if has_leftovers(&leaf) {
            let transaction = &mut areas.store.log.begin().await?;
            let used = leaf.count() as usize;
            leaf.write(4 * used, vec![0; 4 * (MOST_RUNS - used)], transaction);
        }
        Ok(leaf)
    }

    /// Where one change from this page on must end: with the leaf, the run or the gap. Nothing if the leaf must be held anew.
    pub fn reach(&self, leaf: &HeldLeaf, page: u64) -> Option<u64> {
        let is_ready = self.maps.last_leaf(self.number, page) == Some(leaf.number()) && !has_leftovers(leaf);
        let edges = runs_in(leaf).into_iter().flat_map(|run| [run.pages.start, run.pages.end]);
        is_ready.then(|| edges.filter(|edge| *edge > page).fold(self.end_of_leaf(page), u64::min))
    }

    /// Gives half of its runs to a new leaf, unless it has room by then.
    pub async fn split(&self, leaf: &HeldLeaf, areas: &Areas, claimant: Claimant) -> Result {
        let free = areas.take_leaf(claimant).await?;
        let (transaction, mut runs) = (&mut areas.store.log.begin().await?, runs_in(leaf));
        if runs.len() + 2 > MOST_RUNS {
            runs.sort_unstable_by_key(|run| run.pages.start);
            let (lower, upper) = runs.split_at(runs.len() / 2);
            for (leaf, runs) in [(leaf, lower), (&free.assign(self.number, upper[0].pages.start), upper)] {
                leaf.write(0, runs.iter().flat_map(Run::encode).collect(), transaction);
                leaf.set_sums(sums_of(runs), transaction);
            }
        }
        Ok(())
    }
}
