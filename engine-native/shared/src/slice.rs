//! A tenant's part of one shared SSD: a device of the largest size, with grains only where it has been written.
//!
//! Its four label slots are interleaved, so that short labels share one grain. Beyond them, a place without a grain reads
//! as a random pattern, which matches the checksum of nothing that a host has written.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{
    Barrier, Device, Disk, ErrorKind, Op, Pages, Platform, RawDisk, Result, SharedPages, Thin, ZeroMode,
    split_at_multiples, total_bytes,
};
use hotblock_cache::clear_beside_others;
use hotblock_format::grain_table::{self, GRAIN_BYTES, MOST_POSITIONS, Owner};
use hotblock_format::label::{DISK_LABEL_BYTES, SLOTS};
use hotblock_format::{DiskId, LARGEST_DISK_BYTES, Label, Role};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::{RwLock, WakeLoop, try_all};
use smallvec::SmallVec;

use crate::grains::Use;
use crate::health::Health;
use crate::slice_map::SliceMap;
use crate::table::GrainTable;

pub(crate) const LABEL_POSITIONS: u32 = (DISK_LABEL_BYTES / GRAIN_BYTES) as u32;
const LABEL_SLOT_BYTES: u64 = DISK_LABEL_BYTES / SLOTS;
const LABEL_PIECE_BYTES: u64 = GRAIN_BYTES / SLOTS;
const GRAINS_CLEARED_AT_ONCE: usize = 1024;
/// Less than a disk's watchdog allows.
const LONGEST_WAIT_FOR_A_GRAIN: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Each run's offset on the SSD, if it has grains, and its length.
type Runs = SmallVec<[(Option<u64>, usize); 2]>;

/// A shared SSD, as one tenant reaches it.
pub(crate) struct SharedSsd {
    pub id: DiskId,
    pub path: String,
    pub raw: RawDisk,
    pub table: Arc<GrainTable>,
    pub health: Arc<Health>,
    /// Has other tenants give space back.
    pub ask_for_space: Box<dyn Fn()>,
}

pub(crate) struct Slice {
    ssd: SharedSsd,
    number: u32,
    /// Nothing once it is closed.
    map: RefCell<Option<SliceMap>>,
    /// So many of the table's changes include all of its own that a flush must cover.
    changes: Cell<u64>,
    pattern: [u8; 16],
    wake: WakeLoop,
    is_closing: Cell<bool>,
    /// For each release that is under way, the grains of data that it keeps. Nothing beyond them counts as provisioned.
    releases: RefCell<Vec<u32>>,
    /// Every request to its grains is inside.
    requests: RwLock,
}

fn closed() -> hotblock_block::Error {
    ErrorKind::Io.because("the slice of the shared SSD is closed")
}

impl Drop for Slice {
    fn drop(&mut self) {
        self.detach();
    }
}

impl Slice {
    /// Fails if it is open already.
    pub fn open(platform: &dyn Platform, ssd: SharedSsd, number: u32) -> Result<Rc<Self>> {
        let grains = ssd.table.grains().open(number);
        let map = SliceMap::new(grains.ok_or_else(|| ErrorKind::DiskInUse.because("its slice is open already"))?);
        // An earlier opening may have taken grains that it never flushed.
        let changes = Cell::new(ssd.table.grains().changes);
        let (is_closing, releases, requests) = Default::default();
        let (map, pattern, wake) = (RefCell::new(Some(map)), platform.random_bytes(), platform.wake_from_anywhere());
        Ok(Rc::new(Self { ssd, number, map, changes, pattern, wake, is_closing, releases, requests }))
    }

    pub async fn examine(self: &Rc<Self>) -> Result<(LabelledDisk, DiskContent)> {
        LabelledDisk::examine(self.ssd.id, Rc::new(self.disk_over(Rc::clone(self) as _))).await
    }

    /// Durably replaces whatever lies where it has its labels.
    pub async fn relabel(self: Rc<Self>, role: Role) -> Result {
        let label = Label { disk: self.ssd.id, size_bytes: self.size_bytes(), role }.encode(1);
        let disk = self.disk_over(Rc::clone(&self) as _);
        try_all((0..SLOTS).map(|slot| disk.write(slot * LABEL_SLOT_BYTES, &label))).await?;
        disk.flush().await
    }

    pub fn health(&self) -> &Health {
        &self.ssd.health
    }

    /// Makes a clearing end early.
    pub fn begin_closing(&self) {
        self.is_closing.set(true);
    }

    /// Returns once no request can reach its grains any more. It keeps them.
    pub async fn close(&self) {
        self.begin_closing();
        let _exclusive = self.requests.lock_exclusive().await;
        self.detach();
    }

    pub fn detach(&self) {
        self.map.take().into_iter().for_each(|map| self.ssd.table.grains().close(self.number, map.into_grains()));
    }

    /// Clears all but its labels, and gives that up.
    pub async fn empty(&self) -> Result {
        self.provisioned_from(DISK_LABEL_BYTES);
        self.release_data(0).await
    }

    /// It is given up if it hangs, until a cache counts on it.
    fn disk_over(&self, device: Rc<dyn Device>) -> Disk {
        let disk = Disk::new(&self.ssd.path, RawDisk { device, ..self.ssd.raw });
        disk.give_up_hanging_if(|| true);
        disk
    }

    fn device(&self) -> &dyn Device {
        &*self.ssd.raw.device
    }

    /// Each piece's position, its offset in that grain, and its length.
    #[inline]
    fn pieces(offset: u64, bytes: usize) -> impl Iterator<Item = (u32, u64, usize)> {
        let unit = if offset < DISK_LABEL_BYTES { LABEL_PIECE_BYTES } else { GRAIN_BYTES };
        split_at_multiples(offset..offset + bytes as u64, unit).map(|piece| {
            let (at, bytes) = (piece.start, (piece.end - piece.start) as usize);
            if at >= DISK_LABEL_BYTES {
                return ((at / GRAIN_BYTES).min(MOST_POSITIONS.into()) as u32, at % GRAIN_BYTES, bytes);
            }
            let within = at / LABEL_SLOT_BYTES * LABEL_PIECE_BYTES + at % LABEL_PIECE_BYTES;
            ((at % LABEL_SLOT_BYTES / LABEL_PIECE_BYTES) as u32, within, bytes)
        })
    }

    #[inline]
    fn runs(&self, offset: u64, bytes: usize) -> Result<Runs> {
        let (map, mut runs) = (self.map.borrow(), Runs::new());
        let map = map.as_ref().ok_or_else(closed)?;
        for (position, within, bytes) in Self::pieces(offset, bytes) {
            let place = map.grain(position).map(|grain| grain_table::offset_of(grain) + within);
            match runs.last_mut() {
                Some((start, len)) if start.map(|start| start + *len as u64) == place => *len += bytes,
                _ => runs.push((place, bytes)),
            }
        }
        Ok(runs)
    }

    /// Gives a range grains where it has none.
    #[inline]
    async fn runs_to_write(&self, offset: u64, bytes: usize) -> Result<impl Iterator<Item = (u64, usize)>> {
        let mut runs = self.runs(offset, bytes)?;
        if runs.iter().any(|(place, _)| place.is_none()) {
            Box::pin(self.allocate(offset, bytes)).await?;
            runs = self.runs(offset, bytes)?;
        }
        Ok(runs.into_iter().map(|(place, bytes)| (place.expect("it has just been given grains"), bytes)))
    }

    async fn allocate(&self, offset: u64, bytes: usize) -> Result {
        let gives_up_at = hotblock_rt::now() + LONGEST_WAIT_FOR_A_GRAIN;
        loop {
            let lacks = |position: &u32| self.map.borrow().as_ref().is_some_and(|map| map.grain(*position).is_none());
            let Some(position) = Self::pieces(offset, bytes).map(|(position, ..)| position).find(lacks) else {
                return Ok(());
            };
            if position >= MOST_POSITIONS {
                return Err(ErrorKind::Io.because("no slice reaches that far"));
            }
            if !self.give_grains(&[position], Use::Metadata) {
                if hotblock_rt::now() >= gives_up_at {
                    return Err(ErrorKind::NotEnoughSpace.because("the shared SSD has no room left for journals"));
                }
                (self.ssd.ask_for_space)();
                hotblock_rt::sleep(LOOK_EVERY).await;
            }
        }
    }

    /// Only metadata draws on the reserve.
    fn give_grains(&self, positions: &[u32], purpose: Use) -> bool {
        let (grains, map) = (&mut *self.ssd.table.grains(), &mut *self.map.borrow_mut());
        let Some(map) =
            map.as_mut().filter(|_| purpose == Use::Metadata || grains.available() >= positions.len() as i64)
        else {
            return false;
        };
        for &position in positions {
            let Some(grain) = grains.take(purpose) else { return false };
            grains.assign(grain, Owner { slice: self.number, position });
            map.insert(position, grain);
            self.changes.set(grains.changes);
        }
        true
    }

    fn give_back(&self, freed: Vec<u32>) {
        if !freed.is_empty() {
            let grains = &mut *self.ssd.table.grains();
            freed.into_iter().for_each(|grain| grains.give_back(grain));
        }
    }

    fn with_map<T: Default>(&self, work: impl FnOnce(&mut SliceMap) -> T) -> T {
        self.map.borrow_mut().as_mut().map(work).unwrap_or_default()
    }

    fn fill_hole(&self, offset: u64, into: &mut [u8]) {
        let pattern = if offset < DISK_LABEL_BYTES { [0; 16] } else { self.pattern };
        into.chunks_mut(pattern.len()).for_each(|piece| piece.copy_from_slice(&pattern[..piece.len()]));
    }

    fn most_data(&self) -> u32 {
        self.releases.borrow().iter().copied().min().unwrap_or(u32::MAX)
    }

    async fn release_beyond(&self, kept: u32) -> Result {
        let _shared = self.requests.lock_shared().await;
        while !self.is_closing.get() {
            let mut freed = self.with_map(|map| map.take_data(kept, GRAINS_CLEARED_AT_ONCE));
            if freed.is_empty() {
                return Ok(());
            }
            // An SSD on which this fails is cleared whole when it is released.
            let cleared = self.clear(&mut freed).await.inspect_err(|error| self.health().note(error));
            self.give_back(freed);
            cleared?;
        }
        Err(closed())
    }

    async fn clear(&self, grains: &mut [u32]) -> Result {
        let disk = self.disk_over(Rc::clone(&self.ssd.raw.device));
        grains.sort_unstable();
        for run in grains.chunk_by(|a, b| a + 1 == *b) {
            let range = grain_table::offset_of(run[0])..grain_table::offset_of(run[0] + run.len() as u32);
            clear_beside_others(&disk, range).await?;
        }
        disk.flush().await
    }
}

impl Thin for Slice {
    fn provisioned_from(&self, data_offset: u64) -> u64 {
        let start = (data_offset / GRAIN_BYTES) as u32;
        let known = self.with_map(|map| map.data_start());
        if known.is_some_and(|known| known != start) {
            // The slice has passed to a group of another layout. Its data is void, but is yet to be cleared.
            self.give_back(self.with_map(|map| map.take_metadata(start..u32::MAX)));
            self.with_map(|map| {
                let grains = &mut *self.ssd.table.grains();
                map.start_data_at(start);
                map.data().for_each(|(position, grain)| grains.assign(grain, Owner { slice: self.number, position }));
                self.changes.set(grains.changes);
            });
        }
        self.with_map(|map| {
            map.start_data_at(start);
            u64::from(map.provisioned().min(self.most_data())) * GRAIN_BYTES
        })
    }

    fn has_data_beyond(&self, data_bytes: u64) -> bool {
        self.with_map(|map| u64::from(map.data_end()) > data_bytes.div_ceil(GRAIN_BYTES))
    }

    fn provision(&self, data_bytes: u64) -> bool {
        let count = data_bytes.div_ceil(GRAIN_BYTES) as u32;
        let holes = self.with_map(|map| map.holes(count));
        count <= self.most_data() && (holes.is_empty() || self.give_grains(&holes, Use::Data))
    }

    fn release_data(&self, data_bytes: u64) -> Op<'_> {
        let kept = data_bytes.div_ceil(GRAIN_BYTES) as u32;
        self.releases.borrow_mut().push(kept);
        Op::new(async move {
            let outcome = self.release_beyond(kept).await;
            let releases = &mut *self.releases.borrow_mut();
            releases.iter().position(|other| *other == kept).inspect(|place| _ = releases.swap_remove(*place));
            outcome
        })
    }

    fn release_metadata(&self, range: Range<u64>) {
        let positions = range.start.div_ceil(GRAIN_BYTES) as u32..(range.end / GRAIN_BYTES) as u32;
        self.give_back(self.with_map(|map| map.take_metadata(positions)));
    }

    fn is_short(&self) -> bool {
        self.ssd.table.grains().is_short()
    }
}

impl Device for Slice {
    fn size_bytes(&self) -> u64 {
        LARGEST_DISK_BYTES
    }

    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            try_all(self.runs(offset, into.len())?.into_iter().filter_map(|(place, bytes)| {
                let into = into.split_off_mut(..bytes)?;
                if place.is_none() {
                    self.fill_hole(offset, into);
                }
                Some(self.device().read(place?, into))
            }))
            .await
        })
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8]) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let runs = self.runs_to_write(offset, from.len()).await?;
            try_all(runs.filter_map(|(at, bytes)| Some(self.device().write(at, from.split_off(..bytes)?)))).await
        })
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let runs = self.runs(offset, into.len())?;
            if let [(Some(at), _)] = runs[..] {
                return self.device().read_pages(at, into).await;
            }
            // If this is given up, the pages stay lost.
            let mut whole = std::mem::take(into);
            let mut parts: Vec<_> = runs.iter().map(|(_, bytes)| whole.split_off(*bytes)).collect();
            drop(whole);
            let reads = runs.iter().zip(&mut parts).filter_map(|((place, _), part)| {
                if place.is_none() {
                    self.fill_hole(offset, part);
                }
                Some(self.device().read_pages((*place)?, part))
            });
            let result = try_all(reads).await;
            *into = Pages::joined(parts);
            result
        })
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let runs: SmallVec<[_; 2]> = self.runs_to_write(offset, total_bytes(from)).await?.collect();
            if let [(at, _)] = runs[..] {
                return self.device().write_pages(at, from).await;
            }
            let parts = cut(from, runs.iter().map(|(_, bytes)| *bytes));
            try_all(runs.iter().zip(&parts).map(|((at, _), part)| self.device().write_pages(*at, part))).await
        })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async move {
            let SharedSsd { table, health, .. } = &self.ssd;
            if !table.has_saved(self.changes.get()) {
                let saved = Barrier::GrainTable.wait(table.save(self.device(), self.changes.get(), &self.wake)).await;
                saved.inspect_err(|error| health.condemn(error))?;
            }
            self.device().flush().await
        })
    }

    fn zero(&self, _: Range<u64>, _: ZeroMode) -> Op<'_> {
        Op::new(async { Err(ErrorKind::NotSupported.because("a slice is zeroed by writing")) })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let runs = self.runs(range.start, (range.end - range.start) as usize)?.into_iter();
            try_all(runs.filter_map(|(at, bytes)| Some(self.device().trim(at?..at? + bytes as u64)))).await
        })
    }

    fn thin(&self) -> Option<&dyn Thin> {
        Some(self)
    }
}

/// Sorts pieces that follow each other into parts of these lengths.
fn cut(pieces: &[SharedPages], lengths: impl Iterator<Item = usize>) -> Vec<Vec<SharedPages>> {
    let (mut next, mut within) = (0, 0);
    let part = |mut left: usize| {
        let mut part = Vec::new();
        while left > 0 {
            let bytes = left.min(pieces[next].len() - within);
            part.push(pieces[next].part(within..within + bytes));
            (left, within) = (left - bytes, within + bytes);
            if within == pieces[next].len() {
                (next, within) = (next + 1, 0);
            }
        }
        part
    };
    lengths.map(part).collect()
}
