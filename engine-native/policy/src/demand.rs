//! What more or less cache would be worth to a virtual disk, in requests that the hard disks are spared.
//!
//! A sample of the sub-blocks is kept in the order of their last use. One that is used again would have been a hit
//! in any cache as large as its depth. What is used once is worth nothing, and long sequential runs are left out.

use std::ops::Range;

use crate::runs::Runs;
use crate::sampler::scatter;

/// The sample is thinned so that this many sub-blocks stand for the largest cache that it can judge.
const DEPTH: usize = 2048;
/// That is so many times the present share, and at least so many bytes.
const HORIZON: u64 = 16;
const NEAREST_HORIZON_BYTES: u64 = 1 << 30;
/// A tag has the low bits of a hash, and above them how many zeros the hash begins with.
const TAG_BITS: u32 = 26;
const SCAN_BYTES: u64 = 4 << 20;
/// Fewer sampled hits than this are taken for chance.
const FEWEST_HITS: f32 = 8.0;

#[derive(Clone, Copy, Default)]
struct Hits {
    samples: f32,
    requests: f32,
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
    /// One sub-block in two to this power is sampled.
    halvings: u32,
    runs: Runs,
    latest_first: Vec<u32>,
    by_depth: Vec<Hits>,
    traffic_bytes: u64,
}

impl Demand {
    pub fn new(sub_block_bytes: u64) -> Self {
        let (halvings, latest_first, by_depth, traffic_bytes) = Default::default();
        Self { sub_block_bytes, halvings, runs: Runs::new(), latest_first, by_depth, traffic_bytes }
    }

    /// Thins the sample as the share grows. It starts anew for other sub-blocks, and for a share that has become far smaller.
    pub fn fit(&mut self, sub_block_bytes: u64, share_bytes: u64, largest_bytes: u64) {
        let horizon_bytes = (HORIZON * share_bytes).max(NEAREST_HORIZON_BYTES).min(largest_bytes);
        let halvings = horizon_bytes.div_ceil(sub_block_bytes * DEPTH as u64).next_power_of_two().ilog2();
        if sub_block_bytes != self.sub_block_bytes || halvings + 2 < self.halvings {
            *self = Self { halvings, ..Self::new(sub_block_bytes) };
        }
        while self.halvings < halvings {
            self.halvings += 1;
            self.latest_first.retain(|tag| tag >> TAG_BITS >= self.halvings);
            let join = |pair: &[Hits]| Hits {
                samples: pair.iter().map(|hits| hits.samples).sum(),
                requests: pair.iter().map(|hits| hits.requests).sum(),
            };
            self.by_depth = self.by_depth.chunks(2).map(join).collect();
        }
    }

    /// The request is not empty.
    #[inline]
    pub fn record(&mut self, request: &Range<u64>) {
        if self.runs.extend(request).bytes > SCAN_BYTES {
            return;
        }
        self.traffic_bytes += request.end - request.start;
        let shift = self.sub_block_bytes.trailing_zeros();
        let (first, last) = (request.start >> shift, (request.end - 1) >> shift);
        for sub_block in first..last + 1 {
            let hash = scatter(sub_block);
            if hash.leading_zeros() >= self.halvings {
                let tag = hash.leading_zeros().min(63) << TAG_BITS | (hash % (1 << TAG_BITS)) as u32;
                self.sample(tag, 1.0 / (last + 1 - first) as f32);
            }
        }
    }

    #[cold]
    fn sample(&mut self, tag: u32, share_of_request: f32) {
        let Some(depth) = self.latest_first.iter().position(|other| *other == tag) else {
            self.latest_first.truncate(DEPTH - 1);
            return self.latest_first.insert(0, tag);
        };
        self.latest_first[..=depth].rotate_right(1);
        self.by_depth.resize(self.by_depth.len().max(depth + 1), Hits::default());
        self.by_depth[depth].samples += 1.0;
        self.by_depth[depth].requests += share_of_request * (1u64 << self.halvings) as f32;
    }

    /// Since the last call.
    pub fn take_traffic_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.traffic_bytes)
    }

    /// Makes the past count for less.
    pub fn fade(&mut self, factor: f64) {
        for hits in &mut self.by_depth {
            (hits.samples, hits.requests) = (hits.samples * factor as f32, hits.requests * factor as f32);
        }
    }

    pub fn utility(&self, share_bytes: u64, step_bytes: u64, most_bytes: u64) -> MarginalUtility {
        let depth = |bytes: u64| DEPTH.min((bytes as f64 / self.bytes_a_sample()) as usize);
        let (now, step) = (depth(share_bytes), depth(step_bytes).max(1));
        let a_byte = |requests: f32, depths: usize| f64::from(requests) / (depths as f64 * self.bytes_a_sample());
        let between = |from: usize, to: usize| self.by_depth.iter().take(to).skip(from);
        let (mut beyond, mut gain) = (Hits::default(), 0.0);
        for (depths, hits) in (1..).zip(between(now, depth(most_bytes))) {
            beyond = Hits { samples: beyond.samples + hits.samples, requests: beyond.requests + hits.requests };
            if beyond.samples >= FEWEST_HITS {
                gain = a_byte(beyond.requests, step.max(depths)).max(gain);
            }
        }
        let last_step = between(now.saturating_sub(step), now.max(1)).map(|hits| hits.requests).sum();
        MarginalUtility { gain, loss: a_byte(last_step, step).max(gain) }
    }

    fn bytes_a_sample(&self) -> f64 {
        (self.sub_block_bytes << self.halvings) as f64
    }
}
