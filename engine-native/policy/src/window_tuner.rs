//! Learns, for each region, how wide a window a miss should read from the hard disks into RAM.
//!
//! Windows are aligned, so they reach both ways. For each width it notes which windows RAM would hold by now, and charges
//! each miss what it would have cost: nothing if its window is held, and otherwise the seek and the transfer.

use std::ops::Range;

use hotblock_block::{KIB, MIB, align_out};

use crate::DiskCost;
use crate::sampler::scatter;
use crate::scores::Scores;

/// The first reads only what is missing.
const WIDTHS: [u64; 7] = [1, 16 * KIB, 32 * KIB, 64 * KIB, 128 * KIB, 256 * KIB, 512 * KIB];
const REGION_BYTES: u64 = 64 * MIB;
const MISSES_REMEMBERED: f32 = 512.0;
const NOTES: usize = 512;

/// A window that would have been read, and the bytes that had been read by then.
#[derive(Clone, Copy, Default)]
struct GhostEntry {
    window: u32,
    read_kib: u32,
}

#[derive(Clone)]
struct Ghost {
    notes: [GhostEntry; NOTES],
    read_kib: u32,
    head: u64,
}

pub(crate) struct WindowTuner {
    ghosts: Vec<Ghost>,
    scores: Scores<{ WIDTHS.len() }>,
}

impl Ghost {
    /// The seconds that a miss would have taken.
    fn miss(&mut self, span: &Range<u64>, width: u64, room_bytes: u64, cost: DiskCost) -> f64 {
        let mut read = align_out(span, width);
        if width > 1 {
            let is_held = |ghost: &mut Self, offset: u64| {
                let (now, (note, window)) = (ghost.read_kib, ghost.note(offset / width));
                note.window == window && u64::from(now.wrapping_sub(note.read_kib)) * KIB + width <= room_bytes
            };
            while !read.is_empty() && is_held(self, read.start) {
                read.start += width;
            }
            while !read.is_empty() && is_held(self, read.end - width) {
                read.end -= width;
            }
            if read.is_empty() {
                return 0.0;
            }
            self.read_kib = self.read_kib.wrapping_add(((read.end - read.start) / KIB) as u32);
            for end in [read.start, read.end - width] {
                let (read_kib, (note, window)) = (self.read_kib, self.note(end / width));
                *note = GhostEntry { window, read_kib };
            }
        }
        cost.seconds((std::mem::replace(&mut self.head, read.end) != read.start).into(), read.end - read.start)
    }

    fn note(&mut self, number: u64) -> (&mut GhostEntry, u32) {
        let hash = scatter(number);
        (&mut self.notes[(hash >> 48) as usize % NOTES], (hash >> 16) as u32)
    }
}

impl WindowTuner {
    pub fn new() -> Self {
        let ghost = Ghost { notes: [GhostEntry::default(); NOTES], read_kib: 0, head: 0 };
        Self { ghosts: vec![ghost; WIDTHS.len()], scores: Scores::default() }
    }

    /// Learns from a span that the SSDs do not have.
    pub fn learn(&mut self, span: &Range<u64>, room_bytes: u64, cost: DiskCost) {
        let seconds = std::array::from_fn(|at| self.ghosts[at].miss(span, WIDTHS[at], room_bytes, cost) as f32);
        self.scores.add(span.start / REGION_BYTES, seconds, 1.0 / MISSES_REMEMBERED);
    }

    pub fn window(&self, span: &Range<u64>) -> Range<u64> {
        align_out(span, WIDTHS[self.scores.best(span.start / REGION_BYTES)])
    }
}
