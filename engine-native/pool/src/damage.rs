//! Says whose data a damaged range of the volume is.

use std::ops::Range;

use hotblock_block::align_out;
use hotblock_format::chunk_map::{self, CHUNK_BYTES};
use hotblock_format::{DiskId, VirtualDiskId};
use hotblock_raid::Usage;

use crate::Pool;

pub struct DamagedRange {
    pub virtual_disk: VirtualDiskId,
    pub range: Range<u64>,
    /// If it is undecided: the disks that disagree. None if it is lost.
    pub suspects: Vec<DiskId>,
}

impl Pool {
    /// All that hosts cannot read.
    pub fn damage(&self) -> Vec<DamagedRange> {
        let Some(array) = self.array() else { return Vec::new() };
        let (damage, mut found) = (array.members.damage(), Vec::new());
        for (ranges, is_lost) in [(&damage.lost, true), (&damage.undecided, false)] {
            for range in ranges.iter().filter(|range| self.space.first_written(align_out(range, CHUNK_BYTES)).is_some())
            {
                let suspects = if is_lost { Vec::new() } else { array.members.disks_behind(&range) };
                let parts = self.owners(&range).into_iter();
                found.extend(parts.map(|(virtual_disk, range)| DamagedRange {
                    virtual_disk,
                    range,
                    suspects: suspects.clone(),
                }));
            }
        }
        found
    }

    /// The parts of virtual disks that lie in a range of the volume.
    pub fn owners(&self, range: &Range<u64>) -> Vec<(VirtualDiskId, Range<u64>)> {
        let (catalog, mut parts) = (self.catalog(), Vec::new());
        let [start, end] =
            [range.start, range.end].map(|at| at.saturating_sub(chunk_map::area_bytes(catalog.volume_bytes())));
        for disk in &catalog.virtual_disks {
            let mut base = 0;
            for extent in &disk.extents {
                let within = |at: u64| {
                    (base + at.clamp(extent.offset_bytes, extent.end()) - extent.offset_bytes).min(disk.size_bytes)
                };
                parts.extend((within(start) < within(end)).then(|| (disk.id, within(start)..within(end))));
                base += extent.length_bytes;
            }
        }
        parts
    }
}
