//! Lets tasks on any loops wait for each other, again and again.

use std::sync::Arc;

use crate::sync::{Mutex, lock};
use crate::{Answer, WakeLoop};

#[derive(Default)]
struct State {
    waiting: Vec<Answer<bool>>,
    /// One has left, so they will never all meet again.
    is_broken: bool,
}

/// It leaves when it is dropped.
pub struct Party {
    state: Arc<Mutex<State>>,
    wake: WakeLoop,
    pub position: usize,
    pub size: usize,
}

impl Party {
    /// One for each of these loops.
    pub fn for_each_of(wakes: Vec<WakeLoop>) -> Vec<Self> {
        let (size, state) = (wakes.len(), Arc::default());
        let party = |(position, wake)| Self { state: Arc::clone(&state), wake, position, size };
        wakes.into_iter().enumerate().map(party).collect()
    }

    /// Returns false if another has left.
    pub async fn meet(&self) -> bool {
        let (answer, arrival) = Answer::expect(&self.wake);
        {
            let state = &mut *lock(&self.state);
            state.waiting.push(answer);
            if state.is_broken || state.waiting.len() == self.size {
                state.waiting.drain(..).for_each(|answer| answer.give(!state.is_broken));
            }
        }
        arrival.await
    }
}

impl Drop for Party {
    fn drop(&mut self) {
        let state = &mut *lock(&self.state);
        state.is_broken = true;
        state.waiting.drain(..).for_each(|answer| answer.give(false));
    }
}
