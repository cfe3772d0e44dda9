//! Brings a recorded cache back: what is dirty first, and the clean index behind it while hosts are served.
//!
//! | A group | With its dirty map empty | Otherwise |
//! | --- | --- | --- |
//! | has a trusted side, and its dirty journal reads | It is loaded; a missing side is ejected. | The same |
//! | has a trusted side, but that journal is damaged | It starts empty. | The cache stops, having changed nothing. |
//! | has no trusted side here | It is ejected. | The same stop |
//!
//! A damaged clean journal costs only the clean entries. An older copy of an SSD is no trusted side. An SSD that is newer
//! than the record shows that the record is old, so then none is, and one that holds dirty data stops the cache whatever
//! the map says.
//!
//! While the clean index loads, writes pass the cache by. Each is kept out of what loads later by a note in RAM, and out
//! of what loads after another crash by its mark.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::records::Checkpoint;
use hotblock_format::{CacheRecord, DirtyMap, DiskId, GroupRecord, Marks};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_policy::UsageReader;
use hotblock_rt::{Doorbell, next_turn};

use crate::group::{Group, GroupSpec};
use crate::index::BLOCKS_VISITED_A_TURN;
use crate::journal::{Recovery, Staging, usage};
use crate::restore::restore;
use crate::trust::{TrustedSides, admit};
use crate::{Cache, Environment};

/// A clean index that loads within this is worth waiting for, since hosts would meet the hard disks meanwhile.
const TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_COMMIT_AFTER: Duration = Duration::from_secs(1);
/// Reading a journal is about this much of loading it.
const READING_SHARE: f64 = 0.7;

/// What may be believed of the SSDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartMode {
    Warm,
    /// The hard disks may have changed from outside.
    DirtyOnly,
}

/// How far a load has come.
#[derive(Default)]
pub struct Progress {
    share: Cell<f64>,
    is_cancelled: Cell<bool>,
}

impl Progress {
    /// From 0 to 1.
    pub fn get(&self) -> f64 {
        self.share.get()
    }

    /// Makes the load fail soon. Nothing is lost by that.
    pub fn cancel(&self) {
        self.is_cancelled.set(true);
    }

    fn report(&self, group: usize, groups: usize, group_share: f64) -> Result {
        self.share.set((group as f64 + group_share.min(1.0) * READING_SHARE) / groups as f64);
        if self.is_cancelled.get() { Err(called_off()) } else { Ok(()) }
    }
}

fn called_off() -> hotblock_block::Error {
    ErrorKind::Cancelled.because("loading the cache was called off")
}

/// What is left to do for a group whose dirty entries are loaded.
enum RemainingLoad {
    Nothing,
    CleanIndex {
        marks: Marks,
        checkpoint: Checkpoint,
    },
    /// It has been given the first copy of a new dirty journal.
    Migration,
}

impl Cache {
    /// `found` holds the outcome of opening each of its SSDs. With dirty data out of reach, the cache that
    /// comes back has stopped: see [`Cache::check_running`].
    pub async fn open(
        record: CacheRecord,
        env: Environment,
        found: Vec<(DiskId, Result<(LabelledDisk, DiskContent)>)>,
        start: StartMode,
        progress: &Progress,
    ) -> Result<Rc<Self>> {
        let cache = Self::assemble(record.id, record.settings, env, Some(&record))?;
        let opened = async {
            let loaded = cache.load_dirty(&record, admit(&record, found).await, start, progress).await?;
            loaded.iter().for_each(|(group, _)| cache.index.add_group(group));
            cache.context.check_running()?;
            loaded.iter().for_each(|(group, _)| cache.enlist(group));
            cache.resume(&loaded).await?;
            let ended = Rc::new(Doorbell::default());
            let (this, told) = (Rc::clone(&cache), Rc::clone(&ended));
            cache.context.tasks.spawn(async move {
                this.load_clean(&loaded).await;
                told.ring();
            });
            cache.context.tasks.answer_or_after(&ended, TIMEOUT).await;
            Result::Ok(())
        };
        match opened.await {
            Err(error) if cache.context.is_running() => {
                cache.stop().await;
                Err(error)
            }
            _ => Ok(cache),
        }
    }

    /// From 0 to 1 while the clean index loads.
    pub fn loading_progress(&self) -> Option<f64> {
        (self.context.is_loading() && self.context.is_running()).then(|| self.clean_progress.get())
    }

    async fn load_dirty(
        &self,
        record: &CacheRecord,
        admitted: Vec<TrustedSides>,
        start: StartMode,
        progress: &Progress,
    ) -> Result<Vec<(Rc<Group>, RemainingLoad)>> {
        let mut groups = Vec::new();
        for (number, (saved, TrustedSides { ssds, has_unrecorded_dirty })) in
            record.groups.iter().zip(admitted).enumerate()
        {
            let dirty_map = if has_unrecorded_dirty { DirtyMap::full(self.context.disk_bytes()) } else { saved.dirty };
            let spec = self.spec(number, saved.ssd_bytes, saved.capacity, ssds);
            let group = Group::new(GroupSpec { id: saved.id, dirty_map, ..spec })?;
            if self.context.is_tenant() {
                group.capacity.set(self.sizer.resume(&group));
            }
            self.index.edit(|policy| policy.set_capacity(number, group.capacity.get().into()));
            groups.push((group, RemainingLoad::Nothing));
        }
        for (group, _) in groups.iter().filter(|(group, _)| group.is_out() && !group.dirty_regions.map().is_empty()) {
            self.supervisor.stop_for(group, &group.error());
        }
        let keeps_clean = start == StartMode::Warm && self.context.is_persistent();
        for (place, saved) in groups.iter_mut().zip(&record.groups).filter(|_| self.context.is_running()) {
            let (group, may_be_dirty) = (Rc::clone(&place.0), !place.0.dirty_regions.map().is_empty());
            if !group.is_out() && (keeps_clean || may_be_dirty) {
                let report = |share| progress.report(group.number, record.groups.len(), share);
                match self.load_group(&group, saved, keeps_clean, &report).await {
                    Ok(loaded) => {
                        *place = loaded;
                        continue;
                    }
                    Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                    Err(error) if may_be_dirty => self.supervisor.stop_for(&group, &error),
                    Err(_) => {}
                }
                self.index
                    .visit_blocks(
                        &group,
                        || true,
                        |policy, block| {
                            policy.restore(group.number, policy.number(block), 0..policy.sub_blocks_a_block(), &[]);
                        },
                    )
                    .await;
            }
            if !group.is_out() && !may_be_dirty {
                place.0 = Group::new(self.spec(group.number, saved.ssd_bytes, saved.capacity, group.ssds()))?;
                self.begin_journals(&place.0).await?;
            }
        }
        Ok(groups)
    }

    /// Returns the group, or for one of format 1 its successor.
    async fn load_group(
        &self,
        group: &Rc<Group>,
        saved: &GroupRecord,
        keeps_clean: bool,
        report: &dyn Fn(f64) -> Result,
    ) -> Result<(Rc<Group>, RemainingLoad)> {
        let mut staging = Staging::new(self.context.geometry, self.context.disk_bytes());
        let recovered = Recovery { group, mends: true, report }.dirty(saved.version, &mut staging).await?;
        let marks = keeps_clean.then_some(&recovered.marks);
        let loaded = if saved.version == 1 {
            (self.migrate(group, staging, marks).await?, RemainingLoad::Migration)
        } else {
            group.journals.borrow_mut().resume(&recovered);
            self.adopt_all(group, staging, marks, true, || report(1.0)).await?;
            let rest = marks.map(|marks| {
                self.marks.inherit(marks, self.context.disk_bytes());
                RemainingLoad::CleanIndex { marks: marks.clone(), checkpoint: recovered.checkpoint }
            });
            if rest.is_none() {
                group.journals.borrow_mut().thaw(None);
            }
            (Rc::clone(group), rest.unwrap_or(RemainingLoad::Nothing))
        };
        if loaded.0.is_out() { Err(loaded.0.error()) } else { Ok(loaded) }
    }

    /// The successor has an id of its own, so the record changes over in one step. The old journal's first ring stands
    /// until then.
    async fn migrate(&self, old: &Group, staging: Staging, marks: Option<&Marks>) -> Result<Rc<Group>> {
        let spec = self.spec(old.number, old.ssd_bytes, old.capacity.get(), old.ssds());
        let group = Group::new(GroupSpec { dirty_map: old.dirty_regions.map(), ..spec })?;
        group.checksums.swap(&old.checksums);
        group.keep_spares(false);
        group.journals.borrow_mut().freeze();
        self.adopt_all(&group, staging, marks, true, || Ok(())).await?;
        group.journals.borrow_mut().begin_restating(false);
        while group.journals.borrow().is_restating() && !group.is_out() {
            let batch = self.index.edit(|policy| group.next_batch(policy, &self.marks))?;
            // This also flushes what recovery has mended, before its spare is overwritten.
            batch.write_what_it_names(&group).await;
            batch.write(&group).await;
        }
        Ok(group)
    }

    /// Without `marks`, no clean entry is believed. What is left out is struck from the journal by the next commit.
    async fn adopt_all(
        &self,
        group: &Group,
        mut staging: Staging,
        marks: Option<&Marks>,
        is_dirty: bool,
        goes_on: impl Fn() -> Result,
    ) -> Result {
        let (geometry, mut entries, mut count) = (self.context.geometry, Vec::new(), 0u64);
        let whole = 0..geometry.sub_blocks_a_block() as u16;
        while let Some(number) = staging.pop(&mut entries) {
            let (start, mut stale) = (geometry.offset_of(number, 0), self.marks.shadows_in(number));
            if marks.is_none_or(|marks| marks.touches(&(start..start + geometry.block_bytes))) {
                stale.insert(0, whole.clone());
            }
            match self.index.edit(|policy| restore(policy, group, number, &mut entries, &stale))? {
                true => {}
                false if is_dirty => _ = group.journals.borrow_mut().note_dirty(number, whole.clone()),
                false => _ = group.journals.borrow_mut().note_clean(number, whole.clone()),
            }
            count += 1;
            if count.is_multiple_of(BLOCKS_VISITED_A_TURN) {
                next_turn().await;
                goes_on()?;
            }
        }
        Ok(())
    }

    /// Makes durable what the load has decided, before anything relies on it.
    async fn resume(&self, groups: &[(Rc<Group>, RemainingLoad)]) -> Result {
        // A killed process may have left writes in the hard disks' own caches.
        self.hard_disks.flush().await?;
        self.label_writer.tidy();
        // The label may have been read from a copy that is alone, so it is written again in any case.
        self.label_writer.note_change();
        self.committer.commit().await?;
        // Twice, since a copy may be from a rise that was cut short. After a failure it rises behind the first write.
        for _ in 0..2 {
            self.label_writer.raise_generation().await.or_else(|_| self.context.check_running())?;
        }
        for (group, _) in groups.iter().filter(|(_, rest)| matches!(rest, RemainingLoad::Migration)) {
            group.keep_spares(true);
            group.journals.borrow_mut().thaw(None);
            group.journals.borrow_mut().begin_restating(false);
            self.committer.finish_restating(group, || true).await?;
        }
        Ok(())
    }

    async fn load_clean(&self, groups: &[(Rc<Group>, RemainingLoad)]) {
        let (context, mut usages) = (&self.context, Vec::new());
        for (group, rest) in groups {
            let RemainingLoad::CleanIndex { marks, checkpoint } = rest else { continue };
            let goes_on = || if context.goes_on() { Ok(()) } else { Err(called_off()) };
            let report = |share| self.clean_progress.report(group.number, groups.len(), share).and_then(|()| goes_on());
            let mut staging = Staging::new(context.geometry, context.disk_bytes());
            let place =
                Recovery { group, mends: true, report: &report }.clean(checkpoint.clean, &mut staging).await.ok();
            if place.is_some() && self.adopt_all(group, staging, Some(marks), false, goes_on).await.is_err() {
                return;
            }
            if !context.goes_on() {
                return;
            }
            group.journals.borrow_mut().thaw(place);
            usages.push((group, checkpoint.log.nonce));
        }
        let mut reader = UsageReader::default();
        for (group, nonce) in usages {
            usage::restore(&self.index, group, nonce, &mut reader, || context.goes_on()).await;
        }
        // The slots of what was left out, and the regions of what was written, stay as they are until that is durable.
        while let Err(error) = self.committer.commit().await {
            context.hold_up_loading(error);
            if !context.is_running() || !context.tasks.pause(RETRY_COMMIT_AFTER).await {
                return;
            }
        }
        self.marks.forget_shadows();
        context.end_loading();
        if context.is_tenant() {
            self.sizer.set(self.sizer.slot_bytes().max(self.sizer.reach_bytes()), true);
            self.index.backlog.commit_later(false);
        }
        self.apply_settings();
        // After a failure the marks stay, and ordinary batches go on with the rest.
        let _ = self.marker.unmark(false).await;
        for (group, _) in groups {
            let _ = self.committer.finish_restating(group, || context.goes_on()).await;
        }
    }
}
