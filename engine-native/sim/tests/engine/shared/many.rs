//! Many tenants on one shared cache.

use std::cell::RefCell;
use std::time::Duration;

use hotblock_block::{KIB, MIB};
use hotblock_rt::join_all;
use hotblock_sim::Host;
use hotblock_sim::model::Model;
use serde_json::{Value, json};
use uuid::Uuid;

use super::site::*;
use crate::fixture::pause;

const COUNT: usize = 100;

fn own_id(number: usize) -> Uuid {
    Uuid::from_u128(5000 + 2 * number as u128)
}

fn own_settings(number: usize) -> Value {
    let (io_type, mode) =
        (["adaptive", "database", "file-system"][number % 3], ["write-back", "write-through"][number % 2]);
    json!({"ioType": io_type, "mode": mode, "share": {"sharedCache": SHARED}})
}

#[test]
fn a_burst_on_all_of_them_is_served_and_then_they_take_little_and_do_nothing() {
    let site = Site::new(1, 100 * MIB, true);
    site.world.patience.set(Duration::from_secs(2 * 3600));
    let models: &'static [RefCell<Model>] = (0..COUNT).map(|_| RefCell::default()).collect::<Vec<_>>().leak();
    site.run(async move |site| {
        let mut disks = Vec::new();
        for (number, model) in models.iter().enumerate() {
            (0..number << 10).for_each(|_| _ = model.borrow_mut().tick());
            site.create(own_id(number), 4 * MIB, Value::Null).await;
            disks.push(site.open_further(own_id(number), number % 2, Some(own_settings(number))).await);
        }
        assert!(site.held(own_id(0)).await <= 192 * KIB);
        join_all(disks.into_iter().zip(models).map(async |(disk, model)| {
            let host = Host::new(model, disk);
            for offset in (0..512 * KIB).step_by(16 << 10) {
                host.write(offset..offset + 16 * KIB, true).await.unwrap();
                host.read(offset / 2..offset / 2 + 8 * KIB).await.unwrap();
                hotblock_rt::sleep(Duration::from_millis(100)).await;
            }
        }))
        .await;
    });
    site.crash(true);
    site.run(async move |site| {
        site.start().await;
        for (number, model) in models.iter().enumerate() {
            model.borrow_mut().crash();
            Host::new(model, site.open_further(own_id(number), 0, None).await).read_everything().await.unwrap();
        }
        pause(120).await;
        let status = site.command(0, json!({"command": "status"})).await.unwrap();
        let mut cached_in_all = 0;
        for disk in status["virtualDisks"].as_array().unwrap().iter().filter(|disk| !disk["cache"].is_null()) {
            let (cache, held) = (&disk["cache"], site.held(disk["id"].as_str().unwrap().parse().unwrap()).await);
            let segment_bytes = 64 * cache["geometry"]["subBlockBytes"].as_u64().unwrap();
            let cached = cache["cachedBytes"].as_u64().unwrap();
            assert!(
                cache["state"] == "online" && held < cached.next_multiple_of(segment_bytes) + MIB,
                "{held} {cache}"
            );
            cached_in_all += cached;
        }
        assert!(cached_in_all > 4 * MIB, "{cached_in_all}");
        pause(3600).await;
        assert_eq!(hotblock_rt::next_deadline().filter(|at| *at < hotblock_rt::now() + Duration::from_secs(1)), None);
        let steps = site.world.steps();
        pause(600).await;
        assert_eq!(site.world.steps(), steps);
    });
}
