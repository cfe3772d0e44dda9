//! A zone gives a run of a pool's addresses to a part of a group's volume.
//!
//! It begins with its strip map. Bands follow, each a strip of checksums and the data that they cover. The zone of a pool
//! that was made in format 1 has only data, and its checksums in a table elsewhere.

use std::ops::Range;

use hotblock_block::{KIB, MIB, Result, align_down};
use serde::{Deserialize, Serialize};

use crate::{Extent, LARGEST_DISK_BYTES, Ranges, require, strip_map};

pub const STRIP_BYTES: u64 = 256 * KIB;
/// Space is handed out in these.
pub const CHUNK_BYTES: u64 = MIB;
/// What one strip has both copies of the checksums for.
pub const BAND_BYTES: u64 = 120 * MIB;
pub(crate) const LAST_ADDRESS: u64 = 1 << 60;
const STRIDE_BYTES: u64 = STRIP_BYTES + BAND_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Zone {
    /// The first one, a multiple of a band.
    pub address: u64,
    /// In the volume.
    pub offset_bytes: u64,
    pub length_bytes: u64,
    /// The pages of the strip map, in whole sections, that were never written.
    pub blank_map_pages: Ranges,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksum_table: Option<ChecksumTable>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ChecksumTable {
    /// A strip for each band, as far as there has been room.
    pub extents: Vec<Extent>,
    /// Of the zone's addresses, those before this have had their checksums computed.
    pub covered_bytes: u64,
}

/// What never changes of a zone.
#[derive(Clone, Copy, Debug)]
pub struct ZoneLayout {
    address: u64,
    capacity_bytes: u64,
    pub offset_bytes: u64,
    pub length_bytes: u64,
    /// Where its strip map ends, in the volume.
    pub data_offset_bytes: u64,
    pub has_bands: bool,
}

impl Zone {
    pub(crate) fn new(address: u64, offset_bytes: u64, length_bytes: u64) -> Self {
        let blank_map_pages = std::iter::once(0..strip_map::room_pages(length_bytes)).collect();
        Self { address, offset_bytes, length_bytes, blank_map_pages, checksum_table: None }
    }

    pub fn layout(&self) -> ZoneLayout {
        let Self { address, offset_bytes, length_bytes, .. } = *self;
        let (map_bytes, has_bands) = (strip_map::area_bytes(length_bytes), self.checksum_table.is_none());
        let room = length_bytes - map_bytes;
        let checksum_bytes = if has_bands { room.div_ceil(STRIDE_BYTES) * STRIP_BYTES } else { 0 };
        let capacity_bytes = align_down(room - checksum_bytes, CHUNK_BYTES);
        ZoneLayout {
            address,
            capacity_bytes,
            offset_bytes,
            length_bytes,
            data_offset_bytes: offset_bytes + map_bytes,
            has_bands,
        }
    }

    pub(crate) fn validate(&self) -> Result {
        let is_whole =
            (4 * MIB..=LARGEST_DISK_BYTES).contains(&self.length_bytes) && self.length_bytes.is_multiple_of(MIB);
        let is_placed = self.address <= LAST_ADDRESS && self.address.is_multiple_of(BAND_BYTES);
        require(is_whole && is_placed && self.offset_bytes <= LARGEST_DISK_BYTES, "a bad zone")?;
        let covered_bytes = self.checksum_table.as_ref().map_or(0, |table| table.covered_bytes);
        require(
            covered_bytes <= self.layout().capacity_bytes && covered_bytes.is_multiple_of(CHUNK_BYTES),
            "a bad zone",
        )?;
        self.blank_map_pages.validate(strip_map::room_pages(self.length_bytes), strip_map::PAGES_A_STRIP)
    }
}

impl ZoneLayout {
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.capacity_bytes
    }

    pub fn capacity_bytes(&self) -> u64 {
        self.capacity_bytes
    }

    pub fn offsets(&self) -> Range<u64> {
        self.offset_bytes..self.offset_bytes + self.length_bytes
    }

    /// Where one of its addresses lies in the volume. The rest of that band follows.
    #[inline]
    pub fn offset_of(&self, address: u64) -> u64 {
        let within = address - self.address;
        self.data_offset_bytes + within + if self.has_bands { (within / BAND_BYTES + 1) * STRIP_BYTES } else { 0 }
    }

    /// The first of its addresses that lies at this offset of the volume or after it, or else their end.
    #[inline]
    pub fn address_from(&self, offset: u64) -> u64 {
        let within = offset.saturating_sub(self.data_offset_bytes);
        let banded = within / STRIDE_BYTES * BAND_BYTES + (within % STRIDE_BYTES).saturating_sub(STRIP_BYTES);
        self.address + if self.has_bands { banded } else { within }.min(self.capacity_bytes)
    }

    /// The addresses that lie in a range of the volume.
    pub fn addresses_in(&self, offsets: &Range<u64>) -> Range<u64> {
        self.address_from(offsets.start)..self.address_from(offsets.end)
    }

    /// The number that a page of its strip map carries, which no other zone's does.
    pub fn map_page_number(&self, page: u64) -> u64 {
        self.address / STRIP_BYTES + page
    }

    pub fn bands(&self) -> u64 {
        self.capacity_bytes.div_ceil(BAND_BYTES)
    }

    /// Where the strip of one of its bands lies in the volume.
    pub fn band_offset(&self, band: u64) -> u64 {
        self.data_offset_bytes + band * STRIDE_BYTES
    }

    /// The bands whose strips overlap a range of the volume.
    pub fn bands_in(&self, offsets: &Range<u64>) -> Range<u64> {
        let [start, end] = [offsets.start, offsets.end].map(|at| at.saturating_sub(self.data_offset_bytes));
        let most = if self.has_bands { self.bands() } else { 0 };
        ((start + BAND_BYTES) / STRIDE_BYTES).min(most)..end.div_ceil(STRIDE_BYTES).min(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_strip_of_a_zone_is_one_thing_at_most() {
        for length_bytes in [4, 121, 122, 123, 242, 243, 1000].map(|mib| mib * MIB) {
            let layout = Zone::new(BAND_BYTES, 7 * MIB, length_bytes).layout();
            let (mut next_address, mut next_band) = (BAND_BYTES, 0);
            for offset in layout.offsets().step_by(STRIP_BYTES as usize) {
                let strip = offset..offset + STRIP_BYTES;
                let (addresses, bands) = (layout.addresses_in(&strip), layout.bands_in(&strip));
                assert!(addresses.is_empty() || bands.is_empty());
                if !addresses.is_empty() {
                    assert_eq!((addresses.start, layout.offset_of(addresses.start)), (next_address, offset));
                    next_address = addresses.end;
                } else if !bands.is_empty() {
                    assert_eq!((bands, layout.band_offset(next_band)), (next_band..next_band + 1, offset));
                    next_band += 1;
                }
            }
            assert_eq!((next_address, next_band), (layout.addresses().end, layout.bands()));
            assert!(layout.capacity_bytes() + 2 * MIB + length_bytes / 480 >= length_bytes);
        }
    }
}
