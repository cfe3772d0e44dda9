//! The health of a pool's disks, and replacing them.

use std::rc::Rc;

use hotblock_block::{Activity, Buffer, Device, Disk, Error, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{DiskId, Role};
use hotblock_label::{DiskContent, LabelledDisk};
use hotblock_raid::Array;
use hotblock_rt::join_all;

use crate::Pool;
use crate::assembly::counts;
use crate::disks::group::Group;

#[derive(Default)]
pub struct MemberHealth {
    /// Why it is out, or why the pool cannot serve.
    pub error: Option<Error>,
    pub error_count: u64,
    pub checksum_errors: u64,
    pub activity: Activity,
    pub is_rebuilding: bool,
}

pub struct GroupHealth {
    pub id: u32,
    pub members: Vec<(DiskId, MemberHealth)>,
    /// Nothing for RAID 0.
    pub array: Option<Rc<Array>>,
    pub serves: bool,
}

fn counts_of(disk: &Disk) -> MemberHealth {
    let (error_count, checksum_errors) = (disk.error_count(), disk.checksum_errors.get());
    MemberHealth { error_count, checksum_errors, activity: disk.activity(), ..MemberHealth::default() }
}

fn health_of(group: &Group) -> Vec<(DiskId, MemberHealth)> {
    let Some(members) = &group.roster.members else {
        let health = |(_, member): (_, Rc<LabelledDisk>)| {
            (member.id, MemberHealth { error: member.disk.error(), ..counts_of(&member.disk) })
        };
        return group.roster.present().into_iter().map(health).collect();
    };
    let slots = members.slots();
    let health = slots.iter().enumerate().map(|(place, slot)| {
        let health = MemberHealth {
            // An error that the other disks make up for is only counted.
            error: slot.disk.clone().err().or_else(|| members.outage(place)),
            is_rebuilding: slot.rebuilt.is_some(),
            ..slot.disk.as_deref().map(counts_of).unwrap_or_default()
        };
        (slot.predecessor.unwrap_or(slot.id), health)
    });
    health.collect()
}

/// Reads a page of every member, so that an idle group learns of a disk that has gone, or is back.
async fn check(group: Rc<Group>) {
    let read = async |(slot, member): (usize, Rc<LabelledDisk>)| {
        member.disk.read(0, &mut Buffer::zeroed(PAGE_BYTES as usize)).await.err().map(|_| slot)
    };
    let failed = join_all(group.roster.present().into_iter().map(read)).await;
    let Some(members) = &group.roster.members else { return };
    let failed: Vec<_> = failed.into_iter().flatten().collect();
    join_all(failed.iter().map(|&slot| members.probe(slot))).await;
    let is_dispensable = |&slot: &usize| {
        members.can_do_without(slot) || (members.slots()[slot].successor.is_some() && members.outage(slot).is_none())
    };
    if failed.iter().any(is_dispensable) {
        // Writing its label either mends a bad sector, or fails and ejects it. The pool's status tells which.
        let _ = members.record().await;
    }
}

impl Pool {
    /// A member's group, which must have redundancy, and its slot there.
    pub(crate) fn slot_of(&self, disk: DiskId) -> Result<(Rc<Group>, Rc<Array>, usize)> {
        let catalog = self.catalog();
        let found = catalog
            .groups
            .iter()
            .find_map(|group| Some((group.id, group.members.iter().position(|member| member.disk == disk)?)));
        let (id, slot) = found
            .ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool {} has no disk {disk}", catalog.name)))?;
        let group = self.group(id)?;
        let array = group
            .array()
            .cloned()
            .ok_or_else(|| ErrorKind::NotSupported.because("a raid0 group has no redundancy to rebuild from"))?;
        Ok((group, array, slot))
    }

    pub fn health(&self) -> Vec<GroupHealth> {
        let of = |group: Rc<Group>| GroupHealth {
            id: group.id,
            members: health_of(&group),
            array: group.array().cloned(),
            serves: group.error().is_none() && !group.needs_reopening(),
        };
        self.store.zones.groups().into_iter().map(of).collect()
    }

    /// Why it does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        self.store.zones.groups().iter().find_map(|group| group.error()).or_else(|| self.labels.check_running().err())
    }

    pub fn needs_reopening(&self) -> bool {
        self.labels.check_running().is_err() || self.store.zones.groups().iter().any(|group| group.needs_reopening())
    }

    /// Brings what it knows of its disks up to date. None may be replaced meanwhile.
    pub async fn check(&self) {
        join_all(self.store.zones.groups().into_iter().map(check)).await;
        self.grow_groups().await;
        // A failure shows in the pool's status.
        let _ = self.find_owners().await;
    }

    /// Only after this has the pool let go of a disk that it has just ejected.
    pub async fn await_ejections(&self, beside: DiskId) -> Result {
        self.slot_of(beside)?.1.members.await_ejections().await
    }

    /// Stops copying a member, and frees the disk that was to replace it.
    pub async fn call_off_copy(&self, old: DiskId) -> Result<bool> {
        let (group, array, slot) = self.slot_of(old)?;
        let is_successor = |(place, disk): &(usize, Rc<LabelledDisk>)| {
            *place == slot && disk.id != old && array.members.slots()[slot].id == old
        };
        let (members, Some((_, successor))) = (&array.members, group.roster.present().into_iter().find(is_successor))
        else {
            return Ok(false);
        };
        members.eject(slot, &successor.disk, ErrorKind::Cancelled.because("the copy was called off"))?;
        members.await_ejections().await?;
        // One that fails keeps its label, and will need wiping.
        let _ = successor.write(Role::Free).await;
        Ok(true)
    }

    /// Returns once the labels name the new disk. The copy of a member that works, or else the rebuild, goes on from there.
    pub async fn replace(&self, old: DiskId, new: LabelledDisk, found: DiskContent, wipe: bool) -> Result {
        let ((group, array, slot), catalog) = (self.slot_of(old)?, self.catalog().clone());
        let Some(member) = catalog.member_with(old) else { return Ok(()) };
        if new.id != old && catalog.member_with(new.id).is_some() {
            return Err(ErrorKind::DiskInUse.because("it has another place in this pool").about(new.disk.path()));
        }
        if new.disk.size_bytes() < member.end() {
            let detail = format!("the pool {} needs disks of {} bytes or more", catalog.name, member.end());
            return Err(ErrorKind::DiskTooSmall.because(detail).about(new.disk.path()));
        }
        if member.successor.is_some() {
            return Err(ErrorKind::AlreadyExists.because("that disk is being copied already; wait, or call that off"));
        }
        let own = match &found {
            DiskContent::Label(label) => match &label.role {
                Role::Pool(own) if own.id == catalog.id => Some((label.disk, own)),
                _ => None,
            },
            _ => None,
        };
        let is_unchanged = new.id == old && own.is_some_and(|(disk, own)| disk == old && counts(&catalog, old, own));
        if own.is_none() {
            new.check_blank(&found, wipe)?;
        }
        if !is_unchanged {
            new.wipe(&found).await?;
            new.disk.impatiently(new.write(Role::Free)).await?;
        }
        let (new, members) = (Rc::new(new), &array.members);
        let _joining = group.roster.admit(Rc::clone(&new));
        if members.slots()[slot].is_current() {
            array.name_successor(slot, new.id, Rc::clone(&new.disk)).await?;
        }
        if !members.slots()[slot].is_current() && members.slots()[slot].id == old {
            vacate(&group, slot).await?;
            new.disk.give_up_hanging_if(|| true);
            array.install(slot, new.id, Rc::clone(&new.disk), is_unchanged).await?;
        }
        members.record().await?;
        array.mend();
        let slot = &members.slots()[slot];
        match (&slot.lost_successor, &slot.disk) {
            (Some((id, why)), _) if *id == new.id => Err(why.clone()),
            (_, disk) => disk.clone().map(drop),
        }
    }
}

/// Takes out a disk that is still being rebuilt, and frees it.
async fn vacate(group: &Group, slot: usize) -> Result {
    let old = group.roster.present().into_iter().find(|(place, _)| *place == slot);
    let (Some(members), Some((_, old))) = (&group.roster.members, old) else { return Ok(()) };
    if members.slots()[slot].is_current() {
        return Err(ErrorKind::AlreadyExists.because("that disk has just been rebuilt; ask again to have it copied"));
    }
    members.eject(slot, &old.disk, ErrorKind::DiskMissing.because("it was taken out of the pool"))?;
    members.await_ejections().await?;
    let _ = old.write(Role::Free).await;
    Ok(())
}
