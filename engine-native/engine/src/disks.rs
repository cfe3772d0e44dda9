//! Commands on single disks.

use std::rc::Rc;

use hotblock_block::{Access, Device, Disk, ErrorKind, Result};
use hotblock_format::{DiskId, Label, Role};
use hotblock_pool::{Found, Labelled};
use uuid::Uuid;

use crate::Engine;
use crate::protocol::{Content, DiskRef, Probe};

fn content(label: Label) -> Content {
    let disk_id = label.disk;
    match label.role {
        Role::Free => Content::Free { disk_id },
        Role::Pool(pool) => Content::PoolMember { disk_id, owner: pool.id, owner_name: pool.name },
        Role::Cache(cache) => {
            Content::CacheMember { disk_id, owner: cache.virtual_disk, owner_name: cache.virtual_disk_name }
        }
        Role::Adopted(_) => Content::Foreign { description: "a Hotblock state file".into() },
    }
}

/// The pool or the virtual disk that a disk's label gives it to.
pub(crate) fn owner(found: &Found) -> Option<Uuid> {
    match found {
        Found::Label(label) => match &label.role {
            Role::Pool(pool) => Some(pool.id.0),
            Role::Cache(cache) => Some(cache.virtual_disk.0),
            Role::Free | Role::Adopted(_) => None,
        },
        Found::Blank | Found::Foreign(_) => None,
    }
}

impl Engine {
    pub(crate) async fn claim(&self, disk: &DiskRef) -> Result<(Labelled, Found)> {
        Labelled::examine(disk.id, Labelled::claim(&*self.platform, &disk.path, disk.simulated).await?).await
    }

    pub(crate) async fn probe(&self, path: &str) -> Result<Probe> {
        let raw = self.platform.open(path, Access::Look).await?;
        let (sector_bytes, busy) = (raw.sector_bytes as u32, raw.busy);
        let disk = Rc::new(Disk::new(path, raw));
        let content = match Labelled::examine(DiskId(Uuid::nil()), Rc::clone(&disk)).await {
            Ok((_, Found::Blank)) => Content::Blank,
            Ok((_, Found::Foreign(description))) => Content::Foreign { description: description.into() },
            Ok((_, Found::Label(label))) => content(*label),
            Err(error) if matches!(error.kind, ErrorKind::UnknownFormat | ErrorKind::DamagedMetadata) => {
                Content::UnknownFormat { description: error.to_string() }
            }
            Err(error) => return Err(error),
        };
        Ok(Probe { size_bytes: disk.size_bytes(), sector_bytes, busy, content })
    }

    pub(crate) async fn release_disk(&self, path: &str, from: Uuid) -> Result {
        let (mut disk, found) =
            self.claim(&DiskRef { id: DiskId(Uuid::nil()), path: path.into(), simulated: false }).await?;
        match &found {
            Found::Label(label) if owner(&found) == Some(from) => {
                disk.id = label.disk;
                disk.write(Role::Free).await
            }
            _ => Ok(()),
        }
    }
}
