//! Decides how the space of a shared cache moves between its tenants, in grains of each SSD.
//!
//! | Who takes | From |
//! | --- | --- |
//! | The reserve, when journals or a smaller size have used it up | Unused space, then whoever loses least |
//! | A tenant below its floor, or a busy one that has next to nothing | Free space, then the same |
//! | One that is full and busy | Free and unused space, up to doubling at a time |
//! | The same, if there is none | Those who would lose less than half of its gain, or are long idle, a step at a time |

use crate::MarginalUtility;

const HYSTERESIS: f64 = 2.0;
/// What a busy tenant gets in any case, unless there are too many of them.
const LEAST: u32 = 128;
const LONGEST_GRANT: u32 = 16_384;
/// What has not been used while hosts moved so many times the cache's size is worth nothing.
const COLD_AFTER: f64 = 8.0;
/// Giving takes a look at all that a tenant has, so it gives at least one part in so many.
const SMALLEST_GIFT_ODDS: u32 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TenantState {
    /// These four are whole segments.
    pub held: u32,
    pub floor: u32,
    pub ceiling: u32,
    /// What it holds beyond this is unused.
    pub needed: u32,
    pub segment: u32,
    /// It is full, and its hosts are busy.
    pub is_hungry: bool,
    /// Whether it can grow or shrink now.
    pub can_move: bool,
    pub utility: MarginalUtility,
    /// What all tenants have moved since it was last busy, in multiples of the cache's size.
    pub idle_for: f64,
}

impl TenantState {
    pub fn is_taker(&self) -> bool {
        self.can_move && (self.held < self.floor || (self.is_hungry && self.held < self.ceiling))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Supply {
    pub quota: u32,
    /// Below zero, it is owed to the reserve.
    pub free: i64,
    /// What tenants have been asked to give, and have not yet.
    pub coming: u32,
}

/// How much a tenant gives at a time of what it uses.
pub fn step_of(held: u32, segment: u32, quota: u32) -> u32 {
    (held / 8).min(quota / 32).max(1).next_multiple_of(segment)
}

/// What each tenant should hold next. Tenants grow only into what is free now, so each can act alone, and what one
/// gives up reaches its taker in a later round.
pub fn balance(supply: Supply, tenants: &[TenantState]) -> Vec<u32> {
    let mut round = Round::new(supply.quota, tenants);
    let debt = (-supply.free).max(0) as u32;
    let (mut free, mut coming) = (supply.free.max(0) as u32, supply.coming.saturating_sub(debt));
    let debt = debt.saturating_sub(supply.coming);
    let found = round.take_unused(debt);
    round.demand(debt.saturating_sub(found));

    let owed = |at: usize| round.floors[at].saturating_sub(tenants[at].held);
    let mut takers: Vec<_> = (0..tenants.len()).filter(|at| tenants[*at].is_taker()).map(|at| (at, owed(at))).collect();
    takers.sort_by(|(a, a_owed), (b, b_owed)| {
        let (a, b) = (&tenants[*a], &tenants[*b]);
        (*b_owed > 0).cmp(&(*a_owed > 0)).then(b.utility.gain.total_cmp(&a.utility.gain)).then(a.held.cmp(&b.held))
    });
    for (taker, owed) in takers {
        let tenant = &tenants[taker];
        if round.targets[taker] < tenant.held {
            continue;
        }
        round.has_taken[taker] = true;
        let room = tenant.ceiling.saturating_sub(tenant.held);
        let wanted =
            (u32::from(tenant.is_hungry) * room.min(tenant.held.clamp(tenant.segment, LONGEST_GRANT))).max(owed);
        let (granted, awaited) = (wanted.min(free), coming.min(wanted - wanted.min(free)));
        (free, coming) = (free - granted, coming - awaited);
        round.targets[taker] += granted / tenant.segment * tenant.segment;
        let found = granted + awaited + round.take_unused(wanted - granted - awaited);
        if owed > 0 {
            round.demand(owed.saturating_sub(found));
        } else {
            let step = (tenant.held / 4).clamp(supply.quota / 256, supply.quota / 32).max(tenant.segment);
            round.outbid(step.min(room).saturating_sub(found), tenant.utility.gain);
        }
    }
    round.targets
}

struct Round<'a> {
    quota: u32,
    tenants: &'a [TenantState],
    targets: Vec<u32>,
    floors: Vec<u32>,
    has_taken: Vec<bool>,
    /// Those who can give, and last among them the one who loses least. Each list loses those who have no more to give.
    with_unused: Vec<usize>,
    to_outbid: Vec<usize>,
    to_demand_of: Vec<usize>,
}

impl<'a> Round<'a> {
    fn new(quota: u32, tenants: &'a [TenantState]) -> Self {
        let least = LEAST.min(quota / 4 / tenants.iter().filter(|tenant| tenant.is_hungry).count().max(1) as u32);
        let floor = |tenant: &TenantState| match tenant.is_hungry {
            true => least.max(1).next_multiple_of(tenant.segment).min(tenant.ceiling).max(tenant.floor),
            false => tenant.floor,
        };
        let mut givers: Vec<_> = (0..tenants.len()).filter(|at| tenants[*at].can_move).collect();
        givers.sort_by(|a, b| {
            let (a, b) = (&tenants[*a], &tenants[*b]);
            loss(b).total_cmp(&loss(a)).then(a.idle_for.total_cmp(&b.idle_for)).then(a.held.cmp(&b.held))
        });
        Self {
            quota,
            tenants,
            targets: tenants.iter().map(|tenant| tenant.held).collect(),
            floors: tenants.iter().map(floor).collect(),
            has_taken: vec![false; tenants.len()],
            with_unused: givers.iter().copied().filter(|at| !tenants[*at].is_hungry).collect(),
            to_outbid: givers.clone(),
            to_demand_of: givers,
        }
    }

    /// Returns how much was found.
    fn take_unused(&mut self, wanted: u32) -> u32 {
        let mut found = 0;
        while let Some(&giver) = self.with_unused.last().filter(|_| found < wanted) {
            let part = self.take(giver, wanted - found, self.tenants[giver].needed);
            found += part;
            self.with_unused.pop_if(|_| part == 0);
        }
        found
    }

    /// Takes from those who lose least, whatever it costs them.
    fn demand(&mut self, mut wanted: u32) {
        while let Some(&giver) = self.to_demand_of.last().filter(|_| wanted > 0) {
            let part = self.take(giver, wanted, 0);
            wanted = wanted.saturating_sub(part);
            self.to_demand_of.pop_if(|_| part == 0);
        }
    }

    /// A tenant's loss is known for one step only, so none gives twice in a round.
    fn outbid(&mut self, mut wanted: u32, gain: f64) {
        while let Some(giver) = self.to_outbid.pop_if(|at| wanted > 0 && gain > HYSTERESIS * loss(&self.tenants[*at])) {
            let tenant = &self.tenants[giver];
            let kept = tenant.held.min(tenant.needed).saturating_sub(step_of(tenant.held, tenant.segment, self.quota));
            wanted = wanted.saturating_sub(self.take(giver, wanted, kept));
        }
    }

    fn take(&mut self, giver: usize, wanted: u32, kept: u32) -> u32 {
        let tenant = &self.tenants[giver];
        let wanted = wanted.max(tenant.held / SMALLEST_GIFT_ODDS).next_multiple_of(tenant.segment);
        let spare = self.targets[giver].saturating_sub(kept.max(self.floors[giver]));
        let part = if self.has_taken[giver] { 0 } else { wanted.min(spare) };
        self.targets[giver] -= part;
        part
    }
}

/// What is cold loses less than nothing, so that anybody outbids it.
fn loss(tenant: &TenantState) -> f64 {
    if tenant.idle_for >= COLD_AFTER { -1.0 } else { tenant.utility.loss }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPENT: Supply = Supply { quota: 3200, free: 0, coming: 0 };

    fn full(held: u32, gain: f64, loss: f64) -> TenantState {
        let (utility, state) = (MarginalUtility { gain, loss }, TenantState::default());
        TenantState { held, ceiling: 3200, needed: held, segment: 4, is_hungry: true, can_move: true, utility, ..state }
    }

    #[test]
    fn used_space_moves_only_for_a_clearly_greater_gain() {
        assert_eq!(balance(SPENT, &[full(1600, 0.0, 0.0), full(1600, 0.0, 0.0)]), [1600, 1600]);
        assert_eq!(balance(SPENT, &[full(1600, 1.9, 1.9), full(1600, 1.0, 1.0)]), [1600, 1600]);
        assert_eq!(balance(SPENT, &[full(1600, 2.1, 2.1), full(1600, 1.0, 1.0)]), [1600, 1500]);
        let freed = Supply { free: 100, ..SPENT };
        assert_eq!(balance(freed, &[full(1600, 2.1, 2.1), full(1500, 1.0, 1.0)]), [1700, 1500]);
        let promised = Supply { coming: 100, ..SPENT };
        assert_eq!(balance(promised, &[full(1600, 2.1, 2.1), full(1500, 1.0, 1.0)]), [1600, 1500]);
    }

    #[test]
    fn the_coldest_gives_first_and_a_scan_takes_only_from_the_long_idle() {
        let idle = |loss, idle_for| TenantState { is_hungry: false, idle_for, ..full(1000, 0.0, loss) };
        let newcomer = full(0, 0.0, 0.0);
        assert_eq!(balance(SPENT, &[idle(0.2, 1.0), idle(0.1, 1.0), newcomer]), [1000, 872, 0]);
        assert_eq!(balance(SPENT, &[idle(0.0, 2.0), idle(0.0, 1.0), newcomer]), [872, 1000, 0]);
        assert_eq!(balance(SPENT, &[idle(0.0, 7.0), full(1000, 0.0, 0.0)]), [1000, 1000]);
        assert_eq!(balance(SPENT, &[idle(0.1, 9.0), full(1000, 0.0, 0.0)]), [900, 1000]);
    }

    #[test]
    fn no_round_overfills_the_ssds_or_crosses_a_bound_and_a_debt_is_paid() {
        let mut dice = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let supply = Supply { quota: 3200, free: dice.i64(-300..300), coming: dice.u32(..2) * dice.u32(..200) };
            let mut tenant_state = || {
                let (segment, gain) = (4 << dice.u32(..5), f64::from(dice.u8(..4)));
                let [held, floor, more, needed] =
                    [1000, 400, 2000, 1000].map(|most| dice.u32(..most) / segment * segment);
                let utility = MarginalUtility { gain, loss: gain + f64::from(dice.u8(..2)) };
                let (is_hungry, can_move, idle_for) = (dice.bool(), dice.bool(), 10.0 * dice.f64());
                TenantState {
                    held,
                    floor,
                    ceiling: floor + more,
                    needed,
                    segment,
                    is_hungry,
                    can_move,
                    utility,
                    idle_for,
                }
            };
            let tenants = [(); 5].map(|()| tenant_state());
            let targets = balance(supply, &tenants);
            let pairs = || tenants.iter().zip(targets.iter().copied());
            let taken: u32 = pairs().map(|(tenant, target)| target.saturating_sub(tenant.held)).sum();
            let given: u32 = pairs().map(|(tenant, target)| tenant.held.saturating_sub(target)).sum();
            assert!(i64::from(taken) <= supply.free.max(0));
            let can_give = |(tenant, target): (&TenantState, u32)| tenant.can_move && target > tenant.floor.max(LEAST);
            assert!(i64::from(given + supply.coming) >= -supply.free || !pairs().any(can_give), "{tenants:?}");
            for (tenant, target) in pairs() {
                assert!(target == tenant.held || (tenant.can_move && target % tenant.segment == 0), "{tenants:?}");
                assert!(
                    (tenant.held.min(tenant.floor)..=tenant.held.max(tenant.ceiling)).contains(&target),
                    "{tenants:?}"
                );
            }
        }
    }
}
