//! Makes a simulated disk serve only so many requests at a time, as an SSD or an array behind a controller does.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use hotblock_rt::{now, sleep};

/// Requests take the first channel that is free, in the order that they came, and then one bus.
pub struct Channels {
    access: Duration,
    bytes_per_second: f64,
    free_at: RefCell<Vec<Duration>>,
    bus_free_at: Cell<Duration>,
}

impl Channels {
    pub fn new(count: usize, access: Duration, bytes_per_second: f64) -> Self {
        let free_at = RefCell::new(vec![Duration::ZERO; count]);
        Self { access, bytes_per_second, free_at, bus_free_at: Cell::default() }
    }

    pub(crate) fn serve(&self, bytes: usize) -> impl Future<Output = ()> + use<> {
        let mut free_at = self.free_at.borrow_mut();
        let channel = free_at.iter_mut().min().expect("a channel");
        *channel = now().max(*channel) + self.access;
        let transfer = Duration::from_secs_f64(bytes as f64 / self.bytes_per_second);
        self.bus_free_at.update(|free_at| free_at.max(*channel) + transfer);
        sleep(self.bus_free_at.get() - now())
    }
}
