//! Disks that are replaced by copies of themselves: older ones, and larger ones.

use std::rc::Rc;

use hotblock_block::{KIB, MIB};
use hotblock_sim::disk::DiskCopy;
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};

use crate::fixture::*;

fn copy(rig: &Rig, paths: &[&str]) -> Vec<DiskCopy> {
    paths.iter().map(|path| rig.world.disk(path).take_copy()).collect()
}

fn swap(rig: &Rig, paths: &[&str], copies: &[DiskCopy]) -> Vec<DiskCopy> {
    paths.iter().zip(copies).map(|(path, copy)| rig.world.disk(path).swap_for(copy)).collect()
}

fn assert_out(status: &Value, side: usize, why: &str) {
    let ssd = &status["cache"]["disks"][side];
    assert!(ssd["state"] == "failed" && ssd["error"].as_str().unwrap().contains(why), "{ssd}");
}

/// Each with and without a pool.
fn rigs() -> impl Iterator<Item = Rc<Rig>> {
    let adopted = || {
        let rig = Rig::new(&World::new(1), &[(8 * MIB, 512)], &[(32 * MIB, 4096); 2], None);
        rig.exclusive.set(true);
        rig.run(async |rig| drop(rig.restart().await));
        rig
    };
    [rig as fn() -> _, adopted].into_iter().map(|make| make())
}

#[test]
fn a_copy_of_a_running_write_through_ssd_is_noticed_after_a_crash() {
    for rig in rigs() {
        let old = rig.run(async |rig| {
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            write(&rig, 0..2 * MIB).await;
            pause(20).await;
            let old = copy(&rig, &["ssd0"]);
            write(&rig, 0..64 * KIB).await;
            pause(1).await;
            old
        });
        rig.crash(true);
        rig.run(async move |rig| {
            swap(&rig, &["ssd0"], &old);
            assert_out(&rig.start().await.unwrap(), 0, "older copy of this SSD");
            assert_eq!(missed(&rig, 0..2 * MIB).await, 2 * MIB);
            let status = rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            assert_eq!(status["cache"]["state"], "online");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn a_mirror_goes_on_with_its_current_side_and_waits_if_it_has_none() {
    for (rig, sides) in [1, 2].into_iter().flat_map(|sides| rigs().map(move |rig| (rig, &PAIR[..sides]))) {
        rig.run(async move |rig| {
            make_dirty(&rig).await;
            let old = copy(&rig, sides);
            write(&rig, 0..MIB).await;
            rig.stop().await;
            let (current, hdd) = (swap(&rig, sides, &old), rig.world.disk("hdd0").totals.get().writes);
            let status = rig.start().await.unwrap();
            assert_out(&status, 0, "older copy of this SSD");
            if sides == PAIR {
                pause(30).await;
                assert_eq!((&status["state"], &status["cache"]["hasLoss"]), (&json!("offline"), &json!(true)));
                assert!(rig.world.disk("hdd0").totals.get().writes - hdd < 8, "nothing is written back");
                assert_eq!(rig.statistic("backingWriteBytes").await, 0);
                rig.stop().await;
                swap(&rig, sides, &current);
                assert_eq!(rig.start().await.unwrap()["cache"]["state"], "online");
            }
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn an_ssd_that_is_newer_than_its_pool_is_neither_served_nor_written_back() {
    for mode in ["write-through", "write-back"] {
        rig().run(async move |rig| {
            write(&rig, 0..2 * MIB).await;
            rig.set_cache(settings(mode, true), PAIR).await.unwrap();
            rig.stop().await;
            let (old, model) = (copy(&rig, &["hdd0"]), rig.model.take());
            rig.start().await.unwrap();
            write(&rig, 0..MIB).await;
            rig.stop().await;
            swap(&rig, &["hdd0"], &old);
            // The pool's state file would tell too.
            rig.world.remove_disk("witness");
            rig.model.replace(model);
            // As when the data folder is lost too, or the admin has accepted the pool's older disk.
            rig.world.remove_disk("witness");
            let status = rig.start().await.unwrap();
            assert_out(&status, 1, "newer than the cache's record");
            assert_eq!(status["cache"]["hasLoss"], mode == "write-back");
            if mode == "write-back" {
                tell(&rig, "acceptLoss").await.unwrap();
                rig.restart().await;
            }
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn an_import_leaves_out_the_older_side() {
    for old_side in PAIR.chunks(1) {
        rigs().last().unwrap().run(async move |rig| {
            make_dirty(&rig).await;
            let old = copy(&rig, old_side);
            write(&rig, 0..MIB).await;
            rig.restart().await;
            rig.stop().await;
            swap(&rig, old_side, &old);
            rig.world.remove_disk("state");
            rig.imports.set(true);
            assert_eq!(rig.start().await.unwrap()["cache"]["state"], "degraded");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn an_ssd_that_has_grown_serves_its_dirty_data() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.stop().await;
        rig.world.disk("ssd0").resize(64 * MIB);
        assert_eq!(rig.start().await.unwrap()["cache"]["dirtyBytes"], 2 * MIB);
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        rig.stop().await;
        rig.world.disk("ssd1").present.set(false);
        rig.start().await.unwrap();
        assert_eq!(missed(&rig, 0..2 * MIB).await, 0);
    });
}

#[test]
fn a_full_file_system_under_sparse_ssds_loses_nothing() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        PAIR.iter().for_each(|ssd| rig.world.disk(ssd).lacks_space.set(true));
        let _ = rig.host().write(2 * MIB..3 * MIB, true).await;
        for status in [rig.status().await, rig.restart().await] {
            assert!(status["error"].as_str().unwrap().contains("the data is safe"), "{status}");
        }
        PAIR.iter().for_each(|ssd| rig.world.disk(ssd).lacks_space.set(false));
        assert_eq!(rig.restart().await["cache"]["state"], "online");
        check_with_and_without_cache(&rig).await;
    });
}
