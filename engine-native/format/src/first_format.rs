//! A pool of format 1, and the steps of its migration that change only the catalog.

use hotblock_block::{MIB, Result};
use serde::Deserialize;

use crate::label::DISK_LABEL_BYTES;
use crate::{
    BAND_BYTES, Catalog, ChecksumTable, DamageRecord, GroupId, Member, PoolId, RaidGroup, RaidLevel, Ranges,
    STRIP_BYTES, SyncState, VirtualDiskRecord, Zone, raid_log, require, strip_map,
};

/// What a migration takes from each member's journal, at least.
const LEAST_ADDED_BYTES: u64 = 4 * MIB;

/// In labels of versions 1 and 2.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct FirstCatalog {
    id: PoolId,
    name: String,
    revision: u64,
    #[serde(default)]
    least_revision: u64,
    #[serde(default)]
    is_closed: bool,
    raid: RaidLevel,
    strip_bytes: u64,
    members: Vec<Member>,
    virtual_disks: Vec<VirtualDiskRecord>,
    #[serde(default)]
    damage: DamageRecord,
    #[serde(default)]
    blank_map_pages: Ranges,
}

impl FirstCatalog {
    /// The same pool, as one group with one zone.
    pub fn convert(self) -> Result<Catalog> {
        let mut group = RaidGroup {
            strip_bytes: self.strip_bytes,
            damage: self.damage,
            ..RaidGroup::new(1, GroupId(self.id.0), self.raid, self.members)
        };
        group.validate_layout()?;
        let (length_bytes, mut virtual_disks) = (group.volume_bytes(), self.virtual_disks);
        // Its pages check themselves, and have second copies.
        let map = 0..strip_map::area_bytes(length_bytes);
        group.damage.lost.remove(&map);
        group.damage.undecided.remove(&map);
        let (blank_map_pages, checksum_table) = (self.blank_map_pages, Some(ChecksumTable::default()));
        group.zones.push(Zone { address: 0, offset_bytes: 0, length_bytes, blank_map_pages, checksum_table });
        virtual_disks.iter_mut().zip(1..).for_each(|(disk, map)| disk.map = map);
        Ok(Catalog {
            least_revision: self.least_revision,
            is_closed: self.is_closed,
            groups: vec![group],
            next_group: 2,
            next_address: length_bytes.next_multiple_of(BAND_BYTES),
            next_map: virtual_disks.len() as u32 + 1,
            virtual_disks: virtual_disks.into_iter().map(Into::into).collect(),
            ..Catalog::new(self.id, self.name, self.revision)
        })
    }
}

impl Catalog {
    /// Whether it was converted from format 1, and has no zone for its log yet.
    pub fn lacks_added_rows(&self) -> bool {
        self.log.is_none() && self.groups[0].added_rows == 0
    }

    /// Makes a zone of what the members' journals do not need. A parity log must have been redone, since it gets a new
    /// `stamp` and so starts empty.
    pub fn add_rows(&mut self, stamp: GroupId) -> Result {
        let group = &mut self.groups[0];
        let journal_bytes = group.members.iter().map(|member| member.data_offset_bytes - DISK_LABEL_BYTES).min();
        let journal_bytes = journal_bytes.filter(|bytes| *bytes >= LEAST_ADDED_BYTES + raid_log::SHORTEST_BYTES);
        require(journal_bytes.is_some(), "a layout that format 1 never had")?;
        let kept_bytes = if group.raid.has_parity() { raid_log::LONGEST_BYTES } else { MIB };
        let added_bytes = journal_bytes.unwrap_or(0).saturating_sub(kept_bytes).max(LEAST_ADDED_BYTES);
        for member in &mut group.members {
            member.data_offset_bytes -= added_bytes;
            member.data_bytes += added_bytes;
            member.successor.iter_mut().for_each(|successor| successor.copied_bytes += added_bytes);
            if let SyncState::Rebuilding(bytes) = &mut member.state {
                *bytes += added_bytes;
            }
        }
        let shift = added_bytes * group.data_disks() as u64;
        for ranges in [&mut group.damage.lost, &mut group.damage.undecided] {
            *ranges = ranges.iter().map(|range| range.start + shift..range.end + shift).collect();
        }
        group.zones.iter_mut().for_each(|zone| zone.offset_bytes += shift);
        group.added_rows = added_bytes / STRIP_BYTES;
        if group.raid.has_parity() {
            group.stamp = stamp;
        }
        let zone = self.new_zone(0, shift);
        self.groups[0].zones.insert(0, zone);
        Ok(())
    }
}
