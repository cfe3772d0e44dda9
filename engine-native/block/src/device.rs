//! What every layer promises:
//!
//! - A read returns, for each sector, what the last completed write put there, or what one in flight will.
//! - A write is durable once it has completed and a flush that began after that has completed.
//! - After a failed write, each of its sectors holds the old content or the new.
//! - An [`Op`] is awaited to its end. Only [`crate::Disk`] drops those of the device beneath it, when it gives up on
//!   that. The device then stays claimed until they have ended, so a late write lands before anyone uses it again.

use std::ops::Range;

use hotblock_rt::{BoxFuture, try_all};

use crate::{Buffer, MIB, Pages, Result, SharedPages};

pub type Op<'a> = BoxFuture<'a, Result>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZeroMode {
    /// Fail with `NotSupported`, changing nothing, rather than write the zeros out.
    Cheap,
    Full,
}

/// Bytes in a row that all take space, or are all a hole, which takes none and reads as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AllocationRun {
    pub bytes: u64,
    pub is_hole: bool,
}

/// What a writer knows of the bytes that it replaces.
#[derive(Clone, Copy, Debug)]
pub enum OldData<'a> {
    Unknown,
    /// Exactly what a read would return.
    Known(&'a [u8]),
    /// They may never have been written, so no parity need agree with them.
    Undefined,
}

impl OldData<'_> {
    /// Takes off what concerns the first `bytes`.
    pub fn split_off(&mut self, bytes: usize) -> Self {
        match self {
            Self::Known(old) => old.split_off(..bytes).map_or(Self::Unknown, Self::Known),
            other => *other,
        }
    }
}

/// Callers keep offsets and lengths within the device, and to whole sectors.
pub trait Device {
    fn size_bytes(&self) -> u64;

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a>;

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a>;

    /// A read that may spare a copy. If it is given up, the disk may yet fill the pages, so it keeps them: it fails,
    /// and `into` [is lost](Pages::is_lost).
    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        self.read(offset, into)
    }

    /// A write of pieces that follow each other, which may spare a copy. If it is given up, the disk goes on holding them.
    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        write_each(self, offset, from)
    }

    /// A write, with what parity needs or can use.
    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], _old_data: OldData<'a>) -> Op<'a> {
        self.write(offset, from)
    }

    /// Whether [`OldData::Known`] saves a read.
    fn has_parity(&self) -> bool {
        false
    }

    fn flush(&self) -> Op<'_>;

    /// Like writing zeros.
    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_>;

    /// A hint that the range is unused. Its content is undefined until it is written.
    fn trim(&self, _range: Range<u64>) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    /// Nothing if all of it has space.
    fn thin(&self) -> Option<&dyn Thin> {
        None
    }
}

/// A device that has space only where it is needed: for *metadata* wherever that is written, and for its *data*, which
/// follows the metadata, as far as that has been provisioned.
pub trait Thin {
    /// Says where the data begins, and returns how much of it has space, in a row from there.
    fn provisioned_from(&self, data_offset: u64) -> u64;

    fn has_data_beyond(&self, data_bytes: u64) -> bool;

    /// Gives so much of the data space. Returns false, having changed nothing, if there is not enough.
    fn provision(&self, data_bytes: u64) -> bool;

    /// Clears the data beyond these bytes, which no request touches any more, and gives its space up.
    fn release_data(&self, data_bytes: u64) -> Op<'_>;

    /// Gives up the space of metadata that no request touches any more, and no start will read.
    fn release_metadata(&self, range: Range<u64>);

    /// Whether so little space is left that only what cannot wait should be written.
    fn is_short(&self) -> bool;
}

pub fn align_down(value: u64, unit: u64) -> u64 {
    value - value % unit
}

/// The smallest range of whole units that covers `range`.
pub fn align_out(range: &Range<u64>, unit: u64) -> Range<u64> {
    align_down(range.start, unit)..range.end.next_multiple_of(unit)
}

/// Cuts a range wherever it crosses a multiple of `unit`.
pub fn split_at_multiples(range: Range<u64>, unit: u64) -> impl Iterator<Item = Range<u64>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let piece = start..range.end.min(align_down(start, unit) + unit);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

#[inline]
pub fn total_bytes(pieces: &[SharedPages]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}

/// Writes pieces that follow each other as ordinary writes, side by side.
pub fn write_each<'a>(device: &'a (impl Device + ?Sized), mut offset: u64, from: &'a [SharedPages]) -> Op<'a> {
    Op::new(try_all(from.iter().map(move |piece| {
        offset += piece.len() as u64;
        device.write(offset - piece.len() as u64, piece)
    })))
}

/// Zeroes a range the slow way.
pub async fn write_zeros(device: &dyn Device, range: Range<u64>) -> Result {
    let zeros = Buffer::zeroed(MIB.min(range.end - range.start) as usize);
    for piece in split_at_multiples(range, MIB) {
        device.write(piece.start, &zeros[..(piece.end - piece.start) as usize]).await?;
        hotblock_rt::next_turn().await;
    }
    Ok(())
}
