//! An open virtual disk: checks hosts' requests, counts them, and passes them to its cache or its backing store.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{
    AllocationRun, Buffer, Counter, Device, Error, ErrorKind, MIB, Op, Pages, Platform, Result, SECTOR_BYTES,
    SharedPages, ZeroMode,
};
use hotblock_cache::{Backing, Cache, Counters, DiskProfile, Durability, Environment, RecordStore};
use hotblock_fair::{Admission, Rounds};
use hotblock_format::{VirtualDiskId, VirtualDiskRecord};
use hotblock_policy::Access;
use hotblock_rt::{BoxFuture, RangeGuard, RangeLock, RwLock, Semaphore, Tasks, catch_panic};
use hotblock_shared::Tenancy;

use crate::backing_store::BackingStore;
use crate::changes::Watch;
use crate::clones::OriginLink;
use crate::eras::Eras;
use crate::heat::Heat;
use crate::overwritten::Overwritten;
use crate::protocol::{HeatMap, Statistics, Totals};
use crate::rbd_store::RbdStore;
use crate::rollback::Rollback;
use crate::sample::Sample;
use crate::traffic::Traffic;
use crate::{promises, status};

pub const LARGEST_TRANSFER_BYTES: u64 = 32 * MIB;
/// Bounds the time that one question about holes keeps the loop.
pub(crate) const LONGEST_RUN_BYTES: u64 = 4096 * MIB;

pub enum Request<'a> {
    /// If it fails and the pages [are lost](Pages::is_lost), an SSD that hung has kept them. Ask again, with others.
    Read {
        offset: u64,
        into: &'a mut Pages,
    },
    Write {
        offset: u64,
        from: SharedPages,
    },
    Flush,
    /// Zeroes the range if that is cheap, and otherwise leaves it as it is.
    Discard {
        offset: u64,
        bytes: u64,
    },
    Zero {
        offset: u64,
        bytes: u64,
        zero_mode: ZeroMode,
    },
    /// Writes `new` if the disk holds `expected`, with no other change between. If not, `new` gets what it holds.
    CompareAndWrite {
        offset: u64,
        expected: &'a [u8],
        new: &'a mut [u8],
    },
    Map {
        offset: u64,
        bytes: u64,
        into: &'a mut AllocationRun,
    },
}

impl Request<'_> {
    #[inline]
    fn is_change(&self) -> bool {
        !matches!(self, Self::Read { .. } | Self::Flush | Self::Map { .. })
    }
}

/// Who asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Client {
    Host,
    /// It brings a replica up to date.
    Receiver,
}

pub struct VirtualDisk {
    pub(crate) id: VirtualDiskId,
    pub(crate) handle: u32,
    pub(crate) store: Rc<BackingStore>,
    pub(crate) env: Environment,
    cache: RefCell<Option<Rc<Cache>>>,
    pub(crate) tenancy: RefCell<Option<Rc<Tenancy>>>,
    pub(crate) origin: RefCell<Option<Rc<OriginLink>>>,
    pub(crate) overwritten: Overwritten,
    pub(crate) admission: Admission,
    /// Every request is inside, so shutting it gives a moment with none in flight.
    pub(crate) requests: RwLock,
    /// Whose requests reach its present state. Nobody's during a rollback.
    pub(crate) client: Cell<Option<Client>>,
    pub(crate) eras: Eras,
    pub(crate) rollback: Rollback,
    /// Overlapping changes take turns in the order that they came, so a host's abandoned write never lands on its retry.
    changes: RangeLock,
    /// Held by a move, from its first step to its last.
    pub(crate) moving: Semaphore,
    pub(crate) is_move_cancelled: Cell<bool>,
    /// Its promises are not reviewed while they are being made anew.
    pub(crate) reshaping: Semaphore,
    pub(crate) tasks: Rc<Tasks>,
    /// Why no request is served any more.
    stopped: RefCell<Option<Error>>,
    pub(crate) reads: RefCell<Traffic>,
    pub(crate) writes: RefCell<Traffic>,
    pub(crate) heat: RefCell<Heat>,
    pub(crate) sample: Rc<Sample>,
    pub(crate) failed_requests: Counter,
    /// As [`VirtualDisk::set_conditions`] was last told.
    pub(crate) conditions: Cell<Option<(bool, Option<u64>)>>,
    pub(crate) watch: Watch,
}

#[inline]
async fn flush_if(wanted: bool, device: &dyn Device) -> Result {
    if wanted { device.flush().await } else { Ok(()) }
}

pub(crate) fn client_of(record: &VirtualDiskRecord) -> Option<Client> {
    let is_rolling_back = record.history.as_ref().is_some_and(|history| history.rolling_back_to.is_some());
    (!is_rolling_back).then_some(if record.replica.is_empty() { Client::Host } else { Client::Receiver })
}

/// Checks that a request is in whole sectors, and within that size.
pub(crate) fn checked_range(offset: u64, bytes: u64, size_bytes: u64) -> Result<Range<u64>> {
    if !(offset | bytes).is_multiple_of(SECTOR_BYTES) {
        return Err(ErrorKind::InvalidRequest.because("the request is not in whole sectors"));
    }
    let end = offset.checked_add(bytes).filter(|&end| end <= size_bytes);
    Ok(offset..end.ok_or_else(|| ErrorKind::OutOfRange.because("the request reaches past the disk's end"))?)
}

impl VirtualDisk {
    pub(crate) fn new(handle: u32, store: BackingStore, platform: Rc<dyn Platform>, rounds: &Rc<Rounds>) -> Rc<Self> {
        let (record, store) = (store.record(), Rc::new(store));
        let env = Environment {
            is_exclusive: store.is_exclusive(),
            backing: Rc::clone(&store) as Rc<dyn Backing>,
            record_store: Rc::clone(&store) as Rc<dyn RecordStore>,
            platform,
            counters: Counters::default(),
            disk_profile: Rc::new(DiskProfile::new(store.image().is_none())),
        };
        Rc::new(Self {
            id: record.id,
            handle,
            store,
            env,
            cache: RefCell::new(None),
            tenancy: RefCell::new(None),
            origin: RefCell::new(None),
            overwritten: Overwritten::new(record.origin().is_some()),
            admission: Admission::new(rounds, record.limits),
            requests: RwLock::default(),
            client: Cell::new(client_of(&record)),
            eras: Eras::new(record.era()),
            rollback: Rollback::default(),
            changes: RangeLock::default(),
            moving: Semaphore::default(),
            is_move_cancelled: Cell::new(false),
            reshaping: Semaphore::default(),
            tasks: Rc::default(),
            stopped: RefCell::new(None),
            reads: RefCell::new(Traffic::new()),
            writes: RefCell::new(Traffic::new()),
            sample: Rc::default(),
            heat: RefCell::new(Heat::new()),
            failed_requests: Counter::default(),
            conditions: Cell::new(None),
            watch: Watch::default(),
        })
    }

    /// Once its dirty data has its promises.
    pub(crate) fn start_tasks(self: &Rc<Self>) {
        self.start_settling();
        self.resume_rollback();
        self.store.has_promised.ring();
        self.tasks.spawn(promises::review(Rc::downgrade(self), Rc::clone(&self.store), Rc::clone(&self.tasks)));
    }

    /// For a new cache. A move may have made it exclusive.
    pub(crate) fn environment(&self) -> Environment {
        Environment { is_exclusive: self.store.is_exclusive(), ..self.env.clone() }
    }

    pub(crate) fn set_conditions(&self, seeks: bool, rated_bytes_per_day: Option<u64>) {
        self.conditions.set(Some((seeks, rated_bytes_per_day)));
        self.env.disk_profile.set(seeks, rated_bytes_per_day);
    }

    pub fn size_bytes(&self) -> u64 {
        self.store.size_bytes()
    }

    /// Said of a batch of requests before any is served, it lets their lookups wait for memory together.
    #[inline]
    pub fn anticipate(&self, offsets: impl Iterator<Item = u64> + Clone) {
        // After a panic the index may be in any state.
        if let Some(cache) = &*self.cache.borrow()
            && self.stopped().is_none()
        {
            cache.anticipate(offsets);
        }
    }

    /// With `durable`, a change is flushed before it completes. A panic takes this virtual disk offline.
    pub fn serve<'a>(&'a self, request: Request<'a>, durable: bool) -> impl Future<Output = Result> {
        self.serve_for(Client::Host, request, durable)
    }

    pub(crate) async fn serve_for(&self, client: Client, request: Request<'_>, durable: bool) -> Result {
        if let Some(bytes) = request.admitted_bytes().filter(|_| client == Client::Host)
            && !self.admission.admits_at_once(bytes)
        {
            BoxFuture::new(self.admission.wait(bytes)).await;
        }
        let result = match self.store.image() {
            None => catch_panic(pin!(self.carry_out(client, request, durable))).await,
            Some(image) => catch_panic(Op::new(self.carry_out_under_lease(image, request, durable))).await,
        };
        let result = result.unwrap_or_else(|panic| Err(self.halt(&panic)));
        self.watch.note_activity();
        let is_an_answer = |error: &Error| {
            matches!(error.kind, ErrorKind::NotSupported | ErrorKind::Miscompare | ErrorKind::Cancelled)
        };
        result.inspect_err(|error| self.failed_requests.add((!is_an_answer(error)).into()))
    }

    async fn carry_out_under_lease(&self, image: &RbdStore, request: Request<'_>, durable: bool) -> Result {
        let await_lease =
            async || if image.ownership.has_lease() { Ok(()) } else { image.ownership.await_lease().await };
        await_lease().await?;
        let result = self.carry_out(Client::Host, request, durable).await;
        // The lease may have run out, and the image passed to another appliance, while the SSD was being read.
        await_lease().await.and(result)
    }

    #[cold]
    fn halt(&self, panic: &str) -> Error {
        let error = self.stopped.borrow_mut().get_or_insert(ErrorKind::panicked(panic)).clone();
        self.cache().inspect(|cache| cache.halt(error.clone()));
        error
    }

    /// Each kind of request has a future of its own, so that a hit does not pay for the size of the others'.
    #[inline]
    async fn carry_out(&self, client: Client, request: Request<'_>, durable: bool) -> Result {
        let started = hotblock_rt::now();
        let _shared = self.requests.lock_shared().await;
        self.stopped().map_or(Ok(()), Err)?;
        if self.client.get() != Some(client) {
            return Op::new(self.serve_apart(client, request)).await;
        }
        let _change = if request.is_change() { Some(self.eras.begin_change(&self.store).await) } else { None };
        let cache = self.cache();
        let device: &dyn Device = cache.as_deref().map_or(&*self.store, |cache| cache);
        let (traffic, bytes) = match request {
            Request::Read { offset, into } => {
                let range = self.range(offset, into.len() as u64)?;
                if !range.is_empty() {
                    self.observe(Access::Read, offset, into.len(), started);
                    let is_served = match self.origin_for(cache.as_deref(), &range).zip(cache.as_deref()) {
                        Some((origin, cache)) => BoxFuture::new(self.read_origin(&origin, cache, offset, into)).await?,
                        None => false,
                    };
                    if !is_served {
                        self.observe_demand(Access::Read, &range);
                        match device.read_pages(offset, into).await {
                            Err(error) if into.is_lost() => return Err(ErrorKind::Cancelled.because(error)),
                            result => result?,
                        }
                    }
                }
                (&self.reads, into.len())
            }
            Request::Write { offset, from } => {
                Op::new(self.write(cache.as_deref(), device, offset, &from, durable)).await?;
                (&self.writes, from.len())
            }
            Request::CompareAndWrite { offset, expected, new } => {
                Op::new(self.compare_and_write(device, offset, expected, new)).await?;
                flush_if(durable, device).await?;
                (&self.writes, new.len())
            }
            Request::Flush => return device.flush().await,
            Request::Discard { offset, bytes } => {
                return match Op::new(self.zero(device, offset, bytes, ZeroMode::Cheap)).await {
                    Err(error) if error.kind != ErrorKind::NotSupported => Err(error),
                    _ => flush_if(durable, device).await,
                };
            }
            Request::Zero { offset, bytes, zero_mode } => {
                Op::new(self.zero(device, offset, bytes, zero_mode)).await?;
                return flush_if(durable, device).await;
            }
            Request::Map { offset, bytes, into } => {
                let range = self.range(offset, bytes.min(LONGEST_RUN_BYTES))?;
                let below = Box::pin(self.store.allocation_run(range.clone()));
                *into = match &cache {
                    _ if range.is_empty() => AllocationRun::default(),
                    Some(cache) => Box::pin(cache.allocation_run(range, below)).await?,
                    None => below.await?,
                };
                return Ok(());
            }
        };
        traffic.borrow_mut().record(bytes as u64, self.env.platform.now().saturating_sub(started));
        Ok(())
    }

    async fn write(
        &self,
        cache: Option<&Cache>,
        device: &dyn Device,
        offset: u64,
        from: &SharedPages,
        mut durable: bool,
    ) -> Result {
        let range = self.range(offset, from.len() as u64)?;
        if !range.is_empty() {
            self.observe(Access::Write, offset, from.len(), hotblock_rt::now());
            self.observe_demand(Access::Write, &range);
            let _turn = self.begin_change(range).await;
            match cache {
                Some(cache) => durable &= cache.write_shared(offset, from, durable).await? == Durability::NeedsFlush,
                None => device.write(offset, from).await?,
            }
        }
        flush_if(durable, device).await
    }

    #[inline]
    fn observe(&self, access: Access, offset: u64, bytes: usize, now: Duration) {
        self.heat.borrow_mut().record(access, offset, now);
        let request = offset..offset + (bytes as u64).min(LARGEST_TRANSFER_BYTES);
        self.sample.record(access, &request, now);
    }

    #[inline]
    fn observe_demand(&self, access: Access, request: &Range<u64>) {
        self.tenancy.borrow().iter().for_each(|tenancy| tenancy.observe(access, request));
    }

    async fn zero(&self, device: &dyn Device, offset: u64, bytes: u64, zero_mode: ZeroMode) -> Result {
        let range = self.range(offset, bytes)?;
        if range.is_empty() {
            return Ok(());
        }
        let _turn = self.begin_change(range.clone()).await;
        device.zero(range, zero_mode).await
    }

    async fn compare_and_write(&self, device: &dyn Device, offset: u64, expected: &[u8], new: &mut [u8]) -> Result {
        let range = self.range(offset, new.len() as u64)?;
        if range.is_empty() {
            return Ok(());
        }
        let (_turn, mut held) = (self.begin_change(range).await, Buffer::zeroed(new.len()));
        self.reads.borrow_mut().bytes += held.len() as u64;
        device.read(offset, &mut held).await?;
        if *held != *expected {
            new.copy_from_slice(&held);
            return Err(ErrorKind::Miscompare.because("the disk holds something else"));
        }
        device.write(offset, new).await
    }

    #[inline]
    fn begin_change(&self, range: Range<u64>) -> impl Future<Output = RangeGuard<'_>> {
        self.overwritten.note(&range);
        self.changes.lock(range)
    }

    fn range(&self, offset: u64, bytes: u64) -> Result<Range<u64>> {
        checked_range(offset, bytes, self.size_bytes())
    }

    /// Why requests are refused, if they are.
    #[inline]
    pub(crate) fn stopped(&self) -> Option<Error> {
        self.stopped.borrow().clone().or_else(|| self.cache.borrow().as_ref()?.check_running().err())
    }

    #[inline]
    pub(crate) fn cache(&self) -> Option<Rc<Cache>> {
        self.cache.borrow().clone()
    }

    /// A host waits for this, so it passes as a request does, and not behind a drain.
    pub(crate) async fn set_reservations(&self, text: String) -> Result {
        let _shared = self.requests.lock_shared().await;
        self.stopped.borrow().clone().map_or(Ok(()), Err)?;
        self.store.set_reservations(text).await?;
        self.copy_state().await;
        Ok(())
    }

    /// Brings what an adopted disk's SSDs keep of its state file up to date.
    pub(crate) async fn copy_state(&self) {
        if let Some(cache) = self.cache().filter(|_| self.store.adopted().is_some()) {
            cache.relabel().await;
        }
    }

    /// Swaps caches between requests, so that no write passes a cache by, and ends the old one's work.
    pub(crate) async fn replace_cache(&self, cache: Option<Rc<Cache>>) {
        let exclusive = self.requests.lock_exclusive().await;
        let old = self.cache.replace(cache);
        drop(exclusive);
        if let Some(old) = old {
            old.stop().await;
        }
    }

    /// Lets the requests in flight end, refuses later ones, and flushes.
    pub(crate) async fn close(&self) {
        self.admission.lift().await;
        self.stopped.borrow_mut().get_or_insert(ErrorKind::Offline.because("the virtual disk is closed"));
        self.end_move().await;
        self.tasks.stop().await;
        self.eras.await_rest().await;
        let exclusive = self.requests.lock_exclusive().await;
        self.sample.begin_closing();
        self.leave_origin(false).await;
        if let Some(tenancy) = self.tenancy() {
            tenancy.stop().await;
        }
        if let Some(adopted) = self.store.adopted() {
            adopted.stop().await;
            self.copy_state().await;
        }
        // A failure here is no worse than a power cut: no host was told that this data is safe.
        if let Some(cache) = self.cache.take() {
            let _ = cache.close().await;
        }
        drop(exclusive);
        if let Some(tenancy) = self.tenancy.take() {
            tenancy.close().await;
        }
        let _ = self.store.flush().await;
        self.store.home().close().await;
        if let Some(mirroring) = self.store.mirroring() {
            mirroring.target.detach().await;
        }
        self.sample.closed().await;
    }

    pub(crate) fn heat_map(&self) -> HeatMap {
        self.heat.borrow_mut().map(self.size_bytes(), self.cache().as_deref())
    }

    pub(crate) fn forgone_hit_ratio(&self) -> f64 {
        (self.env.counters.forgone_hit_bytes.get() as f64 / self.reads.borrow().bytes.max(1) as f64).min(1.0)
    }

    pub(crate) fn totals(&self) -> Totals {
        let (reads, writes) = (self.reads.borrow(), self.writes.borrow());
        let usage = self.cache().map(|cache| cache.usage()).unwrap_or_default();
        Totals {
            id: self.id,
            handle: self.handle,
            read_requests: reads.requests(),
            write_requests: writes.requests(),
            read_bytes: reads.bytes,
            read_hit_bytes: self.env.counters.read_hit_bytes.get(),
            write_bytes: writes.bytes,
            read_micros: reads.total_micros(),
            write_micros: writes.total_micros(),
            capacity_bytes: usage.capacity_bytes,
            cached_bytes: usage.cached_bytes,
            dirty_bytes: usage.dirty_bytes,
        }
    }

    pub(crate) fn statistics(&self) -> Statistics {
        let (reads, writes, counters) = (self.reads.borrow(), self.writes.borrow(), &self.env.counters);
        let usage = self.cache().map(|cache| cache.usage()).unwrap_or_default();
        Statistics {
            read_requests: reads.requests(),
            write_requests: writes.requests(),
            read_bytes: reads.bytes,
            read_hit_bytes: counters.read_hit_bytes.get(),
            write_bytes: writes.bytes,
            backing_read_bytes: self.store.read_bytes.get(),
            backing_write_bytes: self.store.write_bytes.get(),
            ssd_write_bytes: counters.ssd_write_bytes.get(),
            checksum_errors: counters.checksum_errors.get(),
            failed_requests: self.failed_requests.get(),
            capacity_bytes: usage.capacity_bytes,
            cached_bytes: usage.cached_bytes,
            dirty_bytes: (!self.cache().is_some_and(|cache| cache.has_loss() && status::is_offline(&cache)))
                .then_some(usage.dirty_bytes),
            populating_bytes: usage.populating_bytes,
            read_latency: reads.latency(),
            write_latency: writes.latency(),
            prefetch_hit_bytes: counters.prefetch_hit_bytes.get().min(counters.read_hit_bytes.get()),
            forgone_hit_bytes: counters.forgone_hit_bytes.get(),
            warmed_bytes: counters.warmed_bytes.get(),
            limit_wait_micros: self.admission.limit_wait_micros.get(),
        }
    }
}
