//! The SSD cache: a [`hotblock_block::Device`] over the hard disks' device.
//!
//! - An entry in the index equals the hard disks, but for writes still in flight. When a write ends,
//!   well or not, every entry that it touches leaves the index, whatever its state. So a background
//!   copy of older data finds its entry gone and is thrown away.
//! - A slot is written once, then only read. It is reused after its last reader has gone.
//! - Nothing from an SSD reaches a host before its checksum, kept in RAM, has been compared.

mod cache;
mod checksums;
mod counters;
mod fill;
mod group;
mod membership;
mod plan;
mod populate;
mod read;
mod reclaim;
mod slots;
mod trim;
mod write_through;

pub use cache::{Anchor, Cache, Setting, Usage};
pub use counters::Counters;
pub use membership::{Ssd, SsdHealth};
pub use plan::Plan;
