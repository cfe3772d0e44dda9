//! Readers of on-disk structures meet mangled bytes behind right checksums. They may refuse; they may not panic or hang.

use hotblock_block::{KIB, MIB};
use hotblock_format::{SsdLayout, checksum, label, table};
use hotblock_sim::disk::SimDisk;
use hotblock_sim::{Rig, World, seeds};
use serde_json::{Value, json};

use crate::fixture::*;

fn mangle_json(world: &World, value: &mut Value) {
    let children: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) if world.one_in(6) => {
            return if world.one_in(2) { drop(items.pop()) } else { items.extend(items.clone()) };
        }
        Value::Array(items) => items.iter_mut().collect(),
        Value::Number(number) => {
            let old = number.as_u64().unwrap_or(0);
            return *value = world
                .pick(&[0, 1, old / 2, old.wrapping_add(1), old.wrapping_add(MIB), old << 1, 1 << 32, u64::MAX])
                .into();
        }
        _ => return *value = world.pick(&[json!(null), json!(true), json!(false), json!("free"), json!([])]),
    };
    let chosen = world.below(children.len().max(1) as u64) as usize;
    children.into_iter().nth(chosen).into_iter().for_each(|child| mangle_json(world, child));
}

pub fn mangle_label(world: &World, disk: &SimDisk) {
    let slots = [0, MIB].map(|offset| disk.peek(offset, 16 * KIB as usize));
    let newest =
        slots.iter().filter_map(|slot| label::Stored::check(slot)).max_by_key(|stored| stored.generation).unwrap();
    let mut body = json!(newest.decode().unwrap());
    mangle_json(world, &mut body["role"]);
    disk.poke(0, &label::seal(label::VERSION, newest.generation + 2, body.to_string().as_bytes()));
}

/// For pages that start with the checksum of their rest, which those of a pool's log and tables multiply.
fn mangle_page(world: &World, disks: &[&SimDisk], offset: u64) {
    let mut page = disks[0].peek(offset, 4096);
    let is_sealed = page[..4] == table::seal(&page).to_le_bytes();
    for _ in 0..1 + world.below(3) {
        page[4 + world.below(world.pick(&[80, 130, 400])) as usize] = world.pick(&[0, 1, 0xff, world.below(256) as u8]);
    }
    let sum = if is_sealed { table::seal(&page) } else { checksum(&page[4..]) };
    page[..4].copy_from_slice(&sum.to_le_bytes());
    disks.iter().for_each(|disk| disk.poke(offset, &page));
}

/// Both copies of a page of the pool's metadata that is not empty.
fn mangle_pool(world: &World, disk: &SimDisk) {
    let mut pages = disk.written_pages(4 * MIB..u64::MAX);
    pages.retain(|&page| {
        table::checks_itself(&disk.peek(page, 4096)) && disk.peek(page + 40, 4056).iter().any(|byte| *byte != 0)
    });
    let chosen = world.pick(&pages);
    let content = disk.peek(chosen, 4096);
    pages.retain(|&page| disk.peek(page, 4096) == content);
    mangle_page(world, &[disk], chosen);
    pages.iter().for_each(|&page| disk.poke(page, &disk.peek(chosen, 4096)));
}

#[test]
fn mangled_metadata_is_refused_or_served_but_never_fatal() {
    let (layout, mut refused) = (SsdLayout::new(32 * MIB, 8 * KIB).unwrap(), 0);
    for seed in seeds(1500) {
        println!("seed {seed}");
        let rig = Rig::new(&World::new(seed), &[(64 * MIB, 512)], &[(32 * MIB, 4096); 2], Some(8 * MIB));
        let is_stopped = rig.run(async move |rig| {
            rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
            for block in 0..3 {
                missed(&rig, block * MIB + 32 * KIB..block * MIB + 64 * KIB).await;
                write(&rig, block * MIB..block * MIB + 24 * KIB).await;
            }
            for block in 0..3 {
                rig.host().write(block * MIB..block * MIB + 16 * KIB, true).await.unwrap();
            }
            if rig.world.one_in(2) {
                rig.about("setThin", json!({"thin": true})).await.unwrap();
                rig.about("writeBack", json!({})).await.unwrap();
                rig.host().write(0..16 * KIB, true).await.unwrap();
            }
            if rig.world.one_in(4) {
                rig.ok(json!({"command": "scrubPool", "id": Rig::POOL})).await;
            }
            let is_stopped = rig.world.one_in(2);
            if is_stopped {
                rig.stop().await;
            }
            is_stopped
        });
        if !is_stopped {
            rig.crash(true);
        }
        refused += rig.run(async move |rig| {
            let (world, [hdd, first, second]) = (&rig.world, ["hdd0", "ssd0", "ssd1"].map(|path| rig.world.disk(path)));
            match world.below(8) {
                0..3 => mangle_label(world, &hdd),
                3 => mangle_label(world, &first),
                4 => mangle_pool(world, &hdd),
                _ => {
                    let pages = first.written_pages(layout.clean_journal().offset..layout.slot_offset(0));
                    mangle_page(world, &[&first, &second], world.pick(&pages));
                }
            }
            // The rig fails on a reply that tells of a panic.
            for path in ["hdd0", "ssd0"] {
                let _ = rig.command(json!({"command": "inspectDisk", "path": path, "journal": true})).await;
            }
            if !rig.start().await.is_ok_and(|status| status["state"] == "online") {
                return 1;
            }
            let _ = rig.command(json!({"command": "verifyPool", "id": Rig::POOL})).await;
            let _ = rig.host().write(0..64 * KIB, true).await;
            let _ = tell(&rig, "removeCache").await;
            0
        });
    }
    assert!(refused > 100 || seeds(1500).count() < 1500);
}
