//! Where a virtual disk's data and its record live: in a pool, or on an adopted disk or an RBD image with a state file.

use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, Op, Result};
use hotblock_cache::Anchor;
use hotblock_format::{AdoptedDisk, CacheOwner, CacheRecord, StateCopy, VirtualDiskId, VirtualDiskRecord, label};
use hotblock_pool::{Extents, Pool};

use crate::adopted::Adopted;
use crate::image_home::ImageHome;
use crate::state_file::Patience;

pub(crate) enum Home {
    Pool { pool: Rc<Pool>, id: VirtualDiskId, extents: Rc<Extents> },
    Adopted(Rc<Adopted>),
    Image(Box<ImageHome>),
}

impl Home {
    pub fn in_pool(pool: Rc<Pool>, id: VirtualDiskId) -> Result<Self> {
        Ok(Self::Pool { extents: Rc::new(pool.extents(&pool.record(id)?)), pool, id })
    }

    pub fn device(&self) -> Rc<dyn Device> {
        match self {
            Self::Pool { extents, .. } => Rc::clone(extents) as Rc<dyn Device>,
            Self::Adopted(adopted) => Rc::clone(adopted) as Rc<dyn Device>,
            Self::Image(image) => Rc::clone(&image.tenure) as Rc<dyn Device>,
        }
    }

    pub fn image(&self) -> Option<&ImageHome> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }

    pub fn adopted(&self) -> Option<&Rc<Adopted>> {
        if let Self::Adopted(adopted) = self { Some(adopted) } else { None }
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
            Self::Adopted(adopted) => Ok(adopted.record()),
            Self::Image(image) => Ok(image.record()),
        }
    }

    pub async fn grow(&self, size_bytes: u64) -> Result {
        match self {
            Self::Pool { pool, id, extents } => {
                pool.grow_virtual_disk(*id, size_bytes).await?;
                pool.record(*id).map(|record| extents.follow(&record))
            }
            Self::Adopted(adopted) => adopted.grow(size_bytes).await,
            Self::Image(image) => image.grow(size_bytes).await,
        }
    }

    pub async fn set_reservations(&self, text: String) -> Result {
        if label::encoded_bytes(&text) > VirtualDiskRecord::MOST_RESERVATION_BYTES {
            return Err(ErrorKind::NotEnoughSpace.because("a virtual disk's reservations may take 48 KiB"));
        }
        match self {
            Self::Pool { pool, id, .. } => pool.set_reservations(*id, text).await,
            Self::Adopted(adopted) => adopted.update(Patience::Long, |record| record.reservations = text).await,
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

impl Anchor for Home {
    fn save(&self, cache: Option<CacheRecord>) -> Op<'_> {
        Op::new(async move {
            match self {
                Self::Pool { pool, id, .. } => pool.set_cache(*id, cache).await,
                Self::Adopted(adopted) => adopted.save_cache(cache).await,
                Self::Image(image) => image.update(|record| record.cache = cache).await,
            }
        })
    }

    fn copy(&self) -> Option<StateCopy> {
        self.adopted().map(|adopted| adopted.copy())
    }

    fn is_apart(&self) -> bool {
        self.adopted().is_some()
    }
}
