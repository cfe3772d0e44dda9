//! Snapshots and clones: what they cost, and what they refuse. `crashes` has what they hold.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, GIB, KIB, MIB, Pages};
use hotblock_engine::Request;
use hotblock_rt::{join, now, sleep};
use hotblock_sim::{Site, World};
use serde_json::json;

use crate::fixture::pause;
use crate::thin::{cache_in_write_back, fill_up};

const SIZE: u64 = 8 * MIB;

/// Virtual disk 1 has data all over.
pub fn site(seed: u64, thin: bool) -> Rc<Site> {
    let site = Site::new(&World::new(seed));
    site.world.add_disk("ssd1", 96 * MIB, 512);
    site.run(async move |site| {
        site.create_pool(0, "raid0", 1, 64 * MIB).await;
        site.create_disk(1, 0, SIZE, thin).await.unwrap();
        site.host(1).write(0..SIZE, true).await.unwrap();
    });
    site
}

async fn write_pages(site: &Site, disk: usize, pages: impl IntoIterator<Item = u64>) {
    for page in pages {
        site.host(disk).write(page * 4 * KIB..(page + 1) * 4 * KIB, false).await.unwrap();
    }
    site.host(disk).flush().await.unwrap();
}

/// Takes it, and returns what it must hold.
pub async fn snapshot(site: &Site, number: u64) -> Pages {
    let data = site.host(1).read(0..SIZE).await.unwrap();
    site.take_snapshot(&[1], number).await.map(|_| data).unwrap()
}

pub async fn assert_holds(site: &Site, number: u64, data: &Pages) {
    assert!(
        *site.read_snapshot(1, number, 0..SIZE).await.expect("lost data") == **data,
        "wrong data in snapshot {number}"
    );
}

async fn used_bytes(site: &Site) -> u64 {
    site.pool_status(0).await["groups"][0]["usedBytes"].as_u64().unwrap()
}

async fn column(site: &Site, field: &str) -> serde_json::Value {
    site.snapshots(1).await.iter().map(|snapshot| snapshot[field].clone()).collect()
}

#[test]
fn a_first_write_copies_nothing_and_the_disk_lies_in_a_row_again_once_idle() {
    site(1, false).run(async |site| {
        let (hdd, mut kept) = (site.world.disk("hdda0"), Vec::new());
        let place_of = async |offset| hdd.find(&site.host(1).read(offset..offset + 512).await.unwrap());
        let home = place_of(0).await[0];
        for number in 0..10 {
            kept.push(snapshot(&site, number).await);
            let before = hdd.totals.get();
            write_pages(&site, 1, (0..300).map(|step| (step * 7 + number) % 2048)).await;
            let (read, written) =
                (hdd.totals.get().read_bytes - before.read_bytes, hdd.totals.get().write_bytes - before.write_bytes);
            assert!(read < 600 * KIB && written < 8 * MIB, "{read} and {written} for 1,200 KiB");
        }
        pause(60).await;
        for offset in (0..64).map(|page| page * 4 * KIB) {
            assert!(place_of(offset).await.contains(&(home + offset)), "{offset} is not at home");
        }
        assert!(used_bytes(&site).await <= SIZE + 3000 * 6 * KIB + 3 * MIB);
        for (number, data) in (0..).zip(&kept) {
            assert_holds(&site, number, data).await;
        }
        site.verify(0).await;
    });
}

#[test]
fn a_lone_durable_first_write_is_one_transfer_and_outlasts_a_cut_at_every_step() {
    for cut in 1.. {
        let site = site(cut, cut % 2 == 0);
        let (kept, hdd) = (site.run(async |site| snapshot(&site, 1).await), site.world.disk("hdda0"));
        let before = hdd.totals.get().writes;
        site.world.cut_after(cut * 3);
        let has_ended = site.try_run(async |site| {
            for start in (0..80).map(|step| step * 37 % 80 * 16 * KIB) {
                site.host(1).write(start..start + 4 * KIB + start % 3 * 512, true).await.unwrap();
            }
        });
        let writes = hdd.totals.get().writes - before;
        site.crash(true);
        site.run(async move |site| {
            site.start().await.unwrap();
            site.host(1).read(0..2 * MIB).await.unwrap();
            assert_holds(&site, 1, &kept).await;
            site.verify(0).await;
        });
        if has_ended.is_some() {
            return assert!(writes < 110, "{writes} transfers for 80 writes");
        }
    }
}

#[test]
fn each_tells_what_it_alone_holds_and_what_has_changed_and_gives_its_space_back() {
    site(1, true).run(async |site| {
        let first = snapshot(&site, 1).await;
        write_pages(&site, 1, (0..2048).step_by(8)).await;
        snapshot(&site, 2).await;
        write_pages(&site, 1, (0..2048).step_by(4).chain([1])).await;
        snapshot(&site, 3).await;
        site.host(1).write(0..SIZE, true).await.unwrap();
        assert_eq!(column(&site, "uniqueBytes").await, json!([MIB, MIB, 2 * MIB + 4 * KIB]));
        let changes = site.changes(1, 3, Some(2), 100).await;
        assert_eq!((changes.len(), &changes[0], &changes[1]), (512, &(0..8 * KIB), &(16 * KIB..20 * KIB)));
        for number in [3, 2] {
            site.delete_snapshot(1, number).await.unwrap();
        }
        pause(60).await;
        assert_holds(&site, 1, &first).await;
        assert!(used_bytes(&site).await <= 2 * SIZE + 2 * MIB);
        site.delete_snapshot(1, 1).await.unwrap();
        pause(10).await;
        assert_eq!(used_bytes(&site).await, SIZE);
    });
}

#[test]
fn a_heap_that_a_deletion_leaves_sparse_is_compacted() {
    site(1, true).run(async |site| {
        snapshot(&site, 1).await;
        site.host(1).write(0..SIZE, true).await.unwrap();
        let second = snapshot(&site, 2).await;
        // The second keeps an eighth of each chunk that the third has.
        write_pages(&site, 1, (0..2048).filter(|page| page % 8 > 0)).await;
        pause(60).await;
        snapshot(&site, 3).await;
        site.host(1).write(0..SIZE, true).await.unwrap();
        pause(60).await;
        for number in [1, 3] {
            site.delete_snapshot(1, number).await.unwrap();
        }
        pause(60).await;
        assert!(used_bytes(&site).await <= 2 * SIZE + 2 * MIB, "{}", used_bytes(&site).await);
        assert_holds(&site, 2, &second).await;
        site.verify(0).await;
    });
}

#[test]
fn a_disk_that_is_not_thin_never_runs_out() {
    site(1, false).run(async |site| {
        let kept = snapshot(&site, 1).await;
        site.create_disk(2, 0, 1024 * GIB, true).await.unwrap();
        fill_up(&site, 2, 4 * KIB).await;
        for round in 0..3 {
            write_pages(&site, 1, (0..2048).map(|step| step * 5 % 2048)).await;
            site.host(1).zero(round * MIB..4 * MIB + 512, false).await.unwrap();
            pause(5).await;
        }
        assert!(site.take_snapshot(&[1], 2).await.unwrap_err().starts_with("not-enough-space"));
        assert_holds(&site, 1, &kept).await;
        site.host(1).read_everything().await.unwrap();
        site.delete_snapshot(1, 1).await.unwrap();
        pause(30).await;
        site.take_snapshot(&[1], 2).await.unwrap();
        site.verify(0).await;
    });
}

#[test]
fn it_waits_for_no_dirty_data_and_neither_does_a_clone() {
    site(1, true).run(async |site| {
        cache_in_write_back(&site).await;
        site.host(1).write(0..4 * MIB, true).await.unwrap();
        let (data, began) = (site.host(1).read(0..SIZE).await.unwrap(), now());
        site.take_snapshot(&[1], 1).await.unwrap();
        site.clone_disk(2, 1, 1, SIZE + MIB, true).await.unwrap();
        assert!(now() - began < Duration::from_secs(1));
        assert!(site.status_of(1).await["cache"]["dirtyBytes"].as_u64() > Some(3 * MIB));
        assert_eq!(column(&site, "isPending").await, json!([true]));
        site.host(1).write(4 * KIB..12 * KIB, true).await.unwrap();
        let mut cloned = Pages::new((SIZE + MIB) as usize);
        site.host(2).serve(Request::Read { offset: 0, into: &mut cloned }, false).await.unwrap();
        assert!(cloned[..SIZE as usize] == *data && cloned[SIZE as usize..].iter().all(|byte| *byte == 0));
        pause(3).await;
        assert_eq!(column(&site, "isPending").await, json!([false]));
    });
}

#[test]
fn more_eras_than_a_cache_can_tell_apart_stay_apart() {
    let site = site(1, true);
    let kept = site.run(async |site| {
        cache_in_write_back(&site).await;
        let mut kept = Vec::new();
        for number in 0..40 {
            site.host(1).write(number * 192 * KIB..(number + 1) * 192 * KIB, true).await.unwrap();
            kept.push(snapshot(&site, number).await);
        }
        assert_eq!(column(&site, "isPending").await[30], true);
        kept
    });
    site.crash(true);
    site.run(async move |site| {
        site.start().await.unwrap();
        for (number, data) in (0..40).rev().zip(kept.iter().rev()) {
            assert_holds(&site, number, data).await;
        }
    });
}

#[test]
fn the_loss_of_dirty_data_marks_the_snapshots_and_clones_that_it_touches() {
    let site = site(1, true);
    site.run(async |site| {
        let whole = snapshot(&site, 1).await;
        cache_in_write_back(&site).await;
        site.host(1).write(0..4 * MIB, true).await.unwrap();
        snapshot(&site, 2).await;
        site.clone_disk(2, 1, 2, SIZE, true).await.unwrap();
        site.stop().await;
        site.world.disk("ssd1").present.set(false);
        assert!(site.start().await.is_err());
        assert!(
            site.read_snapshot(1, 2, 0..SIZE).await.is_err_and(|error| error.starts_with("dirty-data-unreachable"))
        );
        assert_holds(&site, 1, &whole).await;
        assert!(site.delete_disk(1).await.is_err());
        site.open(1, json!({"pool": Site::pool_id(0)}), 0).await.unwrap();
        site.on_disk(1, "acceptLoss", "virtualDisk", json!({})).await.unwrap();
        site.stop().await;
        site.start().await.unwrap();
        assert_eq!(column(&site, "hasLoss").await, json!([false, true]));
        assert_eq!(site.summary_of(2, 0).await["history"]["cloneOf"]["hasLoss"], true);
        site.read_snapshot(1, 2, 0..SIZE).await.unwrap();
    });
}

#[test]
fn a_joint_snapshot_has_no_write_without_those_before_it() {
    for seed in 0..20 {
        site(seed, true).run(async |site| {
            site.create_pool(1, "raid1", 2, 32 * MIB).await;
            site.create_disk(0, 1, SIZE, true).await.unwrap();
            cache_in_write_back(&site).await;
            let (is_over, mut longest) = (Cell::new(false), Duration::ZERO);
            let host = async {
                for step in (0..).take_while(|_| !is_over.get()) {
                    let (mut data, began) = (Pages::new(16 << 10), now());
                    data.fill(step as u8 | 0x80);
                    let write = Request::Write { offset: MIB + step / 2 * 16 * KIB, from: data.share() };
                    site.host(step as usize % 2).serve(write, false).await.unwrap();
                    // The other waits for its hard disks anyway, and so does a cache's first write.
                    longest = longest.max((now() - began) * u32::from(step % 2 == 1 && step > 1));
                }
            };
            let admin = async {
                sleep(Duration::from_micros(200_000 + site.world.below(20_000))).await;
                site.take_snapshot(&[0, 1], 1).await.map(|_| is_over.set(true)).unwrap();
            };
            join(host, admin).await;
            let [first, second] =
                [site.read_snapshot(0, 1, MIB..SIZE).await, site.read_snapshot(1, 1, MIB..SIZE).await].map(|data| {
                    data.unwrap().chunks(16 << 10).take_while(|page| page[..16].iter().all(|it| *it >= 0x80)).count()
                });
            assert!(first > 0 && (first == second || first == second + 1), "{first} and {second}");
            assert!(longest < Duration::from_millis(5), "{longest:?}");
        });
    }
}

#[test]
fn a_lock_holds_against_everything_until_its_date_and_through_a_move() {
    site(1, true).run(async |site| {
        let (kept, id) = (snapshot(&site, 1).await, Site::snapshot_id(1));
        let lock = async |until: u64| {
            site.on_disk(1, "lockSnapshot", "virtualDisk", json!({"snapshot": id, "until": until})).await
        };
        lock(100).await.unwrap();
        site.host(1).write(0..MIB, true).await.unwrap();
        site.create_pool(1, "raid0", 1, 32 * MIB).await;
        site.on_disk(1, "moveVirtualDisk", "id", json!({"pool": Site::pool_id(1)})).await.unwrap();
        let delete = async |now: u64| {
            site.on_disk(1, "deleteVirtualDisk", "id", json!({"pool": Site::pool_id(1), "now": now})).await
        };
        for refused in [lock(99).await, site.delete_snapshot(1, 1).await, delete(99).await] {
            assert!(refused.unwrap_err().starts_with("snapshot-locked"));
        }
        assert_holds(&site, 1, &kept).await;
        assert_eq!(site.summary_of(1, 1).await["history"]["snapshotBytes"], MIB);
        delete(100).await.unwrap();
    });
}

#[test]
fn a_crash_just_after_a_move_leaves_each_snapshot_its_own_writes() {
    let site = site(1, true);
    let kept = site.run(async |site| {
        let mut kept = Vec::new();
        for number in 0..20 {
            write_pages(&site, 1, [number % 7]).await;
            kept.push(site.host(1).read(0..32 * KIB).await.unwrap());
            site.take_snapshot(&[1], number).await.unwrap();
        }
        site.create_pool(1, "raid0", 1, 32 * MIB).await;
        site.on_disk(1, "moveVirtualDisk", "id", json!({"pool": Site::pool_id(1)})).await.unwrap();
        kept
    });
    site.crash(true);
    site.run(async move |site| {
        site.start().await.unwrap();
        for (number, data) in (0..).zip(&kept) {
            assert!(*site.read_snapshot(1, number, 0..32 * KIB).await.unwrap() == **data, "snapshot {number} is wrong");
        }
    });
}

#[test]
fn what_is_written_where_a_disk_grew_during_a_snapshot_moves_with_it() {
    for seed in 0..10 {
        site(seed, true).run(async |site| {
            site.create_pool(1, "raid0", 1, 32 * MIB).await;
            snapshot(&site, 1).await;
            cache_in_write_back(&site).await;
            let grow = async {
                site.on_disk(1, "growVirtualDisk", "id", json!({"sizeBytes": 2 * SIZE})).await.unwrap();
                site.host(1).write(SIZE..SIZE + 64 * KIB, false).await.unwrap();
            };
            join(grow, site.take_snapshot(&[1], 2)).await.1.unwrap();
            site.on_disk(1, "moveVirtualDisk", "id", json!({"pool": Site::pool_id(1)})).await.unwrap();
            site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
            site.host(1).read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_deleted_origin_keeps_only_what_its_clone_needs_and_goes_with_that() {
    site(1, false).run(async |site| {
        site.host(1).zero(2 * MIB..SIZE, true).await.unwrap();
        snapshot(&site, 1).await;
        site.model(2).replace(site.model(1).borrow().continued_from(&Default::default()));
        site.clone_disk(2, 1, 1, SIZE, true).await.unwrap();
        site.host(1).write(0..SIZE, true).await.unwrap();
        site.delete_disk(1).await.unwrap();
        pause(30).await;
        assert_eq!(site.pool_status(0).await["retiredBytes"], 2 * MIB);
        // Half of a chunk earns it a home.
        write_pages(&site, 2, (0..256).step_by(2).chain([300])).await;
        pause(30).await;
        assert_eq!(site.summary_of(2, 0).await["usedBytes"], 2 * MIB);
        site.host(2).read(0..SIZE).await.unwrap();
        site.delete_disk(2).await.unwrap();
        assert_eq!(used_bytes(&site).await, 0);
    });
}

#[test]
fn hosts_see_only_whole_snapshots_of_a_replica() {
    site(1, true).run(async |site| {
        let set = async |text: &str| site.on_disk(1, "setReplica", "virtualDisk", json!({"text": text})).await.unwrap();
        let receive = async || {
            let write = Request::Write { offset: 0, from: Pages::copy_of(&[7; 4096]).share() };
            site.on_view(1, "openReceiver", json!({}), write).await
        };
        snapshot(&site, 1).await;
        set("of another").await;
        receive().await.unwrap();
        site.host(1).read(0..SIZE).await.unwrap();
        let discard = Request::Discard { offset: 0, bytes: MIB };
        assert_eq!(site.host(1).serve(discard, false).await.unwrap_err().kind, ErrorKind::ReadOnly);
        site.on_disk(1, "rollBack", "virtualDisk", json!({"snapshot": Site::snapshot_id(1)})).await.unwrap();
        set("").await;
        assert!(receive().await.is_err());
        site.host(1).read(0..SIZE).await.unwrap();
        site.host(1).write(0..MIB, true).await.unwrap();
    });
}

#[test]
fn damage_is_named_after_those_that_read_it() {
    site(1, true).run(async |site| {
        let (hdd, old) = (site.world.disk("hdda0"), snapshot(&site, 1).await);
        site.clone_disk(2, 1, 1, SIZE, true).await.unwrap();
        write_pages(&site, 1, [5]).await;
        pause(30).await;
        hdd.find(&old[20 * 1024..][..512]).into_iter().for_each(|place| hdd.rot(place));
        site.on_pool(0, "scrubPool", "id", json!({})).await.unwrap();
        let of = |disk, snapshot: Option<&str>| json!({"virtualDisk": Site::disk_id(disk), "snapshot": snapshot, "offsetBytes": 20 * KIB, "lengthBytes": 4 * KIB, "suspects": []});
        assert_eq!(site.pool_status(0).await["damage"], json!([of(1, Some("s1")), of(2, None)]));
        site.host(1).read_everything().await.unwrap();
    });
}
