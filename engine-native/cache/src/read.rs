//! A read is planned at once, against one state of the index, and its steps then run side by side.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, ErrorKind, Op, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_policy::{Access, Entry, Policy, State};
use hotblock_rt::try_all;
use smallvec::SmallVec;

use crate::Cache;
use crate::fill::{Cause, Fill};
use crate::group::Reading;

enum Source {
    Backing,
    /// Slots in a row, from this entry's.
    Ssd(Reading, Entry),
    Fill(Rc<Fill>),
}

type Steps = SmallVec<[(Range<u64>, Source); 2]>;

/// How many entries, from the first, one step can serve.
fn run_len(entries: &[Entry]) -> u16 {
    let follows = |a: &Entry, b: &Entry| {
        let place = a.place() + u32::from(a.state() != State::Filling);
        (b.index(), b.state(), b.place(), b.sides()) == (a.index() + 1, a.state(), place, a.sides())
    };
    entries.chunk_by(follows).next().map_or(0, |run| run.len() as u16)
}

impl Cache {
    /// Readies the index for a request at this offset, which may be any number.
    #[inline]
    pub fn anticipate(&self, offset: u64) {
        let within = offset & (self.geometry.block_bytes - 1);
        self.policy.borrow().anticipate(self.block_number(offset), self.indexes(&(within..within + 1)).start);
    }

    pub(crate) async fn read_for_host(&self, offset: u64, into: &mut [u8]) -> Result {
        let range = offset..offset + into.len() as u64;
        let counts = self.policy.borrow_mut().begin(Access::Read, &range);
        let steps = self.plan_read(range.clone(), counts);
        if self.settings().is_adaptive() {
            self.follow_read(&range, &steps);
        }
        self.read_steps(steps, into, true).await
    }

    /// Counts what read-ahead has done for a read, and has it go on.
    #[inline]
    fn follow_read(&self, range: &Range<u64>, steps: &Steps) {
        let (counters, mut missed) = (&self.setting.counters, false);
        for (part, source) in steps {
            if matches!(source, Source::Backing) || matches!(source, Source::Fill(fill) if fill.data().is_none()) {
                let bytes = self.bytes_read_ahead(part);
                counters.read_hit_bytes.add(bytes);
                counters.prefetch_hit_bytes.add(bytes);
                missed |= bytes < part.end - part.start;
            }
        }
        self.read_ahead_of(&self.policy.borrow(), range, missed);
    }

    /// A read of the cache's own, which counts for nothing.
    pub(crate) fn read_quietly<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(
            async move { self.read_steps(self.plan_read(offset..offset + into.len() as u64, false), into, false).await },
        )
    }

    #[inline]
    async fn read_steps(&self, mut steps: Steps, mut into: &mut [u8], for_host: bool) -> Result {
        if steps.len() == 1 {
            let (range, source) = steps.remove(0);
            return self.read_step(range, source, into, for_host).await;
        }
        try_all(steps.into_iter().filter_map(move |(range, source)| {
            let part = into.split_off_mut(..(range.end - range.start) as usize)?;
            Some(Op::new(self.read_step(range, source, part, for_host)))
        }))
        .await
    }

    fn plan_read(&self, range: Range<u64>, counts: bool) -> Steps {
        let (policy, mut steps) = (&mut *self.policy.borrow_mut(), Steps::new());
        for piece in split_at_multiples(range, self.geometry.block_bytes) {
            self.plan_block(policy, piece, counts, &mut steps);
        }
        self.free_released(policy);
        steps
    }

    fn plan_block(&self, policy: &mut Policy, piece: Range<u64>, counts: bool, steps: &mut Steps) {
        let (number, mut left) = (self.block_number(piece.start), self.indexes(&piece));
        let visit = policy.visit(number, left.clone(), Access::Read, counts);
        let prefetched_bytes = visit.map_or(0, |visit| u64::from(visit.prefetched) * self.geometry.sub_block_bytes);
        self.setting.counters.prefetch_hit_bytes.add(prefetched_bytes.min(piece.end - piece.start));
        while !left.is_empty() {
            let entries = visit.map_or(&[][..], |visit| policy.entries(visit.block, left.clone()));
            let (end, source) = match (entries.first(), visit) {
                (Some(first), Some(visit)) if first.index() == left.start => {
                    let source = match first.state() {
                        State::Filling => Source::Fill(Rc::clone(&self.fills.borrow()[first.place() as usize])),
                        _ => Source::Ssd(self.group(policy.group(visit.block)).begin_read(), *first),
                    };
                    let run = left.start..left.start + run_len(entries);
                    if first.is_dirty() && visit.populate {
                        let earned = policy.entries_mut(visit.block, run.clone());
                        earned.iter_mut().for_each(|entry| *entry = entry.with_transient(false));
                    }
                    (run.end, source)
                }
                (next, _) => {
                    let gap = left.start..next.map_or(left.end, |entry| entry.index());
                    let hot = visit.filter(|visit| visit.populate);
                    let fill = hot.and_then(|visit| self.admit(policy, visit.block, gap.clone(), Cause::Read));
                    fill.map_or((gap.end, Source::Backing), |fill| (fill.indexes.end.min(gap.end), Source::Fill(fill)))
                }
            };
            let range = piece.start.max(self.offset_of(number, left.start))..piece.end.min(self.offset_of(number, end));
            match (steps.last_mut(), source) {
                (Some((last, Source::Backing)), Source::Backing) => last.end = range.end,
                (_, source) => steps.push((range, source)),
            }
            left.start = end;
        }
    }

    async fn read_step(&self, range: Range<u64>, source: Source, into: &mut [u8], for_host: bool) -> Result {
        let count_hit = || self.setting.counters.read_hit_bytes.add((range.end - range.start) * u64::from(for_host));
        match source {
            Source::Backing => {}
            Source::Ssd(reading, first) => {
                return match self.read_slots(&reading, first, &range, into).await {
                    Ok(()) => {
                        count_hit();
                        Ok(())
                    }
                    Err(_) => Box::pin(self.read_again(reading, first, range, into)).await,
                };
            }
            Source::Fill(fill) => {
                if fill.data().is_some() {
                    count_hit();
                } else {
                    Box::pin(self.fetch(&fill)).await;
                }
                // A failed fetch may have met a bad sector that the host did not ask for.
                if let Some(data) = fill.data() {
                    into.copy_from_slice(&data[(range.start - fill.range.start) as usize..][..into.len()]);
                    return Ok(());
                }
            }
        }
        Op::new(self.read_hard_disks(range.start, into)).await
    }

    /// After the SSDs failed a read. A clean copy is dropped; a dirty one is an error, never the hard disks' older data.
    async fn read_again(&self, reading: Reading, first: Entry, range: Range<u64>, into: &mut [u8]) -> Result {
        let is_same = |entry: Entry| {
            entry.state() != State::Filling
                && entry.place() + u32::from(first.index()) == first.place() + u32::from(entry.index())
        };
        self.forget(range.clone(), |entry| is_same(entry) && !entry.is_dirty()).await;
        let same_in = |part: &Range<u64>| {
            self.entries_in(&self.policy.borrow(), part).iter().copied().find(|entry| is_same(*entry))
        };
        if same_in(&range).is_none() {
            drop(reading);
            return self.read_quietly(range.start, into).await;
        }
        for part in split_at_multiples(range.clone(), self.geometry.sub_block_bytes) {
            let into = &mut into[(part.start - range.start) as usize..(part.end - range.start) as usize];
            if let Some(entry) = same_in(&part).filter(|entry| entry.is_dirty()) {
                let Err(error) = self.read_slots(&reading, entry, &part, into).await else { continue };
                if same_in(&part).is_some_and(Entry::is_dirty) {
                    self.note_damaged(self.offset_of(self.block_number(part.start), entry.index()), entry.place());
                    return Err(ErrorKind::Io.because(error));
                }
            }
            self.read_quietly(part.start, into).await?;
        }
        Ok(())
    }

    /// Reads `range`, whose first sub-block is `first`. Only whole pages can be checked.
    async fn read_slots(&self, reading: &Reading, first: Entry, range: &Range<u64>, into: &mut [u8]) -> Result {
        let pages = align_out(range, PAGE_BYTES);
        let within = pages.start & (self.geometry.sub_block_bytes - 1);
        if pages == *range {
            return reading.group.read(first.sides(), first.place(), within, into).await;
        }
        let mut whole = Buffer::zeroed((pages.end - pages.start) as usize);
        reading.group.read(first.sides(), first.place(), within, &mut whole).await?;
        into.copy_from_slice(&whole[(range.start - pages.start) as usize..][..into.len()]);
        Ok(())
    }
}
