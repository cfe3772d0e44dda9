//! Follows sequential runs among interleaved requests, at a constant cost.

use std::ops::Range;

const PLACES_LOG2: u32 = 10;

#[derive(Clone, Copy, Default)]
struct Run {
    next_offset: u64,
    bytes: u64,
    /// How many lone requests it outlasts, so that random traffic does not wash a real run out.
    lives: u8,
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

    /// Returns the length of the run that this request ends, itself included.
    pub fn extend(&mut self, request: &Range<u64>) -> u64 {
        let before = self.place(request.start);
        let so_far = if before.next_offset == request.start { std::mem::take(before).bytes } else { 0 };
        let bytes = so_far + (request.end - request.start);
        let after = self.place(request.end);
        if so_far == 0 && after.lives > 0 {
            after.lives -= 1;
        } else {
            *after = Run { next_offset: request.end, bytes, lives: if so_far > 0 { 3 } else { 0 } };
        }
        bytes
    }
}
