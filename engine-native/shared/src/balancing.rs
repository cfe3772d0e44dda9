//! Has one tenant's share follow its use. It reports to the ledger, and does what the balancer asks.
//!
//! It looks once a second while hosts are busy. After an idle minute it parks the tenant, and then sleeps until a host or
//! another tenant calls.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Platform, Result};
use hotblock_cache::{Cache, SpaceSource, segment_bytes};
use hotblock_format::grain_table::GRAIN_BYTES;
use hotblock_format::{Mode, VirtualDiskId};
use hotblock_policy::{Access, Demand, TenantState, step_of};
use hotblock_rt::{Answer, Doorbell, Signal, Tasks, catch_panic};

use crate::tenancy::Slices;
use crate::{ShareSizing, SharedCache, ledger, sizing};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const LOOK_WHILE_WAITING_EVERY: Duration = Duration::from_millis(250);
const PARK_AFTER: Duration = Duration::from_secs(30);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// A change waits this long for space that has stopped coming.
const GIVE_UP_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct Balancing {
    shared: Arc<SharedCache>,
    id: VirtualDiskId,
    platform: Rc<dyn Platform>,
    slices: Slices,
    cache: RefCell<Weak<Cache>>,
    demand: RefCell<Option<Demand>>,
    /// Whether more cache would spare the hard disks writes, too.
    counts_writes: Cell<bool>,
    /// The ledger's clock at its last report.
    clock: Cell<f64>,
    busy_at: Cell<Option<Duration>>,
    /// The bytes that a change which is under way needs.
    reserved_floor: Cell<u64>,
    rests_until: Cell<Duration>,
    is_asleep: Cell<bool>,
    is_closing: Cell<bool>,
    call: Doorbell,
    /// How many looks have begun, and the last that found the share within its bounds, or unable to move.
    looks: Cell<u64>,
    settled_at: Cell<u64>,
    looked: Signal,
    tasks: Rc<Tasks>,
}

fn grains(bytes: u64) -> u32 {
    (bytes / GRAIN_BYTES) as u32
}

impl SpaceSource for Balancing {
    fn available_bytes(&self) -> u64 {
        let state = self.shared.state();
        if state.ledger.is_contended() { 0 } else { state.available().max(0) as u64 * GRAIN_BYTES }
    }

    fn note_shortage(&self) {
        self.busy_at.set(Some(hotblock_rt::now()));
        if !self.shared.state().ledger.state(self.id).is_taker() {
            self.call.ring();
        }
    }
}

impl Balancing {
    pub fn start(
        shared: &Arc<SharedCache>,
        id: VirtualDiskId,
        platform: &Rc<dyn Platform>,
        slices: &Slices,
    ) -> Rc<Self> {
        let (cache, demand, counts_writes, busy_at, reserved_floor, rests_until) = Default::default();
        let (is_asleep, is_closing, call, looks, settled_at, looked, tasks) = Default::default();
        let this = Rc::new(Self {
            clock: Cell::new(shared.state().ledger.clock),
            shared: Arc::clone(shared),
            id,
            platform: Rc::clone(platform),
            slices: Rc::clone(slices),
            cache,
            demand,
            counts_writes,
            busy_at,
            reserved_floor,
            rests_until,
            is_asleep,
            is_closing,
            call,
            looks,
            settled_at,
            looked,
            tasks,
        });
        this.tasks.spawn(Rc::clone(&this).listen());
        this.tasks.spawn(Rc::clone(&this).run());
        this
    }

    pub fn serve(self: &Rc<Self>, cache: &Rc<Cache>) {
        cache.set_space_source(Rc::downgrade(self) as _);
        self.cache.replace(Rc::downgrade(cache));
        self.report(cache);
        self.call.ring();
    }

    #[inline]
    pub fn observe(&self, access: Access, request: &Range<u64>) {
        self.busy_at.set(Some(hotblock_rt::now()));
        if self.is_asleep.replace(false) {
            self.call.ring();
        }
        if access == Access::Read || self.counts_writes.get() {
            self.demand.borrow_mut().iter_mut().for_each(|demand| demand.record(request));
        }
    }

    pub fn reserve(&self, sizing: &ShareSizing) -> Result {
        let state = &mut *self.shared.state();
        let present = state.ledger.state(self.id);
        // What it has been promised before is never refused, so that no repair is.
        let is_known = state.members.values().flatten().any(|member| member.slices.contains_key(&self.id));
        if !is_known || grains(sizing.floor_bytes) > present.floor {
            state.room_for(Some(self.id), sizing.floor_bytes)?;
        }
        self.reserved_floor.set(sizing.floor_bytes);
        let floor = present.floor.max(grains(sizing.floor_bytes));
        state.ledger.report(self.id, TenantState { floor, ..present }, false);
        Ok(())
    }

    pub fn end_reservation(&self) {
        self.reserved_floor.take();
        self.cache().inspect(|cache| _ = self.report(cache));
        self.call.ring();
    }

    pub async fn settle(&self) {
        let (began, held) = (self.looks.get(), || self.shared.state().ledger.state(self.id).held);
        self.rests_until.take();
        self.call.ring();
        let is_over = || self.settled_at.get() > began || self.tasks.stopping();
        loop {
            let before = (held(), self.shared.state().available());
            let has_ended = self.looked.until_or_after(GIVE_UP_AFTER, is_over).await;
            if has_ended || before == (held(), self.shared.state().available()) {
                return;
            }
        }
    }

    /// An SSD that has hung can be taken back only once every tenant has let go of it.
    pub fn drop_broken_ssds(&self) {
        let slices = self.slices.borrow().clone();
        for (id, slice) in slices {
            if let Err(error) = slice.health().check() {
                self.cache().inspect(|cache| cache.fail_ssd(id, &error));
                self.slices.borrow_mut().remove(&id);
                slice.detach();
            }
        }
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing.get()
    }

    pub fn begin_closing(&self) {
        self.is_closing.set(true);
        self.tasks.begin_stop();
        self.looked.notify();
    }

    pub async fn stop(&self) {
        self.tasks.stop().await;
        self.shared.state().ledger.report(self.id, TenantState::default(), false);
    }

    fn cache(&self) -> Option<Rc<Cache>> {
        self.cache.borrow().upgrade()
    }

    async fn listen(self: Rc<Self>) {
        let wake = self.platform.wake_from_anywhere();
        while !self.tasks.stopping() {
            let (bell, rung) = Answer::expect(&wake);
            self.shared.state().ledger.listen(self.id, bell);
            self.tasks.unless_stopping(rung).await;
            self.call.ring();
        }
    }

    async fn run(self: Rc<Self>) {
        let mut pause = None;
        while match pause {
            Some(pause) => self.tasks.answer_or_after(&self.call, pause).await,
            None => self.tasks.answer(&self.call).await,
        } {
            self.looks.update(|looks| looks + 1);
            self.is_asleep.set(false);
            self.drop_broken_ssds();
            pause = match self.cache() {
                Some(cache) => catch_panic(Box::pin(self.look(&cache))).await.unwrap_or_else(|panic| {
                    cache.halt(ErrorKind::panicked(&panic));
                    Some(REST_AFTER_FAILURE)
                }),
                None => None,
            };
            self.shared.state().ledger.clear_target(self.id);
            let (state, is_loading) = (self.shared.state().ledger.state(self.id), self.is_loading());
            if !is_loading && (!state.can_move || (state.floor..=state.ceiling).contains(&state.held)) {
                self.settled_at.set(self.looks.get());
            }
            self.looked.notify();
            self.shared.balance(&*self.platform);
            if state.is_taker() || (state.held > state.floor && self.shared.state().available() < 0 && pause.is_some())
            {
                pause = Some(LOOK_WHILE_WAITING_EVERY);
            }
            self.is_asleep.set(pause.is_none_or(|pause| pause > LOOK_EVERY));
        }
    }

    fn is_loading(&self) -> bool {
        self.cache().is_some_and(|cache| cache.loading_progress().is_some())
    }

    fn idle_for(&self) -> Duration {
        self.busy_at.get().map_or(Duration::MAX, |at| hotblock_rt::now() - at)
    }

    /// Returns when to look again, unless it is called.
    async fn look(&self, cache: &Cache) -> Option<Duration> {
        let target = self.shared.state().ledger.target(self.id);
        let Some(sizing) = self.report(cache) else {
            let is_resting = hotblock_rt::now() < self.rests_until.get();
            return if self.is_loading() { Some(LOOK_EVERY) } else { is_resting.then_some(REST_AFTER_FAILURE) };
        };
        let (footprint, is_busy) = (cache.footprint(false), self.idle_for() <= LOOK_EVERY || cache.may_be_dirty());
        let parks = !is_busy && self.idle_for() >= PARK_AFTER;
        let (held, floor) = (footprint.slot_bytes, sizing.floor_bytes.max(self.reserved_floor.get()));
        let wanted = match target {
            Some(target) => u64::from(target) * GRAIN_BYTES,
            None if parks => footprint.reach_bytes.min(held),
            None => held,
        };
        let wanted = wanted.min(sizing.ceiling_bytes).max(floor.min(held.max(wanted)));
        if wanted != held || parks || footprint.has_excess {
            if cache.set_share(wanted, parks || (target.is_some() && !is_busy)).await.is_err() {
                self.rests_until.set(hotblock_rt::now() + REST_AFTER_FAILURE);
            }
            self.report(cache);
        }
        if parks && self.idle_for() >= PARK_AFTER {
            cache.rest();
            return target.map(|_| LOOK_EVERY);
        }
        Some(if is_busy || target.is_some() { LOOK_EVERY } else { PARK_AFTER.saturating_sub(self.idle_for()) })
    }

    /// Tells the others where it stands. Returns its sizing, if its share can move.
    fn report(&self, cache: &Cache) -> Option<ShareSizing> {
        let (settings, unit) = (cache.settings(), cache.geometry().sub_block_bytes);
        let sized = self.shared.record().ok().zip(cache.plan()).and_then(|(record, plan)| {
            Some((ShareSizing::new(&record, plan.groups.len() as u64, &settings, &cache.pins()).ok()?, record, plan))
        });
        let Some((mut sizing, record, plan)) = sized else {
            let state = TenantState { floor: grains(self.reserved_floor.get()), ..TenantState::default() };
            self.shared.state().ledger.report(self.id, state, false);
            return None;
        };
        let largest_bytes = cache.largest_slot_bytes() / segment_bytes(unit) * segment_bytes(unit);
        sizing.ceiling_bytes = sizing.ceiling_bytes.min(largest_bytes);
        cache.set_most_capacity(sizing.most_capacity_bytes.min(hotblock_cache::capacity_within(sizing.ceiling_bytes)));
        self.counts_writes.set(settings.mode == Mode::WriteBack);
        let working: Vec<_> = cache.ssds().iter().filter(|ssd| ssd.disk.is_ok()).map(|ssd| ssd.id).collect();
        let can_move = !working.is_empty()
            && cache.check_running().is_ok()
            && cache.loading_progress().is_none()
            && hotblock_rt::now() >= self.rests_until.get();

        let (is_busy, groups) = (self.idle_for() <= LOOK_EVERY, plan.groups.len() as u64);
        let (footprint, all_bytes) =
            (cache.footprint(self.idle_for() < PARK_AFTER / 8), groups * record.bytes_per_ssd());
        let mut demand = self.demand.borrow_mut();
        let demand = demand.get_or_insert_with(|| Demand::new(unit));
        demand.fit(unit, plan.capacity_bytes(), all_bytes);
        let clock = {
            let ledger = &mut self.shared.state().ledger;
            ledger.clock += demand.take_traffic_bytes() as f64 / all_bytes as f64;
            ledger.clock
        };
        demand.fade(ledger::fading(clock - self.clock.replace(clock)));
        let (held, segment) = (grains(footprint.slot_bytes), grains(segment_bytes(unit)));
        let step_bytes = u64::from(step_of(held, segment, sizing::quota(&record))) * GRAIN_BYTES * groups;
        let ceiling = grains(sizing.ceiling_bytes);
        let state = TenantState {
            held,
            floor: grains(sizing.floor_bytes.max(self.reserved_floor.get())).min(ceiling),
            ceiling,
            segment,
            needed: grains(footprint.needed_bytes),
            is_hungry: is_busy && footprint.is_full,
            can_move,
            utility: demand.utility(plan.capacity_bytes(), step_bytes, sizing.share_bytes(sizing.ceiling_bytes)),
            idle_for: 0.0,
        };
        let ledger = &mut self.shared.state().ledger;
        ledger.set_ssds(self.id, working);
        ledger.report(self.id, state, is_busy);
        can_move.then_some(sizing)
    }
}
