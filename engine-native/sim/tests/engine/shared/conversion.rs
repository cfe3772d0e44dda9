//! A virtual disk's own cache, and a shared cache of the first format, get tables of grains and keep what they hold.

use std::rc::Rc;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_format::label;
use hotblock_rt::join;
use hotblock_sim::Rig;
use serde_json::{Value, json};

use super::site::*;
use crate::fixture::pause;

/// The tenant has a cache of its own, with 2 MiB pinned, 2 MiB more that are clean, and 256 KiB that are dirty.
fn own_site(seed: u64, tenant: usize, ssd_bytes: u64, mirror: bool) -> Rc<Site> {
    let site = Site::without_shared_cache(seed, ssd_bytes, mirror);
    site.run(async move |site| {
        site.open(tenant).await.unwrap();
        let mut own = settings("write-back", None, None);
        (own["share"], own["mirror"]) = (Value::Null, mirror.into());
        let (ssds, pins) = (Rig::refs(&SSDS[..1 + usize::from(mirror)]), json!([{"offsetBytes": 0, "lengthBytes": 2 * MIB}]));
        let set = json!({"command": "setCache", "virtualDisk": id(tenant), "settings": own, "ssds": ssds, "wipe": false, "pins": pins});
        site.command(tenant, set).await.unwrap();
        site.host(tenant).read(0..4 * MIB).await.unwrap();
        pause(2).await;
        site.write(tenant, 0..256 * KIB).await;
    });
    site
}

async fn share(site: &Site, tenant: usize) -> Reply {
    site.command(0, json!({"command": "shareCache", "virtualDisk": id(tenant), "id": SHARED, "name": "shared"})).await
}

async fn assert_is_whole_and_warm(site: &Site, tenant: usize) {
    let (cache, before) = (site.cache(tenant).await, site.statistic(tenant, "backingReadBytes").await);
    assert_eq!((&cache["state"], &cache["pins"][0]["lengthBytes"]), (&json!("online"), &json!(2 * MIB)), "{cache}");
    site.host(tenant).read(0..4 * MIB).await.unwrap();
    assert_eq!(site.statistic(tenant, "backingReadBytes").await, before);
}

async fn assert_takes_another(site: &Site, tenant: usize) {
    assert_eq!(site.cache(tenant).await["settings"]["share"]["sharedCache"], json!(SHARED));
    site.open(1).await.unwrap();
    site.set_cache(1, settings("write-back", Some(24), None)).await.unwrap();
    site.write(1, 0..8 * MIB).await;
    site.host(1).read_everything().await.unwrap();
    site.host(tenant).read(0..4 * MIB).await.unwrap();
}

#[test]
fn an_own_cache_becomes_shared_under_load_and_stays_warm() {
    for (tenant, mirror) in [(0, true), (ADOPTED, false)] {
        let site = own_site(1, tenant, 48 * MIB, mirror);
        site.run(async move |site| {
            let writes = async {
                for offset in (MIB..2 * MIB).step_by(16 << 10) {
                    site.host(tenant).write(offset..offset + 16 * KIB, true).await.unwrap();
                }
            };
            let (status, ()) = join(share(&site, tenant), writes).await;
            assert!(status.unwrap()["cache"]["dirtyBytes"].as_u64() >= Some(256 * KIB));
            assert_eq!(site.open_shared().await["state"], "online");
            assert_is_whole_and_warm(&site, tenant).await;
            assert_eq!(code(share(&site, tenant).await), "invalid-request");
            assert_takes_another(&site, tenant).await;
        });
        site.crash(true);
        site.run(async move |site| {
            site.start().await;
            assert_is_whole_and_warm(&site, tenant).await;
            site.check_everything().await;
        });
    }
}

#[test]
fn a_cut_at_any_step_of_that_leaves_one_or_the_other_whole() {
    let mut outcomes = [0, 0];
    for cut in 1.. {
        let site = own_site(cut, 0, 48 * MIB, true);
        site.world.cut_after(cut);
        let ended = site.try_run(async |site| share(&site, 0).await.unwrap());
        site.crash(true);
        let is_shared = site.run(async |site| {
            let is_shared = site.open_shared().await["name"] == "shared";
            if !is_shared {
                site.command(0, json!({"command": "closeSharedCache", "id": SHARED})).await.unwrap();
            }
            site.open(0).await.unwrap();
            assert_is_whole_and_warm(&site, 0).await;
            assert_eq!(site.cache(0).await["settings"]["share"].is_null(), !is_shared);
            is_shared
        });
        outcomes[usize::from(is_shared)] += 1;
        if ended.is_some() {
            return assert!(outcomes.iter().all(|count| *count > 5), "{outcomes:?}");
        }
    }
}

/// Makes the own cache the only slice, with all extents in reverse.
fn lay_out_as_first_format(site: &Site, cache: &Value, slice_bytes: u64) {
    let (ssd, extents) = (site.world.disk("ssd0"), (slice_bytes / MIB).min(1024));
    let extent_bytes = slice_bytes / extents;
    let pages: Vec<_> = ssd.written_pages(0..slice_bytes).into_iter().map(|at| (at, ssd.peek(at, 4096))).collect();
    pages.iter().for_each(|(at, _)| ssd.poke(*at, &[0; 4096]));
    ssd.resize(slice_bytes + 4 * MIB);
    for (at, page) in pages {
        ssd.poke(4 * MIB + (extents - 1 - at / extent_bytes) * extent_bytes + at % extent_bytes, &page);
    }
    let disk = Rig::disk_id("ssd0");
    // The last field stands in for the share that the tenant's own record would have.
    let record = json!({"id": SHARED, "name": "shared", "revision": 3, "mirror": false, "extentBytes": extent_bytes, "extents": extents, "disks": [disk], "convertedFrom": cache});
    let slice = json!({"virtualDisk": id(0), "name": "vd0", "extents": (0..extents).rev().collect::<Vec<_>>()});
    let body = json!({"disk": disk, "sizeBytes": slice_bytes + 4 * MIB, "role": {"shared": {"cache": record, "slices": [slice]}}});
    [0, 2 * MIB].into_iter().for_each(|slot| ssd.poke(slot, &label::seal(3, 8, body.to_string().as_bytes())));
}

fn first_format_site(seed: u64, slice_bytes: u64) -> Rc<Site> {
    let site = own_site(seed, 0, slice_bytes, false);
    let cache = site.run(async |site| site.cache(0).await["id"].take());
    site.crash(true);
    lay_out_as_first_format(&site, &cache, slice_bytes);
    site
}

#[test]
fn the_first_format_is_migrated_with_its_dirty_data_wherever_that_is_cut_short() {
    for cut in 1.. {
        let site = first_format_site(cut, 48 * MIB);
        site.world.cut_after(cut);
        let ended = site.try_run(async |site| site.open_shared().await);
        site.crash(true);
        site.run(async |site| {
            assert_eq!(site.start().await[0]["cache"]["dirtyBytes"], 256 * KIB);
            assert_is_whole_and_warm(&site, 0).await;
        });
        if ended.is_some() {
            site.run(async |site| assert_takes_another(&site, 0).await);
            return assert!(cut > 8);
        }
    }
}

#[test]
fn a_large_ssd_of_the_first_format_finds_room_for_its_table_though_every_extent_is_taken() {
    first_format_site(1, 16 * GIB).run(async |site| {
        let found = site.command(0, json!({"command": "inspectDisk", "path": "ssd0", "journal": false})).await.unwrap();
        assert_eq!((&found["sliceBytes"], &found["tenants"][0]["owner"]["name"]), (&json!([16 * GIB]), &json!("vd0")));
        assert_eq!(site.start().await[0]["cache"]["dirtyBytes"], 256 * KIB);
        assert_is_whole_and_warm(&site, 0).await;
        assert_takes_another(&site, 0).await;
    });
}
