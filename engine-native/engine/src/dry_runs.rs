//! Answers what would come of a change, by the rules that the change itself follows. Nothing here does I/O.

use hotblock_block::Result;
use hotblock_cache::{Plan, foresee_pairs, pin_limit_bytes, widen_pins};
use hotblock_format::{CacheSettings, DiskId, Extent, RaidLevel, VirtualDiskId};

use crate::protocol::{CachePlan, RaidPlan, SsdSize};
use crate::{Engine, caching};

pub(crate) fn raid(sizes_bytes: &[u64]) -> Vec<RaidPlan> {
    let plan = |raid: RaidLevel| {
        let (data_disks, counted) = (raid.data_disks(sizes_bytes.len()), raid.counted_bytes(sizes_bytes));
        let sum = |sizes: &[u64]| sizes.iter().fold(0u64, |sum, bytes| sum.saturating_add(*bytes));
        RaidPlan {
            raid,
            fewest_disks: raid.fewest_disks(),
            is_possible: data_disks.is_some(),
            usable_bytes: sum(&counted[..data_disks.unwrap_or(0)]),
            unused_bytes: sum(sizes_bytes) - sum(&counted),
            spare_failures: raid.spare_failures(sizes_bytes.len(), |_| true).max(0) as usize,
        }
    };
    RaidLevel::ALL.map(plan).into()
}

pub(crate) fn cache(settings: &CacheSettings, ssd_sizes_bytes: &[u64], virtual_disk_bytes: u64) -> Result<CachePlan> {
    let plan = Plan::new(settings, ssd_sizes_bytes)?;
    Ok(CachePlan {
        geometry: plan.geometry,
        capacity_bytes: plan.capacity_bytes(),
        largest_size_bytes: plan.largest_size_bytes,
        memory_bytes: plan.memory_bytes(virtual_disk_bytes),
        pin_limit_bytes: pin_limit_bytes(settings, plan.capacity_bytes()),
    })
}

pub(crate) fn pinned_bytes(pins: &[Extent], block_bytes: u64, virtual_disk_bytes: u64) -> u64 {
    widen_pins(pins, block_bytes, virtual_disk_bytes).iter().map(|pin| pin.length_bytes).sum()
}

impl Engine {
    pub(crate) fn foresee_pairs(&self, id: VirtualDiskId, settings: &CacheSettings, ssds: &[SsdSize]) -> Vec<DiskId> {
        let staying = self.cache(id).ok().filter(|cache| caching::can_stay(cache, settings));
        foresee_pairs(staying.as_deref(), ssds.iter().map(|ssd| (ssd.id, ssd.size_bytes)), settings.mirror)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_redundancy_every_disk_counts_as_the_smallest() {
        let plans = raid(&[100, 100, 150, 100, 100, 200]);
        let figures: Vec<_> = plans.iter().map(|it| (it.usable_bytes, it.unused_bytes, it.spare_failures)).collect();
        assert_eq!(figures, [(750, 0, 0), (100, 150, 5), (300, 150, 1), (500, 150, 1), (400, 150, 2)]);
        let possible = |disks| raid(&vec![1; disks]).iter().map(|it| it.is_possible).collect::<Vec<_>>();
        assert_eq!([possible(0), possible(3)], [[false; 5], [true, true, false, true, false]]);
        assert_eq!(possible(5), [true, true, false, true, true]);
    }

    #[test]
    fn a_raid10_pool_needs_one_disk_of_each_pair() {
        let survives = |usable: [bool; 4]| RaidLevel::Raid10.spare_failures(4, |slot| usable[slot]) >= 0;
        assert!(survives([true, false, false, true]) && !survives([false, false, true, true]));
    }
}
