//! An open block device or file as a [`Device`].

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Device, Effort, Error, ErrorKind, Op, Result};
use hotblock_rt::Semaphore;
use rustix::fs::{FallocateFlags, FlockOperation};
use rustix::ioctl::{Opcode, Setter};

use crate::Driver;
use crate::merging::Work;
use crate::open::{Kind, Opened};
use crate::staging::LONGEST_BYTES;
use crate::transfer::{Memory, Transfer};

const BLKDISCARD: Opcode = rustix::ioctl::opcode::none(0x12, 119);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// For files in RAM, which never block: twice as fast as the ring.
    Inline,
    Ring,
    /// For FUSE, where submitting would otherwise block the loop.
    RingWorkers,
    Threads,
}

/// Calls in the ring share it, so the disk stays claimed until the last has ended.
struct Descriptor {
    /// Present until it is dropped.
    file: Option<Arc<File>>,
    kind: Kind,
}

pub(crate) struct FileDisk {
    driver: Rc<Driver>,
    descriptor: Rc<Descriptor>,
    kind: Kind,
    route: Route,
    size_bytes: u64,
    in_flight: Semaphore,
    /// Final: a write would lengthen a file again, and leave holes that read as zeros.
    has_shrunk: Cell<bool>,
}

fn failure(what: &str, offset: u64, error: &io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::StorageFull => ErrorKind::NotEnoughSpace,
        _ => ErrorKind::Io,
    };
    kind.because(format_args!("{what} at byte {offset} failed: {error}"))
}

impl FileDisk {
    pub fn new(driver: Rc<Driver>, opened: Opened) -> Self {
        let (route, depth) = match opened.kind {
            Kind::RamFile => (Route::Inline, 16),
            _ if !driver.has_ring() => (Route::Threads, 32),
            Kind::FuseFile => (Route::RingWorkers, 16),
            Kind::BlockDevice | Kind::File => (Route::Ring, 256),
        };
        let Opened { file, kind, size_bytes, .. } = opened;
        Self {
            driver,
            descriptor: Rc::new(Descriptor { file: Some(file), kind }),
            kind,
            route,
            size_bytes,
            in_flight: Semaphore::new(depth),
            has_shrunk: Cell::new(false),
        }
    }

    fn file(&self) -> &Arc<File> {
        self.descriptor.file.as_ref().expect("an open disk has its file")
    }

    async fn on_thread<T: Send + 'static>(&self, work: impl FnOnce(&File) -> T + Send + 'static) -> T {
        let (_permit, file) = (self.in_flight.acquire().await, Arc::clone(self.file()));
        self.driver.blocking(move || work(&file)).await
    }

    /// Moves the beginning of `memory`, by way of a buffer that the call owns.
    async fn stage(&self, memory: &mut Memory<'_>, offset: u64) -> io::Result<usize> {
        let (len, is_write) = (memory.len().min(LONGEST_BYTES), memory.is_write());
        let (_permit, mut buffer) = (self.in_flight.acquire().await, self.driver.staging.take(len));
        if let Memory::From(from) = memory {
            buffer[..len].copy_from_slice(&from[..len]);
        }
        let (moved, buffer) = if self.route == Route::Threads {
            let file = Arc::clone(self.file());
            let work = move || (Memory::of(&mut buffer[..len], is_write).transfer(&file, offset), buffer);
            Box::pin(self.driver.blocking(work)).await
        } else {
            let transfer = Transfer { memory: buffer.as_mut_ptr(), len, offset, is_write };
            let work = Work::Transfer { transfer, may_block: self.route == Route::RingWorkers };
            let uses = (buffer, Rc::clone(&self.descriptor));
            // SAFETY: `uses` owns the buffer, whose memory does not move with it, and keeps the descriptor open.
            let (moved, (buffer, _)) = unsafe { self.driver.submit(self.file().as_raw_fd(), work, uses) }.await;
            (moved, buffer)
        };
        if let (Memory::Into(into), Ok(bytes)) = (memory, &moved) {
            into[..*bytes].copy_from_slice(&buffer[..*bytes]);
        }
        self.driver.staging.give_back(buffer);
        moved
    }

    async fn transfer(&self, mut offset: u64, mut rest: Memory<'_>) -> Result {
        let what = if rest.is_write() { "a write" } else { "a read" };
        while rest.len() > 0 {
            if self.has_shrunk.get() {
                return Err(failure(what, offset, &io::Error::other("the disk has shrunk since it was opened")));
            }
            let moved = match self.route {
                Route::Inline => rest.transfer(self.file(), offset),
                _ => self.stage(&mut rest, offset).await,
            };
            match moved {
                Ok(0) => self.has_shrunk.set(true),
                Ok(bytes) => (rest, offset) = (rest.skip(bytes), offset + bytes as u64),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(failure(what, offset, &error)),
            }
        }
        Ok(())
    }

    /// On a block device too this zeroes without writing, or is refused.
    async fn punch_hole(&self, range: Range<u64>) -> rustix::io::Result<()> {
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        self.on_thread(move |file| rustix::fs::fallocate(file, flags, range.start, range.end - range.start)).await
    }
}

impl Device for FileDisk {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.transfer(offset, Memory::Into(into)))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.transfer(offset, Memory::From(from)))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async {
            let flushed = match self.route {
                _ if self.has_shrunk.get() => Err(io::Error::other("the disk has shrunk since it was opened")),
                Route::Inline => Ok(()),
                Route::Threads => self.on_thread(File::sync_data).await,
                Route::Ring | Route::RingWorkers => {
                    let uses = Rc::clone(&self.descriptor);
                    // SAFETY: there is no buffer, and `uses` keeps the descriptor open.
                    unsafe { self.driver.submit(self.file().as_raw_fd(), Work::Flush, uses) }.await.0.map(drop)
                }
            };
            flushed.map_err(|error| ErrorKind::Io.because(format_args!("a flush failed: {error}")))
        })
    }

    fn zero(&self, range: Range<u64>, _: Effort) -> Op<'_> {
        Op::new(async move {
            // nbdfuse, for one, turns a hole into a trim, which need not read as zeros.
            let punched = match self.kind {
                Kind::FuseFile => Err(rustix::io::Errno::OPNOTSUPP),
                _ => self.punch_hole(range.clone()).await,
            };
            punched.map_err(|error| match error {
                rustix::io::Errno::OPNOTSUPP => ErrorKind::NotSupported.because("the disk has no quick way to zero"),
                _ => failure("zeroing", range.start, &error.into()),
            })
        })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        Op::new(async move {
            let span = [range.start, range.end - range.start];
            // A disk that cannot trim loses nothing by it.
            let _ = match self.kind {
                Kind::BlockDevice => {
                    // SAFETY: BLKDISCARD reads two u64, the start and the length.
                    self.on_thread(move |file| unsafe {
                        rustix::ioctl::ioctl(file, Setter::<BLKDISCARD, _>::new(span))
                    })
                    .await
                }
                _ => self.punch_hole(range).await,
            };
            Ok(())
        })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // Closing a FUSE file waits for its server, which may be the reason that the disk is being let go.
        if self.kind == Kind::FuseFile
            && let Some(file) = self.file.take().and_then(Arc::into_inner)
        {
            let _ = rustix::fs::flock(&file, FlockOperation::Unlock);
            let _ = std::thread::Builder::new().spawn(move || drop(file));
        }
    }
}
