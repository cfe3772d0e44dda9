//! Linux: block devices and files with O_DIRECT, through io_uring or, where that is refused, threads.

mod driver;
mod file_disk;
mod merging;
mod open;
mod platform;
mod polling;
mod ring;
mod staging;
mod threads;
mod transfer;

pub use driver::Driver;
pub use platform::Linux;
