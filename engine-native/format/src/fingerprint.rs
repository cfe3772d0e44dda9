//! How an adopted disk, which gets no label, is known again: by checksums of a few of its pages.
//!
//! A page leaves the fingerprint before it is written, so even after a crash the disk has every sample's checksum.

use std::sync::LazyLock;

use hotblock_block::{PAGE_BYTES, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{LARGEST_DISK_BYTES, Limits, checksum, require};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fingerprint {
    /// What tells the device from all others, if anything does: a hardware id, or a file's inode and birth.
    pub identity: Option<String>,
    /// The disk was being served, and has perhaps been written while this could not be stored.
    pub is_open: bool,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Sample {
    pub page: u64,
    pub checksum: u32,
    /// What the page held before a host changed it, and so holds in an older copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former: Option<u32>,
}

/// What only an adopted disk's record has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Adoption {
    /// New with each state file that is made or imported. Only revisions of one lineage can be compared.
    pub lineage: Uuid,
    /// Rises with each write of the state file.
    pub revision: u64,
    /// The disk may have changed behind the cache, which has not dropped its clean entries since.
    pub cache_is_void: bool,
    pub fingerprint: Fingerprint,
}

/// What an adopted disk's SSDs keep of its state file, beside the cache's record. It lags by seconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StateCopy {
    pub size_bytes: u64,
    pub adoption: Adoption,
    pub reservations: String,
    #[serde(default, skip_serializing_if = "crate::catalog::is_default")]
    pub limits: Limits,
    /// The state file could not be written, so this fingerprint is newer than the file's.
    pub is_ahead: bool,
}

impl Sample {
    /// Zeros are on many disks, so they prove nothing.
    pub fn is_blank(&self) -> bool {
        static ZEROS: LazyLock<u32> = LazyLock::new(|| checksum(&[0; PAGE_BYTES as usize]));
        self.checksum == *ZEROS
    }
}

impl Adoption {
    pub const MOST_SAMPLES: usize = 96;

    pub(crate) fn validate(&self) -> Result {
        let samples = &self.fingerprint.samples;
        let are_in_reach = samples.iter().all(|sample| sample.page < LARGEST_DISK_BYTES / PAGE_BYTES);
        require(samples.len() <= Self::MOST_SAMPLES && are_in_reach, "an impossible fingerprint")?;
        require(self.revision < u64::MAX / 2, "an impossible revision")
    }
}
