//! The ring of the log's pages, in its two copies.

use std::ops::Range;

use hotblock_block::{Buffer, ErrorKind, OldData, PAGE_BYTES, Result, split_at_multiples};
use hotblock_format::pool_log::{Page, Record};
use hotblock_format::{Extent, LogRecord, PoolId, extents, table};
use hotblock_rt::{join, next_turn, try_all};

use super::upkeep::Upkeep;
use super::zones::{Place, Zones, read_places, write_places};
use crate::PAGE;

const PAGES_A_READ: Range<u64> = 16..1024;

#[derive(Clone, Default)]
pub(crate) struct Ring(pub [Vec<Extent>; 2]);

/// Where the log goes on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tail {
    pub number: u64,
    pub previous: u32,
}

impl Ring {
    pub fn pages(&self) -> u64 {
        extents::total_bytes(&self.0[0]) / PAGE_BYTES
    }

    fn places(&self, zones: &Zones, copy: usize, numbers: Range<u64>) -> Vec<(Place, usize)> {
        let laps = split_at_multiples(numbers, self.pages()).map(|lap| (lap.start % self.pages(), lap.end - lap.start));
        laps.flat_map(|(first, count)| zones.places(&self.0[copy], first * PAGE_BYTES..(first + count) * PAGE_BYTES))
            .collect()
    }

    pub async fn write(&self, zones: &Zones, first: u64, pages: &[u8]) -> Result {
        let copies = [0, 1].map(|copy| self.places(zones, copy, first..first + (pages.len() / PAGE) as u64));
        try_all(copies.iter().map(|places| write_places(places, pages, OldData::Unknown))).await
    }

    /// Hands each page of the log to `take`, as it is stored, with its number and its records.
    pub async fn scan(
        zones: &Zones,
        pool: PoolId,
        log: &LogRecord,
        upkeep: &Upkeep,
        mut take: impl FnMut(u64, &[u8], Vec<Record>),
    ) -> Result<Tail> {
        let (ring, mut tail) = (Self(log.copies.clone()), Tail { number: log.first_page, previous: 0 });
        let damaged = |number| {
            ErrorKind::DamagedMetadata
                .because(format_args!("neither copy of page {number} of the pool's log can be read"))
        };
        let mut numbers = log.first_page..log.first_page;
        // Each read is as long as all before it, so that a short log is read at once and a long one in few seeks.
        while numbers.end < log.first_page + ring.pages() {
            let count = (numbers.end - log.first_page).clamp(PAGES_A_READ.start, PAGES_A_READ.end);
            numbers = numbers.end..(numbers.end + count).min(log.first_page + ring.pages());
            let [mut first, mut second] =
                [(); 2].map(|()| Buffer::zeroed((numbers.end - numbers.start) as usize * PAGE));
            let places = [0, 1].map(|copy| ring.places(zones, copy, numbers.clone()));
            let failures = join(read_places(&places[0], &mut first, 0), read_places(&places[1], &mut second, 1)).await;
            let (failure, mut is_past_end) = (failures.0?.and(failures.1?), false);
            for (number, copies) in numbers.clone().zip(first.chunks(PAGE).zip(second.chunks(PAGE)).map(<[_; 2]>::from))
            {
                let found = (0..2).filter_map(|copy| Some((copy, Page::decode(pool, number, copies[copy])?)));
                // A later page may yet show that the log is damaged, unless this is an intact one of an earlier lap.
                is_past_end = found.clone().next().is_none()
                    && copies.iter().any(|page| table::checks_itself(page))
                    && number > tail.number;
                if found.clone().any(|(_, (page, _))| page.batch > tail.number) {
                    return Err(damaged(tail.number));
                }
                let follows =
                    |page: &Page| number == tail.number && (number == log.first_page || page.previous == tail.previous);
                let Some((copy, (page, checksum))) =
                    found.filter(|(_, (page, _))| follows(page)).max_by_key(|(_, (page, _))| page.epoch)
                else {
                    // What could not be read may have been the next page.
                    failure
                        .clone()
                        .filter(|_| number == tail.number && copies.iter().all(|it| *it == [0; PAGE]))
                        .map_or(Ok(()), Err)?;
                    continue;
                };
                if copies[0] != copies[1] {
                    let (place, _) = &ring.places(zones, 1 - copy, number..number + 1)[0];
                    upkeep.note_bad_copy(&place.group, place.offset);
                }
                let mut body = page.body;
                let records = std::iter::from_fn(|| Record::decode(&mut body)).collect();
                if !body.is_empty() {
                    return Err(damaged(number));
                }
                take(number, copies[copy], records);
                tail = Tail { number: number + 1, previous: checksum };
            }
            if is_past_end {
                break;
            }
            next_turn().await;
        }
        if tail.number == log.first_page { Err(damaged(tail.number)) } else { Ok(tail) }
    }
}
