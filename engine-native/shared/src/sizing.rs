//! Translates between a tenant's share, in bytes of capacity, and the extents that it takes on each SSD.

use hotblock_block::{ErrorKind, MIB, Result};
use hotblock_cache::pin_limit_bytes;
use hotblock_format::{CacheSettings, Extent, SharedRecord, SsdLayout};

#[derive(Clone, Copy, Debug)]
pub struct ShareSizing {
    layout: SsdLayout,
    extent_bytes: u64,
    groups: u64,
    /// In sub-blocks of each group.
    most_capacity: u32,
    pub floor: u32,
    pub ceiling: u32,
}

impl ShareSizing {
    pub fn new(record: &SharedRecord, groups: u64, settings: &CacheSettings, pins: &[Extent]) -> Result<Self> {
        let layout = SsdLayout::new(record.bytes_per_ssd(), settings.geometry()?.sub_block_bytes)?;
        let (min_bytes, max_bytes) = settings.share.map_or((None, None), |share| (share.min_bytes, share.max_bytes));
        let (min_bytes, max_bytes) = (min_bytes.unwrap_or(0), max_bytes.unwrap_or(u64::MAX));
        if min_bytes > max_bytes {
            return Err(ErrorKind::InvalidRequest.because("the minimum share must not exceed the maximum"));
        }
        if max_bytes < groups * MIB {
            return Err(ErrorKind::InvalidRequest
                .because("the maximum share must be at least 1 MiB for each SSD or mirrored pair"));
        }
        let row_bytes = groups * layout.sub_block_bytes;
        let largest_bytes = u64::from(layout.largest_capacity) * row_bytes;
        if min_bytes > largest_bytes {
            let detail = format!("this shared cache holds at most {largest_bytes} bytes; lower the minimum share");
            return Err(ErrorKind::NotEnoughSpace.because(detail));
        }
        let most_capacity = (max_bytes.min(largest_bytes) / row_bytes) as u32;
        let mut sizing =
            Self { layout, extent_bytes: record.extent_bytes, groups, most_capacity, floor: 0, ceiling: 0 };
        sizing.ceiling = sizing.extents_for(most_capacity);

        // Bounds that lie within one sub-block of each other are met as nearly as the maximum allows.
        let least_bytes = min_bytes.max(groups * MIB).min(sizing.share_bytes(sizing.ceiling));
        let pinned_bytes: u64 = pins.iter().map(|pin| pin.length_bytes).sum();
        let suffices = |extents: &u32| {
            let bytes = sizing.share_bytes(*extents);
            bytes >= least_bytes && pin_limit_bytes(settings, bytes) >= pinned_bytes
        };
        let floor = (1..=sizing.ceiling).find(suffices).ok_or_else(|| {
            ErrorKind::NotEnoughSpace.because("the pinned ranges do not fit the maximum share; pin less, or raise it")
        })?;
        Ok(Self { floor, ..sizing })
    }

    /// In sub-blocks of each group.
    pub(crate) fn capacity(&self, extents: u32) -> u32 {
        if extents >= self.ceiling {
            return self.most_capacity;
        }
        self.layout.capacity_within(u64::from(extents) * self.extent_bytes).min(self.most_capacity)
    }

    /// The whole extents that labels, journal and spare slots take, however small the share.
    pub(crate) fn overhead(&self) -> u32 {
        (self.layout.bytes_for(0) / self.extent_bytes) as u32
    }

    pub(crate) fn extents_for(&self, capacity: u32) -> u32 {
        self.layout.bytes_for(capacity).div_ceil(self.extent_bytes) as u32
    }

    pub fn share_bytes(&self, extents: u32) -> u64 {
        self.groups * u64::from(self.capacity(extents)) * self.layout.sub_block_bytes
    }
}
