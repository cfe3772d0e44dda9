//! Turns a virtual disk's own cache into a shared one, while it serves.
//!
//! The cache gives up the end of each SSD, which takes the table. Its slice then lies exactly where the cache does, so the
//! cache can change over between two requests.

use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Access, Disk, ErrorKind, MIB, Platform, Result, align_down};
use hotblock_cache::Cache;
use hotblock_format::grain_table::{self, GRAIN_BYTES};
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_format::{
    CacheSettings, Role, Share, SharedCacheId, SharedLayout, SharedRecord, SliceRecord, SsdLabel, SsdLayout,
    VirtualDiskId,
};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::join_all;

use crate::migration::{self, GRAINS_FOR_A_LABEL, Resident};
use crate::slice::LABEL_POSITIONS;
use crate::{Claims, ShareSizing, SharedCache, SharedCaches, SsdPath, Tenancy, sizing};

/// What the table and the label need behind a cache, on an SSD of this size, with room for rounding to a MiB.
fn room_bytes(ssd_bytes: u64) -> u64 {
    let table = 2 * grain_table::grains_for((ssd_bytes / GRAIN_BYTES) as u32);
    (u64::from(table) + GRAINS_FOR_A_LABEL as u64 + 1) * GRAIN_BYTES + MIB
}

/// Returns the virtual disk's place in the new shared cache. After a failure it has its own cache still, perhaps a little smaller.
pub async fn convert(
    platform: &Rc<dyn Platform>,
    open: &SharedCaches,
    (cache, tenant, tenant_name): (&Rc<Cache>, VirtualDiskId, String),
    (id, name, size_bytes): (SharedCacheId, String, Option<u64>),
) -> Result<Tenancy> {
    let (settings, plan) = (cache.settings(), cache.plan().filter(|_| cache.settings().share.is_none()));
    let plan = plan.ok_or_else(|| ErrorKind::InvalidRequest.because("the virtual disk has no cache of its own"))?;
    if open.get(id).is_ok() {
        return Err(ErrorKind::AlreadyExists.because("that shared cache is open already"));
    }
    let ssds = cache.sound_ssds()?;
    let sizes: Vec<_> = ssds.iter().map(|ssd| ssd.size_bytes()).collect();
    let layout = SharedLayout::new(&sizes, settings.mirror, size_bytes)?;
    let record =
        SharedRecord::new(id, name, settings.mirror, layout.bytes_per_ssd, ssds.iter().map(|it| it.id).collect());
    let record = SharedRecord { converted_from: Some(cache.id()), ..record };
    let share = Share::unbounded(id);
    ShareSizing::new(&record, record.groups(), &CacheSettings { share: Some(share), ..settings }, &cache.pins())?;

    let (smallest, largest) = (sizes.iter().min().unwrap_or(&0), sizes.iter().max().unwrap_or(&0));
    let kept_bytes = smallest.saturating_sub(room_bytes(*largest));
    let fitting = plan.groups.iter().map(|(layout, _)| layout.capacity_within(kept_bytes)).min().filter(|it| *it > 0);
    cache
        .shrink_to(fitting.ok_or_else(|| ErrorKind::DiskTooSmall.because("its SSDs differ too much in size"))?)
        .await?;

    let (shared, mut claims) = (open.add(id), Claims::new());
    let handed_over = cache.become_tenant(share, async |label: SsdLabel| {
        for ssd in &ssds {
            install(&**platform, ssd, &record, label.clone()).await?;
        }
        let places: Vec<_> = ssds.iter().map(|ssd| SsdPath { id: ssd.id, path: ssd.disk.path().into() }).collect();
        for place in &places {
            platform.open(&place.path, Access::ShareClaim).await?;
        }
        shared.open(&**platform, &places, &mut claims).await;
        let tenancy = Tenancy::new(Arc::clone(&shared), tenant, tenant_name, Rc::clone(platform))?;
        let slices = join_all(ssds.iter().map(|ssd| tenancy.open_slice(ssd.id))).await;
        Ok((slices.into_iter().map(|opened| opened.map(|(slice, _)| slice)).collect::<Result<_>>()?, tenancy))
    });
    handed_over.await.inspect_err(|_| open.remove(id))
}

impl SharedCache {
    /// Converts an SSD that a crash has left with the label of the cache that this one was made from. Returns whether it was one.
    pub(crate) async fn finish_conversion(
        &self,
        platform: &dyn Platform,
        place: &SsdPath,
        record: &SharedRecord,
    ) -> Result<bool> {
        if !record.disks.contains(&place.id) || self.member(place.id).is_ok() {
            return Ok(false);
        }
        let disk = Disk::new(&place.path, platform.open(&place.path, Access::Share).await?);
        disk.give_up_hanging_if(|| true);
        let (ssd, found): (_, DiskContent) = LabelledDisk::examine(place.id, Rc::new(disk)).await?;
        match ssd.role(found)? {
            Role::Cache(label) if Some(label.cache.id) == record.converted_from => {
                install(platform, &ssd, record, label).await.map(|()| true)
            }
            _ => Ok(false),
        }
    }
}

async fn install(platform: &dyn Platform, ssd: &LabelledDisk, record: &SharedRecord, label: SsdLabel) -> Result {
    let is_here = |side: &hotblock_format::SideRecord| side.disk == ssd.id;
    let group = label.cache.groups.iter().find(|group| group.sides.iter().flatten().any(is_here));
    let group = group.ok_or_else(|| ErrorKind::DamagedMetadata.because("its label has no place for it"))?;
    let layout = SsdLayout::new(group.ssd_bytes, label.cache.settings.geometry()?.sub_block_bytes)?;
    let grains_within = |bytes: u64| (bytes.saturating_sub(DISK_LABEL_BYTES) / GRAIN_BYTES) as u32;
    let used_bytes = layout.bytes_for(group.capacity).next_multiple_of(GRAIN_BYTES);
    let end_bytes = align_down((used_bytes + room_bytes(ssd.size_bytes())).min(ssd.size_bytes()), MIB);
    let (used, grains) = (grains_within(used_bytes), grains_within(end_bytes).max(sizing::quota(record)));
    let (virtual_disk, name) = (label.owner.virtual_disk, label.owner.name.clone());
    let resident = Resident {
        record: SliceRecord { virtual_disk, name, number: 0, extents: Vec::new() },
        role: Role::Cache(label),
        grains: (LABEL_POSITIONS..).zip(0..used).collect(),
    };
    let spare = (used..grains).take((room_bytes(ssd.size_bytes()) / GRAIN_BYTES) as usize).collect();
    let installed = migration::install(platform, ssd, (record.clone(), grains), vec![resident], spare).await;
    installed.map(drop).map_err(|error| error.about(ssd.disk.path()))
}
