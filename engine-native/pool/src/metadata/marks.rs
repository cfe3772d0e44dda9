//! Which addresses may be ahead of their checksums.
//!
//! A range is marked, durably, before it is overwritten. The mark ends in the log after the checksums of all its writes.
//! Marks are as narrow as the disks can afford, since after a crash they excuse any page in them.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, MIB, Result, align_out};
use hotblock_format::Ranges;
use hotblock_format::pool_log::{MOST_MARKS, Record};
use hotblock_rt::{Doorbell, Tasks, now};

use super::doubt::Doubt;
use super::log::{Log, Transaction};

const NARROWEST_BYTES: u64 = MIB;
const WIDEST_BYTES: u64 = 1 << 56;
const WIDENING: u64 = 4;
/// A mark that is needed sooner than this after the last is wider.
const AFFORDABLE_EVERY: Duration = Duration::from_millis(500);
/// A mark stays for one to two of these after its last write.
const REVIEW_EVERY: Duration = Duration::from_secs(5);
/// It then takes no more writes, so that a few cannot keep a wide one for ever.
const LONGEST_LIFE: Duration = Duration::from_secs(60);

/// It stays while a write holds it.
pub(crate) struct Mark {
    range: Range<u64>,
    made_at: Duration,
    is_durable: Cell<bool>,
    is_touched: Cell<bool>,
}

pub(crate) struct Marks {
    log: Rc<Log>,
    doubt: Rc<Doubt>,
    marks: RefCell<Vec<Rc<Mark>>>,
    width_bytes: Cell<u64>,
    last_made_at: Cell<Option<Duration>>,
    has_marks: Doorbell,
}

impl Marks {
    pub fn new(log: &Rc<Log>, doubt: &Rc<Doubt>) -> Self {
        let (marks, last_made_at, has_marks) = Default::default();
        Self {
            log: Rc::clone(log),
            doubt: Rc::clone(doubt),
            marks,
            width_bytes: Cell::new(NARROWEST_BYTES),
            last_made_at,
            has_marks,
        }
    }

    fn find(&self, range: &Range<u64>) -> Option<Rc<Mark>> {
        let covers = |mark: &&Rc<Mark>| {
            mark.range.start <= range.start && range.end <= mark.range.end && now() < mark.made_at + LONGEST_LIFE
        };
        self.marks.borrow().iter().find(covers).cloned()
    }

    pub async fn cover(&self, range: &Range<u64>) -> Result<Rc<Mark>> {
        let mark = match self.find(range) {
            Some(mark) => mark,
            None => self.make(range, &mut self.log.begin().await?),
        };
        mark.is_touched.set(true);
        if !mark.is_durable.get() {
            Barrier::PoolMark.wait(Box::pin(self.log.commit())).await?;
            mark.is_durable.set(true);
        }
        Ok(mark)
    }

    fn make(&self, range: &Range<u64>, transaction: &mut Transaction) -> Rc<Mark> {
        if self.last_made_at.replace(Some(now())).is_some_and(|last| now() < last + AFFORDABLE_EVERY) {
            self.width_bytes.update(|width| (width * WIDENING).min(WIDEST_BYTES));
        }
        let range = align_out(range, self.width_bytes.get());
        transaction.add(&Record::Mark(range.clone()));
        let mark = Rc::new(Mark { range, made_at: now(), is_durable: Cell::new(false), is_touched: Cell::new(true) });
        self.marks.borrow_mut().push(Rc::clone(&mark));
        self.has_marks.ring();
        mark
    }

    /// Has the log hold just the present marks, and what is in doubt.
    pub fn restate(&self, transaction: &mut Transaction) {
        let mut ranges: Ranges = self.doubt.ranges.borrow().clone();
        self.marks.borrow().iter().for_each(|mark| ranges.insert(mark.range.clone()));
        ranges.coarsen(MOST_MARKS);
        transaction.add(&Record::EndMarks);
        ranges.iter().for_each(|range| transaction.add(&Record::Mark(range)));
    }

    /// For when nothing more is written.
    pub fn end_all(&self) {
        self.marks.borrow_mut().retain(|mark| Rc::strong_count(mark) > 1);
        self.log.begin_in_reserve().iter_mut().for_each(|transaction| self.restate(transaction));
    }

    pub async fn run(self: Rc<Self>, tasks: Rc<Tasks>) {
        while tasks.answer(&self.has_marks).await {
            while !self.marks.borrow().is_empty() && tasks.pause(REVIEW_EVERY).await {
                if self.last_made_at.get().is_some_and(|last| now() >= last + REVIEW_EVERY) {
                    self.width_bytes.update(|width| (width / WIDENING.pow(2)).max(NARROWEST_BYTES));
                }
                let Ok(mut transaction) = self.log.begin().await else { break };
                let is_idle = |mark: &mut Rc<Mark>| !mark.is_touched.take() && Rc::strong_count(mark) == 1;
                if self.marks.borrow_mut().extract_if(.., is_idle).count() > 0 {
                    self.restate(&mut transaction);
                }
            }
            self.width_bytes.set(NARROWEST_BYTES);
        }
    }
}
