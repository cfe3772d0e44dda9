//! Shared caches. Each *tenant* has an ordinary cache, on its own loop, whose SSDs are *slices* of the shared ones.
//!
//! - An SSD's label gives an extent to a tenant before the tenant uses it, and the tenant's record counts on it only
//!   after that. It is given away only when no slot, reader, journal or record of the tenant needs it.
//! - A new slice's labels are overwritten before the slice is recorded, so a host cannot plant one for a later tenant.
//!   Nothing rests on extents being cleared: a ring's pages carry random ids, and a slot is written before it is read.
//! - Loops meet only in [`SharedCache`] and in each SSD's health. Of all requests, only a flush takes a lock there.

mod health;
mod members;
mod shared_cache;
mod sizing;
mod slice;
mod space;
mod tenancy;

pub use members::{Claims, SharedCacheSpec, SsdPath};
pub use shared_cache::{Overview, SharedCache, SharedCaches, TenantOverview};
pub use sizing::ShareSizing;
pub use slice::look_into;
pub use tenancy::Tenancy;
