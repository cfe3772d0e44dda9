//! Holds released slots back until every read that began before their release has ended,
//! and those that a journal or the write log points to until a commit has ended that began after their release.
//!
//! Reads are counted by epoch, not by slot, so a hit costs two additions.

use std::collections::VecDeque;

#[derive(Default)]
struct Epoch {
    readers: u32,
    released: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Reclaim {
    past: VecDeque<Epoch>,
    present: Epoch,
    present_number: u64,
    logged: Vec<u32>,
    committing: Vec<u32>,
}

impl Reclaim {
    /// Returns what to pass to `end_read`.
    pub fn begin_read(&mut self) -> u64 {
        self.present.readers += 1;
        self.present_number
    }

    /// Returns whether that may have let slots go.
    pub fn end_read(&mut self, epoch: u64) -> bool {
        let age = (self.present_number - epoch) as usize;
        let position = self.past.len() - age;
        let epoch = self.past.get_mut(position).unwrap_or(&mut self.present);
        epoch.readers -= 1;
        epoch.readers == 0 && age > 0
    }

    pub fn release(&mut self, slot: u32, is_logged: bool) {
        if is_logged { &mut self.logged } else { &mut self.present.released }.push(slot);
    }

    pub fn waits_for_commit(&self) -> bool {
        !self.logged.is_empty() || !self.committing.is_empty()
    }

    pub fn begin_commit(&mut self) {
        self.committing.append(&mut self.logged);
    }

    pub fn end_commit(&mut self) {
        self.present.released.extend(std::mem::take(&mut self.committing));
    }

    /// Hands over the slots that nobody can be reading.
    pub fn collect(&mut self, mut free: impl FnMut(u32)) {
        if self.past.is_empty() && self.present.readers == 0 {
            return self.present.released.drain(..).for_each(free);
        }
        if !self.present.released.is_empty() {
            self.past.push_back(std::mem::take(&mut self.present));
            self.present_number += 1;
        }
        while self.past.front().is_some_and(|epoch| epoch.readers == 0) {
            self.past.pop_front().into_iter().flat_map(|epoch| epoch.released).for_each(&mut free);
        }
    }
}
