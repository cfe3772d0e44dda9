//! The pools and virtual disks of one event loop, and the commands that manage them.

mod adopted;
mod advice;
mod backing_store;
mod caching;
mod disks;
mod dry_runs;
mod engine;
mod heat;
mod loops;
mod mirroring;
mod moves;
mod pool_status;
mod pooled;
mod pools;
mod promises;
pub mod protocol;
mod rbd_store;
mod sample;
mod shared_caches;
mod state_file;
mod status;
mod tenants;
mod traffic;
mod virtual_disk;
mod virtual_disks;

pub use advice::TraceReplay;
pub use engine::Engine;
pub use loops::Loops;
pub use virtual_disk::{LARGEST_TRANSFER_BYTES, Request, VirtualDisk};
