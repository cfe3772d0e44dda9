//! The arithmetic of the RAID levels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Catalog;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RaidLevel {
    Raid0,
    /// Every disk is a copy.
    Raid1,
    /// Striped pairs, in the order of the members.
    Raid10,
    Raid5,
    Raid6,
}

impl RaidLevel {
    pub const ALL: [Self; 5] = [Self::Raid0, Self::Raid1, Self::Raid10, Self::Raid5, Self::Raid6];

    pub fn has_parity(self) -> bool {
        matches!(self, Self::Raid5 | Self::Raid6)
    }

    pub fn fewest_disks(self) -> usize {
        match self {
            Self::Raid0 => 1,
            Self::Raid1 => 2,
            Self::Raid5 => 3,
            Self::Raid10 | Self::Raid6 => 4,
        }
    }

    /// How many of that many disks hold data that the others do not. Nothing if the level cannot use that many.
    pub fn data_disks(self, disks: usize) -> Option<usize> {
        let data = match self {
            Self::Raid0 => disks,
            Self::Raid1 => 1,
            Self::Raid10 if disks % 2 == 1 => return None,
            Self::Raid10 => disks / 2,
            Self::Raid5 => disks.saturating_sub(1),
            Self::Raid6 => disks.saturating_sub(2),
        };
        (self.fewest_disks()..=Catalog::MOST_MEMBERS).contains(&disks).then_some(data)
    }

    /// With redundancy, every disk counts as the smallest.
    pub fn counted_bytes(self, sizes_bytes: &[u64]) -> Vec<u64> {
        let smallest = sizes_bytes.iter().min().filter(|_| self != Self::Raid0);
        sizes_bytes.iter().map(|bytes| *smallest.unwrap_or(bytes)).collect()
    }

    /// The slots that can stand in for each other.
    fn peers(self, disks: usize, slot: usize) -> Range<usize> {
        let width = self.data_disks(disks).filter(|_| !self.has_parity()).map_or(disks, |data| disks / data);
        slot / width * width..(slot / width + 1) * width
    }

    /// How many more of a slot's peers may be lost, of those that `count`. Below zero, too many are.
    pub fn spare_around(self, disks: usize, slot: usize, counts: impl Fn(usize) -> bool) -> isize {
        let needed = self.data_disks(disks).map_or(disks + 1, |data| if self.has_parity() { data } else { 1 });
        self.peers(disks, slot).filter(|peer| counts(*peer)).count() as isize - needed as isize
    }

    /// How many more disks a pool is sure to survive the loss of.
    pub fn spare_failures(self, disks: usize, counts: impl Fn(usize) -> bool) -> isize {
        (0..disks).map(|slot| self.spare_around(disks, slot, &counts)).min().unwrap_or(-1)
    }
}
