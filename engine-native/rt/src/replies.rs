//! Answers from a task that works for many, each to one waiter. In steady state this allocates nothing.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use slab::Slab;

enum State<T> {
    Open(Option<Waker>),
    Answered(T),
    Unwanted,
}

#[derive(Default)]
pub struct Replies<T>(RefCell<Slab<State<T>>>);

/// The duty to answer. Dropping it answers with what it holds then, so a panic leaves nobody waiting.
pub struct ReplySender<T: Default> {
    replies: Rc<Replies<T>>,
    key: usize,
    answer: T,
}

pub struct ReplyReceiver<'a, T> {
    replies: &'a Replies<T>,
    key: usize,
}

impl<T: Default> Replies<T> {
    #[inline]
    pub fn expect(self: &Rc<Self>) -> (ReplySender<T>, ReplyReceiver<'_, T>) {
        let key = self.0.borrow_mut().insert(State::Open(None));
        (ReplySender { replies: Rc::clone(self), key, answer: T::default() }, ReplyReceiver { replies: self, key })
    }
}

impl<T: Default> ReplySender<T> {
    #[inline]
    pub fn send(mut self, answer: T) {
        self.answer = answer;
    }
}

impl<T: Default> Drop for ReplySender<T> {
    #[inline]
    fn drop(&mut self) {
        let states = &mut *self.replies.0.borrow_mut();
        match std::mem::replace(&mut states[self.key], State::Answered(std::mem::take(&mut self.answer))) {
            State::Open(waker) => waker.into_iter().for_each(Waker::wake),
            _ => drop(states.remove(self.key)),
        }
    }
}

impl<T: Default> ReplyReceiver<'_, T> {
    #[inline]
    pub async fn get(self) -> T {
        poll_fn(|context| match &mut self.replies.0.borrow_mut()[self.key] {
            State::Answered(answer) => Poll::Ready(std::mem::take(answer)),
            open => {
                *open = State::Open(Some(context.waker().clone()));
                Poll::Pending
            }
        })
        .await
    }
}

impl<T> Drop for ReplyReceiver<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let states = &mut *self.replies.0.borrow_mut();
        if let State::Answered(_) = std::mem::replace(&mut states[self.key], State::Unwanted) {
            states.remove(self.key);
        }
    }
}
