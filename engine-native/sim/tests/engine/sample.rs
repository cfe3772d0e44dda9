//! The advisor's sample, over stops and crashes.

use hotblock_block::{KIB, MIB};
use hotblock_sim::Rig;
use serde_json::{Value, json};

use crate::fixture::*;

async fn advice(rig: &Rig) -> Value {
    rig.about("advise", json!({"largestBytes": 2 * MIB})).await.unwrap()
}

async fn read(rig: &Rig, count: u64) {
    for start in (0..count).map(|_| rig.world.below(512) * 4 * KIB) {
        rig.host().read(start..start + 4 * KIB).await.unwrap();
    }
}

#[test]
fn it_outlasts_a_stop_whole_and_goes_on() {
    patient_rig().run(async |rig| {
        read(&rig, 2000).await;
        let before = advice(&rig).await;
        rig.stop().await;
        pause(86_400).await;
        rig.start().await.unwrap();
        let after = advice(&rig).await;
        assert_eq!((&after["predictions"], &after["requestSizes"]), (&before["predictions"], &before["requestSizes"]));
        assert!(after["observedSeconds"].as_f64().unwrap() < 60.0, "the time that it was closed does not count");
        read(&rig, 1).await;
        assert_eq!(advice(&rig).await["readBytes"], 2001 * 4 * KIB);
    });
}

#[test]
fn a_power_cut_during_a_save_leaves_the_old_sample_the_new_one_or_none() {
    let (rig, mut kept) = (rig(), 0);
    for step in 0..12 {
        let before = rig.run(async |rig| {
            read(&rig, 700).await;
            pause(61).await;
            advice(&rig).await["readBytes"].as_u64().unwrap()
        });
        rig.world.cut_after(1 + step % 3);
        rig.try_run(async |rig| {
            read(&rig, 700).await;
            pause(121).await;
        });
        rig.world.call_off_cut();
        rig.crash(true);
        let after = rig.run(async |rig| {
            rig.start().await.unwrap();
            advice(&rig).await["readBytes"].as_u64().unwrap()
        });
        assert!([0, before, before + 700 * 4 * KIB].contains(&after), "{before} and {after}");
        kept += u64::from(after > 0);
    }
    assert!(kept >= 4);
}

#[test]
fn a_data_folder_that_hangs_holds_up_neither_a_start_nor_a_stop() {
    rig().run(async |rig| {
        read(&rig, 10).await;
        pause(1).await;
        rig.world.disk("sample").stall(true);
        within_20_seconds(rig.restart()).await;
        within_20_seconds(read(&rig, 10)).await;
        assert_eq!(within_20_seconds(advice(&rig)).await["readBytes"], 10 * 4 * KIB);
    });
}
