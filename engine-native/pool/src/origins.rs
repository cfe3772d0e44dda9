//! The snapshots that clones began as, which stay readable while they have a clone.

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::Origin;

use crate::Pool;

fn gone() -> Error {
    ErrorKind::Offline.because("the snapshot has been deleted")
}

impl Pool {
    pub fn origin_bytes(&self, origin: Origin) -> Result<u64> {
        let catalog = self.catalog();
        let history = catalog.records().find(|record| record.map == origin.map).and_then(|it| it.history.as_ref());
        let snapshot = history.and_then(|history| history.snapshots.iter().find(|it| it.era == origin.era));
        snapshot.map(|snapshot| snapshot.size_bytes).ok_or_else(gone)
    }

    pub async fn read_origin(&self, origin: Origin, offset: u64, into: &mut [u8]) -> Result {
        let history = self.histories.get(origin.map).ok_or_else(gone)?;
        history.home.store.pace.note_host();
        history.read(Some(origin.era), offset, into).await
    }
}
