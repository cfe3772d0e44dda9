//! A group's reads and writes, which notice when a side fails.

use std::ops::Range;

use hotblock_block::{Barrier, Device, Disk, ErrorKind, Op, PAGE_BYTES, Pages, Result, SharedPages, total_bytes};
use hotblock_format::{Area, Role};
use hotblock_rt::{join_all, try_all};
use smallvec::SmallVec;

use super::{AllocationPurpose, BOTH_SIDES, Group, Stream, each_side};

const PAGE: usize = PAGE_BYTES as usize;

/// Data that has been given slots, and is to be written to them.
#[derive(Default)]
pub(crate) struct Placement {
    /// One for each sub-block, in the order in which they were placed.
    pub slots: Vec<u32>,
    /// Each with its first slot.
    runs: Vec<(u32, SharedPages)>,
    /// The runs' data in the order of the SSD, and for each write its first slot and which of those it takes.
    pieces: Vec<SharedPages>,
    writes: Vec<(u32, Range<usize>)>,
}

impl Placement {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.runs.clear();
        self.pieces.clear();
        self.writes.clear();
    }

    /// Neighbours go to the SSD as one write.
    fn join_neighbours(&mut self, sub_block_bytes: usize) {
        self.runs.sort_unstable_by_key(|(slot, _)| *slot);
        let mut end = None;
        for (slot, data) in self.runs.drain(..) {
            match self.writes.last_mut() {
                Some((_, pieces)) if end == Some(slot) => pieces.end += 1,
                _ => self.writes.push((slot, self.pieces.len()..self.pieces.len() + 1)),
            }
            end = Some(slot + (data.len() / sub_block_bytes) as u32);
            self.pieces.push(data);
        }
    }
}

impl Group {
    /// Reads and checks whole pages, from `within` bytes into a slot and on through the following ones.
    #[inline]
    pub async fn read(&self, sides: u8, slot: u32, within: u64, into: &mut Pages) -> Result {
        let side = each_side(self.choose(sides)).next().ok_or_else(|| self.error())?;
        match self.read_side(side, slot, within, into).await {
            Err(_) if !into.is_lost() && sides & self.trusted() & !(1 << side) != 0 => {
                Box::pin(self.read_and_mend(1 - side, slot, within, into)).await
            }
            result => result,
        }
    }

    /// Like [`Group::read`], into pages of its own.
    pub async fn read_new(&self, sides: u8, slot: u32, within: u64, bytes: usize) -> Result<Pages> {
        // Pages are lost only with a side, so this ends.
        loop {
            let mut pages = Pages::new(bytes);
            let result = self.read(sides, slot, within, &mut pages).await;
            if !pages.is_lost() {
                return result.map(|()| pages);
            }
        }
    }

    /// Takes slots for whole sub-blocks, of which enough must be free, and records their checksums.
    #[inline]
    pub fn place(&self, data: &SharedPages, stream: Stream, purpose: AllocationPurpose, placement: &mut Placement) {
        let (unit, mut done) = (self.layout.sub_block_bytes as usize, 0);
        while done < data.len() {
            let run = self.space.take(stream, purpose, ((data.len() - done) / unit) as u32);
            let part = data.part(done..done + run.len() * unit);
            self.checksums.borrow_mut().record(run.start, &part);
            done += part.len();
            placement.runs.push((run.start, part));
            placement.slots.extend(run);
        }
    }

    /// A side that fails is put out, here and below.
    pub async fn write(&self, sides: u8, placement: &mut Placement) {
        placement.join_neighbours(self.layout.sub_block_bytes as usize);
        let Placement { pieces, writes, .. } = &*placement;
        self.change(sides, async |disk| {
            self.counters.ssd_write_bytes.add(total_bytes(pieces) as u64);
            let each = writes.iter();
            try_all(each.map(|(slot, run)| disk.write_pages(self.layout.slot_offset(*slot), &pieces[run.clone()])))
                .await
        })
        .await;
    }

    pub async fn write_at(&self, sides: u8, offset: u64, from: &SharedPages) {
        self.change(sides, async |disk| {
            self.counters.ssd_write_bytes.add(from.len() as u64);
            disk.write_pages(offset, std::slice::from_ref(from)).await
        })
        .await;
    }

    /// Where an area's copies are, as a side and an offset. One that has a spare is always in two places.
    pub fn copies(&self, area: &Area) -> SmallVec<[(usize, u64); 3]> {
        let spare = area.spare_offset.filter(|_| self.trusted() != BOTH_SIDES && self.has_spares.get());
        let spares = each_side(self.trusted()).filter_map(|side| Some((side, spare?)));
        (0..2).filter(|&side| self.disk(side).is_some()).map(|side| (side, area.offset)).chain(spares).collect()
    }

    /// Writes runs of pages, each with its position, to every copy of an area.
    pub async fn write_area(&self, area: &Area, runs: &[(u64, SharedPages)]) {
        let writes = self.copies(area).into_iter().flat_map(|(side, start)| {
            runs.iter().map(move |(position, pages)| {
                Op::new(async move {
                    self.write_at(1 << side, start + position * PAGE_BYTES, pages).await;
                    Ok(())
                })
            })
        });
        let _ = try_all(writes).await;
    }

    pub async fn write_label(&self, label: &Role) {
        let _shared = self.changing.lock_shared().await;
        join_all((0..2).filter_map(|side| Some((side, self.disk(side)?))).map(async |(side, ssd)| {
            ssd.write(label.clone()).await.unwrap_or_else(|error| self.fail(side, &ssd, &error));
        }))
        .await;
    }

    pub async fn flush(&self, barrier: Barrier) {
        if barrier.stands() {
            self.change(BOTH_SIDES, async |disk| disk.flush().await).await;
        }
    }

    /// A trim is only a hint, so it cannot fail.
    pub async fn trim(&self, slots: Range<u32>) {
        let range = self.layout.slot_offset(slots.start)..self.layout.slot_offset(slots.end);
        self.change(BOTH_SIDES, async |disk| disk.trim(range.clone()).await.or(Ok(()))).await;
    }

    /// Does something on each of these sides that works, and puts out those on which it fails.
    async fn change(&self, sides: u8, work: impl AsyncFn(&Disk) -> Result) {
        let (_shared, work) = (self.changing.lock_shared().await, &work);
        let each = each_side(sides).filter_map(|side| Some((side, self.disk(side)?))).map(|(side, ssd)| {
            Op::new(async move {
                let result = work(&ssd.disk).await;
                result.inspect_err(|error| self.fail(side, &ssd, error))
            })
        });
        let _ = try_all(each).await;
    }

    /// Takes each page from a side that has it whole, and gives it to the other.
    async fn read_and_mend(&self, good: usize, slot: u32, within: u64, into: &mut [u8]) -> Result {
        let read = async |side, within| {
            let mut page = Pages::new(PAGE);
            self.read_side(side, slot, within, &mut page).await.map(|()| page.share())
        };
        for (within, into) in (within..).step_by(PAGE).zip(into.chunks_mut(PAGE)) {
            let (page, bad) = match read(good, within).await {
                Ok(page) => (page, 1 - good),
                Err(_) => (read(1 - good, within).await?, good),
            };
            into.copy_from_slice(&page);
            self.write_at(1 << bad, self.layout.slot_offset(slot) + within, &page).await;
        }
        Ok(())
    }

    #[inline]
    async fn read_side(&self, side: usize, slot: u32, within: u64, into: &mut Pages) -> Result {
        let ssd = self.disk(side).ok_or_else(|| self.error())?;
        self.checksums.borrow().anticipate(slot);
        let mut result = ssd.disk.read_in_place(self.layout.slot_offset(slot) + within, into).await;
        if result.is_ok() && !self.checksums.borrow().matches(slot, within, into) {
            self.counters.checksum_errors.add(1);
            result = Err(ErrorKind::Io.because("it returned damaged data").about(ssd.disk.path()));
        }
        self.judge_read(side, &ssd, &result);
        result
    }
}
