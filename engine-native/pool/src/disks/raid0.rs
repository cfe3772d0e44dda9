//! Striping. With disks of unequal sizes, each part stripes over the disks that reach that far.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Disk, ErrorKind, Op, ZeroMode, write_zeros};
use hotblock_format::RaidGroup;
use hotblock_rt::try_all;

/// Where a byte lies, and how many bytes lie in a row from there.
struct Piece<'a> {
    disk: &'a Disk,
    offset: u64,
    bytes: u64,
}

struct Part {
    start: u64,
    /// Each disk, with the offset at which the part begins on it.
    disks: Vec<(Rc<Disk>, u64)>,
    end: u64,
}

pub(crate) struct Raid0 {
    parts: Vec<Part>,
    strip_bytes: u64,
}

impl Raid0 {
    /// `disks` are in the group's order.
    pub fn new(group: &RaidGroup, disks: &[Rc<Disk>]) -> Self {
        let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
        let reaching = |depth| group.members.iter().zip(disks).filter(move |(member, _)| member.data_bytes > depth);
        while let Some(next) = reaching(depth).map(|(member, _)| member.data_bytes).min() {
            let disks: Vec<_> =
                reaching(depth).map(|(member, disk)| (Rc::clone(disk), member.data_offset_bytes + depth)).collect();
            let end = start + (next - depth) * disks.len() as u64;
            parts.push(Part { start, disks, end });
            (depth, start) = (next, end);
        }
        Self { parts, strip_bytes: group.strip_bytes }
    }

    pub fn disk_at(&self, offset: u64) -> &Disk {
        self.locate(offset).disk
    }

    fn pieces(&self, mut range: Range<u64>) -> impl Iterator<Item = Piece<'_>> {
        std::iter::from_fn(move || {
            let mut piece = (!range.is_empty()).then(|| self.locate(range.start))?;
            piece.bytes = piece.bytes.min(range.end - range.start);
            range.start += piece.bytes;
            Some(piece)
        })
    }

    fn locate(&self, offset: u64) -> Piece<'_> {
        let part = &self.parts[self.parts.partition_point(|part| part.end <= offset)];
        let (strip, within) = ((offset - part.start) / self.strip_bytes, offset % self.strip_bytes);
        let width = part.disks.len() as u64;
        let (disk, base) = &part.disks[(strip % width) as usize];
        let bytes = if width == 1 { part.end - offset } else { self.strip_bytes - within };
        Piece { disk, offset: base + strip / width * self.strip_bytes + within, bytes }
    }
}

impl Device for Raid0 {
    fn size_bytes(&self) -> u64 {
        self.parts.last().map_or(0, |part| part.end)
    }

    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        let pieces = self.pieces(offset..offset + into.len() as u64);
        Op::new(try_all(
            pieces.filter_map(move |piece| {
                Some(piece.disk.read(piece.offset, into.split_off_mut(..piece.bytes as usize)?))
            }),
        ))
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8]) -> Op<'a> {
        let pieces = self.pieces(offset..offset + from.len() as u64);
        Op::new(try_all(
            pieces
                .filter_map(move |piece| Some(piece.disk.write(piece.offset, from.split_off(..piece.bytes as usize)?))),
        ))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(try_all(self.parts[0].disks.iter().map(|(disk, _)| disk.flush())))
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let mut trims: Vec<(&Disk, Range<u64>)> = Vec::new();
            for piece in self.pieces(range).filter(|piece| piece.disk.is_ssd.get()) {
                match trims.iter_mut().find(|(disk, run)| std::ptr::eq(*disk, piece.disk) && run.end == piece.offset) {
                    Some((_, run)) => run.end += piece.bytes,
                    None => trims.push((piece.disk, piece.offset..piece.offset + piece.bytes)),
                }
            }
            try_all(trims.into_iter().map(|(disk, run)| disk.trim(run))).await
        })
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            match zero_mode {
                ZeroMode::Cheap => Err(ErrorKind::NotSupported.because("a pool's volume is zeroed only by writing")),
                ZeroMode::Full => write_zeros(self, range).await,
            }
        })
    }
}
