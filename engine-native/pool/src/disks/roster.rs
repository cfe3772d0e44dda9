//! The disks of one group that a pool holds on to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotblock_block::{Error, Result};
use hotblock_format::{DiskId, RaidGroup, RaidLevel};
use hotblock_label::LabelledDisk;
use hotblock_raid::Members;

pub(crate) struct Roster {
    pub group: u32,
    /// Nothing for RAID 0, which cannot do without any disk.
    pub members: Option<Rc<Members>>,
    disks: RefCell<Vec<Rc<LabelledDisk>>>,
    /// A disk that is about to take a slot.
    joining: Cell<Option<DiskId>>,
}

/// Keeps a disk that is not in the catalog yet.
pub(crate) struct Joining<'a>(&'a Roster);

impl Drop for Joining<'_> {
    fn drop(&mut self) {
        self.0.joining.take();
        self.0.let_go();
    }
}

impl Roster {
    /// `find` gives each disk that counts, or why it does not.
    pub fn new(group: &RaidGroup, was_closed: bool, find: impl Fn(DiskId) -> Result<Rc<LabelledDisk>>) -> Rc<Self> {
        let disks = group.members.iter().flat_map(|member| member.disks()).filter_map(|id| find(id).ok()).collect();
        let members = (group.raid != RaidLevel::Raid0)
            .then(|| Members::new(group, was_closed, |id| find(id).map(|found| Rc::clone(&found.disk))));
        Rc::new(Self { group: group.id, members, disks: RefCell::new(disks), joining: Cell::new(None) })
    }

    /// The disks that are written to, each with its slot.
    pub fn present(&self) -> Vec<(usize, Rc<LabelledDisk>)> {
        let disks = self.disks.borrow();
        let Some(members) = &self.members else { return disks.iter().cloned().enumerate().collect() };
        let slots = members.slots();
        let slot_of =
            |own: &LabelledDisk| slots.iter().position(|slot| slot.disks().any(|disk| Rc::ptr_eq(disk, &own.disk)));
        disks.iter().filter_map(|disk| Some((slot_of(disk)?, Rc::clone(disk)))).collect()
    }

    /// The error of a member that is out, if there is one.
    pub fn first_loss(&self) -> Option<Error> {
        self.members.as_ref()?.slots().iter().find_map(|slot| slot.disk.clone().err())
    }

    pub fn admit(&self, disk: Rc<LabelledDisk>) -> Joining<'_> {
        self.joining.set(Some(disk.id));
        self.disks.borrow_mut().push(disk);
        Joining(self)
    }

    pub fn take(&self, id: DiskId) -> Option<Rc<LabelledDisk>> {
        self.disks.borrow_mut().extract_if(.., |disk| disk.id == id).next()
    }

    /// Closes the disks that are out.
    pub fn let_go(&self) {
        let (Some(members), present) = (&self.members, self.present()) else { return };
        self.disks.borrow_mut().retain(|disk| {
            present.iter().any(|(_, kept)| Rc::ptr_eq(kept, disk))
                || self.joining.get() == Some(disk.id)
                || members.slots().iter().any(|slot| slot.predecessor == Some(disk.id))
        });
    }
}
