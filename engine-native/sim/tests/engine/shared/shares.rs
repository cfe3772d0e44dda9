//! How space moves between tenants.

use hotblock_block::{KIB, MIB};
use hotblock_rt::{BoxFuture, join_all};
use serde_json::{Value, json};

use super::site::*;
use crate::fixture::pause;

const THROUGH: &str = "write-through";

/// Reads the whole disk, lap after lap: in order with a `stride` of 1, and otherwise so that no run shows.
async fn scan(site: &Site, tenant: usize, laps: u64, stride: u64) {
    for offset in (0..laps * DISK_BYTES).step_by(512 * KIB as usize).map(|offset| offset * stride % DISK_BYTES) {
        site.host(tenant).read(offset..offset + 512 * KIB).await.unwrap();
        hotblock_rt::sleep(std::time::Duration::from_millis(20)).await;
    }
}

#[test]
fn a_scan_gets_unused_space_but_flushes_nobody() {
    scan_beside(settings(THROUGH, None, None), 1);
    scan_beside(json!({"ioType": "adaptive", "share": {"sharedCache": SHARED}}), 37);
}

fn scan_beside(hot_settings: Value, stride: u64) {
    Site::new(1, 100 * MIB, false).run(async move |site| {
        site.set_cache(0, hot_settings).await.unwrap();
        site.set_cache(1, settings(THROUGH, None, None)).await.unwrap();
        site.read_at_random(0, 8 * MIB, 1500).await;
        let (share, read) = (site.share(1).await, site.statistic(0, "backingReadBytes").await);
        scan(&site, 1, 2, stride).await;
        assert!(site.share(1).await > share + 8 * MIB, "{}", site.shared().await);
        site.read_at_random(0, 8 * MIB, 500).await;
        assert_eq!(site.statistic(0, "backingReadBytes").await, read);

        // The hot set grows to most of the cache, and takes its room from a scan that goes on.
        let hot = async { _ = site.read_at_random(0, 48 * MIB, 5000).await };
        join_all([BoxFuture::new(hot), BoxFuture::new(scan(&site, 1, 5, stride))]).await;
        let hits = site.read_at_random(0, 48 * MIB, 500).await;
        assert!(hits > 0.9, "{hits} {}", site.shared().await);
    });
}

#[test]
fn space_follows_need_between_the_bounds_and_then_rests() {
    Site::new(2, 100 * MIB, false).run(async |site| {
        site.set_cache(0, settings(THROUGH, Some(12), None)).await.unwrap();
        site.set_cache(1, settings(THROUGH, None, Some(40))).await.unwrap();
        site.read_at_random(0, 56 * MIB, 4000).await;
        assert!(site.share(0).await >= 52 * MIB, "{}", site.shared().await);
        site.read_at_random(1, 64 * MIB, 9000).await;
        assert_eq!(site.share(1).await, 40 * MIB);

        site.set_cache(1, settings(THROUGH, None, None)).await.unwrap();
        site.read_at_random(1, 100 * MIB, 9000).await;
        assert!((12..15).contains(&(site.share(0).await / MIB)));
        assert!(site.statistic(0, "cachedBytes").await > 8 * MIB, "shrinking keeps the rest");

        pause(60).await;
        let steps = site.world.steps();
        pause(600).await;
        assert_eq!(site.world.steps(), steps, "an idle appliance writes nothing");
    });
}

#[test]
fn shrinking_evicts_what_is_coldest_wherever_it_lies() {
    for mut own in [settings("write-back", None, None), json!({"ioType": "adaptive", "mode": "write-back"})] {
        Site::new(3, 100 * MIB, true).run(async move |site| {
            own["share"] = json!({"sharedCache": SHARED});
            site.set_cache(0, own.clone()).await.unwrap();
            // What comes last gets the last slots.
            for range in [20 * MIB..60 * MIB, 0..8 * MIB] {
                let range = json!({"offsetBytes": range.start, "lengthBytes": range.end - range.start});
                site.command(0, json!({"command": "warmCache", "virtualDisk": id(0), "range": range})).await.unwrap();
            }
            site.read_at_random(0, 8 * MIB, 1000).await;
            site.write(0, 0..MIB).await;
            own["share"]["maxBytes"] = (12 * MIB).into();
            site.set_cache(0, own).await.unwrap();
            assert!(site.share(0).await == 12 * MIB && site.held(id(0)).await < 16 * MIB, "{}", site.shared().await);
            assert_eq!(site.read_at_random(0, 8 * MIB, 500).await, 1.0);
            site.set_cache(1, settings("write-back", Some(60), None)).await.unwrap();
            site.write(1, 0..48 * MIB).await;
            site.check_everything().await;
        });
    }
}

#[test]
fn bounds_that_cannot_be_met_are_refused_and_change_nothing() {
    Site::new(4, 100 * MIB, false).run(async |site| {
        site.set_cache(0, settings(THROUGH, Some(50), None)).await.unwrap();
        assert_eq!(code(site.set_cache(1, settings(THROUGH, Some(40), None)).await), "not-enough-space");
        assert_eq!(code(site.set_cache(1, settings(THROUGH, Some(9), Some(8))).await), "invalid-request");
        assert_eq!(code(site.set_cache(1, settings(THROUGH, None, Some(0))).await), "invalid-request");
        assert_eq!(code(site.set_cache(0, settings(THROUGH, Some(1 << 40), None)).await), "not-enough-space");
        assert_eq!(site.shared().await["tenants"].as_array().unwrap().len(), 1);

        let plan = json!({"command": "planCache", "settings": settings(THROUGH, None, None), "ssdSizesBytes": [], "virtualDiskBytes": DISK_BYTES});
        let most = site.command(1, plan).await.unwrap()["capacityBytes"].as_u64().unwrap();
        site.read_at_random(0, 80 * MIB, 4000).await;
        // A closed tenant cannot shrink.
        site.close(0).await;
        assert_eq!(code(site.set_cache(1, settings(THROUGH, Some(most / MIB), None)).await), "not-enough-space");
        site.open(0).await.unwrap();
        site.set_cache(1, settings(THROUGH, Some(most / MIB), None)).await.unwrap();
        assert!(site.share(0).await >= 50 * MIB && site.share(1).await >= most / MIB * MIB && most > 24 * MIB);
    });
}

#[test]
fn pins_hold_their_share() {
    Site::new(5, 100 * MIB, false).run(async |site| {
        site.set_cache(0, settings(THROUGH, None, None)).await.unwrap();
        let pins = json!([{"offsetBytes": 0, "lengthBytes": 27 * MIB}]);
        site.command(0, json!({"command": "setPins", "virtualDisk": id(0), "pins": pins})).await.unwrap();
        site.command(0, json!({"command": "warmCache", "virtualDisk": id(0), "range": pins[0]})).await.unwrap();
        assert_eq!(code(site.set_cache(0, settings(THROUGH, None, Some(20))).await), "not-enough-space");
        assert_eq!(code(site.set_cache(1, settings(THROUGH, Some(56), None)).await), "not-enough-space");
        site.set_cache(1, settings(THROUGH, Some(42), None)).await.unwrap();
        pause(10).await;
        assert_eq!(site.read_at_random(0, 27 * MIB, 200).await, 1.0);
    });
}
