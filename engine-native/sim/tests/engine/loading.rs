//! A start serves once it knows what is dirty, and loads the rest behind hosts' requests.

use std::panic::catch_unwind;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, KIB, MIB};
use hotblock_format::SsdLayout;
use hotblock_sim::{Rig, World};
use serde_json::json;

use crate::fixture::*;

fn slow_down_clean_journals(rig: &Rig, seconds: u64) {
    let range = SsdLayout::new(32 * MIB, 8 * KIB).unwrap().clean_journal().range();
    rig.ssds.iter().for_each(|ssd| _ = rig.world.disk(ssd).slow.replace((range.clone(), Duration::from_secs(seconds))));
}

/// The first 2 MiB are dirty, and the next 4 clean but not loaded yet.
fn loading() -> Rc<Rig> {
    let rig = rig();
    rig.run(async |rig| {
        make_dirty(&rig).await;
        missed(&rig, 2 * MIB..6 * MIB).await;
        slow_down_clean_journals(&rig, 4);
        let cache = rig.restart().await["cache"].take();
        slow_down_clean_journals(&rig, 0);
        assert!(cache["loadingProgress"].is_number() && cache["activeMode"] == "write-through", "{cache}");
        assert_eq!((rig.statistic("cachedBytes").await, rig.statistic("dirtyBytes").await), (2 * MIB, 2 * MIB));
    });
    rig
}

#[test]
fn a_write_during_a_load_costs_only_what_it_touches() {
    loading().run(async |rig| {
        assert_eq!(missed(&rig, 0..2 * MIB).await, 0);
        for start in [MIB, 3 * MIB, 5 * MIB + 512] {
            rig.host().write(start..start + 512, true).await.unwrap();
        }
        pause(4).await;
        let cache = cache(&rig).await;
        assert!(cache["loadingProgress"].is_null() && cache["activeMode"] == "write-back", "{cache}");
        assert_eq!(missed(&rig, 0..6 * MIB).await, 3 * 8 * KIB);
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_stop_or_a_crash_during_a_load_keeps_what_was_not_written() {
    for crashes in [false, true] {
        let rig = loading();
        rig.run(async |rig| rig.host().write(3 * MIB..3 * MIB + 512, true).await.unwrap());
        if crashes {
            rig.crash(true)
        } else {
            rig.run(async |rig| rig.stop().await)
        }
        rig.run(async |rig| {
            rig.start().await.unwrap();
            assert_eq!(rig.statistic("cachedBytes").await, 5 * MIB);
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn marks_that_the_load_and_the_timer_clear_together_outlast_an_unflushed_write() {
    for seed in 0..8 {
        let rig = Rig::new(&World::new(seed), &[(64 * MIB, 512)], &[(32 * MIB, 4096)], Some(8 * MIB));
        rig.run(async |rig| {
            write(&rig, 0..8 * MIB).await;
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            write(&rig, 0..8 * KIB).await;
            pause(2).await;
        });
        rig.crash(true);
        rig.run(async |rig| {
            let (hdd, ssd) = (rig.world.disk("hdd0"), rig.world.disk("ssd0"));
            let write = async |start: u64| rig.host().write(start..start + 64 * KIB, false).await.unwrap();
            slow_down_clean_journals(&rig, 1);
            assert!(rig.start().await.unwrap()["cache"]["loadingProgress"].is_number());
            slow_down_clean_journals(&rig, 0);
            write(2 * MIB).await;
            // The load's end waits for the hard disk's flush, and then for its commit until the timer has gone off.
            hdd.stall(true);
            pause(2).await;
            ssd.stall(true);
            hotblock_rt::join(write(4 * MIB), async {
                pause(1).await;
                hdd.stall(false);
            })
            .await;
            pause(1).await;
            write(512 * KIB).await;
            hdd.stall(true);
            pause(3).await;
            ssd.stall(false);
            pause(3).await;
        });
        rig.crash(true);
        rig.world.disk("hdd0").stall(false);
        rig.run(async |rig| {
            rig.start().await.unwrap();
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn a_change_waits_for_the_load() {
    loading().run(async |rig| {
        rig.set_cache(settings("write-through", true), PAIR).await.unwrap();
        assert_eq!((rig.statistic("dirtyBytes").await, missed(&rig, 0..6 * MIB).await), (0, 0));
    });
}

#[test]
fn a_damaged_clean_journal_costs_only_clean_entries() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        missed(&rig, 2 * MIB..6 * MIB).await;
        rig.stop().await;
        let area = SsdLayout::new(32 * MIB, 8 * KIB).unwrap().clean_journal();
        for ssd in PAIR.iter().map(|path| rig.world.disk(path)) {
            ssd.written_pages(area.range()).iter().for_each(|page| ssd.rot(page + 90));
        }
        assert_eq!(rig.start().await.unwrap()["cache"]["state"], "online");
        assert_eq!((rig.statistic("cachedBytes").await, missed(&rig, 0..6 * MIB).await), (2 * MIB, 4 * MIB));
        rig.restart().await;
        assert_eq!(missed(&rig, 0..6 * MIB).await, 0);
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_clean_restart_keeps_the_order_of_use_and_the_counts() {
    rig().run(async |rig| {
        rig.set_cache(json!({"ioType": "database", "sizeBytes": 8 * MIB}), &["ssd0"]).await.unwrap();
        let block = |number: u64| number * MIB..(number + 1) * MIB;
        for number in (0..8).chain(0..8).chain([5, 2, 7, 0, 20, 21, 22, 23]) {
            missed(&rig, block(number)).await;
        }
        rig.restart().await;
        for number in 20..24 {
            missed(&rig, block(number)).await;
        }
        for number in [20, 21, 22, 23, 5, 2, 7, 0] {
            assert_eq!(missed(&rig, block(number)).await, 0, "block {number}");
        }
    });
    rig().run(async |rig| {
        rig.set_cache(json!({"ioType": "adaptive", "sizeBytes": 4 * MIB}), &["ssd0"]).await.unwrap();
        let pages = |count: u64, from: u64| (0..count).map(move |page| from + page * 37 % count * 4 * KIB);
        for start in pages(1024, 0).chain(pages(64, 16 * MIB)) {
            missed(&rig, start..start + 4 * KIB).await;
        }
        rig.restart().await;
        // In a full cache, only what is known to have been read before gets in.
        missed(&rig, 16 * MIB..16 * MIB + 256 * KIB).await;
        assert_eq!(missed(&rig, 16 * MIB..16 * MIB + 256 * KIB).await, 0);
    });
}

fn assert_is_missed(barrier: Barrier, scenario: fn(u64)) {
    (0..24).for_each(scenario);
    Barrier::omit(Some(barrier));
    let panic = catch_unwind(|| (0..24).for_each(scenario)).expect_err("the barrier was not missed");
    assert!(panic.downcast_ref::<String>().unwrap().contains("wrong data"));
}

#[test]
fn a_block_that_was_dirty_in_one_group_and_then_in_another_comes_back_with_its_newer_data() {
    assert_is_missed(Barrier::Tie, |seed| {
        let rig = Rig::new(&World::new(seed), &[(64 * MIB, 512)], &[(32 * MIB, 4096); 2], Some(8 * MIB));
        rig.run(async |rig| {
            rig.set_cache(json!({"ioType": "database", "mode": "write-back"}), PAIR).await.unwrap();
            let write = async |block: u64| rig.host().write(block * MIB..block * MIB + 8 * KIB, true).await.unwrap();
            hotblock_rt::join_all((0..8).map(write)).await;
            // It is written back, and leaves the cache.
            while rig.statistic("cachedBytes").await > 0 {
                hotblock_rt::sleep(Duration::from_millis(1)).await;
            }
            hotblock_rt::join_all((1..8).map(write)).await;
        });
        rig.crash(true);
        rig.run(async |rig| {
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    });
}
