//! Thin virtual disks, and pools that are full.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{AllocationRun, ErrorKind, GIB, KIB, MIB};
use hotblock_engine::Request;
use hotblock_rt::{now, sleep};
use hotblock_sim::{Rig, Site, World};
use serde_json::json;

use crate::fixture::pause;

/// Virtual disk 0 has 4 MiB of its own, and 1 is thin.
pub fn site(raid: &'static str, disks: usize) -> Rc<Site> {
    let site = Site::new(&World::new(1));
    site.world.add_disk("ssd1", 96 * MIB, 512);
    site.run(async move |site| {
        site.create_pool(0, raid, disks, 32 * MIB).await;
        site.create_disk(0, 0, 4 * MIB, false).await.unwrap();
        site.create_disk(1, 0, 1024 * GIB, true).await.unwrap();
    });
    site
}

pub async fn cache_in_write_back(site: &Site) {
    let settings = json!({"ioType": "file-system", "mode": "write-back", "writeBackBytesPerSecond": 64 * KIB});
    site.on_disk(
        1,
        "setCache",
        "virtualDisk",
        json!({"settings": settings, "ssds": Rig::refs(&["ssd1"]), "wipe": false}),
    )
    .await
    .unwrap();
}

/// Writes at the start of each GiB until the pool is full, and returns how often.
pub async fn fill_up(site: &Site, disk: usize, bytes: u64) -> u64 {
    for count in 0.. {
        if let Err(error) = site.host(disk).write(count * GIB..count * GIB + bytes, true).await {
            assert_eq!(error.kind, ErrorKind::NotEnoughSpace, "{error}");
            return count;
        }
    }
    unreachable!()
}

async fn free_bytes(site: &Site) -> u64 {
    site.pool_status(0).await["freeBytes"].as_u64().unwrap()
}

async fn used_bytes(site: &Site, disk: usize) -> u64 {
    site.summary_of(disk, 0).await["usedBytes"].as_u64().unwrap()
}

#[test]
fn a_full_pool_fails_only_the_writes_that_need_space() {
    site("raid1", 2).run(async |site| {
        let (free, count) = (free_bytes(&site).await, fill_up(&site, 1, 4 * KIB).await);
        assert_eq!((count * MIB, used_bytes(&site, 1).await, free_bytes(&site).await), (free, free, 0));
        site.host(0).write(0..4 * MIB, true).await.unwrap();
        site.host(1).write(512 * KIB..MIB, true).await.unwrap();
        assert!(site.create_disk(2, 0, MIB, false).await.unwrap_err().starts_with("not-enough-space"));
        let thick = json!({"thin": false});
        assert!(site.on_disk(1, "setThin", "virtualDisk", thick).await.unwrap_err().starts_with("not-enough-space"));

        site.host(1).zero(0..MIB, false).await.unwrap();
        site.host(1).zero(GIB..GIB + 256 * KIB, false).await.unwrap();
        assert_eq!(free_bytes(&site).await, 2 * MIB);
        site.host(1).write(count * GIB + 256 * KIB..count * GIB + 260 * KIB, true).await.unwrap();
        site.host(1).read(count * GIB..count * GIB + MIB).await.unwrap();
        site.host(1).read_everything().await.unwrap();
        site.delete_disk(1).await.unwrap();
        assert_eq!(free_bytes(&site).await, free);
        site.verify(0).await;
    });
}

#[test]
fn holes_are_told_also_after_a_start() {
    site("raid0", 1).run(async |site| {
        site.host(1).write(GIB + 256 * KIB..GIB + 260 * KIB, true).await.unwrap();
        site.stop().await;
        site.start().await.unwrap();
        let (mut runs, mut offset) = (Vec::<(bool, u64)>::new(), 0);
        while offset < 2 * GIB {
            let mut run = AllocationRun::default();
            site.host(1).serve(Request::Map { offset, bytes: 2 * GIB - offset, into: &mut run }, false).await.unwrap();
            offset += run.bytes;
            runs.pop_if(|last| last.0 == run.is_hole);
            runs.push((run.is_hole, offset));
        }
        assert_eq!(runs, [(true, GIB + 256 * KIB), (false, GIB + 512 * KIB), (true, 2 * GIB)]);
    });
}

#[test]
fn discards_reach_ssds_and_spare_what_parity_needs() {
    for (raid, disks) in [("raid0", 2), ("raid1", 2), ("raid5", 4)] {
        site(raid, disks).run(async move |site| {
            let trimmed_bytes = || {
                site.paths.borrow()[0].iter().map(|path| site.world.disk(path).totals.get().trimmed_bytes).sum::<u64>()
            };
            site.host(1).write(0..6 * MIB, true).await.unwrap();
            site.host(1).zero(256 * KIB..5 * MIB, false).await.unwrap();
            pause(5).await;
            assert!(trimmed_bytes() >= 4 * MIB, "{raid}: {}", trimmed_bytes());
            site.world.disk("hdda0").present.set(raid == "raid0");
            site.host(1).read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_cache_takes_no_more_than_the_pool_can_and_gives_back_what_was_discarded() {
    site("raid0", 1).run(async |site| {
        cache_in_write_back(&site).await;
        let free = free_bytes(&site).await;
        let count = fill_up(&site, 1, 64 * KIB).await;
        assert_eq!(count * MIB, free);
        for start in (4..count).map(|number| number * GIB) {
            site.host(1).zero(start..start + MIB, false).await.unwrap();
        }
        pause(10).await;
        assert_eq!((used_bytes(&site, 1).await, free_bytes(&site).await), (4 * MIB, free - 4 * MIB));
        site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
        site.host(1).read_everything().await.unwrap();
    });
}

#[test]
fn a_disk_becomes_thin_in_a_full_pool_and_thick_again() {
    site("raid0", 1).run(async |site| {
        site.host(0).write(MIB..MIB + 512, true).await.unwrap();
        fill_up(&site, 1, 4 * KIB).await;
        for (thin, used, free) in [(true, MIB, 3 * MIB), (false, 4 * MIB, 0)] {
            site.on_disk(0, "setThin", "virtualDisk", json!({"thin": thin})).await.unwrap();
            pause(5).await;
            assert_eq!((used_bytes(&site, 0).await, free_bytes(&site).await), (used, free));
        }
        site.host(0).read(0..4 * MIB).await.unwrap();
        site.host(0).write(0..4 * MIB, true).await.unwrap();
        site.verify(0).await;
    });
}

#[test]
fn chunks_lie_in_a_row_in_whatever_order_they_were_written() {
    let site = Site::new(&World::new(1));
    site.run(async |site| {
        site.create_pool(0, "raid0", 1, 2 * GIB).await;
        for disk in [0, 1] {
            site.create_disk(disk, 0, GIB, true).await.unwrap();
        }
        for (disk, chunk) in (0..40).map(|step| (step as usize % 2, step / 2 * 7 % 20)) {
            site.host(disk).write(chunk * MIB..chunk * MIB + 512, false).await.unwrap();
        }
        let mut places = Vec::new();
        for chunk in [0, 9, 19] {
            let sector = site.host(0).read(chunk * MIB..chunk * MIB + 512).await.unwrap();
            places.push(site.world.disk("hdda0").find(&sector)[0] - chunk * MIB);
        }
        assert!(places.iter().all(|place| place.abs_diff(places[0]) <= 256 * KIB), "{places:?}");
    });
}

#[test]
fn a_busy_cache_keeps_its_allowance_and_so_never_waits_for_it_again() {
    let site = Site::new(&World::new(1));
    site.world.add_disk("ssd1", 96 * MIB, 512);
    site.run(async |site| {
        site.create_pool(0, "raid0", 1, GIB).await;
        site.create_disk(1, 0, 1024 * GIB, true).await.unwrap();
        cache_in_write_back(&site).await;
        site.host(1).write(0..MIB, true).await.unwrap();
        for chunk in 1..40 {
            let began = now();
            site.host(1).write(chunk * MIB..chunk * MIB + 64 * KIB, true).await.unwrap();
            assert!(now() - began < Duration::from_millis(3), "{:?} for chunk {chunk}", now() - began);
            sleep(Duration::from_millis(200)).await;
        }
    });
}
