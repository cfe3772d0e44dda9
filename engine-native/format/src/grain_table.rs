//! The table on a shared SSD that says whose each *grain* is, and where in that tenant's slice it lies.
//!
//! It is rewritten in place, so each sector stands by itself. There are two copies, and of a sector the higher version holds.

use std::ops::Range;

use hotblock_block::{KIB, SECTOR_BYTES};
use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::checksum;
use crate::label::DISK_LABEL_BYTES;

pub const GRAIN_BYTES: u64 = 64 * KIB;
pub const ENTRIES_A_SECTOR: usize = 62;
pub const SECTORS_A_GRAIN: usize = (GRAIN_BYTES / SECTOR_BYTES) as usize;
/// No slice reaches this far, in grains.
pub const MOST_POSITIONS: u32 = 1 << 31;

/// Where a grain lies on its SSD.
#[inline]
pub fn offset_of(grain: u32) -> u64 {
    DISK_LABEL_BYTES + u64::from(grain) * GRAIN_BYTES
}

/// How many grains one copy of the table takes.
pub fn grains_for(grains: u32) -> u32 {
    grains.div_ceil((ENTRIES_A_SECTOR * SECTORS_A_GRAIN) as u32)
}

/// What an SSD's label says of its table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GrainTableRecord {
    /// Random, and part of each sector's checksum.
    pub salt: u64,
    /// How many the SSD has.
    pub grains: u32,
    /// The grains of each copy, in order.
    pub copies: [Vec<GrainRun>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GrainRun {
    pub first: u32,
    pub count: u32,
}

impl GrainRun {
    pub fn range(&self) -> Range<u32> {
        self.first..self.first + self.count
    }

    /// Joins grains that follow each other.
    pub fn all_of(grains: &[u32]) -> Vec<Self> {
        grains.chunk_by(|a, b| a + 1 == *b).map(|run| Self { first: run[0], count: run.len() as u32 }).collect()
    }
}

impl GrainTableRecord {
    pub(crate) fn is_valid(&self, disk_bytes: u64) -> bool {
        let is_within = |run: &GrainRun| run.first.checked_add(run.count).is_some_and(|end| end <= self.grains);
        let is_whole = |runs: &Vec<GrainRun>| {
            runs.iter().all(is_within)
                && runs.iter().map(|run| u64::from(run.count)).sum::<u64>() == u64::from(grains_for(self.grains))
        };
        self.grains > 0
            && offset_of(self.grains) <= disk_bytes
            && self.copies.iter().all(is_whole)
            && crate::all_differ(self.copies.iter().flatten().flat_map(GrainRun::range))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    /// The slice's number in the SSD's label. A grain whose number the label lacks, such as 0, is free.
    pub slice: u32,
    /// In grains from the slice's start.
    pub position: u32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Sector {
    checksum: U32,
    opening: U32,
    version: U64,
    owners: [[U32; 2]; ENTRIES_A_SECTOR],
}

const _: () = assert!(size_of::<Sector>() == SECTOR_BYTES as usize);

impl Sector {
    /// `opening` is random, and new each time that the SSD is opened.
    pub fn encode(salt: u64, index: usize, opening: u32, version: u64, owners: &[Owner], into: &mut [u8]) {
        let owners = std::array::from_fn(|at| {
            owners.get(at).map_or([U32::ZERO; 2], |owner| [owner.slice.into(), owner.position.into()])
        });
        let mut sector = Self { checksum: U32::ZERO, opening: opening.into(), version: version.into(), owners };
        sector.checksum = sector.expected_checksum(salt, index).into();
        into.copy_from_slice(sector.as_bytes());
    }

    pub fn decode(salt: u64, index: usize, bytes: &[u8]) -> Option<&Self> {
        let sector = Self::ref_from_bytes(bytes).ok()?;
        let is_sound = sector.checksum.get() == sector.expected_checksum(salt, index)
            && sector.version() < u64::MAX / 2
            && sector.owners().all(|owner| owner.position < MOST_POSITIONS);
        is_sound.then_some(sector)
    }

    pub fn opening(&self) -> u32 {
        self.opening.get()
    }

    pub fn version(&self) -> u64 {
        self.version.get()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.owners.iter().map(|[slice, position]| Owner { slice: slice.get(), position: position.get() })
    }

    fn expected_checksum(&self, salt: u64, index: usize) -> u32 {
        checksum(&self.as_bytes()[4..]) ^ checksum([salt, index as u64].map(U64::new).as_bytes())
    }
}
