//! Brings present pages back home, so that a virtual disk lies in a row again.
//!
//! What a snapshot has there is first copied to the heap. Home is overwritten only once the log durably says that nobody
//! reads it. Zeros stay where they are for as long as a snapshot has their home, since reading them costs nothing.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, Device, Result, align_out};
use hotblock_format::Ranges;
use hotblock_format::runs::{Place, Run};
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_rt::join_all;

use super::edit::Edit;
use super::run_map::RunMap;
use super::{History, Layer, bytes_of};
use crate::length;
use crate::space::accounts::Claimant;

/// Hosts that want these wait for the step.
const RUNS_A_STEP: usize = 32;
const PAGES_A_STEP: u64 = 4 * PAGES_A_CHUNK;

impl History {
    /// One step, from the beginning of these pages. Returns where the next begins, whatever the outcome.
    pub(super) async fn rehome_some(&self, pages: Range<u64>) -> (u64, Result) {
        match self.pick(pages.clone()).await {
            Ok((picked, end)) => (end, self.rehome(picked).await),
            Err(error) => (pages.end, Err(error)),
        }
    }

    async fn pick(&self, pages: Range<u64>) -> Result<(Ranges, u64)> {
        let (runs, end) = self.redirects.some_runs(pages).await?;
        let (mut picked, mut room) = (Ranges::default(), PAGES_A_STEP);
        for run in runs.into_iter().filter(|run| run.place != Place::Home) {
            let mut rest = run.pages;
            while !rest.is_empty() {
                if picked.count() >= RUNS_A_STEP || room == 0 {
                    return Ok((picked, rest.start));
                }
                let chunk = align_out(&(rest.start..rest.start + 1), PAGES_A_CHUNK);
                let part = if run.place == Place::Zeros { rest.clone() } else { rest.start..rest.end.min(chunk.end) };
                rest.start = part.end;
                if run.place == Place::Zeros {
                    picked.insert(part);
                } else if let Some(neighbours) = self.company_for(chunk).await? {
                    for pages in neighbours.into_iter().chain([part]) {
                        room = room.saturating_sub(picked.gaps(pages.clone()).map(|new| new.end - new.start).sum());
                        picked.insert(pages);
                    }
                }
            }
        }
        Ok((picked, end))
    }

    /// A thin clone's chunk gets a home once half of it is the clone's own, and then the rest is copied too. Returns those
    /// pages, or nothing if its pages are to stay in the heap.
    async fn company_for(&self, chunk: Range<u64>) -> Result<Option<Vec<Range<u64>>>> {
        if self.origin.is_none() || !self.is_thin() {
            return Ok(Some(Vec::new()));
        }
        let runs = self.present(chunk.clone()).await?;
        let own: u64 = runs.iter().filter(|run| run.place.takes_space()).map(Run::count).sum();
        if 2 * own >= PAGES_A_CHUNK {
            return Ok(Some(runs.into_iter().filter(|run| run.place == Place::Origin).map(|run| run.pages).collect()));
        }
        let address = self.home.maps().address_of(self.home.account.map, chunk.start / PAGES_A_CHUNK).await?;
        Ok(address.map(|_| Vec::new()))
    }

    /// A run that fails stays as it is, and the others go on.
    async fn rehome(&self, picked: Ranges) -> Result {
        // All are asked for at once, so that no host can queue between two of them.
        let _locks = join_all(picked.iter().map(|pages| self.locks.lock(pages))).await;
        self.home.check_running()?;
        let (layers, mut runs) = (self.layers(), Vec::new());
        for pages in picked.iter() {
            runs.extend(self.present(pages).await?.into_iter().filter(|run| run.place != Place::Home));
        }
        let vacated = join_all(runs.iter().map(|run| self.vacate_home(&layers, run))).await;
        let ready: Vec<_> = vacated.iter().flatten().flatten().collect();
        if !ready.is_empty() {
            Barrier::Vacated.wait(self.home.store.log.commit()).await?;
        }
        let brought = join_all(ready.into_iter().map(|run| self.bring_home(run))).await;
        brought.into_iter().chain(vacated.into_iter().map(|outcome| outcome.map(drop))).collect()
    }

    /// Returns the parts of a redirect whose home no snapshot has any more.
    async fn vacate_home(&self, layers: &[Rc<Layer>], run: &Run) -> Result<Vec<Run>> {
        let mut kept = Ranges::default();
        // Merges move runs towards the first layer that is needed.
        for layer in layers[..layers.partition_point(|layer| layer.era <= run.left_in)].iter().rev() {
            let is_last = layer.is_needed.get();
            for old in layer.undo.runs(run.pages.clone()).await?.into_iter().filter(|old| old.place == Place::Home) {
                match run.place {
                    Place::Zeros => kept.insert(old.pages),
                    _ => self.move_to_heap(&layer.undo, &old).await?,
                }
            }
            if is_last {
                break;
            }
        }
        Ok(kept.gaps(run.pages.clone()).filter_map(|pages| run.within(&pages)).collect())
    }

    pub(super) async fn read_whole(&self, run: &Run) -> Result<Buffer> {
        let bytes = bytes_of(&run.pages);
        let mut data = Buffer::zeroed(length(&bytes));
        self.read_run(run, bytes.start, &mut data).await.map(|()| data)
    }

    /// Gives a run of this map new pages in the heap. One of a snapshot's that is all zeros needs none.
    pub(super) async fn move_to_heap(&self, map: &RunMap, run: &Run) -> Result {
        let (data, mut start) = (self.read_whole(run).await?, run.pages.start);
        if run.place == Place::Home && data.iter().all(|byte| *byte == 0) {
            return self.apply(Edit::of(&run.pages).put(map, Place::Zeros, 0), Claimant::Spare).await;
        }
        for lease in self.heap.append(&data, Claimant::Spare).await? {
            let (pages, new) = (start..start + (lease.pages.end - lease.pages.start), Place::Heap(lease.pages.start));
            let edit =
                Edit::of(&pages).put(map, new, run.left_in).take(new).free(run.place.after(start - run.pages.start));
            self.apply(edit, Claimant::Spare).await?;
            start = pages.end;
        }
        Ok(())
    }

    async fn bring_home(&self, run: &Run) -> Result {
        match run.place {
            Place::Zeros => self.zero_home(&run.pages).await?,
            _ => self.home.write(bytes_of(&run.pages).start, &self.read_whole(run).await?).await?,
        }
        let edit = Edit::of(&run.pages).free(run.place);
        let edit = match self.usual_place() {
            Place::Home => edit.remove(&self.redirects),
            _ => edit.put(&self.redirects, Place::Home, 0),
        };
        self.apply(edit, Claimant::Spare).await
    }
}
