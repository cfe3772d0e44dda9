//! The run queue.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::ptr;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use slab::Slab;

use crate::BoxFuture;

struct Task {
    /// Absent while it is being polled.
    future: Option<BoxFuture<'static, ()>>,
    queued: bool,
}

#[derive(Default)]
struct Executor {
    tasks: Slab<Task>,
    ready: VecDeque<usize>,
    deferred: Vec<Waker>,
    turn: u64,
}

thread_local! {
    static EXECUTOR: RefCell<Executor> = RefCell::default();
}

// A waker is only a task's number. One that outlives its task wakes a stranger, which is harmless.
static VTABLE: RawWakerVTable = RawWakerVTable::new(|task| RawWaker::new(task, &VTABLE), wake, wake, |_| ());

fn wake(task: *const ()) {
    // Nothing is left to wake once the thread is ending.
    let _ = EXECUTOR.try_with(|executor| {
        let executor = &mut *executor.borrow_mut();
        if let Some(entry) = executor.tasks.get_mut(task.addr())
            && !mem::replace(&mut entry.queued, true)
        {
            executor.ready.push_back(task.addr());
        }
    });
}

/// Queues a task. It must not panic: see [`crate::catch_panic`] and [`crate::Tasks`].
#[inline]
pub fn spawn(future: impl Future<Output = ()> + 'static) {
    let future = Some(BoxFuture::new(future));
    EXECUTOR.with_borrow_mut(|executor| {
        let number = executor.tasks.insert(Task { future, queued: true });
        executor.ready.push_back(number);
    });
}

fn take_next() -> Option<(usize, BoxFuture<'static, ()>)> {
    EXECUTOR.with_borrow_mut(|executor| {
        loop {
            let number = executor.ready.pop_front()?;
            if let Some(task) = executor.tasks.get_mut(number) {
                task.queued = false;
                return Some((number, task.future.take().expect("run_ready is not re-entered")));
            }
        }
    })
}

/// Polls tasks until all of them wait for something.
pub fn run_ready() {
    run_ready_until(|| false);
}

/// Like [`run_ready`], but stops after a task that has made it `enough`. The rest keep their order.
pub fn run_ready_until(enough: impl Fn() -> bool) {
    while let Some((number, mut future)) = take_next() {
        // SAFETY: the table's functions treat the pointer as a number and touch only their own
        // thread's executor, so they may be called anywhere, any number of times.
        let waker = unsafe { Waker::new(ptr::without_provenance(number), &VTABLE) };
        if Pin::new(&mut future).poll(&mut Context::from_waker(&waker)).is_ready() {
            EXECUTOR.with_borrow_mut(|executor| executor.tasks.remove(number));
        } else {
            EXECUTOR.with_borrow_mut(|executor| executor.tasks[number].future = Some(future));
        }
        if enough() {
            return;
        }
    }
}

/// Waits until the driver has served its sockets. Long computations call this between steps.
pub async fn next_turn() {
    let turn = EXECUTOR.with_borrow(|executor| executor.turn);
    poll_fn(|context| {
        EXECUTOR.with_borrow_mut(|executor| {
            if executor.turn != turn {
                return Poll::Ready(());
            }
            executor.deferred.push(context.waker().clone());
            Poll::Pending
        })
    })
    .await;
}

/// Whether a task is ready, or waits in [`next_turn`].
pub fn has_work() -> bool {
    EXECUTOR.with_borrow(|executor| !executor.ready.is_empty() || !executor.deferred.is_empty())
}

/// Starts a new turn.
pub fn resume_deferred() {
    let deferred = EXECUTOR.with_borrow_mut(|executor| {
        executor.turn += 1;
        mem::take(&mut executor.deferred)
    });
    deferred.into_iter().for_each(Waker::wake);
}

/// Drops every task where it stands, as a crash would.
pub fn reset() {
    while EXECUTOR.with_borrow(|executor| !executor.tasks.is_empty()) {
        drop(EXECUTOR.take());
    }
}

/// Leaks every task. For giving up on a disk that never answers, since dropping its I/O would wait.
pub fn abandon() {
    mem::forget(EXECUTOR.take());
}
