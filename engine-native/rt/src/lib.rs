//! A single-threaded executor, one to a thread, that knows nothing of the operating system.
//!
//! Whoever drives it sets the clock and calls [`run_ready`]: the event loop in the product, the
//! simulator in tests. Tasks run in the order in which they were woken, so a run repeats exactly.
//! Code between two `await`s is atomic, which is what the engine's invariants rest on.

mod answer;
mod arrivals;
mod box_future;
mod clock;
mod coalescer;
mod directory;
mod doorbell;
mod executor;
mod inbox;
mod join;
mod pending_work;
mod range_lock;
mod rendezvous;
mod replies;
mod rw_lock;
mod semaphore;
mod signal;
mod sync;
mod tasks;
mod turns;

pub use answer::{Answer, WakeLoop};
pub use arrivals::Arrivals;
pub use box_future::BoxFuture;
pub use clock::{advance_to, next_deadline, now, rewind, sleep};
pub use coalescer::Coalescer;
pub use directory::{Directory, Transit, Visit};
pub use doorbell::Doorbell;
pub use executor::{abandon, has_work, next_turn, reset, resume_deferred, run_ready, run_ready_until, spawn};
pub use inbox::Inbox;
pub use join::{join, join_all, try_all};
pub use pending_work::PendingWork;
pub use range_lock::{RangeGuard, RangeLock, overlap};
pub use rendezvous::Party;
pub use replies::{Replies, ReplyReceiver, ReplySender};
pub use rw_lock::{ExclusiveGuard, RwLock, SharedGuard};
pub use semaphore::{Permit, Semaphore};
pub use signal::Signal;
pub use sync::lock;
pub use tasks::{Tasks, catch_panic};
pub use turns::{Turn, Turns};
