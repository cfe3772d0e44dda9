//! A shared cache as its SSDs' labels record it.
//!
//! Each SSD is cut into grains, and its own [table](crate::grain_table) alone says whose they are. A tenant's grains back
//! parts of its *slice*: a thin virtual SSD, with labels, rings and slots.

use hotblock_block::{ErrorKind, MIB, Result, align_down};
use serde::{Deserialize, Serialize};

use crate::grain_table::GrainTableRecord;
use crate::label::DISK_LABEL_BYTES;
use crate::{CacheId, DiskId, MOST_SSDS, SharedCacheId, VirtualDiskId, all_differ, require};

pub const MOST_TENANTS: usize = 4096;
/// With the hidden tenants that hold what clones share.
pub const MOST_SLICES: usize = MOST_TENANTS + 512;
/// A grain's number has 32 bits.
const MOST_BYTES_AN_SSD: u64 = 1 << 47;
const FEWEST_BYTES_AN_SSD: u64 = 32 * MIB;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SharedLabel {
    pub cache: SharedRecord,
    pub slices: Vec<SliceRecord>,
    /// Nothing in the first format, whose slices have extents.
    pub table: Option<GrainTableRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SharedRecord {
    pub id: SharedCacheId,
    pub name: String,
    /// The highest among the SSDs holds.
    pub revision: u64,
    pub mirror: bool,
    /// Each SSD gives `extents` of this size.
    pub extent_bytes: u64,
    pub extents: u32,
    pub disks: Vec<DiskId>,
    /// The virtual disk's own cache that it was made from. An SSD that still has that label is yet to be converted.
    pub converted_from: Option<CacheId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SliceRecord {
    pub virtual_disk: VirtualDiskId,
    pub name: String,
    /// What the table calls it.
    #[serde(default)]
    pub number: u32,
    /// Only in the first format: the extents that are the slice's beginning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extents: Vec<u32>,
}

/// What a shared cache takes of its SSDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedLayout {
    pub bytes_per_ssd: u64,
    pub groups: u64,
    pub largest_size_bytes: u64,
}

impl SharedLayout {
    /// Every SSD counts as the smallest.
    pub fn new(ssd_sizes_bytes: &[u64], mirror: bool, size_bytes: Option<u64>) -> Result<Self> {
        let groups = Self::groups(ssd_sizes_bytes.len(), mirror)?;
        let smallest = ssd_sizes_bytes.iter().copied().min().unwrap_or(0).min(MOST_BYTES_AN_SSD);
        let room = align_down(smallest.saturating_sub(DISK_LABEL_BYTES), MIB);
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
        Ok(Self { bytes_per_ssd: align_down(bytes, MIB), groups, largest_size_bytes })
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
    pub fn new(id: SharedCacheId, name: String, mirror: bool, bytes_per_ssd: u64, disks: Vec<DiskId>) -> Self {
        let extents = (bytes_per_ssd / MIB) as u32;
        Self { id, name, revision: 1, mirror, extent_bytes: MIB, extents, disks, converted_from: None }
    }

    pub fn bytes_per_ssd(&self) -> u64 {
        self.extent_bytes * u64::from(self.extents)
    }

    pub fn groups(&self) -> u64 {
        self.disks.len() as u64 >> u8::from(self.mirror)
    }

    pub fn set_bytes_per_ssd(&mut self, bytes: u64) {
        (self.extent_bytes, self.extents) = (MIB, (bytes / MIB) as u32);
    }
}

impl SharedLabel {
    pub(crate) fn validate(&self, disk_bytes: u64) -> Result {
        let Self { cache, slices, table } = self;
        // An SSD that is leaving may be smaller than the cache has become.
        let most = if table.is_some() { MOST_BYTES_AN_SSD } else { disk_bytes.saturating_sub(DISK_LABEL_BYTES) };
        let room = FEWEST_BYTES_AN_SSD..=most.min(MOST_BYTES_AN_SSD);
        let fits = cache.extent_bytes.checked_mul(cache.extents.into()).is_some_and(|bytes| room.contains(&bytes));
        require(fits && cache.extent_bytes.is_multiple_of(MIB), "impossible extents")?;
        require(cache.revision < u64::MAX / 2, "an impossible revision")?;
        let is_paired = SharedLayout::groups(cache.disks.len(), cache.mirror).is_ok();
        require(is_paired && all_differ(cache.disks.iter()), "an impossible list of SSDs")?;
        require(all_differ(slices.iter().map(|slice| slice.virtual_disk)), "a virtual disk twice")?;
        if let Some(table) = table {
            require(table.is_valid(disk_bytes), "an impossible table of grains")?;
            let numbers = || slices.iter().map(|slice| slice.number);
            let is_possible = numbers().all(|number| (1..=MOST_TENANTS as u32).contains(&number));
            return require(is_possible && all_differ(numbers()), "an impossible number of a slice");
        }
        let taken = || slices.iter().flat_map(|slice| &slice.extents);
        require(taken().all(|extent| *extent < cache.extents), "an extent beyond its SSD")?;
        require(all_differ(taken()), "an extent with two owners")
    }
}
