//! What more or less cache would be worth to a virtual disk, in requests that the hard disks are spared.
//!
//! A sample of the sub-blocks is kept in the order of their last use. One that is used again would have been a hit
//! in any cache as large as its depth. What is used once is worth nothing, and long sequential runs are left out.

use std::ops::Range;

use crate::runs::Runs;
use crate::sampler::scatter;

/// The sample is thinned so that this many sub-blocks stand for the largest cache.
const DEPTH: usize = 2048;
const SCAN_BYTES: u64 = 4 << 20;
/// Fewer sampled hits than this are taken for chance.
const FEWEST_HITS: f64 = 8.0;

#[derive(Clone, Copy, Default)]
struct Hits {
    samples: f64,
    requests: f64,
}

/// In requests for each byte.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MarginalUtility {
    /// Of growing by a step, or by as many as pay best.
    pub gain: f64,
    /// Of shrinking by a step. It is never less than the gain, or a share on its way up would be taken again.
    pub loss: f64,
}

pub struct Demand {
    sub_block_bytes: u64,
    largest_bytes: u64,
    /// One sub-block in this many is sampled.
    thinning: u64,
    highest_hash: u64,
    runs: Runs,
    latest_first: Vec<u32>,
    by_depth: Vec<Hits>,
    samples: u64,
}

impl Demand {
    pub fn new(sub_block_bytes: u64, largest_bytes: u64) -> Self {
        let thinning = largest_bytes.div_ceil(sub_block_bytes * DEPTH as u64).max(1);
        Self {
            sub_block_bytes,
            largest_bytes,
            thinning,
            highest_hash: u64::MAX / thinning,
            runs: Runs::new(),
            latest_first: Vec::new(),
            by_depth: vec![Hits::default(); DEPTH],
            samples: 0,
        }
    }

    pub fn is_for(&self, sub_block_bytes: u64, largest_bytes: u64) -> bool {
        (self.sub_block_bytes, self.largest_bytes) == (sub_block_bytes, largest_bytes)
    }

    /// The request is not empty.
    #[inline]
    pub fn record(&mut self, request: &Range<u64>) {
        if self.runs.extend(request).bytes > SCAN_BYTES {
            return;
        }
        let shift = self.sub_block_bytes.trailing_zeros();
        let (first, last) = (request.start >> shift, (request.end - 1) >> shift);
        for sub_block in first..last + 1 {
            let hash = scatter(sub_block);
            if hash <= self.highest_hash {
                self.sample(hash as u32, 1.0 / (last + 1 - first) as f64);
            }
        }
    }

    #[cold]
    fn sample(&mut self, tag: u32, share_of_request: f64) {
        self.samples += 1;
        let Some(depth) = self.latest_first.iter().position(|other| *other == tag) else {
            self.latest_first.truncate(DEPTH - 1);
            return self.latest_first.insert(0, tag);
        };
        self.latest_first[..=depth].rotate_right(1);
        self.by_depth[depth].samples += 1.0;
        self.by_depth[depth].requests += share_of_request * self.thinning as f64;
    }

    /// The traffic since the last call, as a share of the largest cache.
    pub fn take_traffic(&mut self) -> f64 {
        std::mem::take(&mut self.samples) as f64 * self.bytes_a_sample() / self.largest_bytes as f64
    }

    /// Makes the past count for less.
    pub fn fade(&mut self, factor: f64) {
        for hits in &mut self.by_depth {
            (hits.samples, hits.requests) = (hits.samples * factor, hits.requests * factor);
        }
    }

    pub fn utility(&self, share_bytes: u64, step_bytes: u64, most_bytes: u64) -> MarginalUtility {
        let depth = |bytes: u64| DEPTH.min((bytes as f64 / self.bytes_a_sample()) as usize);
        let (now, step) = (depth(share_bytes), depth(step_bytes).max(1));
        let a_byte = |requests: f64, depths: usize| requests / (depths as f64 * self.bytes_a_sample());
        let (mut beyond, mut gain) = (Hits::default(), 0.0);
        for (depths, hits) in (1..).zip(&self.by_depth[now..depth(most_bytes).max(now)]) {
            beyond = Hits { samples: beyond.samples + hits.samples, requests: beyond.requests + hits.requests };
            if beyond.samples >= FEWEST_HITS {
                gain = a_byte(beyond.requests, step.max(depths)).max(gain);
            }
        }
        let last_step = self.by_depth[now.saturating_sub(step)..now].iter().map(|hits| hits.requests).sum();
        MarginalUtility { gain, loss: a_byte(last_step, step).max(gain) }
    }

    fn bytes_a_sample(&self) -> f64 {
        (self.thinning * self.sub_block_bytes) as f64
    }
}
