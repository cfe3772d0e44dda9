//! The seam between the engine and the world: Linux in the product, a model in the simulator.

use std::rc::Rc;
use std::time::Duration;

use hotblock_rt::{BoxFuture, WakeLoop};

use crate::{Device, Image, ImageName, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read-only, beside whoever else has it.
    Look,
    /// Read and write, alone. Fails with `DiskInUse` otherwise.
    Claim,
    /// Like `Claim`, but all of this process that ask for it so hold one claim together, on any loop.
    Share,
    /// Like `Share`, and makes a `Claim` of this process one of those.
    ShareClaim,
    /// Like `Claim`, for a file of the engine's own, which is made and given its space if need be.
    StateFile { size_bytes: u64 },
}

pub struct RawDisk {
    /// Takes only whole sectors, in memory aligned to a sector.
    pub device: Rc<dyn Device>,
    pub sector_bytes: u64,
    /// With `Access::Look`: a claim would have failed.
    pub busy: bool,
}

/// What a file system knows of a file that is a disk, or that backs a loop device.
#[derive(Default)]
pub struct FileFacts {
    /// It stays through renames and restarts, and no copy has it.
    pub identity: Option<String>,
    /// Where the first few of its parts that are not holes begin.
    pub data_offsets: Vec<u64>,
}

pub trait Platform {
    fn open<'a>(&'a self, path: &'a str, access: Access) -> BoxFuture<'a, Result<RawDisk>>;

    fn file_facts<'a>(&'a self, _path: &'a str) -> BoxFuture<'a, FileFacts> {
        BoxFuture::new(async { FileFacts::default() })
    }

    /// Connects to a Ceph cluster and opens an image, without its lock. The future may be dropped.
    fn open_image(&self, name: ImageName) -> BoxFuture<'_, Result<Rc<dyn Image>>>;

    /// Runs a long computation where it holds up no request.
    fn compute(&self, work: Box<dyn FnOnce() + Send>) -> BoxFuture<'_, ()>;

    /// For other threads that have something for a task of this one.
    fn wake_from_anywhere(&self) -> WakeLoop;

    /// The machine's RAM.
    fn memory_bytes(&self) -> u64;

    fn random_bytes(&self) -> [u8; 16];

    /// The time on the executor's clock, read afresh.
    fn now(&self) -> Duration;

    /// The time on a clock that also runs while the machine is suspended.
    fn uptime(&self) -> Duration;

    /// How it reaches disks, for the log.
    fn io_path(&self) -> &'static str;
}
