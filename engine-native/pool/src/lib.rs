//! Pools of labelled disks. `docs/pool-format.md` has the design.
//!
//! | Part | Holds |
//! | --- | --- |
//! | `disks` | The labels, and each group's disks as one volume |
//! | `metadata` | Zones with their strip maps, the tables, the log that their changes go to, and checkpoints |
//! | `data` | Reads and writes by address, with their checksums |
//! | `space` | Free chunks, the maps, and each virtual disk as a [`hotblock_block::Device`] |
//! | `history` | Snapshots and clones: where their pages are, and the work that tidies them |
//!
//! Each part holds only those above it in this table. The files beside this one are what admins do to a [`Pool`].

mod assembly;
mod coverage;
mod damage;
mod data;
mod deletion;
mod disks;
mod growth;
mod history;
mod layered;
mod metadata;
mod opening;
mod origins;
mod pool;
mod removal;
mod repairs;
mod scrub;
mod snapshots;
mod space;
mod verify;
mod virtual_disks;

pub use damage::DamagedRange;
pub use data::pace::Pace;
pub use disks::state_file::PoolStateFile;
pub use history::WriteBack;
pub use hotblock_raid::ScrubResult;
pub use layered::LayeredVolume;
pub use opening::Purpose;
pub use pool::{GroupUsage, Pool};
pub use repairs::{GroupHealth, MemberHealth};
pub use snapshots::HistoryUsage;
pub use space::grants::{CHUNKS_A_GRANT, Grant, GrantReport};
pub use verify::MapFindings;

const PAGE: usize = hotblock_block::PAGE_BYTES as usize;

fn length(range: &std::ops::Range<u64>) -> usize {
    (range.end - range.start) as usize
}
