//! A first-come, first-served limit; with one permit, a mutex.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Poll, Waker};

pub struct Semaphore {
    free: Cell<usize>,
    tickets: Cell<u64>,
    /// In ticket order. A permit is handed over by taking its waiter out.
    queue: RefCell<VecDeque<(u64, Option<Waker>)>>,
}

/// A permit, or until `acquire` returns, a place in the queue.
pub struct Permit<'a> {
    semaphore: &'a Semaphore,
    ticket: u64,
}

impl Default for Semaphore {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Semaphore {
    pub fn new(permits: usize) -> Self {
        Self { free: Cell::new(permits), tickets: Cell::new(0), queue: RefCell::default() }
    }

    pub async fn acquire(&self) -> Permit<'_> {
        let permit = Permit { semaphore: self, ticket: self.tickets.replace(self.tickets.get() + 1) };
        if self.free.get() > 0 {
            self.free.set(self.free.get() - 1);
            return permit;
        }
        self.queue.borrow_mut().push_back((permit.ticket, None));
        poll_fn(|context| match permit.place_in_queue() {
            Some(place) => {
                self.queue.borrow_mut()[place].1 = Some(context.waker().clone());
                Poll::Pending
            }
            None => Poll::Ready(()),
        })
        .await;
        permit
    }
}

impl Permit<'_> {
    fn place_in_queue(&self) -> Option<usize> {
        self.semaphore.queue.borrow().binary_search_by_key(&self.ticket, |waiter| waiter.0).ok()
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let place = self.place_in_queue();
        let mut queue = self.semaphore.queue.borrow_mut();
        if let Some(place) = place {
            queue.remove(place);
        } else if let Some((_, waker)) = queue.pop_front() {
            waker.into_iter().for_each(Waker::wake);
        } else {
            self.semaphore.free.set(self.semaphore.free.get() + 1);
        }
    }
}
