//! Makes a volume's unwritten space read as zeros, so that a virtual disk of any size is ready at once.
//!
//! - A chunk's first write fills the rest of the chunk with zeros, and only then sets its bit.
//! - A set bit reaches the disks only after a flush has made that write durable. Otherwise a power
//!   cut could reveal what the disks held before: another virtual disk's data.
//! - Zeroing whole chunks only clears their bits.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{
    Barrier, Buffer, Device, Effort, ErrorKind, GIB, Op, PAGE_BYTES, Prior, Result, Stretch, align_down, align_out,
    split_at_multiples,
};
use hotblock_format::PoolId;
use hotblock_format::chunk_map::{self, CHUNK_BYTES, CHUNKS_A_PAGE, WORDS_A_PAGE};
use hotblock_raid::Usage;
use hotblock_rt::{RangeLock, SharedRun, Tasks, next_turn, overlap, try_all};

use crate::labels::Labels;
use crate::sections::Sections;

const PAGE: usize = PAGE_BYTES as usize;
const PAGES_A_BATCH: usize = 256;
/// Bounds the time that zeroing keeps the loop.
const ZEROED_A_TURN: u64 = 1024 * GIB;
/// A host that seldom flushes still keeps its writes if the service is killed.
const SAVE_AFTER: Duration = Duration::from_millis(500);

pub(crate) struct Provisioned {
    volume: Rc<dyn Device>,
    labels: Rc<Labels>,
    sections: Sections,
    pool: PoolId,
    data_offset: u64,
    written: RefCell<Vec<u64>>,
    generation: Cell<u64>,
    unsaved_pages: RefCell<BTreeSet<u64>>,
    /// Held over whole chunks by first writes and by zeroing.
    changing: RangeLock,
    saves: SharedRun<Result>,
    save_is_due: Cell<bool>,
    /// How many times bits have been cleared, and how many of those the disks know of.
    clearings: Cell<u64>,
    saved_clearings: Cell<u64>,
    pub tasks: Rc<Tasks>,
    this: Weak<Self>,
}

impl Provisioned {
    fn new(labels: Rc<Labels>, volume: Rc<dyn Device>) -> Rc<Self> {
        let pool = labels.catalog.borrow().id;
        Rc::new_cyclic(|this| Self {
            sections: Sections::new(Rc::clone(&labels), Rc::clone(&volume)),
            labels,
            pool,
            data_offset: chunk_map::area_bytes(volume.size_bytes()),
            written: RefCell::new(vec![0; chunk_map::pages(volume.size_bytes()) as usize * WORDS_A_PAGE]),
            volume,
            generation: Cell::new(0),
            unsaved_pages: RefCell::default(),
            changing: RangeLock::default(),
            saves: SharedRun::default(),
            save_is_due: Cell::new(false),
            clearings: Cell::new(0),
            saved_clearings: Cell::new(0),
            tasks: Rc::default(),
            this: this.clone(),
        })
    }

    /// A small pool's map is a single section, so its hosts never wait for one.
    pub async fn create(labels: Rc<Labels>, volume: Rc<dyn Device>) -> Result<Rc<Self>> {
        let map = Self::new(labels, volume);
        map.sections.prepare(0).await.map(|()| map)
    }

    pub async fn open(labels: Rc<Labels>, volume: Rc<dyn Device>) -> Result<Rc<Self>> {
        let map = Self::new(labels, volume);
        // For each copy, the pages in which it is damaged or behind.
        let mut repairs = [Vec::new(), Vec::new()];
        for batch in map.sections.stored().iter().flat_map(|run| split_at_multiples(run, PAGES_A_BATCH as u64)) {
            let (first, second) = (map.read_pages(0, batch.clone()).await, map.read_pages(1, batch.clone()).await);
            for (number, copies) in batch.zip(first.chunks(PAGE).zip(second.chunks(PAGE))) {
                if let Some(copy) = map.load_page(number, [copies.0, copies.1])? {
                    repairs[copy].push(number);
                }
            }
            next_turn().await;
        }
        // Were the newer copy to stay alone, damage to it would silently bring the older back.
        map.volume.flush().await?;
        map.generation.set(map.generation.get() + 1);
        for (copy, pages) in repairs.iter().enumerate() {
            map.write_pages(copy as u64, &map.snapshot(pages)).await?;
        }
        Ok(map)
    }

    /// A page that cannot be read comes back as zeros, which no valid page is.
    async fn read_pages(&self, copy: u64, pages: Range<u64>) -> Buffer {
        let offset = |page| chunk_map::page_offset(self.volume.size_bytes(), copy, page);
        let mut bytes = Buffer::zeroed((pages.end - pages.start) as usize * PAGE);
        if self.volume.read(offset(pages.start), &mut bytes).await.is_err() {
            for (number, page) in pages.zip(bytes.chunks_mut(PAGE)) {
                if self.volume.read(offset(number), page).await.is_err() {
                    page.fill(0);
                }
            }
        }
        bytes
    }

    /// Takes the newer copy of a page. Returns the other one's number if it differs.
    fn load_page(&self, number: u64, copies: [&[u8]; 2]) -> Result<Option<usize>> {
        let valid = (0..2).filter_map(|copy| Some((copy, chunk_map::decode(self.pool, number, copies[copy])?)));
        let (copy, (generation, words)) = valid.max_by_key(|(_, page)| page.0).ok_or_else(|| {
            ErrorKind::DamagedMetadata
                .because(format_args!("neither copy of page {number} of the pool's map can be read"))
        })?;
        self.generation.set(self.generation.get().max(generation));
        let written = &mut self.written.borrow_mut()[number as usize * WORDS_A_PAGE..];
        // Untouched words cost no memory.
        written.iter_mut().zip(words).filter(|(_, word)| *word != 0).for_each(|(place, word)| *place = word);
        let other = chunk_map::decode(self.pool, number, copies[1 - copy]);
        let agrees = other.is_some_and(|(_, words)| words.eq(written[..WORDS_A_PAGE].iter().copied()));
        Ok((!agrees).then_some(1 - copy))
    }

    /// Encodes pages as they are now, neighbours together: each run's first page and its bytes.
    fn snapshot(&self, pages: &[u64]) -> Vec<(u64, Buffer)> {
        let runs = pages.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(PAGES_A_BATCH));
        runs.map(|run| {
            let mut bytes = Buffer::zeroed(run.len() * PAGE);
            for (&number, page) in run.iter().zip(bytes.chunks_mut(PAGE)) {
                let words = &self.written.borrow()[number as usize * WORDS_A_PAGE..][..WORDS_A_PAGE];
                chunk_map::encode(self.pool, number, self.generation.get(), words, page);
            }
            (run[0], bytes)
        })
        .collect()
    }

    async fn write_pages(&self, copy: u64, runs: &[(u64, Buffer)]) -> Result {
        let offset = |page| chunk_map::page_offset(self.volume.size_bytes(), copy, page);
        try_all(runs.iter().map(|(first, bytes)| self.volume.write(offset(*first), bytes))).await?;
        Barrier::ChunkMap.wait(self.volume.flush()).await
    }

    async fn save(&self) -> Result {
        let pages: Vec<u64> = self.unsaved_pages.take().into_iter().collect();
        self.generation.set(self.generation.get() + 1);
        let (runs, clearings) = (self.snapshot(&pages), self.clearings.get());
        let saved = async {
            Barrier::PoolData.wait(self.volume.flush()).await?;
            if !runs.is_empty() {
                for &page in &pages {
                    self.sections.prepare(page).await?;
                }
                self.write_pages(0, &runs).await?;
                self.write_pages(1, &runs).await?;
            }
            self.saved_clearings.set(clearings);
            Ok(())
        };
        saved.await.inspect_err(|_| self.unsaved_pages.borrow_mut().extend(pages))
    }

    fn is_written(&self, offset: u64) -> bool {
        let chunk = offset / CHUNK_BYTES;
        self.written.borrow()[(chunk / 64) as usize] >> (chunk % 64) & 1 == 1
    }

    fn mark(&self, whole_chunks: &Range<u64>, written: bool) {
        let mut words = self.written.borrow_mut();
        for bits in split_at_multiples(whole_chunks.start / CHUNK_BYTES..whole_chunks.end / CHUNK_BYTES, 64) {
            let mask = u64::MAX >> (64 - (bits.end - bits.start)) << (bits.start % 64);
            let word = &mut words[(bits.start / 64) as usize];
            let new = if written { *word | mask } else { *word & !mask };
            if new != *word {
                *word = new;
                self.clearings.update(|clearings| clearings + u64::from(!written));
                self.unsaved_pages.borrow_mut().insert(bits.start / CHUNKS_A_PAGE);
                self.save_soon();
            }
        }
    }

    fn save_soon(&self) {
        if let Some(this) = self.this.upgrade().filter(|_| !self.save_is_due.replace(true)) {
            self.tasks.spawn(async move {
                if this.tasks.pause(SAVE_AFTER).await {
                    this.save_is_due.set(false);
                    // The pages stay unsaved after a failure, and the next flush reports it.
                    let _ = this.flush().await;
                }
            });
        }
    }

    /// Cuts a range where chunks change between written and not.
    fn runs(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, bool)> {
        let mut chunks = split_at_multiples(range, CHUNK_BYTES).peekable();
        std::iter::from_fn(move || {
            let mut run = chunks.next()?;
            let written = self.is_written(run.start);
            while let Some(next) = chunks.next_if(|next| self.is_written(next.start) == written) {
                run.end = next.end;
            }
            Some((run, written))
        })
    }

    async fn write_with_new_chunks(&self, offset: u64, from: &[u8]) -> Result {
        let range = offset..offset + from.len() as u64;
        let chunks = align_out(&range, CHUNK_BYTES);
        let lock = self.changing.lock(chunks.clone()).await;
        if self.runs(range.clone()).all(|(_, written)| written) {
            drop(lock);
            return self.volume.write(self.data_offset + offset, from).await;
        }
        let start = if self.is_written(range.start) { range.start } else { chunks.start };
        let end = if self.is_written(range.end - 1) { range.end } else { chunks.end };
        if (start..end) == range {
            self.volume.write_over(self.data_offset + offset, from, Prior::Undefined).await?;
        } else {
            let mut padded = Buffer::zeroed((end - start) as usize);
            padded[(offset - start) as usize..][..from.len()].copy_from_slice(from);
            self.volume.write_over(self.data_offset + start, &padded, Prior::Undefined).await?;
        }
        self.mark(&chunks, true);
        Ok(())
    }

    /// Zeroes part of one chunk.
    async fn zero_within_chunk(&self, range: Range<u64>) -> Result {
        if range.is_empty() || !self.is_written(range.start) {
            return Ok(());
        }
        self.volume.zero(self.data_offset + range.start..self.data_offset + range.end, Effort::Full).await
    }
}

/// The ranges are the volume's, in whole chunks.
impl Usage for Provisioned {
    fn first_written(&self, range: Range<u64>) -> Option<u64> {
        let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(self.data_offset) / CHUNK_BYTES);
        self.sections.first_written(&range, false).or_else(|| {
            let words = self.written.borrow();
            split_at_multiples(start..end, 64).find_map(|bits| {
                let chunk =
                    bits.start + u64::from((words[(bits.start / 64) as usize] >> (bits.start % 64)).trailing_zeros());
                (chunk < bits.end).then_some(self.data_offset + chunk * CHUNK_BYTES)
            })
        })
    }

    fn first_needed(&self, range: Range<u64>) -> Option<u64> {
        if self.saved_clearings.get() < self.clearings.get() {
            return Some(range.start);
        }
        let changing = self
            .changing
            .ranges()
            .into_iter()
            .map(|chunks| self.data_offset + chunks.start..self.data_offset + chunks.end);
        let first_changing =
            changing.filter(|chunks| overlap(chunks, &range)).map(|chunks| chunks.start.max(range.start));
        first_changing.chain(self.sections.first_written(&range, true)).chain(self.first_written(range.clone())).min()
    }

    fn restore_soon(&self, range: Range<u64>) {
        let room = chunk_map::room_pages(self.volume.size_bytes());
        let pages =
            (range.start / PAGE_BYTES..range.end.min(self.data_offset).div_ceil(PAGE_BYTES)).map(|page| page % room);
        for page in pages.filter(|&page| page < chunk_map::pages(self.volume.size_bytes())) {
            self.unsaved_pages.borrow_mut().insert(page);
            self.save_soon();
        }
    }
}

impl Device for Provisioned {
    fn size_bytes(&self) -> u64 {
        self.volume.size_bytes() - self.data_offset
    }

    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        Op::new(try_all(self.runs(offset..offset + into.len() as u64).filter_map(move |(run, written)| {
            let part = into.split_off_mut(..(run.end - run.start) as usize)?;
            if !written {
                part.fill(0);
            }
            written.then(|| self.volume.read(self.data_offset + run.start, part))
        })))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_over(offset, from, Prior::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], prior: Prior<'a>) -> Op<'a> {
        self.labels.note_write(&self.tasks);
        if self.runs(offset..offset + from.len() as u64).all(|(_, written)| written) {
            self.volume.write_over(self.data_offset + offset, from, prior)
        } else {
            Op::new(self.write_with_new_chunks(offset, from))
        }
    }

    fn has_parity(&self) -> bool {
        self.volume.has_parity()
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.saves.run(async || self.save().await))
    }

    fn stretch(&self, range: Range<u64>) -> Stretch {
        let (run, written) = self.runs(range).next().unwrap_or_default();
        Stretch { bytes: run.end - run.start, is_hole: !written }
    }

    /// Always cheap: at most two part chunks are written.
    fn zero(&self, range: Range<u64>, _: Effort) -> Op<'_> {
        Op::new(async move {
            let _lock = self.changing.lock(align_out(&range, CHUNK_BYTES)).await;
            let first = range.start.next_multiple_of(CHUNK_BYTES).min(range.end);
            let last = align_down(range.end, CHUNK_BYTES).max(first);
            self.labels.note_write(&self.tasks);
            self.zero_within_chunk(range.start..first).await?;
            self.zero_within_chunk(last..range.end).await?;
            for part in split_at_multiples(first..last, ZEROED_A_TURN) {
                self.mark(&part, false);
                if part.end < last {
                    next_turn().await;
                }
            }
            Ok(())
        })
    }
}
