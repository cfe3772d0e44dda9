//! The SSD cache: a [`hotblock_block::Device`] over the hard disks' device.
//!
//! - A clean entry equals the hard disks, but for writes still in flight. When such a write ends,
//!   well or not, every clean or filling entry that it touches leaves the index. So a background
//!   copy of older data finds its entry gone and is thrown away.
//! - A dirty entry leaves the index, or turns clean, only when a newer dirty one replaces it or the hard
//!   disks durably hold its data or newer. So the index may be written to the journals at any moment.
//! - A slot is written once, then only read. It is reused after its last reader has gone, and
//!   after the journals and the write log have durably stopped pointing to it.
//! - A dirty entry knows its era, and is replaced by a later era's only once the hard disks durably hold it.
//! - Nothing from an SSD reaches a host before its checksum, kept in RAM, has been compared.
//!
//! [`Cache`] is made of parts. Each keeps its state to itself, and holds only parts that were made before it. Where one
//! has work for a later one, it rings a doorbell that the other's task answers.

mod backlog;
mod cache;
mod cleaner;
mod clearing;
mod committer;
mod compactor;
mod context;
mod damage;
mod disk_profile;
mod drain;
mod era_cleaner;
mod fill;
mod generation;
mod group;
mod hand_over;
mod hard_disks;
mod health;
mod index;
mod inspect;
mod journal;
mod label_writer;
mod load;
mod mark_table;
mod marking;
mod membership;
mod pairing;
mod pending_data;
mod plan;
mod read;
mod resize;
mod restore;
mod sizer;
mod supervisor;
mod throttle;
mod trim;
mod trust;
mod warm;
mod write_back;
mod write_batcher;
mod write_through;

pub use cache::{Cache, Usage};
pub use clearing::{clear_beside_others, clear_step};
pub use context::{Backing, Counters, Environment, RecordStore};
pub use disk_profile::DiskProfile;
pub use group::Ssd;
pub use health::SsdHealth;
pub use inspect::{JournalSummary, inspect};
pub use load::{Progress, StartMode};
pub use pairing::foresee_pairs;
pub use plan::Plan;
pub use resize::Footprint;
pub use sizer::{SpaceSource, capacity_within, segment_bytes, slot_bytes_for};
pub use warm::{check_pins, pin_limit_bytes, widen_pins};
pub use write_back::Durability;
