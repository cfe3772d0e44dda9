//! The engine's view of this machine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Access, FileFacts, Image, ImageName, Platform, RawDisk, Result};
use hotblock_rt::{BoxFuture, WakeLoop};
use rustix::rand::{GetRandomFlags, getrandom};
use rustix::time::{ClockId, clock_gettime};

use crate::Driver;
use crate::file_disk::FileDisk;

pub struct Linux(pub Rc<Driver>);

impl Platform for Linux {
    fn open<'a>(&'a self, path: &'a str, access: Access) -> BoxFuture<'a, Result<RawDisk>> {
        BoxFuture::new(async move {
            let path = path.to_owned();
            let opened = self.0.blocking(move || crate::open::open(&path, access)).await?;
            let (sector_bytes, busy) = (opened.sector_bytes, opened.busy);
            Ok(RawDisk { device: Rc::new(FileDisk::new(Rc::clone(&self.0), opened)), sector_bytes, busy })
        })
    }

    fn file_facts<'a>(&'a self, path: &'a str) -> BoxFuture<'a, FileFacts> {
        let path = path.to_owned();
        BoxFuture::new(self.0.blocking(move || crate::file_facts::of(&path)))
    }

    fn open_image(&self, name: ImageName) -> BoxFuture<'_, Result<Rc<dyn Image>>> {
        BoxFuture::new(hotblock_librbd::open(name, self.0.wake_from_anywhere()))
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) -> BoxFuture<'_, ()> {
        // The caller sees a panic as a missing result.
        BoxFuture::new(self.0.blocking(|| drop(catch_unwind(AssertUnwindSafe(work)))))
    }

    fn wake_from_anywhere(&self) -> WakeLoop {
        self.0.wake_from_anywhere()
    }

    /// A container's limit counts too.
    fn memory_bytes(&self) -> u64 {
        let machine = rustix::system::sysinfo();
        let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
        (machine.totalram * u64::from(machine.mem_unit)).min(limit.unwrap_or(u64::MAX))
    }

    fn random_bytes(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        rustix::io::retry_on_intr(|| getrandom(&mut bytes, GetRandomFlags::empty()))
            .expect("the kernel has randomness");
        bytes
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn uptime(&self) -> Duration {
        let time = clock_gettime(ClockId::Boottime);
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    fn io_path(&self) -> &'static str {
        if self.0.has_ring() { "io_uring" } else { "threads" }
    }
}
