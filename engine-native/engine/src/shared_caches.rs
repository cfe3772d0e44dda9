//! Commands on shared caches. They all go to one loop, which keeps the SSDs claimed.

use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{SharedCacheId, SharedLayout, VirtualDiskId};
use hotblock_shared::{Claims, Overview, SharedCache, SharedCacheSpec, SsdPath, Tenancy};

use crate::protocol::{DiskRef, Health, MemberState, SharedCachePlan, SharedCacheStatus, TenantStatus};
use crate::{Engine, status};

pub(crate) struct OpenSharedCache {
    cache: Arc<SharedCache>,
    claims: Claims,
}

pub(crate) fn plan(ssd_sizes_bytes: &[u64], mirror: bool, size_bytes: Option<u64>) -> Result<SharedCachePlan> {
    let SharedLayout { bytes_per_ssd, groups, largest_size_bytes } =
        SharedLayout::new(ssd_sizes_bytes, mirror, size_bytes)?;
    Ok(SharedCachePlan { capacity_bytes: groups * bytes_per_ssd, largest_size_bytes, bytes_per_ssd })
}

pub(crate) fn places(disks: Vec<DiskRef>) -> Vec<SsdPath> {
    disks.into_iter().map(|disk| SsdPath { id: disk.id, path: disk.path }).collect()
}

impl Engine {
    pub(crate) async fn open_shared_cache(&self, id: SharedCacheId, disks: Vec<DiskRef>) -> Result<SharedCacheStatus> {
        let _turn = self.turn(id.0).await;
        let cache = self.kept(id).unwrap_or_else(|_| self.keep_shared(id));
        self.with_claims(&cache, async |claims| cache.open(&*self.platform, &places(disks), claims).await).await;
        Ok(status_of(&cache))
    }

    pub(crate) async fn set_shared_cache(
        &self,
        id: SharedCacheId,
        wanted: SharedCacheSpec,
    ) -> Result<SharedCacheStatus> {
        let _turn = self.turn(id.0).await;
        let was_open = self.kept(id).is_ok();
        let cache = self.kept(id).unwrap_or_else(|_| self.keep_shared(id));
        let outcome = self.with_claims(&cache, async |claims| cache.set(&*self.platform, &wanted, claims).await).await;
        if outcome.is_err() && !was_open && cache.close(false).is_ok() {
            self.forget_shared(id);
        }
        outcome.map(|()| status_of(&cache))
    }

    pub(crate) async fn close_shared_cache(&self, id: SharedCacheId) -> Result {
        let _turn = self.turn(id.0).await;
        self.kept(id).map_or(Ok(()), |cache| cache.close(false).map(|()| self.forget_shared(id)))
    }

    pub(crate) async fn delete_shared_cache(&self, id: SharedCacheId) -> Result {
        let _turn = self.turn(id.0).await;
        let cache = self.kept(id)?;
        cache.close(true)?;
        cache.free(&*self.platform).await;
        self.forget_shared(id);
        Ok(())
    }

    pub(crate) async fn leave_shared_cache(&self, id: SharedCacheId, virtual_disk: VirtualDiskId) -> Result {
        let _turn = self.turn(id.0).await;
        Tenancy::new(self.kept(id)?, virtual_disk, String::new(), Rc::clone(&self.platform))?.leave().await;
        Ok(())
    }

    pub(crate) fn shared_cache_statuses(&self) -> Vec<SharedCacheStatus> {
        self.open_shared.borrow().values().map(|kept| status_of(&kept.cache)).collect()
    }

    /// Tenants on other loops may still be closing. The SSDs stay claimed until the last has.
    pub(crate) fn forget_all_shared(&self) {
        self.open_shared.take().into_keys().for_each(|id| self.loops.shared_caches.remove(id));
    }

    fn kept(&self, id: SharedCacheId) -> Result<Arc<SharedCache>> {
        let cache = self.open_shared.borrow().get(&id).map(|kept| Arc::clone(&kept.cache));
        cache.ok_or_else(|| ErrorKind::Offline.because("the shared cache is not open"))
    }

    fn keep_shared(&self, id: SharedCacheId) -> Arc<SharedCache> {
        let cache = self.loops.shared_caches.add(id);
        self.open_shared.borrow_mut().insert(id, OpenSharedCache { cache: Arc::clone(&cache), claims: Claims::new() });
        cache
    }

    fn forget_shared(&self, id: SharedCacheId) {
        self.open_shared.borrow_mut().remove(&id);
        self.loops.shared_caches.remove(id);
    }

    async fn with_claims<T>(&self, cache: &SharedCache, work: impl AsyncFnOnce(&mut Claims) -> T) -> T {
        let swap =
            |claims| Some(std::mem::replace(&mut self.open_shared.borrow_mut().get_mut(&cache.id)?.claims, claims));
        let mut claims = swap(Claims::new()).unwrap_or_default();
        let outcome = work(&mut claims).await;
        claims.retain(|ssd, _| cache.has_ssd(*ssd));
        swap(claims);
        outcome
    }
}

fn status_of(cache: &SharedCache) -> SharedCacheStatus {
    let Overview { record, used_bytes, hidden_bytes, disks, leaving, tenants } = cache.overview();
    let (groups, bytes_per_ssd) = record.as_ref().map_or((0, 0), |record| (record.groups(), record.bytes_per_ssd()));
    let disks: Vec<_> = disks.into_iter().map(status::of_ssd).collect();
    let tenants = tenants.into_iter().map(|tenant| TenantStatus {
        id: tenant.id,
        name: tenant.name,
        is_open: tenant.is_open,
        held_bytes: groups * tenant.held_bytes,
    });
    SharedCacheStatus {
        id: cache.id,
        name: record.as_ref().map_or(String::new(), |record| record.name.clone()),
        mirror: record.as_ref().is_some_and(|record| record.mirror),
        state: match disks.iter().filter(|disk| disk.state == MemberState::Online).count() {
            0 => Health::Offline,
            online if online < disks.len() => Health::Degraded,
            _ => Health::Online,
        },
        capacity_bytes: groups * bytes_per_ssd,
        bytes_per_ssd,
        free_bytes: groups * bytes_per_ssd.saturating_sub(used_bytes),
        used_bytes: groups * used_bytes,
        origin_bytes: groups * hidden_bytes,
        disks,
        leaving: leaving.into_iter().map(status::of_ssd).collect(),
        tenants: tenants.collect(),
    }
}
