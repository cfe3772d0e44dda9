//! A cache as its virtual disk's label records it, and as its SSDs' labels do.
//!
//! The virtual disk's record is the authority: an SSD counts only while that names it and trusts it.

use hotblock_block::Result;
use serde::{Deserialize, Serialize};

use crate::{CacheId, CacheSettings, DiskId, GroupId, SsdLayout, VirtualDiskId, all_differ, require};

pub const MOST_SSDS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CacheRecord {
    pub id: CacheId,
    pub settings: CacheSettings,
    pub groups: Vec<GroupRecord>,
}

/// SSDs with the same slots. Each cached block lives in one group.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupRecord {
    pub id: GroupId,
    /// The size that the layout follows.
    pub ssd_bytes: u64,
    /// In sub-blocks.
    pub capacity: u32,
    pub sides: Vec<SideRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SideRecord {
    pub disk: DiskId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SsdLabel {
    pub virtual_disk: VirtualDiskId,
    pub virtual_disk_name: String,
    pub cache: CacheId,
    pub group: GroupId,
}

impl CacheRecord {
    pub fn disks(&self) -> impl Iterator<Item = DiskId> {
        self.groups.iter().flat_map(|group| &group.sides).map(|side| side.disk)
    }

    pub(crate) fn validate(&self) -> Result {
        let geometry = self.settings.geometry();
        require(geometry.is_ok(), "a cache with an impossible I/O type")?;
        let sub_block_bytes = geometry?.sub_block_bytes;
        require(self.disks().count() <= MOST_SSDS && all_differ(self.disks()), "an impossible list of SSDs")?;
        require(all_differ(self.groups.iter().map(|group| group.id)), "a group of SSDs twice")?;
        self.groups.iter().try_for_each(|group| {
            let layout = SsdLayout::new(group.ssd_bytes, sub_block_bytes);
            require(layout.is_ok_and(|layout| group.capacity <= layout.largest_capacity), "an overfull SSD")?;
            require(group.sides.len() == 1, "a group with an impossible number of SSDs")
        })
    }
}
