//! Compares the sides of a mirror, sector by sector. The caller holds the range.
//!
//! | The sides that can be read | Then |
//! | --- | --- |
//! | None | It is lost, and zeros take its place. |
//! | Agree | The others get that. |
//! | Differ where a crash may have come between them, or nothing was written | All get the first one's. |
//! | Differ, and most agree | The rest are outvoted. |
//! | Differ otherwise, or did so before | It is undecided, and each keeps its own. |

use hotblock_block::{Buffer, Op, PAGE_BYTES, Result, SECTOR_BYTES};
use hotblock_rt::try_all;

use super::Mirror;
use crate::damage::Discoveries;
use crate::level::Findings;
use crate::reading::{Piece, SECTOR};

impl Mirror {
    /// `into` is whole pages of one strip. What is undecided is settled against a `distrusted` seat.
    pub(super) async fn reconcile(&self, offset: u64, into: &mut [u8], distrusted: Option<usize>) -> Result<Findings> {
        self.members.check_running()?;
        let (spot, bytes) = (self.locate(offset), into.len() as u64);
        let (seats, is_in_doubt) = (self.holders(&spot).collect::<Vec<_>>(), self.intent.is_in_doubt(spot.row));
        let mut sides = self.members.read_pieces(&seats, spot.row, &(spot.column..spot.column + bytes), 1).await?;
        let mut findings = Findings { checked_bytes: bytes, ..Findings::default() };
        // Nobody has seen what a crash left on a successor.
        let mut is_stale: Vec<_> =
            seats.iter().map(|&seat| is_in_doubt && self.members.successor(seat).is_some()).collect();
        let mut found = Discoveries::default();
        if distrusted.is_none() && sides.iter().all(|side| side.is_whole() && *side.bytes == *sides[0].bytes) {
            into.copy_from_slice(&sides[0].bytes);
        } else {
            let is_written = self.members.damage.is_written(&(offset..offset + bytes));
            let distrusted = distrusted.filter(|seat| spot.sides.contains(seat));
            for (sector, into) in into.chunks_mut(SECTOR).enumerate() {
                let at = offset + sector as u64 * SECTOR_BYTES;
                let (range, damage) = (at..at + SECTOR_BYTES, self.members.damage());
                let was_undecided = damage.undecided.overlaps(&range);
                let is_heard = |seat: usize| !was_undecided || Some(seat) != distrusted;
                let readable: Vec<_> = sides.iter().filter_map(|side| side.sector(sector)).collect();
                let heard = seats.iter().zip(&sides).filter(|(seat, _)| is_heard(**seat));
                let heard: Vec<_> = heard.filter_map(|(_, side)| side.sector(sector)).collect();
                let votes = |copy: &[u8]| heard.iter().filter(|other| **other == copy).count();
                let best = heard.iter().rev().max_by_key(|copy| votes(copy)).or(readable.first());
                into.copy_from_slice(best.copied().unwrap_or(&[0; SECTOR]));
                let is_excused = is_in_doubt || !is_written || damage.lost.overlaps(&range);
                let is_decided = match was_undecided {
                    true => distrusted.is_some() && !heard.is_empty() && votes(into) == heard.len(),
                    false => is_excused || readable.is_empty() || 2 * votes(into) > heard.len(),
                };
                let is_mismatch = (was_undecided || !is_excused) && readable.iter().any(|copy| *copy != into);
                if is_mismatch {
                    findings.note_mismatch(at);
                }
                match (readable.is_empty(), is_decided) {
                    (true, _) => found.lost.insert(range.clone()),
                    (_, false) => found.undecided.insert(range.clone()),
                    (_, true) if was_undecided => found.decided.insert(range.clone()),
                    _ => {}
                }
                if is_mismatch && is_decided {
                    found.changed.insert(range.clone());
                }
                for ((side, is_stale), &seat) in sides.iter_mut().zip(&mut is_stale).zip(&seats) {
                    let own = side.sector(sector);
                    if own.is_some_and(|own| own != into) && is_decided {
                        *is_stale = true;
                        findings.corrected.extend(is_mismatch.then(|| (seat, Some(range.clone()))));
                    } else if own.is_some() {
                        continue;
                    }
                    side.bytes[sector * SECTOR..][..SECTOR].copy_from_slice(into);
                }
            }
        }
        findings.repaired_bytes = sides.iter().map(unreadable_bytes).sum();
        let is_change = is_stale.contains(&true) || !found.is_empty();
        let must_land = is_in_doubt || !found.lost.is_empty();
        let rewrite = try_all(seats.iter().zip(&sides).zip(is_stale).filter_map(|((&seat, side), is_stale)| {
            if is_stale || (must_land && !side.is_whole()) {
                return Some(self.members.write(seat, self.members.offset(spot.row, spot.column), &side.bytes));
            }
            let repair = async move {
                self.members.repair(seat, spot.row, spot.column, &side.bytes).await;
                Ok(())
            };
            (!side.is_whole()).then(|| Op::new(repair))
        }));
        if is_change || (must_land && findings.repaired_bytes > 0) {
            self.members.settle(found, rewrite).await?;
            // A cache may keep what is read here, and no layer above knows that a read has left something to flush.
            self.members.flush().await?;
        } else {
            rewrite.await?;
        }
        Ok(findings)
    }

    /// For a read that no single side can be relied on for.
    pub(super) async fn read_reconciled(&self, offset: u64, into: &mut [u8]) -> Result {
        let pages = hotblock_block::align_out(&(offset..offset + into.len() as u64), PAGE_BYTES);
        let (_lock, mut data) =
            (self.locks.lock(pages.clone()).await, Buffer::zeroed((pages.end - pages.start) as usize));
        self.reconcile(pages.start, &mut data, None).await?;
        into.copy_from_slice(&data[(offset - pages.start) as usize..][..into.len()]);
        Ok(())
    }
}

fn unreadable_bytes(side: &Piece) -> u64 {
    side.is_read.iter().filter(|is_read| !**is_read).count() as u64 * SECTOR_BYTES
}
