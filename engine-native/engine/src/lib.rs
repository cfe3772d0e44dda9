//! The pools and virtual disks of one event loop, and the commands that manage them.

mod adopted;
mod advice;
mod caching;
mod disks;
mod engine;
mod heat;
mod home;
mod image_home;
mod pools;
pub mod protocol;
mod shared_caches;
mod state_file;
mod status;
mod tenants;
mod traffic;
mod virtual_disk;
mod virtual_disks;

pub use advice::TraceReplay;
pub use engine::Engine;
pub use hotblock_shared::SharedCaches;
pub use virtual_disk::{LARGEST_TRANSFER_BYTES, Request, VirtualDisk};
