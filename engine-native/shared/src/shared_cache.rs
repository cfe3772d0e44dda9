//! The state of a shared cache, which all loops read and write.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hotblock_block::{Activity, Error, ErrorKind, Result};
use hotblock_cache::SsdHealth;
use hotblock_format::{DiskId, MOST_TENANTS, SharedCacheId, SharedRecord, SliceRecord, VirtualDiskId};
use hotblock_policy::{TenantState, balance};

use crate::health::Health;

/// A panic takes its own virtual disk offline, and not those of other loops.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Those that are open in this process.
#[derive(Default)]
pub struct SharedCaches(Mutex<BTreeMap<SharedCacheId, Arc<SharedCache>>>);

impl SharedCaches {
    /// It has no SSDs yet.
    pub fn add(&self, id: SharedCacheId) -> Result<Arc<SharedCache>> {
        let mut open = lock(&self.0);
        if open.contains_key(&id) {
            return Err(ErrorKind::DiskInUse.because("the shared cache is open on another loop"));
        }
        let cache = SharedCache { id, state: Mutex::default(), is_labelling: AtomicBool::new(false) };
        Ok(Arc::clone(open.entry(id).or_insert(Arc::new(cache))))
    }

    pub fn remove(&self, id: SharedCacheId) {
        lock(&self.0).remove(&id);
    }

    pub fn get(&self, id: SharedCacheId) -> Result<Arc<SharedCache>> {
        lock(&self.0).get(&id).cloned().ok_or_else(not_open)
    }

    pub fn with_ssd(&self, ssd: DiskId) -> Option<Arc<SharedCache>> {
        lock(&self.0).values().find(|cache| cache.state().members.contains_key(&ssd)).cloned()
    }
}

fn not_open() -> Error {
    ErrorKind::Offline.because("the shared cache is not open")
}

pub struct SharedCache {
    pub id: SharedCacheId,
    state: Mutex<SharedState>,
    is_labelling: AtomicBool,
}

#[derive(Default)]
pub(crate) struct SharedState {
    /// Nothing while no SSD has been read.
    pub record: Option<SharedRecord>,
    /// Those in the record, and those that have left it but still hold slices.
    pub members: BTreeMap<DiskId, Result<Member>>,
    /// The tenants that are open. `held` is what each one's cache needs; its slices may be longer.
    pub tenants: BTreeMap<VirtualDiskId, TenantState>,
    /// All tenants' traffic so far, in multiples of the cache's size.
    pub clock: f64,
    pub is_closed: bool,
    /// For each SSD that it has had: whether a request that was given up may still be under way.
    pub hangs: BTreeMap<DiskId, Arc<AtomicBool>>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub path: String,
    pub health: Arc<Health>,
    /// As in the last label that was read, or written with success, but for those that have been given up since.
    pub slices: Vec<SliceRecord>,
}

pub struct Overview {
    pub record: Option<SharedRecord>,
    pub free_extents: u32,
    pub disks: Vec<SsdHealth>,
    pub leaving: Vec<SsdHealth>,
    pub tenants: Vec<TenantOverview>,
}

pub struct TenantOverview {
    pub id: VirtualDiskId,
    pub name: String,
    pub is_open: bool,
    pub extents: u32,
}

/// The right to change the SSDs' labels, and the list of SSDs.
pub(crate) struct Labelling<'a>(&'a AtomicBool);

impl Drop for Labelling<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

impl SharedCache {
    pub(crate) fn state(&self) -> MutexGuard<'_, SharedState> {
        lock(&self.state)
    }

    pub(crate) async fn labelling(&self) -> Labelling<'_> {
        while self.is_labelling.swap(true, Ordering::Acquire) {
            hotblock_rt::sleep(Duration::from_millis(2)).await;
        }
        Labelling(&self.is_labelling)
    }

    pub fn record(&self) -> Result<SharedRecord> {
        let record = self.state().record.clone();
        record.ok_or_else(|| ErrorKind::Offline.because("none of the shared cache's SSDs can be read"))
    }

    /// Admits no more tenants. It fails if one is open or, with `must_be_empty`, has space.
    pub fn close(&self, must_be_empty: bool) -> Result {
        let tenants = self.overview().tenants;
        let mut state = self.state();
        match tenants.iter().find(|tenant| must_be_empty || tenant.is_open) {
            None if state.tenants.is_empty() => state.is_closed = true,
            tenant => {
                let name = tenant.map_or("a virtual disk", |tenant| &tenant.name);
                return Err(ErrorKind::NotEmpty.because(format_args!("the shared cache still serves {name}")));
            }
        }
        Ok(())
    }

    pub(crate) fn enrol(&self, tenant: VirtualDiskId) -> Result {
        let mut state = self.state();
        if state.is_closed {
            return Err(not_open());
        }
        if state.tenants.contains_key(&tenant) {
            return Err(ErrorKind::NotEmpty.because("that virtual disk is using the shared cache"));
        }
        state.tenants.insert(tenant, TenantState::default());
        Ok(())
    }

    /// The most extents that a tenant could get beside the others. It fails if that is less than `floor`.
    pub fn room_for(&self, tenant: Option<VirtualDiskId>, floor: u32) -> Result<u32> {
        self.state().room_for(tenant, floor)
    }

    pub fn overview(&self) -> Overview {
        let state = self.state();
        // The tenants meter their own requests.
        let activity = Activity::default();
        let describe = |(&id, member): (&DiskId, &Result<Member>)| match member {
            Ok(Member { path, health, .. }) => SsdHealth {
                id,
                error: health.error().map(|error| error.about(path)),
                error_count: health.error_count(),
                activity,
            },
            Err(error) => SsdHealth { id, error: Some(error.clone()), error_count: 0, activity },
        };
        let stays = |ssd: &SsdHealth| state.record.as_ref().is_none_or(|record| record.disks.contains(&ssd.id));
        let (mut disks, leaving): (Vec<_>, _) = state.members.iter().map(describe).partition(stays);
        disks.sort_by_key(|ssd| state.record.as_ref().map(|record| record.disks.iter().position(|id| *id == ssd.id)));
        let slices = || state.members.values().flatten().flat_map(|member| &member.slices);
        let tenants = state.tenant_states().into_iter().map(|(id, tenant_state)| TenantOverview {
            id,
            name: slices().find(|slice| slice.virtual_disk == id).map_or(id.to_string(), |slice| slice.name.clone()),
            is_open: state.tenants.contains_key(&id),
            extents: tenant_state.held,
        });
        let tenants: Vec<_> = tenants.collect();
        let free_extents = state.extents().saturating_sub(tenants.iter().map(|tenant| tenant.extents).sum());
        Overview { record: state.record.clone(), free_extents, disks, leaving, tenants }
    }
}

impl Member {
    pub fn is_sound(&self) -> bool {
        self.health.error().is_none()
    }

    pub fn slice(&self, tenant: VirtualDiskId) -> Option<&SliceRecord> {
        self.slices.iter().find(|slice| slice.virtual_disk == tenant)
    }
}

impl SharedState {
    fn extents(&self) -> u32 {
        self.record.as_ref().map_or(0, |record| record.extents)
    }

    /// Of all tenants, open or not. Space on a failing SSD is not counted, since it may never be given back.
    pub fn tenant_states(&self) -> BTreeMap<VirtualDiskId, TenantState> {
        let mut tenant_states = self.tenants.clone();
        for member in self.members.values().flatten() {
            let counts = u32::from(member.is_sound());
            for slice in &member.slices {
                let held = &mut tenant_states.entry(slice.virtual_disk).or_default().held;
                *held = (counts * slice.extents.len() as u32).max(*held);
            }
        }
        tenant_states
    }

    /// What the tenant should hold next, and whether another is to shrink.
    pub fn target(&self, tenant: VirtualDiskId) -> (u32, bool) {
        let (ids, tenant_states): (Vec<_>, Vec<_>) = self.tenant_states().into_iter().unzip();
        let targets = balance(self.extents(), &tenant_states);
        let own = ids.iter().position(|id| *id == tenant).map_or(0, |place| targets[place]);
        (own, tenant_states.iter().zip(targets).any(|(tenant_state, target)| target < tenant_state.held))
    }

    pub fn room_for(&self, tenant: Option<VirtualDiskId>, floor: u32) -> Result<u32> {
        let mut others = self.tenant_states();
        others.retain(|id, _| Some(*id) != tenant);
        if others.len() >= MOST_TENANTS {
            return Err(ErrorKind::NotEnoughSpace.because("a shared cache serves at most 16 virtual disks"));
        }
        let kept = others.values().map(|other| if other.floor == 0 { other.held } else { other.floor });
        let room = self.extents().saturating_sub(kept.sum());
        if room < floor {
            let bytes = self.record.as_ref().map_or(0, |record| record.extent_bytes * record.groups());
            return Err(ErrorKind::NotEnoughSpace.because(format_args!(
                "with its journal this virtual disk needs {} bytes of the shared cache, and the others leave {}; \
                 lower a minimum share, or add SSDs",
                u64::from(floor) * bytes,
                u64::from(room) * bytes
            )));
        }
        Ok(room)
    }
}
