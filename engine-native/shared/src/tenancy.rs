//! One virtual disk's slices of a shared cache, on the virtual disk's own loop. They change only in its turn.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{ErrorKind, Platform, Result};
use hotblock_cache::{Cache, Ssd, pin_limit_bytes};
use hotblock_fair::Recent;
use hotblock_format::{DiskId, LARGEST_DISK_BYTES, SharedRecord, VirtualDiskId};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_policy::Access;
use hotblock_rt::join_all;

use crate::balancing::Balancing;
use crate::slice::Slice;
use crate::{ShareSizing, SharedCache, sizing};

pub(crate) type Slices = Rc<RefCell<BTreeMap<DiskId, Rc<Slice>>>>;

pub struct Tenancy {
    pub shared: Arc<SharedCache>,
    id: VirtualDiskId,
    /// The virtual disk's, for the SSDs' labels.
    pub name: String,
    /// Of all its SSDs, beside busy neighbours.
    pub recent: Rc<Recent>,
    is_hidden: bool,
    platform: Rc<dyn Platform>,
    slices: Slices,
    balancing: Rc<Balancing>,
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        self.balancing.begin_closing();
        self.slices.take().values().for_each(|slice| slice.detach());
        self.shared.state().ledger.close(self.id);
    }
}

impl Tenancy {
    /// Fails if the virtual disk has one already.
    pub fn new(shared: Arc<SharedCache>, id: VirtualDiskId, name: String, platform: Rc<dyn Platform>) -> Result<Self> {
        shared.enrol(id)?;
        let slices = Slices::default();
        let balancing = Balancing::start(&shared, id, &platform, &slices);
        Ok(Self { shared, id, name, recent: Rc::default(), is_hidden: false, platform, slices, balancing })
    }

    /// One that is no virtual disk, and whose slices last no longer than it does.
    pub fn hidden(
        shared: Arc<SharedCache>,
        id: VirtualDiskId,
        name: String,
        platform: Rc<dyn Platform>,
    ) -> Result<Self> {
        let mut tenancy = Self::new(shared, id, name, platform)?;
        tenancy.is_hidden = true;
        Ok(tenancy)
    }

    #[inline]
    pub fn observe(&self, access: Access, request: &Range<u64>) {
        self.balancing.observe(access, request);
    }

    /// Has the cache's share follow its use from now on.
    pub fn serve(&self, cache: &Rc<Cache>) {
        self.balancing.serve(cache);
    }

    /// Opens its slice of an SSD, in place of any earlier opening.
    pub async fn open_slice(&self, id: DiskId) -> Result<(LabelledDisk, DiskContent)> {
        self.close_slices(|other| other == id).await;
        let slice = self.shared.open_slice(&self.platform, self.id, id, &self.recent).await?;
        let (ssd, found) = slice.examine().await?;
        if !matches!(&found, DiskContent::Label(label) if label.disk == id) {
            return Err(ErrorKind::DamagedMetadata.because("its slice has lost its label").about(ssd.disk.path()));
        }
        self.slices.borrow_mut().insert(id, slice);
        Ok((ssd, found))
    }

    /// Keeps room for its floor until [`Tenancy::end_change`], if that fits beside the others'.
    pub fn reserve(&self, sizing: &ShareSizing) -> Result {
        self.balancing.reserve(sizing)
    }

    /// Returns its slices of the record's SSDs, and makes those that it lacks.
    pub async fn occupy(&self, record: &SharedRecord, cache: Option<&Cache>) -> Result<Vec<Ssd>> {
        self.balancing.drop_broken_ssds();
        let present = cache.map_or(Vec::new(), Cache::ssds);
        let occupy = async |&id: &DiskId| {
            let known = present.iter().find(|ssd| ssd.id == id);
            if let Some(working) = known.filter(|ssd| ssd.disk.is_ok()) {
                return Ok(working.clone());
            }
            let may_stay_out = known.is_some() || !self.shared.member(id).is_ok_and(|member| member.is_sound());
            match self.join(id).await {
                Err(error) if !may_stay_out => Err(error),
                disk => Ok(Ssd { id, size_bytes: LARGEST_DISK_BYTES, disk: disk.map(Rc::new) }),
            }
        };
        let ssds = join_all(record.disks.iter().map(occupy)).await.into_iter().collect::<Result<Vec<_>>>()?;
        if cache.is_none() && ssds.iter().all(|ssd| ssd.disk.is_err()) {
            return Err(ErrorKind::Offline.because("none of the shared cache's SSDs works"));
        }
        Ok(ssds)
    }

    /// Waits until the share is within its bounds, or the others have stopped giving.
    pub async fn settle(&self) {
        self.balancing.settle().await;
    }

    /// Gives up its slices on the SSDs that the cache's record no longer names.
    pub async fn end_change(&self, cache: &Cache) {
        let (recorded, present) = (cache.recorded_ssds(), cache.ssds());
        self.give_up(|id| !recorded.contains(&id) && present.iter().all(|ssd| ssd.id != id)).await;
        self.balancing.end_reservation();
    }

    /// The most that it could pin beside the other open tenants.
    pub fn pin_limit_bytes(&self, cache: &Cache) -> u64 {
        let (Ok(record), (others, floor_bytes)) = (self.shared.record(), self.shared.state().ledger.others(self.id))
        else {
            return 0;
        };
        let kept_bytes = sizing::with_journals(floor_bytes) + others.saturating_sub(1) * sizing::with_journals(0);
        let room = sizing::without_journals(sizing::usable_bytes(&record).saturating_sub(kept_bytes * others.min(1)));
        let sizing = ShareSizing::new(&record, record.groups(), &cache.settings(), &[]);
        sizing.map_or(0, |sizing| pin_limit_bytes(&cache.settings(), sizing.share_bytes(room)))
    }

    /// Clears all its space, and gives it up.
    pub async fn leave(&self) {
        self.balancing.stop().await;
        self.give_up(|_| true).await;
    }

    /// Ends a wait for room, and a clearing. The space is then kept for a later attempt.
    pub fn begin_closing(&self) {
        self.balancing.begin_closing();
        self.slices.borrow().values().for_each(|slice| slice.begin_closing());
    }

    /// For a cache that has begun to close: its share stays as it is from here on.
    pub async fn stop(&self) {
        self.slices.borrow().values().for_each(|slice| slice.begin_closing());
        self.balancing.stop().await;
    }

    /// After [`Tenancy::stop`]. It keeps its space, but reaches it no more.
    pub async fn close(&self) {
        self.close_slices(|_| true).await;
    }

    async fn join(&self, id: DiskId) -> Result<LabelledDisk> {
        if self.shared.ssds_of(self.id).contains(&id) {
            match self.open_slice(id).await {
                Err(error) if matches!(error.kind, ErrorKind::DamagedMetadata | ErrorKind::UnknownFormat) => {
                    self.give_up(|other| other == id).await;
                }
                opened => return opened.map(|(ssd, _)| ssd),
            }
        }
        if !self.shared.ssds_of(self.id).contains(&id) {
            self.shared.add_slice(&self.platform, (self.id, &self.name), self.is_hidden, id).await?;
        }
        self.open_slice(id).await.map(|(ssd, _)| ssd)
    }

    /// A failure shows in the SSD's health, and the SSD is cleared whole when it is released.
    async fn give_up(&self, picks: impl Fn(DiskId) -> bool) {
        self.close_slices(&picks).await;
        let give_up = async |id| {
            if let Ok(slice) = self.shared.open_slice(&self.platform, self.id, id, &self.recent).await {
                self.slices.borrow_mut().insert(id, Rc::clone(&slice));
                let is_cut_short =
                    self.balancing.is_closing() || slice.empty().await.is_err() && self.balancing.is_closing();
                self.close_slices(|other| other == id).await;
                if is_cut_short && !self.is_hidden {
                    return;
                }
            }
            let _ = self.shared.remove_slice(&*self.platform, self.id, id).await;
        };
        join_all(self.shared.ssds_of(self.id).into_iter().filter(|id| picks(*id)).map(give_up)).await;
    }

    async fn close_slices(&self, picks: impl Fn(DiskId) -> bool) {
        let (closing, staying) = self.slices.take().into_iter().partition::<BTreeMap<_, _>, _>(|(id, _)| picks(*id));
        self.slices.replace(staying);
        join_all(closing.values().map(|slice| slice.close())).await;
    }
}
