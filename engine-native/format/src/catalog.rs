//! A pool's groups and its virtual disks. The label of every member of every group holds all of it.

use std::sync::Arc;

use hotblock_block::{KIB, MIB, PAGE_BYTES, Result, SECTOR_BYTES};
use serde::{Deserialize, Serialize};

use crate::zone::LAST_ADDRESS;
use crate::{
    Adoption, BAND_BYTES, CHUNK_BYTES, CacheRecord, DiskId, Extent, HistoryRecord, LARGEST_DISK_BYTES, Limits, Member,
    PoolId, RaidGroup, Ranges, VirtualDiskId, Zone, all_differ, extents, require,
};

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
    /// What a reader must know, beyond this version of the format.
    pub features: Vec<String>,
    /// Rises with each change. Among the members' copies, the highest holds.
    pub revision: u64,
    /// Every member that counts has had this one. So a disk with a lower revision is an older copy.
    pub least_revision: u64,
    /// Whether it was closed with nothing left to recover.
    pub is_closed: bool,
    /// Rises each time that an appliance opens the pool.
    pub epoch: u64,
    pub groups: Vec<RaidGroup>,
    /// In the order of their maps, like `retired`. A copy of the catalog shares the records that it has not changed.
    pub virtual_disks: Vec<Arc<VirtualDiskRecord>>,
    /// Virtual disks that were deleted, and stay for the sake of their clones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retired: Vec<Arc<VirtualDiskRecord>>,
    /// Nothing until a migration from format 1 has ended.
    pub log: Option<LogRecord>,
    /// Both copies.
    pub map_area: [Vec<Extent>; 2],
    /// Addresses that nothing owns, but whose strips may still count as written.
    pub released: Ranges,
    /// What the next group, zone and map get.
    pub next_group: u32,
    pub next_address: u64,
    pub next_map: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LogRecord {
    pub copies: [Vec<Extent>; 2],
    pub first_page: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VirtualDiskRecord {
    pub id: VirtualDiskId,
    pub name: String,
    pub size_bytes: u64,
    /// Where its first chunks lie, in order. Its map has the others.
    pub extents: Vec<Extent>,
    pub cache: Option<CacheRecord>,
    /// Hosts' SCSI reservations, in the service's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reservations: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adoption: Option<Adoption>,
    /// The number of its map. Outside a pool it has none, which is 0.
    #[serde(default)]
    pub map: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub thin: bool,
    /// The space that the pool keeps for a thin disk, with what it has taken, so that its cache can write back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reserved_bytes: u64,
    /// Which hosts may connect, in the service's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub export: String,
    /// It is the copy that a move is making. It counts only once the original says that it has moved here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_arriving: bool,
    /// This is what a move has left behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<PoolId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<HistoryRecord>,
    /// When to take snapshots, in the service's own notation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub schedule: String,
    /// Whose replica it is, in the service's own notation. With any text here, hosts cannot change it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub replica: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn place(list: &[Arc<VirtualDiskRecord>], map: u32) -> std::result::Result<usize, usize> {
    list.binary_search_by_key(&map, |record| record.map)
}

impl LogRecord {
    pub fn pages(&self) -> u64 {
        extents::total_bytes(&self.copies[0]) / PAGE_BYTES
    }
}

impl Catalog {
    /// In all its groups.
    pub const MOST_MEMBERS: usize = 256;
    pub const MOST_GROUPS: usize = 32;
    pub const LONGEST_LOG_BYTES: u64 = 64 * MIB;
    /// The one feature that there is.
    pub const SNAPSHOTS: &str = "snapshots";

    /// It has no group yet.
    pub fn new(id: PoolId, name: String, revision: u64) -> Self {
        Self {
            id,
            name,
            features: Vec::new(),
            revision,
            least_revision: 0,
            is_closed: false,
            epoch: 0,
            groups: Vec::new(),
            virtual_disks: Vec::new(),
            retired: Vec::new(),
            log: None,
            map_area: Default::default(),
            released: Ranges::default(),
            next_group: 1,
            next_address: 0,
            next_map: 1,
        }
    }

    pub fn use_snapshots(&mut self) {
        if self.features.is_empty() {
            self.features.push(Self::SNAPSHOTS.into());
        }
    }

    /// The retired ones too.
    pub fn records(&self) -> impl Iterator<Item = &VirtualDiskRecord> {
        self.virtual_disks.iter().chain(&self.retired).map(|record| &**record)
    }

    pub fn record(&self, map: u32) -> Option<&VirtualDiskRecord> {
        [&self.virtual_disks, &self.retired].into_iter().find_map(|list| Some(&*list[place(list, map).ok()?]))
    }

    pub fn is_retired(&self, map: u32) -> bool {
        place(&self.retired, map).is_ok()
    }

    pub fn record_with_map(&mut self, map: u32) -> Option<&mut VirtualDiskRecord> {
        let mut lists = [&mut self.virtual_disks, &mut self.retired].into_iter();
        lists.find_map(|list| place(list, map).ok().map(|place| Arc::make_mut(&mut list[place])))
    }

    /// It replaces the one with its map.
    pub fn put(&mut self, record: Arc<VirtualDiskRecord>, is_retired: bool) {
        let list = if is_retired { &mut self.retired } else { &mut self.virtual_disks };
        match place(list, record.map) {
            Ok(place) => list[place] = record,
            Err(place) => list.insert(place, record),
        }
    }

    pub fn remove(&mut self, map: u32) -> Option<Arc<VirtualDiskRecord>> {
        let mut lists = [&mut self.virtual_disks, &mut self.retired].into_iter();
        lists.find_map(|list| place(list, map).ok().map(|place| list.remove(place)))
    }

    /// Older labels have the retired ones in any order.
    pub(crate) fn sort(&mut self) {
        for list in [&mut self.virtual_disks, &mut self.retired] {
            list.sort_by_key(|record| record.map);
        }
    }

    pub fn group(&self, id: u32) -> Option<&RaidGroup> {
        self.groups.iter().find(|group| group.id == id)
    }

    pub fn group_mut(&mut self, id: u32) -> Option<&mut RaidGroup> {
        self.groups.iter_mut().find(|group| group.id == id)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.groups.iter().flat_map(|group| &group.members)
    }

    /// The member whose place a disk has, or is about to take.
    pub fn member_with(&self, disk: DiskId) -> Option<&Member> {
        self.groups.iter().find_map(|group| group.member_with(disk))
    }

    pub fn zones(&self) -> impl Iterator<Item = &Zone> {
        self.groups.iter().flat_map(|group| &group.zones)
    }

    pub fn zone_mut(&mut self, address: u64) -> Option<&mut Zone> {
        self.groups.iter_mut().flat_map(|group| &mut group.zones).find(|zone| zone.address == address)
    }

    /// A zone with the next addresses. The caller gives it to a group.
    pub fn new_zone(&mut self, offset_bytes: u64, length_bytes: u64) -> Zone {
        let zone = Zone::new(self.next_address, offset_bytes, length_bytes);
        self.next_address = zone.layout().addresses().end.next_multiple_of(BAND_BYTES);
        zone
    }

    pub fn volume_bytes(&self) -> u64 {
        self.groups.iter().map(RaidGroup::volume_bytes).sum()
    }

    /// The log's, the map area's, and those of tables of checksums.
    pub fn metadata_extents(&self) -> impl Iterator<Item = &Extent> {
        let tables = self.zones().flat_map(|zone| &zone.checksum_table).map(|table| &table.extents);
        self.log.iter().flat_map(|log| &log.copies).chain(&self.map_area).chain(tables).flatten()
    }

    /// The chunks that it names, whatever the strip maps say.
    pub fn named_extents(&self) -> impl Iterator<Item = Extent> {
        let owned = self.records().flat_map(|disk| &disk.extents).chain(self.metadata_extents());
        owned.copied().chain(self.released.iter().map(Extent::from))
    }

    pub(crate) fn validate(&self) -> Result {
        require((1..=Self::MOST_GROUPS).contains(&self.groups.len()), "an impossible number of groups")?;
        self.groups.iter().try_for_each(RaidGroup::validate)?;
        require(all_differ(self.members().flat_map(Member::disks)), "a disk twice")?;
        require(all_differ(self.groups.iter().map(|group| group.id)), "a group twice")?;
        require(self.groups.iter().all(|group| group.id < self.next_group), "a group from the future")?;
        require(
            self.revision.max(self.epoch) < u64::MAX / 4 && self.least_revision <= self.revision,
            "an impossible revision",
        )?;
        require(self.next_group.max(self.next_map) < u32::MAX, "an impossible count")?;
        require(self.volume_bytes() <= LARGEST_DISK_BYTES, "an impossible size")?;
        self.validate_addresses()?;
        let are_alike =
            |[first, second]: &[Vec<Extent>; 2]| extents::total_bytes(first) == extents::total_bytes(second);
        require(are_alike(&self.map_area), "copies of different lengths")?;
        if let Some(log) = &self.log {
            let is_sound =
                (MIB..=Self::LONGEST_LOG_BYTES).contains(&(log.pages() * PAGE_BYTES)) && are_alike(&log.copies);
            require(is_sound && log.first_page < u64::MAX / 4, "an impossible log")?;
        }
        require(all_differ(self.virtual_disks.iter().map(|disk| disk.id)), "a virtual disk twice")?;
        let maps = || self.records().flat_map(VirtualDiskRecord::maps);
        require(all_differ(maps()), "a map twice")?;
        require(maps().all(|map| (1..self.next_map).contains(&map)), "a virtual disk without a map")?;
        self.records().try_for_each(|disk| {
            disk.validate()?;
            // An origin is older than its clone, so they form no ring.
            let has_origin = |origin: crate::Origin| {
                let older = self.record(origin.map).filter(|other| other.map < disk.map).into_iter();
                older.flat_map(|it| &it.history).flat_map(|it| &it.snapshots).any(|it| it.era == origin.era)
            };
            require(disk.origin().is_none_or(has_origin), "a clone without its origin")?;
            let most_bytes = disk.size_bytes.next_multiple_of(CHUNK_BYTES);
            require(
                extents::total_bytes(&disk.extents).max(disk.reserved_bytes) <= most_bytes,
                "a virtual disk with too much space",
            )
        })
    }

    fn validate_addresses(&self) -> Result {
        require(self.next_address <= LAST_ADDRESS && self.next_address.is_multiple_of(BAND_BYTES), "a bad address")?;
        self.released.validate(self.next_address, CHUNK_BYTES)?;
        let mut zones: Vec<_> = self.zones().map(|zone| zone.layout().addresses()).collect();
        zones.sort_by_key(|zone| zone.start);
        require(zones.last().is_some_and(|last| last.end <= self.next_address), "no zone, or one from the future")?;
        require(zones.is_sorted_by(|a, b| a.end <= b.start), "zones that overlap")?;
        let (zones, mut named): (Ranges, Vec<_>) = (zones.into_iter().collect(), self.named_extents().collect());
        named.sort_by_key(|extent| extent.offset_bytes);
        let mut end = 0;
        for extent in named {
            let whole_chunks = |bytes: u64| bytes <= LAST_ADDRESS && bytes.is_multiple_of(CHUNK_BYTES);
            require(whole_chunks(extent.offset_bytes) && whole_chunks(extent.length_bytes), "a bad extent")?;
            require(extent.offset_bytes >= end && extent.length_bytes > 0, "extents that overlap")?;
            end = extent.end();
            require(zones.covers(&extent.range()), "an extent beyond the pool")?;
        }
        Ok(())
    }
}

impl VirtualDiskRecord {
    /// As a JSON string. A state file's slot has room for this beside a fingerprint and a cache.
    pub const MOST_RESERVATION_BYTES: usize = 48 * KIB as usize;

    pub fn new(id: VirtualDiskId, name: String, size_bytes: u64) -> Self {
        let (extents, cache, reservations, adoption, map, thin, reserved_bytes, export, is_arriving, moved_to) =
            Default::default();
        let (history, schedule, replica, limits) = Default::default();
        Self {
            id,
            name,
            size_bytes,
            extents,
            cache,
            reservations,
            adoption,
            map,
            thin,
            reserved_bytes,
            export,
            is_arriving,
            moved_to,
            history,
            schedule,
            replica,
            limits,
        }
    }

    pub fn maps(&self) -> impl Iterator<Item = u32> {
        self.history.iter().flat_map(HistoryRecord::maps).chain([self.map])
    }

    pub fn origin(&self) -> Option<crate::Origin> {
        self.history.as_ref()?.origin
    }

    pub fn era(&self) -> u32 {
        self.history.as_ref().map_or(0, |history| history.era)
    }

    /// Those that users see, from the oldest.
    pub fn snapshots(&self) -> impl DoubleEndedIterator<Item = &crate::SnapshotRecord> {
        self.history.iter().flat_map(HistoryRecord::ready)
    }

    pub fn validate(&self) -> Result {
        let size_fits = (1..=LARGEST_DISK_BYTES).contains(&self.size_bytes);
        require(size_fits && self.size_bytes.is_multiple_of(SECTOR_BYTES), "a virtual disk of an impossible size")?;
        require(self.limits.are_possible(), "a limit of zero")?;
        self.history.iter().try_for_each(HistoryRecord::validate)?;
        self.adoption.iter().try_for_each(Adoption::validate)?;
        self.cache.as_ref().map_or(Ok(()), CacheRecord::validate)
    }
}
