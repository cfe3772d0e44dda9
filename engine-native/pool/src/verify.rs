//! Checks that the catalog, the strip maps and the virtual disks' maps agree. Nothing may be writing meanwhile.

use std::rc::Rc;

use hotblock_block::{Device, ErrorKind, Result};
use hotblock_format::CHUNK_BYTES;
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_rt::next_turn;

use crate::Pool;
use crate::metadata::bits::Bits;
use crate::space::accounts::Owed;
use crate::space::maps::HeldLeaf;
use crate::space::volume::Volume;

const MOST_FAULTS: usize = 100;

#[derive(Default)]
pub struct MapFindings {
    pub checked_pages: u64,
    pub weak_pages: u64,
    pub mapped_bytes: u64,
    pub leaked_bytes: u64,
    pub faults: Vec<String>,
}

impl MapFindings {
    fn note(&mut self, fault: String) {
        self.faults.extend((self.faults.len() < MOST_FAULTS).then_some(fault));
    }
}

impl Pool {
    pub async fn verify(&self) -> Result<MapFindings> {
        let _no_tidying = self.histories.tidying.acquire().await;
        self.sweeper.sweep().await?;
        self.areas.checkpointer.survey(false).await?;
        let (zones, maps, catalog) = (self.store.zones.all(), &self.accounts.maps, self.catalog().clone());
        let mut found = MapFindings {
            checked_pages: self.store.tables.pages.map_pages() / PAGES_A_CHUNK,
            ..MapFindings::default()
        };
        // By address, in chunks. Zones lie close together.
        let mut owned = Bits::new(catalog.next_address / CHUNK_BYTES);
        for extent in catalog.named_extents() {
            owned.set(extent.offset_bytes / CHUNK_BYTES..extent.end() / CHUNK_BYTES, true, drop);
        }
        let name_of = |map| {
            let owner = catalog.records().find(|record| record.maps().any(|own| own == map));
            owner.map_or("a deleted virtual disk", |record| &record.name)
        };
        for history in self.histories.all() {
            let name = name_of(history.home.account.map);
            match history.verify().await {
                Ok(faults) => faults.iter().for_each(|fault| found.note(format!("The history of {name} {fault}."))),
                Err(error) if error.kind == ErrorKind::DamagedMetadata => {
                    found.note(format!("Both copies of a leaf of the history of {name} are damaged."))
                }
                Err(error) => return Err(error),
            }
        }
        let volumes = self.all_volumes();
        for map in maps.numbers() {
            let (name, volume) = (name_of(map), volumes.iter().find(|volume| volume.account.map == map));
            if maps.size(map).pages > 0 {
                found.checked_pages += maps.size(map).leaves;
                continue;
            }
            let mut from = 0;
            while let Some(number) = maps.next_leaf(map, from) {
                (from, found.checked_pages) = (number + 1, found.checked_pages + 1);
                match maps.hold(map, number).await {
                    Ok(leaf) => {
                        leaf.iter().for_each(|leaf| self.verify_leaf(volume, name, leaf, &mut owned, &mut found))
                    }
                    Err(error) if error.kind == ErrorKind::DamagedMetadata => {
                        found.note(format!("Both copies of leaf {number} of {name} are damaged."))
                    }
                    Err(error) => return Err(error),
                }
                next_turn().await;
            }
        }
        for zone in &zones {
            let (written, first, mut from) =
                (zone.strips.written_chunks(), zone.layout.addresses().start / CHUNK_BYTES, 0);
            while let Some(run) = written.first_run(from..zone.layout.capacity_bytes() / CHUNK_BYTES, true) {
                found.leaked_bytes += owned.set(first + run.start..first + run.end, true, drop) * CHUNK_BYTES;
                from = run.end;
            }
        }
        if found.leaked_bytes > 0 {
            found.note(format!("{} bytes are written, but nothing owns them.", found.leaked_bytes));
        }
        let taken: u64 = catalog.groups.iter().map(|group| self.accounts.chunks.taken_in(group.id)).sum();
        if taken != owned.count() {
            found.note(format!("{taken} chunks count as taken, but {} are.", owned.count()));
        }
        // The histories' debts may be more than can be needed.
        if let spare @ ..0 = self.accounts.spare_beside(Owed::default()) {
            found.note(format!("The pool has promised {} chunks more than it has.", -spare));
        }
        found.weak_pages = self.store.checksums.upkeep.weak_pages.get();
        Ok(found)
    }

    fn verify_leaf(
        &self,
        volume: Option<&Rc<Volume>>,
        name: &str,
        leaf: &HeldLeaf,
        owned: &mut Bits,
        found: &mut MapFindings,
    ) {
        let entries = leaf.entries();
        if entries.len() as u64 != leaf.count() {
            found.note(format!(
                "A leaf of {name} has {} chunks, and its directory says {}.",
                entries.len(),
                leaf.count()
            ));
        }
        for (chunk, address) in entries {
            let offset = chunk * CHUNK_BYTES;
            let fault = match () {
                () if volume
                    .as_ref()
                    .is_some_and(|volume| !(volume.first_mapped_byte()..volume.size_bytes()).contains(&offset)) =>
                {
                    "is no part of its map"
                }
                () if self.store.zones.at(address).is_err() => "lies outside the pool",
                () if owned.set(address / CHUNK_BYTES..address / CHUNK_BYTES + 1, true, drop) == 0 => {
                    "has another owner too"
                }
                () if self.store.zones.first_written(address..address + CHUNK_BYTES).is_none() => "holds nothing",
                () => {
                    found.mapped_bytes += CHUNK_BYTES;
                    continue;
                }
            };
            found.note(format!("The chunk of {name} at {offset} {fault}."));
        }
    }
}
