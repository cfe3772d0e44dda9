//! Keeps writes in RAM, so that a disk can be recovered from a crash and looked at without being changed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::{Device, Op, PAGE_BYTES, ZeroMode, write_zeros};

const PAGE: usize = PAGE_BYTES as usize;

/// It is written in whole pages only.
pub struct Overlay {
    disk: Rc<dyn Device>,
    pages: RefCell<BTreeMap<u64, Vec<u8>>>,
}

impl Overlay {
    pub fn new(disk: Rc<dyn Device>) -> Self {
        Self { disk, pages: RefCell::default() }
    }
}

impl Device for Overlay {
    fn size_bytes(&self) -> u64 {
        self.disk.size_bytes() / PAGE_BYTES * PAGE_BYTES
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            self.disk.read(offset, into).await?;
            for (at, page) in self.pages.borrow().range(offset..offset + into.len() as u64) {
                into[(at - offset) as usize..][..PAGE].copy_from_slice(page);
            }
            Ok(())
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.pages.borrow_mut().extend((offset..).step_by(PAGE).zip(from.chunks(PAGE).map(<[u8]>::to_vec)));
        self.flush()
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    fn zero(&self, range: Range<u64>, _: ZeroMode) -> Op<'_> {
        Op::new(write_zeros(self, range))
    }
}
