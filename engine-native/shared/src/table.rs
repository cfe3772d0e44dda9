//! Reads and writes an SSD's table of grains. Any loop may write it, one at a time.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use hotblock_block::{Device, ErrorKind, PAGE_BYTES, Pages, Platform, Result, SECTOR_BYTES};
use hotblock_format::grain_table::{
    self, ENTRIES_A_SECTOR, GRAIN_BYTES, GrainRun, GrainTableRecord, SECTORS_A_GRAIN, Sector,
};
use hotblock_rt::{Turns, WakeLoop, join_all, lock, next_turn, try_all};

use crate::grains::{ENTRIES_A_PAGE, Grains, SECTORS_A_PAGE};

const PAGE: usize = PAGE_BYTES as usize;
const SECTOR: usize = SECTOR_BYTES as usize;
const PAGES_A_GRAIN: usize = (GRAIN_BYTES / PAGE_BYTES) as usize;
const GRAINS_AT_ONCE: usize = 16;
const GRAINS_FREED_A_TURN: usize = 1 << 16;

pub(crate) struct GrainTable {
    salt: u64,
    /// Tells the SSD that was opened from any other copy of it.
    opening: u32,
    grains: Mutex<Grains>,
    /// The grains of its two copies.
    places: Mutex<Vec<[u32; 2]>>,
    version: AtomicU64,
    saved_changes: AtomicU64,
    saving: Turns,
}

impl GrainTable {
    /// It has no grains yet, and is nowhere.
    pub fn new(platform: &dyn Platform, salt: Option<u64>) -> Arc<Self> {
        let random = u128::from_le_bytes(platform.random_bytes());
        let (grains, places, version, saved_changes, saving) = Default::default();
        // JSON's numbers are exact to 53 bits everywhere.
        let (salt, opening) = (salt.unwrap_or((random >> 75) as u64), random as u32);
        Arc::new(Self { salt, opening, grains, places, version, saved_changes, saving })
    }

    /// It fails if both copies of any sector are damaged. What needs mending is written with the next save.
    pub async fn load(
        platform: &dyn Platform,
        ssd: &dyn Device,
        record: &GrainTableRecord,
        slices: BTreeSet<u32>,
    ) -> Result<Arc<Self>> {
        let table = Self::new(platform, Some(record.salt));
        let [first, second] = record.copies.each_ref().map(|runs| runs.iter().flat_map(GrainRun::range));
        let places: Vec<_> = first.zip(second).map(<[u32; 2]>::from).collect();
        table.grains().extend(record.grains);
        let mut versions = Vec::new();
        for some in places.chunks(GRAINS_AT_ONCE) {
            let copies = join_all(some.iter().flatten().map(|grain| read_grain(ssd, *grain))).await;
            for pair in copies.chunks(2) {
                for sectors in pair[0].chunks(SECTOR).zip(pair[1].chunks(SECTOR)) {
                    versions.push(table.restore(versions.len(), sectors.into())?);
                }
            }
            next_turn().await;
        }
        table.version.store(versions.iter().max().map_or(0, |version| version + 1), Ordering::Relaxed);
        let (own, indexed) = (places.iter().flatten().copied().collect(), Arc::clone(&table));
        platform.compute(Box::new(move || indexed.grains().index(&own, &slices, &versions))).await;
        *lock(&table.places) = places;
        // It has this opening's number.
        table.grains().unsaved_pages.insert(0);
        Ok(table)
    }

    pub fn grains(&self) -> MutexGuard<'_, Grains> {
        lock(&self.grains)
    }

    /// For a table that is saved.
    pub fn record(&self) -> GrainTableRecord {
        let (grains, places) = (self.grains().len(), lock(&self.places));
        let runs = |copy: usize| GrainRun::all_of(&places.iter().map(|pair| pair[copy]).collect::<Vec<_>>());
        GrainTableRecord { salt: self.salt, grains, copies: [runs(0), runs(1)] }
    }

    /// Gives its copies room for an entry for each grain, from both ends of `spare` ones, which are taken and have no owner.
    pub fn place(&self, spare: &mut impl DoubleEndedIterator<Item = u32>) -> Result {
        let (grains, places) = (&mut *self.grains(), &mut *lock(&self.places));
        let count = grain_table::grains_for(grains.len()) as usize - places.len();
        let first: Vec<_> = spare.take(count).collect();
        let second: Vec<_> = spare.rev().take(count).collect();
        if second.len() < count {
            return Err(ErrorKind::NotEnoughSpace.because("it has no room for its table of grains"));
        }
        grains.unsaved_pages.extend(places.len() * PAGES_A_GRAIN..(places.len() + count) * PAGES_A_GRAIN);
        places.extend(first.into_iter().zip(second.into_iter().rev()).map(<[u32; 2]>::from));
        Ok(())
    }

    /// For grains that are taken and have no owner, once the SSD's label has a table with entries for them.
    pub async fn release(&self, mut spare: impl Iterator<Item = u32>) {
        let mut free_some = || {
            let mut grains = self.grains();
            spare.by_ref().take(GRAINS_FREED_A_TURN).map(|grain| grains.give_back(grain)).count()
        };
        while free_some() == GRAINS_FREED_A_TURN {
            next_turn().await;
        }
    }

    /// Whether a flush of the SSD makes the first so many changes durable.
    pub fn has_saved(&self, changes: u64) -> bool {
        self.saved_changes.load(Ordering::Acquire) >= changes
    }

    /// Writes all pages that lag, unless another save has covered the first so many `changes` meanwhile. The caller flushes.
    /// After a failure the SSD must not be used until its table has been read again.
    pub async fn save(&self, ssd: &dyn Device, changes: u64, wake: &WakeLoop) -> Result {
        let _turn = self.saving.take(wake).await;
        if self.has_saved(changes) {
            return Ok(());
        }
        let (pages, changes): (Vec<_>, _) = {
            let grains = &mut *self.grains();
            (std::mem::take(&mut grains.unsaved_pages).into_iter().collect(), grains.changes)
        };
        let runs: Vec<_> = pages.chunk_by(|a, b| a + 1 == *b && !b.is_multiple_of(PAGES_A_GRAIN)).collect();
        for some in runs.chunks(GRAINS_AT_ONCE) {
            let writes = self.encode(some);
            let written = try_all(writes.iter().flat_map(|(offsets, bytes)| offsets.map(|at| ssd.write(at, bytes))));
            written.await.inspect_err(|_| self.grains().unsaved_pages.extend(&pages))?;
        }
        self.saved_changes.store(changes, Ordering::Release);
        Ok(())
    }

    /// Makes all of it durable.
    pub async fn seal(&self, ssd: &dyn Device, platform: &dyn Platform) -> Result {
        self.save(ssd, u64::MAX, &platform.wake_from_anywhere()).await?;
        ssd.flush().await
    }

    /// Whether this is the SSD on which it was last sealed.
    pub async fn is_on(&self, ssd: &dyn Device) -> Result<bool> {
        let (places, mut page, mut failure) = (lock(&self.places)[0], Pages::new(PAGE), None);
        for grain in places {
            let is_own =
                |(index, bytes)| Sector::decode(self.salt, index, bytes).map(Sector::opening) == Some(self.opening);
            match ssd.read(grain_table::offset_of(grain), &mut page).await {
                Ok(()) if page.chunks(SECTOR).enumerate().any(is_own) => return Ok(true),
                Ok(()) => {}
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(false), Err)
    }

    /// Returns the version of the copy that holds.
    fn restore(&self, index: usize, copies: [&[u8]; 2]) -> Result<u64> {
        let sound = copies.iter().filter_map(|bytes| Sector::decode(self.salt, index, bytes));
        let damaged = || ErrorKind::DamagedMetadata.because("both copies of its table of grains are damaged");
        let (sector, grains) = (sound.max_by_key(|sector| sector.version()).ok_or_else(damaged)?, &mut *self.grains());
        grains.restore(index * ENTRIES_A_SECTOR, sector.owners());
        grains.unsaved_pages.extend((copies[0] != copies[1]).then_some(index / SECTORS_A_PAGE));
        Ok(sector.version())
    }

    /// Each run of pages lies in one grain. All are of one moment, and of one version.
    fn encode(&self, runs: &[&[usize]]) -> Vec<([u64; 2], Pages)> {
        let (grains, places) = (self.grains(), lock(&self.places));
        let version = self.version.fetch_add(1, Ordering::Relaxed);
        let encode = |run: &&[usize]| {
            let mut bytes = Pages::new(run.len() * PAGE);
            for (index, into) in (run[0] * SECTORS_A_PAGE..).zip(bytes.chunks_mut(SECTOR)) {
                let owners = grains.owners(index * ENTRIES_A_SECTOR..(index + 1) * ENTRIES_A_SECTOR);
                Sector::encode(self.salt, index, self.opening, version, owners, into);
            }
            let within = (run[0] % PAGES_A_GRAIN * PAGE) as u64;
            (places[run[0] / PAGES_A_GRAIN].map(|grain| grain_table::offset_of(grain) + within), bytes)
        };
        runs.iter().map(encode).collect()
    }
}

const _: () = assert!(ENTRIES_A_PAGE * PAGES_A_GRAIN == ENTRIES_A_SECTOR * SECTORS_A_GRAIN);

/// A page that cannot be read comes as zeros.
async fn read_grain(ssd: &dyn Device, grain: u32) -> Pages {
    let (offset, mut bytes) = (grain_table::offset_of(grain), Pages::new(GRAIN_BYTES as usize));
    if ssd.read(offset, &mut bytes).await.is_err() {
        for (at, page) in (offset..).step_by(PAGE).zip(bytes.chunks_mut(PAGE)) {
            if ssd.read(at, page).await.is_err() {
                page.fill(0);
            }
        }
    }
    bytes
}
