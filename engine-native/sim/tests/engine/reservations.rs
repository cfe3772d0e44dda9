//! Hosts' reservations are stored with the virtual disk.

use hotblock_block::{KIB, MIB};
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::fixture::tell;

async fn reserve(rig: &Rig, text: &str) -> Result<Value, String> {
    rig.about("setReservations", json!({"text": text})).await
}

#[test]
fn reservations_survive_a_power_cut() {
    for size_bytes in [Some(8 * MIB), None] {
        let rig = Rig::new(&World::new(1), &[(32 * MIB, 512)], &[], size_bytes);
        rig.run(async |rig| {
            assert_eq!(tell(&rig, "reservations").await.unwrap(), "");
            reserve(&rig, "host one holds it").await.unwrap();
            assert!(reserve(&rig, &"x".repeat(49 * KIB as usize)).await.unwrap_err().starts_with("not-enough-space"));
        });
        rig.crash(true);
        rig.run(async |rig| {
            rig.start().await.unwrap();
            assert_eq!(tell(&rig, "reservations").await.unwrap(), "host one holds it");
        });
    }
}

#[test]
fn a_full_label_refuses_the_change_and_ejects_no_disk() {
    Rig::with_raid(&World::new(1), "raid1", &[(64 * MIB, 512); 2], &[], Some(MIB)).run(async |rig| {
        let mut outcomes: Vec<Result<Value, String>> = Vec::new();
        for id in (100..130).map(Uuid::from_u128) {
            if outcomes.last().is_some_and(Result::is_err) {
                break;
            }
            let text = rig.world.noise(47 * KIB as usize);
            rig.ok(json!({"command": "createVirtualDisk", "id": id, "pool": Rig::POOL, "name": id, "sizeBytes": MIB}))
                .await;
            rig.ok(json!({"command": "openVirtualDisk", "id": id, "backing": {"pool": Rig::POOL}, "ssds": []})).await;
            outcomes.push(rig.command(json!({"command": "setReservations", "virtualDisk": id, "text": text})).await);
        }
        assert!(outcomes.pop().unwrap().unwrap_err().contains("label is full"));
        assert!(outcomes.len() >= 14);
        assert_eq!(rig.pool_status().await["state"], "online");
        rig.host().write(0..MIB, true).await.unwrap();
        reserve(&rig, "a short one still fits").await.unwrap();
        rig.ok(json!({"command": "setReservations", "virtualDisk": Uuid::from_u128(100), "text": ""})).await;
        reserve(&rig, &rig.world.noise(40 * KIB as usize)).await.unwrap();
        assert_eq!(rig.restart().await["state"], "online");
    });
}
