//! One SSD, or a mirrored pair: its sides, and what it keeps of its slots and journals.

mod bits;
mod checksums;
mod dirty_regions;
mod eras;
mod reclaim;
mod side;
mod slots;
mod space;
mod thin;
mod transfers;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use hotblock_block::{Device, Error, ErrorKind, Result};
use hotblock_format::journal::{self, Kind, Ring};
use hotblock_format::{CacheId, DirtyMap, GroupId, GroupRecord, SideRecord, SsdLayout};
use hotblock_label::LabelledDisk;
use hotblock_policy::{Entry, Policy};
use hotblock_rt::{ExclusiveGuard, RwLock};

pub(crate) use self::checksums::Checksums;
pub(crate) use self::dirty_regions::Change;
use self::dirty_regions::DirtyRegions;
pub(crate) use self::eras::Eras;
use self::side::Side;
pub use self::side::Ssd;
pub(crate) use self::side::each as each_side;
pub(crate) use self::slots::{AllocationPurpose, LONG_BYTES, SEGMENT, Stream};
use self::space::Space;
pub(crate) use self::space::{Doorbells, Reading};
pub(crate) use self::transfers::Placement;
use crate::context::Context;
use crate::journal::{Batch, EntrySource, Journals, WriteLog};
use crate::mark_table::MarkTable;
use crate::supervisor::Supervisor;
use crate::{Counters, SsdHealth};

/// One bad read may be one bad page. This many in a row, or any failed write or flush, fail the SSD.
const BAD_READS_TO_FAIL: u32 = 8;
pub(crate) const BOTH_SIDES: u8 = 0b11;

/// What a group is made from.
pub(crate) struct GroupSpec {
    pub cache: CacheId,
    pub id: GroupId,
    pub number: usize,
    pub ssd_bytes: u64,
    pub sub_block_bytes: u64,
    pub capacity: u32,
    pub is_thin: bool,
    pub ssds: [Option<Ssd>; 2],
    pub dirty_map: DirtyMap,
    /// New at each start, so that no page is taken for one that was written since.
    pub nonce: u64,
    pub counters: Counters,
    pub doorbells: Rc<Doorbells>,
}

pub(crate) struct Group {
    /// Its place in the policy.
    pub number: usize,
    pub id: GroupId,
    pub ssd_bytes: u64,
    pub layout: SsdLayout,
    pub capacity: Cell<u32>,
    pub space: Space,
    pub checksums: RefCell<Checksums>,
    pub eras: RefCell<Eras>,
    pub journals: RefCell<Journals>,
    pub log: WriteLog,
    pub dirty_regions: DirtyRegions,
    cache: CacheId,
    /// Its SSDs are slices of shared ones.
    is_thin: Cell<bool>,
    sides: RefCell<[Option<Side>; 2]>,
    /// Follows `sides`.
    trusted: Cell<u8>,
    turn: Cell<bool>,
    /// While it is being migrated, the old journal lies where the spare copies will.
    has_spares: Cell<bool>,
    /// Every write and trim is inside.
    changing: RwLock,
    /// Set once the group serves.
    supervisor: RefCell<Weak<Supervisor>>,
    counters: Counters,
}

impl Group {
    pub fn new(spec: GroupSpec) -> Result<Rc<Self>> {
        let GroupSpec { cache, id, number, ssd_bytes, nonce, is_thin, .. } = spec;
        let layout = SsdLayout::new(ssd_bytes, spec.sub_block_bytes)?;
        let ring = |kind| Ring::new(cache, id, &layout, kind);
        let group = Rc::new(Self {
            number,
            id,
            ssd_bytes,
            layout,
            capacity: Cell::new(spec.capacity),
            space: Space::new(if is_thin { 0 } else { layout.slots_for(layout.largest_capacity) }, spec.doorbells),
            checksums: RefCell::new(Checksums::new(layout.sub_block_bytes)),
            eras: RefCell::default(),
            journals: RefCell::new(Journals::new(ring(Kind::Dirty), ring(Kind::Clean), nonce, is_thin)),
            log: WriteLog::new(ring(Kind::WriteLog), nonce),
            dirty_regions: DirtyRegions::new(spec.dirty_map),
            cache,
            is_thin: Cell::new(is_thin),
            sides: RefCell::default(),
            trusted: Cell::new(0),
            turn: Cell::new(false),
            has_spares: Cell::new(true),
            changing: RwLock::default(),
            supervisor: RefCell::default(),
            counters: spec.counters,
        });
        (0..).zip(spec.ssds).for_each(|(side, ssd)| group.set_side(side, ssd, false));
        Ok(group)
    }

    pub fn ring(&self, kind: Kind) -> Ring {
        Ring::new(self.cache, self.id, &self.layout, kind)
    }

    /// How many it has beyond its capacity.
    pub fn spare_slots(&self) -> u32 {
        self.space.limit().saturating_sub(self.capacity.get()).min(self.layout.slots_for(0))
    }

    /// For when a slot's entry becomes dirty, or ceases to be.
    #[inline]
    pub fn count_dirty(&self, slot: u32, is_dirty: bool) {
        self.space.count_dirty(slot, is_dirty);
        self.eras.borrow_mut().count_dirty(slot, is_dirty);
    }

    /// Of a dirty entry.
    pub fn era_of(&self, entry: Entry, context: &Context) -> u32 {
        self.eras.borrow().era_of(entry.place(), context.era())
    }

    pub fn report_to(&self, supervisor: &Rc<Supervisor>) {
        self.supervisor.replace(Rc::downgrade(supervisor));
    }

    pub fn record(&self) -> GroupRecord {
        let record = |side: &Side| SideRecord { disk: side.ssd.id, trusted: side.is_trusted() };
        GroupRecord {
            id: self.id,
            version: journal::VERSION,
            ssd_bytes: self.ssd_bytes,
            capacity: if self.is_thin.get() { 0 } else { self.capacity.get() },
            sides: self.sides.borrow().each_ref().map(|side| side.as_ref().map(record)),
            dirty: self.dirty_regions.map(),
        }
    }

    pub fn health(&self) -> Vec<SsdHealth> {
        self.sides.borrow().iter().flatten().map(Side::health).collect()
    }

    pub fn ssds(&self) -> [Option<Ssd>; 2] {
        self.sides.borrow().each_ref().map(|side| Some(side.as_ref()?.ssd.clone()))
    }

    #[inline]
    pub fn disk(&self, side: usize) -> Option<Rc<LabelledDisk>> {
        self.sides.borrow()[side].as_ref()?.ssd.disk.as_ref().ok().cloned()
    }

    /// The sides that work and have missed nothing.
    #[inline]
    pub fn trusted(&self) -> u8 {
        self.trusted.get()
    }

    pub fn trusts(&self, side: usize) -> bool {
        self.trusted() >> side & 1 == 1
    }

    #[inline]
    pub fn is_out(&self) -> bool {
        self.trusted() == 0
    }

    pub fn is_whole(&self) -> bool {
        self.sides.borrow().iter().flatten().all(Side::is_trusted)
    }

    /// Why a side is out. A lack of space comes first, since that can be cured.
    pub fn error(&self) -> Error {
        let errors = self.ssds().into_iter().flatten().filter_map(|ssd| ssd.disk.err());
        let found = errors.min_by_key(|error| error.kind != ErrorKind::NotEnoughSpace);
        found.unwrap_or_else(|| ErrorKind::Io.because("its SSD has left the cache"))
    }

    /// One of these sides that is trusted, by turns, or none.
    #[inline]
    pub fn choose(&self, sides: u8) -> u8 {
        match sides & self.trusted() {
            BOTH_SIDES => 1 << u8::from(self.turn.replace(!self.turn.get())),
            one => one,
        }
    }

    /// One that `is_joining` is given the journals, but is not trusted until [`Group::trust`].
    pub fn set_side(self: &Rc<Self>, side: usize, ssd: Option<Ssd>, is_joining: bool) {
        self.change_sides(|sides| sides[side] = ssd.map(|ssd| Side::new(ssd, is_joining)));
        if let Some(ssd) = self.disk(side) {
            ssd.disk.thin().inspect(|thin| _ = thin.provisioned_from(self.layout.slot_offset(0)));
            let (group, own) = (Rc::downgrade(self), Rc::downgrade(&ssd));
            ssd.disk.give_up_hanging_if(move || {
                group.upgrade().zip(own.upgrade()).is_none_or(|(group, own)| !group.waits_for(side, &own))
            });
        }
    }

    pub fn trust(&self, side: usize) {
        self.change_sides(|sides| sides[side].iter_mut().for_each(|side| side.is_joining = false));
    }

    pub fn keep_spares(&self, has_spares: bool) {
        self.has_spares.set(has_spares);
    }

    /// Lets go of an SSD. The first reason stays.
    pub fn put_out(&self, side: usize, reason: Error) {
        if self.disk(side).is_none() {
            return;
        }
        self.change_sides(|sides| sides[side].iter_mut().for_each(|side| side.ssd.disk = Err(reason.clone())));
        self.space.changed.notify();
        if let Some(supervisor) = self.supervisor() {
            supervisor.side_went_out(self.number, side);
        }
    }

    pub fn put_all_out(&self, reason: &Error) {
        each_side(BOTH_SIDES).for_each(|side| self.put_out(side, reason.clone()));
    }

    /// Returns once the writes and trims in flight have ended.
    pub async fn await_changes(&self) {
        drop(self.hold_changes().await);
    }

    /// The same, and holds later ones back.
    pub async fn hold_changes(&self) -> ExclusiveGuard<'_> {
        self.changing.lock_exclusive().await
    }

    pub fn begin_commit(&self) {
        self.journals.borrow_mut().begin_commit(self.log.begin_commit());
        self.space.begin_commit();
    }

    pub fn end_commit(&self) {
        self.log.end_commit();
        self.space.end_commit();
    }

    /// Takes it from the index as it is now, unless the last one was never written.
    pub fn next_batch(&self, policy: &mut Policy, marks: &MarkTable) -> Result<Rc<Batch>> {
        let source = EntrySource::new(self.number, policy, self.checksums.borrow(), self.eras.borrow());
        self.journals.borrow_mut().prepare(source, &marks.marked(), marks.version())
    }

    #[inline]
    pub fn judge_read(&self, side: usize, ssd: &Rc<LabelledDisk>, result: &Result) {
        let failed = self.with_side(side, ssd, |side| {
            side.error_count += u64::from(result.is_err());
            side.bad_reads_in_a_row = if result.is_ok() { 0 } else { side.bad_reads_in_a_row + 1 };
            side.bad_reads_in_a_row >= BAD_READS_TO_FAIL || (result.is_err() && ssd.disk.is_broken())
        });
        // The last copy of dirty data is worth every attempt, so a write decides whether that SSD is dead.
        if let (Some(true), Err(error)) = (failed, result)
            && !(self.trusted() == 1 << side && self.supervisor().is_some_and(|it| it.probes_for_dirty(self)))
        {
            self.put_out(side, error.clone());
        }
    }

    fn fail(&self, side: usize, ssd: &Rc<LabelledDisk>, error: &Error) {
        if self.with_side(side, ssd, |side| side.error_count += 1).is_some() {
            self.put_out(side, error.clone());
        }
    }

    /// An SSD that hangs is given up unless hosts wait for it. It is then out like any that has failed, and stays claimed
    /// until the writes that it was given have ended, so none of them lands on what a later owner trusts.
    fn waits_for(&self, side: usize, ssd: &Rc<LabelledDisk>) -> bool {
        let is_serving = self.trusts(side) && self.disk(side).is_some_and(|own| Rc::ptr_eq(&own, ssd));
        let has_stand_in = self.trusts(1 - side) && self.disk(1 - side).is_some_and(|other| other.disk.is_responsive());
        is_serving && !has_stand_in && self.supervisor().is_some_and(|supervisor| supervisor.needs(self))
    }

    fn supervisor(&self) -> Option<Rc<Supervisor>> {
        self.supervisor.borrow().upgrade()
    }

    fn change_sides(&self, change: impl FnOnce(&mut [Option<Side>; 2])) {
        let sides = &mut *self.sides.borrow_mut();
        change(sides);
        let [first, second] = sides.each_ref().map(|side| side.as_ref().is_some_and(Side::is_trusted));
        self.trusted.set(u8::from(first) | u8::from(second) << 1);
    }

    /// Does nothing if the SSD has gone out, or another has taken its place, since a request to it began.
    #[inline]
    fn with_side<T>(&self, side: usize, ssd: &Rc<LabelledDisk>, work: impl FnOnce(&mut Side) -> T) -> Option<T> {
        let is_current = |side: &&mut Side| side.ssd.disk.as_ref().is_ok_and(|own| Rc::ptr_eq(own, ssd));
        self.sides.borrow_mut()[side].as_mut().filter(is_current).map(work)
    }
}
