//! Write-back at work, and changed while hosts go on.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::{BoxFuture, join_all, now};
use hotblock_sim::{Rig, Workload};
use serde_json::json;

use crate::fixture::*;

/// Runs `work` beside a host that never stops, and returns the longest that a request took.
async fn beside(request: impl AsyncFn(), work: impl Future<Output = ()>) -> Duration {
    let (done, longest) = (Cell::new(false), Cell::new(Duration::ZERO));
    let host = async {
        while !done.get() {
            let began = now();
            request().await;
            longest.set(longest.get().max(now() - began));
            hotblock_rt::sleep(Duration::from_micros(100)).await;
        }
    };
    let work = async {
        work.await;
        done.set(true);
    };
    join_all([BoxFuture::new(host), BoxFuture::new(work)]).await;
    longest.get()
}

async fn write_somewhere(rig: &Rig, within_bytes: u64) {
    let start = rig.world.below(within_bytes / (8 * KIB)) * 8 * KIB;
    rig.host().write(start..start + 8 * KIB, false).await.unwrap();
}

#[test]
fn writes_and_flushes_end_without_the_hard_disks_and_share_commits() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("hdd0").stall(true);
        let flushes = rig.world.disk("ssd0").totals.get().flushes;
        join_all((0..64).map(async |step| rig.host().write(step * 8 * KIB..step * 8 * KIB + 512, true).await.unwrap()))
            .await;
        assert!(rig.world.disk("ssd0").totals.get().flushes - flushes <= 16);
        rig.world.disk("hdd0").stall(false);
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn durable_writes_take_one_round_and_share_it() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.host().write(0..8 * KIB, true).await.unwrap();
        hotblock_rt::sleep(Duration::from_millis(100)).await;
        for hosts in [1, 16] {
            let before = rig.world.disk("ssd0").totals.get();
            let starts = (0..hosts).map(|step| step * 64 * KIB);
            join_all(starts.map(async |start| rig.host().write(start..start + 8 * KIB, true).await.unwrap())).await;
            let after = rig.world.disk("ssd0").totals.get();
            assert_eq!(
                (after.writes - before.writes, after.flushes - before.flushes),
                (2, 1),
                "the data, and its record"
            );
        }
    });
}

#[test]
fn only_dirty_data_goes_to_both_sides() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        let dirty = rig.statistic("ssdWriteBytes").await;
        missed(&rig, 2 * MIB..4 * MIB).await;
        assert_eq!((dirty / MIB, (rig.statistic("ssdWriteBytes").await - dirty) / MIB), (4, 2));
    });
}

#[test]
fn writing_back_is_merged_waits_for_idle_time_and_leaves_hot_blocks_for_last() {
    rig().run(async |rig| {
        write(&rig, 0..16 * MIB).await;
        rig.set_cache(with(settings("write-back", true), "dirtyLimitPercent", 90), PAIR).await.unwrap();
        for step in 0..256 {
            let start = step * 101 % 256 * 8 * KIB;
            rig.host().write(start..start + 8 * KIB, false).await.unwrap();
        }
        let writes = rig.world.disk("hdd0").totals.get().writes;
        beside(async || write_somewhere(&rig, 64 * KIB).await, pause(8)).await;
        assert_eq!(rig.statistic("dirtyBytes").await, MIB, "the block that is being rewritten waits");
        pause(8).await;
        assert_eq!((rig.statistic("dirtyBytes").await, rig.statistic("backingWriteBytes").await), (0, 18 * MIB));
        let labels_at_most = 2 * (4 * 8 + 5);
        assert!(rig.world.disk("hdd0").totals.get().writes - writes < 2 + labels_at_most, "two runs, of 256 writes");

        for step in 0..200 {
            rig.host().write(step * 16 * KIB..step * 16 * KIB + 8 * KIB, false).await.unwrap();
        }
        let on_hard_disk = async || rig.host().zero(15 * MIB..15 * MIB + 512, false).await.unwrap();
        beside(on_hard_disk, pause(15)).await;
        assert!(rig.statistic("dirtyBytes").await > 170 * 8 * KIB, "busy hard disks get only a trickle");
    });
}

#[test]
fn writers_are_slowed_smoothly_to_the_set_rate_and_stay_under_the_limit() {
    rig().run(async |rig| {
        write(&rig, 0..48 * MIB).await;
        let settings =
            with(with(settings("write-back", true), "dirtyLimitPercent", 25), "writeBackBytesPerSecond", 512 * KIB);
        rig.set_cache(settings, PAIR).await.unwrap();
        let request = async || {
            write_somewhere(&rig, 48 * MIB).await;
            assert!(rig.statistic("dirtyBytes").await <= 2 * MIB);
        };
        beside(&request, pause(10)).await;
        let before = rig.statistic("backingWriteBytes").await;
        let longest = beside(&request, pause(20)).await;
        assert!((9 * MIB..11 * MIB).contains(&(rig.statistic("backingWriteBytes").await - before)));
        assert!(longest < Duration::from_millis(100), "{longest:?}");
    });
}

#[test]
fn three_times_the_caches_size_with_the_mode_switched_away_and_back() {
    rig().run(async |rig| {
        for mode in ["write-back", "write-through", "write-back"] {
            let switch = async { drop(rig.set_cache(settings(mode, true), PAIR).await.unwrap()) };
            beside(async || write_somewhere(&rig, 4 * MIB).await, switch).await;
            write(&rig, 0..24 * MIB).await;
            assert_eq!(rig.statistic("dirtyBytes").await > 0, mode == "write-back");
            assert!(rig.statistic("cachedBytes").await <= 8 * MIB);
        }
        pause(10).await;
        assert_eq!((rig.statistic("dirtyBytes").await, rig.statistic("checksumErrors").await), (0, 0));
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn removal_ends_under_steady_writes_and_half_dirty_ranges_read_new_while_it_drains() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("hdd0").latency.set(Duration::from_millis(50));
        let workload =
            Workload { spots: vec![MIB, 2 * MIB], spread_bytes: MIB, pause_odds: u64::MAX, ..Workload::random(&rig) };
        beside(async || workload.run(&rig, 8).await, async { drop(tell(&rig, "removeCache").await.unwrap()) }).await;
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn discarding_and_rewriting_parts_of_dirty_data_agree_at_every_step() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.host().discard(4608..MIB + 512).await.unwrap();
        rig.host().read_everything().await.unwrap();
        rig.host().zero(MIB + 4096..MIB + 4608, false).await.unwrap();
        rig.host().write(MIB - 1024..MIB + 1024, false).await.unwrap();
        rig.host().read_everything().await.unwrap();
        tell(&rig, "writeBack").await.unwrap();
        rig.host().read_everything().await.unwrap();
        rig.restart().await;
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn the_write_threshold_decides_what_stays_once_it_is_clean() {
    rig().run(async |rig| {
        rig.set_cache(json!({"ioType": "database", "mode": "write-back"}), &["ssd0"]).await.unwrap();
        write(&rig, 0..2 * MIB).await;
        missed(&rig, 0..MIB).await;
        missed(&rig, 0..MIB).await;
        tell(&rig, "writeBack").await.unwrap();
        assert_eq!(rig.statistic("cachedBytes").await, MIB, "what was read meanwhile has earned its place");
    });
}

#[test]
fn ssds_are_added_replaced_and_removed_without_emptying_the_rest() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        let change = async |mirror, bytes, ssds: &[&str]| {
            let cache =
                rig.set_cache(with(settings("write-back", mirror), "sizeBytes", bytes), ssds).await.unwrap()["cache"]
                    .take();
            assert_eq!((&cache["state"], &cache["activeMode"]), (&json!("online"), &json!("write-back")));
            rig.restart().await;
            assert_eq!(missed(&rig, 0..2 * MIB).await, 0, "{ssds:?}");
        };
        change(true, 16 * MIB, &["ssd0", "ssd1", "ssd2", "ssd3"]).await;
        assert_eq!(rig.statistic("dirtyBytes").await, 2 * MIB, "adding drains nothing");
        change(true, 8 * MIB, PAIR).await;
        change(true, 8 * MIB, &["ssd0", "ssd2"]).await;
        change(false, 8 * MIB, &["ssd0", "ssd2"]).await;
        change(true, 4 * MIB, &["ssd0", "ssd2"]).await;
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_drain_can_be_called_off_and_never_holds_up_a_stop() {
    rig().run(async |rig| {
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        for step in 0..400 {
            rig.host().write(step * 16 * KIB..step * 16 * KIB + 8 * KIB, false).await.unwrap();
        }
        rig.host().flush().await.unwrap();
        rig.world.disk("hdd0").latency.set(Duration::from_millis(500));
        for stops in [false, true] {
            let (other, outcome) = (Rc::clone(&rig), Rc::new(Cell::new(String::new())));
            let told = Rc::clone(&outcome);
            hotblock_rt::spawn(async move { told.set(tell(&other, "removeCache").await.unwrap_err()) });
            hotblock_rt::sleep(Duration::from_millis(100)).await;
            if stops {
                rig.stop().await
            } else {
                drop(tell(&rig, "cancelDrain").await)
            }
            hotblock_rt::sleep(Duration::from_millis(1)).await;
            assert!(outcome.take().starts_with("cancelled"));
        }
        rig.start().await.unwrap();
        assert!(rig.statistic("dirtyBytes").await > 0);
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_write_whose_pieces_do_not_fit_under_the_dirty_limit_together_ends() {
    rig().run(async |rig| {
        rig.set_cache(with(settings("write-back", true), "dirtyLimitPercent", 1), PAIR).await.unwrap();
        within_20_seconds(rig.host().write(MIB - 64 * KIB..MIB + 64 * KIB, false)).await.unwrap();
        check_with_and_without_cache(&rig).await;
    });
}
