//! A tenant's part of one shared SSD. Only its beginning has extents behind it, and requests beyond that fail.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{
    Device, Disk, ErrorKind, Op, Pages, RawDisk, Result, SECTOR_BYTES, SharedPages, ZeroMode, split_at_multiples,
    total_bytes, write_each,
};
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_format::{DiskId, SharedRecord, SliceRecord};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_rt::{RwLock, try_all};

pub(crate) struct Slice {
    ssd: Rc<dyn Device>,
    size_bytes: u64,
    extent_bytes: u64,
    extents: RefCell<Vec<u32>>,
    /// Every request to the extents is inside.
    requests: RwLock,
}

/// Reads a tenant's own label, on an SSD that is open for a look.
pub async fn look_into(
    ssd: &LabelledDisk,
    record: &SharedRecord,
    slice: &SliceRecord,
) -> Result<(LabelledDisk, DiskContent)> {
    Slice::new(Rc::clone(&ssd.disk) as _, record, slice.extents.clone())
        .examine(ssd.id, ssd.disk.path(), SECTOR_BYTES)
        .await
}

/// Where a slice lies on its SSD, from `from_bytes` into it, with a few neighbouring extents at a time.
pub(crate) fn places(extents: &[u32], extent_bytes: u64, mut from_bytes: u64) -> impl Iterator<Item = Range<u64>> {
    let runs = extents.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(8));
    runs.filter_map(move |run| {
        let (start, bytes) = (DISK_LABEL_BYTES + u64::from(run[0]) * extent_bytes, run.len() as u64 * extent_bytes);
        let skipped = from_bytes.min(bytes);
        from_bytes -= skipped;
        (skipped < bytes).then_some(start + skipped..start + bytes)
    })
}

impl Slice {
    pub fn new(ssd: Rc<dyn Device>, record: &SharedRecord, extents: Vec<u32>) -> Rc<Self> {
        Rc::new(Self {
            ssd,
            size_bytes: record.bytes_per_ssd(),
            extent_bytes: record.extent_bytes,
            extents: RefCell::new(extents),
            requests: RwLock::default(),
        })
    }

    pub async fn examine(
        self: &Rc<Self>,
        id: DiskId,
        path: &str,
        sector_bytes: u64,
    ) -> Result<(LabelledDisk, DiskContent)> {
        let raw = RawDisk { device: Rc::clone(self) as _, sector_bytes, busy: false };
        let disk = Disk::new(path, raw);
        // Until a cache counts on it.
        disk.give_up_hanging_if(|| true);
        LabelledDisk::examine(id, Rc::new(disk)).await
    }

    pub fn backed_bytes(&self) -> u64 {
        self.extents.borrow().len() as u64 * self.extent_bytes
    }

    /// Does nothing unless `extents` begin with its own, as they do not on an SSD that has been wiped under it.
    pub fn extend(&self, extents: Vec<u32>) {
        if extents.starts_with(&self.extents.borrow()) {
            self.extents.replace(extents);
        }
    }

    /// Returns once no request can reach the others any more.
    pub async fn truncate(&self, extents: u32) {
        let _exclusive = self.requests.lock_exclusive().await;
        self.extents.borrow_mut().truncate(extents as usize);
    }

    #[inline]
    fn check(&self, offset: u64, bytes: usize) -> Result {
        if offset + bytes as u64 > self.backed_bytes() {
            return Err(ErrorKind::Io.because("that part of the shared SSD is not this virtual disk's"));
        }
        Ok(())
    }

    /// Only a request that spans extents is copied.
    #[inline]
    fn is_in_one_extent(&self, offset: u64, bytes: usize) -> bool {
        offset % self.extent_bytes + bytes as u64 <= self.extent_bytes
    }

    #[inline]
    fn place(&self, offset: u64) -> u64 {
        let extent = u64::from(self.extents.borrow()[(offset / self.extent_bytes) as usize]);
        DISK_LABEL_BYTES + extent * self.extent_bytes + offset % self.extent_bytes
    }

    /// Where a range lies on the SSD: each piece's offset and length.
    #[inline]
    fn pieces(&self, offset: u64, bytes: u64) -> impl Iterator<Item = (u64, u64)> {
        split_at_multiples(offset..offset + bytes, self.extent_bytes)
            .map(|piece| (self.place(piece.start), piece.end - piece.start))
    }
}

impl Device for Slice {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            self.check(offset, into.len())?;
            try_all(self.pieces(offset, into.len() as u64).map(|(at, bytes)| {
                self.ssd.read(at, into.split_off_mut(..bytes as usize).expect("pieces fit the buffer"))
            }))
            .await
        })
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8]) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            self.check(offset, from.len())?;
            let pieces = self.pieces(offset, from.len() as u64);
            try_all(pieces.map(|(at, bytes)| {
                self.ssd.write(at, from.split_off(..bytes as usize).expect("pieces fit the buffer"))
            }))
            .await
        })
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        if !self.is_in_one_extent(offset, into.len()) {
            return self.read(offset, into);
        }
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            self.check(offset, into.len())?;
            self.ssd.read_pages(self.place(offset), into).await
        })
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        let bytes = total_bytes(from);
        if !self.is_in_one_extent(offset, bytes) {
            return write_each(self, offset, from);
        }
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            self.check(offset, bytes)?;
            self.ssd.write_pages(self.place(offset), from).await
        })
    }

    fn flush(&self) -> Op<'_> {
        self.ssd.flush()
    }

    fn zero(&self, _: Range<u64>, _: ZeroMode) -> Op<'_> {
        Op::new(async { Err(ErrorKind::NotSupported.because("a slice is zeroed by writing")) })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let pieces = self.pieces(range.start, range.end.min(self.backed_bytes()).saturating_sub(range.start));
            try_all(pieces.map(|(at, bytes)| self.ssd.trim(at..at + bytes))).await
        })
    }
}
