//! Where a virtual disk with snapshots has its pages, present and past. `docs/pool-format.md` has the design.
//!
//! - A present page lies at *home*, or for a clone in its origin, unless the *redirects* say otherwise.
//! - Each snapshot has an *undo map*, of the pages that were changed between it and the next. It reads a page from the
//!   first undo map that has it, from its own on, and otherwise from the present.
//! - A page is overwritten only once the newest snapshot before the write, or a later one, has it in its undo map. Until
//!   then a write goes to the *heap*, and one transaction enters both places.
//! - One run at most names a page of the heap, or of home.
//! - Whoever changes the runs or the data of some pages has them locked, and whoever reads them shares that lock.

mod appender;
mod census;
mod changes;
mod compaction;
mod debt;
mod edit;
mod heap;
pub mod histories;
mod lone_writes;
mod merging;
mod reading;
mod rehoming;
mod run_map;
mod tidier;
mod writing;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{ErrorKind, PAGE_BYTES, Result};
use hotblock_format::runs::Place;
use hotblock_format::{HistoryRecord, Ranges, SnapshotState, VirtualDiskId};
use hotblock_rt::{BoxFuture, Doorbell, RangeLock};

use self::census::Measurement;
use self::debt::Reserve;
use self::heap::Heap;
use self::lone_writes::LoneWrites;
use self::run_map::RunMap;
use crate::space::volume::Volume;

const EVERYTHING: Range<u64> = 0..u64::MAX;
/// The tidier looks between these too.
const MOST_UNTIDY_RANGES: usize = 256;

/// Has a virtual disk's cache write back what it has of a range from this era and before. Returns false if the virtual
/// disk is not open.
pub type WriteBack = Box<dyn Fn(VirtualDiskId, u32, Range<u64>) -> BoxFuture<'static, Result<bool>>>;

/// A snapshot's part of the history.
pub(crate) struct Layer {
    era: u32,
    undo: RunMap,
    /// False once neither a user nor a clone can read it. No write begins to add to it then.
    is_needed: Cell<bool>,
    writers: Cell<usize>,
    measurement: Cell<Measurement>,
}

pub(crate) struct History {
    pub home: Rc<Volume>,
    pub heap: Heap,
    redirects: RunMap,
    lone_writes: LoneWrites,
    /// From the oldest.
    layers: RefCell<Rc<[Rc<Layer>]>>,
    /// With the era of the snapshot.
    pub origin: Option<(Rc<History>, u32)>,
    settled_era: Cell<u32>,
    /// A snapshot from before this that was still being taken never will be.
    first_era: u32,
    pub is_retired: Cell<bool>,
    pub reserve: Reserve,
    /// Over pages.
    pub locks: RangeLock,
    write_back: Rc<OnceCell<WriteBack>>,
    /// The pages whose redirects the tidier has yet to look at, and whether it may find space to free.
    untidy: RefCell<Ranges>,
    has_garbage: Cell<bool>,
    has_work: Doorbell,
}

fn pages_of(bytes: &Range<u64>) -> Range<u64> {
    bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES)
}

fn bytes_of(pages: &Range<u64>) -> Range<u64> {
    pages.start * PAGE_BYTES..pages.end * PAGE_BYTES
}

fn common(first: &Range<u64>, second: &Range<u64>) -> Range<u64> {
    first.start.max(second.start)..first.end.min(second.end)
}

impl History {
    fn new(
        home: &Rc<Volume>,
        record: &HistoryRecord,
        origin: Option<(Rc<Self>, u32)>,
        write_back: &Rc<OnceCell<WriteBack>>,
    ) -> Rc<Self> {
        let (layers, is_retired, locks, untidy, has_work) = Default::default();
        let history = Rc::new(Self {
            home: Rc::clone(home),
            heap: Heap::new(home, record),
            redirects: RunMap::new(home.maps(), record.redirects),
            lone_writes: LoneWrites::new(record.cursor),
            layers,
            origin,
            settled_era: Cell::new(record.settled_era),
            first_era: record.era,
            is_retired,
            reserve: Reserve::new(record.reserved_bytes),
            locks,
            write_back: Rc::clone(write_back),
            untidy,
            has_garbage: Cell::new(true),
            has_work,
        });
        home.accounts.debts.borrow_mut().insert(record.heap, Rc::downgrade(&history) as _);
        history.note_untidy(EVERYTHING);
        history
    }

    /// Takes up what the catalog says.
    fn follow(&self, record: &HistoryRecord, has_clone: impl Fn(u32) -> bool) {
        let known = self.layers();
        let layers = record.snapshots.iter().map(|snapshot| {
            let layer = match known.binary_search_by_key(&snapshot.era, |layer| layer.era) {
                Ok(position) => Rc::clone(&known[position]),
                Err(_) => Rc::new(Layer {
                    era: snapshot.era,
                    undo: RunMap::new(self.home.maps(), snapshot.map),
                    is_needed: Cell::new(true),
                    writers: Cell::new(0),
                    measurement: Cell::default(),
                }),
            };
            let is_needed = match snapshot.state {
                SnapshotState::Taking => snapshot.era >= self.first_era,
                SnapshotState::Ready => true,
                SnapshotState::Deleted => has_clone(snapshot.era),
            };
            if layer.is_needed.replace(is_needed) != is_needed {
                self.note_garbage();
            }
            layer
        });
        self.layers.replace(layers.collect());
        self.settled_era.set(record.settled_era);
    }

    fn layers(&self) -> Rc<[Rc<Layer>]> {
        Rc::clone(&self.layers.borrow())
    }

    /// Where the snapshot of this era stands among the layers, if it can be read.
    fn position_of(layers: &[Rc<Layer>], era: u32) -> Result<usize> {
        let found = layers.binary_search_by_key(&era, |layer| layer.era).ok().filter(|at| layers[*at].is_needed.get());
        found.ok_or_else(|| ErrorKind::Offline.because("the snapshot has been deleted"))
    }

    /// Of a present page that no redirect names.
    fn usual_place(&self) -> Place {
        if self.origin.is_some() { Place::Origin } else { Place::Home }
    }

    fn is_thin(&self) -> bool {
        self.home.promises.is_thin.get()
    }

    fn note_untidy(&self, pages: Range<u64>) {
        let untidy = &mut *self.untidy.borrow_mut();
        untidy.insert(pages);
        if untidy.count() > 2 * MOST_UNTIDY_RANGES {
            untidy.coarsen(MOST_UNTIDY_RANGES);
        }
        self.has_work.ring();
    }

    fn note_garbage(&self) {
        self.has_garbage.set(true);
        self.has_work.ring();
    }

    /// How many clones lie between it and a virtual disk that is none, with itself.
    pub fn depth(&self) -> usize {
        self.origin.as_ref().map_or(0, |(origin, _)| origin.depth() + 1)
    }

    /// Once the catalog does not name it.
    pub fn close(&self) {
        let (accounts, heap) = (&self.home.accounts, &self.heap.volume);
        heap.is_deleted.set(true);
        accounts.all.borrow_mut().remove(&heap.account.map);
        accounts.debts.borrow_mut().remove(&heap.account.map);
        self.has_work.ring();
    }
}
