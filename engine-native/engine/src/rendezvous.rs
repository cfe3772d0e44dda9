//! Lets tasks on any loops wait for each other, again and again.

use std::sync::{Arc, Mutex};

use hotblock_block::{ErrorKind, Result};
use hotblock_rt::{Answer, WakeLoop};

use crate::loops::lock;

struct State {
    size: usize,
    waiting: Vec<Answer<bool>>,
    /// One has left, so they will never all meet again.
    is_broken: bool,
}

/// It leaves when it is dropped.
pub(crate) struct Party {
    state: Arc<Mutex<State>>,
    wake: WakeLoop,
    pub position: usize,
    pub size: usize,
}

/// One for each of these loops.
pub(crate) fn parties(wakes: Vec<WakeLoop>) -> Vec<Party> {
    let size = wakes.len();
    let state = Arc::new(Mutex::new(State { size, waiting: Vec::new(), is_broken: false }));
    wakes
        .into_iter()
        .enumerate()
        .map(|(position, wake)| Party { state: Arc::clone(&state), wake, position, size })
        .collect()
}

impl Party {
    /// Fails with `Cancelled` if another has left.
    pub async fn meet(&self) -> Result {
        let (answer, arrival) = Answer::expect(&self.wake);
        {
            let state = &mut *lock(&self.state);
            state.waiting.push(answer);
            if state.is_broken || state.waiting.len() == state.size {
                state.waiting.drain(..).for_each(|answer| answer.give(!state.is_broken));
            }
        }
        arrival.await.then_some(()).ok_or_else(|| ErrorKind::Cancelled.because("another virtual disk has failed"))
    }
}

impl Drop for Party {
    fn drop(&mut self) {
        let state = &mut *lock(&self.state);
        state.is_broken = true;
        state.waiting.drain(..).for_each(|answer| answer.give(false));
    }
}
