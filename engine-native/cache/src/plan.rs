//! Sizes a cache for given SSDs.

use hotblock_block::{ErrorKind, MIB, PAGE_BYTES, Result};
use hotblock_format::{CacheSettings, Geometry, MOST_SSDS, SsdLayout};
use hotblock_policy::Policy;

pub struct Plan {
    pub geometry: Geometry,
    /// For each group, its layout and its capacity in sub-blocks.
    pub groups: Vec<(SsdLayout, u32)>,
    pub largest_size_bytes: u64,
}

impl Plan {
    pub fn new(settings: &CacheSettings, ssd_sizes_bytes: &[u64]) -> Result<Self> {
        let geometry = settings.geometry()?;
        if !(1..=MOST_SSDS).contains(&ssd_sizes_bytes.len()) {
            return Err(ErrorKind::InvalidRequest.because("a cache takes 1 to 8 SSDs"));
        }
        let layouts = ssd_sizes_bytes.iter().map(|&bytes| SsdLayout::new(bytes, geometry.sub_block_bytes));
        let layouts = layouts.collect::<Result<Vec<_>>>()?;
        let count = layouts.len() as u64;
        let smallest = layouts.iter().map(|layout| layout.largest_capacity).min().unwrap_or(0);
        let largest_size_bytes = count * u64::from(smallest) * geometry.sub_block_bytes;
        let share = match settings.size_bytes {
            Some(bytes) if bytes < count * MIB => {
                return Err(ErrorKind::InvalidRequest.because("sizeBytes must be at least 1 MiB for each SSD"));
            }
            Some(bytes) if bytes > largest_size_bytes => {
                let detail =
                    format!("spread evenly, these SSDs hold at most {largest_size_bytes} bytes; lower sizeBytes");
                return Err(ErrorKind::DiskTooSmall.because(detail));
            }
            bytes => bytes.map(|bytes| (bytes / count / geometry.sub_block_bytes) as u32),
        };
        let groups = layouts.into_iter().map(|layout| (layout, share.unwrap_or(layout.largest_capacity))).collect();
        Ok(Self { geometry, groups, largest_size_bytes })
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
        Policy::memory_bytes(self.geometry, self.capacity(), virtual_disk_bytes) + slots * checksum_bytes + slots / 7
    }
}
