//! A virtual disk moves between pools and loops, beneath its hosts and its cache.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_rt::{join, sleep};
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, Site, Workload, World};
use serde_json::{Value, json};

use crate::fixture::{PAIR, check_with_and_without_cache, make_dirty, missed, settings};
use crate::thin::{cache_in_write_back, site};

/// The thin disk has data in its pool, dirty data, reservations and an export.
fn two_pools() -> Rc<Site> {
    let site = site("raid0", 1);
    site.run(async |site| {
        site.create_pool(1, "raid1", 2, 24 * MIB).await;
        site.host(1).write(GIB..GIB + 8 * KIB, true).await.unwrap();
        cache_in_write_back(&site).await;
        site.host(1).write(2 * GIB..2 * GIB + 64 * KIB, true).await.unwrap();
        site.on_disk(1, "setReservations", "virtualDisk", json!({"text": "key 7"})).await.unwrap();
        site.on_pool(0, "setExport", "pool", json!({"virtualDisk": Site::disk_id(1), "text": "allow some"}))
            .await
            .unwrap();
    });
    site
}

async fn move_to(site: &Site, pool: usize) -> Result<Value, String> {
    site.on_disk(1, "moveVirtualDisk", "id", json!({"pool": Site::pool_id(pool)})).await
}

async fn assert_whole(site: &Site) {
    let pool = usize::from(site.status_of(1).await["pool"] == json!(Site::pool_id(1)));
    assert!(site.summary_of(1, 1 - pool).await.is_null());
    assert_eq!(site.on_disk(1, "reservations", "virtualDisk", json!({})).await.unwrap(), "key 7");
    assert_eq!(site.on_pool(pool, "exports", "pool", json!({})).await.unwrap()[0]["text"], "allow some");
    site.on_disk(1, "removeCache", "virtualDisk", json!({})).await.unwrap();
    site.host(1).read_everything().await.unwrap();
    site.verify(0).await;
    site.verify(1).await;
}

#[test]
fn a_cut_at_every_step_leaves_one_whole_virtual_disk() {
    for cut in 1.. {
        let site = two_pools();
        site.world.cut_after(cut);
        let has_ended = site.try_run(async |site| {
            let host = async {
                for step in 0..8 {
                    site.host(1).write(GIB + step * 512..GIB + step * 512 + 512, true).await.unwrap();
                }
            };
            join(move_to(&site, 1), host).await.0.unwrap();
        });
        site.crash(true);
        site.run(async |site| {
            site.start().await.unwrap();
            assert_whole(&site).await;
        });
        if has_ended.is_some() {
            return assert!(cut > 50, "there are only {cut} steps");
        }
    }
}

#[test]
fn it_keeps_its_handle_and_its_cache_and_follows_its_new_pool_on_the_other_loop() {
    two_pools().run(async |site| {
        let before = site.status_of(1).await;
        move_to(&site, 1).await.unwrap();
        let after = site.status_of(1).await;
        assert!(after["handle"] == before["handle"] && after["cache"]["id"] == before["cache"]["id"], "{after}");
        assert_eq!(site.summary_of(1, 1).await["usedBytes"], 2 * MIB);
        let second_opening = site.command(1, json!({"command": "openVirtualDisk", "id": Site::disk_id(1), "backing": {"pool": Site::pool_id(1)}, "ssds": []}));
        assert!(second_opening.await.unwrap_err().starts_with("disk-in-use"));
        site.on_disk(1, "renameVirtualDisk", "id", json!({"name": "renamed"})).await.unwrap();
        assert_eq!(site.command(0, json!({"command": "probeDisk", "path": "ssd1"})).await.unwrap()["content"]["ownerName"], "renamed");
        site.host(1).write(3 * GIB..3 * GIB + MIB, false).await.unwrap();
        site.on_pool(1, "closePool", "id", json!({})).await.unwrap();
        assert!(site.status_of(1).await.is_null());
        site.stop().await;
        site.start().await.unwrap();
        assert_whole(&site).await;
    });
}

#[test]
fn a_move_that_fails_or_is_called_off_leaves_hosts_and_both_pools_as_they_were() {
    for trouble in ["cancelled", "io-error", "not-enough-space", "closed"] {
        two_pools().run(async move |site| {
            site.on_disk(1, "writeBack", "virtualDisk", json!({})).await.unwrap();
            if trouble == "not-enough-space" {
                let free_bytes = site.pool_status(1).await["freeBytes"].as_u64().unwrap();
                site.create_disk(2, 1, free_bytes - MIB, false).await.unwrap();
            }
            let meddle = async {
                while trouble != "not-enough-space" && site.status_of(1).await["moveProgress"].as_f64() <= Some(0.0) {
                    sleep(Duration::from_micros(100)).await;
                }
                match trouble {
                    "cancelled" => drop(site.on_disk(1, "cancelMove", "virtualDisk", json!({})).await),
                    "io-error" => {
                        ["hddz0", "hddz1"].iter().for_each(|path| site.world.disk(path).faults.set(Faults::ALL))
                    }
                    "closed" => drop(site.on_pool(1, "closePool", "id", json!({})).await),
                    _ => {}
                }
                site.host(1).write(512..1024, true).await.unwrap();
            };
            let refusal = join(move_to(&site, 1), meddle).await.0.unwrap_err();
            assert!(
                refusal.starts_with(if trouble == "closed" { "cancelled" } else { trouble }),
                "{trouble}: {refusal}"
            );
            site.host(1).read_everything().await.unwrap();
            site.stop().await;
            ["hddz0", "hddz1"].iter().for_each(|path| site.world.disk(path).heal());
            site.start().await.unwrap();
            assert_eq!(site.status_of(1).await["pool"], json!(Site::pool_id(0)));
            assert_whole(&site).await;
        });
    }
}

#[test]
fn an_adopted_disk_moves_into_a_pool_with_its_warm_cache_and_is_let_go() {
    let rig = Rig::new(&World::new(1), &[(8 * MIB, 512)], &[(32 * MIB, 4096); 2], None);
    rig.exclusive.set(true);
    rig.run(async |rig| {
        rig.restart().await;
        make_dirty(&rig).await;
        missed(&rig, 2 * MIB..4 * MIB).await;
        rig.world.add_disk("pooled", 32 * MIB, 512);
        let disks = Rig::refs(&["pooled"]);
        rig.ok(json!({"command": "createPool", "id": Rig::POOL, "name": "pool", "raid": "raid0", "disks": disks, "wipe": false})).await;
        let workload = Workload { spots: vec![0], spread_bytes: MIB, longest_bytes: 64 * KIB, pause_odds: 1000, ..Workload::random(&rig) };
        let moving = rig.ok(json!({"command": "moveVirtualDisk", "id": Rig::VIRTUAL_DISK, "pool": Rig::POOL, "thin": true}));
        join(moving, workload.run(&rig, 200)).await;
        assert_eq!(rig.pool_status().await["virtualDisks"][0]["usedBytes"], 4 * MIB, "zeros take no space");
        assert_eq!(rig.ok(json!({"command": "probeDisk", "path": "hdd0"})).await["busy"], false);
        assert_eq!(missed(&rig, 2 * MIB..4 * MIB).await, 0);
        rig.stop().await;
        assert!(rig.start().await.unwrap_err().starts_with("moved"));

        rig.ok(json!({"command": "openPool", "id": Rig::POOL, "disks": disks})).await;
        rig.open(json!({"pool": Rig::POOL})).await.unwrap();
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        assert_eq!(missed(&rig, 2 * MIB..4 * MIB).await, 0);
        check_with_and_without_cache(&rig).await;
    });
}
