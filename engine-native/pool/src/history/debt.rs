//! The room that the pool keeps for a virtual disk's heap and maps of runs.
//!
//! For one that is not thin, that is enough to write every page once more. For a thin one it is enough for all of its
//! cache's dirty data. That sum does not fall as the data is written back, so a full pool is then overdrawn. Nobody is
//! given or promised more until that has ended.

use std::cell::Cell;

use hotblock_block::{Barrier, MIB, Op, PAGE_BYTES, Result};
use hotblock_format::table::{ENTRIES, PAGES_A_CHUNK};
use hotblock_format::{CHUNK_BYTES, Catalog};
use hotblock_rt::Semaphore;

use super::History;
use super::run_map::NARROWEST_LEAF_PAGES;
use crate::disks::labels::Room;
use crate::space::accounts::{Debt, Owed};
use crate::space::maps::MapSize;

/// A cache waits for the hard disks when the reserve is raised, so it gains a quarter and at least this, if that is at most
/// its share of what is spare.
const LEAST_STEP_BYTES: u64 = 256 * MIB;

pub(crate) struct Reserve {
    /// Of dirty data: what the pool counts, and what every label has at least. If the disk is not thin, it is only the dirty
    /// data from before the newest snapshot.
    pub bytes: Cell<u64>,
    pub stored_bytes: Cell<u64>,
    /// A snapshot is on its way into the catalog.
    pub has_new_layer: Cell<bool>,
    pub turn: Semaphore,
}

impl Reserve {
    pub(super) fn new(bytes: u64) -> Self {
        let (has_new_layer, turn) = Default::default();
        Self { bytes: Cell::new(bytes), stored_bytes: Cell::new(bytes), has_new_layer, turn }
    }
}

impl Debt for History {
    fn owed(&self) -> Owed {
        if self.is_retired.get() || (self.is_plain() && !self.reserve.has_new_layer.get()) {
            return Owed::default();
        }
        let (all_pages, redirects) = (self.home.account.chunks.get() * PAGES_A_CHUNK, self.redirects.size());
        // The undo maps that writes can still add to, from the newest.
        let mut heirs = Vec::from_iter(self.reserve.has_new_layer.get().then(Default::default));
        let mut unmerged_pages = 0;
        for layer in self.layers.borrow().iter().rev() {
            // What a deleted snapshot after it has, it need not be given again.
            unmerged_pages = layer.undo.size().pages.max(unmerged_pages);
            if !layer.is_needed.get() {
                continue;
            }
            heirs.push(MapSize { pages: std::mem::take(&mut unmerged_pages), ..layer.undo.size() });
            if layer.era < self.settled_era.get() {
                break;
            }
        }
        let (mut pages, mut leaves, mut dirty) = (0, 0, self.reserve.bytes.get().div_ceil(PAGE_BYTES));
        if !self.is_thin() || self.home.account.is_thickening.get() {
            let most_leaves = all_pages / NARROWEST_LEAF_PAGES + 1;
            (pages, leaves) = (redirects.empty_pages, most_leaves.saturating_sub(redirects.leaves));
            if let Some((newest, older)) = heirs.split_first() {
                pages += all_pages.saturating_sub(newest.pages);
                leaves += most_leaves.saturating_sub(newest.leaves);
                dirty = dirty.min(older.iter().map(|undo| all_pages.saturating_sub(undo.pages)).sum());
            } else {
                dirty = 0;
            }
        }
        // A page adds up to three runs. Each leaf may be about to be split.
        let present = redirects.leaves + heirs.iter().map(|undo| undo.leaves).sum::<u64>();
        leaves += (2 * dirty).min(present + 3 * dirty / NARROWEST_LEAF_PAGES + 1 + heirs.len() as u64);
        let chunks = (pages + dirty).saturating_sub(self.heap.free_pages()).div_ceil(PAGES_A_CHUNK);
        // The heap has three leaves for each 240 chunks.
        Owed { chunks, leaves: leaves + if pages + dirty > 0 { 3 * (chunks / ENTRIES + 2) } else { 0 } }
    }
}

impl History {
    /// All its pages are at home, and no snapshot needs any.
    #[inline]
    fn is_plain(&self) -> bool {
        self.origin.is_none() && self.layers.borrow().is_empty() && self.redirects.size().leaves == 0
    }

    /// What the pool keeps free for it.
    pub fn owed_bytes(&self) -> u64 {
        let Owed { chunks, leaves } = self.owed();
        chunks * CHUNK_BYTES + 2 * leaves * PAGE_BYTES
    }

    /// With the heap's own free pages.
    pub fn most_needed_bytes(&self) -> u64 {
        self.owed_bytes() + self.heap.free_pages() * PAGE_BYTES
    }

    /// Whether a cache must take no more dirty data for now.
    #[inline]
    pub fn refuses_dirty_data(&self) -> bool {
        !self.is_plain() && self.home.accounts.is_overdrawn()
    }

    /// How much a thin disk's cache is sure to be able to write back from now on.
    pub fn sure_dirty_bytes(&self) -> u64 {
        match () {
            () if self.is_plain() => u64::MAX,
            () if self.home.accounts.is_overdrawn() => 0,
            () => self.reserve.stored_bytes.get(),
        }
    }

    /// Makes sure that a thin disk's cache can write back this much, even after a crash. Nothing if it is sure to.
    #[inline]
    pub fn reserve_for(&self, dirty_bytes: u64) -> Option<Op<'_>> {
        let (accounts, reserve) = (&self.home.accounts, &self.reserve);
        if dirty_bytes <= reserve.stored_bytes.get() || self.is_plain() {
            return None;
        }
        Some(Op::new(async move {
            let _turn = reserve.turn.acquire().await;
            if accounts.is_overdrawn() {
                return Err(accounts.refusal(0, 1));
            }
            if dirty_bytes <= reserve.stored_bytes.get() {
                return Ok(());
            }
            self.raise_reserve(dirty_bytes)?;
            // The room may be another's until its release is committed.
            self.home.store.log.commit().await?;
            // After a failure some labels may have it, so it is not taken back.
            let bytes = reserve.bytes.get();
            Barrier::Allowance.wait(self.store_reserve(bytes)).await.map(|()| reserve.stored_bytes.set(bytes))
        }))
    }

    /// In RAM only. The caller has the reserve's turn.
    pub fn raise_reserve(&self, dirty_bytes: u64) -> Result {
        let (accounts, bytes) = (&self.home.accounts, &self.reserve.bytes);
        let raise_to = |wanted: u64| {
            let before = bytes.get();
            accounts.afford(|| bytes.set(before.max(wanted)), || bytes.set(before))
        };
        raise_to(dirty_bytes)?;
        let step = (dirty_bytes / 4).max(LEAST_STEP_BYTES).min(accounts.advance() * CHUNK_BYTES);
        raise_to(dirty_bytes + step).or(Ok(()))
    }

    async fn store_reserve(&self, bytes: u64) -> Result {
        let edit = |catalog: &mut Catalog| {
            self.home
                .record_in(catalog)
                .map(|record| record.history.iter_mut().for_each(|it| it.reserved_bytes = bytes))
        };
        self.home.store.labels.change(Some(Room::Need), edit).await
    }

    /// For a thin disk whose cache has been found clean, for as long as it `has_stayed_so`.
    pub async fn release_reserve(&self, has_stayed_so: impl Fn() -> bool) -> Result {
        let (reserve, _turn) = (&self.reserve, self.reserve.turn.acquire().await);
        if reserve.bytes.get() > 0 && has_stayed_so() {
            reserve.stored_bytes.set(0);
            self.store_reserve(0).await?;
            reserve.bytes.set(0);
        }
        Ok(())
    }
}
