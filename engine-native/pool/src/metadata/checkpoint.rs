//! Brings the pages of the strip maps and the tables up to date, so that the log can let go of their changes.
//!
//! One copy of a page is always whole: a copy that is known to be bad is written first, and then each in turn.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Buffer, ErrorKind, OldData, Op, Result};
use hotblock_format::table::{Header, PAGES_A_BAND, PAGES_A_CHUNK, PageId, SPAN_BYTES, Stamp};
use hotblock_format::{BAND_BYTES, STRIP_BYTES};
use hotblock_rt::{Permit, Semaphore, join_all, next_turn, try_all};

use super::log::Log;
use super::marks::Marks;
use super::table_pages::BandPlace;
use super::tables::{Page, Tables};
use super::upkeep::Upkeep;
use super::zones::{Place, Zone, Zones};
use crate::PAGE;
use crate::disks::labels::Labels;

const BANDS_A_BATCH: usize = 8;
const PAGES_A_BATCH: usize = 64;
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Pages that lie in a row, in both copies.
struct Run {
    places: [Place; 2],
    bytes: Buffer,
    /// Those of them whose second copy is bad.
    weak: Vec<usize>,
}

struct Band {
    number: u64,
    place: BandPlace,
    pages: Vec<Rc<Page>>,
    stamp: Stamp,
}

pub(crate) struct Checkpointer {
    pub labels: Rc<Labels>,
    pub zones: Rc<Zones>,
    pub upkeep: Rc<Upkeep>,
    pub log: Rc<Log>,
    pub tables: Rc<Tables>,
    pub marks: Rc<Marks>,
    pub turn: Semaphore,
}

fn pages_of(band: u64) -> Range<u64> {
    band * PAGES_A_BAND..(band + 1) * PAGES_A_BAND
}

impl Checkpointer {
    pub async fn run(self: Rc<Self>) {
        let (tasks, upkeep) = (&self.labels.tasks, &self.upkeep);
        while tasks.answer(&upkeep.wants_checkpoint).await {
            if upkeep.wants_survey.take() {
                // What it has found is mended all the same, and a failing disk shows in the pool's status.
                let _ = self.survey(false).await;
            }
            if self.checkpoint().await.is_err() {
                tasks.pause(RETRY_AFTER).await;
            }
        }
    }

    /// Keeps checkpoints out.
    pub async fn hold(&self) -> Permit<'_> {
        self.turn.acquire().await
    }

    /// Reads both copies of the strip maps and the map area, and `with_checksums` of those too. The next checkpoint mends
    /// what is bad.
    pub async fn survey(&self, with_checksums: bool) -> Result {
        for zone in self.zones.all() {
            self.step(zone.strips.survey(&self.upkeep, false)).await?;
            let addresses = zone.layout.addresses();
            for band in (addresses.start / BAND_BYTES..addresses.end.div_ceil(BAND_BYTES)).filter(|_| with_checksums) {
                if self.tables.pages.band_place(band).is_some_and(|place| !place.is_blank) {
                    self.step(self.tables.load_checksums(pages_of(band), true)).await?;
                }
            }
        }
        for chunk in 0..self.tables.pages.map_pages() / PAGES_A_CHUNK {
            self.step(self.tables.survey_map(chunk)).await?;
        }
        Ok(())
    }

    async fn step<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let _turn = self.hold().await;
        self.go_on().await?;
        work.await
    }

    async fn go_on(&self) -> Result {
        next_turn().await;
        if self.labels.tasks.stopping() {
            Err(ErrorKind::Cancelled.because("the pool was closed"))
        } else {
            self.labels.check_running()
        }
    }

    pub async fn checkpoint(&self) -> Result {
        let _turn = self.hold().await;
        let outcome = self.write_all().await;
        let has_bad_copies = !self.tables.pages.weak.borrow().is_empty()
            || self.zones.all().iter().any(|zone| !zone.strips.weak_pages.borrow().is_empty());
        if outcome.is_ok() && !has_bad_copies && !self.log.is_half_full() && !self.upkeep.wants_survey.get() {
            self.upkeep.wants_checkpoint.clear();
        }
        self.log.end_checkpoint(&outcome);
        outcome
    }

    async fn write_all(&self) -> Result {
        self.labels.check_running()?;
        self.log.begin_in_reserve().iter_mut().for_each(|transaction| self.marks.restate(transaction));
        let first = self.log.last_restatement.get();
        self.tables.begin_merging();
        while self.write_bands().await? || self.write_map_pages().await? {
            self.go_on().await?;
        }
        for zone in self.zones.all() {
            let pages: Vec<_> = zone.strips.unsaved_pages.borrow().iter().copied().collect();
            for batch in pages.chunks(4 * PAGES_A_BATCH) {
                self.go_on().await?;
                let saved = self.write_strip_map(&zone, batch).await;
                saved.inspect_err(|_| zone.strips.unsaved_pages.borrow_mut().extend(batch))?;
            }
        }
        self.log.commit().await?;
        self.labels
            .change(None, |catalog| {
                let _: () = catalog.log.iter_mut().for_each(|log| log.first_page = first);
                Ok(())
            })
            .await?;
        self.log.first.set(first);
        self.upkeep.follows_crash.set(false);
        Ok(())
    }

    /// Returns whether there were any. All of a band is written, so that its pages have one stamp.
    async fn write_bands(&self) -> Result<bool> {
        let (mut numbers, mut from) = (Vec::new(), 0);
        while let Some(PageId::Checksums(page)) =
            self.tables.next_to_merge(PageId::Checksums(from)).filter(|_| numbers.len() < BANDS_A_BATCH)
        {
            numbers.push(page / PAGES_A_BAND);
            from = pages_of(page / PAGES_A_BAND).end;
        }
        let doubted = self.tables.doubt.ranges.borrow().clone();
        let pin = async |&number: &u64| -> Result<Option<Band>> {
            let Some(place) = self.tables.pages.band_place(number) else { return Ok(None) };
            let pages = self
                .tables
                .pin_checksums(pages_of(number).start * SPAN_BYTES..pages_of(number).end * SPAN_BYTES)
                .await?;
            Ok(Some(Band { number, place, pages, stamp: self.tables.stamp(number).await?.next() }))
        };
        let bands: Vec<_> =
            join_all(numbers.iter().map(pin)).await.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        if *self.tables.doubt.ranges.borrow() != doubted {
            // Checksums were lost, and are about to be written as missing.
            self.log.begin_in_reserve().iter_mut().for_each(|transaction| self.marks.restate(transaction));
        }
        let (mut runs, mut strips, mut first_writes) = (Vec::new(), Vec::new(), Vec::new());
        for Band { number, place, pages, stamp } in &bands {
            let run = self.encode(
                pages_of(*number).map(PageId::Checksums).zip(pages),
                [place.copy(0), place.copy(1)],
                *stamp,
            );
            if place.is_blank {
                let Place { group, offset } = &place.place;
                first_writes.push(group.begin_first_write(*offset..offset + STRIP_BYTES));
                strips.push((&place.place, Buffer::copy_of(&[&run.bytes[..], &run.bytes].concat())));
            } else {
                runs.push(run);
            }
        }
        let ids = || {
            bands
                .iter()
                .filter(|band| !band.place.is_blank)
                .flat_map(|band| pages_of(band.number))
                .map(PageId::Checksums)
        };
        self.write_runs(&runs, &strips, || self.tables.pages.weak.borrow_mut().extend(ids().map(|id| (id, true))))
            .await?;
        for Band { number, place, stamp, .. } in &bands {
            if place.is_blank {
                place.zone.strips.add_band(place.zone.band_of(number * BAND_BYTES));
            }
            self.tables.set_stamp(*number, *stamp);
        }
        numbers
            .iter()
            .flat_map(|&band| pages_of(band))
            .for_each(|page| self.tables.end_merging(PageId::Checksums(page)));
        Ok(!numbers.is_empty())
    }

    /// Returns whether there were any.
    async fn write_map_pages(&self) -> Result<bool> {
        let (mut numbers, mut from) = (Vec::new(), 0);
        while let Some(PageId::Map(number)) =
            self.tables.next_to_merge(PageId::Map(from)).filter(|_| numbers.len() < PAGES_A_BATCH)
        {
            numbers.push(number);
            from = number + 1;
        }
        let mut pages = Vec::new();
        for (&number, pinned) in
            numbers.iter().zip(join_all(numbers.iter().map(|&number| self.tables.pin_map(number))).await)
        {
            match pinned {
                Ok(page) => pages.push((number, page)),
                // It must not keep the log full, and it may yet be readable again.
                Err(error) if error.kind == ErrorKind::DamagedMetadata => {
                    for (first, words) in self.tables.changes_to(PageId::Map(number)) {
                        let transaction = &mut self.log.begin_in_reserve().ok_or_else(|| error.clone())?;
                        self.tables.set(PageId::Map(number), first, words, transaction);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        let runs = pages.chunk_by(|a, b| a.0 + 1 == b.0 && !b.0.is_multiple_of(PAGES_A_CHUNK)).filter_map(|run| {
            let places = self.tables.pages.map_places(&(run[0].0..run[0].0 + run.len() as u64))?;
            Some(self.encode(run.iter().map(|(number, page)| (PageId::Map(*number), page)), places, Stamp::default()))
        });
        let distrust_second =
            || self.tables.pages.weak.borrow_mut().extend(pages.iter().map(|(number, _)| (PageId::Map(*number), true)));
        self.write_runs(&runs.collect::<Vec<_>>(), &[], distrust_second).await?;
        numbers.iter().for_each(|&number| self.tables.end_merging(PageId::Map(number)));
        Ok(!numbers.is_empty())
    }

    fn encode<'a>(&self, pages: impl Iterator<Item = (PageId, &'a Rc<Page>)>, places: [Place; 2], stamp: Stamp) -> Run {
        let pages: Vec<_> = pages.collect();
        let (mut bytes, generation) = (Buffer::zeroed(pages.len() * PAGE), self.log.end());
        for ((id, page), into) in pages.iter().zip(bytes.chunks_mut(PAGE)) {
            Header { id: *id, generation, stamp }.encode(self.labels.pool, &page.words.borrow(), into);
        }
        let weak = (0..pages.len()).filter(|&page| self.tables.pages.weak.borrow().contains(&(pages[page].0, true)));
        Run { places, bytes, weak: weak.collect() }
    }

    async fn write_strip_map(&self, zone: &Zone, pages: &[u64]) -> Result {
        let strips = &zone.strips;
        for &page in pages {
            strips.prepare(page).await?;
        }
        let runs = pages.chunk_by(|a, b| a + 1 == *b).map(|run| Run {
            places: [0, 1]
                .map(|copy| Place { group: Rc::clone(&zone.group), offset: strips.page_offset(copy, run[0]) }),
            bytes: strips.encode(run[0]..run[0] + run.len() as u64),
            weak: (0..run.len()).filter(|&page| strips.weak_pages.borrow().contains(&run[page])).collect(),
        });
        let runs: Vec<_> = runs.collect();
        pages.iter().for_each(|page| _ = strips.unsaved_pages.borrow_mut().remove(page));
        self.write_runs(&runs, &[], || strips.weak_pages.borrow_mut().extend(pages)).await?;
        pages.iter().for_each(|page| _ = strips.weak_pages.borrow_mut().remove(page));
        Ok(())
    }

    /// The runs have just been encoded. New `strips` have both copies in them. Parity is computed anew, since a page that
    /// has lost a write still checks itself.
    async fn write_runs(&self, runs: &[Run], strips: &[(&Place, Buffer)], distrust_second: impl Fn()) -> Result {
        if runs.is_empty() && strips.is_empty() {
            return Ok(());
        }
        fn write<'a>(place: &'a Place, skipped: usize, from: &'a [u8]) -> Op<'a> {
            place.group.volume().write_over(place.offset + skipped as u64, from, OldData::Undefined)
        }
        Barrier::LogFirst.wait(self.log.commit()).await?;
        let weak = runs.iter().flat_map(|run| run.weak.iter().map(move |page| (run, page * PAGE)));
        try_all(weak.map(|(run, at)| write(&run.places[1], at, &run.bytes[at..][..PAGE]))).await?;
        Barrier::PageCopy.wait(self.zones.flush()).await?;
        for copy in 0..2 {
            let new = strips.iter().filter(|_| copy == 0).map(|(place, bytes)| write(place, 0, bytes));
            try_all(runs.iter().map(|run| write(&run.places[copy], 0, &run.bytes)).chain(new)).await?;
            Barrier::PageCopy.wait(self.zones.flush()).await?;
            // Should the second copies be torn by a failure, the next try must begin with them.
            distrust_second();
        }
        Ok(())
    }
}
