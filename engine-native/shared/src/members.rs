//! Which SSDs a shared cache has. Whether one's data counts is for each tenant's own record to say, so an SSD that
//! has been away is simply taken back with its slices.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hotblock_block::{Access, Device, Disk, Error, ErrorKind, Platform, Result};
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_format::{DiskId, Role, SharedLabel, SharedLayout, SharedRecord};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_policy::TenantState;
use hotblock_rt::join_all;

use crate::SharedCache;
use crate::health::{self, Health};
use crate::shared_cache::Member;

/// An SSD, and where it is today.
pub struct SsdPath {
    pub id: DiskId,
    pub path: String,
}

pub struct SharedCacheSpec {
    pub name: String,
    pub disks: Vec<SsdPath>,
    pub mirror: bool,
    pub size_bytes: Option<u64>,
    pub wipe: bool,
}

/// Keeps other programs off the SSDs, also while no tenant has them open.
pub type Claims = BTreeMap<DiskId, Rc<Disk>>;

impl SharedCache {
    /// Reads the SSDs, and writes nothing.
    pub async fn open(&self, platform: &dyn Platform, places: &[SsdPath], claims: &mut Claims) {
        let _labelling = self.labelling().await;
        let failures = self.attach(platform, places, claims).await;
        let mut state = self.state();
        let listed = state.record.as_ref().map(|record| record.disks.clone());
        for (id, error) in failures {
            state.members.entry(id).or_insert(Err(error));
        }
        state.members.retain(|id, member| member.is_ok() || listed.as_ref().is_none_or(|listed| listed.contains(id)));
        for id in listed.into_iter().flatten() {
            state.members.entry(id).or_insert_with(|| Err(ErrorKind::DiskMissing.because("it was not found")));
        }
    }

    /// Makes the cache, or changes its SSDs. Nothing is written until all has been checked.
    pub async fn set(&self, platform: &dyn Platform, wanted: &SharedCacheSpec, claims: &mut Claims) -> Result {
        let ids: Vec<_> = wanted.disks.iter().map(|place| place.id).collect();
        if ids.iter().collect::<BTreeSet<_>>().len() < ids.len() {
            return Err(ErrorKind::InvalidRequest.because("an SSD is named twice"));
        }
        SharedLayout::groups(ids.len(), wanted.mirror)?;
        let _labelling = self.labelling().await;
        let failures = self.attach(platform, &wanted.disks, claims).await;
        let (old, mut newcomers) = (self.record().ok(), Vec::new());
        for place in wanted.disks.iter().filter(|place| failures.contains_key(&place.id)) {
            let claim = async {
                LabelledDisk::examine(place.id, LabelledDisk::claim(platform, &place.path, false).await?).await
            };
            match claim.await {
                // It could not be read a moment ago. Not even `wipe` takes the tenants' slices off it.
                Ok((_, DiskContent::Label(label)))
                    if matches!((&label.role, &old), (Role::Shared(own), Some(old))
                        if label.disk == place.id && own.cache.id == old.id && own.cache.is_cut_like(old)) =>
                {
                    return Err(failures[&place.id].clone());
                }
                Ok((ssd, found)) => {
                    ssd.check_blank(&found, wanted.wipe)?;
                    ssd.disk.give_up_hanging_if(|| true);
                    newcomers.push((place, ssd, found));
                }
                Err(error) if old.as_ref().is_some_and(|old| old.disks.contains(&place.id)) => {
                    self.state().members.entry(place.id).or_insert(Err(error));
                }
                Err(error) => return Err(error),
            }
        }
        let record = self.next_record(old, wanted, ids, newcomers.iter().map(|(_, ssd, _)| &*ssd.disk).collect())?;

        let mut labelled = Vec::new();
        for (place, ssd, found) in newcomers {
            ssd.wipe(&found).await?;
            // This label fits one sector, so a power cut cannot leave half of a first label, which would need wiping.
            if !matches!(found, DiskContent::Label(_)) {
                ssd.write(Role::Free).await?;
            }
            ssd.write(Role::Shared(SharedLabel { cache: record.clone(), slices: Vec::new() })).await?;
            if let Some(Ok(old)) = self.state().members.remove(&place.id) {
                old.health.condemn(&ErrorKind::Io.because("another disk has taken its place"));
            }
            labelled.push(SsdPath { id: place.id, path: place.path.clone() });
        }
        self.state().record = Some(record.clone());
        let failures = self.attach(platform, &labelled, claims).await;
        self.state().members.extend(failures.into_iter().map(|(id, error)| (id, Err(error))));
        self.publish(platform, record).await
    }

    /// Marks the SSDs as unused. One that fails keeps its label.
    pub async fn free(&self, platform: &dyn Platform) {
        let _labelling = self.labelling().await;
        let ids: Vec<_> = self.state().members.keys().copied().collect();
        join_all(ids.into_iter().map(|id| self.dismiss(platform, id))).await;
    }

    pub fn has_ssd(&self, ssd: DiskId) -> bool {
        self.member(ssd).is_ok()
    }

    pub(crate) fn has_hung(&self, ssd: DiskId) -> bool {
        self.state().hangs.get(&ssd).is_some_and(|has_hung| has_hung.load(Ordering::Acquire))
    }

    pub(crate) fn own_label(&self, ssd: &LabelledDisk, found: DiskContent) -> Result<SharedLabel> {
        match ssd.role(found)? {
            Role::Shared(label) if label.cache.id == self.id => Ok(label),
            _ => Err(ErrorKind::DiskMissing.because("it has left the shared cache").about(ssd.disk.path())),
        }
    }

    /// Takes in those that carry this cache's label. Returns what is wrong with the others.
    async fn attach(
        &self,
        platform: &dyn Platform,
        places: &[SsdPath],
        claims: &mut Claims,
    ) -> BTreeMap<DiskId, Error> {
        let hang_of = |id: DiskId| Arc::clone(self.state().hangs.entry(id).or_default());
        claims.retain(|id, _| !hang_of(*id).load(Ordering::Acquire));
        let read = async |place: &SsdPath| {
            let has_hung = hang_of(place.id);
            if has_hung.load(Ordering::Acquire) {
                let alone = platform.open(&place.path, Access::Claim).await;
                alone.map_err(|error| if error.kind == ErrorKind::DiskInUse { health::hung() } else { error })?;
                self.member(place.id).iter().for_each(|old| old.health.condemn(&health::hung()));
                has_hung.store(false, Ordering::Release);
            }
            let known =
                self.member(place.id).ok().filter(|known| known.path == place.path && !known.health.is_broken());
            let health = known.map_or_else(|| Health::new(has_hung), |known| known.health);
            let disk = Disk::new(&place.path, health.open(platform, &place.path).await?);
            let (ssd, found) = LabelledDisk::examine(place.id, Rc::new(disk)).await?;
            let SharedLabel { cache, slices } = self.own_label(&ssd, found)?;
            Ok((ssd.disk, Member { path: place.path.clone(), health, slices }, cache))
        };
        let mut outcomes: Vec<(_, Result<_>)> = join_all(places.iter().map(async |at| (at.id, read(at).await))).await;
        outcomes.sort_by_key(|(_, read)| std::cmp::Reverse(read.as_ref().map_or(0, |(_, _, cache)| cache.revision)));

        let (mut state, mut failures) = (self.state(), BTreeMap::new());
        for (id, outcome) in outcomes {
            let error = match outcome {
                Ok((disk, member, cache)) if state.record.as_ref().is_none_or(|old| old.is_cut_like(&cache)) => {
                    state.record.take_if(|old| old.revision < cache.revision);
                    state.record.get_or_insert(cache);
                    member.health.forgive();
                    let health = Arc::clone(&member.health);
                    if let Some(Ok(old)) = state.members.insert(id, Ok(member))
                        && !Arc::ptr_eq(&old.health, &health)
                    {
                        old.health.condemn(&ErrorKind::Io.because("it has been opened anew"));
                    }
                    claims.insert(id, disk);
                    continue;
                }
                Ok((disk, ..)) => {
                    ErrorKind::Offline.because("the shared cache was made anew without it").about(disk.path())
                }
                Err(error) => error,
            };
            match state.members.get_mut(&id) {
                // Tenants may yet get their last copy of dirty data from it.
                Some(Ok(member)) if error.kind == ErrorKind::Io => member.health.note(&error),
                Some(member) => {
                    // Its slices are forgotten here, so nobody may go on using them.
                    member.iter().for_each(|member| member.health.condemn(&error));
                    *member = Err(error.clone());
                    claims.remove(&id);
                }
                None => {}
            }
            failures.insert(id, error);
        }
        failures
    }

    fn next_record(
        &self,
        old: Option<SharedRecord>,
        wanted: &SharedCacheSpec,
        disks: Vec<DiskId>,
        newcomers: Vec<&Disk>,
    ) -> Result<SharedRecord> {
        let (name, mirror) = (wanted.name.clone(), wanted.mirror);
        let Some(old) = old else {
            let sizes: Vec<_> = newcomers.iter().map(|disk| disk.size_bytes()).collect();
            let SharedLayout { extent_bytes, extents, .. } = SharedLayout::new(&sizes, mirror, wanted.size_bytes)?;
            return Ok(SharedRecord { id: self.id, name, revision: 1, mirror, extent_bytes, extents, disks });
        };
        if mirror != old.mirror {
            return Err(ErrorKind::InvalidRequest.because("a shared cache stays mirrored or unmirrored as it was made"));
        }
        let least_bytes = DISK_LABEL_BYTES + old.bytes_per_ssd();
        if let Some(disk) = newcomers.iter().find(|disk| disk.size_bytes() < least_bytes) {
            let detail = format!("this shared cache takes SSDs of at least {least_bytes} bytes");
            return Err(ErrorKind::DiskTooSmall.because(detail).about(disk.path()));
        }
        let record = SharedRecord { name, revision: old.revision + 1, disks, ..old.clone() };
        // Fewer SSDs must each hold more of every minimum share.
        let next_floor = |tenant: &TenantState| {
            let data = u64::from(tenant.floor.saturating_sub(tenant.overhead));
            u64::from(tenant.overhead) + (data * old.groups()).div_ceil(record.groups())
        };
        if record.groups() < old.groups()
            && self.state().tenants.values().map(next_floor).sum::<u64>() > record.extents.into()
        {
            return Err(ErrorKind::NotEnoughSpace
                .because("the minimum shares, with their journals, do not fit so few SSDs; lower them first"));
        }
        Ok(record)
    }

    /// Puts the record on every SSD that works, and lets go of those that have left it and hold nothing.
    async fn publish(&self, platform: &dyn Platform, record: SharedRecord) -> Result {
        let members = self.state().members.clone();
        let open: Vec<_> = self.state().tenants.keys().copied().collect();
        let stays = |id: &DiskId| {
            // An open tenant moves off a failing SSD, or keeps it in its own record. Any other cannot speak for itself.
            let is_used = |member: &Member| {
                member.slices.iter().any(|slice| member.is_sound() || !open.contains(&slice.virtual_disk))
            };
            record.disks.contains(id) || members[id].as_ref().is_ok_and(is_used)
        };
        let (staying, gone): (Vec<_>, Vec<_>) = members.keys().copied().partition(stays);
        let written = join_all(staying.into_iter().map(async |id| {
            let member = self.member(id)?;
            self.relabel(&self.open_ssd(platform, id, &member).await?, record.clone(), member).await
        }))
        .await;
        written.into_iter().reduce(Result::or).unwrap_or(Ok(()))?;
        join_all(gone.into_iter().map(|id| self.dismiss(platform, id))).await;
        Ok(())
    }

    async fn dismiss(&self, platform: &dyn Platform, id: DiskId) {
        let Some(Ok(member)) = self.state().members.remove(&id) else { return };
        if !member.slices.is_empty() {
            // It is failing, and keeps its slices, which may hold the last copy of dirty data.
            member.health.condemn(&ErrorKind::Io.because("it has left the shared cache"));
        } else if let Ok(ssd) = self.open_ssd(platform, id, &member).await {
            let _ = ssd.write(Role::Free).await;
        }
    }
}
