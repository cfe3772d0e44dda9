//! The image as the cache sees it. What the cache reads by itself needs no lease: only answers to hosts do.

use std::ops::Range;

use hotblock_block::{Device, Op, ZeroMode};

use crate::Ownership;

impl Device for Ownership {
    fn size_bytes(&self) -> u64 {
        self.size_bytes.get()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.call(async move || self.image.read(offset, into).await))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.call(async move || self.image.write(offset, from).await))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.call(async || self.image.flush().await))
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(self.call(async move || self.image.zero(range, zero_mode).await))
    }
}
