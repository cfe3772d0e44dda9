//! The promise under power cuts. `HOTBLOCK_SEEDS=0..10000` makes the first test a million crashes.

use std::panic::catch_unwind;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_sim::{Campaign, FaultKind, Pools, Rig, Snapshots, Tally, Workload, World, seeds};
use serde_json::{Value, json};

const CRASHES_A_SEED: u64 = 100;

/// Whether the seed has virtual disks on other loops than their pools'. Seeds choose RAID levels in turns of 3, 4 and 6.
fn is_spread(seed: u64) -> bool {
    seed % 5 % 2 == 1
}

fn spread_some(seed: u64, campaign: Rc<Campaign>) -> Rc<Campaign> {
    if is_spread(seed) { campaign.spread() } else { campaign }
}

#[test]
fn random_crashes_keep_the_promise() {
    let (mut crashes, mut dirty, mut warm, mut slow) = (0, 0, 0, 0);
    for seed in seeds(50) {
        let outcome = catch_unwind(|| {
            let campaign = spread_some(seed, Campaign::new(seed));
            campaign.run(CRASHES_A_SEED);
            (campaign.crashes.get(), campaign.dirty_starts.get(), campaign.warm_starts.get(), campaign.slow_loads.get())
        });
        let tally = outcome.unwrap_or_else(|_| panic!("HOTBLOCK_SEEDS={seed} replays this"));
        (crashes, dirty, warm, slow) = (crashes + tally.0, dirty + tally.1, warm + tally.2, slow + tally.3);
    }
    println!(
        "{crashes} crashes; {dirty} starts found dirty data, {warm} clean entries, and {slow} served while loading"
    );
    assert!(
        crashes < 5000 || (dirty > crashes / 10 && warm > crashes / 10 && slow > crashes / 100),
        "the cache was hardly tried"
    );
}

#[test]
fn random_crashes_with_lost_disks_keep_the_promise_at_every_raid_level() {
    for seed in seeds(16) {
        let outcome = catch_unwind(|| spread_some(seed, Campaign::on_raid(seed)).run(CRASHES_A_SEED));
        outcome.unwrap_or_else(|_| panic!("HOTBLOCK_SEEDS={seed} replays this"));
    }
}

/// Runs that many seeds of a campaign, in which that many kinds of things must each happen often.
fn assert_thorough(count: u64, kinds: usize, campaign: fn(u64) -> Tally) {
    let mut total = Tally::new();
    for seed in seeds(count) {
        let tally = catch_unwind(|| campaign(seed)).unwrap_or_else(|_| panic!("HOTBLOCK_SEEDS={seed} replays this"));
        tally.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
    }
    println!("{total:?}");
    let is_thorough = total.len() == kinds && total.values().all(|count| *count >= 10);
    assert!(is_thorough || (seeds(count).count() as u64) < count, "something was hardly tried");
}

#[test]
fn random_crashes_of_pools_that_fill_change_and_rot_keep_the_promise() {
    assert_thorough(18, 11, |seed| {
        let pools = if is_spread(seed) { Pools::spread(seed) } else { Pools::new(seed) };
        pools.run(CRASHES_A_SEED);
        pools.tally.take()
    });
}

#[test]
fn random_crashes_keep_every_snapshot_and_clone_and_leak_no_space() {
    assert_thorough(16, 16, |seed| {
        let snapshots = if is_spread(seed) { Snapshots::spread(seed) } else { Snapshots::new(seed) };
        snapshots.run(CRASHES_A_SEED);
        snapshots.tally.take()
    });
}

#[test]
fn hung_ssds_old_copies_and_losses_never_bring_wrong_data() {
    for trouble in [FaultKind::Hangs, FaultKind::OldCopies, FaultKind::Losses] {
        let mishaps = seeds(6).map(|seed| {
            let outcome = catch_unwind(|| {
                let campaign = spread_some(seed, Campaign::with_trouble(seed, trouble));
                campaign.run(CRASHES_A_SEED);
                campaign.mishaps.get()
            });
            outcome.unwrap_or_else(|_| panic!("HOTBLOCK_SEEDS={seed} replays this, with {trouble:?}"))
        });
        let mishaps: u64 = mishaps.sum();
        println!("{trouble:?}: {mishaps} mishaps");
        assert!(mishaps > 10 || seeds(6).count() < 6, "{trouble:?} was hardly tried");
    }
}

fn settings(io_type: &str, mode: &str) -> Value {
    json!({"ioType": io_type, "mode": mode, "mirror": true, "sizeBytes": 2 * MIB, "dirtyLimitPercent": 10})
}

/// A cache's whole life, with hosts at work between the steps.
async fn script(rig: Rc<Rig>) {
    let workload = Workload {
        hosts: 2,
        spots: vec![0, MIB, 3 * MIB],
        spread_bytes: 24 * KIB,
        longest_bytes: 32 * KIB,
        faulty: false,
        flush_odds: 10,
        pause_odds: 1000,
    };
    let steps = [
        ("file-system", "write-through", &["ssd0", "ssd1"][..]),
        ("file-system", "write-back", &["ssd0", "ssd1"]),
        ("file-system", "write-back", &["ssd0", "ssd1", "ssd2", "ssd3"]),
        ("file-system", "write-back", &["ssd0", "ssd3"]),
        ("database", "write-back", &["ssd0", "ssd3"]),
    ];
    for (step, (io_type, mode, ssds)) in steps.into_iter().enumerate() {
        rig.set_cache(settings(io_type, mode), ssds).await.unwrap();
        workload.run(&rig, 40).await;
        match step {
            0 => hotblock_rt::sleep(Duration::from_secs(12)).await,
            1 => drop(rig.restart().await),
            _ => {}
        }
    }
    rig.about("removeCache", json!({})).await.unwrap();
}

#[test]
fn a_cut_at_every_write_and_flush_of_a_caches_life_keeps_the_promise() {
    for cut in 1.. {
        let rig = Rig::new(&World::new(5), &[(28 * MIB, 512)], &[(24 * MIB, 512); 4], Some(4 * MIB));
        rig.world.cut_after(cut);
        if rig.try_run(script).is_some() {
            return assert!(cut > 500, "the script has only {cut} steps");
        }
        rig.crash(true);
        rig.world.cut_after(1 + cut % 20);
        rig.try_run(async |rig| rig.start().await);
        rig.crash(true);
        rig.run(async move |rig| {
            assert_eq!(rig.start().await.unwrap()["state"], "online", "cut {cut}");
            rig.host().read_everything().await.unwrap();
            rig.about("removeCache", json!({})).await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    }
}
