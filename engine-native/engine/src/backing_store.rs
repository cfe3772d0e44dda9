//! Where a virtual disk's data and its record live: in a pool, or on an adopted disk or an RBD image with a state file. A
//! move changes that beneath the cache and the hosts.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{AllocationRun, Counter, Device, Error, ErrorKind, OldData, Op, Result, ZeroMode};
use hotblock_cache::{Backing, RecordStore};
use hotblock_format::{AdoptedDisk, CacheOwner, CacheRecord, Limits, StateCopy, VirtualDiskRecord, WriteTag, label};
use hotblock_rt::{Doorbell, ExclusiveGuard, RwLock, SharedGuard};

use crate::adopted::Adopted;
use crate::mirroring::Mirroring;
use crate::pooled::Pooled;
use crate::rbd_store::RbdStore;
use crate::state_file::Timeout;

#[derive(Clone)]
pub(crate) enum Home {
    Pool(Rc<Pooled>),
    Adopted(Rc<Adopted>),
    Image(Rc<RbdStore>),
}

pub(crate) struct BackingStore {
    home: RefCell<Home>,
    /// An image never moves.
    image: Option<Rc<RbdStore>>,
    size_bytes: Cell<u64>,
    mirroring: RefCell<Option<Rc<Mirroring>>>,
    /// Every transfer and every change of the record is inside, so shutting it gives a moment with none under way.
    gate: RwLock,
    /// A move has failed halfway, and only a start can tell where the virtual disk is.
    halted: RefCell<Option<Error>>,
    /// Whether dirty data needs space kept for it here, or in the copy.
    pub takes_promises: Cell<bool>,
    pub has_promised: Doorbell,
    pub has_zeroed: Cell<bool>,
    /// That of new writes. The record's is ahead while a snapshot is being prepared.
    pub era: Cell<u32>,
    pub read_bytes: Counter,
    pub write_bytes: Counter,
}

impl Home {
    pub fn device(&self) -> &dyn Device {
        match self {
            Self::Pool(pooled) => &**pooled,
            Self::Adopted(adopted) => &**adopted,
            Self::Image(image) => &*image.ownership,
        }
    }

    pub fn write<'a>(&'a self, tag: WriteTag, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        match self {
            Self::Pool(pooled) => pooled.write_tagged(tag, offset, from, old_data),
            _ => self.device().write_over(offset, from, old_data),
        }
    }

    pub fn zero(&self, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        match self {
            Self::Pool(pooled) => pooled.zero_tagged(WriteTag::of_era(era), range),
            _ => self.device().zero(range, zero_mode),
        }
    }

    #[inline]
    fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>> {
        if let Self::Pool(pooled) = self { pooled.reserve(range, dirty_bytes) } else { None }
    }

    /// How a range begins. It may be cut short, and a hole may pass for data.
    pub async fn allocation_run(&self, range: Range<u64>) -> Result<AllocationRun> {
        match self {
            Self::Pool(pooled) => pooled.allocation_run(None, range).await,
            _ => Ok(AllocationRun { bytes: range.end - range.start, is_hole: false }),
        }
    }

    pub fn record(&self) -> VirtualDiskRecord {
        match self {
            Self::Pool(pooled) => pooled.record(),
            Self::Adopted(adopted) => adopted.record(),
            Self::Image(image) => image.record(),
        }
    }

    async fn update(&self, edit: impl FnOnce(&mut VirtualDiskRecord) + Send + 'static) -> Result {
        match self {
            Self::Pool(pooled) => pooled.change(async |pool, id| pool.update(id, edit).await).await,
            Self::Adopted(adopted) => adopted.update(Timeout::Long, edit).await,
            Self::Image(image) => image.update(edit).await,
        }
    }

    /// For the steps of a move, which a full label must not refuse.
    pub async fn note_move(&self, edit: impl FnOnce(&mut VirtualDiskRecord) + Send + 'static) -> Result {
        match self {
            Self::Pool(pooled) => pooled.change(async |pool, id| pool.note_move(id, edit).await).await,
            _ => self.update(edit).await,
        }
    }

    /// Nothing is written after this.
    pub async fn close(&self) {
        match self {
            Self::Pool(pooled) => pooled.detach().await,
            Self::Adopted(adopted) => adopted.close().await,
            Self::Image(image) => image.close().await,
        }
    }
}

impl BackingStore {
    pub fn new(home: Home) -> Self {
        let (mirroring, gate, halted, has_promised, has_zeroed, read_bytes, write_bytes) = Default::default();
        Self {
            image: if let Home::Image(image) = &home { Some(Rc::clone(image)) } else { None },
            size_bytes: Cell::new(home.device().size_bytes()),
            takes_promises: Cell::new(home.record().thin),
            era: Cell::new(home.record().era()),
            home: RefCell::new(home),
            mirroring,
            gate,
            halted,
            has_promised,
            has_zeroed,
            read_bytes,
            write_bytes,
        }
    }

    pub fn home(&self) -> Home {
        self.home.borrow().clone()
    }

    #[inline]
    pub fn image(&self) -> Option<&RbdStore> {
        self.image.as_deref()
    }

    pub fn adopted(&self) -> Option<Rc<Adopted>> {
        if let Home::Adopted(adopted) = &*self.home.borrow() { Some(Rc::clone(adopted)) } else { None }
    }

    pub fn pooled(&self) -> Option<Rc<Pooled>> {
        if let Home::Pool(pooled) = &*self.home.borrow() { Some(Rc::clone(pooled)) } else { None }
    }

    pub fn mirroring(&self) -> Option<Rc<Mirroring>> {
        self.mirroring.borrow().clone()
    }

    pub fn is_exclusive(&self) -> bool {
        match &*self.home.borrow() {
            Home::Pool(_) => true,
            Home::Adopted(adopted) => adopted.is_exclusive,
            Home::Image(image) => image.is_exclusive,
        }
    }

    pub fn record(&self) -> VirtualDiskRecord {
        self.home.borrow().record()
    }

    /// Lets what is under way end, and holds the rest back.
    pub async fn shut(&self) -> ExclusiveGuard<'_> {
        self.gate.lock_exclusive().await
    }

    /// While it is shut.
    pub fn rehouse(&self, _shut: &ExclusiveGuard, home: Home, mirroring: Option<Rc<Mirroring>>) {
        self.takes_promises.set(home.record().thin || mirroring.as_ref().is_some_and(|it| it.target.is_thin()));
        self.home.replace(home);
        self.mirroring.replace(mirroring);
        self.has_promised.ring();
    }

    /// Its cache then takes no more dirty data either.
    pub fn halt(&self, why: Error) {
        self.halted.borrow_mut().get_or_insert(why);
        self.takes_promises.set(true);
    }

    pub fn is_halted(&self) -> bool {
        self.halted.borrow().is_some()
    }

    #[inline]
    async fn enter(&self) -> Result<(SharedGuard<'_>, Home)> {
        let inside = self.gate.lock_shared().await;
        self.halted.borrow().clone().map_or(Ok(()), Err).map(|()| (inside, self.home()))
    }

    /// The same for hosts' data, with the copy that is being made.
    #[inline]
    async fn enter_for_host(&self) -> Result<(SharedGuard<'_>, Home, Option<Rc<Mirroring>>)> {
        let (inside, home) = self.enter().await?;
        Ok((inside, home, self.mirroring().inspect(|mirroring| mirroring.pace.note_host())))
    }

    pub fn refuse_if_moving(&self) -> Result {
        self.mirroring().map_or(Ok(()), |_| Err(ErrorKind::AlreadyExists.because("the virtual disk is being moved")))
    }

    pub async fn grow(&self, size_bytes: u64) -> Result {
        self.refuse_if_moving()?;
        let (_inside, home) = self.enter().await?;
        let outcome = match &home {
            Home::Pool(pooled) => {
                pooled.change(async move |pool, id| pool.grow_virtual_disk(id, size_bytes).await).await
            }
            Home::Adopted(adopted) => adopted.grow(size_bytes).await,
            Home::Image(image) => image.grow(size_bytes).await,
        };
        self.size_bytes.set(home.device().size_bytes());
        outcome
    }

    pub async fn rename(&self, name: String) -> Result {
        let (_inside, home) = self.enter().await?;
        home.update(|record| record.name = name).await
    }

    pub async fn set_limits(&self, limits: Limits) -> Result {
        let (_inside, home) = self.enter().await?;
        home.update(move |record| record.limits = limits).await
    }

    pub async fn set_reservations(&self, text: String) -> Result {
        if label::encoded_bytes(&text) > VirtualDiskRecord::MOST_RESERVATION_BYTES {
            return Err(ErrorKind::NotEnoughSpace.because("a virtual disk's reservations may take 48 KiB"));
        }
        let (_inside, home) = self.enter().await?;
        home.update(|record| record.reservations = text).await
    }

    /// Why the hard disks do not serve, if they do not.
    pub fn error(&self) -> Option<Error> {
        self.halted.borrow().clone().or_else(|| match &*self.home.borrow() {
            Home::Pool(pooled) => pooled.error(),
            Home::Adopted(adopted) => adopted.disk.error(),
            Home::Image(image) => image.error(),
        })
    }

    pub fn needs_reopening(&self) -> bool {
        self.is_halted()
            || match &*self.home.borrow() {
                Home::Pool(pooled) => pooled.needs_reopening(),
                Home::Adopted(adopted) => adopted.disk.is_broken(),
                Home::Image(image) => image.ownership.loss().is_some(),
            }
    }

    pub async fn allocation_run(&self, range: Range<u64>) -> Result<AllocationRun> {
        let (_inside, home) = self.enter().await?;
        home.allocation_run(range).await
    }

    /// For what only a virtual disk in a pool has.
    pub fn require_pooled(&self) -> Result<Rc<Pooled>> {
        self.halted.borrow().clone().map_or(Ok(()), Err)?;
        self.pooled().ok_or_else(|| ErrorKind::NotSupported.because("only a virtual disk in a pool can have snapshots"))
    }

    /// Changes the record of a virtual disk in a pool.
    pub async fn update_pooled(&self, edit: impl FnOnce(&mut VirtualDiskRecord) + Send + 'static) -> Result {
        let (_inside, home) = self.enter().await?;
        self.require_pooled()?;
        home.update(edit).await
    }

    /// Whether the space is sure at once. If not, it must be asked for again.
    #[inline]
    fn reserves_at_once(&self, range: Range<u64>, dirty_bytes: u64) -> bool {
        !self.is_halted()
            && self.mirroring.borrow().is_none()
            && self.home.borrow().reserve(range, dirty_bytes).is_none()
    }
}

impl Backing for BackingStore {
    #[inline]
    fn era(&self) -> u32 {
        self.era.get()
    }

    fn write_tagged<'a>(&'a self, tag: WriteTag, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        self.write_bytes.add(from.len() as u64);
        Op::new(async move {
            let (_inside, home, mirroring) = self.enter_for_host().await?;
            match mirroring {
                Some(mirroring) => Box::pin(mirroring.write(&home, tag, offset, from, old_data)).await,
                None => home.write(tag, offset, from, old_data).await,
            }
        })
    }

    fn zero_in(&self, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let (_inside, home, mirroring) = self.enter_for_host().await?;
            let outcome = match mirroring {
                Some(mirroring) => mirroring.zero(&home, era, range, zero_mode).await,
                None => home.zero(era, range, zero_mode).await,
            };
            self.has_zeroed.set(true);
            outcome
        })
    }

    #[inline]
    fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>> {
        if !self.takes_promises.get() {
            return None;
        }
        self.has_promised.ring();
        (!self.reserves_at_once(range.clone(), dirty_bytes)).then(|| {
            Op::new(async move {
                let (_inside, home) = self.enter().await?;
                if let Some(mirroring) = self.mirroring() {
                    mirroring.reserve(range.clone(), dirty_bytes).await;
                }
                let Some(reserving) = home.reserve(range, dirty_bytes) else { return Ok(()) };
                reserving.await
            })
        })
    }
}

impl Device for BackingStore {
    #[inline]
    fn size_bytes(&self) -> u64 {
        self.image().map_or(self.size_bytes.get(), |image| image.ownership.size_bytes())
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.read_bytes.add(into.len() as u64);
        Op::new(async move {
            let (_inside, home, _) = self.enter_for_host().await?;
            home.device().read(offset, into).await
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_tagged(WriteTag::of_era(self.era()), offset, from, OldData::Unknown)
    }

    fn has_parity(&self) -> bool {
        self.home.borrow().device().has_parity()
    }

    /// The copy is flushed before it counts.
    fn flush(&self) -> Op<'_> {
        Op::new(async move {
            let (_inside, home) = self.enter().await?;
            home.device().flush().await
        })
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        self.zero_in(self.era(), range, zero_mode)
    }
}

impl RecordStore for BackingStore {
    fn save(&self, cache: Option<CacheRecord>) -> Op<'_> {
        Op::new(async move {
            let (_inside, home) = self.enter().await?;
            match home {
                Home::Pool(pooled) => pooled.set_cache(cache).await,
                Home::Adopted(adopted) => adopted.save_cache(cache).await,
                Home::Image(image) => image.update(|record| record.cache = cache).await,
            }
        })
    }

    fn await_round(&self) -> Op<'_> {
        Op::new(async move {
            if let Some(pooled) = self.pooled() {
                hotblock_rt::sleep(pooled.link.call(async |pool| Ok(pool.until_next_round())).await?).await;
            }
            Ok(())
        })
    }

    fn owner(&self) -> CacheOwner {
        let VirtualDiskRecord { id, name, size_bytes, .. } = self.record();
        let adopted = self.adopted().map(|adopted| AdoptedDisk { path: adopted.disk.path().into(), size_bytes });
        CacheOwner { virtual_disk: id, name, adopted }
    }

    fn copy(&self) -> Option<StateCopy> {
        self.adopted().map(|adopted| adopted.copy())
    }

    #[inline]
    fn is_apart(&self) -> bool {
        matches!(*self.home.borrow(), Home::Adopted(_))
    }
}
