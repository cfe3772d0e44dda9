//! An open block device or file as a [`Device`].

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IoSlice, Seek, SeekFrom};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{
    Device, Error, ErrorKind, LONGEST_RECYCLED_BYTES, Op, Pages, Result, SharedPages, ZeroMode, total_bytes, write_each,
};
use hotblock_rt::Semaphore;
use rustix::fs::{FallocateFlags, FlockOperation};
use rustix::io::Errno;
use rustix::ioctl::{Opcode, Setter};
use smallvec::SmallVec;

use crate::Driver;
use crate::failure::{self, Retries};
use crate::merging::Work;
use crate::open::{Kind, Opened};
use crate::transfer::{Memory, Piece, Transfer};

const BLKDISCARD: Opcode = rustix::ioctl::opcode::none(0x12, 119);
/// Linux's `IOV_MAX`.
const MOST_PIECES: usize = 1024;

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

    /// Has the kernel move bytes in the background, and gives back the memory's `owner`.
    ///
    /// # Safety
    /// The transfer's memory is valid for as long as `owner` lives, and is used as [`Transfer::carry_out`] asks.
    async unsafe fn call<T: 'static>(&self, transfer: Transfer, owner: T) -> (io::Result<usize>, T) {
        if self.route == Route::Threads {
            let file = Arc::clone(self.file());
            // SAFETY: the caller's promise, and the driver keeps `owner` until the work has ended.
            return Box::pin(self.driver.blocking_with(owner, move || unsafe { transfer.carry_out(&file) })).await;
        }
        let work = Work::Transfer { transfer, may_block: self.route == Route::RingWorkers };
        let uses = (owner, Rc::clone(&self.descriptor));
        // SAFETY: the caller's promise, and `uses` keeps the descriptor open.
        let (moved, (owner, _)) = unsafe { self.driver.submit(self.file().as_raw_fd(), work, uses) }.await;
        (moved, owner)
    }

    /// Moves the beginning of `memory`, by way of pages that the call can keep.
    async fn stage(&self, memory: &mut Memory<'_>, offset: u64) -> io::Result<usize> {
        let (len, is_write) = (memory.len().min(LONGEST_RECYCLED_BYTES), memory.is_write());
        let (_permit, mut pages) = (self.in_flight.acquire().await, Pages::new(len));
        if let Memory::From(from) = memory {
            pages.copy_from_slice(&from[..len]);
        }
        // SAFETY: the pages are the only view of their memory, which does not move with them.
        let (moved, pages) =
            unsafe { self.call(Transfer { memory: pages.as_mut_ptr(), len, offset, is_write }, pages) }.await;
        if let (Memory::Into(into), Ok(bytes)) = (memory, &moved) {
            into[..*bytes].copy_from_slice(&pages[..*bytes]);
        }
        moved
    }

    async fn read_in_place(&self, offset: u64, into: &mut Pages) -> io::Result<usize> {
        let (_permit, mut pages) = (self.in_flight.acquire().await, std::mem::take(into));
        let transfer = Transfer { memory: pages.as_mut_ptr(), len: pages.len(), offset, is_write: false };
        let moved;
        // SAFETY: the pages are the only view of their memory, which does not move with them.
        (moved, *into) = unsafe { self.call(transfer, pages) }.await;
        moved
    }

    async fn write_in_place(&self, offset: u64, from: &[SharedPages]) -> io::Result<usize> {
        if self.route == Route::Inline {
            let pieces: SmallVec<[IoSlice; 32]> = from.iter().map(|piece| IoSlice::new(piece)).collect();
            return Ok(rustix::io::pwritev(self.file(), &pieces, offset)?);
        }
        let _permit = self.in_flight.acquire().await;
        if let [piece] = from {
            let transfer = Transfer { memory: piece.as_ptr().cast_mut(), len: piece.len(), offset, is_write: true };
            // SAFETY: nobody changes shared pages, and the clone keeps them alive.
            return unsafe { self.call(transfer, piece.clone()) }.await.0;
        }
        let pieces: Vec<_> =
            from.iter().map(|piece| Piece { memory: piece.as_ptr().cast_mut(), len: piece.len() }).collect();
        let (count, may_block) = (pieces.len() as u32, self.route == Route::RingWorkers);
        let work = Work::Gather { pieces: pieces.as_ptr(), count, offset, may_block };
        let uses = (pieces, from.to_vec(), Rc::clone(&self.descriptor));
        // SAFETY: `uses` has the list, the pages, which nobody changes, and the descriptor.
        unsafe { self.driver.submit(self.file().as_raw_fd(), work, uses) }.await.0
    }

    /// Whether a transfer in place is complete. If not, it is made again the patient way, or has failed.
    async fn is_complete(&self, moved: io::Result<usize>, bytes: usize, what: &str, offset: u64) -> Result<bool> {
        match moved {
            Ok(moved) => Ok(moved == bytes),
            Err(error) if Retries::default().allow(&error).await => Ok(false),
            Err(error) => Err(Box::pin(self.explain(format!("{what} at byte {offset}"), error)).await),
        }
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

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        if self.has_shrunk.get() {
            return self.read(offset, into);
        }
        if self.route == Route::Inline {
            return Op::new(async move {
                let is_complete = rustix::io::pread(self.file(), &mut **into, offset) == Ok(into.len());
                if is_complete { Ok(()) } else { self.read(offset, into).await }
            });
        }
        Op::new(async move {
            let moved = self.read_in_place(offset, into).await;
            if self.is_complete(moved, into.len(), "a read", offset).await? {
                return Ok(());
            }
            self.read(offset, into).await
        })
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        if self.has_shrunk.get() || from.len() > if self.route == Route::Threads { 1 } else { MOST_PIECES } {
            return write_each(self, offset, from);
        }
        Op::new(async move {
            let moved = self.write_in_place(offset, from).await;
            if self.is_complete(moved, total_bytes(from), "a write", offset).await? {
                return Ok(());
            }
            write_each(self, offset, from).await
        })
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

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let refusal = || Err(ErrorKind::NotSupported.because("the disk has no quick way to zero"));
            // nbdfuse, for one, turns a hole into a trim, which need not read as zeros.
            if self.kind == Kind::FuseFile || (zero_mode == ZeroMode::Cheap && !self.punches_quickly) {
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
