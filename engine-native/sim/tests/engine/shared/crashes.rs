//! Hosts work on all tenants while shares move, SSDs fail and change, and the power is cut.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, SECTOR_BYTES, align_down};
use hotblock_rt::{BoxFuture, join_all, sleep};
use hotblock_sim::disk::Faults;
use hotblock_sim::{Rig, seeds};
use serde_json::{Value, json};

use super::site::*;

fn random_settings(site: &Site, tenant: usize) -> Value {
    let world = &site.world;
    let (min, max) = world.pick(&[(None, None), (None, Some(2)), (Some(4), Some(6)), (Some(20), None)]);
    let mut settings = settings(world.pick(&["write-back", "write-back", "write-through"]), min, max);
    settings["dirtyLimitPercent"] = world.pick(&[50, 90]).into();
    if (tenant == 1) != world.one_in(20) {
        (settings["ioType"], settings["custom"]) = ("adaptive".into(), json!(null));
    }
    settings
}

async fn work(site: &Site, tenant: usize, is_over: &Cell<bool>) {
    let (world, spread) = (&site.world, if tenant == ADOPTED { 3 * MIB } else { 20 * MIB });
    while !is_over.get() {
        let (host, unit) = (site.host(tenant), world.pick(&[SECTOR_BYTES, 16 * KIB, 64 * KIB, 256 * KIB]));
        let start = align_down(world.below(spread), unit);
        match world.below(16) {
            0 => host.flush().await,
            1..9 => host.read(start..start + unit).await.map(drop),
            _ => host.write(start..start + unit, world.one_in(8)).await,
        }
        .unwrap();
        sleep(Duration::from_millis(world.pick(&[0, 0, 10, 150]))).await;
    }
}

/// A change may be refused. A mirror loses a side only while every tenant has both.
async fn meddle(site: &Site) {
    let (world, tenant) = (&site.world, site.world.below(3) as usize);
    let mut is_whole = site.mirror.get() && site.shared().await["leaving"] == json!([]);
    for tenant in TENANTS {
        let (cache, shared) = (site.cache(tenant).await, site.shared().await);
        is_whole &= cache.is_null() || cache["state"] == "online" && cache["groups"][0].as_array().unwrap().len() == 2;
        is_whole &= shared["state"] == "online";
    }
    let faults = || SSDS.iter().any(|ssd| world.disk(ssd).faults.get() != Faults::default());
    match world.below(12) {
        0 => drop(site.tell(tenant, "removeCache").await),
        1 if is_whole && !faults() => {
            world
                .disk(world.pick(&SSDS))
                .faults
                .set(world.pick(&[Faults::ALL, Faults { flushes: 300, ..Faults::default() }]));
        }
        2 | 3 => {
            SSDS.iter().for_each(|ssd| _ = world.disk(ssd).faults.take());
            let choices: &[&[&str]] = &[&["ssd0", "ssd1"], &["ssd2", "ssd1"], &["ssd2", "ssd3"], &SSDS];
            let _ = site.change_ssds(world.pick(choices)).await;
        }
        _ if faults() => {}
        4 | 5 => {
            let ssds = site.shared().await["disks"].take();
            let has = |path: &&str| ssds.as_array().unwrap().iter().any(|ssd| ssd["id"] == json!(Rig::disk_id(path)));
            let ssds: Vec<_> = SSDS.into_iter().filter(has).collect();
            let groups = ssds.len() as u64 >> u8::from(site.mirror.get());
            let _ = site.resize(&ssds, Some(groups * world.pick(&[32, 32, 44]) * MIB)).await;
        }
        _ => drop(site.set_cache(tenant, random_settings(site, tenant)).await),
    }
    sleep(Duration::from_millis(world.pick(&[0, 300, 1200]))).await;
}

async fn live(site: Rc<Site>) {
    for status in site.start().await {
        assert_eq!(status["state"], "online", "{status}");
    }
    site.check_everything().await;
    let is_over = Cell::new(false);
    let admin = async {
        for _ in 0..5 {
            meddle(&site).await;
        }
        is_over.set(true);
    };
    let hosts = TENANTS.chain(TENANTS).map(|tenant| BoxFuture::new(work(&site, tenant, &is_over)));
    join_all(hosts.chain([BoxFuture::new(admin)])).await;
}

#[test]
fn every_tenant_keeps_the_promise_through_moves_failures_and_cuts() {
    for seed in seeds(8) {
        println!("seed {seed}");
        campaign(seed);
    }
}

/// The tenants want more than the SSDs have, so space keeps changing hands.
fn campaign(seed: u64) {
    let site = Site::new(seed, 48 * MIB, seed.is_multiple_of(2));
    site.run(async |site| {
        for tenant in TENANTS {
            let _ = site.set_cache(tenant, random_settings(&site, tenant)).await;
        }
    });
    for _ in 0..8 {
        site.world.cut_after(1 + site.world.below(site.world.pick(&[100, 3000, 3000])));
        site.try_run(live);
        site.crash(!site.world.one_in(4));
        SSDS.iter().for_each(|ssd| _ = site.world.disk(ssd).faults.take());
    }
    site.run(async |site| {
        site.start().await;
        site.check_everything().await;
        for tenant in TENANTS {
            site.tell(tenant, "removeCache").await.unwrap();
        }
        site.check_everything().await;
        assert!(site.shared().await["usedBytes"].as_u64() <= Some(MIB / 2), "{}", site.shared().await);
    });
}

#[test]
fn a_cut_at_any_step_of_a_handover_loses_nothing() {
    let mut cut = 1;
    loop {
        let site = Site::new(cut, 36 * MIB, false);
        site.run(async move |site| {
            site.set_cache(0, settings("write-back", None, None)).await.unwrap();
            let range = json!({"offsetBytes": 0, "lengthBytes": 3 * MIB});
            site.command(0, json!({"command": "warmCache", "virtualDisk": id(0), "range": range})).await.unwrap();
            // The giver's dirty data lies beyond its new end.
            site.write(0, 20 * MIB..20 * MIB + 64 * KIB).await;
            // No commit that is due anyway may stand in for those of the handover.
            sleep(Duration::from_millis(2500)).await;
        });
        site.world.cut_after(cut);
        let ended = site.try_run(async |site| {
            site.set_cache(1, settings("write-back", Some(22), None)).await.unwrap();
            site.write(1, 0..64 * KIB).await;
            assert!(site.share(0).await < 3 * MIB && site.share(1).await >= 22 * MIB);
        });
        site.crash(true);
        site.run(async |site| {
            site.start().await;
            site.set_cache(1, settings("write-back", Some(22), None)).await.unwrap();
            site.host(0).read(0..3 * MIB).await.unwrap();
            site.check_everything().await;
            assert_eq!(site.cache(0).await["disks"][0]["errorCount"], 0);
        });
        if ended.is_some() {
            return assert!(cut > 20);
        }
        cut += 1;
    }
}

#[test]
fn new_grains_outlast_a_cut_with_the_writes_on_them() {
    (0..4).for_each(durable_writes_on_new_grains);
}

pub fn durable_writes_on_new_grains(seed: u64) {
    let site = Site::new(seed, 48 * MIB, false);
    site.run(async |site| {
        site.set_cache(0, settings("write-back", None, None)).await.unwrap();
        site.host(0).write(0..64 * KIB, true).await.unwrap();
    });
    site.crash(true);
    site.run(async |site| {
        site.start().await;
        site.host(0).read_everything().await.expect("lost data");
    });
}
