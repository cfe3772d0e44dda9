//! More space for a pool: a new group, or larger disks in an old one.

use std::rc::Rc;

use hotblock_block::{MIB, PAGE_BYTES, Platform, Result};
use hotblock_format::{CHUNK_BYTES, Catalog, LARGEST_DISK_BYTES, RaidGroup, RaidLevel};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_raid::MemberSlot;

use crate::Pool;
use crate::assembly::lay_out;
use crate::disks::group::Group;
use crate::metadata::zones::Zone;
use crate::space::areas::log_bytes;

/// Each member must gain this much, and a hundredth, so that disks which are sold as one size stay interchangeable.
const LEAST_GAIN_BYTES: u64 = 16 * MIB;

impl Pool {
    pub async fn add_group(
        &self,
        raid: RaidLevel,
        disks: Vec<(LabelledDisk, DiskContent)>,
        wipe: bool,
        platform: &dyn Platform,
    ) -> Result {
        let (_turn, catalog) = (self.changing.acquire().await, self.catalog().clone());
        self.labels.check_running()?;
        let (record, roster) = lay_out(&catalog, raid, disks, wipe, platform).await?;
        self.labels.enlist(Rc::clone(&roster));
        let mut opened = None;
        let joined = async {
            let group = opened.insert(Group::open(&record, Rc::clone(&roster), true).await?);
            let join = |catalog: &mut Catalog| {
                catalog.next_group = record.id + 1;
                catalog.groups.push(record.clone());
                Ok(())
            };
            self.labels.change(None, join).await?;
            roster.first_loss().map_or(Ok(()), Err)?;
            self.add_zone(group, |_| ()).await
        };
        if let Err(error) = joined.await {
            if let Some(group) = opened {
                group.stop().await;
            }
            // A pool that has halted does not know whether it has the group.
            if self.labels.check_running().is_ok() {
                self.labels.dismiss(&roster).await;
                let forget = |catalog: &mut Catalog| {
                    catalog.groups.retain(|group| group.id != record.id);
                    Ok(())
                };
                self.labels.change(None, forget).await.inspect_err(|error| self.labels.halt(error.clone()))?;
            }
            return Err(error);
        }
        if let Some(group) = opened {
            self.store.zones.add_group(Rc::clone(&group));
            self.inform_array(&group);
            group.array().inspect(|array| array.mend());
        }
        self.suit_metadata().await;
        Ok(())
    }

    /// Gives the rest of a group's volume, as `widen` leaves it, its addresses.
    async fn add_zone(&self, group: &Rc<Group>, widen: impl FnOnce(&mut RaidGroup)) -> Result {
        let mut added = None;
        let edit = |catalog: &mut Catalog| {
            let Some(record) = catalog.group_mut(group.id) else { return Ok(()) };
            widen(record);
            let (start, end) = (record.zones.iter().map(|zone| zone.length_bytes).sum::<u64>(), record.volume_bytes());
            let (data_bytes, zone) = (record.members[0].data_bytes, catalog.new_zone(start, end - start));
            catalog.group_mut(group.id).into_iter().for_each(|record| record.zones.push(zone.clone()));
            added = Some((zone, data_bytes));
            Ok(())
        };
        self.labels.rearrange(None, edit).await?;
        if let Some((record, data_bytes)) = added {
            group.array().inspect(|array| array.members.grow(data_bytes));
            let zone = Zone::new(&record, group, &self.labels);
            self.store.zones.add(Rc::clone(&zone));
            self.accounts.chunks.add_zone(zone);
        }
        Ok(())
    }

    /// Grows each group whose members all have more room. None may be replaced meanwhile.
    pub(crate) async fn grow_groups(&self) {
        for group in self.store.zones.groups() {
            let is_settled =
                |slot: &MemberSlot| slot.is_current() && slot.successor.is_none() && slot.predecessor.is_none();
            let (Some(array), Some(record)) = (group.array(), self.catalog().group(group.id).cloned()) else {
                continue;
            };
            let (layout, sizes) =
                (record.members[0], group.roster.present().into_iter().map(|(_, disk)| disk.size_bytes()));
            let data_bytes = layout.room_bytes(sizes.min().unwrap_or(0), record.raid);
            let gain_bytes = data_bytes.saturating_sub(layout.data_bytes);
            if gain_bytes < LEAST_GAIN_BYTES.max(layout.data_bytes / 100)
                || !array.members.slots().iter().all(is_settled)
                || group.is_leaving()
                || self.catalog().volume_bytes() + gain_bytes * record.data_disks() as u64 > LARGEST_DISK_BYTES
            {
                continue;
            }
            let _turn = self.changing.acquire().await;
            // A failure shows in the pool's status, and the next check tries again.
            if !group.is_leaving()
                && self
                    .add_zone(&group, |record| {
                        record.members.iter_mut().for_each(|member| member.data_bytes = data_bytes)
                    })
                    .await
                    .is_ok()
            {
                self.suit_metadata().await;
            }
        }
    }

    /// For a pool that has grown. It works without this too, so a failure is not reported.
    async fn suit_metadata(&self) {
        self.share_memory();
        let (wanted_bytes, pages) = (log_bytes(self.catalog().volume_bytes()), self.store.log.ring.borrow().pages());
        let is_affordable = 2 * (wanted_bytes / CHUNK_BYTES) as i64 <= self.accounts.spare();
        if wanted_bytes >= 2 * pages * PAGE_BYTES && is_affordable {
            let _ = self.areas.replace_log(wanted_bytes).await;
        }
        self.sweeper.sweep_within(Default::default()).await;
    }
}
