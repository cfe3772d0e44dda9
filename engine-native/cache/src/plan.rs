//! Sizes a cache for given SSDs.

use hotblock_block::{ErrorKind, MIB, PAGE_BYTES, Result};
use hotblock_format::{CacheSettings, Geometry, MOST_SSDS, SsdLayout};
use hotblock_policy::Policy;

pub struct Plan {
    pub geometry: Geometry,
    is_adaptive: bool,
    /// For each group, its layout and its capacity in sub-blocks.
    pub groups: Vec<(SsdLayout, u32)>,
    pub largest_size_bytes: u64,
}

impl Plan {
    /// A mirror pairs SSDs of like size.
    pub fn new(settings: &CacheSettings, ssd_sizes_bytes: &[u64]) -> Result<Self> {
        if !(1..=MOST_SSDS).contains(&ssd_sizes_bytes.len()) {
            return Err(ErrorKind::InvalidRequest.because("a cache takes 1 to 8 SSDs"));
        }
        if settings.mirror && !ssd_sizes_bytes.len().is_multiple_of(2) {
            return Err(ErrorKind::InvalidRequest.because("a mirror takes an even number of SSDs"));
        }
        let mut sizes = ssd_sizes_bytes.to_vec();
        sizes.sort_unstable();
        Self::of_groups(settings, sizes.into_iter().step_by(1 + usize::from(settings.mirror)))
    }

    pub(crate) fn of_groups(settings: &CacheSettings, sizes_bytes: impl Iterator<Item = u64>) -> Result<Self> {
        let geometry = settings.geometry()?;
        let layouts = sizes_bytes.map(|bytes| SsdLayout::new(bytes, geometry.sub_block_bytes));
        let whole = layouts.map(|layout| layout.map(|layout| (layout, layout.largest_capacity)));
        let mut plan = Self::of(geometry, settings.is_adaptive(), whole.collect::<Result<_>>()?);
        let (count, largest_size_bytes) = (plan.groups.len() as u64, plan.largest_size_bytes);
        let share = match settings.size_bytes {
            Some(bytes) if bytes < count * MIB => {
                return Err(
                    ErrorKind::InvalidRequest.because("the size must be at least 1 MiB for each SSD or mirrored pair")
                );
            }
            Some(bytes) if bytes > largest_size_bytes => {
                let detail =
                    format!("spread evenly, these SSDs hold at most {largest_size_bytes} bytes; choose a smaller size");
                return Err(ErrorKind::DiskTooSmall.because(detail));
            }
            bytes => bytes.map(|bytes| (bytes / count / geometry.sub_block_bytes) as u32),
        };
        plan.groups.iter_mut().for_each(|(_, capacity)| *capacity = share.unwrap_or(*capacity));
        Ok(plan)
    }

    pub(crate) fn of(geometry: Geometry, is_adaptive: bool, groups: Vec<(SsdLayout, u32)>) -> Self {
        let smallest = groups.iter().map(|(layout, _)| layout.largest_capacity).min().unwrap_or(0);
        Self {
            geometry,
            is_adaptive,
            largest_size_bytes: groups.len() as u64 * u64::from(smallest) * geometry.sub_block_bytes,
            groups,
        }
    }

    fn capacity(&self) -> u64 {
        self.groups.iter().map(|(_, capacity)| u64::from(*capacity)).sum()
    }

    pub fn capacity_bytes(&self) -> u64 {
        self.capacity() * self.geometry.sub_block_bytes
    }

    /// The most RAM that the index and the checksums take.
    pub fn memory_bytes(&self, virtual_disk_bytes: u64) -> u64 {
        let slots: u64 = self.groups.iter().map(|(layout, capacity)| u64::from(layout.slots_for(*capacity))).sum();
        let checksum_bytes = 4 * self.geometry.sub_block_bytes / PAGE_BYTES;
        Policy::memory_bytes(self.geometry, self.is_adaptive, self.capacity(), virtual_disk_bytes)
            + slots * checksum_bytes
            + slots / 5
    }
}
