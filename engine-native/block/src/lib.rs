//! The one interface that disks, pools and caches offer and consume, and the layers that any may use.

mod activity;
mod aligned;
mod barrier;
mod buffer;
mod counter;
mod device;
mod disk;
mod error;
mod hint;
mod image;
mod overlay;
mod pages;
mod platform;
mod simulated_hdd;
mod watchdog;

pub use activity::Activity;
pub use barrier::Barrier;
pub use buffer::Buffer;
pub use counter::Counter;
pub use device::{
    AllocationRun, Device, OldData, Op, Thin, ZeroMode, align_down, align_out, split_at_multiples, total_bytes,
    write_each, write_zeros,
};
pub use disk::Disk;
pub use error::{Error, ErrorKind, Result};
pub use hint::will_need;
pub use image::{Holder, Image, ImageName};
pub use overlay::Overlay;
pub use pages::{LONGEST_RECYCLED_BYTES, Loan, Pages, SharedPages};
pub use platform::{Access, FileFacts, Platform, RawDisk};
pub use simulated_hdd::{SEEK, SimulatedHdd, TRANSFER_BYTES_PER_SECOND};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// The sector that hosts, and every layer above [`Disk`], see.
pub const SECTOR_BYTES: u64 = 512;

/// The largest sector of a real disk. Metadata is laid out in these, and buffers are aligned to it.
pub const PAGE_BYTES: u64 = 4096;
