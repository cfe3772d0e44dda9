//! For layers that only translate addresses: cuts a request into pieces and runs them side by side.

use std::ops::Range;

use hotblock_block::{Device, Op, Prior};
use hotblock_rt::try_all;

/// Where a byte lies, and how many bytes lie in a row from there.
pub(crate) struct Piece<'a> {
    pub device: &'a dyn Device,
    pub offset: u64,
    pub bytes: u64,
}

pub(crate) fn cut<'a>(mut range: Range<u64>, locate: impl Fn(u64) -> Piece<'a>) -> impl Iterator<Item = Piece<'a>> {
    std::iter::from_fn(move || {
        let mut piece = (!range.is_empty()).then(|| locate(range.start))?;
        piece.bytes = piece.bytes.min(range.end - range.start);
        range.start += piece.bytes;
        Some(piece)
    })
}

pub(crate) fn read<'a>(offset: u64, mut into: &'a mut [u8], locate: impl Fn(u64) -> Piece<'a> + 'a) -> Op<'a> {
    Op::new(try_all(cut(offset..offset + into.len() as u64, locate).map(move |piece| {
        piece.device.read(piece.offset, into.split_off_mut(..piece.bytes as usize).expect("pieces fit the buffer"))
    })))
}

pub(crate) fn write<'a>(
    offset: u64,
    mut from: &'a [u8],
    mut prior: Prior<'a>,
    locate: impl Fn(u64) -> Piece<'a> + 'a,
) -> Op<'a> {
    Op::new(try_all(cut(offset..offset + from.len() as u64, locate).map(move |piece| {
        let part = from.split_off(..piece.bytes as usize).expect("pieces fit the buffer");
        piece.device.write_over(piece.offset, part, prior.split_off(part.len()))
    })))
}
