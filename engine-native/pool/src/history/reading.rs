//! Reads the present, or with an era that snapshot.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{AllocationRun, Device, ErrorKind, GIB, Op, PAGE_BYTES, Result};
use hotblock_format::Ranges;
use hotblock_format::runs::{Place, Run};
use hotblock_rt::{BoxFuture, join_all, now, try_all};

use super::run_map::RunMap;
use super::{History, Layer, bytes_of, common, pages_of};
use crate::length;

/// After a start, a clone may be open before the virtual disk whose cache has some of its data.
const AWAIT_OPENING_FOR: Duration = Duration::from_secs(20);
const ASK_EVERY: Duration = Duration::from_millis(100);
const LEAVES_READ_AHEAD: usize = 64;
/// Writes there wait for a question about holes.
const LONGEST_RUN_BYTES: u64 = GIB;

/// Finds each page in the first map that has it.
struct Search {
    lacking: Ranges,
    found: Vec<Run>,
    /// It may leave out all from where a leaf ends.
    may_end_early: bool,
    end: u64,
}

impl Search {
    async fn look_in(&mut self, map: &RunMap) -> Result {
        let Some(first) = self.lacking.iter().next() else { return Ok(()) };
        let pages = first.start..self.end;
        let (runs, end) =
            if self.may_end_early { map.some_runs(pages).await? } else { (map.runs(pages).await?, self.end) };
        self.lacking.remove(&(end..u64::MAX));
        self.end = end;
        for run in runs {
            self.found.extend(self.lacking.within(run.pages.clone()).filter_map(|pages| run.within(&pages)));
            self.lacking.remove(&run.pages);
        }
        Ok(())
    }
}

impl History {
    /// The runs of these pages, in order, as the first of the layers has them. The caller has them locked.
    async fn find(&self, layers: &[Rc<Layer>], pages: Range<u64>, may_end_early: bool) -> Result<Vec<Run>> {
        let (start, end) = (pages.start, pages.end);
        let mut search = Search { lacking: Ranges::from_iter([pages]), found: Vec::new(), may_end_early, end };
        for (position, layer) in layers.iter().enumerate() {
            if search.lacking.is_empty() {
                break;
            }
            if !layer.undo.is_at_hand(start) {
                // The disks can sort these. A failure shows if the leaf is needed.
                let next = layers[position..].iter().take((position + 1).min(LEAVES_READ_AHEAD));
                join_all(next.map(|layer| layer.undo.hold(start))).await;
            }
            search.look_in(&layer.undo).await?;
        }
        search.look_in(&self.redirects).await?;
        let usual = search.lacking.iter().map(|pages| Run::new(pages, self.usual_place()));
        let mut runs: Vec<_> =
            search.found.iter().filter_map(|run| run.within(&(start..search.end))).chain(usual).collect();
        runs.sort_unstable_by_key(|run| run.pages.start);
        Ok(runs)
    }

    /// The caller has them locked.
    pub(super) async fn present(&self, pages: Range<u64>) -> Result<Vec<Run>> {
        self.find(&[], pages, false).await
    }

    pub(super) async fn find_in(&self, era: Option<u32>, bytes: &Range<u64>, may_end_early: bool) -> Result<Vec<Run>> {
        self.home.check_running()?;
        let layers = self.layers();
        let first = era.map_or(Ok(layers.len()), |era| Self::position_of(&layers, era))?;
        self.find(&layers[first..], pages_of(bytes), may_end_early).await
    }

    /// Returns once the pool has all that a snapshot holds in this range.
    pub(super) async fn settle(&self, era: Option<u32>, bytes: &Range<u64>) -> Result {
        let (tasks, give_up_at) = (&self.home.store.labels.tasks, now() + AWAIT_OPENING_FOR);
        while let Some(era) = era.filter(|era| *era >= self.settled_era.get()) {
            if let Some(write_back) = self.write_back.get()
                && self
                    .home
                    .store
                    .queue
                    .clear_way(&self.home.client, write_back(self.home.id, era, bytes.clone()))
                    .await?
            {
                break;
            }
            if now() >= give_up_at || !tasks.pause(ASK_EVERY).await {
                return Err(ErrorKind::Offline
                    .because("part of the snapshot may be in the cache of its virtual disk, which is not open"));
            }
        }
        Ok(())
    }

    pub fn read<'a>(&'a self, era: Option<u32>, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let bytes = offset..offset + into.len() as u64;
            self.settle(era, &bytes).await?;
            let _lock = self.locks.lock_shared(pages_of(&bytes)).await;
            let (runs, mut into) = (self.find_in(era, &bytes, false).await?, into);
            try_all(runs.iter().filter_map(|run| {
                let part = common(&bytes_of(&run.pages), &bytes);
                Some(self.read_run(run, part.start, into.split_off_mut(..length(&part))?))
            }))
            .await
        })
    }

    /// See [`crate::LayeredVolume::overwritten`].
    pub async fn overwritten(&self, bytes: Range<u64>) -> Result<Vec<Range<u64>>> {
        let _lock = self.locks.lock_shared(pages_of(&bytes)).await;
        let runs = self.find_in(None, &bytes, false).await?.into_iter();
        Ok(runs.filter(|run| run.place != Place::Origin).map(|run| bytes_of(&run.pages)).collect())
    }

    /// Reads from an offset of the virtual disk that lies in the run.
    pub(super) fn read_run<'a>(&'a self, run: &Run, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        match (run.place, &self.origin) {
            (Place::Home, _) => self.home.read(offset, into),
            (Place::Heap(page), _) => {
                self.heap.volume.read(page * PAGE_BYTES + offset - run.pages.start * PAGE_BYTES, into)
            }
            (Place::Origin, Some((origin, era))) => origin.read(Some(*era), offset, into),
            (Place::Zeros | Place::Origin, _) => {
                into.fill(0);
                Op::new(async { Ok(()) })
            }
        }
    }

    /// How a range begins. It may be cut short, and a hole may pass for data.
    pub fn allocation_run(&self, era: Option<u32>, bytes: Range<u64>) -> BoxFuture<'_, Result<AllocationRun>> {
        BoxFuture::new(async move {
            let bytes = bytes.start..bytes.end.min((bytes.start / LONGEST_RUN_BYTES + 1) * LONGEST_RUN_BYTES);
            self.settle(era, &bytes).await?;
            let _lock = self.locks.lock_shared(pages_of(&bytes)).await;
            let mut so_far = None::<AllocationRun>;
            for run in self.find_in(era, &bytes, true).await? {
                let part = common(&bytes_of(&run.pages), &bytes);
                let whole = |is_hole| AllocationRun { bytes: part.end - part.start, is_hole };
                let next = match (run.place, &self.origin) {
                    (Place::Home, _) => self.home.allocation_run(part.clone()).await?,
                    (Place::Heap(_), _) => whole(false),
                    (Place::Origin, Some((origin, era))) => origin.allocation_run(Some(*era), part.clone()).await?,
                    (Place::Zeros | Place::Origin, _) => whole(true),
                };
                let so_far = so_far.get_or_insert(AllocationRun { bytes: 0, ..next });
                so_far.bytes += if so_far.is_hole == next.is_hole { next.bytes } else { 0 };
                if bytes.start + so_far.bytes < part.end {
                    break;
                }
            }
            Ok(so_far.unwrap_or_default())
        })
    }
}
