//! What has been read from the hard disks into RAM, oldest first out.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use hotblock_block::PAGE_BYTES;

struct Extent<T> {
    end: u64,
    serial: u64,
    payload: T,
}

/// `T` stands for an extent's data.
pub struct Extents<T> {
    /// By their starts; none overlap.
    extents: BTreeMap<u64, Extent<T>>,
    /// Starts and serial numbers, oldest first.
    order: VecDeque<(u64, u64)>,
    serial: u64,
    bytes: u64,
}

impl<T> Default for Extents<T> {
    fn default() -> Self {
        Self { extents: BTreeMap::new(), order: VecDeque::new(), serial: 0, bytes: 0 }
    }
}

impl<T> Extents<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extents.is_empty()
    }

    /// In order, and whole.
    fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, &T)> {
        let before = self.extents.range(..=range.start).next_back().filter(|(_, extent)| extent.end > range.start);
        let first = before.map_or(range.start, |(start, _)| *start);
        self.extents.range(first..range.end).map(|(start, extent)| (*start..extent.end, &extent.payload))
    }

    /// Cuts a range into parts, in order, each with the extent that holds it, if one does.
    pub fn cut(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, Option<(u64, &T)>)> {
        let (mut extents, mut next) = (self.overlapping(range.clone()).peekable(), range.start);
        std::iter::from_fn(move || {
            let held = extents.next_if(|(extent, _)| extent.start <= next);
            let end = held.as_ref().map(|(extent, _)| extent.end).or(extents.peek().map(|(extent, _)| extent.start));
            let part = next..end.map_or(range.end, |end| end.min(range.end));
            next = part.end;
            (!part.is_empty()).then(|| (part, held.map(|(extent, payload)| (extent.start, payload))))
        })
    }

    /// Drops every extent that the range touches.
    #[inline]
    pub fn forget(&mut self, range: Range<u64>) {
        while !self.is_empty() {
            let Some(extent) = self.overlapping(range.clone()).next().map(|(extent, _)| extent) else { return };
            self.extents.remove(&extent.start);
            self.bytes -= extent.end - extent.start;
        }
    }

    /// Takes the place of every extent that it touches, and of the oldest that no longer fit.
    pub(crate) fn insert(&mut self, range: Range<u64>, payload: T, room_bytes: u64) {
        self.forget(range.clone());
        self.serial += 1;
        self.bytes += range.end - range.start;
        self.order.push_back((range.start, self.serial));
        self.extents.insert(range.start, Extent { end: range.end, serial: self.serial, payload });
        while (self.bytes > room_bytes || self.order.len() as u64 > room_bytes / PAGE_BYTES)
            && let Some((start, serial)) = self.order.pop_front()
        {
            if self.extents.get(&start).is_some_and(|extent| extent.serial == serial) {
                self.forget(start..start + 1);
            }
        }
    }
}
