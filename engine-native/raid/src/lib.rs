//! The RAID levels with redundancy, as a [`hotblock_block::Device`] over a pool's disks.
//!
//! A *seat* is a member's place in the catalog. A *row* is the strip at one offset of every member.

mod array;
mod copy;
mod damage;
mod level;
mod members;
mod mirror;
mod parity;
mod reading;
mod rebuild;
mod scrub;
mod seat;

pub use array::Array;
pub use level::{Findings, Usage};
pub use members::{Members, Recorder};
pub use seat::Seat;

const STRIP_BYTES: u64 = hotblock_format::Catalog::STRIP_BYTES;
