//! Long writes to one row wait a moment for each other. Together they may fill it, and then nothing need be read.
//!
//! That is how a cache writes back in whole stripes, and how a host's stream does, though neither knows the layout.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Prior, Result};
use hotblock_rt::Signal;

use super::Parity;
use crate::STRIP_BYTES;

const LINGER: Duration = Duration::from_millis(1);
/// Beside other long writes the disks have work meanwhile, so waiting costs little.
const LINGER_IN_COMPANY: Duration = Duration::from_millis(15);

#[derive(Default)]
struct Gathering {
    changes: RefCell<Vec<(u64, Vec<u8>)>>,
    bytes: Cell<u64>,
    is_undefined: Cell<bool>,
    is_taken: Cell<bool>,
    changed: Signal,
    outcome: OnceCell<Result>,
}

#[derive(Default)]
pub(super) struct Gatherings {
    by_row: RefCell<BTreeMap<u64, Rc<Gathering>>>,
    /// Its count of references is that of the long writes in flight, and one.
    writers: Rc<()>,
}

impl Gatherings {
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
        let gathering = Rc::clone(self.gatherings.by_row.borrow_mut().entry(row).or_default());
        gathering.changes.borrow_mut().push((at, from.to_vec()));
        gathering.bytes.update(|bytes| bytes + from.len() as u64);
        gathering.is_undefined.update(|any| any || is_undefined);
        gathering.changed.notify();
        let is_ready = || gathering.is_taken.get() || gathering.bytes.get() >= row_bytes;
        if !gathering.changed.until_or_after(LINGER, is_ready).await && self.gatherings.has_company() {
            gathering.changed.until_or_after(LINGER_IN_COMPANY, is_ready).await;
        }
        let _lock = self.lock(row, &(0..STRIP_BYTES)).await;
        if !gathering.is_taken.replace(true) {
            self.gatherings.by_row.borrow_mut().remove(&row);
            gathering.changed.notify();
            let changes = gathering.changes.take();
            let changes: Vec<_> = changes.iter().map(|(at, bytes)| (*at, &bytes[..])).collect();
            let prior = if gathering.is_undefined.get() { Prior::Undefined } else { Prior::Unknown };
            let _ = gathering.outcome.set(self.update(row, &changes, prior).await);
        }
        gathering
            .outcome
            .get()
            .cloned()
            .unwrap_or_else(|| Err(ErrorKind::Io.because("a write beside this one met a fault")))
    }
}
