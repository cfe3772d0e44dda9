//! Pools with many virtual disks, whose catalogs are packed and amended.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, PAGE_BYTES, Pages};
use hotblock_engine::Request;
use hotblock_format::label::{DISK_LABEL_BYTES, Stored, Tail};
use hotblock_format::packed::Packer;
use hotblock_format::{Catalog, PoolId, VirtualDiskRecord};
use hotblock_rt::{join_all, now, sleep};
use hotblock_sim::{Rig, SimDisk, World, seeds};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::fixture::*;

pub fn id(disk: usize) -> Uuid {
    Uuid::from_u128(100 + 2 * disk as u128)
}

pub async fn create(rig: &Rig, disk: usize) -> Result<Value, String> {
    let name = format!("vm{disk}");
    rig.command(json!({"command": "createVirtualDisk", "id": id(disk), "pool": Rig::POOL, "name": name, "sizeBytes": 8 * MIB, "thin": true})).await
}

pub async fn open(rig: &Rig, disk: usize) -> Value {
    rig.ok(json!({"command": "openVirtualDisk", "id": id(disk), "backing": {"pool": Rig::POOL}, "ssds": []})).await
}

async fn export(rig: &Rig, disk: usize, text: &str) -> Result<Value, String> {
    rig.command(json!({"command": "setExport", "pool": Rig::POOL, "virtualDisk": id(disk), "text": text})).await
}

async fn exported(rig: &Rig, disk: usize) -> String {
    let all = rig.ok(json!({"command": "exports", "pool": Rig::POOL})).await;
    let own = all.as_array().unwrap().iter().find(|export| export["virtualDisk"] == json!(id(disk)));
    own.map_or("", |export| export["text"].as_str().unwrap()).to_owned()
}

/// Its catalog is too long to be plain.
fn crowded(seed: u64, raid: &'static str, hdds: usize, count: usize) -> Rc<Rig> {
    let rig = Rig::with_raid(&World::new(seed), raid, &vec![(256 * MIB, 512); hdds], &[], Some(MIB));
    rig.run(async move |rig| {
        for disk in 0..count {
            create(&rig, disk).await.unwrap();
        }
        rig.lengthen_catalog().await;
    });
    rig
}

/// The offset of the newest label's first slot, and where its amendments begin and end.
fn amendments(disk: &SimDisk) -> (u64, Vec<Tail>) {
    let slots = [0, MIB].map(|offset| (offset, disk.peek(offset, MIB as usize)));
    let found = slots.iter().filter_map(|(offset, slot)| Some((*offset, slot, Stored::check(slot)?.tail()?)));
    let (offset, slot, first) = found.max_by_key(|(.., tail)| tail.generation).expect("a packed label");
    (offset, std::iter::successors(Some(first), |tail| Some(tail.read(slot)?.1)).collect())
}

#[test]
fn a_thousand_of_the_largest_records_leave_room() {
    let world = World::new(1);
    let random = || world.below(1 << 32) << 32 | world.below(1 << 32);
    let any = || Uuid::from_u64_pair(random(), random());
    let (ssds, shared) = ([(); 8].map(|()| any()), any());
    let mut packer = Packer::new(&Catalog::new(PoolId(any()), "tank".into(), 1));
    for disk in 0..1000 {
        let (map, name) = (1 + 10 * disk, format!("vm-{}-disk-{}", 100 + disk / 3, disk % 3));
        let groups = ssds.chunks(2).map(|pair| {
            let sides = pair.iter().map(|ssd| json!({"disk": ssd, "trusted": true})).collect::<Vec<_>>();
            let dirty = json!({"shift": 28, "bits": [random(), random(), random(), random()]});
            json!({"id": any(), "version": 2, "ssdBytes": 600_000 * MIB, "capacity": 0, "sides": sides, "dirty": dirty})
        });
        let settings =
            json!({"ioType": "adaptive", "mode": "write-back", "mirror": true, "share": {"sharedCache": shared}});
        let snapshots = (0..4).map(|era| json!({"id": any(), "name": format!("daily-2027-01-0{era}"), "kind": "scheduled", "createdAt": 1_800_000_000_000 + world.below(1 << 30), "sizeBytes": 64 * KIB * MIB, "era": era, "map": map + 5 + era}));
        let record = json!({
            "id": any(), "name": name, "sizeBytes": 64 * KIB * MIB, "extents": [], "map": map, "thin": true, "reservedBytes": world.below(60_000) * MIB,
            "export": json!({"name": name, "protocols": ["iscsi", "nbd"], "allow": ["10.0.0.0/24"], "iscsiTarget": format!("iqn.2026-01.io.hotblock:{name}")}).to_string(),
            "cache": {"id": any(), "revision": 3, "generation": world.below(1 << 20), "settings": settings, "groups": groups.collect::<Vec<_>>(), "pins": []},
            "history": {"era": 4, "settledEra": 4, "redirects": map + 1, "heap": map + 2, "heapUsage": map + 3, "cursor": map + 4, "reservedBytes": 0, "snapshots": snapshots.collect::<Vec<_>>()},
        });
        let record: VirtualDiskRecord = serde_json::from_value(record).unwrap();
        packer.add(&hotblock_format::packed::Line::VirtualDisk(record.into()));
    }
    let packed = packer.finish();
    println!("{} bytes of text, {} packed", packed.text_bytes, packed.bytes.len());
    assert!(packed.bytes.len() < 640 * KIB as usize);
}

#[test]
fn changes_of_a_thousand_virtual_disks_share_writes_and_cost_a_page_alone() {
    crowded(1, "raid1", 2, 1000).run(async |rig| {
        let totals = || rig.world.disk("hdd0").totals.get();
        let before = totals();
        join_all((0..1000).map(async |disk| export(&rig, disk, &format!("host {disk}")).await.unwrap())).await;
        assert!(totals().flushes - before.flushes <= 3, "{} flushes", totals().flushes - before.flushes);

        let before = totals();
        for disk in 0..500 {
            export(&rig, disk, "another host").await.unwrap();
        }
        let bytes = (totals().write_bytes - before.write_bytes) / 500;
        assert!(bytes < 3 * PAGE_BYTES, "{bytes} bytes a change");

        rig.restart().await;
        assert_eq!((exported(&rig, 499).await, exported(&rig, 500).await), ("another host".into(), "host 500".into()));
    });
}

#[test]
fn a_refused_change_leaves_the_others_of_its_batch_alone() {
    crowded(1, "raid0", 1, 4).run(async |rig| {
        let texts = ["first".into(), "second".into(), rig.world.noise(2 * MIB as usize), "fourth".to_owned()];
        let outcomes = join_all((0..4).map(|disk| export(&rig, disk, &texts[disk]))).await;
        assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, false, true]);
        rig.restart().await;
        assert_eq!(join_all((0..4).map(|disk| exported(&rig, disk))).await[..], ["first", "second", "", "fourth"]);
    });
}

#[test]
fn crashes_keep_every_change_that_was_acknowledged() {
    const WRITERS: usize = 6;
    for seed in seeds(12) {
        println!("seed {seed}");
        let (raid, hdds) = [("raid0", 1), ("raid0", 2), ("raid1", 2), ("raid5", 3)][seed as usize % 4];
        let rig = crowded(seed, raid, hdds, WRITERS);
        // What each export may be: as it was last acknowledged, or as it is being set.
        let allowed = Rc::new(RefCell::new(vec![vec![String::new()]; WRITERS]));
        for _ in 0..16 {
            rig.world.cut_after(1 + rig.world.below(rig.world.pick(&[10, 60, 400])));
            let texts = Rc::clone(&allowed);
            rig.try_run(async move |rig| {
                let write = async |disk: usize| {
                    for _ in 0..100 {
                        let text = rig.world.noise(rig.world.pick(&[10, 10, 3000, 30_000]));
                        texts.borrow_mut()[disk].push(text.clone());
                        export(&rig, disk, &text).await.unwrap();
                        texts.borrow_mut()[disk] = vec![text];
                        sleep(Duration::from_millis(rig.world.below(8))).await;
                    }
                };
                join_all((0..WRITERS).map(write)).await;
            });
            rig.crash(!rig.world.one_in(4));
            rig.world.cut_after(1 + rig.world.below(12));
            rig.try_run(async |rig| rig.start().await.unwrap());
            rig.world.call_off_cut();
            rig.crash(true);
            let texts = Rc::clone(&allowed);
            rig.run(async move |rig| {
                rig.start().await.unwrap_or_else(|error| panic!("lost data: {error}"));
                assert_eq!(rig.pool_status().await["state"], "online");
                for disk in 0..WRITERS {
                    let found = exported(&rig, disk).await;
                    assert!(texts.borrow()[disk].contains(&found), "lost data: the export of {disk}");
                    texts.borrow_mut()[disk] = vec![found];
                }
            });
        }
    }
}

#[test]
fn either_copy_of_an_amendment_is_enough_and_the_loss_of_both_is_noticed() {
    crowded(1, "raid0", 1, 3).run(async |rig| {
        for disk in 0..3 {
            export(&rig, disk, "a host").await.unwrap();
        }
        rig.stop().await;
        let disk = rig.world.disk("hdd0");
        let ((slot, tails), sound) = (amendments(&disk), disk.take_copy());
        let [.., earlier, later, _, _, end] = tails[..] else { panic!("too few amendments") };
        let at = |copy: u64, tail: Tail| slot + 2 * copy * MIB + tail.offset;
        let spoil = |copy, tail| disk.poke(at(copy, tail), &[7; 512]);

        spoil(0, earlier);
        spoil(1, earlier);
        assert!(rig.start().await.unwrap_err().contains("both copies"));

        disk.swap_for(&sound);
        assert!(at(0, end) < DISK_LABEL_BYTES);
        spoil(0, earlier);
        disk.unreadable.replace(at(1, later)..at(1, later) + 512);
        rig.start().await.unwrap();
        assert_eq!(exported(&rig, 2).await, "a host");
    });
}

#[test]
fn a_member_that_lacks_only_amendments_is_an_older_copy() {
    crowded(1, "raid1", 2, 1).run(async |rig| {
        let disk = rig.world.disk("hdd1");
        let (older, generation) = (disk.take_copy(), amendments(&disk).1[0].generation);
        rig.host().write(0..64 * KIB, true).await.unwrap();
        rig.stop().await;
        assert_eq!(amendments(&disk).1[0].generation, generation);
        disk.swap_for(&older);
        rig.start().await.unwrap();
        assert_eq!(rig.pool_status().await["disks"][1]["state"], "stale");
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn a_disk_that_had_a_packed_label_can_be_a_cache_and_be_cleared() {
    let rig = crowded(1, "raid1", 2, 1);
    rig.world.add_disk("hdd2", 256 * MIB, 512);
    rig.run(async |rig| {
        rig.restart().await;
        rig.replace("hdd1", "hdd2").await.unwrap();
        pause(60).await;
        let disk = rig.world.disk("hdd1");
        let is_text = || str::from_utf8(&disk.peek(PAGE_BYTES, (MIB - PAGE_BYTES) as usize)).is_ok();
        assert!(!is_text());
        rig.set_cache(settings("write-through", false), &["hdd1"]).await.unwrap();
        assert!(is_text());
    });
}

#[test]
fn a_hundred_busy_caches_leave_the_hard_disks_time() {
    const SECONDS: u32 = 20;
    crowded(1, "raid0", 1, 100).run(async |rig| {
        let mut hosts = Vec::new();
        for disk in 0..100 {
            let (ssd, handle) = (format!("ssd{disk}"), open(&rig, disk).await["handle"].as_u64().unwrap());
            rig.world.add_disk(&ssd, 24 * MIB, 4096).latency.set(Duration::from_micros(200));
            let settings = with(with(settings("write-back", false), "sizeBytes", MIB), "writeBackBytesPerSecond", 1);
            rig.ok(json!({"command": "setCache", "virtualDisk": id(disk), "settings": settings, "ssds": Rig::refs(&[ssd]), "wipe": false})).await;
            hosts.push(rig.host_of(handle as u32));
        }
        let hdd = rig.world.disk("hdd0");
        hdd.latency.set(Duration::from_millis(10));
        let write_for = async |seconds: u32| {
            let end = now() + Duration::from_secs(seconds.into());
            let write = async |host: &hotblock_sim::Host<'_>| {
                while now() < end {
                    let from = Pages::copy_of(&[1; 8 * KIB as usize]).share();
                    host.serve(Request::Write { offset: 0, from }, true).await.unwrap();
                    sleep(Duration::from_millis(rig.world.below(1000))).await;
                }
            };
            join_all(hosts.iter().map(write)).await;
        };
        write_for(3).await;
        let before = hdd.totals.get().flushes;
        write_for(SECONDS).await;
        let flushes = hdd.totals.get().flushes - before;
        println!("{flushes} flushes in {SECONDS} s");
        assert!(flushes < 5 * u64::from(SECONDS));
    });
}
