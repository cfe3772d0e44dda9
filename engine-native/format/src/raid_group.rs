//! A RAID group of a pool, and its members.
//!
//! A member is its label, room for a RAID journal, then data. The members' data forms the group's volume.

use hotblock_block::{KIB, MIB, Result, SECTOR_BYTES, align_down};
use serde::{Deserialize, Serialize};

use crate::label::DISK_LABEL_BYTES;
use crate::{DiskId, GroupId, LARGEST_DISK_BYTES, RaidLevel, Ranges, STRIP_BYTES, Zone, intent, raid_log, require};

const FEWEST_ROWS_A_REGION: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SyncState {
    #[default]
    Current,
    /// It has missed writes. Nothing on it is read again.
    Out,
    /// It has left, but has missed no write, if its label has at least this revision.
    Away(u64),
    /// It is current for this many bytes of its data.
    Rebuilding(u64),
}

impl SyncState {
    pub fn is_current(&self) -> bool {
        *self == Self::Current
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RaidGroup {
    /// Never given out twice in a pool.
    pub id: u32,
    /// In its intent maps and parity logs, so that nothing from a disk's earlier life is taken for them.
    pub stamp: GroupId,
    pub raid: RaidLevel,
    pub strip_bytes: u64,
    pub members: Vec<Member>,
    pub damage: DamageRecord,
    /// Put in front by a migration. Parity's rotation and the intent map count from the row after them.
    pub added_rows: u64,
    /// How many rows a bit of the intent map stands for.
    pub region_rows: u64,
    /// In the order of the volume. A group without any is joining or leaving.
    pub zones: Vec<Zone>,
}

/// By offsets in the volume. Reads of these ranges fail until they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DamageRecord {
    /// No disk could read it.
    pub lost: Ranges,
    /// The disks disagree on it, and each still has its own version.
    pub undecided: Ranges,
    /// No repair has ever changed data, so what a cache remembers is what the disks hold. Version 1 did not keep track.
    pub is_as_written: bool,
}

/// The disk that a working member is being copied to. It has the same layout, and the pool's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SuccessorRecord {
    pub disk: DiskId,
    pub copied_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Member {
    pub disk: DiskId,
    /// The journal's room lies between the label and here.
    pub data_offset_bytes: u64,
    pub data_bytes: u64,
    #[serde(default, skip_serializing_if = "SyncState::is_current")]
    pub state: SyncState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<SuccessorRecord>,
}

impl DamageRecord {
    /// In each list, over all of a pool's groups, so that the label stays small.
    pub const MOST_RANGES: usize = 2048;
}

impl Member {
    /// Lays out a disk of at least [`crate::SMALLEST_DISK_BYTES`].
    pub fn lay_out(disk: DiskId, disk_bytes: u64, raid: RaidLevel) -> Self {
        let parity_log_bytes = (8 * MIB + align_down(disk_bytes / 200, MIB)).min(raid_log::LONGEST_BYTES);
        let data_offset_bytes = DISK_LABEL_BYTES + if raid.has_parity() { parity_log_bytes } else { MIB };
        let member = Self { disk, data_offset_bytes, data_bytes: 0, state: SyncState::Current, successor: None };
        Self { data_bytes: member.room_bytes(disk_bytes, raid), ..member }
    }

    /// How much data a disk of that size takes in this member's place. Drives that are sold as one size differ a little,
    /// so one that may be replaced leaves its end unused.
    pub fn room_bytes(&self, disk_bytes: u64, raid: RaidLevel) -> u64 {
        let slack_bytes = if raid == RaidLevel::Raid0 { 0 } else { 2 * MIB + disk_bytes / 1000 };
        align_down(disk_bytes.saturating_sub(self.data_offset_bytes + slack_bytes), MIB)
    }

    /// Its own disk, and its successor's.
    pub fn disks(&self) -> impl Iterator<Item = DiskId> {
        std::iter::once(self.disk).chain(self.successor.map(|successor| successor.disk))
    }

    pub fn end(&self) -> u64 {
        self.data_offset_bytes + self.data_bytes
    }
}

impl RaidGroup {
    /// It has no zone yet. The level must suit the number of members.
    pub fn new(id: u32, stamp: GroupId, raid: RaidLevel, members: Vec<Member>) -> Self {
        let rows = members.first().map_or(0, |member| member.data_bytes / STRIP_BYTES);
        Self {
            id,
            stamp,
            raid,
            strip_bytes: STRIP_BYTES,
            members,
            damage: DamageRecord { is_as_written: true, ..DamageRecord::default() },
            added_rows: 0,
            region_rows: rows.div_ceil(intent::REGIONS).max(FEWEST_ROWS_A_REGION),
            zones: Vec::new(),
        }
    }

    pub fn data_disks(&self) -> usize {
        self.raid.data_disks(self.members.len()).unwrap_or(0)
    }

    pub fn volume_bytes(&self) -> u64 {
        self.members[..self.data_disks()].iter().map(|member| member.data_bytes).sum()
    }

    /// The member whose place a disk has, or is about to take.
    pub fn member_with(&self, disk: DiskId) -> Option<&Member> {
        self.members.iter().find(|member| member.disks().any(|own| own == disk))
    }

    /// With redundancy, all members are laid out alike.
    fn suits(&self, member: &Member) -> bool {
        if self.raid == RaidLevel::Raid0 {
            return member.state.is_current() && member.successor.is_none();
        }
        let rebuilt = match (member.state, member.successor) {
            (SyncState::Rebuilding(bytes), None) => bytes,
            (SyncState::Current, Some(successor)) => successor.copied_bytes,
            (_, Some(_)) => return false,
            (_, None) => 0,
        };
        (member.data_offset_bytes, member.data_bytes) == (self.members[0].data_offset_bytes, self.members[0].data_bytes)
            && member.data_offset_bytes
                >= DISK_LABEL_BYTES + if self.raid.has_parity() { raid_log::SHORTEST_BYTES } else { MIB }
            && self.strip_bytes == STRIP_BYTES
            && rebuilt <= member.data_bytes
            && rebuilt.is_multiple_of(self.strip_bytes)
    }

    /// All but its zones.
    pub(crate) fn validate_layout(&self) -> Result {
        let whole_units = |bytes: u64| bytes <= LARGEST_DISK_BYTES && bytes.is_multiple_of(MIB);
        require(self.raid.data_disks(self.members.len()).is_some(), "an impossible number of disks")?;
        require(self.strip_bytes.is_power_of_two() && (4 * KIB..=MIB).contains(&self.strip_bytes), "a bad strip")?;
        for member in &self.members {
            require(
                whole_units(member.data_offset_bytes) && member.data_offset_bytes >= DISK_LABEL_BYTES,
                "a bad layout",
            )?;
            require(whole_units(member.data_bytes) && member.data_bytes > 0, "a bad layout")?;
            require(self.suits(member), "a disk that does not suit its RAID level")?;
        }
        require(self.volume_bytes() <= LARGEST_DISK_BYTES, "an impossible size")?;
        let most_rows = LARGEST_DISK_BYTES / STRIP_BYTES;
        require(self.added_rows <= most_rows && (1..=most_rows).contains(&self.region_rows), "impossible rows")?;
        self.damage.lost.validate(self.volume_bytes(), SECTOR_BYTES)?;
        self.damage.undecided.validate(self.volume_bytes(), SECTOR_BYTES)
    }

    pub(crate) fn validate(&self) -> Result {
        self.validate_layout()?;
        let mut end = 0;
        for zone in &self.zones {
            zone.validate()?;
            require(zone.offset_bytes == end, "zones that do not follow each other")?;
            end += zone.length_bytes;
            require(end <= self.volume_bytes(), "a zone beyond its group")?;
        }
        Ok(())
    }
}
