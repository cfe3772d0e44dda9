//! Who has which chunks.
//!
//! - A chunk is taken if the catalog names it, or a strip of it is written. So a map gains a chunk in the transaction that
//!   writes its first strip, and loses it in the one that clears its last.
//! - The catalog is not ordered with the log. So it names a chunk only after a commit, when no crash can give that back to
//!   a map; and it lets go of one by way of `released`, until the clearing of its strips is committed.

pub mod accounts;
pub mod areas;
pub mod chunks;
pub mod claims;
pub mod grants;
pub mod maps;
pub mod promises;
pub mod relocation;
pub mod sweeper;
pub mod volume;
