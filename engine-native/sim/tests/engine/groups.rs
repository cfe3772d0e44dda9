//! Pools that gain and lose groups, and groups that grow.

use std::rc::Rc;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_rt::join;
use hotblock_sim::{Rig, Site};
use serde_json::{Value, json};

use crate::fixture::pause;
use crate::raid::{LEVELS, await_rebuild, fill, rig, scrub};
use crate::thin::{fill_up, site};

async fn add_group(site: &Site, raid: &str, count: usize, size_bytes: u64) -> Result<Value, String> {
    let disks = site.new_disks(0, "b", count, size_bytes);
    site.on_pool(0, "addPoolGroup", "pool", json!({"raid": raid, "disks": disks, "wipe": false})).await
}

async fn remove_group(site: &Site, group: u32) -> Result<Value, String> {
    site.on_pool(0, "removePoolGroup", "pool", json!({"group": group})).await
}

fn written_site() -> Rc<Site> {
    let site = site("raid1", 2);
    site.run(async |site| {
        site.host(0).write(MIB..MIB + 8 * KIB, true).await.unwrap();
        site.host(1).write(GIB..GIB + 8 * KIB, true).await.unwrap();
    });
    site
}

async fn kind_of(site: &Site, path: &str) -> Value {
    site.command(0, json!({"command": "probeDisk", "path": path})).await.unwrap()["content"]["kind"].take()
}

#[test]
fn a_cut_at_every_step_of_adding_and_removing_loses_nothing_and_strands_no_disk() {
    for cut in 1.. {
        let site = written_site();
        site.world.cut_after(cut);
        let has_ended = site.try_run(async |site| {
            add_group(&site, "raid0", 2, 24 * MIB).await.unwrap();
            remove_group(&site, 1).await.unwrap();
        });
        site.crash(true);
        site.run(async move |site| {
            site.start().await.unwrap();
            site.host(0).read_everything().await.unwrap();
            site.host(1).read_everything().await.unwrap();
            site.verify(0).await;
            let members = site.pool_status(0).await["disks"].to_string();
            for path in site.paths.clone().into_inner()[0]
                .iter()
                .filter(|path| !members.contains(&Rig::disk_id(path).to_string()))
            {
                assert_ne!(kind_of(&site, path).await, "pool-member", "cut {cut}: {path}");
            }
        });
        if has_ended.is_some() {
            return assert!(cut > 100, "there are only {cut} steps");
        }
    }
}

#[test]
fn a_removal_is_refused_without_room_and_leaves_thick_disks_theirs() {
    written_site().run(async |site| {
        assert!(remove_group(&site, 1).await.unwrap_err().starts_with("invalid-request"));
        add_group(&site, "raid5", 3, 27 * MIB).await.unwrap();
        site.create_disk(2, 0, 18 * MIB, false).await.unwrap();
        let before = site.pool_status(0).await["freeBytes"].take();
        assert!(remove_group(&site, 1).await.unwrap_err().starts_with("not-enough-space"));
        assert_eq!(site.pool_status(0).await["freeBytes"], before);
        site.delete_disk(2).await.unwrap();

        let hosts = async {
            for step in 0..40 {
                site.host(step as usize % 2).write(step * 96 * KIB..step * 96 * KIB + 4 * KIB, true).await.unwrap();
            }
        };
        join(remove_group(&site, 1), hosts).await.0.unwrap();
        assert_eq!(kind_of(&site, "hdda0").await, "free");
        site.world.disk("hddb1").present.set(false);
        fill_up(&site, 1, 4 * KIB).await;
        site.host(0).write(0..4 * MIB, true).await.unwrap();
        site.host(1).read_everything().await.unwrap();
        site.verify(0).await;
    });
}

#[test]
fn a_removal_stops_at_data_that_cannot_be_read_and_names_it() {
    let site = site("raid0", 1);
    site.run(async |site| {
        site.host(1).write(GIB..GIB + 4 * KIB, true).await.unwrap();
        let disk = site.world.disk("hdda0");
        disk.rot(disk.find(&site.host(1).read(GIB..GIB + 512).await.unwrap())[0]);
        add_group(&site, "raid1", 2, 32 * MIB).await.unwrap();
        let refusal = remove_group(&site, 1).await.unwrap_err();
        assert!(refusal.starts_with("io-error") && refusal.contains(&format!("vd1 from {GIB}")), "{refusal}");
        site.host(1).write(GIB..GIB + 4 * KIB, true).await.unwrap();
        remove_group(&site, 1).await.unwrap();
        site.host(1).read_everything().await.unwrap();
    });
}

#[test]
fn a_group_grows_once_all_its_disks_are_larger() {
    for (raid, disks, _) in LEVELS {
        let rig = rig(raid, disks, 1);
        rig.run(async move |rig| {
            fill(&rig, 0..2 * MIB).await;
            let capacity = async || {
                rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
                rig.pool_status().await["capacityBytes"].as_u64().unwrap()
            };
            let before = capacity().await;
            for path in &rig.hdds {
                assert_eq!(capacity().await, before, "{raid}");
                rig.world.disk(path).present.set(false);
                capacity().await;
                rig.world.add_disk(path, 32 * GIB, 512);
                rig.replace(path, path).await.unwrap();
                await_rebuild(&rig).await;
            }
            assert!(capacity().await > 31 * GIB, "{raid}");
            rig.ok(json!({"command": "growVirtualDisk", "id": Rig::VIRTUAL_DISK, "sizeBytes": 30 * GIB})).await;
            // The intent map's regions start over after 16 GiB of a member.
            for start in [0, 16 * GIB, 29 * GIB] {
                fill(&rig, start..start + MIB).await;
            }
        });
        rig.world.cut_after(5);
        rig.try_run(async |rig| fill(&rig, 29 * GIB..29 * GIB + MIB).await);
        rig.crash(true);
        rig.run(async move |rig| {
            rig.start().await.unwrap();
            pause(30).await;
            let report = scrub(&rig).await;
            assert!(report["mismatchedBytes"] == 0 && report["repairedBytes"] == 0, "{raid}: {report}");
            rig.world.disk("hdd0").present.set(false);
            rig.host().read_everything().await.unwrap();
        });
    }
}
