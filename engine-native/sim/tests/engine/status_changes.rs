//! The status as a difference.

use std::cell::Cell;
use std::time::Duration;

use hotblock_block::MIB;
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};

use crate::catalogs::{create, id, open};
use crate::fixture::*;

struct Reader<'a>(&'a Rig, Cell<u64>);

impl Reader<'_> {
    async fn next(&self, thorough: bool) -> Value {
        let ask = json!({"command": "statusChanges", "since": self.1.get(), "thorough": thorough, "named": []});
        let reply = self.0.ok(ask).await;
        self.1.set(reply["serial"].as_u64().unwrap());
        reply
    }
}

/// How many virtual disks it has, and how many of the pool's.
fn counts(reply: &Value) -> [usize; 2] {
    let status = &reply["status"];
    [status, &status["pools"][0]].map(|part| part["virtualDisks"].as_array().unwrap().len())
}

#[test]
fn only_what_has_changed_is_reported() {
    Rig::new(&World::new(1), &[(64 * MIB, 512)], &[(32 * MIB, 4096); 2], Some(8 * MIB)).run(async |rig| {
        for disk in 0..200 {
            create(&rig, disk).await.unwrap();
            open(&rig, disk).await;
        }
        let (reader, recent) = (Reader(&rig, Cell::new(0)), async || rig.ok(json!({"command": "recentTotals"})).await);
        assert_eq!(counts(&reader.next(false).await), [201, 201]);
        pause(6).await;
        assert_eq!((counts(&reader.next(true).await), recent().await), ([0, 0], json!([])));

        rig.ok(json!({"command": "growVirtualDisk", "id": id(150), "sizeBytes": 9 * MIB})).await;
        rig.ok(json!({"command": "deleteVirtualDisk", "id": id(160), "pool": Rig::POOL})).await;
        let reply = reader.next(false).await;
        assert_eq!((counts(&reply), &reply["closed"]), ([1, 1], &json!([id(160)])));
        assert_eq!(reply["unlisted"], json!([{"pool": Rig::POOL, "virtualDisk": id(160)}]));

        rig.set_cache(settings("write-through", true), PAIR).await.unwrap();
        reader.next(false).await;
        pause(6).await;
        rig.world.disk("ssd0").faults.set(Faults::ALL);
        missed(&rig, 0..MIB).await;
        assert_eq!(recent().await.as_array().unwrap().len(), 1);
        assert_eq!(reader.next(false).await["status"]["virtualDisks"][0]["cache"]["state"], "degraded");

        reader.1.set(1);
        let reply = reader.next(false).await;
        assert_eq!((counts(&reply), &reply["isWhole"]), ([200, 200], &json!(true)));
    });
}

#[test]
fn a_look_during_a_command_does_not_hide_its_outcome() {
    Rig::new(&World::new(1), &[(64 * MIB, 512)], &[], Some(8 * MIB)).run(async |rig| {
        for disk in 0..200 {
            create(&rig, disk).await.unwrap();
            open(&rig, disk).await;
        }
        let reader = Reader(&rig, Cell::new(0));
        reader.next(false).await;
        pause(6).await;
        rig.world.disk(&rig.hdds[0]).latency.set(Duration::from_millis(10));
        let grow = rig.ok(json!({"command": "growVirtualDisk", "id": id(190), "sizeBytes": 9 * MIB}));
        let look = async {
            hotblock_rt::sleep(Duration::from_millis(5)).await;
            reader.next(false).await
        };
        assert_eq!(counts(&hotblock_rt::join(look, grow).await.0), [0, 0]);
        assert_eq!(counts(&reader.next(false).await), [1, 1]);
    });
}
