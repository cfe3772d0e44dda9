//! Connects the executor to the kernel. Its owner polls two descriptors and calls [`Driver::turn`].

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::{Arc, mpsc};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use hotblock_rt::WakeLoop;
use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use slab::Slab;

use crate::merging::Work;
use crate::polling::{Awaited, Polling};
use crate::ring::Ring;
use crate::threads::{Finished, Threads};

/// Background work on a fast disk could go on for ever; after this many rounds the sockets get a turn.
const ROUNDS_A_TURN: usize = 4;

/// Some disks complete their whole queue at once. Answering half at a time, but at least this many, lets the
/// host and the disk work at the same time instead of by turns. Smaller slices cost more in system calls than they gain.
const SMALLEST_SLICE: usize = 16;

fn timespec(time: Duration) -> Timespec {
    Timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() }
}

enum Progress {
    Running(Option<Waker>),
    Finished(i32),
    /// Nobody waits for it any more. What it uses is kept until it ends.
    Abandoned(Box<dyn Any>),
}

pub struct Driver {
    ring: Option<RefCell<Ring>>,
    threads: Arc<Threads>,
    calls: RefCell<Slab<Progress>>,
    timer: OwnedFd,
    timer_set_for: Cell<Option<Duration>>,
    polling: RefCell<Polling>,
    started: Instant,
}

/// A call in the kernel or on a thread, which owns what the call `uses`. It may be dropped at any time.
struct Call<'a, T: 'static> {
    driver: &'a Driver,
    ticket: usize,
    uses: Option<T>,
}

impl<T> Call<'_, T> {
    async fn finish(mut self) -> (i32, T) {
        let result = poll_fn(|context| match &mut self.driver.calls.borrow_mut()[self.ticket] {
            Progress::Finished(result) => Poll::Ready(*result),
            running => {
                *running = Progress::Running(Some(context.waker().clone()));
                Poll::Pending
            }
        });
        (result.await, self.uses.take().expect("a call finishes once"))
    }
}

impl<T> Drop for Call<'_, T> {
    fn drop(&mut self) {
        let mut calls = self.driver.calls.borrow_mut();
        match calls[self.ticket] {
            Progress::Running(_) => calls[self.ticket] = Progress::Abandoned(Box::new(self.uses.take())),
            _ => drop(calls.remove(self.ticket)),
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The kernel may still use what abandoned calls hold.
        self.calls.take().drain().for_each(std::mem::forget);
    }
}

impl Driver {
    /// Belongs to the calling thread. Falls back to threads if io_uring is refused or not `wanted`.
    pub fn new(wanted: bool) -> io::Result<Self> {
        let event = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let flags = TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK;
        Ok(Self {
            ring: wanted.then(|| Ring::new(&event).ok()).flatten().map(RefCell::new),
            threads: Threads::new(event),
            calls: RefCell::default(),
            timer: rustix::time::timerfd_create(TimerfdClockId::Monotonic, flags)?,
            timer_set_for: Cell::new(None),
            polling: RefCell::default(),
            // The executor's clock never runs back, even if this thread had a driver before.
            started: Instant::now() - hotblock_rt::now(),
        })
    }

    pub fn has_ring(&self) -> bool {
        self.ring.is_some()
    }

    /// Poll this and [`Driver::timer_fd`] edge-triggered; neither is ever read.
    pub fn event_fd(&self) -> BorrowedFd<'_> {
        self.threads.event.as_fd()
    }

    pub fn timer_fd(&self) -> BorrowedFd<'_> {
        self.timer.as_fd()
    }

    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn wake_from_anywhere(&self) -> WakeLoop {
        let threads = Arc::clone(&self.threads);
        Arc::new(move |waker| threads.hand_over(waker))
    }

    /// Does what can be done without blocking, or until it is `enough`. Returns whether the next turn is due at once.
    pub fn turn(&self, enough: impl Fn() -> bool) -> bool {
        hotblock_rt::advance_to(self.now());
        hotblock_rt::resume_deferred();
        let ring_has =
            |what: fn(&mut Ring) -> bool| self.ring.as_ref().is_some_and(|ring| what(&mut ring.borrow_mut()));
        let mut has_worked = false;
        for round in 0..ROUNDS_A_TURN {
            has_worked |= hotblock_rt::has_work();
            hotblock_rt::run_ready_until(&enough);
            if (round > 0 && ring_has(Ring::has_completions)) || !self.exchange() || enough() {
                break;
            }
        }
        self.set_timer();
        if has_worked {
            self.polling.borrow_mut().found_work(hotblock_rt::now());
        }
        hotblock_rt::has_work() || ring_has(Ring::has_work) || ring_has(Ring::has_completions) || self.polls()
    }

    fn polls(&self) -> bool {
        let awaited = if self.calls.borrow().is_empty() { Awaited::Hosts } else { Awaited::Disks };
        self.polling.borrow_mut().goes_on(awaited, self.now())
    }

    /// For an owner without a poller of its own: blocks until a turn is due, or for `limit`.
    pub fn wait(&self, limit: Duration) {
        let fds = [self.event_fd(), self.timer_fd()];
        // After an error or a timeout, the extra turn does no harm.
        let _ = poll(&mut fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)), Some(&timespec(limit)));
        let _ = fds.map(|fd| rustix::io::read(fd, &mut [0; 8]));
    }

    /// Returns whether any call finished.
    fn exchange(&self) -> bool {
        let arrivals = self.threads.take_finished();
        let mut any = !arrivals.is_empty();
        let mut finish = |ticket: usize, result| {
            let before = std::mem::replace(&mut self.calls.borrow_mut()[ticket], Progress::Finished(result));
            match before {
                Progress::Running(Some(waker)) => waker.wake(),
                Progress::Abandoned(uses) => drop((self.calls.borrow_mut().remove(ticket), uses)),
                _ => {}
            }
            any = true;
        };
        for finished in arrivals {
            match finished {
                Finished::Job(ticket) => finish(ticket, 0),
                Finished::Wait(waker) => waker.wake(),
            }
        }
        if let Some(ring) = &self.ring {
            let slice = SMALLEST_SLICE.max(self.calls.borrow().len() / 2);
            ring.borrow_mut().exchange(slice, finish);
        }
        any
    }

    /// A timer that is set too early is left alone: one idle turn is cheaper than a system call each turn.
    fn set_timer(&self) {
        let pending = self.timer_set_for.get().filter(|&time| time > hotblock_rt::now());
        if let Some(deadline) = hotblock_rt::next_deadline().filter(|&next| pending.is_none_or(|time| next < time)) {
            let wait = deadline.saturating_sub(self.now()).max(Duration::from_nanos(1));
            let once = Itimerspec { it_interval: Timespec::default(), it_value: timespec(wait) };
            rustix::time::timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &once).expect("a valid time");
            self.timer_set_for.set(Some(deadline));
        }
    }

    fn begin<T>(&self, uses: T) -> Call<'_, T> {
        Call { driver: self, ticket: self.calls.borrow_mut().insert(Progress::Running(None)), uses: Some(uses) }
    }

    /// Has the ring do `work`, and gives back what that `uses`.
    ///
    /// # Safety
    /// The descriptor and the work's buffer are valid, and left alone, for as long as `uses` lives.
    pub(crate) async unsafe fn submit<T: 'static>(&self, fd: RawFd, work: Work, uses: T) -> (io::Result<usize>, T) {
        let (ring, call) = (self.ring.as_ref().expect("only disks that chose the ring submit to it"), self.begin(uses));
        // SAFETY: `call` keeps `uses` until the completion, and the caller vouches for the rest.
        unsafe { ring.borrow_mut().push(call.ticket, fd, work) };
        let (result, uses) = call.finish().await;
        (usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result)), uses)
    }

    /// Runs `work` on a thread, to its end even if the future is dropped.
    pub(crate) async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        self.blocking_with((), work).await.0
    }

    /// Like [`Driver::blocking`]. What the work `uses` lives until it has ended.
    pub(crate) async fn blocking_with<T: Send + 'static, U: 'static>(
        &self,
        uses: U,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> (T, U) {
        let (sender, receiver) = mpsc::sync_channel(1);
        let call = self.begin(uses);
        self.threads.start(call.ticket, Box::new(move || drop(sender.send(work()))));
        let (_, uses) = call.finish().await;
        (receiver.try_recv().expect("a finished job has sent its result"), uses)
    }
}
