//! Describes what is open.

use hotblock_block::{Disk, ErrorKind};
use hotblock_cache::{Cache, SsdHealth};
use hotblock_format::{DiskId, Member, Mode};
use hotblock_pool::{DamagedRange, MemberHealth, Pool};

use crate::protocol::{
    CacheStatus, Damage, DiskState, DiskStatus, Health, Loading, MOST_LISTED, PoolStatus, Replacement, Status,
    VirtualDiskStatus, VirtualDiskSummary,
};
use crate::{Engine, VirtualDisk};

impl Engine {
    pub(crate) fn status(&self) -> Status {
        Status {
            io_path: self.platform.io_path().into(),
            pools: self.pools.borrow().values().map(|pool| of_pool(pool)).collect(),
            virtual_disks: self.virtual_disks.borrow().values().map(|disk| of_virtual_disk(disk)).collect(),
            shared_caches: self.shared_cache_statuses(),
            loading: self
                .loading
                .borrow()
                .iter()
                .filter_map(|(&id, progress)| Some(Loading { id, progress: progress.upgrade()?.get() }))
                .collect(),
        }
    }
}

pub(crate) fn of_ssd(SsdHealth { id, error, error_count, activity }: SsdHealth) -> DiskStatus {
    let state = match &error {
        None => DiskState::Online,
        Some(error) if error.kind == ErrorKind::DiskMissing => DiskState::Missing,
        Some(error) if error.kind == ErrorKind::Offline => DiskState::Stale,
        Some(_) => DiskState::Failed,
    };
    let (error_code, error) = error.map(|error| (error.kind.code(), error.to_string())).unzip();
    DiskStatus { id, state, error, error_code, error_count, activity: activity.into() }
}

fn of_disk(id: DiskId, disk: &Disk) -> DiskStatus {
    of_ssd(SsdHealth { id, error: disk.error(), error_count: disk.error_count(), activity: disk.activity() })
}

pub(crate) fn of_pool(pool: &Pool) -> PoolStatus {
    let catalog = pool.catalog();
    let of_member = |MemberHealth { id, error, error_count, activity, is_rebuilding }| {
        let status = of_ssd(SsdHealth { id, error, error_count, activity });
        let is_rebuilding = is_rebuilding && status.state == DiskState::Online;
        DiskStatus { state: if is_rebuilding { DiskState::Rebuilding } else { status.state }, ..status }
    };
    let (disks, array): (Vec<_>, _) = (pool.health().into_iter().map(of_member).collect(), pool.array());
    let any = |states: &[DiskState]| disks.iter().any(|disk| states.contains(&disk.state));
    let state = match () {
        () if pool.error().is_some() || pool.needs_reopening() => Health::Offline,
        () if any(&[DiskState::Rebuilding]) => Health::Rebuilding,
        () if any(&[DiskState::Failed, DiskState::Missing, DiskState::Stale]) => Health::Degraded,
        () => Health::Online,
    };
    let (summaries, damage) = (catalog.virtual_disks.iter(), pool.damage());
    let damaged_bytes = |is_lost| {
        damage.iter().filter(|it| it.suspects.is_empty() == is_lost).map(|it| it.range.end - it.range.start).sum()
    };
    let (mut replacements, mut away) = (Vec::new(), Vec::new());
    for seat in array.map(|array| array.members.seats()).iter().flat_map(|seats| seats.iter()) {
        let of = |old, new, error| Replacement { old, new, error };
        replacements.extend(seat.predecessor.map(|old| of(old, seat.id, None)));
        replacements.extend(seat.successor.as_ref().map(|successor| of(seat.id, successor.id, None)));
        replacements.extend(seat.lost_successor.as_ref().map(|(new, why)| of(seat.id, *new, Some(why.to_string()))));
        away.extend(seat.is_away.then_some(seat.id));
    }
    PoolStatus {
        id: catalog.id,
        name: catalog.name.clone(),
        raid: catalog.raid,
        state,
        needs_reopening: pool.needs_reopening(),
        capacity_bytes: catalog.capacity_bytes(),
        free_bytes: catalog.capacity_bytes()
            - catalog.virtual_disks.iter().map(|disk| disk.allotted_bytes()).sum::<u64>(),
        disks,
        member_bytes: catalog.members.iter().map(Member::end).max().unwrap_or(0),
        spare_failures: array.map_or(0, |array| array.members.spare_failures().max(0) as usize),
        rebuild_progress: array.and_then(|array| array.rebuild_progress()),
        rebuild_error: array.and_then(|array| array.rebuild_error()).map(|error| error.to_string()),
        scrub_progress: array.and_then(|array| array.scrub_progress()),
        repaired_bytes: array.map_or(0, |array| array.members.repaired_bytes.get()),
        replacements,
        away,
        lost_bytes: damaged_bytes(true),
        undecided_bytes: damaged_bytes(false),
        damage: damage
            .into_iter()
            .take(MOST_LISTED)
            .map(|DamagedRange { virtual_disk, range, suspects }| Damage {
                virtual_disk,
                offset_bytes: range.start,
                length_bytes: range.end - range.start,
                suspects,
            })
            .collect(),
        virtual_disks: summaries
            .map(|disk| VirtualDiskSummary { id: disk.id, name: disk.name.clone(), size_bytes: disk.size_bytes })
            .collect(),
    }
}

pub(crate) fn of_virtual_disk(disk: &VirtualDisk) -> VirtualDiskStatus {
    let error = disk.stopped().or_else(|| disk.home.error());
    let passes_by = disk.home.adopted().is_some_and(|adopted| adopted.is_behind());
    VirtualDiskStatus {
        id: disk.id,
        handle: disk.handle,
        size_bytes: disk.size_bytes(),
        state: if error.is_none() { Health::Online } else { Health::Offline },
        error: error.map(|error| error.to_string()),
        needs_reopening: disk.stopped().is_some() || disk.home.needs_reopening(),
        adopted_disk: disk.home.adopted().map(|adopted| of_disk(adopted.disk_id, &adopted.disk)),
        cache: disk.cache().and_then(|cache| of_cache(&cache, disk.size_bytes())).map(|cache| CacheStatus {
            active_mode: if passes_by { Mode::WriteThrough } else { cache.active_mode },
            ..cache
        }),
    }
}

/// Nothing for a cache that is being made or taken apart.
fn of_cache(cache: &Cache, virtual_disk_bytes: u64) -> Option<CacheStatus> {
    let (plan, health, usage) = (cache.plan()?, cache.health(), cache.usage());
    let groups = health.iter().map(|sides| sides.iter().map(|side| side.id).collect()).collect();
    let disks: Vec<_> = health.into_iter().flatten().map(of_ssd).collect();
    let state = match disks.iter().filter(|disk| disk.state == DiskState::Online).count() {
        _ if cache.check_running().is_err() => Health::Offline,
        0 => Health::Offline,
        _ if cache.trouble().is_some() || cache.has_loss() => Health::Degraded,
        online if online < disks.len() => Health::Degraded,
        _ => Health::Online,
    };
    Some(CacheStatus {
        id: cache.id(),
        settings: cache.settings(),
        geometry: cache.geometry(),
        state,
        error: cache.check_running().err().or_else(|| cache.trouble()).map(|error| error.to_string()),
        active_mode: if cache.takes_dirty() { Mode::WriteBack } else { Mode::WriteThrough },
        loading_progress: cache.loading_progress(),
        has_loss: cache.has_loss(),
        dirty_bytes: usage.dirty_bytes,
        dirty_limit_bytes: usage.dirty_limit_bytes,
        groups,
        pins: cache.pins(),
        pin_limit_bytes: cache.pin_limit_bytes(),
        disks,
        capacity_bytes: plan.capacity_bytes(),
        memory_bytes: plan.memory_bytes(virtual_disk_bytes),
    })
}
