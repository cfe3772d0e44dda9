//! Reads one SSD's journals without changing them.

use std::rc::Rc;

use hotblock_block::{Device, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::{CacheRecord, LARGEST_DISK_BYTES};
use hotblock_label::LabelledDisk;
use hotblock_policy::Policy;
use hotblock_rt::next_turn;

use crate::Ssd;
use crate::group::{Group, GroupSpec};
use crate::index::BLOCKS_VISITED_A_TURN;
use crate::journal::{Recovery, Staging};
use crate::restore::restore;

pub struct JournalSummary {
    /// What the journals take, and the room that they have.
    pub log_bytes: u64,
    pub ring_bytes: u64,
    /// What this SSD would serve after a start, dirty data included.
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
    /// Of the virtual disk. A clean stop leaves nothing marked.
    pub marked_bytes: u64,
}

pub async fn inspect(ssd: LabelledDisk, cache: &CacheRecord) -> Result<JournalSummary> {
    let ssd = Ssd { id: ssd.id, size_bytes: ssd.disk.size_bytes(), disk: Ok(Rc::new(ssd)) };
    let places = cache
        .groups
        .iter()
        .map(|group| (group, group.sides.map(|side| side.filter(|side| side.disk == ssd.id).map(|_| ssd.clone()))));
    let found =
        places.into_iter().find(|(group, ssds)| ssds.iter().any(Option::is_some) && group.ssd_bytes <= ssd.size_bytes);
    let (record, ssds) = found.ok_or_else(|| ErrorKind::DamagedMetadata.because("its label has no place for it"))?;

    let (geometry, (number, dirty_map, nonce, counters, doorbells)) = (cache.settings.geometry()?, Default::default());
    let group = Group::new(GroupSpec {
        cache: cache.id,
        id: record.id,
        ssd_bytes: record.ssd_bytes,
        sub_block_bytes: geometry.sub_block_bytes,
        capacity: record.capacity,
        is_thin: false,
        ssds,
        number,
        dirty_map,
        nonce,
        counters,
        doorbells,
    })?;
    let recovery = Recovery { group: &group, mends: false, report: &|_| Ok(()) };
    let [mut dirty, mut clean] = [(); 2].map(|()| Staging::new(geometry, LARGEST_DISK_BYTES));
    let recovered = recovery.dirty(record.version, &mut dirty).await?;
    let span = recovered.checkpoint.clean;
    let clean = recovery.clean(span, &mut clean).await.ok().map(|_| clean);

    let (mut policy, mut entries, mut count) = (Policy::new(geometry, false), Vec::new(), 0u64);
    for mut staging in [dirty].into_iter().chain(clean) {
        while let Some(number) = staging.pop(&mut entries) {
            let start = geometry.offset_of(number, 0);
            let stale = recovered.marks.touches(&(start..start + geometry.block_bytes)).then_some(0..u16::MAX);
            restore(&mut policy, &group, number, &mut entries, stale.as_slice())?;
            count += 1;
            if count.is_multiple_of(BLOCKS_VISITED_A_TURN) {
                next_turn().await;
            }
        }
    }
    let ring_pages = match record.version {
        1 => group.layout.first_format_journal().pages,
        _ => group.layout.dirty_journal().pages + group.layout.clean_journal().pages,
    };
    Ok(JournalSummary {
        log_bytes: (recovered.place.pages() + span.head - span.tail).saturating_mul(PAGE_BYTES),
        ring_bytes: ring_pages * PAGE_BYTES,
        cached_bytes: policy.used(0) * geometry.sub_block_bytes,
        dirty_bytes: policy.dirty(0) * geometry.sub_block_bytes,
        marked_bytes: recovered.marks.marked_bytes(),
    })
}
