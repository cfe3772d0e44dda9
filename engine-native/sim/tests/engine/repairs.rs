//! Routine faults of a pool's disks: none may cost data that some disk still has, or leave anything stuck.

use std::panic::catch_unwind;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, GIB, KIB, MIB};
use hotblock_rt::{BoxFuture, join_all, now};
use hotblock_sim::disk::Faults;
use hotblock_sim::{Repairs, Rig, World, model, seeds};
use serde_json::{Value, json};

use crate::fixture::{pause, settings};
use crate::pool_migration::{await_coverage, first_format};
use crate::raid::{LEVELS, await_rebuild, fill, places_of, rig, scrub, total};

const VICTIM: std::ops::Range<u64> = MIB..MIB + 512;

/// Filled, and with no log left to redo over any damage.
async fn filled(rig: &Rig) -> Vec<(String, u64)> {
    fill(rig, 0..3 * MIB).await;
    rig.restart().await;
    let mut places = places_of(rig, VICTIM.start).await;
    // The parity of a later row can happen to look the same.
    let first = places.iter().map(|place| place.1).min();
    places.retain(|place| Some(place.1) == first);
    places
}

/// Its data has rotted on one disk while it had no checksums. Returns that place too.
fn rotten_in_format_1(raid: &'static str, disks: usize, side: usize) -> (Rc<Rig>, String, u64) {
    let rig = first_format(raid, disks, 1, |_| ()).0;
    let mut sector = [0; 512];
    model::content(VICTIM.start / 512, 1 + 2 * VICTIM.start / (256 * KIB), &mut sector);
    let mut places: Vec<_> = rig
        .hdds
        .iter()
        .flat_map(|path| rig.world.disk(path).find(&sector).into_iter().map(move |at| (at, path.clone())))
        .collect();
    places.sort();
    let (offset, path) = places.remove(side);
    rig.world.disk(&path).rot(offset);
    rig.run(async |rig| {
        rig.start().await.unwrap();
        await_coverage(&rig).await;
    });
    (rig, path, offset)
}

fn spoil(rig: &Rig, (path, offset): &(String, u64)) {
    rig.world.disk(path).unreadable.replace(*offset..offset + 512);
}

async fn reopen(rig: &Rig, paths: &[&str], accept_older: bool) -> Result<Value, String> {
    rig.stop().await;
    let disks = Rig::refs(&rig.hdds.iter().map(String::as_str).chain(paths.iter().copied()).collect::<Vec<_>>());
    let open = json!({"command": "openPool", "id": Rig::POOL, "disks": disks, "stateFile": "witness", "acceptOlder": accept_older});
    rig.command(open).await?;
    rig.start().await
}

async fn damaged_offsets(rig: &Rig) -> Vec<u64> {
    let status = rig.pool_status().await;
    status["damage"].as_array().unwrap().iter().map(|range| range["offsetBytes"].as_u64().unwrap()).collect()
}

async fn await_copy(rig: &Rig) {
    while !rig.pool_status().await["rebuildProgress"].is_null() {
        pause(1).await;
    }
    pause(1).await;
}

#[test]
fn random_crashes_during_repairs_keep_the_promise() {
    let (mut swaps, mut lost) = (0, 0);
    for seed in seeds(32) {
        println!("seed {seed}");
        let repairs = Repairs::new(seed);
        repairs.run(12);
        (swaps, lost) = (swaps + repairs.swaps.get(), lost + repairs.lost_ranges.get());
    }
    assert!(seeds(32).count() < 32 || (swaps > 0 && lost > 0), "{swaps} replacements and {lost} lost ranges were seen");
}

#[test]
fn a_cut_at_any_step_of_giving_a_sector_up_or_mending_it_gives_no_wrong_data() {
    let campaign = || {
        for (seed, steps) in (0..12).flat_map(|seed| (1..70).map(move |steps| (seed, steps))) {
            let (raid, disks) = [("raid1", 2), ("raid0", 1)][seed as usize % 2];
            let rig = rig(raid, disks, seed * 70 + steps);
            rig.run(async move |rig| {
                fill(&rig, VICTIM).await;
                fill(&rig, VICTIM).await;
                places_of(&rig, VICTIM.start).await.iter().for_each(|place| spoil(&rig, place));
            });
            rig.world.cut_after(steps);
            rig.try_run(async |rig| {
                assert!(rig.host().read(VICTIM).await.is_err());
                rig.host().write(VICTIM.start..VICTIM.start + 4096, true).await.unwrap();
            });
            rig.crash(seed != 0);
            rig.run(async |rig| {
                rig.start().await.unwrap();
                let _ = rig.host().read(VICTIM).await;
            });
        }
    };
    campaign();
    for barrier in [Barrier::Damage, Barrier::Healed] {
        Barrier::omit(Some(barrier));
        let failure = catch_unwind(campaign).expect_err(&format!("{barrier:?} was not missed"));
        assert!(failure.downcast_ref::<String>().unwrap().contains("wrong data"), "{barrier:?}");
    }
}

#[test]
fn a_working_disk_is_copied_before_it_is_released() {
    for (raid, disks, _) in LEVELS {
        rig(raid, disks, 1).run(async move |rig| {
            let place = filled(&rig).await.remove(0);
            let spare_failures = rig.pool_status().await["spareFailures"].clone();
            spoil(&rig, &place);
            let old = if place.0 == "hdd0" { "hdd1" } else { "hdd0" };
            // It may be a little smaller.
            rig.world.add_disk("new", 38 * MIB, 4096).latency.set(Duration::from_millis(300));
            let status = rig.replace(old, "new").await.unwrap();
            assert_eq!((&status["state"], &status["spareFailures"]), (&json!("online"), &spare_failures), "{raid}");
            reopen(&rig, &["new"], false).await.unwrap();
            // Into rows that the copy passes over.
            rig.host().write(9 * MIB..9 * MIB + 512, true).await.unwrap();
            await_copy(&rig).await;
            assert_eq!(rig.ok(json!({"command": "probeDisk", "path": old})).await["content"]["kind"], "free");
            rig.world.disk(old).present.set(false);
            let report = scrub(&rig).await;
            assert!(report["mismatchedBytes"] == 0 && report["lostBytes"] == 0, "{raid}: {report}");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn hosts_write_on_through_a_copy_and_its_parity_is_right() {
    for seed in seeds(24) {
        rig("raid5", 3, seed).run(async move |rig| {
            let new = rig.world.add_disk("new", 40 * MIB, 512);
            // What an earlier life has left differs from the old disk's.
            (52..148).for_each(|strip| new.poke(strip * 256 * KIB, &[7; 512]));
            let host = async |number: u64| {
                for step in 0..5 {
                    let start = (number * 5 + step) * 512 * KIB;
                    rig.host().write(start..start + 512, true).await.unwrap();
                }
            };
            let admin = async {
                hotblock_rt::sleep(Duration::from_millis(rig.world.below(40))).await;
                rig.replace("hdd0", "new").await.unwrap();
            };
            join_all((0..8).map(|number| BoxFuture::new(host(number))).chain([BoxFuture::new(admin)])).await;
            await_copy(&rig).await;
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 0, "seed {seed}");
        });
    }
}

#[test]
fn what_was_copied_already_is_not_lost_with_a_sector_of_the_old_disk() {
    rig("raid1", 2, 1).run(async |rig| {
        let place = filled(&rig).await.remove(0);
        fill(&rig, 3 * MIB..24 * MIB).await;
        rig.world.disk("hdd1").present.set(false);
        rig.world.add_disk("new", 40 * MIB, 512).latency.set(Duration::from_millis(300));
        rig.replace("hdd0", "new").await.unwrap();
        while rig.pool_status().await["rebuildProgress"].as_f64().unwrap() < 0.2 {
            hotblock_rt::sleep(Duration::from_millis(10)).await;
        }
        spoil(&rig, &place);
        rig.host().read(VICTIM).await.unwrap();
        await_copy(&rig).await;
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn a_write_mends_undecided_data_whose_disk_is_out() {
    let (rig, path, _) = rotten_in_format_1("raid5", 4, 0);
    rig.run(async move |rig| {
        assert!(rig.host().read(VICTIM).await.is_err());
        rig.world.disk(&path).present.set(false);
        rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
        rig.host().write(VICTIM, true).await.unwrap();
        rig.host().read(VICTIM).await.unwrap();
    });
}

#[test]
fn a_copy_outlives_the_loss_of_any_one_disk() {
    for lost in ["hdd0", "hdd1", "new"] {
        rig("raid5", 3, 1).run(async move |rig| {
            filled(&rig).await;
            rig.world.add_disk("new", 40 * MIB, 512).latency.set(Duration::from_millis(300));
            rig.replace("hdd0", "new").await.unwrap();
            rig.world.disk(lost).faults.set(Faults::ALL);
            fill(&rig, 2 * MIB..5 * MIB).await;
            await_copy(&rig).await;
            let status = rig.pool_status().await;
            assert_eq!(status["state"], if lost == "hdd1" { "degraded" } else { "online" }, "{lost}");
            assert_eq!(status["disks"][0]["id"], json!(Rig::disk_id(if lost == "new" { "hdd0" } else { "new" })));
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_rebuild_goes_past_a_bad_sector_names_it_and_a_write_mends_it() {
    for (raid, disks, losses) in LEVELS {
        rig(raid, disks, 1).run(async move |rig| {
            let places = filled(&rig).await;
            spoil(&rig, &places[0]);
            let others = rig.hdds.iter().filter(|path| **path != places[0].0);
            let failed: Vec<_> = places.get(1).map_or_else(|| others.take(losses).collect(), |side| vec![&side.0]);
            failed.iter().for_each(|path| rig.world.disk(path).present.set(false));
            rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
            for path in failed {
                rig.world.add_disk(path, 40 * MIB, 512);
                rig.replace(path, path).await.unwrap();
            }
            await_rebuild(&rig).await;
            rig.restart().await;
            let (status, offsets) = (rig.pool_status().await, damaged_offsets(&rig).await);
            assert!(status["state"] == "online" && offsets.contains(&VICTIM.start), "{status}");
            assert!(status["lostBytes"] == 4096 * offsets.len() && offsets.len() <= losses + 1, "{status}");
            assert!(rig.host().read(VICTIM).await.is_err());
            rig.host().read(MIB + 4 * KIB..MIB + 8 * KIB).await.unwrap();
            for offset in offsets.into_iter().flat_map(|page| (page..page + 4 * KIB).step_by(512)) {
                rig.host().write(offset..offset + 512, true).await.unwrap();
            }
            assert_eq!(scrub(&rig).await["lostBytes"], 0);
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_rebuild_gives_nothing_up_while_a_whole_disk_fails_to_read() {
    rig("raid5", 3, 1).run(async |rig| {
        filled(&rig).await;
        rig.world.disk("hdd0").present.set(false);
        rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
        rig.world.add_disk("hdd0", 40 * MIB, 512);
        rig.world.disk("hdd1").faults.set(Faults { reads: 1000, ..Faults::default() });
        rig.replace("hdd0", "hdd0").await.unwrap();
        pause(60).await;
        rig.world.disk("hdd1").heal();
        await_copy(&rig).await;
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn what_a_scrub_cannot_decide_is_kept_and_refused_until_a_disk_is_distrusted() {
    for (raid, disks, side) in [("raid1", 2, 0), ("raid1", 2, 1), ("raid10", 4, 0), ("raid5", 4, 0)] {
        let (rig, path, offset) = rotten_in_format_1(raid, disks, side);
        rig.run(async move |rig| {
            let column = || rig.hdds.iter().map(|path| rig.world.disk(path).peek(offset, 512)).collect::<Vec<_>>();
            let before = column();
            assert_ne!(scrub(&rig).await["undecidedBytes"], 0, "{raid}");
            rig.restart().await;
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 4 * KIB, "{raid}");
            assert_eq!(column(), before);
            assert!(rig.host().read(VICTIM).await.is_err());
            assert!(
                rig.pool_status().await["damage"][0]["suspects"]
                    .as_array()
                    .unwrap()
                    .contains(&json!(Rig::disk_id(&path)))
            );
            // Writes beside it leave the good copy in the parity.
            rig.host().write(VICTIM.end..VICTIM.end + 512, true).await.unwrap();
            for other in damaged_offsets(&rig).await.into_iter().filter(|&at| at != VICTIM.start).take(1) {
                rig.host().write(other..other + 4 * KIB, true).await.unwrap();
            }
            let report =
                rig.ok(json!({"command": "distrustPoolDisk", "pool": Rig::POOL, "disk": Rig::disk_id(&path)})).await;
            assert_eq!((&report["undecidedBytes"], &report["corrected"][0]["offsetBytes"]), (&json!(0), &json!(MIB)));
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 0, "{raid}");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn parity_is_right_once_hosts_have_overwritten_what_was_undecided() {
    let (rig, path, _) = rotten_in_format_1("raid5", 4, 0);
    rig.run(async move |rig| {
        rig.restart().await;
        for offset in damaged_offsets(&rig).await {
            rig.host().write(offset..offset + 4 * KIB, true).await.unwrap();
        }
        let report = scrub(&rig).await;
        assert!(report["mismatchedBytes"] == 0 && report["undecidedBytes"] == 0, "{report}");
        rig.world.disk(&path).present.set(false);
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn rot_from_before_the_checksums_is_outvoted_where_the_disks_can() {
    for (raid, disks) in [("raid1", 3), ("raid6", 5)] {
        rotten_in_format_1(raid, disks, 0).0.run(async move |rig| {
            rig.host().read_everything().await.unwrap();
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 0, "{raid}");
        });
    }
}

#[test]
fn a_cache_forgets_what_a_repair_has_corrected() {
    // The rot is read before its turn for a checksum has come.
    let (rig, _) = first_format("raid6", 5, 1, |_| ());
    rig.run(async |rig| {
        let mut sector = [0; 512];
        model::content(VICTIM.start / 512, 1 + 2 * VICTIM.start / (256 * KIB), &mut sector);
        let places = rig
            .hdds
            .iter()
            .map(|path| rig.world.disk(path))
            .filter_map(|disk| Some((*disk.find(&sector).first()?, disk)));
        let (offset, disk) = places.min_by_key(|place| place.0).unwrap();
        disk.rot(offset);
        rig.hdds.iter().for_each(|path| {
            _ = rig.world.disk(path).slow.replace((offset - 512 * KIB..offset - 256 * KIB, Duration::from_secs(5)))
        });
        rig.start().await.unwrap();
        rig.set_cache(settings("write-through", true), &rig.ssds).await.unwrap();
        rig.about("warmCache", json!({"range": {"offsetBytes": MIB, "lengthBytes": 8 * KIB}})).await.unwrap();
        assert!(rig.pool_status().await["checksumCoverage"].as_f64() < Some(1.0));
        await_coverage(&rig).await;
        rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
        rig.host().read(VICTIM).await.unwrap();
    });
}

#[test]
fn a_disk_that_has_missed_no_write_comes_back_as_it_is() {
    for (raid, disks) in [("raid1", 2), ("raid5", 3)] {
        for another_dies in [false, true] {
            rig(raid, disks, 1).run(async move |rig| {
                fill(&rig, 0..3 * MIB).await;
                pause(30).await;
                rig.world.disk("hdd0").present.set(false);
                rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
                assert_eq!(rig.pool_status().await["state"], "degraded");
                rig.world.disk("hdd0").present.set(true);
                if another_dies {
                    rig.world.disk("hdd1").present.set(false);
                    assert!(rig.host().write(0..MIB, true).await.is_err());
                    rig.restart().await;
                } else {
                    assert_eq!(rig.replace("hdd0", "hdd0").await.unwrap()["state"], "online");
                    rig.world.disk("hdd1").present.set(false);
                }
                rig.host().read_everything().await.unwrap();
            });
        }
    }
}

#[test]
fn an_older_copy_of_a_member_is_never_served() {
    for (raid, disks, _) in LEVELS {
        for (while_stopped, crashes) in [(true, true), (false, true), (false, false)] {
            let rig = rig(raid, disks, 1);
            let copy = rig.run(async move |rig| {
                fill(&rig, 0..2 * MIB).await;
                if while_stopped {
                    rig.stop().await;
                }
                let copy = rig.world.disk("hdd0").take_copy();
                rig.start().await.unwrap();
                fill(&rig, 0..2 * MIB).await;
                match (while_stopped, crashes) {
                    (false, true) => pause(11).await,
                    (_, false) => rig.stop().await,
                    _ => {}
                }
                copy
            });
            rig.crash(true);
            rig.world.disk("hdd0").swap_for(&copy);
            // The other members' labels tell by themselves.
            rig.world.remove_disk("witness");
            rig.run(async move |rig| {
                rig.start().await.unwrap();
                assert_eq!(rig.pool_status().await["disks"][0]["state"], "stale", "{raid}");
                rig.replace("hdd0", "hdd0").await.unwrap();
                await_rebuild(&rig).await;
                rig.world.disk("hdd1").present.set(false);
                rig.host().read_everything().await.unwrap();
            });
        }
    }
}

#[test]
fn a_pool_of_older_copies_opens_only_once_they_are_accepted() {
    for (raid, disks, old) in [("raid0", 1, 1), ("raid0", 2, 1), ("raid1", 2, 2)] {
        rig(raid, disks, 1).run(async move |rig| {
            let copies: Vec<_> = rig.hdds[..old].iter().map(|path| rig.world.disk(path).take_copy()).collect();
            fill(&rig, 0..MIB).await;
            rig.stop().await;
            rig.hdds.iter().zip(&copies).for_each(|(path, copy)| drop(rig.world.disk(path).swap_for(copy)));
            assert!(rig.start().await.unwrap_err().starts_with("older-copy"));
            reopen(&rig, &[], true).await.unwrap();
            assert_eq!(rig.restart().await["state"], "online");
        });
    }
}

#[test]
fn a_disk_that_hangs_is_failed_only_where_others_can_serve() {
    for (raid, disks, losses) in LEVELS {
        rig(raid, disks, 1).run(async move |rig| {
            filled(&rig).await;
            fill(&rig, 0..3 * MIB).await;
            rig.hdds[..losses].iter().for_each(|path| rig.world.disk(path).stall(true));
            let began = now();
            fill(&rig, 0..3 * MIB).await;
            assert!(now() - began < Duration::from_secs(20), "{raid}: {:?}", now() - began);
            // Its late write must land before it is rebuilt.
            assert!(rig.replace("hdd0", "hdd0").await.unwrap_err().starts_with("disk-in-use"));
            for path in &rig.hdds[..losses] {
                rig.world.disk(path).stall(false);
                rig.replace(path, path).await.unwrap();
            }
            await_rebuild(&rig).await;

            // A controller is reset.
            rig.hdds.iter().for_each(|path| rig.world.disk(path).stall(true));
            let world = Rc::clone(&rig.world);
            hotblock_rt::spawn(async move {
                pause(90).await;
                (0..disks).for_each(|number| world.disk(&format!("hdd{number}")).stall(false));
            });
            fill(&rig, 0..3 * MIB).await;
            assert_eq!(scrub(&rig).await["mismatchedBytes"], 0, "{raid}");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn members_may_grow() {
    for raid in ["raid0", "raid1"] {
        rig(raid, 2, 1).run(async |rig| {
            filled(&rig).await;
            rig.world.disk("hdd0").resize(80 * MIB);
            rig.restart().await;
            assert_eq!(rig.pool_status().await["state"], "online");
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn a_pebibyte_is_made_and_opened_after_little_io() {
    let rig = Rig::with_raid(&World::new(1), "raid5", &[(520 << 40, 4096); 3], &[], Some(16_000 * GIB));
    rig.run(async |rig| fill(&rig, 15_999 * GIB..15_999 * GIB + MIB).await);
    rig.crash(true);
    let before = total(&rig, |totals| totals.write_bytes + totals.read_bytes);
    assert!(before < 256 * MIB);
    rig.run(async move |rig| {
        rig.start().await.unwrap();
        assert!(total(&rig, |totals| totals.write_bytes + totals.read_bytes) - before < 32 * MIB);
        rig.world.disk("hdd0").present.set(false);
        rig.host().read_everything().await.unwrap();
    });
}
