//! Caches a snapshot for all of its clones, as a hidden tenant of their shared cache.
//!
//! A snapshot never changes, and the cache is not kept over a restart. So it has no record, and its slices are in no label.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{Buffer, Device, ErrorKind, OldData, Op, Pages, Result, ZeroMode};
use hotblock_cache::{Backing, Cache, Counters, DiskProfile, Environment, RecordStore};
use hotblock_format::{
    CacheId, CacheOwner, CacheRecord, CacheSettings, Origin, PoolId, SharedCacheId, VirtualDiskId, WriteTag,
};
use hotblock_rt::{RwLock, Semaphore, catch_panic};
use hotblock_shared::Tenancy;

use crate::Engine;

const RETRY_AFTER: Duration = Duration::from_secs(30);
const NAME: &str = "what clones share";

/// Which snapshot, and in which shared cache.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OriginKey {
    pub shared: SharedCacheId,
    pub pool: PoolId,
    pub origin: Origin,
}

struct Snapshot {
    engine: Weak<Engine>,
    key: OriginKey,
    tenant: VirtualDiskId,
    size_bytes: u64,
}

pub(crate) struct OriginCache {
    snapshot: Rc<Snapshot>,
    disk_profile: Rc<DiskProfile>,
    open: RefCell<Option<(Rc<Tenancy>, Rc<Cache>)>>,
    changing: Semaphore,
    rests_until: Cell<Duration>,
    is_leaving: Cell<bool>,
    /// Every read is inside.
    reads: RwLock,
}

impl OriginCache {
    pub fn new(
        engine: Weak<Engine>,
        key: OriginKey,
        tenant: VirtualDiskId,
        size_bytes: u64,
        disk_profile: Rc<DiskProfile>,
    ) -> Self {
        let (open, changing, rests_until, is_leaving, reads) = Default::default();
        Self {
            snapshot: Rc::new(Snapshot { engine, key, tenant, size_bytes }),
            disk_profile,
            open,
            changing,
            rests_until,
            is_leaving,
            reads,
        }
    }

    /// Returns whether it was a hit. It fails, with the pages lost or not, if the clone should read for itself.
    pub async fn read(&self, offset: u64, into: &mut Pages) -> Result<bool> {
        let _shared = self.reads.lock_shared().await;
        if self.open.borrow().is_none() {
            Op::new(self.open_once()).await?;
        }
        let closed = || ErrorKind::Offline.because("the clones' cache is closed");
        let ((tenancy, cache), range) =
            (self.open.borrow().clone().ok_or_else(closed)?, offset..offset + into.len() as u64);
        cache.check_running()?;
        tenancy.observe(hotblock_policy::Access::Read, &range);
        let is_hit = cache.holds(&range);
        let outcome = catch_panic(cache.read_pages(offset, into)).await.map_err(|panic| ErrorKind::panicked(&panic));
        outcome.inspect_err(|error| cache.halt(error.clone()))?.map(|()| is_hit)
    }

    /// Takes up the shared cache's present SSDs. After a failure it goes on with those that it has.
    pub async fn follow(&self) {
        let _turn = self.changing.acquire().await;
        let Some((tenancy, cache)) = self.open.borrow().clone() else { return };
        let _ = Self::fit(&tenancy, &cache).await;
    }

    /// The pool has corrected something, which may be in the snapshot.
    pub async fn forget(&self) {
        self.shut(hotblock_rt::now() + RETRY_AFTER, true).await;
    }

    /// Unless it `clears` its space, a stop need not wait for that.
    pub async fn close(&self, clears: bool) {
        self.shut(Duration::MAX, clears).await;
    }

    /// Clones read for themselves meanwhile, and `until` then.
    async fn shut(&self, until: Duration, clears: bool) {
        let exclusive = self.reads.lock_exclusive().await;
        self.rests_until.update(|rest| rest.max(until));
        let open = self.open.take();
        drop(exclusive);
        open.iter().for_each(|(_, cache)| cache.begin_closing());
        let _turn = self.changing.acquire().await;
        self.is_leaving.set(true);
        if let Some((tenancy, cache)) = open {
            tenancy.stop().await;
            cache.stop().await;
            if !clears {
                tenancy.begin_closing();
            }
            tenancy.leave().await;
        }
        self.is_leaving.set(false);
    }

    async fn open_once(&self) -> Result {
        if self.is_leaving.get() {
            return Ok(());
        }
        let _turn = self.changing.acquire().await;
        if self.open.borrow().is_some() || hotblock_rt::now() < self.rests_until.get() {
            return Ok(());
        }
        self.rests_until.set(hotblock_rt::now() + RETRY_AFTER);
        let (Snapshot { key, tenant, .. }, engine) = (&*self.snapshot, self.snapshot.engine()?);
        let (shared, platform) = (engine.loops.shared_caches.get(key.shared)?, Rc::clone(&engine.platform));
        let tenancy = Rc::new(Tenancy::hidden(shared, *tenant, NAME.into(), Rc::clone(&platform))?);
        let (id, settings) = (CacheId::from_random(platform.random_bytes()), CacheSettings::adaptive_in(key.shared));
        let env = Environment {
            is_exclusive: false,
            backing: Rc::clone(&self.snapshot) as _,
            record_store: Rc::clone(&self.snapshot) as _,
            platform,
            counters: Counters::default(),
            disk_profile: Rc::clone(&self.disk_profile),
        };
        let cache = Cache::new(id, settings, env)?;
        if let Err(error) = Self::fit(&tenancy, &cache).await {
            cache.stop().await;
            tenancy.leave().await;
            return Err(error);
        }
        self.open.replace(Some((tenancy, cache)));
        self.rests_until.take();
        Ok(())
    }

    async fn fit(tenancy: &Tenancy, cache: &Rc<Cache>) -> Result {
        let record = tenancy.shared.record()?;
        let ssds = tenancy.occupy(&record, cache.plan().map(|_| &**cache)).await?;
        let changed = cache.change(CacheSettings { mirror: record.mirror, ..cache.settings() }, ssds).await;
        tenancy.serve(cache);
        tenancy.end_change(cache).await;
        changed
    }
}

impl Snapshot {
    fn engine(&self) -> Result<Rc<Engine>> {
        self.engine.upgrade().ok_or_else(|| ErrorKind::Offline.because("the engine has stopped"))
    }
}

fn read_only<'a>() -> Op<'a> {
    Op::new(async { Err(ErrorKind::ReadOnly.because("a snapshot cannot be changed")) })
}

impl Device for Snapshot {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let (origin, mut bytes) = (self.key.origin, Buffer::zeroed(into.len()));
            let link = self.engine()?.link(self.key.pool)?;
            let read = link.call(async move |pool| pool.read_origin(origin, offset, &mut bytes).await.map(|()| bytes));
            read.await.map(|bytes| into.copy_from_slice(&bytes))
        })
    }

    fn write<'a>(&'a self, _: u64, _: &'a [u8]) -> Op<'a> {
        read_only()
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    fn zero(&self, _: Range<u64>, _: ZeroMode) -> Op<'_> {
        read_only()
    }
}

impl Backing for Snapshot {
    fn era(&self) -> u32 {
        0
    }

    fn write_tagged<'a>(&'a self, _: WriteTag, _: u64, _: &'a [u8], _: OldData<'a>) -> Op<'a> {
        read_only()
    }

    fn zero_in(&self, _: u32, _: Range<u64>, _: ZeroMode) -> Op<'_> {
        read_only()
    }

    fn reserve(&self, _: Range<u64>, _: u64) -> Option<Op<'_>> {
        Some(read_only())
    }
}

impl RecordStore for Snapshot {
    fn save(&self, _: Option<CacheRecord>) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    fn owner(&self) -> CacheOwner {
        CacheOwner { virtual_disk: self.tenant, name: NAME.into(), adopted: None }
    }
}
