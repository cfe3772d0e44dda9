//! Decides whether a loop that has run out of work polls for more, or sleeps.
//!
//! Waking a sleeping core takes longer than a hit. So the loop polls if its last waits of the same kind were short,
//! and a loop that is idle, or waits for hard disks, pays nothing.

use std::time::Duration;

const LONGEST_POLL: Duration = Duration::from_micros(300);
/// Where polling itself makes a wait long, because the host needs this core, only one wait in so many pays for it.
/// Yielding instead would cost a whole time slice on a busy machine.
const SHORT_WAITS_TO_POLL: u8 = 16;

#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    Hosts,
    Disks,
}

#[derive(Default)]
pub(crate) struct Polling {
    /// What the loop waits for, and since when.
    wait: Option<(Awaited, Duration)>,
    short_in_a_row: [u8; 2],
}

impl Polling {
    pub fn found_work(&mut self, now: Duration) {
        if let Some((awaited, since)) = self.wait.take() {
            let short = &mut self.short_in_a_row[awaited as usize];
            *short = if now < since + LONGEST_POLL { short.saturating_add(1) } else { 0 };
        }
    }

    /// Asked whenever there is nothing to do.
    pub fn goes_on(&mut self, awaited: Awaited, now: Duration) -> bool {
        let (awaited, since) = *self.wait.get_or_insert((awaited, now));
        self.short_in_a_row[awaited as usize] >= SHORT_WAITS_TO_POLL && now < since + LONGEST_POLL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_only_after_short_waits_of_the_same_kind_and_not_for_long() {
        let (mut polling, at) = (Polling::default(), |tenths: u32| LONGEST_POLL * tenths / 10);
        for wait in 0..u32::from(SHORT_WAITS_TO_POLL) {
            assert!(!polling.goes_on(Awaited::Disks, at(wait)));
            polling.found_work(at(wait + 1));
        }
        assert!(!polling.goes_on(Awaited::Hosts, at(50)));
        polling.found_work(at(100));
        assert!(polling.goes_on(Awaited::Disks, at(100)));
        assert!(polling.goes_on(Awaited::Disks, at(109)));
        assert!(!polling.goes_on(Awaited::Disks, at(110)));
        polling.found_work(at(200));
        assert!(!polling.goes_on(Awaited::Disks, at(200)));
    }
}
