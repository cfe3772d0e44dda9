//! Works out a row's new data and parity, by whichever way reads less. The caller holds the columns.

use std::collections::BTreeMap;
use std::ops::Range;

use hotblock_block::{Buffer, OldData, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_format::Ranges;
use hotblock_rt::join_all;

use super::galois::add_times;
use super::log::Block;
use super::{Parity, code};
use crate::STRIP_BYTES;

/// What is written to one data strip: each piece's column and bytes, in the order of their arrival.
#[derive(Default)]
struct Pieces<'a>(Vec<(u64, &'a [u8])>);

impl Pieces<'_> {
    /// The pages from the first that changes to the last.
    fn columns(&self) -> Range<u64> {
        align_out(&hull(self.0.iter().map(|(column, bytes)| *column..column + bytes.len() as u64)), PAGE_BYTES)
    }

    fn cover(&self, columns: &Range<u64>) -> bool {
        let mut pieces = self.0.clone();
        pieces.sort_by_key(|(column, _)| *column);
        let extend = |end: u64, (column, bytes): &(u64, &[u8])| {
            if *column <= end { end.max(column + bytes.len() as u64) } else { end }
        };
        pieces.iter().fold(columns.start, extend) >= columns.end
    }

    /// `old` begins at the column `first`.
    fn lay_over(&self, first: u64, old: &mut [u8]) {
        self.0
            .iter()
            .for_each(|(column, bytes)| old[(column - first) as usize..][..bytes.len()].copy_from_slice(bytes));
    }
}

fn hull(ranges: impl Iterator<Item = Range<u64>>) -> Range<u64> {
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

struct Update<'a> {
    row: u64,
    strips: BTreeMap<usize, Pieces<'a>>,
    columns: Range<u64>,
    /// The data strips whose slots had a successor before anything was read.
    copied: Vec<usize>,
}

/// A strip's number, a column, and the new bytes from there.
type Outcome = Vec<(usize, u64, Buffer)>;

impl Parity {
    /// `changes` count from the row's first byte of data. A known prior is that of a single change within one strip.
    pub(super) async fn update(&self, row: u64, changes: &[(u64, &[u8])], old_data: OldData<'_>) -> Result {
        let mut strips = BTreeMap::<usize, Pieces>::new();
        for (at, bytes) in changes {
            for piece in split_at_multiples(*at..at + bytes.len() as u64, STRIP_BYTES) {
                let part = &bytes[(piece.start - at) as usize..(piece.end - at) as usize];
                strips
                    .entry((piece.start / STRIP_BYTES) as usize)
                    .or_default()
                    .0
                    .push((piece.start % STRIP_BYTES, part));
            }
        }
        let copied =
            (0..self.members.data_disks).filter(|&strip| self.members.successor(self.slot_of(row, strip)).is_some());
        let update =
            Update { row, columns: hull(strips.values().map(Pieces::columns)), strips, copied: copied.collect() };
        let known = match old_data {
            OldData::Known(old) if old.len() as u64 == update.columns.end - update.columns.start => Some(old),
            _ => None,
        };
        let first = row * self.members.row_bytes();
        let written = changes.iter().map(|(at, bytes)| first + at..first + at + bytes.len() as u64);
        if !self.undecided_strips(row, &update.columns).is_empty() {
            return Box::pin(self.update_undecided(&update, &written.collect(), known)).await;
        }
        // A cache may remember what a repair has replaced, or what zeros stand in for.
        let is_true =
            self.members.damage().is_as_written && !written.clone().any(|it| self.members.damage.overlaps(&it));
        let (known, width) = (known.filter(|_| is_true), self.members.data_disks);
        let uncovered = |strip: &usize| !update.strips.get(strip).is_some_and(|pieces| pieces.cover(&update.columns));
        let (others, parities) = ((0..width).filter(uncovered).collect::<Vec<_>>(), self.held_parities(row));
        let reads_to_adjust = parities.len() + if known.is_some() { 0 } else { update.strips.len() };
        let adjusts = !matches!(old_data, OldData::Undefined)
            && (known.is_some() || update.strips.keys().all(|&strip| self.holds(row, strip)))
            && (reads_to_adjust <= others.len() || others.iter().any(|&strip| !self.holds(row, strip)));
        let adjusted = if adjusts { self.adjust(&update, &parities, known).await.ok() } else { None };
        let is_fresh = matches!(old_data, OldData::Undefined)
            && !others.iter().any(|&strip| self.members.damage.is_needed(&self.in_volume(row, strip, &update.columns)))
            && update.columns == (0..STRIP_BYTES)
            && !self.members.damage.is_written(&(first..first + self.members.row_bytes()));
        let outcome = match adjusted {
            Some(outcome) => outcome,
            None => {
                let data = self.read_others(&update, &others).await?;
                self.recompute(&update, data, matches!(old_data, OldData::Undefined))
            }
        };
        let blocks = self.blocks(row, outcome);
        if is_fresh {
            self.log.write_fresh(row, blocks).await?
        } else {
            self.log.write(blocks).await?
        }
        for range in written {
            self.members.heal(range).await?;
        }
        Ok(())
    }

    async fn update_undecided(&self, update: &Update<'_>, written: &Ranges, known: Option<&[u8]>) -> Result {
        let data = self.salvage(update.row, &update.columns).await?;
        self.give_up_neighbours(update.row, &update.columns, written).await?;
        let known = update.strips.keys().next().copied().zip(known);
        let mut parity_delta = self.parity_delta(update.row, &update.columns, &data, written, known).await;
        let mut outcome = self.recompute(update, data, true);
        for (strip, _, sum) in outcome.iter_mut().filter(|(strip, ..)| *strip >= self.members.data_disks) {
            add_times(sum, &parity_delta.differences[*strip - self.members.data_disks], 1);
        }
        self.log.write(self.blocks(update.row, outcome)).await?;
        written.iter().for_each(|range| parity_delta.decided.insert(range));
        self.members.strike_off(written, &parity_delta.decided).await
    }

    fn blocks(&self, row: u64, outcome: Outcome) -> Vec<Block> {
        let blocks = outcome.into_iter().filter(|(strip, ..)| self.holds(row, *strip)).map(|(strip, column, bytes)| {
            Block { slot: self.slot_of(row, strip), offset: row * STRIP_BYTES + column, bytes }
        });
        blocks.collect()
    }

    fn held_parities(&self, row: u64) -> Vec<usize> {
        self.parities().filter(|parity| self.holds(row, self.members.data_disks + parity)).collect()
    }

    /// Adds the difference between the old data and the new to the old parity.
    async fn adjust(&self, update: &Update<'_>, parities: &[usize], known: Option<&[u8]>) -> Result<Outcome> {
        let (width, first) = (self.members.data_disks, update.columns.start);
        let data = update.strips.iter().map(|(strip, pieces)| (*strip, pieces.columns()));
        let wanted = data.chain(parities.iter().map(|parity| (width + parity, update.columns.clone())));
        let read = async |(strip, columns): (usize, Range<u64>)| {
            let bytes = match known.filter(|_| strip < width) {
                Some(old) => Buffer::copy_of(old),
                None => self.read_sound(update.row, strip, &columns).await?,
            };
            Ok((strip, columns.start, bytes))
        };
        let mut outcome = join_all(wanted.map(read)).await.into_iter().collect::<Result<Outcome>>()?;
        let (data, sums) = outcome.split_at_mut(update.strips.len());
        for (strip, column, bytes) in data {
            let mut difference = Buffer::copy_of(bytes);
            update.strips[strip].lay_over(*column, bytes);
            add_times(&mut difference, bytes, 1);
            for (parity, _, sum) in sums.iter_mut() {
                let part = &mut sum[(*column - first) as usize..][..difference.len()];
                add_times(part, &difference, code::weight(*parity - width, *strip));
            }
        }
        Ok(outcome)
    }

    /// The row's data, of which only the `others` need be true: the strips that the update does not cover.
    async fn read_others(&self, update: &Update<'_>, others: &[usize]) -> Result<Vec<Buffer>> {
        let Update { row, columns, .. } = update;
        let read = async |strip| match others.contains(&strip) {
            true => self.read_sound(*row, strip, columns).await.ok(),
            false => Some(Buffer::zeroed((columns.end - columns.start) as usize)),
        };
        let all_there = others.iter().all(|&strip| self.holds(*row, strip));
        let read: Option<Vec<_>> =
            if all_there { join_all((0..self.members.data_disks).map(read)).await.into_iter().collect() } else { None };
        match read {
            Some(data) => Ok(data),
            None => self.salvage(*row, columns).await,
        }
    }

    /// Computes the parity anew. If the row `may_be_new`, a copy has passed it over, and a successor gets all that the
    /// parity rests on.
    fn recompute(&self, update: &Update<'_>, mut data: Vec<Buffer>, may_be_new: bool) -> Outcome {
        let Update { strips, columns, copied, .. } = update;
        strips.iter().for_each(|(strip, pieces)| pieces.lay_over(columns.start, &mut data[*strip]));
        let sums = self.parities().map(|parity| (data.len() + parity, columns.start, code::encode(parity, &data)));
        let changed = (0..data.len()).filter_map(|strip| {
            let is_copied = may_be_new && copied.contains(&strip);
            let Range { start, end } = if is_copied { columns.clone() } else { strips.get(&strip)?.columns() };
            let span = (start - columns.start) as usize..(end - columns.start) as usize;
            Some((strip, start, Buffer::copy_of(&data[strip][span])))
        });
        changed.chain(sums).collect()
    }
}
