//! A pool's state file. Labels cannot tell that they are stale when all the newer ones are away; this can.

use std::cell::Cell;
use std::rc::Rc;

use hotblock_block::{Access, Disk, Platform, Result};
use hotblock_format::label::STATE_FILE_BYTES;
use hotblock_format::{DiskId, Label, PoolId, Role, Witness};

use crate::LabelStore;

/// More revisions than a pool can go through before its witness hears of it.
const REVISION_LEAP: u64 = 1 << 32;

pub struct WitnessFile {
    store: Option<LabelStore>,
    witness: Cell<Witness>,
}

impl WitnessFile {
    /// Without a `path` it remembers nothing.
    pub async fn open(platform: &dyn Platform, pool: PoolId, path: Option<&str>) -> Result<Self> {
        let blank = Witness { pool, least_revision: 0, reserved_revision: 0 };
        let Some(path) = path else { return Ok(Self { store: None, witness: Cell::new(blank) }) };
        let file = platform.open(path, Access::StateFile { size_bytes: STATE_FILE_BYTES }).await?;
        let (store, label) = LabelStore::load(Rc::new(Disk::new(path, file)), STATE_FILE_BYTES).await?;
        let witness = match label.map(|label| label.role) {
            Some(Role::Witness(witness)) if witness.pool == pool => witness,
            _ => blank,
        };
        Ok(Self { store: Some(store), witness: Cell::new(witness) })
    }

    pub(crate) fn least_revision(&self) -> u64 {
        self.witness.get().least_revision
    }

    /// A revision beyond any that the disks which are away can have.
    pub(crate) async fn reserve_beyond(&self, revision: u64) -> Result<u64> {
        let reserved_revision = revision.max(self.witness.get().reserved_revision) + REVISION_LEAP;
        self.save(Witness { reserved_revision, ..self.witness.get() }).await.map(|()| reserved_revision)
    }

    pub(crate) async fn require(&self, least_revision: u64) -> Result {
        self.save(Witness { least_revision, ..self.witness.get() }).await
    }

    async fn save(&self, witness: Witness) -> Result {
        self.witness.set(witness);
        let label = Label { disk: DiskId(witness.pool.0), size_bytes: STATE_FILE_BYTES, role: Role::Witness(witness) };
        match &self.store {
            Some(store) => store.write(&label).await,
            None => Ok(()),
        }
    }
}
