//! Cuts what a connection sends into commands.

use std::io::{Error, Result};
use std::net::TcpStream;
use std::ops::Range;

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::LARGEST_BYTES;
use crate::nbd::{Command, REQUEST_BYTES};

pub struct Inbox {
    /// Longer than any command, so there is always room behind an incomplete one.
    bytes: Vec<u8>,
    untaken: Range<usize>,
}

impl Inbox {
    pub fn new() -> Self {
        Self { bytes: vec![0; 2 * LARGEST_BYTES], untaken: 0..0 }
    }

    /// Every whole command must have been taken.
    pub fn receive(&mut self, socket: &TcpStream, may_wait: bool) -> Result<()> {
        if self.untaken.start > 0 {
            self.bytes.copy_within(self.untaken.clone(), 0);
            self.untaken = 0..self.untaken.len();
        }
        let flags = if may_wait { RecvFlags::empty() } else { RecvFlags::DONTWAIT };
        match recv(socket, &mut self.bytes[self.untaken.end..], flags) {
            Ok((0, _)) => return Err(Error::other("the client closed the connection")),
            Ok((bytes, _)) => self.untaken.end += bytes,
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// The next command and its payload, if all of that has arrived.
    pub fn take(&mut self) -> Result<Option<(Command, &[u8])>> {
        let Some((header, rest)) = self.bytes[self.untaken.clone()].split_first_chunk::<REQUEST_BYTES>() else {
            return Ok(None);
        };
        let command = Command::decode(header)?;
        let payload_bytes = match command {
            Command::Transfer(_, request) if request.length_bytes as usize > LARGEST_BYTES => {
                return Err(Error::other(format!("a request is longer than {LARGEST_BYTES} bytes")));
            }
            Command::Transfer(_, request) if request.is_write => request.length_bytes as usize,
            _ => 0,
        };
        let Some(payload) = rest.get(..payload_bytes) else { return Ok(None) };
        self.untaken.start += REQUEST_BYTES + payload_bytes;
        Ok(Some((command, payload)))
    }
}
