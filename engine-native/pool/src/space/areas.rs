//! Makes and moves the areas of metadata that lie among the data: the log, the map area, and tables of checksums.
//!
//! An area is written whole, and flushed, before the catalog names it. From then on all its strips count as written.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, ErrorKind, OldData, PAGE_BYTES, Result, split_at_multiples};
use hotblock_format::pool_log::{self, Record};
use hotblock_format::table::{ENTRIES, Header, PAGES_A_BAND, PAGES_A_CHUNK, PageId, Stamp, WORDS};
use hotblock_format::{BAND_BYTES, CHUNK_BYTES, Catalog, Extent, LogRecord, STRIP_BYTES, extents};
use hotblock_rt::{Permit, Semaphore};

use super::accounts::{Accounts, Claimant};
use super::chunks::{Chunks, Preference};
use super::maps::{FreeLeaf, HeldLeaf};
use crate::PAGE;
use crate::data::store::Store;
use crate::disks::group::FirstWrite;
use crate::disks::labels::Room;
use crate::metadata::checkpoint::Checkpointer;
use crate::metadata::log_pages::{Ring, Tail};
use crate::metadata::zones::{Zone, read_places, write_places};

/// Whoever needs the area waits for this much to be written.
const MOST_CHUNKS_A_STEP: u64 = 16;
const WRITTEN_AT_ONCE: u64 = 8 * CHUNK_BYTES;

pub(crate) struct Areas {
    pub store: Rc<Store>,
    pub accounts: Rc<Accounts>,
    pub checkpointer: Rc<Checkpointer>,
    pub turn: Semaphore,
}

/// Chunks that are free again unless the catalog comes to name them.
struct Site<'a, const COPIES: usize> {
    chunks: &'a Chunks,
    bytes: u64,
    areas: [Vec<Extent>; COPIES],
    first_writes: Vec<FirstWrite>,
}

impl<const COPIES: usize> Drop for Site<'_, COPIES> {
    fn drop(&mut self) {
        self.areas.iter().flatten().for_each(|extent| self.chunks.release(extent.range()));
    }
}

/// The longer the log, the more checksums a checkpoint finds in each band.
pub(crate) fn log_bytes(capacity_bytes: u64) -> u64 {
    let chunks = capacity_bytes / CHUNK_BYTES;
    (((chunks / 4096).clamp(1, 8) + chunks / 262_144) * CHUNK_BYTES).min(Catalog::LONGEST_LOG_BYTES)
}

impl Areas {
    pub async fn hold(&self) -> Permit<'_> {
        self.turn.acquire().await
    }

    /// Has the extents count as metadata, when the catalog names them.
    pub fn adopt(&self, area: &[Extent]) {
        for extent in area {
            self.accounts.chunks.take(extent.range());
            self.store.zones.metadata.borrow_mut().insert(extent.range());
            self.store.zones.parts(extent.range()).for_each(|(zone, part)| _ = zone.strips.set(&part, true));
        }
    }

    /// Takes that many areas of that size. It waits for commits and for locks, so it comes before anything is held.
    async fn take<const COPIES: usize>(&self, bytes: u64) -> Result<Site<'_, COPIES>> {
        let (store, chunks) = (&self.store, &self.accounts.chunks);
        let areas = [(); COPIES].map(|()| chunks.take_runs(bytes, (bytes / CHUNK_BYTES) as usize, Preference::Fullest));
        let mut site = Site { chunks, bytes, areas, first_writes: Vec::new() };
        if site.areas.iter().any(|area| extents::total_bytes(area) < bytes) {
            return Err(self.accounts.refusal(0, (bytes / CHUNK_BYTES * COPIES as u64) as i64));
        }
        store.log.commit_clearings().await?;
        for (zone, piece) in site.areas.iter().flatten().flat_map(|extent| store.zones.pieces(extent.range())) {
            site.first_writes.push(zone.group.begin_first_write(zone.offsets_of(&piece)));
            // A trim may be under way there.
            drop(store.locks.lock(piece).await);
        }
        Ok(site)
    }

    /// Writes the areas, and has `name` put them into the catalog. `fill` is given an offset, and the bytes from there.
    async fn make<const COPIES: usize>(
        &self,
        mut site: Site<'_, COPIES>,
        room: Room,
        fill: impl AsyncFn(u64, &mut [u8]) -> Result,
        name: impl FnOnce(&mut Catalog, &[Vec<Extent>; COPIES]),
    ) -> Result<[Vec<Extent>; COPIES]> {
        let store = &self.store;
        for step in split_at_multiples(0..site.bytes, WRITTEN_AT_ONCE) {
            let mut content = Buffer::zeroed(crate::length(&step));
            fill(step.start, &mut content).await?;
            for area in &site.areas {
                write_places(&store.zones.places(area, step.clone()), &content, OldData::Undefined).await?;
            }
        }
        Barrier::PageCopy.wait(store.zones.flush()).await?;
        store
            .labels
            .rearrange(Some(room), |catalog| {
                name(catalog, &site.areas);
                Ok(())
            })
            .await?;
        site.areas.iter().for_each(|area| self.adopt(area));
        Ok(site.areas.each_mut().map(std::mem::take))
    }

    fn fill_blank(&self, offset: u64, into: &mut [u8], id_of: impl Fn(u64) -> PageId) -> Result {
        for (page, into) in (offset / PAGE_BYTES..).zip(into.chunks_mut(PAGE)) {
            Header { id: id_of(page), generation: 0, stamp: Stamp::default() }.encode(
                self.store.labels.pool,
                &[0; WORDS],
                into,
            );
        }
        Ok(())
    }

    /// Makes sure of that many free leaves. The caller's account allows for them.
    pub async fn provide_leaves(&self, count: u64) -> Result {
        let _turn = self.hold().await;
        let needed = count.saturating_sub(self.accounts.maps.free_leaves()).div_ceil(ENTRIES);
        let generous = (self.store.tables.pages.map_pages() / PAGES_A_CHUNK / 4).min(MOST_CHUNKS_A_STEP);
        let spare = self.accounts.spare().max(0) as u64;
        if needed == 0 { Ok(()) } else { self.grow_map(needed.max(generous.min(spare / 8))).await }
    }

    /// For a map that has no account.
    pub async fn take_leaf(&self, claimant: Claimant) -> Result<FreeLeaf> {
        loop {
            self.accounts.grant_leaf(claimant)?;
            match self.accounts.maps.take_free().await? {
                Some(leaf) => return Ok(leaf),
                None => self.provide_leaves(1).await?,
            }
        }
    }

    /// Of such a map too. It is made if need be.
    pub async fn hold_leaf(&self, map: u32, number: u64, claimant: Claimant) -> Result<HeldLeaf> {
        loop {
            if let Some(leaf) = self.accounts.maps.hold(map, number).await? {
                return Ok(leaf);
            }
            let free = self.take_leaf(claimant).await?;
            if self.accounts.maps.sums(map, number).is_none() {
                return Ok(free.assign(map, number));
            }
        }
    }

    /// Gives the map area its first chunk, and as far as there is room, enough for the stamps of the bands in use.
    pub async fn provide_stamps(&self) -> Result {
        let _turn = self.hold().await;
        let wanted = self.store.tables.stamp_chunks.get();
        let lacking = wanted.saturating_sub(self.store.tables.pages.map_pages() / PAGES_A_CHUNK);
        let chunks = lacking.min((self.accounts.spare() / 2 + self.accounts.owed_for_stamps() as i64).max(0) as u64);
        if chunks == 0 { Ok(()) } else { self.grow_map(chunks).await }
    }

    async fn grow_map(&self, chunks: u64) -> Result {
        let pages = &self.store.tables.pages;
        let first = pages.map_pages();
        let fill = async |offset, into: &mut [u8]| self.fill_blank(offset, into, |page| PageId::Map(first + page));
        let append = |area: &mut [Vec<Extent>; 2], new: &[Vec<Extent>; 2]| {
            area.iter_mut().zip(new).for_each(|(list, new)| extents::append(list, new.clone()))
        };
        let site = self.take(chunks * CHUNK_BYTES).await?;
        let new = self.make(site, Room::Need, fill, |catalog, new| append(&mut catalog.map_area, new)).await?;
        append(&mut pages.map_area.borrow_mut(), &new);
        self.accounts.maps.add_empty(first / PAGES_A_CHUNK..first / PAGES_A_CHUNK + chunks);
        Ok(())
    }

    /// Gives more of a zone without bands a place for its checksums, out of spare space.
    pub async fn grow_table(&self, zone: &Zone) -> Result {
        let _turn = self.hold().await;
        let (addresses, strips) = (zone.layout.addresses(), extents::total_bytes(&zone.table.borrow()) / STRIP_BYTES);
        let lacking = (zone.layout.bands().saturating_sub(strips) * STRIP_BYTES).div_ceil(CHUNK_BYTES);
        let chunks = lacking.min(MOST_CHUNKS_A_STEP).min(self.accounts.spare().max(0) as u64);
        self.store.zones.at(addresses.start)?;
        if chunks == 0 || zone.group.is_leaving() {
            return Err(self.accounts.refusal(0, 1));
        }
        let first_band = addresses.start / BAND_BYTES + strips;
        let id_of = |page: u64| {
            PageId::Checksums((first_band + page / (2 * PAGES_A_BAND)) * PAGES_A_BAND + page % PAGES_A_BAND)
        };
        let fill = async |offset, into: &mut [u8]| self.fill_blank(offset, into, id_of);
        let name = |catalog: &mut Catalog, [new]: &[Vec<Extent>; 1]| {
            let table = catalog.zone_mut(addresses.start).and_then(|zone| zone.checksum_table.as_mut());
            table.into_iter().for_each(|table| extents::append(&mut table.extents, new.clone()));
        };
        let [new] = self.make(self.take(chunks * CHUNK_BYTES).await?, Room::Wish, fill, name).await?;
        extents::append(&mut zone.table.borrow_mut(), new);
        Ok(())
    }

    /// Gives the log a new place and length, with the pages that it has. The old place is `released`.
    pub async fn replace_log(&self, bytes: u64) -> Result {
        let (store, log, _turn) = (&self.store, &self.store.log, self.hold().await);
        let site = self.take(bytes).await?;
        let (_no_checkpoints, _no_commits) = (self.checkpointer.hold().await, log.hold().await);
        let (pool, old, mut ring) =
            (store.labels.pool, store.labels.catalog.borrow().log.clone(), Buffer::zeroed(bytes as usize));
        ring.chunks_mut(PAGE).for_each(|page| _ = pool_log::Page::default().encode(pool, page));
        let mut tail = log.tail.get();
        if let Some(old) = old {
            let take = |number: u64, page: &[u8], _| {
                if number < tail.number {
                    ring[(number * PAGE_BYTES % bytes) as usize..][..PAGE].copy_from_slice(page);
                }
            };
            if Ring::scan(&store.zones, pool, &old, &store.checksums.upkeep, take).await?.number < tail.number {
                return Err(ErrorKind::Io.because("the end of the pool's log cannot be read; try again"));
            }
        } else {
            let (epoch, mut body) = (store.labels.catalog.borrow().epoch, Vec::new());
            Record::EndMarks.encode(&mut body);
            tail = Tail {
                number: 1,
                previous: pool_log::Page { epoch, body: &body, ..Default::default() }.encode(pool, &mut ring[..PAGE]),
            };
        }
        let fill = async |offset: u64, into: &mut [u8]| {
            let _: () = into.copy_from_slice(&ring[offset as usize..][..into.len()]);
            Ok(())
        };
        let name = |catalog: &mut Catalog, new: &[Vec<Extent>; 2]| {
            let old = catalog.log.replace(LogRecord { copies: new.clone(), first_page: log.first.get() });
            old.iter()
                .flat_map(|old| old.copies.iter().flatten())
                .for_each(|extent| catalog.released.insert(extent.range()));
        };
        log.ring.replace(Ring(self.make(site, Room::Need, fill, name).await?));
        log.tail.set(tail);
        Ok(())
    }

    /// Copies a part of the map area or of a table to other chunks. The old ones are `released`.
    pub async fn relocate(&self, part: Range<u64>) -> Result {
        let (store, _turn) = (&self.store, self.hold().await);
        let site = self.take(part.end - part.start).await?;
        let _no_checkpoints = self.checkpointer.hold().await;
        let old = [Extent::from(part.clone())];
        let fill = async |offset: u64, into: &mut [u8]| {
            read_places(&store.zones.places(&old, offset..offset + into.len() as u64), into, 0).await.map(drop)
        };
        let swap = |list: &mut Vec<Extent>, new: &[Extent]| {
            for extent in std::mem::take(list) {
                let is_it = extent.offset_bytes <= part.start && part.end <= extent.end();
                let rests = [extent.offset_bytes..part.start, part.end..extent.end()]
                    .map(|rest| (!rest.is_empty()).then(|| Extent::from(rest)));
                let pieces =
                    if is_it { [rests[0].as_slice(), new, rests[1].as_slice()].concat() } else { vec![extent] };
                extents::append(list, pieces);
            }
        };
        let name = |catalog: &mut Catalog, [new]: &[Vec<Extent>; 1]| {
            let zones = catalog.groups.iter_mut().flat_map(|group| &mut group.zones);
            let tables = zones.flat_map(|zone| &mut zone.checksum_table).map(|table| &mut table.extents);
            tables.chain(&mut catalog.map_area).for_each(|list| swap(list, new));
            catalog.released.insert(part.clone());
        };
        let [new] = self.make(site, Room::Need, fill, name).await?;
        store.tables.pages.map_area.borrow_mut().iter_mut().for_each(|list| swap(list, &new));
        store.zones.all().iter().for_each(|zone| swap(&mut zone.table.borrow_mut(), &new));
        drop(store.tables.reads.lock_exclusive().await);
        Ok(())
    }
}
