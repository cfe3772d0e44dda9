//! Answers from a task that works for many, each to one waiter. In steady state this allocates nothing.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use slab::Slab;

enum Place<T> {
    Open(Option<Waker>),
    Answered(T),
    Unwanted,
}

#[derive(Default)]
pub struct Replies<T>(RefCell<Slab<Place<T>>>);

/// The duty to answer. Dropping it answers with what it holds then, so a panic leaves nobody waiting.
pub struct Reply<T: Default> {
    replies: Rc<Replies<T>>,
    key: usize,
    answer: T,
}

pub struct Awaited<'a, T> {
    replies: &'a Replies<T>,
    key: usize,
}

impl<T: Default> Replies<T> {
    #[inline]
    pub fn expect(self: &Rc<Self>) -> (Reply<T>, Awaited<'_, T>) {
        let key = self.0.borrow_mut().insert(Place::Open(None));
        (Reply { replies: Rc::clone(self), key, answer: T::default() }, Awaited { replies: self, key })
    }
}

impl<T: Default> Reply<T> {
    #[inline]
    pub fn send(mut self, answer: T) {
        self.answer = answer;
    }
}

impl<T: Default> Drop for Reply<T> {
    #[inline]
    fn drop(&mut self) {
        let places = &mut *self.replies.0.borrow_mut();
        match std::mem::replace(&mut places[self.key], Place::Answered(std::mem::take(&mut self.answer))) {
            Place::Open(waker) => waker.into_iter().for_each(Waker::wake),
            _ => drop(places.remove(self.key)),
        }
    }
}

impl<T: Default> Awaited<'_, T> {
    #[inline]
    pub async fn get(self) -> T {
        poll_fn(|context| match &mut self.replies.0.borrow_mut()[self.key] {
            Place::Answered(answer) => Poll::Ready(std::mem::take(answer)),
            open => {
                *open = Place::Open(Some(context.waker().clone()));
                Poll::Pending
            }
        })
        .await
    }
}

impl<T> Drop for Awaited<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let places = &mut *self.replies.0.borrow_mut();
        if let Place::Answered(_) = std::mem::replace(&mut places[self.key], Place::Unwanted) {
            places.remove(self.key);
        }
    }
}
