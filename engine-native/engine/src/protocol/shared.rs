//! Replies about shared caches.

use hotblock_format::{SharedCacheId, VirtualDiskId};
use serde::Serialize;

use super::{DiskStatus, Health};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SharedCachePlan {
    pub capacity_bytes: u64,
    pub largest_size_bytes: u64,
    pub bytes_per_ssd: u64,
}

/// While none of its SSDs has been read, the name is empty and the sizes are zero.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SharedCacheStatus {
    pub id: SharedCacheId,
    pub name: String,
    pub mirror: bool,
    pub state: Health,
    /// What the tenants divide, their journals included.
    pub capacity_bytes: u64,
    pub bytes_per_ssd: u64,
    pub free_bytes: u64,
    /// It exceeds the capacity until the tenants have followed a shrink.
    pub used_bytes: u64,
    /// The part of that which holds the snapshots that clones share.
    pub origin_bytes: u64,
    pub disks: Vec<DiskStatus>,
    /// SSDs that have been taken out, but on which tenants still have space.
    pub leaving: Vec<DiskStatus>,
    pub tenants: Vec<TenantStatus>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TenantStatus {
    pub id: VirtualDiskId,
    pub name: String,
    pub is_open: bool,
    /// Its share and its journal.
    pub held_bytes: u64,
}
