//! What a virtual disk's hosts may ask of it in a second, reads and writes together.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Limits {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iops: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<u64>,
}

impl Limits {
    pub fn are_possible(&self) -> bool {
        self.iops != Some(0) && self.bytes_per_second != Some(0)
    }
}
