//! Virtual disks whose caches lie in a shared one.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_cache::Cache;
use hotblock_format::{CacheRecord, CacheSettings, DiskId, Extent, Share, SharedCacheId, VirtualDiskId};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::{catch_panic, join_all};
use hotblock_shared::{ShareSizing, SharedCache, Tenancy};

use crate::protocol::{CachePlan, DiskRef};
use crate::{Engine, VirtualDisk, caching, dry_runs, engine};

const BALANCE_EVERY: Duration = Duration::from_secs(1);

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
            Some(cache) => {
                tenancy.leave_others(&cache).await;
                tenancy.report(&cache);
            }
            None => {
                tenancy.leave().await;
                self.tenancy.take();
            }
        }
    }
}

fn is_in(cache: &Cache, shared: SharedCacheId) -> bool {
    cache.settings().share.is_some_and(|share| share.shared_cache == shared)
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
        let bytes = sizing.share_bytes(shared.room_for(id, sizing.floor)?);
        let settings = CacheSettings { mirror: record.mirror, size_bytes: Some(bytes), ..settings };
        let plan = dry_runs::cache(&settings, &vec![record.bytes_per_ssd(); record.disks.len()], virtual_disk_bytes)?;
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
        let kept = disk.cache().filter(|cache| caching::can_stay(cache, &settings));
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
            self.keep_balancing(disk, &tenancy);
        }
        let (extents, ssds) = tenancy.settle(&record, &sizing, kept.as_deref()).await?;
        let settings =
            CacheSettings { mirror: record.mirror, size_bytes: Some(sizing.share_bytes(extents)), ..settings };
        match kept {
            Some(cache) => disk.change_cache(&cache, settings, ssds).await,
            None => disk.make_cache(settings, ssds, pins).await,
        }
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

    /// Takes up the tenancy that the record has, if any. Returns the record's SSDs.
    pub(crate) fn accept(
        &self,
        disk: &Rc<VirtualDisk>,
        record: &CacheRecord,
        mut offered: OfferedSsds,
    ) -> Result<Opened> {
        offered.found.retain(|(ssd, _)| record.disks().any(|member| member == *ssd));
        let Some(share) = record.settings.share else { return Ok(offered.found) };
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
        for (id, opened) in offered.found.iter_mut().filter(|(_, opened)| opened.is_ok()) {
            if let Err(error) = tenancy.check_slice(record, *id) {
                *opened = Err(error);
            }
        }
        self.keep_balancing(disk, &Rc::new(tenancy));
        Ok(offered.found)
    }

    /// Gives the virtual disk this tenancy, and moves its share for as long as it has it.
    fn keep_balancing(&self, disk: &Rc<VirtualDisk>, tenancy: &Rc<Tenancy>) {
        disk.tenancy.replace(Some(Rc::clone(tenancy)));
        let (turns, id) = (Rc::clone(&self.turns), disk.id);
        let (disk, tenancy) = (Rc::downgrade(disk), Rc::downgrade(tenancy));
        hotblock_rt::spawn(async move {
            loop {
                hotblock_rt::sleep(BALANCE_EVERY).await;
                let mut turn = pin!(engine::turn_in(&turns, id.0));
                let _turn = poll_fn(|context| {
                    let poll = turn.as_mut().poll(context);
                    // A drain may keep the turn for hours, and then others must give in its place.
                    tenancy.upgrade().filter(|_| poll.is_pending()).inspect(|tenancy| tenancy.stand_aside());
                    poll
                })
                .await;
                let Some((tenancy, cache)) = tenancy.upgrade().zip(disk.upgrade().and_then(|disk| disk.cache())) else {
                    return;
                };
                if let Err(panic) = catch_panic(Box::pin(tenancy.balance(&cache))).await {
                    tenancy.stand_aside();
                    return cache.halt(ErrorKind::panicked(&panic));
                }
            }
        });
    }
}
