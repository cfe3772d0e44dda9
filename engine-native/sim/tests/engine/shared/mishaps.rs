//! Shared SSDs that hang, are older copies, or are left by a tenant.

use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_sim::Rig;
use hotblock_sim::disk::Faults;
use serde_json::json;

use super::members::dirty_site;
use super::site::*;
use crate::fixture::{pause, within_20_seconds};

#[test]
fn a_hung_ssd_fails_for_all_tenants_and_returns_only_after_its_late_writes() {
    dirty_site(1, true).run(async |site| {
        site.world.disk("ssd0").stall(true);
        within_20_seconds(async {
            for tenant in [0, 1] {
                site.host(tenant).write(0..64 * KIB, true).await.unwrap();
            }
        })
        .await;
        pause(5).await;
        assert_eq!(site.cache(ADOPTED).await["disks"][0]["state"], "failed");
        assert_eq!(site.open_shared().await["state"], "degraded");

        site.world.disk("ssd0").stall(false);
        assert_eq!(site.change_ssds(&["ssd0", "ssd1"]).await.unwrap()["state"], "online");
        site.write(0, 0..MIB).await;

        // Nobody has noticed this one yet.
        site.world.disk("ssd1").stall(true);
        site.change_ssds(&["ssd0", "ssd2"]).await.unwrap();
        for tenant in TENANTS {
            assert_eq!(site.cache(tenant).await["activeMode"], "write-back");
        }
        site.check_everything().await;
    });
}

#[test]
fn an_older_copy_serves_no_tenant_and_the_current_ssd_can_be_put_back() {
    dirty_site(1, false).run(async |site| {
        let (ssd, old) = (site.world.disk("ssd0"), site.world.disk("ssd0").take_copy());
        site.set_cache(1, settings("write-back", Some(10), None)).await.unwrap();
        for tenant in TENANTS {
            site.write(tenant, 0..MIB).await;
        }
        site.tell(0, "writeBack").await.unwrap();
        site.stop().await;
        let current = ssd.swap_for(&old);
        let states: Vec<_> = site.start().await.iter().map(|status| status["state"].clone()).collect();
        assert_eq!(states, ["online", "offline", "offline"]);
        site.host(0).read_everything().await.unwrap();

        ssd.swap_for(&current);
        site.close(1).await;
        assert_eq!(site.open(1).await.unwrap()["state"], "offline", "the books are those of the copy");
        site.open_shared().await;
        for tenant in [1, ADOPTED] {
            site.close(tenant).await;
            assert_eq!(site.open(tenant).await.unwrap()["cache"]["dirtyBytes"], MIB);
        }
        site.check_everything().await;
    });
}

#[test]
fn a_failing_ssd_is_kept_for_a_tenant_that_is_closed_until_its_space_is_given_up() {
    dirty_site(1, true).run(async |site| {
        site.close(1).await;
        site.world.disk("ssd0").faults.set(Faults::ALL);
        site.write(0, 0..MIB).await;
        site.set_ssds(&["ssd2", "ssd1"]).await.unwrap();
        assert_eq!(site.shared().await["leaving"].as_array().unwrap().len(), 1);
        site.command(0, json!({"command": "leaveSharedCache", "id": SHARED, "virtualDisk": id(1)})).await.unwrap();
        assert_eq!(site.set_ssds(&["ssd2", "ssd1"]).await.unwrap()["leaving"], json!([]));
    });
}

#[test]
fn a_tenant_leaves_none_of_its_data_behind_even_in_space_that_it_gave_up_earlier() {
    for ignores_discards in [false, true] {
        Site::new(1, 72 * MIB, false).run(async move |site| {
            let ssd = site.world.disk("ssd0");
            ssd.ignores_discards.set(ignores_discards);
            site.set_cache(1, settings("write-back", Some(4), Some(4))).await.unwrap();
            site.write(1, 0..MIB).await;
            site.set_cache(0, settings("write-back", Some(30), None)).await.unwrap();
            site.write(0, 0..24 * MIB).await;
            let last = site.host(0).read(24 * MIB - 512..24 * MIB).await.unwrap();
            let first = site.host(0).read(0..512).await.unwrap();
            assert!(!ssd.find(&first).is_empty() && !ssd.find(&last).is_empty());

            site.set_cache(0, settings("write-back", None, Some(2))).await.unwrap();
            site.tell(0, "removeCache").await.unwrap();
            assert!(ssd.find(&first).is_empty() && ssd.find(&last).is_empty());
            site.check_everything().await;
        });
    }
}

#[test]
fn a_newcomer_waits_for_space_that_takes_minutes_to_overwrite() {
    Site::new(2, 200 * MIB, false).run(async |site| {
        site.set_cache(0, settings("write-through", None, None)).await.unwrap();
        site.write(0, 0..DISK_BYTES).await;
        site.world.disk("ssd0").latency.set(Duration::from_millis(300));
        let began = hotblock_rt::now();
        site.set_cache(1, settings("write-through", Some(170), None)).await.unwrap();
        assert!(hotblock_rt::now() - began > Duration::from_secs(60), "it took {:?}", hotblock_rt::now() - began);
        assert!(site.share(1).await >= 170 * MIB);
    });
}

#[test]
fn a_released_ssd_is_not_cleared_while_a_stranger_has_space_on_it() {
    dirty_site(1, false).run(async |site| {
        site.stop().await;
        let clear = async |tenants: &[usize]| {
            let tenants: Vec<_> = tenants.iter().map(|tenant| id(*tenant)).collect();
            let disk = &Rig::refs(&["ssd0"])[0];
            let clear =
                json!({"command": "clearSsd", "disk": disk, "owner": SHARED, "tenants": tenants, "fromBytes": 0});
            site.command(0, clear).await
        };
        assert!(clear(&[0, 2]).await.unwrap_err().contains("vd1"));
        clear(&[0, 1, 2]).await.unwrap();
    });
}

#[test]
fn space_goes_on_moving_beside_an_ssd_that_works_for_nobody() {
    Site::new(1, 72 * MIB, true).run(async |site| {
        for tenant in [0, 1] {
            site.set_cache(tenant, settings("write-through", None, None)).await.unwrap();
        }
        site.read_at_random(0, 100 * MIB, 3000).await;
        site.stop().await;
        site.world.disk("ssd1").present.set(false);
        site.start().await;
        site.stop().await;
        // It is as full as it was, and stays so until the tenants rejoin it.
        site.world.disk("ssd1").present.set(true);
        site.start().await;
        let cached = site.statistic(0, "cachedBytes").await;
        site.read_at_random(1, 4 * MIB, 2000).await;
        assert_eq!(site.read_at_random(1, 4 * MIB, 100).await, 1.0);
        assert!(cached > 20 * MIB && site.statistic(0, "cachedBytes").await == cached);
    });
}

#[test]
fn a_slice_that_is_opened_anew_saves_the_grains_that_it_took_before() {
    let site = Site::new(1, 72 * MIB, false);
    site.run(async |site| {
        site.set_cache(0, settings("write-back", None, None)).await.unwrap();
        pause(60).await;
        site.world.disk("ssd0").faults.set(Faults { writes: 1000, ..Faults::default() });
        site.host(0).write(0..64 * KIB, true).await.unwrap();
        site.world.disk("ssd0").faults.take();
        site.change_ssds(&["ssd0"]).await.unwrap();
        site.host(0).write(0..64 * KIB, true).await.unwrap();
        assert_eq!(site.statistic(0, "dirtyBytes").await, 64 * KIB);
    });
    site.crash(true);
    site.run(async |site| {
        site.start().await;
        site.check_everything().await;
    });
}
