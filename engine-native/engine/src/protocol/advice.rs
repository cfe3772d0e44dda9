//! What the advisor and a replay reply with.

use hotblock_format::IoType;
use serde::Serialize;

/// About the requests since the virtual disk was opened, or the later part of them: at most a week.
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
    /// Each preset at up to seven sizes; none without reads.
    pub predictions: Vec<Prediction>,
    /// The smallest cache within 2 points of the best hit ratio, adaptive if that gets there. None if hardly anything hits.
    pub recommended: Option<Prediction>,
}

/// Requests longer than half of `upToBytes`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSize {
    pub up_to_bytes: u64,
    pub reads: u64,
    pub writes: u64,
}

/// For a write-through cache that was cold when the observation began.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prediction {
    pub io_type: IoType,
    pub cache_bytes: u64,
    pub hit_ratio: f64,
    /// Over `observedSeconds`, as is the next.
    pub ssd_write_bytes: u64,
    /// On one simulated hard disk.
    pub hard_disk_seconds: f64,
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
