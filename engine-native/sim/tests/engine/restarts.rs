//! What a cache keeps over stops and crashes, and what that costs.

use std::rc::Rc;

use hotblock_block::{GIB, KIB, MIB};
use hotblock_format::{Area, SsdLayout};
use hotblock_sim::{Rig, World};
use serde_json::json;

use crate::fixture::*;

#[test]
fn a_clean_restart_keeps_everything_and_reads_only_metadata() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        missed(&rig, 2 * MIB..7 * MIB).await;
        let totals = |disk| rig.world.disk(disk).totals.get();
        let (hdd, ssd) = (totals("hdd0"), totals("ssd0"));
        rig.restart().await;
        assert!(totals("hdd0").write_bytes - hdd.write_bytes < 128 * KIB, "a stop writes no dirty data back");
        assert!(totals("ssd0").read_bytes - ssd.read_bytes < 512 * KIB);
        assert_eq!((rig.statistic("dirtyBytes").await, missed(&rig, 0..7 * MIB).await), (2 * MIB, 0));
    });
}

#[test]
fn a_crash_costs_only_the_regions_being_written_and_write_through_has_nothing_dirty() {
    let rig = rig();
    rig.run(async |rig| {
        write(&rig, 0..16 * MIB).await;
        rig.set_cache(with(settings("write-through", false), "sizeBytes", 16 * MIB), &["ssd0"]).await.unwrap();
        missed(&rig, 0..16 * MIB).await;
        rig.host().write(9 * MIB..9 * MIB + 8 * KIB, false).await.unwrap();
        pause(15).await;
        for _ in 0..50 {
            rig.host().write(MIB..MIB + 8 * KIB, false).await.unwrap();
        }
    });
    rig.crash(true);
    rig.run(async |rig| {
        rig.start().await.unwrap();
        assert_eq!((rig.statistic("cachedBytes").await, rig.statistic("dirtyBytes").await), (15 * MIB, 0));
        rig.host().read_everything().await.unwrap();
        tell(&rig, "removeCache").await.unwrap();
        assert_eq!(rig.statistic("backingWriteBytes").await, 0);
    });
}

#[test]
fn the_journal_wraps_without_growing_and_a_huge_empty_cache_loads_at_once() {
    rig().run(async |rig| {
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        missed(&rig, 0..8 * MIB).await;
        for round in 0..40 {
            for _ in 0..1 + round * 3 {
                let start = rig.world.below(2048) * 8 * KIB;
                rig.host().write(start..start + 8 * KIB, true).await.unwrap();
            }
            rig.restart().await;
            let journal =
                rig.ok(json!({"command": "inspectDisk", "path": "ssd0", "journal": true})).await["journal"].take();
            assert!(journal["logBytes"].as_u64().unwrap() < 300 * KIB, "{journal}");
            assert_eq!(journal["dirtyBytes"], rig.statistic("dirtyBytes").await);
        }
        check_with_and_without_cache(&rig).await;
    });
    Rig::new(&World::new(3), &[(16_000 * GIB, 4096)], &[(480 * GIB, 512); 4], Some(15_000 * GIB)).run(async |rig| {
        rig.set_cache(json!({"ioType": "database", "mode": "write-back", "mirror": true}), &rig.ssds).await.unwrap();
        write(&rig, 14_000 * GIB..14_000 * GIB + MIB).await;
        let before = rig.world.disk("ssd0").totals.get().read_bytes;
        rig.restart().await;
        assert!(rig.world.disk("ssd0").totals.get().read_bytes - before < MIB);
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn the_journal_holds_the_most_scattered_cache_that_there_can_be() {
    Rig::new(&World::new(3), &[(200 * GIB, 4096)], &[(300 * MIB, 512)], Some(190 * GIB)).run(async |rig| {
        let custom = json!({"blockBytes": MIB, "subBlockBytes": 4 * KIB, "populateOnRead": 1, "populateOnWrite": 0});
        rig.set_cache(json!({"ioType": "custom", "custom": custom}), &["ssd0"]).await.unwrap();
        for step in 0..2000 {
            let blocks = (0..100).map(|_| rig.world.below(190 * 1024) * MIB);
            hotblock_rt::join_all(blocks.map(async |start| rig.host().read(start..start + 4 * KIB).await.unwrap()))
                .await;
            rig.settle().await;
            if step % 700 == 699 {
                rig.restart().await;
            }
        }
        let cached = rig.statistic("cachedBytes").await;
        assert_eq!(rig.restart().await["cache"]["state"], "online");
        assert!(rig.statistic("cachedBytes").await == cached && cached > 200 * MIB);
    });
}

#[test]
fn an_idle_cache_writes_nothing() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        rig.host().write(9 * MIB..9 * MIB + 512, false).await.unwrap();
        pause(70).await;
        let steps = rig.world.steps();
        missed(&rig, 0..2 * MIB).await;
        pause(3000).await;
        let sample_steps = 2;
        assert_eq!((rig.world.steps() - sample_steps, rig.statistic("dirtyBytes").await), (steps, 0));
    });
}

#[test]
fn damage_to_any_one_page_of_a_journal_loses_nothing_and_to_both_copies_is_noticed() {
    let area = SsdLayout::new(32 * MIB, 8 * KIB).unwrap().dirty_journal();
    let prepare = || {
        let rig = rig();
        rig.run(async |rig| {
            rig.set_cache(settings("write-back", false), &["ssd0"]).await.unwrap();
            for block in 0..4 {
                write(&rig, block * MIB..block * MIB + 64 * KIB).await;
            }
            rig.stop().await;
        });
        rig
    };
    let pages = prepare().world.disk("ssd0").written_pages(area.range());
    for (&page, both) in pages[..pages.len() - 1].iter().flat_map(|page| [(page, false), (page, true)]) {
        prepare().run(async move |rig| {
            let ssd = rig.world.disk("ssd0");
            ssd.rot(page + 90);
            if both {
                ssd.rot(spare_of(area, page) + 90);
                let status = rig.start().await.unwrap();
                return assert_eq!((&status["state"], &status["cache"]["hasLoss"]), (&json!("offline"), &json!(true)));
            }
            rig.start().await.unwrap();
            // The start has mended that copy.
            ssd.rot(spare_of(area, page) + 90);
            rig.restart().await;
            check_with_and_without_cache(&rig).await;
        });
    }
}

fn spare_of(area: Area, page: u64) -> u64 {
    page - area.offset + area.spare_offset.unwrap()
}

#[test]
fn damage_to_both_copies_of_the_last_commit_before_a_crash_is_noticed() {
    let (rig, area) = (rig(), SsdLayout::new(32 * MIB, 8 * KIB).unwrap().dirty_journal());
    let page = rig.run(async move |rig| {
        rig.set_cache(settings("write-back", false), &["ssd0"]).await.unwrap();
        write(&rig, 0..8 * KIB).await;
        let pages = rig.world.disk("ssd0").written_pages(area.range());
        pause(1).await;
        pages[pages.len() - 1]
    });
    rig.crash(true);
    [page, spare_of(area, page)].iter().for_each(|page| rig.world.disk("ssd0").rot(page + 90));
    assert_eq!(rig.run(async |rig| rig.start().await.unwrap())["cache"]["hasLoss"], true);
}

#[test]
fn damage_to_one_copy_of_a_page_of_the_write_log_loses_nothing_and_to_both_is_noticed() {
    let area = SsdLayout::new(32 * MIB, 8 * KIB).unwrap().write_log();
    for both in [false, true] {
        let rig = rig();
        rig.run(async move |rig| {
            rig.set_cache(settings("write-back", false), &["ssd0"]).await.unwrap();
            // The first has the generation raised, and so is committed.
            rig.host().write(0..8 * KIB, true).await.unwrap();
            hotblock_rt::sleep(std::time::Duration::from_millis(150)).await;
            for step in 1..4 {
                rig.host().write(step * 8 * KIB..(step + 1) * 8 * KIB, true).await.unwrap();
            }
        });
        rig.crash(true);
        let (ssd, page) = (rig.world.disk("ssd0"), area.offset + 2 * 4096);
        [page, spare_of(area, page)].iter().take(1 + usize::from(both)).for_each(|page| ssd.rot(page + 90));
        rig.run(async move |rig| {
            assert_eq!(rig.start().await.unwrap()["cache"]["hasLoss"], both);
            if !both {
                check_with_and_without_cache(&rig).await;
            }
        });
    }
}

fn adopted() -> Rc<Rig> {
    let rig = Rig::new(&World::new(3), &[(8 * MIB, 512)], &[(24 * MIB, 512); 2], None);
    rig.run(async |rig| {
        assert!(rig.set_cache(settings("write-back", true), PAIR).await.unwrap_err().contains("exclusive"));
        rig.exclusive.set(true);
        rig.restart().await;
        make_dirty(&rig).await;
        missed(&rig, 2 * MIB..4 * MIB).await;
    });
    rig
}

#[test]
fn an_adopted_disk_is_not_given_back_while_it_lacks_data() {
    adopted().run(async |rig| {
        let delete = json!({"command": "deleteVirtualDisk", "id": Rig::VIRTUAL_DISK, "pool": null});
        assert!(rig.command(delete.clone()).await.unwrap_err().starts_with("cache-dirty"));
        tell(&rig, "writeBack").await.unwrap();
        rig.ok(delete).await;
        rig.start().await.unwrap();
        rig.host().read_everything().await.unwrap();
    });
}

#[test]
fn an_import_without_the_state_file_keeps_dirty_data_and_drops_clean_entries() {
    let rig = adopted();
    rig.run(async |_| pause(2).await);
    rig.crash(true);
    rig.world.remove_disk("state");
    rig.imports.set(true);
    rig.run(async |rig| {
        assert_eq!(rig.start().await.unwrap()["cache"]["activeMode"], "write-back");
        assert_eq!((rig.statistic("cachedBytes").await, rig.statistic("dirtyBytes").await), (2 * MIB, 2 * MIB));
        check_with_and_without_cache(&rig).await;
    });
}

#[test]
fn a_cut_while_a_used_ssd_is_set_up_anew_leaves_the_old_cache_the_new_or_none() {
    for cut in 1.. {
        let rig = rig();
        rig.run(async |rig| {
            write(&rig, 0..64 * KIB).await;
            rig.set_cache(settings("write-through", false), &["ssd0"]).await.unwrap();
            missed(&rig, 0..64 * KIB).await;
            rig.restart().await;
        });
        rig.world.cut_after(cut);
        if rig.try_run(async |rig| rig.set_cache(json!({"ioType": "web-service"}), &["ssd0"]).await.unwrap()).is_some()
        {
            return assert!(cut > 10);
        }
        rig.crash(true);
        rig.run(async |rig| {
            let cache = rig.start().await.unwrap()["cache"].take();
            assert!(cache.is_null() || cache["state"] == "online", "{cache}");
            assert_eq!(
                rig.statistic("cachedBytes").await,
                if cache["settings"]["ioType"] == "custom" { 64 * KIB } else { 0 }
            );
            rig.host().read_everything().await.unwrap();
        });
    }
}
