//! SSDs that stop answering, and carry out what they were given much later.

use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::{BoxFuture, join_all};
use serde_json::json;

use crate::fixture::*;

#[test]
fn a_hung_side_is_failed_replaced_and_taken_back_only_after_its_late_writes() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.world.disk("ssd0").stall(true);
        within_20_seconds(rig.host().write(0..64 * KIB, true)).await.unwrap();
        let rejoined = rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        assert_eq!(rejoined["cache"]["disks"][0]["state"], "failed");
        let replaced = within_20_seconds(rig.set_cache(settings("write-back", true), &["ssd2", "ssd1"])).await;
        assert_eq!(replaced.unwrap()["cache"]["activeMode"], "write-back");

        rig.world.disk("ssd0").stall(false);
        assert_eq!(rig.set_cache(settings("write-back", true), PAIR).await.unwrap()["cache"]["state"], "online");
        write(&rig, 0..MIB).await;
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_write_through_ssd_holds_up_no_read_write_stop_or_start() {
    for meeting in ["read", "write", "stop", "start"] {
        rig().run(async move |rig| {
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            write(&rig, 0..MIB).await;
            pause(20).await;
            if meeting == "start" {
                rig.stop().await;
            }
            rig.world.disk("ssd0").stall(true);
            match meeting {
                "read" => drop(within_20_seconds(rig.host().read(0..MIB)).await.unwrap()),
                "write" => within_20_seconds(rig.host().write(0..MIB, true)).await.unwrap(),
                "stop" => within_20_seconds(rig.stop()).await,
                _ => {}
            }
            if meeting.starts_with("st") {
                within_20_seconds(rig.start()).await.unwrap();
            }
            assert_eq!(cache(&rig).await["state"], "offline");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn hosts_wait_for_the_last_copy_of_dirty_data_but_an_admin_does_not() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        let stall = |stalled| PAIR.iter().for_each(|ssd| rig.world.disk(ssd).stall(stalled));
        stall(true);
        let back = async {
            pause(60).await;
            stall(false);
        };
        join_all([BoxFuture::new(write(&rig, 0..64 * KIB)), BoxFuture::new(back)]).await;
        assert_eq!(cache(&rig).await["state"], "online");

        write(&rig, 0..MIB).await;
        stall(true);
        let refusal = tell(&rig, "removeCache").await.unwrap_err();
        assert!(refusal.starts_with("dirty-data-unreachable"), "{refusal}");
        stall(false);
        assert_eq!(rig.restart().await["state"], "online");
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn dirty_data_has_two_copies_at_every_moment_of_a_replacement() {
    for lost in ["ssd1", "ssd2"] {
        for millis in (0..60).step_by(3) {
            let rig = rig();
            rig.run(async move |rig| {
                make_dirty(&rig).await;
                let replace = async { drop(rig.set_cache(settings("write-back", true), &["ssd2", "ssd1"]).await) };
                let host = async {
                    for step in 0..30 {
                        rig.host().write(step * 8 * KIB..(step + 1) * 8 * KIB, true).await.unwrap();
                    }
                };
                let fault = async {
                    hotblock_rt::sleep(Duration::from_millis(millis)).await;
                    rig.world.disk(lost).present.set(false);
                };
                join_all([BoxFuture::new(replace), BoxFuture::new(host), BoxFuture::new(fault)]).await;
            });
            rig.crash(true);
            rig.run(async |rig| {
                assert_eq!(rig.start().await.unwrap()["cache"]["hasLoss"], json!(false));
                rig.host().read_everything().await.unwrap();
            });
        }
    }
}
