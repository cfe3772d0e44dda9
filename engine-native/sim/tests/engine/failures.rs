//! SSDs and hard disks that fail, go and come back.

use hotblock_block::{KIB, MIB};
use hotblock_sim::Rig;
use hotblock_sim::disk::Faults;
use serde_json::{Value, json};

use crate::fixture::*;

fn set_present(rig: &Rig, ssds: &[&str], present: bool) {
    ssds.iter().for_each(|ssd| rig.world.disk(ssd).present.set(present));
}

fn ranges(offset_bytes: u64, length_bytes: u64) -> Value {
    json!([{"offsetBytes": offset_bytes, "lengthBytes": length_bytes}])
}

#[test]
fn a_lost_side_drains_runs_write_through_and_is_resynchronised_not_trusted() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("ssd1").faults.set(Faults::ALL);
        write(&rig, 0..MIB).await;
        pause(1).await;
        let degraded = cache(&rig).await;
        assert_eq!(
            [&degraded["state"], &degraded["activeMode"], &degraded["dirtyBytes"]],
            [&json!("degraded"), &json!("write-through"), &json!(0)]
        );

        rig.world.disk("ssd1").faults.take();
        set_present(&rig, &["ssd0"], false);
        let alone = rig.restart().await["cache"].take();
        assert_eq!((&alone["disks"][1]["state"], rig.statistic("cachedBytes").await), (&json!("stale"), 0));
        rig.host().read_everything().await.unwrap();

        set_present(&rig, &["ssd0"], true);
        assert_eq!(
            rig.set_cache(settings("write-back", true), PAIR).await.unwrap()["cache"]["activeMode"],
            "write-back"
        );
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_side_that_has_rejoined_can_carry_the_dirty_data_alone() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        set_present(&rig, &["ssd1"], false);
        assert_eq!(rig.restart().await["cache"]["state"], "degraded");
        set_present(&rig, &["ssd1"], true);
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        assert_eq!(missed(&rig, 0..2 * MIB).await, 0, "the survivor stays warm");
        write(&rig, MIB..3 * MIB).await;
        rig.stop().await;
        set_present(&rig, &["ssd0"], false);
        rig.start().await.unwrap();
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn without_its_ssds_a_clean_cache_serves_on_and_never_trusts_them_again() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        tell(&rig, "writeBack").await.unwrap();
        rig.stop().await;
        set_present(&rig, PAIR, false);
        assert_eq!(rig.start().await.unwrap()["state"], "online");
        write(&rig, 0..MIB).await;
        set_present(&rig, PAIR, true);
        rig.restart().await;
        assert_eq!(missed(&rig, 0..2 * MIB).await, 2 * MIB);
    });
}

#[test]
fn without_its_ssds_a_dirty_cache_waits_and_then_recovers_everything() {
    for while_running in [false, true] {
        rig().run(async move |rig| {
            make_dirty(&rig).await;
            if !while_running {
                rig.stop().await;
            }
            set_present(&rig, PAIR, false);
            if while_running {
                assert!(rig.host().read(0..2 * MIB).await.is_err());
                pause(10).await;
                assert_eq!(rig.status().await["state"], "offline");
            }
            assert_eq!(rig.restart().await["state"], "offline");
            assert!(rig.host().read(3 * MIB..4 * MIB).await.is_err());
            assert!(tell(&rig, "removeCache").await.unwrap_err().starts_with("dirty-data-unreachable"));
            assert_eq!(tell(&rig, "lostRanges").await.unwrap(), ranges(0, 2 * MIB));
            set_present(&rig, PAIR, true);
            assert_eq!(rig.restart().await["state"], "online");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn an_accepted_loss_brings_the_disk_back_and_is_final() {
    rig().run(async |rig| {
        write(&rig, 0..4 * MIB).await;
        let old = rig.host().read(0..4 * MIB).await.unwrap().to_vec();
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        let model = rig.model.take();
        write(&rig, MIB..MIB + 8 * KIB).await;
        rig.stop().await;
        rig.model.replace(model);
        set_present(&rig, PAIR, false);
        rig.start().await.unwrap();
        assert_eq!(tell(&rig, "acceptLoss").await.unwrap(), ranges(MIB, MIB));
        set_present(&rig, PAIR, true);
        assert_eq!(rig.restart().await["state"], "online");
        assert_eq!(rig.host().read(0..4 * MIB).await.unwrap().to_vec(), old);
    });
}

#[test]
fn a_damaged_dirty_sub_block_comes_from_the_mirror_or_is_an_error() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        let data = rig.host().read(0..16 * KIB).await.unwrap();
        let rot = |ssd, at: usize| rig.world.disk(ssd).rot(rig.world.disk(ssd).find(&data[at..at + 512])[0]);
        rot("ssd0", 0);
        rot("ssd1", 4096);
        for _ in 0..2 {
            assert_eq!(missed(&rig, 0..16 * KIB).await, 0);
        }
        let errors = rig.statistic("checksumErrors").await;
        missed(&rig, 0..16 * KIB).await;
        missed(&rig, 0..16 * KIB).await;
        assert!(errors > 0 && rig.statistic("checksumErrors").await == errors, "both sides have been mended");

        PAIR.iter().for_each(|ssd| rot(ssd, 8192));
        assert!(rig.host().read(0..16 * KIB).await.is_err());
        rig.host().read(0..8 * KIB).await.unwrap();
        assert!(tell(&rig, "removeCache").await.unwrap_err().starts_with("dirty-data-unreachable"));
        assert_eq!(
            (tell(&rig, "lostRanges").await.unwrap(), rig.statistic("dirtyBytes").await),
            (ranges(8 * KIB, 8 * KIB), 8 * KIB)
        );
        tell(&rig, "acceptLoss").await.unwrap();
        assert_eq!(cache(&rig).await["hasLoss"], false);
        rig.host().write(8 * KIB..16 * KIB, false).await.unwrap();
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn failing_hard_disks_fail_a_removal_keep_the_dirty_data_and_a_retry_works() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("hdd0").faults.set(Faults { writes: 1000, ..Faults::default() });
        assert!(tell(&rig, "removeCache").await.unwrap_err().starts_with("io-error"));
        assert_eq!(rig.statistic("dirtyBytes").await, 2 * MIB);
        rig.host().read_everything().await.unwrap();
        rig.world.disk("hdd0").faults.take();
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_failed_flush_fails_the_ssd() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("ssd0").faults.set(Faults { flushes: 1000, ..Faults::default() });
        write(&rig, 0..64 * KIB).await;
        assert_eq!(cache(&rig).await["disks"][0]["state"], "failed");
        check_with_and_without_cache(&rig).await;
    });
}
