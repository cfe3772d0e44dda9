//! Joins small writes that follow each other. Side by side, each would cost a parity update of the same row.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hotblock_block::{Buffer, Device, ErrorKind, Result};
use hotblock_rt::{Signal, next_turn};

const LONGEST_JOINED_BYTES: usize = 128 << 10;
const FULL_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Batch {
    end: Cell<u64>,
    /// Nothing once it is being written.
    bytes: RefCell<Option<Vec<u8>>>,
    outcome: OnceCell<Result>,
    ended: Signal,
}

/// Wakes the others, also after a panic.
struct Leader<'a>(&'a Batch);

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        self.0.outcome.get_or_init(|| Err(ErrorKind::Io.because("a write that it had joined was cut short")));
        self.0.ended.notify();
    }
}

impl Batch {
    fn join(&self, from: &[u8]) -> bool {
        let has_joined =
            self.bytes.borrow_mut().as_mut().filter(|bytes| bytes.len() < FULL_BYTES).map(|bytes| bytes.extend(from));
        has_joined.map(|()| self.end.update(|end| end + from.len() as u64)).is_some()
    }

    async fn outcome(&self) -> Result {
        self.ended.until(|| self.outcome.get().is_some()).await;
        self.outcome.get().cloned().unwrap_or(Ok(()))
    }
}

#[derive(Default)]
pub(super) struct Appender {
    last: RefCell<Option<Rc<Batch>>>,
}

impl Appender {
    pub async fn write(&self, device: &impl Device, offset: u64, from: &[u8]) -> Result {
        if from.len() > LONGEST_JOINED_BYTES {
            return device.write(offset, from).await;
        }
        let before = self.last.borrow().clone().filter(|last| last.end.get() == offset);
        if let Some(open) = before.as_ref().filter(|before| before.join(from)) {
            return open.outcome().await;
        }
        let batch =
            Rc::new(Batch { end: Cell::new(offset), bytes: RefCell::new(Some(Vec::new())), ..Batch::default() });
        let _leader = Leader(&batch);
        batch.join(from);
        self.last.replace(Some(Rc::clone(&batch)));
        if let Some(before) = before {
            // Its failure is its own writers' concern.
            let _ = before.outcome().await;
        }
        next_turn().await;
        let outcome = device.write(offset, &Buffer::copy_of(&batch.bytes.take().unwrap_or_default())).await;
        batch.outcome.get_or_init(|| outcome).clone()
    }
}
