//! A cache that small requests have turned over keeps long runs in a row.

use std::rc::Rc;

use hotblock_block::{KIB, MIB, split_at_multiples};
use hotblock_rt::join_all;
use hotblock_sim::{Rig, Workload, World, seeds};
use serde_json::json;

use crate::fixture::*;

const CAPACITY: u64 = 64 * MIB;

/// Every page of the range once, in no order.
async fn in_pieces(range: std::ops::Range<u64>, request: impl AsyncFn(std::ops::Range<u64>)) {
    let pages = (range.end - range.start) / (4 * KIB);
    for first in (0..pages).step_by(64) {
        let starts = (first..first + 64).map(|step| range.start + step * 4099 % pages * 4 * KIB);
        join_all(starts.map(|start| request(start..start + 4 * KIB))).await;
    }
}

/// Every segment holds a part of the first `hot_bytes`, mixed with what has been discarded since, or with cold data.
fn aged(seed: u64, hot_bytes: u64, is_full: bool) -> Rc<Rig> {
    let rig = Rig::new(&World::new(seed), &[(300 * MIB, 512)], &[(80 * MIB, 4096)], Some(256 * MIB));
    rig.run(async move |rig| {
        rig.set_cache(
            json!({"ioType": "adaptive", "mode": "write-back", "dirtyLimitPercent": 90, "sizeBytes": CAPACITY}),
            &["ssd0"],
        )
        .await
        .unwrap();
        for _ in 0..2 {
            in_pieces(0..CAPACITY + 16 * MIB, async |page| drop(rig.host().read(page).await.unwrap())).await;
        }
        if !is_full {
            rig.host().discard(hot_bytes..CAPACITY + 16 * MIB).await.unwrap();
        }
        in_pieces(0..hot_bytes, async |page| drop(rig.host().read(page).await.unwrap())).await;
        pause(2).await;
    });
    rig
}

/// The SSD's requests for each 128 KiB that a host reads.
async fn reads_a_request(rig: &Rig, range: std::ops::Range<u64>) -> f64 {
    let (before, hits) = (rig.world.disk("ssd0").totals.get().reads, rig.statistic("readHitBytes").await);
    for piece in split_at_multiples(range.clone(), 128 * KIB) {
        rig.host().read(piece).await.unwrap();
    }
    assert!(rig.statistic("readHitBytes").await - hits > (range.end - range.start) / 10 * 9);
    (rig.world.disk("ssd0").totals.get().reads - before) as f64 / ((range.end - range.start) / (128 * KIB)) as f64
}

#[test]
fn long_writes_lie_in_a_row_in_a_full_cache_and_in_one_full_of_holes() {
    for (hot_bytes, is_full) in [(8 * MIB, true), (28 * MIB, false)] {
        aged(1, hot_bytes, is_full).run(async move |rig| {
            let cached = rig.statistic("cachedBytes").await;
            for piece in split_at_multiples(128 * MIB..152 * MIB, 128 * KIB) {
                rig.host().write(piece, true).await.unwrap();
                hotblock_rt::sleep(std::time::Duration::from_millis(10)).await;
            }
            assert!(is_full || rig.statistic("cachedBytes").await == cached + 24 * MIB, "moving evicts nothing");
            let reads = reads_a_request(&rig, 136 * MIB..152 * MIB).await;
            assert!(reads < 2.5, "{reads} reads, with a full cache {is_full}");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn hot_data_that_came_in_pieces_is_gathered_once() {
    aged(1, 8 * MIB, false).run(async |rig| {
        assert!(reads_a_request(&rig, 0..8 * MIB).await > 10.0);
        for _ in 0..3 {
            pause(1).await;
            reads_a_request(&rig, 0..8 * MIB).await;
        }
        let written = rig.statistic("ssdWriteBytes").await;
        assert!(reads_a_request(&rig, 0..8 * MIB).await < 2.5);
        assert!(rig.statistic("ssdWriteBytes").await - written < 128 * KIB);
    });
}

#[test]
fn crashes_while_segments_are_emptied_and_data_is_gathered_keep_the_promise() {
    for seed in seeds(2) {
        let rig = aged(seed, 32 * MIB, seed % 2 == 0);
        let workload = Workload {
            hosts: 6,
            spots: vec![8 * MIB, 24 * MIB],
            spread_bytes: 8 * MIB,
            longest_bytes: 256 * KIB,
            faulty: false,
            flush_odds: 20,
            pause_odds: 500,
        };
        for _ in 0..12 {
            rig.durable_writes.set(rig.world.one_in(2));
            rig.world.cut_after(1 + rig.world.below(1500));
            let workload = workload.clone();
            rig.try_run(async move |rig| workload.run(&rig, 2000).await);
            rig.crash(true);
            rig.run(async |rig| {
                rig.start().await.unwrap();
                rig.host().read_everything().await.unwrap();
            });
        }
        rig.run(async |rig| check_with_and_without_cache(&rig).await);
    }
}
