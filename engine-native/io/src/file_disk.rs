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
use crate::transfer::Transfer;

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

pub(crate) struct FileDisk {
    driver: Rc<Driver>,
    /// Present until the disk is dropped.
    file: Option<Arc<File>>,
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
            file: Some(file),
            kind,
            route,
            size_bytes,
            in_flight: Semaphore::new(depth),
            has_shrunk: Cell::new(false),
        }
    }

    fn file(&self) -> &Arc<File> {
        self.file.as_ref().expect("an open disk has its file")
    }

    async fn on_thread<T: Send + 'static>(&self, work: impl FnOnce(&File) -> T + Send + 'static) -> T {
        let (_permit, file) = (self.in_flight.acquire().await, Arc::clone(self.file()));
        self.driver.blocking(move || work(&file)).await
    }

    /// # Safety
    /// As for [`Transfer::run`], for as long as the future lives.
    async unsafe fn transfer(&self, mut rest: Transfer) -> Result {
        let what = if rest.is_write { "a write" } else { "a read" };
        while rest.len > 0 {
            if self.has_shrunk.get() {
                return Err(failure(what, rest.offset, &io::Error::other("the disk has shrunk since it was opened")));
            }
            let moved = match self.route {
                // SAFETY: the caller's promise.
                Route::Inline => unsafe { rest.run(self.file()) },
                // SAFETY: the caller's promise, since this future outlasts the thread's work.
                Route::Threads => Box::pin(self.on_thread(move |file| unsafe { rest.run(file) })).await,
                Route::Ring | Route::RingWorkers => {
                    let _permit = self.in_flight.acquire().await;
                    let work = Work::Transfer { transfer: rest, may_block: self.route == Route::RingWorkers };
                    // SAFETY: the caller's promise; `self` keeps the descriptor open.
                    unsafe { self.driver.submit(self.file().as_raw_fd(), work) }.await
                }
            };
            match moved {
                Ok(0) => self.has_shrunk.set(true),
                Ok(bytes) => {
                    rest.memory = rest.memory.wrapping_add(bytes);
                    rest.len -= bytes;
                    rest.offset += bytes as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(failure(what, rest.offset, &error)),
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
        // SAFETY: the operation borrows `into` exclusively for as long as it lives.
        Op::new(unsafe {
            self.transfer(Transfer { memory: into.as_mut_ptr(), len: into.len(), offset, is_write: false })
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        let memory = from.as_ptr().cast_mut();
        // SAFETY: the operation borrows `from` for as long as it lives.
        Op::new(unsafe { self.transfer(Transfer { memory, len: from.len(), offset, is_write: true }) })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async {
            let flushed = match self.route {
                _ if self.has_shrunk.get() => Err(io::Error::other("the disk has shrunk since it was opened")),
                Route::Inline => Ok(()),
                Route::Threads => self.on_thread(File::sync_data).await,
                Route::Ring | Route::RingWorkers => {
                    // SAFETY: there is no buffer, and `self` keeps the descriptor open.
                    unsafe { self.driver.submit(self.file().as_raw_fd(), Work::Flush) }.await.map(drop)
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

impl Drop for FileDisk {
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
