//! The records of redirects and of undo maps. Each says where a run of a virtual disk's pages lies.
//! Also the header of a lone write in a heap, and the cursor that leads to it.

use std::ops::Range;

use crate::table::seal;
use crate::{PoolId, take};

/// A leaf's sum of pages then fits its entry in the directory.
pub const LONGEST_RUN_PAGES: u64 = 1 << 15;
const PAGE_BITS: u32 = 40;
const PAGE_MASK: u64 = (1 << PAGE_BITS) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At the same offset of the virtual disk's own chunks.
    Home,
    /// In a row from this page of the heap.
    Heap(u64),
    Zeros,
    /// As the snapshot has them that the clone began as.
    Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub pages: Range<u64>,
    pub place: Place,
    /// In a redirect: the era of the undo map that was left with these pages' home.
    pub left_in: u32,
}

impl Place {
    /// Where the page lies that is so many after the first.
    #[must_use]
    pub fn after(self, pages: u64) -> Self {
        if let Self::Heap(first) = self { Self::Heap(first + pages) } else { self }
    }

    pub fn takes_space(self) -> bool {
        matches!(self, Self::Home | Self::Heap(_))
    }
}

impl Run {
    pub fn new(pages: Range<u64>, place: Place) -> Self {
        Self { pages, place, left_in: 0 }
    }

    pub fn count(&self) -> u64 {
        self.pages.end - self.pages.start
    }

    /// What it has of these pages.
    pub fn within(&self, pages: &Range<u64>) -> Option<Self> {
        let pages = self.pages.start.max(pages.start)..self.pages.end.min(pages.end);
        (!pages.is_empty()).then(|| Self { place: self.place.after(pages.start - self.pages.start), pages, ..*self })
    }

    /// Whether one run could stand for this and the `next`.
    pub fn leads_to(&self, next: &Self) -> bool {
        (self.pages.end, self.place.after(self.count()), self.left_in) == (next.pages.start, next.place, next.left_in)
    }

    pub fn encode(&self) -> [u32; 4] {
        let (kind, heap_page) = match self.place {
            Place::Home => (0, 0),
            Place::Heap(page) => (1, page),
            Place::Zeros => (2, 0),
            Place::Origin => (3, 0),
        };
        let low = self.pages.start | self.count() << PAGE_BITS | kind << 62;
        let high = heap_page | u64::from(self.left_in) << PAGE_BITS;
        [low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32]
    }

    #[inline]
    pub fn decode(entry: &[u32]) -> Self {
        let [low, high] = [0, 2].map(|at| u64::from(entry[at + 1]) << 32 | u64::from(entry[at]));
        let place = [Place::Home, Place::Heap(high & PAGE_MASK), Place::Zeros, Place::Origin][(low >> 62) as usize];
        let first = low & PAGE_MASK;
        Self { pages: first..first + (low >> PAGE_BITS & 0xffff), place, left_in: (high >> PAGE_BITS) as u32 }
    }
}

/// The page of a heap where the next header would lie, and the key that this would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub page: u64,
    pub key: u64,
}

impl Cursor {
    pub fn encode(self) -> [u32; 4] {
        [self.page as u32, (self.page >> 32) as u32, self.key as u32, (self.key >> 32) as u32]
    }

    pub fn decode(entry: &[u32]) -> Self {
        let [page, key] = [0, 2].map(|at| u64::from(entry[at + 1]) << 32 | u64::from(entry[at]));
        Self { page: page & PAGE_MASK, key }
    }
}

/// The page before the data. No host knows the pool's id, so no host's data can pass for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteHeader {
    pub era: u32,
    /// Of the virtual disk.
    pub pages: Range<u64>,
    /// Of all the data.
    pub checksum: u32,
}

impl WriteHeader {
    pub const MOST_PAGES: u64 = 32;

    fn identity(pool: PoolId, map: u32, cursor: Cursor) -> Vec<u8> {
        [&map.to_le_bytes()[..], pool.0.as_bytes(), &cursor.page.to_le_bytes(), &cursor.key.to_le_bytes()].concat()
    }

    /// Into a page of zeros. `map` is the one that holds the cursor.
    pub fn encode(&self, pool: PoolId, map: u32, cursor: Cursor, into: &mut [u8]) {
        let mut body = Self::identity(pool, map, cursor);
        body.extend([self.pages.start, self.pages.end].into_iter().flat_map(u64::to_le_bytes));
        body.extend([self.era, self.checksum].into_iter().flat_map(u32::to_le_bytes));
        into[4..][..body.len()].copy_from_slice(&body);
        let sum = seal(into);
        into[..4].copy_from_slice(&sum.to_le_bytes());
    }

    /// Nothing unless this is the header that the cursor expects.
    pub fn decode(pool: PoolId, map: u32, cursor: Cursor, page: &[u8]) -> Option<Self> {
        let body = page.strip_prefix(&seal(page).to_le_bytes())?;
        let mut body = body.strip_prefix(&Self::identity(pool, map, cursor)[..])?;
        let pages = u64::from_le_bytes(take(&mut body)?)..u64::from_le_bytes(take(&mut body)?);
        let (era, checksum) = (u32::from_le_bytes(take(&mut body)?), u32::from_le_bytes(take(&mut body)?));
        let fits = !pages.is_empty() && pages.end - pages.start <= Self::MOST_PAGES && pages.start <= PAGE_MASK;
        fits.then_some(Self { era, pages, checksum })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LAST_ERA;

    #[test]
    fn the_largest_values_come_back() {
        for place in [Place::Home, Place::Heap(PAGE_MASK), Place::Zeros, Place::Origin] {
            let run = Run { pages: PAGE_MASK..PAGE_MASK + LONGEST_RUN_PAGES, place, left_in: LAST_ERA };
            assert_eq!(Run::decode(&run.encode()), run);
        }
    }
}
