//! Describes what is open.

use hotblock_block::{Disk, ErrorKind};
use hotblock_cache::{Cache, SsdHealth};
use hotblock_format::{DiskId, Mode};
use hotblock_policy::Wear;

use crate::protocol::{
    CacheStatus, DiskStatus, Health, Loading, MemberState, PoolStatus, Status, VirtualDiskStatus, WearBudget, WearState,
};
use crate::{Engine, VirtualDisk, pool_status};

impl Engine {
    pub(crate) fn status(&self) -> Status {
        let pools = self.pools.borrow().values().map(|pool| pool_status::of_pool(pool)).collect();
        self.status_with(pools, self.virtual_disks.borrow().values().map(|disk| of_virtual_disk(disk)).collect())
    }

    pub(crate) fn status_with(&self, pools: Vec<PoolStatus>, virtual_disks: Vec<VirtualDiskStatus>) -> Status {
        self.pools.borrow().values().for_each(|pool| self.announce(pool));
        Status {
            io_path: self.platform.io_path().into(),
            pools,
            virtual_disks,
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
        None => MemberState::Online,
        Some(error) if error.kind == ErrorKind::DiskMissing => MemberState::Missing,
        Some(error) if error.kind == ErrorKind::Offline => MemberState::Stale,
        Some(_) => MemberState::Failed,
    };
    let (error_code, error) = error.map(|error| (error.kind.code(), error.to_string())).unzip();
    DiskStatus { id, state, error, error_code, error_count, checksum_errors: 0, activity: activity.into() }
}

fn of_disk(id: DiskId, disk: &Disk) -> DiskStatus {
    of_ssd(SsdHealth { id, error: disk.error(), error_count: disk.error_count(), activity: disk.activity() })
}

pub(crate) fn of_virtual_disk(disk: &VirtualDisk) -> VirtualDiskStatus {
    let error = disk.stopped().or_else(|| disk.store.error()).or_else(|| disk.rollback_error());
    let passes_by = disk.store.adopted().is_some_and(|adopted| adopted.is_behind());
    VirtualDiskStatus {
        id: disk.id,
        handle: disk.handle,
        size_bytes: disk.size_bytes(),
        state: if error.is_none() { Health::Online } else { Health::Offline },
        error: error.map(|error| error.to_string()),
        needs_reopening: disk.stopped().is_some() || disk.store.needs_reopening(),
        adopted_disk: disk.store.adopted().map(|adopted| of_disk(adopted.disk_id, &adopted.disk)),
        pool: disk.store.pooled().map(|pooled| pooled.pool),
        move_progress: disk.store.mirroring().map(|it| it.copied_bytes.get() as f64 / disk.size_bytes() as f64),
        rollback_progress: disk.rollback_progress(),
        limits: disk.admission.limits(),
        cache: disk.cache().and_then(|cache| of_cache(&cache, disk)).map(|cache| CacheStatus {
            active_mode: if passes_by { Mode::WriteThrough } else { cache.active_mode },
            ..cache
        }),
    }
}

/// Nothing for a cache that is being made or taken apart.
fn of_cache(cache: &Cache, disk: &VirtualDisk) -> Option<CacheStatus> {
    let (plan, health, usage) = (cache.plan()?, cache.health(), cache.usage());
    let groups = health.iter().map(|sides| sides.iter().map(|side| side.id).collect()).collect();
    let disks: Vec<_> = health.into_iter().flatten().map(of_ssd).collect();
    let state = match disks.iter().filter(|disk| disk.state == MemberState::Online).count() {
        _ if is_offline(cache) => Health::Offline,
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
        cached_bytes: usage.cached_bytes,
        wear_budget: cache.wear_budget().map(|(bytes_per_day, wear)| {
            let state = match wear {
                Wear::Ample => WearState::Ample,
                Wear::Tight => WearState::Tight,
                Wear::Spent => WearState::Spent,
            };
            WearBudget { bytes_per_day, state, forgone_hit_ratio: disk.forgone_hit_ratio() }
        }),
        groups,
        pins: cache.pins(),
        pin_limit_bytes: disk
            .tenancy()
            .map_or_else(|| cache.pin_limit_bytes(), |tenancy| tenancy.pin_limit_bytes(cache)),
        disks,
        capacity_bytes: plan.capacity_bytes(),
        memory_bytes: plan.memory_bytes(disk.size_bytes()),
    })
}

pub(crate) fn is_offline(cache: &Cache) -> bool {
    cache.check_running().is_err() || cache.health().iter().flatten().all(|ssd| ssd.error.is_some())
}
