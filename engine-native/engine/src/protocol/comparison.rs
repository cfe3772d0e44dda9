//! The reply to `compareDisk`.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub likeness: Likeness,
    pub hardware: Hardware,
    /// The samples that hold the expected data, other than zeros.
    pub matching: usize,
    /// Those that no longer do.
    pub lost: usize,
    /// Whether it is that disk, if changes behind the fingerprint are allowed for.
    pub is_plausible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    Same,
    /// No sample differs, but none has any data.
    Blank,
    Changed,
    /// It has what was there before hosts' latest writes.
    Older,
}

/// Whether it is the device or the file that the fingerprint was taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hardware {
    Same,
    Other,
    Unknown,
}
