//! A virtual disk's place in a pool. That pool is on this loop, or after a move perhaps on another.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{AllocationRun, Buffer, Device, Error, OldData, Op, Result, ZeroMode};
use hotblock_format::{PoolId, VirtualDiskId, VirtualDiskRecord};
use hotblock_pool::{Pool, Volume};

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
    link: PoolLink,
    /// Only on this loop.
    volume: Option<Rc<Volume>>,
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

    pub fn is_thin(&self) -> bool {
        self.record.borrow().thin
    }

    /// Has the pool change the record, or something else of the virtual disk's.
    pub async fn change(&self, work: impl AsyncFnOnce(&Pool, VirtualDiskId) -> Result + Send + 'static) -> Result {
        let id = self.id;
        let (outcome, record) = self.link.call(async move |pool| Ok((work(pool, id).await, pool.record(id)?))).await?;
        self.record.replace(record);
        outcome
    }

    pub async fn on_volume<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Volume) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let id = self.id;
        self.link.call(async move |pool| work(&*pool.volume(id)?).await).await
    }

    /// Like [`Device::allocation_run`], but it may read the map.
    pub async fn surveyed_run(&self, range: Range<u64>) -> Result<AllocationRun> {
        self.on_volume(async move |volume| volume.survey(range.start).await.map(|()| volume.allocation_run(range)))
            .await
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

impl Device for Pooled {
    fn size_bytes(&self) -> u64 {
        self.record.borrow().size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        let Some(volume) = &self.volume else {
            return Op::new(async move {
                let mut bytes = Buffer::zeroed(into.len());
                let bytes =
                    self.on_volume(async move |volume| volume.read(offset, &mut bytes).await.map(|()| bytes)).await?;
                let _: () = into.copy_from_slice(&bytes);
                Ok(())
            });
        };
        volume.read(offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_over(offset, from, OldData::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        let Some(volume) = &self.volume else {
            let bytes = Buffer::copy_of(from);
            return Op::new(self.on_volume(async move |volume| volume.write(offset, &bytes).await));
        };
        volume.write_over(offset, from, old_data)
    }

    fn has_parity(&self) -> bool {
        self.volume.as_ref().is_some_and(|volume| volume.has_parity())
    }

    fn reserve(&self, range: Range<u64>) -> Option<Op<'_>> {
        let Some(volume) = &self.volume else {
            return Some(Op::new(self.on_volume(async move |volume| match volume.reserve(range) {
                Some(reserving) => reserving.await,
                None => Ok(()),
            })));
        };
        volume.reserve(range)
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.on_volume(async |volume| volume.flush().await))
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(self.on_volume(async move |volume| volume.zero(range, zero_mode).await))
    }

    fn allocation_run(&self, range: Range<u64>) -> AllocationRun {
        let unknown = AllocationRun { bytes: range.end - range.start, is_hole: false };
        self.volume.as_ref().map_or(unknown, |volume| volume.allocation_run(range))
    }
}
