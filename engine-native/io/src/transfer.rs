//! One read or write of a file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// As the ring or a thread is given it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub memory: *mut u8,
    pub len: usize,
    pub offset: u64,
    pub is_write: bool,
}

// SAFETY: it is only an address, and whoever carries it out vouches for the memory.
unsafe impl Send for Transfer {}

impl Transfer {
    /// Blocks.
    ///
    /// # Safety
    /// The memory is valid. Nobody else changes it meanwhile, or for a read even looks at it.
    pub unsafe fn carry_out(self, file: &File) -> io::Result<usize> {
        if self.is_write {
            // SAFETY: the caller's promise.
            file.write_at(unsafe { std::slice::from_raw_parts(self.memory, self.len) }, self.offset)
        } else {
            // SAFETY: the caller's promise.
            file.read_at(unsafe { std::slice::from_raw_parts_mut(self.memory, self.len) }, self.offset)
        }
    }
}

/// `struct iovec`.
#[repr(C)]
pub(crate) struct Piece {
    pub memory: *mut u8,
    pub len: usize,
}

/// The caller's side of one, or what is left of that.
pub(crate) enum Memory<'a> {
    Into(&'a mut [u8]),
    From(&'a [u8]),
}

impl Memory<'_> {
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
            Self::Into(bytes) => Ok(rustix::io::pread(file, &mut **bytes, offset)?),
            Self::From(bytes) => Ok(rustix::io::pwrite(file, bytes, offset)?),
        }
    }
}
