//! Threads for calls that block. One starts whenever none is idle, so a hung disk holds up no other;
//! each disk's own limit on requests in flight bounds their number.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use hotblock_rt::Arrivals;

const IDLE_LIFE: Duration = Duration::from_secs(30);
const STACK_BYTES: usize = 256 << 10;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<(usize, Job)>,
    idle: usize,
}

/// What another thread has for the loop.
pub(crate) enum Finished {
    /// With its ticket.
    Job(usize),
    Wait(Waker),
}

pub(crate) struct Threads {
    queue: Mutex<Queue>,
    work: Condvar,
    finished: Arrivals<Finished>,
    /// Readable when a job has finished.
    pub event: OwnedFd,
}

impl Threads {
    pub fn new(event: OwnedFd) -> Arc<Self> {
        Arc::new(Self { queue: Mutex::default(), work: Condvar::new(), finished: Arrivals::default(), event })
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn signal(&self) {
        // It fails only when the counter is full, after 2^64 calls.
        let _ = rustix::io::write(&self.event, &1u64.to_ne_bytes());
    }

    /// `ticket` comes back from `take_finished` once the job has run.
    pub fn start(self: &Arc<Self>, ticket: usize, job: Job) {
        let mut queue = self.queue();
        queue.jobs.push_back((ticket, job));
        let enough = queue.idle >= queue.jobs.len();
        drop(queue);
        if enough {
            return self.work.notify_one();
        }
        let threads = Arc::clone(self);
        let builder = std::thread::Builder::new().name("hotblock-io".into()).stack_size(STACK_BYTES);
        if builder.spawn(move || threads.serve(IDLE_LIFE)).is_err() {
            // Out of threads: a stalled loop is better than a request that never ends.
            self.serve(Duration::ZERO);
        }
    }

    /// `waker` comes back from `take_finished`, on the loop's thread.
    pub fn hand_over(&self, waker: Waker) {
        self.finished.push(Finished::Wait(waker), || self.signal());
    }

    pub fn take_finished(&self) -> Vec<Finished> {
        self.finished.take()
    }

    fn serve(&self, idle_life: Duration) {
        loop {
            let mut queue = self.queue();
            queue.idle += 1;
            let waited = self.work.wait_timeout_while(queue, idle_life, |queue| queue.jobs.is_empty());
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            queue.idle -= 1;
            let Some((ticket, job)) = queue.jobs.pop_front() else { return };
            drop(queue);
            job();
            self.finished.push(Finished::Job(ticket), || self.signal());
        }
    }
}
