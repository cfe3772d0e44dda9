//! What a pool records of a virtual disk that has had a snapshot, or is a clone.
//!
//! Each snapshot ends an *era*, and holds the writes of that era and of all before it.

use hotblock_block::Result;
use serde::{Deserialize, Serialize};

use crate::catalog::is_default;
use crate::{LARGEST_DISK_BYTES, SnapshotId, all_differ, require};

/// A cache keeps four bits of a write's era, so its dirty data is from at most this many.
pub const ERA_TAGS: u32 = 16;
/// An era's number fits a record of a run.
pub const LAST_ERA: u32 = (1 << 24) - 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HistoryRecord {
    /// That of new writes.
    pub era: u32,
    /// No cache has dirty data of an era before this.
    pub settled_era: u32,
    /// The numbers of four maps: where the present pages are, the heap's chunks, which of its pages are used, and its cursor.
    pub redirects: u32,
    pub heap: u32,
    pub heap_usage: u32,
    pub cursor: u32,
    /// The dirty data for which the pool keeps room in the heap.
    pub reserved_bytes: u64,
    /// In the order of their eras.
    pub snapshots: Vec<SnapshotRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Until this is gone, the virtual disk may hold a mix of that snapshot and of what it held before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rolling_back_to: Option<SnapshotId>,
}

/// The snapshot that a clone began as: the map of its virtual disk, and its era.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Origin {
    pub map: u32,
    pub era: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SnapshotRecord {
    pub id: SnapshotId,
    pub name: String,
    /// What took it, in the service's own notation.
    pub kind: String,
    /// In milliseconds since 1970, like `locked_until`.
    pub created_at: u64,
    pub size_bytes: u64,
    pub era: u32,
    /// The number of its undo map.
    pub map: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: SnapshotState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub locked_until: u64,
    /// Dirty data that it may have needed was given up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_loss: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SnapshotState {
    /// After a crash it counts as deleted.
    Taking,
    #[default]
    Ready,
    /// It stays while it has a clone, and until its undo map is merged into the one before.
    Deleted,
}

/// What a pool must know of a write to a virtual disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteTag {
    pub era: u32,
    /// It is dirty data, for which space was reserved.
    pub is_write_back: bool,
}

impl WriteTag {
    /// It is in no snapshot that exists.
    pub const NEWEST: Self = Self::of_era(u32::MAX);

    pub const fn of_era(era: u32) -> Self {
        Self { era, is_write_back: false }
    }
}

impl HistoryRecord {
    /// Takes four numbers of maps.
    pub fn new(next_map: &mut u32, origin: Option<Origin>) -> Self {
        let [redirects, heap, heap_usage, cursor] = [0, 1, 2, 3].map(|offset| *next_map + offset);
        *next_map += 4;
        let (era, settled_era, reserved_bytes, snapshots, rolling_back_to) = Default::default();
        Self {
            era,
            settled_era,
            redirects,
            heap,
            heap_usage,
            cursor,
            reserved_bytes,
            snapshots,
            origin,
            rolling_back_to,
        }
    }

    pub fn maps(&self) -> impl Iterator<Item = u32> {
        [self.redirects, self.heap, self.heap_usage, self.cursor]
            .into_iter()
            .chain(self.snapshots.iter().map(|it| it.map))
    }

    /// Those that users see, from the oldest.
    pub fn ready(&self) -> impl DoubleEndedIterator<Item = &SnapshotRecord> {
        self.snapshots.iter().filter(|snapshot| snapshot.state == SnapshotState::Ready)
    }

    pub(crate) fn validate(&self) -> Result {
        let eras_fit = self.era <= LAST_ERA && self.era.checked_sub(self.settled_era).is_some_and(|it| it < ERA_TAGS);
        require(eras_fit && self.reserved_bytes <= LARGEST_DISK_BYTES, "an impossible history")?;
        let is_sound = |it: &SnapshotRecord| it.era < self.era && (1..=LARGEST_DISK_BYTES).contains(&it.size_bytes);
        require(self.snapshots.iter().all(is_sound), "an impossible snapshot")?;
        require(self.snapshots.is_sorted_by(|a, b| a.era < b.era), "snapshots out of order")?;
        require(all_differ(self.ready().map(|snapshot| snapshot.id)), "a snapshot twice")
    }
}
