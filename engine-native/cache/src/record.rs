//! Keeps the virtual disk's label, and the SSDs' copies of it, in step with the cache.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::time::Duration;

use hotblock_block::{Result, split_at_multiples};
use hotblock_format::{CacheRecord, DirtyMap, GroupRecord, Role, SideRecord, SsdLabel};
use hotblock_rt::{Semaphore, join_all};

use crate::Cache;
use crate::commit::Owed;
use crate::group::Group;

/// Each change to a dirty map costs a write to every disk of the pool, so regions stay in it for a while.
const TIDY_EVERY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Recording {
    pub saved: RefCell<Option<CacheRecord>>,
    pub changes: Owed,
    /// The changes that take trust from an SSD. No write is acknowledged while one is unsaved.
    pub ejections: Owed,
    pub saving: Semaphore,
    pub revision: Cell<u64>,
    /// The cache is off the record for good.
    pub is_withdrawn: Cell<bool>,
    is_tidying: Cell<bool>,
}

impl Group {
    pub fn record(&self) -> GroupRecord {
        let sides = self.sides.borrow();
        GroupRecord {
            id: self.id,
            ssd_bytes: self.ssd_bytes,
            capacity: self.capacity.get(),
            sides: sides
                .each_ref()
                .map(|side| side.as_ref().map(|side| SideRecord { disk: side.ssd.id, trusted: side.is_trusted() })),
            dirty: self.dirty_map.get(),
        }
    }
}

impl Cache {
    /// Returns once the labels hold every change made before the call.
    pub(crate) async fn save_record(&self) -> Result {
        let recording = &self.recording;
        if !recording.changes.is_owed() {
            return self.check_running();
        }
        let _turn = recording.saving.acquire().await;
        self.check_running()?;
        if !recording.changes.is_owed() {
            return Ok(());
        }
        self.write_record().await
    }

    /// After a failed write the label may say either, so it is written again before a commit relies on it.
    pub(crate) fn doubt_record(&self) {
        self.recording.changes.ask();
    }

    pub(crate) fn record_of(&self, groups: Vec<GroupRecord>) -> CacheRecord {
        CacheRecord {
            id: self.id,
            revision: self.recording.revision.get(),
            generation: self.generation.number.get(),
            settings: self.settings(),
            groups,
            pins: self.pins(),
        }
    }

    pub(crate) fn label(&self, record: CacheRecord) -> Role {
        let cache = CacheRecord { generation: self.generation.on_ssds.get(), ..record.without_dirty_maps() };
        Role::Cache(SsdLabel { owner: self.setting.owner.clone(), cache, state: self.setting.anchor.copy() })
    }

    /// Writes the SSDs' labels again, for when [`crate::Anchor::copy`] has changed.
    pub async fn relabel(&self) {
        let _turn = self.recording.saving.acquire().await;
        if let Some(saved) = self.standing_record().filter(|_| self.check_running().is_ok()) {
            self.label_ssds(saved).await;
        }
    }

    /// As it was last saved, unless the cache is off the record.
    pub(crate) fn standing_record(&self) -> Option<CacheRecord> {
        self.recording.saved.borrow().clone().filter(|_| !self.recording.is_withdrawn.get())
    }

    /// A side that fails is put out.
    pub(crate) async fn label_ssds(&self, record: CacheRecord) {
        let (label, groups) = (self.label(record), self.all_groups());
        let ssds =
            groups.iter().flat_map(|group| (0..2).filter_map(move |side| Some((group, side, group.disk(side)?))));
        join_all(ssds.map(async |(group, side, ssd)| {
            let _pass = group.changing.enter().await;
            ssd.write(label.clone()).await.unwrap_or_else(|error| group.fail(side, &ssd, &error));
        }))
        .await;
    }

    /// The caller has the record's turn.
    pub(crate) async fn write_record(&self) -> Result {
        self.recording.changes.pay(self.recording.ejections.pay(self.replace_record())).await
    }

    async fn replace_record(&self) -> Result {
        let (recording, groups) = (&self.recording, self.all_groups());
        if recording.is_withdrawn.get() {
            return Ok(());
        }
        let mut record = self.record_of(groups.iter().map(|group| group.record()).collect());
        let shape = |record: CacheRecord| CacheRecord { generation: 0, ..record.without_dirty_maps() };
        let is_reshaped = recording.saved.borrow().clone().map(shape) != Some(shape(record.clone()));
        record.revision += u64::from(is_reshaped);
        recording.revision.set(record.revision);
        let wanted = (!groups.is_empty()).then(|| record.clone());
        self.setting.anchor.save(wanted.clone()).await?;
        recording.saved.replace(wanted);
        if is_reshaped {
            self.label_ssds(record).await;
        }
        Ok(())
    }

    /// Has the record say that the range may be dirty before it is. A failure changes nothing, so commits go on.
    pub(crate) async fn announce_dirty(&self, group: &Group, range: &Range<u64>) -> bool {
        let widened = || {
            let mut map = group.dirty_map.get();
            map.insert(range.clone()).then_some(map)
        };
        let _turn = if widened().is_some() { Some(Box::pin(self.recording.saving.acquire()).await) } else { None };
        if let Some(map) = widened() {
            let Some(mut record) = self.standing_record() else { return false };
            record.groups.iter_mut().filter(|saved| saved.id == group.id).for_each(|saved| saved.dirty = map);
            if self.setting.anchor.save(Some(record.clone())).await.is_err() {
                return false;
            }
            self.recording.saved.replace(Some(record));
        }
        self.note_dirty(group, range.clone());
        true
    }

    /// The next commit has the label say so before the journal does.
    #[inline]
    pub(crate) fn note_dirty(&self, group: &Group, range: Range<u64>) {
        let (mut map, mut lately) = (group.dirty_map.get(), group.lately_dirty.get());
        if lately.insert(range.clone()) {
            group.lately_dirty.set(lately);
        }
        if map.insert(range) {
            group.dirty_map.set(map);
            self.recording.changes.ask();
            self.tidy_later();
        }
    }

    pub(crate) fn tidy_later(&self) {
        if self.recording.is_tidying.replace(true) {
            return;
        }
        self.spawn(async |cache| {
            let is_needed = || {
                cache.all_groups().iter().any(|group| !group.dirty_map.get().is_empty())
                    || cache.recording.changes.is_owed()
            };
            while cache.check_running().is_ok() && is_needed() && cache.tasks.pause(TIDY_EVERY).await {
                cache.tidy_dirty_maps(true);
                let _ = cache.save_record().await;
            }
            cache.recording.is_tidying.set(false);
        });
    }

    /// Takes out the regions that have nothing dirty. The hard disks durably hold all that was.
    pub(crate) fn tidy_dirty_maps(&self, keep_lately_dirty: bool) {
        let (policy, size_bytes) = (self.policy.borrow(), self.setting.backing.size_bytes());
        let empty = DirtyMap::empty(size_bytes);
        for group in self.all_groups() {
            let lately = group.lately_dirty.replace(empty);
            let mut map = if keep_lately_dirty { lately } else { empty };
            let block_bytes = self.geometry.block_bytes;
            let regions = split_at_multiples(0..size_bytes, empty.region_bytes().max(block_bytes));
            for region in regions.filter(|_| policy.dirty(group.number) > 0) {
                if policy
                    .first_dirty_in(group.number, region.start / block_bytes..region.end.div_ceil(block_bytes))
                    .is_some()
                {
                    map.insert(region);
                }
            }
            if group.dirty_map.replace(map).ranges() != map.ranges() {
                self.recording.changes.ask();
            }
        }
    }
}
