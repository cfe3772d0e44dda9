//! Follows sequential runs among interleaved requests, at a constant cost.

use std::ops::Range;

const PLACES_LOG2: u32 = 10;
const STREAM_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    next_offset: u64,
    pub bytes: u64,
    pub requests: u32,
    /// What read-ahead took it for at its last request.
    pub class: u8,
    /// What read-ahead's clock said then.
    pub clock: u64,
    /// How many lone requests it outlasts, so that random traffic does not wash a real run out.
    lives: u8,
}

impl Run {
    /// Whether it is long enough to be read ahead of for its own sake, and to be kept from flooding the cache.
    #[inline]
    pub fn is_stream(&self) -> bool {
        self.bytes > STREAM_BYTES
    }
}

/// Each run is filed under the offset at which it would go on.
pub(crate) struct Runs(Box<[Run]>);

impl Runs {
    pub fn new() -> Self {
        Self(vec![Run::default(); 1 << PLACES_LOG2].into())
    }

    fn place(&mut self, offset: u64) -> &mut Run {
        &mut self.0[(offset.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - PLACES_LOG2)) as usize]
    }

    pub fn classify(&mut self, next_offset: u64, class: u8, clock: u64) {
        let run = self.place(next_offset);
        if run.next_offset == next_offset {
            (run.class, run.clock) = (class, clock);
        }
    }

    /// Returns the run that this request ends, itself included.
    pub fn extend(&mut self, request: &Range<u64>) -> Run {
        let before = self.place(request.start);
        let so_far = if before.next_offset == request.start { std::mem::take(before) } else { Run::default() };
        let (bytes, requests) = (so_far.bytes + (request.end - request.start), so_far.requests.saturating_add(1));
        let run = Run { next_offset: request.end, bytes, requests, lives: if requests > 1 { 3 } else { 0 }, ..so_far };
        let after = self.place(request.end);
        if requests == 1 && after.lives > 0 {
            after.lives -= 1;
        } else {
            *after = run;
        }
        run
    }
}
