//! SSDs and tenants that come, go and fail.

use std::rc::Rc;

use hotblock_block::{KIB, MIB};
use hotblock_format::{DiskId, Label, Role};
use hotblock_rt::join_all;
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, seeds};
use serde_json::{Value, json};

use super::site::*;
use crate::fixture::pause;
use crate::fuzz::mangle_label;

/// Each tenant has 1 MiB of dirty data.
pub fn dirty_site(seed: u64, mirror: bool) -> Rc<Site> {
    let site = Site::new(seed, 72 * MIB, mirror);
    site.run(async |site| {
        for tenant in TENANTS {
            site.set_cache(tenant, settings("write-back", Some(4), Some(6))).await.unwrap();
            site.write(tenant, 0..MIB).await;
            assert_eq!(site.statistic(tenant, "dirtyBytes").await, MIB);
        }
    });
    site
}

async fn content(site: &Site, path: &str) -> Value {
    site.command(0, json!({"command": "probeDisk", "path": path})).await.unwrap()["content"]["kind"].take()
}

async fn assert_all_caches(site: &Site, state: &str) {
    for tenant in TENANTS {
        assert_eq!(site.cache(tenant).await["state"], state, "{}", site.cache(tenant).await);
    }
}

#[test]
fn a_stale_side_is_not_trusted_and_can_rejoin_or_be_replaced() {
    dirty_site(1, true).run(async |site| {
        site.stop().await;
        site.world.disk("ssd1").present.set(false);
        site.start().await;
        assert_eq!(site.shared().await["state"], "degraded");
        for tenant in TENANTS {
            site.write(tenant, 0..MIB).await;
        }
        site.stop().await;
        site.world.disk("ssd1").present.set(true);
        for status in site.start().await {
            assert_eq!(status["cache"]["disks"][1]["state"], "stale");
        }
        site.check_everything().await;
        site.change_ssds(&["ssd0", "ssd1"]).await.unwrap();
        assert_all_caches(&site, "online").await;

        assert_eq!(site.set_ssds(&["ssd2", "ssd1"]).await.unwrap()["leaving"][0]["id"], json!(Rig::disk_id("ssd0")));
        assert_eq!(site.change_ssds(&["ssd2", "ssd1"]).await.unwrap()["leaving"], json!([]));
        assert_eq!(content(&site, "ssd0").await, "free");
        let grown = site.change_ssds(&SSDS).await.unwrap();
        assert_eq!((&grown["capacityBytes"], site.share(0).await), (&json!(136 * MIB), 6 * MIB));
        assert_all_caches(&site, "online").await;
        site.check_everything().await;
    });
}

#[test]
fn it_is_resized_mirrored_and_given_larger_ssds_while_it_serves() {
    let site = Site::new(6, 72 * MIB, false);
    ["ssd2", "ssd3"].map(|path| site.world.disk(path)).iter().for_each(|ssd| ssd.resize(600 * MIB));
    site.run(async |site| {
        site.set_cache(0, settings("write-back", Some(4), None)).await.unwrap();
        site.write(0, 0..40 * MIB).await;
        site.read_at_random(0, 8 * MIB, 600).await;
        assert_eq!(code(site.resize(&["ssd0"], Some(69 * MIB)).await), "disk-too-small");
        site.resize(&["ssd0"], Some(32 * MIB)).await.unwrap();
        pause(30).await;
        assert!(site.shared().await["usedBytes"].as_u64() <= Some(32 * MIB), "{}", site.shared().await);
        assert_eq!(site.read_at_random(0, 8 * MIB, 300).await, 1.0, "what is hot stays");

        site.mirror.set(true);
        site.change_ssds(&["ssd0", "ssd2"]).await.unwrap();
        assert_eq!(site.cache(0).await["groups"], json!([[Rig::disk_id("ssd0"), Rig::disk_id("ssd2")]]));
        assert_eq!(site.read_at_random(0, 8 * MIB, 300).await, 1.0, "mirroring keeps it warm");
        site.change_ssds(&["ssd3", "ssd2"]).await.unwrap();
        assert_eq!(site.resize(&["ssd3", "ssd2"], Some(596 * MIB)).await.unwrap()["capacityBytes"], 596 * MIB);
        site.write(0, 0..100 * MIB).await;
        assert!(site.statistic(0, "cachedBytes").await >= 100 * MIB);
    });
    site.crash(true);
    site.run(async |site| {
        assert_eq!(site.start().await[0]["cache"]["state"], "online");
        assert!(site.statistic(0, "cachedBytes").await >= 90 * MIB);
        site.check_everything().await;
    });
}

#[test]
fn one_copy_of_the_table_is_enough_and_without_either_dirty_data_waits() {
    let site = dirty_site(7, false);
    let (ssd, copies) = (site.world.disk("ssd0"), [4 * MIB, 72 * MIB - 64 * KIB]);
    for copy in copies {
        site.crash(true);
        (copy..copy + 16 * KIB).step_by(512).for_each(|sector| ssd.rot(sector + 100));
        site.run(async |site| {
            assert_eq!(site.start().await[0]["cache"]["dirtyBytes"], MIB);
            site.check_everything().await;
        });
    }
    site.crash(true);
    copies.iter().for_each(|copy| ssd.rot(copy + 100));
    site.run(async |site| assert_eq!(site.start().await[0]["state"], "offline"));
}

#[test]
fn an_ssd_can_leave_if_and_only_if_the_minimum_shares_fit_the_rest() {
    dirty_site(1, false).run(async |site| {
        site.change_ssds(&["ssd0", "ssd1"]).await.unwrap();
        site.change_ssds(&["ssd1"]).await.unwrap();
        assert_all_caches(&site, "online").await;

        site.change_ssds(&["ssd0", "ssd1"]).await.unwrap();
        for tenant in TENANTS {
            site.set_cache(tenant, settings("write-back", Some(20), Some(20))).await.unwrap();
        }
        assert!(site.set_ssds(&["ssd1"]).await.unwrap_err().contains("so few SSDs"));
        site.check_everything().await;
    });
}

#[test]
fn dirty_data_waits_for_its_ssd_and_a_lost_cache_can_be_made_anew() {
    dirty_site(2, false).run(async |site| {
        site.tell(0, "writeBack").await.unwrap();
        site.tell(ADOPTED, "writeBack").await.unwrap();
        site.stop().await;
        site.world.disk("ssd0").present.set(false);
        let states: Vec<_> = site.start().await.iter().map(|status| status["state"].clone()).collect();
        assert_eq!(states, ["online", "offline", "online"]);
        site.write(0, 0..MIB).await;

        site.world.disk("ssd0").present.set(true);
        assert_eq!(site.open_shared().await["state"], "online");
        site.close(1).await;
        assert_eq!(site.open(1).await.unwrap()["cache"]["dirtyBytes"], MIB);
        site.check_everything().await;

        site.tell(1, "writeBack").await.unwrap();
        site.stop().await;
        site.world.disk("ssd0").present.set(false);
        site.start().await;
        site.change_ssds(&["ssd1"]).await.unwrap();
        assert_all_caches(&site, "online").await;
        site.check_everything().await;
    });
}

#[test]
fn no_flush_succeeds_beside_another_tenants_that_failed() {
    for seed in seeds(60) {
        println!("seed {seed}");
        let site = dirty_site(seed, false);
        site.run(async |site| {
            site.world.disk("ssd0").faults.set(Faults { flushes: 100, ..Faults::default() });
            join_all(TENANTS.map(async |tenant| {
                for offset in (0..4 * MIB).step_by(16 * KIB as usize) {
                    if site.host(tenant).write(offset..offset + 16 * KIB, true).await.is_err() {
                        break;
                    }
                }
            }))
            .await;
            assert_eq!(site.shared().await["state"], "offline");
            site.world.disk("ssd0").faults.take();
        });
        site.crash(true);
        site.run(async |site| {
            site.start().await;
            site.check_everything().await;
        });
    }
}

#[test]
fn an_adopted_tenant_is_imported_from_the_labels_alone() {
    let site = dirty_site(3, true);
    site.crash(true);
    site.world.remove_disk("state");
    site.imports.set(true);
    site.run(async |site| {
        assert_eq!(content(&site, "ssd1").await, "shared-member");
        let found = site.command(0, json!({"command": "inspectDisk", "path": "ssd1", "journal": true})).await.unwrap();
        assert_eq!(found["tenants"][ADOPTED]["owner"]["adopted"]["path"], "hdd2");
        assert_eq!(code(site.open(0).await), "offline", "the shared cache comes first");
        assert_eq!(site.start().await[ADOPTED]["cache"]["dirtyBytes"], MIB);
        site.check_everything().await;
    });
}

#[test]
fn tenants_leave_in_every_way_and_then_the_ssds_are_free() {
    dirty_site(4, false).run(async |site| {
        let delete = json!({"command": "deleteSharedCache", "id": SHARED});
        let leave = json!({"command": "leaveSharedCache", "id": SHARED, "virtualDisk": id(1)});
        assert_eq!(code(site.command(0, delete.clone()).await), "not-empty");
        assert_eq!(code(site.command(0, leave.clone()).await), "not-empty");

        let own = async |ssd: &str| {
            let set = json!({"command": "setCache", "virtualDisk": id(0), "settings": {"ioType": "database"}, "ssds": Rig::refs(&[ssd]), "wipe": true});
            site.command(0, set).await
        };
        assert_eq!(code(own("ssd0").await), "disk-in-use");
        own("ssd3").await.unwrap();
        site.set_cache(0, settings("write-back", None, None)).await.unwrap();
        assert_eq!(content(&site, "ssd3").await, "free");
        site.tell(0, "removeCache").await.unwrap();
        site.tell(ADOPTED, "writeBack").await.unwrap();
        site.check_everything().await;
        site.command(ADOPTED, json!({"command": "deleteVirtualDisk", "id": id(ADOPTED), "pool": null})).await.unwrap();
        site.close(1).await;
        assert_eq!(code(site.command(0, delete.clone()).await), "not-empty");
        site.command(0, leave).await.unwrap();
        site.command(0, delete).await.unwrap();
        assert_eq!(content(&site, "ssd0").await, "free");
    });
}

#[test]
fn what_a_grain_held_is_not_taken_for_its_next_tenants_label() {
    Site::new(5, 72 * MIB, false).run(async |site| {
        let planted = Label { disk: DiskId(Rig::disk_id("ssd3")), size_bytes: 1, role: Role::Free }.encode(1 << 40);
        // The table lies at both ends.
        let ssd = site.world.disk("ssd0");
        (5 * MIB..72 * MIB - 64 * KIB).step_by(16 << 10).for_each(|offset| ssd.poke(offset, &planted));
        site.set_cache(0, settings("write-back", None, None)).await.unwrap();
        site.write(0, 0..MIB).await;
        site.stop().await;
        assert_eq!(site.start().await[0]["cache"]["dirtyBytes"], MIB);
    });
}

#[test]
fn mangled_shared_labels_are_refused_or_served_but_never_fatal() {
    let mut refused = 0;
    for seed in seeds(150) {
        println!("seed {seed}");
        refused += dirty_site(seed, false).run(async |site| {
            site.stop().await;
            mangle_label(&site.world, &site.world.disk("ssd0"));
            let _ = site.command(0, json!({"command": "inspectDisk", "path": "ssd0", "journal": true})).await;
            let statuses = site.start().await;
            pause(2).await;
            for tenant in TENANTS.filter(|&tenant| statuses[tenant]["state"] == "online") {
                // What is read is checked.
                let _ = site.host(tenant).read_everything().await;
                let _ = site.set_cache(tenant, settings("write-back", Some(7), None)).await;
            }
            u32::from(statuses.iter().any(|status| status["state"] != "online"))
        });
    }
    assert!(refused > 50 || seeds(150).count() < 150);
}
