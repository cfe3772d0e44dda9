//! Replies about snapshots and clones. Times are in milliseconds since 1970.

use hotblock_format::{Extent, SnapshotId, VirtualDiskId};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotStatus {
    pub id: SnapshotId,
    pub name: String,
    pub kind: String,
    pub created_at: u64,
    pub size_bytes: u64,
    /// It may have passed.
    pub locked_until: Option<u64>,
    /// What deleting it alone would free. Until that has been measured, it is the most that this could be.
    pub unique_bytes: u64,
    /// Some of its data may still be dirty in the virtual disk's cache, and would be lost with that.
    pub is_pending: bool,
    /// Such a loss was accepted, so it may hold older data in places.
    pub has_loss: bool,
    pub clones: Vec<VirtualDiskId>,
}

/// What a pool's status says of a virtual disk that has had a snapshot, or is a clone.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HistorySummary {
    pub snapshots: usize,
    /// The part of `usedBytes` that only its snapshots need.
    pub snapshot_bytes: u64,
    /// What the pool keeps free besides, so that its writes cannot fail.
    pub reserved_bytes: u64,
    /// The latest of its snapshots' locks. It may have passed.
    pub locked_until: Option<u64>,
    pub clone_of: Option<CloneOrigin>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CloneOrigin {
    pub virtual_disk: VirtualDiskId,
    pub virtual_disk_name: String,
    pub snapshot: SnapshotId,
    pub snapshot_name: String,
    /// The snapshot was deleted, perhaps with its virtual disk. The pool keeps its data for its clones.
    pub is_deleted: bool,
    /// These two are the snapshot's.
    pub is_pending: bool,
    pub has_loss: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// In order, and apart.
    pub ranges: Vec<Extent>,
    /// The next call's `fromBytes`, or nothing at the end. There may be more even after an empty list.
    pub next_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenedView {
    /// Names it in requests to this loop, as a virtual disk's does.
    pub handle: u32,
    pub size_bytes: u64,
}
