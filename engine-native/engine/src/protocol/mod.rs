//! The control interface.

mod advice;
mod command;
mod comparison;
mod reply;
mod shared;

pub use advice::*;
pub use command::*;
pub use comparison::*;
pub use reply::*;
pub use shared::*;
