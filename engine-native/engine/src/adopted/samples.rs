//! Which pages of an adopted disk are in its fingerprint, and what is known of them. No I/O.
//!
//! Some are fixed: where partition tables and file systems name themselves, and evenly over the disk. The others follow
//! hosts' writes, and so tell the disk from its twin and from an older copy.

use std::ops::Range;

use hotblock_block::PAGE_BYTES;
use hotblock_format::Sample;

/// At the disk's start, and at that of a first partition.
const HEAD_PAGES: [u64; 6] = [0, 1, 16, 256, 257, 272];
const SPREAD_PAGES: u64 = 24;
const MOST_FOLLOWED: usize = 32;
/// A page in the fingerprint costs its next write a write of the state file, so one that is often written stays out.
const LONGEST_REST_ROUNDS: u32 = 64;

#[derive(Default)]
struct SampledPage {
    page: u64,
    /// Nothing from a write until the page has been read again.
    checksum: Option<u32>,
    former: Option<u32>,
    /// How often a write has taken its checksum since the opening.
    rewrites: u32,
    /// The rounds that have begun since the last write.
    rested: u32,
}

pub(super) struct Samples {
    /// The fixed ones, then the others from the oldest on.
    places: Vec<SampledPage>,
    fixed: usize,
    /// Until then, the former checksums are those of an earlier opening.
    has_been_written: bool,
}

pub(super) fn pages_of(range: &Range<u64>) -> Range<u64> {
    range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES)
}

impl Samples {
    /// Takes over the pages of `earlier`, all to be read anew.
    pub fn new(disk_bytes: u64, earlier: &[Sample]) -> Self {
        let count = disk_bytes / PAGE_BYTES;
        let spread = (1..=SPREAD_PAGES).map(|step| count.saturating_sub(1) * step / SPREAD_PAGES);
        let mut fixed: Vec<_> = HEAD_PAGES.into_iter().chain(spread).filter(|&page| page < count).collect();
        fixed.sort_unstable();
        fixed.dedup();
        let places = fixed.iter().map(|&page| SampledPage { page, ..SampledPage::default() }).collect();
        let mut samples = Self { places, fixed: fixed.len(), has_been_written: false };
        earlier
            .iter()
            .filter(|sample| sample.page < count)
            .for_each(|sample| samples.follow(sample.page, sample.former));
        samples
    }

    pub fn has(&self, page: u64) -> bool {
        self.places.iter().any(|place| place.page == page)
    }

    pub fn follow(&mut self, page: u64, former: Option<u32>) {
        if let Some(place) = self.places.iter_mut().find(|place| place.page == page) {
            place.former = place.former.or(former);
            return;
        }
        if self.places.len() == self.fixed + MOST_FOLLOWED {
            self.places.remove(self.fixed);
        }
        self.places.push(SampledPage { page, former, ..SampledPage::default() });
    }

    /// Said before a write begins.
    #[inline]
    pub fn withdraw(&mut self, pages: &Range<u64>) {
        if !std::mem::replace(&mut self.has_been_written, true) {
            self.places.iter_mut().for_each(|place| place.former = None);
        }
        for place in self.places.iter_mut().filter(|place| pages.contains(&place.page)) {
            place.rewrites += u32::from(place.checksum.is_some());
            (place.former, place.rested) = (place.former.or(place.checksum.take()), 0);
        }
    }

    /// Returns the pages that are due to be read.
    pub fn begin_round(&mut self, all: bool) -> Vec<u64> {
        let unknown = self.places.iter_mut().filter(|place| place.checksum.is_none());
        let due = unknown.filter_map(|place| {
            place.rested += 1;
            let rest = 1 << place.rewrites.saturating_sub(1).min(LONGEST_REST_ROUNDS.ilog2());
            (all || place.rested >= rest).then_some(place.page)
        });
        due.collect()
    }

    /// Takes what the round has read, unless a write has begun there meanwhile. An unreadable page is given up.
    pub fn learn(&mut self, page: u64, checksum: Option<u32>) {
        let Some(index) = self.places.iter().position(|place| place.page == page && place.rested > 0) else { return };
        self.places[index].checksum = checksum;
        if checksum.is_none() {
            self.places.remove(index);
            self.fixed -= usize::from(index < self.fixed);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.places.iter().all(|place| place.checksum.is_some())
    }

    pub fn known(&self) -> Vec<Sample> {
        let sample = |place: &SampledPage| {
            let checksum = place.checksum?;
            Some(Sample { page: place.page, checksum, former: place.former.filter(|&former| former != checksum) })
        };
        self.places.iter().filter_map(sample).collect()
    }
}
