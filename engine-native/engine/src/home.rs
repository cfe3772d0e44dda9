//! Where a virtual disk's data and its record live: in a pool, or on an adopted disk or an RBD image with a state file.

use std::cell::RefCell;
use std::rc::Rc;

use hotblock_block::{Access, Device, Disk, Error, ErrorKind, Op, Platform, Result};
use hotblock_cache::Anchor;
use hotblock_format::label::{self, STATE_FILE_BYTES};
use hotblock_format::{
    AdoptedDisk, CacheOwner, CacheRecord, DirtyMap, DiskId, LARGEST_DISK_BYTES, Label, Mode, Role, SsdLabel,
    VirtualDiskId, VirtualDiskRecord,
};
use hotblock_pool::{Extents, LabelStore, Labelled, Pool};
use hotblock_rt::Semaphore;

use crate::image_home::ImageHome;
use crate::protocol::DiskRef;

pub(crate) enum Home {
    Pool { pool: Rc<Pool>, id: VirtualDiskId, extents: Rc<Extents> },
    Adopted(Box<Adopted>),
    Image(Box<ImageHome>),
}

pub(crate) struct Adopted {
    pub disk_id: DiskId,
    pub disk: Rc<Disk>,
    is_exclusive: bool,
    state: LabelStore,
    record: RefCell<VirtualDiskRecord>,
    saving: Semaphore,
}

impl Adopted {
    async fn update(&self, change: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let _turn = self.saving.acquire().await;
        let mut record = self.record.borrow().clone();
        change(&mut record);
        let label = Label { disk: self.disk_id, size_bytes: record.size_bytes, role: Role::Adopted(record.clone()) };
        self.state.write(&label).await.map(|()| drop(self.record.replace(record)))
    }
}

impl Home {
    pub fn in_pool(pool: Rc<Pool>, id: VirtualDiskId) -> Result<Self> {
        Ok(Self::Pool { extents: Rc::new(pool.extents(&pool.record(id)?)), pool, id })
    }

    /// Writes nothing to the disk itself. Without a state file, the virtual disk takes the `imported` cache.
    pub async fn adopt(
        platform: &dyn Platform,
        id: VirtualDiskId,
        name: String,
        at: &DiskRef,
        is_exclusive: bool,
        state_file: &str,
        imported: Option<Result<SsdLabel>>,
    ) -> Result<Self> {
        let disk = Labelled::claim(platform, &at.path, at.simulated).await?;
        let size_bytes = disk.size_bytes();
        if !(1..=LARGEST_DISK_BYTES).contains(&size_bytes) {
            return Err(ErrorKind::DiskTooSmall.because("an adopted disk needs 512 bytes to 4 PiB").about(&at.path));
        }
        let file = platform.open(state_file, Access::StateFile { size_bytes: STATE_FILE_BYTES }).await?;
        let (state, label) = LabelStore::load(Rc::new(Disk::new(state_file, file)), STATE_FILE_BYTES).await?;
        let record = match label.map(|label| label.role) {
            None => {
                let mut record = VirtualDiskRecord::new(id, name, size_bytes);
                if let Some(label) = imported.transpose()? {
                    record.cache = Some(imported_cache(label, &at.path, size_bytes)?);
                }
                record
            }
            Some(Role::Adopted(record)) if record.id == id => record,
            Some(_) => {
                return Err(ErrorKind::DamagedMetadata.because("it is another virtual disk's").about(state_file));
            }
        };
        if record.size_bytes != size_bytes {
            return Err(ErrorKind::DiskResized.because(format_args!(
                "{} had {} bytes when it was adopted and has {size_bytes} now; give it its old size back, or adopt it anew",
                at.path, record.size_bytes
            )));
        }
        let is_exclusive =
            is_exclusive || record.cache.as_ref().is_some_and(|cache| cache.settings.mode == Mode::WriteBack);
        let adopted = Adopted {
            disk_id: at.id,
            disk,
            is_exclusive,
            state,
            record: RefCell::new(record),
            saving: Semaphore::default(),
        };
        adopted.update(|_| ()).await?;
        Ok(Self::Adopted(Box::new(adopted)))
    }

    pub fn device(&self) -> Rc<dyn Device> {
        match self {
            Self::Pool { extents, .. } => Rc::clone(extents) as Rc<dyn Device>,
            Self::Adopted(adopted) => Rc::clone(&adopted.disk) as Rc<dyn Device>,
            Self::Image(image) => Rc::clone(&image.tenure) as Rc<dyn Device>,
        }
    }

    pub fn image(&self) -> Option<&ImageHome> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }

    pub fn is_exclusive(&self) -> bool {
        match self {
            Self::Pool { .. } => true,
            Self::Adopted(adopted) => adopted.is_exclusive,
            Self::Image(image) => image.is_exclusive,
        }
    }

    pub fn owner(&self) -> Result<CacheOwner> {
        let VirtualDiskRecord { id, name, size_bytes, .. } = self.record()?;
        let adopted = match self {
            Self::Pool { .. } | Self::Image(_) => None,
            Self::Adopted(adopted) => Some(AdoptedDisk { path: adopted.disk.path().into(), size_bytes }),
        };
        Ok(CacheOwner { virtual_disk: id, name, adopted })
    }

    pub fn record(&self) -> Result<VirtualDiskRecord> {
        match self {
            Self::Pool { pool, id, .. } => pool.record(*id),
            Self::Adopted(adopted) => Ok(adopted.record.borrow().clone()),
            Self::Image(image) => Ok(image.record()),
        }
    }

    pub async fn grow(&self, size_bytes: u64) -> Result {
        if let Self::Image(image) = self {
            return image.grow(size_bytes).await;
        }
        let Self::Pool { pool, id, extents } = self else {
            return Err(ErrorKind::NotSupported.because("an adopted disk keeps the size that it has"));
        };
        pool.grow_virtual_disk(*id, size_bytes).await?;
        pool.record(*id).map(|record| extents.follow(&record))
    }

    pub async fn set_reservations(&self, text: String) -> Result {
        if label::encoded_bytes(&text) > VirtualDiskRecord::MOST_RESERVATION_BYTES {
            return Err(ErrorKind::NotEnoughSpace.because("a virtual disk's reservations may take 48 KiB"));
        }
        match self {
            Self::Pool { pool, id, .. } => pool.set_reservations(*id, text).await,
            Self::Adopted(adopted) => adopted.update(|record| record.reservations = text).await,
            Self::Image(image) => image.update(|record| record.reservations = text).await,
        }
    }

    /// Why the hard disks do not serve, if they do not.
    pub fn error(&self) -> Option<Error> {
        match self {
            Self::Pool { pool, .. } => pool.error(),
            Self::Adopted(adopted) => adopted.disk.error(),
            Self::Image(image) => image.error(),
        }
    }

    pub fn needs_reopening(&self) -> bool {
        match self {
            Self::Pool { pool, .. } => pool.needs_reopening(),
            Self::Adopted(adopted) => adopted.disk.is_broken(),
            Self::Image(image) => image.tenure.loss().is_some(),
        }
    }
}

/// An SSD's copy of the record has no dirty maps, so with write-back anything may be dirty.
fn imported_cache(SsdLabel { owner, mut cache, .. }: SsdLabel, path: &str, size_bytes: u64) -> Result<CacheRecord> {
    if owner.adopted.as_ref().is_none_or(|disk| disk.size_bytes != size_bytes) {
        let detail =
            format!("{path} is not the size of the disk that the cache of {} served; choose that disk", owner.name);
        return Err(ErrorKind::DiskResized.because(detail));
    }
    let trusted = cache.groups.iter_mut().filter(|group| group.sides.iter().flatten().any(|side| side.trusted));
    trusted
        .filter(|_| cache.settings.mode == Mode::WriteBack)
        .for_each(|group| group.dirty = DirtyMap::full(size_bytes));
    Ok(cache)
}

impl Anchor for Home {
    fn save(&self, cache: Option<CacheRecord>) -> Op<'_> {
        Op::new(async move {
            match self {
                Self::Pool { pool, id, .. } => pool.set_cache(*id, cache).await,
                Self::Adopted(adopted) => adopted.update(|record| record.cache = cache).await,
                Self::Image(image) => image.update(|record| record.cache = cache).await,
            }
        })
    }
}
