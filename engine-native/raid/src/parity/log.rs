//! Closes the write hole. Each member logs its own blocks, so the log is as wide as the pool.
//!
//! - Updates that wait together share a *batch*: one record and one flush on each member that it touches.
//! - Nothing is written in place before its batch is durable on all of them, and no batch begins before the last one is.
//!   So after a crash only the newest batch can be incomplete, and then none of it was begun.
//! - A member leaves a half of its log only once that half's blocks are durable in place.
//! - The first write to a row that held nothing skips the log, unless a start could redo an older record over it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, Device, Disk, ErrorKind, Op, PAGE_BYTES, Result};
use hotblock_format::raid_log::{self, Header, MOST_BLOCKS, Place};
use hotblock_format::{DiskId, Extent};
use hotblock_rt::{PendingWork, Semaphore, Signal, try_all};

use crate::{Members, STRIP_BYTES};

pub(super) struct Block {
    pub slot: usize,
    /// From the start of the member's data.
    pub offset: u64,
    pub bytes: Buffer,
}

/// At most one block for each slot.
struct Transaction {
    blocks: Vec<Block>,
    batch: OnceCell<u64>,
}

/// Where a member's log goes on.
#[derive(Clone, Copy, Default)]
pub(super) struct Tail {
    pub half: u64,
    pub place: Place,
    pub settled: u64,
}

pub(super) struct Log {
    members: Rc<Members>,
    tails: Vec<Cell<Tail>>,
    last_batch: Cell<u64>,
    committed: Cell<u64>,
    waiting: RefCell<VecDeque<Rc<Transaction>>>,
    turn: Semaphore,
    /// For each batch, how many of its transactions are not yet in place.
    unapplied: RefCell<BTreeMap<u64, usize>>,
    applied: Signal,
    /// For each slot, the rows that each half has a record of.
    logged_rows: RefCell<Vec<[BTreeSet<u64>; 2]>>,
    unlogged: PendingWork,
}

/// Halts the pool if a transaction ends halfway, even by a panic.
struct TransactionGuard<'a>(&'a Log);

impl Drop for TransactionGuard<'_> {
    fn drop(&mut self) {
        self.0.members.halt(ErrorKind::Io.because("a write to the pool's stripes could not be finished"));
        self.0.applied.notify();
    }
}

impl Log {
    pub fn new(members: Rc<Members>, tails: Vec<Tail>, last_batch: u64, committed: u64) -> Self {
        Self {
            logged_rows: RefCell::new(vec![Default::default(); tails.len()]),
            unlogged: PendingWork::default(),
            members,
            tails: tails.into_iter().map(Cell::new).collect(),
            last_batch: Cell::new(last_batch),
            committed: Cell::new(committed),
            waiting: RefCell::default(),
            turn: Semaphore::default(),
            unapplied: RefCell::default(),
            applied: Signal::default(),
        }
    }

    /// Logs the blocks, and writes them in place.
    pub async fn write(&self, blocks: Vec<Block>) -> Result {
        self.members.check_running()?;
        let (transaction, guard) = (Rc::new(Transaction { blocks, batch: OnceCell::new() }), TransactionGuard(self));
        self.waiting.borrow_mut().push_back(Rc::clone(&transaction));
        let turn = self.turn.acquire().await;
        while transaction.batch.get().is_none() {
            self.commit_batch().await?;
        }
        drop(turn);
        self.members.check_running()?;
        self.write_in_place(&transaction.blocks).await?;
        if let Some(batch) = transaction.batch.get() {
            let unapplied = &mut *self.unapplied.borrow_mut();
            unapplied.entry(*batch).and_modify(|count| *count -= 1);
            unapplied.retain(|_, count| *count > 0);
        }
        self.applied.notify();
        std::mem::forget(guard);
        self.members.await_ejections().await
    }

    /// For a row of which nothing will be read unless a flush has followed.
    pub async fn write_fresh(&self, row: u64, blocks: Vec<Block>) -> Result {
        if self.logged_rows.borrow().iter().flatten().any(|rows| rows.contains(&row)) {
            return self.write(blocks).await;
        }
        self.members.check_running()?;
        self.write_in_place(&blocks).await?;
        self.unlogged.request();
        self.members.await_ejections().await
    }

    /// Every other completed write is durable in the log.
    pub async fn flush(&self) -> Result {
        if self.unlogged.is_pending() {
            self.unlogged.complete(Barrier::FreshRows.wait(self.members.flush())).await?;
        }
        self.members.await_ejections().await
    }

    async fn write_in_place(&self, blocks: &[Block]) -> Result {
        let start = self.members.layout().data_offset_bytes;
        try_all(blocks.iter().map(|block| self.members.write(block.slot, start + block.offset, &block.bytes))).await
    }

    async fn commit_batch(&self) -> Result {
        // A batch that leaves a member out must never be redone beside that member.
        self.members.await_ejections().await?;
        let transactions = self.take_batch();
        let mut by_slot = BTreeMap::<usize, Vec<&Block>>::new();
        for block in transactions.iter().flat_map(|transaction| &transaction.blocks) {
            by_slot.entry(block.slot).or_default().push(block);
        }
        by_slot.retain(|slot, _| self.members.disk(*slot).is_some());
        let header = Header { members: by_slot.keys().copied().collect(), ..self.next_header() };
        try_all(by_slot.iter().map(|(&slot, blocks)| Op::new(self.append(slot, None, &header, blocks)))).await?;
        self.members.await_ejections().await?;
        self.committed.set(header.batch);
        self.unapplied.borrow_mut().insert(header.batch, transactions.len());
        transactions.iter().for_each(|transaction| _ = transaction.batch.set(header.batch));
        Ok(())
    }

    /// As many as fit half of a half of each member's log.
    fn take_batch(&self) -> Vec<Rc<Transaction>> {
        let (waiting, room) = (&mut *self.waiting.borrow_mut(), raid_log::half_bytes(&self.members.layout()) / 2);
        let mut taken = vec![(0, 0); self.members.count()];
        let fitting = waiting.iter().take_while(|transaction| {
            transaction.blocks.iter().all(|block| {
                let (blocks, bytes) = &mut taken[block.slot];
                (*blocks, *bytes) = (*blocks + 1, *bytes + block.bytes.len() as u64);
                *blocks <= MOST_BLOCKS && *bytes < room
            })
        });
        let count = fitting.count();
        waiting.drain(..count).collect()
    }

    fn next_header(&self) -> Header {
        self.last_batch.update(|batch| batch + 1);
        Header { batch: self.last_batch.get(), committed: self.committed.get(), ..Header::default() }
    }

    /// To the slot's disks, or to one that is `joining` it.
    async fn append(&self, slot: usize, joining: Option<&Disk>, header: &Header, blocks: &[&Block]) -> Result {
        let extents =
            blocks.iter().map(|block| Extent { offset_bytes: block.offset, length_bytes: block.bytes.len() as u64 });
        let (mut header, mut tail) = (Header { blocks: extents.collect(), ..header.clone() }, self.tails[slot].get());
        let end = raid_log::start_of(&self.members.layout(), tail.half + 1).offset;
        if blocks.is_empty() || tail.place.offset + PAGE_BYTES + header.payload_bytes() > end {
            // A disk that is yet to be installed has nothing to settle.
            if joining.is_none() {
                self.await_applied().await?;
                Barrier::LogReuse.wait(self.members.flush_slot(slot)).await?;
            }
            let half = 1 - tail.half;
            tail = Tail { half, place: raid_log::start_of(&self.members.layout(), half), settled: header.batch - 1 };
            self.logged_rows.borrow_mut()[slot][half as usize].clear();
        }
        self.logged_rows.borrow_mut()[slot][tail.half as usize]
            .extend(blocks.iter().map(|block| block.offset / STRIP_BYTES));
        header.settled = tail.settled;
        let (record, next) = header.encode(self.members.stamp, tail.place, blocks.iter().map(|block| &*block.bytes));
        let at = tail.place.offset;
        joining.map_or_else(|| self.members.write(slot, at, &record), |disk| disk.write(at, &record)).await?;
        let settled = self.unapplied.borrow().keys().next().unwrap_or(&header.batch) - 1;
        Barrier::ParityLog.wait(joining.map_or_else(|| self.members.flush_slot(slot), Disk::flush)).await?;
        self.tails[slot].set(Tail { half: tail.half, place: next, settled });
        Ok(())
    }

    async fn await_applied(&self) -> Result {
        self.applied.until(|| self.unapplied.borrow().is_empty() || self.members.check_running().is_err()).await;
        self.members.check_running()
    }

    /// Makes everything durable in place, and has every member start an empty half. No write may be in flight.
    pub async fn retire(&self) -> Result {
        let _turn = self.turn.acquire().await;
        // No member may call a batch committed, and forget it, while another could still lose its part.
        Barrier::LogReuse.wait(self.members.flush()).await?;
        let header = &self.next_header();
        try_all(self.members.present().into_iter().map(|slot| Op::new(self.append(slot, None, header, &[])))).await?;
        self.members.await_ejections().await
    }

    /// Whatever log the disk has from an earlier life is gone before it joins.
    pub async fn install(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Result {
        let _turn = self.turn.acquire().await;
        for _half in 0..2 {
            self.append(slot, Some(&disk), &self.next_header(), &[]).await?;
        }
        self.members.check_running().map(|()| self.members.put(slot, id, disk, is_unchanged))
    }

    /// The slot's disk starts both halves anew with it, so that their logs are the same from then on. No write may be
    /// in flight.
    pub async fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) -> Result {
        let _turn = self.turn.acquire().await;
        self.members.flush().await?;
        self.members.name_successor(slot, id, disk);
        for _half in 0..2 {
            self.append(slot, None, &self.next_header(), &[]).await?;
        }
        self.members.confirm_successor(slot);
        self.members.await_ejections().await
    }
}
