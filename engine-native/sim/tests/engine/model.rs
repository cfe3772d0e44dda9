//! Concurrent reads, writes, discards and population against the reference, while everything changes.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::{BoxFuture, join_all};
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, Workload, World, seeds};
use serde_json::{Value, json};

fn random_rig(seed: u64) -> Rc<Rig> {
    println!("seed {seed}");
    let world = World::new(seed);
    let disks = |count, bytes: u64| -> Vec<_> {
        (0..count).map(|_| (bytes + world.below(3) * 4 * MIB, world.pick(&[512, 4096]))).collect()
    };
    let ssds = disks(world.pick(&[1, 2, 3, 8]), 24 * MIB);
    let rig = if world.one_in(3) {
        Rig::new(&world, &disks(1, 6 * MIB + 4 * KIB), &ssds, None)
    } else {
        Rig::new(&world, &disks(1 + world.below(3), 28 * MIB), &ssds, Some(12 * MIB + world.below(200) * 512))
    };
    world.disk("hdd0").zeroes_cheaply.set(world.one_in(2));
    rig
}

fn random_cache(rig: &Rig) -> (Value, Vec<String>) {
    let world = &rig.world;
    let ssds: Vec<_> = rig.ssds.iter().filter(|ssd| *ssd == "ssd0" || !world.one_in(3)).cloned().collect();
    let mut settings = json!({
        "ioType": world.pick(&["database", "file-system", "web-service", "custom", "custom", "adaptive", "adaptive", "adaptive"]),
        "sizeBytes": world.pick(&[None, Some(MIB), Some(MIB), Some(2 * MIB)]).map(|share| share * ssds.len() as u64),
        "sequentialBypassBytes": world.pick(&[None, None, Some(32 * KIB)]),
    });
    // These SSDs are made to lose data, so write-back is left to the crash campaigns.
    settings["mirror"] = (ssds.len() % 2 == 0 && world.one_in(2)).into();
    if settings["ioType"] == "custom" {
        settings["custom"] = json!({
            "blockBytes": world.pick(&[MIB, 4 * MIB]), "subBlockBytes": world.pick(&[4 * KIB, 32 * KIB]),
            "populateOnRead": world.pick(&[0, 1, 1, 3]), "populateOnWrite": world.pick(&[0, 1]),
        });
    }
    (settings, ssds)
}

async fn meddle(rig: &Rig, done: &Cell<bool>) {
    let world = &rig.world;
    while !done.get() {
        hotblock_rt::sleep(Duration::from_millis(world.pick(&[20, 200, 20_000]))).await;
        let ssd = world.disk(&world.pick(&rig.ssds));
        match world.below(12) {
            0 => drop(rig.about("removeCache", json!({})).await.unwrap()),
            1..5 => {
                let (mut settings, ssds) = random_cache(rig);
                let old = rig.status().await["cache"]["settings"].take();
                if !old.is_null() && !world.one_in(3) {
                    (settings["ioType"], settings["custom"]) = (old["ioType"].clone(), old["custom"].clone());
                }
                let result = rig.set_cache(settings, &ssds).await;
                assert!(
                    result.as_ref().is_ok() || result.as_ref().is_err_and(|error| error.starts_with("io-error")),
                    "{result:?}"
                );
            }
            5 => ssd.faults.set(world.pick(&[
                Faults::ALL,
                Faults { reads: 100, ..Faults::default() },
                Faults { writes: 20, ..Faults::default() },
            ])),
            6..8 => ssd
                .written_pages(8 * MIB..u64::MAX)
                .iter()
                .filter(|_| world.one_in(30))
                .for_each(|page| ssd.rot(page + world.below(4096))),
            _ => rig.ssds.iter().for_each(|ssd| world.disk(ssd).faults.set(Faults::default())),
        }
    }
}

#[test]
fn hosts_see_right_data_while_caches_change_and_ssds_fail() {
    let mut hit_bytes = 0;
    for seed in seeds(80) {
        hit_bytes += random_rig(seed).run(async |rig| {
            let (settings, ssds) = random_cache(&rig);
            rig.set_cache(settings, &ssds).await.unwrap();
            let (workload, done) = (Workload::random(&rig), Cell::new(false));
            let hosts = BoxFuture::new(async {
                workload.run(&rig, 1500).await;
                done.set(true);
            });
            join_all([hosts, BoxFuture::new(meddle(&rig, &done))]).await;
            rig.host().read_everything().await.unwrap();
            rig.settle().await;
            assert!(rig.statistic("cachedBytes").await <= rig.statistic("capacityBytes").await);
            rig.about("removeCache", json!({})).await.unwrap();
            rig.host().read_everything().await.unwrap();
            rig.statistic("readHitBytes").await
        });
    }
    assert!(hit_bytes > MIB, "the cache was hardly used");
}

#[test]
fn failing_hard_disks_give_errors_and_never_wrong_data() {
    let mut failed = 0;
    for seed in seeds(30) {
        failed += random_rig(seed).run(async |rig| {
            let (settings, ssds) = random_cache(&rig);
            rig.set_cache(settings, &ssds).await.unwrap();
            rig.world.disk("hdd0").faults.set(Faults { reads: 50, writes: 50, flushes: 0 });
            Workload { faulty: true, ..Workload::random(&rig) }.run(&rig, 1000).await;
            rig.world.disk("hdd0").faults.take();
            rig.host().read_everything().await.unwrap();
            rig.about("removeCache", json!({})).await.unwrap();
            rig.host().read_everything().await.unwrap();
            rig.statistic("failedRequests").await
        });
    }
    assert!(failed > 0);
}

#[test]
fn hosts_see_right_data_while_write_back_caches_fill_drain_and_change() {
    for seed in seeds(40) {
        random_rig(seed).run(async |rig| {
            rig.exclusive.set(true);
            rig.restart().await;
            let (workload, done) = (Workload::random(&rig), Cell::new(false));
            let hosts = BoxFuture::new(async {
                workload.run(&rig, 1000).await;
                done.set(true);
            });
            let admin = BoxFuture::new(async {
                while !done.get() {
                    let (mut settings, ssds) = random_cache(&rig);
                    settings["mode"] = if rig.world.one_in(5) { "write-through" } else { "write-back" }.into();
                    settings["dirtyLimitPercent"] = rig.world.pick(&[5, 50, 90]).into();
                    rig.set_cache(settings, &ssds).await.unwrap();
                    hotblock_rt::sleep(Duration::from_millis(rig.world.pick(&[200, 20_000]))).await;
                }
            });
            join_all([hosts, admin]).await;
            rig.restart().await;
            crate::fixture::check_with_and_without_cache(&rig).await;
        });
    }
}
