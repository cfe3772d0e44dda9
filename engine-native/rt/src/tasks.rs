//! Background tasks with an owner, and panics kept within bounds.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use crate::{BoxFuture, Doorbell, Signal};

/// Turns a panic into its message. The caller must stop using what the future was changing.
pub fn catch_panic<T>(mut future: impl Future<Output = T> + Unpin) -> impl Future<Output = Result<T, String>> {
    poll_fn(move |context| match catch_unwind(AssertUnwindSafe(|| Pin::new(&mut future).poll(context))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Poll::Ready(Err(text.unwrap_or("no message").to_owned()))
        }
    })
}

#[derive(Default)]
pub struct Tasks {
    running: Cell<usize>,
    stopping: Cell<bool>,
    panic: RefCell<Option<String>>,
    changed: Signal,
}

impl Tasks {
    pub fn spawn(self: &Rc<Self>, future: impl Future<Output = ()> + 'static) {
        let (tasks, future) = (Rc::clone(self), BoxFuture::new(future));
        tasks.running.set(tasks.running.get() + 1);
        crate::spawn(async move {
            if let Err(message) = catch_panic(future).await {
                tasks.panic.borrow_mut().get_or_insert(message);
            }
            tasks.running.set(tasks.running.get() - 1);
            if tasks.stopping.get() {
                tasks.changed.notify();
            }
        });
    }

    /// The message of the first task that panicked.
    #[inline]
    pub fn panic(&self) -> Option<String> {
        self.panic.borrow().clone()
    }

    pub fn stopping(&self) -> bool {
        self.stopping.get()
    }

    /// Sleeps. Returns false, early, if the task should end.
    pub async fn pause(&self, duration: Duration) -> bool {
        !self.changed.until_or_after(duration, || self.stopping.get()).await
    }

    /// Waits for a condition that `signal` tells of. Returns false, early, if the task should end.
    pub async fn until(&self, signal: &Signal, condition: impl FnMut() -> bool) -> bool {
        self.unless_stopping(signal.until(condition)).await.is_some()
    }

    /// For a wait that can be dropped. Returns nothing, early, if the task should end.
    pub async fn unless_stopping<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        let (mut stopped, mut wait) = (pin!(self.changed.until(|| self.stopping.get())), pin!(wait));
        poll_fn(|context| match stopped.as_mut().poll(context) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => wait.as_mut().poll(context).map(Some),
        })
        .await
    }

    /// Like [`Tasks::until`], but it also returns, with true, after `limit`.
    pub async fn until_or_after(&self, signal: &Signal, limit: Duration, condition: impl FnMut() -> bool) -> bool {
        let (mut wait, mut timer) = (pin!(self.until(signal, condition)), pin!(crate::sleep(limit)));
        poll_fn(|context| match wait.as_mut().poll(context) {
            Poll::Pending => timer.as_mut().poll(context).map(|()| true),
            ready => ready,
        })
        .await
    }

    /// Waits until the doorbell has rung, and clears it. Returns false, early, if the task should end.
    pub async fn answer(&self, doorbell: &Doorbell) -> bool {
        let goes_on = self.until(&doorbell.rung, || doorbell.is_set()).await;
        doorbell.clear();
        goes_on
    }

    /// Like [`Tasks::answer`], but it also returns, with true, after `limit`.
    pub async fn answer_or_after(&self, doorbell: &Doorbell, limit: Duration) -> bool {
        let goes_on = self.until_or_after(&doorbell.rung, limit, || doorbell.is_set()).await;
        doorbell.clear();
        goes_on
    }

    /// Asks the tasks to end.
    pub fn begin_stop(&self) {
        self.stopping.set(true);
        self.changed.notify();
    }

    /// Asks the tasks to end, and waits until they have.
    pub async fn stop(&self) {
        self.begin_stop();
        self.changed.until(|| self.running.get() == 0).await;
    }
}
