//! An open disk and its health.
//!
//! A failed read or write is reported and the disk is tried again: it may be one bad sector. A failed
//! flush is final, since the disk may have dropped writes that a second flush would then vouch for.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use hotblock_rt::SharedRun;

use crate::activity::Meter;
use crate::aligned::Aligned;
use crate::{Activity, Device, Effort, Error, ErrorKind, Op, RawDisk, Result, write_zeros};

pub struct Disk {
    path: String,
    inner: Aligned,
    /// The latest request's error; with `broken`, the flush's.
    error: RefCell<Option<Error>>,
    error_count: Cell<u64>,
    broken: Cell<bool>,
    unflushed: Cell<bool>,
    flushes: SharedRun<Result>,
    meter: Meter,
}

impl Disk {
    pub fn new(path: &str, raw: RawDisk) -> Self {
        Self {
            path: path.to_owned(),
            inner: Aligned::new(raw),
            error: RefCell::new(None),
            error_count: Cell::new(0),
            broken: Cell::new(false),
            // A killed process may have left writes in the disk's own cache.
            unflushed: Cell::new(true),
            flushes: SharedRun::default(),
            meter: Meter::default(),
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Why the disk counts as failed, if it does.
    pub fn error(&self) -> Option<Error> {
        self.error.borrow().clone()
    }

    pub fn error_count(&self) -> u64 {
        self.error_count.get()
    }

    pub fn activity(&self) -> Activity {
        self.meter.read()
    }

    /// Whether a flush has failed.
    pub fn is_broken(&self) -> bool {
        self.broken.get()
    }

    #[inline]
    async fn watch(&self, bytes: usize, op: Op<'_>) -> Result {
        self.refuse_if_broken()?;
        let in_flight = self.meter.begin(bytes);
        let result = op.await;
        in_flight.end();
        // What was read while the flush failed may lack the writes that it lost.
        self.refuse_if_broken()?;
        match result {
            Ok(()) => {
                self.error.take();
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::NotSupported => Err(error),
            Err(error) => {
                let error = error.about(&self.path);
                self.error_count.set(self.error_count.get() + 1);
                self.error.replace(Some(error.clone()));
                Err(error)
            }
        }
    }

    fn refuse_if_broken(&self) -> Result {
        if self.broken.get() { self.error().map_or(Ok(()), Err) } else { Ok(()) }
    }

    async fn change(&self, bytes: usize, op: Op<'_>) -> Result {
        let result = self.watch(bytes, op).await;
        // The caller of a failed write may go on to read what it left, and flush that.
        self.unflushed.set(true);
        result
    }
}

impl Device for Disk {
    fn size_bytes(&self) -> u64 {
        self.inner.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.watch(into.len(), self.inner.read(offset, into)))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.change(from.len(), self.inner.write(offset, from)))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.flushes.run(async || {
            self.refuse_if_broken()?;
            if !self.unflushed.replace(false) {
                return Ok(());
            }
            let result = self.watch(0, self.inner.flush()).await;
            self.broken.set(result.is_err());
            result
        }))
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            match self.change((range.end - range.start) as usize, self.inner.zero(range.clone(), effort)).await {
                Err(error) if error.kind == ErrorKind::NotSupported && effort == Effort::Full => {
                    write_zeros(self, range).await
                }
                result => result,
            }
        })
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        self.inner.trim(range)
    }
}
