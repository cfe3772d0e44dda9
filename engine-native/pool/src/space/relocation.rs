//! Changes where a virtual disk's chunks are recorded, and where they lie.

use std::ops::Range;

use hotblock_block::{Buffer, Device, OldData, Result};
use hotblock_format::table::ENTRIES;
use hotblock_format::{CHUNK_BYTES, Extent, STRIP_BYTES, extents};
use hotblock_rt::join_all;

use super::maps::HeldLeaf;
use super::volume::{LEAF_BYTES, Volume};
use crate::length;

/// Hosts wait for a commit and a label each time.
const LEAVES_A_STEP: u64 = 64;
/// Hosts that want these wait while they are copied.
const CHUNKS_A_STEP: usize = 8;

impl Volume {
    /// Hands the last chunks of its extents over to its map, and frees those that hold nothing. Only a disk that is not
    /// thin has extents, so it keeps that space. The caller is reshaping it.
    pub(crate) async fn shorten_extents(&self) -> Result {
        let (store, end) = (&self.store, self.first_mapped_byte());
        let leaves = self.maps().free_leaves().clamp(1, LEAVES_A_STEP);
        let start = end.div_ceil(LEAF_BYTES).saturating_sub(leaves) * LEAF_BYTES;
        let _lock = self.locks.lock(start..end).await;
        self.check_running()?;
        let addresses: Vec<_> = extents::locate(&self.extents.borrow(), start..end).collect();
        let chunks =
            (start / CHUNK_BYTES..).zip(addresses.into_iter().flat_map(|run| run.step_by(CHUNK_BYTES as usize)));
        let (written, unwritten): (Vec<_>, Vec<_>) =
            chunks.partition(|(_, address)| store.zones.first_written(*address..address + CHUNK_BYTES).is_some());
        let kept: Vec<_> = extents::locate(&self.extents.borrow(), 0..start).map(Extent::from).collect();
        let handed_over = async {
            let needed = 2 * (leaves.saturating_sub(self.maps().free_leaves())).div_ceil(ENTRIES) as i64;
            if needed > self.accounts.spare().max(0) && !self.account.needs_all_leaves.get() {
                return Err(self.accounts.refusal(self.accounts.spare(), needed));
            }
            for run in written.chunk_by(|a, b| a.0 / ENTRIES == b.0 / ENTRIES) {
                let leaf = self.hold_leaf(run[0].0).await?;
                for &(chunk, address) in run {
                    leaf.set(chunk, Some(address), &mut store.log.begin().await?);
                    self.account.in_both.update(|count| count + 1);
                }
            }
            store.log.commit().await?;
            store
                .labels
                .rearrange(None, |catalog| self.record_in(catalog).map(|record| record.extents.clone_from(&kept)))
                .await
        };
        if let Err(error) = handed_over.await {
            self.forget_entries_in_extents().await.inspect_err(|error| store.labels.halt(error.clone()))?;
            return Err(error);
        }
        self.follow(self.size_bytes(), kept);
        self.account.in_both.set(0);
        unwritten.into_iter().for_each(|(_, address)| self.accounts.chunks.release(address..address + CHUNK_BYTES));
        Ok(())
    }

    /// They are what is left of a hand-over that was cut short.
    pub(crate) async fn forget_entries_in_extents(&self) -> Result {
        let (end, mut from) = (self.account.in_extents.get(), 0);
        while let Some(number) = self.maps().next_leaf(self.account.map, from).filter(|number| number * ENTRIES < end) {
            from = number + 1;
            let leaf = match self.maps().hold(self.account.map, number).await {
                Ok(Some(leaf)) => leaf,
                Err(error) if error.kind != hotblock_block::ErrorKind::DamagedMetadata => return Err(error),
                _ => continue,
            };
            for (chunk, _) in leaf.entries().into_iter().filter(|(chunk, _)| *chunk < end) {
                leaf.set(chunk, None, &mut self.store.log.begin().await?);
                self.account.in_both.update(|count| count.saturating_sub(1));
            }
        }
        Ok(())
    }

    /// Moves the first few chunks from this one on that lie in groups which are leaving. Returns where to go on, if anywhere.
    pub(crate) async fn evacuate_some(&self, from: u64) -> Result<Option<u64>> {
        let Some(number) = self.maps().next_leaf(self.account.map, from / ENTRIES) else { return Ok(None) };
        let Some(leaf) = self.maps().hold(self.account.map, number).await? else { return Ok(Some(from)) };
        let must_go = |chunk: &u64| {
            leaf.get(*chunk)
                .is_some_and(|address| self.store.zones.at(address).is_ok_and(|zone| zone.group.is_leaving()))
        };
        let chunks: Vec<_> =
            (from.max(leaf.chunks().start)..leaf.chunks().end).filter(must_go).take(CHUNKS_A_STEP).collect();
        let Some((first, last)) = chunks.first().zip(chunks.last()) else { return Ok(Some(leaf.chunks().end)) };
        let _lock = self.locks.lock(first * CHUNK_BYTES..(last + 1) * CHUNK_BYTES).await;
        self.check_running()?;
        let moves =
            join_all(chunks.iter().filter(|chunk| must_go(chunk)).map(|&chunk| self.move_chunk(&leaf, chunk))).await;
        moves.into_iter().collect::<Result>().map(|()| Some(last + 1))
    }

    async fn move_chunk(&self, leaf: &HeldLeaf, chunk: u64) -> Result {
        let (store, Some(old)) = (&self.store, leaf.get(chunk)) else { return Ok(()) };
        let (old_zone, all) = (store.zones.at(old)?, old..old + CHUNK_BYTES);
        let new = self.place(leaf, chunk)?;
        let moved = async {
            let is_written = |strip: &u64| old_zone.strips.is_written(*strip);
            let mut strips = (0..CHUNK_BYTES / STRIP_BYTES).map(|strip| old + strip * STRIP_BYTES).filter(is_written);
            let first = strips.next().unwrap_or(old);
            let run = first..strips.next_back().unwrap_or(first) + STRIP_BYTES;
            let mut bytes = Buffer::zeroed(length(&run));
            store.read(run.start, &mut bytes).await.map_err(|error| self.describe(chunk, &run, old, error))?;
            let mut copy = store.write(store.zones.at(new)?, run.start - old + new, &bytes, OldData::Undefined).await?;
            let _lock = store.locks.lock(all.clone()).await;
            let transaction = &mut store.log.begin().await?;
            copy.publish_next(transaction);
            store.clear_in(&old_zone, all.clone(), transaction);
            leaf.set(chunk, Some(new), transaction);
            Ok(())
        };
        let outcome = moved.await;
        self.accounts.chunks.release(if outcome.is_ok() { all } else { new..new + CHUNK_BYTES });
        outcome
    }

    fn describe(&self, chunk: u64, run: &Range<u64>, old: u64, error: hotblock_block::Error) -> hotblock_block::Error {
        let catalog = self.store.labels.catalog.borrow();
        let name = catalog.virtual_disks.iter().find(|record| record.id == self.id).map_or("", |record| &record.name);
        error.about(format_args!("{} bytes of {name} from {}", length(run), chunk * CHUNK_BYTES + run.start - old))
    }
}
