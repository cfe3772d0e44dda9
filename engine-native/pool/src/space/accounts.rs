//! What the pool owes its virtual disks, in chunks. It gives out only what none of that can need.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::table::{ENTRIES, Stamp};
use hotblock_format::{BAND_BYTES, CHUNK_BYTES, extents};

use super::chunks::Chunks;
use super::maps::Maps;
use crate::disks::labels::Labels;

#[derive(Default)]
pub(crate) struct Account {
    pub map: u32,
    /// All of the virtual disk's, and those that lie in its extents.
    pub chunks: Cell<u64>,
    pub in_extents: Cell<u64>,
    /// Those of the latter that its map has too, while they are handed over.
    pub in_both: Cell<u64>,
    /// Its extents are to be handed over, so it needs leaves for all its chunks.
    pub needs_all_leaves: Cell<bool>,
    /// It is about to be thin no more, and is owed accordingly.
    pub is_thickening: Cell<bool>,
    /// It can have this many, whatever others do.
    pub allowance: Cell<u64>,
    /// Holes that are sure to get a chunk, and how many of them have one that the map does not know of yet.
    pub promised: RefCell<BTreeSet<u64>>,
    pub claimed: Cell<u64>,
}

pub(crate) struct Accounts {
    pub labels: Rc<Labels>,
    pub chunks: Chunks,
    pub maps: Rc<Maps>,
    pub all: RefCell<BTreeMap<u32, Rc<Account>>>,
    pub debts: RefCell<BTreeMap<u32, Weak<dyn Debt>>>,
    /// Something has been taken that was owed, and may still count as owed.
    may_be_overdrawn: Cell<bool>,
    margin: Cell<Margin>,
}

/// Adding up all accounts takes long where there are many. So a sum that leaves much to spare vouches for some *steps*,
/// each of which takes one chunk or one leaf, and so lowers what is spare by four chunks at most.
#[derive(Clone, Copy, Default)]
struct Margin {
    steps: u64,
    /// It ends early with fewer free chunks than this, or with another catalog.
    least_free: i64,
    revision: u64,
}

const MOST_STEPS: u64 = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Owed {
    pub chunks: u64,
    pub leaves: u64,
}

/// Room that the pool keeps beside the accounts. It may be more than can be needed.
pub(crate) trait Debt {
    fn owed(&self) -> Owed;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claimant {
    /// A debt allows for what it takes.
    Owed,
    /// It gets only what the pool can spare.
    Spare,
}

impl Accounts {
    pub fn new(labels: &Rc<Labels>, maps: Maps) -> Self {
        let ((chunks, all, debts, margin), may_be_overdrawn) = (Default::default(), Cell::new(true));
        Self { labels: Rc::clone(labels), chunks, maps: Rc::new(maps), all, debts, may_be_overdrawn, margin }
    }

    /// What it has, and is sure to get.
    #[inline]
    pub fn used(&self, account: &Account) -> u64 {
        self.held(account) + account.promised.borrow().len() as u64
    }

    #[inline]
    fn held(&self, account: &Account) -> u64 {
        (account.in_extents.get() + self.maps.size(account.map).entries).saturating_sub(account.in_both.get())
    }

    /// What is left once everyone has taken all that they may. It is negative if that would not fit.
    pub fn spare(&self) -> i64 {
        // Whoever asks may be about to take it all.
        self.margin.take();
        self.spare_beside(self.all_debts())
    }

    /// What one virtual disk may be given ahead of its need. Much is left even if all of them ask.
    pub fn advance(&self) -> u64 {
        self.spare().max(0) as u64 / (2 * self.all.borrow().len() as u64).max(8)
    }

    /// Whether there is sure to be room for a step, which it then counts.
    fn spend_step(&self) -> bool {
        let (mut margin, free, revision) =
            (self.margin.get(), self.chunks.free(), self.labels.catalog.borrow().least_revision);
        if margin.steps == 0 || free < margin.least_free || margin.revision != revision {
            let spare = self.spare().max(0);
            margin = Margin { steps: MOST_STEPS.min(spare as u64 / 16), least_free: free - spare / 4, revision };
        }
        self.margin.set(Margin { steps: margin.steps.saturating_sub(1), ..margin });
        debug_assert!(margin.steps == 0 || self.all.borrow().len() > 16 || self.spare_beside(self.all_debts()) >= 4);
        margin.steps > 0
    }

    /// For a debt that has risen without being afforded.
    pub fn note_debt(&self) {
        self.margin.take();
        self.may_be_overdrawn.set(true);
    }

    /// For a step that was owed.
    fn note_owed_step(&self) {
        self.margin.update(|margin| Margin { steps: margin.steps.saturating_sub(1), ..margin });
        self.may_be_overdrawn.set(true);
    }

    fn all_debts(&self) -> Owed {
        let add = |sum: Owed, own: Owed| Owed { chunks: sum.chunks + own.chunks, leaves: sum.leaves + own.leaves };
        self.debts.borrow().values().filter_map(Weak::upgrade).map(|debt| debt.owed()).fold(Owed::default(), add)
    }

    pub fn spare_beside(&self, debts: Owed) -> i64 {
        let Owed { mut chunks, mut leaves } = debts;
        for account in self.all.borrow().values() {
            let size = self.maps.size(account.map);
            let placed = self.held(account) + account.claimed.get();
            let owed = account.allowance.get().max(self.used(account)).saturating_sub(placed);
            let all_leaves = account.chunks.get().div_ceil(ENTRIES);
            let owed_leaves = match account.needs_all_leaves.get() {
                true => all_leaves.saturating_sub(size.leaves),
                false => owed.min((all_leaves - account.in_extents.get() / ENTRIES).saturating_sub(size.leaves)),
            };
            (chunks, leaves) = (chunks + owed, leaves + owed_leaves);
        }
        let for_leaves = leaves.saturating_sub(self.maps.free_leaves()).div_ceil(ENTRIES);
        self.chunks.free() - (chunks + 2 * for_leaves.max(self.owed_for_stamps())) as i64
    }

    /// The chunks that the map area must gain, in each copy, to have a stamp for every band.
    pub fn owed_for_stamps(&self) -> u64 {
        let catalog = self.labels.catalog.borrow();
        let needed = (catalog.next_address / BAND_BYTES).div_ceil(Stamp::A_CHUNK);
        needed.saturating_sub(extents::total_bytes(&catalog.map_area[0]) / CHUNK_BYTES)
    }

    /// Makes a change, and has `undo` take it back if the pool could then not keep its word.
    pub fn afford(&self, change: impl FnOnce(), undo: impl FnOnce()) -> Result {
        let before = self.spare();
        change();
        let after = self.spare();
        if after >= before.min(0) {
            return Ok(());
        }
        undo();
        Err(self.refusal(before, before - after))
    }

    /// Like [`Accounts::afford`], for a change that takes that many chunks. What is owed is never refused.
    pub fn grant(&self, claimant: Claimant, chunks: u64, change: impl FnOnce(), undo: impl FnOnce()) -> Result {
        match claimant {
            Claimant::Owed if chunks > 1 => self.note_debt(),
            Claimant::Owed => self.note_owed_step(),
            Claimant::Spare if chunks <= 1 && self.spend_step() => {}
            Claimant::Spare => return self.afford(change, undo),
        }
        change();
        Ok(())
    }

    /// Whether a leaf that belongs to no account may be taken.
    pub fn grant_leaf(&self, claimant: Claimant) -> Result {
        if claimant == Claimant::Owed {
            self.note_owed_step();
            return Ok(());
        }
        if self.spend_step() {
            return Ok(());
        }
        let debts = self.all_debts();
        let [before, after] = [0, 1].map(|more| self.spare_beside(Owed { leaves: debts.leaves + more, ..debts }));
        if after >= before.min(0) { Ok(()) } else { Err(self.refusal(before, before - after)) }
    }

    #[inline]
    pub fn is_overdrawn(&self) -> bool {
        self.may_be_overdrawn.update(|may_be| may_be && !self.spend_step() && self.spare() < 0);
        self.may_be_overdrawn.get()
    }

    pub fn refusal(&self, free: i64, needed: i64) -> Error {
        let [free, needed] = [free, needed].map(|chunks| chunks.max(0) as u64 * CHUNK_BYTES);
        let name = &self.labels.catalog.borrow().name;
        ErrorKind::NotEnoughSpace
            .because(format_args!("the pool {name} has {free} bytes free, and this needs {needed} bytes"))
    }
}
