//! The cache's index and its decisions: what to populate, read ahead and give up. It does no I/O.
//!
//! RAM, for each sub-block of capacity: an [`Entry`] of 6 bytes, up to an eighth more as slack, and a fifth of a
//! 44-byte block, or for the adaptive type a twelfth and 5 bytes of history. With the cache's own 4 bytes of
//! checksum, that stays under 20.

mod adaptive;
mod admission;
mod advisor;
mod balance;
mod blocks;
mod demand;
mod dirty;
mod entry;
mod frequency;
mod index;
mod policy;
mod read_ahead;
mod regions;
mod replay;
mod runs;
mod sampler;
mod shelves;
mod usage;

pub use advisor::{Advice, Prediction};
pub use balance::{Standing, balance, step_of};
pub use blocks::BlockId;
pub use demand::{Demand, Worth};
pub use entry::{Entry, State};
pub use policy::{Access, GROUPS, Policy, Released, Visit};
pub use read_ahead::ReadAhead;
pub use regions::Regions;
pub use replay::{Replay, Tally};
pub use sampler::{Mix, Sampler};
pub use usage::{UsageReader, UsageWriter};
