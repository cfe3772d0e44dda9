//! Commands on caches.

use std::collections::BTreeSet;
use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::{Cache, Plan, Ssd, check_pins, clear_step, pin_limit_bytes};
use hotblock_format::{CacheId, CacheSettings, Extent, IoType, Label, Mode, Role, VirtualDiskId};
use hotblock_label::DiskContent;
use uuid::Uuid;

use crate::protocol::{DiskRef, IoTypeInfo, LoadedPin, VirtualDiskStatus};
use crate::{Engine, VirtualDisk, disks, status};

pub(crate) fn io_types() -> Vec<IoTypeInfo> {
    IoType::ALL.into_iter().filter_map(|name| Some(IoTypeInfo { name, geometry: name.preset()? })).collect()
}

/// Whether the cache can take these settings and keep what it holds.
pub(crate) fn can_stay(cache: &Cache, settings: &CacheSettings) -> bool {
    let kind = |of: &CacheSettings| (of.io_type, of.custom, of.share.map(|share| share.shared_cache));
    kind(&cache.settings()) == kind(settings) && (cache.is_persistent() || settings.mode != Mode::WriteBack)
}

impl VirtualDisk {
    /// Removes the cache, if there is one, and returns its SSDs.
    pub(crate) async fn take_cache_apart(&self) -> Result<Vec<Ssd>> {
        let Some(cache) = self.cache() else { return Ok(Vec::new()) };
        let ssds = cache.dismantle().await?;
        self.replace_cache(None).await;
        Ok(ssds)
    }

    pub(crate) async fn make_cache(&self, settings: CacheSettings, ssds: Vec<Ssd>, pins: Vec<Extent>) -> Result {
        let id = CacheId::from_random(self.env.platform.random_bytes());
        let cache = Cache::new(id, settings, self.environment())?;
        cache.inherit_pins(pins);
        // It sees every write before it has anywhere to put a copy.
        self.replace_cache(Some(Rc::clone(&cache))).await;
        self.change_cache(&cache, settings, ssds).await
    }

    /// A cache that a failure leaves without a record is dropped.
    pub(crate) async fn change_cache(&self, cache: &Cache, settings: CacheSettings, ssds: Vec<Ssd>) -> Result {
        let result = cache.change(settings, ssds.clone()).await;
        if !cache.is_recorded() {
            cache.withdraw().await;
            self.replace_cache(None).await;
            Cache::free(ssds).await;
        }
        result
    }
}

impl Engine {
    pub(crate) async fn set_cache(
        &self,
        id: VirtualDiskId,
        settings: CacheSettings,
        wanted: Vec<DiskRef>,
        wipe: bool,
        first_pins: Vec<Extent>,
    ) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        disk.stopped().map_or(Ok(()), Err)?;
        if settings.mode == Mode::WriteBack && disk.store.image().is_some() {
            return Err(ErrorKind::NotSupported
                .because("an RBD image is cached write-through only, since its next owner would lack the dirty data"));
        }
        if settings.mode == Mode::WriteBack && !disk.store.is_exclusive() {
            return Err(ErrorKind::InvalidRequest.because("write-back needs an adopted disk to be declared exclusive"));
        }
        let pins = disk.cache().map_or(first_pins, |cache| cache.pins());
        let pins = disk.env.checked_pins(&pins, settings.geometry()?.block_bytes)?;
        let outcome = match settings.share {
            Some(share) => self.join(&disk, settings, share, pins).await,
            None => self.set_own_cache(&disk, settings, &wanted, wipe, pins).await,
        };
        disk.tidy_tenancy().await;
        self.share_origin(&disk).await;
        outcome.map(|()| status::of_virtual_disk(&disk))
    }

    async fn set_own_cache(
        &self,
        disk: &VirtualDisk,
        settings: CacheSettings,
        wanted: &[DiskRef],
        wipe: bool,
        pins: Vec<Extent>,
    ) -> Result {
        let ssds = self.gather(disk, &settings, wanted, wipe).await?;
        if let Some(cache) = disk.cache().filter(|cache| can_stay(cache, &settings)) {
            return disk.change_cache(&cache, settings, ssds).await;
        }
        let plan = Plan::new(&settings, &ssds.iter().map(|ssd| ssd.size_bytes).collect::<Vec<_>>())?;
        check_pins(&pins, pin_limit_bytes(&settings, plan.capacity_bytes()))?;
        let mut old = disk.take_cache_apart().await?;
        old.retain(|ssd| wanted.iter().all(|new| new.id != ssd.id));
        Cache::free(old).await;
        disk.make_cache(settings, ssds, pins).await
    }

    pub(crate) async fn remove_cache(&self, id: VirtualDiskId) -> Result {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        Cache::free(disk.take_cache_apart().await?).await;
        disk.tidy_tenancy().await;
        self.share_origin(&disk).await;
        Ok(())
    }

    pub(crate) async fn clear_ssd(
        &self,
        at: &DiskRef,
        owner: Uuid,
        tenants: &[VirtualDiskId],
        from_bytes: u64,
    ) -> Result<Option<u64>> {
        let (ssd, found) = self.claim(at).await?;
        let is_released = |label: &Label| match label.role {
            Role::Free => true,
            Role::Cache(_) | Role::Shared(_) => disks::owner(&found) == Some(owner),
            _ => false,
        };
        if !matches!(&found, DiskContent::Label(label) if label.disk == at.id && is_released(label)) {
            return Err(ErrorKind::DiskNotBlank.because("it has been put to another use").about(&at.path));
        }
        if let DiskContent::Label(label) = &found
            && let Role::Shared(shared) = &label.role
            && let Some(slice) = shared.slices.iter().find(|slice| !tenants.contains(&slice.virtual_disk))
        {
            let detail = format!("it may hold the only copy of data of {}, which was not imported", slice.name);
            return Err(ErrorKind::NotEmpty.because(detail).about(&at.path));
        }
        clear_step(&ssd, from_bytes).await
    }

    pub(crate) async fn write_back(&self, id: VirtualDiskId) -> Result {
        let _turn = self.turn(id.0).await;
        self.cache(id)?.write_back_now().await
    }

    pub(crate) fn cancel_drain(&self, id: VirtualDiskId) -> Result {
        self.virtual_disk(id)?.cache().inspect(|cache| cache.cancel_drain());
        Ok(())
    }

    pub(crate) fn lost_ranges(&self, id: VirtualDiskId) -> Result<Vec<Extent>> {
        let ranges = self.cache(id)?.lost_ranges().into_iter();
        Ok(ranges.map(|range| Extent { offset_bytes: range.start, length_bytes: range.end - range.start }).collect())
    }

    pub(crate) async fn accept_loss(&self, id: VirtualDiskId) -> Result<Vec<Extent>> {
        let _turn = self.turn(id.0).await;
        let ranges = self.lost_ranges(id)?;
        if let Some(pooled) = self.virtual_disk(id)?.store.pooled().filter(|_| !ranges.is_empty()) {
            pooled.change(async |pool, id| pool.note_loss(id).await).await?;
        }
        self.cache(id)?.accept_loss().await.map(|()| ranges)
    }

    pub(crate) async fn set_pins(&self, id: VirtualDiskId, pins: Vec<Extent>) -> Result<Vec<Extent>> {
        let _turn = self.turn(id.0).await;
        let (disk, cache) = (self.virtual_disk(id)?, self.cache(id)?);
        let outcome = async {
            disk.make_room_for_pins(&cache, &pins).await?;
            cache.set_pins(pins).await
        };
        let outcome = outcome.await;
        disk.tidy_tenancy().await;
        outcome.map(|()| cache.pins())
    }

    pub(crate) async fn loaded_pins(&self, id: VirtualDiskId) -> Result<Vec<LoadedPin>> {
        let pins = self.cache(id)?.loaded_pins().await.into_iter();
        Ok(pins
            .map(|(Extent { offset_bytes, length_bytes }, loaded_bytes)| LoadedPin {
                offset_bytes,
                length_bytes,
                loaded_bytes,
            })
            .collect())
    }

    pub(crate) fn cache(&self, id: VirtualDiskId) -> Result<Rc<Cache>> {
        self.virtual_disk(id)?.cache().ok_or_else(|| ErrorKind::NotFound.because("the virtual disk has no cache"))
    }

    /// Opens the SSDs that the cache does not have yet. Nothing is written until all has been checked.
    async fn gather(
        &self,
        disk: &VirtualDisk,
        settings: &CacheSettings,
        wanted: &[DiskRef],
        wipe: bool,
    ) -> Result<Vec<Ssd>> {
        if wanted.iter().map(|ssd| ssd.id).collect::<BTreeSet<_>>().len() < wanted.len() {
            return Err(ErrorKind::InvalidRequest.because("an SSD is named twice"));
        }
        let own = disk.cache().filter(|cache| cache.settings().share.is_none());
        let members = own.map(|cache| cache.ssds()).unwrap_or_default();
        let (mut ssds, mut claimed) = (Vec::new(), Vec::new());
        for at in wanted {
            let member = members.iter().find(|member| member.id == at.id);
            if let Some(working) = member.filter(|member| member.disk.is_ok()) {
                ssds.push(working.clone());
                continue;
            }
            match (self.claim(at).await, member) {
                (Ok((ssd, found)), _) => {
                    ssd.check_blank(&found, wipe || disks::owner(&found) == Some(disk.id.0))?;
                    // It holds nothing yet.
                    ssd.disk.give_up_hanging_if(|| true);
                    let ssd = Rc::new(ssd);
                    ssds.push(Ssd { id: at.id, size_bytes: ssd.size_bytes(), disk: Ok(Rc::clone(&ssd)) });
                    claimed.push((ssd, found));
                }
                (Err(_), Some(still_out)) => ssds.push(still_out.clone()),
                (Err(error), None) => return Err(error),
            }
        }
        Plan::new(settings, &ssds.iter().map(|ssd| ssd.size_bytes).collect::<Vec<_>>())?;
        for (ssd, found) in &claimed {
            ssd.wipe(found).await?;
            // This label fits one sector, so a power cut cannot leave half of a first label, which would need wiping.
            if !matches!(found, DiskContent::Label(_)) {
                ssd.write(Role::Free).await?;
            }
        }
        Ok(ssds)
    }
}
