//! A cache as its virtual disk's label records it, and as its SSDs' labels do.
//!
//! The virtual disk's record is the authority: an SSD counts only while that names it and trusts it.

use hotblock_block::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::{
    CacheId, CacheSettings, DirtyMap, DiskId, Extent, GroupId, LARGEST_DISK_BYTES, SsdLayout, VirtualDiskId,
    all_differ, journal, require,
};

pub const MOST_SSDS: usize = 8;
pub const MOST_PINS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CacheRecord {
    pub id: CacheId,
    /// Rises with each change but those of dirty maps and of the generation.
    pub revision: u64,
    /// Rises as the data changes. The copy on a current SSD has this one, or the one before.
    #[serde(default)]
    pub generation: u64,
    pub settings: CacheSettings,
    pub groups: Vec<GroupRecord>,
    /// Whole blocks that are never evicted, in order and apart.
    pub pins: Vec<Extent>,
}

/// One SSD or a mirrored pair, with one set of slots and one journal. Each cached block lives in one group.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupRecord {
    pub id: GroupId,
    /// Of its journals' format.
    #[serde(default = "first_version")]
    pub version: u16,
    /// The size that the layout follows.
    pub ssd_bytes: u64,
    /// In sub-blocks.
    pub capacity: u32,
    /// The journal names a side by its place here.
    pub sides: [Option<SideRecord>; 2],
    pub dirty: DirtyMap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SideRecord {
    pub disk: DiskId,
    /// False once it has missed anything. Nothing on it is read again.
    pub trusted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SsdLabel {
    pub owner: CacheOwner,
    /// A copy without dirty maps, from which a lost state file is made again.
    pub cache: CacheRecord,
    /// Only for an adopted disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<crate::StateCopy>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CacheOwner {
    pub virtual_disk: VirtualDiskId,
    pub name: String,
    pub adopted: Option<AdoptedDisk>,
}

/// Helps an admin to find an adopted disk again, which has no label of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AdoptedDisk {
    pub path: String,
    pub size_bytes: u64,
}

fn first_version() -> u16 {
    1
}

impl CacheRecord {
    pub fn disks(&self) -> impl Iterator<Item = DiskId> {
        self.groups.iter().flat_map(|group| group.sides.iter().flatten()).map(|side| side.disk)
    }

    pub fn capacity_bytes(&self) -> u64 {
        let sub_blocks: u64 = self.groups.iter().map(|group| u64::from(group.capacity)).sum();
        self.settings.geometry().map_or(0, |geometry| sub_blocks * geometry.sub_block_bytes)
    }

    pub fn without_dirty_maps(mut self) -> Self {
        self.groups.iter_mut().for_each(|group| group.dirty = DirtyMap::default());
        self
    }

    pub(crate) fn validate(&self) -> Result {
        if let Some(group) = self.groups.iter().find(|group| !(1..=journal::VERSION).contains(&group.version)) {
            return Err(ErrorKind::UnknownFormat.because(format_args!(
                "its cache has format version {}, and this Hotblock reads up to version {}; upgrade Hotblock",
                group.version,
                journal::VERSION
            )));
        }
        let geometry = self.settings.geometry();
        require(geometry.is_ok(), "a cache with impossible settings")?;
        let sub_block_bytes = geometry?.sub_block_bytes;
        let is_sound =
            |pin: &Extent| pin.length_bytes > 0 && pin.offset_bytes.max(pin.length_bytes) <= LARGEST_DISK_BYTES;
        require(self.pins.len() <= MOST_PINS && self.pins.iter().all(is_sound), "an impossible pin")?;
        require(self.pins.is_sorted_by(|a, b| a.end() <= b.offset_bytes), "pins out of order")?;
        require(self.revision.max(self.generation) < u64::MAX / 2, "an impossible revision")?;
        require(self.disks().count() <= MOST_SSDS && all_differ(self.disks()), "an impossible list of SSDs")?;
        require(all_differ(self.groups.iter().map(|group| group.id)), "a group of SSDs twice")?;
        self.groups.iter().try_for_each(|group| {
            let layout = SsdLayout::new(group.ssd_bytes, sub_block_bytes);
            require(layout.is_ok_and(|layout| group.capacity <= layout.largest_capacity), "an overfull SSD")?;
            require(group.dirty.is_valid(), "an impossible map of dirty data")?;
            require(group.sides.iter().any(Option::is_some), "a group without SSDs")
        })
    }
}
