//! Replies about a pool's layout and repairs.

use hotblock_format::{DiskId, RaidLevel, VirtualDiskId};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupStatus {
    pub id: u32,
    pub raid: RaidLevel,
    pub state: super::Health,
    /// In the order of its slots. The pool's status describes them.
    pub disks: Vec<DiskId>,
    pub capacity_bytes: u64,
    /// What virtual disks have taken here.
    pub used_bytes: u64,
    /// The least size of a disk that replaces one.
    pub member_bytes: u64,
    pub spare_failures: usize,
    pub rebuild_progress: Option<f64>,
    /// From 0 to 1, while it is being removed.
    pub removal_progress: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredExport {
    pub virtual_disk: VirtualDiskId,
    pub text: String,
}

/// What a check of a pool's metadata has found.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MapReport {
    pub name: String,
    pub virtual_disks: Vec<super::VirtualDiskSummary>,
    /// Those of the maps.
    pub checked_pages: u64,
    /// Pages with one bad copy, which the pool mends when it is open.
    pub weak_pages: u64,
    pub mapped_bytes: u64,
    /// Written, but owned by nothing.
    pub leaked_bytes: u64,
    /// The first [`MOST_LISTED`], as sentences. With none, the map is sound.
    pub faults: Vec<String>,
}

/// A working member, and the disk that it is being copied to. With an `error`, that disk has dropped out.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    pub old: DiskId,
    pub new: DiskId,
    pub error: Option<String>,
}

/// Part of a virtual disk that cannot be read until it is written.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Damage {
    pub virtual_disk: VirtualDiskId,
    /// If the virtual disk has newer data there: the newest snapshot that has the damaged. Deleting it may end that.
    pub snapshot: Option<String>,
    pub offset_bytes: u64,
    pub length_bytes: u64,
    /// The disks that disagree on it. With none, it is lost.
    pub suspects: Vec<DiskId>,
}

/// What a disk had wrong, and was given from the others. Without a virtual disk it was parity, or the pool's own.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Correction {
    pub disk: DiskId,
    pub virtual_disk: Option<VirtualDiskId>,
    pub offset_bytes: u64,
    pub length_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScrubReport {
    pub checked_bytes: u64,
    /// Unreadable or failing its checksum, and rewritten from the other disks.
    pub repaired_bytes: u64,
    /// Readable but in disagreement, with no checksum to decide, in whole pages.
    pub mismatched_bytes: u64,
    /// These two are all that the pool lists at the end.
    pub lost_bytes: u64,
    pub undecided_bytes: u64,
    /// The first [`MOST_LISTED`].
    pub corrected: Vec<Correction>,
}

/// Of a pool's damaged or corrected ranges.
pub const MOST_LISTED: usize = 100;

/// What a level makes of some disks. The sizes are before the pool's own overhead.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RaidPlan {
    pub raid: RaidLevel,
    pub fewest_disks: usize,
    /// Whether it can use that many disks.
    pub is_possible: bool,
    pub usable_bytes: u64,
    /// What is left over of disks that are larger than the smallest.
    pub unused_bytes: u64,
    pub spare_failures: usize,
}
