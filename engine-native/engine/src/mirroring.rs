//! The copy that a move makes. It is given every change of what has been copied. If it misses one, the move fails, and the
//! host notices nothing.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, MIB, OldData, Result, ZeroMode, align_down};
use hotblock_format::WriteTag;
use hotblock_pool::Pace;
use hotblock_rt::{RangeLock, Tasks, join};

use crate::backing_store::Home;
use crate::copying::Source;
use crate::pooled::Pooled;

/// Hosts' writes there wait for a step.
const STEP_BYTES: u64 = 16 * MIB;

pub(crate) struct Mirroring {
    pub target: Rc<Pooled>,
    pub copied_bytes: Cell<u64>,
    pub pace: Pace,
    /// Stopped once the move has failed.
    pub tasks: Tasks,
    locks: RangeLock,
    failure: RefCell<Option<Error>>,
}

impl Mirroring {
    pub fn new(target: Rc<Pooled>) -> Self {
        let (copied_bytes, pace, tasks, locks, failure) = Default::default();
        Self { target, copied_bytes, pace, tasks, locks, failure }
    }

    pub fn fail(&self, why: Error) {
        self.failure.borrow_mut().get_or_insert(why);
        self.tasks.begin_stop();
    }

    pub fn check(&self) -> Result {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    /// The part of a range that the copy must be given.
    fn copied(&self, range: &Range<u64>) -> Option<Range<u64>> {
        Some(range.start..range.end.min(self.copied_bytes.get()))
            .filter(|part| !part.is_empty() && self.check().is_ok())
    }

    /// After a failed change of the original, the two may differ.
    fn note(&self, outcome: Result) -> Result {
        outcome.inspect_err(|error| self.fail(error.clone()))
    }

    pub async fn write(&self, source: &Home, tag: WriteTag, offset: u64, from: &[u8], old_data: OldData<'_>) -> Result {
        let range = offset..offset + from.len() as u64;
        let _lock = self.locks.lock_shared(range.clone()).await;
        let copy = async {
            if let Some(part) = self.copied(&range) {
                let _ = self.note(
                    self.target
                        .write_tagged(tag, offset, &from[..(part.end - offset) as usize], OldData::Unknown)
                        .await,
                );
            }
        };
        self.note(join(source.write(tag, offset, from, old_data), copy).await.0)
    }

    pub async fn zero(&self, source: &Home, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Result {
        let _lock = self.locks.lock_shared(range.clone()).await;
        match source.zero(era, range.clone(), zero_mode).await {
            Err(error) if error.kind == ErrorKind::NotSupported => return Err(error),
            outcome => self.note(outcome)?,
        }
        if let Some(part) = self.copied(&range) {
            let _ = self.note(self.target.zero(part, ZeroMode::Full).await);
        }
        Ok(())
    }

    pub async fn reserve(&self, range: Range<u64>, dirty_bytes: u64) {
        if let Some(reserving) = self.check().ok().and_then(|()| self.target.reserve(range, dirty_bytes)) {
            let _ = self.note(reserving.await);
        }
    }

    /// Copies the next part of the present.
    pub async fn copy_step(&self, source: &Source<'_>) -> Result {
        let (start, size_bytes) = (self.copied_bytes.get(), source.home.device().size_bytes());
        let same_end = source.first_difference(start..size_bytes).await?;
        if same_end > start {
            let _lock = self.locks.lock(start..same_end).await;
            self.copied_bytes.set(source.first_difference(start..same_end).await?);
            return Ok(());
        }
        let step = start..size_bytes.min(align_down(start, STEP_BYTES) + STEP_BYTES);
        let _lock = self.locks.lock(step.clone()).await;
        self.copied_bytes.set(source.copy_some(step, &*self.target).await?);
        Ok(())
    }
}
