//! Where a pool's addresses lie.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Error, ErrorKind, OldData, Op, Result, align_down};
use hotblock_format::{BAND_BYTES, Extent, Ranges, STRIP_BYTES, ZoneLayout, extents};
use hotblock_rt::{join_all, try_all};

use super::strip_map::StripMap;
use crate::disks::group::Group;
use crate::disks::labels::Labels;
use crate::length;

pub(crate) struct Zone {
    pub layout: ZoneLayout,
    pub group: Rc<Group>,
    pub strips: StripMap,
    /// Without bands: where its checksums lie, as far as it has any.
    pub table: RefCell<Vec<Extent>>,
}

/// An offset in a group's volume.
#[derive(Clone)]
pub(crate) struct Place {
    pub group: Rc<Group>,
    pub offset: u64,
}

#[derive(Default)]
pub(crate) struct Zones {
    /// By address.
    zones: RefCell<Vec<Rc<Zone>>>,
    groups: RefCell<Vec<Rc<Group>>>,
    /// The addresses of the log, the map area and the tables of checksums. All of them count as written.
    pub metadata: RefCell<Ranges>,
}

impl Zone {
    pub fn new(record: &hotblock_format::Zone, group: &Rc<Group>, labels: &Rc<Labels>) -> Rc<Self> {
        Rc::new(Self {
            layout: record.layout(),
            group: Rc::clone(group),
            strips: StripMap::new(record, Rc::clone(group), Rc::clone(labels)),
            table: RefCell::new(record.checksum_table.iter().flat_map(|table| table.extents.clone()).collect()),
        })
    }

    /// For addresses within one band.
    #[inline]
    pub fn offsets_of(&self, addresses: &Range<u64>) -> Range<u64> {
        let offset = self.layout.offset_of(addresses.start);
        offset..offset + length(addresses) as u64
    }

    /// Its own number for the band of an address.
    pub fn band_of(&self, address: u64) -> u64 {
        (address - self.layout.addresses().start) / BAND_BYTES
    }

    /// Its addresses up to this one have a place for their checksums.
    #[inline]
    pub fn checksummed_end(&self) -> u64 {
        let addresses = self.layout.addresses();
        if self.layout.has_bands {
            return addresses.end;
        }
        addresses.end.min(addresses.start + extents::total_bytes(&self.table.borrow()) / STRIP_BYTES * BAND_BYTES)
    }
}

impl Zones {
    pub fn all(&self) -> Vec<Rc<Zone>> {
        self.zones.borrow().clone()
    }

    pub fn groups(&self) -> Vec<Rc<Group>> {
        self.groups.borrow().clone()
    }

    pub fn of_group(&self, group: u32) -> Vec<Rc<Zone>> {
        self.zones.borrow().iter().filter(|zone| zone.group.id == group).cloned().collect()
    }

    pub fn add_group(&self, group: Rc<Group>) {
        self.groups.borrow_mut().push(group);
    }

    pub fn add(&self, zone: Rc<Zone>) {
        let zones = &mut *self.zones.borrow_mut();
        zones.push(zone);
        zones.sort_by_key(|zone| zone.layout.addresses().start);
    }

    pub fn remove_group(&self, group: u32) {
        self.zones.borrow_mut().retain(|zone| zone.group.id != group);
        self.groups.borrow_mut().retain(|other| other.id != group);
    }

    pub fn has_parity(&self) -> bool {
        self.groups.borrow().iter().any(|group| group.volume().has_parity())
    }

    /// The zone that has this address, or else the next one.
    #[inline]
    pub fn from(&self, address: u64) -> Option<Rc<Zone>> {
        let zones = self.zones.borrow();
        zones.get(zones.partition_point(|zone| zone.layout.addresses().end <= address)).cloned()
    }

    #[inline]
    pub fn at(&self, address: u64) -> Result<Rc<Zone>> {
        let zone = self.from(address).filter(|zone| zone.layout.addresses().start <= address);
        zone.ok_or_else(|| ErrorKind::DamagedMetadata.because(format_args!("the pool has no address {address}")))
    }

    #[inline]
    pub fn at_offset(&self, group: u32, offset: u64) -> Option<Rc<Zone>> {
        self.zones
            .borrow()
            .iter()
            .find(|zone| zone.group.id == group && zone.layout.offsets().contains(&offset))
            .cloned()
    }

    /// The parts of a range that are in each zone.
    #[inline]
    pub fn parts(&self, mut range: Range<u64>) -> impl Iterator<Item = (Rc<Zone>, Range<u64>)> {
        std::iter::from_fn(move || {
            let zone = self.from(range.start)?;
            let part = range.start.max(zone.layout.addresses().start)..range.end.min(zone.layout.addresses().end);
            range.start = part.end;
            (!part.is_empty()).then_some((zone, part))
        })
    }

    /// The same, cut at the ends of bands, so that each lies in a row in its volume.
    #[inline]
    pub fn pieces(&self, mut range: Range<u64>) -> impl Iterator<Item = (Rc<Zone>, Range<u64>)> {
        std::iter::from_fn(move || {
            let (zone, part) = self.parts(range.clone()).next()?;
            range.start = part.end.min(align_down(part.start, BAND_BYTES) + BAND_BYTES);
            Some((zone, part.start..range.start))
        })
    }

    /// The first byte of a range that lies in a written strip, with its zone.
    pub fn first_written(&self, range: Range<u64>) -> Option<(Rc<Zone>, u64)> {
        self.parts(range).find_map(|(zone, part)| zone.strips.first(&part, true).map(|first| (zone, first)))
    }

    /// Where some bytes of an area of metadata lie, each run with its length.
    pub fn places(&self, area: &[Extent], range: Range<u64>) -> Vec<(Place, usize)> {
        let pieces = extents::locate(area, range).flat_map(|run| self.pieces(run));
        pieces
            .map(|(zone, piece)| {
                (Place { group: Rc::clone(&zone.group), offset: zone.layout.offset_of(piece.start) }, length(&piece))
            })
            .collect()
    }

    pub async fn flush(&self) -> Result {
        try_all(self.groups().iter().map(|group| group.volume().flush())).await
    }
}

/// As [`Group::read_copy`].
pub(crate) async fn read_places(places: &[(Place, usize)], mut into: &mut [u8], copy: usize) -> Result<Option<Error>> {
    let reads = places
        .iter()
        .filter_map(|(place, bytes)| Some(place.group.read_copy(place.offset, into.split_off_mut(..*bytes)?, copy)));
    join_all(reads).await.into_iter().try_fold(None, |failure, outcome| Ok(outcome?.or(failure)))
}

pub(crate) fn write_places<'a>(places: &'a [(Place, usize)], mut from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
    Op::new(try_all(places.iter().filter_map(move |(place, bytes)| {
        Some(place.group.volume().write_over(place.offset, from.split_off(..*bytes)?, old_data))
    })))
}
