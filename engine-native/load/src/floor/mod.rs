//! The floor: the least that an NBD server on one thread can do, with no cache and no checksum.
//!
//! It shows what the kernel and the machine allow. It serves only this program's load, on loopback, one connection at
//! a time, and any error ends it.

mod direct;
mod inbox;
mod options;
mod ram;

use std::fs::File;
use std::io::{Error, Result};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use rustix::fs::{Mode, OFlags};

use crate::nbd::{self, Command};
use crate::pattern::Request;
use direct::Direct;
use inbox::Inbox;
pub use options::{Options, USAGE};
use ram::Ram;

const LARGEST_BYTES: usize = 1 << 20;

trait Disk {
    /// A read's payload is empty.
    fn begin(&mut self, socket: &TcpStream, cookie: u64, request: Request, payload: &[u8]) -> Result<()>;

    /// Sends the replies that are ready, without waiting for others.
    fn answer(&mut self, socket: &TcpStream) -> Result<()>;

    /// Whether every request has been answered.
    fn is_idle(&self) -> bool;
}

pub fn run(options: &Options) -> Result<()> {
    let flags = if options.is_direct { OFlags::RDWR | OFlags::DIRECT } else { OFlags::RDWR };
    let file = rustix::fs::open(options.file.as_str(), flags, Mode::empty())
        .map(File::from)
        .map_err(|error| Error::other(format!("{} cannot be opened: {error}", options.file)))?;
    let size_bytes = file.metadata()?.len();
    if options.is_direct {
        listen(options, size_bytes, Direct::new(file)?)
    } else {
        listen(options, size_bytes, Ram::new(file))
    }
}

fn listen(options: &Options, size_bytes: u64, mut disk: impl Disk) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))?;
    if let Some(pid_file) = &options.pid_file {
        std::fs::write(pid_file, std::process::id().to_string())?;
    }
    let mut inbox = Inbox::new();
    loop {
        serve(&listener.accept()?.0, size_bytes, &mut inbox, &mut disk)?;
    }
}

fn serve(socket: &TcpStream, size_bytes: u64, inbox: &mut Inbox, disk: &mut impl Disk) -> Result<()> {
    nbd::greet(socket, size_bytes)?;
    loop {
        // While the disk works, it polls both: waking a core takes longer than a fast disk does.
        inbox.receive(socket, disk.is_idle())?;
        while let Some((command, payload)) = inbox.take()? {
            match command {
                Command::Transfer(_, request)
                    if request.offset_bytes.saturating_add(request.length_bytes.into()) > size_bytes =>
                {
                    return Err(Error::other("a request reaches beyond the file"));
                }
                Command::Transfer(cookie, request) => disk.begin(socket, cookie, request, payload)?,
                Command::Disconnect if disk.is_idle() => return Ok(()),
                Command::Disconnect => return Err(Error::other("the client left before its replies")),
            }
        }
        disk.answer(socket)?;
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use rustix::fs::{MemfdFlags, memfd_create};

    use super::*;
    use crate::nbd::{Export, REPLY_BYTES};

    const SIZE_BYTES: u64 = 4 << 20;

    /// Returns how the floor's side of the connection ended.
    fn connect(client: impl FnOnce(&mut Export)) -> Result<()> {
        let file = File::from(memfd_create("floor", MemfdFlags::CLOEXEC)?);
        file.set_len(SIZE_BYTES)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let url = format!("nbd://{}/name", listener.local_addr()?);
        let floor = std::thread::spawn(move || {
            serve(&listener.accept()?.0, SIZE_BYTES, &mut Inbox::new(), &mut Ram::new(file))
        });
        let mut export = Export::open(&url)?;
        client(&mut export);
        floor.join().unwrap()
    }

    #[test]
    fn reads_what_was_written() {
        let data: Vec<u8> = (0..LARGEST_BYTES).map(|at| (at % 251) as u8).collect();
        let read = Request { offset_bytes: 4096, length_bytes: LARGEST_BYTES as u32, ..Request::default() };
        let write = Request { is_write: true, ..read };
        let ending = connect(|export| {
            assert_eq!(export.size_bytes, SIZE_BYTES);
            let requests = [&nbd::encode(7, write)[..], &data[..], &nbd::encode(8, read)[..]].concat();
            export.socket.write_all(&requests).unwrap();
            let mut replies = vec![0; 2 * REPLY_BYTES + LARGEST_BYTES];
            export.socket.read_exact(&mut replies).unwrap();
            assert!(replies == [&nbd::success(7)[..], &nbd::success(8)[..], &data[..]].concat());
            export.disconnect().unwrap();
        });
        ending.unwrap();
    }

    #[test]
    fn ends_at_a_request_that_is_too_far_or_too_long() {
        for (offset_bytes, length_bytes) in [(SIZE_BYTES, 512), (u64::MAX, 512), (0, 2 << 20)] {
            let request = nbd::encode(1, Request { offset_bytes, length_bytes, ..Request::default() });
            assert!(connect(|export| export.socket.write_all(&request).unwrap()).is_err());
        }
    }
}
