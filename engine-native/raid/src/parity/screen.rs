//! Asks the checksums which strips of a row are wrong, one column of pages at a time. The caller holds the columns.
//!
//! Data that fails its checksum is left out. If the rest then disagrees, or gives data that fails, one more strip is left
//! out, each in turn, until that makes more data match.

use std::ops::Range;

use hotblock_block::PAGE_BYTES;

use super::check::{Verdict, judge};
use super::{Parity, code};
use crate::Judgement;
use crate::damage::DamageDelta;
use crate::reading::{PAGE, Piece};

#[derive(Default)]
pub(super) struct Screened {
    /// The data strips whose checksums leave nothing to decide, one way or the other.
    pub settled: Vec<usize>,
    /// Those that will be worked out from something wrong.
    tainted: Vec<usize>,
}

/// What some of the strips give.
struct Attempt {
    left_out: Vec<usize>,
    /// For each data strip.
    judgements: Vec<Judgement>,
    /// The parities that do not agree with that data.
    differing: Vec<usize>,
}

impl Attempt {
    fn proven(&self) -> impl Iterator<Item = usize> {
        (0..self.judgements.len()).filter(|&strip| self.judgements[strip].is_proven())
    }

    fn has_wrong_data(&self) -> bool {
        self.judgements.contains(&Judgement::Wrong)
    }
}

impl Parity {
    fn page_in_volume(&self, row: u64, strip: usize, first_column: u64, page: usize) -> Range<u64> {
        let column = first_column + page as u64 * PAGE_BYTES;
        self.in_volume(row, strip, &(column..column + PAGE_BYTES))
    }

    /// Of all the data that the strips give as they are.
    pub(super) fn worst(&self, row: u64, columns: &Range<u64>, strips: &[Piece]) -> Judgement {
        let of_page = |page| {
            let known: Vec<_> = strips.iter().map(|strip| strip.page(page)).collect();
            let (data, verdict) = judge(&known, self.members.data_disks, PAGE);
            let given = (0..data.len()).filter(|&strip| known[strip].is_some() || !matches!(verdict, Verdict::Lost));
            given
                .map(|strip| {
                    self.members.damage.judge(self.page_in_volume(row, strip, columns.start, page).start, &data[strip])
                })
                .min()
        };
        (0..(columns.end - columns.start) as usize / PAGE).filter_map(of_page).min().unwrap_or(Judgement::Unknown)
    }

    /// Has what is wrong count as unreadable, if the others can make up for it.
    pub(super) fn screen(&self, row: u64, first_column: u64, page: usize, strips: &mut [Piece]) -> Screened {
        let (width, as_read) =
            (self.members.data_disks, strips.iter().map(|strip| strip.page(page)).collect::<Vec<_>>());
        let verdict_on = |strip, bytes: &[u8]| {
            self.members.damage.judge(self.page_in_volume(row, strip, first_column, page).start, bytes)
        };
        let attempt = |left_out: Vec<usize>| {
            let known: Vec<_> =
                (0..as_read.len()).map(|strip| as_read[strip].filter(|_| !left_out.contains(&strip))).collect();
            let (mut data, verdict) = judge(&known, width, PAGE);
            match verdict {
                Verdict::Lost => return None,
                Verdict::Outvoted(strip) if strip < width => data[strip].copy_from_slice(known[strip]?),
                _ => {}
            }
            let differs =
                |&strip: &usize| known[strip].is_some_and(|stored| *stored != *code::encode(strip - width, &data));
            let judgements = data.iter().enumerate().map(|(strip, bytes)| verdict_on(strip, bytes)).collect();
            Some(Attempt { differing: (width..known.len()).filter(differs).collect(), judgements, left_out })
        };
        let own: Vec<_> = (0..width).map(|strip| as_read[strip].map(|bytes| verdict_on(strip, bytes))).collect();
        let wrong: Vec<_> = (0..width).filter(|&strip| own[strip] == Some(Judgement::Wrong)).collect();
        let first = attempt(wrong.clone());
        let is_spoilt = !wrong.is_empty() || first.as_ref().is_some_and(Attempt::has_wrong_data);
        let best = first.map(|first| {
            let is_open = |strip: &usize| {
                as_read[*strip].is_some() && !wrong.contains(strip) && !first.proven().any(|it| it == *strip)
            };
            let is_better = |other: &Attempt| {
                other.differing.is_empty() && !other.has_wrong_data() && other.proven().count() > first.proven().count()
            };
            let is_fine = first.differing.is_empty() && first.judgements.iter().all(|judgement| judgement.is_sound());
            let suspects = (0..as_read.len()).rev().filter(|strip| !is_fine && is_open(strip));
            let better = suspects.filter_map(|suspect| attempt([&wrong[..], &[suspect]].concat())).find(is_better);
            better.unwrap_or(first)
        });
        let Some(best) = best.filter(|best| !best.has_wrong_data()) else {
            wrong.iter().for_each(|&strip| self.members.count_checksum_error(self.slot_of(row, strip)));
            let is_settled = |&strip: &usize| own[strip].is_some_and(|own| own == Judgement::Wrong || own.is_proven());
            let tainted = (0..width).filter(|&strip| is_spoilt && own[strip].is_none()).collect();
            return Screened { settled: (0..width).filter(is_settled).collect(), tainted };
        };
        let settled: Vec<_> = best.proven().collect();
        for &strip in best.left_out.iter().chain(best.differing.iter().filter(|_| settled.len() == width)) {
            self.members.count_checksum_error(self.slot_of(row, strip));
            strips[strip].reject(page);
        }
        Screened { settled, ..Screened::default() }
    }

    /// Once the strips hold what they are to be given: lists the data that is still wrong, or may be.
    pub(super) fn condemn(
        &self,
        row: u64,
        first_column: u64,
        page: usize,
        strips: &[Piece],
        screened: &Screened,
        found: &mut DamageDelta,
    ) {
        let damage = &self.members.damage;
        for (number, strip) in strips[..self.members.data_disks].iter().enumerate() {
            let place = self.page_in_volume(row, number, first_column, page);
            let judgement = damage.judge(place.start, &strip.bytes[page * PAGE..][..PAGE]);
            let is_tainted = screened.tainted.contains(&number) && !judgement.is_proven() && damage.is_needed(&place);
            if judgement == Judgement::Wrong || is_tainted {
                found.undecided.remove(&place);
                found.lost.insert(place);
            }
        }
    }
}
