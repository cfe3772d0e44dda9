//! The control interface.

mod advice;
mod command;
mod reply;
mod shared;

pub use advice::*;
pub use command::*;
pub use reply::*;
pub use shared::*;
