//! The health of a pool's disks, and replacing them.

use std::rc::Rc;

use hotblock_block::{Activity, Buffer, Device, Error, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{DiskId, Role};
use hotblock_raid::Array;
use hotblock_rt::join_all;

use crate::assembly::counts;
use crate::{Found, Labelled, Pool};

pub struct MemberHealth {
    pub id: DiskId,
    /// Why it is out, or why the pool cannot serve.
    pub error: Option<Error>,
    pub error_count: u64,
    pub activity: Activity,
    pub is_rebuilding: bool,
}

impl Pool {
    /// Nothing for RAID 0.
    pub fn array(&self) -> Option<&Rc<Array>> {
        self.array.as_ref()
    }

    pub fn require_array(&self) -> Result<&Rc<Array>> {
        self.array()
            .ok_or_else(|| ErrorKind::NotSupported.because("a raid0 pool has no redundancy to rebuild or check from"))
    }

    pub fn health(&self) -> Vec<MemberHealth> {
        let Some(members) = &self.labels.members else {
            let health = |(_, member): (_, Rc<Labelled>)| MemberHealth {
                id: member.id,
                error: member.disk.error(),
                error_count: member.disk.error_count(),
                activity: member.disk.activity(),
                is_rebuilding: false,
            };
            return self.labels.present().into_iter().map(health).collect();
        };
        let seats = members.seats();
        let health = seats.iter().enumerate().map(|(place, seat)| MemberHealth {
            id: seat.predecessor.unwrap_or(seat.id),
            // An error that the other disks make up for is only counted.
            error: seat.disk.clone().err().or_else(|| members.outage(place)),
            error_count: seat.disk.as_ref().map_or(0, |disk| disk.error_count()),
            activity: seat.disk.as_ref().map(|disk| disk.activity()).unwrap_or_default(),
            is_rebuilding: seat.rebuilt.is_some(),
        });
        health.collect()
    }

    /// Why it does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        match self.array() {
            Some(array) => {
                array.halted().or_else(|| (0..array.members.seats().len()).find_map(|seat| array.members.outage(seat)))
            }
            None => self.labels.present().iter().find_map(|(_, member)| member.disk.error()),
        }
    }

    pub fn needs_reopening(&self) -> bool {
        let is_broken = match self.array() {
            Some(array) => array.halted().is_some(),
            None => self.labels.present().iter().any(|(_, member)| member.disk.is_broken()),
        };
        is_broken || self.space.tasks.panic().is_some()
    }

    /// Reads a page of every member, so that an idle pool learns of a disk that has gone, or is back.
    pub async fn check(&self) {
        let read = async |(seat, member): (usize, Rc<Labelled>)| {
            member.disk.read(0, &mut Buffer::zeroed(PAGE_BYTES as usize)).await.err().map(|_| seat)
        };
        let failed = join_all(self.labels.present().into_iter().map(read)).await;
        let Some(members) = &self.labels.members else { return };
        let failed: Vec<_> = failed.into_iter().flatten().collect();
        join_all(failed.iter().map(|&seat| members.probe(seat))).await;
        let is_dispensable = |&seat: &usize| {
            members.can_do_without(seat)
                || (members.seats()[seat].successor.is_some() && members.outage(seat).is_none())
        };
        if failed.iter().any(is_dispensable) {
            // Writing its label either mends a bad sector, or fails and ejects it. The pool's status tells which.
            let _ = members.record().await;
        }
    }

    /// Stops copying a member, and frees the disk that was to replace it.
    pub async fn call_off_copy(&self, old: DiskId) -> Result<bool> {
        let members = &self.require_array()?.members;
        let seat = members.seats().iter().position(|seat| seat.id == old);
        let is_successor = |(place, disk): &(usize, Rc<Labelled>)| Some(*place) == seat && disk.id != old;
        let Some((seat, successor)) = self.labels.present().into_iter().find(is_successor) else { return Ok(false) };
        members.eject(seat, &successor.disk, ErrorKind::Cancelled.because("the copy was called off"))?;
        members.await_ejections().await?;
        // One that fails keeps its label, and will need wiping.
        let _ = successor.write(Role::Free).await;
        Ok(true)
    }

    /// Returns once the labels name the new disk. The copy of a member that works, or else the rebuild, goes on from there.
    pub async fn replace(&self, old: DiskId, new: Labelled, found: Found, wipe: bool) -> Result {
        let (array, catalog) = (self.require_array()?, self.catalog().clone());
        let seat = catalog.members.iter().position(|member| member.disk == old);
        let seat = seat
            .ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool {} has no disk {old}", catalog.name)))?;
        if new.id != old && catalog.member_with(new.id).is_some() {
            return Err(ErrorKind::DiskInUse.because("it has another place in this pool").about(new.disk.path()));
        }
        if new.disk.size_bytes() < catalog.members[seat].end() {
            let detail =
                format!("the pool {} needs disks of {} bytes or more", catalog.name, catalog.members[seat].end());
            return Err(ErrorKind::DiskTooSmall.because(detail).about(new.disk.path()));
        }
        if catalog.members[seat].successor.is_some() {
            return Err(ErrorKind::AlreadyExists.because("that disk is being copied already; wait, or call that off"));
        }
        let own = match &found {
            Found::Label(label) => match &label.role {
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
        let _joining = self.labels.admit(Rc::clone(&new));
        if members.seats()[seat].is_current() {
            array.name_successor(seat, new.id, Rc::clone(&new.disk)).await?;
        }
        if !members.seats()[seat].is_current() && members.seats()[seat].id == old {
            self.vacate(seat).await?;
            new.disk.give_up_hanging_if(|| true);
            array.seat(seat, new.id, Rc::clone(&new.disk), is_unchanged).await?;
        }
        members.record().await?;
        array.mend();
        let seat = &members.seats()[seat];
        match (&seat.lost_successor, &seat.disk) {
            (Some((id, why)), _) if *id == new.id => Err(why.clone()),
            (_, disk) => disk.clone().map(drop),
        }
    }

    /// Takes out a disk that is still being rebuilt, and frees it.
    async fn vacate(&self, seat: usize) -> Result {
        let old = self.labels.present().into_iter().find(|(place, _)| *place == seat);
        let (members, Some((_, old))) = (&self.require_array()?.members, old) else { return Ok(()) };
        if members.seats()[seat].is_current() {
            return Err(
                ErrorKind::AlreadyExists.because("that disk has just been rebuilt; ask again to have it copied")
            );
        }
        members.eject(seat, &old.disk, ErrorKind::DiskMissing.because("it was taken out of the pool"))?;
        members.await_ejections().await?;
        let _ = old.write(Role::Free).await;
        Ok(())
    }
}
