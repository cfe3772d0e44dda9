//! Shared caches.

mod crashes;
mod members;
mod mishaps;
mod shares;
mod site;
