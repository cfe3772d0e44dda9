//! What a virtual disk has had of something that it shares, and how long it has waited for it, in the last seconds.

use std::cell::Cell;
use std::time::Duration;

use hotblock_rt::now;

/// The last two are kept.
const SPAN: Duration = Duration::from_secs(5);
/// Less time says little about rates.
const SHORTEST: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Span {
    began: Duration,
    requests: u64,
    service: u64,
    waited: Duration,
}

#[derive(Default)]
pub struct Recent {
    current: Cell<Span>,
    previous: Cell<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub requests_per_second: f64,
    /// In a unit that all who share the same thing have in common.
    pub service_per_second: f64,
    /// The mean number of requests that were held back.
    pub waiting: f64,
}

impl Recent {
    #[inline]
    pub(crate) fn record(&self, service: u64, waited: Duration) {
        let mut span = self.current.get();
        if span.requests == 0 || now() >= span.began + SPAN {
            self.previous.set(std::mem::replace(&mut span, Span { began: now(), ..Span::default() }));
        }
        (span.requests, span.service, span.waited) = (span.requests + 1, span.service + service, span.waited + waited);
        self.current.set(span);
    }

    /// Nothing if it has had no request lately.
    pub fn rates(&self) -> Option<Rates> {
        let spans = [self.previous.get(), self.current.get()];
        let spans = || spans.iter().filter(|span| span.requests > 0 && now() < span.began + 2 * SPAN);
        let seconds = now().saturating_sub(spans().next()?.began).max(SHORTEST).as_secs_f64();
        let rate = |figure: fn(&Span) -> f64| spans().map(figure).sum::<f64>() / seconds;
        Some(Rates {
            requests_per_second: rate(|span| span.requests as f64),
            service_per_second: rate(|span| span.service as f64),
            waiting: rate(|span| span.waited.as_secs_f64()),
        })
    }
}
