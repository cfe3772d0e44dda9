//! Where the pages of the tables lie, and which of their copies can be believed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, PAGE_BYTES, Result};
use hotblock_format::table::{Header, PAGES_A_BAND, PageId, Stamp, Words};
use hotblock_format::{BAND_BYTES, Extent, PoolId, Ranges, STRIP_BYTES, extents};
use hotblock_rt::join;

use super::upkeep::Upkeep;
use super::zones::{Place, Zone, Zones, read_places};
use crate::PAGE;

pub(crate) struct TablePages {
    pub pool: PoolId,
    zones: Rc<Zones>,
    upkeep: Rc<Upkeep>,
    pub map_area: RefCell<[Vec<Extent>; 2]>,
    /// Those that have a bad copy, and whether that is the second.
    pub weak: RefCell<BTreeSet<(PageId, bool)>>,
}

/// The strip with a band's checksums.
pub(crate) struct BandPlace {
    pub zone: Rc<Zone>,
    pub place: Place,
    /// It has never been written.
    pub is_blank: bool,
}

impl BandPlace {
    pub fn copy(&self, copy: usize) -> Place {
        Place { offset: self.place.offset + copy as u64 * STRIP_BYTES / 2, ..self.place.clone() }
    }
}

impl TablePages {
    pub fn new(pool: PoolId, zones: &Rc<Zones>, upkeep: &Rc<Upkeep>, map_area: [Vec<Extent>; 2]) -> Self {
        Self {
            pool,
            zones: Rc::clone(zones),
            upkeep: Rc::clone(upkeep),
            map_area: RefCell::new(map_area),
            weak: RefCell::default(),
        }
    }

    pub fn map_pages(&self) -> u64 {
        extents::total_bytes(&self.map_area.borrow()[0]) / PAGE_BYTES
    }

    /// For pages within one chunk. Nothing if the map area does not reach that far.
    pub fn map_places(&self, numbers: &Range<u64>) -> Option<[Place; 2]> {
        let bytes = numbers.start.checked_mul(PAGE_BYTES)?..numbers.end.checked_mul(PAGE_BYTES)?;
        let [first, second] =
            self.map_area.borrow().each_ref().map(|area| self.zones.places(area, bytes.clone()).pop());
        Some([first?.0, second?.0])
    }

    /// Nothing if there is no room for them, or the band is gone.
    pub fn band_place(&self, band: u64) -> Option<BandPlace> {
        let address = band.checked_mul(BAND_BYTES)?;
        let zone = self.zones.at(address).ok()?;
        let own = zone.band_of(address);
        if zone.layout.has_bands {
            let place = Place { group: Rc::clone(&zone.group), offset: zone.layout.band_offset(own) };
            return Some(BandPlace { is_blank: !zone.strips.has_band(own), zone, place });
        }
        let (place, _) = self.zones.places(&zone.table.borrow(), own * STRIP_BYTES..(own + 1) * STRIP_BYTES).pop()?;
        Some(BandPlace { zone, place, is_blank: false })
    }

    /// Pages of one band, with a single transfer for both copies. Those that are lost are `None`.
    pub async fn read_checksums(
        &self,
        band: &BandPlace,
        numbers: Range<u64>,
        stamp: Stamp,
    ) -> Result<Vec<Option<Words>>> {
        let (first, count) = (numbers.start % PAGES_A_BAND, (numbers.end - numbers.start) as usize);
        let places =
            [0, 1].map(|copy| Place { offset: band.copy(copy).offset + first * PAGE_BYTES, ..band.copy(copy) });
        let read = async || {
            let mut both = Buffer::zeroed((PAGES_A_BAND as usize + count) * PAGE);
            if band.place.group.volume().read(places[0].offset, &mut both).await.is_err() {
                band.place.group.read_copy(places[0].offset, &mut both, 0).await?;
            }
            Ok([0, PAGES_A_BAND as usize].map(|page| Buffer::copy_of(&both[page * PAGE..][..count * PAGE])))
        };
        self.choose(&places, &numbers.map(PageId::Checksums).collect::<Vec<_>>(), stamp, read).await
    }

    /// The same for pages within one chunk of the map area.
    pub async fn read_map(&self, numbers: Range<u64>) -> Result<Vec<Option<Words>>> {
        let bytes = (numbers.end - numbers.start) as usize * PAGE;
        let Some(places) = self.map_places(&numbers) else { return Ok(numbers.map(|_| None).collect()) };
        let read = async || {
            let ([mut first, mut second], [one, other]) =
                ([(); 2].map(|()| Buffer::zeroed(bytes)), places.clone().map(|place| [(place, bytes)]));
            let outcomes = join(read_places(&one, &mut first, 0), read_places(&other, &mut second, 1)).await;
            outcomes.0.and(outcomes.1).map(|_| [first, second])
        };
        self.choose(&places, &numbers.map(PageId::Map).collect::<Vec<_>>(), Stamp::default(), read).await
    }

    /// Where neither copy of a page is good, the group's redundancy may still have one.
    async fn choose(
        &self,
        places: &[Place; 2],
        ids: &[PageId],
        stamp: Stamp,
        read: impl AsyncFn() -> Result<[Buffer; 2]>,
    ) -> Result<Vec<Option<Words>>> {
        let decode = |copies: &[Buffer; 2], page: usize| {
            let found = copies.each_ref().map(|copy| Header::decode(self.pool, &copy[page * PAGE..][..PAGE]));
            found.map(|found| found.filter(|(header, _)| header.id == ids[page] && !header.stamp.is_behind(stamp)))
        };
        let decode_all = |copies: [Buffer; 2]| (0..ids.len()).map(|page| decode(&copies, page)).collect::<Vec<_>>();
        let mut pages = decode_all(read().await?);
        let lost: Ranges = (0..)
            .zip(&pages)
            .filter(|(_, copies)| copies.iter().all(Option::is_none))
            .map(|(page, _)| page..page + 1)
            .collect();
        if !lost.is_empty() {
            for (place, run) in places.iter().flat_map(|place| lost.iter().map(move |run| (place, run))) {
                if let Some(array) = place.group.array() {
                    array.check(place.offset + run.start * PAGE_BYTES..place.offset + run.end * PAGE_BYTES).await?;
                }
            }
            pages = decode_all(read().await?);
        }
        let best = |(page, [first, second]): (usize, [Option<(Header, Words)>; 2])| {
            let generation = |copy: &Option<(Header, Words)>| copy.as_ref().map(|(header, _)| header.generation);
            let bad_copy = usize::from(generation(&first) >= generation(&second) && first.is_some());
            let agrees = first.as_ref().zip(second.as_ref()).is_some_and(|(a, b)| a.1 == b.1);
            let best = if bad_copy == 1 { first } else { second }.map(|(_, words)| words);
            if !agrees && best.is_some() {
                self.note_bad_copy(ids[page], bad_copy, &places[bad_copy], page);
            }
            best
        };
        Ok(pages.into_iter().enumerate().map(best).collect())
    }

    /// Has the next checkpoint write it. `page` counts from `place`.
    pub fn note_bad_copy(&self, id: PageId, copy: usize, place: &Place, page: usize) {
        if self.weak.borrow_mut().insert((id, copy == 1)) {
            self.upkeep.note_bad_copy(&place.group, place.offset + (page * PAGE) as u64);
        }
    }
}
