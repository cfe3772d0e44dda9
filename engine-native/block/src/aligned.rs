//! Gives a disk 512-byte sectors, and takes buffers at any address, whatever O_DIRECT asks for.

use std::ops::Range;
use std::rc::Rc;

use hotblock_rt::{RangeGuard, RangeLock};

use crate::{
    Device, Op, Pages, RawDisk, SECTOR_BYTES, SharedPages, Thin, ZeroMode, align_down, align_out, total_bytes,
    write_each, write_zeros,
};

pub(crate) struct Aligned {
    inner: Rc<dyn Device>,
    sector_bytes: u64,
    /// Keeps other writes out of a sector while part of it is rewritten.
    writes: RangeLock,
}

impl Aligned {
    pub fn new(raw: RawDisk) -> Self {
        Self { inner: raw.device, sector_bytes: raw.sector_bytes, writes: RangeLock::default() }
    }

    fn fits(&self, offset: u64, buffer: &[u8]) -> bool {
        (offset | buffer.len() as u64 | buffer.as_ptr().addr() as u64) & (self.sector_bytes - 1) == 0
    }

    fn whole_sectors_in(&self, range: &Range<u64>) -> Range<u64> {
        range.start.next_multiple_of(self.sector_bytes)..align_down(range.end, self.sector_bytes)
    }

    async fn lock(&self, sectors: Range<u64>) -> Option<RangeGuard<'_>> {
        if self.sector_bytes == SECTOR_BYTES { None } else { Some(self.writes.lock(sectors).await) }
    }
}

impl Device for Aligned {
    fn size_bytes(&self) -> u64 {
        align_down(self.inner.size_bytes(), self.sector_bytes)
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        if self.fits(offset, into) {
            return self.inner.read(offset, into);
        }
        Op::new(async move {
            let sectors = align_out(&(offset..offset + into.len() as u64), self.sector_bytes);
            let mut copy = Pages::new((sectors.end - sectors.start) as usize);
            self.inner.read(sectors.start, &mut copy).await?;
            into.copy_from_slice(&copy[(offset - sectors.start) as usize..][..into.len()]);
            Ok(())
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(async move {
            let sectors = align_out(&(offset..offset + from.len() as u64), self.sector_bytes);
            let _lock = self.lock(sectors.clone()).await;
            if self.fits(offset, from) {
                return self.inner.write(offset, from).await;
            }
            let read = async |offset, into: &mut [u8]| self.inner.read(offset, into).await;
            let copy = Pages::completing(offset, from, self.sector_bytes, read).await?;
            self.inner.write(sectors.start, &copy).await
        })
    }

    #[inline]
    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        if self.fits(offset, into) { self.inner.read_pages(offset, into) } else { self.read(offset, into) }
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        if !from.iter().all(|piece| self.fits(offset, piece)) {
            return write_each(self, offset, from);
        }
        Op::new(async move {
            let _lock = self.lock(offset..offset + total_bytes(from) as u64).await;
            self.inner.write_pages(offset, from).await
        })
    }

    fn flush(&self) -> Op<'_> {
        self.inner.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let middle = self.whole_sectors_in(&range);
            if middle.is_empty() {
                return write_zeros(self, range).await;
            }
            // The middle goes first, so that a refusal has changed nothing.
            let lock = self.lock(middle.clone()).await;
            self.inner.zero(middle.clone(), zero_mode).await?;
            drop(lock);
            write_zeros(self, range.start..middle.start).await?;
            write_zeros(self, middle.end..range.end).await
        })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        let middle = self.whole_sectors_in(&range);
        if middle.is_empty() { Op::new(async { Ok(()) }) } else { self.inner.trim(middle) }
    }

    fn thin(&self) -> Option<&dyn Thin> {
        self.inner.thin()
    }
}
