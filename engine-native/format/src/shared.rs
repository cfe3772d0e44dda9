//! A shared cache as its SSDs' labels record it.
//!
//! Each SSD is cut into extents, and its own label alone says whose they are. A tenant's extents, in their order,
//! are the beginning of a *slice*: a virtual SSD, with labels, rings and slots, that is as large as all extents.

use hotblock_block::{ErrorKind, MIB, Result};
use serde::{Deserialize, Serialize};

use crate::label::DISK_LABEL_BYTES;
use crate::{DiskId, LARGEST_DISK_BYTES, MOST_SSDS, SharedCacheId, VirtualDiskId, all_differ, require};

/// Each has rings for a whole SSD, which take up to 1.5% of it.
pub const MOST_TENANTS: usize = 16;
const MOST_EXTENTS: u64 = 1024;
const FEWEST_BYTES_AN_SSD: u64 = 32 * MIB;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SharedLabel {
    pub cache: SharedRecord,
    pub slices: Vec<SliceRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SharedRecord {
    pub id: SharedCacheId,
    pub name: String,
    /// The highest among the SSDs holds.
    pub revision: u64,
    pub mirror: bool,
    pub extent_bytes: u64,
    /// On each SSD.
    pub extents: u32,
    pub disks: Vec<DiskId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SliceRecord {
    pub virtual_disk: VirtualDiskId,
    pub name: String,
    pub extents: Vec<u32>,
}

/// How the SSDs of a new shared cache are cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedLayout {
    pub extent_bytes: u64,
    pub extents: u32,
    pub groups: u64,
    pub largest_size_bytes: u64,
}

impl SharedLayout {
    /// Every SSD counts as the smallest.
    pub fn new(ssd_sizes_bytes: &[u64], mirror: bool, size_bytes: Option<u64>) -> Result<Self> {
        let groups = Self::groups(ssd_sizes_bytes.len(), mirror)?;
        let smallest = ssd_sizes_bytes.iter().copied().min().unwrap_or(0).min(LARGEST_DISK_BYTES);
        let room = smallest.saturating_sub(DISK_LABEL_BYTES);
        if room < FEWEST_BYTES_AN_SSD {
            let detail = format!("a shared cache takes SSDs of at least 36 MiB, and one has {smallest} bytes");
            return Err(ErrorKind::DiskTooSmall.because(detail));
        }
        let largest_size_bytes = groups * room;
        let bytes = match size_bytes {
            Some(bytes) if bytes < groups * FEWEST_BYTES_AN_SSD => {
                return Err(ErrorKind::InvalidRequest
                    .because("a shared cache's size must be at least 32 MiB for each SSD or mirrored pair"));
            }
            Some(bytes) if bytes > largest_size_bytes => {
                let detail =
                    format!("spread evenly, these SSDs hold at most {largest_size_bytes} bytes; choose a smaller size");
                return Err(ErrorKind::DiskTooSmall.because(detail));
            }
            bytes => bytes.map_or(room, |bytes| bytes / groups),
        };
        let extent_bytes = bytes.div_ceil(MOST_EXTENTS).next_multiple_of(MIB);
        Ok(Self { extent_bytes, extents: (bytes / extent_bytes) as u32, groups, largest_size_bytes })
    }

    /// How many SSDs, or mirrored pairs, that makes.
    pub fn groups(ssds: usize, mirror: bool) -> Result<u64> {
        if !(1..=MOST_SSDS).contains(&ssds) {
            return Err(ErrorKind::InvalidRequest.because("a cache takes 1 to 8 SSDs"));
        }
        if mirror && !ssds.is_multiple_of(2) {
            return Err(ErrorKind::InvalidRequest.because("a mirror takes an even number of SSDs"));
        }
        Ok(ssds as u64 >> u8::from(mirror))
    }
}

impl SharedRecord {
    /// What each SSD gives, which is also the size of every slice.
    pub fn bytes_per_ssd(&self) -> u64 {
        self.extent_bytes * u64::from(self.extents)
    }

    pub fn groups(&self) -> u64 {
        self.disks.len() as u64 >> u8::from(self.mirror)
    }

    pub fn is_cut_like(&self, other: &Self) -> bool {
        (self.extent_bytes, self.extents, self.mirror) == (other.extent_bytes, other.extents, other.mirror)
    }
}

impl SharedLabel {
    pub(crate) fn validate(&self, disk_bytes: u64) -> Result {
        let Self { cache, slices } = self;
        let room = FEWEST_BYTES_AN_SSD..=disk_bytes.min(LARGEST_DISK_BYTES).saturating_sub(DISK_LABEL_BYTES);
        let fits = cache.extent_bytes.checked_mul(cache.extents.into()).is_some_and(|bytes| room.contains(&bytes));
        let is_cut_well = cache.extent_bytes.is_multiple_of(MIB) && u64::from(cache.extents) <= MOST_EXTENTS;
        require(fits && is_cut_well, "impossible extents")?;
        require(cache.revision < u64::MAX / 2, "an impossible revision")?;
        let is_paired = SharedLayout::groups(cache.disks.len(), cache.mirror).is_ok();
        require(is_paired && all_differ(cache.disks.iter()), "an impossible list of SSDs")?;
        require(all_differ(slices.iter().map(|slice| slice.virtual_disk)), "a virtual disk twice")?;
        let taken = || slices.iter().flat_map(|slice| &slice.extents);
        require(taken().all(|extent| *extent < cache.extents), "an extent beyond its SSD")?;
        require(all_differ(taken()), "an extent with two owners")
    }
}
