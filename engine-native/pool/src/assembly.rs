//! Making a pool from disks, and finding it on them again.

use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, Result};
use hotblock_format::{
    Catalog, DiskId, LARGEST_DISK_BYTES, Member, MemberState, PoolId, RaidLevel, Role, SMALLEST_DISK_BYTES,
};
use hotblock_raid::{Array, Members};
use hotblock_rt::Semaphore;

use crate::labels::Labels;
use crate::provisioned::Provisioned;
use crate::raid0::Raid0;
use crate::{Found, Labelled, Pool, WitnessFile};

impl Pool {
    pub async fn create(
        id: PoolId,
        name: String,
        raid: RaidLevel,
        disks: Vec<(Labelled, Found)>,
        wipe: bool,
        witness: WitnessFile,
    ) -> Result<Self> {
        if raid.data_disks(disks.len()).is_none() {
            return Err(ErrorKind::InvalidRequest.because(match raid {
                RaidLevel::Raid0 => "raid0 takes 1 to 256 disks",
                RaidLevel::Raid1 => "raid1 takes 2 to 256 disks",
                RaidLevel::Raid10 => "raid10 takes an even number of disks, from 4 to 256",
                RaidLevel::Raid5 => "raid5 takes 3 to 256 disks",
                RaidLevel::Raid6 => "raid6 takes 4 to 256 disks",
            }));
        }
        for (member, found) in &disks {
            if member.disk.size_bytes() < SMALLEST_DISK_BYTES {
                return Err(ErrorKind::DiskTooSmall.because("a pool's disk needs 24 MiB").about(member.disk.path()));
            }
            member.check_blank(found, wipe)?;
        }
        let smallest =
            disks.iter().map(|(member, _)| member.disk.size_bytes()).min().filter(|_| raid != RaidLevel::Raid0);
        let lay_out = |member: &Labelled| Member::lay_out(member.id, smallest.unwrap_or(member.disk.size_bytes()));
        let (members, strip_bytes) = (disks.iter().map(|(member, _)| lay_out(member)).collect(), Catalog::STRIP_BYTES);
        let catalog = Catalog {
            id,
            name,
            revision: witness.least_revision(),
            raid,
            strip_bytes,
            members,
            virtual_disks: Vec::new(),
        };
        if catalog.volume_bytes() > LARGEST_DISK_BYTES {
            return Err(ErrorKind::InvalidRequest.because("a pool holds at most 4 PiB"));
        }
        // An old label must be gone before what it describes is overwritten.
        for (member, found) in &disks {
            member.wipe(found).await?;
            member.write(Role::Free).await?;
        }
        let disks: Vec<_> = disks.into_iter().map(|(member, _)| Ok(Rc::new(member))).collect();
        let pool = Self::assemble(catalog, disks, witness, true).await?;
        if let Err(error) = pool.labels.publish(None).await {
            pool.release().await;
            return Err(error);
        }
        Ok(pool)
    }

    /// Ejects the members that are not among the `disks`, if it can do without them. Otherwise it changes no label.
    pub async fn open(
        id: PoolId,
        disks: Vec<(DiskId, Result<(Labelled, Found)>)>,
        witness: WitnessFile,
    ) -> Result<Self> {
        let mut found: Vec<_> =
            disks.into_iter().map(|(disk, opened)| (disk, with_catalog(id, opened, &witness))).collect();
        let catalogs = || found.iter().filter_map(|(_, opened)| Some(&opened.as_ref().ok()?.1));
        let Some(mut catalog) = catalogs().max_by_key(|catalog| catalog.revision).cloned() else {
            let none = ErrorKind::DiskMissing.because("none of the pool's disks was found");
            return Err(found.into_iter().find_map(|(_, opened)| opened.err()).map_or(none, as_missing));
        };
        let listed =
            |disk: DiskId| catalog.members.iter().any(|member| member.disk == disk && member.state != MemberState::Out);
        let agreed =
            found.iter().all(|(disk, opened)| !listed(*disk) || opened.as_ref().is_ok_and(|(_, own)| *own == catalog));
        let take = |wanted: &Member| {
            let missing = || {
                ErrorKind::DiskMissing
                    .because(format_args!("disk {} of the pool {} is missing; put it back", wanted.disk, catalog.name))
            };
            let place = found.iter().position(|(disk, _)| *disk == wanted.disk).ok_or_else(missing)?;
            let (disk, _) = found.swap_remove(place).1?;
            let fits = disk.disk.size_bytes() >= wanted.end();
            if wanted.state == MemberState::Out || !fits { Err(stale(&disk)) } else { Ok(Rc::new(disk)) }
        };
        let disks: Vec<_> = catalog.members.iter().map(take).collect();
        let absent = disks.iter().zip(&catalog.members).filter(|(_, member)| member.state != MemberState::Out);
        let absent: Vec<_> = absent.filter_map(|(disk, _)| disk.as_ref().err()).collect();
        // Neither is a fault of the disk's, so neither is a reason to give it up.
        if let Some(error) =
            absent.iter().find(|error| matches!(error.kind, ErrorKind::UnknownFormat | ErrorKind::DiskInUse))
        {
            return Err((*error).clone());
        }
        let can_serve = members_of(&catalog, &disks).map_or(absent.is_empty(), |members| members.spare_failures() >= 0);
        if !can_serve {
            let damaged = ErrorKind::DamagedMetadata.because("the label counts on too few disks");
            return Err(absent.first().map_or(damaged, |error| as_missing((*error).clone())));
        }
        if !absent.is_empty() {
            catalog.revision = witness.reserve_beyond(catalog.revision).await?;
        }
        let pool = Self::assemble(catalog, disks, witness, false).await?;
        if !agreed && let Err(error) = pool.labels.publish(None).await {
            pool.close().await;
            return Err(error);
        }
        Ok(pool)
    }

    async fn assemble(
        catalog: Catalog,
        disks: Vec<Result<Rc<Labelled>>>,
        witness: WitnessFile,
        is_new: bool,
    ) -> Result<Self> {
        let (id, members) = (catalog.id, members_of(&catalog, &disks).map(Rc::new));
        let labels = Labels::new(catalog, disks.into_iter().map(Result::ok).collect(), members.clone(), witness);
        labels.is_made.set(!is_new);
        let array = match members {
            Some(members) => Some(Array::open(members, is_new).await?),
            None => None,
        };
        let volume: Rc<dyn Device> = match &array {
            Some(array) => Rc::clone(array) as _,
            None => {
                let disks: Vec<_> =
                    labels.present().iter().map(|(_, disk)| Rc::clone(&disk.disk) as Rc<dyn Device>).collect();
                Rc::new(Raid0::new(&labels.catalog.borrow(), &disks))
            }
        };
        let space = if is_new {
            Provisioned::create(id, volume, array.is_some()).await
        } else {
            Provisioned::open(id, volume).await
        };
        match (&array, &space) {
            (Some(array), Ok(space)) => array.start(Rc::downgrade(space) as _),
            (Some(array), Err(_)) => array.stop().await,
            (None, _) => {}
        }
        labels.is_made.set(true);
        Ok(Self { labels, array, space: space?, changing: Semaphore::default() })
    }
}

fn members_of(catalog: &Catalog, disks: &[Result<Rc<Labelled>>]) -> Option<Members> {
    let disks = disks.iter().map(|disk| disk.clone().map(|disk| Rc::clone(&disk.disk))).collect();
    (catalog.raid != RaidLevel::Raid0).then(|| Members::new(catalog, disks))
}

fn with_catalog(pool: PoolId, opened: Result<(Labelled, Found)>, witness: &WitnessFile) -> Result<(Labelled, Catalog)> {
    let (disk, found) = opened?;
    match disk.role(found)? {
        Role::Pool(catalog) if catalog.id == pool && catalog.revision >= witness.least_revision() => {
            Ok((disk, catalog))
        }
        Role::Pool(catalog) if catalog.id == pool => Err(stale(&disk)),
        _ => Err(ErrorKind::DiskMissing.because("it has left this pool").about(disk.disk.path())),
    }
}

fn stale(disk: &Labelled) -> Error {
    ErrorKind::Offline
        .because("it has missed writes to its pool, so it counts only once it is rebuilt")
        .about(disk.disk.path())
}

/// For a pool that cannot open, a stale disk is as good as none.
fn as_missing(error: Error) -> Error {
    if error.kind == ErrorKind::Offline {
        ErrorKind::DiskMissing.because(format_args!("{error}; put the pool's other disks back"))
    } else {
        error
    }
}
