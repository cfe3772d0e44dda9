//! Disks are known by their labels, and other people's data is left alone.

use std::rc::Rc;

use hotblock_block::{GIB, MIB};
use hotblock_format::label;
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};
use uuid::Uuid;

fn rig() -> Rc<Rig> {
    Rig::new(&World::new(3), &[(32 * MIB, 512), (40 * MIB, 4096)], &[(24 * MIB, 512)], Some(8 * MIB))
}

fn create_pool(path: &str, wipe: bool) -> Value {
    json!({"command": "createPool", "id": Uuid::from_u128(9), "name": "other", "raid": "raid0", "disks": Rig::refs(&[path]), "wipe": wipe})
}

async fn probe(rig: &Rig, path: &str) -> Value {
    rig.ok(json!({"command": "probeDisk", "path": path})).await["content"].take()
}

#[test]
fn foreign_data_is_overwritten_only_on_request() {
    rig().run(async |rig| {
        let disk = rig.world.add_disk("used", 32 * MIB, 512);
        disk.poke(1080, &[0x53, 0xef]);
        let refusal = rig.command(create_pool("used", false)).await.unwrap_err();
        assert!(refusal.starts_with("disk-not-blank") && refusal.contains("ext4"), "{refusal}");
        assert!(
            rig.set_cache(json!({"ioType": "database"}), &["used"]).await.unwrap_err().starts_with("disk-not-blank")
        );
        assert_eq!(disk.totals.get().writes, 0);
        rig.ok(create_pool("used", true)).await;
        assert_eq!(disk.peek(1080, 2), [0, 0]);
        rig.ok(json!({"command": "deletePool", "id": Uuid::from_u128(9)})).await;
        assert_eq!(probe(&rig, "used").await, json!({"kind": "free", "diskId": Rig::disk_id("used")}));
    });
}

#[test]
fn a_newer_format_is_refused_untouched_even_with_wipe() {
    rig().run(async |rig| {
        let disk = rig.world.add_disk("newer", 32 * MIB, 512);
        disk.poke(MIB, &label::seal(label::VERSION + 1, 1, b"whatever comes"));
        assert!(rig.command(create_pool("newer", true)).await.unwrap_err().starts_with("unknown-format"));
        assert_eq!(
            (probe(&rig, "newer").await["kind"].as_str(), disk.totals.get().writes),
            (Some("unknown-format"), 0)
        );
    });
}

#[test]
fn a_pool_with_an_unknown_feature_is_refused_untouched() {
    rig().run(async |rig| {
        rig.stop().await;
        let disk = rig.world.disk("hdd0");
        let mut body =
            rig.ok(json!({"command": "inspectDisk", "path": "hdd0", "journal": false})).await["label"].take();
        body["role"]["pool"]["features"] = json!(["time-travel"]);
        for brings_a_field in [false, true] {
            if brings_a_field {
                body["role"]["pool"]["years"] = 88.into();
            }
            disk.poke(0, &label::seal(label::VERSION, 1000, body.to_string().as_bytes()));
            let (writes, refusal) = (rig.world.steps(), rig.start().await.unwrap_err());
            assert!(refusal.starts_with("unknown-format") && refusal.contains("time-travel"), "{refusal}");
            assert_eq!(rig.world.steps(), writes);
        }
    });
}

#[test]
fn a_shrunken_disk_is_an_error_until_it_is_put_right() {
    let adopted = || Rig::new(&World::new(3), &[(32 * MIB, 512)], &[], None);
    for make in [rig as fn() -> _, adopted] {
        make().run(async |rig| {
            rig.host().write(0..MIB, false).await.unwrap();
            rig.stop().await;
            rig.world.disk("hdd0").resize(24 * MIB);
            assert!(rig.start().await.unwrap_err().starts_with("disk-resized"));
            rig.world.disk("hdd0").resize(32 * MIB);
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_new_virtual_disk_never_shows_a_deleted_ones_data() {
    rig().run(async |rig| {
        rig.host().write(0..8 * MIB, true).await.unwrap();
        rig.ok(json!({"command": "deleteVirtualDisk", "id": Rig::VIRTUAL_DISK, "pool": Rig::POOL})).await;
        rig.ok(json!({"command": "createVirtualDisk", "id": Rig::VIRTUAL_DISK, "pool": Rig::POOL, "name": "vd", "sizeBytes": MIB + 512})).await;
        rig.model.take();
        rig.start().await.unwrap();
        rig.host().write(MIB..MIB + 512, false).await.unwrap();
        let grow = |bytes: u64| json!({"command": "growVirtualDisk", "id": Rig::VIRTUAL_DISK, "sizeBytes": bytes});
        assert!(rig.command(grow(GIB)).await.unwrap_err().starts_with("not-enough-space"));
        rig.ok(grow(47 * MIB)).await;
        rig.host().write(44 * MIB..47 * MIB, false).await.unwrap();
        rig.host().read(0..32 * MIB).await.unwrap();
        rig.host().read(32 * MIB..47 * MIB).await.unwrap();
    });
}

#[test]
fn huge_disks_and_caches_are_ready_after_little_io() {
    let world = World::new(3);
    Rig::new(&world, &[(16_000 * GIB, 4096); 2], &[(480_103_981_056, 512); 5], Some(30_000 * GIB)).run(async |rig| {
        rig.set_cache(json!({"ioType": "database"}), &rig.ssds).await.unwrap();
        rig.host().write(29_999 * GIB..29_999 * GIB + MIB, true).await.unwrap();
        rig.host().read_everything().await.unwrap();
        assert!(rig.world.disk("hdd0").totals.get().write_bytes < 96 * MIB);
        assert!(rig.world.disk("ssd0").totals.get().write_bytes < MIB);
    });
}

#[test]
fn an_adopted_disk_gets_no_label_and_a_change_from_outside_is_never_hidden() {
    Rig::new(&World::new(3), &[(8 * MIB, 512)], &[(24 * MIB, 512)], None).run(async |rig| {
        rig.stop().await;
        rig.world.disk("hdd0").poke(2 * MIB, &vec![7; 6 * MIB as usize]);
        rig.world.remove_disk("state");
        rig.start().await.unwrap();
        rig.set_cache(json!({"ioType": "database"}), &["ssd0"]).await.unwrap();
        for _ in 0..3 {
            rig.host().read(0..MIB).await.unwrap();
        }
        rig.stop().await;
        let disk = rig.world.disk("hdd0");
        assert_eq!(disk.totals.get().writes, 0);
        let version = rig.model.borrow_mut().begin_write(0..1, false);
        let mut sector = [0; 512];
        hotblock_sim::model::content(0, version, &mut sector);
        disk.poke(0, &sector);
        rig.model.borrow_mut().end_write(0..1, version, hotblock_sim::model::Ending::Durable);
        assert_eq!(rig.start().await.unwrap()["cache"]["state"], "online");
        rig.host().read(0..MIB).await.unwrap();
    });
}
