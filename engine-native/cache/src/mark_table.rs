//! Which regions are marked, and how far each mark has come on its way to the journals. See [`crate::marking`].

use std::cell::{Ref, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;

use hotblock_block::split_at_multiples;
use hotblock_format::{Geometry, Marks};
use smallvec::{SmallVec, smallvec};

/// Beyond these, what is written during a load is remembered by its region.
const MOST_SHADOWS: usize = 1 << 20;
const MOST_BLOCKS_A_SHADOW: u64 = 64;

pub(crate) struct MarkTable {
    geometry: Geometry,
    state: RefCell<State>,
}

struct State {
    marked: Marks,
    /// Rises with each change to `marked`.
    version: u64,
    committing: Marks,
    durable: Marks,
    /// Where logged clean entries have left the index since the last commit began, and before that.
    released: Marks,
    releases_committing: Marks,
    lately_written: Marks,
    /// What has been written while the clean index loads: a block, its first sub-block and its end; and the rest.
    shadows: BTreeSet<(u32, u16, u16)>,
    wide_shadows: Marks,
}

impl MarkTable {
    pub fn new(disk_bytes: u64, geometry: Geometry) -> Self {
        let empty = || Marks::empty(disk_bytes, geometry.block_bytes);
        let state = State {
            marked: empty(),
            version: 0,
            committing: empty(),
            durable: empty(),
            released: empty(),
            releases_committing: empty(),
            lately_written: empty(),
            shadows: BTreeSet::new(),
            wide_shadows: empty(),
        };
        Self { geometry, state: RefCell::new(state) }
    }

    pub fn marked(&self) -> Ref<'_, Marks> {
        Ref::map(self.state.borrow(), |state| &state.marked)
    }

    pub fn version(&self) -> u64 {
        self.state.borrow().version
    }

    /// The marks that a start has found stand until what they condemn is durably gone.
    pub fn inherit(&self, marks: &Marks, disk_bytes: u64) {
        self.state.borrow_mut().marked.add_resized(marks, disk_bytes);
    }

    /// Returns whether the journals have that mark already.
    #[inline]
    pub fn mark(&self, range: &Range<u64>) -> bool {
        let state = &mut *self.state.borrow_mut();
        state.version += u64::from(state.marked.insert(range));
        state.lately_written.insert(range);
        state.durable.covers(range)
    }

    #[inline]
    pub fn note_release(&self, offset: u64) {
        self.state.borrow_mut().released.insert(&(offset..offset + 1));
    }

    /// Whether a journal may hold a clean entry there that the index no longer has.
    pub fn has_uncommitted_release(&self, range: &Range<u64>) -> bool {
        let state = self.state.borrow();
        state.released.touches(range) || state.releases_committing.touches(range)
    }

    pub fn begin_commit(&self) {
        let state = &mut *self.state.borrow_mut();
        state.committing.add(&state.marked);
        state.releases_committing.add(&state.released);
        state.released.clear();
    }

    pub fn end_commit(&self) {
        let state = &mut *self.state.borrow_mut();
        state.durable.add(&state.committing);
        state.releases_committing.clear();
    }

    /// The marked regions that have not been written since the last call, or with `also_lately_written` all, but for
    /// those with writes `in_flight`.
    pub fn take_quiet(&self, also_lately_written: bool, in_flight: &[Range<u64>]) -> Marks {
        let state = &mut *self.state.borrow_mut();
        let mut quiet = state.marked.clone();
        if !also_lately_written {
            quiet.remove(&state.lately_written);
        }
        state.lately_written.clear();
        in_flight.iter().for_each(|range| _ = state.lately_written.insert(range));
        quiet.remove(&state.lately_written);
        quiet
    }

    /// Clears those of the marks whose regions have stayed quiet.
    pub fn clear(&self, mut quiet: Marks) {
        let state = &mut *self.state.borrow_mut();
        quiet.remove(&state.lately_written);
        for marks in [&mut state.marked, &mut state.committing, &mut state.durable] {
            marks.remove(&quiet);
        }
        state.version += 1;
    }

    /// Keeps clean entries that are yet to be loaded out of a range.
    pub fn shadow(&self, range: &Range<u64>) {
        let (state, geometry) = (&mut *self.state.borrow_mut(), &self.geometry);
        if state.shadows.len() >= MOST_SHADOWS || range.end - range.start > MOST_BLOCKS_A_SHADOW * geometry.block_bytes
        {
            state.wide_shadows.insert(range);
            return;
        }
        for piece in split_at_multiples(range.clone(), geometry.block_bytes) {
            let indexes = geometry.indexes(&piece);
            state.shadows.insert((geometry.block_number(piece.start), indexes.start, indexes.end));
        }
    }

    pub fn shadows_in(&self, block: u32) -> SmallVec<[Range<u16>; 4]> {
        let (state, start) = (self.state.borrow(), self.geometry.offset_of(block, 0));
        if state.wide_shadows.touches(&(start..start + self.geometry.block_bytes)) {
            return smallvec![0..u16::MAX];
        }
        state.shadows.range((block, 0, 0)..=(block, u16::MAX, 0)).map(|&(_, first, end)| first..end).collect()
    }

    pub fn forget_shadows(&self) {
        self.state.borrow_mut().shadows.clear();
    }
}
