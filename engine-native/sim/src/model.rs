//! The reference: what each sector of a virtual disk may hold.
//!
//! - A value is superseded when a write that began after it had ended completes. A read may return
//!   any value that was not superseded before the read began.
//! - A failed write, or a discard, adds its value and supersedes nothing.
//! - A read that meets no write settles which value stands, so two copies can never disagree unseen.
//! - After a crash a sector holds a value that was not superseded before the last completed flush
//!   began, nor by a completed FUA write.
//! - A sector whose loss was accepted may hold any value that it ever had. The next read settles which.
//! - A snapshot is a read of everything, whose outcome is learnt later.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub const SECTOR: usize = 512;
const NEVER: u64 = u64::MAX;

/// What is written: zeros for version 0, otherwise the sector's number and the version, over and over.
pub fn content(sector: u64, version: u64, into: &mut [u8]) {
    let pattern = if version == 0 { 0 } else { u128::from(version) << 64 | u128::from(sector) };
    into.chunks_exact_mut(16).for_each(|part| part.copy_from_slice(&pattern.to_le_bytes()));
}

fn version_in(sector: u64, data: &[u8]) -> Option<u64> {
    let (version, mut expected) = (u64::from_le_bytes(data[8..16].try_into().ok()?), [0; SECTOR]);
    content(sector, version, &mut expected);
    (data == expected).then_some(version)
}

#[derive(Clone, Copy, Debug)]
struct Value {
    version: u64,
    began: u64,
    ended: u64,
    superseded: u64,
    /// Superseded by a FUA write.
    buried: bool,
}

impl Value {
    fn settled(version: u64) -> Self {
        Self { version, began: 0, ended: 0, superseded: NEVER, buried: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Failed,
    Done,
    Durable,
}

#[derive(Default)]
pub struct Model {
    /// Sectors that are not here hold zeros.
    sectors: BTreeMap<u64, Vec<Value>>,
    clock: u64,
    reads: BTreeSet<u64>,
    flushed: u64,
    given_up: BTreeSet<u64>,
}

impl Model {
    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Returns the write's moment, which is also its version unless it writes `zeros`.
    pub fn begin_write(&mut self, sectors: Range<u64>, zeros: bool) -> u64 {
        let began = self.tick();
        let oldest_read = self.reads.first().copied().unwrap_or(began);
        for sector in sectors {
            let values = self.sectors.entry(sector).or_insert_with(|| vec![Value::settled(0)]);
            values.retain(|value| value.superseded > oldest_read || (value.superseded > self.flushed && !value.buried));
            values.push(Value {
                version: if zeros { 0 } else { began },
                began,
                ended: NEVER,
                superseded: NEVER,
                buried: false,
            });
        }
        began
    }

    pub fn end_write(&mut self, sectors: Range<u64>, began: u64, ending: Ending) {
        let now = self.tick();
        for value in self.sectors.range_mut(sectors).flat_map(|(_, values)| values) {
            if value.began == began {
                value.ended = now;
            } else if value.ended < began && ending != Ending::Failed {
                value.superseded = value.superseded.min(now);
                value.buried |= ending == Ending::Durable;
            }
        }
    }

    pub fn end_flush(&mut self, began: u64) {
        self.flushed = self.flushed.max(began);
    }

    pub fn begin_read(&mut self) -> u64 {
        let began = self.tick();
        self.reads.insert(began);
        began
    }

    /// Panics if the data, where there is any, is wrong.
    pub fn end_read(&mut self, first: u64, data: Option<&[u8]>, began: u64) {
        let now = self.tick();
        self.reads.remove(&began);
        for (sector, data) in (first..).zip(data.unwrap_or_default().chunks(SECTOR)) {
            let version = version_in(sector, data);
            let Some(values) = self.sectors.get_mut(&sector) else {
                assert_eq!(
                    version,
                    Some(0),
                    "wrong data: sector {sector} was never written, and holds {:02x?}",
                    &data[..16]
                );
                continue;
            };
            if let (true, Some(version)) = (self.given_up.remove(&sector), version) {
                *values = vec![Value::settled(version)];
            }
            let allowed = values.iter().any(|value| Some(value.version) == version && value.superseded > began);
            assert!(
                allowed,
                "wrong data: sector {sector}, read from {began}, holds {version:?} ({:02x?}), not one of {values:?}",
                &data[..16]
            );
            if values.iter().all(|value| value.ended < began) {
                let others = values.iter_mut().filter(|value| Some(value.version) != version);
                others.for_each(|value| value.superseded = value.superseded.min(now));
            }
        }
    }

    /// For one that was begun as a read. Returns its model.
    pub fn end_snapshot(&mut self, began: u64) -> Self {
        self.reads.remove(&began);
        self.frozen(began, self.clock)
    }

    /// Whatever a read from that moment on could return, as durable.
    fn frozen(&self, began: u64, clock: u64) -> Self {
        let possible = |values: &Vec<Value>| {
            values.iter().filter(|value| value.superseded > began).map(|value| Value::settled(value.version)).collect()
        };
        let sectors = self.sectors.iter().map(|(sector, values)| (*sector, possible(values))).collect();
        Self { sectors, clock, flushed: clock, ..Self::default() }
    }

    /// For a disk that now holds what this one does. Its writes get versions that neither has used.
    #[must_use]
    pub fn continued_from(&self, other: &Self) -> Self {
        self.frozen(self.clock, self.clock.max(other.clock))
    }

    /// Checks all of a snapshot, which can never hold anything else from then on.
    pub fn settle(&mut self, data: &[u8]) {
        let began = self.begin_read();
        self.end_read(0, Some(data), began);
        *self = self.frozen(self.clock, self.clock);
    }

    pub fn is_settled(&self) -> bool {
        self.sectors.values().all(|values| values.len() == 1)
    }

    /// Whatever was not durably superseded may be back.
    pub fn crash(&mut self) {
        self.reads.clear();
        for values in self.sectors.values_mut() {
            values.retain(|value| value.superseded > self.flushed && !value.buried);
            values.iter_mut().for_each(|value| *value = Value::settled(value.version));
        }
    }

    pub fn give_up(&mut self, sectors: Range<u64>) {
        self.given_up.extend(self.sectors.range(sectors).map(|(sector, _)| sector));
    }

    /// Runs of the sectors that have ever been written.
    pub fn touched(&self) -> Vec<Range<u64>> {
        let sectors: Vec<u64> = self.sectors.keys().copied().collect();
        sectors.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u64).collect()
    }
}
