//! What an appliance remembers of a Ceph RBD image, and what it leaves on the image for other appliances.

use serde::{Deserialize, Serialize};

use crate::VirtualDiskRecord;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ImageRecord {
    pub virtual_disk: VirtualDiskRecord,
    pub custody: Custody,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Custody {
    pub image_id: String,
    /// The latest Ceph clients of this virtual disk. Each is listed before it asks for the lock.
    pub clients: Vec<String>,
    /// How the lock was lost. It is not taken again unasked.
    pub loss: Option<String>,
    /// The image may have changed behind the cache, which has not been emptied since.
    pub cache_is_void: bool,
}

/// Says who had an image last. It may come from a newer Hotblock, so unknown fields are let pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub virtual_disk: String,
    pub client: String,
    pub address: String,
    /// That client has stopped serving, and has no write in flight.
    pub is_released: bool,
}

impl Stamp {
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a stamp is plain data")
    }

    pub fn decode(stored: &[u8]) -> Option<Self> {
        serde_json::from_slice(stored).ok()
    }
}
