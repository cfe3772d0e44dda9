//! What Hotblock stores on disks, and how it is checked when read. `docs/format.md` and
//! `docs/pool-format.md` draw the layouts.
//!
//! Readers trust nothing: any bytes give a valid structure or an error, never a panic.

mod cache;
mod catalog;
mod crc;
mod dirty_map;
pub mod extents;
mod fingerprint;
mod first_format;
pub mod grain_table;
mod history;
mod ids;
mod image;
pub mod intent;
pub mod journal;
pub mod label;
mod limits;
mod marks;
pub mod packed;
pub mod pool_log;
mod raid_group;
mod raid_level;
pub mod raid_log;
mod ranges;
pub mod records;
pub mod runs;
mod settings;
mod shared;
pub mod signatures;
mod ssd_layout;
pub mod strip_map;
pub mod table;
mod zone;

pub use cache::{AdoptedDisk, CacheOwner, CacheRecord, GroupRecord, MOST_PINS, MOST_SSDS, SideRecord, SsdLabel};
pub use catalog::{Catalog, LogRecord, VirtualDiskRecord, Witness};
pub use crc::checksum;
pub use dirty_map::DirtyMap;
pub use extents::Extent;
pub use fingerprint::{Adoption, Fingerprint, Sample, StateCopy};
pub use history::{ERA_TAGS, HistoryRecord, LAST_ERA, Origin, SnapshotRecord, SnapshotState, WriteTag};
pub use ids::{CacheId, DiskId, GroupId, PoolId, SharedCacheId, SnapshotId, VirtualDiskId};
pub use image::{Custody, ImageRecord, Stamp};
pub use label::{Label, Role};
pub use limits::Limits;
pub use marks::Marks;
pub use raid_group::{DamageRecord, Member, RaidGroup, SuccessorRecord, SyncState};
pub use raid_level::RaidLevel;
pub use ranges::Ranges;
pub use settings::{CacheSettings, Geometry, IoType, Mode, Share};
pub use shared::{MOST_SLICES, MOST_TENANTS, SharedLabel, SharedLayout, SharedRecord, SliceRecord};
pub use ssd_layout::{Area, SsdLayout};
pub use zone::{BAND_BYTES, CHUNK_BYTES, ChecksumTable, STRIP_BYTES, Zone, ZoneLayout};

use hotblock_block::{ErrorKind, MIB, Result};

/// The smallest disk that a pool or a cache takes.
pub const SMALLEST_DISK_BYTES: u64 = 24 * MIB;

/// The largest disk or virtual disk, 4 PiB: far from overflowing, and a block's number fits 32 bits.
pub const LARGEST_DISK_BYTES: u64 = 1 << 52;

fn require(condition: bool, what: &str) -> Result {
    if condition { Ok(()) } else { Err(ErrorKind::DamagedMetadata.because(format_args!("the label has {what}"))) }
}

fn all_differ<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

/// Takes the first bytes off, if there are as many.
#[inline]
pub fn take<const BYTES: usize>(from: &mut &[u8]) -> Option<[u8; BYTES]> {
    from.split_off(..BYTES)?.try_into().ok()
}
