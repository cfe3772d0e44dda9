//! How much work a contended pool's disks are given at a time: enough to keep them busy, and no more, since whatever
//! they have queued is served out of turn.
//!
//! The number of members gives the least. One member may be an SSD, or a whole array behind a controller, so the depth
//! also follows what the disks are measured to get done.

use std::time::Duration;

use crate::{Spindles, Work};

/// What the disks have queued while no host with few requests needs quick answers.
const LOOSE_BACKLOG: Duration = Duration::from_millis(20);
const LOOSE_FACTOR: u64 = 3;
/// Lets fast disks have batches that are worth their system calls.
const BATCH_TIME: Duration = Duration::from_micros(250);
const RATE_OVER: Duration = Duration::from_millis(200);
/// A lone request is timed after this many times the last one's latency, which idles the disks for about 2%.
const PROBE_AFTER_LATENCIES: u32 = 100;

#[derive(Default)]
pub(crate) struct Depth {
    /// The load that has ended in this much busy time. Both are halved as they grow.
    done: u64,
    busy: Duration,
    /// Of a small request that has the disks to itself, by its [`Work`].
    latencies: [Option<Duration>; 2],
    probe_at: Duration,
}

impl Depth {
    pub fn note_progress(&mut self, load: u64, busy: Duration) {
        (self.done, self.busy) = (self.done + load, self.busy + busy.min(RATE_OVER));
        if self.busy > RATE_OVER {
            (self.done, self.busy) = (self.done / 2, self.busy / 2);
        }
    }

    /// The mean is geometric and rises slowly, since one that is too high would let a queue build up.
    pub fn note_lone_request(&mut self, spindles: &Spindles, work: Work, took: Duration, now: Duration) {
        let mean = self.latency(spindles, work);
        self.latencies[work as usize] = Some(mean.mul_f64(took.div_duration_f64(mean).min(2.0).powf(0.25)));
        self.probe_at = now + PROBE_AFTER_LATENCIES * took.min(LOOSE_BACKLOG);
    }

    /// Whether the disks should now be emptied, and given one request alone.
    pub fn begins_probe(&mut self, spindles: &Spindles, now: Duration) -> bool {
        let is_due = now >= self.probe_at;
        if is_due {
            self.probe_at = now + PROBE_AFTER_LATENCIES * self.latency(spindles, Work::Read);
        }
        is_due
    }

    pub fn latency(&self, spindles: &Spindles, work: Work) -> Duration {
        self.latencies[work as usize].unwrap_or(spindles.usual_latency())
    }

    /// With this load, a request of that kind takes about twice as long as it does alone.
    pub fn tight(&self, spindles: &Spindles, work: Work) -> u64 {
        self.done_in(2 * self.latency(spindles, work) + BATCH_TIME).max(spindles.round_of_seeks() * 5 / 2)
    }

    pub fn loose(&self, spindles: &Spindles) -> u64 {
        self.done_in(LOOSE_BACKLOG).max(LOOSE_FACTOR * self.tight(spindles, Work::Read))
    }

    fn done_in(&self, time: Duration) -> u64 {
        (self.done as f64 * time.div_duration_f64(self.busy.max(time))) as u64
    }
}
