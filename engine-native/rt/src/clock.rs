//! Time since the engine started, as told by the driver.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::task::{Poll, Waker};
use std::time::Duration;

/// A deadline, and a serial number that keeps equal deadlines apart and in order.
type TimerKey = (Duration, u64);

#[derive(Default)]
struct Clock {
    now: Duration,
    timers: BTreeMap<TimerKey, Waker>,
    serial: u64,
}

thread_local! {
    static CLOCK: RefCell<Clock> = RefCell::default();
}

#[inline]
pub fn now() -> Duration {
    CLOCK.with_borrow(|clock| clock.now)
}

/// Moves the clock forward, never back, and wakes the sleepers that are due.
pub fn advance_to(time: Duration) {
    CLOCK.with_borrow_mut(|clock| {
        clock.now = clock.now.max(time);
        while let Some(timer) = clock.timers.first_entry().filter(|timer| timer.key().0 <= clock.now) {
            timer.remove().wake();
        }
    });
}

/// Turns the clock back to zero, so that a simulation repeats exactly. Nothing may be asleep.
pub fn rewind() {
    CLOCK.take();
}

pub fn next_deadline() -> Option<Duration> {
    CLOCK.with_borrow(|clock| clock.timers.first_key_value().map(|(key, _)| key.0))
}

struct Timer(TimerKey);

impl Drop for Timer {
    fn drop(&mut self) {
        // The clock may be gone if the thread is ending.
        let _ = CLOCK.try_with(|clock| clock.borrow_mut().timers.remove(&self.0));
    }
}

pub async fn sleep(duration: Duration) {
    let timer = CLOCK.with_borrow_mut(|clock| {
        clock.serial += 1;
        Timer((clock.now + duration, clock.serial))
    });
    poll_fn(|context| {
        CLOCK.with_borrow_mut(|clock| {
            if clock.now >= timer.0.0 {
                return Poll::Ready(());
            }
            clock.timers.insert(timer.0, context.waker().clone());
            Poll::Pending
        })
    })
    .await;
}
