//! A cache of format 1 keeps its dirty data, wherever its migration is cut short.

use std::collections::BTreeMap;
use std::rc::Rc;

use hotblock_block::{KIB, MIB, PAGE_BYTES};
use hotblock_format::journal::{Kind, Page, Ring};
use hotblock_format::label::{DISK_LABEL_BYTES, Stored};
use hotblock_format::records::{Bodies, Body, Item, StoredEntry};
use hotblock_format::{CacheRecord, Marks, Role, SsdLayout};
use hotblock_sim::{Rig, SimDisk, World};

use crate::fixture::*;

const SUB_BLOCK_BYTES: u64 = 8 * KIB;
const PAGE: usize = PAGE_BYTES as usize;

/// By block and sub-block.
type Entries = BTreeMap<(u32, u16), (StoredEntry, Vec<u32>)>;

/// The journal must not have been round its ring.
fn entries_in(ssd: &SimDisk, ring: &Ring) -> Entries {
    let mut entries = Entries::new();
    for position in (0..).map(|sequence| ring.position(sequence)) {
        let bytes = ssd.peek(ring.area.offset + position * PAGE_BYTES, PAGE);
        let Some((page, _)) = ring.decode(position, &bytes) else { break };
        let mut body = Body::new(page.body, SUB_BLOCK_BYTES);
        if ring.leads() && page.sequence == page.batch {
            body.marks().unwrap();
        }
        while let Some(item) = body.item() {
            let Item::Record(record) = item else { continue };
            entries.retain(|(block, index), _| *block != record.block || !record.indexes.contains(index));
            entries
                .extend(record.entries().map(|(entry, sums)| ((record.block, entry.index), (entry, sums.collect()))));
        }
    }
    entries
}

fn first_format_journal(ring: &Ring, entries: &Entries, disk_bytes: u64) -> Vec<u8> {
    let (mut bodies, mut bytes, mut previous) = (Bodies::default(), vec![0; ring.area.pages as usize * PAGE], 0);
    bodies.begin(SUB_BLOCK_BYTES, Some(&Marks::empty(disk_bytes, MIB)), 0);
    for (&(block, index), (entry, sums)) in entries {
        bodies.add(block, index..index + 1, [(*entry, &sums[..])].into_iter());
    }
    ring.encode(0, &Page::default(), &mut bytes[..PAGE]);
    for (sequence, (body, _)) in (0..).zip(bodies.pages()) {
        let (position, page) = (ring.position(sequence), Page { sequence, previous, body, ..Page::default() });
        previous = ring.encode(position, &page, &mut bytes[position as usize * PAGE..][..PAGE]);
    }
    bytes
}

/// Returns the cache's record.
fn relabel(disk: &SimDisk) -> CacheRecord {
    let records = (0..DISK_LABEL_BYTES).step_by(MIB as usize).filter_map(|offset| {
        let bytes = disk.peek(offset, 64 * KIB as usize);
        let stored = Stored::check(&bytes)?;
        let mut label = stored.decode().unwrap();
        let record = match &mut label.role {
            Role::Cache(own) => &mut own.cache,
            Role::Pool(catalog) => catalog.record_with_map(1)?.cache.as_mut()?,
            _ => return None,
        };
        record.groups.iter_mut().for_each(|group| group.version = 1);
        let record = record.clone();
        disk.poke(offset, &label.encode(stored.generation));
        Some((stored.generation, record))
    });
    records.max_by_key(|(generation, _)| *generation).unwrap().1
}

/// A stopped cache with 2 MiB of dirty data and 2 MiB of clean, whose index is rewritten as format 1 has it.
fn of_format_1(seed: u64, ssds: &'static [&str]) -> Rc<Rig> {
    let rig = Rig::new(&World::new(seed), &[(32 * MIB, 512)], &[(32 * MIB, 4096); 2], Some(6 * MIB));
    rig.run(async move |rig| {
        write(&rig, 0..4 * MIB).await;
        rig.set_cache(settings("write-back", ssds.len() == 2), ssds).await.unwrap();
        missed(&rig, 2 * MIB..4 * MIB).await;
        write(&rig, 0..2 * MIB).await;
        rig.stop().await;
    });
    let (record, layout) = (relabel(&rig.world.disk(&rig.hdds[0])), SsdLayout::new(32 * MIB, SUB_BLOCK_BYTES).unwrap());
    let ring = |kind| Ring::new(record.id, record.groups[0].id, &layout, kind);
    for ssd in ssds.iter().map(|path| rig.world.disk(path)) {
        let entries = [Kind::Clean, Kind::Dirty].iter().flat_map(|kind| entries_in(&ssd, &ring(*kind))).collect();
        let old = ring(Kind::FirstFormat);
        let journal = first_format_journal(&old, &entries, rig.size_bytes);
        ssd.poke(old.area.offset, &journal);
        ssd.poke(old.area.spare_offset.unwrap(), &if ssds.len() == 1 { journal } else { vec![0; journal.len()] });
        relabel(&ssd);
    }
    rig
}

#[test]
fn a_cut_at_every_step_of_a_migration_keeps_the_dirty_data() {
    for ssds in [&PAIR[..1], PAIR] {
        for cut in 1.. {
            let rig = of_format_1(cut, ssds);
            rig.world.cut_after(cut);
            let has_ended = rig.try_run(async |rig| drop(rig.start().await.unwrap())).is_some();
            rig.crash(true);
            rig.world.cut_after(1 + cut * 7 % 30);
            rig.try_run(async |rig| rig.start().await);
            rig.crash(true);
            rig.run(async move |rig| {
                assert_eq!(rig.start().await.unwrap()["state"], "online", "cut {cut}");
                assert_eq!(rig.statistic("dirtyBytes").await, 2 * MIB, "cut {cut}");
                assert!(!has_ended || rig.statistic("cachedBytes").await == 4 * MIB, "a whole migration stays warm");
                check_with_and_without_cache(&rig).await;
            });
            if has_ended {
                assert!(cut > 20, "the migration has only {cut} steps");
                break;
            }
        }
    }
}
