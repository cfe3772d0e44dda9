//! Dirty sub-blocks that no side could give.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind};

use crate::index::Index;

const RETRY_AFTER: Duration = Duration::from_secs(60);
const MOST_DAMAGED: usize = 1 << 16;

pub(crate) struct Damage {
    index: Rc<Index>,
    /// Their offsets, their slots, and when to try again. Some may have been overwritten since.
    noted: RefCell<BTreeMap<u64, (u32, Duration)>>,
}

impl Damage {
    pub fn new(index: &Rc<Index>) -> Self {
        Self { index: Rc::clone(index), noted: RefCell::default() }
    }

    pub fn error() -> Error {
        ErrorKind::DirtyDataUnreachable
            .because("some dirty data is damaged on the SSDs; overwrite it, or accept its loss")
    }

    pub fn note(&self, offset: u64, slot: u32) {
        let mut noted = self.noted.borrow_mut();
        if noted.len() < MOST_DAMAGED || noted.contains_key(&offset) {
            noted.insert(offset, (slot, hotblock_rt::now() + RETRY_AFTER));
        }
    }

    pub fn is_any(&self) -> bool {
        self.noted.borrow().iter().any(|(&offset, &(slot, _))| self.is_dirty_in(offset, slot))
    }

    pub fn offsets(&self) -> Vec<u64> {
        let mut noted = self.noted.borrow_mut();
        noted.retain(|&offset, (slot, _)| self.is_dirty_in(offset, *slot));
        noted.keys().copied().collect()
    }

    /// Returns its slot.
    pub fn take(&self, offset: u64) -> Option<u32> {
        self.noted.borrow_mut().remove(&offset).map(|(slot, _)| slot)
    }

    /// Whether it was tried lately.
    #[inline]
    pub fn is_resting(&self, offset: u64, slot: u32) -> bool {
        self.noted.borrow().get(&offset).is_some_and(|(own, retry_at)| *own == slot && *retry_at > hotblock_rt::now())
    }

    pub fn retry_all(&self) {
        self.noted.borrow_mut().values_mut().for_each(|(_, retry_at)| *retry_at = Duration::ZERO);
    }

    /// Whether nothing else is left to write back.
    pub fn is_all(&self) -> bool {
        let (count, now) = (self.offsets().len(), hotblock_rt::now());
        let was_tried = self.noted.borrow().values().all(|(_, retry_at)| *retry_at > now);
        count > 0 && was_tried && (count == MOST_DAMAGED || self.index.policy().all_dirty() == count as u64)
    }

    fn is_dirty_in(&self, offset: u64, slot: u32) -> bool {
        let policy = self.index.policy();
        self.index
            .entries_in(&policy, &(offset..offset + 1))
            .iter()
            .any(|entry| entry.is_dirty() && entry.place() == slot)
    }
}
