//! A simulated disk. The fault model:
//!
//! - Requests take random times, take effect at any moment within them, and so pass each other.
//! - A misaligned or out-of-range request is a bug in the engine, and panics.
//! - Space that was never written, or was trimmed, holds garbage; only a new disk's ends are blank. On a disk whose
//!   discards clear, it holds zeros.
//! - At a power cut each write that no flush covered, and each one in flight, is kept, dropped or
//!   torn at sector boundaries, regardless of the others.
//! - Reads, writes and flushes can fail. A failed write is torn. A failed flush drops or tears what
//!   it should have saved.
//! - Bits can rot, and a disk can stall or vanish. A write that was given up during a stall lands when that ends,
//!   and the disk cannot be claimed before.
//! - A disk can be copied at any moment, and the copy put in its place while nothing has it open.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, MIB, Op, Pages, Result, SharedPages, ZeroMode, split_at_multiples};
use hotblock_rt::Signal;

use crate::channels::Channels;
use crate::world::FaultInjector;

const PAGE: u64 = 4096;
const GARBAGE: u8 = 0xa5;

#[derive(Clone)]
struct Media {
    pages: BTreeMap<u64, Rc<[u8; PAGE as usize]>>,
    size_bytes: u64,
    unused: u8,
}

/// What a disk held at one moment.
pub struct DiskCopy(Media);

impl DiskCopy {
    pub fn page(&self, offset: u64) -> Vec<u8> {
        let mut page = vec![0; PAGE as usize];
        self.0.read(offset, &mut page);
        page
    }
}

impl Media {
    fn untouched(&self, offset: u64) -> u8 {
        if offset < 4 * MIB || offset + MIB >= self.size_bytes { 0 } else { self.unused }
    }

    fn read(&self, offset: u64, into: &mut [u8]) {
        for piece in split_at_multiples(offset..offset + into.len() as u64, PAGE) {
            let part = &mut into[(piece.start - offset) as usize..(piece.end - offset) as usize];
            match self.pages.get(&(piece.start / PAGE)) {
                Some(page) => part.copy_from_slice(&page[(piece.start % PAGE) as usize..][..part.len()]),
                None => part.fill(self.untouched(piece.start)),
            }
        }
    }

    fn write(&mut self, offset: u64, from: &[u8]) {
        for piece in split_at_multiples(offset..offset + from.len() as u64, PAGE) {
            if let Ok(page) = from[(piece.start - offset) as usize..(piece.end - offset) as usize].try_into() {
                self.pages.insert(piece.start / PAGE, Rc::new(page));
                continue;
            }
            let (part, blank) =
                (&from[(piece.start - offset) as usize..(piece.end - offset) as usize], self.untouched(piece.start));
            let page = self.pages.entry(piece.start / PAGE).or_insert_with(|| Rc::new([blank; PAGE as usize]));
            Rc::make_mut(page)[(piece.start % PAGE) as usize..][..part.len()].copy_from_slice(part);
        }
    }

    fn scramble(&mut self, range: Range<u64>) {
        let touched: Vec<u64> =
            self.pages.range(range.start.div_ceil(PAGE)..range.end / PAGE).map(|(page, _)| *page).collect();
        touched.iter().for_each(|page| drop(self.pages.remove(page)));
    }
}

struct Write {
    offset: u64,
    data: Vec<u8>,
}

fn is_given_up(write: &Rc<Write>) -> bool {
    Rc::strong_count(write) == 1
}

/// Out of 1000 requests, how many fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    pub reads: u32,
    pub writes: u32,
    pub flushes: u32,
}

impl Faults {
    pub const ALL: Self = Self { reads: 1000, writes: 1000, flushes: 1000 };
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub reads: u64,
    pub read_bytes: u64,
    pub write_bytes: u64,
    pub writes: u64,
    pub flushes: u64,
    pub trimmed_bytes: u64,
}

pub struct SimDisk {
    pub sector_bytes: u64,
    pub latency: Cell<Duration>,
    pub channels: RefCell<Option<Channels>>,
    pub faults: Cell<Faults>,
    /// Reads that touch this range fail, until all of it is written at once.
    pub unreadable: RefCell<Range<u64>>,
    /// Reads that touch this range take so much longer.
    pub slow: RefCell<(Range<u64>, Duration)>,
    pub zeroes_cheaply: Cell<bool>,
    pub ignores_discards: Cell<bool>,
    /// As a sparse file on a full file system: writes fail where nothing was written before.
    pub lacks_space: Cell<bool>,
    pub present: Cell<bool>,
    pub totals: Cell<Totals>,
    /// Gets the offset of each read, once a test has put a list here.
    pub read_offsets: RefCell<Option<Vec<u64>>>,
    pub(crate) claimed: Cell<bool>,
    stalled: Cell<bool>,
    resumed: Signal,
    visible: RefCell<Media>,
    durable: RefCell<Media>,
    /// In the order in which they took effect, each with its number in that order.
    unflushed: RefCell<Vec<(u64, Rc<Write>)>>,
    in_flight: RefCell<Vec<Rc<Write>>>,
    landed: Cell<u64>,
    injector: Rc<FaultInjector>,
}

impl SimDisk {
    pub(crate) fn new(size_bytes: u64, sector_bytes: u64, injector: Rc<FaultInjector>) -> Self {
        let media = Media { pages: BTreeMap::new(), size_bytes, unused: GARBAGE };
        Self {
            sector_bytes,
            latency: Cell::new(Duration::from_micros(200)),
            channels: RefCell::default(),
            faults: Cell::default(),
            unreadable: RefCell::default(),
            slow: RefCell::default(),
            zeroes_cheaply: Cell::new(false),
            ignores_discards: Cell::new(false),
            lacks_space: Cell::new(false),
            present: Cell::new(true),
            totals: Cell::default(),
            read_offsets: RefCell::default(),
            claimed: Cell::new(false),
            stalled: Cell::new(false),
            resumed: Signal::default(),
            visible: RefCell::new(media.clone()),
            durable: RefCell::new(media),
            unflushed: RefCell::default(),
            in_flight: RefCell::default(),
            landed: Cell::new(0),
            injector,
        }
    }

    pub fn peek(&self, offset: u64, bytes: usize) -> Vec<u8> {
        let mut data = vec![0; bytes];
        self.visible.borrow().read(offset, &mut data);
        data
    }

    /// Changes the disk from outside, durably.
    pub fn poke(&self, offset: u64, data: &[u8]) {
        [&self.visible, &self.durable].iter().for_each(|media| media.borrow_mut().write(offset, data));
    }

    /// Flips one bit.
    pub fn rot(&self, offset: u64) {
        for media in [&self.visible, &self.durable] {
            let (mut media, mut byte) = (media.borrow_mut(), [0]);
            media.read(offset, &mut byte);
            media.write(offset, &[byte[0] ^ 0x10]);
        }
    }

    /// The offsets of the pages in `range` that have been written.
    pub fn written_pages(&self, range: Range<u64>) -> Vec<u64> {
        self.visible.borrow().pages.range(range.start / PAGE..range.end / PAGE).map(|(page, _)| page * PAGE).collect()
    }

    /// Where a sector with exactly this content lies.
    pub fn find(&self, sector: &[u8]) -> Vec<u64> {
        let sectors = self.written_pages(0..u64::MAX).into_iter().flat_map(|page| (page..page + PAGE).step_by(512));
        sectors.filter(|&offset| self.peek(offset, sector.len()) == sector).collect()
    }

    pub fn resize(&self, size_bytes: u64) {
        [&self.visible, &self.durable].iter().for_each(|media| media.borrow_mut().size_bytes = size_bytes);
    }

    /// For a new disk.
    pub fn clear_by_discards(&self) {
        [&self.visible, &self.durable].iter().for_each(|media| media.borrow_mut().unused = 0);
    }

    pub fn take_copy(&self) -> DiskCopy {
        DiskCopy(self.visible.borrow().clone())
    }

    /// Returns what it held before.
    pub fn swap_for(&self, copy: &DiskCopy) -> DiskCopy {
        self.unflushed.take();
        self.durable.replace(copy.0.clone());
        DiskCopy(self.visible.replace(copy.0.clone()))
    }

    pub fn heal(&self) {
        self.faults.take();
        self.unreadable.take();
        self.present.set(true);
    }

    pub fn stall(&self, stalled: bool) {
        self.stalled.set(stalled);
        if !stalled {
            let late: Vec<_> = self.in_flight.borrow_mut().extract_if(.., |write| is_given_up(write)).collect();
            late.into_iter().for_each(|write| self.land(write));
        }
        self.resumed.notify();
    }

    pub(crate) fn is_claimed(&self) -> bool {
        if !self.stalled.get() {
            self.stall(false);
        }
        self.claimed.get() || self.in_flight.borrow().iter().any(is_given_up)
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.stalled.get()
    }

    /// The engine's process dies. The disk keeps what it was given, and some of what was on its way.
    pub(crate) fn lose_owner(&self) {
        self.in_flight.take().iter().for_each(|write| self.land_torn(write));
    }

    pub(crate) fn lose_power(&self) {
        let (mut durable, mut visible, unflushed) =
            (self.durable.borrow_mut(), self.visible.borrow_mut(), self.unflushed.take());
        for (_, write) in &unflushed {
            match self.injector.below(3) {
                0 => durable.write(write.offset, &write.data),
                1 => self.surviving_sectors(write).for_each(|(offset, sector)| durable.write(offset, sector)),
                _ => {}
            }
        }
        let pages = unflushed
            .iter()
            .flat_map(|(_, write)| write.offset / PAGE..(write.offset + write.data.len() as u64).div_ceil(PAGE));
        for page in pages {
            match durable.pages.get(&page) {
                Some(content) => visible.pages.insert(page, Rc::clone(content)),
                None => visible.pages.remove(&page),
            };
        }
    }

    fn surviving_sectors<'a>(&'a self, write: &'a Write) -> impl Iterator<Item = (u64, &'a [u8])> {
        let size = self.sector_bytes as usize;
        let share = self.injector.below(5);
        (write.offset..).step_by(size).zip(write.data.chunks(size)).filter(move |_| self.injector.below(4) < share)
    }

    fn land(&self, write: Rc<Write>) {
        self.visible.borrow_mut().write(write.offset, &write.data);
        self.landed.set(self.landed.get() + 1);
        self.unflushed.borrow_mut().push((self.landed.get(), write));
    }

    fn land_torn(&self, write: &Write) {
        self.surviving_sectors(write)
            .for_each(|(offset, sector)| self.land(Rc::new(Write { offset, data: sector.to_vec() })));
    }

    fn check(&self, offset: u64, memory: &[u8]) {
        let aligned = (offset | memory.len() as u64 | memory.as_ptr().addr() as u64).is_multiple_of(self.sector_bytes);
        assert!(aligned && !memory.is_empty(), "a misaligned request: {} bytes at {offset}", memory.len());
        assert!(offset + memory.len() as u64 <= self.size_bytes(), "a request past the disk's end");
    }

    fn count(&self, change: impl FnOnce(&mut Totals)) {
        let mut totals = self.totals.get();
        change(&mut totals);
        self.totals.set(totals);
    }

    /// Half of a request's time: often none, sometimes long enough for many others to pass.
    async fn delay(&self) {
        self.resumed.until(|| !self.stalled.get()).await;
        let factor = [0, 0, 0, 1, 1, 2, 2, 16][self.injector.below(8) as usize];
        hotblock_rt::sleep(self.latency.get() * factor * (1 + self.injector.below(16) as u32) / 32).await;
    }

    async fn queue(&self, bytes: usize) {
        let serving = self.channels.borrow().as_ref().map(|channels| channels.serve(bytes));
        if let Some(serving) = serving {
            serving.await;
        }
    }

    fn outcome(&self, per_mille: u32) -> Result {
        let fails = !self.present.get() || (per_mille > 0 && self.injector.below(1000) < per_mille.into());
        if fails { Err(ErrorKind::Io.because("a simulated fault")) } else { Ok(()) }
    }

    async fn store(&self, offset: u64, data: Vec<u8>) -> Result {
        let write = Rc::new(Write { offset, data });
        self.in_flight.borrow_mut().push(Rc::clone(&write));
        self.injector.step().await;
        self.queue(write.data.len()).await;
        self.delay().await;
        self.in_flight.borrow_mut().retain(|other| !Rc::ptr_eq(other, &write));
        let outcome = self.outcome(self.faults.get().writes);
        match outcome {
            Ok(()) => {
                let bad = self.unreadable.borrow().clone();
                if offset <= bad.start && bad.end <= offset + write.data.len() as u64 {
                    self.unreadable.take();
                }
                self.land(write);
            }
            Err(_) if self.present.get() => self.land_torn(&write),
            Err(_) => {}
        }
        self.delay().await;
        outcome
    }
}

impl Device for SimDisk {
    fn size_bytes(&self) -> u64 {
        self.visible.borrow().size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            self.check(offset, into);
            self.count(|totals| {
                (totals.reads, totals.read_bytes) = (totals.reads + 1, totals.read_bytes + into.len() as u64)
            });
            self.read_offsets.borrow_mut().iter_mut().for_each(|offsets| offsets.push(offset));
            self.queue(into.len()).await;
            self.delay().await;
            let (slow, delay) = self.slow.borrow().clone();
            if hotblock_rt::overlap(&slow, &(offset..offset + into.len() as u64)) {
                hotblock_rt::sleep(delay).await;
            }
            let bad = hotblock_rt::overlap(&self.unreadable.borrow(), &(offset..offset + into.len() as u64));
            self.outcome(if bad { 1000 } else { self.faults.get().reads }).inspect_err(|_| into.fill(GARBAGE))?;
            self.visible.borrow().read(offset, into);
            self.delay().await;
            Ok(())
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(async move {
            self.check(offset, from);
            self.count(|totals| {
                (totals.writes, totals.write_bytes) = (totals.writes + 1, totals.write_bytes + from.len() as u64)
            });
            let is_hole = |page| !self.visible.borrow().pages.contains_key(&page);
            if self.lacks_space.get() && (offset / PAGE..(offset + from.len() as u64).div_ceil(PAGE)).any(is_hole) {
                return Err(ErrorKind::NotEnoughSpace.because("no space is left"));
            }
            self.store(offset, from.to_vec()).await
        })
    }

    /// As the kernel's, a read that is given up keeps its pages.
    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        Op::new(async move {
            let mut pages = std::mem::take(into);
            let result = self.read(offset, &mut pages).await;
            *into = pages;
            result
        })
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        Op::new(async move {
            from.iter().for_each(|piece| self.check(offset, piece));
            let bytes: Vec<&[u8]> = from.iter().map(|piece| &**piece).collect();
            self.write(offset, &Pages::copy_of(&bytes.concat())).await
        })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async move {
            let covered = self.landed.get();
            self.count(|totals| totals.flushes += 1);
            self.injector.step().await;
            self.delay().await;
            self.outcome(self.faults.get().flushes).inspect_err(|_| self.lose_power())?;
            let mut unflushed = self.unflushed.borrow_mut();
            let count = unflushed.partition_point(|(number, _)| *number <= covered);
            unflushed.drain(..count).for_each(|(_, write)| self.durable.borrow_mut().write(write.offset, &write.data));
            Ok(())
        })
    }

    fn zero(&self, range: Range<u64>, _: ZeroMode) -> Op<'_> {
        Op::new(async move {
            if !self.zeroes_cheaply.get() {
                return Err(ErrorKind::NotSupported.because("this simulated disk cannot zero"));
            }
            assert!((range.start | range.end).is_multiple_of(self.sector_bytes), "misaligned zeroing");
            self.store(range.start, vec![0; (range.end - range.start) as usize]).await
        })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            assert!(range.end <= self.size_bytes(), "a trim past the disk's end");
            self.count(|totals| totals.trimmed_bytes += range.end - range.start);
            self.delay().await;
            for media in [&self.visible, &self.durable].iter().filter(|_| !self.ignores_discards.get()) {
                media.borrow_mut().scramble(range.clone());
            }
            Ok(())
        })
    }
}
