//! What the open tenants have told each other, and what each has been asked to hold. It counts in grains of each SSD.

use std::collections::BTreeMap;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::grain_table::GRAIN_BYTES;
use hotblock_format::{DiskId, VirtualDiskId};
use hotblock_policy::{Supply, TenantState, balance};
use hotblock_rt::Answer;

/// Past demand counts half once all tenants together have moved this many times the cache's size.
const HALF_LIFE: f64 = 2.0;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(100);

/// What is left of past demand, after all tenants have moved so many times the cache's size.
pub(crate) fn fading(turnovers: f64) -> f64 {
    (-turnovers / HALF_LIFE).exp2()
}

#[derive(Default)]
struct Account {
    state: TenantState,
    /// The clock when it said so. An idle tenant says nothing, and its utility fades all the same.
    reported_at: f64,
    busy_at: f64,
    /// It is yet to act on this.
    target: Option<u32>,
    /// Those that work for it.
    ssds: Vec<DiskId>,
    bell: Option<Answer<()>>,
    is_called: bool,
}

#[derive(Default)]
pub(crate) struct Ledger {
    accounts: BTreeMap<VirtualDiskId, Account>,
    /// All tenants' traffic so far, in multiples of the cache's size.
    pub clock: f64,
    balanced_at: Option<Duration>,
    /// Of all accounts: how many wait for space, and their floors.
    takers: usize,
    floors: u64,
    users: BTreeMap<DiskId, usize>,
}

impl Account {
    fn call(&mut self) {
        match self.bell.take() {
            Some(bell) => bell.give(()),
            None => self.is_called = true,
        }
    }
}

impl Ledger {
    pub fn open(&mut self, tenant: VirtualDiskId) -> Result {
        if self.has(tenant) {
            return Err(ErrorKind::NotEmpty.because("that virtual disk is using the shared cache"));
        }
        self.accounts.insert(tenant, Account { reported_at: self.clock, busy_at: self.clock, ..Account::default() });
        Ok(())
    }

    pub fn close(&mut self, tenant: VirtualDiskId) {
        self.report(tenant, TenantState::default(), false);
        self.set_ssds(tenant, Vec::new());
        self.accounts.remove(&tenant);
    }

    pub fn has(&self, tenant: VirtualDiskId) -> bool {
        self.accounts.contains_key(&tenant)
    }

    pub fn is_empty(&self) -> bool {
        self.accounts.is_empty()
    }

    /// While tenants wait for space, only the balancer gives any out.
    pub fn is_contended(&self) -> bool {
        self.takers > 0
    }

    /// In bytes.
    pub fn floors(&self) -> impl Iterator<Item = (VirtualDiskId, u64)> {
        self.accounts.iter().map(|(id, account)| (*id, u64::from(account.state.floor) * GRAIN_BYTES))
    }

    /// How many others there are, and the bytes of their floors.
    pub fn others(&self, tenant: VirtualDiskId) -> (u64, u64) {
        let own = self.accounts.get(&tenant).map_or(0, |account| account.state.floor);
        (self.accounts.len().saturating_sub(1) as u64, (self.floors - u64::from(own)) * GRAIN_BYTES)
    }

    pub fn state(&self, tenant: VirtualDiskId) -> TenantState {
        self.accounts.get(&tenant).map(|account| account.state).unwrap_or_default()
    }

    pub fn report(&mut self, tenant: VirtualDiskId, state: TenantState, is_busy: bool) {
        let Some(account) = self.accounts.get_mut(&tenant) else { return };
        self.takers = self.takers + usize::from(state.is_taker()) - usize::from(account.state.is_taker());
        self.floors = self.floors + u64::from(state.floor) - u64::from(account.state.floor);
        (account.state, account.reported_at) = (state, self.clock);
        account.busy_at = if is_busy { self.clock } else { account.busy_at };
    }

    pub fn set_ssds(&mut self, tenant: VirtualDiskId, ssds: Vec<DiskId>) {
        let Some(account) = self.accounts.get_mut(&tenant) else { return };
        ssds.iter().for_each(|ssd| *self.users.entry(*ssd).or_default() += 1);
        std::mem::replace(&mut account.ssds, ssds).iter().for_each(|ssd| *self.users.entry(*ssd).or_default() -= 1);
    }

    /// For how many tenants an SSD works.
    pub fn users(&self, ssd: DiskId) -> usize {
        self.users.get(&ssd).copied().unwrap_or(0)
    }

    pub fn target(&self, tenant: VirtualDiskId) -> Option<u32> {
        self.accounts.get(&tenant)?.target
    }

    pub fn clear_target(&mut self, tenant: VirtualDiskId) {
        self.accounts.entry(tenant).and_modify(|account| account.target = None);
    }

    /// The bell rings once the tenant has something to see to.
    pub fn listen(&mut self, tenant: VirtualDiskId, bell: Answer<()>) {
        if let Some(account) = self.accounts.get_mut(&tenant) {
            account.bell = Some(bell);
            if std::mem::take(&mut account.is_called) {
                account.call();
            }
        }
    }

    pub fn call_all(&mut self) {
        self.accounts.values_mut().for_each(Account::call);
    }

    pub fn balance(&mut self, now: Duration, available: i64, quota: u32) {
        let is_due = self.balanced_at.is_none_or(|last| now >= last + BETWEEN_ROUNDS);
        if !is_due || (!self.is_contended() && available >= 0) {
            return;
        }
        self.balanced_at = Some(now);
        let mut supply = Supply { quota, free: available, coming: 0 };
        let state_of = |account: &Account| {
            let (mut state, moving) = (account.state, account.target.unwrap_or(account.state.held));
            supply.free -= i64::from(moving.saturating_sub(state.held));
            supply.coming += state.held.saturating_sub(moving);
            state.utility.loss *= fading(self.clock - account.reported_at);
            state.idle_for = self.clock - account.busy_at;
            state.can_move &= account.target.is_none();
            state
        };
        let states: Vec<_> = self.accounts.values().map(state_of).collect();
        for (account, target) in self.accounts.values_mut().zip(balance(supply, &states)) {
            if target != account.state.held {
                account.target = Some(target);
                account.call();
            }
        }
    }
}
