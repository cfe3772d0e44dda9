//! Gives what a deleted snapshot has to the one before it, and frees what that does not need.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::{Barrier, ErrorKind, Result};
use hotblock_format::{Catalog, Ranges};
use hotblock_rt::now;

use super::edit::Edit;
use super::tidier::Tidier;
use super::{EVERYTHING, Layer};
use crate::space::accounts::Claimant;

const ASK_EVERY: Duration = Duration::from_millis(20);

impl Tidier {
    /// From the oldest on, since an older layer's page is the one that counts.
    pub(super) async fn merge_unneeded(&self) -> Result {
        let (history, layers) = (&self.history, self.history.layers());
        let (mut heir, mut emptied, mut outcome) = (None, Vec::new(), Ok(()));
        for layer in layers.iter() {
            if !layer.is_needed.get() {
                match self.merge(layer, heir).await {
                    Ok(()) => emptied.push(layer.era),
                    Err(error) => outcome = Err(error),
                }
            }
            heir = if emptied.last() == Some(&layer.era) { heir } else { Some(&**layer) };
        }
        if !emptied.is_empty() {
            history.note_untidy(EVERYTHING);
            Barrier::Merged.wait(history.home.store.log.commit()).await?;
            let forget = |catalog: &mut Catalog| {
                let records = history.home.record_in(catalog)?.history.iter_mut();
                records.for_each(|it| it.snapshots.retain(|snapshot| emptied.binary_search(&snapshot.era).is_err()));
                Ok(())
            };
            self.histories.change(None, forget).await?;
        }
        outcome
    }

    /// For lack of room it leaves some runs, but frees the others.
    async fn merge(&self, layer: &Layer, heir: Option<&Layer>) -> Result {
        while layer.writers.get() > 0 {
            self.pause(ASK_EVERY).await?;
        }
        let (mut next, mut outcome) = (0, Ok(()));
        while layer.undo.size().pages > 0 && next < u64::MAX {
            let (turn, began) = (self.histories.tidying.acquire().await, now());
            let (runs, end) = layer.undo.some_runs(next..u64::MAX).await?;
            for run in runs {
                match self.merge_pages(layer, heir, run.pages).await {
                    Err(error) if error.kind == ErrorKind::NotEnoughSpace => outcome = Err(error),
                    merged => merged?,
                }
            }
            next = end;
            self.history.heap.trim().await?;
            drop(turn);
            self.rest(began).await?;
        }
        outcome
    }

    async fn merge_pages(&self, layer: &Layer, heir: Option<&Layer>, pages: Range<u64>) -> Result {
        let (history, _lock) = (&self.history, self.history.locks.lock(pages.clone()).await);
        history.home.check_running()?;
        let mut wanted = Ranges::default();
        if let Some(heir) = heir {
            wanted.insert(pages.clone());
            heir.undo.runs(pages.clone()).await?.iter().for_each(|run| wanted.remove(&run.pages));
        }
        for run in layer.undo.runs(pages).await? {
            let unwanted = wanted.gaps(run.pages.clone()).map(|pages| (pages, None));
            let mut parts: Vec<_> =
                wanted.within(run.pages.clone()).map(|pages| (pages, heir)).chain(unwanted).collect();
            // Taking a run's beginning needs no room.
            parts.sort_unstable_by_key(|(pages, _)| pages.start);
            for (pages, heir) in parts {
                let (edit, place) =
                    (Edit::of(&pages).remove(&layer.undo), run.place.after(pages.start - run.pages.start));
                let edit = match heir {
                    Some(heir) => edit.put(&heir.undo, place, 0),
                    None => edit.free(place),
                };
                history.apply(edit, Claimant::Spare).await?;
            }
        }
        Ok(())
    }
}
