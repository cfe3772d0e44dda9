//! The control interface.

mod advice;
mod changes;
mod command;
mod comparison;
mod contention;
mod pool;
mod reply;
mod shared;
mod snapshots;

pub use advice::*;
pub use changes::*;
pub use command::*;
pub use comparison::*;
pub use contention::*;
pub use pool::*;
pub use reply::*;
pub use shared::*;
pub use snapshots::*;
