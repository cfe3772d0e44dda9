//! The status as a difference.

use hotblock_format::{PoolId, SharedCacheId, VirtualDiskId};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusChanges {
    pub serial: u64,
    /// Nothing is left out, so earlier replies count no more.
    pub is_whole: bool,
    /// It has every pool. It leaves out the virtual disks, the pools' virtual disks and the shared caches that are as before.
    pub status: super::Status,
    /// These two come before the status.
    pub closed: Vec<VirtualDiskId>,
    pub unlisted: Vec<Unlisted>,
    /// All that are open.
    pub shared_caches: Vec<SharedCacheId>,
}

/// A virtual disk that a pool has no more.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unlisted {
    pub pool: PoolId,
    pub virtual_disk: VirtualDiskId,
}
