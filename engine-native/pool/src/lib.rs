//! Labelled disks, and the pools made of them.
//!
//! From the bottom: disks, the RAID level that joins them into a volume, the chunk map that makes
//! unwritten space read as zeros, and each virtual disk's extents. All are [`hotblock_block::Device`]s.

mod assembly;
mod damage;
mod extents;
mod labelled;
mod labels;
mod pieces;
mod pool;
mod provisioned;
mod raid0;
mod repairs;
mod sections;
mod witness;

pub use damage::DamagedRange;
pub use extents::Extents;
pub use hotblock_raid::Findings;
pub use labelled::{Found, LabelStore, Labelled};
pub use pool::Pool;
pub use repairs::MemberHealth;
pub use witness::WitnessFile;
