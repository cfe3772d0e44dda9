//! A member's place in a pool, and who fills it.

use std::rc::Rc;

use hotblock_block::{Disk, Error, Result};
use hotblock_format::{DiskId, Member, SuccessorRecord, SyncState};

/// How many bytes of its data a disk holds, and how many of those are durable.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub bytes: u64,
    pub(crate) durable_bytes: u64,
}

impl Progress {
    fn durable(bytes: u64) -> Self {
        Self { bytes, durable_bytes: bytes }
    }
}

/// The disk that a working member is being copied to.
pub struct Successor {
    pub id: DiskId,
    pub disk: Rc<Disk>,
    /// Nothing until it could take the slot.
    pub(crate) copied: Option<Progress>,
}

pub struct MemberSlot {
    pub id: DiskId,
    /// The disk, or why it is out.
    pub disk: Result<Rc<Disk>>,
    /// Set while it is rebuilt.
    pub rebuilt: Option<Progress>,
    /// It is out, but has missed nothing.
    pub is_away: bool,
    pub successor: Option<Successor>,
    /// The last one that dropped out before it took the slot, and why.
    pub lost_successor: Option<(DiskId, Error)>,
    /// The disk that has just handed the slot over, until its label is freed.
    pub predecessor: Option<DiskId>,
    pub(crate) has_failed_probe: bool,
}

impl MemberSlot {
    pub(crate) fn with(id: DiskId, disk: Result<Rc<Disk>>, rebuilt: Option<Progress>) -> Self {
        let (is_away, successor, lost_successor, predecessor, has_failed_probe) = Default::default();
        Self { id, disk, rebuilt, is_away, successor, lost_successor, predecessor, has_failed_probe }
    }

    /// `was_closed` if the pool was at rest when the labels were written.
    pub(crate) fn new(member: &Member, was_closed: bool, find: impl Fn(DiskId) -> Result<Rc<Disk>>) -> Self {
        let (rebuilt, is_away) = match member.state {
            SyncState::Current => (None, was_closed),
            SyncState::Away(_) => (None, true),
            SyncState::Out => (None, false),
            SyncState::Rebuilding(bytes) => (Some(Progress::durable(bytes)), false),
        };
        let mut slot = Self::with(member.disk, find(member.disk), rebuilt);
        if let Some(SuccessorRecord { disk: id, copied_bytes }) = member.successor {
            match find(id) {
                Ok(disk) => {
                    slot.successor = Some(Successor { id, disk, copied: Some(Progress::durable(copied_bytes)) })
                }
                Err(why) => slot.lost_successor = Some((id, why)),
            }
        }
        if let Err(why) = slot.disk.clone() {
            slot.lose_disk(why, is_away);
        }
        slot
    }

    pub fn is_current(&self) -> bool {
        self.disk.is_ok() && self.rebuilt.is_none()
    }

    pub(crate) fn has(&self, disk: &Rc<Disk>) -> bool {
        self.disk.as_ref().is_ok_and(|installed| Rc::ptr_eq(installed, disk))
    }

    /// All that are written to.
    pub fn disks(&self) -> impl Iterator<Item = &Rc<Disk>> {
        self.disk.iter().chain(self.successor.as_ref().map(|successor| &successor.disk))
    }

    /// The successor's disk, if the copy has passed this offset of the member's data.
    pub(crate) fn copy_of(&self, offset: u64) -> Option<Rc<Disk>> {
        let successor = self.successor.as_ref()?;
        (offset < successor.copied?.bytes).then(|| Rc::clone(&successor.disk))
    }

    /// How far that disk has got, if it is being rebuilt or copied to here.
    pub(crate) fn progress_of(&mut self, disk: &Rc<Disk>) -> Option<&mut Progress> {
        if self.has(disk) {
            return self.rebuilt.as_mut();
        }
        self.successor.as_mut().filter(|successor| Rc::ptr_eq(&successor.disk, disk))?.copied.as_mut()
    }

    pub(crate) fn lose_disk(&mut self, why: Error, is_at_rest: bool) {
        match self.successor.take() {
            Some(Successor { id, disk, copied: Some(copied) }) => *self = Self::with(id, Ok(disk), Some(copied)),
            _ => (self.disk, self.is_away) = (Err(why), is_at_rest && self.rebuilt.is_none()),
        }
    }

    pub(crate) fn drop_successor(&mut self, why: Error) {
        self.lost_successor = self.successor.take().map(|successor| (successor.id, why));
    }

    /// `revision` is the one that a disk has which has only just gone away.
    pub(crate) fn describe(&self, before: &Member, revision: u64) -> Member {
        let state = match (&self.disk, self.rebuilt, before.state) {
            (Err(_), ..) if !self.is_away => SyncState::Out,
            (Err(_), _, away @ SyncState::Away(_)) => away,
            (Err(_), ..) => SyncState::Away(revision),
            (Ok(_), Some(rebuilt), _) => SyncState::Rebuilding(rebuilt.durable_bytes),
            (Ok(_), None, _) => SyncState::Current,
        };
        let successor = self.successor.as_ref().and_then(|successor| {
            Some(SuccessorRecord { disk: successor.id, copied_bytes: successor.copied?.durable_bytes })
        });
        Member { disk: self.id, state, successor, ..*before }
    }
}
