//! One read or write of a file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// As the ring is given it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub memory: *mut u8,
    pub len: usize,
    pub offset: u64,
    pub is_write: bool,
}

/// The caller's side of one, or what is left of that.
pub(crate) enum Memory<'a> {
    Into(&'a mut [u8]),
    From(&'a [u8]),
}

impl<'a> Memory<'a> {
    pub fn of(bytes: &'a mut [u8], is_write: bool) -> Self {
        if is_write { Self::From(bytes) } else { Self::Into(bytes) }
    }

    pub fn is_write(&self) -> bool {
        matches!(self, Self::From(_))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Into(bytes) => bytes.len(),
            Self::From(bytes) => bytes.len(),
        }
    }

    pub fn skip(self, count: usize) -> Self {
        match self {
            Self::Into(bytes) => Self::Into(&mut bytes[count..]),
            Self::From(bytes) => Self::From(&bytes[count..]),
        }
    }

    /// Blocks.
    pub fn transfer(&mut self, file: &File, offset: u64) -> io::Result<usize> {
        match self {
            Self::Into(bytes) => file.read_at(bytes, offset),
            Self::From(bytes) => file.write_at(bytes, offset),
        }
    }
}
