//! What all parts of a cache know: whose it is, its settings, and whether it runs.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Counter, Device, Error, ErrorKind, OldData, Op, Platform, Result, ZeroMode};
use hotblock_format::{CacheId, CacheOwner, CacheRecord, CacheSettings, Geometry, GroupId, StateCopy, WriteTag};
use hotblock_policy::{Policy, Wear, WearBudget};
use hotblock_rt::{Signal, Tasks};

use crate::DiskProfile;

/// The hard disks. Their plain writes belong to the present era.
pub trait Backing: Device {
    /// Rises with each snapshot.
    fn era(&self) -> u32;

    fn write_tagged<'a>(&'a self, tag: WriteTag, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a>;

    fn zero_in(&self, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_>;

    /// Makes sure that the range can be written back, even after a crash, if at most that much is dirty with it. Nothing if
    /// it is sure to.
    fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>>;
}

/// The virtual disk's label, which says what cache it has.
pub trait RecordStore {
    /// Durably replaces the record.
    fn save(&self, record: Option<CacheRecord>) -> Op<'_>;

    /// Comes before a save that nobody waits for, so that it can share its write with other caches' saves.
    fn await_round(&self) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    /// Whose it is.
    fn owner(&self) -> CacheOwner;

    /// What the SSDs' labels keep of it, in case it is lost.
    fn copy(&self) -> Option<StateCopy> {
        None
    }

    /// Whether it can fail while the hard disks work. It then hears of dirty data first, so that a write can still
    /// pass the cache by.
    fn is_apart(&self) -> bool {
        false
    }
}

/// A virtual disk's totals, which outlast its caches.
#[derive(Clone, Default)]
pub struct Counters {
    pub read_hit_bytes: Counter,
    pub prefetch_hit_bytes: Counter,
    /// About how much more would have hit, but for the wear budget.
    pub forgone_hit_bytes: Counter,
    pub warmed_bytes: Counter,
    pub ssd_write_bytes: Counter,
    pub checksum_errors: Counter,
}

/// What a virtual disk gives each of its caches.
#[derive(Clone)]
pub struct Environment {
    /// Whether nothing else ever writes to the hard disks.
    pub is_exclusive: bool,
    pub backing: Rc<dyn Backing>,
    pub record_store: Rc<dyn RecordStore>,
    pub platform: Rc<dyn Platform>,
    pub counters: Counters,
    pub disk_profile: Rc<DiskProfile>,
}

/// Why a cache has stopped serving.
struct Loss {
    error: Error,
    groups: Vec<GroupId>,
}

pub(crate) struct Context {
    pub id: CacheId,
    pub geometry: Geometry,
    pub env: Environment,
    pub tasks: Rc<Tasks>,
    settings: Cell<CacheSettings>,
    loss: RefCell<Option<Loss>>,
    is_loading: Cell<bool>,
    /// Why the load cannot end for now.
    load_trouble: RefCell<Option<Error>>,
    is_closing: Cell<bool>,
    changed: Signal,
    budget: Cell<Option<WearBudget>>,
}

impl Context {
    pub fn new(id: CacheId, settings: CacheSettings, env: Environment, is_loading: bool) -> Result<Self> {
        let (tasks, loss, load_trouble, is_closing, changed, budget) = Default::default();
        // Older records have the size that a share had last.
        let settings =
            CacheSettings { size_bytes: settings.size_bytes.filter(|_| settings.share.is_none()), ..settings };
        let (geometry, settings, is_loading) = (settings.geometry()?, Cell::new(settings), Cell::new(is_loading));
        Ok(Self { id, geometry, env, tasks, settings, loss, is_loading, load_trouble, is_closing, changed, budget })
    }

    #[inline]
    pub fn settings(&self) -> CacheSettings {
        self.settings.get()
    }

    /// Whether it lies in a shared cache.
    pub fn is_tenant(&self) -> bool {
        self.settings().share.is_some()
    }

    /// They have the same geometry. A budget that is stated anew starts afresh.
    pub fn set_settings(&self, settings: CacheSettings) {
        if self.settings.replace(settings).wear_budget_bytes_per_day != settings.wear_budget_bytes_per_day {
            self.budget.take();
        }
    }

    #[inline]
    pub fn budget_bytes_per_day(&self) -> Option<u64> {
        self.env.disk_profile.bytes_per_day(self.settings().wear_budget_bytes_per_day)
    }

    #[inline]
    pub fn wear(&self, policy: &Policy) -> Wear {
        let (Some(a_day), known) = (self.budget_bytes_per_day(), self.budget.take()) else { return Wear::Ample };
        let (now, written_bytes) = (hotblock_rt::now(), self.env.counters.ssd_write_bytes.get());
        let mut budget = known.unwrap_or_else(|| WearBudget::new(a_day, now, written_bytes));
        let wear = budget.update(a_day, policy.capacity() * self.geometry.sub_block_bytes, now, written_bytes);
        self.budget.set(Some(budget));
        wear
    }

    #[inline]
    pub fn era(&self) -> u32 {
        self.env.backing.era()
    }

    pub fn disk_bytes(&self) -> u64 {
        self.env.backing.size_bytes()
    }

    /// Whether clean entries are kept over a restart.
    #[inline]
    pub fn is_persistent(&self) -> bool {
        self.env.is_exclusive
    }

    /// Fails for good once dirty data is out of reach, or after a panic. Nothing more is committed then.
    #[inline]
    pub fn check_running(&self) -> Result {
        if let Some(loss) = &*self.loss.borrow() {
            return Err(loss.error.clone());
        }
        self.tasks.panic().map_or(Ok(()), |panic| Err(ErrorKind::panicked(&panic)))
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.check_running().is_ok()
    }

    /// Whether background work should go on.
    pub fn goes_on(&self) -> bool {
        self.is_running() && !self.tasks.stopping()
    }

    /// Stops the cache. The first reason stays.
    pub fn halt(&self, error: Error, lost: Option<GroupId>) {
        self.loss.borrow_mut().get_or_insert(Loss { error, groups: Vec::new() }).groups.extend(lost);
        self.changed.notify();
    }

    /// The groups whose dirty data is out of reach, if it has been halted.
    pub fn lost_groups(&self) -> Option<Vec<GroupId>> {
        self.loss.borrow().as_ref().map(|loss| loss.groups.clone())
    }

    pub fn forget_lost_groups(&self) {
        self.loss.borrow_mut().iter_mut().for_each(|loss| loss.groups.clear());
    }

    /// Until the clean index is loaded, nobody knows which slots are free, and the clean journals cannot be changed.
    /// So no slot is taken or trimmed, nothing is written back, and no mark is cleared.
    #[inline]
    pub fn is_loading(&self) -> bool {
        self.is_loading.get()
    }

    pub fn hold_up_loading(&self, trouble: Error) {
        self.load_trouble.replace(Some(trouble));
        self.changed.notify();
    }

    pub fn end_loading(&self) {
        self.is_loading.set(false);
        self.changed.notify();
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing.get()
    }

    pub fn begin_closing(&self) {
        self.is_closing.set(true);
        self.changed.notify();
    }

    /// Fails if the cache stops or closes first, the load is held up, or the wait `is_cancelled`.
    pub async fn await_loaded(&self, is_cancelled: impl Fn() -> bool) -> Result {
        let obstacle = || {
            let is_over = self.is_closing() || self.tasks.stopping() || is_cancelled();
            let cancelled = is_over.then(|| ErrorKind::Cancelled.because("it was called off while the cache loaded"));
            self.load_trouble.borrow().clone().or(cancelled)
        };
        let has_ended = || !self.is_loading() || !self.is_running() || obstacle().is_some();
        while !self.changed.until_or_after(Duration::from_secs(1), has_ended).await {}
        self.check_running()?;
        obstacle().filter(|_| self.is_loading()).map_or(Ok(()), Err)
    }
}
