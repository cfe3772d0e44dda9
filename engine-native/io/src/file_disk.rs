//! An open block device or file as a [`Device`].

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Device, Effort, Error, ErrorKind, Op, Result};
use hotblock_rt::Semaphore;
use rustix::fs::{FallocateFlags, FlockOperation};
use rustix::io::Errno;
use rustix::ioctl::{Opcode, Setter};

use crate::Driver;
use crate::failure::{self, Retries};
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
    punches_quickly: bool,
    in_flight: Semaphore,
    /// Final: a write would lengthen a file again, and leave holes that read as zeros.
    has_shrunk: Cell<bool>,
}

impl FileDisk {
    pub fn new(driver: Rc<Driver>, opened: Opened) -> Self {
        let (route, depth) = match opened.kind {
            Kind::RamFile => (Route::Inline, 16),
            Kind::StateFile => (Route::Threads, 4),
            _ if !driver.has_ring() => (Route::Threads, 32),
            Kind::FuseFile => (Route::RingWorkers, 16),
            Kind::BlockDevice | Kind::File => (Route::Ring, 256),
        };
        let Opened { file, kind, size_bytes, punches_quickly, .. } = opened;
        Self {
            driver,
            descriptor: Rc::new(Descriptor { file: Some(file), kind }),
            kind,
            route,
            size_bytes,
            punches_quickly,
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
        let (what, mut retries) = (if rest.is_write() { "a write" } else { "a read" }, Retries::default());
        while rest.len() > 0 {
            let moved = match self.route {
                _ if self.has_shrunk.get() => Err(shrunk()),
                Route::Inline => rest.transfer(self.file(), offset),
                _ => self.stage(&mut rest, offset).await,
            };
            match moved {
                Ok(0) => self.has_shrunk.set(true),
                Ok(bytes) => (rest, offset) = (rest.skip(bytes), offset + bytes as u64),
                Err(error) if retries.allow(&error).await => {}
                Err(error) => return Err(Box::pin(self.explain(format!("{what} at byte {offset}"), error)).await),
            }
        }
        Ok(())
    }

    async fn explain(&self, what: impl Display, error: io::Error) -> Error {
        let has_no_size = self.kind == Kind::BlockDevice
            && self.on_thread(|mut file| file.seek(SeekFrom::End(0)).is_ok_and(|bytes| bytes == 0)).await;
        failure::explain(what, &error, has_no_size)
    }

    /// On a block device too this zeroes, or is refused.
    async fn punch_hole(&self, range: Range<u64>) -> io::Result<()> {
        let (flags, mut retries) = (FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, Retries::default());
        let punch = move |file: &File| rustix::fs::fallocate(file, flags, range.start, range.end - range.start);
        loop {
            match self.on_thread(punch).await.map_err(io::Error::from) {
                Err(error) if retries.allow(&error).await => {}
                punched => return punched,
            }
        }
    }

    async fn sync(&self) -> io::Result<()> {
        match self.route {
            _ if self.has_shrunk.get() => Err(shrunk()),
            Route::Inline => Ok(()),
            Route::Threads => self.on_thread(File::sync_data).await,
            Route::Ring | Route::RingWorkers => {
                let uses = Rc::clone(&self.descriptor);
                // SAFETY: there is no buffer, and `uses` keeps the descriptor open.
                unsafe { self.driver.submit(self.file().as_raw_fd(), Work::Flush, uses) }.await.0.map(drop)
            }
        }
    }
}

fn shrunk() -> io::Error {
    io::Error::other("the disk has shrunk since it was opened")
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
            let mut retries = Retries::default();
            loop {
                match self.sync().await {
                    Ok(()) => return Ok(()),
                    Err(error) if retries.allow(&error).await => {}
                    Err(error) => return Err(Box::pin(self.explain("a flush", error)).await),
                }
            }
        })
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            let refusal = || Err(ErrorKind::NotSupported.because("the disk has no quick way to zero"));
            // nbdfuse, for one, turns a hole into a trim, which need not read as zeros.
            if self.kind == Kind::FuseFile || (effort == Effort::Cheap && !self.punches_quickly) {
                return refusal();
            }
            match self.punch_hole(range.clone()).await {
                Ok(()) => Ok(()),
                Err(error) if Errno::from_io_error(&error) == Some(Errno::OPNOTSUPP) => refusal(),
                Err(error) => Err(self.explain(format!("zeroing at byte {}", range.start), error).await),
            }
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
                    .map_err(io::Error::from)
                }
                _ => self.punch_hole(range).await,
            };
            Ok(())
        })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // Closing waits for a FUSE file's server, or for a frozen data folder, which may be why it is being let go.
        if matches!(self.kind, Kind::FuseFile | Kind::StateFile)
            && let Some(file) = self.file.take().and_then(Arc::into_inner)
        {
            // On NFS this would wait too.
            if self.kind == Kind::FuseFile {
                let _ = rustix::fs::flock(&file, FlockOperation::Unlock);
            }
            let _ = std::thread::Builder::new().spawn(move || drop(file));
        }
    }
}
