//! What a pool knows of its addresses.
//!
//! - A change is made in RAM and added to the log in one step, after the data that it speaks of has been written.
//! - A page reaches the disks only after the log has durably all that is in it.
//! - The log lets go of a change only once both copies of its page have it.

pub mod bits;
pub mod checkpoint;
pub mod doubt;
pub mod log;
pub mod log_pages;
pub mod marks;
pub mod strip_map;
pub mod table_pages;
pub mod tables;
pub mod upkeep;
pub mod zones;
