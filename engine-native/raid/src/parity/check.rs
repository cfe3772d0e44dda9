//! Checks a row's data against its parity, one column of sectors at a time. The caller holds the columns.
//!
//! [The checksums](super::screen) come first: what they show to be wrong counts as unreadable, and what they prove right
//! is never changed or listed.
//!
//! | The strips that can be read | Then |
//! | --- | --- |
//! | Are too few | The data of the others is lost, and zeros take its place. |
//! | Agree | The others are worked out from them. |
//! | Are all, with two parities, and one alone explains the difference | That one is outvoted. |
//! | Differ otherwise, or did so before | All the column's data is undecided, and each strip stays as it is. |
//!
//! While any of a column's data is undecided, its parity keeps the difference, and nothing worked out from it is trusted.

use std::ops::Range;

use hotblock_block::{Buffer, Result, SECTOR_BYTES};

use super::galois::add_times;
use super::log::Block;
use super::screen::Screened;
use super::{Parity, code};
use crate::damage::DamageDelta;
use crate::reading::{PAGE, Piece, SECTOR};
use crate::{STRIP_BYTES, ScrubResult};

pub(super) enum Verdict {
    Sound,
    Lost,
    Outvoted(usize),
    Undecided,
}

/// The data that some strips give, of which those that are `None` are unknown.
pub(super) fn judge(strips: &[Option<&[u8]>], width: usize, bytes: usize) -> (Vec<Buffer>, Verdict) {
    let mut data: Vec<_> =
        strips[..width].iter().map(|strip| strip.map_or_else(|| Buffer::zeroed(bytes), Buffer::copy_of)).collect();
    let unknown: Vec<_> = (0..width).filter(|&strip| strips[strip].is_none()).collect();
    let parities = strips[width..].iter().enumerate();
    let parities: Vec<_> =
        parities.filter_map(|(parity, stored)| Some((parity, Buffer::copy_of((*stored)?)))).collect();
    let Some((used, spare)) = parities.split_at_checked(unknown.len()) else { return (data, Verdict::Lost) };
    code::solve(&mut data, &unknown, used);
    let sums: Vec<_> = spare.iter().map(|(parity, stored)| code::syndrome(*parity, stored, &data)).collect();
    let wrong: Vec<_> = (0..sums.len()).filter(|&parity| sums[parity].iter().any(|byte| *byte != 0)).collect();
    let verdict = match (&wrong[..], &sums[..]) {
        ([], _) => Verdict::Sound,
        ([parity], [_, _]) => Verdict::Outvoted(width + parity),
        (_, [p, q]) => code::culprit(p, q, width).map_or(Verdict::Undecided, |strip| {
            add_times(&mut data[strip], p, 1);
            Verdict::Outvoted(strip)
        }),
        _ => Verdict::Undecided,
    };
    (data, verdict)
}

impl Parity {
    /// Where some columns of a data strip lie in the volume.
    pub(super) fn in_volume(&self, row: u64, strip: usize, columns: &Range<u64>) -> Range<u64> {
        let start = row * self.members.row_bytes() + strip as u64 * STRIP_BYTES;
        start + columns.start..start + columns.end
    }

    /// The data strips that are undecided in any of these columns.
    pub(super) fn undecided_strips(&self, row: u64, columns: &Range<u64>) -> Vec<usize> {
        let undecided = &self.members.damage().undecided;
        let strips = 0..if undecided.is_empty() { 0 } else { self.members.data_disks };
        strips.filter(|&strip| undecided.overlaps(&self.in_volume(row, strip, columns))).collect()
    }

    /// Leaves whole pages of the row readable. What is undecided is settled against a `distrusted` slot.
    pub(super) async fn check(&self, row: u64, columns: &Range<u64>, distrusted: Option<usize>) -> Result<ScrubResult> {
        let (width, bytes) = (self.members.data_disks, (columns.end - columns.start) as usize);
        let slots: Vec<_> = (0..self.members.count()).map(|strip| self.slot_of(row, strip)).collect();
        let mut strips =
            self.members.read_enough(&slots, row, columns, width, |strips| self.worst(row, columns, strips)).await?;
        let mut findings = ScrubResult { checked_bytes: (width * bytes) as u64, ..ScrubResult::default() };
        let is_whole = |strip: usize| strips[strip].is_whole() || !self.holds(row, strip);
        if (0..slots.len()).all(is_whole) && self.undecided_strips(row, columns).is_empty() {
            let whole: Vec<_> = strips.iter().map(|strip| strip.is_whole().then_some(&*strip.bytes)).collect();
            let (data, verdict) = judge(&whole, width, bytes);
            let is_sound = |strip: usize| self.require_sound(row, strip, columns, &data[strip]).is_ok();
            if matches!(verdict, Verdict::Sound) && (0..width).all(is_sound) {
                return Ok(findings);
            }
        }
        let screened: Vec<_> =
            (0..bytes / PAGE).map(|page| self.screen(row, columns.start, page, &mut strips)).collect();
        let (mut found, mut is_stale) = (DamageDelta::default(), vec![false; slots.len()]);
        let distrusted = slots.iter().position(|&slot| Some(slot) == distrusted);
        for sector in 0..bytes / SECTOR {
            let (data, keeps) = self.decide(
                row,
                columns.start,
                sector,
                &strips,
                &screened[sector * SECTOR / PAGE],
                distrusted,
                &mut found,
                &mut findings,
            );
            for (number, strip) in strips.iter_mut().enumerate().filter(|(_, strip)| !keeps || !strip.is_read[sector]) {
                let parity = number.checked_sub(width).map(|parity| code::encode(parity, &data));
                let right = &**parity.as_ref().unwrap_or_else(|| &data[number]);
                is_stale[number] |= strip.sector(sector).is_some_and(|own| own != right);
                strip.bytes[sector * SECTOR..][..SECTOR].copy_from_slice(right);
            }
        }
        for (page, screened) in screened.iter().enumerate() {
            self.condemn(row, columns.start, page, &strips, screened, &mut found);
        }
        let is_change = is_stale.contains(&true) || !found.is_empty();
        let mut blocks = Vec::new();
        for (number, strip) in strips.into_iter().enumerate().filter(|(strip, _)| self.holds(row, *strip)) {
            findings.repaired_bytes += if strip.is_whole() { 0 } else { bytes as u64 };
            if is_stale[number] || !strip.is_whole() {
                blocks.push(Block {
                    slot: slots[number],
                    offset: row * STRIP_BYTES + columns.start,
                    bytes: strip.bytes,
                });
            }
        }
        if is_change {
            let rewrite = async { if blocks.is_empty() { Ok(()) } else { self.log.write(blocks).await } };
            self.members.settle(found, rewrite).await?;
        } else {
            for block in blocks {
                self.members.repair(block.slot, row, columns.start, &block.bytes).await;
            }
        }
        Ok(findings)
    }

    /// The data of one column of sectors, and whether the strips that could be read keep what they have.
    #[expect(clippy::too_many_arguments)]
    fn decide(
        &self,
        row: u64,
        first_column: u64,
        sector: usize,
        strips: &[Piece],
        screened: &Screened,
        distrusted: Option<usize>,
        found: &mut DamageDelta,
        findings: &mut ScrubResult,
    ) -> (Vec<Buffer>, bool) {
        let (width, start) = (self.members.data_disks, first_column + sector as u64 * SECTOR_BYTES);
        let column = start..start + SECTOR_BYTES;
        let place = |strip| self.in_volume(row, strip, &column);
        let is_needed = |strip: &usize| self.members.damage.is_needed(&place(*strip));
        let mut known: Vec<_> = strips.iter().map(|strip| strip.sector(sector)).collect();
        let (mut data, mut verdict) = judge(&known, width, SECTOR);
        if let Verdict::Outvoted(strip) = verdict
            && let Some(own) = known[strip].filter(|_| screened.settled.contains(&strip))
        {
            (data[strip], verdict) = (Buffer::copy_of(own), Verdict::Undecided);
        }
        let unknown: Vec<_> = (0..width).filter(|&strip| known[strip].is_none()).filter(is_needed).collect();
        let undecided = self.undecided_strips(row, &column);
        if matches!(verdict, Verdict::Outvoted(_) | Verdict::Undecided) {
            findings.note_mismatch(place(0).start);
        }
        let correct = |strip: usize, found: &mut DamageDelta, findings: &mut ScrubResult| {
            let data = (strip < width).then(|| place(strip));
            data.iter().for_each(|range| found.changed.insert(range.clone()));
            findings.corrected.push((self.slot_of(row, strip), data));
        };
        match verdict {
            Verdict::Lost => unknown.into_iter().for_each(|strip| found.lost.insert(place(strip))),
            _ if !undecided.is_empty() => {
                // What a host has written since is beyond doubt, so if that is the distrusted disk's, parity gives way.
                let suspect = distrusted.filter(|strip| *strip >= width || undecided.contains(strip));
                suspect.inspect(|&strip| known[strip] = None);
                let (decided, verdict) = judge(&known, width, SECTOR);
                let is_decided = match suspect {
                    Some(_) => matches!(verdict, Verdict::Sound),
                    None => unknown.is_empty() && (distrusted.is_some() || !undecided.iter().any(is_needed)),
                };
                if !is_decided {
                    unknown.into_iter().for_each(|strip| found.undecided.insert(place(strip)));
                    return (data, true);
                }
                undecided.into_iter().for_each(|strip| found.decided.insert(place(strip)));
                suspect.inspect(|&strip| correct(strip, found, findings));
                let as_read = |strip: usize| known[strip].map(Buffer::copy_of);
                let data = decided.into_iter().enumerate().map(|(strip, solved)| as_read(strip).unwrap_or(solved));
                return (data.collect(), false);
            }
            Verdict::Sound => {}
            Verdict::Outvoted(strip) => correct(strip, found, findings),
            Verdict::Undecided => {
                let is_open = |strip: &usize| {
                    !screened.settled.contains(strip) && !self.members.damage.is_metadata(place(*strip).start)
                };
                let needed: Vec<_> = (0..width).filter(is_needed).filter(is_open).collect();
                // A read of metadata has no checksums at hand. They will decide this when it is read for its own sake.
                if needed.iter().any(|&strip| !self.members.damage.can_judge(place(strip).start)) {
                    return (data, true);
                }
                needed.iter().for_each(|&strip| found.undecided.insert(place(strip)));
                return (data, !needed.is_empty());
            }
        }
        (data, false)
    }
}
