//! One io_uring, submitted to once a batch.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use io_uring::{EnterFlags, IoUring, Probe, opcode, squeue};

const SUBMISSIONS: u32 = 512;
const COMPLETIONS: u32 = 8192;
/// The kernel's default is four a core for all disks together, which one stalled disk would use up.
const KERNEL_WORKERS: u32 = 1024;

pub(crate) struct Ring(IoUring);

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
        Ok(Self(ring))
    }

    /// Returns false if the kernel takes no more for now.
    ///
    /// # Safety
    /// What the entry points to stays valid until its completion is reaped.
    pub unsafe fn push(&mut self, entry: &squeue::Entry) -> bool {
        if self.0.submission().is_full() {
            self.enter();
        }
        // SAFETY: the caller's promise.
        unsafe { self.0.submission().push(entry) }.is_ok()
    }

    /// Submits what is queued and reports up to `most` completions, with no system call if there is neither.
    pub fn exchange(&mut self, most: usize, mut completed: impl FnMut(usize, i32)) {
        if self.has_work() {
            self.enter();
        }
        self.0.completion().take(most).for_each(|entry| completed(entry.user_data() as usize, entry.result()));
    }

    /// Whether completions were left for the next exchange.
    pub fn has_completions(&mut self) -> bool {
        !self.0.completion().is_empty()
    }

    /// Whether the kernel left submissions behind or holds completions back.
    pub fn has_work(&mut self) -> bool {
        let queue = self.0.submission();
        !queue.is_empty() || queue.taskrun() || queue.cq_overflow()
    }

    fn enter(&mut self) {
        let queued = self.0.submission().len() as u32;
        // SAFETY: there is no argument, and `push` vouches for the entries. A refusal (EINTR, EAGAIN,
        // EBUSY) leaves them queued, and `has_work` has them tried again.
        let _ = unsafe { self.0.submitter().enter::<()>(queued, 0, EnterFlags::GETEVENTS.bits(), None) };
    }
}
