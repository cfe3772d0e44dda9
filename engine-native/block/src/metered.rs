//! Counts the bytes that pass.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use crate::{AllocationRun, Device, OldData, Op, ZeroMode};

/// A total that its clones share.
#[derive(Clone, Default)]
pub struct Counter(Rc<Cell<u64>>);

impl Counter {
    #[inline]
    pub fn add(&self, amount: u64) {
        self.0.set(self.0.get().wrapping_add(amount));
    }

    pub fn get(&self) -> u64 {
        self.0.get()
    }
}

pub struct Metered {
    pub inner: Rc<dyn Device>,
    pub read_bytes: Counter,
    pub write_bytes: Counter,
}

impl Device for Metered {
    fn size_bytes(&self) -> u64 {
        self.inner.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.read_bytes.add(into.len() as u64);
        self.inner.read(offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write_bytes.add(from.len() as u64);
        self.inner.write(offset, from)
    }

    fn write_over<'a>(&'a self, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a> {
        self.write_bytes.add(from.len() as u64);
        self.inner.write_over(offset, from, old_data)
    }

    fn has_parity(&self) -> bool {
        self.inner.has_parity()
    }

    fn reserve(&self, range: Range<u64>) -> Option<Op<'_>> {
        self.inner.reserve(range)
    }

    fn flush(&self) -> Op<'_> {
        self.inner.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        self.inner.zero(range, zero_mode)
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        self.inner.trim(range)
    }

    fn allocation_run(&self, range: Range<u64>) -> AllocationRun {
        self.inner.allocation_run(range)
    }
}
