//! Tells what has changed in a loop's status, at a cost that follows what goes on, and not how much is open.
//!
//! A healthy and clean virtual disk changes through a request or a command, and is looked at after those. For anything
//! else, each call looks at a few more in turn.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;
use std::time::Duration;

use hotblock_format::{PoolId, SharedCacheId, VirtualDiskId};
use hotblock_pool::Pool;
use hotblock_rt::{next_turn, now};
use serde::Serialize;

use crate::pool_status::{self, Space};
use crate::protocol::{
    Health, NamedStatistics, PoolStatus, StatusChanges, Totals, Unlisted, VirtualDiskStatus, VirtualDiskSummary,
};
use crate::{Engine, VirtualDisk, status};

/// What a request sets going in the background mostly ends within this.
const ACTIVE_FOR: Duration = Duration::from_secs(5);
/// Of those that have been left alone.
const SWEPT_A_CALL: usize = 32;
/// Bounds the time that the loop is kept.
const LOOKS_A_TURN: usize = 64;
/// Space is promised without a trace in the pool's progress.
const MEASURE_POOL_EVERY: Duration = Duration::from_secs(10);

/// A virtual disk's part.
#[derive(Default)]
pub(crate) struct Watch {
    active_until: Cell<Duration>,
    is_seen: Cell<bool>,
    /// Of the status that was last reported.
    digest: Cell<u64>,
}

/// What the last reply has left its reader with.
#[derive(Default)]
pub(crate) struct Reported {
    serial: u64,
    swept: usize,
    pools: BTreeMap<PoolId, Listed>,
    shared_caches: BTreeMap<SharedCacheId, u64>,
}

struct Listed {
    progress: (u64, u64),
    at: Duration,
    space: Space,
    virtual_disks: BTreeMap<VirtualDiskId, VirtualDiskSummary>,
}

impl Watch {
    #[inline]
    pub fn note_activity(&self) {
        self.active_until.set(now() + ACTIVE_FOR);
    }

    pub fn note_command(&self) {
        self.is_seen.set(false);
    }
}

/// A request or a command that is under way holds it.
fn is_active(disk: &Rc<VirtualDisk>, now: Duration) -> bool {
    disk.watch.active_until.get() > now || Rc::strong_count(disk) > 1
}

fn digest(status: &impl Serialize) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(&serde_json::to_vec(status).expect("a status is plain data"));
    hasher.finish()
}

fn is_at_rest(status: &VirtualDiskStatus) -> bool {
    let is_clean = status
        .cache
        .as_ref()
        .is_none_or(|it| it.state == Health::Online && it.dirty_bytes == 0 && it.loading_progress.is_none());
    is_clean && status.state == Health::Online && status.move_progress.is_none()
}

/// Its status, unless that is as it was last reported.
fn look_at(disk: &Rc<VirtualDisk>, is_whole: bool) -> Option<VirtualDiskStatus> {
    let (status, watch) = (status::of_virtual_disk(disk), &disk.watch);
    let is_changed = watch.digest.replace(digest(&status)) != watch.digest.get();
    // The loop holds it, and this look. Anybody else may be a command that is yet to change it.
    watch.is_seen.set(Rc::strong_count(disk) <= 2);
    if is_changed || !is_at_rest(&status) {
        watch.note_activity();
    }
    (is_changed || is_whole).then_some(status)
}

impl Reported {
    fn compare_pool(&mut self, pool: &Pool, thorough: bool, unlisted: &mut Vec<Unlisted>) -> PoolStatus {
        let (id, progress) = (pool.catalog().id, pool.progress());
        let may_rest = !thorough && pool.catalog().virtual_disks.len() > SWEPT_A_CALL;
        let is_current = |it: &&Listed| may_rest && it.progress == progress && now() < it.at + MEASURE_POOL_EVERY;
        if let Some(listed) = self.pools.get(&id).filter(is_current) {
            return pool_status::of_pool_with(pool, listed.space, Vec::new());
        }
        let mut before = self.pools.remove(&id).map(|listed| listed.virtual_disks).unwrap_or_default();
        let (all, space) = (pool_status::summaries(pool), Space::of(pool));
        let changed = all.iter().filter(|own| before.remove(&own.id).as_ref() != Some(own)).cloned().collect();
        unlisted.extend(before.into_keys().map(|virtual_disk| Unlisted { pool: id, virtual_disk }));
        let virtual_disks = all.into_iter().map(|own| (own.id, own)).collect();
        self.pools.insert(id, Listed { progress, at: now(), space, virtual_disks });
        pool_status::of_pool_with(pool, space, changed)
    }
}

impl Engine {
    pub(crate) async fn changes(&self, since: u64, thorough: bool, named: Vec<VirtualDiskId>) -> StatusChanges {
        // A call that is cut short, or that overlaps another, leaves the next to report everything.
        let mut reported = self.reported.take();
        let is_whole = since == 0 || since != reported.serial;
        if is_whole {
            reported = Reported::default();
        }
        named.iter().for_each(|id| _ = self.virtual_disks.borrow().find(*id).inspect(|disk| disk.watch.note_command()));
        let mut changed = BTreeMap::new();
        let handles = self.handles_to_look_at(&mut reported, thorough || is_whole);
        self.in_turns(handles, |disk| changed.extend(look_at(disk, is_whole).map(|it| (it.handle, it)))).await;
        changed.retain(|handle, _| self.by_handle(*handle).is_some());

        let (mut unlisted, pools) = (Vec::new(), self.pools.borrow().clone());
        reported.pools.retain(|id, _| pools.contains_key(id));
        let pools =
            pools.values().map(|pool| reported.compare_pool(pool, thorough || !named.is_empty(), &mut unlisted));
        let mut status = self.status_with(pools.collect(), changed.into_values().collect());
        let before = std::mem::take(&mut reported.shared_caches);
        reported.shared_caches = status.shared_caches.iter().map(|cache| (cache.id, digest(cache))).collect();
        status.shared_caches.retain(|cache| before.get(&cache.id) != reported.shared_caches.get(&cache.id));

        let (serial, shared_caches) = (since + 1, reported.shared_caches.keys().copied().collect());
        self.reported.replace(Reported { serial, ..reported });
        let closed = self.virtual_disks.borrow_mut().take_closed();
        StatusChanges { serial, is_whole, status, closed, unlisted, shared_caches }
    }

    fn handles_to_look_at(&self, reported: &mut Reported, wants_all: bool) -> Vec<u32> {
        let (disks, now) = (self.virtual_disks.borrow(), now());
        let (count, first) = (disks.values().len(), reported.swept);
        reported.swept = if first + SWEPT_A_CALL < count { first + SWEPT_A_CALL } else { 0 };
        let is_swept = |place| wants_all || count <= SWEPT_A_CALL || (first..first + SWEPT_A_CALL).contains(&place);
        let is_due =
            |place, disk: &Rc<VirtualDisk>| is_swept(place) || !disk.watch.is_seen.get() || is_active(disk, now);
        disks.values().enumerate().filter(|(place, disk)| is_due(*place, disk)).map(|(_, disk)| disk.handle).collect()
    }

    async fn in_turns(&self, handles: Vec<u32>, mut look: impl FnMut(&Rc<VirtualDisk>)) {
        for (place, some) in handles.chunks(LOOKS_A_TURN).enumerate() {
            if place > 0 {
                next_turn().await;
            }
            some.iter().filter_map(|handle| self.by_handle(*handle)).for_each(|disk| look(&disk));
        }
    }

    pub(crate) async fn all_statistics(&self) -> Vec<NamedStatistics> {
        let (handles, mut all) = (self.virtual_disks.borrow().values().map(|disk| disk.handle).collect(), Vec::new());
        self.in_turns(handles, |disk| all.push(NamedStatistics { id: disk.id, statistics: disk.statistics() })).await;
        all
    }

    pub(crate) fn recent_totals(&self) -> Vec<Totals> {
        let (disks, now) = (self.virtual_disks.borrow(), now());
        disks.values().filter(|disk| is_active(disk, now)).map(|disk| disk.totals()).collect()
    }
}
