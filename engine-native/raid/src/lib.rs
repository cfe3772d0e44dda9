//! The RAID levels with redundancy, as a [`hotblock_block::Device`] over a group's disks.
//!
//! A *slot*, as in Linux md, is a member's place in its group. A *row* is the strip at one offset of every member.

mod array;
mod copy;
mod damage;
mod level;
mod member_slot;
mod members;
mod mirror;
mod parity;
mod reading;
mod rebuild;
mod scrub;

pub use array::Array;
pub use level::{Judgement, Pins, ScrubResult, Usage};
pub use member_slot::MemberSlot;
pub use members::{CatalogWriter, Members};
pub use reading::probe;

use hotblock_format::STRIP_BYTES;
