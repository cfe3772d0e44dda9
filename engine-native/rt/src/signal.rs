//! A condition variable.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::Duration;

use smallvec::SmallVec;

#[derive(Default)]
pub struct Signal {
    waiting: RefCell<SmallVec<[Waker; 1]>>,
}

impl Signal {
    /// Makes every waiter look at its condition again.
    #[inline]
    pub fn notify(&self) {
        if !self.waiting.borrow().is_empty() {
            self.wake_all();
        }
    }

    fn wake_all(&self) {
        self.waiting.borrow_mut().drain(..).for_each(Waker::wake);
    }

    /// The condition still holds when this returns, up to the caller's next `await`.
    pub async fn until(&self, mut condition: impl FnMut() -> bool) {
        poll_fn(|context| {
            if condition() {
                return Poll::Ready(());
            }
            let mut waiting = self.waiting.borrow_mut();
            if !waiting.iter().any(|waker| waker.will_wake(context.waker())) {
                waiting.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    /// Returns whether the condition came true within `limit`.
    pub async fn until_or_after(&self, limit: Duration, condition: impl FnMut() -> bool) -> bool {
        let (mut wait, mut timer) = (pin!(self.until(condition)), pin!(crate::sleep(limit)));
        poll_fn(|context| match wait.as_mut().poll(context) {
            Poll::Ready(()) => Poll::Ready(true),
            Poll::Pending => timer.as_mut().poll(context).map(|()| false),
        })
        .await
    }
}
