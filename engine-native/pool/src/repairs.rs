//! The health of a pool's disks, and replacing them.

use std::rc::Rc;

use hotblock_block::{Activity, Buffer, Device, Error, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{DiskId, Role};
use hotblock_raid::Array;
use hotblock_rt::join_all;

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
            id: seat.id,
            // An error that the other disks make up for is only counted.
            error: seat
                .disk
                .as_ref()
                .map_or_else(|why| Some(why.clone()), |disk| disk.error().filter(|_| !members.can_do_without(place))),
            error_count: seat.disk.as_ref().map_or(0, |disk| disk.error_count()),
            activity: seat.disk.as_ref().map(|disk| disk.activity()).unwrap_or_default(),
            is_rebuilding: seat.rebuilt.is_some(),
        });
        health.collect()
    }

    /// Why it does not serve, if it does not.
    pub fn error(&self) -> Option<Error> {
        let is_vital = |seat| self.labels.members.as_ref().is_none_or(|members| !members.can_do_without(seat));
        let failing = || {
            self.labels
                .present()
                .into_iter()
                .filter(|(seat, _)| is_vital(*seat))
                .find_map(|(_, member)| member.disk.error())
        };
        self.array().and_then(|array| array.halted()).or_else(failing)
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
        if let Some(members) = &self.labels.members
            && failed.into_iter().flatten().any(|seat| members.can_do_without(seat))
        {
            // Writing its label either mends a bad sector, or fails and ejects it. The pool's status tells which.
            let _ = members.record().await;
        }
    }

    /// Makes room for a disk. One that still works is ejected, and its label freed.
    async fn vacate(&self, seat: usize) -> Result {
        let (members, Some(old)) = (&self.require_array()?.members, self.labels.disks.borrow()[seat].clone()) else {
            return Ok(());
        };
        members.eject(seat, &old.disk, ErrorKind::DiskMissing.because("it was taken out of the pool")).map_err(
            |_| {
                ErrorKind::InvalidRequest
                    .because("the pool cannot do without that disk; replace or rebuild the ones that are out first")
            },
        )?;
        members.await_ejections().await?;
        let _ = old.write(Role::Free).await;
        Ok(())
    }

    /// Returns once the labels name the new disk. The rebuild goes on from there.
    pub async fn replace(&self, old: DiskId, new: Labelled, found: Found, wipe: bool) -> Result {
        let (array, catalog) = (self.require_array()?, self.catalog().clone());
        let seat = catalog.members.iter().position(|member| member.disk == old);
        let seat = seat
            .ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool {} has no disk {old}", catalog.name)))?;
        if new.id != old && catalog.members.iter().any(|member| member.disk == new.id) {
            return Err(ErrorKind::DiskInUse.because("it has another place in this pool").about(new.disk.path()));
        }
        if new.disk.size_bytes() < catalog.members[seat].end() {
            let detail =
                format!("the pool {} needs disks of {} bytes or more", catalog.name, catalog.members[seat].end());
            return Err(ErrorKind::DiskTooSmall.because(detail).about(new.disk.path()));
        }
        if !matches!(&found, Found::Label(label) if matches!(&label.role, Role::Pool(own) if own.id == catalog.id)) {
            new.check_blank(&found, wipe)?;
        }
        new.wipe(&found).await?;
        new.write(Role::Free).await?;
        self.vacate(seat).await?;
        let new = Rc::new(new);
        self.labels.joining.replace(Rc::downgrade(&new));
        array.seat(seat, new.id, Rc::clone(&new.disk)).await?;
        array.members.record().await?;
        array.mend();
        array.members.seats()[seat].disk.clone().map(drop)
    }
}
