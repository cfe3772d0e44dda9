//! Times the warm-up of a cache beside the formula's estimate, in simulated time on simulated hard disks.

use std::time::Duration;

use hotblock_block::{KIB, MIB, SEEK};
use hotblock_rt::{join_all, now, sleep};
use hotblock_sim::{Rig, World};
use serde_json::json;

const CACHE_BYTES: u64 = 64 * MIB;
const REQUEST_BYTES: u64 = 8 * KIB;
const HARD_DISKS: usize = 4;

/// The seconds until the cache is 95% full: under `hosts` that read at random, or with none, by Warm now.
fn warm_up(io_type: &'static str, disk_bytes: u64, hosts: u64) -> f64 {
    let rig = Rig::new(&World::new(1), &[(128 * MIB, 512); HARD_DISKS], &[(128 * MIB, 512)], Some(disk_bytes));
    rig.run(async move |rig| {
        // A pool reads a chunk from its disks only once that has been written.
        for start in (0..disk_bytes).step_by(256 * KIB as usize) {
            rig.host().write(start..start + 512, false).await.expect("a write");
        }
        rig.world.paces_hard_disks.set(true);
        rig.hdds.iter().for_each(|hdd| rig.world.disk(hdd).latency.set(Duration::ZERO));
        rig.restart().await;
        rig.set_cache(json!({"ioType": io_type, "sizeBytes": CACHE_BYTES}), &["ssd0"]).await.expect("a cache");
        let began = now();
        if hosts == 0 {
            rig.about("warmCache", json!({"range": {"offsetBytes": 0, "lengthBytes": disk_bytes}}))
                .await
                .expect("warming");
            rig.settle().await;
        }
        join_all((0..hosts).map(async |_| {
            // The adaptive type keeps its last 3% for data that has been read before.
            while rig.statistic("cachedBytes").await < CACHE_BYTES / 100 * 95 {
                let start = rig.world.below(disk_bytes / REQUEST_BYTES) * REQUEST_BYTES;
                rig.host().read(start..start + REQUEST_BYTES).await.expect("a read");
                sleep(Duration::from_micros(50)).await;
            }
        }))
        .await;
        (now() - began).as_secs_f64()
    })
}

fn main() {
    for (io_type, threshold) in [("adaptive", 1), ("database", 2)] {
        let estimate =
            (CACHE_BYTES * threshold) as f64 * SEEK.as_secs_f64() / (REQUEST_BYTES as f64 * HARD_DISKS as f64);
        println!(
            "{io_type} (simulated): estimate {estimate:.1} s; depth 32 {:.1} s; depth 1 {:.1} s; Warm now {:.2} s",
            warm_up(io_type, 4 * CACHE_BYTES, 32),
            warm_up(io_type, 4 * CACHE_BYTES, 1),
            warm_up(io_type, 4 * CACHE_BYTES, 0),
        );
    }
}
