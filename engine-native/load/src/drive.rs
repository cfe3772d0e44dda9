//! Keeps one connection at its depth.
//!
//! A send never blocks: a server may stop reading until its replies have been taken.

use std::io::{Error, Read, Result};
use std::ops::Range;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{SendFlags, send};

use crate::nbd::{self, Export, REPLY_BYTES, REQUEST_BYTES, TIMEOUT};
use crate::pattern::{Pattern, Request};

/// Small enough to stay in the processor's cache.
const BATCH_BYTES: usize = 256 << 10;

pub struct Tally {
    pub bytes: u64,
    /// From joining a batch to the last byte of the reply.
    pub latency_nanos: Histogram<u64>,
}

impl Tally {
    pub fn new() -> Self {
        let latency_nanos = Histogram::new_with_max(TIMEOUT.as_nanos() as u64, 3).expect("the bounds are valid");
        Self { bytes: 0, latency_nanos }
    }

    pub fn add(&mut self, other: &Self) {
        self.bytes += other.bytes;
        self.latency_nanos += &other.latency_nanos;
    }
}

pub struct Host {
    export: Export,
    pattern: Pattern,
    /// By cookie: each request in flight, and when it began.
    flying: Vec<Option<(Request, Instant)>>,
    free_cookies: Vec<usize>,
    /// Noise, with headers written over it. What lies behind a write's header is its payload.
    outgoing: Vec<u8>,
    unsent: Range<usize>,
    incoming: Vec<u8>,
    /// How much of an incomplete header `incoming` begins with.
    held_bytes: usize,
    /// The cookie of the reply whose payload is arriving, and how much of that is yet to come.
    arriving: Option<(usize, usize)>,
}

impl Host {
    pub fn new(export: Export, pattern: Pattern, depth: usize) -> Self {
        let mut outgoing = vec![0; BATCH_BYTES + REQUEST_BYTES + pattern.largest_bytes as usize];
        fastrand::Rng::with_seed(1).fill(&mut outgoing);
        Self {
            export,
            pattern,
            flying: vec![None; depth],
            free_cookies: (0..depth).collect(),
            outgoing,
            unsent: 0..0,
            incoming: vec![0; BATCH_BYTES],
            held_bytes: 0,
            arriving: None,
        }
    }

    /// Begins requests for `time`, and then waits for those in flight.
    pub fn run(&mut self, time: Duration) -> Result<Tally> {
        let (mut tally, mut now) = (Tally::new(), Instant::now());
        let end = now + time;
        while now < end || self.free_cookies.len() < self.flying.len() {
            if now < end && self.unsent.is_empty() {
                self.make_batch(now);
            }
            self.send()?;
            let has_more = !self.unsent.is_empty() || (now < end && !self.free_cookies.is_empty());
            now = if !has_more || self.await_socket()? { self.receive(&mut tally)? } else { Instant::now() };
        }
        self.export.disconnect()?;
        Ok(tally)
    }

    fn make_batch(&mut self, now: Instant) {
        let mut end = 0;
        while end < BATCH_BYTES
            && let Some(cookie) = self.free_cookies.pop()
        {
            let request = self.pattern.draw();
            self.flying[cookie] = Some((request, now));
            self.outgoing[end..][..REQUEST_BYTES].copy_from_slice(&nbd::encode(cookie as u64, request));
            end += REQUEST_BYTES + if request.is_write { request.length_bytes as usize } else { 0 };
        }
        self.unsent = 0..end;
    }

    fn send(&mut self) -> Result<()> {
        if !self.unsent.is_empty() {
            let flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
            match send(&self.export.socket, &self.outgoing[self.unsent.clone()], flags) {
                Ok(bytes) => self.unsent.start += bytes,
                Err(Errno::AGAIN) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Waits for room to send or for replies, and returns whether there are replies.
    fn await_socket(&self) -> Result<bool> {
        let mut sockets = [PollFd::new(&self.export.socket, PollFlags::IN | PollFlags::OUT)];
        if poll(&mut sockets, Some(&Timespec { tv_sec: TIMEOUT.as_secs() as i64, tv_nsec: 0 }))? == 0 {
            return Err(Error::other("the server neither reads nor replies"));
        }
        Ok(sockets[0].revents() != PollFlags::OUT)
    }

    /// Waits for bytes, counts the requests that they complete, and returns when they came.
    fn receive(&mut self, tally: &mut Tally) -> Result<Instant> {
        let end = match self.export.socket.read(&mut self.incoming[self.held_bytes..]) {
            Ok(0) => return Err(Error::other("the server closed the connection")),
            Ok(bytes) => self.held_bytes + bytes,
            Err(error) => return Err(Error::other(format!("no reply came: {error}"))),
        };
        let (now, mut at) = (Instant::now(), 0);
        loop {
            if let Some((cookie, left)) = self.arriving.take() {
                let here = left.min(end - at);
                at += here;
                if here < left {
                    self.arriving = Some((cookie, left - here));
                    break;
                }
                let (request, began) = self.flying[cookie].take().expect("its header was checked");
                self.free_cookies.push(cookie);
                tally.bytes += u64::from(request.length_bytes);
                tally.latency_nanos.saturating_record((now - began).as_nanos() as u64);
            }
            let Some(&header) = self.incoming[at..end].first_chunk::<REPLY_BYTES>() else { break };
            let cookie = nbd::decode(header)? as usize;
            let Some(Some((request, _))) = self.flying.get(cookie) else {
                return Err(Error::other("a reply answers no request"));
            };
            self.arriving = Some((cookie, request.reply_bytes()));
            at += REPLY_BYTES;
        }
        self.incoming.copy_within(at..end, 0);
        self.held_bytes = end - at;
        Ok(now)
    }
}
