//! Which strips of a zone have been written. The others read as zeros, so a virtual disk of any size is ready at once.
//!
//! A large map is written a section at a time, as its strips come into use, so a pool of any size is made at once. Both
//! copies of a section are durable before the labels stop calling it blank, and only then is a bit stored in it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, ErrorKind, OldData, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_format::strip_map::{self, STRIPS_A_PAGE, WORDS_A_PAGE};
use hotblock_format::{CHUNK_BYTES, Ranges, STRIP_BYTES, Zone, ZoneLayout};
use hotblock_rt::{join, next_turn};

use super::bits::Bits;
use super::upkeep::Upkeep;
use crate::PAGE;
use crate::disks::group::Group;
use crate::disks::labels::Labels;

const PAGES_A_READ: u64 = 256;

pub(crate) struct StripMap {
    layout: ZoneLayout,
    group: Rc<Group>,
    labels: Rc<Labels>,
    /// For the strips of addresses, and then for those of the bands' checksums.
    bits: RefCell<Bits>,
    blank_pages: RefCell<Ranges>,
    generation: Cell<u64>,
    pub unsaved_pages: RefCell<BTreeSet<u64>>,
    /// Those whose second copy is the one to write first.
    pub weak_pages: RefCell<BTreeSet<u64>>,
}

impl StripMap {
    pub fn new(record: &Zone, group: Rc<Group>, labels: Rc<Labels>) -> Self {
        let bits = RefCell::new(Bits::new(strip_map::pages(record.length_bytes) * STRIPS_A_PAGE));
        let (blank_pages, (generation, unsaved_pages, weak_pages)) =
            (RefCell::new(record.blank_map_pages.clone()), Default::default());
        Self { layout: record.layout(), group, labels, bits, blank_pages, generation, unsaved_pages, weak_pages }
    }

    /// Reads both copies, and has those that are damaged or behind written again. Unless it `loads`, RAM knows better.
    pub async fn survey(&self, upkeep: &Upkeep, loads: bool) -> Result {
        let stored: Vec<_> = self.blank_pages.borrow().gaps(0..strip_map::pages(self.layout.length_bytes)).collect();
        for pages in stored.into_iter().flat_map(|run| split_at_multiples(run, PAGES_A_READ)) {
            let [mut first, mut second] = [(); 2].map(|()| Buffer::zeroed((pages.end - pages.start) as usize * PAGE));
            let read = |copy, into| self.group.read_copy(self.page_offset(copy, pages.start), into, copy);
            let outcomes = join(read(0, &mut first), read(1, &mut second)).await;
            outcomes.0.and(outcomes.1)?;
            for (page, copies) in pages.zip(first.chunks(PAGE).zip(second.chunks(PAGE))) {
                self.compare(page, [copies.0, copies.1], upkeep, loads)?;
            }
            next_turn().await;
        }
        Ok(())
    }

    fn compare(&self, page: u64, copies: [&[u8]; 2], upkeep: &Upkeep, loads: bool) -> Result {
        let decode = |copy: usize| strip_map::decode(self.labels.pool, self.layout.map_page_number(page), copies[copy]);
        let newest = [1, 0].into_iter().filter_map(|copy| Some((copy, decode(copy)?))).max_by_key(|(_, found)| found.0);
        let bad_copy = match newest {
            Some((copy, (generation, words))) => {
                self.generation.update(|own| own.max(generation));
                if loads {
                    let own = &mut self.bits.borrow_mut().0[page as usize * WORDS_A_PAGE..];
                    own.iter_mut().zip(words).filter(|(_, word)| *word != 0).for_each(|(place, word)| *place = word);
                }
                let agrees = copies[0] == copies[1] || decode(0).zip(decode(1)).is_some_and(|(a, b)| a.1.eq(b.1));
                (!agrees).then_some(1 - copy)
            }
            None if loads => {
                return Err(ErrorKind::DamagedMetadata
                    .because(format_args!("neither copy of page {page} of the pool's map can be read")));
            }
            None => Some(0),
        };
        if let Some(copy) = bad_copy {
            self.unsaved_pages.borrow_mut().insert(page);
            self.weak_pages.borrow_mut().extend((copy == 1).then_some(page));
            upkeep.note_bad_copy(&self.group, self.page_offset(copy, page));
        }
        Ok(())
    }

    pub fn page_offset(&self, copy: usize, page: u64) -> u64 {
        self.layout.offset_bytes + strip_map::page_offset(self.layout.length_bytes, copy as u64, page)
    }

    /// The pages as they are now, newer than any that were written.
    pub fn encode(&self, pages: Range<u64>) -> Buffer {
        self.generation.update(|generation| generation + 1);
        let mut bytes = Buffer::zeroed((pages.end - pages.start) as usize * PAGE);
        for (page, into) in pages.zip(bytes.chunks_mut(PAGE)) {
            let words = &self.bits.borrow().0[page as usize * WORDS_A_PAGE..][..WORDS_A_PAGE];
            strip_map::encode(self.labels.pool, self.layout.map_page_number(page), self.generation.get(), words, into);
        }
        bytes
    }

    /// Makes sure that the page's section exists.
    pub async fn prepare(&self, page: u64) -> Result {
        let section = align_out(&(page..page + 1), strip_map::section_pages(self.layout.length_bytes));
        let section = section.start..section.end.min(strip_map::room_pages(self.layout.length_bytes));
        if !self.blank_pages.borrow().overlaps(&section) {
            return Ok(());
        }
        let mut empty = Buffer::zeroed((section.end - section.start) as usize * PAGE);
        for (page, into) in section.clone().zip(empty.chunks_mut(PAGE)) {
            strip_map::encode(self.labels.pool, self.layout.map_page_number(page), 0, &[], into);
        }
        let offsets = [0, 1].map(|copy| self.page_offset(copy, section.start));
        let _begun = offsets.map(|offset| self.group.begin_first_write(offset..offset + empty.len() as u64));
        for offset in offsets {
            self.group.volume().write_over(offset, &empty, OldData::Undefined).await?;
            Barrier::PageCopy.wait(self.group.volume().flush()).await?;
        }
        let address = self.layout.addresses().start;
        let edit = |zone: &mut Zone| zone.blank_map_pages.remove(&section);
        self.labels
            .rearrange(None, |catalog| {
                let _: () = catalog.zone_mut(address).into_iter().for_each(edit);
                Ok(())
            })
            .await?;
        self.blank_pages.borrow_mut().remove(&section);
        Ok(())
    }

    #[inline]
    fn bits_of(&self, addresses: &Range<u64>) -> Range<u64> {
        let first = self.layout.addresses().start;
        (addresses.start - first) / STRIP_BYTES..(addresses.end - first).div_ceil(STRIP_BYTES)
    }

    fn band_bit(&self, band: u64) -> u64 {
        self.layout.capacity_bytes() / STRIP_BYTES + band
    }

    #[inline]
    pub fn is_written(&self, address: u64) -> bool {
        self.bits.borrow().get(self.bits_of(&(address..address)).start)
    }

    /// The first run of those addresses that is written, or unwritten.
    #[inline]
    pub fn first_run(&self, addresses: &Range<u64>, is_written: bool) -> Option<Range<u64>> {
        let bits =
            self.bits.borrow().first_run(self.bits_of(addresses), is_written).filter(|_| !addresses.is_empty())?;
        let [start, end] = [bits.start, bits.end].map(|bit| self.layout.addresses().start + bit * STRIP_BYTES);
        Some(start.max(addresses.start)..end.min(addresses.end))
    }

    #[inline]
    pub fn first(&self, addresses: &Range<u64>, is_written: bool) -> Option<u64> {
        let bit = self.bits.borrow().first(self.bits_of(addresses), is_written).filter(|_| !addresses.is_empty())?;
        Some((self.layout.addresses().start + bit * STRIP_BYTES).max(addresses.start))
    }

    /// For whole strips. Returns whether that is a change.
    pub fn set(&self, addresses: &Range<u64>, is_written: bool) -> bool {
        self.set_bits(self.bits_of(addresses), is_written)
    }

    pub fn has_band(&self, band: u64) -> bool {
        self.bits.borrow().get(self.band_bit(band))
    }

    pub fn add_band(&self, band: u64) {
        self.set_bits(self.band_bit(band)..self.band_bit(band + 1), true);
    }

    fn set_bits(&self, bits: Range<u64>, value: bool) -> bool {
        let unsaved = &mut *self.unsaved_pages.borrow_mut();
        self.bits.borrow_mut().set(bits, value, |word| _ = unsaved.insert(word / WORDS_A_PAGE as u64)) > 0
    }

    /// A bit for each chunk that has a written strip.
    pub fn written_chunks(&self) -> Bits {
        self.bits.borrow().by_fours(self.layout.capacity_bytes() / CHUNK_BYTES)
    }

    /// The first byte in a range of the volume that holds anything of this zone's.
    pub fn first_written(&self, offsets: &Range<u64>) -> Option<u64> {
        let (layout, room) = (&self.layout, strip_map::room_pages(self.layout.length_bytes));
        let own = (0..2).find_map(|copy| {
            let [start, end] = [offsets.start, offsets.end].map(|at| at.saturating_sub(self.page_offset(copy, 0)));
            let pages = (start / PAGE_BYTES).min(room)..end.div_ceil(PAGE_BYTES).min(room);
            self.blank_pages.borrow().gaps(pages).next().map(|stored| self.page_offset(copy, stored.start))
        });
        let data = self.first(&layout.addresses_in(offsets), true).map(|address| layout.offset_of(address));
        let bands = layout.bands_in(&(offsets.start..data.unwrap_or(offsets.end)));
        let band = self.bits.borrow().first(self.band_bit(bands.start)..self.band_bit(bands.end), true);
        own.or(band.map(|bit| layout.band_offset(bit - self.band_bit(0))))
            .or(data)
            .map(|first| first.max(offsets.start))
    }
}
