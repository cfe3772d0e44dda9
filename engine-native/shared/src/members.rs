//! Which SSDs a shared cache has. Whether one's data counts is for each tenant's own record to say, so an SSD that
//! has been away is simply taken back with its slices.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hotblock_block::{Access, Device, Disk, Error, ErrorKind, Platform, Result};
use hotblock_format::grain_table;
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_format::{DiskId, Role, SharedLabel, SharedLayout, SharedRecord};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::join_all;

use crate::health::{self, Health};
use crate::shared_cache::Member;
use crate::table::GrainTable;
use crate::{SharedCache, migration, sizing};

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
    /// Reads the SSDs, and migrates those of an older format.
    pub async fn open(&self, platform: &dyn Platform, places: &[SsdPath], claims: &mut Claims) {
        let _labelling = self.labelling(platform).await;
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

    /// Makes the cache, or changes its SSDs, its mirroring or its size. Nothing is written until all has been checked.
    pub async fn set(&self, platform: &dyn Platform, wanted: &SharedCacheSpec, claims: &mut Claims) -> Result {
        let ids: Vec<_> = wanted.disks.iter().map(|place| place.id).collect();
        if ids.iter().collect::<BTreeSet<_>>().len() < ids.len() {
            return Err(ErrorKind::InvalidRequest.because("an SSD is named twice"));
        }
        SharedLayout::groups(ids.len(), wanted.mirror)?;
        let _labelling = self.labelling(platform).await;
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
                        if label.disk == place.id && own.cache.id == old.id) =>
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
        let sizes = newcomers.iter().map(|(_, ssd, _)| &*ssd.disk);
        let staying = ids.iter().filter(|id| !failures.contains_key(id)).filter_map(|id| claims.get(id));
        let record = self.next_record(old, wanted, sizes.collect(), staying.map(Rc::as_ref).collect())?;

        let mut labelled = Vec::new();
        for (place, ssd, found) in newcomers {
            ssd.wipe(&found).await?;
            // This label fits one sector, so a power cut cannot leave half of a first label, which would need wiping.
            if !matches!(found, DiskContent::Label(_)) {
                ssd.write(Role::Free).await?;
            }
            let table = GrainTable::new(platform, None);
            let _spare = cover(platform, &ssd, &table, &record).await?;
            ssd.write(Role::Shared(SharedLabel {
                cache: record.clone(),
                slices: Vec::new(),
                table: Some(table.record()),
            }))
            .await?;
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
        let _labelling = self.labelling(platform).await;
        let ids: Vec<_> = self.state().members.keys().copied().collect();
        join_all(ids.into_iter().map(|id| self.dismiss(platform, id))).await;
    }

    pub fn has_ssd(&self, ssd: DiskId) -> bool {
        self.member(ssd).is_ok()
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
        claims.retain(|id, _| self.state().requests.get(id).is_none_or(|it| !it.has_hung.load(Ordering::Acquire)));
        let read = async |place: &SsdPath| self.read_member(platform, place).await;
        let mut outcomes: Vec<(_, Result<_>)> = join_all(places.iter().map(async |at| (at.id, read(at).await))).await;
        let siblings: Vec<_> = outcomes.iter().filter_map(|(_, read)| Some(read.as_ref().ok()?.2.clone())).collect();
        if let Some(record) = siblings.into_iter().chain(self.record()).find(|it| it.converted_from.is_some()) {
            for (place, (_, outcome)) in places.iter().zip(&mut outcomes).filter(|(_, (_, outcome))| outcome.is_err()) {
                if let Ok(true) = self.finish_conversion(platform, place, &record).await {
                    *outcome = read(place).await;
                }
            }
        }

        let (mut state, mut failures) = (self.state(), BTreeMap::new());
        for (id, outcome) in outcomes {
            let error = match outcome {
                Ok((disk, member, cache)) => {
                    state.record.take_if(|old| old.revision < cache.revision);
                    state.record.get_or_insert(cache);
                    member.health.forgive();
                    state.members.insert(id, Ok(member));
                    claims.insert(id, disk);
                    continue;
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
        let quota = state.record.as_ref().map_or(0, sizing::quota);
        state.members.values().flatten().for_each(|member| member.table.grains().quota = quota);
        if state.members.values().flatten().any(|member| member.health.is_broken()) || !failures.is_empty() {
            // An SSD that has hung can be taken back only once every tenant has let go of it, the idle ones too.
            state.ledger.call_all();
        }
        failures
    }

    /// Returns the open SSD, its entry, and its copy of the record. Its table is read unless that is known already.
    async fn read_member(&self, platform: &dyn Platform, place: &SsdPath) -> Result<(Rc<Disk>, Member, SharedRecord)> {
        let known = self.member(place.id).ok();
        let requests = Arc::clone(self.state().requests.entry(place.id).or_default());
        if requests.has_hung.load(Ordering::Acquire) {
            self.state().ledger.call_all();
            let alone = platform.open(&place.path, Access::Claim).await;
            alone.map_err(|error| if error.kind == ErrorKind::DiskInUse { health::hung() } else { error })?;
            known.iter().for_each(|old| old.health.condemn(&health::hung()));
            requests.has_hung.store(false, Ordering::Release);
        }
        let open = async |health: &Arc<Health>| {
            let disk = Disk::new(&place.path, health.open(platform, &place.path, Access::Share).await?);
            disk.give_up_hanging_if(|| true);
            let (ssd, found) = LabelledDisk::examine(place.id, Rc::new(disk)).await?;
            self.own_label(&ssd, found).map(|label| (ssd, label))
        };
        if let Some(known) = known.as_ref().filter(|known| known.path == place.path && !known.health.is_broken()) {
            let (ssd, label) = open(&known.health).await?;
            if known.table.is_on(&*ssd.disk).await? {
                return Ok((ssd.disk, known.clone(), label.cache));
            }
        }
        let health = Health::new(Arc::clone(&requests));
        let (ssd, mut label) = open(&health).await?;
        if let Some(known) = known {
            known.health.condemn(&ErrorKind::Io.because("it has been opened anew"));
            self.state().ledger.call_all();
        }
        requests.await_changes().await?;
        let table = async {
            if label.table.is_none() {
                label = migration::of_first_format(platform, &ssd, label.clone()).await?;
            }
            let (record, numbers) = (label.table.as_ref(), label.slices.iter().map(|slice| slice.number).collect());
            let table = GrainTable::load(platform, &*ssd.disk, record.expect("it has been migrated"), numbers).await?;
            table.seal(&*ssd.disk, platform).await.map(|()| table)
        };
        let table = table.await.map_err(|error| error.about(&place.path))?;
        let slices = Arc::new(label.slices.into_iter().map(|slice| (slice.virtual_disk, slice)).collect());
        Ok((ssd.disk, Member { path: place.path.clone(), health, table, slices }, label.cache))
    }

    /// The SSDs that are `staying` have been read.
    fn next_record(
        &self,
        old: Option<SharedRecord>,
        wanted: &SharedCacheSpec,
        newcomers: Vec<&Disk>,
        staying: Vec<&Disk>,
    ) -> Result<SharedRecord> {
        let (name, mirror, disks) = (wanted.name.clone(), wanted.mirror, wanted.disks.iter().map(|it| it.id).collect());
        let Some(old) = old else {
            let sizes: Vec<_> = newcomers.iter().map(|disk| disk.size_bytes()).collect();
            let layout = SharedLayout::new(&sizes, mirror, wanted.size_bytes)?;
            return Ok(SharedRecord::new(self.id, name, mirror, layout.bytes_per_ssd, disks));
        };
        let mut record = SharedRecord { name, mirror, revision: old.revision + 1, disks, ..old.clone() };
        if wanted.size_bytes.is_some() {
            let unbounded = vec![u64::MAX; record.disks.len()];
            record.set_bytes_per_ssd(SharedLayout::new(&unbounded, mirror, wanted.size_bytes)?.bytes_per_ssd);
        }
        let (least_bytes, grows) =
            (DISK_LABEL_BYTES + record.bytes_per_ssd(), record.bytes_per_ssd() > old.bytes_per_ssd());
        let mut checked = newcomers.iter().chain(staying.iter().filter(|_| grows));
        if let Some(disk) = checked.find(|disk| disk.size_bytes() < least_bytes) {
            let detail = format!("a shared cache of this size takes SSDs of at least {least_bytes} bytes");
            return Err(ErrorKind::DiskTooSmall.because(detail).about(disk.path()));
        }
        if grows && newcomers.len() + staying.len() < record.disks.len() {
            return Err(ErrorKind::Offline.because("a shared cache grows only while all of its SSDs work"));
        }
        let shrinks = record.groups() < old.groups() || record.bytes_per_ssd() < old.bytes_per_ssd();
        if shrinks && self.state().kept_bytes(None, record.groups()) > sizing::usable_bytes(&record) {
            return Err(ErrorKind::NotEnoughSpace.because(
                "the minimum shares, the pins and the virtual disks that are offline do not fit so few SSDs, or so small \
                 a size; lower them first",
            ));
        }
        Ok(record)
    }

    /// Puts the record on every SSD that works, and lets go of those that have left it and hold nothing.
    async fn publish(&self, platform: &dyn Platform, record: SharedRecord) -> Result {
        let members = self.state().members.clone();
        let stays = |id: &DiskId| {
            // An open tenant moves off a failing SSD, or keeps it in its own record. Any other cannot speak for itself.
            let is_used = |member: &Member| {
                member.listed().any(|slice| member.is_sound() || !self.state().ledger.has(slice.virtual_disk))
            };
            record.disks.contains(id) || members[id].as_ref().is_ok_and(is_used)
        };
        let (staying, gone): (Vec<_>, Vec<_>) = members.keys().copied().partition(stays);
        let written = join_all(staying.into_iter().map(async |id| {
            let member = self.member(id)?;
            let (ssd, table) = (self.open_ssd(platform, id, &member).await?, Arc::clone(&member.table));
            let (health, old_grains) = (Arc::clone(&member.health), table.grains().len());
            let grown = async {
                let spare = cover(platform, &ssd, &table, &record).await?;
                self.relabel(&ssd, record.clone(), member).await.map(|()| spare)
            };
            match grown.await {
                Ok(spare) => table.release(spare).await,
                Err(error) if table.grains().len() == old_grains => return Err(error),
                // Nobody knows any more which table its label names.
                Err(error) => {
                    health.condemn(&error);
                    return Err(error);
                }
            }
            Ok(())
        }))
        .await;
        self.state().ledger.call_all();
        written.into_iter().reduce(Result::or).unwrap_or(Ok(()))?;
        join_all(gone.into_iter().map(|id| self.dismiss(platform, id))).await;
        Ok(())
    }

    async fn dismiss(&self, platform: &dyn Platform, id: DiskId) {
        let Some(Ok(member)) = self.state().members.remove(&id) else { return };
        // One that has slices is failing, and keeps them, since they may hold the last copy of dirty data.
        if member.listed().next().is_none()
            && let Ok(ssd) = self.open_ssd(platform, id, &member).await
        {
            let _ = ssd.write(Role::Free).await;
        }
        member.health.condemn(&ErrorKind::Io.because("it has left the shared cache"));
    }
}

/// Makes a table durable that has entries for as much as the record asks of the SSD. Returns the new grains that are left.
async fn cover(
    platform: &dyn Platform,
    ssd: &LabelledDisk,
    table: &GrainTable,
    record: &SharedRecord,
) -> Result<std::ops::Range<u32>> {
    let (present, wanted) = (table.grains().len(), sizing::quota(record));
    if wanted <= present || grain_table::offset_of(wanted) > ssd.disk.size_bytes() {
        return Ok(0..0);
    }
    ssd.use_whole_disk();
    table.grains().extend(wanted);
    let mut spare = present..wanted;
    table.place(&mut spare)?;
    table.seal(&*ssd.disk, platform).await.map(|()| spare)
}
