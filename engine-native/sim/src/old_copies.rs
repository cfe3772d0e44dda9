//! Copies of a rig's SSDs, as an admin takes them with `dd` or a snapshot, and later puts them back by mistake.

use std::cell::RefCell;
use std::rc::Rc;

use crate::Rig;
use crate::disk::DiskCopy;

#[derive(Default)]
pub(crate) struct OldCopies {
    /// One for each SSD. They may be from the last moments before a crash, which nothing can tell.
    recent: RefCell<Option<Vec<DiskCopy>>>,
    /// From before a start.
    old: RefCell<Option<Vec<DiskCopy>>>,
}

impl OldCopies {
    pub fn take(&self, rig: &Rig) {
        self.recent.replace(Some(rig.ssds.iter().map(|path| rig.world.disk(path).take_copy()).collect()));
    }

    pub fn note_start(&self) {
        if let Some(copies) = self.recent.take() {
            self.old.replace(Some(copies));
        }
    }

    /// Starts with some of the old copies, checks what is served, and puts the SSDs back. Returns whether one was named.
    pub fn try_some(&self, rig: &Rc<Rig>) -> bool {
        let (world, Some(copies)) = (&rig.world, self.old.take()) else { return false };
        let chosen = rig.ssds.iter().zip(&copies).filter(|_| !world.one_in(3));
        let current: Vec<_> = chosen.map(|(path, copy)| (path, world.disk(path).swap_for(copy))).collect();
        let status = rig.run(async |rig| {
            let status = rig.start().await.expect("an old copy keeps nothing from opening");
            if status["state"] == "online" {
                rig.host().read_everything().await.expect("lost data: an old copy was relied on");
            }
            status
        });
        rig.crash(world.one_in(2));
        current.iter().for_each(|(path, copy)| drop(world.disk(path).swap_for(copy)));
        status["cache"]["disks"].to_string().contains("older copy")
    }
}
