//! What the busy tenants of one SSD tell each other, from any loop. Only their timers come here, never a request.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Default)]
struct Board {
    /// Each one's depth, and a number of its own.
    depths: BTreeSet<(u64, u64)>,
    numbers: u64,
    least_latency: Option<Duration>,
}

#[derive(Default)]
pub struct Neighbours(Mutex<Board>);

/// What a tenant has to make room for.
#[derive(Clone, Copy)]
pub(crate) struct Company {
    /// That of the shallowest other tenant.
    pub depth: u64,
    pub least_latency: Duration,
}

/// A tenant's entry, which goes with it.
pub(crate) struct Notice {
    neighbours: Arc<Neighbours>,
    entry: Option<(u64, u64)>,
}

impl Neighbours {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Notice {
    pub fn new(neighbours: &Arc<Neighbours>) -> Self {
        Self { neighbours: Arc::clone(neighbours), entry: None }
    }

    /// A tenant that is not busy gives no depth. Returns nothing if no other is busy.
    pub fn renew(&mut self, depth: Option<u64>, least_latency: Option<Duration>) -> Option<Company> {
        let board = &mut *self.neighbours.board();
        self.entry.inspect(|entry| _ = board.depths.remove(entry));
        let shallowest = board.depths.first().map(|(depth, _)| *depth);
        board.numbers += 1;
        self.entry = depth.map(|depth| (depth, board.numbers));
        board.depths.extend(self.entry);
        board.least_latency = board.least_latency.into_iter().chain(least_latency).min();
        Some(Company { depth: shallowest?, least_latency: board.least_latency? })
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        self.renew(None, None);
    }
}
