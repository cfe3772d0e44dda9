//! Compares a disk with a fingerprint.

use hotblock_block::{Buffer, Device, Disk, PAGE_BYTES, Platform, Result};
use hotblock_format::{Fingerprint, checksum};
use hotblock_rt::join_all;

use crate::protocol::{Comparison, Hardware, Likeness};

/// The hardware's id if it has one, and otherwise a file's.
pub(crate) async fn identity(platform: &dyn Platform, path: &str, hardware_id: Option<String>) -> Option<String> {
    match hardware_id {
        None => platform.file_facts(path).await.identity,
        known => known,
    }
}

/// Nothing for a page that is unreadable. Fails only if all are.
pub(super) async fn checksums(disk: &Disk, pages: &[u64]) -> Result<Vec<Option<u32>>> {
    let read = async |page: &u64| {
        let mut bytes = Buffer::zeroed(PAGE_BYTES as usize);
        disk.read(page * PAGE_BYTES, &mut bytes).await.map(|()| checksum(&bytes))
    };
    let sums = join_all(pages.iter().map(read)).await;
    if let Some(Err(error)) = sums.iter().find(|sum| sum.is_err()) {
        // A disk counts as failed until it next answers, and a bad sector that no host has asked for must not do that.
        read(&pages[sums.iter().position(Result::is_ok).ok_or_else(|| error.clone())?]).await?;
    }
    Ok(sums.into_iter().map(Result::ok).collect())
}

pub(crate) async fn compare(disk: &Disk, identity: Option<&str>, print: &Fingerprint) -> Result<Comparison> {
    let in_reach = print.samples.iter().filter(|sample| sample.page < disk.size_bytes() / PAGE_BYTES);
    let sums = checksums(disk, &in_reach.clone().map(|sample| sample.page).collect::<Vec<_>>()).await?;
    let (mut matching, mut differing) = (0, print.samples.len() - sums.len());
    let (mut lost, mut rewritten, mut reverted) = (0, 0, 0);
    for (sample, found) in in_reach.zip(sums).filter_map(|(sample, found)| Some((sample, found?))) {
        matching += usize::from(found == sample.checksum && !sample.is_blank());
        differing += usize::from(found != sample.checksum);
        lost += usize::from(found != sample.checksum && !sample.is_blank());
        rewritten += usize::from(sample.former.is_some());
        reverted += usize::from(found != sample.checksum && sample.former == Some(found));
    }
    let hardware = match (print.identity.as_deref(), identity) {
        (None, _) | (_, None) => Hardware::Unknown,
        (known, found) if known == found => Hardware::Same,
        _ => Hardware::Other,
    };
    let likeness = match (matching, differing) {
        (0, 0) => Likeness::Blank,
        (_, 0) => Likeness::Same,
        _ if 2 * reverted > rewritten => Likeness::Older,
        _ => Likeness::Changed,
    };
    let is_plausible = match likeness {
        Likeness::Same => true,
        Likeness::Blank => hardware != Hardware::Other,
        Likeness::Changed => hardware == Hardware::Same || (hardware == Hardware::Unknown && matching > differing),
        Likeness::Older => false,
    };
    Ok(Comparison { likeness, hardware, matching, lost, is_plausible })
}
