//! The cache's rules, one at a time.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};

use crate::fixture::missed;

/// Runs `test` on 48 MiB of written data with a cache on `ssd0`.
fn with_cache(settings: Value, test: impl AsyncFnOnce(Rc<Rig>) + 'static) {
    Rig::new(&World::new(1), &[(64 * MIB, 512)], &[(64 * MIB, 4096); 2], Some(48 * MIB)).run(async |rig| {
        for start in (0..48 * MIB).step_by(MIB as usize) {
            rig.host().write(start..start + MIB, false).await.unwrap();
        }
        rig.host().flush().await.unwrap();
        rig.set_cache(settings, &["ssd0"]).await.unwrap();
        test(rig).await;
    });
}

fn custom(on_read: u8, on_write: u8, size_bytes: u64) -> Value {
    let custom =
        json!({"blockBytes": MIB, "subBlockBytes": 8 * KIB, "populateOnRead": on_read, "populateOnWrite": on_write});
    json!({"ioType": "custom", "custom": custom, "sizeBytes": size_bytes})
}

async fn write(rig: &Rig, range: Range<u64>) {
    rig.host().write(range, false).await.unwrap();
    rig.settle().await;
}

#[test]
fn a_block_earns_its_place_and_brings_whole_sub_blocks() {
    with_cache(json!({"ioType": "web-service"}), async |rig| {
        for expected in [512, 64 * KIB, 0] {
            assert_eq!(missed(&rig, 1024..1536).await, expected);
        }
        assert_eq!(missed(&rig, 0..256 * KIB).await, 192 * KIB, "a partial hit reads only the rest");
        assert_eq!(rig.statistic("readHitBytes").await, 512 + 64 * KIB);
        assert_eq!(rig.statistic("cachedBytes").await, 256 * KIB);
    });
}

#[test]
fn writes_populate_by_their_own_threshold_and_update_what_is_cached() {
    with_cache(custom(0, 2, 8 * MIB), async |rig| {
        write(&rig, 0..8 * KIB).await;
        assert_eq!(missed(&rig, 0..8 * KIB).await, 8 * KIB);
        write(&rig, 4 * KIB..20 * KIB).await;
        assert_eq!(missed(&rig, 0..24 * KIB).await, 0, "partly written sub-blocks are completed from the hard disk");
    });
    with_cache(custom(1, 0, 8 * MIB), async |rig| {
        missed(&rig, 0..16 * KIB).await;
        write(&rig, 8 * KIB..24 * KIB).await;
        assert_eq!(missed(&rig, 0..24 * KIB).await, 8 * KIB);
    });
}

#[test]
fn the_least_recently_used_block_goes_and_space_is_taken_by_the_sub_block() {
    with_cache(custom(1, 0, MIB), async |rig| {
        let quarter = |block: u64| block * MIB..block * MIB + MIB / 4;
        for block in [0, 1, 2, 3, 0, 4] {
            missed(&rig, quarter(block)).await;
        }
        for block in [0, 2, 3, 4] {
            assert_eq!(missed(&rig, quarter(block)).await, 0);
        }
        assert_eq!(missed(&rig, quarter(1)).await, MIB / 4);
    });
}

#[test]
fn turning_the_cache_over_ten_times_damages_nothing_and_writes_in_batches() {
    with_cache(custom(1, 0, 4 * MIB), async |rig| {
        for start in (0..44 * MIB).step_by(256 * KIB as usize) {
            hotblock_rt::join_all((0..32).map(async |step| {
                rig.host().read(start + step * 8 * KIB..start + (step + 1) * 8 * KIB).await.unwrap()
            }))
            .await;
            assert!(rig.statistic("cachedBytes").await <= 4 * MIB);
        }
        rig.settle().await;
        assert_eq!(missed(&rig, 40 * MIB..44 * MIB).await, 0);
        assert_eq!(rig.statistic("checksumErrors").await, 0);
        let totals = rig.world.disk("ssd0").totals.get();
        assert!(totals.write_bytes / totals.writes > 32 * KIB, "{totals:?}");
    });
}

#[test]
fn a_long_sequential_run_leaves_the_hot_set_alone() {
    let mut settings = custom(1, 1, 4 * MIB);
    settings["sequentialBypassBytes"] = MIB.into();
    with_cache(settings, async |rig| {
        missed(&rig, 47 * MIB..48 * MIB).await;
        for start in (0..40 * MIB).step_by(128 * KIB as usize) {
            missed(&rig, start..start + 128 * KIB).await;
            write(&rig, start..start + 128 * KIB).await;
        }
        assert_eq!(rig.statistic("cachedBytes").await, 2 * MIB);
        assert_eq!(missed(&rig, 47 * MIB..48 * MIB).await, 0);
    });
}

#[test]
fn a_damaged_copy_is_read_from_the_hard_disk_and_replaced() {
    with_cache(custom(1, 0, MIB), async |rig| {
        let data = rig.host().read(0..8 * KIB).await.unwrap();
        rig.settle().await;
        let ssd = rig.world.disk("ssd0");
        ssd.rot(ssd.find(&data[..512])[0] + 5000);
        assert_eq!(missed(&rig, 0..8 * KIB).await, 8 * KIB);
        assert_eq!(rig.statistic("checksumErrors").await, 1);
        missed(&rig, 0..8 * KIB).await;
        assert_eq!(missed(&rig, 0..8 * KIB).await, 0);
    });
}

#[test]
fn a_failed_ssd_costs_only_its_own_hits_and_can_be_taken_back() {
    with_cache(custom(1, 0, 16 * MIB), async |rig| {
        let both = ["ssd0", "ssd1"];
        missed(&rig, 0..MIB).await;
        rig.set_cache(custom(1, 0, 16 * MIB), &both).await.unwrap();
        assert_eq!(missed(&rig, 0..8 * MIB).await, 7 * MIB, "adding an SSD keeps the cache warm");
        rig.world.disk("ssd1").faults.set(Faults::ALL);
        assert!((MIB..7 * MIB).contains(&missed(&rig, 0..8 * MIB).await));
        missed(&rig, 0..8 * MIB).await;
        assert_eq!(rig.status().await["cache"]["state"], "degraded");
        rig.world.disk("ssd1").faults.take();
        assert_eq!(rig.set_cache(custom(1, 0, 16 * MIB), &both).await.unwrap()["cache"]["state"], "online");
    });
}

#[test]
fn a_stalled_disk_holds_up_only_what_needs_it() {
    with_cache(custom(1, 1, 8 * MIB), async |rig| {
        missed(&rig, 0..MIB).await;
        rig.world.disk("hdd0").stall(true);
        let waiting = Rc::clone(&rig);
        hotblock_rt::spawn(async move { drop(waiting.host().read(MIB..2 * MIB).await.unwrap()) });
        rig.host().read(0..MIB).await.unwrap();
        rig.world.disk("hdd0").stall(false);
        rig.world.disk("ssd0").stall(true);
        for start in (2 * MIB..40 * MIB).step_by(MIB as usize) {
            rig.host().read(start..start + MIB).await.unwrap();
            rig.host().write(start..start + MIB, false).await.unwrap();
        }
        assert!(rig.statistic("populatingBytes").await <= 64 * MIB);
    });
}

#[test]
fn a_bad_sector_beside_a_read_does_not_fail_it() {
    Rig::new(&World::new(1), &[(8 * MIB, 512)], &[(24 * MIB, 512)], None).run(async |rig| {
        rig.set_cache(custom(1, 0, MIB), &["ssd0"]).await.unwrap();
        rig.world.disk("hdd0").unreadable.replace(7 * KIB..8 * KIB);
        rig.host().read(0..4 * KIB).await.unwrap();
        assert!(rig.host().read(4 * KIB..8 * KIB).await.is_err());
    });
}

#[test]
fn discarded_space_leaves_the_cache_and_is_trimmed() {
    with_cache(custom(1, 0, 32 * MIB), async |rig| {
        missed(&rig, 0..16 * MIB).await;
        hotblock_rt::sleep(Duration::from_secs(60)).await;
        let before = rig.world.disk("ssd0").totals.get().trimmed_bytes;
        rig.host().discard(0..16 * MIB).await.unwrap();
        assert_eq!(rig.statistic("cachedBytes").await, 0);
        hotblock_rt::sleep(Duration::from_secs(610)).await;
        assert!(rig.world.disk("ssd0").totals.get().trimmed_bytes - before >= 15 * MIB);
        assert!(rig.host().read(0..MIB).await.unwrap().iter().all(|&byte| byte == 0));
    });
}

#[test]
fn repeating_the_settings_keeps_the_cache_and_a_new_type_empties_it() {
    with_cache(custom(1, 0, 8 * MIB), async |rig| {
        missed(&rig, 0..MIB).await;
        let steps = rig.world.steps();
        rig.set_cache(custom(1, 0, 8 * MIB), &["ssd0"]).await.unwrap();
        assert_eq!((rig.world.steps(), rig.statistic("cachedBytes").await), (steps, MIB));
        rig.set_cache(json!({"ioType": "database"}), &["ssd0"]).await.unwrap();
        assert_eq!(rig.statistic("cachedBytes").await, 0);
    });
}
