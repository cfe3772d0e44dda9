//! The control interface.

mod advice;
mod command;
mod reply;

pub use advice::*;
pub use command::*;
pub use reply::*;
