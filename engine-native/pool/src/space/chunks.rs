//! Which chunks are free, and which to take next.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_format::table::ENTRIES;
use hotblock_format::{CHUNK_BYTES, Extent};

use crate::metadata::bits::Bits;
use crate::metadata::zones::Zone;

/// A leaf's chunks begin in an empty run of this many, so that they come to lie in a row in whatever order they are written.
const RUN_CHUNKS: u64 = ENTRIES.next_multiple_of(64);

struct ZoneChunks {
    zone: Rc<Zone>,
    taken: Bits,
    free: u64,
    /// Where the searches for an empty run, and for any free chunk, go on.
    cursors: [u64; 2],
    may_have_empty_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preference {
    /// So that groups share the load.
    Emptiest,
    /// So that small things leave long runs whole.
    Fullest,
}

#[derive(Default)]
pub(crate) struct Chunks(RefCell<Vec<ZoneChunks>>);

impl ZoneChunks {
    fn count(&self) -> u64 {
        self.zone.layout.capacity_bytes() / CHUNK_BYTES
    }

    fn address(&self, chunk: u64) -> u64 {
        self.zone.layout.addresses().start + chunk * CHUNK_BYTES
    }

    /// Those of its chunks that lie in a range.
    fn within(&self, range: &Range<u64>) -> Range<u64> {
        let [start, end] =
            [range.start, range.end].map(|at| (at.saturating_sub(self.address(0)) / CHUNK_BYTES).min(self.count()));
        start..end
    }

    fn free_runs(&self) -> impl Iterator<Item = Range<u64>> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let run = self.taken.first_run(from..self.count(), false)?;
            from = run.end;
            Some(self.address(run.start)..self.address(run.end))
        })
    }

    fn empty_run(&mut self) -> Option<u64> {
        let (runs, from) = (if self.may_have_empty_run { self.count() / RUN_CHUNKS } else { 0 }, self.cursors[0]);
        let is_empty = |run: &u64| self.taken.first(run * RUN_CHUNKS..(run + 1) * RUN_CHUNKS, true).is_none();
        let run = (from..runs).chain(0..from.min(runs)).find(is_empty);
        (self.may_have_empty_run, self.cursors[0]) = (run.is_some(), run.map_or(0, |run| run + 1));
        run.map(|run| run * RUN_CHUNKS)
    }

    fn any_free(&mut self) -> Option<u64> {
        let found = self
            .taken
            .first(self.cursors[1]..self.count(), false)
            .or_else(|| self.taken.first(0..self.cursors[1], false));
        found.inspect(|&chunk| self.cursors[1] = chunk)
    }
}

impl Chunks {
    /// Once its strip map is up to date.
    pub fn add_zone(&self, zone: Rc<Zone>) {
        let taken = zone.strips.written_chunks();
        let free = zone.layout.capacity_bytes() / CHUNK_BYTES - taken.count();
        self.0.borrow_mut().push(ZoneChunks { zone, taken, free, cursors: [0; 2], may_have_empty_run: true });
    }

    pub fn remove_group(&self, group: u32) {
        self.0.borrow_mut().retain(|own| own.zone.group.id != group);
    }

    pub fn take(&self, addresses: Range<u64>) {
        for own in self.0.borrow_mut().iter_mut() {
            own.free -= own.taken.set(own.within(&addresses), true, drop);
        }
    }

    pub fn release(&self, addresses: Range<u64>) {
        for own in self.0.borrow_mut().iter_mut() {
            let freed = own.taken.set(own.within(&addresses), false, drop);
            (own.free, own.may_have_empty_run) = (own.free + freed, own.may_have_empty_run || freed > 0);
        }
    }

    /// Less what must yet be moved out of groups that are leaving.
    pub fn free(&self) -> i64 {
        let zones = self.0.borrow();
        zones.iter().map(|own| own.free as i64 - if own.zone.group.is_leaving() { own.count() as i64 } else { 0 }).sum()
    }

    pub fn taken_in(&self, group: u32) -> u64 {
        self.0.borrow().iter().filter(|own| own.zone.group.id == group).map(|own| own.count() - own.free).sum()
    }

    /// Takes one of the `wished` addresses, or else a place where a leaf's chunks can follow this one, which is its `entry`.
    pub fn take_one(&self, wished: impl IntoIterator<Item = u64>, entry: u64) -> Option<u64> {
        let address = {
            let zones = &mut *self.0.borrow_mut();
            let mut open: Vec<_> =
                zones.iter_mut().filter(|own| own.free > 0 && !own.zone.group.is_leaving()).collect();
            let is_free = |&address: &u64| {
                open.iter().any(|own| own.taken.first(own.within(&(address..address + CHUNK_BYTES)), false).is_some())
            };
            let wished = wished.into_iter().find(is_free);
            open.sort_by_key(|own| std::cmp::Reverse(own.free));
            wished
                .or_else(|| open.iter_mut().find_map(|own| own.empty_run().map(|run| own.address(run + entry))))
                .or_else(|| open.iter_mut().find_map(|own| own.any_free().map(|chunk| own.address(chunk))))?
        };
        self.take(address..address + CHUNK_BYTES);
        Some(address)
    }

    /// Takes that many bytes: in the first run that holds them all, or else in the longest runs, as far as `most_runs` go.
    pub fn take_runs(&self, bytes: u64, most_runs: usize, preference: Preference) -> Vec<Extent> {
        let mut runs: Vec<Extent> = Vec::new();
        {
            let zones = self.0.borrow();
            let mut open: Vec<_> = zones.iter().filter(|own| !own.zone.group.is_leaving()).collect();
            open.sort_by_key(|own| if preference == Preference::Emptiest { u64::MAX - own.free } else { own.free });
            for run in open.iter().flat_map(|own| own.free_runs()).map(Extent::from) {
                runs.insert(runs.partition_point(|other| other.length_bytes >= run.length_bytes), run);
                runs.truncate(most_runs);
                if run.length_bytes >= bytes {
                    break;
                }
            }
        }
        let mut left = bytes;
        runs.retain_mut(|run| {
            run.length_bytes = run.length_bytes.min(left);
            left -= run.length_bytes;
            run.length_bytes > 0
        });
        runs.iter().for_each(|run| self.take(run.range()));
        runs
    }
}
