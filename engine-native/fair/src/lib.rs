//! Keeps a virtual disk from taking more than its share of what it has in common with others. Nothing here fails a
//! request, holds one back for a neighbour that is idle, or runs a timer for an idle virtual disk.
//!
//! | Shared | By | Where |
//! | --- | --- | --- |
//! | A pool's disks | [`FairQueue`] | On the pool's loop |
//! | A shared cache's SSD | [`SsdWindow`] | On each tenant's loop |
//! | A loop's time | [`Admission`], which also holds a virtual disk to its limits | Before a request takes any lock |

mod admission;
mod allowance;
mod cost;
mod depth;
mod neighbours;
mod queue;
mod recent;
mod ssd_window;

pub use admission::{Admission, Rounds};
pub use cost::{Spindles, Work};
pub use neighbours::Neighbours;
pub use queue::{Client, FairQueue};
pub use recent::{Rates, Recent};
pub use ssd_window::SsdWindow;
