//! NBD's fixed newstyle handshake, requests and simple replies, from both ends.

use std::io::{Error, Read, Result, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::pattern::Request;

pub const REQUEST_BYTES: usize = 28;
pub const REPLY_BYTES: usize = 16;
pub const TIMEOUT: Duration = Duration::from_secs(60);

const FIXED_NEWSTYLE_AND_NO_ZEROES: u32 = 3;
const OPT_EXPORT_NAME: u32 = 1;
const HAS_FLAGS_AND_TAKES_FUA: u16 = 0b1001;
const LONGEST_NAME_BYTES: usize = 4096;
const REQUEST_MAGIC: u32 = 0x2560_9513;
const REPLY_MAGIC: u32 = 0x6744_6698;
const FLAG_FUA: u16 = 1;
const READ: u16 = 0;
const WRITE: u16 = 1;
const DISCONNECT: u16 = 2;

pub struct Export {
    pub socket: TcpStream,
    pub size_bytes: u64,
}

impl Export {
    pub fn open(url: &str) -> Result<Self> {
        let parts = url.strip_prefix("nbd://").and_then(|rest| rest.split_once('/'));
        let (address, name) = parts.ok_or_else(|| Error::other(format!("{url} is not like nbd://HOST:PORT/NAME")))?;
        Self::negotiate(address, name).map_err(|error| Error::other(format!("{url} cannot be opened: {error}")))
    }

    fn negotiate(address: &str, name: &str) -> Result<Self> {
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        let mut greeting = [0; 18];
        socket.read_exact(&mut greeting)?;
        if !greeting.starts_with(b"NBDMAGICIHAVEOPT") || u32::from(greeting[17]) & 3 != FIXED_NEWSTYLE_AND_NO_ZEROES {
            return Err(Error::other("the server does not offer fixed newstyle NBD without zeroes"));
        }
        let [flags, option, length] =
            [FIXED_NEWSTYLE_AND_NO_ZEROES, OPT_EXPORT_NAME, name.len() as u32].map(u32::to_be_bytes);
        socket.write_all(&[&flags[..], b"IHAVEOPT", &option, &length, name.as_bytes()].concat())?;
        let (mut size, mut transmission_flags) = ([0; 8], [0; 2]);
        socket.read_exact(&mut size)?;
        socket.read_exact(&mut transmission_flags)?;
        Ok(Self { socket, size_bytes: u64::from_be_bytes(size) })
    }

    pub fn disconnect(&mut self) -> Result<()> {
        self.socket.write_all(&header(DISCONNECT, 0, Request::default()))
    }
}

/// The server's side of the handshake. Any name will do.
pub fn greet(mut socket: &TcpStream, size_bytes: u64) -> Result<()> {
    socket.set_nodelay(true)?;
    socket.write_all(&[&b"NBDMAGICIHAVEOPT"[..], &(FIXED_NEWSTYLE_AND_NO_ZEROES as u16).to_be_bytes()].concat())?;
    let mut choice = [0; 20];
    socket.read_exact(&mut choice)?;
    let [flags, option, name_bytes] = [0, 12, 16].map(|at| u32::from_be_bytes(field(&choice, at)));
    if flags != FIXED_NEWSTYLE_AND_NO_ZEROES || option != OPT_EXPORT_NAME || name_bytes as usize > LONGEST_NAME_BYTES {
        return Err(Error::other("the client does not begin by naming an export"));
    }
    socket.read_exact(&mut vec![0; name_bytes as usize])?;
    socket.write_all(&[&size_bytes.to_be_bytes()[..], &HAS_FLAGS_AND_TAKES_FUA.to_be_bytes()].concat())
}

/// What a server is asked.
#[derive(Clone, Copy)]
pub enum Command {
    /// With its cookie.
    Transfer(u64, Request),
    Disconnect,
}

impl Command {
    pub fn decode(bytes: &[u8; REQUEST_BYTES]) -> Result<Self> {
        let command = u16::from_be_bytes(field(bytes, 6));
        let request = Request {
            is_write: command == WRITE,
            is_durable: u16::from_be_bytes(field(bytes, 4)) & FLAG_FUA != 0,
            offset_bytes: u64::from_be_bytes(field(bytes, 16)),
            length_bytes: u32::from_be_bytes(field(bytes, 24)),
        };
        match (u32::from_be_bytes(field(bytes, 0)), command) {
            (REQUEST_MAGIC, READ | WRITE) => Ok(Self::Transfer(u64::from_be_bytes(field(bytes, 8)), request)),
            (REQUEST_MAGIC, DISCONNECT) => Ok(Self::Disconnect),
            (REQUEST_MAGIC, _) => Err(Error::other(format!("NBD command {command} is not served"))),
            (magic, _) => Err(Error::other(format!("a request begins with {magic:#x}"))),
        }
    }
}

fn field<const BYTES: usize>(header: &[u8], at: usize) -> [u8; BYTES] {
    *header[at..].first_chunk().expect("the field lies within its header")
}

pub fn encode(cookie: u64, request: Request) -> [u8; REQUEST_BYTES] {
    header(if request.is_write { WRITE } else { READ }, cookie, request)
}

fn header(command: u16, cookie: u64, request: Request) -> [u8; REQUEST_BYTES] {
    let mut bytes = [0; REQUEST_BYTES];
    bytes[..4].copy_from_slice(&REQUEST_MAGIC.to_be_bytes());
    bytes[4..6].copy_from_slice(&if request.is_durable { FLAG_FUA } else { 0 }.to_be_bytes());
    bytes[6..8].copy_from_slice(&command.to_be_bytes());
    bytes[8..16].copy_from_slice(&cookie.to_be_bytes());
    bytes[16..24].copy_from_slice(&request.offset_bytes.to_be_bytes());
    bytes[24..].copy_from_slice(&request.length_bytes.to_be_bytes());
    bytes
}

pub fn success(cookie: u64) -> [u8; REPLY_BYTES] {
    ((u128::from(REPLY_MAGIC) << 96) | u128::from(cookie)).to_be_bytes()
}

/// Returns the cookie of a reply that tells of success.
pub fn decode(reply: [u8; REPLY_BYTES]) -> Result<u64> {
    let reply = u128::from_be_bytes(reply);
    match ((reply >> 96) as u32, (reply >> 64) as u32) {
        (REPLY_MAGIC, 0) => Ok(reply as u64),
        (REPLY_MAGIC, error) => Err(Error::other(format!("a request failed with NBD error {error}"))),
        (magic, _) => Err(Error::other(format!("a reply begins with {magic:#x}"))),
    }
}
