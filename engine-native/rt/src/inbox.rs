//! A queue from any threads to one task. Each item is read, refused, or handed to whoever closes the queue.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Poll, Waker};

use crate::WakeLoop;
use crate::sync::{Mutex, lock};

struct State<T> {
    items: VecDeque<T>,
    reader: Option<Waker>,
    is_closed: bool,
}

pub struct Inbox<T> {
    state: Mutex<State<T>>,
    wake: WakeLoop,
}

impl<T> Inbox<T> {
    /// `wake` is that of the reader's loop.
    pub fn new(wake: WakeLoop) -> Self {
        Self { state: Mutex::new(State { items: VecDeque::new(), reader: None, is_closed: false }), wake }
    }

    /// Gives the item back if it is closed.
    pub fn post(&self, item: T) -> Result<(), T> {
        let mut state = lock(&self.state);
        if state.is_closed {
            return Err(item);
        }
        state.items.push_back(item);
        let sleeper = state.reader.take();
        drop(state);
        sleeper.into_iter().for_each(&*self.wake);
        Ok(())
    }

    /// In the order of posting. Nothing once it is closed.
    pub async fn next(&self) -> Option<T> {
        poll_fn(|context| {
            let state = &mut *lock(&self.state);
            let item = state.items.pop_front();
            state.reader = item.is_none().then(|| context.waker().clone());
            if item.is_some() || state.is_closed { Poll::Ready(item) } else { Poll::Pending }
        })
        .await
    }

    /// Returns what has not been read.
    pub fn close(&self) -> VecDeque<T> {
        let closed = State { items: VecDeque::new(), reader: None, is_closed: true };
        let left = std::mem::replace(&mut *lock(&self.state), closed);
        left.reader.into_iter().for_each(&*self.wake);
        left.items
    }
}
