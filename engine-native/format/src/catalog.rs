//! A pool's layout and its virtual disks. Every member's label holds all of it.
//!
//! A member is its label, room for a RAID journal, then data. The members' data forms the pool's
//! volume, which starts with the chunk map; extents count from the end of that.

use hotblock_block::{KIB, MIB, Result, SECTOR_BYTES, align_down};
use serde::{Deserialize, Serialize};

use crate::label::DISK_LABEL_BYTES;
use crate::{
    Adoption, CacheRecord, DiskId, LARGEST_DISK_BYTES, PoolId, Ranges, VirtualDiskId, all_differ, chunk_map, require,
};

const LEAST_JOURNAL_BYTES: u64 = 8 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RaidLevel {
    Raid0,
    /// Every disk is a copy.
    Raid1,
    /// Striped pairs, in the order of the members.
    Raid10,
    Raid5,
    Raid6,
}

impl RaidLevel {
    pub fn has_parity(self) -> bool {
        matches!(self, Self::Raid5 | Self::Raid6)
    }

    /// How many of that many disks hold data that the others do not. Nothing if the level cannot use that many.
    pub fn data_disks(self, disks: usize) -> Option<usize> {
        let (fewest, data) = match self {
            Self::Raid0 => (1, disks),
            Self::Raid1 => (2, 1),
            Self::Raid10 if disks % 2 == 1 => return None,
            Self::Raid10 => (4, disks / 2),
            Self::Raid5 => (3, disks.saturating_sub(1)),
            Self::Raid6 => (4, disks.saturating_sub(2)),
        };
        (fewest..=Catalog::MOST_MEMBERS).contains(&disks).then_some(data)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MemberState {
    #[default]
    Current,
    /// It has missed writes. Nothing on it is read again.
    Out,
    /// It has left, but has missed no write, if its label has at least this revision.
    Away(u64),
    /// It is current for this many bytes of its data.
    Rebuilding(u64),
}

impl MemberState {
    pub fn is_current(&self) -> bool {
        *self == Self::Current
    }
}

/// What a pool's state file remembers, so that a stale disk is known even where it turns up alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Witness {
    pub pool: PoolId,
    /// A label with a lower revision is stale.
    pub least_revision: u64,
    /// A start that ejects disks goes on from well above this, so two halves of a pool never reach the same revision.
    pub reserved_revision: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Catalog {
    pub id: PoolId,
    pub name: String,
    /// Rises with each change. Among the members' copies, the highest holds.
    pub revision: u64,
    /// Every member that counts has had this one. So a disk with a lower revision is an older copy.
    #[serde(default)]
    pub least_revision: u64,
    /// Whether it was closed with nothing left to recover.
    #[serde(default)]
    pub is_closed: bool,
    pub raid: RaidLevel,
    pub strip_bytes: u64,
    pub members: Vec<Member>,
    pub virtual_disks: Vec<VirtualDiskRecord>,
    #[serde(default)]
    pub damage: Damage,
    /// The pages of the chunk map, in whole sections, that were never written. None of their chunks was either.
    #[serde(default)]
    pub blank_map_pages: Ranges,
}

/// By offsets in the volume. Reads of these ranges fail until they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Damage {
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
    #[serde(default, skip_serializing_if = "MemberState::is_current")]
    pub state: MemberState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<SuccessorRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Extent {
    pub offset_bytes: u64,
    pub length_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VirtualDiskRecord {
    pub id: VirtualDiskId,
    pub name: String,
    pub size_bytes: u64,
    /// In the virtual disk's order; none for an adopted disk.
    pub extents: Vec<Extent>,
    pub cache: Option<CacheRecord>,
    /// Hosts' SCSI reservations, in the service's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reservations: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adoption: Option<Adoption>,
}

impl Member {
    /// Lays out a disk of at least [`crate::SMALLEST_DISK_BYTES`], within 16 MiB plus 1% of overhead.
    /// Drives that are sold as one size differ a little, so one that may be replaced leaves its end unused.
    pub fn lay_out(disk: DiskId, disk_bytes: u64, raid: RaidLevel) -> Self {
        let slack_bytes = if raid == RaidLevel::Raid0 { 0 } else { 2 * MIB + disk_bytes / 1000 };
        let journal_bytes = LEAST_JOURNAL_BYTES + align_down(disk_bytes / 200, MIB).min(1024 * MIB);
        let data_offset_bytes = DISK_LABEL_BYTES + journal_bytes;
        let data_bytes = align_down(disk_bytes - data_offset_bytes - slack_bytes, MIB);
        Self { disk, data_offset_bytes, data_bytes, state: MemberState::Current, successor: None }
    }

    /// Its own disk, and its successor's.
    pub fn disks(&self) -> impl Iterator<Item = DiskId> {
        std::iter::once(self.disk).chain(self.successor.map(|successor| successor.disk))
    }

    pub fn end(&self) -> u64 {
        self.data_offset_bytes + self.data_bytes
    }
}

impl Extent {
    pub fn end(&self) -> u64 {
        self.offset_bytes + self.length_bytes
    }
}

impl Catalog {
    pub const STRIP_BYTES: u64 = 256 * KIB;
    /// Space is handed out in these.
    pub const UNIT_BYTES: u64 = MIB;
    pub const MOST_MEMBERS: usize = 256;

    pub fn volume_bytes(&self) -> u64 {
        let data_disks = self.raid.data_disks(self.members.len()).unwrap_or(0);
        self.members[..data_disks].iter().map(|member| member.data_bytes).sum()
    }

    /// The space for virtual disks.
    pub fn capacity_bytes(&self) -> u64 {
        self.volume_bytes() - chunk_map::area_bytes(self.volume_bytes())
    }

    /// The member whose place a disk has, or is about to take.
    pub fn member_with(&self, disk: DiskId) -> Option<&Member> {
        self.members.iter().find(|member| member.disks().any(|own| own == disk))
    }

    /// The extents in use, by address.
    pub fn used_extents(&self) -> Vec<Extent> {
        let mut used: Vec<_> = self.virtual_disks.iter().flat_map(|disk| &disk.extents).copied().collect();
        used.sort_by_key(|extent| extent.offset_bytes);
        used
    }

    /// With redundancy, all members are laid out alike, and a strip is a chunk.
    fn suits(&self, member: &Member) -> bool {
        if self.raid == RaidLevel::Raid0 {
            return member.state.is_current() && member.successor.is_none();
        }
        let rebuilt = match (member.state, member.successor) {
            (MemberState::Rebuilding(bytes), None) => bytes,
            (MemberState::Current, Some(successor)) => successor.copied_bytes,
            (_, Some(_)) => return false,
            (_, None) => 0,
        };
        (member.data_offset_bytes, member.data_bytes) == (self.members[0].data_offset_bytes, self.members[0].data_bytes)
            && member.data_offset_bytes >= DISK_LABEL_BYTES + LEAST_JOURNAL_BYTES
            && self.strip_bytes == chunk_map::CHUNK_BYTES
            && rebuilt <= member.data_bytes
            && rebuilt.is_multiple_of(self.strip_bytes)
    }

    pub(crate) fn validate(&self) -> Result {
        let whole_units = |bytes: u64| bytes <= LARGEST_DISK_BYTES && bytes.is_multiple_of(Self::UNIT_BYTES);
        require(self.raid.data_disks(self.members.len()).is_some(), "an impossible number of disks")?;
        require(all_differ(self.members.iter().flat_map(Member::disks)), "a disk twice")?;
        require(self.strip_bytes.is_power_of_two() && (4 * KIB..=MIB).contains(&self.strip_bytes), "a bad strip")?;
        require(self.revision < u64::MAX / 4 && self.least_revision <= self.revision, "an impossible revision")?;
        for member in &self.members {
            require(
                whole_units(member.data_offset_bytes) && member.data_offset_bytes >= DISK_LABEL_BYTES,
                "a bad layout",
            )?;
            require(whole_units(member.data_bytes) && member.data_bytes > 0, "a bad layout")?;
            require(self.suits(member), "a disk that does not suit its RAID level")?;
        }
        require(self.volume_bytes() <= LARGEST_DISK_BYTES, "an impossible size")?;
        self.damage.lost.validate(self.volume_bytes(), SECTOR_BYTES)?;
        self.damage.undecided.validate(self.volume_bytes(), SECTOR_BYTES)?;
        self.blank_map_pages.validate(chunk_map::room_pages(self.volume_bytes()), chunk_map::PAGES_A_CHUNK)?;
        require(all_differ(self.virtual_disks.iter().map(|disk| disk.id)), "a virtual disk twice")?;
        let mut end = 0;
        for extent in self.used_extents() {
            require(whole_units(extent.offset_bytes) && whole_units(extent.length_bytes), "a bad extent")?;
            require(extent.offset_bytes >= end && extent.length_bytes > 0, "extents that overlap")?;
            end = extent.end();
            require(end <= self.capacity_bytes(), "an extent beyond the pool")?;
        }
        self.virtual_disks.iter().try_for_each(|disk| {
            require(disk.allotted_bytes() >= disk.size_bytes, "a virtual disk larger than its space")?;
            disk.validate()
        })
    }
}

impl VirtualDiskRecord {
    /// As a JSON string. A state file's slot has room for this beside a fingerprint and a cache.
    pub const MOST_RESERVATION_BYTES: usize = 48 * KIB as usize;

    pub fn new(id: VirtualDiskId, name: String, size_bytes: u64) -> Self {
        Self { id, name, size_bytes, extents: Vec::new(), cache: None, reservations: String::new(), adoption: None }
    }

    pub fn allotted_bytes(&self) -> u64 {
        self.extents.iter().map(|extent| extent.length_bytes).sum()
    }

    pub fn validate(&self) -> Result {
        let size_fits = (1..=LARGEST_DISK_BYTES).contains(&self.size_bytes);
        require(size_fits && self.size_bytes.is_multiple_of(SECTOR_BYTES), "a virtual disk of an impossible size")?;
        self.adoption.iter().try_for_each(Adoption::validate)?;
        self.cache.as_ref().map_or(Ok(()), CacheRecord::validate)
    }
}
