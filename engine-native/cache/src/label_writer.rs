//! Keeps the virtual disk's label, and the SSDs' copies of it, in step with the cache.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result, split_at_multiples};
use hotblock_format::{CacheRecord, DirtyMap, Extent, GroupId, GroupRecord, Role, SsdLabel};
use hotblock_rt::{Doorbell, PendingWork, Permit, Semaphore, join_all};

use crate::context::Context;
use crate::group::{Change, Group};
use crate::index::Index;

/// Each change to a dirty map costs a write to every disk of the pool, so regions stay in it for a while.
const TIDY_EVERY: Duration = Duration::from_secs(10);

pub(crate) struct LabelWriter {
    context: Rc<Context>,
    index: Rc<Index>,
    saved: RefCell<Option<CacheRecord>>,
    pins: RefCell<Vec<Extent>>,
    revision: Cell<u64>,
    /// See [`crate::generation`].
    generation: Cell<u64>,
    generation_on_ssds: Cell<u64>,
    /// No commit ends, and no durable write, while one is unsaved.
    changes: PendingWork,
    /// The changes that take trust from an SSD. No write at all is acknowledged while one is unsaved.
    ejections: PendingWork,
    /// Dirty maps that have only shrunk, for which nobody waits.
    tidyings: PendingWork,
    /// Held while the generation rises, and while SSDs join, whose first labels a rise would pass by. Taken before `saving`.
    rising: Semaphore,
    saving: Semaphore,
    /// The cache is off the record for good.
    is_withdrawn: Cell<bool>,
    is_untidy: Doorbell,
}

impl LabelWriter {
    pub fn new(context: &Rc<Context>, index: &Rc<Index>, saved: Option<&CacheRecord>) -> Self {
        let generation = saved.map_or(1, |record| record.generation);
        let (changes, ejections, tidyings, rising, saving, is_withdrawn, is_untidy) = Default::default();
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            saved: RefCell::new(saved.cloned()),
            pins: RefCell::new(saved.map_or(Vec::new(), |record| record.pins.clone())),
            revision: Cell::new(saved.map_or(0, |record| record.revision)),
            generation: Cell::new(generation),
            generation_on_ssds: Cell::new(generation.saturating_sub(1)),
            changes,
            ejections,
            tidyings,
            rising,
            saving,
            is_withdrawn,
            is_untidy,
        }
    }

    pub fn saved(&self) -> Option<CacheRecord> {
        self.saved.borrow().clone()
    }

    pub fn is_withdrawn(&self) -> bool {
        self.is_withdrawn.get()
    }

    pub fn pins(&self) -> Vec<Extent> {
        self.pins.borrow().clone()
    }

    /// Returns those from before.
    pub fn replace_pins(&self, pins: Vec<Extent>) -> Vec<Extent> {
        self.pins.replace(pins)
    }

    pub fn note_change(&self) {
        self.changes.request();
    }

    pub fn has_changes(&self) -> bool {
        self.changes.is_pending()
    }

    pub fn note_ejection(&self) {
        self.changes.request();
        self.ejections.request();
    }

    /// Returns once the labels hold every change made before the call.
    #[inline]
    pub async fn save(&self) -> Result {
        if self.changes.is_pending() {
            Box::pin(self.save_if(&self.changes)).await
        } else {
            self.context.check_running()
        }
    }

    #[inline]
    pub async fn await_ejections(&self) -> Result {
        if self.ejections.is_pending() { self.save().await } else { Ok(()) }
    }

    /// Keeps the generation from rising.
    pub async fn hold_generation(&self) -> Permit<'_> {
        self.rising.acquire().await
    }

    pub async fn raise_generation(&self) -> Result {
        let _turns = (self.rising.acquire().await, self.saving.acquire().await);
        self.context.check_running()?;
        let Some(saved) = self.standing() else { return Ok(()) };
        let (number, on_ssds) = (&self.generation, &self.generation_on_ssds);
        on_ssds.set(saved.generation);
        self.label_ssds(saved).await;
        // An SSD that has missed this is out, and the same record says so. Not so the last copy of dirty data.
        self.context.check_running()?;
        number.set(on_ssds.get() + 1);
        // The SSDs suit both outcomes of a failure, and later saves must not need what this one could not do.
        self.write().await.inspect_err(|_| number.set(on_ssds.get()))
    }

    pub fn record_of(&self, groups: Vec<GroupRecord>) -> CacheRecord {
        CacheRecord {
            id: self.context.id,
            revision: self.revision.get(),
            generation: self.generation.get(),
            settings: self.context.settings(),
            groups,
            pins: self.pins(),
        }
    }

    /// Keeps all labels as they are. Returns the one that the SSDs have.
    pub async fn hold_labels(&self) -> Result<([Permit<'_>; 2], SsdLabel)> {
        let turns = [self.rising.acquire().await, self.saving.acquire().await];
        let saved = self.standing().ok_or_else(|| ErrorKind::NotFound.because("the cache is not on record"))?;
        self.label_ssds(saved.clone()).await;
        Ok((turns, self.ssd_label(saved)))
    }

    /// Gives the SSDs those labels again, also if the cache has stopped meanwhile.
    pub async fn restore_labels(&self, _held: [Permit<'_>; 2]) {
        if let Some(saved) = self.standing() {
            self.label_ssds(saved).await;
        }
    }

    pub fn label(&self, record: CacheRecord) -> Role {
        Role::Cache(self.ssd_label(record))
    }

    fn ssd_label(&self, record: CacheRecord) -> SsdLabel {
        let (env, generation) = (&self.context.env, self.generation_on_ssds.get());
        let cache = CacheRecord { generation, ..record.without_dirty_maps() };
        SsdLabel { owner: env.record_store.owner(), cache, state: env.record_store.copy() }
    }

    pub async fn relabel(&self) {
        let _turn = self.saving.acquire().await;
        if let Some(saved) = self.standing().filter(|_| self.context.is_running()) {
            self.label_ssds(saved).await;
        }
    }

    /// Makes sure that a cache without a record never gets one.
    pub async fn withdraw(&self) {
        self.is_withdrawn.set(true);
        let _turn = self.saving.acquire().await;
        // If a record did get there, it names SSDs that hold nothing.
        let _ = self.context.env.record_store.save(None).await;
    }

    pub async fn take_off_the_record(&self) -> Result {
        let _turn = self.saving.acquire().await;
        // After a failed write the label may say either, so it is written again before anything relies on it.
        self.context.env.record_store.save(None).await.inspect_err(|_| self.note_change())?;
        self.is_withdrawn.set(true);
        Ok(())
    }

    /// Has the record say that the range may be dirty before it is. A failure changes nothing, so commits go on.
    pub async fn announce_dirty(&self, group: &Group, range: &Range<u64>) -> bool {
        let widened = || group.dirty_regions.widened(range);
        let _turn = if widened().is_some() { Some(Box::pin(self.saving.acquire()).await) } else { None };
        if let Some(map) = widened() {
            let Some(mut record) = self.standing().filter(|_| !group.is_out()) else { return false };
            record.groups.iter_mut().filter(|saved| saved.id == group.id).for_each(|saved| saved.dirty = map);
            if Box::pin(self.amend(record)).await.is_err() {
                return false;
            }
        }
        // An ejected group with a dirty map would be taken for lost data at the next start.
        if group.is_out() {
            return false;
        }
        self.note_dirty(group, range);
        true
    }

    /// The label says so before a journal does, and before a durable write there ends.
    #[inline]
    pub fn note_dirty(&self, group: &Group, range: &Range<u64>) {
        if group.dirty_regions.insert(range) {
            self.changes.request();
            self.is_untidy.ring();
        }
    }

    /// Takes the regions that have nothing dirty out of the maps, and has the next save say so.
    pub fn tidy(&self) {
        self.narrow(false);
        if self.tidyings.is_pending() {
            self.changes.request();
        }
        self.is_untidy.ring();
    }

    /// For a cache that has stopped. Writes that no commit has covered should be asked about too, so the label gets the
    /// dirty maps, and only those.
    pub async fn record_loss(&self) {
        let _turn = self.saving.acquire().await;
        let Some(mut record) = self.saved() else { return };
        for group in self.index.all_groups() {
            let own = record.groups.iter_mut().filter(|saved| saved.id == group.id);
            own.for_each(|saved| saved.dirty = group.dirty_regions.map());
        }
        let _ = self.amend(record).await;
    }

    /// Ejects groups, dirty or not.
    pub async fn give_up(&self, lost: &[GroupId]) -> Result {
        let _turn = self.saving.acquire().await;
        let Some(mut record) = self.saved() else { return Ok(()) };
        record.revision += 1;
        for group in record.groups.iter_mut().filter(|group| lost.contains(&group.id)) {
            group.dirty = DirtyMap::default();
            group.sides.iter_mut().flatten().for_each(|side| side.trusted = false);
        }
        self.amend(record).await
    }

    pub async fn run(self: Rc<Self>) {
        let is_needed = || {
            self.index.all_groups().iter().any(|group| !group.dirty_regions.map().is_empty())
                || self.changes.is_pending()
                || self.tidyings.is_pending()
        };
        let context = &self.context;
        while context.tasks.answer(&self.is_untidy).await {
            while context.is_running() && is_needed() && context.tasks.pause(TIDY_EVERY).await {
                if context.tasks.unless_stopping(context.env.record_store.await_round()).await.is_none() {
                    return;
                }
                self.narrow(true);
                let _ = self.save_if(if self.changes.is_pending() { &self.changes } else { &self.tidyings }).await;
            }
        }
    }

    /// The hard disks durably hold all that was dirty in the regions that leave.
    fn narrow(&self, keep_lately_dirty: bool) {
        let (policy, size_bytes) = (self.index.policy(), self.context.disk_bytes());
        let (empty, block_bytes) = (DirtyMap::empty(size_bytes), self.context.geometry.block_bytes);
        for group in self.index.all_groups() {
            let regions = split_at_multiples(0..size_bytes, empty.region_bytes().max(block_bytes));
            let dirty = regions.filter(|region| {
                policy
                    .first_dirty_in(group.number, region.start / block_bytes..region.end.div_ceil(block_bytes))
                    .is_some()
            });
            match group.dirty_regions.renew(empty, keep_lately_dirty, dirty) {
                Some(Change::Wider) => self.changes.request(),
                Some(Change::Narrower) => self.tidyings.request(),
                None => {}
            }
        }
    }

    /// As it was last saved, unless the cache is off the record.
    fn standing(&self) -> Option<CacheRecord> {
        self.saved().filter(|_| !self.is_withdrawn())
    }

    async fn save_if(&self, work: &PendingWork) -> Result {
        let _turn = if work.is_pending() { Some(self.saving.acquire().await) } else { None };
        self.context.check_running()?;
        if work.is_pending() { self.write().await } else { Ok(()) }
    }

    /// The caller has the record's turn, here and below.
    async fn amend(&self, record: CacheRecord) -> Result {
        self.context.env.record_store.save(Some(record.clone())).await?;
        self.saved.replace(Some(record));
        Ok(())
    }

    async fn write(&self) -> Result {
        self.changes.complete(self.ejections.complete(self.tidyings.complete(self.replace()))).await
    }

    async fn replace(&self) -> Result {
        let groups = self.index.all_groups();
        if self.is_withdrawn() {
            return Ok(());
        }
        let mut record = self.record_of(groups.iter().map(|group| group.record()).collect());
        let shape = |record: CacheRecord| CacheRecord { generation: 0, ..record.without_dirty_maps() };
        let is_reshaped = self.saved().map(shape) != Some(shape(record.clone()));
        record.revision += u64::from(is_reshaped);
        self.revision.set(record.revision);
        let wanted = (!groups.is_empty()).then(|| record.clone());
        self.context.env.record_store.save(wanted.clone()).await?;
        self.saved.replace(wanted);
        if is_reshaped {
            self.label_ssds(record).await;
        }
        Ok(())
    }

    /// A side that fails is put out.
    async fn label_ssds(&self, record: CacheRecord) {
        let label = self.label(record);
        join_all(self.index.all_groups().iter().map(|group| group.write_label(&label))).await;
    }
}
