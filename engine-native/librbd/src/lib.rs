//! A [`hotblock_block::Image`] over Ceph's own libraries, which are loaded when the first image is opened.
//!
//! The loop only ever submits asynchronous requests. Every other call blocks, and gets a thread.

mod api;
mod blocking;
mod connection;
mod header;
mod image;
mod request;

pub use image::open;
