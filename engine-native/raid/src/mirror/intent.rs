//! Which regions of a mirror may differ between its sides.
//!
//! A region is marked, durably, before it is written, and cleared once it has rested and been flushed. After a crash
//! the marked regions are *in doubt* until their sides have been compared.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Buffer, Device, Op, PAGE_BYTES, Result};
use hotblock_format::intent::{self, REGIONS, WORDS};
use hotblock_rt::{Coalescer, Tasks, join_all, try_all};

use crate::Members;

/// A region stays marked for one to two of these after its last write, which spares busy ones the marking.
const CLEAR_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Regions([u64; WORDS]);

impl Regions {
    const NONE: Self = Self([0; WORDS]);

    fn has(&self, region: usize) -> bool {
        self.0[region / 64] >> (region % 64) & 1 == 1
    }

    fn set(&mut self, region: usize, value: bool) {
        self.0[region / 64] = self.0[region / 64] & !(1 << (region % 64)) | u64::from(value) << (region % 64);
    }

    fn with(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

struct State {
    marked: Regions,
    /// Those marks that the disks have, and will keep.
    durable: Regions,
    in_doubt: Regions,
    /// Written since the last clearing began.
    touched: Regions,
    writers: Vec<u32>,
}

pub(super) struct Intent {
    members: Rc<Members>,
    tasks: Rc<Tasks>,
    /// The rows before this one have been compared.
    resynchronised_rows: Cell<u64>,
    state: RefCell<State>,
    generation: Cell<u64>,
    saves: Coalescer<Result>,
    is_clearing: Cell<bool>,
}

/// Keeps the regions of its rows marked.
pub(super) struct Writing<'a>(&'a Intent, Range<u64>);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        let state = &mut *self.0.state.borrow_mut();
        for region in self.1.clone().map(|row| self.0.region_of(row)) {
            state.writers[region] -= 1;
            state.touched.set(region, true);
        }
    }
}

impl Intent {
    pub async fn open(members: Rc<Members>, tasks: Rc<Tasks>, is_new: bool) -> Result<Rc<Self>> {
        let slots = if is_new { Vec::new() } else { members.present() };
        let pages: Vec<_> = join_all(slots.into_iter().map(|slot| newest_page(&members, slot))).await;
        let pages: Vec<_> = pages.into_iter().flatten().collect();
        let unknown = if is_new { Regions::NONE } else { Regions([u64::MAX; WORDS]) };
        let marked =
            pages.iter().map(|page| Regions(page.1)).reduce(|a, b| a.with(&b, |a, b| a | b)).unwrap_or(unknown);
        let (durable, touched, writers) = (Regions::NONE, Regions::NONE, vec![0; REGIONS as usize]);
        let intent = Rc::new(Self {
            resynchronised_rows: Cell::new(0),
            members,
            tasks,
            state: RefCell::new(State { marked, durable, in_doubt: marked, touched, writers }),
            generation: Cell::new(pages.iter().map(|page| page.0).max().unwrap_or(0)),
            saves: Coalescer::default(),
            is_clearing: Cell::new(false),
        });
        // A killed process may have left the newest page in a disk's own cache, and the next overwrites the one before.
        intent.members.flush().await?;
        intent.save().await?;
        intent.clear_later();
        Ok(intent)
    }

    pub async fn begin_write(self: &Rc<Self>, rows: Range<u64>) -> Result<Writing<'_>> {
        let mut is_durable = true;
        for region in rows.clone().map(|row| self.region_of(row)) {
            let state = &mut *self.state.borrow_mut();
            state.writers[region] += 1;
            state.marked.set(region, true);
            is_durable &= state.durable.has(region);
        }
        let writing = Writing(self, rows);
        if !is_durable {
            self.clear_later();
            Barrier::Intent.wait(Op::new(self.save())).await?;
        }
        Ok(writing)
    }

    /// In a group that has grown at either end, the regions start over.
    fn place_of(&self, row: u64) -> u64 {
        let lap = REGIONS * self.members.region_rows;
        (row + lap - self.members.added_rows % lap) % lap
    }

    fn region_of(&self, row: u64) -> usize {
        (self.place_of(row) / self.members.region_rows) as usize
    }

    pub fn is_in_doubt(&self, row: u64) -> bool {
        self.state.borrow().in_doubt.has(self.region_of(row)) && row >= self.resynchronised_rows.get()
    }

    pub fn first_in_doubt(&self) -> Option<Range<u64>> {
        let (region_rows, rows, mut row) =
            (self.members.region_rows, self.members.rows(), self.resynchronised_rows.get());
        while row < rows && self.state.borrow().in_doubt != Regions::NONE {
            let end = rows.min(row + region_rows - self.place_of(row) % region_rows);
            if self.is_in_doubt(row) {
                return Some(row..end);
            }
            row = end;
        }
        // Those that are left stand for no row.
        self.state.borrow_mut().in_doubt = Regions::NONE;
        None
    }

    pub fn end_doubt(&self, rows: Range<u64>) {
        let (state, region) = (&mut *self.state.borrow_mut(), self.region_of(rows.start));
        let region_rows = self.members.region_rows;
        let next_lap = rows.start + REGIONS * region_rows - self.place_of(rows.start) % region_rows;
        self.resynchronised_rows.set(rows.end);
        state.in_doubt.set(region, next_lap < self.members.rows());
        state.touched.set(region, true);
    }

    /// Clears the marks of what has not been written since the last call, or with `all`, is not being written.
    pub async fn clear(&self, all: bool) -> Result {
        let busy = |state: &State| {
            let mut busy = state.touched.with(&state.in_doubt, |touched, in_doubt| touched | in_doubt);
            (0..REGIONS as usize).filter(|&region| state.writers[region] > 0).for_each(|region| busy.set(region, true));
            busy
        };
        let rested = {
            let state = &mut *self.state.borrow_mut();
            state.touched = if all { Regions::NONE } else { state.touched };
            let rested = state.marked.with(&busy(state), |marked, busy| marked & !busy);
            state.touched = Regions::NONE;
            rested
        };
        if rested == Regions::NONE {
            return Ok(());
        }
        self.members.flush().await?;
        {
            let state = &mut *self.state.borrow_mut();
            let cleared = rested.with(&busy(state), |rested, busy| rested & !busy);
            state.marked = state.marked.with(&cleared, |marked, cleared| marked & !cleared);
            state.durable = state.durable.with(&state.marked, |durable, marked| durable & marked);
        }
        self.save().await
    }

    fn clear_later(self: &Rc<Self>) {
        if self.is_clearing.replace(true) {
            return;
        }
        let this = Rc::clone(self);
        self.tasks.spawn(async move {
            let has_marks = || this.state.borrow().marked != Regions::NONE;
            while has_marks() && this.tasks.pause(CLEAR_EVERY).await && this.clear(false).await.is_ok() {}
            this.is_clearing.set(false);
        });
    }

    pub async fn save(&self) -> Result {
        let save = async || {
            self.members.check_running()?;
            self.generation.update(|generation| generation + 1);
            let (generation, saved) = (self.generation.get(), self.state.borrow().marked);
            let page = intent::encode(self.members.stamp, generation, &saved.0);
            let store = |slot| {
                let page = &page;
                Op::new(async move {
                    self.members.write(slot, intent::page_offset(generation), page).await?;
                    self.members.flush_slot(slot).await
                })
            };
            try_all(self.members.present().into_iter().map(store)).await?;
            let state = &mut *self.state.borrow_mut();
            state.durable = saved.with(&state.marked, |saved, marked| saved & marked);
            Ok(())
        };
        self.saves.run(save).await
    }
}

async fn newest_page(members: &Members, slot: usize) -> Option<(u64, [u64; WORDS])> {
    let mut pages = Buffer::zeroed(2 * PAGE_BYTES as usize);
    members.disk(slot)?.read(intent::page_offset(0), &mut pages).await.ok()?;
    pages.chunks(PAGE_BYTES as usize).filter_map(|page| intent::decode(members.stamp, page)).max_by_key(|page| page.0)
}
