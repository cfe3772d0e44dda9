//! Checks that the catalog, the strip maps and the virtual disks' maps agree. Nothing may be writing meanwhile.

use hotblock_block::{Device, ErrorKind, Result};
use hotblock_format::CHUNK_BYTES;
use hotblock_format::table::PAGES_A_CHUNK;
use hotblock_rt::next_turn;

use crate::Pool;
use crate::metadata::bits::Bits;
use crate::space::maps::HeldLeaf;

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
        for map in maps.numbers() {
            let name = catalog
                .virtual_disks
                .iter()
                .find(|disk| disk.map == map)
                .map_or("a deleted virtual disk", |disk| &disk.name);
            let mut from = 0;
            while let Some(number) = maps.next_leaf(map, from) {
                (from, found.checked_pages) = (number + 1, found.checked_pages + 1);
                match maps.hold(map, number).await {
                    Ok(leaf) => leaf.iter().for_each(|leaf| self.verify_leaf(map, name, leaf, &mut owned, &mut found)),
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
        if self.accounts.spare() < 0 {
            found.note(format!("The pool has promised {} chunks more than it has.", -self.accounts.spare()));
        }
        found.weak_pages = self.store.checksums.upkeep.weak_pages.get();
        Ok(found)
    }

    fn verify_leaf(&self, map: u32, name: &str, leaf: &HeldLeaf, owned: &mut Bits, found: &mut MapFindings) {
        let volume = self.volumes.borrow().values().find(|volume| volume.account.map == map).cloned();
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
