//! The memory that the kernel transfers from and to. It is not the caller's, because the kernel cannot be made to let
//! go of it while a disk hangs, and the caller must be free to give the request up.

use std::cell::{Cell, RefCell};

use hotblock_block::{Buffer, PAGE_BYTES};

const CLASSES: usize = 11;
/// A longer transfer is made in pieces.
pub(crate) const LONGEST_BYTES: usize = (PAGE_BYTES as usize) << (CLASSES - 1);
const MOST_SPARE_BYTES: usize = 16 << 20;

/// Spare buffers, by the logarithm of their pages. The last one used goes out first, while it is in the processor's cache.
#[derive(Default)]
pub(crate) struct Staging {
    spare: RefCell<[Vec<Buffer>; CLASSES]>,
    spare_bytes: Cell<usize>,
}

fn class(bytes: usize) -> usize {
    bytes.div_ceil(PAGE_BYTES as usize).next_power_of_two().ilog2() as usize
}

impl Staging {
    /// A buffer of at least `bytes`, which are at most [`LONGEST_BYTES`].
    pub fn take(&self, bytes: usize) -> Buffer {
        let spare = self.spare.borrow_mut()[class(bytes)].pop();
        self.spare_bytes.update(|total| total - spare.as_ref().map_or(0, |buffer| buffer.len()));
        spare.unwrap_or_else(|| Buffer::zeroed((PAGE_BYTES as usize) << class(bytes)))
    }

    pub fn give_back(&self, buffer: Buffer) {
        if self.spare_bytes.get() + buffer.len() <= MOST_SPARE_BYTES {
            self.spare_bytes.update(|total| total + buffer.len());
            self.spare.borrow_mut()[class(buffer.len())].push(buffer);
        }
    }
}
