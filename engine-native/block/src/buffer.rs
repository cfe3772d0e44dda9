//! Memory that O_DIRECT accepts.

use std::ops::{Deref, DerefMut};

use crate::PAGE_BYTES;

pub struct Buffer {
    memory: Vec<u8>,
    start: usize,
    len: usize,
}

impl Buffer {
    pub fn zeroed(len: usize) -> Self {
        let memory = vec![0; len + PAGE_BYTES as usize - 1];
        let start = memory.as_ptr().addr().wrapping_neg() % PAGE_BYTES as usize;
        Self { memory, start, len }
    }

    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut memory = Vec::<u8>::with_capacity(bytes.len() + PAGE_BYTES as usize - 1);
        let start = memory.as_ptr().addr().wrapping_neg() % PAGE_BYTES as usize;
        memory.resize(start, 0);
        memory.extend_from_slice(bytes);
        Self { memory, start, len: bytes.len() }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.start..self.start + self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..self.start + self.len]
    }
}
