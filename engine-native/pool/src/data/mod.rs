//! Hosts' data, by its addresses. Nothing is handed out before its checksums have been compared.

pub mod checksums;
pub mod examiner;
pub mod pace;
pub mod reading;
pub mod store;
pub mod trimmer;
pub mod writing;
