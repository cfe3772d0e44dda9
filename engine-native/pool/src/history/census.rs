//! Goes through a history's maps: to measure its snapshots, to find who has damaged pages, and to check it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use hotblock_block::{PAGE_BYTES, Result};
use hotblock_format::Ranges;
use hotblock_format::runs::{Place, Run};
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_rt::{next_turn, now};

use super::run_map::{RunMap, runs_in, sums_of};
use super::{History, Layer, bytes_of, common, pages_of};

/// A count of the pages that only one snapshot has. It may take several calls.
#[derive(Clone, Copy, Default)]
pub(super) struct Measurement {
    /// The sizes of its undo map and of the one before, with that one's era, as the last count began.
    began_at: Option<(u64, u64, u32)>,
    next_page: u64,
    so_far: u64,
    pages: Option<u64>,
}

fn held_pages(layer: &Layer) -> u64 {
    layer.undo.size().pages - layer.undo.size().empty_pages
}

impl History {
    /// What its undo maps hold.
    pub fn snapshot_bytes(&self) -> u64 {
        self.layers().iter().map(|layer| held_pages(layer)).sum::<u64>() * PAGE_BYTES
    }

    /// As last measured, or else the most that it could be.
    pub fn unique_bytes(&self, era: u32) -> u64 {
        let layers = self.layers();
        let Ok(position) = Self::position_of(&layers, era) else { return 0 };
        let (held, is_oldest) =
            (held_pages(&layers[position]), !layers[..position].iter().any(|it| it.is_needed.get()));
        layers[position].measurement.get().pages.filter(|_| !is_oldest).unwrap_or(held).min(held) * PAGE_BYTES
    }

    /// A snapshot alone has the pages of its undo map that the one before has too, in an older version.
    pub async fn measure(&self, within: Duration) -> Result {
        let (layers, end_at) = (self.layers(), now() + within);
        let needed: Vec<_> = layers.iter().filter(|layer| layer.is_needed.get()).collect();
        for (older, layer) in needed.iter().zip(needed.iter().skip(1)) {
            let (sizes, mut count) =
                (Some((layer.undo.size().pages, older.undo.size().pages, older.era)), layer.measurement.get());
            if count.began_at.is_none() || (count.next_page == u64::MAX && count.began_at != sizes) {
                count = Measurement { began_at: sizes, next_page: 0, so_far: 0, ..count };
            }
            while count.next_page < u64::MAX && now() < end_at {
                let (_, end) = older.undo.some_runs(count.next_page..u64::MAX).await?;
                let (own, end) = layer.undo.some_runs(count.next_page..end).await?;
                let replaced: Ranges =
                    older.undo.runs(count.next_page..end).await?.into_iter().map(|run| run.pages).collect();
                let unique =
                    own.into_iter().filter(|run| run.place.takes_space()).flat_map(|run| replaced.within(run.pages));
                (count.so_far, count.next_page) = (count.so_far + unique.map(|it| it.end - it.start).sum::<u64>(), end);
                count.pages = if end == u64::MAX { Some(count.so_far) } else { count.pages };
                layer.measurement.set(count);
                next_turn().await;
            }
        }
        Ok(())
    }

    /// With the era of each undo map.
    async fn visit_maps(&self, mut visit: impl AsyncFnMut(Option<u32>, &RunMap) -> Result) -> Result {
        for layer in self.layers().iter() {
            visit(Some(layer.era), &layer.undo).await?;
        }
        visit(None, &self.redirects).await
    }

    /// Who has these bytes of home, and of the heap: the present, or the snapshot of an era, and at which offsets.
    pub async fn holders(&self, home: &Ranges, heap: &Ranges) -> Result<Vec<(Option<u32>, Range<u64>)>> {
        let mut found = Vec::new();
        for bytes in home.iter() {
            let at_home = self.present(pages_of(&bytes)).await?.into_iter().filter(|run| run.place == Place::Home);
            found.extend(at_home.map(|run| (None, common(&bytes_of(&run.pages), &bytes))));
        }
        let visit = async |era: Option<u32>, map: &RunMap| {
            for bytes in home.iter().filter(|_| era.is_some()) {
                let at_home = map.runs(pages_of(&bytes)).await?.into_iter().filter(|run| run.place == Place::Home);
                found.extend(at_home.map(|run| (era, common(&bytes_of(&run.pages), &bytes))));
            }
            let mut next = if heap.is_empty() { u64::MAX } else { 0 };
            while next < u64::MAX && !self.home.store.labels.tasks.stopping() {
                let (runs, end) = map.some_runs(next..u64::MAX).await?;
                for run in runs {
                    let Place::Heap(first) = run.place else { continue };
                    let offset = |at: u64| at - first * PAGE_BYTES + run.pages.start * PAGE_BYTES;
                    let parts = heap.within(bytes_of(&(first..first + run.count())));
                    found.extend(parts.map(|part| (era, offset(part.start)..offset(part.end))));
                }
                next = end;
                next_turn().await;
            }
            Ok(())
        };
        self.visit_maps(visit).await.map(|()| found)
    }

    /// The parts of a range that it reads from an ancestor's undo map of this era, or without one from that one's present.
    pub async fn inherited(&self, ancestor: &Self, era: Option<u32>, bytes: Range<u64>) -> Result<Vec<Range<u64>>> {
        let (mut ranges, mut reader) = (vec![bytes], (self, None));
        while let Some((origin, cloned_era)) = reader.0.origin.as_ref().filter(|_| !std::ptr::eq(reader.0, ancestor)) {
            for bytes in std::mem::take(&mut ranges) {
                let runs = reader.0.find_in(reader.1, &bytes, false).await?.into_iter();
                ranges.extend(
                    runs.filter(|run| run.place == Place::Origin).map(|run| common(&bytes_of(&run.pages), &bytes)),
                );
            }
            reader = (origin, Some(*cloned_era));
        }
        let is_earlier = |cloned: &u32| std::ptr::eq(reader.0, ancestor) && era.is_none_or(|era| *cloned <= era);
        let Some(cloned_era) = reader.1.filter(is_earlier) else { return Ok(Vec::new()) };
        let mut inherited: Ranges = ranges.iter().cloned().collect();
        for layer in ancestor.layers().iter().filter(|it| it.era >= cloned_era && era.is_none_or(|era| it.era < era)) {
            for bytes in &ranges {
                layer.undo.runs(pages_of(bytes)).await?.iter().for_each(|run| inherited.remove(&bytes_of(&run.pages)));
            }
        }
        Ok(inherited.iter().collect())
    }

    /// Whether this is one of its maps that have no chunks.
    pub fn has_map(&self, number: u32) -> bool {
        [self.redirects.number, self.heap.usage, self.lone_writes.map].contains(&number)
            || self.layers().iter().any(|it| it.undo.number == number)
    }

    /// Returns what is wrong, as predicates of the virtual disk. Nothing may be changing it.
    pub async fn verify(&self) -> Result<BTreeSet<&'static str>> {
        self.heap.trim().await?;
        let (maps, mut faults) = (self.home.maps(), BTreeSet::new());
        let (mut named, mut homes) = (BTreeMap::<u64, [u32; 8]>::new(), Ranges::default());
        let visit = async |era: Option<u32>, map: &RunMap| {
            let mut next = maps.next_leaf(map.number, 0);
            while let Some(number) = next {
                next = maps.next_leaf(map.number, number + 1);
                let Some(leaf) = maps.hold(map.number, number).await? else { continue };
                let mut runs = runs_in(&leaf);
                runs.sort_unstable_by_key(|run| run.pages.start);
                let edges = runs.iter().flat_map(|run| [run.pages.start, run.pages.end]);
                if Some(sums_of(&runs)) != maps.sums(map.number, number)
                    || !std::iter::once(number).chain(edges).chain(next).is_sorted()
                {
                    faults.insert("has a leaf whose runs do not fit it");
                }
                for run in runs {
                    faults.extend(self.verify_run(&run, era, &mut named, &mut homes).await?);
                }
                next_turn().await;
            }
            Ok(())
        };
        self.visit_maps(visit).await?;
        let (map, mut next) = (self.heap.volume.account.map, 0);
        while let Some(number) = maps.next_leaf(map, next) {
            next = number + 1;
            if self.heap.chunks_in(number).await?.into_iter().any(|(chunk, bits)| named.remove(&chunk) != Some(bits)) {
                faults.insert("has a heap whose pages in use are not those that its runs name");
            }
        }
        faults.extend((!named.is_empty()).then_some("has runs that lie outside its heap"));
        Ok(faults)
    }

    async fn verify_run(
        &self,
        run: &Run,
        era: Option<u32>,
        named: &mut BTreeMap<u64, [u32; 8]>,
        homes: &mut Ranges,
    ) -> Result<Option<&'static str>> {
        let mut is_shared = false;
        if let Place::Heap(first) = run.place {
            for page in first..first + run.count() {
                let word = &mut named.entry(page / PAGES_A_CHUNK).or_default()[(page % PAGES_A_CHUNK / 32) as usize];
                is_shared |= *word >> (page % 32) & 1 == 1;
                *word |= 1 << (page % 32);
            }
        } else if run.place == Place::Home && era.is_some() {
            let present = self.present(run.pages.clone()).await?;
            is_shared = homes.overlaps(&run.pages) || present.iter().any(|run| run.place == Place::Home);
            homes.insert(run.pages.clone());
        }
        Ok(is_shared.then_some("has a page with two owners"))
    }
}
