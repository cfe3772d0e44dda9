//! A set of numbers, kept as sorted ranges that neither touch nor overlap.

use std::ops::Range;

use hotblock_block::Result;
use serde::{Deserialize, Serialize};

use crate::require;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranges(Vec<(u64, u64)>);

impl Ranges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|&(start, end)| start..end)
    }

    /// The parts of `range` that are in the set.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let from = self.0.partition_point(|&(_, end)| end <= range.start);
        let parts = self.0[from..].iter().map(move |&(start, end)| start.max(range.start)..end.min(range.end));
        parts.take_while(|part| !part.is_empty())
    }

    #[inline]
    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        !self.is_empty() && self.within(range.clone()).next().is_some()
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        self.within(range.clone()).next().as_ref() == Some(range)
    }

    /// The parts of `range` that are not in the set.
    pub fn gaps(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let mut start = range.start;
        let parts = self.within(range.clone()).chain(std::iter::once(range.end..range.end));
        parts.map(move |part| std::mem::replace(&mut start, part.end)..part.start).filter(|gap| !gap.is_empty())
    }

    pub fn insert(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let touched =
            self.0.partition_point(|old| old.1 < range.start)..self.0.partition_point(|old| old.0 <= range.end);
        let joined = self.0[touched.clone()].iter().fold((range.start, range.end), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.0.splice(touched, [joined]);
    }

    pub fn remove(&mut self, range: &Range<u64>) {
        if !self.overlaps(range) {
            return;
        }
        let cut = self.0.partition_point(|old| old.1 <= range.start)..self.0.partition_point(|old| old.0 < range.end);
        let rests = [(self.0[cut.start].0, range.start), (range.end, self.0[cut.end - 1].1)];
        self.0.splice(cut, rests.into_iter().filter(|(start, end)| start < end));
    }

    /// Fills the narrowest gaps until at most `most` ranges are left.
    pub fn coarsen(&mut self, most: usize) {
        let mut gaps: Vec<_> = self.0.windows(2).map(|pair| pair[0].1..pair[1].0).collect();
        gaps.sort_by_key(|gap| gap.end - gap.start);
        gaps.into_iter().take(self.count().saturating_sub(most)).for_each(|gap| self.insert(gap));
    }

    pub(crate) fn validate(&self, end: u64, unit: u64) -> Result {
        let edges: Vec<_> = self.0.iter().flat_map(|&(start, end)| [start, end]).collect();
        let fit = edges.iter().all(|&edge| edge <= end && edge.is_multiple_of(unit));
        require(fit && edges.is_sorted_by(|a, b| a < b), "a bad list of ranges")
    }
}

impl FromIterator<Range<u64>> for Ranges {
    fn from_iter<T: IntoIterator<Item = Range<u64>>>(ranges: T) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.insert(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_bitmap_would() {
        let spans: Vec<_> = (0..7).flat_map(|start| (start..=7).map(move |end| start..end)).collect();
        let mask = |range: &Range<u64>| (1u32 << range.end) - (1 << range.start);
        let bits = |set: &Ranges| set.iter().map(|range| mask(&range)).sum::<u32>();
        for before in 0..128u32 {
            let set: Ranges = (0..7).filter(|bit| before >> bit & 1 == 1).map(|bit| bit..bit + 1).collect();
            for span in &spans {
                let (mut more, mut fewer, mut coarse) = (set.clone(), set.clone(), set.clone());
                more.insert(span.clone());
                fewer.remove(span);
                coarse.coarsen(2);
                assert_eq!((bits(&more), bits(&fewer)), (before | mask(span), before & !mask(span)));
                assert_eq!(bits(&set.within(span.clone()).collect()), before & mask(span));
                assert_eq!(bits(&set.gaps(span.clone()).collect()), !before & mask(span));
                assert_eq!(set.covers(span), !span.is_empty() && before & mask(span) == mask(span));
                assert!(coarse.count() == set.count().min(2) && bits(&coarse) & before == before);
                assert!([more, fewer, coarse].iter().all(|set| set.validate(7, 1).is_ok()));
            }
        }
    }
}
