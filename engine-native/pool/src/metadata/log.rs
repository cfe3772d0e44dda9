//! The pool's log. A transaction never spans two pages, and no page is written twice with other content, so whatever
//! beginning of the log a crash leaves is consistent.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Buffer, Error, ErrorKind, Result};
use hotblock_format::Ranges;
use hotblock_format::pool_log::{BODY_BYTES, Page, Record};
use hotblock_format::table::PageId;
use hotblock_rt::{Coalescer, Doorbell, PendingWork, Permit, Semaphore, Signal};

use super::log_pages::{Ring, Tail};
use super::upkeep::Upkeep;
use super::zones::Zones;
use crate::PAGE;
use crate::disks::labels::Labels;

/// A host that seldom flushes still keeps its writes if the service is killed.
const COMMIT_AFTER: Duration = Duration::from_millis(500);
/// Marks stand in for checksums meanwhile. A commit costs a hard disk three seeks.
const COMMIT_CHECKSUMS_AFTER: Duration = Duration::from_secs(3);
/// For the restatements of marks that checkpoints begin with.
const RESERVED_PAGES: u64 = 4;

pub(crate) struct Log {
    labels: Rc<Labels>,
    zones: Rc<Zones>,
    upkeep: Rc<Upkeep>,
    pub ring: RefCell<Ring>,
    pub first: Cell<u64>,
    /// The end of what is durable.
    pub tail: Cell<Tail>,
    /// The last page that restates the marks. The log can begin at no other kind.
    pub last_restatement: Cell<u64>,
    /// The bodies of the pages after the tail, and how many of them a commit has taken up.
    pending: RefCell<VecDeque<Vec<u8>>>,
    sealed: Cell<usize>,
    /// Changes that a host's flush must cover.
    urgent: PendingWork,
    /// Strips whose clearing is not durable: those of the commit under way, and later ones.
    clearing: RefCell<[Ranges; 2]>,
    /// Those whose clearing is, and that SSDs have not been told of.
    pub cleared: RefCell<Ranges>,
    pub has_cleared: Doorbell,
    commits: Coalescer<Result>,
    writing: Semaphore,
    has_news: Doorbell,
    grew: Signal,
    /// How many checkpoints have ended, and the last one's error.
    checkpoints: RefCell<(u64, Option<Error>)>,
    checkpoint_ended: Signal,
}

/// Joins the log when it is dropped. It must not live across an `await`.
pub(crate) struct Transaction<'a> {
    log: &'a Log,
    body: Vec<u8>,
    restates: bool,
    /// A start would make its changes again, so a flush need not commit them.
    pub is_redoable: bool,
}

impl Transaction<'_> {
    pub fn add(&mut self, record: &Record) {
        match record {
            Record::Words { page: PageId::Checksums(_), .. } | Record::Mark(_) => {}
            Record::EndMarks => self.restates = true,
            Record::Words { .. } if self.is_redoable => {}
            Record::Words { .. } | Record::Strips { .. } => self.log.urgent.request(),
        }
        if let Record::Strips { addresses, are_written: false } = record {
            self.log.clearing.borrow_mut()[1].insert(addresses.clone());
        }
        record.encode(&mut self.body);
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let log = self.log;
        if std::thread::panicking() || self.body.len() > BODY_BYTES {
            return log
                .labels
                .halt(ErrorKind::Internal.because("a change of the pool's metadata could not be finished"));
        }
        if self.body.is_empty() {
            return;
        }
        {
            let pending = &mut *log.pending.borrow_mut();
            let is_open = pending.len() > log.sealed.get();
            match pending.back_mut().filter(|last| is_open && last.len() + self.body.len() <= BODY_BYTES) {
                Some(last) => last.extend(&self.body),
                None => pending.push_back(std::mem::take(&mut self.body)),
            }
        }
        if self.restates {
            log.last_restatement.set(log.end() - 1);
        }
        log.has_news.ring();
        log.grew.notify();
        if log.is_half_full() {
            log.upkeep.wants_checkpoint.ring();
        }
    }
}

impl Log {
    pub fn new(labels: &Rc<Labels>, zones: &Rc<Zones>, upkeep: &Rc<Upkeep>) -> Self {
        let (ring, first, tail, last_restatement, pending, sealed, urgent, clearing) = Default::default();
        let (cleared, has_cleared, commits, writing, has_news, grew, checkpoints, checkpoint_ended) =
            Default::default();
        let (labels, zones, upkeep) = (Rc::clone(labels), Rc::clone(zones), Rc::clone(upkeep));
        Self {
            labels,
            zones,
            upkeep,
            ring,
            first,
            tail,
            last_restatement,
            pending,
            sealed,
            urgent,
            clearing,
            cleared,
            has_cleared,
            commits,
            writing,
            has_news,
            grew,
            checkpoints,
            checkpoint_ended,
        }
    }

    /// The number of the page after all that has been added.
    pub fn end(&self) -> u64 {
        self.tail.get().number + self.pending.borrow().len() as u64
    }

    fn free_pages(&self) -> u64 {
        self.ring.borrow().pages() - (self.end() - self.first.get())
    }

    pub fn is_half_full(&self) -> bool {
        2 * self.free_pages() <= self.ring.borrow().pages()
    }

    /// Waits for room.
    #[inline]
    pub async fn begin(&self) -> Result<Transaction<'_>> {
        while self.free_pages() <= RESERVED_PAGES {
            self.labels.check_running()?;
            let before = self.checkpoints.borrow().0;
            self.upkeep.wants_checkpoint.ring();
            if !self.labels.tasks.until(&self.checkpoint_ended, || self.checkpoints.borrow().0 > before).await {
                return Err(ErrorKind::Offline.because("the pool is closed"));
            }
            self.checkpoints.borrow().1.clone().map_or(Ok(()), Err)?;
        }
        self.labels.check_running().map(|()| Transaction {
            log: self,
            body: Vec::new(),
            restates: false,
            is_redoable: false,
        })
    }

    /// For a restatement of the marks. Nothing if even the reserve is used up.
    pub fn begin_in_reserve(&self) -> Option<Transaction<'_>> {
        (self.free_pages() > 0).then(|| Transaction {
            log: self,
            body: Vec::new(),
            restates: false,
            is_redoable: false,
        })
    }

    pub fn end_checkpoint(&self, outcome: &Result) {
        self.checkpoints.replace_with(|(count, _)| (*count + 1, outcome.clone().err()));
        self.checkpoint_ended.notify();
    }

    /// The first of these addresses whose strip a crash could make written again.
    pub fn first_clearing(&self, range: &Range<u64>) -> Option<u64> {
        self.clearing.borrow().iter().filter_map(|ranges| Some(ranges.within(range.clone()).next()?.start)).min()
    }

    /// Makes every write that has ended durable. Its checksums may follow later.
    pub async fn flush(&self) -> Result {
        self.labels.check_running()?;
        if self.urgent.is_pending() { self.commit().await } else { Barrier::PoolData.wait(self.zones.flush()).await }
    }

    /// Makes every write that has ended durable, and then all that has been added.
    pub async fn commit(&self) -> Result {
        self.commits
            .run(async || {
                let _turn = self.writing.acquire().await;
                self.labels.check_running()?;
                self.urgent.complete(self.write_pending()).await
            })
            .await
    }

    /// After this, no crash gives a map back a chunk that was free before.
    pub async fn commit_clearings(&self) -> Result {
        if self.first_clearing(&(0..u64::MAX)).is_none() {
            Ok(())
        } else {
            Barrier::Cleared.wait(Box::pin(self.commit())).await
        }
    }

    /// Keeps commits out.
    pub async fn hold(&self) -> Permit<'_> {
        self.writing.acquire().await
    }

    async fn write_pending(&self) -> Result {
        let (count, mut tail, batch) = (self.pending.borrow().len(), self.tail.get(), self.tail.get().number);
        let (mut bytes, epoch) = (Buffer::zeroed(count * PAGE), self.labels.catalog.borrow().epoch);
        for (body, into) in self.pending.borrow().iter().zip(bytes.chunks_mut(PAGE)) {
            let page = Page { number: tail.number, epoch, batch, previous: tail.previous, body };
            tail = Tail { number: tail.number + 1, previous: page.encode(self.labels.pool, into) };
        }
        self.sealed.set(count);
        let later = std::mem::take(&mut self.clearing.borrow_mut()[1]);
        later.iter().for_each(|range| self.clearing.borrow_mut()[0].insert(range));

        Barrier::PoolData.wait(self.zones.flush()).await?;
        if count == 0 {
            return Ok(());
        }
        let ring = self.ring.borrow().clone();
        ring.write(&self.zones, batch, &bytes).await?;
        Barrier::PoolLog.wait(self.zones.flush()).await?;

        self.pending.borrow_mut().drain(..count);
        self.sealed.set(0);
        self.tail.set(tail);
        for range in std::mem::take(&mut self.clearing.borrow_mut()[0]).iter() {
            self.cleared.borrow_mut().insert(range);
            self.has_cleared.ring();
        }
        Ok(())
    }

    pub async fn run(self: Rc<Self>) {
        let tasks = &self.labels.tasks;
        while tasks.answer(&self.has_news).await
            && tasks
                .until_or_after(&self.grew, COMMIT_CHECKSUMS_AFTER - COMMIT_AFTER, || self.urgent.is_pending())
                .await
        {
            let end = self.end();
            if tasks.pause(COMMIT_AFTER).await && self.tail.get().number < end {
                // The pages stay after a failure, and the next flush reports it.
                let _ = self.commit().await;
            }
        }
    }
}
