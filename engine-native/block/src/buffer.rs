//! Memory that O_DIRECT accepts.

use std::ops::{Deref, DerefMut};

use crate::{PAGE_BYTES, Result, align_out};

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

    /// Widens a write to whole units, with what `read` finds in the first and the last.
    pub async fn completing(
        offset: u64,
        from: &[u8],
        unit_bytes: u64,
        read: impl AsyncFn(u64, &mut [u8]) -> Result,
    ) -> Result<Self> {
        let whole = align_out(&(offset..offset + from.len() as u64), unit_bytes);
        let (mut data, unit) = (Self::zeroed((whole.end - whole.start) as usize), unit_bytes as usize);
        let (head, last) = ((offset - whole.start) as usize, data.len() - unit);
        if head > 0 {
            read(whole.start, &mut data[..unit]).await?;
        }
        if head + from.len() < data.len() && (head == 0 || last > 0) {
            read(whole.start + last as u64, &mut data[last..]).await?;
        }
        data[head..][..from.len()].copy_from_slice(from);
        Ok(data)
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
