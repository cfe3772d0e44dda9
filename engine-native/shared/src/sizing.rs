//! Translates between a tenant's share, in bytes of capacity, and the bytes that it takes on each SSD.

use hotblock_block::{ErrorKind, MIB, Result};
use hotblock_cache::{capacity_within, pin_limit_bytes, segment_bytes, slot_bytes_for};
use hotblock_format::grain_table::{self, GRAIN_BYTES};
use hotblock_format::{CacheSettings, Extent, SharedRecord};

use crate::grains;

/// What the label and the journals of a tenant take at least, and one byte more for so many of its slots.
const LEAST_JOURNAL_BYTES: u64 = 10 * GRAIN_BYTES;
const SLOT_BYTES_A_JOURNAL_BYTE: u64 = 64;

/// How many grains of each SSD a shared cache may use.
pub(crate) fn quota(record: &SharedRecord) -> u32 {
    (record.bytes_per_ssd() / GRAIN_BYTES) as u32
}

/// What the tenants divide of each SSD.
pub(crate) fn usable_bytes(record: &SharedRecord) -> u64 {
    let quota = quota(record);
    u64::from(quota - grains::reserve(quota) - 2 * grain_table::grains_for(quota)) * GRAIN_BYTES
}

pub(crate) fn with_journals(slot_bytes: u64) -> u64 {
    slot_bytes + slot_bytes / SLOT_BYTES_A_JOURNAL_BYTE + LEAST_JOURNAL_BYTES
}

pub(crate) fn without_journals(bytes: u64) -> u64 {
    bytes.saturating_sub(LEAST_JOURNAL_BYTES) / (SLOT_BYTES_A_JOURNAL_BYTE + 1) * SLOT_BYTES_A_JOURNAL_BYTE
}

#[derive(Clone, Copy, Debug)]
pub struct ShareSizing {
    groups: u64,
    pub(crate) sub_block_bytes: u64,
    /// Of each group.
    pub(crate) most_capacity_bytes: u64,
    /// Of slots on each SSD, in whole segments.
    pub floor_bytes: u64,
    pub(crate) ceiling_bytes: u64,
}

impl ShareSizing {
    pub fn new(record: &SharedRecord, groups: u64, settings: &CacheSettings, pins: &[Extent]) -> Result<Self> {
        let unit = settings.geometry()?.sub_block_bytes;
        let (min_bytes, max_bytes) = settings.share.map_or((None, None), |share| (share.min_bytes, share.max_bytes));
        let (min_bytes, max_bytes) = (min_bytes.unwrap_or(0), max_bytes.unwrap_or(u64::MAX));
        if min_bytes > max_bytes {
            return Err(ErrorKind::InvalidRequest.because("the minimum share must not exceed the maximum"));
        }
        if max_bytes < groups * MIB {
            return Err(ErrorKind::InvalidRequest
                .because("the maximum share must be at least 1 MiB for each SSD or mirrored pair"));
        }
        let unbounded =
            Self { groups, sub_block_bytes: unit, most_capacity_bytes: u64::MAX, floor_bytes: 0, ceiling_bytes: 0 };
        let largest_bytes = unbounded.share_bytes(without_journals(usable_bytes(record)));
        if min_bytes > largest_bytes {
            let detail = format!("this shared cache holds at most {largest_bytes} bytes; lower the minimum share");
            return Err(ErrorKind::NotEnoughSpace.because(detail));
        }
        let most_capacity_bytes = max_bytes.min(largest_bytes) / groups / unit * unit;
        let ceiling_bytes = slot_bytes_for(most_capacity_bytes, unit);
        let sizing = Self { most_capacity_bytes, ceiling_bytes, ..unbounded };

        // Bounds that lie within one sub-block of each other are met as nearly as the maximum allows.
        let least_bytes = min_bytes.min(sizing.share_bytes(ceiling_bytes));
        let pinned_bytes: u64 = pins.iter().map(|pin| pin.length_bytes).sum();
        let suffices = |slot_bytes: u64| {
            let bytes = sizing.share_bytes(slot_bytes);
            bytes >= least_bytes && pin_limit_bytes(settings, bytes) >= pinned_bytes
        };
        if !suffices(ceiling_bytes) {
            return Err(ErrorKind::NotEnoughSpace
                .because("the pinned ranges do not fit the maximum share; pin less, or raise it"));
        }
        let (mut low, mut high) = (0, ceiling_bytes / segment_bytes(unit));
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if suffices(middle * segment_bytes(unit)) { (low, middle) } else { (middle + 1, high) };
        }
        Ok(Self { floor_bytes: low * segment_bytes(unit), ..sizing })
    }

    /// The capacity that so many bytes of slots on each SSD give.
    pub fn share_bytes(&self, slot_bytes: u64) -> u64 {
        let (unit, segment_bytes) = (self.sub_block_bytes, segment_bytes(self.sub_block_bytes));
        self.groups
            * (capacity_within(slot_bytes / segment_bytes * segment_bytes).min(self.most_capacity_bytes) / unit * unit)
    }
}
