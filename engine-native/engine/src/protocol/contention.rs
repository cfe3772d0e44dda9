//! Replies about what virtual disks share.

use hotblock_format::VirtualDiskId;
use serde::Serialize;
use uuid::Uuid;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BottleneckKind {
    Pool,
    SharedCache,
    /// The one that was asked.
    Loop,
    /// The virtual disk's own.
    Limits,
}

/// One virtual disk at one bottleneck, in the last 5 to 10 seconds. Time without a neighbour there adds nothing.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contender {
    pub virtual_disk: VirtualDiskId,
    pub kind: BottleneckKind,
    /// Which pool or shared cache.
    pub id: Option<Uuid>,
    pub requests_per_second: f64,
    /// In a unit that all at the same bottleneck have in common.
    pub service_per_second: f64,
    /// The mean number of its requests that were held back.
    pub waiting: f64,
}
