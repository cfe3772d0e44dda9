//! Making a pool from disks, and finding it on them again.

use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, Result};
use hotblock_format::{
    Catalog, Damage, DiskId, LARGEST_DISK_BYTES, Member, MemberState, PoolId, RaidLevel, Role, SMALLEST_DISK_BYTES,
    chunk_map,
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
        witness: Rc<WitnessFile>,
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
        let lay_out =
            |member: &Labelled| Member::lay_out(member.id, smallest.unwrap_or(member.disk.size_bytes()), raid);
        let (members, strip_bytes) = (disks.iter().map(|(member, _)| lay_out(member)).collect(), Catalog::STRIP_BYTES);
        let mut catalog = Catalog {
            id,
            name,
            revision: witness.least_revision(),
            least_revision: 0,
            is_closed: false,
            raid,
            strip_bytes,
            members,
            virtual_disks: Vec::new(),
            damage: Damage { is_as_written: true, ..Damage::default() },
            blank_map_pages: Default::default(),
        };
        catalog.blank_map_pages.insert(0..chunk_map::room_pages(catalog.volume_bytes()));
        if catalog.volume_bytes() > LARGEST_DISK_BYTES {
            return Err(ErrorKind::InvalidRequest.because("a pool holds at most 4 PiB"));
        }
        // An old label must be gone before what it describes is overwritten.
        for (member, found) in &disks {
            member.wipe(found).await?;
            member.write(Role::Free).await?;
        }
        let disks: Disks = disks.into_iter().map(|(member, _)| (member.id, Ok(Rc::new(member)))).collect();
        let labels = label(catalog, &disks, witness);
        labels.is_made.set(false);
        let pool = Self::assemble(labels, true).await?;
        pool.labels.is_made.set(true);
        if let Err(error) = pool.labels.renew().await {
            pool.release().await;
            return Err(error);
        }
        Ok(pool)
    }

    /// Ejects the members that are not among the `disks`, or are older copies, if it can do without them. Otherwise it
    /// changes no label. If it `accepts_older` disks, the newest that are there count as current.
    pub async fn open(
        id: PoolId,
        disks: Vec<(DiskId, Result<(Labelled, Found)>)>,
        witness: Rc<WitnessFile>,
        accepts_older: bool,
    ) -> Result<Self> {
        let found: Vec<_> = disks.into_iter().map(|(disk, opened)| (disk, with_catalog(id, opened))).collect();
        let readable = found.iter().filter_map(|(_, opened)| opened.as_ref().ok());
        let Some((newest, catalog)) = readable.max_by_key(|(_, catalog)| catalog.revision) else {
            let none = ErrorKind::DiskMissing.because("none of the pool's disks was found");
            return Err(found.into_iter().find_map(|(_, opened)| opened.err()).unwrap_or(none));
        };
        let mut catalog = catalog.clone();
        let is_behind = catalog.revision < witness.least_revision();
        if is_behind && !accepts_older {
            return Err(older_copy(newest));
        }
        // Only the witness can tell that the disks which are not here know nothing newer.
        catalog.is_closed &= !is_behind && witness.least_revision() > 0;
        if accepts_older && catalog.raid == RaidLevel::Raid0 {
            catalog.least_revision = 0;
        }
        let judge = |(disk, own): (Labelled, Catalog)| match () {
            () if counts(&catalog, disk.id, &own) => Ok(Rc::new(disk)),
            () if catalog.raid == RaidLevel::Raid0 => Err(older_copy(&disk)),
            () => Err(stale(&disk)),
        };
        let mut disks: Disks = found.into_iter().map(|(id, opened)| (id, opened.and_then(judge))).collect();
        let counted =
            catalog.members.iter().filter(|member| !matches!(member.state, MemberState::Out | MemberState::Away(_)));
        let absent: Vec<_> = counted.filter_map(|member| find(&catalog, &disks, member.disk).err()).collect();
        // Neither is a fault of the disk's, so neither is a reason to give it up.
        if let Some(error) =
            absent.iter().find(|error| matches!(error.kind, ErrorKind::UnknownFormat | ErrorKind::DiskInUse))
        {
            return Err(error.clone());
        }
        let can_serve = members_of(&catalog, &disks).map_or(absent.is_empty(), |members| members.spare_failures() >= 0);
        if !can_serve {
            let damaged = ErrorKind::DamagedMetadata.because("the label counts on too few disks");
            return Err(absent.into_iter().next().map_or(damaged, as_missing));
        }
        if !absent.is_empty() || accepts_older {
            catalog.revision = witness.reserve_beyond(catalog.revision).await?;
        }
        disks.sort_by_key(|(id, _)| catalog.members.iter().position(|member| member.disk == *id));
        let labels = label(catalog, &disks, witness);
        drop(disks);
        labels.renew().await?;
        Self::assemble(labels, false).await
    }

    async fn assemble(labels: Rc<Labels>, is_new: bool) -> Result<Self> {
        let array = match labels.members.clone() {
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
            Provisioned::create(Rc::clone(&labels), volume).await
        } else {
            Provisioned::open(Rc::clone(&labels), volume).await
        };
        match (&array, &space) {
            (Some(array), Ok(space)) => array.start(Rc::downgrade(space) as _),
            (Some(array), Err(_)) => array.stop().await,
            (None, _) => {}
        }
        Ok(Self { labels, array, space: space?, changing: Semaphore::default() })
    }
}

/// Each disk that was offered, or why it does not count.
type Disks = Vec<(DiskId, Result<Rc<Labelled>>)>;

fn find(catalog: &Catalog, disks: &Disks, wanted: DiskId) -> Result<Rc<Labelled>> {
    let missing = || format!("disk {wanted} of the pool {} is missing; put it back", catalog.name);
    disks
        .iter()
        .find(|(id, _)| *id == wanted)
        .map_or_else(|| Err(ErrorKind::DiskMissing.because(missing())), |found| found.1.clone())
}

fn members_of(catalog: &Catalog, disks: &Disks) -> Option<Rc<Members>> {
    let find = |id| find(catalog, disks, id).map(|disk| Rc::clone(&disk.disk));
    (catalog.raid != RaidLevel::Raid0).then(|| Members::new(catalog, find))
}

fn label(catalog: Catalog, disks: &Disks, witness: Rc<WitnessFile>) -> Rc<Labels> {
    let members = members_of(&catalog, disks);
    Labels::new(catalog, disks.iter().filter_map(|(_, disk)| disk.clone().ok()).collect(), members, witness)
}

fn with_catalog(pool: PoolId, opened: Result<(Labelled, Found)>) -> Result<(Labelled, Catalog)> {
    let (disk, found) = opened?;
    match disk.role(found)? {
        Role::Pool(catalog) if catalog.id == pool => Ok((disk, catalog)),
        _ => Err(ErrorKind::DiskMissing.because("it has left this pool").about(disk.disk.path())),
    }
}

/// Whether a disk whose label has the catalog `own` holds all that the `newest` catalog expects of it.
pub(crate) fn counts(newest: &Catalog, disk: DiskId, own: &Catalog) -> bool {
    let went_on_alone = || {
        let is_given_up = |member: &Member| own.member_with(member.disk).is_some_and(|it| it.state == MemberState::Out);
        newest.members.iter().filter(|member| member.state.is_current()).all(is_given_up)
    };
    match newest.member_with(disk).map(|member| member.state) {
        None | Some(MemberState::Out) => false,
        Some(MemberState::Away(revision)) => own.revision >= revision && !went_on_alone(),
        Some(MemberState::Current | MemberState::Rebuilding(_)) => own.revision >= newest.least_revision,
    }
}

fn stale(disk: &Labelled) -> Error {
    ErrorKind::Offline
        .because("it has missed writes to its pool, or is an older copy, so it counts only once it is rebuilt")
        .about(disk.disk.path())
}

fn older_copy(disk: &Labelled) -> Error {
    ErrorKind::OlderCopy
        .because("it has missed writes to its pool, or is an older copy; put the current disks back")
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
