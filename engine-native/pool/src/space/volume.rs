//! One virtual disk's chunks, as a [`Device`].
//!
//! Reads and writes share their chunks. Whatever clears a strip or moves a chunk has them alone.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{AllocationRun, Buffer, Device, ErrorKind, OldData, Op, Result, ZeroMode, align_down, align_out};
use hotblock_fair::Client;
use hotblock_format::table::ENTRIES;
use hotblock_format::{CHUNK_BYTES, Extent, STRIP_BYTES, VirtualDiskId, VirtualDiskRecord, extents};
use hotblock_rt::{RangeGuard, RangeLock, Semaphore, next_turn, try_all};

use super::accounts::{Account, Accounts};
use super::areas::Areas;
use super::claims::Claim;
use super::maps::Maps;
use super::promises::Promises;
use crate::data::store::Store;
use crate::length;

pub(crate) const LEAF_BYTES: u64 = ENTRIES * CHUNK_BYTES;

pub(crate) struct Volume {
    pub(crate) id: VirtualDiskId,
    pub(crate) store: Rc<Store>,
    pub(crate) accounts: Rc<Accounts>,
    pub(crate) areas: Rc<Areas>,
    pub(crate) account: Rc<Account>,
    pub(crate) client: Rc<Client>,
    pub(crate) extents: RefCell<Vec<Extent>>,
    size_bytes: Cell<u64>,
    /// Over whole chunks.
    pub(super) locks: RangeLock,
    /// Holes get their chunks one at a time, and the allowance changes in between.
    pub(crate) claiming: Semaphore,
    pub(super) claims: RefCell<BTreeMap<u64, Weak<Claim>>>,
    /// The last chunk that was given a place, and that place.
    pub(super) last_placed: Cell<Option<(u64, u64)>>,
    pub(crate) promises: Promises,
    /// Its extents and its thinness change one at a time.
    pub(crate) reshaping: Semaphore,
    pub(crate) is_attached: Cell<bool>,
    pub(crate) is_deleted: Cell<bool>,
}

/// Some bytes of a virtual disk, and the address from which they lie in a row, unless they are a hole.
struct Run {
    bytes: Range<u64>,
    address: Option<u64>,
}

fn extend(runs: &mut Vec<Run>, next: Run) {
    match runs.last_mut() {
        Some(last) if last.address.map(|address| address + length(&last.bytes) as u64) == next.address => {
            last.bytes.end = next.bytes.end
        }
        _ => runs.push(next),
    }
}

impl Volume {
    /// Opens its account too.
    pub(crate) fn new(areas: &Rc<Areas>, record: &VirtualDiskRecord) -> Rc<Self> {
        let account = Rc::new(Account { map: record.map, ..Account::default() });
        areas.accounts.all.borrow_mut().insert(record.map, Rc::clone(&account));
        let (extents, size_bytes, locks, claiming, claims, last_placed, reshaping, is_attached, is_deleted) =
            Default::default();
        let (store, accounts, areas) = (Rc::clone(&areas.store), Rc::clone(&areas.accounts), Rc::clone(areas));
        let volume = Self {
            id: record.id,
            store,
            accounts,
            areas,
            account,
            client: Rc::default(),
            extents,
            size_bytes,
            locks,
            claiming,
            claims,
            last_placed,
            promises: Promises::new(record),
            reshaping,
            is_attached,
            is_deleted,
        };
        volume.account.chunks.set(record.size_bytes.div_ceil(CHUNK_BYTES));
        volume.account.allowance.set(if record.thin {
            record.reserved_bytes / CHUNK_BYTES
        } else {
            volume.account.chunks.get()
        });
        volume.follow(record.size_bytes, record.extents.clone());
        Rc::new(volume)
    }

    pub(crate) fn follow(&self, size_bytes: u64, extents: Vec<Extent>) {
        self.account.in_extents.set(extents::total_bytes(&extents) / CHUNK_BYTES);
        self.extents.replace(extents);
        self.size_bytes.set(size_bytes);
    }

    /// What it takes of the pool.
    pub fn used_bytes(&self) -> u64 {
        CHUNK_BYTES
            * if self.promises.is_thin.get() { self.accounts.used(&self.account) } else { self.account.chunks.get() }
    }

    pub(crate) fn maps(&self) -> &Rc<Maps> {
        &self.accounts.maps
    }

    /// Where its extents end.
    #[inline]
    pub(crate) fn first_mapped_byte(&self) -> u64 {
        self.account.in_extents.get() * CHUNK_BYTES
    }

    pub(crate) fn check_running(&self) -> Result {
        if self.is_deleted.get() {
            return Err(ErrorKind::Offline.because("the virtual disk has left this pool"));
        }
        self.store.labels.check_running()
    }

    /// Lets the requests in flight end, and keeps others out.
    pub(crate) async fn lock_all(&self) -> RangeGuard<'_> {
        self.locks.lock(0..u64::MAX).await
    }

    /// With `claims`, each hole is given a chunk, which the claim keeps.
    async fn locate(&self, range: Range<u64>, mut claims: Option<&mut Vec<Rc<Claim>>>) -> Result<Vec<Run>> {
        let (mut runs, mut start) = (Vec::new(), range.start);
        for addresses in extents::locate(&self.extents.borrow(), range.clone()) {
            runs.push(Run { bytes: start..start + length(&addresses) as u64, address: Some(addresses.start) });
            start += length(&addresses) as u64;
        }
        for bytes in hotblock_block::split_at_multiples(start..range.end, CHUNK_BYTES) {
            let chunk = bytes.start / CHUNK_BYTES;
            let address = match (self.maps().address_of(self.account.map, chunk).await?, &mut claims) {
                (None, Some(claims)) => Some(Box::pin(self.claim(chunk, claims)).await?),
                (address, _) => address,
            };
            address.map(|address| self.store.zones.at(address)).transpose()?;
            extend(&mut runs, Run { address: address.map(|address| address + bytes.start % CHUNK_BYTES), bytes });
        }
        Ok(runs)
    }

    async fn read_locked(&self, offset: u64, mut into: &mut [u8]) -> Result {
        let runs = self.locate(offset..offset + into.len() as u64, None).await?;
        try_all(runs.into_iter().filter_map(|Run { bytes, address }| {
            let part = into.split_off_mut(..length(&bytes))?;
            if address.is_none() {
                part.fill(0);
            }
            Some(Op::new(self.store.read(address?, part)))
        }))
        .await
    }

    async fn write_locked(&self, offset: u64, mut from: &[u8], mut old_data: OldData<'_>) -> Result {
        let mut claims = Vec::new();
        let runs = self.locate(offset..offset + from.len() as u64, Some(&mut claims)).await?;
        let pieces = runs.iter().filter_map(|run| Some(run.address?..run.address? + length(&run.bytes) as u64));
        let (store, claims) = (&self.store, &claims);
        try_all(pieces.flat_map(|addresses| store.zones.pieces(addresses)).filter_map(|(zone, piece)| {
            let (part, old_data) = (from.split_off(..length(&piece))?, old_data.split_off(length(&piece)));
            Some(Op::new(async move {
                let mut written = store.write(zone, piece.start, part, old_data).await?;
                while let Some(address) = written.next_chunk() {
                    let transaction = &mut store.log.begin().await?;
                    written.publish_next(transaction);
                    let claim = claims.iter().find(|claim| claim.address == align_down(address, CHUNK_BYTES));
                    claim.into_iter().for_each(|claim| claim.enter_in_map(transaction));
                }
                Ok(())
            }))
        }))
        .await
    }

    /// Zeroes part of one strip.
    async fn zero_within_strip(&self, range: Range<u64>) -> Result {
        if range.is_empty() {
            return Ok(());
        }
        let _lock = self.locks.lock_shared(align_out(&range, CHUNK_BYTES)).await;
        let address = self.locate(range.clone(), None).await?.pop().and_then(|run| run.address);
        if address.is_none_or(|address| self.store.zones.first_written(address..address + 1).is_none()) {
            return Ok(());
        }
        self.write_locked(range.start, &Buffer::zeroed(length(&range)), OldData::Unknown).await
    }

    /// Clears the first of some whole strips, and returns where that has ended.
    async fn clear_some(&self, range: Range<u64>) -> Result<u64> {
        let _lock = self.locks.lock(align_out(&range, CHUNK_BYTES)).await;
        self.check_running()?;
        let in_extents = extents::locate(&self.extents.borrow(), range.clone()).next();
        if let Some(addresses) = in_extents {
            let _lock = self.store.locks.lock(addresses.clone()).await;
            return self.store.clear(addresses.clone()).await.map(|()| range.start + length(&addresses) as u64);
        }
        let number = self
            .maps()
            .next_leaf(self.account.map, range.start / LEAF_BYTES)
            .filter(|number| number * LEAF_BYTES < range.end);
        let Some(number) = number else { return Ok(range.end) };
        let Some(leaf) = self.maps().hold(self.account.map, number).await? else { return Ok(range.end) };
        for (chunk, address) in leaf.entries() {
            let [start, end] =
                [range.start, range.end].map(|at| at.saturating_sub(chunk * CHUNK_BYTES).min(CHUNK_BYTES));
            if start == end {
                continue;
            }
            let (store, all, _turn) = (&self.store, address..address + CHUNK_BYTES, self.claiming.acquire().await);
            let (zone, _lock) = (store.zones.at(address)?, store.locks.lock(all.clone()).await);
            let transaction = &mut loop {
                let transaction = store.log.begin().await?;
                if self.is_covered(0) {
                    break transaction;
                }
                drop(transaction);
                self.raise_allowance(0).await?;
            };
            store.clear_in(&zone, address + start..address + end, transaction);
            if zone.strips.first(&all, true).is_none() {
                leaf.set(chunk, None, transaction);
                self.accounts.chunks.release(all);
                self.note_hole(chunk);
            }
        }
        Ok(range.end.min((number + 1) * LEAF_BYTES))
    }

    /// How a range begins. It may be cut short, and a hole may pass for data.
    pub async fn allocation_run(&self, range: Range<u64>) -> Result<AllocationRun> {
        self.maps().address_of(self.account.map, range.start / CHUNK_BYTES).await.map(|_| self.known_run(range))
    }

    pub fn is_known_hole(&self, range: Range<u64>) -> bool {
        self.known_run(range.clone()) == AllocationRun { bytes: range.end - range.start, is_hole: true }
    }

    /// What is not in RAM passes for data, and ends the run.
    fn known_run(&self, range: Range<u64>) -> AllocationRun {
        let (mut end, mut is_hole) = (range.start, None);
        while end < range.end {
            let (bytes, entry) = self.first_piece(&(end..range.end));
            let (bytes, is_unwritten) = match entry {
                None if is_hole.is_none() => return AllocationRun { bytes, is_hole: false },
                None => break,
                Some(None) => (bytes, true),
                Some(Some(address)) => self.store.zones.at(address).map_or((bytes, false), |zone| {
                    let (run, is_written) =
                        (address..zone.layout.addresses().end.min(address + bytes), zone.strips.is_written(address));
                    (zone.strips.first(&run, !is_written).unwrap_or(run.end) - address, !is_written)
                }),
            };
            if *is_hole.get_or_insert(is_unwritten) != is_unwritten {
                break;
            }
            end += bytes;
        }
        AllocationRun { bytes: end - range.start, is_hole: is_hole == Some(true) }
    }

    /// The piece of a range's beginning that lies in a row: its length, and its address, if that can be told.
    fn first_piece(&self, range: &Range<u64>) -> (u64, Option<Option<u64>>) {
        if let Some(addresses) = extents::locate(&self.extents.borrow(), range.clone()).next() {
            return (length(&addresses) as u64, Some(Some(addresses.start)));
        }
        let next_leaf = self
            .maps()
            .next_leaf(self.account.map, range.start / LEAF_BYTES)
            .map_or(range.end, |number| number * LEAF_BYTES);
        if next_leaf > range.start {
            return (next_leaf.min(range.end) - range.start, Some(None));
        }
        let (within, entry) =
            (range.start % CHUNK_BYTES, self.maps().peek(self.account.map, range.start / CHUNK_BYTES));
        ((CHUNK_BYTES - within).min(range.end - range.start), entry.map(|entry| entry.map(|address| address + within)))
    }
}

impl Device for Volume {
    fn size_bytes(&self) -> u64 {
        self.size_bytes.get()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let _lock = self.locks.lock_shared(align_out(&(offset..offset + into.len() as u64), CHUNK_BYTES)).await;
            self.check_running()?;
            self.read_locked(offset, into).await
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_over(offset, from, OldData::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        Op::new(async move {
            let _lock = self.locks.lock_shared(align_out(&(offset..offset + from.len() as u64), CHUNK_BYTES)).await;
            self.check_running()?;
            self.write_locked(offset, from, old_data).await
        })
    }

    fn has_parity(&self) -> bool {
        self.store.zones.has_parity()
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.store.log.flush())
    }

    /// Always cheap: at most two parts of strips are written.
    fn zero(&self, range: Range<u64>, _: ZeroMode) -> Op<'_> {
        Op::new(async move {
            self.check_running()?;
            let end = if range.end == self.size_bytes() { range.end.next_multiple_of(STRIP_BYTES) } else { range.end };
            let mut first = range.start.next_multiple_of(STRIP_BYTES).min(end);
            let last = align_down(end, STRIP_BYTES).max(first);
            self.zero_within_strip(range.start..first.min(range.end)).await?;
            self.zero_within_strip(last..end).await?;
            while first < last {
                first = self.clear_some(first..last).await?;
                if first < last {
                    next_turn().await;
                }
            }
            Ok(())
        })
    }
}
