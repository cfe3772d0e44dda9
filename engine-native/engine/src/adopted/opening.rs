//! Decides whether a disk is the adopted one, and whether its state file is current.
//!
//! | Beside its fingerprint, the disk is | It is served |
//! | --- | --- |
//! | The same | Always |
//! | Blank, like the fingerprint | Unless it is other hardware |
//! | Changed, but plausibly the same disk | If others may write to it, or a crash left nothing dirty |
//! | Changed, with dirty data | Only if the fingerprint is known to lag, as on an SSD, and most of its data is there |
//! | Anything else | Only on the admin's word |

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotblock_block::{Device, Disk, Error, ErrorKind, Platform, Result};
use hotblock_format::{
    Adoption, DirtyMap, DiskId, Fingerprint, LARGEST_DISK_BYTES, Mode, Role, Sample, SsdLabel, VirtualDiskId,
    VirtualDiskRecord,
};
use hotblock_label::{DiskContent, LabelledDisk};
use uuid::Uuid;

use super::samples::Samples;
use super::serving::WriteTracker;
use super::{Adopted, likeness};
use crate::protocol::{AdoptedRef, Comparison, Hardware, Likeness};
use crate::state_file::{StateFile, Timeout};

impl Adopted {
    /// Writes nothing to the disk itself. `ssds` are those that it is opened with.
    pub async fn open(
        platform: &Rc<dyn Platform>,
        id: VirtualDiskId,
        at: AdoptedRef,
        ssds: &[(DiskId, Result<(LabelledDisk, DiskContent)>)],
    ) -> Result<Self> {
        let disk = LabelledDisk::claim(&**platform, &at.disk.path, at.disk.simulated).await?;
        if !(1..=LARGEST_DISK_BYTES).contains(&disk.size_bytes()) {
            return Err(ErrorKind::DiskTooSmall.because("an adopted disk needs 512 bytes to 4 PiB").about(disk.path()));
        }
        let (state, role) = StateFile::load(platform, &at.state_file).await?;
        if let Some(Role::Adopted(record)) = &role {
            crate::virtual_disks::refuse_if_part_of_move(record)?;
        }
        let copies = copies(id, ssds);
        let (mut record, is_imported) = match role {
            None if at.import => (imported(id, &at, sole_cache(&copies)?)?, true),
            None if copies.iter().any(|(_, label)| label.cache.settings.mode == Mode::WriteBack) => {
                (imported(id, &at, with_all_ssds(sole_cache(&copies)?, &copies, &at)?)?, true)
            }
            None => (VirtualDiskRecord::new(id, at.name.clone(), disk.size_bytes()), false),
            Some(Role::Adopted(record)) if record.id == id => match newer_copy(&record, &copies, &at)? {
                Some(copy) => (imported(id, &at, copy)?, true),
                None => (record, false),
            },
            Some(_) => {
                return Err(ErrorKind::DamagedMetadata.because("it is another virtual disk's").about(&at.state_file));
            }
        };
        if disk.size_bytes() < record.size_bytes {
            return Err(ErrorKind::DiskResized.because(format_args!(
                "{} has {} bytes, and the adopted disk had {} bytes; put that disk back, or give this one its old size",
                disk.path(),
                disk.size_bytes(),
                record.size_bytes
            )));
        }
        let is_exclusive = at.exclusive || writes_back(&record);
        let identity = likeness::identity(&**platform, disk.path(), at.hardware_id.clone()).await;
        let mut adoption = record.adoption.take().unwrap_or_default();
        let mut found = likeness::compare(&disk, identity.as_deref(), &adoption.fingerprint).await?;
        let may_differ = if let Some(later) = later_fingerprint(&adoption, &copies).filter(|_| !is_imported) {
            found = compare_with_later(&disk, identity.as_deref(), &adoption.fingerprint, found, later).await?;
            true
        } else if writes_back(&record) {
            is_imported && found.matching >= found.lost
        } else {
            !is_exclusive || is_imported || (adoption.fingerprint.is_open && found.hardware == Hardware::Same)
        };
        let is_unchanged = found.is_plausible && found.likeness != Likeness::Changed;
        if !is_unchanged {
            if !(at.confirmed || (found.is_plausible && may_differ)) {
                return Err(refusal(&found).about(disk.path()));
            }
            adoption.fingerprint.samples.iter_mut().for_each(|sample| sample.former = None);
        }
        if is_imported || adoption.lineage.is_nil() {
            adoption.lineage = Uuid::from_bytes(platform.random_bytes());
        }
        adoption.cache_is_void |= at.import || is_imported || !is_unchanged;
        (adoption.fingerprint.identity, adoption.fingerprint.is_open) = (identity, true);
        let tracker = WriteTracker::new(Samples::new(record.size_bytes, &adoption.fingerprint.samples));
        let (size_bytes, (saving, is_behind, is_in_doubt, tasks)) = (Cell::new(record.size_bytes), Default::default());
        let adopted = Self {
            disk_id: at.disk.id,
            disk,
            is_exclusive,
            size_bytes,
            state,
            record: RefCell::new(VirtualDiskRecord { adoption: Some(adoption), ..record }),
            saving,
            is_behind,
            is_in_doubt,
            tracker,
            tasks,
        };
        adopted.sample(true).await?;
        adopted.update(Timeout::Long, |_| ()).await.map(|()| adopted)
    }
}

fn refusal(found: &Comparison) -> Error {
    let what = match (found.likeness, found.hardware) {
        (Likeness::Older, Hardware::Same) => "it holds older data than hosts last wrote to the adopted disk",
        (Likeness::Older, _) => "it is an older copy of the adopted disk, or another disk",
        (_, Hardware::Same) => "it was changed while it was not served, or its state file is an older copy",
        _ => "it does not hold what the adopted disk held",
    };
    ErrorKind::DiskChanged.because(format_args!("{what}; put the right disk back, or confirm this one"))
}

fn writes_back(record: &VirtualDiskRecord) -> bool {
    record.cache.as_ref().is_some_and(|cache| cache.settings.mode == Mode::WriteBack)
}

/// The labels of the SSDs that have cached the virtual disk.
fn copies(id: VirtualDiskId, ssds: &[(DiskId, Result<(LabelledDisk, DiskContent)>)]) -> Vec<(DiskId, &SsdLabel)> {
    let labels = ssds.iter().filter_map(|(ssd, opened)| match opened {
        Ok((_, DiskContent::Label(label))) => match &label.role {
            Role::Cache(label) if label.owner.virtual_disk == id => Some((*ssd, label)),
            _ => None,
        },
        _ => None,
    });
    labels.collect()
}

fn revision(label: &SsdLabel) -> Option<u64> {
    label.state.as_ref().map(|copy| copy.adoption.revision)
}

fn sole_cache<'a>(copies: &[(DiskId, &'a SsdLabel)]) -> Result<&'a SsdLabel> {
    if copies.iter().any(|(_, label)| label.cache.id != copies[0].1.cache.id) {
        return Err(ErrorKind::InvalidRequest
            .because("these SSDs are from different caches of that virtual disk; leave out the older ones"));
    }
    let newest = copies
        .iter()
        .map(|(_, label)| *label)
        .max_by_key(|label| (label.cache.revision, label.cache.generation, revision(label)));
    newest.ok_or_else(|| ErrorKind::DiskMissing.because("none of these SSDs caches that virtual disk"))
}

/// The state file is written before the SSDs' labels, so one that they have passed is an older copy.
fn newer_copy<'a>(
    record: &VirtualDiskRecord,
    copies: &[(DiskId, &'a SsdLabel)],
    at: &AdoptedRef,
) -> Result<Option<&'a SsdLabel>> {
    let is_newer = |label: &&SsdLabel| {
        let (Some(copy), own) = (&label.state, &record.adoption) else { return false };
        own.as_ref().is_none_or(|own| own.lineage == copy.adoption.lineage && own.revision < copy.adoption.revision)
    };
    let newer = copies.iter().map(|(_, label)| *label).filter(is_newer);
    let newest = newer.max_by_key(|label| (revision(label), label.cache.generation, label.cache.revision));
    newest.map(|label| with_all_ssds(label, copies, at)).transpose()
}

/// An SSD that is away may be newer still.
fn with_all_ssds<'a>(label: &'a SsdLabel, copies: &[(DiskId, &SsdLabel)], at: &AdoptedRef) -> Result<&'a SsdLabel> {
    let mut sides = label.cache.groups.iter().flat_map(|group| group.sides.iter().flatten());
    let lacks_an_ssd = sides.any(|side| side.trusted && copies.iter().all(|(ssd, _)| *ssd != side.disk));
    if label.cache.settings.mode == Mode::WriteBack && lacks_an_ssd && !at.confirmed {
        let detail = "it is lost or an older copy, and it takes all of the cache's SSDs to make it anew; put them \
            back, or confirm that those which are here are the newest";
        return Err(ErrorKind::DiskChanged.because(detail).about(&at.state_file));
    }
    Ok(label)
}

/// While the state file cannot be written, the SSDs' labels go on taking the fingerprint. The write that failed may
/// have reached the file after all.
fn later_fingerprint<'a>(own: &Adoption, copies: &[(DiskId, &'a SsdLabel)]) -> Option<&'a Fingerprint> {
    let ahead = copies.iter().filter_map(|(_, label)| label.state.as_ref()).filter(|copy| copy.is_ahead);
    let mut adoptions = ahead.map(|copy| &copy.adoption);
    let later = adoptions.find(|copy| copy.lineage == own.lineage && copy.revision + 1 >= own.revision);
    later.map(|copy| &copy.fingerprint)
}

/// A copy from before the state file failed suits that file, but has none of what was sampled since.
async fn compare_with_later(
    disk: &Disk,
    identity: Option<&str>,
    own: &Fingerprint,
    with_own: Comparison,
    later: &Fingerprint,
) -> Result<Comparison> {
    let is_new = |new: &Sample| own.samples.iter().all(|old| (old.page, old.checksum) != (new.page, new.checksum));
    let news = Fingerprint { samples: later.samples.iter().copied().filter(is_new).collect(), ..later.clone() };
    let with_news = likeness::compare(disk, identity, &news).await?;
    let lacks_news = with_news.matching == 0 && matches!(with_news.likeness, Likeness::Changed | Likeness::Older);
    if lacks_news && matches!(with_own.likeness, Likeness::Same | Likeness::Blank) {
        return Ok(Comparison { likeness: Likeness::Older, is_plausible: false, ..with_news });
    }
    likeness::compare(disk, identity, later).await
}

/// An SSD's copy of the record has no dirty maps, so with write-back anything may be dirty.
fn imported(id: VirtualDiskId, at: &AdoptedRef, label: &SsdLabel) -> Result<VirtualDiskRecord> {
    let adopted_bytes = label.owner.adopted.as_ref().map(|disk| disk.size_bytes);
    let size_bytes = (label.state.as_ref().map(|copy| copy.size_bytes).or(adopted_bytes))
        .ok_or_else(|| ErrorKind::InvalidRequest.because("these SSDs did not cache an adopted disk"))?;
    let mut record = VirtualDiskRecord::new(id, at.name.clone(), size_bytes);
    if let Some(copy) = label.state.clone() {
        (record.adoption, record.reservations, record.limits) = (Some(copy.adoption), copy.reservations, copy.limits);
    }
    record.cache = Some(label.cache.clone());
    record.validate()?;
    if writes_back(&record) {
        let groups = record.cache.iter_mut().flat_map(|cache| &mut cache.groups);
        let trusted = groups.filter(|group| group.sides.iter().flatten().any(|side| side.trusted));
        trusted.for_each(|group| group.dirty = DirtyMap::full(size_bytes));
    }
    Ok(record)
}
