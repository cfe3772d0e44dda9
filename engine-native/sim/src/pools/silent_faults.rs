//! What one disk of a group with redundancy gets wrong without an error: it rots, loses a write, and misplaces one.
//!
//! It spares the two cases that `docs/pool-format.md` gives up on: a page whose checksum is not stored yet, and with a
//! single redundancy the place of a page that a crash may tear.

use std::time::Duration;

use hotblock_block::KIB;
use hotblock_format::table;

use super::{HOT_BYTES, Site};
use crate::disk::DiskCopy;
use crate::rig::data_offset;

const CHECKSUMS_STORED_WITHIN: Duration = Duration::from_secs(5);

/// `older` is a copy of the disk from any time before. Returns how many pages it has changed.
pub(super) async fn strike(site: &Site, raid: &str, path: &str, older: Option<&DiskCopy>) -> u64 {
    let (world, disk) = (&site.world, site.world.disk(path));
    let before = disk.take_copy();
    hotblock_rt::sleep(CHECKSUMS_STORED_WITHIN).await;
    let all = disk.written_pages(data_offset(raid)..u64::MAX);
    let is_fair = |page: &u64| {
        let content = disk.peek(*page, 4096);
        content == before.page(*page)
            && (raid == "raid6" || page % (256 * KIB) >= HOT_BYTES || table::checks_itself(&content))
    };
    // The first pages of strips are those that hosts and metadata use most.
    let some = |count| {
        (0..count)
            .map(|_| world.pick(&all))
            .map(|page| if world.one_in(2) { page / (256 * KIB) * 256 * KIB + world.below(8) * 4096 } else { page })
    };
    let pages: Vec<_> = if all.is_empty() { Vec::new() } else { some(24).filter(is_fair).collect() };
    let lost = older.and_then(|older| {
        pages.iter().find(|&&page| older.page(page) != before.page(page)).map(|&page| (page, older.page(page)))
    });
    for (number, &page) in pages.iter().enumerate() {
        match &lost {
            Some((own, content)) if *own == page => disk.poke(page, content),
            _ if number == 0 => disk.poke(page, &before.page(world.pick(&all))),
            _ => disk.rot(page + world.below(4096)),
        }
    }
    pages.len() as u64
}
