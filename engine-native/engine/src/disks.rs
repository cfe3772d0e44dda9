//! Commands on single disks.

use std::rc::Rc;

use hotblock_block::{Access, Buffer, Device, Disk, ErrorKind, KIB, PAGE_BYTES, Result, align_down};
use hotblock_cache::JournalSummary;
use hotblock_format::label::{self, STATE_FILE_BYTES};
use hotblock_format::{DiskId, Fingerprint, Label, Role, signatures};
use hotblock_label::{DiskContent, LabelStore, LabelledDisk};
use hotblock_rt::join_all;
use uuid::Uuid;

use crate::Engine;
use crate::adopted::likeness;
use crate::protocol::{Comparison, Content, DirtyRange, DiskRef, Inspection, JournalState, Probe};

/// A hard disk takes about a second over as many places.
const MIDDLE_PARTS: u64 = 128;
const MIDDLE_SAMPLE_BYTES: u64 = 16 * KIB;
const MIDDLE_READS_AT_ONCE: usize = 32;

fn content(label: Label) -> Content {
    let disk_id = label.disk;
    match label.role {
        Role::Free => Content::Free { disk_id },
        Role::Pool(pool) => Content::PoolMember { disk_id, owner: pool.id, owner_name: pool.name },
        Role::Cache(cache) => {
            Content::CacheMember { disk_id, owner: cache.owner.virtual_disk, owner_name: cache.owner.name }
        }
        Role::Shared(shared) => {
            Content::SharedMember { disk_id, owner: shared.cache.id, owner_name: shared.cache.name }
        }
        Role::Adopted(_) | Role::Image(_) | Role::Witness(_) => {
            Content::Foreign { description: "a Hotblock state file".into() }
        }
    }
}

/// The pool, virtual disk or shared cache that a disk's label gives it to.
pub(crate) fn owner(found: &DiskContent) -> Option<Uuid> {
    match found {
        DiskContent::Label(label) => match &label.role {
            Role::Pool(pool) => Some(pool.id.0),
            Role::Cache(cache) => Some(cache.owner.virtual_disk.0),
            Role::Shared(shared) => Some(shared.cache.id.0),
            Role::Free | Role::Adopted(_) | Role::Image(_) | Role::Witness(_) => None,
        },
        DiskContent::Blank | DiskContent::Foreign(_) => None,
    }
}

impl Engine {
    pub(crate) async fn claim(&self, disk: &DiskRef) -> Result<(LabelledDisk, DiskContent)> {
        let claimed = LabelledDisk::claim(&*self.platform, &disk.path, disk.simulated).await?;
        claimed.is_ssd.set(disk.ssd);
        if disk.hosted {
            Ok(LabelledDisk::of_hosts(disk.id, claimed))
        } else {
            LabelledDisk::examine(disk.id, claimed).await
        }
    }

    pub(crate) async fn probe(&self, path: &str) -> Result<Probe> {
        let raw = self.platform.open(path, Access::Look).await?;
        let (sector_bytes, busy) = (raw.sector_bytes as u32, raw.busy);
        let disk = Rc::new(Disk::new(path, raw));
        let examined = LabelledDisk::examine(DiskId(Uuid::nil()), Rc::clone(&disk)).await;
        let has_blank_ends = matches!(examined, Ok((_, DiskContent::Blank)));
        let content = match examined {
            Ok((_, DiskContent::Blank)) => disk.impatiently(self.probe_middle(&disk)).await?,
            Ok((_, DiskContent::Foreign(description))) => Content::Foreign { description: description.into() },
            Ok((_, DiskContent::Label(label))) => content(*label),
            Err(error) if matches!(error.kind, ErrorKind::UnknownFormat | ErrorKind::DamagedMetadata) => {
                Content::UnknownFormat { description: error.to_string() }
            }
            Err(error) => return Err(error),
        };
        Ok(Probe { size_bytes: disk.size_bytes(), sector_bytes, busy, has_blank_ends, content })
    }

    /// For a disk whose ends are blank.
    async fn probe_middle(&self, disk: &Disk) -> Result<Content> {
        let size_bytes = disk.size_bytes();
        let spread = (1..MIDDLE_PARTS).map(|part| size_bytes / MIDDLE_PARTS * part);
        let offsets: Vec<_> = spread.chain(self.platform.file_facts(disk.path()).await.data_offsets).collect();
        let has_data = async |offset: &u64| {
            let start = align_down(*offset, PAGE_BYTES).min(size_bytes);
            let mut bytes = Buffer::zeroed(MIDDLE_SAMPLE_BYTES.min(size_bytes - start) as usize);
            disk.read(start, &mut bytes).await.map(|()| signatures::has_data(&bytes))
        };
        for some in offsets.chunks(MIDDLE_READS_AT_ONCE) {
            // A bad sector is no reason to refuse a disk.
            if join_all(some.iter().map(has_data)).await.into_iter().flatten().any(|found| found) {
                return Ok(Content::Foreign { description: signatures::UNKNOWN_DATA.into() });
            }
        }
        let description = format!("no data at its ends or at {} places between", MIDDLE_PARTS - 1);
        disk.error().filter(|_| disk.is_broken()).map_or(Ok(Content::Blank { description }), Err)
    }

    pub(crate) async fn compare(
        &self,
        path: &str,
        hardware_id: Option<String>,
        print: &Fingerprint,
    ) -> Result<Comparison> {
        let disk = Disk::new(path, self.platform.open(path, Access::Look).await?);
        let identity = likeness::identity(&*self.platform, path, hardware_id).await;
        disk.impatiently(likeness::compare(&disk, identity.as_deref(), print)).await
    }

    pub(crate) async fn inspect(&self, path: &str, with_journal: bool) -> Result<Inspection> {
        let raw = self.platform.open(path, Access::Look).await?;
        let (busy, disk) = (raw.busy, Rc::new(Disk::new(path, raw)));
        let mut inspection = Inspection {
            size_bytes: disk.size_bytes(),
            busy,
            format_version: label::VERSION,
            label: None,
            dirty_ranges: Vec::new(),
            journal: None,
            journal_error: None,
            slice_bytes: Vec::new(),
            tenants: Vec::new(),
        };
        if disk.size_bytes() == STATE_FILE_BYTES {
            inspection.label = LabelStore::load(disk, STATE_FILE_BYTES).await?.1;
        } else if let (mut ssd, DiskContent::Label(label)) = LabelledDisk::examine(DiskId(Uuid::nil()), disk).await? {
            ssd.id = label.disk;
            if let Role::Shared(shared) = &label.role {
                for (bytes, label) in hotblock_shared::look_into(&*self.platform, &ssd, shared).await {
                    inspection.slice_bytes.push(bytes);
                    inspection.tenants.extend(label);
                }
            }
            if let (Role::Cache(own), true) = (&label.role, with_journal) {
                match hotblock_cache::inspect(ssd, &own.cache).await {
                    Ok(JournalSummary { log_bytes, ring_bytes, cached_bytes, dirty_bytes, marked_bytes }) => {
                        inspection.journal =
                            Some(JournalState { log_bytes, ring_bytes, cached_bytes, dirty_bytes, marked_bytes });
                    }
                    Err(error) => inspection.journal_error = Some(error.to_string()),
                }
            }
            inspection.label = Some(*label);
        }
        let records: Vec<_> = match inspection.label.as_ref().map(|label| &label.role) {
            Some(Role::Pool(catalog)) => catalog.virtual_disks.iter().map(|record| &**record).collect(),
            Some(Role::Adopted(record)) => vec![record],
            _ => Vec::new(),
        };
        for record in records {
            let ranges = record.cache.iter().flat_map(|cache| &cache.groups).flat_map(|group| group.dirty.ranges());
            inspection.dirty_ranges.extend(ranges.filter(|range| range.start < record.size_bytes).map(|range| {
                DirtyRange {
                    virtual_disk: record.id,
                    offset_bytes: range.start,
                    length_bytes: range.end.min(record.size_bytes) - range.start,
                }
            }));
        }
        Ok(inspection)
    }

    pub(crate) async fn release_disk(&self, path: &str, from: Uuid) -> Result {
        let (mut disk, found) = self
            .claim(&DiskRef { id: DiskId(Uuid::nil()), path: path.into(), simulated: false, hosted: false, ssd: false })
            .await?;
        match &found {
            DiskContent::Label(label) if owner(&found) == Some(from) => {
                disk.id = label.disk;
                disk.write(Role::Free).await
            }
            _ => Ok(()),
        }
    }
}
