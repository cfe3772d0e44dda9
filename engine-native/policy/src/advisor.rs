//! Replays a sample through small caches of each I/O type, and says what a real one would do.

use std::time::Duration;

use hotblock_block::MIB;
use hotblock_format::{CacheSettings, IoType, Mode};

use crate::{Access, DiskCost, Mix, Replay, Sampler, Tally};

/// Of the data that the workload touched.
const SIZE_PERCENTS: [u64; 7] = [2, 5, 10, 25, 50, 100, 150];
/// A smaller cache, the type that needs no tuning, or write-through, is worth this much of the uncached time.
const NEAR_ENOUGH: f64 = 0.02;
/// The sampled regions are dealt into this many lots, whose differences tell how far the sample can be trusted.
const LOTS: usize = 32;
/// A range reaches this many standard errors each way.
const ERRORS: f64 = 2.5;

#[derive(Clone, Copy, Debug)]
pub struct Prediction {
    pub io_type: IoType,
    pub cache_bytes: u64,
    /// By bytes read, from a cold start.
    pub hit_ratio: f64,
    /// The lowest and the highest that the sample allows.
    pub hit_range: [f64; 2],
    /// Over the time observed; in write-back, on a mirror.
    pub ssd_write_bytes: u64,
    pub hard_disk_seconds: f64,
    /// Of the time that the hard disks would take without a cache.
    pub time_share: f64,
}

pub struct Advice {
    pub observed: Duration,
    pub sampled_share: f64,
    pub mix: Mix,
    pub footprint_bytes: u64,
    pub predictions: Vec<Prediction>,
    /// Nothing if hardly any time would be saved.
    pub recommended: Option<Prediction>,
    pub write_back_predictions: Vec<Prediction>,
    /// Nothing unless it beats write-through.
    pub write_back_recommended: Option<Prediction>,
}

/// The smallest cache that comes near the least time, if that is clearly under `to_beat`.
fn recommend(predictions: &[Prediction], to_beat: f64) -> Option<Prediction> {
    let best = predictions.iter().map(|prediction| prediction.time_share).fold(f64::MAX, f64::min);
    let good = predictions.iter().filter(|each| each.time_share <= best + NEAR_ENOUGH && best < to_beat - NEAR_ENOUGH);
    good.min_by_key(|prediction| (prediction.io_type != IoType::Adaptive, prediction.cache_bytes)).copied()
}

/// Of the sum of the lots, if they are a sample of this share.
fn standard_error(lots: &[f64; LOTS], share: f64) -> f64 {
    let mean = lots.iter().sum::<f64>() / LOTS as f64;
    (lots.iter().map(|lot| (lot - mean).powi(2)).sum::<f64>() * (1.0 - share)).sqrt()
}

impl Sampler {
    /// Takes seconds of a core. No size above `largest_bytes` is tried.
    pub fn advise(&self, now: Duration, largest_bytes: u64, cost: DiskCost) -> Advice {
        let (mix, footprint_bytes) = (self.mix(), self.footprint_bytes() << self.halvings);
        let smallest_bytes = MIB << self.halvings;
        let mut sizes = SIZE_PERCENTS
            .map(|percent| {
                (footprint_bytes / 100 * percent).next_multiple_of(MIB).min(largest_bytes).max(smallest_bytes)
            })
            .to_vec();
        sizes.dedup();
        let (mut uncached, mut read_bytes) = (Tally::default(), [0.0; LOTS]);
        for request in self.requests() {
            let before = uncached.backing_read_bytes;
            uncached.add_uncached(request.access(), &request.range());
            uncached.read_requests += u64::from(request.access() == Access::Read);
            read_bytes[request.lot(LOTS)] += (uncached.backing_read_bytes - before) as f64;
        }
        // A sample with too much or too little of the hot data behaves as a smaller or a larger cache would.
        let size_error = standard_error(&read_bytes, self.share()) / read_bytes.iter().sum::<f64>().max(1.0);
        // The sample has too much or too little of the hot reads, which cost a cache nothing, but the disks alone much.
        let (all_reads, sampled_reads) = (mix.reads.iter().sum::<u64>() as f64 * self.share(), uncached.read_requests);
        let missing_bytes = mix.read_bytes as f64 * self.share() - uncached.backing_read_bytes as f64;
        let seeks_a_request = uncached.seeks as f64 / self.requests().count().max(1) as f64;
        let uncached_seconds = uncached.seconds(cost)
            + (all_reads - sampled_reads as f64) * seeks_a_request * cost.seek_seconds
            + missing_bytes / cost.bytes_per_second;
        let in_mode = |mode, is_wanted: bool| -> Vec<Prediction> {
            let curve = |io_type| {
                let settings = CacheSettings { mode, mirror: true, ..CacheSettings::of(io_type) };
                let points = sizes.iter().filter_map(|&bytes| self.predict(&settings, bytes, cost, uncached_seconds));
                widen_ranges(points.collect(), ERRORS * size_error)
            };
            IoType::ALL.into_iter().filter(|_| is_wanted).flat_map(curve).collect()
        };
        let (reads, writes) = (mix.reads.iter().sum::<u64>(), mix.writes.iter().sum::<u64>());
        let predictions = in_mode(Mode::WriteThrough, reads > 0);
        let write_back_predictions = in_mode(Mode::WriteBack, writes as f64 > NEAR_ENOUGH * reads as f64);
        let to_beat = predictions.iter().map(|prediction| prediction.time_share).fold(1.0, f64::min);
        Advice {
            observed: self.observed(now),
            sampled_share: self.share(),
            mix,
            footprint_bytes,
            recommended: recommend(&predictions, 1.0),
            predictions,
            write_back_recommended: recommend(&write_back_predictions, to_beat),
            write_back_predictions,
        }
    }

    fn share(&self) -> f64 {
        0.5f64.powi(self.halvings as i32)
    }

    fn predict(
        &self,
        settings: &CacheSettings,
        cache_bytes: u64,
        cost: DiskCost,
        uncached_seconds: f64,
    ) -> Option<Prediction> {
        let (mut replay, mut missed_bytes) = (Replay::new(settings, cache_bytes >> self.halvings).ok()?, [0.0; LOTS]);
        replay.set_disk_cost(cost);
        for request in self.requests() {
            let missed = |tally: &Tally| tally.read_bytes - tally.read_hit_bytes;
            let before = missed(&replay.tally);
            replay.request(request.access(), request.range());
            missed_bytes[request.lot(LOTS)] += (missed(&replay.tally) - before) as f64;
        }
        // Hits crowd into a few regions, which a sample has too many or too few of. Misses are spread more evenly.
        let (tally, read_bytes) = (replay.drained_tally(), self.mix().read_bytes as f64 * self.share());
        let hits_without =
            |missed: f64| if read_bytes > 0.0 { (1.0 - missed / read_bytes).clamp(0.0, 1.0) } else { 0.0 };
        let (missed, doubt) = (missed_bytes.iter().sum(), ERRORS * standard_error(&missed_bytes, self.share()));
        let is_blind = tally.read_bytes == 0 && read_bytes > 0.0;
        Some(Prediction {
            io_type: settings.io_type,
            cache_bytes,
            hit_ratio: hits_without(missed),
            hit_range: if is_blind { [0.0, 1.0] } else { [missed + doubt, missed - doubt].map(hits_without) },
            ssd_write_bytes: tally.ssd_write_bytes << self.halvings,
            hard_disk_seconds: tally.seconds(cost) / self.share(),
            time_share: tally.seconds(cost) / uncached_seconds.max(f64::MIN_POSITIVE),
        })
    }

    fn footprint_bytes(&self) -> u64 {
        let mut pages: Vec<_> =
            self.requests().map(|request| (request.range().start / 4096, request.range().end.div_ceil(4096))).collect();
        pages.sort_unstable();
        let (count, _) = pages.into_iter().fold((0, 0), |(count, covered), (start, end)| {
            (count + end.saturating_sub(start.max(covered)), end.max(covered))
        });
        count * 4096
    }
}

/// Allows for sizes that are off by the share `error`, as far as the curve rises to its next points.
fn widen_ranges(curve: Vec<Prediction>, error: f64) -> Vec<Prediction> {
    let widened = |(at, own): (usize, &Prediction)| {
        let toward = |other: Option<&Prediction>| {
            other.map_or(0.0, |other| {
                let distance = (other.cache_bytes as f64 / own.cache_bytes as f64).ln().abs();
                (other.hit_ratio - own.hit_ratio).abs() * (error / distance).min(1.0)
            })
        };
        let (below, above) = (toward(at.checked_sub(1).and_then(|at| curve.get(at))), toward(curve.get(at + 1)));
        Prediction { hit_range: [(own.hit_range[0] - below).max(0.0), (own.hit_range[1] + above).min(1.0)], ..*own }
    };
    curve.iter().enumerate().map(widened).collect()
}
