//! The real engine over simulated disks and simulated time. A seed decides everything, so a failing
//! seed replays exactly. [`disk`] has the fault model, and [`model`] the promise that is checked.

mod campaign;
pub mod ceph;
mod channels;
pub mod disk;
mod first_format;
mod member_faults;
pub mod model;
mod old_copies;
mod pools;
mod repairs;
mod rig;
mod snapshots;
mod workload;
mod world;

pub use campaign::{Campaign, FaultKind};
pub use channels::Channels;
pub use disk::SimDisk;
pub use first_format::FirstPool;
pub use pools::{Pools, Site, Tally};
pub use repairs::Repairs;
pub use rig::{Host, Rig};
pub use snapshots::Snapshots;
pub use workload::Workload;
pub use world::World;

/// The seeds that a test runs: `0..count`, or those in `HOTBLOCK_SEEDS` (`7` or `100..200`).
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("HOTBLOCK_SEEDS") else { return 0..count };
    let number = |text: &str| text.trim().parse::<u64>().expect("HOTBLOCK_SEEDS is a number, or FIRST..END");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}
