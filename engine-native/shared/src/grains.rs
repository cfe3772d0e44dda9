//! Whose each grain of a shared SSD is, in RAM, and which pages of its table lag behind that.
//!
//! Data is placed from the SSD's start and metadata from its end, so that a segment's grains mostly lie in a row.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hotblock_block::{PAGE_BYTES, SECTOR_BYTES};
use hotblock_format::MOST_SLICES;
use hotblock_format::grain_table::{ENTRIES_A_SECTOR, Owner};

pub(crate) const SECTORS_A_PAGE: usize = (PAGE_BYTES / SECTOR_BYTES) as usize;
pub(crate) const ENTRIES_A_PAGE: usize = ENTRIES_A_SECTOR * SECTORS_A_PAGE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Data,
    Metadata,
}

/// What data leaves free of so many grains, for journals to grow into until the balancer has made up for that.
pub(crate) fn reserve(grains: u32) -> u32 {
    (grains / 16).clamp(48, 2048 + grains / 256)
}

#[derive(Default)]
pub(crate) struct Grains {
    owners: Vec<Owner>,
    /// A bit for each. A grain may be taken and have no owner: by the table, or on its way to a slice.
    free: Vec<u64>,
    taken: u32,
    /// The words at which the searches go on.
    rovers: [usize; 2],
    /// By the slices' numbers.
    held: Vec<u32>,
    /// The grains of the slices that are not open, in the order of their positions.
    closed: BTreeMap<u32, Vec<u32>>,
    /// How many may be taken. After the cache has shrunk, that is fewer than there are.
    pub quota: u32,
    pub unsaved_pages: BTreeSet<usize>,
    /// Rises with each change of an owner.
    pub changes: u64,
}

impl Grains {
    pub fn len(&self) -> u32 {
        self.owners.len() as u32
    }

    /// Adds grains, which are taken until they are given back.
    pub fn extend(&mut self, len: u32) {
        self.taken += len - self.len();
        self.owners.resize(len as usize, Owner::default());
        self.free.resize(len.div_ceil(64) as usize, 0);
        self.held.resize(MOST_SLICES + 1, 0);
    }

    pub fn taken(&self) -> u32 {
        self.taken
    }

    pub fn held(&self, slice: u32) -> u32 {
        self.held[slice as usize]
    }

    /// How many more may hold data. Below zero, tenants must give some back.
    pub fn available(&self) -> i64 {
        let quota = self.quota.min(self.len());
        i64::from(quota) - i64::from(reserve(quota)) - i64::from(self.taken)
    }

    pub fn is_short(&self) -> bool {
        self.len() - self.taken < reserve(self.quota.min(self.len())) / 4
    }

    pub fn owners(&self, grains: Range<usize>) -> &[Owner] {
        &self.owners[grains.start.min(self.owners.len())..grains.end.min(self.owners.len())]
    }

    /// Takes a free grain, which has no owner yet.
    pub fn take(&mut self, purpose: Use) -> Option<u32> {
        let (words, rover) = (self.free.len(), &mut self.rovers[purpose as usize]);
        let place = |step: usize| if purpose == Use::Data { step } else { words - 1 - step };
        let mut steps = (*rover..words).chain(0..*rover).filter(|_| (self.taken as usize) < self.owners.len());
        *rover = steps.find(|step| self.free[place(*step)] != 0)?;
        let word = &mut self.free[place(*rover)];
        let bit = if purpose == Use::Data { word.trailing_zeros() } else { word.ilog2() };
        *word ^= 1 << bit;
        self.taken += 1;
        Some(place(*rover) as u32 * 64 + bit)
    }

    /// For a grain that is taken.
    pub fn assign(&mut self, grain: u32, owner: Owner) {
        let old = std::mem::replace(&mut self.owners[grain as usize], owner);
        if old != owner {
            self.held[old.slice as usize] -= u32::from(old.slice != 0);
            self.held[owner.slice as usize] += u32::from(owner.slice != 0);
            self.unsaved_pages.insert(grain as usize / ENTRIES_A_PAGE);
            self.changes += 1;
        }
    }

    pub fn give_back(&mut self, grain: u32) {
        self.assign(grain, Owner::default());
        let (word, bit) = (grain as usize / 64, 1 << (grain % 64));
        assert!(self.free[word] & bit == 0, "a grain was freed twice");
        self.free[word] |= bit;
        self.taken -= 1;
        let from_the_end = self.free.len() - 1 - word;
        // Metadata comes and goes all the time, and should not wander over the whole SSD.
        self.rovers[Use::Metadata as usize] = self.rovers[Use::Metadata as usize].min(from_the_end);
    }

    /// For what the table's sectors say, before [`Grains::index`].
    pub fn restore(&mut self, first: usize, owners: impl Iterator<Item = Owner>) {
        self.owners.iter_mut().skip(first).zip(owners).for_each(|(own, owner)| *own = owner);
    }

    /// Frees all grains but the table's own and those of the `slices`. A crash may have left two grains at one position,
    /// and then the one whose sector has the higher of the `versions` is the later.
    pub fn index(&mut self, table: &BTreeSet<u32>, slices: &BTreeSet<u32>, versions: &[u64]) {
        let mut lists = vec![None; MOST_SLICES + 1];
        slices.iter().for_each(|slice| lists[*slice as usize] = Some(Vec::new()));
        let mut own = table.iter().copied().peekable();
        for grain in 0..self.len() {
            let (slice, is_own) = (self.owners[grain as usize].slice as usize, own.next_if_eq(&grain).is_some());
            if let Some(list) = lists.get_mut(slice).and_then(Option::as_mut).filter(|_| !is_own) {
                list.push(grain);
                self.held[slice] += 1;
                continue;
            }
            if std::mem::take(&mut self.owners[grain as usize]) != Owner::default() {
                self.unsaved_pages.insert(grain as usize / ENTRIES_A_PAGE);
            }
            if !is_own {
                self.give_back(grain);
            }
        }
        for (slice, mut list) in (0..).zip(lists).filter_map(|(slice, list)| Some((slice, list?))) {
            let (owners, mut earlier) = (&self.owners, Vec::new());
            let version = |grain: u32| versions[grain as usize / ENTRIES_A_SECTOR];
            list.sort_by_key(|grain| (owners[*grain as usize].position, std::cmp::Reverse(version(*grain))));
            list.dedup_by(|next, kept| {
                let is_earlier = owners[*next as usize].position == owners[*kept as usize].position;
                earlier.extend(is_earlier.then_some(*next));
                is_earlier
            });
            earlier.into_iter().for_each(|grain| self.give_back(grain));
            self.closed.insert(slice, list);
        }
    }

    /// Returns a slice's positions, in order, each with its grain. Nothing if it is open already.
    pub fn open(&mut self, slice: u32) -> Option<Vec<(u32, u32)>> {
        let grains = self.closed.remove(&slice)?;
        Some(grains.into_iter().map(|grain| (self.owners[grain as usize].position, grain)).collect())
    }

    /// Its grains are in the order of their positions.
    pub fn close(&mut self, slice: u32, grains: Vec<u32>) {
        self.closed.insert(slice, grains);
    }

    /// For a slice that is closed, and in no label.
    pub fn remove(&mut self, slice: u32) {
        self.closed.remove(&slice).into_iter().flatten().for_each(|grain| self.give_back(grain));
    }
}
