//! The virtual disks' maps: which leaves there are, in RAM, and their entries, in the tables. A free leaf is all zeros.

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::Ranges;
use hotblock_format::table::{self, ENTRIES, LeafEntry, LeafSums, PAGES_A_CHUNK, PageId, WORDS, Words};
use hotblock_rt::join_all;

use crate::metadata::log::Transaction;
use crate::metadata::tables::{Page, Tables};

const DIRECTORIES_AT_ONCE: usize = 256;

/// A map's number, and the leaf's in it.
type Key = (u32, u64);

#[derive(Clone, Copy)]
struct Leaf {
    /// Its page of the map area.
    page: u32,
    sums: LeafSums,
    /// It stays while it has entries or holders.
    holders: u16,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MapSize {
    pub entries: u64,
    pub leaves: u64,
    pub pages: u64,
    pub empty_pages: u64,
}

pub(crate) struct Maps {
    tables: Rc<Tables>,
    leaves: RefCell<BTreeMap<Key, Leaf>>,
    sizes: RefCell<BTreeMap<u32, MapSize>>,
    free_pages: RefCell<Ranges>,
    free_count: Cell<u64>,
    /// Those of which neither copy could be read, the last time that was tried.
    pub lost: RefCell<BTreeSet<Key>>,
}

/// A leaf in RAM. Chunks are counted from the virtual disk's start.
pub(crate) struct HeldLeaf {
    maps: Rc<Maps>,
    key: Key,
    page: Option<Rc<Page>>,
}

/// A leaf that no map has yet, in RAM. It is free again unless it is assigned.
pub(crate) struct FreeLeaf {
    maps: Rc<Maps>,
    number: Option<u32>,
    page: Option<Rc<Page>>,
}

fn entry_in(page: &Page, chunk: u64) -> Option<u64> {
    table::chunk_address(&page.words.borrow()[4 * (chunk % ENTRIES) as usize..])
}

impl Maps {
    pub fn new(tables: &Rc<Tables>) -> Self {
        let (leaves, sizes, free_pages, free_count, lost) = Default::default();
        Self { tables: Rc::clone(tables), leaves, sizes, free_pages, free_count, lost }
    }

    /// Reads the directories of some chunks of the map area.
    pub async fn load(&self, chunks: Range<u64>) -> Result {
        let directories: Vec<_> = chunks.map(|chunk| chunk * PAGES_A_CHUNK).collect();
        for batch in directories.chunks(DIRECTORIES_AT_ONCE) {
            for (&directory, page) in
                batch.iter().zip(join_all(batch.iter().map(|&number| self.tables.pin_map(number))).await)
            {
                let entries: Vec<_> = page?.words.borrow().chunks(4).map(LeafEntry::decode).collect();
                (directory + 1..).zip(entries).try_for_each(|(page, entry)| self.take_up(page, entry))?;
            }
        }
        Ok(())
    }

    fn take_up(&self, page: u64, entry: LeafEntry) -> Result {
        if entry.sums.entries == 0 {
            self.free(page);
            return Ok(());
        }
        let leaf = Leaf { page: page as u32, sums: entry.sums, holders: 0 };
        if u64::from(entry.sums.entries) > ENTRIES
            || entry.sums.empty_pages > entry.sums.pages
            || (entry.number > u32::MAX.into() && entry.sums.pages == 0)
            || self.leaves.borrow_mut().insert((entry.map, entry.number), leaf).is_some()
        {
            return Err(ErrorKind::DamagedMetadata
                .because(format_args!("the pool's maps have an impossible entry for page {page}")));
        }
        self.resize(entry.map, LeafSums::default(), entry.sums, 1);
        Ok(())
    }

    /// For chunks of the map area that have just been made.
    pub fn add_empty(&self, chunks: Range<u64>) {
        chunks
            .flat_map(|chunk| (1..=ENTRIES).map(move |leaf| chunk * PAGES_A_CHUNK + leaf))
            .for_each(|page| self.free(page));
    }

    fn free(&self, page: u64) {
        self.free_pages.borrow_mut().insert(page..page + 1);
        self.free_count.update(|count| count + 1);
    }

    fn resize(&self, map: u32, old: LeafSums, new: LeafSums, leaves: i64) {
        let sizes = &mut *self.sizes.borrow_mut();
        let size = sizes.entry(map).or_default();
        *size = MapSize {
            entries: size.entries + u64::from(new.entries) - u64::from(old.entries),
            leaves: size.leaves.saturating_add_signed(leaves),
            pages: size.pages + u64::from(new.pages) - u64::from(old.pages),
            empty_pages: size.empty_pages + u64::from(new.empty_pages) - u64::from(old.empty_pages),
        };
        if size.leaves == 0 {
            sizes.remove(&map);
        }
    }

    pub fn free_leaves(&self) -> u64 {
        self.free_count.get()
    }

    #[inline]
    pub fn size(&self, map: u32) -> MapSize {
        self.sizes.borrow().get(&map).copied().unwrap_or_default()
    }

    /// Those that have a leaf.
    pub fn numbers(&self) -> Vec<u32> {
        self.sizes.borrow().keys().copied().collect()
    }

    /// The first leaf of a map from this one on.
    #[inline]
    pub fn next_leaf(&self, map: u32, from: u64) -> Option<u64> {
        self.leaves.borrow().range((map, from)..=(map, u64::MAX)).next().map(|((_, number), _)| *number)
    }

    /// The last leaf of a map up to this one.
    #[inline]
    pub fn last_leaf(&self, map: u32, to: u64) -> Option<u64> {
        self.leaves.borrow().range((map, 0)..=(map, to)).next_back().map(|((_, number), _)| *number)
    }

    /// Nothing if the map has no such leaf.
    pub fn sums(&self, map: u32, number: u64) -> Option<LeafSums> {
        self.leaves.borrow().get(&(map, number)).map(|leaf| leaf.sums)
    }

    pub fn is_in_memory(&self, map: u32, number: u64) -> bool {
        self.leaves
            .borrow()
            .get(&(map, number))
            .is_some_and(|it| self.tables.cached(PageId::Map(it.page.into())).is_some())
    }

    /// A chunk's entry, if that can be told without the disks.
    #[inline]
    pub fn peek(&self, map: u32, chunk: u64) -> Option<Option<u64>> {
        let Some(leaf) = self.leaves.borrow().get(&(map, chunk / ENTRIES)).copied() else { return Some(None) };
        self.tables.cached(PageId::Map(leaf.page.into())).map(|page| entry_in(&page, chunk))
    }

    #[inline]
    pub async fn address_of(self: &Rc<Self>, map: u32, chunk: u64) -> Result<Option<u64>> {
        match self.peek(map, chunk) {
            Some(entry) => Ok(entry),
            None => Ok(Box::pin(self.hold(map, chunk / ENTRIES)).await?.and_then(|leaf| leaf.get(chunk))),
        }
    }

    /// Nothing if the map has no such leaf.
    pub async fn hold(self: &Rc<Self>, map: u32, number: u64) -> Result<Option<HeldLeaf>> {
        let key = (map, number);
        let Some(page) = self.leaves.borrow_mut().get_mut(&key).map(|leaf| (leaf.holders += 1, leaf.page).1) else {
            return Ok(None);
        };
        let mut held = HeldLeaf { maps: Rc::clone(self), key, page: None };
        let pinned = self.tables.pin_map(page.into()).await;
        match &pinned {
            Ok(_) => _ = self.lost.borrow_mut().remove(&key),
            Err(error) if error.kind == ErrorKind::DamagedMetadata => _ = self.lost.borrow_mut().insert(key),
            Err(_) => {}
        }
        held.page = Some(pinned?);
        Ok(Some(held))
    }

    /// Nothing if that takes a free leaf, and there is none.
    pub async fn hold_or_make(self: &Rc<Self>, map: u32, number: u64) -> Result<Option<HeldLeaf>> {
        loop {
            let is_new = self.sums(map, number).is_none();
            if is_new {
                let Some(page) = self.take_page() else { return Ok(None) };
                self.enlist((map, number), page, 0);
            }
            match self.hold(map, number).await {
                Err(error)
                    if is_new && error.kind == ErrorKind::DamagedMetadata && self.sums(map, number).is_none() => {}
                held => return held,
            }
        }
    }

    /// Nothing if there is none. A free page that turns out to be lost is not used again.
    pub async fn take_free(self: &Rc<Self>) -> Result<Option<FreeLeaf>> {
        while let Some(number) = self.take_page() {
            let mut free = FreeLeaf { maps: Rc::clone(self), number: Some(number), page: None };
            match self.tables.pin_map(number.into()).await {
                Err(error) if error.kind == ErrorKind::DamagedMetadata => free.number = None,
                page => {
                    free.page = Some(page?);
                    return Ok(Some(free));
                }
            }
        }
        Ok(None)
    }

    fn take_page(&self) -> Option<u32> {
        let page = self.free_pages.borrow().iter().next()?.start;
        self.free_pages.borrow_mut().remove(&(page..page + 1));
        self.free_count.update(|count| count - 1);
        Some(page as u32)
    }

    fn enlist(&self, key: Key, page: u32, holders: u16) {
        let other = self.leaves.borrow_mut().insert(key, Leaf { page, sums: LeafSums::default(), holders });
        assert!(other.is_none(), "a map has each leaf once");
        self.resize(key.0, LeafSums::default(), LeafSums::default(), 1);
    }
}

impl FreeLeaf {
    pub fn assign(mut self, map: u32, number: u64) -> HeldLeaf {
        self.number.take().into_iter().for_each(|page| self.maps.enlist((map, number), page, 1));
        HeldLeaf { maps: Rc::clone(&self.maps), key: (map, number), page: self.page.take() }
    }
}

impl Drop for FreeLeaf {
    fn drop(&mut self) {
        self.number.into_iter().for_each(|page| self.maps.free(page.into()));
    }
}

impl HeldLeaf {
    pub fn number(&self) -> u64 {
        self.key.1
    }

    fn listed(&self) -> Leaf {
        self.maps.leaves.borrow()[&self.key]
    }

    pub fn words(&self) -> Ref<'_, Words> {
        self.page.as_ref().expect("a leaf that is held is in RAM").words.borrow()
    }

    pub fn write(&self, first: usize, words: Vec<u32>, transaction: &mut Transaction) {
        self.maps.tables.set(PageId::Map(self.listed().page.into()), first, words, transaction);
    }

    /// Has its directory say so.
    pub fn set_sums(&self, sums: LeafSums, transaction: &mut Transaction) {
        let (maps, (map, number), old) = (&self.maps, self.key, self.listed());
        maps.leaves.borrow_mut().insert(self.key, Leaf { sums, ..old });
        maps.resize(map, old.sums, sums, 0);
        let (page, place) = (u64::from(old.page), u64::from(old.page) % PAGES_A_CHUNK);
        let entry = LeafEntry { map, number, sums }.encode();
        maps.tables.set(PageId::Map(page - place), 4 * (place - 1) as usize, entry.into(), transaction);
    }

    /// Whether its entries are chunks, and not runs or bits.
    pub fn has_chunks(&self) -> bool {
        self.listed().sums.pages == 0
    }

    /// For one that has no chunks.
    pub fn clear(&self, transaction: &mut Transaction) {
        self.write(0, vec![0; WORDS], transaction);
        self.set_sums(LeafSums::default(), transaction);
    }

    pub fn chunks(&self) -> Range<u64> {
        self.key.1 * ENTRIES..(self.key.1 + 1) * ENTRIES
    }

    /// As its directory has it.
    pub fn count(&self) -> u64 {
        self.listed().sums.entries.into()
    }

    pub fn get(&self, chunk: u64) -> Option<u64> {
        entry_in(self.page.as_ref()?, chunk)
    }

    /// Each chunk that it has, with its address.
    pub fn entries(&self) -> Vec<(u64, u64)> {
        self.chunks().filter_map(|chunk| Some((chunk, self.get(chunk)?))).collect()
    }

    pub fn set(&self, chunk: u64, address: Option<u64>, transaction: &mut Transaction) {
        let gain = i8::from(address.is_some()) - i8::from(self.get(chunk).is_some());
        let entries = self.listed().sums.entries.saturating_add_signed(gain);
        self.write(4 * (chunk % ENTRIES) as usize, table::chunk_entry(address).into(), transaction);
        self.set_sums(LeafSums { entries, ..LeafSums::default() }, transaction);
    }
}

impl Drop for HeldLeaf {
    /// A free page that turns out to be lost is not used again.
    fn drop(&mut self) {
        let (maps, leaves) = (&self.maps, &mut *self.maps.leaves.borrow_mut());
        let Some(leaf) = leaves.get_mut(&self.key) else { return };
        leaf.holders -= 1;
        if leaf.holders == 0 && leaf.sums.entries == 0 {
            if !maps.lost.borrow_mut().remove(&self.key) {
                maps.free(leaf.page.into());
            }
            leaves.remove(&self.key);
            maps.resize(self.key.0, LeafSums::default(), LeafSums::default(), -1);
        }
    }
}
