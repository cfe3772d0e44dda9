//! One value, from any thread to a task that may have stopped waiting for it.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::sync::{Mutex, lock};

/// Has a waker woken on its own loop's thread, the only one where it works.
pub type WakeLoop = Arc<dyn Fn(Waker) + Send + Sync>;

type Slot<T> = Arc<Mutex<(Option<T>, Option<Waker>)>>;

pub struct Answer<T> {
    slot: Slot<T>,
    wake: WakeLoop,
}

impl<T> Answer<T> {
    pub fn expect(wake: &WakeLoop) -> (Self, impl Future<Output = T> + use<T>) {
        let slot = Slot::default();
        let answer = Self { slot: Arc::clone(&slot), wake: Arc::clone(wake) };
        let arrival = poll_fn(move |context| {
            let (value, waker) = &mut *lock(&slot);
            *waker = Some(context.waker().clone());
            value.take().map_or(Poll::Pending, Poll::Ready)
        });
        (answer, arrival)
    }

    pub fn give(self, value: T) {
        let mut slot = lock(&self.slot);
        slot.0 = Some(value);
        let waker = slot.1.take();
        drop(slot);
        waker.into_iter().for_each(&*self.wake);
    }
}
