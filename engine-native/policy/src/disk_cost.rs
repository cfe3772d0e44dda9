//! What a request costs the disks under a cache.

use std::time::Duration;

use hotblock_block::{PAGE_BYTES, SEEK, TRANSFER_BYTES_PER_SECOND};

const READS_REMEMBERED: f64 = 1024.0;
const FEWEST_READS: f64 = 64.0;
/// What SSDs and Ceph take beyond this is spent in a queue, which longer reads would only lengthen.
const SLOWEST_WITHOUT_SEEKS: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiskCost {
    /// Of a request that does not begin where the last one ended.
    pub seek_seconds: f64,
    pub bytes_per_second: f64,
}

impl DiskCost {
    pub const HARD_DISK: Self = Self { seek_seconds: SEEK.as_secs_f64(), bytes_per_second: TRANSFER_BYTES_PER_SECOND };
    pub const SSD: Self = Self { seek_seconds: 1e-4, bytes_per_second: 500e6 };

    pub fn seconds(self, seeks: u64, bytes: u64) -> f64 {
        seeks as f64 * self.seek_seconds + bytes as f64 / self.bytes_per_second
    }

    /// The bytes that take as long as a seek.
    pub(crate) fn bytes_a_seek(self) -> u64 {
        (self.seek_seconds * self.bytes_per_second) as u64
    }
}

/// Works out what the disks cost, by fitting a line to their reads' times against their lengths.
#[derive(Clone, Debug)]
pub struct CostGauge {
    seeks: bool,
    /// Means over the last reads: of the bytes, the seconds, and the products of their distances from those.
    reads: f64,
    bytes: f64,
    seconds: f64,
    bytes_variance: f64,
    seconds_variance: f64,
    covariance: f64,
    cost: DiskCost,
}

impl CostGauge {
    /// Disks that `seek` are never taken to be quicker than [`DiskCost::HARD_DISK`], since a cache of their own can flatter them.
    pub fn new(seeks: bool) -> Self {
        let cost = if seeks { DiskCost::HARD_DISK } else { DiskCost::SSD };
        let [reads, bytes, seconds, bytes_variance, seconds_variance, covariance] = [0.0; 6];
        Self { seeks, reads, bytes, seconds, bytes_variance, seconds_variance, covariance, cost }
    }

    pub fn seeks(&self) -> bool {
        self.seeks
    }

    #[inline]
    pub fn cost(&self) -> DiskCost {
        self.cost
    }

    pub fn note_read(&mut self, bytes: usize, took: Duration) {
        self.reads = (self.reads + 1.0).min(READS_REMEMBERED);
        let (weight, longer, slower) = (1.0 / self.reads, bytes as f64 - self.bytes, took.as_secs_f64() - self.seconds);
        (self.bytes, self.seconds) = (self.bytes + weight * longer, self.seconds + weight * slower);
        let blend = |mean: f64, product: f64| (1.0 - weight) * (mean + weight * product);
        self.bytes_variance = blend(self.bytes_variance, longer * longer);
        self.seconds_variance = blend(self.seconds_variance, slower * slower);
        self.covariance = blend(self.covariance, longer * slower);
        if self.reads < FEWEST_READS {
            return;
        }
        // Reads of one length tell nothing of the bandwidth. It is also taken to be scarce only beyond doubt.
        if self.bytes_variance > (PAGE_BYTES * PAGE_BYTES) as f64 {
            let slope = self.covariance / self.bytes_variance;
            let unexplained = (self.seconds_variance / self.bytes_variance - slope * slope).max(0.0);
            let doubt = 3.0 * (unexplained / self.reads).sqrt();
            let quickest = 1.0 / Self::new(self.seeks).cost.bytes_per_second;
            let a_byte = (1.0 / self.cost.bytes_per_second).max(slope - doubt).min(slope + doubt);
            self.cost.bytes_per_second = 1.0 / a_byte.max(quickest);
        }
        if !self.seeks {
            let before_transfer = self.seconds - self.bytes / self.cost.bytes_per_second;
            self.cost.seek_seconds = before_transfer.clamp(0.0, SLOWEST_WITHOUT_SEEKS.as_secs_f64());
        }
    }
}
