//! Calls for checkpoints, and counts the bad copies of metadata that they mend.

use std::cell::Cell;

use hotblock_block::Counter;
use hotblock_rt::Doorbell;

use crate::disks::group::Group;

#[derive(Default)]
pub(crate) struct Upkeep {
    pub wants_checkpoint: Doorbell,
    /// Every page is to be read first, in both copies.
    pub wants_survey: Cell<bool>,
    /// Until a checkpoint has ended, a bad copy may be one that a crash has torn.
    pub follows_crash: Cell<bool>,
    pub weak_pages: Counter,
    /// Those that no crash explains.
    pub damaged_pages: Counter,
}

impl Upkeep {
    pub fn note_bad_copy(&self, group: &Group, offset: u64) {
        self.weak_pages.add(1);
        if !self.follows_crash.get() {
            self.damaged_pages.add(1);
            group.count_checksum_error(offset);
        }
        self.wants_checkpoint.ring();
    }
}
