//! Limits on requests and bytes a second.

use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::{join, join_all, now, sleep};
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};
use uuid::Uuid;

use super::street::{Street, id, reads, stream, writing};
use crate::fixture::{PAIR, settings};

async fn limit(street: &Street, limits: Value) {
    street.ok(json!({"command": "setLimits", "virtualDisk": id(0), "limits": limits})).await;
}

async fn time<T>(work: impl Future<Output = T>) -> f64 {
    let began = now();
    work.await;
    (now() - began).as_secs_f64()
}

#[test]
fn the_lower_limit_holds_at_any_depth_and_spares_the_neighbours() {
    Street::run("raid0", &["hdd0"], 2, async |street| {
        limit(&street, json!({"iops": 50, "bytesPerSecond": 2 * MIB})).await;
        for (load, rate) in [(reads(1), 50.0), (writing(reads(128)), 50.0), (stream(4, 128 * KIB), 16.0)] {
            let rates = street.rates(&[load, reads(4)]).await;
            assert!((rates[0] - rate).abs() <= 1.0 && rates[1] > 150.0, "{load:?}: {rates:?}");
        }
        assert!(street.contention("limits").await[0]["waiting"].as_f64() > Some(1.0));
        limit(&street, json!({})).await;
        assert!(street.rates(&[reads(1)]).await[0] > 200.0);
    });
}

#[test]
fn no_request_is_too_large_and_none_waits_until_its_host_gives_up() {
    Street::run("raid0", &["memory"], 1, async |street| {
        limit(&street, json!({"bytesPerSecond": MIB})).await;
        sleep(Duration::from_secs(60)).await;
        assert_eq!(
            time(async { street.read(0, 0, MIB).await.unwrap() }).await,
            0.0,
            "an idle disk has saved up for it"
        );
        assert_eq!(time(async { street.write(0, 0, 8 * MIB).await.unwrap() }).await.round(), 8.0);
        let reads = join_all((0..60).map(async |_| street.read(0, 0, MIB).await.unwrap()));
        assert_eq!(time(reads).await.round(), 20.0);
        assert_eq!(time(async { street.read(0, 0, MIB).await.unwrap() }).await.round(), 1.0, "no debt is left");
    });
}

#[test]
fn waiting_requests_hold_up_no_command_and_end_well_in_their_order() {
    let rig = Rig::new(&World::new(1), &[(64 * MIB, 512)], &[(32 * MIB, 4096); 2], Some(16 * MIB));
    rig.run(async |rig| {
        rig.about("setLimits", json!({"limits": {"iops": 1}})).await.unwrap();
        let host = rig.host();
        // The model expects the last of these to stay.
        let writes = join_all((0..15).map(async |_| host.write(0..4 * KIB, false).await.unwrap()));
        let commands = time(async {
            let snapshot = json!({"id": Uuid::from_u128(7), "name": "s", "kind": "manual", "createdAt": 0});
            rig.ok(json!({"command": "takeSnapshot", "virtualDisks": [Rig::VIRTUAL_DISK], "snapshot": snapshot})).await;
            rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
            host.flush().await.unwrap();
            rig.stop().await;
        });
        let (_, seconds) = join(writes, commands).await;
        assert!(seconds < 3.0, "{seconds}");
        drop(host);
        assert_eq!(rig.start().await.unwrap()["limits"], json!({"iops": 1}));
        rig.host().read_everything().await.unwrap();

        let host = rig.host();
        let reads = time(join_all((0..15).map(async |_| host.read(0..4 * KIB).await.unwrap())));
        let (seconds, raised) = join(reads, rig.about("setLimits", json!({"limits": {"iops": 1000}}))).await;
        assert!(raised.is_ok() && seconds < 1.0, "{seconds}");
        assert!(rig.statistic("limitWaitMicros").await > 0);
        assert!(rig.about("setLimits", json!({"limits": {"iops": 0}})).await.unwrap_err().contains("above zero"));
    });
}

#[test]
fn a_cut_leaves_the_old_limits_or_the_new() {
    for size_bytes in [Some(8 * MIB), None] {
        for steps in 1.. {
            let rig = Rig::new(&World::new(steps), &[(32 * MIB, 512)], &[], size_bytes);
            let set = |iops| {
                async move |rig: std::rc::Rc<Rig>| rig.about("setLimits", json!({"limits": {"iops": iops}})).await
            };
            rig.run(set(10)).unwrap();
            rig.world.cut_after(steps);
            let is_done = rig.try_run(set(20)).is_some();
            rig.crash(true);
            let iops = rig.run(async |rig| rig.start().await.unwrap()["limits"]["iops"].take());
            assert!(iops == 20 || (iops == 10 && !is_done), "{iops} after {steps} steps");
            if is_done {
                break;
            }
        }
    }
}

#[test]
fn limits_come_back_from_an_adopted_disks_ssds_and_go_along_in_a_move() {
    let rig = Rig::new(&World::new(1), &[(24 * MIB, 512)], &[(32 * MIB, 4096); 2], None);
    rig.run(async |rig| {
        let limits = json!({"iops": 500, "bytesPerSecond": MIB});
        rig.exclusive.set(true);
        rig.restart().await;
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        rig.about("setLimits", json!({"limits": limits})).await.unwrap();
        rig.stop().await;
        rig.world.remove_disk("state");
        rig.imports.set(true);
        assert_eq!(rig.start().await.unwrap()["limits"], limits);

        rig.world.add_disk("hdd1", 64 * MIB, 512);
        let disks = Rig::refs(&["hdd1"]);
        rig.ok(json!({"command": "createPool", "id": Rig::POOL, "name": "pool", "raid": "raid0", "disks": disks, "wipe": false})).await;
        rig.ok(json!({"command": "moveVirtualDisk", "id": Rig::VIRTUAL_DISK, "pool": Rig::POOL})).await;
        rig.ok(json!({"command": "closeVirtualDisk", "id": Rig::VIRTUAL_DISK})).await;
        assert_eq!(rig.open(json!({"pool": Rig::POOL})).await.unwrap()["limits"], limits);
    });
}
