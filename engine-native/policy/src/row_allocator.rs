//! Rows of entries, one row for each cached block, packed without holes.
//!
//! Rows of one length share a size class. A freed row is filled with the last of its class, and pages are all
//! one size, so memory follows use however the blocks' lengths drift. A general allocator would fragment.

use crate::{BlockId, Entry};

const PAGE_ENTRIES: usize = 4096;
const EXACT_UP_TO: usize = 16;
const SIZE_CLASSES: usize = 64;

/// The length of the rows that hold `len` entries: at most an eighth more.
pub(crate) fn row_len(len: usize) -> usize {
    if len <= EXACT_UP_TO { len } else { len.next_multiple_of(1 << ((len - 1).ilog2() - 3)) }
}

fn class_of(len: usize) -> usize {
    if len <= EXACT_UP_TO {
        return len - 1;
    }
    let shift = (len - 1).ilog2() as usize - 3;
    8 * shift + ((len - 1) >> shift)
}

/// A row's page in its size class, times `PAGE_ENTRIES`, plus its start in that page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Row(u32);

impl Row {
    fn nth(number: usize, row_len: usize) -> Self {
        let rows_a_page = PAGE_ENTRIES / row_len;
        Self((number / rows_a_page * PAGE_ENTRIES + number % rows_a_page * row_len) as u32)
    }

    fn page(self) -> usize {
        self.0 as usize / PAGE_ENTRIES
    }

    fn start(self) -> usize {
        self.0 as usize % PAGE_ENTRIES
    }
}

struct Page {
    /// The first page of a class grows as it fills, so that a small cache takes little RAM.
    entries: Vec<Entry>,
    owners: Vec<BlockId>,
}

pub(crate) struct RowAllocator {
    pages: [Vec<Page>; SIZE_CLASSES],
    rows: [usize; SIZE_CLASSES],
}

impl RowAllocator {
    pub fn new() -> Self {
        Self { pages: std::array::from_fn(|_| Vec::new()), rows: [0; SIZE_CLASSES] }
    }

    /// `len`, here and below, is any length that the row can hold; it names the size class.
    #[inline]
    pub fn get(&self, row: Row, len: usize) -> &[Entry] {
        &self.pages[class_of(len)][row.page()].entries[row.start()..][..len]
    }

    #[inline]
    pub fn get_mut(&mut self, row: Row, len: usize) -> &mut [Entry] {
        &mut self.pages[class_of(len)][row.page()].entries[row.start()..][..len]
    }

    pub fn add(&mut self, owner: BlockId, entries: &[Entry]) -> Row {
        let (class, row_len) = (class_of(entries.len()), row_len(entries.len()));
        let row = Row::nth(self.rows[class], row_len);
        self.rows[class] += 1;
        let pages = &mut self.pages[class];
        if row.page() == pages.len() {
            let room = if pages.is_empty() { 0 } else { PAGE_ENTRIES };
            pages.push(Page { entries: vec![Entry::default(); room], owners: Vec::with_capacity(room / row_len) });
        }
        let page = &mut pages[row.page()].entries;
        if page.len() < row.start() + row_len {
            let len = (2 * page.len()).clamp(row.start() + row_len, PAGE_ENTRIES);
            page.reserve_exact(len - page.len());
            page.resize(len, Entry::default());
        }
        pages[row.page()].owners.push(owner);
        self.get_mut(row, entries.len()).copy_from_slice(entries);
        row
    }

    /// Returns the block whose row has moved into the freed one, if any has.
    pub fn remove(&mut self, row: Row, len: usize, scratch: &mut Vec<Entry>) -> Option<BlockId> {
        let (class, row_len) = (class_of(len), row_len(len));
        self.rows[class] -= 1;
        let last = Row::nth(self.rows[class], row_len);
        let owner = self.pages[class][last.page()].owners.pop().filter(|_| last != row);
        if let Some(owner) = owner {
            scratch.clear();
            scratch.extend_from_slice(self.get(last, row_len));
            self.get_mut(row, row_len).copy_from_slice(scratch);
            self.pages[class][row.page()].owners[row.start() / row_len] = owner;
        }
        // One empty page stays, so that a block passing through an empty size class allocates nothing.
        self.pages[class].truncate(last.page() + 1);
        owner
    }
}
