//! An adopted disk as a [`Device`], which keeps its fingerprint true.
//!
//! The state file gives a page up before a write to it begins. It learns a page only when every write to it has ended
//! and been flushed. If the state file cannot be written, the write goes ahead all the same.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::time::Duration;

use hotblock_block::{Device, Op, PAGE_BYTES, Result, ZeroMode};
use hotblock_rt::Signal;

use super::samples::{Samples, pages_of};
use super::{Adopted, likeness};
use crate::state_file::Timeout;

const GATHER_FOR: Duration = Duration::from_millis(100);
/// Each round costs a flush of the disk, and a label in the state file and on every SSD.
const REST_FOR: Duration = Duration::from_secs(5);
const FIRST_WRITES_FOLLOWED: usize = 4;

pub(super) struct WriteTracker {
    pub samples: RefCell<Samples>,
    /// The pages whose checksums the state file may hold.
    pub stored_pages: RefCell<Vec<u64>>,
    /// How many more writes of this round have their page read first, and followed.
    wanted: Cell<usize>,
    /// Where the round's last write began.
    last_page: Cell<Option<u64>>,
    /// Writes in flight, by the parity of the round that they began in.
    in_flight: [Cell<usize>; 2],
    round: Cell<usize>,
    write_ended: Signal,
    pub roused: Signal,
}

struct Writing<'a>(&'a WriteTracker, usize);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.in_flight[self.1].update(|count| count - 1);
        self.0.write_ended.notify();
    }
}

impl WriteTracker {
    pub fn new(samples: Samples) -> Self {
        let (stored_pages, last_page, in_flight, round, write_ended, roused) = Default::default();
        let (samples, wanted) = (RefCell::new(samples), Cell::new(FIRST_WRITES_FOLLOWED));
        Self { samples, stored_pages, wanted, last_page, in_flight, round, write_ended, roused }
    }

    #[inline]
    fn has_stored(&self, pages: &Range<u64>) -> bool {
        self.stored_pages.borrow().iter().any(|page| pages.contains(page))
    }
}

impl Adopted {
    #[inline]
    async fn begin_write(&self, range: Range<u64>, is_data: bool) -> Writing<'_> {
        let (tracker, pages) = (&self.tracker, pages_of(&range));
        let writing = Writing(tracker, tracker.round.get() % 2);
        tracker.in_flight[writing.1].update(|count| count + 1);
        tracker.samples.borrow_mut().withdraw(&pages);
        let is_followable = is_data && pages.start < self.size_bytes() / PAGE_BYTES;
        if !is_followable || tracker.last_page.replace(Some(pages.start)).is_none() {
            tracker.roused.notify();
        }
        if tracker.has_stored(&pages) {
            Box::pin(self.give_up_pages(&pages)).await;
        }
        if is_followable && tracker.wanted.get() > 0 && !tracker.samples.borrow().has(pages.start) {
            tracker.wanted.update(|wanted| wanted - 1);
            Box::pin(self.follow(pages.start)).await;
        }
        writing
    }

    async fn give_up_pages(&self, pages: &Range<u64>) {
        if self.is_behind.get() {
            return;
        }
        let turn = self.saving.acquire().await;
        if self.tracker.has_stored(pages) {
            let _ = self.store(&turn, self.record(), Timeout::Brief).await;
        }
    }

    async fn follow(&self, page: u64) {
        if let Ok([former]) = likeness::checksums(&self.disk, &[page]).await.as_deref() {
            self.tracker.samples.borrow_mut().follow(page, *former);
        }
    }

    /// Reads the pages that are due, or `all` that are unknown. One round runs at a time.
    pub(super) async fn sample(&self, all: bool) -> Result {
        let tracker = &self.tracker;
        let pages = {
            let samples = &mut *tracker.samples.borrow_mut();
            tracker.last_page.take().into_iter().for_each(|page| samples.follow(page, None));
            samples.begin_round(all)
        };
        tracker.wanted.update(|wanted| wanted.max(1));
        let earlier = &tracker.in_flight[tracker.round.replace(tracker.round.get() + 1) % 2];
        tracker.write_ended.until(|| earlier.get() == 0).await;
        if !pages.is_empty() {
            self.disk.flush().await?;
            let sums = likeness::checksums(&self.disk, &pages).await?;
            pages.into_iter().zip(sums).for_each(|(page, sum)| tracker.samples.borrow_mut().learn(page, sum));
        }
        Ok(())
    }

    /// Keeps the state file up to date until the disk is closed, and calls `changed` when the SSDs' copy is not.
    pub(super) async fn tend(&self, changed: impl AsyncFn()) {
        let (tracker, tasks) = (&self.tracker, &self.tasks);
        let has_work = || tracker.last_page.get().is_some() || !tracker.samples.borrow().is_complete();
        let is_told_behind = Cell::new(false);
        let tell = async || {
            is_told_behind.set(self.is_behind.get());
            changed().await;
        };
        // After a crash, only the SSDs can say that the state file had fallen behind, so they hear of that at once.
        let pause = async |time| {
            let has_fallen_behind = || self.is_behind.get() && !is_told_behind.get();
            tracker.roused.until_or_after(time, || has_fallen_behind() || tasks.stopping()).await;
            if has_fallen_behind() {
                tell().await;
            }
            !tasks.stopping()
        };
        loop {
            tracker.roused.until(|| has_work() || self.is_behind.get() || tasks.stopping()).await;
            if !pause(GATHER_FOR).await {
                return;
            }
            // Hosts hear of a failing disk, and the next round tries again.
            let _ = self.sample(false).await;
            let is_news = self.fingerprint().samples != self.adoption().fingerprint.samples;
            if is_news || self.is_behind.get() {
                let _ = self.update(Timeout::Brief, |_| ()).await;
                tell().await;
            }
            if !pause(REST_FOR).await {
                return;
            }
        }
    }
}

impl Device for Adopted {
    fn size_bytes(&self) -> u64 {
        self.size_bytes.get()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.disk.read(offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(async move {
            let _writing = self.begin_write(offset..offset + from.len() as u64, true).await;
            self.disk.write(offset, from).await
        })
    }

    fn flush(&self) -> Op<'_> {
        self.disk.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let _writing = self.begin_write(range.clone(), false).await;
            self.disk.zero(range, zero_mode).await
        })
    }
}
