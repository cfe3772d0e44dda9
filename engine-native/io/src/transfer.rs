//! One read or write of a file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// A borrowed buffer on its way to the kernel, or to a thread that the borrower waits for.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub memory: *mut u8,
    pub len: usize,
    pub offset: u64,
    pub is_write: bool,
}

// SAFETY: the buffer's borrower waits, and leaves it alone, until the thread is done with it.
unsafe impl Send for Transfer {}

impl Transfer {
    /// # Safety
    /// The buffer is still borrowed, and exclusively so for a read.
    pub unsafe fn run(self, file: &File) -> io::Result<usize> {
        // SAFETY: the caller's promise; a write's buffer is only read.
        unsafe {
            if self.is_write {
                file.write_at(std::slice::from_raw_parts(self.memory, self.len), self.offset)
            } else {
                file.read_at(std::slice::from_raw_parts_mut(self.memory, self.len), self.offset)
            }
        }
    }
}
