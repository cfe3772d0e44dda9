//! Replays a sample through small caches of each I/O type, and says what a real one would do.

use std::time::Duration;

use hotblock_block::MIB;
use hotblock_format::IoType;

use crate::{Mix, Replay, Sampler};

/// Of the data that the workload touched.
const SIZE_PERCENTS: [u64; 7] = [2, 5, 10, 25, 50, 100, 150];
/// A smaller cache, or the type that needs no tuning, is worth this much of the hit ratio.
const NEAR_ENOUGH: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Prediction {
    pub io_type: IoType,
    pub cache_bytes: u64,
    /// By bytes read, from a cold start.
    pub hit_ratio: f64,
    /// Over the time observed, in write-through.
    pub ssd_write_bytes: u64,
    pub hard_disk_seconds: f64,
}

pub struct Advice {
    pub observed: Duration,
    pub sampled_share: f64,
    pub mix: Mix,
    pub footprint_bytes: u64,
    pub predictions: Vec<Prediction>,
    /// Nothing if hardly anything would hit.
    pub recommended: Option<Prediction>,
}

impl Sampler {
    /// Takes seconds of a core. No size above `largest_bytes` is tried.
    pub fn advise(&self, now: Duration, largest_bytes: u64) -> Advice {
        let (mix, footprint_bytes) = (self.mix(), self.footprint_bytes() << self.halvings);
        let smallest_bytes = MIB << self.halvings;
        let mut sizes = SIZE_PERCENTS
            .map(|percent| {
                (footprint_bytes / 100 * percent).next_multiple_of(MIB).min(largest_bytes).max(smallest_bytes)
            })
            .to_vec();
        sizes.dedup();
        let types = IoType::ALL.into_iter().filter(|_| mix.read_bytes > 0);
        let predictions: Vec<_> =
            types.flat_map(|io_type| sizes.iter().filter_map(move |&bytes| self.predict(io_type, bytes))).collect();

        let best = predictions.iter().map(|prediction| prediction.hit_ratio).fold(0.0, f64::max);
        let good =
            predictions.iter().filter(|prediction| prediction.hit_ratio >= best - NEAR_ENOUGH && best > NEAR_ENOUGH);
        let recommended =
            good.min_by_key(|prediction| (prediction.io_type != IoType::Adaptive, prediction.cache_bytes)).copied();
        let observed = self.began().map_or(Duration::ZERO, |began| now.saturating_sub(began));
        Advice {
            observed,
            sampled_share: 0.5f64.powi(self.halvings as i32),
            mix,
            footprint_bytes,
            predictions,
            recommended,
        }
    }

    fn predict(&self, io_type: IoType, cache_bytes: u64) -> Option<Prediction> {
        let mut replay = Replay::new(io_type.preset()?, io_type == IoType::Adaptive, cache_bytes >> self.halvings, 0);
        self.requests().for_each(|request| replay.request(request.access(), request.range()));
        // Hits crowd into a few regions, which a sample has too many or too few of. Misses are spread evenly.
        let tally = replay.tally;
        let missed_bytes = (tally.read_bytes - tally.read_hit_bytes) << self.halvings;
        Some(Prediction {
            io_type,
            cache_bytes,
            hit_ratio: (1.0 - missed_bytes as f64 / self.mix().read_bytes as f64).max(0.0),
            ssd_write_bytes: tally.ssd_write_bytes << self.halvings,
            hard_disk_seconds: tally.hard_disk_seconds() * 2f64.powi(self.halvings as i32),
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
