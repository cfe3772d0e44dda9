//! Brings a recorded cache back.
//!
//! | A group | With its dirty map empty | Otherwise |
//! | --- | --- | --- |
//! | has a trusted side, and its journal reads | It is loaded; a missing side is ejected. | The same |
//! | has a trusted side, but its journal is damaged | It starts empty. | The cache stops, having written nothing new. |
//! | has no trusted side here | It is ejected. | The same stop |
//!
//! An older copy of an SSD is no trusted side. An SSD that is newer than the record shows that the record is old, so
//! then none is, and one that holds dirty data stops the cache whatever the map says.

use std::cell::Cell;
use std::rc::Rc;

use hotblock_block::{Barrier, ErrorKind, Result};
use hotblock_format::{CacheRecord, DirtyMap, DiskId};
use hotblock_pool::{Found, Labelled};

use crate::group::Group;
use crate::replay::Replay;
use crate::trust::{Admitted, admit};
use crate::{Cache, Setting};

/// What may be believed of the SSDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Warm,
    /// The hard disks may have changed from outside.
    DirtyOnly,
}

/// How far a load has come.
#[derive(Default)]
pub struct Progress {
    groups: Cell<usize>,
    done: Cell<usize>,
    share: Cell<f64>,
    is_cancelled: Cell<bool>,
}

impl Progress {
    /// From 0 to 1.
    pub fn get(&self) -> f64 {
        (self.done.get() as f64 + self.share.get()) / self.groups.get().max(1) as f64
    }

    /// Makes the load fail soon. Nothing is lost by that.
    pub fn cancel(&self) {
        self.is_cancelled.set(true);
    }

    pub(crate) fn report(&self, group_share: f64) -> Result {
        self.share.set(group_share.min(0.99));
        if self.is_cancelled.get() {
            Err(ErrorKind::Cancelled.because("loading the cache was called off"))
        } else {
            Ok(())
        }
    }
}

impl Cache {
    /// `found` holds the outcome of opening each of its SSDs. With dirty data out of reach, the cache that
    /// comes back has stopped: see [`Cache::check_running`].
    pub async fn open(
        record: CacheRecord,
        setting: Setting,
        found: Vec<(DiskId, Result<(Labelled, Found)>)>,
        start: Start,
        progress: &Progress,
    ) -> Result<Rc<Self>> {
        let cache = Self::new(record.id, record.settings, setting)?;
        cache.recording.saved.replace(Some(record.clone()));
        cache.warming.pins.replace(record.pins.clone());
        cache.recording.revision.set(record.revision);
        cache.generation.number.set(record.generation);
        cache.generation.on_ssds.set(record.generation.saturating_sub(1));
        let (mut groups, admitted) = (Vec::new(), admit(&record, found).await);
        for (number, (group, Admitted { ssds, has_unrecorded_dirty })) in record.groups.iter().zip(admitted).enumerate()
        {
            groups.push(cache.new_group(number, Some(group.id), group.ssd_bytes, group.capacity, ssds)?);
            let everywhere = DirtyMap::full(cache.setting.backing.size_bytes());
            groups[number].dirty_map.set(if has_unrecorded_dirty { everywhere } else { group.dirty });
            cache.policy.borrow_mut().set_capacity(number, group.capacity.into());
        }
        let is_lost = |group: &&Rc<Group>| group.is_out() && !group.dirty_map.get().is_empty();
        groups.iter().filter(is_lost).for_each(|group| cache.stop_for(group, &group.error()));

        progress.groups.set(groups.len());
        for group in groups.iter_mut().filter(|_| cache.check_running().is_ok()) {
            *group = cache.load(group, start, progress).await?;
            progress.done.set(group.number + 1);
            progress.share.set(0.0);
        }
        groups.iter().for_each(|group| cache.groups.borrow_mut()[group.number] = Some(Rc::clone(group)));
        if cache.check_running().is_ok() {
            groups.iter().for_each(|group| cache.enlist(group));
            if let Err(error) =
                cache.resume().await.or_else(|error| cache.check_running().map_or(Ok(()), |()| Err(error)))
            {
                cache.stop().await;
                return Err(error);
            }
        }
        Ok(cache)
    }

    /// Returns the group, or an empty one in its place.
    async fn load(&self, group: &Rc<Group>, start: Start, progress: &Progress) -> Result<Rc<Group>> {
        let may_be_dirty = !group.dirty_map.get().is_empty();
        let keeps_clean = start == Start::Warm && self.is_persistent;
        if !group.is_out() && (keeps_clean || may_be_dirty) {
            let disk_bytes = self.setting.backing.size_bytes();
            let replay = Replay { group, policy: &self.policy, disk_bytes, mends: true, progress };
            let loaded = async {
                let marks = replay.run().await?;
                replay.settle(|block| !keeps_clean || marks.touches(block)).await?;
                group.journal.borrow_mut().inherited_marks = Some(marks);
                if group.is_out() { Err(group.error()) } else { Ok(()) }
            };
            let Err(error) = loaded.await else { return Ok(Rc::clone(group)) };
            if error.kind == ErrorKind::Cancelled {
                return Err(error);
            }
            replay.undo().await;
            if may_be_dirty {
                self.stop_for(group, &error);
                return Ok(Rc::clone(group));
            }
        }
        if group.is_out() {
            return Ok(Rc::clone(group));
        }
        let fresh = self.new_group(group.number, None, group.ssd_bytes, group.capacity.get(), group.ssds())?;
        self.begin_journal(&fresh).await?;
        Ok(fresh)
    }

    /// Makes durable what the load has decided, before anything relies on it.
    async fn resume(&self) -> Result {
        // A killed process may have left writes in the hard disks' own caches.
        Barrier::CacheStart.wait(self.setting.backing.flush()).await?;
        // The label may have been read from a copy that is alone, so it is written again in any case.
        self.tidy_dirty_maps(false);
        self.recording.changes.ask();
        self.commit().await?;
        // Twice, since a copy may be from a rise that was cut short. After a failure it rises behind the first write.
        for _ in 0..2 {
            self.raise_generation().await.or_else(|_| self.check_running())?;
        }
        for group in self.all_groups() {
            group.journal.borrow_mut().inherited_marks = None;
            group.journal.borrow_mut().want_batch(false);
        }
        self.apply_settings();
        self.tidy_later();
        Ok(())
    }
}
