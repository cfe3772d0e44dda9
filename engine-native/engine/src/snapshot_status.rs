//! Describes snapshots and clones.

use std::time::Duration;

use hotblock_block::Result;
use hotblock_format::{Catalog, Origin, SnapshotState, VirtualDiskId, VirtualDiskRecord};
use hotblock_pool::Pool;

use crate::protocol::{CloneOrigin, HistorySummary, SnapshotStatus};

const MEASURE_FOR: Duration = Duration::from_millis(300);

pub(crate) async fn list(pool: &Pool, id: VirtualDiskId, measure: bool) -> Result<Vec<SnapshotStatus>> {
    let unique_bytes = pool.measure_snapshots(id, if measure { MEASURE_FOR } else { Duration::ZERO }).await?;
    let (record, catalog) = (pool.record(id)?, pool.catalog());
    let Some(history) = &record.history else { return Ok(Vec::new()) };
    let origins =
        catalog.records().filter_map(|clone| Some((clone.origin().filter(|it| it.map == record.map)?.era, clone)));
    let clones: Vec<_> = origins.collect();
    let statuses = history.ready().map(|snapshot| {
        let own: Vec<_> = clones.iter().filter(|(era, _)| *era == snapshot.era).map(|(_, clone)| clone).collect();
        let is_live = |clone: &&&&VirtualDiskRecord| !catalog.is_retired(clone.map);
        SnapshotStatus {
            id: snapshot.id,
            name: snapshot.name.clone(),
            kind: snapshot.kind.clone(),
            created_at: snapshot.created_at,
            size_bytes: snapshot.size_bytes,
            locked_until: Some(snapshot.locked_until).filter(|until| *until > 0),
            unique_bytes: if own.is_empty() { unique_bytes(snapshot.era) } else { 0 },
            is_pending: snapshot.era >= history.settled_era,
            has_loss: snapshot.has_loss,
            clones: own.iter().filter(is_live).map(|clone| clone.id).collect(),
        }
    });
    Ok(statuses.collect())
}

fn describe(catalog: &Catalog, origin: Origin) -> Option<CloneOrigin> {
    let record = catalog.record(origin.map)?;
    let history = record.history.as_ref()?;
    let snapshot = history.snapshots.iter().find(|snapshot| snapshot.era == origin.era)?;
    let further = history.origin.and_then(|origin| describe(catalog, origin));
    Some(CloneOrigin {
        virtual_disk: record.id,
        virtual_disk_name: record.name.clone(),
        snapshot: snapshot.id,
        snapshot_name: snapshot.name.clone(),
        is_deleted: snapshot.state == SnapshotState::Deleted,
        is_pending: snapshot.era >= history.settled_era || further.as_ref().is_some_and(|it| it.is_pending),
        has_loss: snapshot.has_loss || further.is_some_and(|it| it.has_loss),
    })
}

pub(crate) fn summary(pool: &Pool, record: &VirtualDiskRecord) -> Option<HistorySummary> {
    let (history, usage) = (record.history.as_ref()?, pool.history_usage(record.id));
    Some(HistorySummary {
        snapshots: history.ready().count(),
        snapshot_bytes: usage.snapshots,
        reserved_bytes: usage.owed,
        locked_until: history.ready().map(|snapshot| snapshot.locked_until).max().filter(|until| *until > 0),
        clone_of: history.origin.and_then(|origin| describe(&pool.catalog(), origin)),
    })
}
