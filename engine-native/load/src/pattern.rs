//! Which request comes next. A seed fixes the whole sequence.

use std::io::{Error, Result};

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Offsets {
    /// Uniform, at multiples of the request's size.
    Random,
    /// The same, but with 80% of them in the first fifth.
    Skewed,
    /// This many sequential runs take turns. They begin evenly apart, from a random place, and wrap around.
    Streams(usize),
}

#[derive(Clone, Debug)]
pub struct Shape {
    /// Each element is as likely as any other.
    pub sizes_bytes: Vec<u32>,
    pub write_percent: u8,
    /// Whether each write must be on stable storage before its reply.
    pub is_durable: bool,
    pub offsets: Offsets,
    pub span_bytes: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Request {
    pub is_write: bool,
    pub is_durable: bool,
    pub offset_bytes: u64,
    pub length_bytes: u32,
}

impl Request {
    /// How much data follows the header of its reply.
    pub fn reply_bytes(self) -> usize {
        if self.is_write { 0 } else { self.length_bytes as usize }
    }
}

pub struct Pattern {
    shape: Shape,
    dice: Rng,
    pub largest_bytes: u32,
    heads_bytes: Vec<u64>,
    turn: usize,
}

impl Pattern {
    pub fn new(shape: &Shape, export_bytes: u64, mut dice: Rng) -> Result<Self> {
        let shape = Shape { span_bytes: shape.span_bytes.min(export_bytes), ..shape.clone() };
        let largest_bytes = shape.sizes_bytes.iter().copied().max().expect("a shape has a size");
        let places = shape.span_bytes / u64::from(largest_bytes);
        if places < 5 {
            return Err(Error::other("the span must hold at least five of the largest request"));
        }
        let streams = if let Offsets::Streams(count) = shape.offsets { count as u64 } else { 0 };
        let first = dice.u64(..places);
        let head = |stream| (first + places / streams * stream) % places * u64::from(largest_bytes);
        Ok(Self { heads_bytes: (0..streams).map(head).collect(), shape, dice, largest_bytes, turn: 0 })
    }

    pub fn draw(&mut self) -> Request {
        let length_bytes = self.shape.sizes_bytes[self.dice.usize(..self.shape.sizes_bytes.len())];
        let (length, span) = (u64::from(length_bytes), self.shape.span_bytes);
        let places = span / length;
        let offset_bytes = match self.shape.offsets {
            Offsets::Random => self.dice.u64(..places) * length,
            Offsets::Skewed if self.dice.u8(..5) > 0 => self.dice.u64(..places / 5) * length,
            Offsets::Skewed => self.dice.u64(places / 5..places) * length,
            Offsets::Streams(count) => {
                self.turn = (self.turn + 1) % count;
                let head = &mut self.heads_bytes[self.turn];
                let offset = if *head + length > span { 0 } else { *head };
                *head = offset + length;
                offset
            }
        };
        let is_write = self.dice.u8(..100) < self.shape.write_percent;
        Request { is_write, is_durable: is_write && self.shape.is_durable, offset_bytes, length_bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPAN_BYTES: u64 = 1000 * 4096;

    fn draw(offsets: Offsets) -> Vec<Request> {
        let shape =
            Shape { sizes_bytes: vec![512, 4096], write_percent: 30, is_durable: false, offsets, span_bytes: u64::MAX };
        let mut pattern = Pattern::new(&shape, SPAN_BYTES, Rng::with_seed(1)).unwrap();
        let requests: Vec<_> = (0..10_000).map(|_| pattern.draw()).collect();
        assert!(requests.iter().all(|request| request.offset_bytes + u64::from(request.length_bytes) <= SPAN_BYTES));
        requests
    }

    fn percent(requests: &[Request], counts: impl Fn(&Request) -> bool) -> usize {
        (requests.iter().filter(|request| counts(request)).count() + 50) / 100
    }

    #[test]
    fn keeps_to_the_shares() {
        let is_hot = |request: &Request| request.offset_bytes < SPAN_BYTES / 5;
        assert!(percent(&draw(Offsets::Random), is_hot).abs_diff(20) <= 1);
        assert!(percent(&draw(Offsets::Skewed), is_hot).abs_diff(80) <= 1);
        assert!(percent(&draw(Offsets::Random), |request| request.is_write).abs_diff(30) <= 1);
    }

    #[test]
    fn streams_go_on_or_wrap() {
        for turns in draw(Offsets::Streams(3)).windows(4) {
            let end = turns[0].offset_bytes + u64::from(turns[0].length_bytes);
            assert!(turns[3].offset_bytes == end || (turns[3].offset_bytes == 0 && end > SPAN_BYTES - 4096));
        }
    }
}
