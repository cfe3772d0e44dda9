//! Linux: block devices and files with O_DIRECT, through io_uring or, where that is refused, threads.

mod driver;
mod failure;
mod file_disk;
mod file_facts;
mod merging;
mod open;
mod platform;
mod polling;
mod ring;
mod sysfs;
mod threads;
mod transfer;

pub use driver::Driver;
pub use platform::Linux;
