//! Harms a pool's members, never more of them at a time than its level allows. So no request may fail.

use std::cell::RefCell;
use std::collections::BTreeSet;

use hotblock_block::{Device, KIB};
use serde_json::{Value, json};

use crate::Rig;
use crate::disk::Faults;

pub(crate) struct MemberFaults {
    allowed: usize,
    /// Those that were harmed since a start last found them well.
    harmed: RefCell<BTreeSet<String>>,
}

impl MemberFaults {
    pub fn new(allowed: usize) -> Self {
        Self { allowed, harmed: RefCell::default() }
    }

    fn pick(&self, rig: &Rig) -> Option<String> {
        let (path, harmed) = (rig.world.pick(&rig.hdds), &mut *self.harmed.borrow_mut());
        (harmed.contains(&path) || (harmed.len() < self.allowed && harmed.insert(path.clone()))).then_some(path)
    }

    /// Disks go with the power: the write hole.
    pub fn after_crash(&self, rig: &Rig) {
        for path in (0..rig.world.pick(&[0, 0, 1, 4])).filter_map(|_| self.pick(rig)) {
            rig.world.disk(&path).present.set(false);
        }
    }

    pub async fn after_start(&self, rig: &Rig) {
        let status = rig.pool_status().await;
        for (path, _) in members(rig, &status).filter(|(_, state)| *state == "online") {
            let disk = rig.world.disk(path);
            if disk.faults.get() == Faults::default() && disk.unreadable.borrow().is_empty() {
                self.harmed.borrow_mut().remove(path);
            }
        }
    }

    pub fn harm(&self, rig: &Rig, faults: Faults) {
        let (world, Some(path)) = (&rig.world, self.pick(rig)) else { return };
        let disk = world.disk(&path);
        let pages = disk.written_pages(rig.data_offset()..u64::MAX);
        if world.one_in(2) || pages.is_empty() {
            return disk.faults.set(faults);
        }
        let page = world.pick(&pages);
        disk.unreadable.replace(page..page + 4 * KIB);
    }

    /// Has the members that are out rejoin, stale as they are, or as blank disks.
    pub async fn mend(&self, rig: &Rig) {
        let (world, status) = (&rig.world, rig.pool_status().await);
        for (path, _) in members(rig, &status).filter(|(_, state)| *state != "online" && *state != "rebuilding") {
            let disk = world.disk(path);
            disk.heal();
            if world.one_in(2) {
                world.add_disk(path, disk.size_bytes(), world.pick(&[512, 4096]));
            }
            // It fails if the disk is harmed again meanwhile.
            let _ = rig.replace(path, path).await;
        }
    }

    /// Whatever crashes there were, copies and parity agree.
    pub async fn scrub(&self, rig: &Rig) {
        if let Ok(report) = rig.command(json!({"command": "scrubPool", "id": Rig::POOL})).await {
            assert!(report["mismatchedBytes"] == 0 && report["lostBytes"] == 0, "wrong data in the pool: {report}");
        }
    }
}

fn members<'a>(rig: &'a Rig, status: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> {
    rig.hdds.iter().zip(status["disks"].as_array().into_iter().flatten().map(|disk| &disk["state"]))
}
