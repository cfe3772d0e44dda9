//! A virtual disk's place in a pool. That pool is on this loop, or on another.

use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hotblock_block::{AllocationRun, Buffer, Device, Error, OldData, Op, Result, ZeroMode};
use hotblock_format::{CacheRecord, PoolId, VirtualDiskId, VirtualDiskRecord, WriteTag};
use hotblock_pool::{LayeredVolume, Pool};

use crate::Engine;
use crate::grants::{Grants, Suspension};
use crate::loops::{Loops, Mailbox};

/// The way to an open pool.
#[derive(Clone)]
pub(crate) enum PoolLink {
    Near(Rc<Pool>),
    Far { pool: PoolId, there: Arc<Mailbox>, here: Arc<Mailbox>, loops: Arc<Loops> },
}

impl Engine {
    pub(crate) fn link(&self, pool: PoolId) -> Result<PoolLink> {
        if let Ok(near) = self.pool(pool) {
            return Ok(PoolLink::Near(near));
        }
        let (there, here) = (self.loops.find(pool)?.mailbox, Arc::clone(self.mailbox()));
        if Arc::ptr_eq(&there, &here) {
            return self.pool(pool).map(PoolLink::Near);
        }
        Ok(PoolLink::Far { pool, there, here, loops: Arc::clone(&self.loops) })
    }
}

impl PoolLink {
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Pool) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Near(pool) => work(pool).await,
            &Self::Far { pool, ref there, ref here, .. } => {
                let work = async move |engine: Rc<Engine>| {
                    let pool = engine.pool_or_closing(pool)?;
                    work(&pool).await.inspect_err(|_| engine.announce(&pool))
                };
                there.ask(here, work).await
            }
        }
    }
}

enum Reach {
    Near(Rc<LayeredVolume>),
    /// Whether the pool has parity is as of the last write.
    Far {
        grants: Rc<Grants>,
        has_parity: Cell<bool>,
    },
}

/// It has the virtual disk to itself until it is detached.
pub(crate) struct Pooled {
    pub pool: PoolId,
    pub id: VirtualDiskId,
    pub link: PoolLink,
    reach: Reach,
    /// As of its own last change, which is all that it needs to know.
    record: RefCell<VirtualDiskRecord>,
    /// The pool numbers the copies of the record that it sends, since their tasks here may take them in another order.
    records_sent: Arc<AtomicU64>,
    record_number: Cell<u64>,
}

impl Pooled {
    pub async fn attach(
        link: PoolLink,
        id: VirtualDiskId,
        check: fn(&VirtualDiskRecord) -> Result,
    ) -> Result<Rc<Self>> {
        let attach = async move |pool: &Pool| {
            let (record, has_parity) = (pool.record(id)?, pool.volume(id)?.has_parity());
            check(&record).and_then(|()| pool.attach(id)).map(|()| (pool.catalog().id, record, has_parity))
        };
        let (pool, record, has_parity) = link.call(attach).await?;
        let reach = match &link {
            PoolLink::Near(pool) => Reach::Near(pool.volume(id)?),
            far => Reach::Far { grants: Grants::new(far.clone(), id), has_parity: Cell::new(has_parity) },
        };
        let (records_sent, record_number) = Default::default();
        Ok(Rc::new(Self { pool, id, link, reach, record: RefCell::new(record), records_sent, record_number }))
    }

    fn grants(&self) -> Option<&Grants> {
        if let Reach::Far { grants, .. } = &self.reach { Some(grants) } else { None }
    }

    pub fn suspend_grants(&self) -> Option<Suspension<'_>> {
        self.grants().map(Grants::suspend)
    }

    /// A pool that has closed needs no telling.
    pub async fn detach(&self) {
        if let Some(grants) = self.grants() {
            grants.close().await;
        }
        let id = self.id;
        let _ = self
            .link
            .call(async move |pool| {
                let _: () = pool.detach(id);
                Ok(())
            })
            .await;
    }

    pub fn record(&self) -> VirtualDiskRecord {
        self.record.borrow().clone()
    }

    pub fn peek(&self) -> Ref<'_, VirtualDiskRecord> {
        self.record.borrow()
    }

    pub fn is_thin(&self) -> bool {
        self.record.borrow().thin
    }

    /// Has the pool change the record, or something else of the virtual disk's.
    pub async fn change<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Pool, VirtualDiskId) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _suspension = self.suspend_grants();
        let report = self.grants().map(Grants::report).unwrap_or_default();
        self.follow(async move |pool, id| {
            pool.volume(id)?.take_report(report);
            work(pool, id).await
        })
        .await
    }

    /// The one change that comes often, and leaves grants as they are.
    pub async fn set_cache(&self, cache: Option<CacheRecord>) -> Result {
        self.follow(async |pool, id| pool.set_cache(id, cache).await).await
    }

    /// Takes up the record as `work` leaves it.
    async fn follow<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Pool, VirtualDiskId) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (id, sent) = (self.id, Arc::clone(&self.records_sent));
        let work =
            async move |pool: &Pool| Ok((work(pool, id).await, pool.record(id)?, sent.fetch_add(1, Ordering::Relaxed)));
        let (outcome, record, number) = self.link.call(work).await?;
        if number >= self.record_number.get() {
            self.record_number.set(number);
            self.record.replace(record);
        }
        outcome
    }

    async fn on_volume<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&LayeredVolume) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let id = self.id;
        self.link.call(async move |pool| work(&*pool.volume(id)?).await).await
    }

    /// Here and below, a snapshot is named by its era, and the present by none.
    pub async fn allocation_run(&self, snapshot: Option<u32>, range: Range<u64>) -> Result<AllocationRun> {
        self.on_volume(async move |volume| volume.allocation_run(snapshot, range).await).await
    }

    /// See [`LayeredVolume::overwritten`].
    pub async fn overwritten(&self, range: Range<u64>) -> Result<Vec<Range<u64>>> {
        self.on_volume(async move |volume| volume.overwritten(range).await).await
    }

    /// See [`LayeredVolume::changes`].
    pub async fn changes(
        &self,
        since: u32,
        until: Option<u32>,
        range: Range<u64>,
        most: usize,
    ) -> Result<(Vec<Range<u64>>, u64)> {
        self.on_volume(async move |volume| volume.changes(since, until, range, most).await).await
    }

    pub fn read_from<'a>(&'a self, snapshot: Option<u32>, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        let Reach::Near(volume) = &self.reach else {
            return Op::new(async move {
                let mut bytes = Buffer::zeroed(into.len());
                let read =
                    async move |volume: &LayeredVolume| volume.read(snapshot, offset, &mut bytes).await.map(|()| bytes);
                self.on_volume(read).await.map(|bytes| into.copy_from_slice(&bytes))
            });
        };
        Op::new(volume.read(snapshot, offset, into))
    }

    pub fn write_tagged<'a>(&'a self, tag: WriteTag, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        let has_parity = match &self.reach {
            Reach::Near(volume) => return Op::new(volume.write(tag, offset, from, old_data)),
            Reach::Far { has_parity, .. } => has_parity,
        };
        let (bytes, is_undefined) = (Buffer::copy_of(from), matches!(old_data, OldData::Undefined));
        let old = if let OldData::Known(old) = old_data { Some(Buffer::copy_of(old)) } else { None };
        let write = async move |volume: &LayeredVolume| {
            let unknown = if is_undefined { OldData::Undefined } else { OldData::Unknown };
            let old_data = old.as_deref().map_or(unknown, OldData::Known);
            volume.write(tag, offset, &bytes, old_data).await.map(|()| volume.has_parity())
        };
        Op::new(async { self.on_volume(write).await.map(|now| has_parity.set(now)) })
    }

    pub fn zero_tagged(&self, tag: WriteTag, range: Range<u64>) -> Op<'_> {
        Op::new(self.on_volume(async move |volume| volume.zero(tag, range).await))
    }

    /// See [`LayeredVolume::reserve`].
    #[inline]
    pub fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>> {
        match &self.reach {
            Reach::Near(volume) => volume.reserve(range, dirty_bytes),
            Reach::Far { grants, .. } if !self.is_thin() || grants.try_reserve(&range, dirty_bytes) => None,
            Reach::Far { grants, .. } => Some(Op::new(grants.ask(range, dirty_bytes))),
        }
    }

    /// See [`LayeredVolume::begin_review`].
    pub async fn begin_review(&self, thorough: bool) -> Result<Vec<u64>> {
        match &self.reach {
            Reach::Near(volume) => Ok(volume.begin_review(thorough)),
            Reach::Far { grants, .. } => grants.begin_review(thorough).await,
        }
    }

    /// See [`LayeredVolume::end_review`].
    pub async fn end_review(&self, unneeded: Vec<u64>, is_clean: bool) -> Result<bool> {
        match &self.reach {
            Reach::Near(volume) => volume.end_review(&unneeded, is_clean).await,
            Reach::Far { grants, .. } => grants.end_review(unneeded, is_clean).await,
        }
    }

    /// Why the pool does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        match &self.link {
            PoolLink::Near(pool) => pool.error(),
            PoolLink::Far { loops, .. } => loops.find(self.pool).map_or_else(Some, |pool| pool.error),
        }
    }

    pub fn needs_reopening(&self) -> bool {
        match &self.link {
            PoolLink::Near(pool) => pool.needs_reopening(),
            PoolLink::Far { loops, .. } => loops.find(self.pool).is_ok_and(|pool| pool.needs_reopening),
        }
    }
}

/// Its writes are in no snapshot.
impl Device for Pooled {
    fn size_bytes(&self) -> u64 {
        self.record.borrow().size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.read_from(None, offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_tagged(WriteTag::NEWEST, offset, from, OldData::Unknown)
    }

    fn has_parity(&self) -> bool {
        match &self.reach {
            Reach::Near(volume) => volume.has_parity(),
            Reach::Far { has_parity, .. } => has_parity.get(),
        }
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.on_volume(async |volume| volume.flush().await))
    }

    fn zero(&self, range: Range<u64>, _: ZeroMode) -> Op<'_> {
        self.zero_tagged(WriteTag::NEWEST, range)
    }
}
