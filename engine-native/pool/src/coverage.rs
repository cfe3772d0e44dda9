//! Gives data the checksums that it lacks, in the background: what a crash has left in doubt, and then what a migration
//! has brought along.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result, align_down};
use hotblock_format::{CHUNK_BYTES, Catalog};
use hotblock_rt::now;

use crate::Pool;
use crate::data::store::Store;
use crate::metadata::zones::Zone;
use crate::space::areas::Areas;

/// A crash repeats no more than this much of the work.
const RECORD_EVERY: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// For what cannot be read, and for room that discards may have made.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(600);

pub(crate) struct Coverage {
    store: Rc<Store>,
    areas: Rc<Areas>,
    lacks_room: Cell<bool>,
}

fn covered_bytes(catalog: &Catalog, zone: &Zone) -> u64 {
    let own = catalog.zones().find(|own| own.address == zone.layout.addresses().start);
    own.and_then(|own| own.checksum_table.as_ref()).map_or(zone.layout.capacity_bytes(), |table| table.covered_bytes)
}

impl Coverage {
    pub fn new(areas: &Rc<Areas>) -> Self {
        Self { store: Rc::clone(&areas.store), areas: Rc::clone(areas), lacks_room: Cell::new(false) }
    }

    pub async fn run(self: Rc<Self>) {
        let (tasks, doubt) = (&self.store.labels.tasks, &self.store.checksums.doubt);
        let mut goes_on = true;
        while goes_on {
            let outcome = async {
                self.end_doubt().await?;
                self.areas.provide_stamps().await?;
                self.lacks_room.set(false);
                for zone in self.store.zones.all() {
                    self.cover(&zone).await?;
                }
                Ok::<_, hotblock_block::Error>(())
            };
            goes_on = match outcome.await {
                Err(_) => tasks.pause(RETRY_AFTER).await,
                Ok(()) if self.lacks_room.get() || !doubt.ranges.borrow().is_empty() => {
                    tasks.pause(Duration::from_secs(1)).await
                        && tasks.answer_or_after(&doubt.has_work, LOOK_AGAIN_AFTER).await
                }
                Ok(()) => tasks.answer(&doubt.has_work).await,
            };
        }
    }

    async fn rest(&self, began: Duration) -> Result {
        let (store, tasks) = (&self.store, &self.store.labels.tasks);
        // Redundancy is the more urgent.
        let is_rebuilding = || {
            store
                .zones
                .groups()
                .iter()
                .filter_map(|group| group.array())
                .any(|array| array.rebuild_progress().is_some())
        };
        while is_rebuilding() && tasks.pause(Duration::from_secs(1)).await {}
        if store.pace.rest(tasks, began).await {
            Ok(())
        } else {
            Err(ErrorKind::Cancelled.because("the pool was closed"))
        }
    }

    async fn end_doubt(&self) -> Result {
        let (store, doubt, mut from) = (&self.store, &self.store.checksums.doubt.ranges, 0);
        let (before, mut recorded_at) = (doubt.borrow().clone(), now());
        let next = |from| doubt.borrow().within(from..u64::MAX).next();
        while let Some(range) = next(from) {
            let began = now();
            from = store.examine(range).await?.end;
            if (next(from).is_none() || now() >= recorded_at + RECORD_EVERY) && *doubt.borrow() != before {
                store.marks.restate(&mut store.log.begin().await?);
                recorded_at = now();
            }
            self.rest(began).await?;
        }
        Ok(())
    }

    async fn cover(&self, zone: &Zone) -> Result {
        let (store, addresses) = (&self.store, zone.layout.addresses());
        let mut recorded = addresses.start + covered_bytes(&store.labels.catalog.borrow(), zone);
        let (mut next, mut recorded_at) = (recorded, now());
        while next < addresses.end {
            let began = now();
            if next < zone.checksummed_end() {
                next = store.examine(next..zone.checksummed_end()).await?.end;
            } else if let Err(error) = self.areas.grow_table(zone).await {
                self.lacks_room.set(error.kind == ErrorKind::NotEnoughSpace);
                return if self.lacks_room.get() { Ok(()) } else { Err(error) };
            }
            if next > recorded && (next == zone.checksummed_end() || now() >= recorded_at + RECORD_EVERY) {
                // What could not be read is in doubt from here on.
                store.marks.restate(&mut store.log.begin().await?);
                store.log.commit().await?;
                let edit = |catalog: &mut Catalog| {
                    let table = catalog.zone_mut(addresses.start).and_then(|zone| zone.checksum_table.as_mut());
                    let _: () = table
                        .into_iter()
                        .for_each(|table| table.covered_bytes = align_down(next - addresses.start, CHUNK_BYTES));
                    Ok(())
                };
                store.labels.change(None, edit).await?;
                (recorded, recorded_at) = (next, now());
            }
            self.rest(began).await?;
        }
        Ok(())
    }
}

impl Pool {
    /// The share of its addresses that have checksums, and whether the rest waits for room.
    pub fn checksum_coverage(&self) -> (f64, bool) {
        let (zones, catalog) = (self.store.zones.all(), self.catalog());
        let covered: u64 = zones.iter().map(|zone| covered_bytes(&catalog, zone)).sum();
        let all: u64 = zones.iter().map(|zone| zone.layout.capacity_bytes()).sum();
        (covered as f64 / all as f64, covered < all && self.coverage.lacks_room.get())
    }
}
