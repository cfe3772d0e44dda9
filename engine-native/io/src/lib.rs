//! Linux: block devices and files with O_DIRECT, through io_uring or, where that is refused, threads.

mod driver;
mod file_disk;
mod open;
mod platform;
mod ring;
mod threads;

pub use driver::Driver;
pub use platform::Linux;
