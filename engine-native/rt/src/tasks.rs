//! Background tasks with an owner, and panics kept within bounds.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use crate::Signal;

/// Turns a panic into its message. The caller must stop using what the future was changing.
pub async fn catch_panic<T>(future: impl Future<Output = T>) -> Result<T, String> {
    let mut future = pin!(future);
    poll_fn(|context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Poll::Ready(Err(text.unwrap_or("no message").to_owned()))
        }
    })
    .await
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
        let tasks = Rc::clone(self);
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

    /// Asks the tasks to end, and waits until they have.
    pub async fn stop(&self) {
        self.stopping.set(true);
        self.changed.notify();
        self.changed.until(|| self.running.get() == 0).await;
    }
}
