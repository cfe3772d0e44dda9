//! One type for each kind of identity, so that they cannot be mixed up.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub Uuid);

        impl $name {
            pub fn from_random(bytes: [u8; 16]) -> Self {
                Self(uuid::Builder::from_random_bytes(bytes).into_uuid())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id!(DiskId);
id!(PoolId);
id!(VirtualDiskId);
id!(SharedCacheId);
id!(
    /// The same on each replica, and on each virtual disk of a joint snapshot.
    SnapshotId
);
id!(
    /// New whenever a cache is emptied by a change of its type.
    CacheId
);
id!(
    /// New whenever a group of disks starts empty, so that nothing left on them is taken for its own.
    GroupId
);
