//! One SSD of a group.

use std::rc::Rc;

use hotblock_block::Result;
use hotblock_format::DiskId;
use hotblock_label::LabelledDisk;

use crate::SsdHealth;

/// An SSD that a cache has, or is to have.
#[derive(Clone)]
pub struct Ssd {
    pub id: DiskId,
    pub size_bytes: u64,
    /// The disk, or why it is out.
    pub disk: Result<Rc<LabelledDisk>>,
}

impl Ssd {
    /// Whether `other` is this one as it stands, and not the same disk opened anew.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (&self.disk, &other.disk) {
            (Ok(own), Ok(other)) => Rc::ptr_eq(own, other),
            (Err(_), Err(_)) => self.id == other.id,
            _ => false,
        }
    }
}

pub(super) struct Side {
    /// Once out, it stays out; the disk can only join again, empty.
    pub ssd: Ssd,
    /// It is given the journals, but does not have all of them yet.
    pub is_joining: bool,
    pub error_count: u64,
    pub bad_reads_in_a_row: u32,
}

impl Side {
    pub fn new(ssd: Ssd, is_joining: bool) -> Self {
        Self { ssd, is_joining, error_count: 0, bad_reads_in_a_row: 0 }
    }

    pub fn health(&self) -> SsdHealth {
        SsdHealth {
            id: self.ssd.id,
            error: self.ssd.disk.clone().err(),
            error_count: self.error_count,
            activity: self.ssd.disk.as_ref().map(|ssd| ssd.disk.activity()).unwrap_or_default(),
        }
    }

    pub fn is_trusted(&self) -> bool {
        self.ssd.disk.is_ok() && !self.is_joining
    }
}

/// The sides in a set that has a bit for each.
pub(crate) fn each(sides: u8) -> impl Iterator<Item = usize> {
    (0..2).filter(move |side| sides >> side & 1 == 1)
}
