//! The wear budget.

use hotblock_block::{KIB, MIB};
use hotblock_sim::Rig;
use serde_json::json;

use crate::fixture::*;

const BUDGET_BYTES: u64 = 16 * MIB;
/// What hosts ask for in one go. A fill counts once it is written, so the budget can be in debt by that much.
const HOURS_BYTES: u64 = 200 * 32 * KIB;

/// Hosts go over all of the disk once an hour. Returns what the SSDs were written.
async fn churn(rig: &Rig, days: u64, writes: bool) -> u64 {
    let before = rig.statistic("ssdWriteBytes").await;
    for _ in 0..days * 24 {
        for start in (0..200).map(|_| rig.world.below(48 * 32) * 32 * KIB) {
            if writes {
                rig.host().write(start..start + 32 * KIB, false).await.unwrap();
            } else {
                rig.host().read(start..start + 32 * KIB).await.unwrap();
            }
        }
        pause(3600).await;
    }
    rig.statistic("ssdWriteBytes").await - before
}

#[test]
fn it_holds_the_writes_of_either_mode_to_the_budget() {
    for (mode, writes) in [("write-through", false), ("write-back", true)] {
        patient_rig().run(async move |rig| {
            rig.set_cache(settings(mode, true), PAIR).await.unwrap();
            assert!(cache(&rig).await["wearBudget"].is_null());
            assert!(churn(&rig, 1, writes).await > 5 * BUDGET_BYTES);

            rig.about("setConditions", json!({"seeks": true, "ratedBytesPerDay": BUDGET_BYTES})).await.unwrap();
            let (at_first, written) = (churn(&rig, 1, writes).await, churn(&rig, 2, writes).await);
            assert!((BUDGET_BYTES * 3 / 2..2 * BUDGET_BYTES + HOURS_BYTES).contains(&written), "{mode}: {written}");
            // It began with a day's credit, and one filling of the cache.
            let granted = 4 * BUDGET_BYTES + settings(mode, true)["sizeBytes"].as_u64().unwrap();
            assert!(at_first + written < granted + HOURS_BYTES, "{mode}: {at_first} and {written}");
            assert_ne!(cache(&rig).await["wearBudget"]["state"], "ample");

            rig.set_cache(with(settings(mode, true), "wearBudgetBytesPerDay", 0), PAIR).await.unwrap();
            assert!(churn(&rig, 1, writes).await > 5 * BUDGET_BYTES, "the admin's word comes first");
            check_with_and_without_cache(&rig).await;
        });
    }
}

#[test]
fn it_counts_the_hits_that_it_costs_and_lets_warming_in() {
    rig().run(async |rig| {
        let settings = with(settings("write-through", false), "wearBudgetBytesPerDay", MIB);
        write(&rig, 0..48 * MIB).await;
        rig.set_cache(settings, &["ssd0"]).await.unwrap();
        for start in 0..20 {
            missed(&rig, start * MIB..(start + 1) * MIB).await;
        }
        assert_eq!(cache(&rig).await["wearBudget"]["state"], "spent");
        assert_eq!(rig.statistic("forgoneHitBytes").await, 0, "nothing has been read twice");

        for _ in 0..5 {
            assert_eq!(missed(&rig, 30 * MIB..31 * MIB).await, MIB);
        }
        let forgone = rig.statistic("forgoneHitBytes").await;
        assert!((3 * MIB..=4 * MIB).contains(&forgone), "{forgone}");

        rig.about("warmCache", json!({"range": {"offsetBytes": 30 * MIB, "lengthBytes": MIB}})).await.unwrap();
        rig.settle().await;
        assert_eq!(missed(&rig, 30 * MIB..31 * MIB).await, 0);
    });
}

#[test]
fn a_new_cache_or_a_new_budget_owes_nothing() {
    rig().run(async |rig| {
        let spend = async |settings| {
            rig.set_cache(settings, PAIR).await.unwrap();
            assert_eq!(cache(&rig).await["wearBudget"]["state"], "ample");
            write(&rig, 0..24 * MIB).await;
            for start in (0..40).map(|step| step / 2 * MIB) {
                missed(&rig, start..start + MIB).await;
            }
            let cache = cache(&rig).await;
            assert_eq!([&cache["wearBudget"]["state"], &cache["activeMode"]], ["spent", "write-through"]);
        };
        spend(with(settings("write-back", true), "wearBudgetBytesPerDay", 2 * MIB)).await;
        spend(with(settings("write-back", true), "wearBudgetBytesPerDay", MIB)).await;
        spend(json!({"ioType": "file-system", "sizeBytes": 8 * MIB, "wearBudgetBytesPerDay": MIB})).await;
    });
}
