//! A file in RAM never blocks, so `pread` and `pwrite` cost less than a ring.

use std::fs::File;
use std::io::{Result, Write};
use std::net::TcpStream;
use std::os::unix::fs::FileExt;

use super::{Disk, LARGEST_BYTES};
use crate::nbd::{self, REPLY_BYTES};
use crate::pattern::Request;

/// Replies leave once there are this many, so that the client works on them while the rest are made.
const BATCH_REPLIES: usize = 16;
/// Or once they are this long, while they are still in the processor's cache.
const BATCH_BYTES: usize = 256 << 10;

pub struct Ram {
    file: File,
    outgoing: Vec<u8>,
    unsent_bytes: usize,
    unsent_replies: usize,
}

impl Ram {
    pub fn new(file: File) -> Self {
        Self { file, outgoing: vec![0; BATCH_BYTES + REPLY_BYTES + LARGEST_BYTES], unsent_bytes: 0, unsent_replies: 0 }
    }
}

impl Disk for Ram {
    fn begin(&mut self, socket: &TcpStream, cookie: u64, request: Request, payload: &[u8]) -> Result<()> {
        let (header, room) = self.outgoing[self.unsent_bytes..].split_at_mut(REPLY_BYTES);
        header.copy_from_slice(&nbd::success(cookie));
        if request.is_write {
            self.file.write_all_at(payload, request.offset_bytes)?;
        } else {
            self.file.read_exact_at(&mut room[..request.reply_bytes()], request.offset_bytes)?;
        }
        self.unsent_bytes += REPLY_BYTES + request.reply_bytes();
        self.unsent_replies += 1;
        if self.unsent_replies == BATCH_REPLIES || self.unsent_bytes >= BATCH_BYTES {
            self.answer(socket)?;
        }
        Ok(())
    }

    fn answer(&mut self, mut socket: &TcpStream) -> Result<()> {
        socket.write_all(&self.outgoing[..self.unsent_bytes])?;
        (self.unsent_bytes, self.unsent_replies) = (0, 0);
        Ok(())
    }

    fn is_idle(&self) -> bool {
        self.unsent_replies == 0
    }
}
