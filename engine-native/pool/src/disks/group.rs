//! An open RAID group: one volume, with redundancy or without.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Error, PAGE_BYTES, Result};
use hotblock_format::{RaidGroup, Ranges, table};
use hotblock_raid::Array;

use super::raid0::Raid0;
use super::roster::Roster;
use crate::PAGE;

/// A page is given up only after this many reads of it alone.
pub(crate) const TRIES: usize = 3;

enum Level {
    Redundant(Rc<Array>),
    Striped(Raid0),
}

pub(crate) struct Group {
    pub id: u32,
    pub roster: Rc<Roster>,
    level: Level,
    /// While it is being removed it gives out no space. This is how many chunks it had to move.
    pub leaving: Cell<Option<u64>>,
    /// Only for RAID 0, where the checksums keep hosts from what is wrong, and this names it. An array has its own list.
    pub lost: RefCell<Ranges>,
    first_writes: RefCell<Ranges>,
}

/// Has whole strips count as needed until they count as written, so that no rebuild passes them over.
pub(crate) struct FirstWrite(Rc<Group>, Range<u64>);

impl Drop for FirstWrite {
    fn drop(&mut self) {
        self.0.first_writes.borrow_mut().remove(&self.1);
    }
}

impl Group {
    /// Recovers from a crash, unless it `is_new`.
    pub async fn open(record: &RaidGroup, roster: Rc<Roster>, is_new: bool) -> Result<Rc<Self>> {
        let (level, lost) = match roster.members.clone() {
            Some(members) => (Level::Redundant(Array::open(members, is_new).await?), Ranges::default()),
            None => {
                let disks: Vec<_> = roster.present().iter().map(|(_, member)| Rc::clone(&member.disk)).collect();
                (Level::Striped(Raid0::new(record, &disks)), record.damage.lost.clone())
            }
        };
        let (leaving, first_writes) = Default::default();
        Ok(Rc::new(Self { id: record.id, roster, level, leaving, lost: RefCell::new(lost), first_writes }))
    }

    #[inline]
    pub fn array(&self) -> Option<&Rc<Array>> {
        if let Level::Redundant(array) = &self.level { Some(array) } else { None }
    }

    #[inline]
    pub fn volume(&self) -> &dyn Device {
        match &self.level {
            Level::Redundant(array) => &**array,
            Level::Striped(stripes) => stripes,
        }
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving.get().is_some()
    }

    pub fn has_ssds(&self) -> bool {
        self.roster.present().iter().any(|(_, member)| member.disk.is_ssd.get())
    }

    /// No two may overlap.
    pub fn begin_first_write(self: &Rc<Self>, offsets: Range<u64>) -> FirstWrite {
        self.first_writes.borrow_mut().insert(offsets.clone());
        FirstWrite(Rc::clone(self), offsets)
    }

    pub fn first_begun(&self, offsets: &Range<u64>) -> Option<u64> {
        self.first_writes.borrow().within(offsets.clone()).next().map(|run| run.start)
    }

    /// Whether an array keeps hosts from any of it.
    pub fn withholds(&self, offsets: &Range<u64>) -> bool {
        self.array()
            .map(|array| array.members.damage())
            .is_some_and(|it| it.lost.overlaps(offsets) || it.undecided.overlaps(offsets))
    }

    /// An array counts those that it finds by itself.
    pub fn count_checksum_error(&self, offset: u64) {
        if let Level::Striped(stripes) = &self.level {
            stripes.disk_at(offset).checksum_errors.add(1);
        }
    }

    /// After a failed read: fails unless that was about the one place, and not the disks.
    pub async fn require_answer(&self, offset: u64) -> Result {
        match &self.level {
            Level::Redundant(_) => self.error().map_or(Ok(()), Err),
            Level::Striped(stripes) => hotblock_raid::probe(stripes.disk_at(offset)).await,
        }
    }

    /// Reads one of the two copies of some metadata. A page that cannot be read comes back as zeros, which no valid page
    /// is. Returns the last error of those.
    pub async fn read_copy(&self, offset: u64, into: &mut [u8], copy: usize) -> Result<Option<Error>> {
        let failure = self.read_pages(offset, into, copy).await?;
        let pages = (offset..).step_by(PAGE).zip(into.chunks(PAGE));
        let damaged: Ranges =
            pages.filter(|(_, page)| !table::checks_itself(page)).map(|(at, _)| at..at + PAGE_BYTES).collect();
        let Some(array) = self.array().filter(|_| !damaged.is_empty()) else { return Ok(failure) };
        for run in damaged.iter() {
            array.check(run).await?;
        }
        self.read_pages(offset, into, copy).await
    }

    async fn read_pages(&self, offset: u64, into: &mut [u8], copy: usize) -> Result<Option<Error>> {
        let read = async |offset, into: &mut [u8]| match self.array() {
            Some(array) => array.read_copy(offset, into, copy).await,
            None => self.volume().read(offset, into).await,
        };
        let mut failure = None;
        if read(offset, into).await.is_ok() {
            return Ok(failure);
        }
        for (at, page) in (offset..).step_by(PAGE).zip(into.chunks_mut(PAGE)) {
            for tries_left in (0..TRIES).rev() {
                let Err(error) = read(at, page).await else { break };
                self.require_answer(at).await?;
                page.fill(0);
                failure = Some(error).filter(|_| tries_left == 0).or(failure);
            }
        }
        Ok(failure)
    }

    /// Why it does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        match self.array() {
            Some(array) => {
                array.halted().or_else(|| (0..array.members.slots().len()).find_map(|slot| array.members.outage(slot)))
            }
            None => self.roster.present().iter().find_map(|(_, member)| member.disk.error()),
        }
    }

    pub fn needs_reopening(&self) -> bool {
        match self.array() {
            Some(array) => array.halted().is_some(),
            None => self.roster.present().iter().any(|(_, member)| member.disk.is_broken()),
        }
    }

    /// Ends its background work.
    pub async fn stop(&self) {
        if let Some(array) = self.array() {
            array.stop().await;
        }
    }
}
