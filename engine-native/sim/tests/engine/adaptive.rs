//! The adaptive type in the whole engine.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_engine::TraceReplay;
use hotblock_sim::Rig;
use serde_json::json;

use crate::fixture::*;

async fn adaptive(rig: &Rig, mode: &str) {
    write(rig, 0..48 * MIB).await;
    rig.set_cache(json!({"ioType": "adaptive", "sizeBytes": 8 * MIB, "mode": mode}), &["ssd0"]).await.unwrap();
}

async fn scan(rig: &Rig, start: u64, requests: u64) {
    for offset in (start..).step_by(16 * KIB as usize).take(requests as usize) {
        rig.host().read(offset..offset + 16 * KIB).await.unwrap();
    }
}

#[test]
fn what_was_read_ahead_never_outlives_a_write() {
    for mode in ["write-through", "write-back"] {
        rig().run(async move |rig| {
            adaptive(&rig, mode).await;
            scan(&rig, 0, 256).await;
            assert!(rig.statistic("prefetchHitBytes").await > 3 * MIB);
            pause(1).await;
            // No host has read this, so it leaves the cache once it is clean.
            write(&rig, 4 * MIB + 8 * KIB..4 * MIB + 12 * KIB).await;
            tell(&rig, "writeBack").await.unwrap();
            scan(&rig, 4 * MIB, 8).await;
        });
    }
}

#[test]
fn read_ahead_gives_way_to_hosts() {
    rig().run(async |rig| {
        adaptive(&rig, "write-through").await;
        scan(&rig, 0, 256).await;
        pause(1).await;
        rig.world.disk("hdd0").stall(true);
        for host in 0..4 {
            let (rig, start) = (Rc::clone(&rig), (20 + host) * MIB);
            hotblock_rt::spawn(async move { drop(rig.host().read(start..start + 512).await.unwrap()) });
        }
        pause(1).await;
        let before = rig.statistic("backingReadBytes").await;
        scan(&rig, 4 * MIB, 2).await;
        hotblock_rt::sleep(Duration::from_millis(300)).await;
        assert_eq!(rig.statistic("backingReadBytes").await, before);
        rig.world.disk("hdd0").stall(false);
        pause(1).await;
        assert!(rig.statistic("backingReadBytes").await > before);
    });
}

#[test]
fn a_replay_and_the_advisor_say_what_the_engine_does() {
    for io_type in ["adaptive", "file-system"] {
        rig().run(async move |rig| {
            let settings = json!({"ioType": io_type, "sizeBytes": 8 * MIB});
            rig.set_cache(settings.clone(), &["ssd0"]).await.unwrap();
            let mut replay =
                TraceReplay::new(json!({"settings": settings, "advise": true}).to_string().as_bytes()).unwrap();
            for _ in 0..3000 {
                let (world, is_write) = (&rig.world, rig.world.one_in(5));
                let (start, bytes) =
                    (world.below(world.pick(&[6, 6, 40]) * MIB / 512) * 512, world.pick(&[512, 4 * KIB, 20 * KIB]));
                for offset in (start..).step_by(bytes as usize).take(world.pick(&[1, 1, 12])) {
                    if is_write {
                        rig.host().write(offset..offset + bytes, false).await.unwrap()
                    } else {
                        drop(rig.host().read(offset..offset + bytes).await.unwrap())
                    }
                    hotblock_rt::sleep(Duration::from_millis(100)).await;
                    assert!(replay.request(is_write, offset, bytes));
                }
            }
            let report = replay.report();
            let (live, replayed) = (rig.statistic("readHitBytes").await, report.read_hit_bytes);
            assert!(live.abs_diff(replayed) < report.read_bytes / 100, "{live} and {replayed}");
            let advice = rig.about("advise", json!({"largestBytes": u64::MAX})).await.unwrap();
            // The reply has been through text, which may cost a fraction its last bit.
            let expected = serde_json::to_string(&report.advice.unwrap().predictions).unwrap();
            assert_eq!(advice["predictions"], expected.parse::<serde_json::Value>().unwrap());
        });
    }
}

#[test]
fn a_window_around_a_miss_never_serves_what_a_write_has_replaced() {
    for mode in ["write-through", "write-back"] {
        rig().run(async move |rig| {
            adaptive(&rig, mode).await;
            for place in (0..1500).map(|_| rig.world.below(384) * 128 * KIB) {
                let visitors = (0..4).map(async |_| {
                    for start in (0..3).map(|_| place + rig.world.below(248) * 512) {
                        match rig.world.below(12) {
                            0 => rig.host().write(start..start + 4 * KIB, false).await.unwrap(),
                            _ => drop(rig.host().read(start..start + 4 * KIB).await.unwrap()),
                        }
                    }
                });
                hotblock_rt::join_all(visitors).await;
            }
            assert!(rig.statistic("prefetchHitBytes").await > 4 * MIB);
            check_with_and_without_cache(&rig).await;
        });
    }
}
