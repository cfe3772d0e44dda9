//! What is open on this loop, and the way in for commands.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use hotblock_block::{ErrorKind, Platform, Result};
use hotblock_cache::Progress;
use hotblock_fair::Rounds;
use hotblock_format::{PoolId, SharedCacheId, VirtualDiskId, VirtualDiskRecord};
use hotblock_pool::Pool;
use hotblock_rt::{BoxFuture, RangeGuard, RangeLock, RwLock, catch_panic, join_all};
use hotblock_shared::SharedCacheSpec;
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::changes::Reported;
use crate::clones::OriginCaches;
use crate::loops::{Loops, Mailbox};
use crate::open_disks::OpenDisks;
use crate::protocol::{Cleared, Command};
use crate::{TraceReplay, View, VirtualDisk, caching, dry_runs, pools, shared_caches, snapshot_status};

pub struct Engine {
    pub(crate) platform: Rc<dyn Platform>,
    pub(crate) pools: RefCell<BTreeMap<PoolId, Rc<Pool>>>,
    pub(crate) virtual_disks: RefCell<OpenDisks>,
    pub(crate) reported: RefCell<Reported>,
    pub(crate) views: RefCell<BTreeMap<u32, Rc<View>>>,
    /// It opens no virtual disk any more.
    pub(crate) is_closing: Cell<bool>,
    pub(crate) loading: RefCell<BTreeMap<VirtualDiskId, Weak<Progress>>>,
    /// Those that only their own virtual disks may still use.
    pub(crate) closing_pools: RefCell<BTreeMap<PoolId, Rc<Pool>>>,
    pub(crate) loops: Arc<Loops>,
    mailbox: OnceCell<Arc<Mailbox>>,
    pub(crate) this: Weak<Self>,
    pub(crate) origin_caches: OriginCaches,
    /// Those that were opened on this loop.
    pub(crate) open_shared: RefCell<BTreeMap<SharedCacheId, shared_caches::OpenSharedCache>>,
    pub(crate) turns: Rc<RangeLock>,
    pub(crate) rounds: Rc<Rounds>,
    /// Shared by the work that loops have asked of this one.
    pub(crate) errands: Rc<RwLock>,
    /// Shared by the handovers to this loop, which other loops wait for.
    pub(crate) handovers: RwLock,
}

/// A reply goes straight to text: a tree of values for a long one would hold the loop many times as long.
fn reply<'a, T: Serialize>(command: impl Future<Output = Result<T>> + 'a) -> BoxFuture<'a, Result<Vec<u8>>> {
    #[derive(Serialize)]
    struct Success<T> {
        ok: T,
    }
    BoxFuture::new(async {
        serde_json::to_vec(&Success { ok: command.await? }).map_err(|error| ErrorKind::Internal.because(error))
    })
}

pub(crate) async fn turn_in(turns: &RangeLock, object: Uuid) -> RangeGuard<'_> {
    let (high, low) = object.as_u64_pair();
    let key = (high ^ low) / 2;
    turns.lock(key..key + 1).await
}

impl Engine {
    pub fn new(platform: Rc<dyn Platform>) -> Rc<Self> {
        Self::among(platform, Arc::default())
    }

    /// One of several, each on its own loop, whose virtual disks may use each other's pools and shared caches.
    pub fn among(platform: Rc<dyn Platform>, loops: Arc<Loops>) -> Rc<Self> {
        let (pools, virtual_disks, is_closing, loading, closing_pools, mailbox, open_shared, turns, errands) =
            Default::default();
        Rc::new_cyclic(|this| Self {
            platform,
            pools,
            virtual_disks,
            reported: RefCell::default(),
            views: RefCell::default(),
            is_closing,
            loading,
            closing_pools,
            loops,
            mailbox,
            this: this.clone(),
            origin_caches: RefCell::default(),
            open_shared,
            turns,
            rounds: Rc::default(),
            errands,
            handovers: RwLock::default(),
        })
    }

    pub(crate) fn mailbox(&self) -> &Arc<Mailbox> {
        self.mailbox.get_or_init(|| Mailbox::open(self.this.clone(), self.platform.wake_from_anywhere()))
    }

    #[inline]
    pub fn by_handle(&self, handle: u32) -> Option<Rc<VirtualDisk>> {
        self.virtual_disks.borrow().get(&handle).cloned()
    }

    pub fn view(&self, handle: u32) -> Option<Rc<View>> {
        self.views.borrow().get(&handle).cloned()
    }

    /// As [`Engine::answer`], for a caller that reads the reply itself.
    pub async fn control(&self, command: &[u8]) -> Value {
        serde_json::from_slice(&self.answer(command).await).expect("a reply is JSON")
    }

    /// Runs a command given as JSON, and returns the whole reply.
    pub async fn answer(&self, command: &[u8]) -> Vec<u8> {
        let outcome = match serde_json::from_slice(command) {
            Ok(command) => catch_panic(Box::pin(self.route(command)))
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
        self.is_closing.set(true);
        drop(self.handovers.lock_exclusive().await);
        let virtual_disks = self.loops.virtual_disks.all_at(self.mailbox());
        join_all(virtual_disks.into_iter().map(|id| self.close_virtual_disk(id))).await;
        self.close_origin_caches().await;
        let pools: Vec<_> = self.pools.borrow().keys().copied().collect();
        join_all(pools.into_iter().map(|id| self.close_pool(id))).await;
        self.loops.leave(self.mailbox());
        // The loop stops after this, and others wait for their answers. Work that was just taken has yet to begin.
        hotblock_rt::next_turn().await;
        drop(self.errands.lock_exclusive().await);
    }

    pub(crate) fn run(&self, command: Command) -> BoxFuture<'_, Result<Vec<u8>>> {
        match command {
            Command::Status => reply(async { Ok(self.status()) }),
            Command::StatusChanges { since, thorough, named } => {
                reply(async move { Ok(self.changes(since, thorough, named).await) })
            }
            Command::RecentTotals => reply(async { Ok(self.recent_totals()) }),
            Command::IoTypes => reply(async { Ok(caching::io_types()) }),
            Command::ProbeDisk { path } => reply(async move { self.probe(&path).await }),
            Command::InspectDisk { path, journal } => reply(async move { self.inspect(&path, journal).await }),
            Command::CompareDisk { path, hardware_id, fingerprint } => {
                reply(async move { self.compare(&path, hardware_id, &fingerprint).await })
            }
            Command::ReleaseDisk { path, owner } => reply(async move { self.release_disk(&path, owner).await }),
            Command::ClearSsd { disk, owner, tenants, from_bytes } => {
                reply(
                    async move { Ok(Cleared { next_bytes: self.clear_ssd(&disk, owner, &tenants, from_bytes).await? }) },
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
            Command::CancelScrub { id } => reply(async move {
                let _: () = self.pool(id)?.cancel_scrub();
                Ok(())
            }),
            Command::AddPoolGroup { pool, raid, disks, wipe } => reply(self.add_pool_group(pool, raid, disks, wipe)),
            Command::PlanRemoval { pool, group } => reply(async move { self.pool(pool)?.plan_removal(group) }),
            Command::RemovePoolGroup { pool, group } => {
                reply(async move { self.pool(pool)?.remove_group(group, self.turn(pool.0)).await })
            }
            Command::CancelRemoval { pool } => reply(async move {
                let _: () = self.pool(pool)?.cancel_removal();
                Ok(())
            }),
            Command::VerifyPool { id } => reply(async move { pools::verify(&*self.pool(id)?).await }),
            Command::InspectPool { paths } => reply(self.inspect_pool(paths)),
            Command::SetExport { pool, virtual_disk, text } => reply(self.set_export(pool, virtual_disk, text)),
            Command::Exports { pool } => reply(async move { self.exports(pool) }),
            Command::Export { pool, virtual_disk } => {
                reply(async move { Ok(self.pool(pool)?.record(virtual_disk)?.export) })
            }
            Command::AllStatistics => reply(async { Ok(self.all_statistics().await) }),
            Command::RenameVirtualDisk { id, name } => reply(self.rename_virtual_disk(id, name)),
            Command::SetLimits { virtual_disk, limits } => reply(self.set_limits(virtual_disk, limits)),
            Command::Contention => reply(async { Ok(self.contention()) }),
            Command::SetThin { virtual_disk, thin } => reply(self.set_thin(virtual_disk, thin)),
            Command::MoveVirtualDisk { id, pool, thin } => reply(self.move_virtual_disk(id, pool, thin)),
            Command::CancelMove { virtual_disk } => reply(async move {
                let _: () = self.virtual_disk(virtual_disk)?.cancel_move();
                Ok(())
            }),
            Command::CompleteMove { id, pool } => reply(self.complete_move(id, pool)),
            Command::DropMoveRemains { id, pool } => reply(self.drop_move_remains(id, pool)),
            Command::ClosePool { id } => reply(self.close_pool(id)),
            Command::DeletePool { id } => reply(self.delete_pool(id)),
            Command::CreateVirtualDisk { id, pool, name, size_bytes, thin, clone_of, replica } => {
                let (blank, replica) = (VirtualDiskRecord::new(id, name, size_bytes), replica.unwrap_or_default());
                reply(self.create_virtual_disk(pool, VirtualDiskRecord { thin, replica, ..blank }, clone_of))
            }
            Command::OpenVirtualDisk { id, backing, ssds, sample_file } => {
                reply(self.open_virtual_disk(id, backing, ssds, sample_file))
            }
            Command::HandOverVirtualDisk { id, ssds, sample_file } => {
                reply(self.hand_over_virtual_disk(id, ssds, sample_file))
            }
            Command::SetConditions { virtual_disk, seeks, rated_bytes_per_day } => reply(async move {
                self.virtual_disk(virtual_disk).map(|disk| disk.set_conditions(seeks, rated_bytes_per_day))
            }),
            Command::GrowVirtualDisk { id, size_bytes } => reply(self.grow_virtual_disk(id, size_bytes)),
            Command::SetReservations { virtual_disk, text } => {
                reply(async move { self.virtual_disk(virtual_disk)?.set_reservations(text).await })
            }
            Command::Reservations { virtual_disk } => {
                reply(async move { Ok(self.virtual_disk(virtual_disk)?.store.record().reservations) })
            }
            Command::CloseVirtualDisk { id } => reply(self.close_virtual_disk(id)),
            Command::DeleteVirtualDisk { id, pool, now } => reply(self.delete_virtual_disk(id, pool, now.unwrap_or(0))),
            Command::TakeSnapshot { virtual_disks, snapshot } => reply(self.take_snapshot(virtual_disks, snapshot)),
            Command::Snapshots { pool, virtual_disk, measure } => {
                reply(async move { snapshot_status::list(&*self.pool(pool)?, virtual_disk, measure).await })
            }
            Command::DeleteSnapshots { virtual_disk, snapshots, now } => reply(async move {
                let disk = self.virtual_disk(virtual_disk)?;
                disk.change_snapshots(async move |pool, id| pool.delete_snapshots(id, &snapshots, now).await).await
            }),
            Command::LockSnapshot { virtual_disk, snapshot, until } => reply(async move {
                let disk = self.virtual_disk(virtual_disk)?;
                disk.change_snapshots(async move |pool, id| pool.lock_snapshot(id, snapshot, until).await).await
            }),
            Command::RollBack { virtual_disk, snapshot, keep } => {
                reply(async move { self.virtual_disk(virtual_disk)?.roll_back(snapshot, keep).await })
            }
            Command::SnapshotChanges { virtual_disk, snapshot, since, from_bytes, limit } => reply(async move {
                View::of_snapshot(self.virtual_disk(virtual_disk)?, snapshot, since)?.list(from_bytes, limit).await
            }),
            Command::OpenSnapshot { virtual_disk, snapshot, since } => reply(async move {
                View::of_snapshot(self.virtual_disk(virtual_disk)?, snapshot, since).map(|view| self.open_view(view))
            }),
            Command::OpenReceiver { virtual_disk } => {
                reply(
                    async move { View::of_receiver(self.virtual_disk(virtual_disk)?).map(|view| self.open_view(view)) },
                )
            }
            Command::CloseView { handle } => reply(self.close_view(handle)),
            Command::SetReplica { virtual_disk, text } => {
                reply(async move { self.virtual_disk(virtual_disk)?.set_replica(text).await })
            }
            Command::SetSchedule { virtual_disk, text } => reply(async move {
                self.virtual_disk(virtual_disk)?.store.update_pooled(|record| record.schedule = text).await
            }),
            Command::PlanSharedCache { ssd_sizes_bytes, mirror, size_bytes } => {
                reply(async move { shared_caches::plan(&ssd_sizes_bytes, mirror, size_bytes) })
            }
            Command::SetSharedCache { id, name, disks, mirror, size_bytes, wipe } => {
                let disks = shared_caches::places(disks);
                reply(self.set_shared_cache(id, SharedCacheSpec { name, disks, mirror, size_bytes, wipe }))
            }
            Command::ShareCache { virtual_disk, id, name, size_bytes } => {
                reply(self.share_cache(virtual_disk, (id, name, size_bytes)))
            }
            Command::OpenSharedCache { id, disks } => reply(self.open_shared_cache(id, disks)),
            Command::CloseSharedCache { id } => reply(self.close_shared_cache(id)),
            Command::DeleteSharedCache { id } => reply(self.delete_shared_cache(id)),
            Command::LeaveSharedCache { id, virtual_disk } => reply(self.leave_shared_cache(id, virtual_disk)),
            Command::PlanCache { settings, ssd_sizes_bytes, virtual_disk_bytes, virtual_disk } => reply(async move {
                match settings.share {
                    Some(share) => self.plan_share(settings, share, virtual_disk, virtual_disk_bytes),
                    None => dry_runs::cache(&settings, &ssd_sizes_bytes, virtual_disk_bytes),
                }
            }),
            Command::PlanRaid { disk_sizes_bytes } => reply(async move { Ok(dry_runs::raid(&disk_sizes_bytes)) }),
            Command::RaidSurvives { raid, usable } => {
                reply(async move { Ok(raid.spare_failures(usable.len(), |slot| usable[slot]) >= 0) })
            }
            Command::PlanPairs { virtual_disk, settings, ssds } => {
                reply(async move { Ok(self.foresee_pairs(virtual_disk, &settings, &ssds)) })
            }
            Command::PlanPins { pins, block_bytes, virtual_disk_bytes } => {
                reply(async move { Ok(dry_runs::pinned_bytes(&pins, block_bytes, virtual_disk_bytes)) })
            }
            Command::PlanReplay { settings } => {
                reply(async move { TraceReplay::sizes(&settings).map(|(_, memory_bytes)| memory_bytes) })
            }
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

    pub(crate) fn pool_or_closing(&self, id: PoolId) -> Result<Rc<Pool>> {
        self.closing_pools.borrow().get(&id).cloned().map_or_else(|| self.pool(id), Ok)
    }

    pub(crate) fn virtual_disk(&self, id: VirtualDiskId) -> Result<Rc<VirtualDisk>> {
        let found = self.virtual_disks.borrow().find(id).cloned().inspect(|disk| disk.watch.note_command());
        found.ok_or_else(|| ErrorKind::Offline.because("the virtual disk is not open"))
    }
}
