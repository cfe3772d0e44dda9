//! What the control commands reply with. Readers ignore fields that they do not know.

use hotblock_format::{
    CacheId, CacheSettings, DiskId, Extent, Geometry, IoType, Label, Limits, Mode, PoolId, SharedCacheId, SsdLabel,
    VirtualDiskId,
};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// `io_uring` or `threads`.
    pub io_path: String,
    pub pools: Vec<PoolStatus>,
    pub virtual_disks: Vec<VirtualDiskStatus>,
    pub loading: Vec<Loading>,
    /// Those that were opened on this loop.
    pub shared_caches: Vec<super::SharedCacheStatus>,
}

/// A virtual disk whose `openVirtualDisk` is reading its cache's journal.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loading {
    pub id: VirtualDiskId,
    /// From 0 to 1.
    pub progress: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemberState {
    Online,
    Failed,
    Missing,
    /// It is back, but was ejected. `setCache` or `replacePoolDisk` takes it in again, empty.
    Stale,
    Rebuilding,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiskStatus {
    pub id: DiskId,
    pub state: MemberState,
    /// Why it is not online.
    pub error: Option<String>,
    pub error_code: Option<&'static str>,
    /// Failed reads, writes and flushes since it was opened.
    pub error_count: u64,
    /// Pages that a pool's member had wrong, since then.
    pub checksum_errors: u64,
    pub activity: DiskActivity,
}

/// [`hotblock_block::Activity`]. That of a shared SSD is the sum of what its tenants report.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiskActivity {
    pub requests: u64,
    pub bytes: u64,
    pub busy_micros: u64,
    pub waited_micros: u64,
    pub stalled_micros: u64,
}

impl From<hotblock_block::Activity> for DiskActivity {
    fn from(activity: hotblock_block::Activity) -> Self {
        let [busy_micros, waited_micros, stalled_micros] =
            [activity.busy, activity.waited, activity.stalled].map(|time| time.as_micros() as u64);
        Self { requests: activity.requests, bytes: activity.bytes, busy_micros, waited_micros, stalled_micros }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Online,
    Degraded,
    /// Of a pool: a disk does not yet hold all its data.
    Rebuilding,
    Offline,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    pub id: PoolId,
    pub name: String,
    /// Rises at each opening.
    pub epoch: u64,
    pub groups: Vec<super::GroupStatus>,
    /// A pool with errors on a disk that it cannot do without is `offline`. It keeps trying unless it needs reopening.
    pub state: Health,
    /// Writes may be lost or half done: nothing works until the pool is closed and opened.
    pub needs_reopening: bool,
    /// Less the pool's own metadata.
    pub capacity_bytes: u64,
    /// What is neither taken nor kept for a virtual disk.
    pub free_bytes: u64,
    /// The sum of its virtual disks' sizes.
    pub provisioned_bytes: u64,
    /// What deleted virtual disks still take, since clones began as their snapshots.
    pub retired_bytes: u64,
    /// The share of its addresses that have checksums, from 0 to 1. Only a migrated pool has less than 1.
    pub checksum_coverage: f64,
    /// The coverage does not rise, since there is no room for more checksums.
    pub checksums_lack_room: bool,
    /// Damaged copies of pages of metadata that were rewritten, since it was opened.
    pub repaired_metadata_pages: u64,
    /// Those of all its groups.
    pub disks: Vec<DiskStatus>,
    pub virtual_disks: Vec<VirtualDiskSummary>,
    /// How many more disks it is sure to survive the loss of.
    pub spare_failures: usize,
    /// From 0 to 1, as is a scrub's.
    pub rebuild_progress: Option<f64>,
    /// Why the rebuild does not get on. It is tried again by itself.
    pub rebuild_error: Option<String>,
    pub scrub_progress: Option<f64>,
    /// Unreadable or failing its checksum, and rewritten, since it was opened.
    pub repaired_bytes: u64,
    pub replacements: Vec<super::Replacement>,
    /// The members that are out but have missed no write. They count again as soon as they are back.
    pub away: Vec<DiskId>,
    /// The first [`super::MOST_LISTED`] ranges, and the size of all of them.
    pub damage: Vec<super::Damage>,
    pub lost_bytes: u64,
    pub undecided_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VirtualDiskSummary {
    pub id: VirtualDiskId,
    pub name: String,
    pub size_bytes: u64,
    pub thin: bool,
    /// What it takes of the pool: all its size, or if it is thin, the chunks that hold data or wait for dirty data.
    /// What its snapshots hold comes on top.
    pub used_bytes: u64,
    /// With either of these two it is no virtual disk, but part of a move.
    pub is_arriving: bool,
    pub moved_to: Option<PoolId>,
    pub history: Option<super::HistorySummary>,
    /// As `setSchedule` and `setReplica` were given them, or empty.
    pub schedule: String,
    pub replica: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VirtualDiskStatus {
    pub id: VirtualDiskId,
    /// Names it in requests to this loop. A closed virtual disk's handle is never given out again.
    pub handle: u32,
    pub size_bytes: u64,
    pub state: Health,
    /// Why it is offline.
    pub error: Option<String>,
    /// As for a pool; also set after a panic.
    pub needs_reopening: bool,
    pub adopted_disk: Option<DiskStatus>,
    /// Where its data is now. After a move, that pool may be on another loop.
    pub pool: Option<PoolId>,
    /// From 0 to 1, while it is being moved.
    pub move_progress: Option<f64>,
    /// From 0 to 1, while it is being rolled back. It is `offline` meanwhile, and its `error` says what holds that up.
    pub rollback_progress: Option<f64>,
    pub limits: Limits,
    pub cache: Option<CacheStatus>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CacheStatus {
    pub id: CacheId,
    pub settings: CacheSettings,
    pub geometry: Geometry,
    /// `degraded` with some of its SSDs out or trouble in writing back; `offline` with all of them out, or stopped.
    pub state: Health,
    /// Why it has stopped, or cannot write back.
    pub error: Option<String>,
    /// Write-through during a load or a drain, and while a mirror lacks a side or a state file cannot be written.
    pub active_mode: Mode,
    /// From 0 to 1 while its clean index loads.
    pub loading_progress: Option<f64>,
    /// Dirty data is out of reach: see `lostRanges`.
    pub has_loss: bool,
    pub dirty_bytes: u64,
    pub dirty_limit_bytes: u64,
    pub cached_bytes: u64,
    /// The one in force, if there is one.
    pub wear_budget: Option<WearBudget>,
    /// The SSDs of each group: one, or a mirrored pair.
    pub groups: Vec<Vec<DiskId>>,
    pub pins: Vec<Extent>,
    pub pin_limit_bytes: u64,
    pub disks: Vec<DiskStatus>,
    pub capacity_bytes: u64,
    /// The most RAM that its index can take.
    pub memory_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IoTypeInfo {
    pub name: IoType,
    #[serde(flatten)]
    pub geometry: Geometry,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadedPin {
    pub offset_bytes: u64,
    pub length_bytes: u64,
    /// How much of it is on the SSDs.
    pub loaded_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CachePlan {
    pub geometry: Geometry,
    pub capacity_bytes: u64,
    /// The largest `sizeBytes` that these SSDs can hold.
    pub largest_size_bytes: u64,
    pub memory_bytes: u64,
    pub pin_limit_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub size_bytes: u64,
    pub sector_bytes: u32,
    /// Mounted, held by the kernel, or open exclusively in any process, this one included.
    pub busy: bool,
    pub has_blank_ends: bool,
    pub content: Content,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Content {
    /// Zeros wherever it was read. `description` says where that was.
    Blank { description: String },
    /// Somebody else's data, such as "an ext2, ext3 or ext4 file system".
    Foreign { description: String },
    /// A Hotblock label that this version cannot read. Not even `wipe` overwrites it.
    UnknownFormat { description: String },
    /// Released from a pool or a cache; as good as blank.
    Free { disk_id: DiskId },
    /// `owner` is the pool.
    PoolMember { disk_id: DiskId, owner: PoolId, owner_name: String },
    /// `owner` is the virtual disk that it caches, which may take it back without `wipe`.
    CacheMember { disk_id: DiskId, owner: VirtualDiskId, owner_name: String },
    /// `owner` is the shared cache.
    SharedMember { disk_id: DiskId, owner: SharedCacheId, owner_name: String },
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub size_bytes: u64,
    /// Somebody has it open, so it may have changed while it was read.
    pub busy: bool,
    pub format_version: u32,
    pub label: Option<Label>,
    /// Where this label says that its virtual disks may have dirty data.
    pub dirty_ranges: Vec<DirtyRange>,
    pub journal: Option<JournalState>,
    pub journal_error: Option<String>,
    /// What each of a shared SSD's slices takes, in the order of its label.
    pub slice_bytes: Vec<u64>,
    /// The labels that can be read in a shared SSD's slices.
    pub tenants: Vec<SsdLabel>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DirtyRange {
    pub virtual_disk: VirtualDiskId,
    pub offset_bytes: u64,
    pub length_bytes: u64,
}

/// What one SSD's journal says. Only the virtual disk's label tells whether the SSD is still trusted.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JournalState {
    pub log_bytes: u64,
    pub ring_bytes: u64,
    /// What this SSD would serve after a start, dirty data included.
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
    /// The part of the virtual disk whose clean entries a start would drop: none after a clean stop.
    pub marked_bytes: u64,
}

/// Counters since the virtual disk was opened, and the cache's state now (zeros without one).
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    pub read_requests: u64,
    pub write_requests: u64,
    pub read_bytes: u64,
    pub read_hit_bytes: u64,
    pub prefetch_hit_bytes: u64,
    /// About how much more would have hit, but for the wear budget.
    pub forgone_hit_bytes: u64,
    pub write_bytes: u64,
    pub backing_read_bytes: u64,
    pub backing_write_bytes: u64,
    pub ssd_write_bytes: u64,
    pub checksum_errors: u64,
    pub failed_requests: u64,
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    /// Nothing while dirty data is out of reach, since only what was loaded can be counted.
    pub dirty_bytes: Option<u64>,
    pub populating_bytes: u64,
    pub warmed_bytes: u64,
    /// Summed over the requests that its limits have delayed. The latencies leave it out.
    pub limit_wait_micros: u64,
    pub read_latency: Latency,
    pub write_latency: Latency,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NamedStatistics {
    pub id: VirtualDiskId,
    pub statistics: Statistics,
}

/// Time inside the engine, from a request's batch to its completion's.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Latency {
    /// The sum over all requests: two readings give the mean between them.
    pub total_micros: u64,
    pub p50_micros: u64,
    pub p90_micros: u64,
    pub p99_micros: u64,
    pub p999_micros: u64,
    pub max_micros: u64,
    /// Element *n* counts the requests that took less than 2^*n* µs, and that no earlier element counts.
    pub histogram: Vec<u64>,
}

/// The part of [`Statistics`] that is cheap enough to sample all the time.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub id: VirtualDiskId,
    /// The counters start anew with each handle.
    pub handle: u32,
    pub read_requests: u64,
    pub write_requests: u64,
    pub read_bytes: u64,
    pub read_hit_bytes: u64,
    pub write_bytes: u64,
    pub read_micros: u64,
    pub write_micros: u64,
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
}

/// A virtual disk in at most 512 regions, of which the last may be shorter.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HeatMap {
    pub region_bytes: u64,
    pub regions: Vec<Region>,
}

/// A request counts where it starts, and half as much every 20 seconds.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub read_iops: f64,
    pub write_iops: f64,
    pub cached_bytes: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WearBudget {
    pub bytes_per_day: u64,
    pub state: WearState,
    /// `forgoneHitBytes` as a share of `readBytes`.
    pub forgone_hit_ratio: f64,
}

/// See [`hotblock_policy::Wear`].
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum WearState {
    Ample,
    Tight,
    Spent,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cleared {
    /// The next call's `fromBytes`, or nothing once the SSD is clear and free.
    pub next_bytes: Option<u64>,
}
