//! Spaces requests out so that they keep to a rate.

use std::time::Duration;

/// What was not used can be made up for over this long, so that a timer's lateness is not lost.
const BURST: Duration = Duration::from_millis(100);
/// One request that takes longer than that can have been saved up for over this long.
const LONGEST_SAVING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance {
    /// By then the requests so far are paid for.
    paid_at: Duration,
}

impl Allowance {
    /// Returns when the request may begin. It is paid for first, whatever its size.
    pub fn charge(&mut self, amount: u64, per_second: Option<u64>, now: Duration) -> Duration {
        let Some(per_second) = per_second.filter(|_| amount > 0) else { return now };
        let price = Duration::from_secs_f64(amount as f64 / per_second as f64);
        self.paid_at = self.paid_at.max(now.saturating_sub(price.clamp(BURST, LONGEST_SAVING))) + price;
        self.paid_at
    }

    pub fn forgive(&mut self, now: Duration) {
        self.paid_at = self.paid_at.min(now);
    }
}
