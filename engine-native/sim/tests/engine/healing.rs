//! Disks that give wrong data without an error.

use std::rc::Rc;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_format::table;
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};

use crate::fixture::pause;
use crate::raid::{LEVELS, await_rebuild, fill, places_of, rig, scrub};

const PAGE: std::ops::Range<u64> = MIB..MIB + 4 * KIB;

/// The parity of a later row can happen to look the same.
async fn homes(rig: &Rig, offset: u64) -> Vec<(String, u64)> {
    let mut places = places_of(rig, offset).await;
    let first = places.iter().map(|place| place.1).min();
    places.retain(|place| Some(place.1) == first);
    places
}

async fn checksum_errors(rig: &Rig) -> Vec<u64> {
    rig.pool_status().await["disks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|disk| disk["checksumErrors"].as_u64().unwrap())
        .collect()
}

async fn damage(rig: &Rig) -> Value {
    rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
    rig.pool_status().await["damage"].take()
}

fn lost_page() -> Value {
    json!([{"virtualDisk": Rig::VIRTUAL_DISK, "offsetBytes": MIB, "lengthBytes": 4 * KIB, "suspects": [], "snapshot": null}])
}

#[test]
fn rot_and_lost_and_misplaced_writes_are_healed_and_counted_against_their_disk() {
    for ((raid, disks, _), fault) in
        LEVELS.into_iter().flat_map(|level| ["rot", "lost", "misplaced"].map(|fault| (level, fault)))
    {
        rig(raid, disks, 1).run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            let (path, offset) = homes(&rig, MIB).await.remove(0);
            let (disk, old) = (rig.world.disk(&path), rig.world.disk(&path).peek(offset, 4096));
            rig.host().write(PAGE, true).await.unwrap();
            rig.stop().await;
            let right = disk.peek(offset, 4096);
            match fault {
                "rot" => disk.rot(offset + 700),
                "lost" => disk.poke(offset, &old),
                _ => disk.poke(offset, &disk.peek(offset + 4096, 4096)),
            }
            rig.start().await.unwrap();
            rig.host().read(MIB + 512..MIB + 1024).await.unwrap();
            scrub(&rig).await;
            assert_eq!(disk.peek(offset, 4096), right, "{raid}, {fault}");
            let expected: Vec<_> = rig.hdds.iter().map(|other| u64::from(*other == path)).collect();
            assert_eq!(checksum_errors(&rig).await, expected, "{raid}, {fault}");
        });
    }
}

#[test]
fn a_write_beside_rot_leaves_its_good_copy_in_the_parity() {
    // The narrow one computes parity anew, and the wide one adjusts it.
    for (disks, victim) in [(3, 256 * KIB), (3, 0), (8, 0)] {
        rig("raid5", disks, 1).run(async move |rig| {
            fill(&rig, 0..4 * MIB).await;
            let (path, offset) = homes(&rig, MIB + victim).await.remove(0);
            rig.world.disk(&path).rot(offset);
            for strip in [MIB - 256 * KIB, MIB, MIB + 512 * KIB] {
                rig.host().write(strip..strip + 4 * KIB, true).await.unwrap();
            }
            let other = rig.hdds.iter().find(|other| **other != path).unwrap();
            rig.world.disk(if victim == 0 { other } else { &path }).present.set(false);
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn raid6_heals_two_disks_that_are_wrong_in_one_place() {
    for other in 0..5 {
        rig("raid6", 5, 1).run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            let (path, offset) = homes(&rig, MIB).await.remove(0);
            rig.world.disk(&path).rot(offset);
            rig.world.disk(&rig.hdds[other]).rot(offset + 1);
            rig.host().read_everything().await.unwrap();
            assert_eq!(scrub(&rig).await["lostBytes"], 0);
        });
    }
}

#[test]
fn rot_is_healed_although_the_good_copy_has_a_bad_sector_beside_it() {
    for (raid, disks, other) in [("raid1", 2, 0), ("raid5", 3, 0), ("raid5", 3, 1)] {
        rig(raid, disks, 1).run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            let (path, offset) = homes(&rig, MIB).await.remove(0);
            rig.restart().await;
            rig.world.disk(&path).rot(offset);
            let other = rig.hdds.iter().filter(|other| **other != path).nth(other).unwrap();
            rig.world.disk(other).unreadable.replace(offset + 8 * KIB..offset + 8 * KIB + 512);
            assert_eq!(scrub(&rig).await["lostBytes"], 0, "{raid}");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn rot_is_not_given_up_while_the_good_copy_fails_its_reads() {
    for (raid, disks) in [("raid1", 2), ("raid5", 3)] {
        rig(raid, disks, 1).run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            let (path, offset) = homes(&rig, MIB).await.remove(0);
            rig.restart().await;
            rig.world.disk(&path).rot(offset);
            let other = rig.world.disk(rig.hdds.iter().find(|other| **other != path).unwrap());
            other.faults.set(Faults { reads: 1000, ..Faults::default() });
            assert!(rig.host().read(PAGE).await.is_err(), "{raid}");
            other.heal();
            rig.restart().await;
            rig.host().read_everything().await.unwrap();
            assert_eq!(damage(&rig).await, json!([]), "{raid}");
        });
    }
}

#[test]
fn a_checksum_that_is_not_in_memory_costs_a_read_one_short_seek_and_an_overwrite_none() {
    let world = World::new(1);
    world.memory_bytes.set(256 * KIB);
    Rig::new(&world, &[(GIB, 512)], &[], Some(900 * MIB)).run(async |rig| {
        let (disk, pages) = (rig.world.disk("hdd0"), || (0..90).map(|n| n * 10 * MIB..n * 10 * MIB + 4 * KIB));
        for page in pages() {
            rig.host().write(page, true).await.unwrap();
        }
        scrub(&rig).await;
        rig.restart().await;
        let strips_read = || {
            let mut strips: Vec<_> = disk.read_offsets.replace(Some(Vec::new())).unwrap_or_default();
            strips.dedup_by_key(|offset| *offset / (256 * KIB));
            strips
        };
        // The first read also fetches the bands' stamps, which stay.
        rig.host().read(pages().next_back().unwrap()).await.unwrap();
        strips_read();
        for page in pages().take(80) {
            rig.host().read(page).await.unwrap();
            let strips = strips_read();
            assert!(strips.len() == 2 && strips[0].abs_diff(strips[1]) <= 121 * MIB, "{strips:?}");
        }
        for page in pages().take(10) {
            rig.host().write(page, true).await.unwrap();
        }
        assert_eq!(strips_read().len(), 0);
    });
}

#[test]
fn a_page_without_a_good_copy_is_named_and_refused_until_it_is_written() {
    for (raid, disks, thin) in [("raid0", 2, false), ("raid0", 1, true), ("raid1", 2, true), ("raid5", 3, false)] {
        let rig = rig(raid, disks, 1);
        rig.run(async move |rig| {
            rig.about("setThin", json!({"thin": thin})).await.unwrap();
            fill(&rig, PAGE).await;
            let places = homes(&rig, MIB).await;
            rig.restart().await;
            // Where nothing else is written, parity is the same as the data.
            rig.hdds.iter().filter(|path| raid != "raid0" || **path == places[0].0).for_each(|path| {
                let disk = rig.world.disk(path);
                if raid != "raid5" || *path == places[0].0 || disk.peek(places[0].1, 8) != [0xa5; 8] {
                    disk.rot(places[0].1 + 9);
                }
            });
            assert!(rig.host().read(MIB + 2048..MIB + 2560).await.is_err(), "{raid}");
            assert_eq!(damage(&rig).await, lost_page(), "{raid}");
            assert_ne!(checksum_errors(&rig).await.iter().sum::<u64>(), 0);
            // It lies in this write's mark.
            rig.host().write(PAGE.end..PAGE.end + 512, true).await.unwrap();
        });
        rig.crash(true);
        rig.run(async move |rig| {
            rig.start().await.unwrap();
            pause(5).await;
            assert!(rig.host().read(PAGE).await.is_err(), "{raid}");
            assert_eq!(scrub(&rig).await["lostBytes"], 4 * KIB, "{raid}");
            rig.host().write(PAGE, true).await.unwrap();
            assert_eq!(damage(&rig).await, json!([]), "{raid}");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn raid0_names_a_bad_sector_and_forgets_it_once_it_reads_again() {
    rig("raid0", 2, 1).run(async |rig| {
        fill(&rig, 0..2 * MIB).await;
        let (path, offset) = homes(&rig, MIB).await.remove(0);
        rig.world.disk(&path).unreadable.replace(offset..offset + 512);
        assert!(rig.host().read(0..2 * MIB).await.is_err());
        assert_eq!(damage(&rig).await, lost_page());
        rig.world.disk(&path).heal();
        assert_eq!(scrub(&rig).await["lostBytes"], 0);
    });
}

#[test]
fn a_rebuild_does_not_copy_rot() {
    for (raid, disks) in [("raid1", 3), ("raid6", 5)] {
        rig(raid, disks, 1).run(async |rig| {
            fill(&rig, 0..3 * MIB).await;
            let (path, offset) = homes(&rig, MIB).await.remove(0);
            rig.restart().await;
            rig.world.disk(&path).rot(offset);
            let other = rig.hdds.iter().find(|other| **other != path).unwrap();
            rig.world.disk(other).present.set(false);
            rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
            rig.world.add_disk(other, 40 * MIB, 512);
            rig.replace(other, other).await.unwrap();
            await_rebuild(&rig).await;
            assert_eq!(scrub(&rig).await["repairedBytes"], 0);
        });
    }
}

#[test]
fn a_crash_does_not_excuse_rot_where_there_is_a_good_copy_or_nothing_was_overwritten() {
    for (raid, disks, overwrites) in [("raid0", 1, false), ("raid1", 2, true), ("raid5", 3, true)] {
        let rig = rig(raid, disks, 1);
        let (path, offset) = rig.run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            let place = homes(&rig, MIB).await.remove(0);
            if overwrites {
                rig.host().write(PAGE.end..PAGE.end + 4 * KIB, true).await.unwrap();
            }
            place
        });
        rig.crash(true);
        rig.world.disk(&path).rot(offset);
        rig.run(async move |rig| {
            rig.start().await.unwrap();
            pause(5).await;
            assert_eq!(rig.host().read_everything().await.is_ok(), overwrites, "{raid}");
        });
    }
}

/// It has had a checkpoint, and its log has later changes.
fn stopped_thin_pool(raid: &'static str, disks: usize) -> Rc<Rig> {
    let rig = Rig::with_raid(&World::new(1), raid, &vec![(24 * MIB, 512); disks], &[], Some(4 * MIB));
    rig.run(async |rig| {
        rig.about("setThin", json!({"thin": true})).await.unwrap();
        fill(&rig, PAGE).await;
        scrub(&rig).await;
        fill(&rig, 0..4 * KIB).await;
        rig.stop().await;
    });
    rig
}

#[test]
fn any_one_page_of_metadata_is_healed_from_its_second_copy_on_raid0() {
    let disk = stopped_thin_pool("raid0", 1).world.disk("hdd0");
    let is_in_use = |page: &u64| {
        let content = disk.peek(*page, 4096);
        *page < 4 * MIB || (table::checks_itself(&content) && content[48..].iter().any(|byte| *byte != 0))
    };
    let (pages, mut repaired): (Vec<_>, _) =
        (disk.written_pages(0..u64::MAX).into_iter().filter(is_in_use).collect(), 0);
    for (page, is_unreadable) in pages.into_iter().flat_map(|page| [(page, false), (page, true)]) {
        repaired += stopped_thin_pool("raid0", 1).run(async move |rig| {
            let disk = rig.world.disk("hdd0");
            if is_unreadable {
                *disk.unreadable.borrow_mut() = page..page + 512
            } else {
                disk.rot(page + 300)
            }
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
            assert_eq!(scrub(&rig).await["lostBytes"], 0);
            let repaired = rig.pool_status().await["repairedMetadataPages"].as_u64().unwrap();
            rig.stop().await;
            assert_eq!(rig.ok(json!({"command": "inspectPool", "paths": ["hdd0"]})).await["weakPages"], 0, "at {page}");
            repaired.min(1)
        });
    }
    assert!(
        repaired >= 2 * 2 * 6,
        "a strip map, checksums, a directory, a leaf, stamps and the log, but only {repaired} repairs"
    );
}

#[test]
fn a_disk_that_loses_every_write_for_a_while_is_found_out() {
    for (raid, disks) in [("raid0", 1), ("raid1", 2), ("raid5", 3)] {
        for victim in 0..disks {
            stopped_thin_pool(raid, disks).run(async move |rig| {
                rig.start().await.unwrap();
                scrub(&rig).await;
                let (disk, before) = (rig.world.disk(&rig.hdds[victim]), rig.world.disk(&rig.hdds[victim]).take_copy());
                fill(&rig, PAGE).await;
                let data = homes(&rig, MIB).await.remove(0).1;
                scrub(&rig).await;
                rig.stop().await;
                // Both copies of the checksums are among them. RAID 0 has its data, and must not call that wrong.
                let is_checksums = |page: u64| {
                    table::Header::decode(hotblock_format::PoolId(Rig::POOL), &before.page(page))
                        .is_some_and(|(header, _)| matches!(header.id, table::PageId::Checksums(_)))
                };
                for page in disk.written_pages(rig.data_offset()..u64::MAX) {
                    if is_checksums(page) || (page == data && raid != "raid0") {
                        disk.poke(page, &before.page(page));
                    }
                }
                rig.start().await.unwrap();
                rig.host().read_everything().await.unwrap();
            });
        }
    }
}

#[test]
fn inspecting_a_stopped_pool_changes_nothing_and_finds_a_lost_leaf() {
    stopped_thin_pool("raid0", 1).run(async |rig| {
        let (inspect, disk, steps) =
            (json!({"command": "inspectPool", "paths": ["hdd0"]}), rig.world.disk("hdd0"), rig.world.steps());
        let report = rig.ok(inspect.clone()).await;
        assert!(
            report["faults"] == json!([]) && report["mappedBytes"] == 2 * MIB && rig.world.steps() == steps,
            "{report}"
        );
        let is_leaf = |page: &u64| {
            table::Header::decode(hotblock_format::PoolId(Rig::POOL), &disk.peek(*page, 4096))
                .is_some_and(|(header, _)| header.id == table::PageId::Map(1))
        };
        disk.written_pages(0..u64::MAX).into_iter().filter(is_leaf).for_each(|page| disk.rot(page));
        let report = rig.ok(inspect.clone()).await;
        assert!(
            report["faults"][0] == "Both copies of leaf 0 of vd are damaged." && report["leakedBytes"] == 2 * MIB,
            "{report}"
        );
        rig.start().await.unwrap();
        assert!(rig.host().read(PAGE).await.is_err());
        assert_eq!(damage(&rig).await[0]["lengthBytes"], 4 * MIB);
        assert!(rig.command(inspect).await.unwrap_err().starts_with("disk-in-use"));
    });
}
