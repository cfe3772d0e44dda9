//! A thin volume of single pages, with a bit for each that a run names.
//!
//! New pages follow each other in fresh chunks. Only when the pool can spare none are freed pages used again, and then
//! only after a commit, since a crash could bring back the runs that named them.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Device, Op, PAGE_BYTES, Result, ZeroMode, align_out};
use hotblock_format::table::{ENTRIES, LeafSums, PAGES_A_CHUNK, WORDS};
use hotblock_format::{HistoryRecord, LARGEST_DISK_BYTES, Ranges, VirtualDiskRecord};
use hotblock_rt::{Semaphore, try_all};

use super::appender::Appender;
use super::bytes_of;
use crate::PAGE;
use crate::metadata::log::Transaction;
use crate::space::accounts::Claimant;
use crate::space::maps::HeldLeaf;
use crate::space::volume::Volume;

const PAGES_A_BITMAP: u64 = 32 * WORDS as u64;
/// Of the volume's map.
const PAGES_A_LEAF: u64 = ENTRIES * PAGES_A_CHUNK;
const WORDS_A_CHUNK: usize = PAGES_A_CHUNK as usize / 32;
/// Bounds a transaction.
const MOST_PAGES_A_MARK: u64 = 2048;

const _: () = assert!(PAGES_A_LEAF == 2 * PAGES_A_BITMAP);

pub(crate) struct Heap {
    pub volume: Rc<Volume>,
    /// The number of the map of bits.
    pub(super) usage: u32,
    /// Free pages that are given out next, and those that have been but have no bit yet.
    open: RefCell<Ranges>,
    lent: RefCell<Ranges>,
    /// The chunk after the last fresh one.
    next_chunk: Cell<u64>,
    /// Held while chunks are opened or given back.
    turn: Semaphore,
    appender: Appender,
}

/// Pages that nobody else is given while it lives.
pub(super) struct Lease<'a> {
    heap: &'a Heap,
    pub pages: Range<u64>,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.heap.lent.borrow_mut().remove(&self.pages);
    }
}

fn pages_of_chunk(chunk: u64) -> Range<u64> {
    chunk * PAGES_A_CHUNK..(chunk + 1) * PAGES_A_CHUNK
}

fn bits_of(bitmap: &Option<HeldLeaf>, chunk: u64) -> [u32; WORDS_A_CHUNK] {
    let first = (chunk * PAGES_A_CHUNK % PAGES_A_BITMAP / 32) as usize;
    std::array::from_fn(|word| bitmap.as_ref().map_or(0, |bitmap| bitmap.words()[first + word]))
}

impl Heap {
    pub(super) fn new(home: &Volume, history: &HistoryRecord) -> Self {
        let blank = VirtualDiskRecord::new(home.id, String::new(), LARGEST_DISK_BYTES);
        let volume = Volume::new(&home.areas, &VirtualDiskRecord { map: history.heap, thin: true, ..blank });
        let (open, lent, next_chunk, turn, appender) = Default::default();
        Self { volume, usage: history.heap_usage, open, lent, next_chunk, turn, appender }
    }

    pub(super) fn used_pages(&self) -> u64 {
        self.volume.maps().size(self.usage).pages
    }

    /// In the chunks that it has, or is sure to get.
    pub(super) fn free_pages(&self) -> u64 {
        let lent: u64 = self.lent.borrow().iter().map(|pages| pages.end - pages.start).sum();
        (self.volume.used_bytes() / PAGE_BYTES).saturating_sub(self.used_pages() + lent)
    }

    /// Writes whole pages to free ones, which an edit must then take.
    pub(super) async fn append(&self, mut from: &[u8], claimant: Claimant) -> Result<Vec<Lease<'_>>> {
        let (mut leases, mut left) = (Vec::<Lease>::new(), (from.len() / PAGE) as u64);
        while left > 0 {
            let pages = self.lend(left, claimant).await?;
            left -= pages.end - pages.start;
            match leases.last_mut().filter(|last| last.pages.end == pages.start) {
                Some(last) => last.pages.end = pages.end,
                None => leases.push(Lease { heap: self, pages }),
            }
        }
        try_all(leases.iter().map(|lease| {
            let bytes = bytes_of(&lease.pages);
            let part = from.split_off(..crate::length(&bytes)).unwrap_or_default();
            Op::new(self.appender.write(&*self.volume, bytes.start, part))
        }))
        .await?;
        Ok(leases)
    }

    async fn lend(&self, most: u64, claimant: Claimant) -> Result<Range<u64>> {
        let pages = loop {
            if let Some(run) = self.open.borrow().iter().next() {
                break run.start..run.end.min(run.start + most);
            }
            let _turn = self.turn.acquire().await;
            if self.open.borrow().is_empty() {
                self.open_more(claimant).await?;
            }
        };
        self.take_open(pages, claimant)
    }

    /// That many pages in a row, if they are at hand and nobody else has any.
    pub(super) fn lend_alone(&self, count: u64, claimant: Claimant) -> Option<Lease<'_>> {
        let run = self
            .open
            .borrow()
            .iter()
            .next()
            .filter(|run| run.end - run.start >= count && self.lent.borrow().is_empty())?;
        self.take_open(run.start..run.start + count, claimant).ok().map(|pages| Lease { heap: self, pages })
    }

    fn take_open(&self, pages: Range<u64>, claimant: Claimant) -> Result<Range<u64>> {
        let lent = &self.lent;
        let (change, undo) = (|| lent.borrow_mut().insert(pages.clone()), || lent.borrow_mut().remove(&pages));
        self.volume.accounts.grant(claimant, (pages.end - pages.start).div_ceil(PAGES_A_CHUNK), change, undo)?;
        self.open.borrow_mut().remove(&pages);
        Ok(pages)
    }

    async fn open_more(&self, claimant: Claimant) -> Result {
        if self.open_fresh_chunk(Claimant::Spare).is_ok() {
            return Ok(());
        }
        let freed = self.find_freed().await?;
        if freed.is_empty() {
            return self.open_fresh_chunk(claimant);
        }
        Barrier::HeapReuse.wait(self.volume.store.log.commit()).await?;
        self.open.replace(freed);
        Ok(())
    }

    /// Chunks are numbered from the start of a leaf that nothing uses, so the numbers are used again too.
    fn open_fresh_chunk(&self, claimant: Claimant) -> Result {
        let (volume, mut chunk) = (&self.volume, self.next_chunk.get());
        let promised = &volume.account.promised;
        if chunk.is_multiple_of(ENTRIES) {
            let is_unused = |leaf: &u64| {
                volume.maps().sums(volume.account.map, *leaf).is_none()
                    && promised.borrow().range(leaf * ENTRIES..(leaf + 1) * ENTRIES).next().is_none()
                    && !self.lent.borrow().overlaps(&(leaf * PAGES_A_LEAF..(leaf + 1) * PAGES_A_LEAF))
            };
            chunk = (0..).find(is_unused).unwrap_or_default() * ENTRIES;
        }
        let (change, undo) = (|| _ = promised.borrow_mut().insert(chunk), || _ = promised.borrow_mut().remove(&chunk));
        volume.accounts.grant(claimant, 1, change, undo)?;
        self.next_chunk.set(chunk + 1);
        self.open.borrow_mut().insert(pages_of_chunk(chunk));
        Ok(())
    }

    /// The next page comes from a fresh chunk, if there is one.
    pub(super) fn close_open_chunks(&self) {
        self.open.take();
    }

    /// The leaves of its map, each with its count of chunks and the sums of its bits.
    fn leaves(&self) -> impl Iterator<Item = (u64, u64, [LeafSums; 2])> {
        let (maps, map) = (self.volume.maps(), self.volume.account.map);
        std::iter::successors(maps.next_leaf(map, 0), move |leaf| maps.next_leaf(map, leaf + 1)).map(move |leaf| {
            let bits = [0, 1].map(|half| maps.sums(self.usage, 2 * leaf + half).unwrap_or_default());
            (leaf, maps.sums(map, leaf).unwrap_or_default().entries.into(), bits)
        })
    }

    /// The chunks of one leaf, with their bits as they are when this returns.
    pub(super) async fn chunks_in(&self, number: u64) -> Result<Vec<(u64, [u32; WORDS_A_CHUNK])>> {
        let maps = self.volume.maps();
        let Some(leaf) = maps.hold(self.volume.account.map, number).await? else { return Ok(Vec::new()) };
        loop {
            let bitmaps = [maps.hold(self.usage, 2 * number).await?, maps.hold(self.usage, 2 * number + 1).await?];
            if (2 * number..).zip(&bitmaps).all(|(own, held)| held.is_some() == maps.sums(self.usage, own).is_some()) {
                let with_bits = |(chunk, _)| (chunk, bits_of(&bitmaps[(2 * chunk / ENTRIES % 2) as usize], chunk));
                return Ok(leaf.entries().into_iter().map(with_bits).collect());
            }
        }
    }

    /// Those of the first leaf that has any.
    async fn find_freed(&self) -> Result<Ranges> {
        let has_room = |(_, chunks, bits): &(u64, u64, [LeafSums; 2])| {
            chunks * PAGES_A_CHUNK > u64::from(bits[0].pages + bits[1].pages)
        };
        let (numbers, mut freed): (Vec<_>, _) = (self.leaves().filter(has_room).collect(), Ranges::default());
        for (number, ..) in numbers {
            for (chunk, bits) in self.chunks_in(number).await? {
                let is_free = |page: &u64| bits[(page % PAGES_A_CHUNK / 32) as usize] >> (page % 32) & 1 == 0;
                pages_of_chunk(chunk).filter(is_free).for_each(|page| freed.insert(page..page + 1));
            }
            self.lent.borrow().iter().for_each(|pages| freed.remove(&pages));
            if !freed.is_empty() {
                break;
            }
        }
        Ok(freed)
    }

    /// Gives the pool back the chunks that hold nothing.
    pub(super) async fn trim(&self) -> Result {
        let has_empty =
            |(_, chunks, bits): &(u64, u64, [LeafSums; 2])| *chunks > u64::from(bits[0].entries + bits[1].entries);
        let is_lent = |chunk: u64| self.lent.borrow().overlaps(&pages_of_chunk(chunk));
        for (number, ..) in self.leaves().filter(has_empty).collect::<Vec<_>>() {
            let _turn = self.turn.acquire().await;
            let chunks = self.chunks_in(number).await?.into_iter();
            let empty = chunks.filter(|(chunk, bits)| *bits == [0; WORDS_A_CHUNK] && !is_lent(*chunk));
            let empty: Ranges = empty.map(|(chunk, _)| pages_of_chunk(chunk)).collect();
            empty.iter().for_each(|pages| self.open.borrow_mut().remove(&pages));
            for pages in empty.iter() {
                self.volume.zero(bytes_of(&pages), ZeroMode::Cheap).await?;
            }
        }
        let is_open = |chunk: u64| self.open.borrow().overlaps(&pages_of_chunk(chunk));
        self.volume.account.promised.borrow_mut().retain(|chunk| is_open(*chunk) || is_lent(*chunk));
        Ok(())
    }

    /// Whether this page's chunk is at most two thirds used, and not being filled.
    pub(super) async fn is_sparse_at(&self, page: u64) -> Result<bool> {
        let bitmap = self.volume.maps().hold(self.usage, page / PAGES_A_BITMAP).await?;
        let used: u32 = bits_of(&bitmap, page / PAGES_A_CHUNK).iter().map(|word| word.count_ones()).sum();
        let chunk = align_out(&(page..page + 1), PAGES_A_CHUNK);
        let is_being_filled = self.open.borrow().overlaps(&chunk) || self.lent.borrow().overlaps(&chunk);
        Ok(3 * u64::from(used) <= 2 * PAGES_A_CHUNK && !is_being_filled)
    }

    /// Makes it if need be.
    pub(super) async fn hold_bitmap(&self, page: u64, claimant: Claimant) -> Result<HeldLeaf> {
        self.volume.areas.hold_leaf(self.usage, page / PAGES_A_BITMAP, claimant).await
    }

    /// How many from this one on one call of [`Heap::mark`] can take.
    pub(super) fn pages_a_mark(page: u64) -> u64 {
        (PAGES_A_BITMAP - page % PAGES_A_BITMAP).min(MOST_PAGES_A_MARK)
    }

    pub(super) fn mark(bitmap: &HeldLeaf, pages: Range<u64>, is_used: bool, transaction: &mut Transaction) {
        let (mut words, first) = (*bitmap.words(), (pages.start % PAGES_A_BITMAP) as usize);
        let bits = first..first + (pages.end - pages.start) as usize;
        for bit in bits.clone() {
            assert_ne!(words[bit / 32] >> (bit % 32) & 1 == 1, is_used, "a page of the heap has one owner");
            words[bit / 32] ^= 1 << (bit % 32);
        }
        bitmap.write(first / 32, words[first / 32..bits.end.div_ceil(32)].into(), transaction);
        let entries = words.chunks(WORDS_A_CHUNK).filter(|bits| *bits != [0; WORDS_A_CHUNK]).count() as u8;
        let pages = words.iter().map(|word| word.count_ones()).sum();
        bitmap.set_sums(LeafSums { entries, pages, empty_pages: 0 }, transaction);
    }
}
