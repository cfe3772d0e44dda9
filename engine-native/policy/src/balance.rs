//! Decides how the space of a shared cache moves between its tenants, in extents of each SSD.
//!
//! | Who takes | From |
//! | --- | --- |
//! | A tenant below its floor | Free space, then unused space, then whoever loses least |
//! | One that is full and busy | Free and unused space, up to doubling at a time |
//! | The same, if it would gain | Whoever would lose less than half of that, a step at a time |

use crate::MarginalUtility;

const HYSTERESIS: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TenantState {
    pub held: u32,
    pub floor: u32,
    /// The part of the floor that is not data, and so does not depend on the number of SSDs.
    pub overhead: u32,
    pub ceiling: u32,
    /// What it holds beyond this is unused.
    pub needed: u32,
    /// It is full, and its hosts are busy.
    pub is_hungry: bool,
    /// Whether it can shrink now.
    pub can_give: bool,
    pub utility: MarginalUtility,
}

/// How many extents move at a time between tenants that use theirs.
pub fn step_of(extents: u32) -> u32 {
    (extents / 32).max(1)
}

/// What each tenant should hold next. Tenants grow only into what is free now, so each can act alone, and what one
/// gives up reaches its taker in a later round.
pub fn balance(extents: u32, tenants: &[TenantState]) -> Vec<u32> {
    let (step, held) = (step_of(extents), tenants.iter().map(|tenant| tenant.held).sum::<u32>());
    let mut round = Round { tenants, targets: tenants.iter().map(|tenant| tenant.held).collect(), step };
    // An SSD that has been away may have given out more than the others.
    round.demand(held.saturating_sub(extents), None);

    let is_short = |tenant: &TenantState| tenant.held < tenant.floor;
    let mut takers: Vec<_> =
        tenants.iter().enumerate().filter(|(_, tenant)| is_short(tenant) || tenant.is_hungry).collect();
    takers.sort_by(|(_, a), (_, b)| {
        is_short(b).cmp(&is_short(a)).then(b.utility.gain.total_cmp(&a.utility.gain)).then(a.held.cmp(&b.held))
    });
    let mut free = extents.saturating_sub(held);
    for (taker, tenant) in takers {
        if round.targets[taker] < tenant.held {
            continue;
        }
        let (room, owed) = (tenant.ceiling.saturating_sub(tenant.held), tenant.floor.saturating_sub(tenant.held));
        let wanted = match (tenant.is_hungry, tenant.held) {
            (false, _) => owed,
            (true, 0) => room.max(owed),
            (true, held) => room.min(held.max(step)).max(owed),
        };
        let granted = wanted.min(free);
        free -= granted;
        round.targets[taker] += granted;
        let coming = granted + round.take_unused(wanted - granted);
        if owed > 0 {
            round.demand(owed.saturating_sub(coming), Some(taker));
        } else if coming == 0 {
            round.outbid(step.min(room), taker);
        }
    }
    round.targets
}

struct Round<'a> {
    tenants: &'a [TenantState],
    targets: Vec<u32>,
    step: u32,
}

impl Round<'_> {
    /// Returns how much was found.
    fn take_unused(&mut self, wanted: u32) -> u32 {
        let mut found = 0;
        for (tenant, target) in self.tenants.iter().zip(&mut self.targets) {
            if tenant.can_give && !tenant.is_hungry {
                let part = target.saturating_sub(tenant.needed.max(tenant.floor)).min(wanted - found);
                (*target, found) = (*target - part, found + part);
            }
        }
        found
    }

    /// Takes from those who lose least, whatever it costs them.
    fn demand(&mut self, mut wanted: u32, taker: Option<usize>) {
        while let Some(giver) = self.cheapest(|other| Some(other) != taker).filter(|_| wanted > 0) {
            wanted -= self.take(giver, wanted.min(self.step));
        }
    }

    /// A tenant's loss is known for one step only, so none gives twice in a round.
    fn outbid(&mut self, wanted: u32, taker: usize) {
        let is_outbid = |other: usize| {
            let giver = &self.tenants[other];
            self.targets[other] == giver.held && self.tenants[taker].utility.gain > HYSTERESIS * giver.utility.loss
        };
        if let Some(giver) = self.cheapest(|other| other != taker && is_outbid(other)) {
            self.take(giver, wanted);
        }
    }

    fn cheapest(&self, is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
        let (tenants, targets) = (self.tenants, &self.targets);
        let givers = (0..tenants.len()).filter(|&at| tenants[at].can_give && targets[at] > tenants[at].floor);
        givers.filter(|&at| is_eligible(at)).min_by(|&a, &b| {
            tenants[a].utility.loss.total_cmp(&tenants[b].utility.loss).then(targets[b].cmp(&targets[a]))
        })
    }

    fn take(&mut self, giver: usize, wanted: u32) -> u32 {
        let part = wanted.min(self.targets[giver] - self.tenants[giver].floor);
        self.targets[giver] -= part;
        part
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn full(held: u32, gain: f64, loss: f64) -> TenantState {
        let utility = MarginalUtility { gain, loss };
        TenantState {
            held,
            floor: 10,
            ceiling: 320,
            needed: held,
            is_hungry: true,
            can_give: true,
            utility,
            overhead: 0,
        }
    }

    #[test]
    fn used_space_moves_only_for_a_clearly_greater_gain() {
        assert_eq!(balance(320, &[full(160, 0.0, 0.0), full(160, 0.0, 0.0)]), [160, 160]);
        assert_eq!(balance(320, &[full(160, 1.9, 1.9), full(160, 1.0, 1.0)]), [160, 160]);
        assert_eq!(balance(320, &[full(160, 2.1, 2.1), full(160, 1.0, 1.0)]), [160, 150]);
        assert_eq!(balance(320, &[full(160, 2.1, 2.1), full(150, 1.0, 1.0)]), [170, 150]);
    }

    #[test]
    fn no_round_overfills_the_ssds_or_crosses_a_bound() {
        let mut dice = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut tenant_state = || {
                let (floor, gain) = (dice.u32(1..40), f64::from(dice.u8(..4)));
                TenantState {
                    held: dice.u32(..100),
                    floor,
                    overhead: 0,
                    ceiling: floor + dice.u32(..200),
                    needed: dice.u32(..100),
                    is_hungry: dice.bool(),
                    can_give: dice.bool(),
                    utility: MarginalUtility { gain, loss: gain + f64::from(dice.u8(..2)) },
                }
            };
            let tenants = [(); 5].map(|()| tenant_state());
            let targets = balance(320, &tenants);
            let pairs = || tenants.iter().zip(targets.iter().copied());
            let held = tenants.iter().map(|tenant| tenant.held).sum::<u32>();
            assert!(pairs().map(|(tenant, target)| target.max(tenant.held)).sum::<u32>() <= held.max(320));
            for (tenant, target) in pairs() {
                assert!(target >= tenant.held || (tenant.can_give && target >= tenant.floor), "{tenants:?}");
                assert!(target <= tenant.held.max(tenant.ceiling), "{tenants:?}");
            }
        }
    }
}
