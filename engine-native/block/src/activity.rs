//! How busy a disk is, in the terms of `iostat`: two readings give its latency, its use and its time a request.

use std::cell::Cell;
use std::time::Duration;

/// Since the disk was opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// Those that have ended, flushes too.
    pub requests: u64,
    pub bytes: u64,
    /// With any request in flight.
    pub busy: Duration,
    /// Summed over all requests.
    pub waited: Duration,
    /// How long requests have now been in flight without any ending.
    pub stalled: Duration,
}

#[derive(Default)]
pub(crate) struct Meter {
    totals: Cell<Activity>,
    in_flight: Cell<u32>,
    /// When the disk last ended a request, or ceased to be idle.
    progressed_at: Cell<Duration>,
}

pub(crate) struct InFlight<'a> {
    meter: &'a Meter,
    bytes: u64,
    began: Duration,
}

impl Meter {
    #[inline]
    pub fn begin(&self, bytes: usize) -> InFlight<'_> {
        let began = hotblock_rt::now();
        if self.in_flight.replace(self.in_flight.get() + 1) == 0 {
            self.progressed_at.set(began);
        }
        InFlight { meter: self, bytes: bytes as u64, began }
    }

    pub fn read(&self) -> Activity {
        let since = hotblock_rt::now().saturating_sub(self.progressed_at.get());
        Activity { stalled: if self.in_flight.get() > 0 { since } else { Duration::ZERO }, ..self.totals.get() }
    }
}

impl InFlight<'_> {
    #[inline]
    pub fn end(self) {
        let (meter, now) = (self.meter, hotblock_rt::now());
        let mut totals = meter.totals.get();
        totals.requests += 1;
        totals.bytes = totals.bytes.wrapping_add(self.bytes);
        totals.busy += now.saturating_sub(meter.progressed_at.replace(now));
        totals.waited += now.saturating_sub(self.began);
        meter.totals.set(totals);
    }
}

/// Reads no clock: a request that is given up as its thread ends may have outlived that.
impl Drop for InFlight<'_> {
    #[inline]
    fn drop(&mut self) {
        self.meter.in_flight.update(|count| count - 1);
    }
}

#[cfg(test)]
mod tests {
    use hotblock_rt::advance_to;

    use super::*;

    #[test]
    fn overlapping_requests_count_once_as_busy_and_each_as_waiting() {
        let (meter, at) = (Meter::default(), |ms| advance_to(Duration::from_millis(ms)));
        at(100);
        let first = meter.begin(512);
        at(110);
        let second = meter.begin(1024);
        at(130);
        assert_eq!(meter.read().stalled.as_millis(), 30);
        first.end();
        at(135);
        assert_eq!(meter.read().stalled.as_millis(), 5);
        second.end();
        at(900);
        let Activity { requests, bytes, busy, waited, stalled } = meter.read();
        assert_eq!((requests, bytes, busy.as_millis(), waited.as_millis(), stalled), (2, 1536, 35, 55, Duration::ZERO));
    }
}
