//! A pool of format 1 keeps its data, wherever its migration is cut short, and gets its checksums.

use std::rc::Rc;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_sim::{FirstPool, Rig, Workload, World};
use serde_json::json;

use crate::fixture::pause;
use crate::raid::{LEVELS, await_rebuild, places_of, scrub};

/// Its first 2 MiB are written, a strip at a time. It has not been started.
pub fn first_format(
    raid: &'static str,
    disks: usize,
    seed: u64,
    prepare: impl FnOnce(&mut FirstPool),
) -> (Rc<Rig>, FirstPool) {
    let rig = Rig::blank(&World::new(seed), raid, &vec![(24 * MIB, 512); disks], &[(32 * MIB, 4096); 2], Some(4 * MIB));
    let mut pool = FirstPool::new(&rig, 24 * MIB);
    pool.fill(0..2 * MIB);
    prepare(&mut pool);
    pool.label();
    (rig, pool)
}

pub async fn await_coverage(rig: &Rig) {
    while rig.pool_status().await["checksumCoverage"] != 1.0 {
        pause(1).await;
    }
}

async fn assert_sound(rig: &Rig) {
    rig.host().read_everything().await.unwrap();
    assert_eq!(rig.ok(json!({"command": "verifyPool", "id": Rig::POOL})).await["faults"], json!([]));
}

#[test]
fn a_cut_at_every_step_keeps_a_full_pool_whole_even_degraded_and_after_a_crash() {
    for (raid, disks, losses) in [("raid0", 2, 0), ("raid1", 2, 1), ("raid5", 3, 0), ("raid5", 3, 1), ("raid6", 4, 1)] {
        for cut in 1.. {
            let (rig, pool) = first_format(raid, disks, cut, |pool| pool.is_full = true);
            if raid > "raid10" {
                pool.crash_in_write(256 * KIB * (cut % 8));
            }
            (0..losses).for_each(|_| rig.world.disk(&rig.hdds[cut as usize % disks]).present.set(false));
            let migrate = async |rig: Rc<Rig>| {
                rig.start().await.unwrap();
                await_coverage(&rig).await;
            };
            rig.world.cut_after(cut);
            let has_ended = rig.try_run(migrate).is_some();
            rig.crash(true);
            rig.world.cut_after(1 + cut * 7 % 60);
            rig.try_run(migrate);
            rig.crash(true);
            rig.run(async move |rig| {
                migrate(Rc::clone(&rig)).await;
                rig.host().write(MIB..3 * MIB, true).await.unwrap();
                assert_sound(&rig).await;
            });
            if has_ended {
                assert!(cut > 40, "the migration has only {cut} steps");
                break;
            }
        }
    }
}

#[test]
fn its_data_is_healed_from_then_on_and_a_deleted_disks_space_is_free() {
    for (raid, disks, _) in LEVELS {
        first_format(raid, disks, 1, |_| ()).0.run(async move |rig| {
            rig.start().await.unwrap();
            // Hosts write on while the checksums are added.
            Workload {
                spots: vec![0, 3 * MIB],
                spread_bytes: 64 * KIB,
                longest_bytes: 64 * KIB,
                ..Workload::random(&rig)
            }
            .run(&rig, 60)
            .await;
            await_coverage(&rig).await;
            let status = rig.pool_status().await;
            assert_eq!(
                status["capacityBytes"].as_u64().unwrap() - status["freeBytes"].as_u64().unwrap(),
                4 * MIB,
                "{raid}"
            );
            let (path, offset) = places_of(&rig, MIB).await.remove(0);
            rig.stop().await;
            rig.world.disk(&path).rot(offset);
            rig.start().await.unwrap();
            assert_sound(&rig).await;
            let report = scrub(&rig).await;
            assert!(
                report["lostBytes"] == 0 && report["undecidedBytes"] == 0 && report["mismatchedBytes"] == 0,
                "{raid}: {report}"
            );
        });
    }
}

#[test]
fn a_rebuild_goes_on_from_where_format_1_left_it() {
    for (raid, disks, _) in LEVELS {
        first_format(raid, disks, 1, |pool| pool.states[0] = Some(json!({"rebuilding": 2 * MIB}))).0.run(async |rig| {
            rig.world.disk("hdd0").poke(14 * MIB, &vec![9; 10 * MIB as usize]);
            rig.start().await.unwrap();
            await_rebuild(&rig).await;
            rig.world.disk("hdd1").present.set(false);
            assert_sound(&rig).await;
        });
    }
}

#[test]
fn checksums_wait_for_room_and_may_get_it_from_a_group_that_leaves_again() {
    let rig = Rig::blank(&World::new(1), "raid5", &[(4 * GIB, 512); 3], &[], Some(4 * MIB));
    let mut pool = FirstPool::new(&rig, 4 * GIB);
    pool.is_full = true;
    pool.fill(0..2 * MIB);
    pool.label();
    rig.run(async |rig| {
        rig.start().await.unwrap();
        pause(5).await;
        let status = rig.pool_status().await;
        let coverage = status["checksumCoverage"].as_f64().unwrap();
        assert!(status["checksumsLackRoom"] == true && coverage < 0.2, "{status}");
        assert_sound(&rig).await;

        rig.world.add_disk("more", 64 * MIB, 512);
        rig.ok(json!({"command": "addPoolGroup", "pool": Rig::POOL, "raid": "raid0", "disks": Rig::refs(&["more"]), "wipe": false})).await;
        await_coverage(&rig).await;
        let remove = json!({"command": "removePoolGroup", "pool": Rig::POOL, "group": 2});
        assert!(rig.command(remove.clone()).await.unwrap_err().starts_with("not-enough-space"));
        rig.ok(json!({"command": "deleteVirtualDisk", "id": uuid::Uuid::from_u128(3), "pool": Rig::POOL})).await;
        rig.ok(remove).await;

        let (path, offset) = places_of(&rig, MIB).await.remove(0);
        rig.restart().await;
        rig.world.disk(&path).rot(offset);
        assert_sound(&rig).await;
        assert_ne!(rig.pool_status().await["repairedBytes"], 0);
    });
}
