//! Virtual disks on another loop than their pool's, and handovers between loops.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, GIB, KIB, MIB};
use hotblock_rt::{join, now, sleep};
use hotblock_sim::{Rig, Site, World};
use serde_json::{Value, json};

use crate::fixture::pause;
use crate::thin::{cache_in_write_back, fill_up};

/// Far longer than a write to an SSD.
const SLOW_WAKE: Duration = Duration::from_millis(10);

/// Virtual disk 1 is thin, has a write-back cache, and is on loop 1. Its pool is on loop 0.
fn far_site(raid: &'static str, disks: usize, disk_bytes: u64) -> Rc<Site> {
    let site = Site::new(&World::new(1));
    site.world.wake_delays.set(&[SLOW_WAKE]);
    site.world.add_disk("ssd1", 96 * MIB, 512);
    site.run(async move |site| {
        site.create_pool(0, raid, disks, disk_bytes).await;
        site.create_disk(1, 0, 1024 * GIB, true).await.unwrap();
        site.hand_over(1).await.unwrap();
        cache_in_write_back(&site).await;
    });
    site
}

async fn statistics(site: &Site) -> Value {
    site.on_disk(1, "statistics", "virtualDisk", json!({})).await.unwrap()
}

async fn free_bytes(site: &Site) -> u64 {
    site.pool_status(0).await["freeBytes"].as_u64().unwrap()
}

/// Writes to new chunks and to known ones, through several reviews. All lie in one region of the dirty map, whose first
/// write waits for the pool's label on any loop.
async fn assert_writes_never_wait(site: &Site) {
    site.host(1).write(0..64 * KIB, true).await.unwrap();
    for step in 0..300 {
        let (start, began) = (step % 200 * 17 * MIB + step / 200 * 64 * KIB, now());
        site.host(1).write(start..start + 64 * KIB, true).await.unwrap();
        assert!(now() - began < SLOW_WAKE, "{:?} for write {step}", now() - began);
        sleep(Duration::from_millis(step % 2 * 60)).await;
    }
}

#[test]
fn absorbed_writes_of_a_thin_disk_do_not_wait_for_the_pools_loop() {
    far_site("raid0", 1, 4 * GIB).run(async |site| assert_writes_never_wait(&site).await);
}

#[test]
fn nor_do_those_of_a_clone() {
    let site = Site::new(&World::new(1));
    site.world.wake_delays.set(&[SLOW_WAKE]);
    site.world.add_disk("ssd1", 96 * MIB, 512);
    site.run(async |site| {
        site.create_pool(0, "raid0", 1, 4 * GIB).await;
        site.create_disk(0, 0, 1024 * GIB, true).await.unwrap();
        site.take_snapshot(&[0], 1).await.unwrap();
        site.clone_disk(1, 0, 1, 1024 * GIB, true).await.unwrap();
        site.hand_over(1).await.unwrap();
        cache_in_write_back(&site).await;
        assert_writes_never_wait(&site).await;
        site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
        site.host(1).read_everything().await.unwrap();
    });
}

#[test]
fn a_cache_takes_no_more_than_a_pool_on_another_loop_can_and_gives_its_credit_back() {
    far_site("raid0", 1, 256 * MIB).run(async |site| {
        let free = free_bytes(&site).await;
        let count = fill_up(&site, 1, 64 * KIB).await;
        assert!(count * MIB <= free && count * MIB > free - 8 * MIB, "{count} chunks of {free} bytes");
        site.on_disk(1, "writeBack", "virtualDisk", json!({})).await.unwrap();
        for start in (4..count).map(|number| number * GIB) {
            site.host(1).zero(start..start + MIB, false).await.unwrap();
        }
        pause(15).await;
        assert!(free_bytes(&site).await >= free - 6 * MIB, "{} of {free}", free_bytes(&site).await);
        site.host(1).read_everything().await.unwrap();
        site.verify(0).await;
    });
}

#[test]
fn dirty_data_on_credit_can_be_written_back_after_a_crash_and_a_neighbour_that_takes_the_rest() {
    let site = far_site("raid0", 1, 512 * MIB);
    site.run(async |site| {
        for start in (0..30).map(|number| number * 2 * MIB) {
            site.host(1).write(start..start + 64 * KIB, true).await.unwrap();
        }
    });
    site.crash(true);
    site.run(async |site| {
        site.open_pools().await.unwrap();
        site.create_disk(2, 0, 1024 * GIB, true).await.unwrap();
        fill_up(&site, 2, 4 * KIB).await;
        site.open(1, json!({"pool": Site::pool_id(0)}), 1).await.unwrap();
        assert!(statistics(&site).await["dirtyBytes"].as_u64().unwrap() > MIB);
        site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
        site.host(1).read_everything().await.unwrap();
    });
}

#[test]
fn a_write_through_cache_spares_a_pool_on_another_loop_the_read_of_old_data() {
    let read_bytes = [false, true].map(|is_far| {
        let rig = Rig::with_raid(&World::new(1), "raid5", &[(32 * MIB, 512); 7], &[(32 * MIB, 512)], Some(8 * MIB));
        rig.run(async move |rig| {
            rig.stop().await;
            rig.is_far.set(is_far);
            rig.start().await.unwrap();
            rig.host().write(0..4 * MIB, true).await.unwrap();
            rig.set_cache(crate::fixture::settings("write-through", false), &["ssd0"]).await.unwrap();
            crate::fixture::missed(&rig, 0..MIB).await;
            let total = || rig.hdds.iter().map(|path| rig.world.disk(path).totals.get().read_bytes).sum::<u64>();
            let read_for = async |start: u64| {
                let before = total();
                rig.host().write(start..start + 8 * KIB, true).await.unwrap();
                total() - before
            };
            // These have their ranges marked.
            read_for(1536 * KIB).await;
            read_for(8 * KIB).await;
            (read_for(MIB).await, read_for(0).await)
        })
    });
    assert_eq!(read_bytes, [(16 * KIB, 8 * KIB); 2]);
}

#[test]
fn a_handover_keeps_the_handle_the_cache_and_the_statistics_and_commands_follow_it() {
    far_site("raid0", 1, GIB).run(async |site| {
        site.host(1).write(0..2 * MIB, false).await.unwrap();
        site.host(1).read(0..MIB).await.unwrap();
        let (status, before) = (site.status_of(1).await, statistics(&site).await);
        let ask = json!({"command": "statistics", "virtualDisk": Site::disk_id(1)});
        let (handed, meanwhile) = join(site.hand_over(1), site.command(1, ask)).await;
        assert_eq!(handed.unwrap()["handle"], status["handle"]);
        for field in ["readRequests", "writeRequests", "readHitBytes", "cachedBytes", "readLatency", "writeLatency"] {
            assert_eq!(meanwhile.as_ref().unwrap()[field], before[field], "{field}");
        }
        assert_eq!(site.command(1, json!({"command": "status"})).await.unwrap()["virtualDisks"], json!([]));
        site.host(1).read_everything().await.unwrap();
        assert_eq!(statistics(&site).await["backingReadBytes"], before["backingReadBytes"]);
    });
}

#[test]
fn a_handover_is_refused_while_the_virtual_disk_is_in_use_or_could_lose_a_write() {
    far_site("raid0", 1, GIB).run(async |site| {
        let refusal = async || site.hand_over(1).await.unwrap_err();
        site.host(1).write(0..2 * MIB, false).await.unwrap();
        let drain = site.on_disk(1, "writeBack", "virtualDisk", json!({}));
        assert!(join(drain, refusal()).await.1.contains("a command is using it"));

        site.take_snapshot(&[1], 1).await.unwrap();
        let view = site.on_disk(1, "openSnapshot", "virtualDisk", json!({"snapshot": Site::snapshot_id(1)})).await;
        assert!(refusal().await.contains("is being read"));
        site.command(1, json!({"command": "closeView", "handle": view.unwrap()["handle"]})).await.unwrap();

        let without_ssds = json!({"command": "handOverVirtualDisk", "id": Site::disk_id(1), "ssds": []});
        assert!(site.command(0, without_ssds).await.unwrap_err().contains("its cache is not whole"));

        site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
        site.host(1).write(0..MIB, false).await.unwrap();
        site.world.disk("hdda0").present.set(false);
        refusal().await;
        assert_eq!(site.host(1).flush().await.map_err(|error| error.kind == ErrorKind::Internal), Err(false));
        assert!(!site.status_of(1).await.is_null());
    });
}

#[test]
fn a_pool_that_closes_at_any_moment_of_a_handover_leaves_nothing_open_and_loses_nothing() {
    for millis in (0..400).step_by(7) {
        let site = far_site("raid0", 1, 64 * MIB);
        site.run(async move |site| {
            site.host(1).write(0..256 * KIB, true).await.unwrap();
            let close = async {
                sleep(Duration::from_millis(millis)).await;
                site.on_pool(0, "closePool", "id", json!({})).await.unwrap();
                for engine in [0, 1] {
                    let status = site.command(engine, json!({"command": "status"})).await.unwrap();
                    assert!(status["virtualDisks"] == json!([]) && status["loading"] == json!([]), "at {millis} ms");
                }
            };
            let _ = join(site.hand_over(1), close).await;
            site.start().await.unwrap();
            site.host(1).read_everything().await.unwrap();
        });
    }
}

#[test]
fn an_opening_in_a_full_pool_promises_all_dirty_data_that_the_allowance_covers() {
    let site = far_site("raid0", 1, 256 * MIB);
    site.run(async |site| {
        for start in (0..120).map(|number| number * 2 * MIB) {
            site.host(1).write(start..start + 64 * KIB, true).await.unwrap();
        }
        // The reviews lower the allowance to what is used.
        pause(8).await;
        site.create_disk(2, 0, 1024 * GIB, true).await.unwrap();
        fill_up(&site, 2, 4 * KIB).await;
        let used_bytes = site.summary_of(1, 0).await["usedBytes"].take();
        site.stop().await;
        site.open_pools().await.unwrap();
        for disk in [1, 2] {
            site.open(disk, json!({"pool": Site::pool_id(0)}), 1).await.unwrap();
        }
        assert_eq!(site.summary_of(1, 0).await["usedBytes"], used_bytes);
        pause(8).await;
        fill_up(&site, 2, 4 * KIB).await;
        site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
        site.host(1).read_everything().await.unwrap();
    });
}
