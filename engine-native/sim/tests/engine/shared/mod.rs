//! Shared caches.

mod crashes;
mod members;
mod shares;
mod site;
