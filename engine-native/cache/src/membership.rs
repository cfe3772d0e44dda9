//! Which SSDs a cache has. An SSD is labelled before the record names it, and freed after it no longer does.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::{
    CacheRecord, CacheSettings, DiskId, GroupId, GroupRecord, Role, SideRecord, SsdLabel, SsdLayout,
};
use hotblock_pool::{Found, Labelled};
use hotblock_rt::join_all;

use crate::group::Group;
use crate::{Cache, Plan, Setting};

/// An SSD that a cache has, or is to have.
#[derive(Clone)]
pub struct Ssd {
    pub id: DiskId,
    pub size_bytes: u64,
    /// The disk, or why it is out.
    pub disk: Result<Rc<Labelled>>,
}

pub struct SsdHealth {
    pub id: DiskId,
    pub error: Option<Error>,
    pub error_count: u64,
}

impl Group {
    fn as_ssd(&self) -> Ssd {
        let record = self.record.borrow();
        Ssd { id: record.sides[0].disk, size_bytes: record.ssd_bytes, disk: self.ssd() }
    }

    /// Whether `ssd` is this group's as it stands, and not the same disk opened anew.
    fn has(&self, ssd: &Ssd) -> bool {
        let own = self.as_ssd();
        own.id == ssd.id && (own.disk.is_err() == ssd.disk.is_err())
    }
}

impl Cache {
    /// Brings a recorded cache back, empty. `found` holds the outcome of opening each of its SSDs.
    pub fn open(
        record: CacheRecord,
        setting: Setting,
        mut found: Vec<(DiskId, Result<(Labelled, Found)>)>,
    ) -> Result<Rc<Self>> {
        let cache = Self::new(record.id, record.settings, setting)?;
        for group in record.groups {
            let place = found.iter().position(|(id, _)| *id == group.sides[0].disk);
            let opened = place
                .map_or(Err(ErrorKind::DiskMissing.because("it was not found")), |place| found.swap_remove(place).1);
            let ssd = opened.and_then(|(ssd, label)| match ssd.role(label)? {
                Role::Cache(label) if label.group == group.id => Ok(Rc::new(ssd)),
                _ => Err(ErrorKind::DiskMissing.because("it has left this cache").about(ssd.disk.path())),
            });
            cache.add_group(group, ssd)?;
        }
        cache.take_settings(record.settings);
        Ok(cache)
    }

    pub fn ssds(&self) -> Vec<Ssd> {
        self.all_groups().iter().map(|group| group.as_ssd()).collect()
    }

    pub fn health(&self) -> Vec<SsdHealth> {
        let health = |group: &Rc<Group>| {
            let Ssd { id, disk, .. } = group.as_ssd();
            SsdHealth { id, error: disk.err(), error_count: group.error_count.get() }
        };
        self.all_groups().iter().map(health).collect()
    }

    /// Takes new settings of the same geometry, and a new list of SSDs. Those that stay keep their data.
    /// On failure the cache is as it was.
    pub async fn change(&self, settings: CacheSettings, ssds: Vec<Ssd>) -> Result {
        let plan = Plan::new(&settings, &ssds.iter().map(|ssd| ssd.size_bytes).collect::<Vec<_>>())?;
        let old = self.all_groups();
        let (mut records, mut kept, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for (ssd, &(_, capacity)) in ssds.iter().zip(&plan.groups) {
            let staying = old.iter().find(|group| group.has(ssd));
            let id = staying.map_or_else(
                || GroupId::from_random(self.setting.platform.random_bytes()),
                |group| group.record.borrow().id,
            );
            let record =
                GroupRecord { id, ssd_bytes: ssd.size_bytes, capacity, sides: vec![SideRecord { disk: ssd.id }] };
            match staying {
                Some(group) => kept.push((group, record.clone())),
                None => new.push((record.clone(), ssd.disk.clone())),
            }
            records.push(record);
        }
        let unchanged = kept.len() == old.len() && kept.iter().all(|(group, record)| *group.record.borrow() == *record);
        if unchanged && new.is_empty() && settings == self.settings() {
            return Ok(());
        }

        let joining: Vec<_> = new.iter().filter_map(|(record, ssd)| Some((record.id, ssd.as_ref().ok()?))).collect();
        let recorded = async {
            for (group, ssd) in &joining {
                ssd.write(Role::Cache(self.label(*group))).await?;
            }
            self.setting.anchor.save(Some(CacheRecord { id: self.id, settings, groups: records })).await
        };
        if let Err(error) = recorded.await {
            join_all(joining.iter().map(|(_, ssd)| ssd.write(Role::Free))).await;
            return Err(error);
        }

        let leaving = old.iter().filter(|group| !kept.iter().any(|(staying, _)| Rc::ptr_eq(staying, group)));
        Self::free(join_all(leaving.map(|group| self.remove_group(group))).await).await;
        kept.into_iter().for_each(|(group, record)| drop(group.record.replace(record)));
        new.into_iter().try_for_each(|(record, ssd)| self.add_group(record, ssd))?;
        self.take_settings(settings);
        for group in self.all_groups() {
            self.shrink(&group).await;
        }
        Ok(())
    }

    /// Takes the cache off the record and empties it. Returns its SSDs, still labelled.
    pub async fn dismantle(&self) -> Result<Vec<Ssd>> {
        self.setting.anchor.save(None).await?;
        Ok(join_all(self.all_groups().iter().map(|group| self.remove_group(group))).await)
    }

    /// Marks SSDs as unused. One that fails keeps its label, which no record honours any more.
    pub async fn free(ssds: Vec<Ssd>) {
        join_all(ssds.iter().flat_map(|ssd| &ssd.disk).map(|disk| disk.write(Role::Free))).await;
    }

    fn label(&self, group: GroupId) -> SsdLabel {
        let Setting { virtual_disk, virtual_disk_name, .. } = self.setting.clone();
        SsdLabel { virtual_disk, virtual_disk_name, cache: self.id, group }
    }

    fn add_group(&self, record: GroupRecord, ssd: Result<Rc<Labelled>>) -> Result {
        let layout = SsdLayout::new(record.ssd_bytes, self.geometry.sub_block_bytes)?;
        let mut groups = self.groups.borrow_mut();
        let number = groups.iter().position(Option::is_none).expect("a cache has at most 8 groups");
        groups[number] = Some(Rc::new(Group::new(number, record, layout, ssd, self.setting.counters.clone())));
        Ok(())
    }

    async fn remove_group(&self, group: &Rc<Group>) -> Ssd {
        let ssd = group.as_ssd();
        group.put_out(ErrorKind::Offline.because("it has left the cache"));
        self.shrink(group).await;
        // Its next owner must not meet a write or a trim of ours.
        drop(group.changing.shut().await);
        self.groups.borrow_mut()[group.number] = None;
        ssd
    }

    fn take_settings(&self, settings: CacheSettings) {
        self.settings.set(settings);
        let mut policy = self.policy.borrow_mut();
        policy.set_bypass_bytes(settings.sequential_bypass_bytes.unwrap_or(0));
        for group in self.all_groups().iter().filter(|group| !group.is_out()) {
            let capacity = group.record.borrow().capacity;
            policy.set_capacity(group.number, capacity.into());
            group.slots.borrow_mut().set_limit(group.layout.slots_for(capacity));
            group.changed.notify();
            self.trim_after(group, Duration::ZERO);
        }
    }
}
