//! Where on a virtual disk hosts have been reading and writing lately.

use std::time::Duration;

use hotblock_block::MIB;
use hotblock_cache::Cache;
use hotblock_policy::{Access, Regions};

use crate::protocol::{HeatMap, Region};

const HALF_LIFE: Duration = Duration::from_secs(20);
/// What a request counts for, so that a lone one outlasts a few halvings.
const WEIGHT: u64 = 8;

#[derive(Clone)]
pub(crate) struct Heat {
    reads: Regions,
    writes: Regions,
    halved_at: Duration,
    /// The time before `halved_at`, faded like the counts, so that a steady rate reads true.
    faded_time: Duration,
}

impl Heat {
    pub fn new() -> Self {
        let (reads, writes) = (Regions::new(MIB), Regions::new(MIB));
        Self { reads, writes, halved_at: hotblock_rt::now(), faded_time: Duration::ZERO }
    }

    #[inline]
    pub fn record(&mut self, access: Access, offset: u64, now: Duration) {
        if now > self.halved_at + HALF_LIFE {
            self.fade(now);
        }
        *if access == Access::Read { &mut self.reads } else { &mut self.writes }.at(offset) += WEIGHT;
    }

    pub fn map(&mut self, disk_bytes: u64, cache: Option<&Cache>) -> HeatMap {
        let now = hotblock_rt::now();
        self.fade(now);
        let region_bytes = Regions::bytes_for(disk_bytes).max(cache.map_or(MIB, |cache| cache.geometry().block_bytes));
        let seconds = (self.faded_time + now.saturating_sub(self.halved_at)).as_secs_f64().max(1.0);
        let (reads, writes) = (self.reads.summed(region_bytes), self.writes.summed(region_bytes));
        let cached = cache.map(|cache| cache.cached_bytes_by_region(region_bytes));
        let rate = |count: u64| count as f64 / WEIGHT as f64 / seconds;
        let regions = (0..disk_bytes.div_ceil(region_bytes) as usize).map(|region| Region {
            read_iops: rate(reads[region]),
            write_iops: rate(writes[region]),
            cached_bytes: cached.as_ref().map_or(0, |cached| cached[region]),
        });
        HeatMap { region_bytes, regions: regions.collect() }
    }

    #[cold]
    fn fade(&mut self, now: Duration) {
        let times = (now.saturating_sub(self.halved_at).as_secs() / HALF_LIFE.as_secs()) as u32;
        self.reads.halve(times);
        self.writes.halve(times);
        self.faded_time = HALF_LIFE - (HALF_LIFE - self.faded_time) / (1 << times.min(30));
        self.halved_at += HALF_LIFE * times;
    }
}
