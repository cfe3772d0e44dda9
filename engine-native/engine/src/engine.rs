//! What is open on this loop, and the way in for commands.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use hotblock_block::{ErrorKind, Platform, Result};
use hotblock_cache::Progress;
use hotblock_format::{PoolId, SharedCacheId, VirtualDiskId};
use hotblock_pool::Pool;
use hotblock_rt::{Pooled, RangeGuard, RangeLock, catch_panic, join_all};
use hotblock_shared::{SharedCaches, Wanted};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::protocol::Command;
use crate::{VirtualDisk, caching, shared_caches};

pub struct Engine {
    pub(crate) platform: Rc<dyn Platform>,
    pub(crate) pools: RefCell<BTreeMap<PoolId, Rc<Pool>>>,
    /// By handle.
    pub(crate) virtual_disks: RefCell<BTreeMap<u32, Rc<VirtualDisk>>>,
    pub(crate) last_handle: Cell<u32>,
    pub(crate) loading: RefCell<BTreeMap<VirtualDiskId, Weak<Progress>>>,
    /// Those of all loops, and those that were opened on this one.
    pub(crate) shared: Arc<SharedCaches>,
    pub(crate) kept_shared: RefCell<BTreeMap<SharedCacheId, shared_caches::Kept>>,
    pub(crate) turns: Rc<RangeLock>,
}

/// A reply goes straight to text: a tree of values for a long one would hold the loop many times as long.
fn reply<'a, T: Serialize>(command: impl Future<Output = Result<T>> + 'a) -> Pooled<'a, Result<Vec<u8>>> {
    #[derive(Serialize)]
    struct Success<T> {
        ok: T,
    }
    Pooled::new(async {
        serde_json::to_vec(&Success { ok: command.await? }).map_err(|error| ErrorKind::Internal.because(error))
    })
}

pub(crate) async fn turn_in(turns: &RangeLock, object: Uuid) -> RangeGuard<'_> {
    let (high, low) = object.as_u64_pair();
    let key = (high ^ low) / 2;
    turns.lock(key..key + 1).await
}

impl Engine {
    pub fn new(platform: Rc<dyn Platform>) -> Self {
        Self::among(platform, Arc::default())
    }

    /// One of several, each on its own loop, whose virtual disks may share caches.
    pub fn among(platform: Rc<dyn Platform>, shared: Arc<SharedCaches>) -> Self {
        let (pools, virtual_disks, last_handle, loading, kept_shared, turns) = Default::default();
        Self { platform, pools, virtual_disks, last_handle, loading, shared, kept_shared, turns }
    }

    #[inline]
    pub fn by_handle(&self, handle: u32) -> Option<Rc<VirtualDisk>> {
        self.virtual_disks.borrow().get(&handle).cloned()
    }

    /// As [`Engine::answer`], for a caller that reads the reply itself.
    pub async fn control(&self, command: &[u8]) -> Value {
        serde_json::from_slice(&self.answer(command).await).expect("a reply is JSON")
    }

    /// Runs a command given as JSON, and returns the whole reply.
    pub async fn answer(&self, command: &[u8]) -> Vec<u8> {
        let outcome = match serde_json::from_slice(command) {
            Ok(command) => catch_panic(Box::pin(self.run(command)))
                .await
                .unwrap_or_else(|panic| Err(ErrorKind::Internal.because(panic))),
            Err(error) => Err(ErrorKind::InvalidRequest.because(error)),
        };
        outcome.unwrap_or_else(|error| {
            json!({ "error": { "code": error.kind.code(), "detail": error.to_string() } }).to_string().into_bytes()
        })
    }

    /// Closes everything. A disk that fails here is recovered from at the next start, like a crash.
    pub async fn close(&self) {
        self.forget_all_shared();
        let virtual_disks: Vec<_> = self
            .virtual_disks
            .borrow()
            .values()
            .map(|disk| disk.id)
            .chain(self.loading.borrow().keys().copied())
            .collect();
        join_all(virtual_disks.into_iter().map(|id| self.close_virtual_disk(id))).await;
        let pools: Vec<_> = self.pools.borrow().keys().copied().collect();
        join_all(pools.into_iter().map(|id| self.close_pool(id))).await;
    }

    fn run(&self, command: Command) -> Pooled<'_, Result<Vec<u8>>> {
        match command {
            Command::Status => reply(async { Ok(self.status()) }),
            Command::IoTypes => reply(async { Ok(caching::io_types()) }),
            Command::ProbeDisk { path } => reply(async move { self.probe(&path).await }),
            Command::InspectDisk { path, journal } => reply(async move { self.inspect(&path, journal).await }),
            Command::CompareDisk { path, hardware_id, fingerprint } => {
                reply(async move { self.compare(&path, hardware_id, &fingerprint).await })
            }
            Command::ReleaseDisk { path, owner } => reply(async move { self.release_disk(&path, owner).await }),
            Command::ClearSsd { disk, owner, tenants, from_bytes } => {
                reply(
                    async move { Ok(json!({ "nextBytes": self.clear_ssd(&disk, owner, &tenants, from_bytes).await? })) },
                )
            }
            Command::CreatePool { id, name, raid, disks, wipe, state_file } => {
                reply(self.create_pool(id, name, raid, disks, wipe, state_file))
            }
            Command::OpenPool { id, disks, state_file, accept_older } => {
                reply(self.open_pool(id, disks, state_file, accept_older))
            }
            Command::CheckPool { id } => reply(self.check_pool(id)),
            Command::ReplacePoolDisk { pool, old, new, wipe } => reply(self.replace_pool_disk(pool, old, new, wipe)),
            Command::ScrubPool { id, from_progress } => reply(self.scrub_pool(id, from_progress.unwrap_or(0.0))),
            Command::DistrustPoolDisk { pool, disk } => reply(self.distrust_pool_disk(pool, disk)),
            Command::CancelScrub { id } => {
                reply(async move { self.pool(id)?.require_array().map(|array| array.cancel_scrub()) })
            }
            Command::ClosePool { id } => reply(self.close_pool(id)),
            Command::DeletePool { id } => reply(self.delete_pool(id)),
            Command::CreateVirtualDisk { id, pool, name, size_bytes } => {
                reply(self.create_virtual_disk(id, pool, name, size_bytes))
            }
            Command::OpenVirtualDisk { id, backing, ssds } => reply(self.open_virtual_disk(id, backing, ssds)),
            Command::GrowVirtualDisk { id, size_bytes } => reply(self.grow_virtual_disk(id, size_bytes)),
            Command::SetReservations { virtual_disk, text } => {
                reply(async move { self.virtual_disk(virtual_disk)?.set_reservations(text).await })
            }
            Command::Reservations { virtual_disk } => {
                reply(async move { Ok(self.virtual_disk(virtual_disk)?.home.record()?.reservations) })
            }
            Command::CloseVirtualDisk { id } => reply(self.close_virtual_disk(id)),
            Command::DeleteVirtualDisk { id, pool } => reply(self.delete_virtual_disk(id, pool)),
            Command::PlanSharedCache { ssd_sizes_bytes, mirror, size_bytes } => {
                reply(async move { shared_caches::plan(&ssd_sizes_bytes, mirror, size_bytes) })
            }
            Command::SetSharedCache { id, name, disks, mirror, size_bytes, wipe } => {
                let disks = shared_caches::places(disks);
                reply(self.set_shared_cache(id, Wanted { name, disks, mirror, size_bytes, wipe }))
            }
            Command::OpenSharedCache { id, disks } => reply(self.open_shared_cache(id, disks)),
            Command::CloseSharedCache { id } => reply(self.close_shared_cache(id)),
            Command::DeleteSharedCache { id } => reply(self.delete_shared_cache(id)),
            Command::LeaveSharedCache { id, virtual_disk } => reply(self.leave_shared_cache(id, virtual_disk)),
            Command::PlanCache { settings, ssd_sizes_bytes, virtual_disk_bytes, virtual_disk } => reply(async move {
                match settings.share {
                    Some(share) => self.plan_share(settings, share, virtual_disk, virtual_disk_bytes),
                    None => caching::plan(&settings, &ssd_sizes_bytes, virtual_disk_bytes),
                }
            }),
            Command::SetCache { virtual_disk, settings, ssds, wipe, pins } => {
                reply(self.set_cache(virtual_disk, settings, ssds, wipe, pins))
            }
            Command::RemoveCache { virtual_disk } => reply(self.remove_cache(virtual_disk)),
            Command::WriteBack { virtual_disk } => reply(self.write_back(virtual_disk)),
            Command::CancelDrain { virtual_disk } => reply(async move { self.cancel_drain(virtual_disk) }),
            Command::LostRanges { virtual_disk } => reply(async move { self.lost_ranges(virtual_disk) }),
            Command::AcceptLoss { virtual_disk } => reply(self.accept_loss(virtual_disk)),
            Command::WarmCache { virtual_disk, range, bytes_per_second } => {
                reply(async move { self.cache(virtual_disk)?.warm(range, bytes_per_second).await })
            }
            Command::CancelWarming { virtual_disk } => {
                reply(async move { self.cache(virtual_disk).map(|cache| cache.cancel_warming()) })
            }
            Command::SetPins { virtual_disk, pins } => reply(self.set_pins(virtual_disk, pins)),
            Command::LoadedPins { virtual_disk } => reply(self.loaded_pins(virtual_disk)),
            Command::Advise { virtual_disk, largest_bytes } => reply(self.advise(virtual_disk, largest_bytes)),
            Command::Statistics { virtual_disk } => {
                reply(async move { Ok(self.virtual_disk(virtual_disk)?.statistics()) })
            }
            Command::Totals => {
                reply(async { Ok(self.virtual_disks.borrow().values().map(|disk| disk.totals()).collect::<Vec<_>>()) })
            }
            Command::HeatMap { virtual_disk } => reply(async move { Ok(self.virtual_disk(virtual_disk)?.heat_map()) }),
        }
    }

    /// Commands on one object take turns. One that needs a pool's turn too takes that first.
    pub(crate) async fn turn(&self, object: Uuid) -> RangeGuard<'_> {
        turn_in(&self.turns, object).await
    }

    pub(crate) fn pool(&self, id: PoolId) -> Result<Rc<Pool>> {
        self.pools.borrow().get(&id).cloned().ok_or_else(|| ErrorKind::Offline.because("the pool is not open"))
    }

    pub(crate) fn virtual_disk(&self, id: VirtualDiskId) -> Result<Rc<VirtualDisk>> {
        let found = self.virtual_disks.borrow().values().find(|disk| disk.id == id).cloned();
        found.ok_or_else(|| ErrorKind::Offline.because("the virtual disk is not open"))
    }
}
