//! Striping. Disks of unequal sizes form zones: each stripes over the disks that reach that far.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Effort, ErrorKind, Op, Prior, write_zeros};
use hotblock_format::Catalog;
use hotblock_rt::try_all;

use crate::pieces::{self, Piece};

struct Zone {
    start: u64,
    /// Each disk, with the offset at which the zone begins on it.
    disks: Vec<(Rc<dyn Device>, u64)>,
    end: u64,
}

pub(crate) struct Raid0 {
    zones: Vec<Zone>,
    strip_bytes: u64,
}

impl Raid0 {
    /// `disks` are in the catalog's order.
    pub fn new(catalog: &Catalog, disks: &[Rc<dyn Device>]) -> Self {
        let (mut zones, mut depth, mut start) = (Vec::new(), 0, 0);
        let reaching = |depth| catalog.members.iter().zip(disks).filter(move |(member, _)| member.data_bytes > depth);
        while let Some(next) = reaching(depth).map(|(member, _)| member.data_bytes).min() {
            let disks: Vec<_> =
                reaching(depth).map(|(member, disk)| (Rc::clone(disk), member.data_offset_bytes + depth)).collect();
            let end = start + (next - depth) * disks.len() as u64;
            zones.push(Zone { start, disks, end });
            (depth, start) = (next, end);
        }
        Self { zones, strip_bytes: catalog.strip_bytes }
    }

    fn locate(&self, offset: u64) -> Piece<'_> {
        let zone = &self.zones[self.zones.partition_point(|zone| zone.end <= offset)];
        let (strip, within) = ((offset - zone.start) / self.strip_bytes, offset % self.strip_bytes);
        let width = zone.disks.len() as u64;
        let (disk, base) = &zone.disks[(strip % width) as usize];
        let bytes = if width == 1 { zone.end - offset } else { self.strip_bytes - within };
        Piece { device: &**disk, offset: base + strip / width * self.strip_bytes + within, bytes }
    }
}

impl Device for Raid0 {
    fn size_bytes(&self) -> u64 {
        self.zones.last().map_or(0, |zone| zone.end)
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        pieces::read(offset, into, |at| self.locate(at))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        pieces::write(offset, from, Prior::Unknown, |at| self.locate(at))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(try_all(self.zones[0].disks.iter().map(|(disk, _)| disk.flush())))
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            match effort {
                Effort::Cheap => Err(ErrorKind::NotSupported.because("a pool's volume is zeroed only by writing")),
                Effort::Full => write_zeros(self, range).await,
            }
        })
    }
}
