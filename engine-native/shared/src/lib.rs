//! Shared caches. Each *tenant* has an ordinary cache, on its own loop, whose SSDs are thin *slices* of the shared ones.
//!
//! - An SSD's table gives a grain to a slice before the slice writes to it, and a flush of the slice makes that durable. A
//!   grain is given up only when no slot, reader or journal of the tenant needs it. So after a crash a slice has all that
//!   its flushes have covered, and perhaps more.
//! - A new slice's labels are overwritten before the slice is recorded, so a host cannot plant one for a later tenant.
//!   Nothing rests on grains being cleared: a ring's pages carry random ids, and a slot is written before it is read.
//! - Loops meet only in [`SharedCache`], and in each SSD's table and health. A read takes no lock there.

mod balancing;
mod conversion;
mod grains;
mod health;
mod ledger;
mod members;
mod migration;
mod shared_cache;
mod sizing;
mod slice;
mod slice_map;
mod slices;
mod table;
mod tenancy;

pub use conversion::convert;
pub use members::{Claims, SharedCacheSpec, SsdPath};
pub use shared_cache::{Overview, SharedCache, SharedCaches, TenantOverview};
pub use sizing::ShareSizing;
pub use slices::look_into;
pub use tenancy::Tenancy;
