//! A file on a device, through io_uring and O_DIRECT. Every write is durable.
//!
//! A slot's buffer is the kernel's from `begin` until its completion is taken. Buffers are never freed, so an error may
//! end the server with transfers in flight.

use std::fs::File;
use std::io::{Error, IoSlice, Result, Write};
use std::net::TcpStream;
use std::os::fd::AsRawFd;

use io_uring::types::Fd;
use io_uring::{EnterFlags, IoUring, opcode};
use rustix::io::ReadWriteFlags;

use super::{Disk, LARGEST_BYTES};
use crate::nbd::{self, REPLY_BYTES};
use crate::pattern::Request;

const SLOTS: usize = 256;
const ALIGNMENT_BYTES: usize = 4096;

struct Slot {
    buffer: &'static mut [u8],
    reply: [u8; REPLY_BYTES],
    request: Request,
}

pub struct Direct {
    file: File,
    ring: IoUring,
    slots: Vec<Slot>,
    free: Vec<usize>,
}

impl Direct {
    pub fn new(file: File) -> Result<Self> {
        // Deferred completions do not interrupt the thread. They need Linux 6.1.
        let deferring = IoUring::builder().setup_single_issuer().setup_defer_taskrun().build(SLOTS as u32);
        let ring: IoUring = deferring.or_else(|_| IoUring::new(SLOTS as u32))?;
        let memory = vec![0u8; ALIGNMENT_BYTES + SLOTS * LARGEST_BYTES].leak();
        let skipped_bytes = memory.as_ptr().align_offset(ALIGNMENT_BYTES);
        let slots = memory[skipped_bytes..]
            .chunks_mut(LARGEST_BYTES)
            .take(SLOTS)
            .map(|buffer| Slot { buffer, reply: [0; REPLY_BYTES], request: Request::default() })
            .collect();
        Ok(Self { file, ring, slots, free: (0..SLOTS).collect() })
    }

    /// Submits what was begun, and adds the slots whose transfers have ended to the free ones.
    fn reap(&mut self) -> Result<()> {
        let queued = self.ring.submission().len() as u32;
        // SAFETY: there is no argument, and `begin` vouches for the queued entries.
        unsafe { self.ring.submitter().enter::<()>(queued, 0, EnterFlags::GETEVENTS.bits(), None) }?;
        for completion in self.ring.completion() {
            let index = completion.user_data() as usize;
            match u32::try_from(completion.result()) {
                Ok(bytes) if bytes == self.slots[index].request.length_bytes => self.free.push(index),
                Ok(_) => return Err(Error::other("a transfer was cut short")),
                Err(_) => return Err(Error::from_raw_os_error(-completion.result())),
            }
        }
        Ok(())
    }
}

impl Disk for Direct {
    fn begin(&mut self, _: &TcpStream, cookie: u64, request: Request, payload: &[u8]) -> Result<()> {
        let index = self.free.pop().ok_or_else(|| Error::other(format!("more than {SLOTS} requests are in flight")))?;
        let slot = &mut self.slots[index];
        (slot.reply, slot.request) = (nbd::success(cookie), request);
        let (fd, buffer) = (Fd(self.file.as_raw_fd()), &mut slot.buffer[..request.length_bytes as usize]);
        let entry = if request.is_write {
            buffer.copy_from_slice(payload);
            opcode::Write::new(fd, buffer.as_ptr(), request.length_bytes)
                .offset(request.offset_bytes)
                .rw_flags(ReadWriteFlags::DSYNC.bits() as i32)
                .build()
        } else {
            opcode::Read::new(fd, buffer.as_mut_ptr(), request.length_bytes).offset(request.offset_bytes).build()
        };
        let entry = entry.user_data(index as u64);
        // SAFETY: the buffer is as long as the transfer and is never freed, and nothing touches it until `reap` has
        // seen the completion. The file is open whenever the ring is entered.
        unsafe { self.ring.submission().push(&entry) }.expect("the queue has an entry for each slot");
        Ok(())
    }

    fn answer(&mut self, mut socket: &TcpStream) -> Result<()> {
        let free_before = self.free.len();
        self.reap()?;
        let ended = &self.free[free_before..];
        let mut pieces = Vec::with_capacity(2 * ended.len());
        for slot in ended.iter().map(|&index| &self.slots[index]) {
            pieces.extend([IoSlice::new(&slot.reply), IoSlice::new(&slot.buffer[..slot.request.reply_bytes()])]);
        }
        let mut unsent = &mut pieces[..];
        while !unsent.is_empty() {
            let sent_bytes = socket.write_vectored(unsent)?;
            IoSlice::advance_slices(&mut unsent, sent_bytes);
        }
        Ok(())
    }

    fn is_idle(&self) -> bool {
        self.free.len() == SLOTS
    }
}
