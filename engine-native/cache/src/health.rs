//! How a cache's SSDs are, and what is lost with them. Reading a dirty sub-block that no side can give fails, and so does
//! a drain, until it is overwritten or given up.

use std::ops::Range;

use hotblock_block::{Activity, Error, Result};
use hotblock_format::DiskId;

use crate::warm::join_ranges;
use crate::{Cache, Ssd};

pub struct SsdHealth {
    pub id: DiskId,
    pub error: Option<Error>,
    pub error_count: u64,
    pub activity: Activity,
}

impl Cache {
    pub fn ssds(&self) -> Vec<Ssd> {
        self.index.all_groups().iter().flat_map(|group| group.ssds()).flatten().collect()
    }

    /// A list for each group.
    pub fn health(&self) -> Vec<Vec<SsdHealth>> {
        self.index.all_groups().iter().map(|group| group.health()).collect()
    }

    /// Fails for good once dirty data is out of reach, or after a panic. Nothing more is committed then.
    #[inline]
    pub fn check_running(&self) -> Result {
        self.context.check_running()
    }

    /// For a panic in a request, after which the index cannot be trusted.
    pub fn halt(&self, error: Error) {
        self.context.halt(error, None);
    }

    /// Why nothing can be written back, if that is so.
    pub fn trouble(&self) -> Option<Error> {
        self.throttle.trouble()
    }

    /// For an SSD that is known to have failed, although no request of this cache may have met that yet.
    pub fn fail_ssd(&self, id: DiskId, error: &Error) {
        for group in self.index.all_groups() {
            let side = group.ssds().iter().position(|ssd| ssd.as_ref().is_some_and(|ssd| ssd.id == id));
            side.into_iter().for_each(|side| group.put_out(side, error.clone()));
        }
    }

    /// Whether there is anything for [`Cache::accept_loss`] to give up.
    pub fn has_loss(&self) -> bool {
        self.context.lost_groups().map_or_else(|| self.damage.is_any(), |lost| !lost.is_empty())
    }

    /// Where [`Cache::accept_loss`] may bring older data back, in order.
    pub fn lost_ranges(&self) -> Vec<Range<u64>> {
        let (groups, unit) = (self.index.all_groups(), self.context.geometry.sub_block_bytes);
        let mut ranges: Vec<_> = match self.context.lost_groups() {
            Some(lost) => {
                let lost = groups.iter().filter(|group| lost.contains(&group.id));
                lost.flat_map(|group| group.dirty_regions.map().ranges()).collect()
            }
            None => self.damage.offsets().into_iter().map(|offset| offset..offset + unit).collect(),
        };
        join_ranges(&mut ranges);
        let on_disk = ranges.into_iter().map(|range| range.start..range.end.min(self.context.disk_bytes()));
        on_disk.filter(|range| !range.is_empty()).collect()
    }

    /// Gives up what [`Cache::lost_ranges`] lists. A cache that has stopped must then be opened anew.
    pub async fn accept_loss(&self) -> Result {
        let Some(lost) = self.context.lost_groups() else { return self.drop_damaged().await };
        self.label_writer.give_up(&lost).await.map(|()| self.context.forget_lost_groups())
    }

    async fn drop_damaged(&self) -> Result {
        let offsets = self.damage.offsets();
        self.context.await_loaded(self.drain.cancellation()).await?;
        for offset in offsets {
            let range = offset..offset + self.context.geometry.sub_block_bytes;
            let _turns = (self.writer.turn(&range).await, self.hard_disks.turn(range.clone()).await);
            let slot = self.damage.take(offset);
            // An earlier version may have been written back, but not yet flushed.
            self.hard_disks.flush().await?;
            self.index.forget(range, |entry| entry.is_dirty() && Some(entry.place()) == slot).await;
        }
        self.throttle.set_trouble(None);
        self.committer.commit().await
    }
}
