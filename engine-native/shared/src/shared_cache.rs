//! The state of a shared cache, which all loops read and write.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use hotblock_block::{Activity, Error, ErrorKind, Platform, Result};
use hotblock_cache::SsdHealth;
use hotblock_format::grain_table::GRAIN_BYTES;
use hotblock_format::{DiskId, MOST_SLICES, MOST_TENANTS, SharedCacheId, SharedRecord, SliceRecord, VirtualDiskId};
use hotblock_rt::{Turn, Turns, lock};

use crate::health::{Health, Requests};
use crate::ledger::Ledger;
use crate::sizing;
use crate::table::GrainTable;

/// Those that are open in this process.
#[derive(Default)]
pub struct SharedCaches(Mutex<BTreeMap<SharedCacheId, Arc<SharedCache>>>);

impl SharedCaches {
    /// Gives the one that is open, or else one that has no SSDs yet.
    pub fn add(&self, id: SharedCacheId) -> Arc<SharedCache> {
        let new = || Arc::new(SharedCache { id, state: Mutex::default(), labelling: Turns::default() });
        Arc::clone(lock(&self.0).entry(id).or_insert_with(new))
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

fn unreadable() -> Error {
    ErrorKind::Offline.because("none of the shared cache's SSDs can be read")
}

pub struct SharedCache {
    pub id: SharedCacheId,
    state: Mutex<SharedState>,
    labelling: Turns,
}

#[derive(Default)]
pub(crate) struct SharedState {
    /// Nothing while no SSD has been read.
    pub record: Option<SharedRecord>,
    /// Those in the record, and those that have left it but still hold slices.
    pub members: BTreeMap<DiskId, Result<Member>>,
    /// The tenants that are open.
    pub ledger: Ledger,
    pub is_closed: bool,
    /// For each SSD that it has had.
    pub requests: BTreeMap<DiskId, Arc<Requests>>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub path: String,
    pub health: Arc<Health>,
    pub table: Arc<GrainTable>,
    /// As in the last label that was read, or written with success, but for those that have been given up since.
    pub slices: Arc<BTreeMap<VirtualDiskId, SliceRecord>>,
}

pub struct Overview {
    pub record: Option<SharedRecord>,
    /// Of the fullest SSD, here and below.
    pub used_bytes: u64,
    /// What hidden tenants hold.
    pub hidden_bytes: u64,
    pub disks: Vec<SsdHealth>,
    pub leaving: Vec<SsdHealth>,
    pub tenants: Vec<TenantOverview>,
}

pub struct TenantOverview {
    pub id: VirtualDiskId,
    pub name: String,
    pub is_open: bool,
    pub held_bytes: u64,
}

impl SharedCache {
    pub(crate) fn state(&self) -> MutexGuard<'_, SharedState> {
        lock(&self.state)
    }

    /// The right to change the SSDs' labels, and the list of SSDs.
    pub(crate) async fn labelling(&self, platform: &dyn Platform) -> Turn {
        self.labelling.take(&platform.wake_from_anywhere()).await
    }

    pub fn record(&self) -> Result<SharedRecord> {
        let record = self.state().record.clone();
        record.ok_or_else(unreadable)
    }

    /// Admits no more tenants. It fails if one is open or, with `must_be_empty`, has space.
    pub fn close(&self, must_be_empty: bool) -> Result {
        let tenants = self.overview().tenants;
        let mut state = self.state();
        match tenants.iter().find(|tenant| must_be_empty || tenant.is_open) {
            None if state.ledger.is_empty() => state.is_closed = true,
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
        state.ledger.open(tenant)
    }

    /// The most bytes of slots that a tenant could get on each SSD beside the others. It fails if that is less than `floor_bytes`.
    pub fn room_for(&self, tenant: Option<VirtualDiskId>, floor_bytes: u64) -> Result<u64> {
        self.state().room_for(tenant, floor_bytes)
    }

    /// Has space move between the tenants, unless that has just been seen to.
    pub(crate) fn balance(&self, platform: &dyn Platform) {
        let state = &mut *self.state();
        let (available, quota) = (state.available(), state.record.as_ref().map_or(0, sizing::quota));
        state.ledger.balance(platform.uptime(), available, quota);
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
        let tenants = state.holdings().into_iter().map(|(id, (slice, grains))| TenantOverview {
            id,
            name: slice.name.clone(),
            is_open: state.ledger.has(id),
            held_bytes: u64::from(grains) * GRAIN_BYTES,
        });
        let used = state.members_in_use().map(|member| member.table.grains().taken()).max().unwrap_or(0);
        let used_bytes = u64::from(used) * GRAIN_BYTES;
        let hidden = |member: &Member| {
            let grains = member.table.grains();
            (MOST_TENANTS + 1..=MOST_SLICES).map(|number| u64::from(grains.held(number as u32))).sum::<u64>()
        };
        let hidden_bytes = state.members_in_use().map(hidden).max().unwrap_or(0) * GRAIN_BYTES;
        Overview { record: state.record.clone(), used_bytes, hidden_bytes, disks, leaving, tenants: tenants.collect() }
    }
}

impl Member {
    pub fn is_sound(&self) -> bool {
        self.health.error().is_none()
    }

    /// The slices that are in its label. Those of hidden tenants are not, so their grains are free after a restart.
    pub fn listed(&self) -> impl Iterator<Item = &SliceRecord> {
        self.slices.values().filter(|slice| slice.number as usize <= MOST_TENANTS)
    }
}

impl SharedState {
    /// Those of the record that work for the most tenants. On any other, space that a tenant gives back would never show.
    fn members_in_use(&self) -> impl Iterator<Item = &Member> {
        let working = || {
            let listed = self.record.iter().flat_map(|record| &record.disks);
            let members = listed.filter_map(|id| Some((self.ledger.users(*id), self.members.get(id)?.as_ref().ok()?)));
            members.filter(|(_, member)| !member.health.is_broken())
        };
        let most = working().map(|(users, _)| users).max();
        working().filter(move |(users, _)| Some(*users) == most).map(|(_, member)| member)
    }

    /// How many more grains of each SSD may hold data. Below zero, tenants must give some back.
    pub fn available(&self) -> i64 {
        self.members_in_use().map(|member| member.table.grains().available()).min().unwrap_or(0)
    }

    /// All tenants, open or not, with their grains on each SSD. Those on a failing SSD may never be given back, and do not
    /// count.
    fn holdings(&self) -> BTreeMap<VirtualDiskId, (&SliceRecord, u32)> {
        let mut holdings = BTreeMap::new();
        for member in self.members.values().flatten() {
            let (counts, grains) = (u32::from(member.is_sound()), member.table.grains());
            for slice in member.listed() {
                let (_, held) = holdings.entry(slice.virtual_disk).or_insert((slice, 0));
                *held = (counts * grains.held(slice.number)).max(*held);
            }
        }
        holdings
    }

    /// The bytes of each SSD that all tenants but this one keep whatever happens, with so many SSDs or pairs.
    pub fn kept_bytes(&self, but: Option<VirtualDiskId>, groups: u64) -> u64 {
        let present = self.record.as_ref().map_or(1, SharedRecord::groups);
        let floors = self.ledger.floors().filter(|(id, _)| Some(*id) != but);
        let open: u64 = floors.map(|(_, bytes)| sizing::with_journals((bytes * present).div_ceil(groups))).sum();
        let closed = self.holdings().into_iter().filter(|(id, _)| Some(*id) != but && !self.ledger.has(*id));
        open + closed.map(|(_, (_, grains))| u64::from(grains) * GRAIN_BYTES).sum::<u64>()
    }

    pub fn room_for(&self, tenant: Option<VirtualDiskId>, floor_bytes: u64) -> Result<u64> {
        let record = self.record.as_ref().ok_or_else(unreadable)?;
        let is_full = |member: &Member| {
            member.listed().count() >= MOST_TENANTS && tenant.is_none_or(|tenant| !member.slices.contains_key(&tenant))
        };
        if self.members.values().flatten().any(is_full) {
            let detail = format!("a shared cache serves at most {MOST_TENANTS} virtual disks");
            return Err(ErrorKind::NotEnoughSpace.because(detail));
        }
        let room = sizing::usable_bytes(record).saturating_sub(self.kept_bytes(tenant, record.groups()));
        if room < sizing::with_journals(floor_bytes) {
            return Err(ErrorKind::NotEnoughSpace.because(format_args!(
                "with its journal this virtual disk needs {} bytes of the shared cache, and the others leave {}; \
                 lower a minimum share, or add SSDs",
                sizing::with_journals(floor_bytes) * record.groups(),
                room * record.groups()
            )));
        }
        Ok(sizing::without_journals(room))
    }
}
