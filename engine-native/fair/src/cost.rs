//! What a request costs a pool's disks, in the bytes that one of them could transfer meanwhile.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::{KIB, SEEK, TRANSFER_BYTES_PER_SECOND};
use hotblock_format::{RaidLevel, STRIP_BYTES};

const HARD_DISK_SEEK_BYTES: u64 = (SEEK.as_secs_f64() * TRANSFER_BYTES_PER_SECOND) as u64;
const SSD_SEEK_BYTES: u64 = 16 * KIB;
const SSD_LATENCY: Duration = Duration::from_micros(100);
/// A hard disk takes about as long to transfer this as to seek.
const PIECE_BYTES_A_DISK: u64 = 512 * KIB;
const PIECE_BYTES_AN_SSD: u64 = 128 * KIB;
/// A request that follows the last one pays this part of a seek, since it may not lie right behind it, or be passed.
const FOLLOWING_DIVISOR: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// All that it has the disks do.
    pub service: u64,
    /// A write with parity reads first, so the disks have only one step's service queued at a time.
    pub steps: u64,
}

impl Cost {
    pub fn load(self) -> u64 {
        self.service / self.steps
    }
}

/// A pool's disks. Its widest group stands for the layout of all.
#[derive(Clone, Copy)]
pub struct Spindles {
    count: u64,
    /// In that group.
    members: u64,
    data_members: u64,
    has_parity: bool,
    are_ssds: bool,
}

impl Spindles {
    /// Each group is its level and its number of members.
    pub fn new(groups: impl Iterator<Item = (RaidLevel, usize)> + Clone, are_ssds: bool) -> Self {
        let (raid, members) = groups.clone().max_by_key(|(_, members)| *members).unwrap_or((RaidLevel::Raid0, 1));
        Self {
            count: groups.map(|(_, members)| members as u64).sum::<u64>().max(1),
            members: members as u64,
            data_members: raid.data_disks(members).unwrap_or(1) as u64,
            has_parity: raid.has_parity(),
            are_ssds,
        }
    }

    /// One seek of each disk.
    pub(crate) fn round_of_seeks(&self) -> u64 {
        self.count * self.seek()
    }

    pub(crate) fn usual_latency(&self) -> Duration {
        if self.are_ssds { SSD_LATENCY } else { SEEK }
    }

    pub(crate) fn piece_bytes(&self) -> u64 {
        let bytes = if self.are_ssds { PIECE_BYTES_AN_SSD } else { PIECE_BYTES_A_DISK };
        // Less than a row would have parity read first.
        self.data_members * if self.has_parity { bytes.max(STRIP_BYTES) } else { bytes }
    }

    /// `passed_by` is for a request that begins where its virtual disk's last one ended: the requests of others since then.
    pub(crate) fn cost(&self, work: Work, range: &Range<u64>, passed_by: Option<u64>) -> Cost {
        let (bytes, strips) = (range.end - range.start, range.end.div_ceil(STRIP_BYTES) - range.start / STRIP_BYTES);
        let (width, spare) = (strips.clamp(1, self.data_members), self.members - self.data_members);
        let written = |amount: u64| amount * self.members / self.data_members;
        let (disks, bytes, steps, passed_by) = match work {
            Work::Read => (width, bytes, 1, passed_by),
            Work::Write if !self.has_parity => (written(width), written(bytes), 1, passed_by),
            // Only long writes gather into whole rows.
            Work::Write => (width + spare, written(bytes), 2, passed_by.filter(|_| bytes >= STRIP_BYTES)),
        };
        let seeking = passed_by.map_or(disks, |others| others.min(disks));
        let seeks = seeking * self.seek() + (disks - seeking) * self.seek() / FOLLOWING_DIVISOR;
        Cost { service: steps * (seeks + bytes), steps }
    }

    pub(crate) fn seek(&self) -> u64 {
        if self.are_ssds { SSD_SEEK_BYTES } else { HARD_DISK_SEEK_BYTES }
    }
}
