//! An adopted disk is known by its content, and served whatever becomes of its state file.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_format::label::STATE_FILE_BYTES;
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, World, seeds};
use serde_json::{Value, json};

use crate::fixture::*;

const SIZE: u64 = 8 * MIB;

fn adopted(seed: u64) -> Rc<Rig> {
    let rig = Rig::new(&World::new(seed), &[(SIZE, 512)], &[(24 * MIB, 512); 2], None);
    rig.exclusive.set(true);
    rig.run(async |rig| drop(rig.restart().await));
    rig
}

fn image(rig: &Rig, path: &str, bytes: u64) -> Vec<u8> {
    rig.world.disk(path).peek(0, bytes as usize)
}

async fn open(rig: &Rig, path: &str, ssds: &[&str], confirmed: bool) -> Result<Value, String> {
    let adopted = json!({"disk": Rig::refs(&[path])[0], "name": "vd", "exclusive": true, "stateFile": "state", "confirmed": confirmed});
    rig.command(json!({"command": "openVirtualDisk", "id": Rig::VIRTUAL_DISK, "backing": {"adopted": adopted}, "ssds": Rig::refs(ssds)})).await
}

/// As a drive with a hardware id.
async fn open_drive(rig: &Rig) -> Result<Value, String> {
    let adopted = json!({"disk": Rig::refs(&["hdd0"])[0], "hardwareId": "naa.5", "name": "vd", "exclusive": true, "stateFile": "state"});
    rig.command(json!({"command": "openVirtualDisk", "id": Rig::VIRTUAL_DISK, "backing": {"adopted": adopted}, "ssds": Rig::refs(PAIR)})).await
}

#[test]
fn dirty_data_never_goes_to_a_twin_even_after_a_crash() {
    let rig = adopted(1);
    rig.run(async |rig| {
        let twin = rig.world.add_disk("twin", SIZE, 512);
        twin.poke(0, &image(&rig, "hdd0", SIZE));
        // No fixed sample lies here.
        write(&rig, 5 * MIB + 40 * KIB..5 * MIB + 44 * KIB).await;
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        write(&rig, 0..MIB).await;
        pause(1).await;
    });
    rig.crash(true);
    rig.run(async |rig| {
        assert!(open(&rig, "twin", PAIR, false).await.unwrap_err().starts_with("disk-changed"));
        assert_eq!(rig.world.disk("twin").totals.get().writes, 0);
        rig.start().await.unwrap();
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_disk_is_known_again_wherever_the_power_is_cut() {
    for seed in seeds(40) {
        println!("seed {seed}");
        let rig = adopted(seed);
        rig.world.disk("hdd0").zeroes_cheaply.set(true);
        rig.world.cut_after(1 + rig.world.below(150));
        let cut = rig.try_run(async |rig| {
            for round in 0..200 {
                let start = rig.world.pick(&[0, 1, 16, 256, rig.world.below(2000)]) * 4 * KIB;
                let range = start..start + rig.world.pick(&[512, 4 * KIB, 64 * KIB]);
                match round % 8 {
                    7 => rig.host().zero(range, false).await.unwrap(),
                    _ => rig.host().write(range, false).await.unwrap(),
                }
                hotblock_rt::sleep(Duration::from_millis(rig.world.pick(&[0, 99, 101, 5100]))).await;
            }
        });
        assert!(cut.is_none());
        rig.crash(true);
        rig.run(async |rig| {
            rig.start().await.unwrap();
            rig.host().read_everything().await.unwrap();
        });
    }
}

#[test]
fn an_older_copy_is_served_only_on_the_admins_word_and_then_without_the_caches_clean_data() {
    adopted(1).run(async |rig| {
        write(&rig, 0..MIB).await;
        rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
        rig.restart().await;
        let copy = image(&rig, "hdd0", SIZE);
        write(&rig, 5 * MIB + 40 * KIB..5 * MIB + 48 * KIB).await;
        rig.settle().await;
        rig.stop().await;
        rig.world.disk("hdd0").poke(0, &copy);
        let refusal = rig.start().await.unwrap_err();
        assert!(refusal.starts_with("disk-changed") && refusal.contains("older copy"), "{refusal}");
        open(&rig, "hdd0", &["ssd0"], true).await.unwrap();
        assert_eq!(rig.statistic("cachedBytes").await, 0);
        rig.restart().await;
    });
}

#[test]
fn an_older_state_file_hides_no_dirty_data() {
    adopted(1).run(async |rig| {
        let uncached = image(&rig, "state", STATE_FILE_BYTES);
        make_dirty(&rig).await;
        rig.about("setReservations", json!({"text": "fenced"})).await.unwrap();
        rig.stop().await;
        rig.world.disk("state").poke(0, &uncached);
        assert!(open(&rig, "hdd0", &["ssd0"], false).await.unwrap_err().contains("all of the cache's SSDs"));
        rig.start().await.unwrap();
        assert_eq!(rig.statistic("dirtyBytes").await, 2 * MIB);
        assert_eq!(tell(&rig, "reservations").await.unwrap(), "fenced");
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn hosts_are_served_while_the_state_file_fails_or_hangs() {
    for (hangs, recovers) in [(false, false), (false, true), (true, false), (true, true)] {
        let rig = adopted(1);
        let trouble = move |rig: &Rig, is_on: bool| {
            rig.world.disk("state").stall(is_on && hangs);
            rig.world.disk("state").faults.set(if is_on && !hangs { Faults::ALL } else { Faults::default() });
        };
        rig.run(async move |rig| {
            make_dirty(&rig).await;
            trouble(&rig, true);
            for _ in 0..3 {
                for start in (0..SIZE).step_by(MIB as usize) {
                    let began = hotblock_rt::now();
                    rig.host().write(start..start + 64 * KIB, true).await.unwrap();
                    assert!(hotblock_rt::now() - began < Duration::from_secs(4));
                }
                pause(30).await;
            }
            assert_eq!(cache(&rig).await["activeMode"], "write-through");
            rig.host().read_everything().await.unwrap();
            if recovers {
                trouble(&rig, false);
                pause(10).await;
                write(&rig, 6 * MIB..7 * MIB).await;
                assert_eq!(rig.statistic("dirtyBytes").await, MIB);
            }
        });
        rig.crash(true);
        trouble(&rig, false);
        rig.run(async |rig| {
            rig.start().await.unwrap();
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn a_state_file_without_an_intact_slot_is_made_anew_from_all_the_ssds() {
    adopted(1).run(async |rig| {
        make_dirty(&rig).await;
        rig.stop().await;
        rig.world.disk("state").poke(0, &vec![0x5a; STATE_FILE_BYTES as usize]);
        assert!(open(&rig, "hdd0", &["ssd0"], false).await.unwrap_err().contains("all of the cache's SSDs"));
        rig.start().await.unwrap();
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn dirty_data_never_goes_to_a_drive_that_was_reformatted_after_a_crash() {
    for loses_state_file in [false, true] {
        let rig = adopted(1);
        rig.run(async |rig| {
            make_dirty(&rig).await;
            rig.stop().await;
            open_drive(&rig).await.unwrap();
        });
        rig.crash(true);
        rig.world.disk("hdd0").poke(0, &vec![9; SIZE as usize]);
        if loses_state_file {
            rig.world.remove_disk("state");
        }
        rig.run(async |rig| assert!(open_drive(&rig).await.unwrap_err().starts_with("disk-changed")));
    }
}

#[test]
fn a_copy_from_before_the_state_file_failed_is_noticed() {
    let rig = adopted(1);
    let copy = rig.run(async |rig| {
        make_dirty(&rig).await;
        tell(&rig, "writeBack").await.unwrap();
        pause(30).await;
        let copy = image(&rig, "hdd0", SIZE);
        rig.world.disk("state").faults.set(Faults::ALL);
        write(&rig, 5 * MIB + 40 * KIB..5 * MIB + 48 * KIB).await;
        pause(30).await;
        copy
    });
    rig.crash(true);
    rig.world.disk("state").heal();
    rig.world.disk("hdd0").poke(0, &copy);
    rig.run(async |rig| assert!(rig.start().await.unwrap_err().contains("older copy")));
}

#[test]
fn a_disk_that_has_grown_serves_and_its_virtual_disk_can_follow() {
    adopted(1).run(async |rig| {
        make_dirty(&rig).await;
        rig.stop().await;
        rig.world.disk("hdd0").resize(2 * SIZE);
        assert_eq!(rig.start().await.unwrap()["sizeBytes"], SIZE);
        let grow = |bytes: u64| json!({"command": "growVirtualDisk", "id": Rig::VIRTUAL_DISK, "sizeBytes": bytes});
        assert!(rig.command(grow(3 * SIZE)).await.unwrap_err().starts_with("invalid-request"));
        rig.ok(grow(2 * SIZE)).await;
        write(&rig, 2 * SIZE - MIB..2 * SIZE).await;
        assert_eq!(rig.restart().await["sizeBytes"], 2 * SIZE);
        check_with_and_without_cache(&rig).await;
    });
}
