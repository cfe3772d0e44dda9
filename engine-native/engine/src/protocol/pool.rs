//! Replies about a pool's repairs.

use hotblock_format::{DiskId, VirtualDiskId};
use serde::Serialize;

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
    /// Unreadable, and rewritten from the other disks.
    pub repaired_bytes: u64,
    /// Readable but in disagreement, in whole pages.
    pub mismatched_bytes: u64,
    /// These two are all that the pool lists at the end.
    pub lost_bytes: u64,
    pub undecided_bytes: u64,
    /// The first [`MOST_LISTED`].
    pub corrected: Vec<Correction>,
}

/// Of a pool's damaged or corrected ranges.
pub const MOST_LISTED: usize = 100;
