//! The simulator notices each barrier that is taken out. Random crashes need most of them soon, and the rest have a script.

use std::panic::catch_unwind;
use std::rc::Rc;

use hotblock_block::Barrier::{self, *};
use hotblock_block::{GIB, KIB, MIB};
use hotblock_format::table::ENTRIES;
use hotblock_sim::{Campaign, Pools, Rig, Site, Snapshots, World};
use serde_json::json;

use crate::fixture::*;
use crate::thin::{cache_in_write_back, fill_up};

const SEEDS: u64 = 200;

/// Returns the first seed that breaks the promise without the barrier.
fn missed_at(barrier: Barrier, trial: fn(u64)) -> u64 {
    Barrier::omit(Some(barrier));
    let breaks_promise = |seed: &u64| {
        let message = catch_unwind(|| trial(*seed)).err().and_then(|panic| panic.downcast::<String>().ok());
        message.is_some_and(|message| message.contains("wrong data") || message.contains("lost data"))
    };
    let seed = (0..SEEDS).find(breaks_promise);
    Barrier::omit(None);
    println!("without {barrier:?}: {seed:?}");
    seed.unwrap_or_else(|| panic!("{barrier:?} is not missed"))
}

fn assert_needs(barrier: Barrier, script: fn(u64)) {
    (0..=missed_at(barrier, script)).for_each(script);
}

/// A virtual disk may stay offline, but never serves wrong data.
fn crash_and_check(rig: &Rc<Rig>) {
    rig.crash(true);
    for disk in rig.hdds.iter().map(|path| rig.world.disk(path)) {
        disk.heal();
        disk.stall(false);
    }
    rig.run(async |rig| {
        if rig.start().await.unwrap()["state"] != "offline" {
            rig.host().read_everything().await.expect("lost data");
            // There may be no cache.
            let _ = tell(&rig, "removeCache").await;
            rig.host().read_everything().await.expect("lost data");
        }
    });
}

fn pool(seed: u64, raid: &'static str, disks: usize) -> Rc<Rig> {
    Rig::with_raid(&World::new(seed), raid, &vec![(24 * MIB, 512); disks], &[(32 * MIB, 512)], Some(4 * MIB))
}

#[test]
fn random_crashes_miss_those_of_the_cache() {
    let of_labels = [Label, PoolData, PoolLog, PoolMark];
    let of_journals = [SlotData, Journal, WriteLog, LogCheck, LoadMark, Shadow, Mark, Reuse];
    let of_hard_disks = [BeforeWriteBack, AfterWriteBack, Supersede, HostFlush];
    for barrier in [&of_labels[..], &of_journals, &of_hard_disks].concat() {
        missed_at(barrier, |seed| Campaign::new(seed).run(100));
    }
}

#[test]
fn random_crashes_miss_that_of_a_shared_ssd() {
    missed_at(GrainTable, crate::shared::crashes::durable_writes_on_new_grains);
}

#[test]
fn random_crashes_miss_those_of_raid() {
    for barrier in [Intent, ParityLog, Rebuilt] {
        missed_at(barrier, |seed| Campaign::on_raid(seed).run(100));
    }
}

#[test]
fn random_crashes_miss_that_of_cleared_strips() {
    missed_at(Cleared, |seed| Pools::new(seed).run(30));
}

#[test]
fn random_crashes_miss_those_of_snapshots() {
    for barrier in [Snapshot, EarlierEra, Vacated, Merged, RolledBack] {
        missed_at(barrier, |seed| Snapshots::new(seed).run(30));
    }
}

#[test]
fn a_lone_write_is_in_the_log_before_its_data_is_overwritten() {
    assert_needs(LoneWrite, |seed| {
        let site = crate::snapshots::site(seed, false);
        site.run(async |site| {
            site.take_snapshot(&[1], 1).await.unwrap();
            for page in [0, 2, 4, 6, 6] {
                site.host(1).write(page * 4 * KIB..(page + 1) * 4 * KIB, true).await.unwrap();
            }
        });
        site.crash(true);
        site.run(async |site| {
            site.start().await.expect("lost data");
            site.host(1).read_everything().await.expect("lost data");
        });
    });
}

#[test]
fn a_freed_page_of_a_heap_is_not_written_before_the_log_knows() {
    assert_needs(HeapReuse, |seed| {
        let site = crate::snapshots::site(seed, true);
        site.run(async |site| {
            site.take_snapshot(&[1], 1).await.unwrap();
            site.host(1).write(0..MIB, true).await.unwrap();
            let free_bytes = site.pool_status(0).await["freeBytes"].as_u64().unwrap();
            site.create_disk(2, 0, free_bytes, false).await.unwrap();
            site.host(1).write(0..4 * KIB, true).await.unwrap();
            site.host(1).zero(0..8 * KIB, false).await.unwrap();
            site.host(1).write(2 * MIB..2 * MIB + 8 * KIB, false).await.unwrap();
        });
        site.crash(false);
        site.run(async |site| {
            site.start().await.expect("lost data");
            site.host(1).read_everything().await.expect("lost data");
        });
    });
}

#[test]
fn a_mark_stays_until_the_hard_disks_are_flushed() {
    assert_needs(Unmark, |seed| {
        let rig = pool(seed, "raid0", 1);
        rig.run(async |rig| {
            write(&rig, 0..MIB).await;
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            rig.host().write(0..64 * KIB, false).await.unwrap();
            rig.world.disk("hdd0").stall(true);
            pause(12).await;
        });
        crash_and_check(&rig);
    });
}

#[test]
fn the_label_knows_of_dirty_data_before_a_flush_ends() {
    assert_needs(Record, |seed| {
        let rig = pool(seed, "raid0", 1);
        rig.run(async |rig| {
            rig.set_cache(settings("write-back", false), &["ssd0"]).await.unwrap();
            write(&rig, 0..64 * KIB).await;
        });
        rig.world.disk("ssd0").present.set(false);
        crash_and_check(&rig);
    });
}

#[test]
fn a_disk_that_missed_a_write_is_recorded_as_out() {
    assert_needs(Ejection, |seed| {
        let rig = pool(seed, "raid1", 2);
        rig.run(async move |rig| {
            write(&rig, 0..MIB).await;
            rig.world.disk(&rig.hdds[seed as usize % 2]).present.set(false);
            rig.host().write(0..64 * KIB, true).await.unwrap();
        });
        crash_and_check(&rig);
    });
}

#[test]
fn a_parity_log_keeps_what_is_not_durable_in_place() {
    assert_needs(LogReuse, |seed| {
        let rig = pool(seed, "raid5", 3);
        rig.run(async |rig| {
            // The first writes skip the log.
            write(&rig, 0..2 * MIB).await;
            write(&rig, 0..2 * MIB).await;
        });
        rig.world.cut_after(1 + seed);
        // These fill more than a half of the log.
        rig.try_run(async |rig| {
            for start in (0..12).map(|number| number % 2 * MIB) {
                rig.host().write(start..start + MIB, true).await.unwrap();
            }
        });
        crash_and_check(&rig);
    });
}

/// Virtual disk 1 is thin, and has one page.
fn thin_site(seed: u64, raid: &'static str, disks: usize) -> Rc<Site> {
    let site = Site::new(&World::new(seed));
    site.world.add_disk("ssd1", 32 * MIB, 512);
    site.run(async move |site| {
        site.create_pool(0, raid, disks, 48 * MIB).await;
        site.create_disk(1, 0, 100 * GIB, true).await.unwrap();
        write_page(&site, 0, true).await;
    });
    site
}

/// New data must not find a place that is taken.
fn crash_write_and_check(site: &Rc<Site>) {
    site.crash(true);
    site.run(async |site| {
        site.start().await.expect("lost data");
        write_page(&site, GIB / MIB, true).await;
        site.host(1).read_everything().await.expect("lost data");
    });
}

async fn checkpoint(site: &Site) {
    site.on_pool(0, "scrubPool", "id", json!({})).await.unwrap();
}

fn cut_a_checkpoint_and_check(site: &Rc<Site>, steps: u64) {
    site.world.cut_after(steps);
    site.try_run(async |site| checkpoint(&site).await);
    crash_write_and_check(site);
}

async fn write_page(site: &Site, chunk: u64, is_durable: bool) {
    site.host(1).write(chunk * MIB..chunk * MIB + 4 * KIB, is_durable).await.unwrap();
}

#[test]
fn the_log_has_a_change_before_its_page_does() {
    assert_needs(LogFirst, |seed| {
        let site = thin_site(seed, "raid0", 1);
        site.run(async |site| write_page(&site, 200, false).await);
        cut_a_checkpoint_and_check(&site, 1 + seed % 20);
    });
}

#[test]
fn the_copies_of_a_page_are_never_torn_together() {
    assert_needs(PageCopy, |seed| {
        let site = thin_site(seed, "raid0", 1);
        site.run(async |site| {
            for leaf in 0..12 {
                write_page(&site, leaf * ENTRIES, true).await;
            }
            checkpoint(&site).await;
            // Leaves that are not adjacent are torn separately.
            for (leaf, entry) in (0..12).step_by(2).flat_map(|leaf| [(leaf, 100), (leaf, 200)]) {
                write_page(&site, leaf * ENTRIES + entry, true).await;
            }
        });
        cut_a_checkpoint_and_check(&site, 1 + seed % 30);
    });
}

#[test]
fn a_flush_covers_the_rows_that_skipped_the_parity_log() {
    assert_needs(FreshRows, |seed| {
        let site = thin_site(seed, "raid5", 6);
        site.run(async |site| site.host(1).write(MIB..4 * MIB, true).await.unwrap());
        crash_write_and_check(&site);
    });
}

#[test]
fn a_moved_disk_is_durable_before_the_original_lets_go() {
    assert_needs(Moved, |seed| {
        let site = thin_site(seed, "raid0", 1);
        site.run(async |site| {
            site.create_pool(1, "raid0", 1, 24 * MIB).await;
            site.on_disk(1, "moveVirtualDisk", "id", json!({"pool": Site::pool_id(1)})).await.unwrap();
        });
        crash_write_and_check(&site);
    });
}

#[test]
fn dirty_data_keeps_its_room_while_its_ssd_is_away() {
    assert_needs(Allowance, |seed| {
        let site = thin_site(seed, "raid0", 1);
        site.run(async |site| {
            cache_in_write_back(&site).await;
            site.create_disk(2, 0, 100 * GIB, true).await.unwrap();
            for start in (1..8).map(|number| number * GIB) {
                site.host(1).write(start..start + 256 * KIB, true).await.unwrap();
            }
        });
        site.crash(true);
        site.run(async |site| {
            site.world.disk("ssd1").present.set(false);
            assert!(site.start().await.is_err());
            pause(30).await;
            site.open(2, json!({"pool": Site::pool_id(0)}), 0).await.unwrap();
            fill_up(&site, 2, 4 * KIB).await;
            site.stop().await;
            site.world.disk("ssd1").present.set(true);
            site.start().await.expect("lost data");
            site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.expect("lost data");
            site.host(1).read_everything().await.expect("lost data");
        });
    });
}
