//! A single-threaded executor, one to a thread, that knows nothing of the operating system.
//!
//! Whoever drives it sets the clock and calls [`run_ready`]: the event loop in the product, the
//! simulator in tests. Tasks run in the order in which they were woken, so a run repeats exactly.
//! Code between two `await`s is atomic, which is what the engine's invariants rest on.

mod alarm;
mod clock;
mod executor;
mod gate;
mod join;
mod owed;
mod pooled;
mod range_lock;
mod replies;
mod semaphore;
mod shared_run;
mod signal;
mod tasks;

pub use alarm::Alarm;
pub use clock::{advance_to, next_deadline, now, rewind, sleep};
pub use executor::{abandon, has_work, next_turn, reset, resume_deferred, run_ready, run_ready_until, spawn};
pub use gate::{Gate, Pass, Shut};
pub use join::{join, join_all, try_all};
pub use owed::Owed;
pub use pooled::Pooled;
pub use range_lock::{RangeGuard, RangeLock, overlap};
pub use replies::{Awaited, Replies, Reply};
pub use semaphore::{Permit, Semaphore};
pub use shared_run::SharedRun;
pub use signal::Signal;
pub use tasks::{Tasks, catch_panic};
