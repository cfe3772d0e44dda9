//! Warm now, and pins.

use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::now;
use hotblock_sim::Rig;
use serde_json::{Value, json};

use crate::fixture::*;

fn range(offset_bytes: u64, length_bytes: u64) -> Value {
    json!({"offsetBytes": offset_bytes, "lengthBytes": length_bytes})
}

async fn warm(rig: &Rig, range: Value, rate: Option<u64>) -> Result<Value, String> {
    rig.about("warmCache", json!({"range": range, "bytesPerSecond": rate})).await
}

#[test]
fn warming_reads_long_runs_at_the_set_rate_up_to_the_capacity_and_can_be_called_off() {
    rig().run(async |rig| {
        write(&rig, 0..48 * MIB).await;
        rig.set_cache(json!({"ioType": "adaptive", "sizeBytes": 8 * MIB}), &["ssd0"]).await.unwrap();
        assert!(warm(&rig, range(47 * MIB, 2 * MIB), None).await.unwrap_err().starts_with("invalid-request"));
        let began = now();
        warm(&rig, range(0, 48 * MIB), Some(2 * MIB)).await.unwrap();
        assert_eq!(((now() - began).as_secs(), rig.statistic("warmedBytes").await), (4, 8 * MIB));
        assert_eq!(missed(&rig, 0..8 * MIB).await, 0);

        let other = rig.clone();
        hotblock_rt::spawn(async move {
            hotblock_rt::sleep(Duration::from_secs(2)).await;
            tell(&other, "cancelWarming").await.unwrap();
        });
        assert!(warm(&rig, range(16 * MIB, 8 * MIB), Some(64 * KIB)).await.unwrap_err().starts_with("cancelled"));
    });
}

#[test]
fn pinned_ranges_outlast_hotter_data_writes_and_crashes_until_they_are_unpinned() {
    for settings in [json!({"ioType": "adaptive", "sizeBytes": 8 * MIB}), settings("write-back", false)] {
        let rig = rig();
        let churn = async |rig: &Rig| {
            for step in (0..12).flat_map(|_| 0..48) {
                missed(rig, 16 * MIB + step * 37 % 48 * 256 * KIB..16 * MIB + (step * 37 % 48 + 1) * 256 * KIB).await;
            }
        };
        rig.run(async move |rig| {
            write(&rig, 0..48 * MIB).await;
            rig.set_cache(settings.clone(), &["ssd0"]).await.unwrap();
            let pin = async |pins| rig.about("setPins", json!({"pins": pins})).await;
            assert!(pin(json!([range(0, 8 * MIB)])).await.unwrap_err().starts_with("not-enough-space"));
            assert_eq!(pin(json!([range(MIB, 512), range(512, KIB)])).await.unwrap(), json!([range(0, 2 * MIB)]));
            assert!(
                rig.set_cache(with(settings, "sizeBytes", 2 * MIB), &["ssd0"])
                    .await
                    .unwrap_err()
                    .starts_with("not-enough-space")
            );
            warm(&rig, range(0, 2 * MIB), None).await.unwrap();
            rig.host().write(512..MIB, false).await.unwrap();
            churn(&rig).await;
            assert_eq!(missed(&rig, 0..2 * MIB).await, 0);
            rig.host().zero(0..MIB, false).await.unwrap();
        });
        rig.crash(true);
        rig.run(async move |rig| {
            rig.start().await.unwrap();
            pause(1).await;
            churn(&rig).await;
            let cached = async || tell(&rig, "heatMap").await.unwrap()["regions"][0]["cachedBytes"].as_u64().unwrap();
            assert_eq!(cached().await, MIB);
            rig.about("setPins", json!({"pins": []})).await.unwrap();
            churn(&rig).await;
            assert_eq!(cached().await, 0);
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn pins_follow_a_change_of_type_and_only_those_that_were_loaded_are_reloaded() {
    rig().run(async |rig| {
        let set = async |io_type, mib: u64| {
            rig.set_cache(json!({"ioType": io_type, "sizeBytes": mib * MIB}), &["ssd0"]).await
        };
        let loaded = async || {
            pause(2).await;
            let pins = tell(&rig, "loadedPins").await.unwrap();
            let mib = |pin: &Value| ["lengthBytes", "loadedBytes"].map(|field| pin[field].as_u64().unwrap() / MIB);
            pins.as_array().unwrap().iter().map(mib).collect::<Vec<_>>()
        };
        write(&rig, 0..48 * MIB).await;
        set("database", 8).await.unwrap();
        rig.about("setPins", json!({"pins": [range(0, MIB), range(16 * MIB, 3 * MIB)]})).await.unwrap();
        warm(&rig, range(16 * MIB, MIB), None).await.unwrap();
        set("database", 7).await.unwrap();
        assert_eq!(loaded().await, [[1, 0], [3, 1]]);

        // In blocks of 4 MiB they take more than this cache can pin, so the old one stays.
        assert!(set("web-service", 8).await.unwrap_err().starts_with("not-enough-space"));
        assert_eq!(loaded().await, [[1, 0], [3, 1]]);
        set("web-service", 9).await.unwrap();
        assert_eq!(loaded().await, [[4, 4], [4, 4]]);
    });
}
