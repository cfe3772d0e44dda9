//! Changes the runs of some pages, together with the heap's use.

use std::ops::Range;

use hotblock_block::Result;
use hotblock_format::runs::{LONGEST_RUN_PAGES, Place, Run};

use super::History;
use super::heap::Heap;
use super::run_map::{self, RunMap};
use crate::space::accounts::Claimant;

/// Each page's part of it is one transaction. The caller has the pages locked.
pub(super) struct Edit<'a> {
    pages: Range<u64>,
    runs: Vec<(&'a RunMap, Option<Run>)>,
    /// First pages of the heap, and whether those from there on become used or free.
    usage: Vec<(u64, bool)>,
    is_redoable: bool,
}

impl<'a> Edit<'a> {
    pub fn of(pages: &Range<u64>) -> Self {
        Self { pages: pages.clone(), runs: Vec::new(), usage: Vec::new(), is_redoable: false }
    }

    /// Whether a start would make it again.
    pub fn redoable(self, is_redoable: bool) -> Self {
        Self { is_redoable, ..self }
    }

    pub fn put(mut self, map: &'a RunMap, place: Place, left_in: u32) -> Self {
        self.runs.push((map, Some(Run { pages: self.pages.clone(), place, left_in })));
        self
    }

    pub fn remove(mut self, map: &'a RunMap) -> Self {
        self.runs.push((map, None));
        self
    }

    /// These two do nothing for a place outside the heap.
    pub fn take(self, place: Place) -> Self {
        self.mark(place, true)
    }

    pub fn free(self, place: Place) -> Self {
        self.mark(place, false)
    }

    fn mark(mut self, place: Place, is_used: bool) -> Self {
        if let Place::Heap(page) = place {
            self.usage.push((page, is_used));
        }
        self
    }
}

impl History {
    pub(super) async fn apply(&self, edit: Edit<'_>, claimant: Claimant) -> Result {
        self.apply_while(edit, claimant, |_| true).await
    }

    /// Ends early at pages of which, at the moment of their transaction, it is not `still_right`.
    pub(super) async fn apply_while(
        &self,
        edit: Edit<'_>,
        claimant: Claimant,
        still_right: impl Fn(&Range<u64>) -> bool,
    ) -> Result {
        let (areas, mut start) = (&self.home.areas, edit.pages.start);
        while start < edit.pages.end {
            let (mut leaves, mut bitmaps) = (Vec::new(), Vec::new());
            for (map, _) in &edit.runs {
                leaves.push(map.hold_for_change(start, areas, claimant).await?);
            }
            for &(first, is_used) in &edit.usage {
                let page = first + (start - edit.pages.start);
                bitmaps.push((self.heap.hold_bitmap(page, claimant).await?, page, is_used));
            }
            let mut transaction = self.home.store.log.begin().await?;
            transaction.is_redoable = edit.is_redoable;
            let maps = || edit.runs.iter().zip(&leaves);
            let ends = maps().map(|((map, _), leaf)| map.reach(leaf, start));
            let ends = ends.chain(bitmaps.iter().map(|(_, page, _)| Some(start + Heap::pages_a_mark(*page))));
            let most = edit.pages.end.min(start + LONGEST_RUN_PAGES);
            let Some(pages) = ends.into_iter().try_fold(start..most, |so_far, end| Some(start..so_far.end.min(end?)))
            else {
                continue;
            };
            if !still_right(&pages) {
                break;
            }
            let part = |run: &Option<Run>| run.as_ref().and_then(|run| run.within(&pages));
            let plans: Vec<_> = maps().map(|((_, run), leaf)| run_map::replacing(leaf, &pages, part(run))).collect();
            if let Some(full) = plans.iter().position(Option::is_none) {
                drop(transaction);
                edit.runs[full].0.split(&leaves[full], areas, claimant).await?;
                continue;
            }
            for (leaf, runs) in leaves.iter().zip(plans.into_iter().flatten()) {
                run_map::store(leaf, &runs, &mut transaction);
            }
            for (bitmap, page, is_used) in &bitmaps {
                Heap::mark(bitmap, *page..page + (pages.end - start), *is_used, &mut transaction);
            }
            start = pages.end;
        }
        Ok(())
    }
}
