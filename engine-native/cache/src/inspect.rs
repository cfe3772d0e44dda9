//! Reads one SSD's journal without changing it.

use std::cell::RefCell;
use std::rc::Rc;

use hotblock_block::{Device, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::journal::Ring;
use hotblock_format::{CacheRecord, LARGEST_DISK_BYTES, SsdLayout};
use hotblock_policy::Policy;
use hotblock_pool::Labelled;

use crate::group::Group;
use crate::journal::Journal;
use crate::replay::Replay;
use crate::{Counters, Progress, Ssd};

pub struct JournalSummary {
    pub log_bytes: u64,
    pub ring_bytes: u64,
    /// What this SSD would serve after a start, dirty data included.
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
    /// Of the virtual disk. A clean stop leaves nothing marked.
    pub marked_bytes: u64,
}

pub async fn inspect(ssd: Labelled, cache: &CacheRecord) -> Result<JournalSummary> {
    let ssd = Ssd { id: ssd.id, size_bytes: ssd.disk.size_bytes(), disk: Ok(Rc::new(ssd)) };
    let places = cache
        .groups
        .iter()
        .map(|group| (group, group.sides.map(|side| side.filter(|side| side.disk == ssd.id).map(|_| ssd.clone()))));
    let found =
        places.into_iter().find(|(group, ssds)| ssds.iter().any(Option::is_some) && group.ssd_bytes <= ssd.size_bytes);
    let (record, ssds) = found.ok_or_else(|| ErrorKind::DamagedMetadata.because("its label has no place for it"))?;

    let geometry = cache.settings.geometry()?;
    let layout = SsdLayout::new(record.ssd_bytes, geometry.sub_block_bytes)?;
    let journal = Journal::new(Ring { cache: cache.id, group: record.id, log_pages: layout.log_pages() }, 0);
    let (group, policy) = (
        Group::new(0, journal, record.ssd_bytes, layout, ssds, Counters::default()),
        RefCell::new(Policy::new(geometry, false)),
    );
    let replay = Replay {
        group: &group,
        policy: &policy,
        disk_bytes: LARGEST_DISK_BYTES,
        mends: false,
        progress: &Progress::default(),
    };
    let marks = replay.run().await?;
    replay.settle(|block| marks.touches(block)).await?;
    let (policy, journal) = (policy.borrow(), group.journal.borrow());
    Ok(JournalSummary {
        log_bytes: (journal.head - journal.tail) * PAGE_BYTES,
        ring_bytes: layout.ring_bytes,
        cached_bytes: policy.used(0) * geometry.sub_block_bytes,
        dirty_bytes: policy.dirty(0) * geometry.sub_block_bytes,
        marked_bytes: marks.marked_bytes(),
    })
}
