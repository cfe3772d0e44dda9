//! Compares the sides of a mirror, sector by sector. The caller holds the range.
//!
//! Where a side matches a page's checksum, any other content counts as unreadable. A page that fails its checksum in the
//! end is lost.
//!
//! | The sides that can be read | Then |
//! | --- | --- |
//! | None | It is lost, and zeros take its place. |
//! | Agree | The others get that. |
//! | Differ where a crash may have come between them, or nothing was written | All get the first one's. |
//! | Differ, and most agree | The rest are outvoted. |
//! | Differ otherwise, or did so before | It is undecided, and each keeps its own. |

use hotblock_block::{Buffer, Op, PAGE_BYTES, Result, SECTOR_BYTES};
use hotblock_format::table;
use hotblock_rt::try_all;

use super::Mirror;
use crate::damage::DamageDelta;
use crate::level::{Judgement, ScrubResult};
use crate::reading::{PAGE, Piece, SECTOR, sectors_of};

impl Mirror {
    /// `into` is whole pages of one strip. What is undecided is settled against a `distrusted` slot.
    pub(super) async fn reconcile(
        &self,
        offset: u64,
        into: &mut [u8],
        distrusted: Option<usize>,
    ) -> Result<ScrubResult> {
        self.members.check_running()?;
        let (location, bytes) = (self.locate(offset), into.len() as u64);
        let (slots, is_in_doubt) = (self.holders(&location).collect::<Vec<_>>(), self.intent.is_in_doubt(location.row));
        let worst = |sides: &[Piece]| {
            let best = |page| {
                sides
                    .iter()
                    .filter_map(|side| Some(self.members.damage.judge(offset + (page * PAGE) as u64, side.page(page)?)))
                    .max()
            };
            (0..into.len() / PAGE).filter_map(best).min().unwrap_or(Judgement::Unknown)
        };
        let mut sides = self
            .members
            .read_enough(&slots, location.row, &(location.column..location.column + bytes), 1, worst)
            .await?;
        self.screen(offset, &slots, &mut sides, is_in_doubt);
        let mut findings = ScrubResult { checked_bytes: bytes, ..ScrubResult::default() };
        // Nobody has seen what a crash left on a successor.
        let mut is_stale: Vec<_> =
            slots.iter().map(|&slot| is_in_doubt && self.members.successor(slot).is_some()).collect();
        let mut found = DamageDelta::default();
        if distrusted.is_none() && sides.iter().all(|side| side.is_whole() && *side.bytes == *sides[0].bytes) {
            into.copy_from_slice(&sides[0].bytes);
        } else {
            let damage = &self.members.damage;
            let is_written = damage.is_written(&(offset..offset + bytes)) && !damage.is_metadata(offset);
            let distrusted = distrusted.filter(|slot| location.sides.contains(slot));
            for (sector, into) in into.chunks_mut(SECTOR).enumerate() {
                let at = offset + sector as u64 * SECTOR_BYTES;
                let (range, damage) = (at..at + SECTOR_BYTES, self.members.damage());
                let was_undecided = damage.undecided.overlaps(&range);
                let is_heard = |slot: usize| !was_undecided || Some(slot) != distrusted;
                let readable: Vec<_> = sides.iter().filter_map(|side| side.sector(sector)).collect();
                let heard = slots.iter().zip(&sides).filter(|(slot, _)| is_heard(**slot));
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
                for ((side, is_stale), &slot) in sides.iter_mut().zip(&mut is_stale).zip(&slots) {
                    let own = side.sector(sector);
                    if own.is_some_and(|own| own != into) && is_decided {
                        *is_stale = true;
                        findings.corrected.extend(is_mismatch.then(|| (slot, Some(range.clone()))));
                    } else if own.is_some() {
                        continue;
                    }
                    side.bytes[sector * SECTOR..][..SECTOR].copy_from_slice(into);
                }
            }
        }
        for (at, page) in (offset..).step_by(PAGE).zip(into.chunks(PAGE)) {
            if self.members.damage.judge(at, page) == Judgement::Wrong {
                found.undecided.remove(&(at..at + PAGE_BYTES));
                found.lost.insert(at..at + PAGE_BYTES);
            }
        }
        findings.repaired_bytes = sides.iter().map(unreadable_bytes).sum();
        let is_change = is_stale.contains(&true) || !found.is_empty();
        let must_land = is_in_doubt || !found.lost.is_empty();
        let rewrite = try_all(slots.iter().zip(&sides).zip(is_stale).filter_map(|((&slot, side), is_stale)| {
            if is_stale || (must_land && !side.is_whole()) {
                return Some(self.members.write(slot, self.members.offset(location.row, location.column), &side.bytes));
            }
            let repair = async move {
                self.members.repair(slot, location.row, location.column, &side.bytes).await;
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

    /// Has what the checksums show to be wrong count as unreadable, where another side has something better.
    fn screen(&self, offset: u64, slots: &[usize], sides: &mut [Piece], is_in_doubt: bool) {
        for page in 0..sides.first().map_or(0, |side| side.bytes.len() / PAGE) {
            let judge = |side: &Piece| Some(self.members.damage.judge(offset + (page * PAGE) as u64, side.page(page)?));
            // Only metadata can be right in two ways.
            let recency = |side: &Piece, judged| {
                side.page(page).filter(|_| judged == Some(Judgement::Right)).and_then(table::recency)
            };
            let judged: Vec<_> = sides.iter().map(judge).collect();
            let Some(best) =
                (0..sides.len()).rev().max_by_key(|&side| (judged[side], recency(&sides[side], judged[side])))
            else {
                continue;
            };
            for side in 0..sides.len() {
                let is_wrong = judged[side] == Some(Judgement::Wrong);
                let is_outdone = judged[best].is_some_and(Judgement::is_proven)
                    && sides[side].page(page).is_some_and(|own| Some(own) != sides[best].page(page));
                if is_wrong || (is_outdone && !is_in_doubt) {
                    self.members.count_checksum_error(slots[side]);
                }
                if is_outdone {
                    sides[side].reject(page);
                } else if is_wrong {
                    for sector in sectors_of(page) {
                        let has_better =
                            (0..sides.len()).any(|other| judged[other].is_none() && sides[other].is_read[sector]);
                        sides[side].is_read[sector] = !has_better;
                    }
                }
            }
        }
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
