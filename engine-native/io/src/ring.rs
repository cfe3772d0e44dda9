//! One io_uring, submitted to once a batch.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use io_uring::{EnterFlags, IoUring, Probe, opcode};

use crate::merging::{Merging, Work};

const SUBMISSIONS: u32 = 512;
const COMPLETIONS: u32 = 8192;
/// The kernel's default is four a core for all disks together, which one stalled disk would use up.
const KERNEL_WORKERS: u32 = 1024;

pub(crate) struct Ring {
    ring: IoUring,
    calls: Merging,
}

impl Ring {
    /// `event` becomes readable when there is something to reap.
    pub fn new(event: &OwnedFd) -> io::Result<Self> {
        let mut plain = IoUring::builder();
        plain.setup_cqsize(COMPLETIONS);
        // From Linux 6.1, completions wait for us to ask instead of interrupting the loop.
        let mut deferred = plain.clone();
        deferred.setup_single_issuer().setup_defer_taskrun().setup_taskrun_flag();
        let ring: IoUring = deferred.build(SUBMISSIONS).or_else(|_| plain.build(SUBMISSIONS))?;
        let mut probe = Probe::new();
        ring.submitter().register_probe(&mut probe)?;
        if !ring.params().is_feature_nodrop() || !probe.is_supported(opcode::Read::CODE) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        ring.submitter().register_eventfd(event.as_raw_fd())?;
        // Kernels before 5.15 keep their default.
        let _ = ring.submitter().register_iowq_max_workers(&mut [KERNEL_WORKERS, 0]);
        Ok(Self { ring, calls: Merging::default() })
    }

    /// # Safety
    /// The descriptor and the work's buffer stay valid until the ticket is reported.
    pub unsafe fn push(&mut self, ticket: usize, fd: RawFd, work: Work) {
        self.calls.add(ticket, fd, work);
    }

    /// Submits what is queued and reports about `most` completions, with no system call if there is neither.
    pub fn exchange(&mut self, most: usize, mut completed: impl FnMut(usize, i32)) {
        if self.has_work() {
            self.enter();
        }
        let (mut completions, mut count) = (self.ring.completion(), 0);
        while count < most
            && let Some(entry) = completions.next()
        {
            self.calls.complete(entry.user_data(), entry.result(), |ticket, result| {
                count += 1;
                completed(ticket, result);
            });
        }
    }

    /// Whether completions were left for the next exchange.
    pub fn has_completions(&mut self) -> bool {
        !self.ring.completion().is_empty()
    }

    /// Whether anything is yet to be submitted, or the kernel holds completions back.
    pub fn has_work(&mut self) -> bool {
        let queue = self.ring.submission();
        self.calls.has_waiting() || !queue.is_empty() || queue.taskrun() || queue.cq_overflow()
    }

    fn enter(&mut self) {
        let mut queue = self.ring.submission();
        self.calls.take_entries(queue.capacity() - queue.len(), |entry| {
            // SAFETY: the caller of `push` vouches for the buffers, and `calls` keeps their list.
            unsafe { queue.push(&entry) }.expect("the queue has room");
        });
        let queued = queue.len() as u32;
        drop(queue);
        // SAFETY: there is no argument, and the entries are valid. A refusal (EINTR, EAGAIN,
        // EBUSY) leaves them queued, and `has_work` has them tried again.
        let _ = unsafe { self.ring.submitter().enter::<()>(queued, 0, EnterFlags::GETEVENTS.bits(), None) };
    }
}
