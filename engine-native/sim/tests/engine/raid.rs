//! Pools with redundancy: losing disks, rebuilding, scrubbing, and what a write costs.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{GIB, KIB, MIB, split_at_multiples};
use hotblock_rt::{BoxFuture, join_all, now};
use hotblock_sim::disk::{Faults, Totals};
use hotblock_sim::{Rig, Workload, World, seeds};
use serde_json::{Value, json};

use crate::fixture::{missed, pause, settings, tell, with, write};

/// Each level, with a number of disks and the losses that it allows.
pub const LEVELS: [(&str, usize, usize); 4] = [("raid1", 2, 1), ("raid10", 4, 1), ("raid5", 4, 1), ("raid6", 5, 2)];

pub fn rig(raid: &'static str, disks: usize, seed: u64) -> Rc<Rig> {
    Rig::with_raid(&World::new(seed), raid, &vec![(40 * MIB, 512); disks], &[(32 * MIB, 4096); 2], Some(24 * MIB))
}

pub async fn fill(rig: &Rig, range: Range<u64>) {
    for piece in split_at_multiples(range, MIB) {
        rig.host().write(piece, true).await.unwrap();
    }
}

pub async fn await_rebuild(rig: &Rig) {
    while rig.pool_status().await["state"] == "rebuilding" {
        pause(1).await;
    }
}

pub async fn scrub(rig: &Rig) -> Value {
    rig.ok(json!({"command": "scrubPool", "id": Rig::POOL})).await
}

pub fn total(rig: &Rig, field: fn(Totals) -> u64) -> u64 {
    rig.hdds.iter().map(|path| field(rig.world.disk(path).totals.get())).sum()
}

/// The disks and offsets where the sector is stored, in place.
pub async fn places_of(rig: &Rig, offset: u64) -> Vec<(String, u64)> {
    let sector = rig.host().read(offset..offset + 512).await.unwrap();
    let on =
        |path: &String| rig.world.disk(path).find(&sector).into_iter().map(|at| (path.clone(), at)).collect::<Vec<_>>();
    rig.hdds.iter().flat_map(on).filter(|(_, at)| *at >= rig.data_offset()).collect()
}

/// An offset of the virtual disk at which a row begins. Its first 8 MiB must have been written.
async fn first_row(rig: &Rig) -> u64 {
    let row_of = async |offset| places_of(rig, offset).await.iter().map(|place| place.1).min();
    let (first, mut offset) = (row_of(4 * MIB).await, 4 * MIB);
    while row_of(offset).await == first {
        offset += 256 * KIB;
    }
    offset
}

#[test]
fn whole_rows_that_held_nothing_skip_the_parity_log() {
    rig("raid5", 4, 1).run(async |rig| {
        let written_for_a_stream = async || {
            let before = total(&rig, |totals| totals.write_bytes);
            rig.host().write(0..24 * MIB, true).await.unwrap();
            (total(&rig, |totals| totals.write_bytes) - before) as f64 / (32 * MIB) as f64
        };
        let (fresh, overwritten) = (written_for_a_stream().await, written_for_a_stream().await);
        assert!(fresh < 1.1 && overwritten > 1.9, "{fresh} and {overwritten} times the rows' size");
    });
}

#[test]
fn a_long_transfer_is_one_request_to_a_side_of_raid1() {
    rig("raid1", 2, 1).run(async |rig| {
        fill(&rig, 0..16 * MIB).await;
        let before = total(&rig, |totals| totals.reads);
        for piece in split_at_multiples(0..16 * MIB, MIB) {
            rig.host().read(piece).await.unwrap();
        }
        let reads = total(&rig, |totals| totals.reads) - before;
        assert!(reads < 24, "{reads} reads, where a few are cut in two or fetch checksums");
    });
}

#[test]
fn a_rows_first_write_skips_the_parity_log_and_its_second_does_not() {
    rig("raid5", 7, 1).run(async |rig| {
        fill(&rig, 0..8 * MIB).await;
        let row = first_row(&rig).await + 8 * 1536 * KIB;
        for (start, strips) in [(row, 2), (row + 256 * KIB, 4)] {
            let before = total(&rig, |totals| totals.write_bytes);
            rig.host().write(start..start + 256 * KIB, false).await.unwrap();
            assert_eq!((total(&rig, |totals| totals.write_bytes) - before) / (256 * KIB), strips);
        }
    });
}

#[test]
fn each_level_serves_through_losses_and_a_rebuild_under_load() {
    for seed in seeds(8) {
        let (raid, disks, losses) = LEVELS[seed as usize % 4];
        rig(raid, disks, seed).run(async move |rig| {
            let workload = Workload { hosts: 8, pause_odds: 10_000, ..Workload::random(&rig) };
            workload.run(&rig, 100).await;
            rig.hdds[..losses].iter().for_each(|path| rig.world.disk(path).faults.set(Faults::ALL));
            workload.run(&rig, 100).await;
            rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
            let status = rig.pool_status().await;
            assert_eq!((&status["state"], &status["spareFailures"]), (&json!("degraded"), &json!(0)), "{raid}");
            for (number, old) in rig.hdds[..losses].iter().enumerate() {
                rig.world.add_disk(&format!("new{number}"), 48 * MIB, 4096);
                rig.replace(old, &format!("new{number}")).await.unwrap();
            }
            workload.run(&rig, 100).await;
            await_rebuild(&rig).await;
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 0);
            rig.hdds[losses..2 * losses].iter().for_each(|path| rig.world.disk(path).faults.set(Faults::ALL));
            workload.run(&rig, 50).await;
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn one_loss_too_many_gives_errors_and_everything_back_afterwards() {
    for (raid, disks, losses) in LEVELS {
        rig(raid, disks, 1).run(async move |rig| {
            fill(&rig, 0..3 * MIB).await;
            rig.hdds[..=losses].iter().for_each(|path| rig.world.disk(path).faults.set(Faults::ALL));
            assert!(rig.host().read_everything().await.is_err());
            assert!(rig.host().write(0..3 * MIB, true).await.is_err());
            assert_eq!(rig.pool_status().await["state"], "offline");
            rig.ok(json!({"command": "closePool", "id": Rig::POOL})).await;
            rig.model.borrow_mut().crash();
            assert!(rig.start().await.is_err());
            rig.hdds.iter().for_each(|path| rig.world.disk(path).heal());
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn the_stale_half_of_a_mirror_is_refused_even_alone() {
    rig("raid1", 2, 1).run(async |rig| {
        let [first, second] = ["hdd0", "hdd1"].map(|path| rig.world.disk(path));
        fill(&rig, 0..MIB).await;
        first.present.set(false);
        fill(&rig, 0..MIB).await;
        rig.stop().await;
        first.present.set(true);
        second.present.set(false);
        let (writes, refusal) = (first.totals.get().writes, rig.start().await.unwrap_err());
        assert!(refusal.starts_with("older-copy") && refusal.contains("missed writes"), "{refusal}");
        second.present.set(true);
        rig.start().await.unwrap();
        assert_eq!(rig.pool_status().await["disks"][0]["state"], "stale");
        rig.host().read_everything().await.unwrap();
        assert_eq!(first.totals.get().writes, writes);
        assert!(rig.replace("hdd1", "ssd0").await.unwrap_err().starts_with("disk-too-small"));
        assert!(rig.replace("hdd1", "hdd0").await.unwrap_err().starts_with("disk-in-use"));
    });
}

#[test]
fn a_bad_sector_is_rewritten_by_a_read_or_a_scrub() {
    for (raid, disks, _) in LEVELS {
        rig(raid, disks, 1).run(async move |rig| {
            fill(&rig, 0..4 * MIB).await;
            let row = places_of(&rig, 2 * MIB).await[0].1;
            for by_scrub in [false, true] {
                // On every disk at once, in different columns of one row.
                for (number, path) in (0..).zip(&rig.hdds) {
                    let page = row + number * 8 * KIB;
                    rig.world.disk(path).unreadable.replace(page..page + 4 * KIB);
                }
                if by_scrub {
                    let report = scrub(&rig).await;
                    assert!(report["repairedBytes"] != 0 && report["lostBytes"] == 0, "{raid}: {report}");
                    assert!(rig.hdds.iter().all(|path| rig.world.disk(path).unreadable.borrow().is_empty()), "{raid}");
                } else {
                    rig.host().read_everything().await.unwrap();
                    assert_ne!(rig.pool_status().await["repairedBytes"], 0, "{raid}");
                }
            }
            assert_eq!(rig.pool_status().await["state"], "online");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_rebuild_gives_way_to_hosts_and_resumes_after_a_crash() {
    let world = World::new(1);
    world.paces_hard_disks.set(true);
    let rig = Rig::with_raid(&world, "raid1", &[(256 * MIB, 512); 2], &[], Some(200 * MIB));
    let reached = rig.run(async |rig| {
        // One sector makes a chunk count.
        for offset in (0..200 * MIB).step_by(256 * KIB as usize) {
            rig.host().write(offset..offset + 512, false).await.unwrap();
        }
        rig.world.disk("hdd0").present.set(false);
        rig.host().write(0..512, true).await.unwrap();
        let reads_in = async |seconds| {
            let (end, mut reads) = (now() + Duration::from_secs(seconds), 0);
            while now() < end {
                let offset = rig.world.below(800) * 256 * KIB;
                reads += rig.host().read(offset..offset + 512).await.map(|_| 1).unwrap();
            }
            reads
        };
        let alone = reads_in(12).await;
        rig.world.add_disk("hdd0", 256 * MIB, 512).latency.set(Duration::from_millis(4));
        rig.replace("hdd0", "hdd0").await.unwrap();
        let beside = reads_in(12).await;
        assert!(beside * 10 > alone * 7, "{beside} reads beside the rebuild, and {alone} without");
        rig.pool_status().await["rebuildProgress"].as_f64().expect("it is not done yet")
    });
    rig.crash(true);
    rig.run(async move |rig| {
        rig.start().await.unwrap();
        let resumed = rig.pool_status().await["rebuildProgress"].as_f64().unwrap();
        assert!(resumed > reached / 2.0 && resumed <= reached + 0.05, "{resumed} after {reached}");
        await_rebuild(&rig).await;
        rig.world.disk("hdd1").present.set(false);
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn a_huge_pool_is_made_and_rebuilt_after_little_io() {
    Rig::with_raid(&World::new(1), "raid6", &[(1000 * GIB, 4096); 6], &[], Some(3000 * GIB)).run(async |rig| {
        fill(&rig, 2999 * GIB..2999 * GIB + MIB).await;
        rig.world.disk("hdd0").present.set(false);
        rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
        rig.world.add_disk("hdd0", 1000 * GIB, 512);
        rig.replace("hdd0", "hdd0").await.unwrap();
        await_rebuild(&rig).await;
        assert!(total(&rig, |totals| totals.write_bytes) < 128 * MIB);
        ["hdd1", "hdd2"].iter().for_each(|path| rig.world.disk(path).present.set(false));
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn the_cache_spares_parity_its_reads() {
    rig("raid5", 7, 1).run(async |rig| {
        fill(&rig, 0..24 * MIB).await;
        let reads_for = async |range: Range<u64>| {
            let before = total(&rig, |totals| totals.read_bytes);
            rig.host().write(range, true).await.unwrap();
            total(&rig, |totals| totals.read_bytes) - before
        };
        rig.set_cache(settings("write-through", true), &rig.ssds).await.unwrap();
        missed(&rig, 0..MIB).await;
        // These have their ranges marked.
        reads_for(1536 * KIB..1544 * KIB).await;
        reads_for(8 * KIB..16 * KIB).await;
        assert_eq!((reads_for(MIB..MIB + 8 * KIB).await, reads_for(0..8 * KIB).await), (16 * KIB, 8 * KIB));

        // Two rows of 1.5 MiB. Only the log's few pages are read.
        rig.set_cache(with(settings("write-back", true), "sizeBytes", 16 * MIB), &rig.ssds).await.unwrap();
        let start = first_row(&rig).await;
        let rows = start..start + 3 * MIB;
        // The first round has their ranges marked.
        write(&rig, rows.clone()).await;
        tell(&rig, "writeBack").await.unwrap();
        write(&rig, rows).await;
        let before = total(&rig, |totals| totals.read_bytes);
        tell(&rig, "writeBack").await.unwrap();
        let read_bytes = total(&rig, |totals| totals.read_bytes) - before;
        assert!(rig.statistic("dirtyBytes").await == 0 && read_bytes < 128 * KIB, "{read_bytes} bytes were read");
        assert_eq!(scrub(&rig).await["mismatchedBytes"], 0);
    });
}

#[test]
fn a_cut_while_logs_wrap_and_disks_go_keeps_the_promise() {
    for seed in seeds(24) {
        let (raid, disks, losses) = LEVELS[2 + seed as usize % 2];
        let rig = rig(raid, disks, seed);
        rig.world.cut_after(200 + rig.world.below(600));
        rig.try_run(async |rig| {
            let written = Cell::new(0);
            let host = async || {
                while written.replace(written.get() + 1) < 10_000 {
                    let start = rig.world.below(6 * 256) * 4 * KIB;
                    rig.host().write(start..start + rig.world.pick(&[KIB, 300 * KIB, MIB]), true).await.unwrap();
                }
            };
            join_all((0..3).map(|_| BoxFuture::new(host()))).await;
        });
        rig.crash(true);
        (0..losses).for_each(|_| rig.world.disk(&rig.world.pick(&rig.hdds)).present.set(false));
        rig.run(async |rig| {
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    }
}
