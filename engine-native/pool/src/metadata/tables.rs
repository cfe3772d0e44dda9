//! The checksums and the maps: a bounded number of their pages in RAM, and the changes that the disks' pages lack.
//!
//! A page in RAM has every change. A change needs no page, so an overwrite reads no checksums. A page is read only while it
//! is not in RAM, and written only while it is pinned there, so the two never meet.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{ErrorKind, PAGE_BYTES, Result, split_at_multiples};
use hotblock_format::pool_log::Record;
use hotblock_format::table::{
    ENTRIES, NO_CHECKSUM, PAGES_A_BAND, PAGES_A_CHUNK, PageId, SPAN_BYTES, Stamp, WORDS, Words,
};
use hotblock_rt::{RangeLock, RwLock};

use super::doubt::Doubt;
use super::log::Transaction;
use super::table_pages::TablePages;

/// It stays in RAM while it is held.
pub(crate) struct Page {
    pub words: RefCell<Words>,
    was_used: Cell<bool>,
}

/// For each page, words in the order of their places.
type Changes = BTreeMap<PageId, Vec<(u16, u32)>>;

pub(crate) struct Tables {
    pub pages: TablePages,
    pub doubt: Rc<Doubt>,
    cached: RefCell<BTreeMap<PageId, Rc<Page>>>,
    clock: RefCell<VecDeque<PageId>>,
    pub most_pages: Cell<usize>,
    /// The pages with the bands' stamps, which are few, and stay.
    stamps: RefCell<BTreeMap<u64, Rc<Page>>>,
    /// How many chunks the map area needs, to have a stamp for each band that has been used.
    pub stamp_chunks: Cell<u64>,
    /// Those that the checkpoint under way is to write, and later ones.
    merging: RefCell<Changes>,
    changes: RefCell<Changes>,
    /// Over bands, and over pages of the map area.
    loading: [RangeLock; 2],
    /// Shut for a moment once an area has moved, to see off the reads of its old place.
    pub reads: RwLock,
}

fn overlay(changes: &mut Vec<(u16, u32)>, first: usize, words: &[u32]) {
    let [start, end] =
        [first, first + words.len()].map(|edge| changes.partition_point(|(place, _)| usize::from(*place) < edge));
    changes.splice(start..end, (first as u16..).zip(words.iter().copied()));
}

impl Tables {
    pub fn new(pages: TablePages, doubt: &Rc<Doubt>) -> Self {
        let (cached, clock, most_pages, stamps, merging, changes, loading, reads) = Default::default();
        Self {
            pages,
            doubt: Rc::clone(doubt),
            cached,
            clock,
            most_pages,
            stamps,
            stamp_chunks: Cell::new(1),
            merging,
            changes,
            loading,
            reads,
        }
    }

    #[inline]
    pub fn cached(&self, id: PageId) -> Option<Rc<Page>> {
        self.cached.borrow().get(&id).inspect(|page| page.was_used.set(true)).cloned()
    }

    /// Nothing if the page at this address has none, or it is not in RAM.
    #[inline]
    pub fn checksum(&self, address: u64) -> Option<u32> {
        let (id, place) = (PageId::Checksums(address / SPAN_BYTES), (address % SPAN_BYTES / PAGE_BYTES) as u16);
        let changed = |changes: &RefCell<Changes>| {
            let changes = changes.borrow();
            let words = changes.get(&id)?;
            words.binary_search_by_key(&place, |(own, _)| *own).ok().map(|found| words[found].1)
        };
        let cached = self.cached.borrow().get(&id).map(|page| page.words.borrow()[usize::from(place)]);
        cached.or_else(|| changed(&self.changes)).or_else(|| changed(&self.merging)).filter(|word| *word != NO_CHECKSUM)
    }

    pub fn set(&self, page: PageId, first: usize, words: Vec<u32>, transaction: &mut Transaction) {
        self.apply(page, first, &words);
        transaction.add(&Record::Words { page, first, words });
    }

    pub fn set_checksums(&self, address: u64, mut sums: &[u32], transaction: &mut Transaction) {
        let first = address / PAGE_BYTES;
        for places in split_at_multiples(first..first + sums.len() as u64, WORDS as u64) {
            let words = sums.split_off(..(places.end - places.start) as usize).unwrap_or_default().to_vec();
            self.set(PageId::Checksums(places.start / WORDS as u64), places.start as usize % WORDS, words, transaction);
        }
    }

    /// For a change that the log has.
    pub fn apply(&self, id: PageId, first: usize, words: &[u32]) {
        self.cached
            .borrow()
            .get(&id)
            .inspect(|page| page.words.borrow_mut()[first..][..words.len()].copy_from_slice(words));
        overlay(self.changes.borrow_mut().entry(id).or_default(), first, words);
    }

    /// The checksums of these addresses, as far as they have a place.
    pub async fn pin_checksums(&self, addresses: Range<u64>) -> Result<Vec<Rc<Page>>> {
        let mut pins = Vec::new();
        for numbers in
            split_at_multiples(addresses.start / SPAN_BYTES..addresses.end.div_ceil(SPAN_BYTES), PAGES_A_BAND)
        {
            match self.all_cached(numbers.clone()) {
                Some(pages) => pins.extend(pages),
                None => pins.extend(Box::pin(self.load_checksums(numbers, false)).await?),
            }
        }
        Ok(pins)
    }

    fn all_cached(&self, numbers: Range<u64>) -> Option<Vec<Rc<Page>>> {
        numbers.map(|number| self.cached(PageId::Checksums(number))).collect()
    }

    /// Pages of one band. A `survey`, which must keep checkpoints out, reads them even if they are in RAM.
    pub async fn load_checksums(&self, numbers: Range<u64>, is_survey: bool) -> Result<Vec<Rc<Page>>> {
        let band = numbers.start / PAGES_A_BAND;
        if self.pages.band_place(band).is_none() {
            return Ok(Vec::new());
        }
        let (stamp, _turn) = (self.stamp(band).await?, self.loading[0].lock(band..band + 1).await);
        if let Some(pages) = self.all_cached(numbers.clone()).filter(|_| !is_survey) {
            return Ok(pages);
        }
        let stamp = self.known_stamp(band).unwrap_or(stamp);
        // The seek is the cost, so all of the band comes along while there is room, and for a stream.
        let is_stream = self.cached.borrow().contains_key(&PageId::Checksums(numbers.start.saturating_sub(1)));
        let is_wide = is_stream || self.cached.borrow().len() + PAGES_A_BAND as usize <= self.most_pages.get();
        let read = if is_wide { band * PAGES_A_BAND..(band + 1) * PAGES_A_BAND } else { numbers.clone() };
        let _reading = self.reads.lock_shared().await;
        let Some(place) = self.pages.band_place(band) else { return Ok(Vec::new()) };
        let found = match place.is_blank {
            true => read.clone().map(|_| Some([NO_CHECKSUM; WORDS])).collect(),
            false => self.pages.read_checksums(&place, read.clone(), stamp).await?,
        };
        let mut pins = Vec::new();
        for (number, words) in read.zip(found) {
            let id = PageId::Checksums(number);
            if words.is_none() {
                self.pages.note_bad_copy(id, 0, &place.place, (number % PAGES_A_BAND) as usize);
                if self.cached(id).is_none() {
                    self.doubt.add(number * SPAN_BYTES..(number + 1) * SPAN_BYTES);
                }
            }
            pins.extend(
                Some(self.keep(id, words.unwrap_or([NO_CHECKSUM; WORDS]))).filter(|_| numbers.contains(&number)),
            );
        }
        Ok(pins)
    }

    /// Fails with `DamagedMetadata` if it is lost.
    pub async fn pin_map(&self, number: u64) -> Result<Rc<Page>> {
        if let Some(page) = self.cached(PageId::Map(number)) {
            return Ok(page);
        }
        let _turn = self.loading[1].lock(number..number + 1).await;
        if let Some(page) = self.cached(PageId::Map(number)) {
            return Ok(page);
        }
        let _reading = self.reads.lock_shared().await;
        let found = Box::pin(self.pages.read_map(number..number + 1)).await?.pop().flatten();
        // Without stamps, only their check is lost.
        let words = found.or((number % PAGES_A_CHUNK > ENTRIES).then_some([0; WORDS])).ok_or_else(|| {
            ErrorKind::DamagedMetadata
                .because(format_args!("neither copy of page {number} of the pool's maps can be read"))
        })?;
        Ok(self.keep(PageId::Map(number), words))
    }

    /// Reads a chunk of the map area, to have bad copies written again. The caller keeps checkpoints out.
    pub async fn survey_map(&self, chunk: u64) -> Result {
        let numbers = chunk * PAGES_A_CHUNK..(chunk + 1) * PAGES_A_CHUNK;
        let (found, places) = (self.pages.read_map(numbers.clone()).await?, self.pages.map_places(&numbers));
        for (number, _) in numbers.zip(found).filter(|(_, words)| words.is_none()) {
            let (id, page) = (PageId::Map(number), number % PAGES_A_CHUNK);
            if let Some([place, _]) = places.as_ref().filter(|_| page > ENTRIES || self.cached(id).is_some()) {
                self.pages.note_bad_copy(id, 0, place, page as usize);
            }
        }
        Ok(())
    }

    /// What RAM has already is at least as new.
    fn keep(&self, id: PageId, mut words: Words) -> Rc<Page> {
        if let Some(page) = self.cached(id) {
            return page;
        }
        for changes in [&self.merging, &self.changes] {
            changes.borrow().get(&id).into_iter().flatten().for_each(|&(place, word)| words[usize::from(place)] = word);
        }
        let (cached, clock) = (&mut *self.cached.borrow_mut(), &mut *self.clock.borrow_mut());
        for _ in 0..2 * clock.len() {
            let Some(oldest) = (cached.len() >= self.most_pages.get()).then(|| clock.pop_front()).flatten() else {
                break;
            };
            if cached[&oldest].was_used.take() || Rc::strong_count(&cached[&oldest]) > 1 {
                clock.push_back(oldest);
            } else {
                cached.remove(&oldest);
            }
        }
        let page = Rc::new(Page { words: RefCell::new(words), was_used: Cell::new(false) });
        cached.insert(id, Rc::clone(&page));
        clock.push_back(id);
        page
    }

    /// The one that a band's checksums were last written with.
    pub async fn stamp(&self, band: u64) -> Result<Stamp> {
        let (number, _) = Stamp::place(band);
        if number >= self.pages.map_pages() {
            self.stamp_chunks.update(|chunks| chunks.max(number / PAGES_A_CHUNK + 1));
            self.doubt.has_work.ring();
        } else if self.known_stamp(band).is_none() {
            let page = self.pin_map(number).await?;
            self.stamps.borrow_mut().insert(number, page);
        }
        Ok(self.known_stamp(band).unwrap_or_default())
    }

    pub fn known_stamp(&self, band: u64) -> Option<Stamp> {
        let (number, word) = Stamp::place(band);
        self.stamps.borrow().get(&number).map(|page| Stamp::in_word(band, page.words.borrow()[word]))
    }

    /// Once both copies of the band have it. It needs no log, since it may be behind. The checkpoint under way writes it.
    pub fn set_stamp(&self, band: u64, stamp: Stamp) {
        let (number, word) = Stamp::place(band);
        if let Some(page) = self.stamps.borrow().get(&number) {
            let word = &mut page.words.borrow_mut()[word];
            *word = stamp.put_into(band, *word);
            self.merging.borrow_mut().entry(PageId::Map(number)).or_default();
        }
    }

    /// Gives the checkpoint every page that has changed, or has a bad copy.
    pub fn begin_merging(&self) {
        let merging = &mut *self.merging.borrow_mut();
        for (id, words) in self.changes.take() {
            match merging.get_mut(&id) {
                Some(older) => words.iter().for_each(|&(place, word)| overlay(older, place.into(), &[word])),
                None => drop(merging.insert(id, words)),
            }
        }
        self.pages.weak.borrow().iter().for_each(|(id, _)| _ = merging.entry(*id).or_default());
    }

    /// The first of those from this one on. Checksums come before the map area.
    pub fn next_to_merge(&self, from: PageId) -> Option<PageId> {
        self.merging.borrow().range(from..).next().map(|(id, _)| *id)
    }

    /// All that the disks' copies of a page lack: runs of words, each with its place.
    pub fn changes_to(&self, id: PageId) -> Vec<(usize, Vec<u32>)> {
        let layers =
            [&self.merging, &self.changes].map(|changes| changes.borrow().get(&id).cloned().unwrap_or_default());
        let words: Vec<_> = layers.into_iter().flatten().collect::<BTreeMap<_, _>>().into_iter().collect();
        words
            .chunk_by(|a, b| a.0 + 1 == b.0)
            .map(|run| (run[0].0.into(), run.iter().map(|(_, word)| *word).collect()))
            .collect()
    }

    pub fn end_merging(&self, id: PageId) {
        self.merging.borrow_mut().remove(&id);
        [false, true].iter().for_each(|&copy| _ = self.pages.weak.borrow_mut().remove(&(id, copy)));
    }
}
