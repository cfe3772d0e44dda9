//! What a page should hold, for the pool and for its arrays.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{PAGE_BYTES, Result};
use hotblock_format::table::{self, Header, NO_CHECKSUM, PAGES_A_BAND, PageId};
use hotblock_raid::{Judgement, Pins, Usage};
use hotblock_rt::BoxFuture;

use crate::PAGE;
use crate::disks::group::Group;
use crate::metadata::doubt::Doubt;
use crate::metadata::log::Log;
use crate::metadata::tables::{Page, Tables};
use crate::metadata::upkeep::Upkeep;
use crate::metadata::zones::{Zone, Zones};

/// The checksums of a write that the table does not have yet.
pub(crate) struct NewChecksums {
    pub address: u64,
    pub sums: Vec<u32>,
}

pub(crate) struct Checksums {
    pub zones: Rc<Zones>,
    pub tables: Rc<Tables>,
    pub doubt: Rc<Doubt>,
    pub log: Rc<Log>,
    pub upkeep: Rc<Upkeep>,
    /// Until the log has been replayed, anything may be written, and only metadata can be judged.
    pub is_loaded: Cell<bool>,
    pub in_flight: RefCell<Vec<Rc<NewChecksums>>>,
}

/// The whole pages in some bytes that begin at this address.
#[inline]
pub(crate) fn pages(address: u64, bytes: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let first = address.next_multiple_of(PAGE_BYTES);
    (first..).step_by(PAGE).zip(bytes.get((first - address) as usize..).unwrap_or_default().chunks_exact(PAGE))
}

impl Checksums {
    /// Those that a transfer within one band may come to need.
    pub async fn pin(&self, zone: &Zone, addresses: &Range<u64>) -> Result<Vec<Rc<Page>>> {
        match zone.group.array() {
            Some(array) => self.pin_offsets(zone.group.id, array.reach_of(&zone.offsets_of(addresses))).await,
            None => self.tables.pin_checksums(addresses.clone()).await,
        }
    }

    async fn pin_offsets(&self, group: u32, offsets: Range<u64>) -> Result<Vec<Rc<Page>>> {
        let mut pins = Vec::new();
        for zone in self.zones.of_group(group) {
            let addresses = zone.layout.addresses_in(&offsets);
            if !addresses.is_empty() && !self.zones.metadata.borrow().covers(&addresses) {
                pins.extend(self.tables.pin_checksums(addresses).await?);
            }
        }
        Ok(pins)
    }

    /// Whether no page of written strips differs from its checksum.
    #[inline]
    pub fn all_match(&self, address: u64, bytes: &[u8]) -> bool {
        pages(address, bytes)
            .all(|(at, page)| self.tables.checksum(at).is_none_or(|sum| sum == table::data_checksum(page)))
    }

    /// For a page of hosts' data.
    pub fn judge(&self, zone: &Zone, address: u64, page: &[u8]) -> Judgement {
        if !self.is_loaded.get() || !zone.strips.is_written(address) {
            return Judgement::Unknown;
        }
        let new_one =
            |new: &Rc<NewChecksums>| new.sums.get((address.checked_sub(new.address)? / PAGE_BYTES) as usize).copied();
        let (stored, new) = (self.tables.checksum(address), self.in_flight.borrow().iter().find_map(new_one));
        match Some(table::data_checksum(page)) {
            own if own == new.or(stored) => Judgement::Right,
            own if own == stored => Judgement::Former,
            _ if stored.is_none() || new == Some(NO_CHECKSUM) => Judgement::Unknown,
            // A crash excuses nothing that was found wrong before it.
            _ if zone.group.lost.borrow().overlaps(&zone.offsets_of(&(address..address + PAGE_BYTES))) => {
                Judgement::Wrong
            }
            _ if self.doubt.ranges.borrow().overlaps(&(address..address + PAGE_BYTES)) => Judgement::Doubtful,
            _ => Judgement::Wrong,
        }
    }

    fn judge_metadata(&self, pool: hotblock_format::PoolId, page: &[u8]) -> Judgement {
        let is_behind = |(header, _): (Header, _)| match header.id {
            PageId::Checksums(number) => {
                self.tables.known_stamp(number / PAGES_A_BAND).is_some_and(|stamp| header.stamp.is_behind(stamp))
            }
            PageId::Map(_) => false,
        };
        if table::checks_itself(page) && !Header::decode(pool, page).is_some_and(is_behind) {
            Judgement::Right
        } else {
            Judgement::Doubtful
        }
    }
}

/// What an array is told of its volume.
pub(crate) struct GroupUsage {
    pub checksums: Rc<Checksums>,
    pub group: Rc<Group>,
}

impl GroupUsage {
    /// The address that lies at this offset, with its zone, unless that is metadata.
    fn data_at(&self, offset: u64) -> Option<(Rc<Zone>, u64)> {
        let zones = &self.checksums.zones;
        let zone = zones.at_offset(self.group.id, offset)?;
        let addresses = zone.layout.addresses_in(&(offset..offset + 1));
        (!addresses.is_empty() && !zones.metadata.borrow().overlaps(&addresses)).then_some((zone, addresses.start))
    }
}

impl Usage for GroupUsage {
    fn first_written(&self, range: Range<u64>) -> Option<u64> {
        if !self.checksums.is_loaded.get() {
            return Some(range.start);
        }
        self.checksums.zones.of_group(self.group.id).iter().filter_map(|zone| zone.strips.first_written(&range)).min()
    }

    fn first_needed(&self, range: Range<u64>) -> Option<u64> {
        let clearing = self.checksums.zones.of_group(self.group.id).into_iter().filter_map(|zone| {
            self.checksums
                .log
                .first_clearing(&zone.layout.addresses_in(&range))
                .map(|address| zone.layout.offset_of(address))
        });
        clearing.chain(self.group.first_begun(&range)).chain(self.first_written(range.clone())).min()
    }

    fn is_metadata(&self, offset: u64) -> bool {
        self.data_at(offset).is_none()
    }

    fn restore_metadata_soon(&self) {
        self.checksums.upkeep.wants_survey.set(true);
        self.checksums.upkeep.wants_checkpoint.ring();
    }

    fn pin_checksums(&self, range: Range<u64>) -> BoxFuture<'_, Result<Pins>> {
        BoxFuture::new(async move { Ok(Box::new(self.checksums.pin_offsets(self.group.id, range).await?) as Pins) })
    }

    fn can_judge(&self, offset: u64) -> bool {
        let is_at_hand = |(zone, address): (Rc<Zone>, u64)| {
            address >= zone.checksummed_end()
                || self.checksums.tables.cached(PageId::Checksums(address / table::SPAN_BYTES)).is_some()
        };
        self.checksums.is_loaded.get() && self.data_at(offset).is_none_or(is_at_hand)
    }

    fn judge(&self, offset: u64, page: &[u8]) -> Judgement {
        match self.data_at(offset) {
            Some((zone, address)) => self.checksums.judge(&zone, address, page),
            None if self.first_written(offset..offset + PAGE_BYTES).is_none() => Judgement::Unknown,
            None => self.checksums.judge_metadata(self.checksums.tables.pages.pool, page),
        }
    }
}
