//! Empties the heap's sparse chunks, so that the pool gets back what deleted snapshots held.

use std::ops::Range;

use hotblock_block::{Result, split_at_multiples};
use hotblock_format::runs::Place;
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_rt::{join_all, now};

use super::run_map::RunMap;
use super::tidier::Tidier;

/// Less waste is not worth reading every map for.
const LEAST_WASTE_PAGES: u64 = 2 * PAGES_A_CHUNK;
const RUNS_AT_ONCE: usize = 8;

impl Tidier {
    /// Does nothing unless a third of the heap is waste.
    pub(super) async fn compact(&self) -> Result {
        let (history, heap) = (&self.history, &self.history.heap);
        if heap.free_pages() <= heap.used_pages() / 2 + LEAST_WASTE_PAGES {
            return Ok(());
        }
        heap.close_open_chunks();
        let (layers, mut outcome) = (history.layers(), Ok(()));
        for map in layers.iter().map(|layer| &layer.undo).chain([&history.redirects]) {
            let mut next = 0;
            while next < u64::MAX && !history.has_garbage.get() {
                let (runs, end) = map.some_runs(next..u64::MAX).await?;
                let mut sparse = Vec::new();
                for run in runs {
                    let Place::Heap(first) = run.place else { continue };
                    for own in split_at_multiples(first..first + run.count(), PAGES_A_CHUNK) {
                        if heap.is_sparse_at(own.start).await? {
                            sparse.push(run.pages.start + (own.start - first)..run.pages.start + (own.end - first));
                        }
                    }
                }
                for some in sparse.chunks(RUNS_AT_ONCE) {
                    let (turn, began) = (self.histories.tidying.acquire().await, now());
                    let moved = join_all(some.iter().map(|pages| self.move_pages(map, pages.clone()))).await;
                    outcome = moved.into_iter().fold(outcome, Result::and);
                    heap.trim().await?;
                    drop(turn);
                    self.rest(began).await?;
                }
                next = end;
                self.rest(now()).await?;
            }
        }
        outcome
    }

    async fn move_pages(&self, map: &RunMap, pages: Range<u64>) -> Result {
        let (history, _lock) = (&self.history, self.history.locks.lock(pages.clone()).await);
        history.home.check_running()?;
        for run in map.runs(pages).await?.iter().filter(|run| matches!(run.place, Place::Heap(_))) {
            history.move_to_heap(map, run).await?;
        }
        Ok(())
    }
}
