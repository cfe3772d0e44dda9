//! One virtual disk's place in a shared cache, on the virtual disk's own loop. All but [`Tenancy::observe`] is called
//! in the virtual disk's turn.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Platform, Result};
use hotblock_cache::{Cache, Ssd};
use hotblock_format::{CacheRecord, DiskId, Mode, SharedRecord, SsdLayout, VirtualDiskId};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_policy::{Access, Demand, TenantState, step_of};
use hotblock_rt::join_all;

use crate::slice::Slice;
use crate::{ShareSizing, SharedCache, health};

/// Past demand counts half once all tenants together have moved this many times the cache's size.
const HALF_LIFE: f64 = 2.0;
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A newcomer waits this long for unused space beyond its minimum.
const WAIT_FOR_MORE: Duration = Duration::from_secs(3);
const GIVE_UP_AFTER: Duration = Duration::from_secs(60);

pub struct Tenancy {
    pub shared: Arc<SharedCache>,
    id: VirtualDiskId,
    /// The virtual disk's, for the SSDs' labels.
    pub name: String,
    platform: Rc<dyn Platform>,
    slices: RefCell<BTreeMap<DiskId, Rc<Slice>>>,
    demand: RefCell<Option<Demand>>,
    /// Whether more cache would spare the hard disks writes, too.
    counts_writes: Cell<bool>,
    was_busy: Cell<bool>,
    clock: Cell<f64>,
    rests_until: Cell<Duration>,
    is_closing: Cell<bool>,
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        self.shared.state().tenants.remove(&self.id);
    }
}

impl Tenancy {
    /// Fails if the virtual disk has one already.
    pub fn new(shared: Arc<SharedCache>, id: VirtualDiskId, name: String, platform: Rc<dyn Platform>) -> Result<Self> {
        shared.enrol(id)?;
        let clock = Cell::new(shared.state().clock);
        let (slices, demand, counts_writes, was_busy, rests_until, is_closing) = Default::default();
        Ok(Self { shared, id, name, platform, slices, demand, counts_writes, was_busy, clock, rests_until, is_closing })
    }

    #[inline]
    pub fn observe(&self, access: Access, request: &Range<u64>) {
        self.was_busy.set(true);
        if access == Access::Read || self.counts_writes.get() {
            self.demand.borrow_mut().iter_mut().for_each(|demand| demand.record(request));
        }
    }

    /// Opens its slice of an SSD, in place of any earlier opening.
    pub async fn open_slice(&self, id: DiskId) -> Result<(LabelledDisk, DiskContent)> {
        self.close_slices(|other| other == id).await;
        let (member, record) = (self.shared.checked_member(&*self.platform, id).await?, self.shared.record()?);
        let own = member.slice(self.id).ok_or_else(|| {
            ErrorKind::Offline.because("it holds nothing of this virtual disk, and must rejoin").about(&member.path)
        })?;
        let raw = member.health.open(&*self.platform, &member.path).await?;
        let slice = Slice::new(raw.device, &record, own.extents.clone());
        // The path may lead to another disk by now, whose label is not this slice's.
        let (ssd, found) = slice.examine(id, &member.path, raw.sector_bytes).await?;
        if !matches!(&found, DiskContent::Label(label) if label.disk == id) {
            return Err(ErrorKind::DiskMissing.because("its slice has lost its label").about(&member.path));
        }
        self.slices.borrow_mut().insert(id, slice);
        Ok((ssd, found))
    }

    /// Fails if the record trusts this SSD with more than its slice has.
    pub fn check_slice(&self, record: &CacheRecord, id: DiskId) -> Result {
        let sub_block_bytes = record.settings.geometry()?.sub_block_bytes;
        for group in &record.groups {
            let needed_bytes = SsdLayout::new(group.ssd_bytes, sub_block_bytes)?.bytes_for(group.capacity);
            let fits =
                |slice: &Rc<Slice>| slice.size_bytes() == group.ssd_bytes && slice.backed_bytes() >= needed_bytes;
            let is_trusted = group.sides.iter().flatten().any(|side| side.disk == id && side.trusted);
            if is_trusted && !self.slices.borrow().get(&id).is_some_and(fits) {
                return Err(ErrorKind::DamagedMetadata.because("the shared SSD lacks space that this cache has used"));
            }
        }
        Ok(())
    }

    /// Has the others make room for its floor, if that fits beside theirs.
    pub fn reserve(&self, sizing: &ShareSizing) -> Result {
        let mut state = self.shared.state();
        state.room_for(Some(self.id), sizing.floor)?;
        let fair = state.record.as_ref().map_or(0, |record| record.extents) / state.tenant_states().len() as u32;
        let tenant_state = state.tenants.entry(self.id).or_default();
        let (floor, ceiling) = (sizing.floor, fair.clamp(sizing.floor, sizing.ceiling));
        let (overhead, is_hungry) = (sizing.overhead(), tenant_state.held == 0);
        *tenant_state = TenantState { floor, overhead, ceiling, is_hungry, can_give: false, ..*tenant_state };
        Ok(())
    }

    /// After [`Tenancy::reserve`]: waits for room, and brings the cache, if it stays, within its bounds.
    /// Returns how many extents it has then, and its slices of the record's SSDs.
    pub async fn settle(
        &self,
        record: &SharedRecord,
        sizing: &ShareSizing,
        cache: Option<&Cache>,
    ) -> Result<(u32, Vec<Ssd>)> {
        let began = hotblock_rt::now();
        let (mut best, mut gives_up_at) = (0, began + GIVE_UP_AFTER);
        loop {
            let (held, (offered, more_is_coming)) = (self.held(), self.shared.state().target(self.id));
            let extents = if held == 0 { offered } else { held.max(offered.min(sizing.floor)).min(sizing.ceiling) };
            let is_worth_waiting = held == 0 && more_is_coming && hotblock_rt::now() < began + WAIT_FOR_MORE;
            if extents >= sizing.floor && !is_worth_waiting {
                match self.occupy(record, sizing, cache, extents).await {
                    Err(error) if error.kind == ErrorKind::NotEnoughSpace => {}
                    outcome => return outcome.map(|ssds| (extents, ssds)),
                }
                hotblock_rt::sleep(20 * LOOK_EVERY).await;
            }
            if extents > best {
                (best, gives_up_at) = (extents, hotblock_rt::now() + GIVE_UP_AFTER);
            }
            if self.is_closing.get() {
                return Err(ErrorKind::Cancelled.because("the virtual disk is closing"));
            }
            if hotblock_rt::now() > gives_up_at {
                return Err(ErrorKind::NotEnoughSpace.because(
                    "the other virtual disks have made no room in the shared cache; one may be offline or writing back",
                ));
            }
            hotblock_rt::sleep(LOOK_EVERY).await;
        }
    }

    /// Tells the others where it stands, and moves its share if the balance says so.
    pub async fn balance(&self, cache: &Cache) {
        // An SSD that has hung can be taken back only once every tenant has let go of it, the idle ones too.
        for id in working(cache).into_iter().filter(|id| self.shared.has_hung(*id)) {
            cache.fail_ssd(id, &health::hung());
        }
        let working = working(cache);
        self.close_slices(|id| !working.contains(&id)).await;
        let Some(sizing) = self.report(cache).filter(|_| cache.loading_progress().is_none()) else { return };
        let backed = sizing.extents_for(cache.group_capacity());
        // Its slices are longer after a move that was cut short, and on an SSD that has been away.
        let target = if self.held() > backed { backed } else { self.shared.state().target(self.id).0 };
        if target != self.held() {
            if self.resize(cache, &sizing, target).await.is_err_and(|error| error.kind != ErrorKind::NotEnoughSpace) {
                self.rests_until.set(hotblock_rt::now() + REST_AFTER_FAILURE);
            }
            self.report(cache);
        }
    }

    /// Tells the others where it stands. Returns its sizing, if its share can move.
    pub fn report(&self, cache: &Cache) -> Option<ShareSizing> {
        self.stand_aside();
        let (record, plan, settings) = (self.shared.record().ok()?, cache.plan()?, cache.settings());
        let (groups, geometry) = (plan.groups.len() as u64, cache.geometry());
        let sizing = ShareSizing::new(&record, groups, &settings, &cache.pins()).ok()?;
        let (works, usage) = (!working(cache).is_empty(), cache.usage());
        let can_move = works
            && cache.check_running().is_ok()
            && cache.loading_progress().is_none()
            && hotblock_rt::now() >= self.rests_until.get();
        self.counts_writes.set(settings.mode == Mode::WriteBack);

        let (mut demand, all_bytes) = (self.demand.borrow_mut(), groups * record.bytes_per_ssd());
        demand.take_if(|demand| !demand.is_for(geometry.sub_block_bytes, all_bytes));
        let demand = demand.get_or_insert_with(|| Demand::new(geometry.sub_block_bytes, all_bytes));
        let clock = {
            let mut state = self.shared.state();
            state.clock += demand.take_traffic();
            state.clock
        };
        demand.fade(((self.clock.replace(clock) - clock) / HALF_LIFE).exp2());
        let step_bytes = u64::from(step_of(record.extents)) * record.extent_bytes * groups;

        // Whole blocks are evicted, so a full cache may lack a couple of them in each group.
        let capacity = u64::from(cache.group_capacity());
        let used = capacity * usage.cached_bytes.div_ceil(geometry.sub_block_bytes)
            / (usage.capacity_bytes / geometry.sub_block_bytes).max(1)
            + 2 * geometry.sub_blocks_a_block();
        let needed = (used * 5 / 4).max(cache.reach().into()).min(capacity);
        let tenant_state = TenantState {
            held: u32::from(works) * sizing.extents_for(capacity as u32),
            floor: sizing.floor,
            overhead: sizing.overhead(),
            ceiling: sizing.ceiling,
            needed: sizing.extents_for(needed as u32),
            is_hungry: self.was_busy.take() && can_move && used > capacity / 8 * 7,
            can_give: can_move,
            utility: demand.utility(plan.capacity_bytes(), step_bytes, sizing.share_bytes(sizing.ceiling)),
        };
        self.shared.state().tenants.insert(self.id, tenant_state);
        can_move.then_some(sizing)
    }

    /// Lets the others know that it neither gives nor takes for now.
    pub fn stand_aside(&self) {
        if let Some(tenant_state) = self.shared.state().tenants.get_mut(&self.id) {
            (tenant_state.can_give, tenant_state.is_hungry) = (false, false);
        }
    }

    /// Gives up its slices on the SSDs that the cache's record no longer names.
    pub async fn leave_others(&self, cache: &Cache) {
        let (recorded, present) = (cache.recorded_ssds(), cache.ssds());
        let stays = |id: DiskId| recorded.contains(&id) || present.iter().any(|ssd| ssd.id == id);
        self.close_slices(|id| !stays(id)).await;
        self.shared.shorten(&*self.platform, self.id, |id| if stays(id) { u32::MAX } else { 0 }).await;
    }

    /// Clears all its space, and gives it up.
    pub async fn leave(&self) {
        self.close().await;
        self.shared.give_back(&*self.platform, self.id, 0, &self.is_closing).await;
    }

    /// Ends a wait for room.
    pub fn begin_closing(&self) {
        self.is_closing.set(true);
    }

    /// Keeps its space, but reaches it no more.
    pub async fn close(&self) {
        self.close_slices(|_| true).await;
    }

    async fn close_slices(&self, picks: impl Fn(DiskId) -> bool) {
        let (closing, staying) = self.slices.take().into_iter().partition::<BTreeMap<_, _>, _>(|(id, _)| picks(*id));
        self.slices.replace(staying);
        join_all(closing.values().map(|slice| slice.truncate(0))).await;
    }

    fn held(&self) -> u32 {
        self.shared.state().tenant_states()[&self.id].held
    }

    async fn occupy(
        &self,
        record: &SharedRecord,
        sizing: &ShareSizing,
        cache: Option<&Cache>,
        extents: u32,
    ) -> Result<Vec<Ssd>> {
        match cache {
            Some(cache) => self.resize(cache, sizing, extents).await?,
            None => self.cut(extents).await,
        }
        let present = cache.map_or(Vec::new(), Cache::ssds);
        let member = |id: DiskId| present.iter().find(|ssd| ssd.id == id);
        let is_out = |id: DiskId| !self.shared.member(id).is_ok_and(|member| member.is_sound());
        let (mut ssds, mut joining) = (Vec::new(), Vec::new());
        for &id in &record.disks {
            match member(id).filter(|ssd| ssd.disk.is_ok()) {
                Some(working) => ssds.push(working.clone()),
                None => joining.push((id, is_out(id) || member(id).is_some())),
            }
        }
        let ids: Vec<_> = joining.iter().map(|(id, _)| *id).collect();
        let lengthened = self.shared.lengthen(&*self.platform, (self.id, &self.name), &ids, extents).await;
        for ((id, may_stay_out), lengthened) in joining.into_iter().zip(lengthened) {
            let disk = match lengthened {
                Ok(_) => self.open_slice(id).await.map(|(ssd, _)| Rc::new(ssd)),
                Err(error) => Err(error),
            };
            match disk {
                Err(error) if !may_stay_out || (error.kind == ErrorKind::NotEnoughSpace && !is_out(id)) => {
                    return Err(error);
                }
                disk => ssds.push(Ssd { id, size_bytes: record.bytes_per_ssd(), disk }),
            }
        }
        if cache.is_none() && ssds.iter().all(|ssd| ssd.disk.is_err()) {
            return Err(ErrorKind::Offline.because("none of the shared cache's SSDs works"));
        }
        Ok(ssds)
    }

    async fn resize(&self, cache: &Cache, sizing: &ShareSizing, extents: u32) -> Result {
        let (ssds, backed) = (working(cache), sizing.extents_for(cache.group_capacity()));
        if extents > backed {
            let lengthened = self.shared.lengthen(&*self.platform, (self.id, &self.name), &ssds, extents).await;
            for (id, extents) in ssds.iter().zip(lengthened) {
                self.slices.borrow()[id].extend(extents?);
            }
        }
        cache.resize(sizing.capacity(extents)).await?;
        self.cut(extents).await;
        Ok(())
    }

    async fn cut(&self, extents: u32) {
        let slices: Vec<_> = self.slices.borrow().values().cloned().collect();
        join_all(slices.iter().map(|slice| slice.truncate(extents))).await;
        self.shared.state().tenants.entry(self.id).or_default().held = extents;
        self.shared.give_back(&*self.platform, self.id, extents, &self.is_closing).await;
    }
}

fn working(cache: &Cache) -> Vec<DiskId> {
    cache.ssds().into_iter().filter(|ssd| ssd.disk.is_ok()).map(|ssd| ssd.id).collect()
}
