//! Predictions from a virtual disk's own workload, and replays of traces.

use std::sync::mpsc;
use std::time::Duration;

use hotblock_block::{ErrorKind, MIB, Result, SECTOR_BYTES, split_at_multiples};
use hotblock_format::{CacheSettings, LARGEST_DISK_BYTES, VirtualDiskId};
use hotblock_policy::{Access, DiskCost, Policy, Replay, Sampler};
use serde::Deserialize;

use crate::protocol::{Advice, Prediction, ReplayReport, RequestSize};
use crate::{Engine, LARGEST_TRANSFER_BYTES};

impl Engine {
    pub(crate) async fn advise(&self, id: VirtualDiskId, largest_bytes: u64) -> Result<Advice> {
        let disk = self.virtual_disk(id)?;
        let (sampler, now, cost) = (disk.sample.loaded().await, hotblock_rt::now(), disk.env.disk_profile.disk_cost());
        drop(disk);
        let (sender, receiver) = mpsc::channel();
        self.platform.compute(Box::new(move || drop(sender.send(advice(&sampler, now, largest_bytes, cost))))).await;
        receiver.try_recv().map_err(|_| ErrorKind::Internal.because("the advice could not be worked out"))
    }
}

fn advice(sampler: &Sampler, now: Duration, largest_bytes: u64, cost: DiskCost) -> Advice {
    let advice = sampler.advise(now, largest_bytes, cost);
    let prediction = |each: &hotblock_policy::Prediction| Prediction {
        io_type: each.io_type,
        cache_bytes: each.cache_bytes,
        hit_ratio: each.hit_ratio,
        lowest_hit_ratio: each.hit_range[0],
        highest_hit_ratio: each.hit_range[1],
        ssd_write_bytes: each.ssd_write_bytes,
        hard_disk_seconds: each.hard_disk_seconds,
        time_share: each.time_share,
    };
    let sizes = advice.mix.reads.into_iter().zip(advice.mix.writes).enumerate();
    Advice {
        observed_seconds: advice.observed.as_secs_f64(),
        sampled_share: advice.sampled_share,
        read_bytes: advice.mix.read_bytes,
        write_bytes: advice.mix.write_bytes,
        footprint_bytes: advice.footprint_bytes,
        request_sizes: sizes
            .map(|(class, (reads, writes))| RequestSize { up_to_bytes: SECTOR_BYTES << class, reads, writes })
            .collect(),
        predictions: advice.predictions.iter().map(prediction).collect(),
        recommended: advice.recommended.as_ref().map(prediction),
        write_back_predictions: advice.write_back_predictions.iter().map(prediction).collect(),
        write_back_recommended: advice.write_back_recommended.as_ref().map(prediction),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReplayOrder {
    /// With `sizeBytes`. A trace has no clock, so rates and budgets are ignored.
    settings: CacheSettings,
    /// Also say what the advisor would make of the trace.
    #[serde(default)]
    advise: bool,
}

/// The engine's policy, and if wanted its advisor, over requests that come from a trace.
pub struct TraceReplay {
    replay: Replay,
    sampler: Option<Sampler>,
    capacity_bytes: u64,
    memory_bytes: u64,
}

impl TraceReplay {
    pub fn new(order: &[u8]) -> Result<Self> {
        let ReplayOrder { settings, advise } =
            serde_json::from_slice(order).map_err(|error| ErrorKind::InvalidRequest.because(error))?;
        let (capacity_bytes, memory_bytes) = Self::sizes(&settings)?;
        Ok(Self {
            replay: Replay::new(&settings, capacity_bytes)?,
            sampler: advise.then(Sampler::default),
            capacity_bytes,
            memory_bytes,
        })
    }

    /// Its capacity, and the most RAM that it takes.
    pub(crate) fn sizes(settings: &CacheSettings) -> Result<(u64, u64)> {
        let (geometry, is_adaptive) = (settings.geometry()?, settings.is_adaptive());
        let size_bytes = settings.size_bytes.filter(|bytes| (MIB..=1 << 42).contains(bytes));
        let capacity = size_bytes
            .ok_or_else(|| ErrorKind::InvalidRequest.because("the cache's size must be from 1 MiB to 4 TiB"))?
            / geometry.sub_block_bytes;
        Ok((
            capacity * geometry.sub_block_bytes,
            Policy::memory_bytes(geometry, is_adaptive, capacity, LARGEST_DISK_BYTES),
        ))
    }

    /// Returns false, and does nothing, if the request ends beyond 4 PiB. One over 32 MiB counts as several.
    pub fn request(&mut self, is_write: bool, offset_bytes: u64, length_bytes: u64) -> bool {
        let Some(end) = offset_bytes.checked_add(length_bytes).filter(|&end| end <= LARGEST_DISK_BYTES) else {
            return false;
        };
        let access = if is_write { Access::Write } else { Access::Read };
        for part in split_at_multiples(0..end - offset_bytes, LARGEST_TRANSFER_BYTES) {
            let request = offset_bytes + part.start..offset_bytes + part.end;
            self.sampler.iter_mut().for_each(|sampler| sampler.record(access, &request, Duration::ZERO));
            self.replay.request(access, request);
        }
        true
    }

    pub fn report(&self) -> ReplayReport {
        let tally = self.replay.drained_tally();
        ReplayReport {
            read_requests: tally.read_requests,
            write_requests: tally.write_requests,
            read_bytes: tally.read_bytes,
            read_hit_bytes: tally.read_hit_bytes,
            prefetch_hit_bytes: tally.prefetch_hit_bytes,
            write_bytes: tally.write_bytes,
            backing_read_bytes: tally.backing_read_bytes,
            backing_write_bytes: tally.backing_write_bytes,
            ssd_write_bytes: tally.ssd_write_bytes,
            capacity_bytes: self.capacity_bytes,
            cached_bytes: self.replay.cached_bytes(),
            memory_bytes: self.memory_bytes,
            simulated_seeks: tally.seeks,
            simulated_hard_disk_seconds: tally.seconds(DiskCost::HARD_DISK),
            advice: self.sampler.as_ref().map(|sampler| advice(sampler, Duration::ZERO, u64::MAX, DiskCost::HARD_DISK)),
        }
    }
}
