//! What a virtual disk's hard disks cost, and what its SSDs can bear. Like its counters, these outlast its caches.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use hotblock_policy::{CostGauge, DiskCost};

pub struct DiskProfile {
    gauge: RefCell<CostGauge>,
    rated_bytes_per_day: Cell<Option<u64>>,
}

impl DiskProfile {
    pub fn new(seeks: bool) -> Self {
        Self { gauge: RefCell::new(CostGauge::new(seeks)), rated_bytes_per_day: Cell::new(None) }
    }

    pub fn set(&self, seeks: bool, rated_bytes_per_day: Option<u64>) {
        if self.gauge.borrow().seeks() != seeks {
            self.gauge.replace(CostGauge::new(seeks));
        }
        self.rated_bytes_per_day.set(rated_bytes_per_day);
    }

    pub fn disk_cost(&self) -> DiskCost {
        self.gauge.borrow().cost()
    }

    pub(crate) fn note_read(&self, bytes: usize, took: Duration) {
        self.gauge.borrow_mut().note_read(bytes, took);
    }

    /// What the admin has `stated` comes before the ratings, and zero is no limit.
    #[inline]
    pub(crate) fn bytes_per_day(&self, stated: Option<u64>) -> Option<u64> {
        stated.or(self.rated_bytes_per_day.get()).filter(|bytes| *bytes > 0)
    }
}
