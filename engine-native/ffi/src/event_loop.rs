//! Joins an engine to a driver, and turns C requests into tasks.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::os::fd::AsRawFd;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use hotblock_block::{AllocationRun, ErrorKind, Loan, Pages, ZeroMode};
use hotblock_engine::{Engine, LARGEST_TRANSFER_BYTES, Loops, Request, VirtualDisk};
use hotblock_io::{Driver, Linux};

use crate::{
    HB_COMPARE_AND_WRITE, HB_DISCARD, HB_FLAG_FAST_ZERO, HB_FLAG_FUA, HB_FLUSH, HB_KEPT, HB_MAP, HB_READ, HB_RETURNED,
    HB_WRITE, HB_WRITE_ZEROES, HbCompletion, HbRequest,
};

const CLOSE_WITHIN: Duration = Duration::from_secs(20);
/// Half of the requests are answered at a time, so that the host works meanwhile. But at least this many are, since each
/// send may have to wake it.
const SMALLEST_SLICE: usize = 16;
/// Reads are sent once they add up to this, while their data is still in the processor's cache.
const SLICE_BYTES: u64 = 256 << 10;

static LOOPS: LazyLock<Arc<Loops>> = LazyLock::new(Arc::default);

thread_local! {
    static HAS_LOOP: Cell<bool> = const { Cell::new(false) };
}

struct Shared {
    engine: Rc<Engine>,
    completions: RefCell<VecDeque<HbCompletion>>,
    /// Requests whose completions have not been queued.
    running: Cell<usize>,
    /// What the reads among `completions` have to send.
    read_bytes: Cell<u64>,
    replies: RefCell<HashMap<u64, Vec<u8>>>,
}

/// One thread's engine.
pub struct HbLoop {
    driver: Rc<Driver>,
    shared: Rc<Shared>,
}

/// The memory of a request that has data, and its length.
fn memory_of(raw: &HbRequest) -> Option<(NonNull<u8>, usize)> {
    let memory = if raw.length_bytes == 0 { Some(NonNull::dangling()) } else { NonNull::new(raw.buffer.cast()) };
    memory.zip((raw.length_bytes <= LARGEST_TRANSFER_BYTES).then_some(raw.length_bytes as usize))
}

/// `pages` are the buffer of a read or a write.
///
/// # Safety
/// The buffer of any other request is valid, and that request's alone, for `'a`.
unsafe fn interpret<'a>(
    raw: &HbRequest,
    pages: &'a mut Option<Pages>,
    allocation: &'a mut AllocationRun,
) -> Option<Request<'a>> {
    let (offset, bytes) = (raw.offset_bytes, raw.length_bytes);
    Some(match raw.operation {
        HB_READ => Request::Read { offset, into: pages.as_mut()? },
        HB_WRITE => Request::Write { offset, from: pages.take()?.share() },
        HB_FLUSH => Request::Flush,
        HB_DISCARD => Request::Discard { offset, bytes },
        HB_WRITE_ZEROES if raw.flags & HB_FLAG_FAST_ZERO != 0 => {
            Request::Zero { offset, bytes, zero_mode: ZeroMode::Cheap }
        }
        HB_WRITE_ZEROES => Request::Zero { offset, bytes, zero_mode: ZeroMode::Full },
        HB_COMPARE_AND_WRITE => {
            let (memory, bytes) = memory_of(raw)?;
            // SAFETY: the caller's promise.
            let (expected, new) =
                unsafe { std::slice::from_raw_parts_mut(memory.as_ptr(), 2 * bytes) }.split_at_mut(bytes);
            Request::CompareAndWrite { offset, expected, new }
        }
        HB_MAP if !raw.buffer.is_null() => Request::Map { offset, bytes, into: allocation },
        _ => return None,
    })
}

impl HbLoop {
    pub(crate) fn open(io_uring: bool) -> Option<Self> {
        let driver = Rc::new(Driver::new(io_uring).ok()?);
        let engine = Engine::among(Rc::new(Linux(Rc::clone(&driver))), Arc::clone(&LOOPS));
        let (completions, running, read_bytes, replies) = Default::default();
        let shared = Rc::new(Shared { engine, completions, running, read_bytes, replies });
        (!HAS_LOOP.replace(true)).then_some(Self { driver, shared })
    }

    pub(crate) fn fds(&self) -> [i32; 2] {
        [self.driver.event_fd().as_raw_fd(), self.driver.timer_fd().as_raw_fd()]
    }

    /// # Safety
    /// Each request's buffer is valid, and left alone, until its last completion has been handed out.
    pub(crate) unsafe fn submit(&self, requests: &[HbRequest]) {
        for run in requests.chunk_by(|a, b| a.virtual_disk == b.virtual_disk) {
            let disk = self.shared.engine.by_handle(run[0].virtual_disk);
            disk.iter().for_each(|disk| disk.anticipate(run.iter().map(|raw| raw.offset_bytes)));
            // SAFETY: the caller's promise.
            run.iter().for_each(|raw| unsafe { self.start(*raw, disk.clone()) });
        }
    }

    /// # Safety
    /// As for [`HbLoop::submit`].
    unsafe fn start(&self, raw: HbRequest, disk: Option<Rc<VirtualDisk>>) {
        let shared = Rc::clone(&self.shared);
        shared.running.update(|count| count + 1);
        hotblock_rt::spawn(async move {
            let (mut allocation, memory) =
                (AllocationRun::default(), memory_of(&raw).filter(|_| matches!(raw.operation, HB_READ | HB_WRITE)));
            // SAFETY: the caller's promise; the last completion is queued only once the loan is back.
            let (loan, mut pages) = memory.map(|(start, bytes)| unsafe { Loan::new(start, bytes) }).unzip();
            // SAFETY: the caller's promise; the borrow ends before the completion is queued.
            let outcome = match (unsafe { interpret(&raw, &mut pages, &mut allocation) }, disk) {
                (Some(request), Some(disk)) => {
                    disk.serve(request, raw.flags & HB_FLAG_FUA != 0).await.map_err(|error| error.kind)
                }
                (None, _) => Err(ErrorKind::InvalidRequest),
                (Some(request), None) => match shared.engine.view(raw.virtual_disk) {
                    Some(view) => view.serve(request, raw.flags & HB_FLAG_FUA != 0).await.map_err(|error| error.kind),
                    None => Err(ErrorKind::Offline),
                },
            };
            if raw.operation == HB_MAP && outcome.is_ok() {
                // SAFETY: the caller's promise, and a null buffer was refused.
                unsafe { raw.buffer.cast::<[u64; 2]>().write_unaligned([allocation.bytes, allocation.is_hole.into()]) };
            }
            if raw.operation == HB_READ && outcome.is_ok() {
                shared.read_bytes.update(|bytes| bytes + raw.length_bytes);
            }
            shared.running.update(|count| count - 1);
            let complete = |status| {
                shared.completions.borrow_mut().push_back(HbCompletion { tag: raw.tag, status, reply_bytes: 0 })
            };
            let (status, is_lost) =
                (outcome.map_or_else(|kind| kind as u32, |()| 0), pages.is_some_and(|pages| pages.is_lost()));
            match loan.filter(|loan| is_lost || loan.is_out()) {
                None => complete(status),
                Some(loan) => {
                    complete(status + HB_KEPT);
                    loan.returned().await;
                    complete(HB_RETURNED);
                }
            }
        });
    }

    pub(crate) fn control(&self, tag: u64, command: Vec<u8>) {
        let shared = Rc::clone(&self.shared);
        hotblock_rt::spawn(async move {
            let reply = shared.engine.answer(&command).await;
            shared.completions.borrow_mut().push_back(HbCompletion { tag, status: 0, reply_bytes: reply.len() as u32 });
            shared.replies.borrow_mut().insert(tag, reply);
        });
    }

    /// Stores up to `most` completions. Returns how many, and whether the next turn is due at once.
    pub(crate) fn turn(&self, most: usize, mut store: impl FnMut(usize, HbCompletion)) -> (usize, bool) {
        let Shared { completions, running, read_bytes, .. } = &*self.shared;
        let slice = SMALLEST_SLICE.max(running.get() / 2);
        let again = self.driver.turn(|| completions.borrow().len() >= slice || read_bytes.get() >= SLICE_BYTES);
        read_bytes.set(0);
        let mut completions = completions.borrow_mut();
        let count = most.min(completions.len());
        completions.drain(..count).enumerate().for_each(|(position, completion)| store(position, completion));
        (count, again || !completions.is_empty())
    }

    pub(crate) fn take_reply(&self, tag: u64, into: &mut [u8]) -> u32 {
        let mut replies = self.shared.replies.borrow_mut();
        let bytes = replies.get(&tag).map_or(0, Vec::len);
        if let Some(place) = into.get_mut(..bytes) {
            place.copy_from_slice(&replies.remove(&tag).unwrap_or_default());
        }
        bytes as u32
    }

    pub(crate) fn close(self) {
        let (shared, closed) = (Rc::clone(&self.shared), Rc::new(Cell::new(false)));
        let flag = Rc::clone(&closed);
        hotblock_rt::spawn(async move {
            let _ = hotblock_rt::catch_panic(Box::pin(shared.engine.close())).await;
            flag.set(true);
        });
        let deadline = self.driver.now() + CLOSE_WITHIN;
        while !closed.get() && self.driver.now() < deadline {
            if !self.driver.turn(|| false) && !closed.get() {
                self.driver.wait(Duration::from_millis(100));
            }
        }
        // What is left waits for a silent disk, and dropping it would wait too.
        hotblock_rt::abandon();
        HAS_LOOP.set(false);
    }
}
