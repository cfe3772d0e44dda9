//! A pool's disks: their labels, and the volume that each group of them forms.

mod encoder;
pub mod group;
pub mod labels;
mod raid0;
pub mod roster;
pub mod state_file;
