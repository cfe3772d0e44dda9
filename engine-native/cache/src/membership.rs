//! Which SSDs a cache has. An SSD is labelled, and has its journal, before the record trusts it. It is freed after
//! the record no longer names it. Nothing is taken away while anything is dirty.

use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{CacheRecord, CacheSettings, DirtyMap, DiskId, GroupId, GroupRecord, Mode, Role, SideRecord};
use hotblock_policy::Policy;
use hotblock_rt::{join_all, try_all};

use crate::group::{Group, GroupSpec};
use crate::pairing::{self, GroupDraft};
use crate::warm::{check_pins, pin_limit_bytes};
use crate::{Cache, Plan, Ssd};

/// A side of a group that stays, and what it is to become.
type SideChange = (Rc<Group>, usize, Option<Ssd>);

impl Cache {
    /// Takes new settings of the same geometry, and a new list of SSDs. Those that stay keep their data.
    /// After a failure the cache is as it was, or lacks SSDs that were to leave or move.
    pub async fn change(&self, settings: CacheSettings, ssds: Vec<Ssd>) -> Result {
        self.context.await_loaded(self.drain.cancellation()).await?;
        Plan::new(&settings, &ssds.iter().map(|ssd| ssd.size_bytes).collect::<Vec<_>>())?;
        let (old_groups, old_ssds) = (self.index.all_groups(), self.ssds());
        let drafts = pairing::pair(old_groups.clone(), ssds.clone(), settings.mirror);
        let plan = Plan::of_groups(&settings, drafts.iter().map(|draft| draft.ssd_bytes))?;
        // A tenant's capacity is the sizer's business.
        let is_sized = !self.context.is_tenant();
        if is_sized {
            check_pins(&self.pins(), pin_limit_bytes(&settings, plan.capacity_bytes()))?;
        }
        let capacities = plan.groups.iter().map(|(_, capacity)| capacity * u32::from(is_sized));
        let kept: Vec<_> = drafts
            .iter()
            .zip(capacities.clone())
            .filter_map(|(draft, capacity)| Some((draft.kept.as_ref()?, capacity)))
            .collect();
        let resized: Vec<_> = kept.iter().filter(|_| is_sized).collect();
        let leaving: Vec<_> =
            old_groups.iter().filter(|group| !kept.iter().any(|(kept, _)| Rc::ptr_eq(kept, group))).collect();
        let side_changes: Vec<_> = drafts.iter().flat_map(side_changes).collect();

        let takes_away = !leaving.is_empty()
            || !side_changes.is_empty()
            || resized.iter().any(|(group, capacity)| *capacity < group.capacity.get());
        let adds =
            kept.len() < drafts.len() || resized.iter().any(|(group, capacity)| *capacity > group.capacity.get());
        if !takes_away && !adds && settings == self.settings() {
            return self.label_writer.save().await;
        }
        let _hold =
            if takes_away || settings.mode == Mode::WriteThrough { Some(self.drain.run().await?) } else { None };

        let take_away = async || {
            join_all(leaving.iter().map(|group| self.remove_group(group))).await;
            for (group, side, _) in &side_changes {
                self.remove_side(group, *side).await;
            }
        };
        let newcomers: Vec<_> = ssds.iter().filter(|ssd| !stays_in_place(ssd, &drafts, &side_changes)).collect();
        let reuses = newcomers.iter().any(|ssd| old_ssds.iter().any(|old| old.id == ssd.id && old.disk.is_ok()));
        let result = async {
            let rising = self.label_writer.hold_generation().await;
            if reuses {
                take_away().await;
                self.label_writer.save().await?;
            }
            let fresh = self.prepare(settings, &drafts, capacities.clone(), &newcomers).await?;
            if !reuses {
                take_away().await;
            }
            self.context.set_settings(settings);
            resized.iter().for_each(|(group, capacity)| group.capacity.set(*capacity));
            fresh.iter().for_each(|group| self.enlist(group));
            for (group, side, ssd) in &side_changes {
                group.set_side(*side, ssd.clone(), true);
            }
            drop(rising);
            self.label_writer.note_change();
            self.label_writer.save().await?;
            self.apply_settings();
            for (group, side, _) in &side_changes {
                self.catch_up(group, *side).await?;
            }
            Ok(())
        };
        let result = result.await;
        if self.label_writer.save().await.is_ok() {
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
        self.label_writer.saved().is_some()
    }

    /// The SSDs that the virtual disk's label may name.
    pub fn recorded_ssds(&self) -> Vec<DiskId> {
        self.label_writer.saved().iter().flat_map(CacheRecord::disks).collect()
    }

    /// Makes sure that a cache without a record never gets one.
    pub async fn withdraw(&self) {
        self.label_writer.withdraw().await;
    }

    /// Drains the cache, takes it off the record and empties it. Returns its SSDs, still labelled.
    pub async fn dismantle(&self) -> Result<Vec<Ssd>> {
        let _hold = self.drain.run().await?;
        let ssds = self.ssds();
        self.label_writer.take_off_the_record().await?;
        join_all(self.index.all_groups().iter().map(|group| self.remove_group(group))).await;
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
        drafts: &[GroupDraft],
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
                    fresh.push(Group::new(self.spec(number, draft.ssd_bytes, capacity, draft.ssds.clone()))?);
                    fresh[fresh.len() - 1].record()
                }
            });
        }
        let label = self.label_writer.label(CacheRecord { settings, ..self.label_writer.record_of(records) });
        try_all(newcomers.iter().flat_map(|ssd| &ssd.disk).map(|disk| disk.write(label.clone()))).await?;
        if !self.is_recorded() {
            // The cache must not vouch for what the hard disks may yet lose.
            self.hard_disks.flush().await?;
        }
        for group in fresh.iter().filter(|group| !group.is_out()) {
            let trusted = group.trusted();
            self.begin_journals(group).await?;
            if group.trusted() != trusted {
                return Err(group.error());
            }
        }
        Ok(fresh)
    }

    /// The group gets a new id, so that nothing left on its SSDs is taken for its own.
    pub(crate) fn spec(&self, number: usize, ssd_bytes: u64, capacity: u32, ssds: [Option<Ssd>; 2]) -> GroupSpec {
        let env = &self.context.env;
        GroupSpec {
            cache: self.id(),
            id: GroupId::from_random(env.platform.random_bytes()),
            number,
            ssd_bytes,
            sub_block_bytes: self.geometry().sub_block_bytes,
            capacity,
            is_thin: self.context.is_tenant(),
            ssds,
            dirty_map: DirtyMap::empty(self.context.disk_bytes()),
            nonce: u128::from_le_bytes(env.platform.random_bytes()) as u64,
            counters: env.counters.clone(),
            doorbells: Rc::clone(&self.doorbells),
        }
    }

    /// Writes the first page of a new group's dirty journal.
    pub(crate) async fn begin_journals(&self, group: &Group) -> Result {
        // Its number may still belong to a group that is leaving, so it gets an index of its own for this.
        let batch = group.next_batch(&mut Policy::new(self.geometry(), false), &self.marks)?;
        batch.write(group).await;
        Ok(())
    }

    pub(crate) fn enlist(&self, group: &Rc<Group>) {
        group.report_to(&self.supervisor);
        self.index.add_group(group);
        if !group.is_whole() {
            self.label_writer.note_change();
        }
    }

    async fn remove_group(&self, group: &Rc<Group>) {
        group.put_all_out(&ErrorKind::Offline.because("it has left the cache"));
        self.index.shrink(group).await;
        // Its next owner must not meet a write or a trim of ours.
        group.await_changes().await;
        self.index.remove_group(group);
        self.label_writer.note_change();
    }

    async fn remove_side(&self, group: &Rc<Group>, side: usize) {
        group.put_out(side, ErrorKind::Offline.because("it has left the cache"));
        self.supervisor.forget_side(group, side).await;
        group.await_changes().await;
        group.set_side(side, None, false);
        self.label_writer.note_change();
    }

    /// Restates the journals, so that a joining side has all of them, and then trusts that side.
    async fn catch_up(&self, group: &Group, side: usize) -> Result {
        if group.disk(side).is_none() {
            return Ok(());
        }
        self.committer.commit().await?;
        group.journals.borrow_mut().begin_restating(self.context.is_persistent());
        self.committer.finish_restating(group, || group.disk(side).is_some()).await?;
        if group.is_out() {
            group.put_out(side, ErrorKind::Io.because("its mirror failed before it had caught up"));
        }
        if group.disk(side).is_none() {
            return Err(group.error());
        }
        group.trust(side);
        self.label_writer.note_change();
        self.label_writer.save().await
    }

    pub(crate) fn apply_settings(&self) {
        self.index.edit(|policy| policy.set_bypass_bytes(self.settings().sequential_bypass_bytes.unwrap_or(0)));
        if self.context.is_tenant() {
            self.sizer.apply();
        }
        for group in self.index.all_groups().into_iter().filter(|_| !self.context.is_tenant()) {
            let (index, capacity) = (Rc::clone(&self.index), if group.is_out() { 0 } else { group.capacity.get() });
            index.edit(|policy| policy.set_capacity(group.number, capacity.into()));
            group.space.set_limit(group.layout.slots_for(capacity));
            self.context.tasks.spawn(async move { index.shrink(&group).await });
        }
        self.trimmer.trim_now();
        self.warmer.apply_pins();
        self.warmer.reload_pins();
        self.throttle.wake();
    }
}

fn side_changes(draft: &GroupDraft) -> Vec<SideChange> {
    let Some(group) = &draft.kept else { return Vec::new() };
    let sides = group.ssds().into_iter().zip(draft.ssds.clone()).enumerate();
    let differs = |old: &Option<Ssd>, new: &Option<Ssd>| match (old, new) {
        (Some(old), Some(new)) => !old.is(new),
        _ => old.is_some() || new.is_some(),
    };
    let is_joining = |side: usize| group.disk(side).is_some() && !group.trusts(side);
    sides
        .filter(|(side, (old, new))| differs(old, new) || is_joining(*side))
        .map(|(side, (_, new))| (Rc::clone(group), side, new))
        .collect()
}

fn stays_in_place(ssd: &Ssd, drafts: &[GroupDraft], changes: &[SideChange]) -> bool {
    drafts.iter().any(|draft| draft.kept.is_some() && draft.ssds.iter().flatten().any(|own| own.id == ssd.id))
        && changes.iter().flat_map(|(_, _, new)| new).all(|new| new.id != ssd.id)
}
