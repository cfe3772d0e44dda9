//! The addresses whose checksums may be behind their data, or missing, until they have been read.

use std::cell::RefCell;
use std::ops::Range;

use hotblock_format::Ranges;
use hotblock_rt::Doorbell;

#[derive(Default)]
pub(crate) struct Doubt {
    pub ranges: RefCell<Ranges>,
    /// Also rung when there may be room for more checksums.
    pub has_work: Doorbell,
}

impl Doubt {
    pub fn add(&self, range: Range<u64>) {
        self.ranges.borrow_mut().insert(range);
        self.has_work.ring();
    }
}
