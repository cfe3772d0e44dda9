//! The pool's addresses as one space, whose unwritten strips read as zeros.
//!
//! - Whoever writes pages, or decides what they should hold, has them locked. A plain read takes no lock, so one that
//!   finds a page wrong looks again under the lock.
//! - A strip's first write fills the rest of it with zeros.
//! - The caller keeps other requests away from strips that it clears.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{GIB, Result, align_down};
use hotblock_fair::FairQueue;
use hotblock_format::STRIP_BYTES;
use hotblock_format::pool_log::Record;
use hotblock_rt::{RangeLock, next_turn};

use super::checksums::Checksums;
use super::pace::Pace;
use crate::disks::labels::Labels;
use crate::metadata::log::{Log, Transaction};
use crate::metadata::marks::Marks;
use crate::metadata::tables::Tables;
use crate::metadata::zones::{Zone, Zones};

/// Bounds the time that clearing keeps the loop, and what SSDs are told needlessly.
const CLEARED_A_TURN: u64 = 16 * GIB;

pub(crate) struct Store {
    pub labels: Rc<Labels>,
    pub zones: Rc<Zones>,
    pub log: Rc<Log>,
    pub tables: Rc<Tables>,
    pub marks: Rc<Marks>,
    pub checksums: Rc<Checksums>,
    pub locks: RangeLock,
    pub pace: Pace,
    pub queue: Rc<FairQueue>,
}

impl Store {
    /// For whole strips.
    pub fn clear_in(&self, zone: &Zone, addresses: Range<u64>, transaction: &mut Transaction) {
        if zone.strips.set(&addresses, false) {
            transaction.add(&Record::Strips { addresses, are_written: false });
            self.labels.note_write();
        }
    }

    /// For any number of whole strips.
    pub async fn clear(&self, mut range: Range<u64>) -> Result {
        while let Some((zone, first)) = self.zones.first_written(range.clone()) {
            let start = align_down(first, STRIP_BYTES);
            range.start = range.end.min(zone.layout.addresses().end).min(start + CLEARED_A_TURN);
            self.clear_in(&zone, start..range.start, &mut self.log.begin().await?);
            if !range.is_empty() {
                next_turn().await;
            }
        }
        Ok(())
    }
}
