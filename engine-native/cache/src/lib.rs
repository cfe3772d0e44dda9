//! The SSD cache: a [`hotblock_block::Device`] over the hard disks' device.
//!
//! - A clean entry equals the hard disks, but for writes still in flight. When such a write ends,
//!   well or not, every clean or filling entry that it touches leaves the index. So a background
//!   copy of older data finds its entry gone and is thrown away.
//! - A dirty entry leaves the index, or turns clean, only when a newer dirty one replaces it or the hard
//!   disks durably hold its data or newer. So the index may be written to the journal at any moment.
//! - A slot is written once, then only read. It is reused after its last reader has gone, and
//!   after the journal has durably stopped pointing to it.
//! - Nothing from an SSD reaches a host before its checksum, kept in RAM, has been compared.

mod arrival;
mod cache;
mod checksums;
mod cleaner;
mod clearing;
mod commit;
mod counters;
mod damage;
mod drain;
mod fill;
mod generation;
mod group;
mod hanging;
mod health;
mod inspect;
mod journal;
mod load;
mod marking;
mod membership;
mod pace;
mod pairing;
mod plan;
mod populate;
mod prefetch;
mod read;
mod reclaim;
mod record;
mod replay;
mod resize;
mod side;
mod slots;
mod trim;
mod trust;
mod warm;
mod write_back;
mod write_through;

pub use cache::{Anchor, Cache, Setting, Usage};
pub use clearing::{clear_beside_others, clear_step};
pub use counters::Counters;
pub use health::SsdHealth;
pub use inspect::{JournalSummary, inspect};
pub use load::{Progress, Start};
pub use plan::Plan;
pub use side::Ssd;
pub use warm::{check_pins, pin_limit_bytes};
