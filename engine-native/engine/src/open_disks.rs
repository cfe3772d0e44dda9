//! The virtual disks that are open on a loop.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hotblock_format::VirtualDiskId;

use crate::VirtualDisk;

#[derive(Default)]
pub(crate) struct OpenDisks {
    by_handle: BTreeMap<u32, Rc<VirtualDisk>>,
    handles: BTreeMap<VirtualDiskId, u32>,
    /// Since [`OpenDisks::take_closed`].
    closed: BTreeSet<VirtualDiskId>,
}

impl OpenDisks {
    #[inline]
    pub fn get(&self, handle: &u32) -> Option<&Rc<VirtualDisk>> {
        self.by_handle.get(handle)
    }

    pub fn find(&self, id: VirtualDiskId) -> Option<&Rc<VirtualDisk>> {
        self.get(self.handles.get(&id)?)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &Rc<VirtualDisk>> {
        self.by_handle.values()
    }

    pub fn insert(&mut self, handle: u32, disk: Rc<VirtualDisk>) {
        self.handles.insert(disk.id, handle);
        self.by_handle.insert(handle, disk);
    }

    pub fn remove(&mut self, handle: &u32) {
        if let Some(disk) = self.by_handle.remove(handle) {
            self.handles.remove(&disk.id);
            self.closed.insert(disk.id);
        }
    }

    pub fn take_closed(&mut self) -> Vec<VirtualDiskId> {
        std::mem::take(&mut self.closed).into_iter().collect()
    }
}
