//! One virtual disk's share of a pool, and how shares are found.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Effort, ErrorKind, Op, Prior, Result, Stretch};
use hotblock_format::{Catalog, Extent, VirtualDiskRecord};
use hotblock_rt::try_all;

use crate::pieces::{self, Piece};

pub struct Extents {
    space: Rc<dyn Device>,
    size_bytes: Cell<u64>,
    /// Each extent, with the offset in the virtual disk at which it ends.
    extents: RefCell<Vec<(Extent, u64)>>,
}

impl Extents {
    pub(crate) fn new(space: Rc<dyn Device>, record: &VirtualDiskRecord) -> Self {
        let extents = Self { space, size_bytes: Cell::new(0), extents: RefCell::default() };
        extents.follow(record);
        extents
    }

    /// Takes up a grown record.
    pub fn follow(&self, record: &VirtualDiskRecord) {
        let ends = record.extents.iter().scan(0, |end, extent| {
            *end += extent.length_bytes;
            Some((*extent, *end))
        });
        self.extents.replace(ends.collect());
        self.size_bytes.set(record.size_bytes);
    }

    fn locate(&self, offset: u64) -> Piece<'_> {
        let extents = self.extents.borrow();
        let (extent, end) = extents[extents.partition_point(|(_, end)| *end <= offset)];
        Piece { device: &*self.space, offset: extent.end() - (end - offset), bytes: end - offset }
    }
}

impl Device for Extents {
    fn size_bytes(&self) -> u64 {
        self.size_bytes.get()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        pieces::read(offset, into, |at| self.locate(at))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_over(offset, from, Prior::Unknown)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], prior: Prior<'a>) -> Op<'a> {
        pieces::write(offset, from, prior, |at| self.locate(at))
    }

    fn has_parity(&self) -> bool {
        self.space.has_parity()
    }

    fn flush(&self) -> Op<'_> {
        self.space.flush()
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        let pieces = pieces::cut(range, |at| self.locate(at));
        Op::new(try_all(pieces.map(move |piece| piece.device.zero(piece.offset..piece.offset + piece.bytes, effort))))
    }

    fn stretch(&self, range: Range<u64>) -> Stretch {
        let piece = self.locate(range.start);
        self.space.stretch(piece.offset..piece.offset + piece.bytes.min(range.end - range.start))
    }
}

/// Finds `bytes` of free space: in the first gap that holds it all, or else in the largest gaps.
pub(crate) fn allocate(catalog: &Catalog, bytes: u64) -> Result<Vec<Extent>> {
    let used = catalog.used_extents();
    let starts = std::iter::once(0).chain(used.iter().map(Extent::end));
    let ends = used.iter().map(|extent| extent.offset_bytes).chain([catalog.capacity_bytes()]);
    let mut gaps: Vec<_> =
        starts.zip(ends).map(|(start, end)| Extent { offset_bytes: start, length_bytes: end - start }).collect();
    let free: u64 = gaps.iter().map(|gap| gap.length_bytes).sum();
    if free < bytes {
        let detail = format!("the pool {} has {free} bytes free, and this needs {bytes} bytes", catalog.name);
        return Err(ErrorKind::NotEnoughSpace.because(detail));
    }
    gaps.sort_by_key(|gap| bytes.saturating_sub(gap.length_bytes));
    let mut left = bytes;
    let taken = gaps.into_iter().map_while(|gap| {
        let length_bytes = gap.length_bytes.min(left);
        left -= length_bytes;
        (length_bytes > 0).then_some(Extent { length_bytes, ..gap })
    });
    Ok(taken.collect())
}
