//! Writes and reconstructions in columns whose data and parity disagree. The caller holds the columns.

use std::ops::Range;

use hotblock_block::{Buffer, Result, SECTOR_BYTES, split_at_multiples};
use hotblock_format::Ranges;

use super::{Parity, code};
use crate::damage::DamageDelta;
use crate::reading::SECTOR;

/// What a write must carry over from the old parity, which may hold the only good copy of a neighbour.
pub(super) struct ParityDelta {
    /// For each parity, what it has beyond the data.
    pub differences: Vec<Buffer>,
    /// What the write leaves beyond doubt.
    pub decided: Ranges,
}

impl Parity {
    /// Lists data that was worked out from parity in such columns.
    pub(super) async fn suspect(&self, row: u64, strips: &[usize], columns: &Range<u64>) -> Result {
        if self.undecided_strips(row, columns).is_empty() {
            return Ok(());
        }
        let sectors = split_at_multiples(columns.clone(), SECTOR_BYTES);
        let sectors = sectors.filter(|column| !self.undecided_strips(row, column).is_empty());
        let places = sectors.flat_map(|column| strips.iter().map(move |&strip| self.in_volume(row, strip, &column)));
        let undecided = places.filter(|place| self.members.damage.is_needed(place)).collect();
        self.members.settle(DamageDelta { undecided, ..DamageDelta::default() }, async { Ok(()) }).await
    }

    /// Parity is all that will hold what is `written` to a strip that is out. It cannot keep a difference too, so the
    /// undecided data beside that is lost.
    pub(super) async fn give_up_neighbours(&self, row: u64, columns: &Range<u64>, written: &Ranges) -> Result {
        let absent: Vec<_> = (0..self.members.data_disks).filter(|&strip| !self.holds(row, strip)).collect();
        let mut lost = Ranges::default();
        for column in split_at_multiples(columns.clone(), SECTOR_BYTES) {
            let place = |strip| self.in_volume(row, strip, &column);
            if absent.iter().any(|&strip| written.overlaps(&place(strip))) {
                let places = self.undecided_strips(row, &column).into_iter().map(place);
                places.filter(|place| !written.overlaps(place)).for_each(|place| lost.insert(place));
            }
        }
        self.members
            .settle(DamageDelta { decided: lost.clone(), lost, ..DamageDelta::default() }, async { Ok(()) })
            .await
    }

    /// `data` is the row's before the write of `written`. A cache's copy of one strip's, `known`, can prove that strip wrong.
    pub(super) async fn parity_delta(
        &self,
        row: u64,
        columns: &Range<u64>,
        data: &[Buffer],
        written: &Ranges,
        known: Option<(usize, &[u8])>,
    ) -> ParityDelta {
        let mut differences = Vec::new();
        for parity in self.parities() {
            let stored = self.read_columns(row, data.len() + parity, columns).await;
            let agreeing = |_| Buffer::zeroed(data[0].len());
            differences.push(stored.map_or_else(agreeing, |stored| code::syndrome(parity, &stored, data)));
        }
        let mut decided = Ranges::default();
        for (sector, column) in split_at_multiples(columns.clone(), SECTOR_BYTES).enumerate() {
            let span = sector * SECTOR..(sector + 1) * SECTOR;
            let is_proven = known.is_some_and(|(strip, old)| {
                let error = old[span.clone()].iter().zip(&data[strip][span.clone()]).map(|(a, b)| a ^ b);
                old[span.clone()] != data[strip][span.clone()] && error.eq(differences[0][span.clone()].iter().copied())
            });
            let places =
                self.undecided_strips(row, &column).into_iter().map(|strip| self.in_volume(row, strip, &column));
            let places: Vec<_> = places.collect();
            if is_proven || places.iter().all(|place| written.overlaps(place) || !self.members.damage.is_needed(place))
            {
                differences.iter_mut().for_each(|difference| difference[span.clone()].fill(0));
                places.into_iter().for_each(|place| decided.insert(place));
            }
        }
        ParityDelta { differences, decided }
    }
}
