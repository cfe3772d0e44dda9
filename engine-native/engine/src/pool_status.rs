//! Describes an open pool.

use hotblock_cache::SsdHealth;
use hotblock_format::{DiskId, Member, VirtualDiskRecord};
use hotblock_pool::{DamagedRange, GroupHealth, MemberHealth, Pool};

use crate::protocol::{
    Damage, DiskStatus, GroupStatus, Health, MOST_LISTED, MemberState, PoolStatus, Replacement, VirtualDiskSummary,
};
use crate::snapshot_status;
use crate::status::of_ssd;

fn of_member((id, member): &(DiskId, MemberHealth)) -> DiskStatus {
    let status = of_ssd(SsdHealth {
        id: *id,
        error: member.error.clone(),
        error_count: member.error_count,
        activity: member.activity,
    });
    let is_rebuilding = member.is_rebuilding && status.state == MemberState::Online;
    DiskStatus {
        state: if is_rebuilding { MemberState::Rebuilding } else { status.state },
        checksum_errors: member.checksum_errors,
        ..status
    }
}

fn health_of(serves: bool, disks: &[DiskStatus]) -> Health {
    let any = |states: &[MemberState]| disks.iter().any(|disk| states.contains(&disk.state));
    match () {
        () if !serves => Health::Offline,
        () if any(&[MemberState::Rebuilding]) => Health::Rebuilding,
        () if any(&[MemberState::Failed, MemberState::Missing, MemberState::Stale]) => Health::Degraded,
        () => Health::Online,
    }
}

fn of_group(pool: &Pool, group: &GroupHealth) -> Option<GroupStatus> {
    let (catalog, usage, array) = (pool.catalog(), pool.usage_of(group.id), group.array.as_ref());
    let record = catalog.group(group.id)?;
    Some(GroupStatus {
        id: group.id,
        raid: record.raid,
        state: health_of(group.serves, &group.members.iter().map(of_member).collect::<Vec<_>>()),
        disks: group.members.iter().map(|(id, _)| *id).collect(),
        capacity_bytes: usage.capacity_bytes,
        used_bytes: usage.used_bytes,
        member_bytes: record.members.iter().map(Member::end).max().unwrap_or(0),
        spare_failures: array.map_or(0, |array| array.members.spare_failures().max(0) as usize),
        rebuild_progress: array.and_then(|array| array.rebuild_progress()),
        removal_progress: pool.removal_progress(group.id),
    })
}

fn of_virtual_disk(pool: &Pool, record: &VirtualDiskRecord) -> VirtualDiskSummary {
    VirtualDiskSummary {
        id: record.id,
        name: record.name.clone(),
        size_bytes: record.size_bytes,
        thin: record.thin,
        used_bytes: pool.volume(record.id).map_or(0, |volume| volume.used_bytes()),
        is_arriving: record.is_arriving,
        moved_to: record.moved_to,
        history: snapshot_status::summary(pool, record),
        schedule: record.schedule.clone(),
        replica: record.replica.clone(),
    }
}

pub(crate) fn summaries(pool: &Pool) -> Vec<VirtualDiskSummary> {
    pool.catalog().virtual_disks.iter().map(|record| of_virtual_disk(pool, record)).collect()
}

/// The figures that are sums over all virtual disks.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    free_bytes: u64,
    provisioned_bytes: u64,
    retired_bytes: u64,
}

impl Space {
    pub fn of(pool: &Pool) -> Self {
        let sum = pool.catalog().virtual_disks.iter().fold(0, |sum, disk| disk.size_bytes.saturating_add(sum));
        let provisioned_bytes = sum.min(i64::MAX as u64);
        Self { free_bytes: pool.free_bytes(), provisioned_bytes, retired_bytes: pool.retired_bytes() }
    }
}

pub(crate) fn of_pool(pool: &Pool) -> PoolStatus {
    of_pool_with(pool, Space::of(pool), summaries(pool))
}

pub(crate) fn of_pool_with(pool: &Pool, space: Space, virtual_disks: Vec<VirtualDiskSummary>) -> PoolStatus {
    let (catalog, health, damage) = (pool.catalog(), pool.health(), pool.damage());
    let groups: Vec<_> = health.iter().filter_map(|group| of_group(pool, group)).collect();
    let disks: Vec<_> = health.iter().flat_map(|group| &group.members).map(of_member).collect();
    let arrays = || health.iter().filter_map(|group| group.array.as_ref());
    let damaged_bytes = |is_lost| {
        damage.iter().filter(|it| it.suspects.is_empty() == is_lost).map(|it| it.range.end - it.range.start).sum()
    };
    let (mut replacements, mut away) = (Vec::new(), Vec::new());
    for slots in arrays().map(|array| array.members.slots()) {
        for slot in slots.iter() {
            let of = |old, new, error| Replacement { old, new, error };
            replacements.extend(slot.predecessor.map(|old| of(old, slot.id, None)));
            replacements.extend(slot.successor.as_ref().map(|successor| of(slot.id, successor.id, None)));
            replacements
                .extend(slot.lost_successor.as_ref().map(|(new, why)| of(slot.id, *new, Some(why.to_string()))));
            away.extend(slot.is_away.then_some(slot.id));
        }
    }
    let (checksum_coverage, checksums_lack_room) = pool.checksum_coverage();
    PoolStatus {
        id: catalog.id,
        name: catalog.name.clone(),
        epoch: catalog.epoch,
        state: health_of(pool.error().is_none() && !pool.needs_reopening(), &disks),
        needs_reopening: pool.needs_reopening(),
        capacity_bytes: groups.iter().map(|group| group.capacity_bytes).sum(),
        free_bytes: space.free_bytes,
        provisioned_bytes: space.provisioned_bytes,
        retired_bytes: space.retired_bytes,
        checksum_coverage,
        checksums_lack_room,
        repaired_metadata_pages: pool.repaired_metadata_pages(),
        disks,
        spare_failures: groups.iter().map(|group| group.spare_failures).min().unwrap_or(0),
        rebuild_progress: groups.iter().filter_map(|group| group.rebuild_progress).reduce(f64::min),
        rebuild_error: arrays().find_map(|array| array.rebuild_error()).map(|error| error.to_string()),
        scrub_progress: pool.scrub_progress(),
        repaired_bytes: arrays().map(|array| array.members.repaired_bytes.get()).sum(),
        groups,
        replacements,
        away,
        lost_bytes: damaged_bytes(true),
        undecided_bytes: damaged_bytes(false),
        damage: damage
            .into_iter()
            .take(MOST_LISTED)
            .map(|DamagedRange { virtual_disk, snapshot, range, suspects }| Damage {
                virtual_disk,
                snapshot,
                offset_bytes: range.start,
                length_bytes: range.end - range.start,
                suspects,
            })
            .collect(),
        virtual_disks,
    }
}
