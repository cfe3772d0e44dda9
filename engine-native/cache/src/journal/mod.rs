//! A group's part of the index, as its SSDs keep it. `docs/format.md` tells how it is laid out.
//!
//! The dirty entries are in one journal and the clean ones in another, so that a start can serve once it has read the
//! first. Durable writes since the last commit are in the write log. Each batch of the dirty journal ends with a
//! checkpoint that says where the log begins, and which pages of the clean journal count.

mod entry_source;
mod log_recovery;
mod recovery;
mod ring_writer;
mod scan;
mod staging;
pub(crate) mod usage;
mod write_log;

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, ErrorKind, PAGE_BYTES, Pages, Result, SharedPages};
use hotblock_format::Marks;
use hotblock_format::journal::{Page, Ring};
use hotblock_format::records::{Bodies, Checkpoint, LogStart, Span};

pub(crate) use self::entry_source::EntrySource;
pub(crate) use self::recovery::{Recovered, Recovery};
use self::ring_writer::{RingPosition, RingWriter};
pub(crate) use self::staging::Staging;
pub(crate) use self::write_log::WriteLog;
use crate::group::Group;

/// With more to drop than this, a load restates the clean journal instead.
const MOST_CHANGES_WHILE_FROZEN: usize = 1 << 16;

/// Pages by their position in a ring.
type Runs = Vec<(u64, SharedPages)>;

/// Pages that are ready to be written.
pub(crate) struct Batch {
    clean: (Ring, Runs),
    dirty: (Ring, Runs),
}

impl Batch {
    /// Makes durable what the batch points to: the slots, and the clean journal's pages.
    pub async fn write_what_it_names(&self, group: &Group) {
        group.write_area(&self.clean.0.area, &self.clean.1).await;
        group.flush(Barrier::SlotData).await;
    }

    pub async fn write(&self, group: &Group) {
        group.write_area(&self.dirty.0.area, &self.dirty.1).await;
        group.flush(Barrier::Journal).await;
        group.journals.borrow_mut().sent();
    }
}

pub(crate) struct Journals {
    dirty: RingWriter,
    clean: RingWriter,
    /// Until the clean journal is loaded it stays as it is, and changes to it wait.
    is_frozen: bool,
    next_start_page: u64,
    /// Whether the next batch writes a start page even if the tail stays.
    restates_start: bool,
    /// Of the last batch. Nothing if the next commit is to write one in any case.
    marks_version: Option<u64>,
    /// What checkpoints say, and what the last one of the running commit will.
    log: LogStart,
    log_committing: LogStart,
    /// Kept after a failure, since the sweeps and the changes have moved on.
    unsent: Option<Rc<Batch>>,
}

impl Journals {
    pub fn new(dirty: Ring, clean: Ring, nonce: u64, is_thin: bool) -> Self {
        let log = LogStart { sequence: 0, nonce };
        Self {
            dirty: RingWriter::new(dirty, nonce, is_thin),
            clean: RingWriter::new(clean, nonce, is_thin),
            is_frozen: false,
            next_start_page: 0,
            restates_start: true,
            marks_version: None,
            log,
            log_committing: log,
            unsent: None,
        }
    }

    /// Goes on from what a start has read. The clean journal is frozen.
    pub fn resume(&mut self, recovered: &Recovered) {
        let Checkpoint { log, clean } = recovered.checkpoint;
        self.dirty.resume(recovered.place.clone());
        self.clean.resume(RingPosition::unread(clean));
        (self.next_start_page, self.log, self.is_frozen) = (recovered.next_start_page, log, true);
    }

    /// The sequence numbers of the pages that count, and of the dirty journal's next one.
    pub fn live_pages(&self) -> [(Ring, Range<u64>); 2] {
        [(&self.dirty, 1), (&self.clean, 0)].map(|(it, more)| (it.ring, it.place().tail..it.place().head + more))
    }

    /// For a clean journal that is not written yet.
    pub fn freeze(&mut self) {
        self.is_frozen = true;
    }

    /// Lets the clean journal go on from where it was read to, or without that starts it over.
    pub fn thaw(&mut self, place: Option<RingPosition>) {
        match place.filter(|_| self.clean.waiting_changes() < MOST_CHANGES_WHILE_FROZEN) {
            Some(place) => self.clean.resume(place),
            None => {
                self.clean.reset();
                self.clean.begin_restating();
            }
        }
        self.is_frozen = false;
        self.want_batch();
    }

    /// Has the next commit record the dirty entries of this range as they are then. Returns how many changes wait.
    #[inline]
    pub fn note_dirty(&mut self, block: u32, indexes: Range<u16>) -> usize {
        self.dirty.note(block, indexes)
    }

    /// The same for the clean entries.
    #[inline]
    pub fn note_clean(&mut self, block: u32, indexes: Range<u16>) -> usize {
        if !self.is_frozen {
            return self.clean.note(block, indexes);
        }
        if self.clean.waiting_changes() < MOST_CHANGES_WHILE_FROZEN {
            self.clean.note(block, indexes);
        }
        0
    }

    pub fn begin_commit(&mut self, log: LogStart) {
        self.log_committing = log;
        self.dirty.begin_commit();
        if !self.is_frozen {
            self.clean.begin_commit();
        }
    }

    /// For a group that is out.
    pub fn abandon(&mut self) {
        self.dirty.abandon();
        self.clean.abandon();
        (self.log, self.unsent) = (self.log_committing, None);
    }

    pub fn is_committed(&self) -> bool {
        self.dirty.is_committed()
            && self.clean.is_committed()
            && self.log == self.log_committing
            && self.unsent.is_none()
    }

    pub fn owes_batch(&self, marks_version: u64) -> bool {
        !self.is_committed() || self.marks_version < Some(marks_version)
    }

    /// Makes the next commit write a batch.
    pub fn want_batch(&mut self) {
        self.marks_version = None;
    }

    /// For when the journals have a new copy, or have lost one.
    pub fn restate_start(&mut self) {
        self.restates_start = true;
        self.want_batch();
    }

    /// Has the coming batches state everything anew, so that a copy which lacks all earlier pages is whole.
    pub fn begin_restating(&mut self, also_clean: bool) {
        self.restate_start();
        self.dirty.begin_restating();
        if also_clean {
            self.clean.begin_restating();
        }
    }

    pub fn is_restating(&self) -> bool {
        self.dirty.is_restating() || (!self.is_frozen && self.clean.is_restating())
    }

    /// Takes the next batch from the index as it is now, unless the last one was never written.
    pub fn prepare(&mut self, mut source: EntrySource, marks: &Marks, marks_version: u64) -> Result<Rc<Batch>> {
        if let Some(batch) = &self.unsent {
            return Ok(Rc::clone(batch));
        }
        self.marks_version = Some(marks_version);
        let (mut bodies, mut clean) = (Bodies::default(), Runs::new());
        if !self.is_frozen && (!self.clean.is_committed() || self.clean.is_restating()) {
            self.clean.compose(&mut bodies, &mut source, None);
            // Forgetting clean entries is always safe, and the sweep brings them back.
            clean = self.clean.seal(&bodies).unwrap_or_else(|| {
                self.clean.reset();
                Runs::new()
            });
        }
        self.dirty.compose(&mut bodies, &mut source, Some(marks));
        if self.dirty.is_committed() && self.clean.is_committed() {
            self.log = self.log_committing;
        }
        let RingPosition { head, previous, .. } = *self.clean.place();
        bodies.add_checkpoint(Checkpoint {
            log: self.log,
            clean: Span { tail: self.clean.next_tail(), head, checksum: previous },
        });
        let mut dirty =
            self.dirty.seal(&bodies).ok_or_else(|| ErrorKind::NotEnoughSpace.because("the cache's journal is full"))?;
        if std::mem::take(&mut self.restates_start) || self.dirty.next_tail() != self.dirty.place().tail {
            dirty.push(self.start_page());
        }
        let batch = Batch { clean: (self.clean.ring, clean), dirty: (self.dirty.ring, dirty) };
        Ok(Rc::clone(self.unsent.insert(Rc::new(batch))))
    }

    fn start_page(&mut self) -> (u64, SharedPages) {
        let (position, mut bytes) = (self.next_start_page, Pages::new(PAGE_BYTES as usize));
        let page = Page { sequence: self.dirty.next_tail(), batch: self.dirty.place().head, ..Page::default() };
        self.dirty.ring.encode(position, &page, &mut bytes);
        self.next_start_page ^= 1;
        (position, bytes.share())
    }

    fn sent(&mut self) {
        self.unsent = None;
        self.dirty.sent();
        self.clean.sent();
    }
}
