//! Making a pool from disks, and finding it on them again.

use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, Platform, Result};
use hotblock_format::{
    Catalog, DiskId, GroupId, LARGEST_DISK_BYTES, Member, PoolId, RaidGroup, RaidLevel, Role, SMALLEST_DISK_BYTES,
    SyncState,
};
use hotblock_label::{DiskContent, LabelledDisk};

use crate::disks::group::Group;
use crate::disks::labels::Labels;
use crate::disks::roster::Roster;
use crate::{Pool, PoolStateFile, Purpose};

/// Each disk that was offered, or why it does not count.
type Disks = Vec<(DiskId, Result<Rc<LabelledDisk>>)>;

/// Checks everything, and only then clears the disks' labels. The group has no zone yet.
pub(crate) async fn lay_out(
    catalog: &Catalog,
    raid: RaidLevel,
    disks: Vec<(LabelledDisk, DiskContent)>,
    wipe: bool,
    platform: &dyn Platform,
) -> Result<(RaidGroup, Rc<Roster>)> {
    if raid.data_disks(disks.len()).is_none() {
        let (name, fewest) = (format!("{raid:?}").to_lowercase(), raid.fewest_disks());
        return Err(ErrorKind::InvalidRequest.because(match raid {
            RaidLevel::Raid10 => format!("{name} takes an even number of disks, from {fewest} to 256"),
            _ => format!("{name} takes {fewest} to 256 disks"),
        }));
    }
    if catalog.members().count() + disks.len() > Catalog::MOST_MEMBERS || catalog.groups.len() == Catalog::MOST_GROUPS {
        return Err(ErrorKind::InvalidRequest.because("a pool has at most 256 disks, in at most 32 groups"));
    }
    for (place, (member, found)) in disks.iter().enumerate() {
        if member.disk.size_bytes() < SMALLEST_DISK_BYTES {
            return Err(ErrorKind::DiskTooSmall.because("a pool's disk needs 24 MiB").about(member.disk.path()));
        }
        if catalog.member_with(member.id).is_some() || disks[..place].iter().any(|(other, _)| other.id == member.id) {
            return Err(ErrorKind::DiskInUse.because("it has another place in this pool").about(member.disk.path()));
        }
        member.check_blank(found, wipe)?;
    }
    let sizes_bytes: Vec<_> = disks.iter().map(|(member, _)| member.disk.size_bytes()).collect();
    let counted = disks.iter().zip(raid.counted_bytes(&sizes_bytes));
    let members = counted.map(|((member, _), bytes)| Member::lay_out(member.id, bytes, raid)).collect();
    let group = RaidGroup::new(catalog.next_group, GroupId::from_random(platform.random_bytes()), raid, members);
    if catalog.volume_bytes().saturating_add(group.volume_bytes()) > LARGEST_DISK_BYTES {
        return Err(ErrorKind::InvalidRequest.because("a pool holds at most 4 PiB"));
    }
    // An old label must be gone before what it describes is overwritten.
    for (member, found) in &disks {
        member.wipe(found).await?;
        member.write(Role::Free).await?;
    }
    let disks: Disks = disks.into_iter().map(|(member, _)| (member.id, Ok(Rc::new(member)))).collect();
    let roster = Roster::new(&group, false, |id| find(catalog, &disks, id));
    Ok((group, roster))
}

impl Pool {
    pub async fn create(
        mut catalog: Catalog,
        raid: RaidLevel,
        disks: Vec<(LabelledDisk, DiskContent)>,
        wipe: bool,
        state_file: Rc<PoolStateFile>,
        platform: &dyn Platform,
    ) -> Result<Self> {
        let (mut group, roster) = lay_out(&catalog, raid, disks, wipe, platform).await?;
        group.zones.push(catalog.new_zone(0, group.volume_bytes()));
        (catalog.revision, catalog.epoch, catalog.next_group) = (state_file.least_revision(), 1, group.id + 1);
        catalog.groups.push(group);
        let labels = Labels::new(catalog, vec![roster], state_file);
        labels.is_made.set(false);
        let pool = Self::assemble(labels, Purpose::Create, false, platform).await?;
        pool.labels.is_made.set(true);
        if let Err(error) = pool.labels.renew().await {
            return pool.release().await.and(Err(error));
        }
        Ok(pool)
    }

    /// Ejects the members that are not among the `disks`, or are older copies, if it can do without them. Otherwise it
    /// changes no label. If it `accepts_older` disks, the newest that are there count as current.
    pub async fn open(
        id: PoolId,
        disks: Vec<(DiskId, Result<(LabelledDisk, DiskContent)>)>,
        state_file: Rc<PoolStateFile>,
        accepts_older: bool,
        purpose: Purpose,
        platform: &dyn Platform,
    ) -> Result<Self> {
        let found: Vec<_> = disks.into_iter().map(|(disk, opened)| (disk, with_catalog(id, opened))).collect();
        let readable = found.iter().filter_map(|(_, opened)| opened.as_ref().ok());
        let Some((newest, catalog)) = readable.max_by_key(|(_, catalog)| catalog.revision) else {
            let none = ErrorKind::DiskMissing.because("none of the pool's disks was found");
            return Err(found.into_iter().find_map(|(_, opened)| opened.err()).unwrap_or(none));
        };
        let mut catalog = catalog.clone();
        let is_behind = catalog.revision < state_file.least_revision();
        if is_behind && !accepts_older {
            return Err(older_copy(newest));
        }
        let follows_crash = !catalog.is_closed;
        // Only the state file can tell that the disks which are not here know nothing newer.
        catalog.is_closed &= !is_behind && state_file.least_revision() > 0;
        catalog.groups.retain(|group| !group.zones.is_empty());
        let (mut disks, mut leavers) = (Disks::new(), Vec::new());
        for (id, opened) in found {
            match opened {
                Ok((disk, own)) if is_passing_through(&catalog, id, &own) => leavers.push(disk),
                opened => disks.push((id, opened.and_then(|(disk, own)| judge(&catalog, disk, &own, accepts_older)))),
            }
        }
        let (rosters, has_absent) = muster(&catalog, &disks)?;
        if has_absent || accepts_older {
            catalog.revision = state_file.reserve_beyond(catalog.revision).await?;
        }
        catalog.epoch += 1;
        drop(disks);
        let mut labels = Labels::new(catalog, rosters, state_file);
        labels.renew().await?;
        for disk in leavers {
            // One that fails keeps its label, and will need wiping.
            let _ = disk.write(Role::Free).await;
        }
        if labels.catalog.borrow().lacks_added_rows() {
            labels = add_rows(labels, platform).await?;
        }
        Self::assemble(labels, purpose, follows_crash, platform).await
    }
}

/// The second step of a migration from format 1.
async fn add_rows(old: Rc<Labels>, platform: &dyn Platform) -> Result<Rc<Labels>> {
    let (record, roster) = (old.catalog.borrow().groups[0].clone(), old.rosters().remove(0));
    if let Some(members) = roster.members.as_ref().filter(|_| record.raid.has_parity()) {
        Group::open(&record, Rc::clone(&roster), false).await?.stop().await;
        members.flush().await?;
    }
    let mut catalog = old.catalog.borrow().clone();
    catalog.add_rows(GroupId::from_random(platform.random_bytes()))?;
    let mut disks: Disks = roster.present().into_iter().map(|(_, disk)| (disk.id, Ok(disk))).collect();
    let slots = roster
        .members
        .iter()
        .flat_map(|members| members.slots().iter().map(|slot| (slot.id, slot.disk.clone().err())).collect::<Vec<_>>());
    disks.extend(slots.filter_map(|(id, why)| Some((id, Err(why?)))));
    let roster = Roster::new(&catalog.groups[0], false, |id| find(&catalog, &disks, id));
    let labels = Labels::new(catalog, vec![roster], Rc::clone(&old.state_file));
    labels.renew().await.map(|()| labels)
}

/// Also returns whether a disk is absent that the catalog counts on.
fn muster(catalog: &Catalog, disks: &Disks) -> Result<(Vec<Rc<Roster>>, bool)> {
    let absent_from = |group: &RaidGroup| -> Vec<Error> {
        let counted =
            group.members.iter().filter(|member| !matches!(member.state, SyncState::Out | SyncState::Away(_)));
        counted.filter_map(|member| find(catalog, disks, member.disk).err()).collect()
    };
    let all_absent: Vec<_> = catalog.groups.iter().flat_map(absent_from).collect();
    // Neither is a fault of the disk's, so neither is a reason to give it up.
    if let Some(error) =
        all_absent.iter().find(|error| matches!(error.kind, ErrorKind::UnknownFormat | ErrorKind::DiskInUse))
    {
        return Err(error.clone());
    }
    let rosters = catalog.groups.iter().map(|group| {
        let (roster, absent) =
            (Roster::new(group, catalog.is_closed, |id| find(catalog, disks, id)), absent_from(group));
        if roster.members.as_ref().map_or(absent.is_empty(), |members| members.spare_failures() >= 0) {
            return Ok(roster);
        }
        let damaged = ErrorKind::DamagedMetadata.because("the label counts on too few disks");
        Err(absent.into_iter().next().map_or(damaged, as_missing))
    });
    Ok((rosters.collect::<Result<_>>()?, !all_absent.is_empty()))
}

fn find(catalog: &Catalog, disks: &Disks, wanted: DiskId) -> Result<Rc<LabelledDisk>> {
    let missing = || format!("disk {wanted} of the pool {} is missing; put it back", catalog.name);
    disks
        .iter()
        .find(|(id, _)| *id == wanted)
        .map_or_else(|| Err(ErrorKind::DiskMissing.because(missing())), |found| found.1.clone())
}

fn with_catalog(pool: PoolId, opened: Result<(LabelledDisk, DiskContent)>) -> Result<(LabelledDisk, Catalog)> {
    let (disk, found) = opened?;
    match disk.role(found)? {
        Role::Pool(catalog) if catalog.id == pool => Ok((disk, catalog)),
        _ => Err(ErrorKind::DiskMissing.because("it has left this pool").about(disk.disk.path())),
    }
}

/// Whether a disk's `own` label says that it holds nothing, since its group was joining or leaving, and the pool agrees.
fn is_passing_through(newest: &Catalog, disk: DiskId, own: &Catalog) -> bool {
    newest.member_with(disk).is_none()
        && own.groups.iter().any(|group| {
            group.member_with(disk).is_some() && (group.zones.is_empty() || was_emptied(newest, group, own))
        })
}

/// A crash may have come before the disk heard that.
fn was_emptied(newest: &Catalog, group: &RaidGroup, own: &Catalog) -> bool {
    newest.group(group.id).is_none() && group.id < newest.next_group && own.revision >= newest.least_revision
}

fn judge(newest: &Catalog, disk: LabelledDisk, own: &Catalog, accepts_older: bool) -> Result<Rc<LabelledDisk>> {
    let is_striped =
        newest.groups.iter().any(|group| group.raid == RaidLevel::Raid0 && group.member_with(disk.id).is_some());
    match () {
        () if counts(newest, disk.id, own) || (is_striped && accepts_older) => Ok(Rc::new(disk)),
        () if is_striped => Err(older_copy(&disk)),
        () => Err(stale(&disk)),
    }
}

/// Whether a disk whose label has the catalog `own` holds all that the `newest` catalog expects of it.
pub(crate) fn counts(newest: &Catalog, disk: DiskId, own: &Catalog) -> bool {
    let went_on_alone = || {
        let is_given_up = |member: &Member| own.member_with(member.disk).is_some_and(|it| it.state == SyncState::Out);
        let peers =
            newest.groups.iter().filter(|group| group.member_with(disk).is_some()).flat_map(|group| &group.members);
        peers.filter(|member| member.state.is_current()).all(is_given_up)
    };
    match newest.member_with(disk).map(|member| member.state) {
        None | Some(SyncState::Out) => false,
        Some(SyncState::Away(revision)) => own.revision >= revision && !went_on_alone(),
        Some(SyncState::Current | SyncState::Rebuilding(_)) => own.revision >= newest.least_revision,
    }
}

fn stale(disk: &LabelledDisk) -> Error {
    ErrorKind::Offline
        .because("it has missed writes to its pool, or is an older copy, so it counts only once it is rebuilt")
        .about(disk.disk.path())
}

fn older_copy(disk: &LabelledDisk) -> Error {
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
