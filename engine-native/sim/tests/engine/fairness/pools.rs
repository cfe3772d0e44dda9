//! Shares of a pool's disks, and of a loop.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::{join, join_all, next_turn, now, sleep, spawn};
use hotblock_sim::{Channels, Rig};
use serde_json::json;
use uuid::Uuid;

use super::street::{DISK_BYTES, Load, Street, assert_at_least, id, reads, stream, writing};
use crate::fixture::settings;

const EIGHT: [&str; 8] = ["hdd0", "hdd1", "hdd2", "hdd3", "hdd4", "hdd5", "hdd6", "hdd7"];

fn trickle() -> Load {
    Load { pause: Duration::from_millis(200), ..reads(1) }
}

#[test]
fn one_hard_disk_is_shared_evenly_whatever_the_depths() {
    Street::run("raid0", &["hdd0"], 3, async |street| {
        assert_at_least(street.kept("1 disk, depth 1 and 128", [reads(1), reads(128)]).await, [0.45; 2]);
        assert_at_least(street.kept("1 disk, depth 2 and 128", [reads(2), reads(128)]).await, [0.45; 2]);
        assert_at_least(street.kept("1 disk, depth 1, 16 and 128", [reads(1), reads(16), reads(128)]).await, [0.3; 3]);
        let waiting = street.rates(&[reads(2), reads(128)]).await;
        let all = street.contention("pool").await;
        assert_eq!(all.iter().map(|it| &it["virtualDisk"]).collect::<Vec<_>>(), [&json!(id(0)), &json!(id(1))]);
        assert!(
            all[0]["waiting"].as_f64() < Some(2.0) && all[1]["waiting"].as_f64() > Some(80.0),
            "{all:?} {waiting:?}"
        );
        sleep(Duration::from_secs(10)).await;
        assert!(street.contention("pool").await.is_empty());
    });
}

#[test]
fn a_stream_cannot_starve_small_reads() {
    Street::run("raid0", &["hdd0"], 2, async |street| {
        for (name, load) in [
            ("1 disk, stream of 64 KiB", stream(64, 64 * KIB)),
            ("1 disk, stream of 1 MiB", stream(16, MIB)),
            ("1 disk, stream of 8 MiB", stream(2, 8 * MIB)),
            ("1 disk, written stream", writing(stream(8, MIB))),
        ] {
            assert_at_least(street.kept(name, [reads(1), load]).await, [0.45, 0.2]);
        }
    });
}

#[test]
fn many_spindles_stay_busy_under_contention() {
    Street::run("raid10", &EIGHT, 2, async |street| {
        assert_at_least(street.kept("RAID 10, depth 1 and 128", [reads(1), reads(128)]).await, [0.3, 0.75]);
        assert_at_least(street.kept("RAID 10, depth 32 and 128", [reads(32), reads(128)]).await, [0.4; 2]);
        assert_at_least(street.kept("RAID 10, trickle and 128", [trickle(), reads(128)]).await, [0.7, 0.9]);
    });
}

#[test]
fn parity_writes_leave_readers_their_share_and_still_fill_rows() {
    Street::run("raid5", &EIGHT[..4], 2, async |street| {
        assert_at_least(street.kept("RAID 5, depth 2 and 128", [reads(2), reads(128)]).await, [0.3, 0.55]);
        assert_at_least(street.kept("RAID 5, small writes", [reads(2), writing(reads(64))]).await, [0.35, 0.35]);
        assert_at_least(street.kept("RAID 5, read stream", [reads(2), stream(16, MIB)]).await, [0.3, 0.3]);
        assert_at_least(
            street.kept("RAID 5, written stream", [reads(2), writing(stream(16, 256 * KIB))]).await,
            [0.3, 0.3],
        );
        assert_at_least(street.kept("RAID 5, two written streams", [writing(stream(8, MIB)); 2]).await, [0.4; 2]);
        assert_at_least(street.kept("RAID 5, two small writers", [writing(reads(32)); 2]).await, [0.4; 2]);
        assert_at_least(
            street.kept("RAID 5, trickle and small writes", [trickle(), writing(reads(64))]).await,
            [0.7; 2],
        );
        assert_at_least(
            street.kept("RAID 5, trickle and written stream", [trickle(), writing(stream(8, MIB))]).await,
            [0.7; 2],
        );
    });
}

#[test]
fn one_member_that_serves_many_at_a_time_is_not_held_to_one_spindles_depth() {
    Street::run("raid0", &["array"], 2, async |street| {
        street.world.disk("array").channels.replace(Some(Channels::new(24, Duration::from_millis(8), 2e9)));
        street.span.set(Duration::from_secs(6));
        assert_at_least(street.kept("array, depth 1 and 128", [reads(1), reads(128)]).await, [0.4, 0.9]);
    });
    Street::run("raid0", &["ssd0"], 2, async |street| {
        street.world.disk("ssd0").channels.replace(Some(Channels::new(8, Duration::from_micros(100), 500e6)));
        street.span.set(Duration::from_millis(300));
        assert_at_least(street.kept("SSD pool, depth 1 and 128", [reads(1), reads(128)]).await, [0.25, 0.8]);
        assert_at_least(street.kept("SSD pool, stream", [reads(1), stream(16, MIB)]).await, [0.25, 0.8]);
    });
}

async fn cache_writes(street: &Street, disk: usize) {
    street.world.add_disk("ssd0", 64 * MIB, 4096);
    let (settings, ssds) = (settings("write-back", false), Rig::refs(&["ssd0"]));
    street
        .ok(json!({"command": "setCache", "virtualDisk": id(disk), "settings": settings, "ssds": ssds, "wipe": false}))
        .await;
}

#[test]
fn writing_back_counts_against_its_own_virtual_disk() {
    Street::run("raid0", &["hdd0"], 2, async |street| {
        cache_writes(&street, 1).await;
        let load = Load { bytes: 8 * KIB, ..writing(reads(32)) };
        let (alone, beside) = (street.rates(&[reads(1)]).await[0], street.rates(&[reads(1), load]).await[0]);
        println!("1 disk, write-back: {:.2}", beside / alone);
        assert!((0.35..0.7).contains(&(beside / alone)), "{beside} of {alone}");
    });
}

#[test]
fn clones_that_fill_the_pool_get_their_origins_dirty_data_without_a_stall() {
    Street::run("raid0", &["hdd0"], 1, async |street| {
        cache_writes(&street, 0).await;
        street.write(0, 0, 2 * MIB).await.unwrap();
        let snapshot = json!({"id": Uuid::from_u128(7), "name": "s", "kind": "manual", "createdAt": 0});
        street.ok(json!({"command": "takeSnapshot", "virtualDisks": [id(0)], "snapshot": snapshot})).await;
        street.add(json!({"thin": true, "cloneOf": {"virtualDisk": id(0), "snapshot": Uuid::from_u128(7)}})).await;
        let began = now();
        let all = join_all((0..16).map(|piece| street.read(1, piece * 128 * KIB, 4 * KIB))).await;
        assert!(all.iter().all(Result::is_ok) && now() - began < Duration::from_millis(450), "{:?}", now() - began);
    });
}

#[test]
fn requests_that_hang_do_not_keep_others_from_disks_that_work() {
    Street::run("raid0", &["hdd0"], 1, async |street| {
        street.world.add_disk("hdd1", 1024 * MIB, 512).latency.set(Duration::ZERO);
        let disks = Rig::refs(&["hdd1"]);
        street
            .ok(json!({"command": "addPoolGroup", "pool": Rig::POOL, "raid": "raid0", "disks": disks, "wipe": false}))
            .await;
        street.add(json!({})).await;
        street.write(1, 0, DISK_BYTES).await.unwrap();
        let alone = street.rates(&[reads(0), reads(4)]).await[1];
        street.world.disk("hdd0").stall(true);
        let hung = async {
            sleep(Duration::from_secs(5)).await;
            join_all((0..200).map(|piece| street.read(0, piece * 64 * KIB, 4 * KIB))).await
        };
        let beside = async {
            let rate = street.rates(&[reads(0), reads(4)]).await[1];
            street.world.disk("hdd0").stall(false);
            rate
        };
        let (hung, beside) = join(hung, beside).await;
        assert!(hung.iter().all(Result::is_ok) && beside > 0.8 * alone, "{beside} of {alone}");
    });
}

#[test]
fn a_long_batch_leaves_room_in_each_round_of_the_loop_only_beside_a_neighbour() {
    Street::run("raid0", &["memory"], 3, async |street| {
        let order = Rc::new(RefCell::new(Vec::new()));
        let start = |disk| {
            let (street, order) = (Rc::clone(&street), Rc::clone(&order));
            spawn(async move { street.read(disk, 0, 4 * KIB).await.map(|()| order.borrow_mut().push(disk)).unwrap() });
        };
        for has_neighbour in [false, true] {
            sleep(Duration::from_secs(5)).await;
            (0..usize::from(has_neighbour)).for_each(|_| start(0));
            (0..256).for_each(|_| start(2));
            next_turn().await;
            start(0);
            sleep(Duration::from_secs(1)).await;
            let waited_for = order.take().iter().rposition(|disk| *disk == 0).unwrap();
            assert!(if has_neighbour { waited_for <= 33 } else { waited_for == 256 }, "{waited_for}");
        }
    });
}
