//! Requests, bytes and latency in one direction.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::protocol::Latency;

const LONGEST_MICROS: u64 = 600_000_000;

#[derive(Clone)]
pub(crate) struct Traffic {
    pub bytes: u64,
    total_nanos: u128,
    micros: Histogram<u64>,
}

impl Traffic {
    pub fn new() -> Self {
        Self {
            bytes: 0,
            total_nanos: 0,
            // It grows with the longest latency, so an idle virtual disk has a tenth of the whole.
            micros: Histogram::new(2).expect("a valid precision"),
        }
    }

    #[inline]
    pub fn record(&mut self, bytes: u64, latency: Duration) {
        self.bytes = self.bytes.wrapping_add(bytes);
        self.total_nanos += latency.as_nanos();
        self.micros.record(LONGEST_MICROS.min(latency.as_micros() as u64)).expect("it grows to fit");
    }

    pub fn requests(&self) -> u64 {
        self.micros.len()
    }

    pub fn total_micros(&self) -> u64 {
        (self.total_nanos / 1000) as u64
    }

    pub fn latency(&self) -> Latency {
        if self.micros.is_empty() {
            return Latency::default();
        }
        let at = |quantile| self.micros.value_at_quantile(quantile);
        let mut histogram = Vec::new();
        for step in self.micros.iter_recorded() {
            let place = (u64::BITS - step.value_iterated_to().leading_zeros()) as usize;
            histogram.resize(place + 1, 0);
            histogram[place] += step.count_at_value();
        }
        Latency {
            histogram,
            total_micros: self.total_micros(),
            p50_micros: at(0.5),
            p90_micros: at(0.9),
            p99_micros: at(0.99),
            p999_micros: at(0.999),
            max_micros: self.micros.max(),
        }
    }
}
