//! Shared caches.

mod clones;
mod conversion;
pub mod crashes;
mod many;
mod members;
mod mishaps;
mod shares;
mod site;
