//! A virtual disk on a Ceph RBD image. As with an adopted disk, a state file stands in for the label.

use std::cell::RefCell;
use std::rc::Rc;

use hotblock_block::{Device, Error, ErrorKind, ImageName, Platform, Result, SECTOR_BYTES, align_down};
use hotblock_format::{
    Custody, DiskId, ImageRecord, LARGEST_DISK_BYTES, Label, Role, VirtualDiskId, VirtualDiskRecord,
};
use hotblock_rbd::{Claim, Claimant, Ownership, in_time};
use hotblock_rt::Semaphore;

use crate::protocol::{ImageClaim, ImageRef};
use crate::state_file::{StateFile, Timeout};

pub(crate) struct RbdStore {
    pub ownership: Rc<Ownership>,
    pub is_exclusive: bool,
    name: ImageName,
    state: State,
}

struct State {
    file: Rc<StateFile>,
    record: RefCell<ImageRecord>,
    saving: Semaphore,
}

impl State {
    async fn load(platform: &Rc<dyn Platform>, path: &str, id: VirtualDiskId, name: String) -> Result<Self> {
        let (file, role) = StateFile::load(platform, path).await?;
        let record = match role {
            None => ImageRecord {
                virtual_disk: VirtualDiskRecord::new(id, name, SECTOR_BYTES),
                custody: Custody::default(),
            },
            Some(Role::Image(record)) if record.virtual_disk.id == id => record,
            Some(_) => return Err(ErrorKind::DamagedMetadata.because("it is another virtual disk's").about(path)),
        };
        Ok(Self { file, record: RefCell::new(record), saving: Semaphore::default() })
    }

    async fn update(&self, change: impl FnOnce(&mut ImageRecord)) -> Result {
        let _turn = self.saving.acquire().await;
        let mut record = self.record.borrow().clone();
        change(&mut record);
        let VirtualDiskRecord { id, size_bytes, .. } = record.virtual_disk;
        let label = Label { disk: DiskId(id.0), size_bytes, role: Role::Image(record.clone()) };
        self.file.write(label, Timeout::Long).await.map(|()| drop(self.record.replace(record)))
    }
}

fn check_size(old_bytes: u64, new_bytes: u64) -> Result {
    if !(SECTOR_BYTES..=LARGEST_DISK_BYTES).contains(&new_bytes) || !new_bytes.is_multiple_of(SECTOR_BYTES) {
        Err(ErrorKind::InvalidRequest.because("a virtual disk has 512 bytes to 4 PiB, in whole sectors"))
    } else if new_bytes < old_bytes {
        Err(ErrorKind::DiskResized.because(format_args!(
            "it had {old_bytes} bytes and has {new_bytes} bytes now; give it its old size back, or make the virtual disk anew"
        )))
    } else {
        Ok(())
    }
}

impl RbdStore {
    /// Returns as the image's owner, with a lease. The caller ends that with [`RbdStore::close`].
    pub async fn open(platform: &Rc<dyn Platform>, id: VirtualDiskId, at: ImageRef) -> Result<Self> {
        let state = State::load(platform, &at.state_file, id, at.name.clone()).await?;
        let name = ImageName { config: at.config, user: at.user, pool: at.pool, image: at.image };
        let claim = match at.claim {
            ImageClaim::Resume => Claim::Resume,
            ImageClaim::Take => Claim::Take,
            ImageClaim::TakeOver => Claim::TakeOver,
        };
        let claimed = async {
            let ImageRecord { virtual_disk, custody } = state.record.borrow().clone();
            claim.check(&custody)?;
            let image = in_time(platform.open_image(name.clone())).await?;
            let size_bytes = align_down(image.size_bytes(), SECTOR_BYTES);
            check_size(virtual_disk.size_bytes, size_bytes)?;
            let save = async |custody| {
                state.update(|record| (record.custody, record.virtual_disk.size_bytes) = (custody, size_bytes)).await
            };
            Claimant { platform: Rc::clone(platform), image, virtual_disk: &at.name, custody }.claim(claim, save).await
        };
        let ownership = claimed.await.map_err(|error| error.about(&name))?;
        Ok(Self { ownership, is_exclusive: at.exclusive, name, state })
    }

    pub fn record(&self) -> VirtualDiskRecord {
        self.state.record.borrow().virtual_disk.clone()
    }

    pub fn cache_is_void(&self) -> bool {
        self.state.record.borrow().custody.cache_is_void
    }

    /// For when the cache, if there is one, has durably started empty.
    pub async fn trust_cache(&self) {
        // A failure costs one more cold start.
        let _ = self.state.update(|record| record.custody.cache_is_void = false).await;
    }

    pub async fn update(&self, change: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        self.state.update(|record| change(&mut record.virtual_disk)).await
    }

    pub async fn grow(&self, size_bytes: u64) -> Result {
        check_size(self.ownership.size_bytes(), size_bytes)?;
        let save = async || self.state.update(|record| record.virtual_disk.size_bytes = size_bytes).await;
        self.ownership.grow(size_bytes, save).await.map_err(|error| error.about(&self.name))
    }

    pub fn error(&self) -> Option<Error> {
        self.ownership.error().map(|error| error.about(&self.name))
    }

    pub async fn close(&self) {
        if let Some(loss) = self.ownership.loss() {
            let note =
                |record: &mut ImageRecord| (record.custody.loss, record.custody.cache_is_void) = (Some(loss), true);
            // Without the note, the lock and the stamp still show any other owner, and void the cache.
            let _ = self.state.update(note).await;
        }
        self.ownership.close().await;
    }
}
