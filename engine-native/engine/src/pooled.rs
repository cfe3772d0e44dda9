//! A virtual disk's place in a pool. That pool is on this loop, or after a move perhaps on another.

use std::cell::{Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{AllocationRun, Buffer, Device, Error, OldData, Op, Result, ZeroMode};
use hotblock_format::{PoolId, VirtualDiskId, VirtualDiskRecord, WriteTag};
use hotblock_pool::{LayeredVolume, Pool};

use crate::Engine;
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
        let (there, here) = (self.loops.find(pool)?.0, Arc::clone(self.mailbox()));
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
                there.ask(here, async move |engine: Rc<Engine>| work(&*engine.pool_or_closing(pool)?).await).await
            }
        }
    }
}

/// It has the virtual disk to itself until it is detached.
pub(crate) struct Pooled {
    pub pool: PoolId,
    pub id: VirtualDiskId,
    pub link: PoolLink,
    /// Only on this loop.
    volume: Option<Rc<LayeredVolume>>,
    /// As of its own last change, which is all that it needs to know.
    record: RefCell<VirtualDiskRecord>,
}

impl Pooled {
    pub async fn attach(link: PoolLink, id: VirtualDiskId) -> Result<Rc<Self>> {
        let (pool, record) = link
            .call(async move |pool| pool.attach(id).and(pool.record(id)).map(|record| (pool.catalog().id, record)))
            .await?;
        let volume = if let PoolLink::Near(pool) = &link { Some(pool.volume(id)?) } else { None };
        Ok(Rc::new(Self { pool, id, link, volume, record: RefCell::new(record) }))
    }

    /// A pool that has closed needs no telling.
    pub async fn detach(&self) {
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
        let id = self.id;
        let (outcome, record) = self.link.call(async move |pool| Ok((work(pool, id).await, pool.record(id)?))).await?;
        self.record.replace(record);
        outcome
    }

    pub async fn on_volume<T: Send + 'static>(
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
        let Some(volume) = &self.volume else {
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
        let Some(volume) = &self.volume else {
            let bytes = Buffer::copy_of(from);
            return Op::new(
                self.on_volume(async move |volume| volume.write(tag, offset, &bytes, OldData::Unknown).await),
            );
        };
        Op::new(volume.write(tag, offset, from, old_data))
    }

    pub fn zero_tagged(&self, tag: WriteTag, range: Range<u64>) -> Op<'_> {
        Op::new(self.on_volume(async move |volume| volume.zero(tag, range).await))
    }

    /// See [`LayeredVolume::reserve`].
    #[inline]
    pub fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>> {
        let Some(volume) = &self.volume else {
            return Some(Op::new(self.on_volume(async move |volume| match volume.reserve(range, dirty_bytes) {
                Some(reserving) => reserving.await,
                None => Ok(()),
            })));
        };
        volume.reserve(range, dirty_bytes)
    }

    /// Why the pool does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        match &self.link {
            PoolLink::Near(pool) => pool.error(),
            PoolLink::Far { loops, .. } => loops.find(self.pool).map_or_else(Some, |(_, error)| error),
        }
    }

    /// One on another loop closes the virtual disk when it is closed itself.
    pub fn needs_reopening(&self) -> bool {
        matches!(&self.link, PoolLink::Near(pool) if pool.needs_reopening())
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
        self.volume.as_ref().is_some_and(|volume| volume.has_parity())
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.on_volume(async |volume| volume.flush().await))
    }

    fn zero(&self, range: Range<u64>, _: ZeroMode) -> Op<'_> {
        self.zero_tagged(WriteTag::NEWEST, range)
    }
}
