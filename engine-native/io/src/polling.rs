//! Decides whether a loop that has run out of work polls for more, or sleeps.
//!
//! Waking a sleeping core takes longer than a hit. So the loop polls if its last wait of the same kind was short,
//! and a loop that is idle, or waits for hard disks, pays nothing.

use std::time::Duration;

const LONGEST_POLL: Duration = Duration::from_micros(300);

#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    Hosts,
    Disks,
}

#[derive(Default)]
pub(crate) struct Polling {
    /// What the loop waits for, and since when.
    wait: Option<(Awaited, Duration)>,
    was_short: [bool; 2],
}

impl Polling {
    pub fn found_work(&mut self, now: Duration) {
        if let Some((awaited, since)) = self.wait.take() {
            self.was_short[awaited as usize] = now < since + LONGEST_POLL;
        }
    }

    /// Asked whenever there is nothing to do.
    pub fn goes_on(&mut self, awaited: Awaited, now: Duration) -> bool {
        let (awaited, since) = *self.wait.get_or_insert((awaited, now));
        self.was_short[awaited as usize] && now < since + LONGEST_POLL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_only_after_a_short_wait_of_the_same_kind_and_not_for_long() {
        let (mut polling, at) = (Polling::default(), |tenths: u32| LONGEST_POLL * tenths / 10);
        assert!(!polling.goes_on(Awaited::Disks, at(0)));
        polling.found_work(at(5));
        assert!(!polling.goes_on(Awaited::Hosts, at(6)));
        polling.found_work(at(100));
        assert!(polling.goes_on(Awaited::Disks, at(100)));
        assert!(polling.goes_on(Awaited::Disks, at(109)));
        assert!(!polling.goes_on(Awaited::Disks, at(110)));
        polling.found_work(at(200));
        assert!(!polling.goes_on(Awaited::Disks, at(200)));
    }
}
