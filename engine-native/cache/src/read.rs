//! A read is planned at once, against one state of the index, and its steps then run side by side.
//!
//! A long read that finds clean data scattered has it gathered into a row.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{ErrorKind, Op, PAGE_BYTES, Pages, Result, align_down, align_out, split_at_multiples};
use hotblock_policy::{Access, Cause, Entry, Policy, State, Wear};
use hotblock_rt::{BoxFuture, try_all};
use smallvec::SmallVec;

use crate::context::Context;
use crate::damage::Damage;
use crate::fill::{Fill, Filler, Move};
use crate::group::{AllocationPurpose, LONG_BYTES, Reading, Stream};
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::sizer::Sizer;

/// A run that was gathered may still span two segments.
const FEWEST_RUNS_GATHERED: usize = 3;

enum Source {
    Backing,
    /// Slots in a row, from this entry's.
    Ssd(Reading, Entry),
    Fill(Rc<Fill>),
}

type Steps = SmallVec<[(Range<u64>, Source); 2]>;

/// Whether one step can serve both.
#[inline]
pub(crate) fn follows(a: &Entry, b: &Entry) -> bool {
    let place = a.place() + u32::from(a.state() != State::Filling);
    (b.index(), b.state(), b.place(), b.sides()) == (a.index() + 1, a.state(), place, a.sides())
}

pub(crate) struct Reader {
    context: Rc<Context>,
    index: Rc<Index>,
    hard_disks: Rc<HardDisks>,
    filler: Rc<Filler>,
    damage: Rc<Damage>,
    sizer: Rc<Sizer>,
}

impl Reader {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        hard_disks: &Rc<HardDisks>,
        filler: &Rc<Filler>,
        damage: &Rc<Damage>,
        sizer: &Rc<Sizer>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            hard_disks: Rc::clone(hard_disks),
            filler: Rc::clone(filler),
            damage: Rc::clone(damage),
            sizer: Rc::clone(sizer),
        }
    }

    /// It fails if the pages are lost.
    pub async fn read_for_host(&self, offset: u64, into: &mut Pages) -> Result {
        let (range, mut steps) = (offset..offset + into.len() as u64, Steps::new());
        self.sizer.make_room(Access::Read, &range, || 0);
        let counts = self.index.edit(|policy| {
            let counts = policy.begin(Access::Read, &range);
            self.plan(policy, range.clone(), counts, &mut steps);
            match &steps[..] {
                [(_, Source::Ssd(..))] => self.hard_disks.read_around(policy, &range, &[]),
                _ => self.follow(policy, &range, &steps),
            }
            counts
        });
        // The plain hit, which is most reads, is spared the futures of all that could follow.
        if let [(_, Source::Ssd(reading, first))] = &steps[..]
            && (range.start | range.end).is_multiple_of(PAGE_BYTES)
        {
            let within = offset & (self.context.geometry.sub_block_bytes - 1);
            let result = reading.group.read(first.sides(), first.place(), within, into).await;
            if result.is_ok() || into.is_lost() {
                return result.map(|()| self.context.env.counters.read_hit_bytes.add(range.end - range.start));
            }
            return Op::new(self.read_again(reading, *first, range, into)).await;
        }
        Op::new(async move {
            let moves =
                if counts && steps.len() >= FEWEST_RUNS_GATHERED { self.scattered_in(&range) } else { Vec::new() };
            self.read_steps(steps, into, true).await?;
            let geometry = &self.context.geometry;
            for wanted in moves {
                let start = (geometry.offset_of(wanted.block_number, wanted.entries[0].index()) - offset) as usize;
                let bytes = wanted.entries.len() * geometry.sub_block_bytes as usize;
                self.filler.carry_out(&wanted, || Pages::copy_of(&into[start..start + bytes]).share());
            }
            Ok(())
        })
        .await
    }

    /// A read of the cache's own, which counts for nothing.
    pub fn read_quietly<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.read_copy(offset, into, false)
    }

    /// A read into memory that no SSD can be left with.
    pub fn read_copy<'a>(&'a self, offset: u64, into: &'a mut [u8], for_host: bool) -> Op<'a> {
        Op::new(async move {
            // Pages are lost only with an SSD, so this ends.
            loop {
                let (mut pages, mut steps) = (Pages::new(into.len()), Steps::new());
                let result = if for_host {
                    self.read_for_host(offset, &mut pages).await
                } else {
                    self.index.edit(|policy| self.plan(policy, offset..offset + into.len() as u64, false, &mut steps));
                    self.read_steps(steps, &mut pages, false).await
                };
                if !pages.is_lost() {
                    return result.map(|()| into.copy_from_slice(&pages));
                }
            }
        })
    }

    /// Counts what the SSDs do not have of a read, and has the hard disks read around that.
    fn follow(&self, policy: &mut Policy, range: &Range<u64>, steps: &Steps) {
        let (counters, mut wanted) = (&self.context.env.counters, SmallVec::<[Range<u64>; 4]>::new());
        for (part, source) in steps {
            match source {
                Source::Backing => wanted.push(part.clone()),
                Source::Fill(fill) if fill.data().is_none() => wanted.extend(fill.range_to_fetch()),
                _ => continue,
            }
            let bytes = self.hard_disks.bytes_read_ahead(part);
            counters.read_hit_bytes.add(bytes);
            counters.prefetch_hit_bytes.add(bytes);
            counters.forgone_hit_bytes.add(if bytes == 0 { policy.forgone_bytes(part) } else { 0 });
        }
        // A fill that has lost some of its entries lies under other steps.
        wanted.sort_unstable_by_key(|part| part.start);
        wanted.dedup_by(|next, last| (next.start < last.end).then(|| last.end = last.end.max(next.end)).is_some());
        policy.set_disk_cost(self.context.env.disk_profile.disk_cost());
        self.hard_disks.read_around(policy, range, &wanted);
    }

    /// The long stretches of clean data in a range that lie in short runs, as far as there is room to gather them.
    fn scattered_in(&self, range: &Range<u64>) -> Vec<Move> {
        let (policy, geometry, mut moves) = (self.index.policy(), &self.context.geometry, Vec::new());
        let (unit, mut bytes) = (geometry.sub_block_bytes, self.filler.populating_bytes());
        if self.context.is_loading() || self.filler.is_busy() || self.context.wear(&policy) != Wear::Ample {
            return moves;
        }
        for piece in
            split_at_multiples(range.start.next_multiple_of(unit)..align_down(range.end, unit), geometry.block_bytes)
        {
            let block_number = geometry.block_number(piece.start);
            let Some(block) = policy.find(block_number) else { continue };
            let are_clean =
                |a: &Entry, b: &Entry| (a.state(), b.state(), b.index()) == (State::Clean, State::Clean, a.index() + 1);
            for clean in policy.entries(block, geometry.indexes(&piece)).chunk_by(are_clean) {
                let (runs, own_bytes) = (clean.chunk_by(follows).count(), clean.len() as u64 * unit);
                let is_long = Stream::of(own_bytes as usize, unit, false) == Stream::Long;
                if is_long && runs >= FEWEST_RUNS_GATHERED && runs as u64 * LONG_BYTES > own_bytes {
                    let group = self.index.group(policy.group(block));
                    bytes += own_bytes;
                    if group.space.has_empty_slots((bytes / unit) as u32, AllocationPurpose::Tidiness) {
                        moves.push(Move { reading: Reading::begin(group), block_number, entries: clean.to_vec() });
                    }
                }
            }
        }
        moves
    }

    #[inline]
    fn plan(&self, policy: &mut Policy, range: Range<u64>, counts: bool, steps: &mut Steps) {
        for piece in split_at_multiples(range, self.context.geometry.block_bytes) {
            self.plan_block(policy, piece, counts, steps);
        }
    }

    fn plan_block(&self, policy: &mut Policy, piece: Range<u64>, counts: bool, steps: &mut Steps) {
        let geometry = &self.context.geometry;
        let (number, mut left) = (geometry.block_number(piece.start), geometry.indexes(&piece));
        let visit = policy.visit(number, left.clone(), Access::Read, counts);
        if let Some(visit) = visit.filter(|visit| visit.prefetched > 0) {
            let bytes = u64::from(visit.prefetched) * geometry.sub_block_bytes;
            self.context.env.counters.prefetch_hit_bytes.add(bytes.min(piece.end - piece.start));
        }
        while !left.is_empty() {
            let entries = visit.map_or(&[][..], |visit| policy.entries(visit.block, left.clone()));
            let (end, source) = match (entries.first().copied(), visit) {
                (Some(first), Some(visit)) if first.index() == left.start => {
                    let run = left.start..left.start + entries.chunk_by(follows).next().map_or(0, <[_]>::len) as u16;
                    if first.is_dirty() && visit.populate {
                        let earned = policy.entries_mut(visit.block, run.clone());
                        earned.iter_mut().for_each(|entry| *entry = entry.with_transient(false));
                    }
                    if first.state() == State::Filling {
                        (run.end, Source::Fill(self.filler.of(first)))
                    } else {
                        let group = self.index.group(policy.group(visit.block));
                        if counts {
                            group.space.note_hits(first.place()..first.place() + run.len() as u32);
                        }
                        (run.end, Source::Ssd(Reading::begin(group), first))
                    }
                }
                (next, _) => {
                    let gap = left.start..next.map_or(left.end, Entry::index);
                    let hot = visit.filter(|visit| visit.populate);
                    let fill = hot.and_then(|visit| self.filler.admit(policy, visit.block, gap.clone(), Cause::Read));
                    fill.map_or((gap.end, Source::Backing), |fill| (fill.indexes.end.min(gap.end), Source::Fill(fill)))
                }
            };
            let range =
                piece.start.max(geometry.offset_of(number, left.start))..piece.end.min(geometry.offset_of(number, end));
            match (steps.last_mut(), source) {
                (Some((last, Source::Backing)), Source::Backing) => last.end = range.end,
                (_, source) => steps.push((range, source)),
            }
            left.start = end;
        }
    }

    #[inline]
    async fn read_steps(&self, mut steps: Steps, into: &mut Pages, for_host: bool) -> Result {
        if steps.len() == 1 {
            let (range, source) = steps.remove(0);
            return self.read_step(range, source, into, for_host).await;
        }
        Op::new(async move {
            let mut parts: SmallVec<[Pages; 8]> =
                steps.iter().map(|(range, _)| into.split_off((range.end - range.start) as usize)).collect();
            let each = steps.into_iter().zip(&mut parts);
            let result =
                try_all(each.map(|((range, source), part)| Op::new(self.read_step(range, source, part, for_host))))
                    .await;
            *into = Pages::joined(parts);
            result
        })
        .await
    }

    async fn read_step(&self, range: Range<u64>, source: Source, into: &mut Pages, for_host: bool) -> Result {
        let hit_bytes = (range.end - range.start) * u64::from(for_host);
        let count_hit = || self.context.env.counters.read_hit_bytes.add(hit_bytes);
        match source {
            Source::Backing => {}
            Source::Ssd(reading, first) => {
                return match self.read_slots(&reading, first, &range, into).await {
                    Ok(()) => {
                        count_hit();
                        Ok(())
                    }
                    Err(error) if into.is_lost() => Err(error),
                    Err(_) => Box::pin(self.read_again(&reading, first, range, into)).await,
                };
            }
            Source::Fill(fill) => {
                if fill.data().is_some() {
                    count_hit();
                } else {
                    BoxFuture::new(self.filler.fetch(&fill)).await;
                }
                // A failed fetch may have met a bad sector that the host did not ask for.
                if let Some(data) = fill.data() {
                    into.copy_from_slice(
                        &data[(range.start - fill.range.start) as usize..(range.end - fill.range.start) as usize],
                    );
                    return Ok(());
                }
            }
        }
        Op::new(self.hard_disks.read(range.start, into)).await
    }

    /// After the SSDs failed a read. A clean copy is dropped; a dirty one is an error, never the hard disks' older data.
    async fn read_again(&self, reading: &Reading, first: Entry, range: Range<u64>, into: &mut [u8]) -> Result {
        let geometry = &self.context.geometry;
        let is_same = |entry: Entry| {
            entry.state() != State::Filling
                && entry.place() + u32::from(first.index()) == first.place() + u32::from(entry.index())
        };
        self.index.forget(range.clone(), |entry| is_same(entry) && !entry.is_dirty()).await;
        let same_in = |part: &Range<u64>| {
            self.index.entries_in(&self.index.policy(), part).iter().copied().find(|entry| is_same(*entry))
        };
        if same_in(&range).is_none() {
            return self.read_quietly(range.start, into).await;
        }
        for part in split_at_multiples(range.clone(), geometry.sub_block_bytes) {
            let into = &mut into[(part.start - range.start) as usize..(part.end - range.start) as usize];
            if let Some(entry) = same_in(&part).filter(|entry| entry.is_dirty()) {
                match self.read_through_copy(reading, entry, &part, into).await {
                    Ok(()) => continue,
                    Err(error) if same_in(&part).is_some_and(Entry::is_dirty) => {
                        self.damage.note(align_down(part.start, geometry.sub_block_bytes), entry.place());
                        return Err(ErrorKind::Io.because(error));
                    }
                    Err(_) => {}
                }
            }
            self.read_quietly(part.start, into).await?;
        }
        Ok(())
    }

    /// Reads `range`, whose first sub-block is `first`. Only whole pages can be checked.
    #[inline]
    async fn read_slots(&self, reading: &Reading, first: Entry, range: &Range<u64>, into: &mut Pages) -> Result {
        if !(range.start | range.end).is_multiple_of(PAGE_BYTES) {
            return Op::new(self.read_through_copy(reading, first, range, into)).await;
        }
        let within = range.start & (self.context.geometry.sub_block_bytes - 1);
        reading.group.read(first.sides(), first.place(), within, into).await
    }

    async fn read_through_copy(&self, reading: &Reading, first: Entry, range: &Range<u64>, into: &mut [u8]) -> Result {
        let pages = align_out(range, PAGE_BYTES);
        let within = pages.start & (self.context.geometry.sub_block_bytes - 1);
        let whole =
            reading.group.read_new(first.sides(), first.place(), within, (pages.end - pages.start) as usize).await?;
        into.copy_from_slice(&whole[(range.start - pages.start) as usize..][..into.len()]);
        Ok(())
    }
}
