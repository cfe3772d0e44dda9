//! The simulator notices each barrier that is taken out. Random crashes need most of them soon, and the rest have a script.

use std::panic::catch_unwind;
use std::rc::Rc;

use hotblock_block::Barrier::{self, *};
use hotblock_block::{KIB, MIB};
use hotblock_sim::{Campaign, Rig, World};

use crate::fixture::*;

const SEEDS: u64 = 200;

/// Returns the first seed that breaks the promise without the barrier.
fn missed_at(barrier: Barrier, trial: fn(u64)) -> u64 {
    Barrier::omit(Some(barrier));
    let breaks_promise = |seed: &u64| {
        let message = catch_unwind(|| trial(*seed)).err().and_then(|panic| panic.downcast::<String>().ok());
        message.is_some_and(|message| message.contains("wrong data") || message.contains("lost data"))
    };
    let seed = (0..SEEDS).find(breaks_promise);
    Barrier::omit(None);
    println!("without {barrier:?}: {seed:?}");
    seed.unwrap_or_else(|| panic!("{barrier:?} is not missed"))
}

fn assert_needs(barrier: Barrier, script: fn(u64)) {
    (0..=missed_at(barrier, script)).for_each(script);
}

/// A virtual disk may stay offline, but never serves wrong data.
fn crash_and_check(rig: &Rc<Rig>) {
    rig.crash(true);
    for disk in rig.hdds.iter().map(|path| rig.world.disk(path)) {
        disk.heal();
        disk.stall(false);
    }
    rig.run(async |rig| {
        if rig.start().await.unwrap()["state"] != "offline" {
            rig.host().read_everything().await.unwrap();
            // There may be no cache.
            let _ = tell(&rig, "removeCache").await;
            rig.host().read_everything().await.unwrap();
        }
    });
}

fn pool(seed: u64, raid: &'static str, disks: usize) -> Rc<Rig> {
    Rig::with_raid(&World::new(seed), raid, &vec![(24 * MIB, 512); disks], &[(32 * MIB, 512)], Some(4 * MIB))
}

#[test]
fn random_crashes_miss_those_of_the_cache() {
    let of_labels = [Label, PoolData, ChunkMap];
    let of_journals = [SlotData, Journal, WriteLog, LogCheck, LoadMark, Shadow, Mark, Reuse];
    let of_hard_disks = [BeforeWriteBack, AfterWriteBack, Supersede, HostFlush];
    for barrier in [&of_labels[..], &of_journals, &of_hard_disks].concat() {
        missed_at(barrier, |seed| Campaign::new(seed).run(100));
    }
}

#[test]
fn random_crashes_miss_those_of_raid() {
    for barrier in [Intent, ParityLog, Rebuilt] {
        missed_at(barrier, |seed| Campaign::on_raid(seed).run(100));
    }
}

#[test]
fn a_mark_stays_until_the_hard_disks_are_flushed() {
    assert_needs(Unmark, |seed| {
        let rig = pool(seed, "raid0", 1);
        rig.run(async |rig| {
            write(&rig, 0..MIB).await;
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            rig.host().write(0..64 * KIB, false).await.unwrap();
            rig.world.disk("hdd0").stall(true);
            pause(12).await;
        });
        crash_and_check(&rig);
    });
}

#[test]
fn the_label_knows_of_dirty_data_before_a_flush_ends() {
    assert_needs(Record, |seed| {
        let rig = pool(seed, "raid0", 1);
        rig.run(async |rig| {
            rig.set_cache(settings("write-back", false), &["ssd0"]).await.unwrap();
            write(&rig, 0..64 * KIB).await;
        });
        rig.world.disk("ssd0").present.set(false);
        crash_and_check(&rig);
    });
}

#[test]
fn a_disk_that_missed_a_write_is_recorded_as_out() {
    assert_needs(Ejection, |seed| {
        let rig = pool(seed, "raid1", 2);
        rig.run(async move |rig| {
            write(&rig, 0..MIB).await;
            rig.world.disk(&rig.hdds[seed as usize % 2]).present.set(false);
            rig.host().write(0..64 * KIB, true).await.unwrap();
        });
        crash_and_check(&rig);
    });
}

#[test]
fn a_parity_log_keeps_what_is_not_durable_in_place() {
    assert_needs(LogReuse, |seed| {
        let rig = pool(seed, "raid5", 3);
        rig.run(async |rig| {
            write(&rig, 0..MIB).await;
            rig.host().write(0..64 * KIB, true).await.unwrap();
        });
        rig.world.cut_after(1 + seed % 12);
        rig.try_run(async |rig| rig.stop().await);
        crash_and_check(&rig);
    });
}
