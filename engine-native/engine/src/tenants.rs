//! Virtual disks whose caches lie in a shared one.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::Cache;
use hotblock_format::{
    CacheRecord, CacheSettings, DiskId, Extent, LARGEST_DISK_BYTES, Share, SharedCacheId, SharedRecord, VirtualDiskId,
};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::join_all;
use hotblock_shared::{ShareSizing, SharedCache, Tenancy};

use crate::protocol::{CachePlan, DiskRef, VirtualDiskStatus};
use crate::{Engine, VirtualDisk, caching, dry_runs, status};

type Opened = Vec<(DiskId, Result<(LabelledDisk, DiskContent)>)>;

/// The SSDs that a virtual disk was given at its opening, before its record says which it wants.
pub(crate) struct OfferedSsds {
    pub found: Opened,
    tenancies: BTreeMap<SharedCacheId, Tenancy>,
}

impl VirtualDisk {
    pub(crate) fn tenancy(&self) -> Option<Rc<Tenancy>> {
        self.tenancy.borrow().clone()
    }

    /// Gives up the shared space that its cache, as it is now, has no use for.
    pub(crate) async fn tidy_tenancy(&self) {
        let Some(tenancy) = self.tenancy() else { return };
        match self.cache().filter(|cache| is_in(cache, tenancy.shared.id)) {
            Some(cache) => tenancy.end_change(&cache).await,
            None => {
                tenancy.leave().await;
                self.tenancy.take();
            }
        }
    }

    /// Waits for a share that holds these pins. The caller tidies its tenancy afterwards.
    pub(crate) async fn make_room_for_pins(&self, cache: &Cache, pins: &[Extent]) -> Result {
        let Some(tenancy) = self.tenancy() else { return Ok(()) };
        let (record, pins) = (tenancy.shared.record()?, self.env.checked_pins(pins, cache.geometry().block_bytes)?);
        let groups = cache.plan().map_or(record.groups(), |plan| plan.groups.len() as u64);
        tenancy.reserve(&ShareSizing::new(&record, groups, &cache.settings(), &pins)?)?;
        tenancy.settle().await;
        Ok(())
    }
}

fn is_in(cache: &Cache, shared: SharedCacheId) -> bool {
    cache.settings().share.is_some_and(|share| share.shared_cache == shared)
}

/// A cache that was laid out for SSDs of a fixed size cannot grow beyond that.
fn is_outgrown(cache: &Cache, record: &SharedRecord) -> bool {
    cache.largest_slot_bytes() < record.bytes_per_ssd() / 2
}

impl Engine {
    pub(crate) fn plan_share(
        &self,
        settings: CacheSettings,
        share: Share,
        id: Option<VirtualDiskId>,
        virtual_disk_bytes: u64,
    ) -> Result<CachePlan> {
        let shared = self.loops.shared_caches.get(share.shared_cache)?;
        let record = shared.record()?;
        let sizing = ShareSizing::new(&record, record.groups(), &settings, &[])?;
        let bytes = sizing.share_bytes(shared.room_for(id, sizing.floor_bytes)?).max(record.groups() << 20);
        let settings = CacheSettings { mirror: record.mirror, size_bytes: Some(bytes), ..settings };
        let plan = dry_runs::cache(&settings, &vec![LARGEST_DISK_BYTES; record.disks.len()], virtual_disk_bytes)?;
        Ok(CachePlan { largest_size_bytes: bytes, ..plan })
    }

    /// The caller has the virtual disk's turn, and tidies its tenancy afterwards.
    pub(crate) async fn join(
        &self,
        disk: &Rc<VirtualDisk>,
        settings: CacheSettings,
        share: Share,
        pins: Vec<Extent>,
    ) -> Result {
        let shared = self.loops.shared_caches.get(share.shared_cache)?;
        let record = shared.record()?;
        let kept = disk.cache().filter(|cache| caching::can_stay(cache, &settings) && !is_outgrown(cache, &record));
        let sizing = ShareSizing::new(&record, record.groups(), &settings, &pins)?;
        let present = disk.tenancy().filter(|tenancy| tenancy.shared.id == shared.id);
        let tenancy = match present.clone() {
            Some(tenancy) => tenancy,
            None => Rc::new(Tenancy::new(shared, disk.id, disk.store.record().name, Rc::clone(&self.platform))?),
        };
        tenancy.reserve(&sizing)?;
        if kept.is_none() {
            Cache::free(disk.take_cache_apart().await?).await;
        }
        if present.is_none() {
            disk.tidy_tenancy().await;
            disk.tenancy.replace(Some(Rc::clone(&tenancy)));
        }
        let ssds = tenancy.occupy(&record, kept.as_deref()).await?;
        let settings = CacheSettings { mirror: record.mirror, size_bytes: None, ..settings };
        match kept {
            Some(cache) => disk.change_cache(&cache, settings, ssds).await?,
            None => disk.make_cache(settings, ssds, pins).await?,
        }
        disk.cache().inspect(|cache| tenancy.serve(cache));
        tenancy.settle().await;
        Ok(())
    }

    pub(crate) async fn share_cache(
        &self,
        id: VirtualDiskId,
        wanted: (SharedCacheId, String, Option<u64>),
    ) -> Result<VirtualDiskStatus> {
        let _turn = self.turn(id.0).await;
        let (disk, cache) = (self.virtual_disk(id)?, self.cache(id)?);
        disk.stopped().map_or(Ok(()), Err)?;
        let owner = (&cache, id, disk.store.record().name);
        let tenancy = hotblock_shared::convert(&self.platform, &self.loops.shared_caches, owner, wanted).await?;
        tenancy.serve(&cache);
        disk.tenancy.replace(Some(Rc::new(tenancy)));
        self.share_origin(&disk).await;
        Ok(status::of_virtual_disk(&disk))
    }

    /// Opens each SSD, or the virtual disk's slice of it if it is shared.
    pub(crate) async fn offer(&self, id: VirtualDiskId, ssds: &[DiskRef]) -> Result<OfferedSsds> {
        let owners: Vec<_> = ssds.iter().map(|ssd| self.loops.shared_caches.with_ssd(ssd.id)).collect();
        let mut tenancies = BTreeMap::new();
        for shared in owners.iter().flatten() {
            if let Entry::Vacant(place) = tenancies.entry(shared.id) {
                place.insert(Tenancy::new(shared.clone(), id, String::new(), Rc::clone(&self.platform))?);
            }
        }
        let open = async |(ssd, owner): (&DiskRef, &Option<Arc<SharedCache>>)| match owner {
            Some(shared) => (ssd.id, tenancies[&shared.id].open_slice(ssd.id).await),
            None => (ssd.id, self.claim(ssd).await),
        };
        Ok(OfferedSsds { found: join_all(ssds.iter().zip(&owners).map(open)).await, tenancies })
    }

    /// Takes up the tenancy that the record has, or that a conversion was about to give it. Returns the record's SSDs.
    pub(crate) fn accept(
        &self,
        disk: &Rc<VirtualDisk>,
        record: &mut CacheRecord,
        mut offered: OfferedSsds,
    ) -> Result<Opened> {
        offered.found.retain(|(ssd, _)| record.disks().any(|member| member == *ssd));
        let is_successor = |shared: &SharedCache| shared.record().is_ok_and(|it| it.converted_from == Some(record.id));
        let successor = offered.tenancies.values().find(|tenancy| is_successor(&tenancy.shared));
        let unbounded = successor.map(|it| Share::unbounded(it.shared.id));
        record.settings.share = record.settings.share.or(unbounded);
        let share = record.settings.share;
        let is_slice = |ssd: &LabelledDisk| hotblock_block::Device::thin(&*ssd.disk).is_some();
        for (_, opened) in &mut offered.found {
            if opened.as_ref().is_ok_and(|(ssd, _)| is_slice(ssd) != share.is_some()) {
                *opened = Err(ErrorKind::DiskMissing.because("it has left this cache"));
            }
        }
        let Some(share) = share else { return Ok(offered.found) };
        let mut tenancy = match offered.tenancies.remove(&share.shared_cache) {
            Some(tenancy) => tenancy,
            None => Tenancy::new(
                self.loops.shared_caches.get(share.shared_cache)?,
                disk.id,
                String::new(),
                Rc::clone(&self.platform),
            )?,
        };
        tenancy.name = disk.store.record().name;
        disk.tenancy.replace(Some(Rc::new(tenancy)));
        Ok(offered.found)
    }
}
