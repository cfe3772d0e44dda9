//! Puts a pool's parts together, and brings its metadata up to date.
//!
//! Nothing is written to a volume before its checksums are at hand, since parity is computed from what they have passed.

use std::rc::Rc;

use hotblock_block::{MIB, Platform, Result};
use hotblock_fair::{FairQueue, Spindles};
use hotblock_format::pool_log::Record;
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_format::{CHUNK_BYTES, Ranges};
use hotblock_raid::Usage;
use hotblock_rt::join_all;

use crate::coverage::Coverage;
use crate::data::checksums::{Checksums, GroupUsage};
use crate::data::store::Store;
use crate::disks::group::Group;
use crate::disks::labels::Labels;
use crate::history::histories::Histories;
use crate::metadata::checkpoint::Checkpointer;
use crate::metadata::doubt::Doubt;
use crate::metadata::log::Log;
use crate::metadata::log_pages::Ring;
use crate::metadata::marks::Marks;
use crate::metadata::table_pages::TablePages;
use crate::metadata::tables::Tables;
use crate::metadata::upkeep::Upkeep;
use crate::metadata::zones::{Zone, Zones};
use crate::space::accounts::Accounts;
use crate::space::areas::{Areas, log_bytes};
use crate::space::maps::Maps;
use crate::space::sweeper::Sweeper;
use crate::space::volume::Volume;
use crate::{LayeredVolume, PAGE, Pool};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Create,
    Serve,
    /// It begins no repairs.
    Inspect,
}

impl Pool {
    pub(crate) async fn assemble(
        labels: Rc<Labels>,
        purpose: Purpose,
        follows_crash: bool,
        platform: &dyn Platform,
    ) -> Result<Self> {
        let pool = Self::of_parts(labels, platform.memory_bytes());
        pool.store.checksums.upkeep.follows_crash.set(follows_crash);
        if let Err(error) = pool.load(purpose, follows_crash).await {
            pool.stop().await;
            return Err(error);
        }
        if purpose != Purpose::Inspect {
            let tasks = &pool.labels.tasks;
            pool.store.zones.groups().iter().filter_map(|group| group.array()).for_each(|array| array.mend());
            tasks.spawn(Rc::clone(&pool.store.log).run());
            tasks.spawn(Rc::clone(&pool.store.marks).run(Rc::clone(tasks)));
            tasks.spawn(Rc::clone(&pool.store).trim_cleared());
            tasks.spawn(Rc::clone(&pool.sweeper).run());
            tasks.spawn(Rc::clone(&pool.coverage).run());
            pool.histories.begin_tidying();
            pool.sweeper.sweep_within(Default::default()).await;
        }
        Ok(pool)
    }

    fn of_parts(labels: Rc<Labels>, memory_bytes: u64) -> Self {
        let (zones, upkeep, doubt) = (Rc::<Zones>::default(), Rc::<Upkeep>::default(), Rc::<Doubt>::default());
        let log = Rc::new(Log::new(&labels, &zones, &upkeep));
        let map_area = labels.catalog.borrow().map_area.clone();
        let tables = Rc::new(Tables::new(TablePages::new(labels.pool, &zones, &upkeep, map_area), &doubt));
        let marks = Rc::new(Marks::new(&log, &doubt));
        let checkpointer = Rc::new(Checkpointer {
            labels: Rc::clone(&labels),
            zones: Rc::clone(&zones),
            upkeep: Rc::clone(&upkeep),
            log: Rc::clone(&log),
            tables: Rc::clone(&tables),
            marks: Rc::clone(&marks),
            turn: Default::default(),
        });
        let (is_loaded, in_flight, locks, pace, turn) = Default::default();
        let checksums = Rc::new(Checksums {
            zones: Rc::clone(&zones),
            tables: Rc::clone(&tables),
            doubt,
            log: Rc::clone(&log),
            upkeep,
            is_loaded,
            in_flight,
        });
        let accounts = Rc::new(Accounts::new(&labels, Maps::new(&tables)));
        let (named, present) = (Rc::clone(&labels), Rc::clone(&zones));
        let queue = FairQueue::new(move || {
            let are_ssds = present.groups().iter().all(|group| group.has_ssds());
            Spindles::new(named.catalog.borrow().groups.iter().map(|group| (group.raid, group.members.len())), are_ssds)
        });
        let store =
            Rc::new(Store { labels: Rc::clone(&labels), zones, log, tables, marks, checksums, locks, pace, queue });
        let areas = Rc::new(Areas { store: Rc::clone(&store), accounts: Rc::clone(&accounts), checkpointer, turn });
        let (sweeper, coverage) = (Rc::new(Sweeper::new(&store, &accounts)), Rc::new(Coverage::new(&areas)));
        let (usages, volumes, changing, is_closing, scrubbing, removal, owners) = Default::default();
        Self {
            histories: Rc::new(Histories::new(&labels)),
            labels,
            store,
            accounts,
            areas,
            sweeper,
            coverage,
            usages,
            volumes,
            changing,
            is_closing,
            scrubbing,
            removal,
            owners,
            memory_bytes,
        }
    }

    async fn load(&self, purpose: Purpose, follows_crash: bool) -> Result {
        let (store, zones, catalog) = (&self.store, &self.store.zones, self.catalog().clone());
        for (record, roster) in catalog.groups.iter().zip(self.labels.rosters()) {
            let group = Group::open(record, roster, purpose == Purpose::Create).await?;
            zones.add_group(Rc::clone(&group));
            self.inform_array(&group);
            record.zones.iter().for_each(|zone| zones.add(Zone::new(zone, &group, &self.labels)));
        }
        zones.metadata.replace(catalog.metadata_extents().map(|extent| extent.range()).collect());
        for zone in zones.all() {
            zone.strips.survey(&store.checksums.upkeep, true).await?;
        }
        if let Some(log) = &catalog.log {
            let take = |number, _: &[u8], records: Vec<Record>| {
                records.into_iter().for_each(|record| self.replay(number, record))
            };
            store.log.tail.set(Ring::scan(zones, catalog.id, log, &store.checksums.upkeep, take).await?);
            store.log.ring.replace(Ring(log.copies.clone()));
            store.log.first.set(log.first_page);
        }
        // A killed process may have left what was just read in a disk's own cache.
        zones.flush().await?;

        zones.all().into_iter().for_each(|zone| self.accounts.chunks.add_zone(zone));
        self.areas.adopt(&catalog.metadata_extents().copied().collect::<Vec<_>>());
        catalog.named_extents().for_each(|extent| self.accounts.chunks.take(extent.range()));
        self.share_memory();
        store.checksums.is_loaded.set(true);
        self.accounts.maps.load(0..store.tables.pages.map_pages() / PAGES_A_CHUNK).await?;
        let mut records: Vec<_> = catalog.records().enumerate().collect();
        // A clone comes after its origin.
        records.sort_by_key(|(_, record)| record.map);
        for (position, record) in records {
            let home = Volume::new(&self.areas, record);
            let history = record.history.as_ref().map(|own| self.histories.prepare(&home, own));
            history.iter().for_each(|history| self.histories.add(history));
            if position < catalog.virtual_disks.len() {
                self.volumes.borrow_mut().insert(record.id, LayeredVolume::new(home, history));
            }
        }
        self.histories.follow();

        if catalog.log.is_none() {
            let room_bytes = (self.accounts.chunks.free().max(0) as u64 / 4).max(1) * CHUNK_BYTES;
            self.areas.replace_log(log_bytes(catalog.volume_bytes()).min(room_bytes)).await?;
        }
        self.labels.tasks.spawn(Rc::clone(&self.areas.checkpointer).run());
        if catalog.map_area[0].is_empty() {
            self.free_unnamed().await?;
            self.areas.provide_stamps().await?;
        }
        for volume in self.all_volumes() {
            volume.forget_entries_in_extents().await?;
        }
        if follows_crash && !self.histories.all().is_empty() {
            for outcome in join_all(self.histories.all().iter().map(|history| history.redo_lone_writes())).await {
                outcome?;
            }
            store.log.commit().await?;
        }
        Ok(())
    }

    fn replay(&self, page: u64, record: Record) {
        let (store, doubt) = (&self.store, &self.store.checksums.doubt);
        match record {
            Record::Words { page, first, words } => store.tables.apply(page, first, &words),
            Record::Strips { addresses, are_written } => {
                store.zones.parts(addresses).for_each(|(zone, part)| _ = zone.strips.set(&part, are_written));
            }
            Record::Mark(range) => doubt.add(hotblock_block::align_out(&range, PAGE as u64)),
            Record::EndMarks => {
                doubt.ranges.take();
                store.log.last_restatement.set(page);
            }
        }
    }

    /// Before there is a map area, only the catalog can own a chunk. Format 1 left the bits of deleted virtual disks set.
    async fn free_unnamed(&self) -> Result {
        let named: Ranges = self.catalog().named_extents().map(|extent| extent.range()).collect();
        for gap in self.store.zones.all().iter().flat_map(|zone| named.gaps(zone.layout.addresses())) {
            self.store.clear(gap.clone()).await?;
            self.accounts.chunks.release(gap);
        }
        Ok(())
    }

    pub(crate) fn inform_array(&self, group: &Rc<Group>) {
        if let Some(array) = group.array() {
            let usage = Rc::new(GroupUsage { checksums: Rc::clone(&self.store.checksums), group: Rc::clone(group) });
            array.set_usage(Rc::downgrade(&usage) as std::rc::Weak<dyn Usage>);
            self.usages.borrow_mut().push(usage);
        }
    }

    /// The pages in RAM get 192 MiB and 48 MiB for each TiB, or a 16th of the machine if that is less. The log's changes
    /// and the strip maps take at most a third as much again.
    pub(crate) fn share_memory(&self) {
        let wanted_bytes = 192 * MIB + 48 * (self.catalog().volume_bytes() >> 20);
        self.store.tables.most_pages.set((wanted_bytes.min(self.memory_bytes / 16) / PAGE as u64) as usize);
    }
}
