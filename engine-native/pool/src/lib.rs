//! Pools of labelled disks. `docs/pool-format.md` has the design.
//!
//! | Part | Holds |
//! | --- | --- |
//! | `disks` | The labels, and each group's disks as one volume |
//! | `metadata` | Zones with their strip maps, the tables, the log that their changes go to, and checkpoints |
//! | `data` | Reads and writes by address, with their checksums |
//! | `space` | Free chunks, the maps, and each virtual disk as a [`hotblock_block::Device`] |
//!
//! Each part holds only those above it in this table. The files beside this one are what admins do to a [`Pool`].

mod assembly;
mod coverage;
mod damage;
mod data;
mod disks;
mod growth;
mod metadata;
mod opening;
mod pool;
mod removal;
mod repairs;
mod scrub;
mod space;
mod verify;
mod virtual_disks;

pub use damage::DamagedRange;
pub use data::pace::Pace;
pub use disks::state_file::PoolStateFile;
pub use hotblock_raid::ScrubResult;
pub use opening::Purpose;
pub use pool::{GroupUsage, Pool};
pub use repairs::{GroupHealth, MemberHealth};
pub use space::volume::Volume;
pub use verify::MapFindings;

const PAGE: usize = hotblock_block::PAGE_BYTES as usize;

fn length(range: &std::ops::Range<u64>) -> usize {
    (range.end - range.start) as usize
}
