//! Who may serve a Ceph RBD image, and until when. Hits never reach Ceph, so its lock alone cannot stop stale reads.
//!
//! - The owner's stamp is on the image. A renewal rewrites it, unchanged, only if it is still there.
//! - An owner answers hosts only within [`LEASE`] of sending a renewal that succeeded.
//! - A successor fences the owner, replaces the stamp, and only then waits for longer than [`LEASE`]. Every renewal
//!   that succeeded was sent before that, so the two never serve at once. Only a released stamp spares the wait.
//! - A stamp never comes back. So a renewal after a gap proves that no other appliance had the image meanwhile, and
//!   so does finding one's own stamp at a start.

mod claim;
mod device;
mod ownership;
mod timeout;

pub use claim::{Claim, Claimant};
pub use ownership::{LEASE, Ownership};
pub use timeout::in_time;
