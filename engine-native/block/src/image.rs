//! One client's connection to a Ceph RBD image: librbd in the product, a model in the simulator.
//!
//! Any call waits for as long as the cluster is away. Unlike a disk's, its future may be dropped, and the call may
//! still take effect after that. Calls fail with `DiskInUse` once this client has been fenced.

use std::fmt;

use hotblock_rt::BoxFuture;

use crate::{Device, Op, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageName {
    /// The path of a `ceph.conf`.
    pub config: String,
    /// Without `client.` in front.
    pub user: String,
    pub pool: String,
    pub image: String,
}

impl fmt::Display for ImageName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "RBD image {}/{}", self.pool, self.image)
    }
}

/// A client that holds an image's lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub client: String,
    pub address: String,
    pub cookie: String,
}

/// As a device, it has the size that it had when it was opened.
pub trait Image: Device {
    /// Tells it from another image that had its name.
    fn id(&self) -> &str;

    /// This connection's name, such as `client.4123`, which the cluster never gives out again.
    fn client(&self) -> &str;

    fn holders(&self) -> BoxFuture<'_, Result<Vec<Holder>>>;

    /// Takes the exclusive lock, and refuses it to other clients until [`Image::close`].
    fn lock(&self) -> Op<'_>;

    fn break_lock(&self, holder: Holder) -> Op<'_>;

    /// No OSD that has served a later call of this client serves the one at `address` again.
    fn fence(&self, address: String) -> Op<'_>;

    /// A note that is kept with the image, apart from its data. Empty if there is none.
    fn stamp(&self) -> BoxFuture<'_, Result<Vec<u8>>>;

    /// Writes the stamp, on all replicas, if it is `old`. Returns whether it was.
    fn swap_stamp(&self, old: Vec<u8>, new: Vec<u8>) -> BoxFuture<'_, Result<bool>>;

    fn present_size_bytes(&self) -> BoxFuture<'_, Result<u64>>;

    /// Leaves a larger image as it is.
    fn grow(&self, size_bytes: u64) -> Op<'_>;

    /// Lets the writes in flight end, gives the lock up and disconnects. Dropping the image starts the same.
    fn close(&self) -> BoxFuture<'_, ()>;
}
