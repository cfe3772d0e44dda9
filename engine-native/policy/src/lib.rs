//! The cache's index and its decisions: what to populate, read ahead and give up. It does no I/O.
//!
//! RAM, for each sub-block of 4 KiB: an [`Entry`] of 6 bytes with half a byte of slack, and a 13th of a 40-byte block, or
//! for the adaptive type a 24th and 12 bits of counts. With the cache's own 4 bytes of checksum, and a fifth of a byte for
//! its segments, that stays under 14.

mod adaptive;
mod admission;
mod admission_tuner;
mod advisor;
mod balance;
mod blocks;
mod demand;
mod dirty;
mod disk_cost;
mod entry;
mod extents;
mod frequency;
mod index;
mod policy;
mod read_ahead;
mod regions;
mod replay;
mod row_allocator;
mod runs;
mod sampler;
mod scores;
mod usage;
mod wear;
mod window_tuner;

pub use admission::Cause;
pub use advisor::{Advice, Prediction};
pub use balance::{Supply, TenantState, balance, step_of};
pub use blocks::BlockId;
pub use demand::{Demand, MarginalUtility};
pub use disk_cost::{CostGauge, DiskCost};
pub use entry::{Entry, State};
pub use extents::Extents;
pub use policy::{Access, GROUPS, Policy, Released, Visit};
pub use read_ahead::{ReadAhead, ReadPriority};
pub use regions::Regions;
pub use replay::{Replay, Tally};
pub use sampler::{Mix, Sampler};
pub use usage::{UsageReader, UsageWriter};
pub use wear::{Wear, WearBudget};
