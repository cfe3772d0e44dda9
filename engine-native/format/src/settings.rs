//! What an admin chooses for a cache.

use std::ops::Range;

use hotblock_block::{ErrorKind, KIB, MIB, Result};
use serde::{Deserialize, Serialize};

use crate::SharedCacheId;

/// The four parameters of an I/O type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Geometry {
    pub block_bytes: u64,
    pub sub_block_bytes: u64,
    pub populate_on_read: u8,
    pub populate_on_write: u8,
}

impl Geometry {
    /// The adaptive type learns its thresholds; a sub-block can get in at its first read.
    pub const ADAPTIVE: Self =
        Self { block_bytes: MIB, sub_block_bytes: 4 * KIB, populate_on_read: 1, populate_on_write: 0 };

    pub fn sub_blocks_a_block(&self) -> u64 {
        self.block_bytes / self.sub_block_bytes
    }

    #[inline]
    pub fn block_number(&self, offset: u64) -> u32 {
        (offset >> self.block_bytes.trailing_zeros()) as u32
    }

    /// The sub-blocks that a range within one block touches.
    #[inline]
    pub fn indexes(&self, piece: &Range<u64>) -> Range<u16> {
        let index = |offset: u64| (offset & (self.block_bytes - 1)) >> self.sub_block_bytes.trailing_zeros();
        index(piece.start) as u16..index(piece.end - 1) as u16 + 1
    }

    #[inline]
    pub fn offset_of(&self, block_number: u32, index: u16) -> u64 {
        u64::from(block_number) * self.block_bytes + u64::from(index) * self.sub_block_bytes
    }

    /// The sub-blocks that a range within one block covers whole.
    pub fn whole_indexes(&self, piece: &Range<u64>) -> Range<u16> {
        let (touched, is_inside) = (self.indexes(piece), |offset: u64| offset & (self.sub_block_bytes - 1) != 0);
        touched.start + u16::from(is_inside(piece.start))..touched.end - u16::from(is_inside(piece.end))
    }

    #[inline]
    pub fn bytes_of(&self, block_number: u32, indexes: &Range<u16>) -> Range<u64> {
        self.offset_of(block_number, indexes.start)..self.offset_of(block_number, indexes.end)
    }

    fn validate(self) -> Result<Self> {
        let invalid = |detail| Err(ErrorKind::InvalidRequest.because(detail));
        if ![MIB, 2 * MIB, 4 * MIB].contains(&self.block_bytes) {
            return invalid("the block size must be 1, 2 or 4 MiB");
        }
        if !self.sub_block_bytes.is_power_of_two() || !(4 * KIB..=64 * KIB).contains(&self.sub_block_bytes) {
            return invalid("the sub-block size must be 4, 8, 16, 32 or 64 KiB");
        }
        Ok(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IoType {
    Database,
    FileSystem,
    WebService,
    Custom,
    Adaptive,
}

impl IoType {
    pub const ALL: [Self; 5] = [Self::Adaptive, Self::Database, Self::FileSystem, Self::WebService, Self::Custom];

    /// Stored caches are laid out by these figures, so they can never change.
    pub fn preset(self) -> Option<Geometry> {
        let (block_bytes, sub_block_bytes, populate_on_write) = match self {
            Self::Database => (MIB, 8 * KIB, 0),
            Self::FileSystem => (2 * MIB, 16 * KIB, 2),
            Self::WebService => (4 * MIB, 64 * KIB, 0),
            Self::Custom => return None,
            Self::Adaptive => return Some(Geometry::ADAPTIVE),
        };
        Some(Geometry { block_bytes, sub_block_bytes, populate_on_read: 2, populate_on_write })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CacheSettings {
    pub io_type: IoType,
    pub custom: Option<Geometry>,
    /// The usable capacity, where it is less than the SSDs hold.
    pub size_bytes: Option<u64>,
    /// Absent or zero turns the bypass off.
    pub sequential_bypass_bytes: Option<u64>,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub mirror: bool,
    /// Of the capacity; half if absent.
    pub dirty_limit_percent: Option<u8>,
    /// Caps writing back in the background, but never a drain. Absent or zero means no cap.
    pub write_back_bytes_per_second: Option<u64>,
    /// What all its SSDs together may be written. Absent means as their ratings allow, and zero no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wear_budget_bytes_per_day: Option<u64>,
    /// With this, the mirror is the shared cache's, and there is no size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
}

/// The shared cache that a cache lies in, and the bounds of its capacity there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Share {
    pub shared_cache: SharedCacheId,
    pub min_bytes: Option<u64>,
    pub max_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    WriteThrough,
    WriteBack,
}

impl Share {
    pub fn unbounded(shared_cache: SharedCacheId) -> Self {
        Self { shared_cache, min_bytes: None, max_bytes: None }
    }
}

impl CacheSettings {
    /// Write-through, and with every default.
    pub fn adaptive_in(shared_cache: SharedCacheId) -> Self {
        Self {
            io_type: IoType::Adaptive,
            custom: None,
            size_bytes: None,
            sequential_bypass_bytes: None,
            mode: Mode::WriteThrough,
            mirror: false,
            dirty_limit_percent: None,
            write_back_bytes_per_second: None,
            wear_budget_bytes_per_day: None,
            share: Some(Share::unbounded(shared_cache)),
        }
    }

    /// Every other setting has its default.
    pub fn of(io_type: IoType) -> Self {
        Self {
            io_type,
            custom: None,
            size_bytes: None,
            sequential_bypass_bytes: None,
            mode: Mode::WriteThrough,
            mirror: false,
            dirty_limit_percent: None,
            write_back_bytes_per_second: None,
            wear_budget_bytes_per_day: None,
            share: None,
        }
    }

    pub fn is_adaptive(&self) -> bool {
        self.io_type == IoType::Adaptive
    }

    pub fn dirty_limit(&self, capacity: u64) -> u64 {
        capacity * u64::from(self.dirty_limit_percent.unwrap_or(50)) / 100
    }

    /// Also checks the other settings.
    pub fn geometry(&self) -> Result<Geometry> {
        if self.dirty_limit_percent.is_some_and(|percent| !(1..=90).contains(&percent)) {
            return Err(ErrorKind::InvalidRequest.because("the dirty limit must be from 1 to 90%"));
        }
        match (self.io_type.preset(), self.custom) {
            (Some(geometry), None) | (None, Some(geometry)) => geometry.validate(),
            (Some(_), Some(_)) => Err(ErrorKind::InvalidRequest.because("custom goes only with the I/O type custom")),
            (None, None) => Err(ErrorKind::InvalidRequest.because("the I/O type custom needs its four parameters")),
        }
    }
}
