//! Decides at a start, from their labels, which of the SSDs that were found may be believed.

use std::cmp::Ordering;
use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, Result};
use hotblock_format::{CacheRecord, DiskId, GroupRecord, Mode, Role, SideRecord};
use hotblock_label::{DiskContent, LabelledDisk};

use crate::{Ssd, generation, inspect};

/// The sides of one group.
#[derive(Default)]
pub(crate) struct TrustedSides {
    pub ssds: [Option<Ssd>; 2],
    /// A side is newer than the record, and holds dirty data of which that knows nothing.
    pub has_unrecorded_dirty: bool,
}

/// An entry for each of the record's groups.
pub(crate) async fn admit(
    record: &CacheRecord,
    mut found: Vec<(DiskId, Result<(LabelledDisk, DiskContent)>)>,
) -> Vec<TrustedSides> {
    let (mut groups, mut newer) = (Vec::new(), None);
    for group in &record.groups {
        let mut admitted = TrustedSides::default();
        for (place, side) in admitted.ssds.iter_mut().zip(group.sides) {
            let Some(side) = side else { continue };
            let opened = match found.iter().position(|(id, _)| *id == side.disk) {
                Some(position) => found.swap_remove(position).1,
                None => Err(ErrorKind::DiskMissing.because("it was not found")),
            };
            let disk = match opened.and_then(|(ssd, label)| own_record(record, group, side, ssd, label)) {
                Ok((ssd, own)) => match generation::compare(&own, record) {
                    Ordering::Equal => Ok(Rc::new(ssd)),
                    Ordering::Less => Err(older_copy(&ssd)),
                    Ordering::Greater => {
                        let error = newer.insert(newer_than_record(&ssd)).clone();
                        admitted.has_unrecorded_dirty |= holds_dirty(ssd, &own).await;
                        Err(error)
                    }
                },
                Err(error) => Err(error),
            };
            let size_bytes = disk.as_ref().map_or(group.ssd_bytes, |ssd| ssd.size_bytes());
            *place = Some(Ssd { id: side.disk, size_bytes, disk });
        }
        groups.push(admitted);
    }
    if let Some(error) = newer {
        let ssds = groups.iter_mut().flat_map(|group| group.ssds.iter_mut().flatten());
        ssds.filter(|ssd| ssd.disk.is_ok()).for_each(|ssd| ssd.disk = Err(error.clone()));
    }
    groups
}

/// The SSD's copy of the record, if the record trusts it and it belongs to this cache.
fn own_record(
    record: &CacheRecord,
    group: &GroupRecord,
    side: SideRecord,
    ssd: LabelledDisk,
    found: DiskContent,
) -> Result<(LabelledDisk, CacheRecord)> {
    match ssd.role(found)? {
        _ if ssd.disk.size_bytes() < group.ssd_bytes => {
            Err(ErrorKind::DiskResized.because("it is smaller than the cache's record says").about(ssd.disk.path()))
        }
        _ if !side.trusted => {
            Err(ErrorKind::Offline.because("it has missed writes, and must rejoin empty").about(ssd.disk.path()))
        }
        Role::Cache(label) if label.cache.id == record.id => Ok((ssd, label.cache)),
        Role::Cache(_) => Err(ErrorKind::DamagedMetadata
            .because("it holds another cache than the one on record, so it or the record is an older copy")
            .about(ssd.disk.path())),
        _ => Err(ErrorKind::DiskMissing.because("it has left this cache").about(ssd.disk.path())),
    }
}

fn older_copy(ssd: &LabelledDisk) -> Error {
    ErrorKind::DamagedMetadata
        .because("it is an older copy of this SSD, so nothing on it is used")
        .about(ssd.disk.path())
}

fn newer_than_record(ssd: &LabelledDisk) -> Error {
    ErrorKind::DamagedMetadata
        .because("it is newer than the cache's record, so the pool's disks or the state file are an older copy")
        .about(ssd.disk.path())
}

/// A journal that cannot be read might.
async fn holds_dirty(ssd: LabelledDisk, own: &CacheRecord) -> bool {
    ssd.disk.give_up_hanging_if(|| true);
    own.settings.mode == Mode::WriteBack && !inspect(ssd, own).await.is_ok_and(|journal| journal.dirty_bytes == 0)
}
