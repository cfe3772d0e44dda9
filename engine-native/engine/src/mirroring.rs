//! The copy that a move makes. It is given every change of what has been copied. If it misses one, the move fails, and the
//! host notices nothing.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{
    Buffer, Device, Error, ErrorKind, MIB, OldData, Op, Result, ZeroMode, align_down, split_at_multiples,
};
use hotblock_format::STRIP_BYTES;
use hotblock_pool::Pace;
use hotblock_rt::{RangeLock, Tasks, join, try_all};

use crate::backing_store::Home;
use crate::pooled::Pooled;

/// Hosts' writes there wait for a step. Its pieces are read and written side by side.
const STEP_BYTES: u64 = 16 * MIB;
const PIECE_BYTES: u64 = 4 * MIB;
/// Bounds the time that one question about holes keeps the loop.
const LONGEST_HOLE_BYTES: u64 = 1 << 40;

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

    pub async fn write(&self, source: &dyn Device, offset: u64, from: &[u8], old_data: OldData<'_>) -> Result {
        let range = offset..offset + from.len() as u64;
        let _lock = self.locks.lock_shared(range.clone()).await;
        let copy = async {
            if let Some(part) = self.copied(&range) {
                let _ = self.note(self.target.write(offset, &from[..(part.end - offset) as usize]).await);
            }
        };
        self.note(join(source.write_over(offset, from, old_data), copy).await.0)
    }

    pub async fn zero(&self, source: &dyn Device, range: Range<u64>, zero_mode: ZeroMode) -> Result {
        let _lock = self.locks.lock_shared(range.clone()).await;
        match source.zero(range.clone(), zero_mode).await {
            Err(error) if error.kind == ErrorKind::NotSupported => return Err(error),
            outcome => self.note(outcome)?,
        }
        if let Some(part) = self.copied(&range) {
            let _ = self.note(self.target.zero(part, ZeroMode::Full).await);
        }
        Ok(())
    }

    pub async fn reserve(&self, range: Range<u64>) {
        if let Some(reserving) = self.check().ok().and_then(|()| self.target.reserve(range)) {
            let _ = self.note(reserving.await);
        }
    }

    /// Holes, and strips of zeros, stay holes.
    pub async fn copy_step(&self, source: &Home) -> Result {
        let (start, device) = (self.copied_bytes.get(), source.device());
        let hole_bytes = async |end: u64| -> Result<u64> {
            let Home::Pool(pooled) = source else { return Ok(0) };
            let run = pooled.surveyed_run(start..end).await?;
            Ok(if run.is_hole { run.bytes } else { 0 })
        };
        let hole_end = start + hole_bytes(device.size_bytes().min(start + LONGEST_HOLE_BYTES)).await?;
        let step = start..if hole_end > start {
            hole_end
        } else {
            device.size_bytes().min(align_down(start, STEP_BYTES) + STEP_BYTES)
        };
        let _lock = self.locks.lock(step.clone()).await;
        if hole_end > start {
            self.copied_bytes.set(start + hole_bytes(step.end).await?);
            return Ok(());
        }
        try_all(split_at_multiples(step.clone(), PIECE_BYTES).map(|piece| Op::new(self.copy(device, piece)))).await?;
        self.copied_bytes.set(step.end);
        Ok(())
    }

    async fn copy(&self, source: &dyn Device, range: Range<u64>) -> Result {
        let (mut bytes, place) =
            (Buffer::zeroed((range.end - range.start) as usize), |at: u64| (at - range.start) as usize);
        let about = |error: Error| error.about(format_args!("{} bytes from {}", range.end - range.start, range.start));
        source.read(range.start, &mut bytes).await.map_err(about)?;
        let has_data = |strip: &Range<u64>| {
            bytes[place(strip.start)..place(strip.end)].chunks(512).any(|sector| *sector != [0; 512])
        };
        let strips: Vec<_> = split_at_multiples(range.clone(), STRIP_BYTES).filter(has_data).collect();
        let runs = strips.chunk_by(|a, b| a.end == b.start).map(|run| run[0].start..run[run.len() - 1].end);
        try_all(runs.map(|run| self.target.write(run.start, &bytes[place(run.start)..place(run.end)]))).await
    }
}
