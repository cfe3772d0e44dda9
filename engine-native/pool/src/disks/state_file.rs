//! A pool's state file. Labels cannot tell that they are old when all the newer ones are away; this can.
//!
//! It is written in the background, and nothing waits long for it: a data folder that fails must not stop the hosts.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Access, Disk, Platform, Result};
use hotblock_format::label::STATE_FILE_BYTES;
use hotblock_format::{DiskId, Label, PoolId, Role, Witness};
use hotblock_label::LabelStore;
use hotblock_rt::{Signal, now};

/// More revisions than a pool can go through before its state file hears of it.
const REVISION_LEAP: u64 = 1 << 32;
const TIMEOUT: Duration = Duration::from_secs(2);

pub struct PoolStateFile {
    store: Option<LabelStore>,
    witness: Cell<Witness>,
    /// When the write that is under way began.
    writing_since: Cell<Option<Duration>>,
    written: Signal,
}

impl PoolStateFile {
    /// Without a `path` it remembers nothing.
    pub async fn open(platform: &dyn Platform, pool: PoolId, path: Option<&str>) -> Result<Rc<Self>> {
        let blank = Witness { pool, least_revision: 0, reserved_revision: 0 };
        let (mut store, mut witness) = (None, blank);
        if let Some(path) = path {
            let file = platform.open(path, Access::StateFile { size_bytes: STATE_FILE_BYTES }).await?;
            let (loaded, label) = LabelStore::load(Rc::new(Disk::new(path, file)), STATE_FILE_BYTES).await?;
            store = Some(loaded);
            witness = match label.map(|label| label.role) {
                Some(Role::Witness(witness)) if witness.pool == pool => witness,
                _ => blank,
            };
        }
        Ok(Rc::new(Self {
            store,
            witness: Cell::new(witness),
            writing_since: Cell::new(None),
            written: Signal::default(),
        }))
    }

    pub(crate) fn least_revision(&self) -> u64 {
        self.witness.get().least_revision
    }

    /// A revision beyond any that the disks which are away can have.
    pub(crate) async fn reserve_beyond(&self, revision: u64) -> Result<u64> {
        let reserved_revision =
            revision.max(self.witness.get().reserved_revision).max(self.least_revision()) + REVISION_LEAP;
        self.witness.update(|witness| Witness { reserved_revision, ..witness });
        self.write().await.map(|()| reserved_revision)
    }

    pub(crate) fn require(self: &Rc<Self>, least_revision: u64) {
        if least_revision <= self.least_revision() {
            return;
        }
        self.witness.update(|witness| Witness { least_revision, ..witness });
        if self.writing_since.get().is_some() {
            return;
        }
        self.writing_since.set(Some(now()));
        let this = Rc::clone(self);
        hotblock_rt::spawn(async move {
            let mut stored = None;
            while stored.replace(this.witness.get()) != Some(this.witness.get()) {
                this.writing_since.set(Some(now()));
                // The labels alone still tell, unless they are all away.
                let _ = this.write().await;
            }
            this.writing_since.set(None);
            this.written.notify();
        });
    }

    /// Waits until the file is up to date, unless it hangs.
    pub(crate) async fn catch_up(&self) {
        if self.writing_since.get().is_some_and(|since| now() - since < TIMEOUT) {
            self.written.until_or_after(TIMEOUT, || self.writing_since.get().is_none()).await;
        }
    }

    async fn write(&self) -> Result {
        let witness = self.witness.get();
        let label = Label { disk: DiskId(witness.pool.0), size_bytes: STATE_FILE_BYTES, role: Role::Witness(witness) };
        match &self.store {
            Some(store) => store.write(&label).await,
            None => Ok(()),
        }
    }
}
