//! Gives tenants slices and takes them back, each SSD by itself. Any loop may, one at a time.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Access, Disk, ErrorKind, Platform, RawDisk, Result};
use hotblock_fair::{Recent, SsdWindow};
use hotblock_format::{
    DiskId, MOST_SLICES, MOST_TENANTS, Role, SharedLabel, SharedRecord, SliceRecord, SsdLabel, VirtualDiskId,
};
use hotblock_label::{DiskContent, LabelledDisk};

use crate::health::Health;
use crate::shared_cache::Member;
use crate::slice::{SharedSsd, Slice};
use crate::table::GrainTable;
use crate::{SharedCache, migration};

/// Reads each slice's size and its own label, on an SSD that is open for a look.
pub async fn look_into(
    platform: &dyn Platform,
    ssd: &LabelledDisk,
    label: &SharedLabel,
) -> Vec<(u64, Option<SsdLabel>)> {
    let numbers = label.slices.iter().map(|slice| slice.number).collect();
    let table = match &label.table {
        Some(record) => GrainTable::load(platform, &*ssd.disk, record, numbers).await.ok(),
        None => None,
    };
    let mut found = Vec::new();
    for slice in &label.slices {
        let (bytes, role) = match &table {
            Some(table) => {
                let bytes = u64::from(table.grains().held(slice.number)) * hotblock_format::grain_table::GRAIN_BYTES;
                let read = async { Slice::open(platform, alone(ssd, table), slice.number)?.examine().await };
                (bytes, read.await.and_then(|(own, content)| own.role(content)).ok())
            }
            None => {
                let bytes = slice.extents.len() as u64 * label.cache.extent_bytes;
                (bytes, migration::first_format_role(ssd, &label.cache, slice).await.ok().flatten())
            }
        };
        found.push((bytes, if let Some(Role::Cache(own)) = role { Some(own) } else { None }));
    }
    found
}

/// An SSD that no tenant has open.
pub(crate) fn alone(ssd: &LabelledDisk, table: &Arc<GrainTable>) -> SharedSsd {
    SharedSsd {
        id: ssd.id,
        path: ssd.disk.path().into(),
        raw: RawDisk { device: Rc::clone(&ssd.disk) as _, sector_bytes: hotblock_block::SECTOR_BYTES, busy: false },
        table: Arc::clone(table),
        health: Arc::<Health>::default(),
        ask_for_space: Box::new(|| {}),
    }
}

impl SharedCache {
    pub(crate) fn member(&self, ssd: DiskId) -> Result<Member> {
        let member = self.state().members.get(&ssd).cloned();
        member.unwrap_or_else(|| Err(ErrorKind::DiskMissing.because("it has left the shared cache")))
    }

    /// The SSDs on which a tenant has a slice.
    pub(crate) fn ssds_of(&self, tenant: VirtualDiskId) -> Vec<DiskId> {
        let has_slice = |member: &Result<Member>| member.as_ref().is_ok_and(|it| it.slices.contains_key(&tenant));
        self.state().members.iter().filter(|(_, member)| has_slice(member)).map(|(id, _)| *id).collect()
    }

    pub(crate) async fn open_slice(
        self: &Arc<Self>,
        platform: &Rc<dyn Platform>,
        tenant: VirtualDiskId,
        ssd: DiskId,
        recent: &Rc<Recent>,
    ) -> Result<Rc<Slice>> {
        let member = self.member(ssd)?;
        let lacks = || ErrorKind::Offline.because("it holds nothing of this virtual disk, and must rejoin");
        let number = member.slices.get(&tenant).ok_or_else(|| lacks().about(&member.path))?.number;
        let (mut reached, neighbours) =
            (self.reach(platform, ssd, &member).await?, Arc::clone(&member.health.neighbours));
        reached.raw.device = Rc::new(SsdWindow::new(reached.raw.device, neighbours, Rc::clone(recent)));
        Slice::open(&**platform, reached, number)
    }

    /// For a tenant that has none on this SSD.
    pub(crate) async fn add_slice(
        self: &Arc<Self>,
        platform: &Rc<dyn Platform>,
        (tenant, name): (VirtualDiskId, &str),
        is_hidden: bool,
        id: DiskId,
    ) -> Result {
        let _labelling = self.labelling(&**platform).await;
        let (record, mut member) = (self.record()?, self.member(id)?);
        let taken: BTreeSet<_> = member.slices.values().map(|slice| slice.number).collect();
        let numbers = if is_hidden { MOST_TENANTS + 1..=MOST_SLICES } else { 1..=MOST_TENANTS };
        let number = numbers.map(|number| number as u32).find(|number| !taken.contains(number));
        let number =
            number.ok_or_else(|| ErrorKind::NotEnoughSpace.because("it has too many slices").about(&member.path))?;
        let (table, health) = (Arc::clone(&member.table), Arc::clone(&member.health));
        let (ssd, reached) = (self.open_ssd(&**platform, id, &member).await?, self.reach(platform, id, &member).await?);
        table.grains().close(number, Vec::new());
        let blanked = Slice::open(&**platform, reached, number)?.relabel(Role::Free).await;
        blanked.inspect_err(|_| table.grains().remove(number))?;
        let slice = SliceRecord { virtual_disk: tenant, name: name.into(), number, extents: Vec::new() };
        Arc::make_mut(&mut member.slices).insert(tenant, slice);
        if is_hidden {
            self.state().members.insert(id, Ok(member));
            return Ok(());
        }
        // The label may name the slice, so its number must not pass to another.
        self.relabel(&ssd, record, member).await.inspect_err(|error| health.condemn(error))
    }

    /// For a slice that is closed. Whatever its label goes on saying, the SSD is no longer kept for this tenant's sake.
    pub(crate) async fn remove_slice(&self, platform: &dyn Platform, tenant: VirtualDiskId, id: DiskId) -> Result {
        let _labelling = self.labelling(platform).await;
        let mut member = self.member(id)?;
        let Some(slice) = Arc::make_mut(&mut member.slices).remove(&tenant) else { return Ok(()) };
        self.state().members.insert(id, Ok(member.clone()));
        let (table, health) = (Arc::clone(&member.table), Arc::clone(&member.health));
        let relabelled =
            async { self.relabel(&self.open_ssd(platform, id, &member).await?, self.record()?, member.clone()).await };
        if slice.number as usize <= MOST_TENANTS {
            relabelled.await.inspect_err(|error| health.condemn(error))?;
        }
        table.grains().remove(slice.number);
        Ok(())
    }

    /// Opens an SSD on this loop, to write its label.
    pub(crate) async fn open_ssd(&self, platform: &dyn Platform, id: DiskId, member: &Member) -> Result<LabelledDisk> {
        let opened = async {
            let (ssd, found): (_, DiskContent) =
                LabelledDisk::examine(id, Rc::new(checked(platform, member).await?.0)).await?;
            self.own_label(&ssd, found).map(|_| ssd)
        };
        opened.await.inspect_err(|error| member.health.note(error))
    }

    /// After a failure the old label or the new one stands.
    pub(crate) async fn relabel(&self, ssd: &LabelledDisk, cache: SharedRecord, member: Member) -> Result {
        let (slices, table) = (member.listed().cloned().collect(), Some(member.table.record()));
        ssd.write(Role::Shared(SharedLabel { cache, slices, table }))
            .await
            .inspect_err(|error| member.health.note(error))?;
        self.state().members.insert(ssd.id, Ok(member));
        Ok(())
    }

    /// Gives a tenant its way to an SSD.
    async fn reach(self: &Arc<Self>, platform: &Rc<dyn Platform>, id: DiskId, member: &Member) -> Result<SharedSsd> {
        let (raw, shared, platform) = (checked(&**platform, member).await?.1, Arc::clone(self), Rc::clone(platform));
        let (path, table, health) = (member.path.clone(), Arc::clone(&member.table), Arc::clone(&member.health));
        Ok(SharedSsd { id, path, raw, table, health, ask_for_space: Box::new(move || shared.balance(&*platform)) })
    }
}

/// Opens an SSD, and makes sure that no other copy of it, with grains elsewhere, is in its place.
async fn checked(platform: &dyn Platform, member: &Member) -> Result<(Disk, RawDisk)> {
    let raw = member.health.open(platform, &member.path, Access::Share).await?;
    let disk = Disk::new(&member.path, RawDisk { device: Rc::clone(&raw.device), ..raw });
    disk.give_up_hanging_if(|| true);
    if !member.table.is_on(&disk).await? {
        let error = ErrorKind::DiskMissing.because("another copy of it has taken its place");
        member.health.condemn(&error);
        return Err(error.about(&member.path));
    }
    Ok((disk, raw))
}
