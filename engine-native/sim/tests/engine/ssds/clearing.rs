//! SSDs that have left their cache.

use hotblock_block::MIB;
use hotblock_sim::Rig;
use hotblock_sim::disk::Faults;
use serde_json::{Value, json};

use crate::fixture::*;

async fn clear(rig: &Rig, ssd: &str) -> Result<(), String> {
    let mut from = json!(0);
    while from != Value::Null {
        let command = json!({"command": "clearSsd", "disk": Rig::refs(&[ssd])[0], "owner": Rig::VIRTUAL_DISK, "tenants": [], "fromBytes": from});
        from = rig.command(command).await?["nextBytes"].take();
    }
    Ok(())
}

#[test]
fn a_released_ssd_is_durably_cleared_whatever_its_discards_do() {
    for kind in ["zeroes", "discards to zeros", "discards to garbage", "ignores discards"] {
        let rig = rig();
        let ssd = rig.world.disk("ssd0");
        ssd.zeroes_cheaply.set(kind == "zeroes");
        ssd.ignores_discards.set(kind == "ignores discards");
        if kind == "discards to zeros" {
            ssd.clear_by_discards();
        }
        rig.run(async move |rig| {
            make_dirty(&rig).await;
            assert!(clear(&rig, "ssd0").await.unwrap_err().starts_with("disk-in-use"));
            tell(&rig, "removeCache").await.unwrap();
            let before = rig.world.disk("ssd0").totals.get().write_bytes;
            clear(&rig, "ssd0").await.unwrap();
            let written = rig.world.disk("ssd0").totals.get().write_bytes - before;
            assert_eq!(written < MIB, kind.contains("zero"), "it {kind}, and was given {written} bytes");
        });
        rig.crash(true);
        assert!(ssd.peek(4 * MIB, 28 * MIB as usize).iter().all(|byte| *byte == 0), "it {kind}");
    }
}

#[test]
fn clearing_reports_a_failure_and_spares_what_another_program_has_written() {
    rig().run(async |rig| {
        make_dirty(&rig).await;
        tell(&rig, "removeCache").await.unwrap();
        rig.world.disk("ssd0").faults.set(Faults { writes: 1000, ..Faults::default() });
        assert!(clear(&rig, "ssd0").await.unwrap_err().starts_with("io-error"));

        let (ssd, steps) = (rig.world.disk("ssd1"), rig.world.steps());
        for (offset, magic) in [(0, b"XFSB"), (4096, b"\xfc\x4e\x2b\xa9")] {
            let before = ssd.take_copy();
            ssd.poke(offset, magic);
            assert!(clear(&rig, "ssd1").await.unwrap_err().contains("another program"));
            ssd.swap_for(&before);
        }
        assert!(clear(&rig, "ssd2").await.unwrap_err().starts_with("disk-not-blank"));
        assert_eq!(rig.world.steps(), steps);
    });
}
