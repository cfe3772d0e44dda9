//! A simulated hard disk: a real device, slowed to one request at a time with seeks and transfer.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use crate::{Device, Op, ZeroMode};

pub const SEEK: Duration = Duration::from_millis(4);
pub const TRANSFER_BYTES_PER_SECOND: f64 = 150e6;

pub struct SimulatedHdd {
    inner: Rc<dyn Device>,
    head: Cell<u64>,
    busy_until: Cell<Duration>,
}

impl SimulatedHdd {
    pub fn new(inner: Rc<dyn Device>) -> Self {
        Self { inner, head: Cell::new(0), busy_until: Cell::default() }
    }

    fn pace<'a>(&'a self, offset: u64, bytes: usize, op: Op<'a>) -> Op<'a> {
        Op::new(async move {
            let seek = if self.head.replace(offset + bytes as u64) == offset { Duration::ZERO } else { SEEK };
            let transfer = Duration::from_secs_f64(bytes as f64 / TRANSFER_BYTES_PER_SECOND);
            let done = self.busy_until.get().max(hotblock_rt::now()) + seek + transfer;
            self.busy_until.set(done);
            let result = op.await;
            hotblock_rt::sleep(done.saturating_sub(hotblock_rt::now())).await;
            result
        })
    }
}

impl Device for SimulatedHdd {
    fn size_bytes(&self) -> u64 {
        self.inner.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.pace(offset, into.len(), self.inner.read(offset, into))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.pace(offset, from.len(), self.inner.write(offset, from))
    }

    fn flush(&self) -> Op<'_> {
        self.inner.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        self.inner.zero(range, zero_mode)
    }
}
