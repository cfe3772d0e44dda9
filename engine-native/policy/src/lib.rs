//! The cache's index and its decisions: what to populate and what to give up. It does no I/O.
//!
//! RAM, for each sub-block of capacity: an [`Entry`] of 6 bytes, up to an eighth more as slack, and a
//! fifth of a 44-byte block. With the cache's own 4 bytes of checksum, that stays under 20.

mod blocks;
mod dirty;
mod entry;
mod index;
mod policy;
mod regions;
mod runs;
mod shelves;

pub use blocks::BlockId;
pub use entry::{Entry, State};
pub use policy::{Access, GROUPS, Policy, Released, Visit};
pub use regions::Regions;
