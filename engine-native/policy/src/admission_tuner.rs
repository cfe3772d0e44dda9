//! Learns, for each region, what earns a place on the SSDs, by trying each rule on a small model of the cache.
//!
//! The models see all requests to a sample of the blocks, and have that share of the capacity. Each request is charged the
//! disks' time that it took in each model, and a price for what it wrote to the SSDs.

use std::ops::Range;

use hotblock_block::{MIB, PAGE_BYTES};

use crate::policy::FADE_AFTER_CAPACITIES;
use crate::sampler::scatter;
use crate::scores::Scores;
use crate::{Access, DiskCost, Replay};

/// What a miss brings to the SSDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AdmissionRule {
    /// Only what has been read before, about as often as what it evicts.
    Frequent,
    /// Also what has been read twice before, with whatever has been read before in its chunks.
    Repeated,
    /// As the last, but at the first read.
    FirstRead,
    /// At once, the whole of its chunks.
    WholeChunk,
}

/// Each takes more room from the other regions than the one before.
const RULES: [AdmissionRule; 4] =
    [AdmissionRule::Frequent, AdmissionRule::Repeated, AdmissionRule::FirstRead, AdmissionRule::WholeChunk];
/// The price of wear: to write 1 GB to the SSDs must spare the disks five seconds, which is a seek for 800 KB.
const SECONDS_A_WRITTEN_BYTE: f64 = 5e-9;
const LARGEST_MODEL_BYTES: u64 = 64 * MIB;
const SAMPLED_BLOCKS_A_REGION: u64 = 64;
/// The most RAM that the models take.
pub(crate) const MEMORY_BYTES: u64 = 5 * MIB;

pub(crate) struct AdmissionTuner {
    /// That of the cache when it began.
    pub capacity: u64,
    /// One block in two to this power is sampled.
    halvings: u32,
    models: [Replay; RULES.len()],
    scores: Scores<{ RULES.len() }>,
}

impl AdmissionTuner {
    pub fn new(capacity: u64, most_known_blocks: u64) -> Self {
        let halvings = (capacity * PAGE_BYTES).div_ceil(LARGEST_MODEL_BYTES).next_power_of_two().ilog2();
        let known_blocks = (most_known_blocks >> halvings).min(LARGEST_MODEL_BYTES / PAGE_BYTES);
        let models = RULES.map(|rule| Replay::model(rule, capacity >> halvings, known_blocks));
        Self { capacity, halvings, models, scores: Scores::default() }
    }

    #[inline]
    pub fn observe(&mut self, access: Access, request: &Range<u64>, cost: DiskCost) {
        if scatter(request.start / MIB).leading_zeros() >= self.halvings {
            self.run(access, request, cost);
        }
    }

    #[inline]
    pub fn rule(&self, block_number: u32) -> AdmissionRule {
        RULES[self.scores.best_for_all(self.region(block_number.into()))]
    }

    #[cold]
    fn run(&mut self, access: Access, request: &Range<u64>, cost: DiskCost) {
        // The rest of a request that crosses blocks belongs to other samples, and a long one would hold the loop.
        let request = request.start..request.end.min((request.start + 1).next_multiple_of(MIB));
        let seconds = self.models.each_mut().map(|model| {
            model.set_disk_cost(cost);
            let before = model.tally;
            model.request(access, request.clone());
            let written_bytes = model.tally.ssd_write_bytes - before.ssd_write_bytes;
            (model.tally.seconds(cost) - before.seconds(cost) + written_bytes as f64 * SECONDS_A_WRITTEN_BYTE) as f32
        });
        let memory_bytes = (FADE_AFTER_CAPACITIES * self.capacity * PAGE_BYTES) >> self.halvings;
        let fading = (request.end - request.start) as f32 / memory_bytes as f32;
        self.scores.add(self.region(request.start / MIB), seconds, fading);
    }

    #[inline]
    fn region(&self, block_number: u64) -> u64 {
        (block_number / SAMPLED_BLOCKS_A_REGION) >> self.halvings
    }
}
