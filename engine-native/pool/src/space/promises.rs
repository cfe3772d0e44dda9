//! Keeps room in a thin virtual disk for its cache's dirty data.
//!
//! While a cache relies on promises, the allowance in the catalog covers all that the disk has and all that it is promised.
//! A chunk that is freed then becomes a promise, since dirty data may lie over it. Only a review ends promises.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, ErrorKind, Op, Result};
use hotblock_format::{CHUNK_BYTES, Catalog, VirtualDiskRecord};

use super::accounts::Claimant;
use super::volume::Volume;
use crate::disks::labels::Room;

/// A cache waits for the hard disks when the allowance is raised, so that goes in steps: as much again as the last one,
/// within these, and at most its share of what is spare.
const STEP_CHUNKS: Range<u64> = 256..16_384;

pub(crate) struct Promises {
    pub is_thin: Cell<bool>,
    pub are_relied_on: Rc<Cell<bool>>,
    /// The allowance as every label has it, at least.
    pub stored: Cell<u64>,
    /// A review has begun since it was opened or made thin, so all its dirty data has its promises.
    pub are_complete: Cell<bool>,
    /// The chunks of the allowance that are set aside for a cache on another loop: see [`super::grants`].
    pub credit: Cell<u64>,
    step: Cell<u64>,
    /// Those that nothing has asked for since the review began, and whether that is true of every chunk.
    pub(super) in_review: RefCell<BTreeSet<u64>>,
    pub(super) is_quiet: Cell<bool>,
    /// Nor had anything asked since the review before. A cache that is busy would only have to wait for its allowance again.
    was_idle: Cell<bool>,
}

impl Promises {
    pub fn new(record: &VirtualDiskRecord) -> Self {
        let (are_relied_on, are_complete, credit, step, in_review, is_quiet, was_idle) = Default::default();
        Self {
            is_thin: Cell::new(record.thin),
            are_relied_on,
            stored: Cell::new(record.reserved_bytes / CHUNK_BYTES),
            are_complete,
            credit,
            step,
            in_review,
            is_quiet,
            was_idle,
        }
    }
}

impl Volume {
    /// Whether the stored allowance is enough with that many more chunks, or need not be.
    #[inline]
    pub(super) fn is_covered(&self, more: u64) -> bool {
        !self.promises.are_relied_on.get() || self.needed_allowance(more) <= self.promises.stored.get()
    }

    /// What it has and is sure to get, that many more chunks, and as much of its credit as it has holes for.
    #[inline]
    pub(super) fn needed_allowance(&self, more: u64) -> u64 {
        let taken = self.accounts.used(&self.account) + more;
        taken + self.promises.credit.get().min(self.account.chunks.get().saturating_sub(taken))
    }

    pub(super) fn note_hole(&self, chunk: u64) {
        if self.promises.are_relied_on.get() {
            self.promises.in_review.borrow_mut().remove(&chunk);
            self.account.promised.borrow_mut().insert(chunk);
        }
    }

    pub(crate) fn promise_all(&self, range: Range<u64>) -> Option<Op<'_>> {
        self.promises.are_relied_on.set(true);
        self.promises.is_quiet.set(false);
        let mut chunks =
            (range.start / CHUNK_BYTES).max(self.account.in_extents.get())..range.end.div_ceil(CHUNK_BYTES);
        let is_settled = |chunk: u64| match self.maps().peek(self.account.map, chunk) {
            // A crash may yet take its entry back.
            Some(Some(_)) => self.is_covered(0),
            Some(None) if self.is_covered((!self.account.promised.borrow().contains(&chunk)).into()) => {
                (self.note_hole(chunk), true).1
            }
            _ => false,
        };
        let first = chunks.find(|&chunk| !is_settled(chunk))?;
        Some(Op::new(async move {
            let _turn = self.claiming.acquire().await;
            self.check_running()?;
            for chunk in first..chunks.end {
                self.promise(chunk).await?;
            }
            Ok(())
        }))
    }

    /// Returns the chunk's address if it is no hole. The caller has the turn of claims.
    pub(super) async fn promise(&self, chunk: u64) -> Result<Option<u64>> {
        let promised = &self.account.promised;
        self.promises.in_review.borrow_mut().remove(&chunk);
        loop {
            let address = self.maps().address_of(self.account.map, chunk).await?;
            let more = u64::from(address.is_none() && !promised.borrow().contains(&chunk));
            match self.is_covered(more) {
                true if more == 0 => return Ok(address),
                true => break,
                false => self.raise_allowance(more).await?,
            }
        }
        self.accounts
            .grant(
                Claimant::Spare,
                1,
                || _ = promised.borrow_mut().insert(chunk),
                || _ = promised.borrow_mut().remove(&chunk),
            )
            .map(|()| None)
    }

    /// The caller has the turn of claims.
    pub(super) async fn raise_allowance(&self, more: u64) -> Result {
        let (account, promises, before) = (&self.account, &self.promises, self.account.allowance.get());
        let needed = self.needed_allowance(more).max(before);
        self.accounts.afford(|| account.allowance.set(needed), || account.allowance.set(before))?;
        let step = (2 * promises.step.get()).clamp(STEP_CHUNKS.start, STEP_CHUNKS.end);
        promises.step.set(step);
        account.allowance.set((needed + step.min(self.accounts.advance())).min(account.chunks.get()));
        let stored = async {
            // The space may be another disk's until its discard is committed.
            self.store.log.commit_clearings().await?;
            Barrier::Allowance.wait(self.store_allowance(account.allowance.get())).await
        };
        // After a failure some labels may have it, so it is not taken back.
        stored.await.map(|()| promises.stored.set(account.allowance.get()))
    }

    async fn store_allowance(&self, chunks: u64) -> Result {
        self.store
            .labels
            .change(Some(Room::Need), |catalog| {
                self.record_in(catalog).map(|record| record.reserved_bytes = chunks * CHUNK_BYTES)
            })
            .await
    }

    pub(crate) fn record_in<'a>(&self, catalog: &'a mut Catalog) -> Result<&'a mut VirtualDiskRecord> {
        let record = catalog.record_with_map(self.account.map);
        record.ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool has no virtual disk {}", self.id)))
    }

    /// Whether background work can be sure to take nothing of an allowance that dirty data needs.
    pub(crate) fn may_gain_chunks(&self) -> bool {
        !self.promises.is_thin.get() || self.account.allowance.get() == 0 || self.promises.are_complete.get()
    }

    pub(crate) fn has_reserved_nothing_since_review(&self) -> bool {
        self.promises.is_thin.get() && self.promises.is_quiet.get()
    }

    /// Frees what it has not written, and gives it that allowance. `also` makes more changes to its record.
    pub(crate) async fn make_thin(&self, chunks: u64, also: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let _shape = self.reshaping.acquire().await;
        if self.promises.is_thin.get() {
            return Ok(());
        }
        while self.first_mapped_byte() > 0 {
            self.shorten_extents().await?;
        }
        let edit = |record: &mut VirtualDiskRecord| {
            (record.thin, record.reserved_bytes) = (true, chunks * CHUNK_BYTES);
            also(record);
        };
        self.store.labels.change(Some(Room::Need), |catalog| self.record_in(catalog).map(edit)).await?;
        self.account.allowance.set(chunks);
        self.promises.stored.set(chunks);
        self.promises.is_thin.set(true);
        self.promises.are_complete.set(false);
        Ok(())
    }

    /// Its cache is gone for good, and its record has no allowance.
    pub(crate) fn end_promises(&self) {
        self.promises.are_relied_on.set(false);
        self.account.promised.borrow_mut().retain(|chunk| self.is_claimed(*chunk));
        self.account.allowance.update(|allowance| if self.promises.is_thin.get() { 0 } else { allowance });
    }

    /// If it is `thorough`, returns the offsets of the chunks that are promised. Their promises can end at
    /// [`Volume::end_review`], unless something asks for them before.
    pub fn begin_review(&self, thorough: bool) -> Vec<u64> {
        self.promises.was_idle.set(self.promises.is_quiet.replace(true));
        self.promises.are_complete.set(true);
        self.promises.in_review.replace(if thorough {
            self.account.promised.borrow().clone()
        } else {
            BTreeSet::new()
        });
        self.promises.in_review.borrow().iter().map(|chunk| chunk * CHUNK_BYTES).collect()
    }

    /// No crash can bring dirty data back to the `unneeded` chunks, nor, if the cache `is_clean`, to any. Returns whether
    /// the disk still has an allowance to review.
    pub async fn end_review(&self, unneeded: &[u64], is_clean: bool) -> Result<bool> {
        let (account, promises, _shape) = (&self.account, &self.promises, self.reshaping.acquire().await);
        let _turn = self.claiming.acquire().await;
        // A chunk that a crash gave back to the map would count against the allowance.
        self.store.log.commit_clearings().await?;
        let in_review = promises.in_review.take();
        let ended = unneeded
            .iter()
            .map(|offset| offset / CHUNK_BYTES)
            .filter(|chunk| in_review.contains(chunk) && !self.is_claimed(*chunk));
        let any_has_ended = ended.filter(|chunk| account.promised.borrow_mut().remove(chunk)).count() > 0;
        let has_none = account.promised.borrow().is_empty() && promises.credit.get() == 0;
        let is_over = is_clean && promises.is_quiet.get() && has_none;
        promises.are_relied_on.update(|are| are && !is_over);
        let wanted = if is_over { 0 } else { self.needed_allowance(0) };
        let is_idle = promises.is_quiet.get() && promises.was_idle.get();
        if promises.is_thin.get() && (is_over || is_idle || any_has_ended) && wanted < account.allowance.get() {
            promises.stored.update(|stored| stored.min(wanted));
            promises.step.set(0);
            self.store_allowance(wanted).await?;
            account.allowance.set(wanted);
            self.store.checksums.doubt.has_work.ring();
        }
        Ok(promises.is_thin.get() && !is_over)
    }
}
