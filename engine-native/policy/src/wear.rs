//! Holds a cache's writes to what its SSDs can bear, and counts what that costs.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::PAGE_BYTES;

use crate::sampler::scatter;

const SECONDS_A_DAY: f64 = 86_400.0;
/// What is not written can be saved up for this many days, so that a weekly job is not held back.
const DAYS_SAVED: f64 = 7.0;
const PLACES: usize = 4096;

/// How much of the budget is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wear {
    #[default]
    Ample,
    /// Under half a day's: nothing gets in on a guess, and long writes pass the cache by.
    Tight,
    /// Nothing gets in, but for pins and warming.
    Spent,
}

impl Wear {
    /// Whether write-back may take a write. The hard disks take a long one about as fast.
    #[inline]
    pub fn absorbs(self, bytes: u64) -> bool {
        self == Self::Ample || (self == Self::Tight && bytes <= 64 << 10)
    }
}

/// Credit for writing, which grows by the day and is spent by every write to the SSDs.
#[derive(Clone, Copy, Debug)]
pub struct WearBudget {
    bytes_per_day: u64,
    credit_bytes: f64,
    /// The largest that the cache has been. Filling that once is free.
    granted_bytes: u64,
    /// When it was last brought up to date, and what had been written by then.
    at: Duration,
    written_bytes: u64,
}

impl WearBudget {
    /// It begins with a day's credit.
    pub fn new(bytes_per_day: u64, now: Duration, written_bytes: u64) -> Self {
        Self { bytes_per_day, credit_bytes: bytes_per_day as f64, granted_bytes: 0, at: now, written_bytes }
    }

    /// The credit keeps its worth in days when `bytes_per_day` changes. Debts are bounded as savings are.
    #[inline]
    pub fn update(&mut self, bytes_per_day: u64, capacity_bytes: u64, now: Duration, written_bytes: u64) -> Wear {
        let a_day = bytes_per_day as f64;
        self.credit_bytes *= a_day / std::mem::replace(&mut self.bytes_per_day, bytes_per_day) as f64;
        self.credit_bytes += capacity_bytes.saturating_sub(self.granted_bytes) as f64;
        self.granted_bytes = self.granted_bytes.max(capacity_bytes);
        let earned = a_day / SECONDS_A_DAY * now.saturating_sub(self.at).as_secs_f64();
        let most = DAYS_SAVED * a_day + capacity_bytes as f64;
        self.credit_bytes =
            (self.credit_bytes + earned - (written_bytes - self.written_bytes) as f64).clamp(-most, most);
        (self.at, self.written_bytes) = (now, written_bytes);
        match self.credit_bytes {
            ..=0.0 => Wear::Spent,
            credit if credit < a_day / 2.0 => Wear::Tight,
            _ => Wear::Ample,
        }
    }
}

/// A sample of the pages that the budget has kept out, of about as many as the cache holds.
#[derive(Default)]
pub(crate) struct RefusedPages {
    /// Each page's tag, and the request that met the refusal.
    places: Vec<(u32, u32)>,
    pub request: u32,
}

/// The places and tags of the sampled pages.
fn sampled(range: &Range<u64>, capacity_bytes: u64) -> impl Iterator<Item = (usize, u32)> {
    let (hashes, highest) =
        ((range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES)).map(scatter), u64::MAX / thinning(capacity_bytes));
    hashes.filter(move |hash| *hash <= highest).map(|hash| ((hash >> 24) as usize % PLACES, hash as u32 | 1))
}

fn thinning(capacity_bytes: u64) -> u64 {
    (capacity_bytes / PAGE_BYTES / PLACES as u64).max(1)
}

impl RefusedPages {
    pub fn note(&mut self, range: &Range<u64>, capacity_bytes: u64) {
        self.places.resize(((capacity_bytes / PAGE_BYTES) as usize).clamp(1, PLACES), (0, 0));
        let len = self.places.len();
        for (place, tag) in sampled(range, capacity_bytes) {
            if self.places[place % len].0 != tag {
                self.places[place % len] = (tag, self.request);
            }
        }
    }

    /// For what has got in after all.
    pub fn strike_off(&mut self, range: &Range<u64>, capacity_bytes: u64) {
        if self.places.is_empty() {
            return;
        }
        let len = self.places.len();
        for (place, tag) in sampled(range, capacity_bytes) {
            if self.places[place % len].0 == tag {
                self.places[place % len] = (0, 0);
            }
        }
    }

    /// About how many bytes of a range an earlier request would have brought in.
    #[inline]
    pub fn bytes_in(&self, range: &Range<u64>, capacity_bytes: u64) -> u64 {
        if self.places.is_empty() {
            return 0;
        }
        let was_kept_out = |(place, tag): &(usize, u32)| {
            let (known, request) = self.places[place % self.places.len()];
            known == *tag && request != self.request
        };
        let (pages, touched) = (
            sampled(range, capacity_bytes).filter(was_kept_out).count() as u64,
            range.end.div_ceil(PAGE_BYTES) - range.start / PAGE_BYTES,
        );
        pages * thinning(capacity_bytes) * (range.end - range.start) / touched
    }
}
