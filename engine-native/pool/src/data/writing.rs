//! A write has two steps: the data goes to the disks, and then its checksums and its strips join the log.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, OldData, PAGE_BYTES, Result, align_down, align_out, split_at_multiples};
use hotblock_format::pool_log::Record;
use hotblock_format::table::{NO_CHECKSUM, data_checksum};
use hotblock_format::{CHUNK_BYTES, STRIP_BYTES};
use hotblock_rt::RangeGuard;

use super::checksums::{NewChecksums, pages};
use super::reading::Adopt;
use super::store::Store;
use crate::disks::group::FirstWrite;
use crate::metadata::log::Transaction;
use crate::metadata::marks::Mark;
use crate::metadata::zones::Zone;
use crate::{PAGE, length};

/// Data that is on the disks. Each of its chunks counts once it is published. If it is dropped before, what it overwrote is
/// in doubt.
pub(crate) struct Written<'a> {
    store: &'a Store,
    zone: Rc<Zone>,
    /// Whole pages.
    unpublished: Range<u64>,
    sums: Option<Rc<NewChecksums>>,
    mark: Option<Rc<Mark>>,
    first_write: Option<FirstWrite>,
    _lock: RangeGuard<'a>,
}

impl Written<'_> {
    /// An address in the first chunk that is not published yet.
    pub fn next_chunk(&self) -> Option<u64> {
        (!self.unpublished.is_empty()).then_some(self.unpublished.start)
    }

    pub fn publish_next(&mut self, transaction: &mut Transaction) {
        let Some(part) = split_at_multiples(self.unpublished.clone(), CHUNK_BYTES).next() else { return };
        self.unpublished.start = part.end;
        if let Some(new) = &self.sums {
            let sums = &new.sums[length(&(new.address..part.start)) / PAGE..][..length(&part) / PAGE];
            self.store.tables.set_checksums(part.start, sums, transaction);
        } else if part.start < self.zone.checksummed_end() {
            // Its checksums have got a place meanwhile.
            self.store.checksums.doubt.add(part.clone());
            transaction.add(&Record::Mark(part.clone()));
        }
        let addresses = align_out(&part, STRIP_BYTES);
        if self.first_write.is_some() && self.zone.strips.set(&addresses, true) {
            transaction.add(&Record::Strips { addresses, are_written: true });
        }
    }
}

impl Drop for Written<'_> {
    fn drop(&mut self) {
        let checksums = &self.store.checksums;
        if let Some(own) = &self.sums {
            checksums.in_flight.borrow_mut().retain(|other| !Rc::ptr_eq(other, own));
        }
        if self.mark.is_some() && !self.unpublished.is_empty() {
            checksums.doubt.add(self.unpublished.clone());
        }
    }
}

impl Store {
    /// Within one band.
    pub async fn write<'a>(
        &'a self,
        zone: Rc<Zone>,
        address: u64,
        from: &[u8],
        old_data: OldData<'_>,
    ) -> Result<Written<'a>> {
        let range = address..address + from.len() as u64;
        let (lock, is_first) = self.lock_for_write(&zone, &range).await;
        let strips = align_out(&range, STRIP_BYTES);
        if is_first && self.log.first_clearing(&strips).is_some() {
            self.log.commit_clearings().await?;
        }
        let has_checksums = range.start < zone.checksummed_end();
        let padded = match align_out(&range, if is_first { STRIP_BYTES } else { PAGE_BYTES }) == range {
            true => None,
            false => Some(Box::pin(self.pad(&zone, address, from, has_checksums)).await?),
        };
        let (address, from) = padded.as_ref().map_or((address, from), |(start, bytes)| (*start, bytes));
        let whole = align_out(&(address..address + from.len() as u64), PAGE_BYTES);
        let overwrites = has_checksums && zone.strips.first(&whole, true).is_some();
        let mark = if overwrites { Some(self.marks.cover(&whole).await?) } else { None };

        let sums = has_checksums.then(|| {
            let mut sums = vec![NO_CHECKSUM; length(&whole) / PAGE];
            pages(address, from).for_each(|(at, page)| sums[length(&(whole.start..at)) / PAGE] = data_checksum(page));
            Rc::new(NewChecksums { address: whole.start, sums })
        });
        self.checksums.in_flight.borrow_mut().extend(sums.clone());
        let first_write = is_first.then(|| zone.group.begin_first_write(zone.offsets_of(&strips)));
        let written = Written {
            store: self,
            zone: Rc::clone(&zone),
            unpublished: whole.clone(),
            sums,
            mark,
            first_write,
            _lock: lock,
        };
        let old_data = match () {
            () if is_first => OldData::Undefined,
            () if padded.is_some() => OldData::Unknown,
            () => old_data,
        };
        self.labels.note_write();
        let (group, offsets) = (&zone.group, zone.offsets_of(&whole));
        group.volume().write_over(zone.layout.offset_of(address), from, old_data).await?;
        if group.lost.borrow().overlaps(&offsets) {
            Barrier::Healed.wait(group.volume().flush()).await?;
            Box::pin(self.strike_off(group, offsets)).await?;
        }
        if overwrites && !(address | from.len() as u64).is_multiple_of(PAGE_BYTES) {
            self.checksums.doubt.add(whole);
        }
        Ok(written)
    }

    /// Also returns whether any of the strips is unwritten.
    async fn lock_for_write(&self, zone: &Zone, range: &Range<u64>) -> (RangeGuard<'_>, bool) {
        loop {
            let is_first = zone.strips.first(range, false).is_some();
            let lock = self.locks.lock(align_out(range, if is_first { STRIP_BYTES } else { PAGE_BYTES })).await;
            if is_first == zone.strips.first(range, false).is_some() {
                return (lock, is_first);
            }
        }
    }

    /// Widens a write to the ends of unwritten strips, and of pages with checksums. Returns its new address too.
    async fn pad(&self, zone: &Zone, address: u64, from: &[u8], has_checksums: bool) -> Result<(u64, Buffer)> {
        let range = address..address + from.len() as u64;
        let (mut wide, mut old_pages) = (range.clone(), Vec::<(u64, Buffer)>::new());
        for (edge, inside) in [(&mut wide.start, range.start), (&mut wide.end, range.end - 1)] {
            let page = align_down(inside, PAGE_BYTES);
            let unit = match () {
                () if !zone.strips.is_written(inside) => STRIP_BYTES,
                () if edge.is_multiple_of(PAGE_BYTES) || !has_checksums => continue,
                () if old_pages.iter().any(|(known, _)| *known == page) => PAGE_BYTES,
                () => match self.old_page(zone, page).await? {
                    Some(old) => {
                        old_pages.push((page, old));
                        PAGE_BYTES
                    }
                    None => continue,
                },
            };
            *edge = if *edge == inside { align_down(*edge, unit) } else { edge.next_multiple_of(unit) };
        }
        let mut bytes = Buffer::zeroed(length(&wide));
        for (page, old) in old_pages {
            let part = page.max(wide.start)..wide.end.min(page + PAGE_BYTES);
            bytes[length(&(wide.start..part.start))..][..length(&part)]
                .copy_from_slice(&old[length(&(page..part.start))..][..length(&part)]);
        }
        bytes[length(&(wide.start..address))..][..from.len()].copy_from_slice(from);
        Ok((wide.start, bytes))
    }

    /// Nothing if it has no checksum, or an array withholds some of it. It then has none until all of it can be read.
    async fn old_page(&self, zone: &Zone, address: u64) -> Result<Option<Buffer>> {
        let (range, mut page) = (address..address + PAGE_BYTES, Buffer::zeroed(PAGE));
        let (_pins, offsets) = (self.checksums.pin(zone, &range).await?, zone.offsets_of(&range));
        if self.tables.checksum(address).is_none() || zone.group.withholds(&offsets) {
            return Ok(None);
        }
        let outcome = match zone.group.volume().read(offsets.start, &mut page).await {
            Ok(()) if self.checksums.all_match(address, &page) => Ok(()),
            _ => self.resolve(zone, address, &mut page, Adopt::Doubtful).await,
        };
        if zone.group.withholds(&offsets) { Ok(None) } else { outcome.map(|()| Some(page)) }
    }
}
