//! A virtual disk that is served in place. A state file stands in for the label, and a fingerprint for its identity.
//!
//! Hosts are served on when the state file cannot be written: whichever record it then holds, that one has every dirty
//! region that `record` has, unless `is_in_doubt`.

pub(crate) mod likeness;
mod opening;
mod samples;
mod serving;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotblock_block::{Device, Disk, ErrorKind, Result, SECTOR_BYTES};
use hotblock_format::{Adoption, CacheRecord, DiskId, Fingerprint, Label, Role, StateCopy, VirtualDiskRecord};
use hotblock_rt::{Permit, Semaphore, Tasks};

use self::serving::WriteTracker;
use crate::state_file::{StateFile, Timeout};

pub(crate) struct Adopted {
    pub disk_id: DiskId,
    pub disk: Rc<Disk>,
    pub is_exclusive: bool,
    /// The disk may be larger.
    size_bytes: Cell<u64>,
    state: Rc<StateFile>,
    record: RefCell<VirtualDiskRecord>,
    saving: Semaphore,
    /// The last write of the state file failed.
    is_behind: Cell<bool>,
    /// A write that failed may have left a cache with other SSDs or settings there.
    is_in_doubt: Cell<bool>,
    tracker: WriteTracker,
    tasks: Rc<Tasks>,
}

impl Adopted {
    pub fn record(&self) -> VirtualDiskRecord {
        self.record.borrow().clone()
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind.get()
    }

    pub fn cache_is_void(&self) -> bool {
        self.adoption().cache_is_void
    }

    /// For when the cache, if there is one, has durably dropped its clean entries.
    pub async fn trust_cache(&self) {
        if self.cache_is_void() {
            // A failure costs one more cold start.
            let _ = self.update_adoption(|adoption| adoption.cache_is_void = false).await;
        }
    }

    /// For its SSDs' labels.
    pub fn copy(&self) -> StateCopy {
        StateCopy {
            size_bytes: self.size_bytes(),
            adoption: Adoption { fingerprint: self.fingerprint(), ..self.adoption() },
            reservations: self.record.borrow().reservations.clone(),
            limits: self.record.borrow().limits,
            is_ahead: self.is_behind(),
        }
    }

    /// Follows hosts' writes from now on. It calls `changed` when [`Adopted::copy`] has.
    pub fn start(self: &Rc<Self>, changed: impl AsyncFn() + 'static) {
        let adopted = Rc::clone(self);
        self.tasks.spawn(async move { adopted.tend(changed).await });
    }

    /// Ends that, and brings the fingerprint up to date in memory.
    pub async fn stop(&self) {
        self.tracker.roused.notify();
        self.tasks.stop().await;
        let _ = self.sample(true).await;
    }

    /// Nothing may be written after this. A failure is no worse than a crash.
    pub async fn close(&self) {
        if self.sample(true).await.is_ok() {
            let _ = self.update_adoption(|adoption| adoption.fingerprint.is_open = false).await;
        }
    }

    pub async fn grow(&self, size_bytes: u64) -> Result {
        if !(self.size_bytes()..=self.disk.size_bytes()).contains(&size_bytes)
            || !size_bytes.is_multiple_of(SECTOR_BYTES)
        {
            return Err(ErrorKind::InvalidRequest.because(format_args!(
                "an adopted virtual disk can grow, in whole sectors, to the {} bytes that its disk had when it was opened",
                self.disk.size_bytes()
            )));
        }
        self.update(Timeout::Long, |record| record.size_bytes = size_bytes).await?;
        self.size_bytes.set(size_bytes);
        Ok(())
    }

    /// Succeeds without the state file if all that changes is that regions are no longer dirty.
    pub async fn save_cache(&self, cache: Option<CacheRecord>) -> Result {
        let turn = self.saving.acquire().await;
        let old = self.record();
        // The SSDs suit the old generation and the new alike.
        let shape = |cache: &Option<CacheRecord>| {
            cache.clone().map(|cache| CacheRecord { generation: 0, ..cache.without_dirty_maps() })
        };
        if old.cache == cache && !self.is_in_doubt.get() {
            return Ok(());
        }
        let is_reshaped = self.is_in_doubt.get() || shape(&old.cache) != shape(&cache);
        let timeout = if is_reshaped { Timeout::Long } else { Timeout::Brief };
        let Err(error) = self.store(&turn, VirtualDiskRecord { cache: cache.clone(), ..old }, timeout).await else {
            return Ok(());
        };
        self.is_in_doubt.set(is_reshaped);
        let mut has_all = !is_reshaped;
        if let (Some(assured), Some(wanted), false) = (&mut self.record.borrow_mut().cache, cache, is_reshaped) {
            has_all = assured.generation == wanted.generation;
            for (assured, wanted) in assured.groups.iter_mut().zip(wanted.groups) {
                assured.dirty = assured.dirty.common(wanted.dirty);
                has_all &= assured.dirty.ranges() == wanted.dirty.ranges();
            }
        }
        if has_all { Ok(()) } else { Err(error) }
    }

    pub async fn update(&self, timeout: Timeout, change: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        let turn = self.saving.acquire().await;
        let mut record = self.record();
        change(&mut record);
        self.store(&turn, record, timeout).await
    }

    async fn update_adoption(&self, change: impl FnOnce(&mut Adoption)) -> Result {
        self.update(Timeout::Brief, |record| change(record.adoption.get_or_insert_default())).await
    }

    /// Writes the record, with the samples as they are now.
    async fn store(&self, _turn: &Permit<'_>, mut record: VirtualDiskRecord, timeout: Timeout) -> Result {
        let (adoption, stored_pages) = (record.adoption.get_or_insert_default(), &self.tracker.stored_pages);
        adoption.revision += 1;
        adoption.fingerprint.samples = self.tracker.samples.borrow().known();
        let pages: Vec<_> = adoption.fingerprint.samples.iter().map(|sample| sample.page).collect();
        // Nobody waits for these while it is behind, and the write that ends that replaces them.
        stored_pages.borrow_mut().retain(|_| !self.is_behind());
        stored_pages.borrow_mut().extend(&pages);
        let label = Label { disk: self.disk_id, size_bytes: record.size_bytes, role: Role::Adopted(record.clone()) };
        let written = self.state.write(label, timeout).await;
        self.is_behind.set(written.is_err());
        self.tracker.roused.notify();
        written?;
        stored_pages.replace(pages);
        self.record.replace(record);
        self.is_in_doubt.set(false);
        Ok(())
    }

    fn adoption(&self) -> Adoption {
        self.record.borrow().adoption.clone().unwrap_or_default()
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint { samples: self.tracker.samples.borrow().known(), ..self.adoption().fingerprint }
    }
}
