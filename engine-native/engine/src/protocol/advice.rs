//! What the advisor and a replay reply with.

use hotblock_format::IoType;
use serde::Serialize;

/// About the virtual disk's latest requests: those of at most a week for which it was open.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    pub observed_seconds: f64,
    /// The share of the disk's 4 MiB regions whose requests were replayed.
    pub sampled_share: f64,
    pub read_bytes: u64,
    pub write_bytes: u64,
    /// How much of the disk was touched.
    pub footprint_bytes: u64,
    pub request_sizes: Vec<RequestSize>,
    /// In write-through, each preset at up to seven sizes; none without reads.
    pub predictions: Vec<Prediction>,
    /// The smallest cache within 2 points of the best `timeShare`, adaptive if that gets there. None if hardly any time
    /// would be saved.
    pub recommended: Option<Prediction>,
    /// The same in write-back on a mirror; none if there are hardly any writes.
    pub write_back_predictions: Vec<Prediction>,
    /// None unless it is more than 2 points better than write-through can be.
    pub write_back_recommended: Option<Prediction>,
}

/// Requests longer than half of `upToBytes`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSize {
    pub up_to_bytes: u64,
    pub reads: u64,
    pub writes: u64,
}

/// For a cache that was cold when the observation began.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prediction {
    pub io_type: IoType,
    pub cache_bytes: u64,
    pub hit_ratio: f64,
    /// With the next, the range that the sample allows.
    pub lowest_hit_ratio: f64,
    pub highest_hit_ratio: f64,
    /// Over `observedSeconds`, as is the next.
    pub ssd_write_bytes: u64,
    /// On one simulated disk that costs what the real ones do.
    pub hard_disk_seconds: f64,
    /// Of the time that the disks would take without a cache.
    pub time_share: f64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayReport {
    pub read_requests: u64,
    pub write_requests: u64,
    pub read_bytes: u64,
    pub read_hit_bytes: u64,
    pub prefetch_hit_bytes: u64,
    pub write_bytes: u64,
    pub backing_read_bytes: u64,
    pub backing_write_bytes: u64,
    pub ssd_write_bytes: u64,
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    /// The most RAM that the replay's index can take.
    pub memory_bytes: u64,
    /// On one hard disk with seeks of 4 ms and 150 MB/s.
    pub simulated_seeks: u64,
    pub simulated_hard_disk_seconds: f64,
    pub advice: Option<Advice>,
}
