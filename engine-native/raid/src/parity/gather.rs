//! Long writes to one row wait a moment for each other. Together they may fill it, and then nothing need be read.
//!
//! That is how a cache writes back in whole stripes, and how a host's stream does, though neither knows the layout.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, OldData, Result};
use hotblock_rt::Signal;

use super::Parity;
use crate::STRIP_BYTES;

const LINGER: Duration = Duration::from_millis(1);
/// Beside other long writes the disks have work meanwhile, so waiting costs little.
const LINGER_IN_COMPANY: Duration = Duration::from_millis(15);

#[derive(Default)]
struct RowBatch {
    changes: RefCell<Vec<(u64, Vec<u8>)>>,
    bytes: Cell<u64>,
    is_undefined: Cell<bool>,
    is_taken: Cell<bool>,
    changed: Signal,
    outcome: OnceCell<Result>,
}

#[derive(Default)]
pub(super) struct RowBatches {
    by_row: RefCell<BTreeMap<u64, Rc<RowBatch>>>,
    /// Its count of references is that of the long writes in flight, and one.
    writers: Rc<()>,
}

impl RowBatches {
    /// Counts a write as company for others while the result lives.
    pub fn attend(&self, bytes: usize) -> Option<Rc<()>> {
        (bytes as u64 >= STRIP_BYTES).then(|| Rc::clone(&self.writers))
    }

    fn has_company(&self) -> bool {
        Rc::strong_count(&self.writers) > 2
    }
}

impl Parity {
    pub(super) async fn write_gathered(&self, row: u64, at: u64, from: &[u8], is_undefined: bool) -> Result {
        let row_bytes = self.members.row_bytes();
        let batch = Rc::clone(self.row_batches.by_row.borrow_mut().entry(row).or_default());
        batch.changes.borrow_mut().push((at, from.to_vec()));
        batch.bytes.update(|bytes| bytes + from.len() as u64);
        batch.is_undefined.update(|any| any || is_undefined);
        batch.changed.notify();
        let is_ready = || batch.is_taken.get() || batch.bytes.get() >= row_bytes;
        if !batch.changed.until_or_after(LINGER, is_ready).await && self.row_batches.has_company() {
            batch.changed.until_or_after(LINGER_IN_COMPANY, is_ready).await;
        }
        let _lock = self.lock(row, &(0..STRIP_BYTES)).await;
        if !batch.is_taken.replace(true) {
            self.row_batches.by_row.borrow_mut().remove(&row);
            batch.changed.notify();
            let changes = batch.changes.take();
            let changes: Vec<_> = changes.iter().map(|(at, bytes)| (*at, &bytes[..])).collect();
            let old_data = if batch.is_undefined.get() { OldData::Undefined } else { OldData::Unknown };
            let _ = batch.outcome.set(self.update(row, &changes, old_data).await);
        }
        batch
            .outcome
            .get()
            .cloned()
            .unwrap_or_else(|| Err(ErrorKind::Io.because("a write beside this one met a fault")))
    }
}
