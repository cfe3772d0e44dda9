//! Reads the write log back, over what the dirty journal has said.
//!
//! Its end is found like that journal's. A page that a later one confirms is taken as it is. Of any other, each
//! sub-block counts only if a side has data that matches its checksums: if none has, no host was told that it is written.

use hotblock_block::{Barrier, Device, PAGE_BYTES, Pages, Result};
use hotblock_format::checksum;
use hotblock_format::journal::Kind;
use hotblock_format::records::{Body, Item, LogStart, Record, StoredEntry};
use hotblock_rt::join_all;

use super::scan::{Chunk, LOOK_AHEAD_PAGES, damaged, scan};
use super::{Recovery, Staging};
use crate::group::each_side;

const READS_OF_A_SLOT: usize = 6;

impl Recovery<'_> {
    pub(super) async fn log(&self, start: LogStart, staging: &mut Staging) -> Result {
        let (bodies, confirmed) = self.read_log(start).await?;
        // The next checkpoint passes these pages.
        let note = |block, indexes| self.group.journals.borrow_mut().note_dirty(block, indexes);
        for (sequence, body) in (start.sequence..).zip(&bodies) {
            let records = self.records_of(body).ok_or_else(|| damaged("has a malformed page"))?;
            if sequence < confirmed || !Barrier::LogCheck.stands() {
                for record in &records {
                    staging.apply(self.group, Kind::WriteLog, record)?;
                    note(record.block, record.indexes.clone());
                }
                continue;
            }
            let entries = records.iter().flat_map(|record| {
                record.entries().map(|(entry, sums)| (record.block, entry, sums.collect::<Vec<_>>()))
            });
            let entries: Vec<_> = entries.collect();
            let verdicts = join_all(entries.iter().map(|(_, entry, sums)| self.has_landed(entry, sums))).await;
            for ((block, entry, sums), has_landed) in entries.into_iter().zip(verdicts) {
                if has_landed? {
                    let only = std::iter::once((entry, sums.into_iter()));
                    staging.put(self.group, Kind::WriteLog, block, entry.index..entry.index + 1, only)?;
                    note(block, entry.index..entry.index + 1);
                }
            }
        }
        Ok(())
    }

    /// Returns the pages' bodies, and the first page that none confirms.
    async fn read_log(&self, start: LogStart) -> Result<(Vec<Vec<u8>>, u64)> {
        let (ring, mut bodies, mut confirmed, mut misses) = (self.group.log.ring, Vec::new(), 0, 0);
        let visit = async |chunk: &Chunk, sequence: u64| {
            let end = start.sequence + bodies.len() as u64;
            let Some((page, ..)) = chunk.pages(sequence).find(|(page, ..)| page.nonce == start.nonce) else {
                misses += 1;
                let is_unknown = sequence == end && chunk.is_unreadable(sequence);
                return if is_unknown { Err(damaged("cannot be read")) } else { Ok(misses < LOOK_AHEAD_PAGES) };
            };
            if page.batch > end {
                return Err(damaged("has a damaged page"));
            }
            bodies.extend((sequence == end).then(|| page.body.to_vec()));
            (confirmed, misses) = (confirmed.max(page.batch), 0);
            Ok(true)
        };
        scan(self.group, &ring, start.sequence..start.sequence + ring.log_pages(), 0, visit).await?;
        Ok((bodies, confirmed))
    }

    fn records_of<'b>(&self, body: &'b [u8]) -> Option<Vec<Record<'b>>> {
        let (mut body, mut records) = (Body::new(body, self.group.layout.sub_block_bytes), Vec::new());
        while !body.is_empty() {
            let Item::Record(record) = body.item()? else { return None };
            records.push(record);
        }
        Some(records)
    }

    /// If a side has the data, the others are given it too. What no side can read may have been promised, so it counts,
    /// and reading it fails.
    async fn has_landed(&self, entry: &StoredEntry, sums: &[u32]) -> Result<bool> {
        let (group, layout) = (self.group, &self.group.layout);
        if entry.slot >= layout.slots_for(layout.largest_capacity) {
            return Err(damaged("has an impossible entry"));
        }
        let (offset, mut good, mut lacking, mut was_read) = (layout.slot_offset(entry.slot), None, 0, false);
        for (side, ssd) in each_side(group.trusted()).filter_map(|side| Some((side, group.disk(side)?))) {
            let mut data = Pages::new(layout.sub_block_bytes as usize);
            let mut result = ssd.disk.read(offset, &mut data).await;
            for _ in 1..READS_OF_A_SLOT {
                if result.is_err() {
                    result = ssd.disk.read(offset, &mut data).await;
                }
            }
            if ssd.disk.is_broken() {
                group.judge_read(side, &ssd, &result);
            }
            was_read |= result.is_ok();
            if result.is_ok() && data.chunks(PAGE_BYTES as usize).map(checksum).eq(sums.iter().copied()) {
                good = Some(data.share());
            } else {
                lacking |= 1 << side;
            }
        }
        if let Some(data) = good.as_ref().filter(|_| self.mends) {
            group.write_at(lacking, offset, data).await;
        }
        if group.is_out() { Err(group.error()) } else { Ok(good.is_some() || !was_read) }
    }
}
