//! A [`hotblock_block::Image`] over Ceph's own libraries, which are loaded when the first image is opened.
//!
//! The loop only ever submits asynchronous requests. Every other call blocks, and gets a thread.

mod answer;
mod api;
mod connection;
mod header;
mod image;
mod request;

pub use answer::WakeLoop;
pub use image::open;
