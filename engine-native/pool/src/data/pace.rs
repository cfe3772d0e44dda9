//! Lets background work give way to hosts.

use std::cell::Cell;
use std::time::Duration;

use hotblock_rt::{Tasks, next_turn, now};

/// The disks count as idle this long after a host last used them.
const IDLE_AFTER: Duration = Duration::from_millis(200);
/// Beside hosts, background work rests this many times as long as it has worked.
const REST_FACTOR: u32 = 4;

#[derive(Default)]
pub struct Pace {
    idle_from: Cell<Duration>,
}

impl Pace {
    #[inline]
    pub fn note_host(&self) {
        self.idle_from.set(now() + IDLE_AFTER);
    }

    pub fn has_been_idle_for(&self, duration: Duration) -> bool {
        now() + IDLE_AFTER >= self.idle_from.get() + duration
    }

    /// After a step that `began` then. Returns false, early, if the `tasks` should end.
    pub async fn rest(&self, tasks: &Tasks, began: Duration) -> bool {
        if now() >= self.idle_from.get() {
            next_turn().await;
            return !tasks.stopping();
        }
        tasks.pause((now() - began).min(Duration::from_secs(1)) * REST_FACTOR).await
    }
}
