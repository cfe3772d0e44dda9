//! Shares of a shared cache's SSD, among tenants that only hit.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::sleep;
use hotblock_sim::{Channels, Rig};
use serde_json::json;
use uuid::Uuid;

use super::street::{DISK_BYTES, Load, Street, assert_at_least, id, reads, stream};

const SHARED: Uuid = Uuid::from_u128(9);

async fn cache_all(street: &Rc<Street>, channels: Channels) {
    let ssd = street.world.add_disk("ssd0", 512 * MIB, 4096);
    ssd.clear_by_discards();
    ssd.latency.set(Duration::ZERO);
    let disks = Rig::refs(&["ssd0"]);
    street.ok(json!({"command": "setSharedCache", "id": SHARED, "name": "fast", "disks": disks, "mirror": false, "wipe": false})).await;
    let custom = json!({"blockBytes": MIB, "subBlockBytes": 64 * KIB, "populateOnRead": 1, "populateOnWrite": 1});
    let share = json!({"sharedCache": SHARED, "minBytes": 2 * DISK_BYTES});
    let (settings, count) =
        (json!({"ioType": "custom", "custom": custom, "share": share}), street.disks.borrow().len());
    for disk in 0..count {
        street.ok(json!({"command": "setCache", "virtualDisk": id(disk), "settings": settings, "ssds": [], "wipe": false})).await;
        let range = json!({"offsetBytes": 0, "lengthBytes": DISK_BYTES});
        street.ok(json!({"command": "warmCache", "virtualDisk": id(disk), "range": range})).await;
    }
    sleep(Duration::from_secs(10)).await;
    ssd.channels.replace(Some(channels));
}

#[test]
fn a_deep_queue_fills_an_ssd_but_leaves_its_latency_short() {
    Street::run("raid0", &["hdd0"], 2, async |street| {
        cache_all(&street, Channels::new(8, Duration::from_micros(100), 500e6)).await;
        street.span.set(Duration::from_millis(450));
        let alone = street.rates(&[reads(0), reads(128)]).await[1];
        assert!(alone > 79_000.0, "a lone tenant gets {alone} of 80,000");
        assert_at_least(street.kept("shared SSD, depth 1 and 128", [reads(1), reads(128)]).await, [0.35, 0.85]);
        assert_at_least(street.kept("shared SSD, depth 32 and 128", [reads(32), reads(128)]).await, [0.45; 2]);
        assert_at_least(street.kept("shared SSD, stream", [reads(1), stream(16, MIB)]).await, [0.3, 0.5]);
        let trickle = Load { pause: Duration::from_millis(20), ..reads(1) };
        assert_at_least(street.kept("shared SSD, trickle and 128", [trickle, reads(128)]).await, [0.9, 0.99]);
    });
}

#[test]
fn an_ssd_that_serves_one_at_a_time_is_shared_evenly() {
    Street::run("raid0", &["hdd0"], 3, async |street| {
        cache_all(&street, Channels::new(1, Duration::from_millis(1), 500e6)).await;
        assert_at_least(street.kept("slow shared SSD, depth 2 and 128", [reads(2), reads(128)]).await, [0.45; 2]);
        assert_at_least(
            street.kept("slow shared SSD, depth 2, 16 and 128", [reads(2), reads(16), reads(128)]).await,
            [0.3; 3],
        );
        street.rates(&[reads(2), reads(0), reads(128)]).await;
        let all = street.contention("shared-cache").await;
        let waiting = |disk| all.iter().find(|it| it["virtualDisk"] == json!(id(disk))).unwrap()["waiting"].as_f64();
        assert!(waiting(0) < Some(1.0) && waiting(2) > Some(50.0), "{all:?}");
    });
}
