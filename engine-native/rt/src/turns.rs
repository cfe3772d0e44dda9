//! A lock for tasks of any loop, which is held across waits. First come, first served.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::sync::{Mutex, lock};
use crate::{Answer, WakeLoop};

/// Those who wait, while it is taken.
type Queue = Arc<Mutex<Option<VecDeque<Answer<Turn>>>>>;

#[derive(Default)]
pub struct Turns(Queue);

/// One that was handed to a task which has stopped waiting is dropped with the answer, and so passes on.
pub struct Turn(Queue);

impl Turns {
    pub async fn take(&self, wake: &WakeLoop) -> Turn {
        let (answer, arrival) = Answer::expect(wake);
        match &mut *lock(&self.0) {
            Some(waiting) => waiting.push_back(answer),
            free => {
                *free = Some(VecDeque::new());
                return Turn(Arc::clone(&self.0));
            }
        }
        arrival.await
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = lock(&self.0);
        let Some(next) = queue.as_mut().and_then(VecDeque::pop_front) else { return *queue = None };
        drop(queue);
        next.give(Self(Arc::clone(&self.0)));
    }
}
