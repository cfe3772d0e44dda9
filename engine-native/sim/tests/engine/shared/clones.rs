//! Clones read their origin from one cached copy, and never what they have overwritten.

use std::cell::RefCell;
use std::rc::Rc;

use hotblock_block::{KIB, MIB, SECTOR_BYTES, align_down};
use hotblock_engine::VirtualDisk;
use hotblock_rt::join_all;
use hotblock_sim::model::Model;
use hotblock_sim::{Host, seeds};
use serde_json::{Value, json};
use uuid::Uuid;

use super::site::*;
use crate::fixture::pause;

const GOLD_BYTES: u64 = 4 * MIB;

fn clone_id(number: usize) -> Uuid {
    Uuid::from_u128(700 + 2 * number as u128)
}

async fn take_snapshot(site: &Site, of: Uuid, id: Uuid) {
    let snapshot = json!({"id": id, "name": id, "kind": "manual", "createdAt": 1});
    site.command(0, json!({"command": "takeSnapshot", "virtualDisks": [of], "snapshot": snapshot})).await.unwrap();
}

/// Clones of the first tenant, on both loops, and not yet open. Returns their models.
fn site_with_clones(seed: u64, count: usize) -> (Rc<Site>, Rc<[RefCell<Model>]>) {
    let site = Site::new(seed, 72 * MIB, seed % 2 == 1);
    let models = site.run(async move |site| {
        site.write(0, 0..GOLD_BYTES).await;
        let (snapshot, began) = (Uuid::from_u128(99), site.models[0].borrow_mut().begin_read());
        take_snapshot(&site, id(0), snapshot).await;
        let (gold, mut clock, mut models) =
            (site.models[0].borrow_mut().end_snapshot(began), Model::default(), Vec::new());
        site.write(0, 0..MIB).await;
        for number in 0..count {
            site.create(clone_id(number), DISK_BYTES, json!({"virtualDisk": id(0), "snapshot": snapshot})).await;
            (0..1 << 16).for_each(|_| _ = clock.tick());
            models.push(RefCell::new(gold.continued_from(&clock)));
        }
        models.into()
    });
    (site, models)
}

async fn open_all(site: &Site, count: usize, settings: Option<Value>) -> Vec<Rc<VirtualDisk>> {
    let mut disks = Vec::new();
    for number in 0..count {
        disks.push(site.open_further(clone_id(number), number % 2, settings.clone()).await);
    }
    disks
}

async fn sum(site: &Site, count: usize, name: &str) -> u64 {
    let ask = async |number| site.command(0, json!({"command": "statistics", "virtualDisk": clone_id(number)})).await;
    join_all((0..count).map(ask)).await.into_iter().map(|it| it.unwrap()[name].as_u64().unwrap()).sum()
}

#[test]
fn they_boot_from_one_copy_which_follows_the_ssds_and_leaves_with_the_last() {
    let (site, models) = site_with_clones(0, 6);
    site.run(async move |site| {
        let disks = open_all(&site, 6, Some(settings("write-back", None, None))).await;
        let boot = async || {
            for (disk, model) in disks.iter().zip(models.iter()) {
                Host::new(model, Rc::clone(disk)).read_everything().await.unwrap();
            }
        };
        boot().await;
        assert_eq!([sum(&site, 6, "backingReadBytes").await, sum(&site, 6, "cachedBytes").await], [GOLD_BYTES, 0]);
        assert_eq!(sum(&site, 6, "readHitBytes").await, 5 * GOLD_BYTES);
        assert!(site.shared().await["originBytes"].as_u64() >= Some(GOLD_BYTES));

        site.set_ssds(&["ssd1"]).await.unwrap();
        open_all(&site, 6, Some(settings("write-back", None, None))).await;
        assert_eq!(site.set_ssds(&["ssd1"]).await.unwrap()["leaving"], json!([]));
        boot().await;
        assert_eq!(sum(&site, 6, "backingReadBytes").await, 2 * GOLD_BYTES);

        let sector = Host::new(&models[0], Rc::clone(&disks[0])).read(0..512).await.unwrap();
        pause(1).await;
        assert!(!site.world.disk("ssd1").find(&sector).is_empty());
        for number in 0..6 {
            site.command(0, json!({"command": "removeCache", "virtualDisk": clone_id(number)})).await.unwrap();
        }
        assert!(site.shared().await["originBytes"] == 0 && site.world.disk("ssd1").find(&sector).is_empty());
        site.command(0, json!({"command": "deleteSharedCache", "id": SHARED})).await.unwrap();
    });
}

async fn work(site: &Site, host: Host<'_>) {
    let world = &site.world;
    for _ in 0..60 {
        let unit = world.pick(&[SECTOR_BYTES, 4 * KIB, 64 * KIB, 256 * KIB]);
        let start = align_down(world.below(GOLD_BYTES), unit);
        match world.below(16) {
            0 => host.zero(start..start + unit.min(64 * KIB), false).await,
            1 | 2 => host.write(start..start + unit.min(4 * KIB), world.one_in(2)).await,
            _ => host.read(start..start + unit).await.map(drop),
        }
        .unwrap();
    }
}

#[test]
fn each_reads_its_own_writes_through_cuts_whether_they_are_dirty_or_written_back() {
    for seed in seeds(4) {
        println!("seed {seed}");
        let (site, models) = site_with_clones(seed, 3);
        site.run(async |site| drop(open_all(&site, 3, Some(settings("write-back", None, None))).await));
        for _ in 0..5 {
            site.world.cut_after(1 + site.world.below(900));
            let own = Rc::clone(&models);
            site.try_run(async move |site| {
                site.start().await;
                let disks = open_all(&site, 3, None).await;
                let hosts = || disks.iter().zip(own.iter()).map(|(disk, model)| Host::new(model, Rc::clone(disk)));
                join_all(hosts().chain(hosts()).map(|host| work(&site, host))).await;
                pause(site.world.pick(&[0, 10])).await;
                join_all(hosts().map(async |host| host.read_everything().await.unwrap())).await;
                assert!(site.shared().await["originBytes"].as_u64() > Some(0));
            });
            site.crash(true);
            models.iter().for_each(|model| model.borrow_mut().crash());
        }
    }
}
