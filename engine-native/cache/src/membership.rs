//! Which SSDs a cache has. An SSD is labelled, and has its journal, before the record trusts it. It is freed after
//! the record no longer names it. Nothing is taken away while anything is dirty.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, ErrorKind, Result};
use hotblock_format::journal::Ring;
use hotblock_format::{CacheSettings, DirtyMap, DiskId, GroupId, GroupRecord, Mode, Role, SideRecord, SsdLayout};
use hotblock_rt::{join_all, try_all};

use crate::group::{BOTH_SIDES, Group};
use crate::journal::Journal;
use crate::pairing::{self, Draft};
use crate::side::{self, Side};
use crate::warm::{check_pins, pin_limit_bytes};
use crate::{Cache, Plan, Ssd};

/// A side of a group that stays, and what it is to become.
type SideChange = (Rc<Group>, usize, Option<Ssd>);

impl Cache {
    /// Takes new settings of the same geometry, and a new list of SSDs. Those that stay keep their data.
    /// After a failure the cache is as it was, or lacks SSDs that were to leave or move.
    pub async fn change(&self, settings: CacheSettings, ssds: Vec<Ssd>) -> Result {
        self.check_running()?;
        Plan::new(&settings, &ssds.iter().map(|ssd| ssd.size_bytes).collect::<Vec<_>>())?;
        let (old_groups, old_ssds) = (self.all_groups(), self.ssds());
        let drafts = pairing::pair(old_groups.clone(), ssds.clone(), settings.mirror);
        let plan = Plan::of_groups(&settings, drafts.iter().map(|draft| draft.ssd_bytes))?;
        check_pins(&self.pins(), pin_limit_bytes(&settings, plan.capacity_bytes()))?;
        let capacities = plan.groups.iter().map(|(_, capacity)| *capacity);
        let kept: Vec<_> = drafts
            .iter()
            .zip(capacities.clone())
            .filter_map(|(draft, capacity)| Some((draft.kept.as_ref()?, capacity)))
            .collect();
        let leaving: Vec<_> =
            old_groups.iter().filter(|group| !kept.iter().any(|(kept, _)| Rc::ptr_eq(kept, group))).collect();
        let side_changes: Vec<_> = drafts.iter().flat_map(side_changes).collect();

        let takes_away = !leaving.is_empty()
            || !side_changes.is_empty()
            || kept.iter().any(|(group, capacity)| *capacity < group.capacity.get());
        let adds = kept.len() < drafts.len() || kept.iter().any(|(group, capacity)| *capacity > group.capacity.get());
        if !takes_away && !adds && settings == self.settings() {
            return self.save_record().await;
        }
        let _hold = if takes_away || settings.mode == Mode::WriteThrough { Some(self.drain().await?) } else { None };

        let take_away = async || {
            join_all(leaving.iter().map(|group| self.remove_group(group))).await;
            for (group, side, _) in &side_changes {
                self.remove_side(group, *side).await;
            }
        };
        let newcomers: Vec<_> = ssds.iter().filter(|ssd| !stays_in_place(ssd, &drafts, &side_changes)).collect();
        let reuses = newcomers.iter().any(|ssd| old_ssds.iter().any(|old| old.id == ssd.id && old.disk.is_ok()));
        let result = async {
            let rising = self.generation.rising.acquire().await;
            if reuses {
                take_away().await;
                self.save_record().await?;
            }
            let fresh = self.prepare(settings, &drafts, capacities.clone(), &newcomers).await?;
            if !reuses {
                take_away().await;
            }
            self.settings.set(settings);
            kept.iter().for_each(|(group, capacity)| group.capacity.set(*capacity));
            fresh.iter().for_each(|group| self.enlist(group));
            for (group, side, ssd) in &side_changes {
                group.sides.borrow_mut()[*side] = ssd.clone().map(|ssd| Side::new(ssd, true));
                group.watch_for_hangs();
            }
            drop(rising);
            self.recording.changes.ask();
            self.save_record().await?;
            self.apply_settings();
            for (group, side, _) in &side_changes {
                self.catch_up(group, *side).await?;
            }
            Ok(())
        };
        let result = result.await;
        if self.save_record().await.is_ok() {
            if result.is_err() {
                self.apply_settings();
            }
            let members = self.ssds();
            let unused = ssds.iter().chain(old_ssds.iter().filter(|old| ssds.iter().all(|ssd| ssd.id != old.id)));
            Self::free(unused.filter(|ssd| members.iter().all(|member| member.id != ssd.id)).cloned().collect()).await;
        }
        result
    }

    pub fn is_recorded(&self) -> bool {
        self.recording.saved.borrow().is_some()
    }

    /// The SSDs that the virtual disk's label may name.
    pub fn recorded_ssds(&self) -> Vec<DiskId> {
        self.recording.saved.borrow().iter().flat_map(|record| record.disks()).collect()
    }

    /// Makes sure that a cache without a record never gets one.
    pub async fn withdraw(&self) {
        self.recording.is_withdrawn.set(true);
        let _turn = self.recording.saving.acquire().await;
        // If a record did get there, it names SSDs that hold nothing.
        let _ = self.setting.anchor.save(None).await;
    }

    /// Drains the cache, takes it off the record and empties it. Returns its SSDs, still labelled.
    pub async fn dismantle(&self) -> Result<Vec<Ssd>> {
        let _hold = self.drain().await?;
        let ssds = self.ssds();
        {
            let _turn = self.recording.saving.acquire().await;
            self.setting.anchor.save(None).await.inspect_err(|_| self.doubt_record())?;
            self.recording.is_withdrawn.set(true);
        }
        join_all(self.all_groups().iter().map(|group| self.remove_group(group))).await;
        Ok(ssds)
    }

    /// Marks SSDs as unused. One that fails keeps its label, which no record honours any more.
    pub async fn free(ssds: Vec<Ssd>) {
        join_all(ssds.iter().flat_map(|ssd| &ssd.disk).map(|disk| disk.write(Role::Free))).await;
    }

    /// Labels the newcomers, and returns the new groups with their journals begun.
    async fn prepare(
        &self,
        settings: CacheSettings,
        drafts: &[Draft],
        capacities: impl Iterator<Item = u32>,
        newcomers: &[&Ssd],
    ) -> Result<Vec<Rc<Group>>> {
        let mut numbers =
            (0..).filter(|number| drafts.iter().flat_map(|draft| &draft.kept).all(|group| group.number != *number));
        let (mut fresh, mut records) = (Vec::new(), Vec::new());
        for (draft, capacity) in drafts.iter().zip(capacities) {
            records.push(match &draft.kept {
                Some(group) => {
                    let trusted = group
                        .record()
                        .sides
                        .into_iter()
                        .flatten()
                        .filter(|side| side.trusted)
                        .map(|side| side.disk)
                        .collect::<Vec<_>>();
                    let sides = draft.ssds.each_ref().map(|ssd| {
                        ssd.as_ref().map(|ssd| SideRecord { disk: ssd.id, trusted: trusted.contains(&ssd.id) })
                    });
                    GroupRecord { sides, ..group.record() }
                }
                None => {
                    let number = numbers.next().expect("numbers never end");
                    fresh.push(self.new_group(number, None, draft.ssd_bytes, capacity, draft.ssds.clone())?);
                    fresh[fresh.len() - 1].record()
                }
            });
        }
        let label = self.label(hotblock_format::CacheRecord { settings, ..self.record_of(records) });
        try_all(newcomers.iter().flat_map(|ssd| &ssd.disk).map(|disk| disk.write(label.clone()))).await?;
        if self.recording.saved.borrow().is_none() {
            Barrier::CacheStart.wait(self.setting.backing.flush()).await?;
        }
        for group in fresh.iter().filter(|group| !group.is_out()) {
            let trusted = group.trusted();
            self.begin_journal(group).await?;
            if group.trusted() != trusted {
                return Err(group.error());
            }
        }
        Ok(fresh)
    }

    /// Without an id, it gets a new one, so that nothing left on its SSDs is taken for its own.
    pub(crate) fn new_group(
        &self,
        number: usize,
        id: Option<GroupId>,
        ssd_bytes: u64,
        capacity: u32,
        ssds: [Option<Ssd>; 2],
    ) -> Result<Rc<Group>> {
        let (layout, random) =
            (SsdLayout::new(ssd_bytes, self.geometry.sub_block_bytes)?, || self.setting.platform.random_bytes());
        let ring = Ring {
            cache: self.id,
            group: id.unwrap_or_else(|| GroupId::from_random(random())),
            log_pages: layout.log_pages(),
        };
        let journal = Journal::new(ring, u128::from_le_bytes(random()) as u64);
        let group = Group::new(number, journal, ssd_bytes, layout, ssds, self.setting.counters.clone());
        group.capacity.set(capacity);
        group.dirty_map.set(DirtyMap::empty(self.setting.backing.size_bytes()));
        group.lately_dirty.set(group.dirty_map.get());
        let group = Rc::new(group);
        group.watch_for_hangs();
        Ok(group)
    }

    /// Writes the first page of a new group's journal.
    pub(crate) async fn begin_journal(&self, group: &Group) -> Result {
        // Its number may still belong to a group that is leaving, so it gets an index of its own for this.
        let mut nothing = hotblock_policy::Policy::new(self.geometry, false);
        let batch = group.journal.borrow_mut().prepare(group, &mut nothing, &self.marking.borrow().marked)?;
        group.write_batch(&batch).await;
        group.journal.borrow_mut().sent();
        Ok(())
    }

    pub(crate) fn enlist(&self, group: &Rc<Group>) {
        group.cache.replace(self.this.clone());
        self.groups.borrow_mut()[group.number] = Some(Rc::clone(group));
        if !group.is_whole() {
            self.recording.changes.ask();
        }
    }

    async fn remove_group(&self, group: &Rc<Group>) {
        side::each(BOTH_SIDES)
            .for_each(|side| group.put_out(side, ErrorKind::Offline.because("it has left the cache")));
        self.shrink(group).await;
        // Its next owner must not meet a write or a trim of ours.
        drop(group.changing.shut().await);
        self.groups.borrow_mut()[group.number] = None;
        self.recording.changes.ask();
    }

    async fn remove_side(&self, group: &Rc<Group>, side: usize) {
        group.put_out(side, ErrorKind::Offline.because("it has left the cache"));
        self.forget_side(group, side).await;
        drop(group.changing.shut().await);
        group.sides.borrow_mut()[side] = None;
        self.recording.changes.ask();
    }

    /// Restates the whole journal, so that a joining side has all of it, and then trusts that side.
    async fn catch_up(&self, group: &Group, side: usize) -> Result {
        if group.disk(side).is_none() {
            return Ok(());
        }
        self.commit().await?;
        let joined_at = group.journal.borrow().head;
        while group.journal.borrow().tail < joined_at && group.disk(side).is_some() && !group.is_out() {
            group.journal.borrow_mut().want_batch(true);
            self.commit().await?;
        }
        if group.is_out() {
            group.put_out(side, ErrorKind::Io.because("its mirror failed before it had caught up"));
        }
        if group.disk(side).is_none() {
            return Err(group.error());
        }
        group.sides.borrow_mut()[side].iter_mut().for_each(|side| side.is_joining = false);
        self.recording.changes.ask();
        self.save_record().await
    }

    pub(crate) fn apply_settings(&self) {
        self.policy.borrow_mut().set_bypass_bytes(self.settings().sequential_bypass_bytes.unwrap_or(0));
        for group in self.all_groups() {
            let capacity = if group.is_out() { 0 } else { group.capacity.get() };
            self.policy.borrow_mut().set_capacity(group.number, capacity.into());
            group.slots.borrow_mut().set_limit(group.layout.slots_for(capacity));
            group.changed.notify();
            self.trim_after(&group, Duration::ZERO);
            self.spawn(async move |cache| cache.shrink(&group).await);
        }
        self.apply_pins();
        self.reload_pins();
        self.wake_cleaner();
    }
}

fn side_changes(draft: &Draft) -> Vec<SideChange> {
    let Some(group) = &draft.kept else { return Vec::new() };
    let sides = group.ssds().into_iter().zip(draft.ssds.clone()).enumerate();
    let differs = |old: &Option<Ssd>, new: &Option<Ssd>| match (old, new) {
        (Some(old), Some(new)) => !old.is(new),
        _ => old.is_some() || new.is_some(),
    };
    let is_joining = |side: usize| group.disk(side).is_some() && group.trusted() >> side & 1 == 0;
    sides
        .filter(|(side, (old, new))| differs(old, new) || is_joining(*side))
        .map(|(side, (_, new))| (Rc::clone(group), side, new))
        .collect()
}

fn stays_in_place(ssd: &Ssd, drafts: &[Draft], changes: &[SideChange]) -> bool {
    drafts.iter().any(|draft| draft.kept.is_some() && draft.ssds.iter().flatten().any(|own| own.id == ssd.id))
        && changes.iter().flat_map(|(_, _, new)| new).all(|new| new.id != ssd.id)
}
